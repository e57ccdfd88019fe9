//! Marks the pixels where an object is visible, in one stencil bit. Decals, planar shadows, outlines
//! and dashed lines all start from that mark.
//!
//! The object is drawn a second time with the depth test `EQUAL`. That needs no tolerance, because
//! `invariant gl_Position` gives a triangle the very same depth in every pass. Where another surface
//! has that same depth, the mark cannot tell the two apart.

use ash::vk::CompareOp;

use crate::plan::{Color, Depth, Pass, Role, Step};
use crate::view::{View, restyled};

/// Marks where `surfaces` are visible, runs `steps`, and wipes the mark.
pub fn while_marked(view: &View, surfaces: &[Step], steps: Vec<Step>) -> Vec<Step> {
    if surfaces.is_empty() {
        return steps;
    }
    let bit = view.frame.bits.mark;
    let mark = restyled(surfaces, |surface| {
        // A translucent surface has stored no depth to be equal to. It shows unless it is farther.
        let translucent = surface.draws.meshes().iter().any(|draw| draw.material.translucent);
        let test = if translucent { Depth::test(CompareOp::LESS_OR_EQUAL) } else { Depth::VISIBLE };
        Pass {
            role: Role::Mark,
            depth: Depth { bias: surface.depth.bias, ..test },
            stencil: surface.stencil.setting(bit),
            color: Color::OFF,
            ..surface.renamed("mark", "Marks the pixels where this object is the visible surface.")
        }
    });
    [mark, steps, vec![view.wipe(bit)]].concat()
}
