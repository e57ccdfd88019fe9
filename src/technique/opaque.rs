//! The z-buffer: each pixel keeps the nearest surface so far, so opaque objects need no order.
//!
//! It fails where two surfaces are closer than the buffer can tell apart.

use crate::plan::{Color, Depth, Draws, Pass, Role};
use crate::view::{View, restyled};

pub fn opaque(view: &View, draws: Draws) -> Pass {
    Pass::new("opaque", "Draws the opaque surfaces; the depth test keeps the nearest.", view, draws)
}

/// It must come before [`opaque`]: it cannot take back colour that is already there.
pub fn depth_only(view: &View, draws: Draws) -> Pass {
    let purpose =
        "Writes depth and no colour, so the background stays and what lies behind is hidden.";
    Pass { color: Color::OFF, ..Pass::new("depth only", purpose, view, draws) }
}

/// Sets the mark bit where these surfaces are the visible ones. Drawn again by the same shader,
/// a surface has exactly the depth that it had before, so `EQUAL` needs no tolerance.
pub fn mark_visible(view: &View, surfaces: &[Pass]) -> Vec<Pass> {
    restyled(surfaces, |surface| Pass {
        role: Role::Helper,
        depth: Depth { bias: surface.depth.bias, ..Depth::VISIBLE },
        stencil: surface.stencil.setting(view.stage.bits.mark),
        color: Color::OFF,
        ..surface.retitled("mark", "Marks the pixels where this object is the visible surface.")
    })
}
