//! A mirror of one even colour needs no blending. Its tint is the same at every pixel, so the shaders
//! mix it into all that the reflection paints. The glass is first drawn as it looks where it
//! reflects only the background, and the rest of the mirror's passes keep to where it reflects more.

use glam::Vec4;

use super::View;
use crate::geometry::Plane;
use crate::plan::{Blend, Look};
use crate::scene::{Body, Instance, Shape, Surface};

/// A mirror's own colour and share, multiplied together.
#[derive(Clone, Copy)]
pub struct Veil(Vec4);

impl Veil {
    /// The glass, where it reflects this colour.
    pub fn over(self, reflected: Vec4) -> Surface {
        let color = self.0 + (1.0 - self.0.w) * reflected.with_w(1.0);
        Surface { look: Look::default(), color, cutoff: 0.0 }
    }
}

impl View<'_> {
    /// `None` unless this view sees a reflection in the body, and a veil gives the same as blending.
    pub fn veil(&self, body: &Body) -> Option<Veil> {
        let (scene, (plane, reflectance)) = (self.stage.scene, self.mirror(body)?);
        let mesh = &scene.instances[body.instances.clone()].first()?.mesh;
        let Surface { look, color, .. } = body.surface(mesh, mesh.primitives.first()?);
        let even = body.object.shape == Some(Shape::Quad)
            && look.texture.is_none()
            && !(look.translucent || body.is_blank());
        // Mixing in a tint commutes with blending "over", but not with multiplying or adding.
        let lightmaps = || {
            let mut decals = scene.bodies.iter().filter_map(|body| body.object.decal.as_ref());
            decals.any(|decal| decal.blend != Blend::Over)
        };
        if !even || self.stage.is_studied() || lightmaps() || self.may_tie(body, &plane) {
            return None;
        }
        let normal = self.eye_from_world.transform_vector3(plane.normal).as_vec3();
        let light = if look.lit { self.lighting.even_brightness(normal)? } else { 1.0 };
        Some(Veil((color * light).with_w(1.0) * (1.0 - reflectance)))
    }

    /// Whether another surface may have the very depth of the glass, as a wall that it is flush with
    /// has. Blending gives the glass all those pixels, whichever was drawn first.
    fn may_tie(&self, glass: &Body, plane: &Plane) -> bool {
        let (scene, eye) = (self.stage.scene, self.eye());
        let near = |it: &&Instance| {
            let apart = (it.bounds.min - glass.bounds.max).max(glass.bounds.min - it.bounds.max);
            apart.max_element() <= glass.tolerance()
        };
        let is_other = |it: &&Instance| {
            scene[it.body].is_surface() && scene[it.body].instances != glass.instances
        };
        let ties = |it: &Instance| match it.heights(plane) {
            (low, high) if low > 0.0 || high < 0.0 => false,
            // A flat thing that is tilted meets the plane only in a line.
            (low, high) if it.mesh.bounds().size().min_element() == 0.0 => low == high,
            // A solid that stands on the glass hides its own underside.
            (low, _) => low < 0.0 || !self.is_solid_to(it, eye),
        };
        self.stage.mapping.bits.is_some()
            || scene.instances.iter().filter(near).filter(is_other).any(ties)
    }

    /// The same view, seen through one more veil.
    pub fn behind(self, veil: Option<Veil>) -> Self {
        let added = veil.map_or(Vec4::ZERO, |Veil(color)| (1.0 - self.veil.w) * color);
        Self { veil: self.veil + added, ..self }
    }
}
