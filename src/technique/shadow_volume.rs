//! Shadow volumes, by depth-fail counting (Carmack's reverse). Each caster's lit faces, swept away from
//! the light, close a volume. Behind a visible point, a ray from the eye leaves as many volumes as it
//! enters, unless the point lies in one. Counting behind the surface, where the depth test fails, stays
//! right when the eye itself is in shadow.
//!
//! A count wraps, so many casters are counted in batches. It still fails where one connected piece alone
//! has a multiple of the counter's range in layers. It knows geometry only, so a cutout texture casts the
//! shadow of its whole triangle.

use ash::vk::{CompareOp, StencilOp};

use crate::plan::{Bias, Color, Depth, Draws, Pass, Stencil, Step};
use crate::view::{View, Warp, surface_passes};

/// The shadows of one light on every opaque surface.
pub struct Shadows {
    pub name: String,
    /// From 0 for none to 1 for black.
    pub strength: f32,
    pub batches: Vec<Batch>,
    /// The share of its distance by which rounding may have misplaced a caster in the depth buffer.
    pub rounding: f64,
    /// The faces that the eye sees from the side that the light does not.
    pub dark_sides: Draws,
}

/// The closed volumes of as many casters as can be counted at once.
pub struct Batch {
    /// The lit faces themselves.
    pub front_caps: Draws,
    pub walls_and_back_caps: Draws,
}

/// `dark_caps` are the steps that draw the section caps that are turned away from the light.
pub fn shadows(view: &View, shadows: Shadows, dark_caps: &[Step]) -> Step {
    // No mask or mark is in use here, so every scratch bit can count. With several batches, the
    // highest remembers that an earlier one has found shadow.
    let scratch = view.frame.bits.scratch();
    let counter = if shadows.batches.len() == 1 { scratch } else { scratch >> 1 };
    let purpose = "Notes where the count is not zero, and zeroes it for the next batch of casters.";
    let collect = Pass {
        stencil: Stencil { reference: scratch ^ counter, ..Stencil::any_of(counter) }
            .then(StencilOp::REPLACE, scratch),
        ..view.helper("collect", purpose, Draws::FAR)
    };
    let counts: Vec<_> =
        shadows.batches.into_iter().map(|it| count(view, it, counter, shadows.rounding)).collect();

    // Where the light only grazes a face, the volume over it is thinner than depth can tell.
    let purpose = "Marks the visible faces that are turned away from the light.";
    let dark_sides = Pass {
        depth: Depth::VISIBLE,
        stencil: view.stencil_test.setting(scratch),
        ..view.helper("dark sides", purpose, shadows.dark_sides)
    };
    let purpose = "Marks a section cap that is turned away from the light.";
    let dark_cap = |fill: &Pass| Pass {
        draws: fill.draws.clone(),
        scissor: fill.scissor,
        depth: Depth { bias: fill.depth.bias, ..Depth::VISIBLE },
        ..dark_sides.renamed("dark cap", purpose)
    };

    let purpose = "Darkens the surfaces whose count is not zero.";
    let darken = Pass {
        // The far plane is behind every surface, but not behind the background.
        depth: Depth::test(CompareOp::GREATER),
        stencil: Stencil::any_of(scratch),
        ..view.effect("darken", purpose, Draws::FAR, Color::darken(shadows.strength))
    };
    let mut steps = counts.join(&Step::Draw(collect));
    steps.extend(surface_passes(dark_caps).map(|fill| Step::Draw(dark_cap(fill))));
    steps.extend([dark_sides.into(), darken.into(), view.wipe(scratch)]);
    Step::group(&shadows.name, steps)
}

/// Adds 1 for each back face of a volume that lies behind the visible surface, and takes 1 away for each
/// such front face.
fn count(view: &View, batch: Batch, counter: u8, rounding: f64) -> Vec<Step> {
    let on_depth_fail =
        |depth_fail_op| Stencil { depth_fail_op, write_mask: counter, ..view.stencil_test };
    let subpixel = view.frame.subpixel;
    // A wall may lie in a face that the light runs along. The least bias puts it behind that face, and any
    // more would move the edge of every shadow.
    let purpose =
        "Counts the walls and back caps of shadow volumes that lie behind the visible surface.";
    let bias = Bias { constant: 4.0, slope: 2.0 * subpixel, clamp: 0.0 };
    let walls = Pass {
        transform: view.transform(&Warp { setback: 1e-6, ..Warp::NONE }),
        depth: Depth { bias, ..Depth::test(CompareOp::LESS) },
        // The back cap must be counted, however far past the far plane it lies.
        depth_clamp: true,
        stencil: on_depth_fail(StencilOp::DECREMENT_AND_WRAP),
        stencil_back: Some(on_depth_fail(StencilOp::INCREMENT_AND_WRAP)),
        ..view.helper("count walls", purpose, batch.walls_and_back_caps)
    };
    // A front cap is the lit surface itself, and must count as behind it. Nothing shows behind a
    // surface, so here the bias can be larger.
    let purpose = "Counts their front caps, set back so that no lit surface shadows itself.";
    let bias = Bias { constant: 32.0, ..Bias::rounding(subpixel) };
    let caps = Pass {
        draws: batch.front_caps,
        transform: view.transform(&Warp { setback: 2e-5 + rounding, ..Warp::NONE }),
        depth: Depth { bias, ..walls.depth },
        ..walls.renamed("count caps", purpose)
    };
    vec![walls.into(), caps.into()]
}
