//! Scenes: the [`Description`] that a file or a program gives, and the checked [`Scene`] made of it.

mod assets;
mod bare;
mod body;
mod build;
mod camera;
mod camera_file;
mod check;
mod description;
mod fault;
mod file;
mod hatching;
mod hints;
mod links;
mod matrix;
mod names;
mod opacity;
mod parts;
mod passes;
mod posed;
mod section;
mod shapes;
mod shortfalls;
mod vocabulary;
mod write;

use std::ops::Index;
use std::sync::Arc;

use glam::{DVec3, DVec4};

pub use assets::Assets;
pub use bare::{Axis, SectionAt, Side, Styling};
pub(crate) use body::{Body, BodyId, Cap, Instance, Keyed};
pub use camera::{Camera, Intrinsics, StandardView};
pub use description::*;
pub use file::{BUILT_IN, from_tables};
pub(crate) use matrix::general;
pub use matrix::{Rows, rows_of};
pub(crate) use opacity::Solidity;
pub(crate) use passes::ResolvedPass;
pub use passes::{PassClear, PassClip, PassDepth, PassStencil, PassTransform, UserPass};
pub use shapes::Shape;
pub use vocabulary::{Named, Vocabulary};
pub(crate) use write::stated_keys;

use crate::geometry::Bounds;
pub use crate::geometry::Rgba;
use crate::geometry::topology::{Seam, seams_between};
use crate::state::DepthMode;

/// The largest magnitude of a coordinate or a length. Its square still fits an `f32`.
const LARGEST: f64 = 1e15;

fn is_sane(vector: DVec3) -> bool {
    vector.abs().cmplt(DVec3::splat(LARGEST)).all()
}

/// A scene whose files are read, whose names are resolved and whose techniques are possible.
#[derive(Clone, Debug)]
pub struct Scene {
    pub(crate) background: Rgba,
    pub(crate) mirror_bounces: u32,
    pub(crate) camera: Camera,
    pub(crate) depth: DepthSettings,
    pub(crate) lights: Vec<Light>,
    pub(crate) bodies: Vec<Body>,
    /// Those of one body stand together.
    pub(crate) instances: Vec<Instance>,
    pub(crate) passes: Vec<ResolvedPass>,
    labels: Arc<Vec<Label>>,
    names: Arc<names::Names>,
    bounds: Bounds,
    warnings: Vec<String>,
}

/// What an id stands for.
#[derive(Clone, Debug)]
pub struct Label {
    /// The object's name, or the placed mesh's.
    pub name: String,
    /// Instances counted, before any section.
    pub triangles: usize,
}

impl Scene {
    /// The scene's own camera.
    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    /// What each id stands for. The first has id 1.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The name of what has this id.
    pub fn name_of(&self, id: u32) -> Option<&str> {
        Some(&self.labels.get((id as usize).checked_sub(1)?)?.name)
    }

    /// Instances counted, before any section.
    pub fn triangles(&self) -> usize {
        self.labels.iter().map(|label| label.triangles).sum()
    }

    /// A box around everything, in world space. It is quick, and may be loose.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The smallest box around every vertex, in world space; or the origin, if there is none.
    pub fn exact_bounds(&self) -> Bounds {
        let exact: Bounds = self.instances.iter().map(Instance::exact_bounds).collect();
        let origin = Bounds::around([DVec3::ZERO]);
        if exact.is_empty() { origin } else { exact }
    }

    /// What will not look as its author may expect.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The depth mode that the scene asks for, or else its default.
    pub fn depth_mode(&self) -> DepthMode {
        let default =
            if self.passes.is_empty() { DepthMode::Reversed } else { DepthMode::Standard };
        self.depth.mode.unwrap_or(default)
    }

    /// The instances that cast shadows.
    pub(crate) fn casters(&self) -> impl Iterator<Item = &Instance> {
        self.instances.iter().filter(|instance| self[instance.body].casts_shadow())
    }

    /// The opaque caps of the bodies that cast shadows.
    pub(crate) fn casting_caps(&self) -> impl Iterator<Item = &Cap> {
        let casters = self.bodies.iter().filter(|body| body.casts_shadow());
        casters.flat_map(|body| &body.caps).filter(|cap| cap.color.w == 1.0)
    }

    /// The borders of one of the scene's instances at which another mesh of its body goes on.
    pub(crate) fn seams_of(&self, instance: &Instance) -> &[Seam] {
        let all = self.instances_of(instance.body);
        let seams = self[instance.body].seams.get_or_init(|| {
            seams_between(&Vec::from_iter(all.iter().map(|it| (&*it.mesh, it.world_from_mesh))))
        });
        all.element_offset(instance).map_or(&[], |index| &seams[index])
    }

    pub(crate) fn instances_of(&self, body: BodyId) -> &[Instance] {
        &self.instances[self[body].instances.clone()]
    }
}

impl Index<BodyId> for Scene {
    type Output = Body;

    fn index(&self, id: BodyId) -> &Body {
        &self.bodies[id.0]
    }
}

impl Light {
    /// Its position with w = 1, or the way to it with w = 0.
    pub(crate) fn homogeneous(&self) -> DVec4 {
        match self.position {
            Some(position) => position.extend(1.0),
            None => -self.direction.unwrap_or(DVec3::NEG_Y).normalize().extend(0.0),
        }
    }
}
