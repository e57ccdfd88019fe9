//! X-ray: the hidden part of an object, in one even colour. Blending the object itself with the opposite depth
//! test would paint a pixel once for each of its faces there, and also where it only hides itself. So the stencil
//! first finds the pixels: those that the object covers, less those where it is visible.

use ash::vk::StencilOp;
use glam::Vec4;

use crate::plan::{Color, Depth, Draws, Pass, Role, Step};
use crate::view::{View, restyled};

/// `surfaces` are the steps that draw the object, and `color` is linear, with alpha.
pub fn xray(view: &View, surfaces: &[Step], color: Vec4) -> Vec<Step> {
    let mark = view.frame.bits.mark;
    let cover = restyled(surfaces, |surface| Pass {
        role: Role::Helper,
        depth: Depth::OFF,
        stencil: surface.stencil.setting(mark),
        color: Color::OFF,
        ..surface.renamed("cover", "Marks every pixel that the object covers, whatever hides it.")
    });
    let unmark = restyled(surfaces, |surface| Pass {
        role: Role::Helper,
        depth: Depth { bias: surface.depth.bias, ..Depth::UNHIDDEN },
        stencil: surface.stencil.then(StencilOp::ZERO, mark),
        color: Color::OFF,
        ..surface.renamed("unmark", "Takes the mark off where the object is visible.")
    });
    let purpose = "Blends one colour over the pixels that are still marked.";
    let paint = view.marked().effect("paint", purpose, Draws::FAR, Color::ink(color));
    [cover, unmark, vec![paint.into(), view.wipe(mark)]].concat()
}
