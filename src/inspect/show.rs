//! Depth, stencil and ids as pictures that a person can read.

use std::collections::BTreeMap;

use anyhow::Result;
use ash::vk::{CompareOp, StencilOp};
use clap::ValueEnum;
use glam::Vec3;

use crate::compose::Scope;
use crate::plan::{Bias, Color, Depth, DepthMode, Draws, MeshDraw, Pass, Plan, Role, Stencil};
use crate::renderer::Shot;
use crate::scene::Rgba;
use crate::view::Bits;
use crate::{Camera, Frame, Options, Outputs, Renderer, Scene, Size};

const NOTHING: Rgba = Rgba::hex(0x000000);

/// What a picture shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Show {
    /// The scene
    #[default]
    Color,
    /// Distance, from bright and near to dark and far
    Depth,
    /// Each stencil value in its own colour
    Stencil,
    /// Each id in its own colour
    Ids,
    /// How often each pixel is shaded, counted in the stencil buffer
    Overdraw,
    /// Where two objects are closer than the depth buffer can tell
    ZFighting,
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

impl Renderer {
    /// Renders a frame to look at. `options.outputs` plays no part.
    pub fn show(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        options: &Options,
        show: Show,
    ) -> Result<Shown> {
        let mut render =
            |outputs| self.render_from(scene, camera, &Options { outputs, ..options.clone() });
        let shot = Shot { scene, camera, options };
        Ok(match show {
            Show::Color => {
                let Frame { size, color, .. } = render(Outputs { color: true, ..Outputs::NONE })?;
                Shown { size, color, title: "", legend: Vec::new() }
            }
            Show::Depth => Shown::depth(&render(Outputs { depth: true, ..Outputs::NONE })?),
            Show::Stencil => Shown::stencil(&render(Outputs { stencil: true, ..Outputs::NONE })?),
            Show::Ids => Shown::ids(&render(Outputs { ids: true, ..Outputs::NONE })?, scene),
            Show::Overdraw => self.overdraw(shot)?,
            Show::ZFighting => self.z_fighting(shot)?,
        })
    }

    /// The surfaces of a frame, as far as `options.until`.
    fn surfaces(&mut self, shot: Shot, scope: Scope) -> Result<Plan> {
        let mut plan = self.compose(shot, scope)?;
        if let Some(last) = &shot.options.until {
            let shown = self.plan(shot.scene, shot.camera, shot.options)?.passes.len();
            plan.passes.truncate(plan.find_pass(last).map_or(shown, |index| index + 1));
        }
        Ok(plan)
    }

    /// Every fragment that passes its tests and is shaded adds one to the stencil.
    fn overdraw(&mut self, shot: Shot) -> Result<Shown> {
        let mut plan = self.surfaces(shot, Scope::Overdraw)?;
        // Masks need their bit. A scene's own passes may use all eight, so theirs give way.
        let masks = shot.scene.passes.is_empty() && plan.passes.iter().any(Pass::stencil_enabled);
        let counter = if masks { Bits::of(shot.scene).counter } else { u8::MAX };
        for pass in plan.passes.iter_mut().filter(|pass| pass.role != Role::Helper) {
            let (test, shades) = (
                if masks { pass.stencil } else { Stencil::OFF },
                !pass.color.write_mask.is_empty(),
            );
            pass.stencil =
                test.then(StencilOp::INCREMENT_AND_CLAMP, if shades { counter } else { 0 });
            // A pass that clears colour starts the picture again, and the count with it.
            (pass.stencil_back, pass.clear.stencil) = (None, pass.clear.color.map(|_| 0));
        }
        let frame = self.render_plan(&plan, Outputs { stencil: true, ..Outputs::NONE })?;
        let heat = [0x000000, 0x1f4e9c, 0x2aa876, 0xe8d44d, 0xf28e2b, 0xe03131, 0xd63fa8, 0xffffff]
            .map(Rgba::hex);
        let label = |count: u8| if count == 7 { "7 or more".to_owned() } else { count.to_string() };
        let counts = frame.stencil.iter().map(|&count| count.min(7));
        Ok(Shown::classes(
            frame.size,
            "times shaded",
            counts,
            |count| heat[usize::from(count)],
            label,
        ))
    }

