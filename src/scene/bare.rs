//! The scene around a model that comes with no scene file.

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use glam::DVec3;

use super::{Assets, Camera, Description, Light, LineStyle, Lines, Numbering, Object, Outline};
use super::{BodyId, Rgba, Scale, Scene, Section, Shape, StandardView};
use crate::error::Result;
use crate::geometry::Bounds;

/// What flags can ask of a scene. All but `view` and `background` are for a bare model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Styling {
    /// In place of the scene's camera.
    pub view: Option<StandardView>,
    /// In place of the scene's.
    pub background: Option<Rgba>,
    /// Stands it on a floor that reflects it and takes its shadow.
    pub floor: bool,
    /// Draws a band around it.
    pub outline: bool,
    /// Draws its edges.
    pub lines: Option<LineStyle>,
    /// The angle in degrees above which those lines show an edge.
    pub crease: Option<f32>,
    /// Cuts it across these axes.
    pub section: Vec<SectionAt>,
    /// The names of the parts that the section leaves whole.
    pub uncut: Vec<String>,
    /// The names of the parts that are left out.
    pub hide: Vec<String>,
    /// The model's axis that points up: y by default.
    pub up: Option<Axis>,
}

impl Styling {
    /// Only what any scene can take.
    pub(crate) fn for_any_scene(&self) -> Self {
        Self { view: self.view, background: self.background, ..Self::default() }
    }

    /// Writes that into a scene.
    pub(super) fn apply(&self, description: &mut Description) {
        description.background = self.background.unwrap_or(description.background);
        if let Some(view) = self.view {
            description.camera = description.camera.seen_from(view);
        }
    }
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

/// A cut across an axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SectionAt {
    /// The plane's normal.
    pub axis: Axis,
    /// Where it crosses the axis. The default is the model's middle.
    pub at: Option<f64>,
    /// The side that is removed. The default is the one that faces the camera.
    pub removes: Option<Side>,
}

/// One end of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Side {
    Positive,
    Negative,
}

impl FromStr for SectionAt {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const USAGE: &str =
            "write x, y or z, perhaps with the side to remove and a coordinate, such as -z=12.5";
        let (axis, at) = text.split_once('=').map_or((text, None), |(axis, at)| (axis, Some(at)));
        let number =
            |at: &str| at.trim().parse().ok().filter(|at: &f64| at.is_finite()).ok_or(USAGE);
        let (removes, axis) = match axis.trim().split_at_checked(1) {
            Some(("+", axis)) => (Some(Side::Positive), axis),
            Some(("-", axis)) => (Some(Side::Negative), axis),
            _ => (None, axis.trim()),
        };
        let axis = match axis {
            "x" | "X" => Axis::X,
            "y" | "Y" => Axis::Y,
            "z" | "Z" => Axis::Z,
            _ => return Err(USAGE),
        };
        Ok(Self { axis, at: at.map(number).transpose()?, removes })
    }
}

impl Styling {
    /// The way to the side that a cut removes.
    pub(crate) fn normal_of(&self, cut: &SectionAt) -> DVec3 {
        let (up, axis) = (self.up.unwrap_or(Axis::Y).vector(), cut.axis.vector());
        // A view along the plane sees neither side, so the usual corner decides.
        let toward_eye = 2.0 * self.view.map_or(DVec3::ZERO, |view| view.toward_eye(up))
            + StandardView::Iso.toward_eye(up);
        let is_positive =
            cut.removes.map_or(toward_eye.dot(axis) > 0.0, |side| side == Side::Positive);
        if is_positive { axis } else { DVec3::ZERO - axis }
    }
}

pub(super) fn scene(path: &Path, styling: &Styling, assets: &mut Assets) -> Result<Scene> {
    let mut scene = Scene::with_assets(Description::around(path, styling, assets)?, assets)?;
    // A camera's `poses` and `hide` can name the model without knowing what its file is called.
    Arc::make_mut(&mut scene.names).add("model", BodyId(0));
    Ok(scene)
}

impl Description {
    /// The scene that a model with this styling stands for. The model is read into `assets`, since its size decides where
    /// a floor and a section go.
    pub fn around(path: &Path, styling: &Styling, assets: &mut Assets) -> Result<Self> {
        let up = styling.up.unwrap_or(Axis::Y);
        let model = Object {
            name: path.file_stem().map(|stem| stem.to_string_lossy().into_owned()),
            model: Some(path.to_owned()),
            outline: styling.outline.then(Outline::default),
            lines: styling.lines.map(|style| Lines {
                style,
                crease: styling.crease,
                ..Lines::default()
            }),
            hide: styling.hide.clone(),
            ..Object::default()
        };
        // Read here, so that an error speaks of the model and not of a scene that nobody wrote.
        assets.load(&model, Path::new(""))?;
        let mut description = Self {
            ids: Numbering::Meshes,
            camera: Camera { up: Some(up.vector()), fov: Some(30.0), ..Camera::default() },
            objects: vec![model],
            ..Self::default()
        };
        if styling.lines.is_some_and(|style| style != LineStyle::Wireframe) {
            description.background = Rgba::hex(0xffffff);
        }
        if styling.floor || !styling.section.is_empty() {
            let bounds = Scene::with_assets(description.clone(), assets)?.exact_bounds();
            description.add_section(styling, &bounds, up.vector());
            if styling.floor {
                let [right, front] = Camera::ground_axes(up.vector());
                let direction = Some(0.55 * right - 0.5 * front - up.vector());
                description.lights.push(Light { direction, ..Light::default() });
                description.objects.push(floor(&bounds, up));
            }
        }
        description.objects[0].uncut.clone_from(&styling.uncut);
        styling.apply(&mut description);
        Ok(description)
    }

    /// Cuts the model, and turns the camera to the cut.
    fn add_section(&mut self, styling: &Styling, bounds: &Bounds, up: DVec3) {
        let [right, front] = Camera::ground_axes(up);
        let mut from = 0.6 * (right + front + 0.8 * up);
        for cut in &styling.section {
            let (mut point, normal, axis) =
                (bounds.center(), styling.normal_of(cut), cut.axis as usize);
            point[axis] = cut.at.unwrap_or(point[axis]);
            self.objects[0].section.push(Section { point, normal, cap: None });
            from[axis] = normal[axis] * (from[axis].abs() + 0.7);
            self.camera.from = Some(from);
        }
    }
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
