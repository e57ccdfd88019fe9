//! Decals. Two surfaces in one plane z-fight, and a bias that always cures it also shows the decal
//! through thin things. So the stencil says where the base is visible, and the decal is painted
//! there. It writes no depth, so layers simply follow each other.
//!
//! A decal that floats above its base by more than a five-thousandth of its size does not show.

use ash::vk::CompareOp;

use crate::plan::{Bias, Blend, Color, Cull, Depth, Draws, Pass};
use crate::view::{View, Warp};

/// Decals in the plane of a flat base. `view` keeps to the pixels where that is visible.
pub fn flush(view: &View, decals: Draws, blend: Blend) -> Pass {
    let purpose = "Paints decals where their base is marked, with no depth test to fight.";
    Pass {
        cull: Cull::BACK,
        ..Pass::effect("paint", purpose, view, decals, Color::OWN.blended(blend))
    }
}

/// A decal on a base that may hide it, or fall away beneath it. Two depth tests find where the
/// decal is neither behind the base nor in front, give or take `tolerance`, a share of the distance.
pub fn fitted(view: &View, decal: Draws, blend: Blend, tolerance: f64) -> Vec<Pass> {
    let touching = 1;
    let moved = |setback| view.transform(&Warp { setback, ..Warp::NONE });
    let not_in_front = Pass {
        transform: moved(tolerance),
        depth: Depth { bias: Bias::ROUNDING, ..Depth::test(CompareOp::GREATER_OR_EQUAL) },
        stencil: view.guard.setting(touching),
        cull: Cull::BACK,
        ..Pass::helper(
            "fit",
            "Marks where the decal does not hang in front of its base.",
            view,
            decal.clone(),
        )
    };
    let not_behind = Pass {
        transform: moved(-tolerance),
        depth: Depth { bias: -Bias::ROUNDING, ..Depth::test(CompareOp::LESS_OR_EQUAL) },
        stencil: view.guard.and(touching, touching),
        purpose: "Paints the decal where it is not behind its base either.",
        ..flush(view, decal, blend)
    };
    vec![not_in_front, not_behind, view.wipe(touching)]
}
