//! A section's cap, by counting. Join one point to each segment of the cut's rim. Those triangles
//! overlap, and some face backwards; but counted with a sign they cancel outside the solid and in
//! its bores, and leave a number that is not zero inside, however many solids overlap there.
//!
//! It fails where the count is a multiple of the counter's range, and a rim with a gap in it
//! cannot be counted at all.

use ash::vk::StencilOp;

use crate::plan::{Color, Draws, Pass, Stencil};
use crate::view::View;

pub fn cap(view: &View, [fan, cover]: [Draws; 2], color: Color) -> Vec<Pass> {
    let counter = view.stage.bits.counter;
    let count = Pass {
        stencil: view.guard.then(StencilOp::INCREMENT_AND_WRAP, counter),
        stencil_back: Some(view.guard.then(StencilOp::DECREMENT_AND_WRAP, counter)),
        ..Pass::helper(
            "count",
            "Counts how often the rim of the cut winds around each pixel.",
            view,
            fan,
        )
    };
    let fill = Pass {
        stencil: Stencil::any_of(counter),
        color,
        ..Pass::new("fill", "Draws the cutting plane where the count is not zero.", view, cover)
    };
    vec![count, fill, view.wipe(counter)]
}
