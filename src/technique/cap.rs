//! A section's cap, by counting. Join one point to each segment of the cut's rim. Those triangles
//! overlap, and some face backwards; but counted with a sign they cancel outside the solid and in
//! its bores, and leave a number that is not zero inside, however many solids overlap there.
//!
//! It fails where the count is a multiple of the counter's range, and a rim with a gap in it
//! cannot be counted at all.

use crate::plan::{Bias, Color, Depth, Draws, Pass, Stencil};
use crate::view::View;

pub fn cap(view: &View, [fan, cover]: [Draws; 2], color: Color) -> Vec<Pass> {
    let counter = view.stage.bits.counter;
    let purpose = "Counts how often the rim of the cut winds around each pixel.";
    let count = Pass::helper("count", purpose, view, fan).counting(counter);
    let fill = Pass {
        // Where solids overlap, the rim of one ends in the cap of the other, and must not show.
        depth: Depth {
            bias: Bias { constant: -2.0, slope: -1.0 / 128.0, clamp: 0.0 },
            ..Depth::NEAREST
        },
        stencil: Stencil::any_of(counter),
        color,
        ..Pass::new("fill", "Draws the cutting plane where the count is not zero.", view, cover)
    };
    vec![count, fill, view.wipe(counter)]
}
