//! A section's cap, by counting. Join one point to each segment of the cut's rim. Those triangles
//! overlap, and some face backwards; but counted with a sign they cancel outside the solid and in
//! its bores, and leave a number that is not zero inside, however many solids overlap there.
//!
//! It fails where the count is a multiple of the counter's range, and a rim with a gap in it
//! cannot be counted at all.

use crate::geometry::Rect;
use crate::plan::{Bias, Color, Depth, Draws, Pass, Stencil, Step};
use crate::view::View;

/// The face that a section leaves on one solid.
pub struct Cap {
    pub name: String,
    /// The pixels that it may cover.
    pub rect: Rect,
    /// A triangle from one point to each segment of the rim.
    pub fan: Draws,
    /// A square in the cutting plane that is larger than the cap.
    pub cover: Draws,
    pub color: Color,
    /// False if the eye is behind the cutting plane, so that it can see the cap only from inside the solid.
    pub faces_eye: bool,
}

pub fn cap(view: &View, cap: Cap) -> Step {
    let (view, counter) = (view.within(cap.rect), view.frame.bits.counter);
    let purpose = "Counts how often the rim of the cut winds around each pixel.";
    let count = view.helper("count", purpose, cap.fan).counting(counter);
    // Where solids overlap, the rim of one ends in the cap of the other. The bias hides that rim. From
    // behind it would only bring the cap through the solid's own wall.
    let bias = Bias { constant: -2.0, slope: -2.0 * view.frame.subpixel, clamp: 0.0 };
    let fill = Pass {
        depth: Depth { bias: if cap.faces_eye { bias } else { Bias::NONE }, ..Depth::NEAREST },
        stencil: Stencil::any_of(counter),
        color: cap.color,
        ..view.surface("fill", "Draws the cutting plane where the count is not zero.", cap.cover)
    };
    Step::group(&cap.name, vec![count.into(), fill.into(), view.wipe(counter)])
}
