//! A mirror is one more view. The stencil keeps it to the visible glass, and a clip plane keeps
//! out what stands behind the glass.
//!
//! It works for flat mirrors only, and each one that shows costs a drawing of the scene.

use ash::vk::StencilOp;

use crate::plan::{Blend, Color, Depth, Draws, Pass, Role, Stencil};
use crate::view::View;

/// Shows `reflection`, the finished passes of the `inner` view, in glass that is already drawn as an
/// opaque surface. Afterwards it is one again, ready for decals and shadows.
///
/// `tint` is blended over the reflection. Glass of one even colour needs none: see `view/veil.rs`.
pub fn mirror(
    outer: &View,
    inner: &View,
    glass: Draws,
    tint: Option<Color>,
    reflection: Vec<Pass>,
) -> Vec<Pass> {
    let bits = outer.stage.bits;
    // One reference feeds both the test and REPLACE, so change level by flipping the bits that differ.
    let cross = |from: &View, to: &View| {
        let (from, to) = (bits.of_level(from.level), bits.of_level(to.level));
        Stencil::OFF.and(bits.level, from).then(StencilOp::INVERT, from ^ to)
    };
    let open = Pass {
        role: Role::Helper,
        depth: Depth::VISIBLE,
        stencil: cross(outer, inner),
        color: Color::OFF,
        ..Pass::new(
            "open",
            "Raises the stencil level where the glass is visible.",
            outer,
            glass.clone(),
        )
    };
    // A clear ignores the stencil test, so draw the background at the far plane instead.
    let background = Color::ink(outer.stage.scene.background.linear().with_w(1.0));
    let purpose = match tint {
        Some(_) => "Resets colour and depth in the glass, to make room for the reflection.",
        None => "Resets depth in the glass, which already has the colour of an empty reflection.",
    };
    let empty = Pass {
        role: Role::Glass,
        depth: Depth::OVERWRITE,
        color: tint.map_or(Color::OFF, |_| background),
        ..Pass::new("empty", purpose, inner, Draws::FAR)
    };
    let purpose = match tint {
        Some(_) => "Tints the reflection, and restores the glass's depth and stencil level.",
        None => "Restores the glass's depth and stencil level.",
    };
    let seal = Pass {
        role: Role::Glass,
        depth: Depth::OVERWRITE,
        stencil: cross(inner, outer),
        color: tint.map_or(Color::OFF, |tint| tint.blended(Blend::Over)),
        ..Pass::new("seal", purpose, outer, glass)
    };
    [vec![open, empty], reflection, vec![seal]].concat()
}