    /// With depth complete, everything is drawn again a rounding error nearer, first forward and then
    /// backward. The last object to pass wins, so the two results differ where two objects pass.
    fn z_fighting(&mut self, shot: Shot) -> Result<Shown> {
        let plan = self.surfaces(shot, Scope::Surfaces)?;
        let (forward, backward) =
            (self.last_to_pass(&plan, false)?, self.last_to_pass(&plan, true)?);
        let pairs =
            forward.iter().zip(&backward).map(|(&a, &b)| (a != b).then_some((a.min(b), a.max(b))));
        let mut counts = BTreeMap::new();
        pairs.clone().flatten().for_each(|pair| *counts.entry(pair).or_insert(0_usize) += 1);
        let mut worst = Vec::from_iter(counts);
        worst.sort_by_key(|&(_, pixels)| std::cmp::Reverse(pixels));
        let colors: BTreeMap<_, _> =
            (0..).zip(&worst).map(|(rank, &(pair, _))| (pair, hue(rank))).collect();

        let mut shown = self.show(shot.scene, shot.camera, shot.options, Show::Color)?;
        for (pixel, pair) in shown.color.iter_mut().zip(pairs) {
            let gray =
                (pixel[..3].iter().map(|&channel| u16::from(channel)).sum::<u16>() / 5) as u8;
            *pixel = pair.map_or([gray, gray, gray, 255], |pair| colors[&pair].0);
        }
        let name = |id| shot.scene.name_of(id).unwrap_or("nothing");
        let entry = |&(pair @ (a, b), pixels)| {
            (colors[&pair], format!("{} and {}: {pixels} pixels", name(a), name(b)))
        };
        let title = if worst.is_empty() { "no z-fighting" } else { "z-fighting" };
        Ok(Shown { title, legend: worst.iter().map(entry).collect(), ..shown })
    }

    fn last_to_pass(&mut self, plan: &Plan, backward: bool) -> Result<Vec<u32>> {
        let mut ids = plan.clone().identifying();
        // A surface comes with the mask and cap passes around it: up to the wipe that closes them.
        let mut open = 0;
        let closes = |pass: &Pass| {
            if pass.role == Role::Helper {
                open += if matches!(pass.draws, Draws::Backdrop(_)) { -1 } else { 1 };
            }
            open == 0
        };
        let ends: Vec<_> = ids.passes.iter().map(closes).collect();
        let mut rest = &ids.passes[..];
        let mut groups: Vec<_> = ends
            .split_inclusive(|&end| end)
            .filter_map(|group| rest.split_off(..group.len()))
            .collect();
        if backward {
            groups.reverse();
        }
        let again: Vec<_> =
            groups.into_iter().flatten().map(|pass| contender(plan, pass, backward)).collect();
        ids.passes.extend(again);
        let mut frame = Frame::default();
        self.gpu.run(ids, |readback| frame.fill(readback))?;
        Ok(frame.ids)
    }
}

/// A pass of ids, changed to paint wherever it comes within a rounding error of the stored depth.
fn contender(plan: &Plan, pass: &Pass, backward: bool) -> Pass {
    let mut pass = Pass { clear: Default::default(), ..pass.clone() };
    if pass.color != Color::OFF {
        let (op, toward_eye) = match plan.mapping.mode {
            DepthMode::Reversed => (CompareOp::GREATER_OR_EQUAL, Bias::ROUNDING),
            _ => (CompareOp::LESS_OR_EQUAL, -Bias::ROUNDING),
        };
        // A fixed-point buffer can tell apart all that is more than one step away.
        let fixed = plan.mapping.bits.or(plan.format.fixed_bits()).is_some_and(|bits| bits < 24);
        let constant = toward_eye.constant * if fixed { 0.25 } else { 1.0 };
        let bias = Bias { constant, slope: toward_eye.slope / 4.0, clamp: 0.0 };
        pass.depth = Depth { compare_op: op, write: false, bias, ..pass.depth };
    }
    if let (true, Draws::Meshes(draws)) = (backward, &mut pass.draws) {
        let turn = |draw: &MeshDraw| MeshDraw {
            placements: draw.placements.iter().rev().copied().collect(),
            ..draw.clone()
        };
        *draws = draws.iter().rev().map(turn).collect();
    }
    pass
}

impl Shown {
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

    fn classes<T: Copy + Ord>(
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
fn hue(number: u32) -> Rgba {
    let (turn, level) =
        ((f64::from(number) * 0.381_966).fract() as f32, [1.0, 0.85, 0.7][number as usize % 3]);
    let channel = |phase: f32| (((turn + phase).fract() * 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
    let [r, g, b] = [0.0, 2.0 / 3.0, 1.0 / 3.0]
        .map(|phase| ((0.2 + 0.8 * channel(phase)) * level * 255.0) as u8);
    Rgba([r, g, b, 255])
}
