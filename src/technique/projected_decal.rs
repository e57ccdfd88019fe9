//! A projected decal, by projective texturing. The base is drawn again with the depth test `EQUAL`, and
//! `shaders/projected_decal.frag` paints the fragments that lie inside the decal's box and face its +y. So the
//! decal has no surface of its own to z-fight, and follows any curve.
//!
//! The projection does not stop at the first surface: all that faces it inside the box is painted. The texture
//! stretches where a surface is steep.

use glam::{DAffine3, DMat4, DVec3, Vec4};

use crate::geometry::Rect;
use crate::plan::{Blend, Color, MaterialFlags, Pass, Projected, Projector, Step};
use crate::view::{View, surface_passes};

pub struct ProjectedDecal {
    pub name: String,
    /// Places the box, which is centred and one unit across.
    pub world_from_box: DAffine3,
    /// The pixels that the box may cover.
    pub rect: Rect,
    pub material: MaterialFlags,
    /// Linear, with alpha.
    pub color: Vec4,
    pub blend: Blend,
}

/// Paints a decal where the mark says that its base is visible. `base` are the steps that draw the base.
pub fn projected_decal(view: &View, decal: ProjectedDecal, base: &[Step]) -> Step {
    let view = view.marked().within(decal.rect);
    let eye_from_box = view.eye_from_world * decal.world_from_box;
    // The texture lies across the box's x and z, as it does on a quad, and is thrown down its y.
    let cube_from_box = DAffine3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y, DVec3::splat(0.5));
    let projector = Projector {
        cube_from_eye: DMat4::from(cube_from_box * eye_from_box.inverse()).as_mat4(),
        toward: eye_from_box.y_axis.normalize().as_vec3(),
        image: Projected::Material,
    };
    let (painted, color) = (1, Color::OWN.blended(decal.blend));
    let paint = |surface: &Pass| {
        let purpose = "Draws the base again, and paints what lies in the decal's box.";
        Step::Draw(Pass {
            draws: surface.draws.in_material(&decal.material, decal.color),
            projector: Some(projector),
            scissor: surface.scissor.intersection(view.scissor),
            ..view.repainting(surface.renamed("project", purpose), painted, color)
        })
    };
    Step::group(&decal.name, surface_passes(base).map(paint).chain([view.wipe(painted)]).collect())
}
