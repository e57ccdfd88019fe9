//! Depth, stencil and ids as pictures that a person can read.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::error::Result;
use crate::frame::Frame;
use crate::geometry::{Rgba, Size};
use crate::options::{Options, Outputs};
use crate::renderer::Renderer;
use crate::scene::{Camera, Scene};
use crate::shot::Shot;

const NOTHING: Rgba = Rgba::hex(0x000000);

/// What a picture shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Show {
    /// The scene.
    #[default]
    Color,
    /// Distance, from bright and near to dark and far.
    Depth,
    /// Each stencil value in its own colour.
    Stencil,
    /// Each id in its own colour.
    Ids,
    /// How often each pixel is shaded.
    Overdraw,
    /// Where two objects are closer than the depth buffer can tell.
    ZFighting,
    /// The last shadow map that is drawn: depth as the light sees it.
    ShadowMap,
    /// Where the last pass passed, failed the stencil test, or failed the depth test.
    Tests,
}

/// A picture, and what its colours mean.
#[derive(Clone, Debug)]
pub struct Shown {
    /// Columns and rows.
    pub size: Size,
    /// sRGB with alpha, row by row from the top.
    pub color: Vec<[u8; 4]>,
    /// What is shown.
    pub title: &'static str,
    /// Each colour with its meaning.
    pub legend: Vec<(Rgba, String)>,
}

/// Renders a frame to look at. `options.outputs` plays no part.
pub fn show(
    renderer: &mut Renderer,
    scene: &Scene,
    camera: &Camera,
    options: &Options,
    show: Show,
) -> Result<Shown> {
    let render =
        |outputs| renderer.render_from(scene, camera, &Options { outputs, ..options.clone() });
    if let Some(shown) = show.of_output(scene, render)? {
        return Ok(shown);
    }
    let shot = &Shot::new(scene, camera, options)?;
    match show {
        Show::Overdraw => super::overdraw::overdraw(renderer, shot),
        Show::ZFighting => super::z_fighting::z_fighting(renderer, shot),
        _ => {
            renderer.adapter().check_size(shot.size)?;
            let plan = renderer.plan_of(shot)?;
            match show {
                Show::ShadowMap => super::shadow_map(renderer, &plan, shot.size),
                _ => super::outcomes(renderer, &plan),
            }
        }
    }
}

impl Show {
    /// The picture, if it is made of one of a frame's own outputs, which `render` gives.
    pub(crate) fn of_output(
        self,
        scene: &Scene,
        render: impl FnOnce(Outputs) -> Result<Frame>,
    ) -> Result<Option<Shown>> {
        Ok(Some(match self {
            Self::Color => Shown::color(render(Outputs::COLOR)?),
            Self::Depth => Shown::depth(&render(Outputs { depth: true, ..Outputs::NONE })?),
            Self::Stencil => Shown::stencil(&render(Outputs { stencil: true, ..Outputs::NONE })?),
            Self::Ids => Shown::ids(&render(Outputs { ids: true, ..Outputs::NONE })?, scene),
            Self::ShadowMap | Self::Tests | Self::Overdraw | Self::ZFighting => return Ok(None),
        }))
    }
}

impl Shown {
    /// The frame's own picture, which needs no legend.
    pub fn color(Frame { size, color, .. }: Frame) -> Self {
        Self { size, color, title: "", legend: Vec::new() }
    }

    /// The frame's depth, stretched over the distances that it holds.
    pub fn depth(frame: &Frame) -> Self {
        let distances = frame.depth.iter().filter(|&&distance| distance > 0.0);
        let (near, far) = distances
            .fold((f32::INFINITY, 0.0_f32), |(near, far), &it| (near.min(it), far.max(it)));
        let stops = [
            Vec3::new(255.0, 244.0, 190.0),
            Vec3::new(70.0, 175.0, 150.0),
            Vec3::new(45.0, 35.0, 115.0),
        ];
        let ramp = |t: f32| {
            let [r, g, b] = if t < 0.5 {
                stops[0].lerp(stops[1], 2.0 * t)
            } else {
                stops[1].lerp(stops[2], 2.0 * t - 1.0)
            }
            .to_array();
            Rgba([r as u8, g as u8, b as u8, 255])
        };
        // Equal ratios get equal steps, so a far horizon does not wash out what is near.
        let span = (far / near).ln().max(f32::MIN_POSITIVE);
        let paint = |&distance: &f32| {
            if distance > 0.0 { ramp((distance / near).ln() / span).0 } else { NOTHING.0 }
        };
        let marks: &[f32] = if near < far {
            &[0.0, 0.25, 0.5, 0.75, 1.0]
        } else if near == far {
            &[0.0]
        } else {
            &[]
        };
        let legend = marks.iter().map(|&t| {
            (
                ramp(t),
                format!("{:.*}", (3.0 - near.log10()).max(0.0) as usize, near * (t * span).exp()),
            )
        });
        Self {
            size: frame.size,
            color: frame.depth.iter().map(paint).collect(),
            title: "distance",
            legend: legend.chain([(NOTHING, "nothing".to_owned())]).collect(),
        }
    }

    /// The frame's stencil.
    pub fn stencil(frame: &Frame) -> Self {
        let color = |value: u8| if value == 0 { NOTHING } else { hue(value.into()) };
        Self::classes(frame.size, "stencil", frame.stencil.iter().copied(), color, |value| {
            format!("{value:3} = {value:08b}")
        })
    }

    /// The frame's ids.
    pub fn ids(frame: &Frame, scene: &Scene) -> Self {
        let label = |id| format!("{id} {}", scene.name_of(id).unwrap_or("nothing"));
        Self::classes(
            frame.size,
            "ids",
            frame.ids.iter().copied(),
            |id| if id == 0 { NOTHING } else { hue(id) },
            label,
        )
    }

    /// A colour and a line of the legend for each value that occurs.
    pub(super) fn classes<T: Copy + Ord>(
        size: Size,
        title: &'static str,
        values: impl Iterator<Item = T>,
        color: impl Fn(T) -> Rgba,
        label: impl Fn(T) -> String,
    ) -> Self {
        let mut present = BTreeMap::new();
        let color =
            values.map(|value| present.entry(value).or_insert_with(|| color(value)).0).collect();
        Self {
            size,
            color,
            title,
            legend: present.into_iter().map(|(value, color)| (color, label(value))).collect(),
        }
    }
}

/// Steps of the golden angle keep neighbouring numbers far apart in hue. It starts at red.
pub(super) fn hue(number: u32) -> Rgba {
    let (turn, level) =
        ((f64::from(number) * 0.381_966).fract() as f32, [1.0, 0.85, 0.7][number as usize % 3]);
    let channel = |phase: f32| (((turn + phase).fract() * 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
    let [r, g, b] = [0.0, 2.0 / 3.0, 1.0 / 3.0]
        .map(|phase| ((0.2 + 0.8 * channel(phase)) * level * 255.0) as u8);
    Rgba([r, g, b, 255])
}
