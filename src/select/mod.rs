//! Which draws each technique gets. Techniques never read the scene, so this does it for them: it culls
//! the instances that a view cannot show, and turns the rest into the inputs of `technique/`.

mod caps;
mod decals;
mod draws;
mod edges;
mod lines;
mod shadow_maps;
mod shadows;
mod surfaces;
mod volumes;

use std::cell::OnceCell;

use glam::{DMat4, DVec3};

pub use decals::{OnBase, decals};
pub use draws::{Opacity, single};
pub use edges::{outlines, xrays};
pub use lines::{AllLines, Grouping, lines};
pub use shadow_maps::{Receivers, shadow_maps};
pub use shadows::planar_shadows;
pub use surfaces::{Opening, Surface, by_id, opaque, openings, portal_of, translucent};
pub use volumes::shadow_volumes;

use crate::geometry::{Plane, Rect, SOLID_ALPHA, Size, project};
use crate::options::{Mechanism, Options};
use crate::scene::{Body, Instance, Scene};
use crate::shot::Shot;
use crate::technique::mask::Key;
use crate::view::View;

/// A scene, as one view sees it.
pub struct Seen<'a> {
    pub scene: &'a Scene,
    pub view: &'a View<'a>,
    options: &'a Options,
    /// A fragment with this alpha or more counts as opaque.
    solid_alpha: f32,
    /// The instances of surfaces that survive culling, found on first use.
    surfaces: OnceCell<Vec<&'a Instance>>,
}

/// A body, and those of its instances that the view may show.
#[derive(Clone, Copy)]
struct SeenBody<'a> {
    body: &'a Body,
    instances: &'a [&'a Instance],
}

/// Something to draw, and the mask that it must keep to.
pub struct Masked<T> {
    pub key: Option<Key>,
    pub content: T,
}

/// The input of a technique that works on the pixels where one object is visible.
pub struct OnObject<T> {
    /// For the group of its steps, such as `teapot outline`.
    pub name: String,
    /// The pixels that the technique may touch.
    pub rect: Rect,
    /// The object's mask, if the technique must keep to that too.
    pub key: Option<Key>,
    /// What to draw again in order to mark the object. It is empty if the technique needs no mark.
    pub surfaces: Vec<Surface>,
    pub input: T,
}

/// A normal of a flat instance in world space, of any length and to either side.
fn flat_normal(instance: &Instance) -> DVec3 {
    instance.world_from_mesh.matrix3.inverse().row(instance.mesh.thin_axis())
}

impl<'a> Seen<'a> {
    pub fn new(shot: &'a Shot, view: &'a View<'a>) -> Self {
        let (scene, options) = (&*shot.scene, shot.options);
        Self { scene, view, options, solid_alpha: SOLID_ALPHA, surfaces: OnceCell::new() }
    }

    /// The same, but translucent fragments count as opaque if they have this alpha or more.
    pub fn solid_from(self, alpha: f32) -> Self {
        Self { solid_alpha: alpha.min(SOLID_ALPHA), ..self }
    }

    /// The instances that the view may show as surfaces in their own right.
    fn surfaces(&self) -> &[&'a Instance] {
        self.surfaces.get_or_init(|| {
            self.cull(self.scene.instances.iter().filter(|it| self.scene[it.body].is_surface()))
        })
    }

    fn size(&self) -> Size {
        self.view.frame.projection.size
    }

    /// The plane whose heights are distances along the view axis.
    fn ahead(&self) -> Plane {
        Plane::from_equation(self.view.pixel_from_world().row(2))
    }

    fn is_perspective(&self) -> bool {
        self.view.frame.projection.mapping.perspective
    }

    /// The same instances, body by body.
    fn bodies(&self) -> impl Iterator<Item = SeenBody<'_>> {
        self.by_body(self.surfaces())
    }

    /// The instances of one body stand together in a scene, and culling keeps their order.
    fn by_body<'i>(&'i self, instances: &'i [&'i Instance]) -> impl Iterator<Item = SeenBody<'i>> {
        let runs = instances.chunk_by(|a, b| a.body == b.body);
        runs.map(|instances| SeenBody { body: &self.scene[instances[0].body], instances })
    }

    /// Frustum culling: the instances that the view may show, in the order given.
    pub fn cull<'i>(&self, instances: impl IntoIterator<Item = &'i Instance>) -> Vec<&'i Instance> {
        let (frustum, culling) = (self.view.frustum(1.0), self.options.uses(Mechanism::Culling));
        let in_frustum = |instance: &&Instance| !culling || frustum.touches(&instance.bounds);
        // What lies exactly in a mirror's plane must not be reflected, and the clip plane cannot tell.
        let before_mirror = |instance: &&Instance| {
            self.view.clip.is_none_or(|plane| instance.heights(&plane).1 > 0.0)
        };
        instances.into_iter().filter(in_frustum).filter(before_mirror).collect()
    }

    /// The pixels of the image that these instances may cover.
    fn rect(&self, instances: &[&Instance]) -> Rect {
        self.rect_by(&self.view.pixel_from_world(), instances)
    }

    /// The same under another projection.
    fn rect_by(&self, pixel_from_world: &DMat4, instances: &[&Instance]) -> Rect {
        let of_instance = |instance: &&Instance| {
            if instance.mesh.has_points() {
                // A disc is never less than a pixel across.
                return project(&instance.bounds, pixel_from_world).grown(1);
            }
            let pixel_from_mesh = pixel_from_world * DMat4::from(instance.world_from_mesh);
            let boxes = instance.mesh.boxes(instances.len() == 1).iter();
            boxes.map(|bounds| project(bounds, &pixel_from_mesh)).collect::<Rect>()
        };
        let image = self.view.frame.projection.size.rect();
        instances.iter().map(of_instance).collect::<Rect>().intersection(image)
    }

    /// The key of a body's mask, if it has one.
    fn key(&self, body: &Body) -> Option<Key> {
        let mask = body.mask?;
        let instances = self.cull(self.scene.instances_of(mask.key));
        let side = if mask.inside { "inside" } else { "outside" };
        Some(Key {
            name: format!("{side} {}", self.scene[mask.key].name),
            draws: self.in_order(&instances, Opacity::Any),
            rect: self.rect(&instances),
            inside: mask.inside,
        })
    }
}
