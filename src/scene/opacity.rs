//! What is solid and what is translucent. That depends on the alpha of each fragment, and not on what its
//! material calls itself: exporters mark whole models as blended, for a few texels or for none.

use super::{Body, Scene};
use crate::geometry::{Alpha, AlphaRange, Mesh, Primitive, SOLID_ALPHA};

/// What the fragments of one primitive are like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solidity {
    Solid,
    /// Solid, with holes where alpha is below this.
    Cutout(f32),
    Translucent,
    /// Some may be solid and some translucent, so each kind is drawn in its own passes.
    Mixed,
}

impl Solidity {
    fn of(alpha: AlphaRange, solid_alpha: f32) -> Self {
        match (alpha.lowest >= solid_alpha, alpha.highest >= solid_alpha) {
            (true, _) => Self::Solid,
            (false, true) => Self::Mixed,
            (false, false) => Self::Translucent,
        }
    }

    pub fn has_solid(self) -> bool {
        self != Self::Translucent
    }

    pub fn has_translucent(self) -> bool {
        matches!(self, Self::Translucent | Self::Mixed)
    }
}

impl Body {
    /// The solidity of one of its primitives, with the object's own colour and texture in place of the model's.
    pub fn solidity(&self, primitive: &Primitive) -> Solidity {
        self.solidity_from(SOLID_ALPHA, primitive)
    }

    /// The same, if fragments count as solid from another alpha up.
    pub fn solidity_from(&self, solid_alpha: f32, primitive: &Primitive) -> Solidity {
        let of = |alpha| Solidity::of(alpha, solid_alpha);
        let material = &primitive.material;
        let given_texture = self.texture.as_ref().map_or(AlphaRange::ONE, |it| it.alpha_range());
        let untextured = primitive.vertex_alpha * AlphaRange::exactly(material.color.w);
        match (self.color, material.alpha) {
            _ if self.object.depth_only => Solidity::Solid,
            (Some(color), _) => of(AlphaRange::exactly(color.w) * given_texture),
            _ if given_texture.lowest < SOLID_ALPHA => of(untextured * given_texture),
            (None, Alpha::Opaque) => Solidity::Solid,
            (None, Alpha::Mask(cutoff)) => Solidity::Cutout(cutoff),
            (None, Alpha::Blend) => {
                let texture = self.texture.as_ref().or(material.texture.as_ref());
                of(untextured * texture.map_or(AlphaRange::ONE, |it| it.alpha_range()))
            }
        }
    }

    /// Whether any of one of its meshes, or of its caps, is blended.
    pub fn is_translucent(&self, mesh: &Mesh) -> bool {
        mesh.primitives.iter().any(|primitive| self.solidity(primitive).has_translucent())
            || self.caps.iter().any(|cap| cap.color.w < SOLID_ALPHA)
    }

    pub(super) fn has_solid(&self, solid_alpha: f32, mesh: &Mesh) -> bool {
        let is_solid = |it: &Primitive| self.solidity_from(solid_alpha, it).has_solid();
        mesh.primitives.iter().any(|it| it.has_surface() && is_solid(it))
    }
}

impl Scene {
    /// The names of the [`labels`](Self::labels) that depth and ids leave out, since no part of them reaches
    /// this [`alpha_cutoff`](crate::Options::alpha_cutoff).
    pub fn wholly_translucent(&self, alpha_cutoff: f32) -> Vec<&str> {
        let solid_alpha = alpha_cutoff.min(SOLID_ALPHA);
        let is_left_out = |instances: &&[super::Instance]| {
            let body = &self[instances[0].body];
            body.is_surface()
                && instances.iter().any(|it| it.mesh.primitives.iter().any(Primitive::has_surface))
                && !instances.iter().any(|it| body.has_solid(solid_alpha, &it.mesh))
        };
        // A scene's own passes decide for themselves what writes depth.
        let instances = if self.passes.is_empty() { &self.instances[..] } else { &[] };
        let by_id = instances.chunk_by(|a, b| a.id == b.id);
        by_id.filter(is_left_out).filter_map(|instances| self.name_of(instances[0].id)).collect()
    }

    /// Whether its pictures have alpha. On an opaque background every frame is opaque, whatever its passes store.
    pub fn may_have_alpha(&self) -> bool {
        !self.background.is_opaque()
    }
}
