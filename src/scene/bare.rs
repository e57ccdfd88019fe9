//! The scene around a model that comes with no scene file.

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use glam::DVec3;

use super::{Assets, Camera, Description, Light, LineStyle, Lines, Numbering, Object, Outline};
use super::{BodyId, Rgba, Scale, Scene, Section, Shape};
use crate::error::Result;
use crate::geometry::Bounds;

/// Techniques for a bare model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Styling {
    /// Stands it on a floor that reflects it and takes its shadow.
    pub floor: bool,
    /// Draws a band around it.
    pub outline: bool,
    /// Draws its edges.
    pub lines: Option<LineStyle>,
    /// Cuts it across an axis.
    pub section: Option<SectionAt>,
    /// The model's axis that points up: y by default.
    pub up: Option<Axis>,
}

/// One of the model's axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    /// Its unit vector.
    pub fn vector(self) -> DVec3 {
        DVec3::AXES[self as usize]
    }
}

/// A cut across an axis. It removes the side that faces the default camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SectionAt {
    /// The plane's normal.
    pub axis: Axis,
    /// Where it crosses the axis. The default is the model's middle.
    pub at: Option<f64>,
}

impl FromStr for SectionAt {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const USAGE: &str = "write x, y or z, or one with a coordinate, such as z=12.5";
        let (axis, at) = text.split_once('=').map_or((text, None), |(axis, at)| (axis, Some(at)));
        let number =
            |at: &str| at.trim().parse().ok().filter(|at: &f64| at.is_finite()).ok_or(USAGE);
        let axis = match axis.trim() {
            "x" | "X" => Axis::X,
            "y" | "Y" => Axis::Y,
            "z" | "Z" => Axis::Z,
            _ => return Err(USAGE),
        };
        Ok(Self { axis, at: at.map(number).transpose()? })
    }
}

pub(super) fn scene(path: &Path, styling: &Styling, assets: &mut Assets) -> Result<Scene> {
    let up = styling.up.unwrap_or(Axis::Y);
    let model = Object {
        name: path.file_stem().map(|stem| stem.to_string_lossy().into_owned()),
        model: Some(path.to_owned()),
        outline: styling.outline.then(Outline::default),
        lines: styling.lines.map(|style| Lines { style, ..Lines::default() }),
        ..Object::default()
    };
    // Read here, so that an error speaks of the model and not of a scene that nobody wrote.
    assets.load(&model, Path::new(""))?;
    let mut description = Description {
        ids: Numbering::Meshes,
        camera: Camera { up: Some(up.vector()), fov: Some(30.0), ..Camera::default() },
        objects: vec![model],
        ..Description::default()
    };
    if styling.lines.is_some_and(|style| style != LineStyle::Wireframe) {
        description.background = Rgba::hex(0xffffff);
    }
    if styling.floor || styling.section.is_some() {
        let bounds = Scene::with_assets(description.clone(), assets)?.exact_bounds();
        let [right, front] = Camera::ground_axes(up.vector());
        description.objects[0].section = styling.section.map(|SectionAt { axis, at }| {
            let mut point = bounds.center();
            point[axis as usize] = at.unwrap_or(point[axis as usize]);
            let toward_camera = (right + front + up.vector()) * axis.vector();
            description.camera.from =
                Some(0.6 * (right + front + 0.8 * up.vector()) + 0.7 * toward_camera);
            Section { point, normal: toward_camera, cap: None }
        });
        if styling.floor {
            let direction = Some(0.55 * right - 0.5 * front - up.vector());
            description.lights.push(Light { direction, ..Light::default() });
            description.objects.push(floor(&bounds, up));
        }
    }
    let mut scene = Scene::with_assets(description, assets)?;
    // A camera's `poses` and `hide` can name the model without knowing what its file is called.
    Arc::make_mut(&mut scene.names).add("model", BodyId(0));
    Ok(scene)
}

fn floor(bounds: &Bounds, up: Axis) -> Object {
    // A hair below the model, so that a flat underside does not z-fight with it.
    let drop = bounds.size().dot(up.vector()) / 2.0 + 2e-4 * bounds.diagonal();
    Object {
        name: Some("floor".to_owned()),
        shape: Some(Shape::Quad),
        scale: Scale::Uniform(2.0 * bounds.diagonal()),
        rotation: DVec3::Y.cross(up.vector()) * 90.0,
        position: bounds.center() - up.vector() * drop,
        color: Some(Rgba::hex(0x9aa8bc)),
        framed: false,
        mirror: Some(0.3),
        receives_shadow: Some(0.5),
        ..Object::default()
    }
}
