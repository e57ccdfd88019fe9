//! The z-buffer: each pixel keeps the nearest surface so far, so opaque objects need no order.
//!
//! It fails where two surfaces are closer than the buffer can tell apart.

use crate::plan::{Color, Draws, Pass, Step};
use crate::view::View;

pub fn opaque(view: &View, draws: Draws) -> Step {
    let purpose = "Draws the opaque surfaces; the depth test keeps the nearest.";
    view.surface("opaque", purpose, draws).into()
}

/// It must come before [`opaque`]: it cannot take back colour that is already there.
pub fn depth_only(view: &View, draws: Draws) -> Step {
    let purpose =
        "Writes depth and no colour, so the background stays and what lies behind is hidden.";
    Pass { color: Color::OFF, ..view.surface("depth only", purpose, draws) }.into()
}
