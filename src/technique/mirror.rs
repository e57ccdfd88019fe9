//! A mirror is one more view of the scene, from the camera's mirror image. The stencil buffer keeps
//! that view to the visible glass, and its clip plane keeps out what stands behind the glass.
//!
//! The high bits of the stencil hold a level: 0 for the real view, 1 in a mirror, 2 in a mirror that
//! is seen in a mirror. Opening a mirror raises the level, and sealing it lowers the level again.
//!
//! It works for flat mirrors only, and each one that shows costs a drawing of the scene.

use ash::vk::StencilOp;

use crate::geometry::{Plane, Rect};
use crate::plan::{Blend, Color, Depth, Draws, Fact, Paint, Pass, Role, Stencil, Step};
use crate::view::{View, restyled};

/// A flat mirror whose front the view sees; or a portal, which is one that has no colour of its own.
pub struct Mirror {
    pub name: String,
    /// In world space.
    pub plane: Plane,
    /// The pixels that the glass may cover.
    pub rect: Rect,
    pub glass: Draws,
    /// The glass's own colour.
    pub paint: Paint,
    /// The share of each pixel's colour that comes from the reflection.
    pub reflectance: f32,
}

/// The glass alone, with the very depth that [`mirror`] leaves. That is enough for a frame with no colour.
pub fn glass_alone(surface: &[Step]) -> Vec<Step> {
    restyled(surface, |glass| Pass {
        depth: Depth { write: true, ..Depth::UNHIDDEN },
        ..glass.clone()
    })
}

/// Shows `reflection`, the finished steps of the `inner` view, in a mirror of the `outer` view.
/// `surface` would draw the glass as an opaque surface, inside its mask if it has one. Afterwards
/// the glass is such a surface, ready for decals and shadows.
pub fn mirror(
    [outer, inner]: [&View; 2],
    mirror: Mirror,
    surface: &[Step],
    reflection: Vec<Step>,
) -> Step {
    let bits = outer.frame.bits;
    let [outer_level, inner_level] = [outer, inner].map(|view| bits.of_level(view.level));
    // One reference value feeds both the test and REPLACE, so REPLACE cannot change the level that
    // was tested for. INVERT can, if the write mask holds just the bits in which the levels differ.
    let change_level = |test: Stencil, from: u8| {
        test.and(bits.level, from).then(StencilOp::INVERT, outer_level ^ inner_level)
    };

    let open = restyled(surface, |glass| Pass {
        role: Role::Glass,
        // With LESS_OR_EQUAL, a mirror that is flush with a wall wins against it.
        depth: Depth::UNHIDDEN,
        stencil: change_level(glass.stencil, outer_level),
        color: Color::OFF,
        ..glass.renamed("open", "Raises the stencil level where the glass is visible.")
    });

    // A clear ignores the stencil test, so draw the background at the far plane instead.
    let purpose = "Resets colour and depth in the glass, to make room for the view inside it.";
    let empty = Pass {
        role: Role::Glass,
        depth: Depth::OVERWRITE,
        color: Color::ink(outer.frame.background.with_w(1.0)),
        ..inner.surface("empty", purpose, Draws::FAR)
    };

    let purpose = "Restores the depth and the stencil level of the glass, and blends its colour if it has any.";
    let tint = Color { opacity: 1.0 - mirror.reflectance, ..Color::paint(mirror.paint) };
    let write_mask = if mirror.reflectance < 1.0 { tint.write_mask } else { Color::OFF.write_mask };
    let seal = Pass {
        role: Role::Glass,
        depth: Depth::OVERWRITE,
        stencil: change_level(Stencil::OFF, inner_level),
        color: Color { write_mask, ..tint.blended(Blend::Over) },
        ..outer.surface("seal", purpose, mirror.glass)
    };

    let fact = Fact::Mirror { opening: open.len() };
    let steps = [open, vec![empty.into()], reflection, vec![seal.into()]].concat();
    Step::group_with(fact, &mirror.name, steps)
}
