//! Shadow volumes, by depth-fail counting (Carmack's reverse). Each caster's lit faces, swept away from
//! the light, close a volume. Behind a visible point, a ray from the eye leaves as many volumes as it
//! enters, unless the point lies in one. Counting behind the surface, where the depth test fails, stays
//! right when the eye itself is in shadow.
//!
//! It fails where the number of casters over a point is a multiple of the counter's range. It
//! knows geometry only, so a cutout texture casts the shadow of its whole triangle.

use ash::vk::{CompareOp, CullModeFlags, StencilOp};

use crate::plan::{Bias, Color, Cull, Depth, Draws, Pass, Stencil, Step};
use crate::view::{View, Warp};

/// The shadows of one light on every opaque surface.
pub struct Shadows {
    pub name: String,
    /// From 0 for none to 1 for black.
    pub strength: f32,
    /// The closed volumes of all the casters.
    pub volumes: Draws,
    /// The faces of solids that are turned away from the light.
    pub dark_sides: Draws,
}

pub fn shadows(view: &View, shadows: Shadows) -> Step {
    // No mask or mark is in use here, so every scratch bit can count.
    let counter = view.frame.bits.scratch();
    let on_depth_fail =
        |depth_fail_op| Stencil { depth_fail_op, write_mask: counter, ..view.stencil_test };
    let purpose = "Counts the faces of the shadow volumes that lie behind the visible surface.";
    let count = Pass {
        // A volume's front cap is the lit surface itself. It is set back, so that it always fails.
        transform: view.transform(&Warp { setback: 1e-5, ..Warp::NONE }),
        depth: Depth { bias: Bias::rounding(view.frame.subpixel), ..Depth::test(CompareOp::LESS) },
        // The back cap must be counted, however far past the far plane it lies.
        depth_clamp: true,
        stencil: on_depth_fail(StencilOp::DECREMENT_AND_WRAP),
        stencil_back: Some(on_depth_fail(StencilOp::INCREMENT_AND_WRAP)),
        ..view.helper("count", purpose, shadows.volumes)
    };

    // Where the light only grazes a face, the volume over it is thinner than depth can tell.
    let purpose = "Marks the visible faces of solids that are turned away from the light.";
    let dark_sides = Pass {
        depth: Depth::VISIBLE,
        // A sheet that has each face in both windings passes for a solid. Its dark side lies in its lit one.
        cull: Cull::Mode(CullModeFlags::BACK),
        stencil: view.stencil_test.setting(counter),
        ..view.helper("dark sides", purpose, shadows.dark_sides)
    };

    let purpose = "Darkens the surfaces whose count is not zero.";
    let darken = Pass {
        // The far plane is behind every surface, but not behind the background.
        depth: Depth::test(CompareOp::GREATER),
        stencil: Stencil::any_of(counter),
        ..view.effect("darken", purpose, Draws::FAR, Color::darken(shadows.strength))
    };
    let steps = vec![count.into(), dark_sides.into(), darken.into(), view.wipe(counter)];
    Step::group(&shadows.name, steps)
}
