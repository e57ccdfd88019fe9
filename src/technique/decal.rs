//! Decals. Two surfaces in one plane z-fight, and a bias that always cures it also shows the decal
//! through thin things. So the stencil says where the base is visible, and the decal is painted
//! there. It writes no depth, so layers simply follow each other.
//!
//! A decal that floats above its base by more than a five-thousandth of its size does not show.

use ash::vk::CompareOp;

use crate::geometry::Rect;
use crate::plan::{Bias, Blend, Color, Cull, Depth, Draws, Pass, Step};
use crate::view::{View, Warp};

/// One decal, or several that follow each other in one plane.
pub struct Decal {
    pub name: String,
    pub draws: Draws,
    /// The pixels that it may cover.
    pub rect: Rect,
    pub blend: Blend,
    pub fit: Fit,
}

/// How a decal lies on its base.
pub enum Fit {
    /// In the plane of a flat base, so it belongs wherever the base is visible.
    Flush,
    /// On a base that may hide it, or fall away beneath it. The two count as touching if they are no
    /// farther apart than this share of their distance from the eye.
    Within(f64),
}

/// Paints a decal where the mark says that its base is visible.
pub fn decal(view: &View, decal: Decal) -> Step {
    let view = view.marked().within(decal.rect);
    let purpose = "Paints decals where their base is marked, with no depth test to fight.";
    let color = Color::OWN.blended(decal.blend);
    let paint = Pass { cull: Cull::BACK, ..view.effect("paint", purpose, decal.draws, color) };
    match decal.fit {
        Fit::Flush => paint.into(),
        Fit::Within(tolerance) => Step::group(&decal.name, where_touching(&view, paint, tolerance)),
    }
}

/// Two depth tests find where the decal is neither in front of its base nor behind it. A pass has
/// only one, so the first leaves its result in a stencil bit for the second.
fn where_touching(view: &View, paint: Pass, tolerance: f64) -> Vec<Step> {
    // The counter is free, and its lowest bit is 1 however the others are shared.
    let touching = 1;
    let moved = |setback| view.transform(&Warp { setback, ..Warp::NONE });
    let purpose = "Marks where the decal does not hang in front of its base.";
    let not_in_front = Pass {
        transform: moved(tolerance),
        depth: Depth {
            bias: Bias::rounding(view.frame.subpixel),
            ..Depth::test(CompareOp::GREATER_OR_EQUAL)
        },
        stencil: view.stencil_test.setting(touching),
        cull: Cull::BACK,
        ..view.helper("fit", purpose, paint.draws.clone())
    };
    let not_behind = Pass {
        purpose: "Paints the decal where it is not behind its base either.".into(),
        transform: moved(-tolerance),
        depth: Depth { bias: -Bias::rounding(view.frame.subpixel), ..Depth::UNHIDDEN },
        stencil: view.stencil_test.and(touching, touching),
        ..paint
    };
    vec![not_in_front.into(), not_behind.into(), view.wipe(touching)]
}
