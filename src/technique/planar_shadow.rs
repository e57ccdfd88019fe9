//! Planar shadows: a matrix lays the casters flat on the receiver's plane. The stencil keeps them
//! on the visible receiver, and each pixel that is darkened loses its mark, so that overlapping
//! casters darken it once.
//!
//! It works for flat receivers only.

use ash::vk::{FrontFace, StencilOp};
use glam::DVec4;

use crate::geometry::Plane;
use crate::plan::{Color, Cull, Draws, Fact, Pass, Role, Stencil, Step};
use crate::view::{View, Warp};

/// The shadows of one light on one receiver.
pub struct Shadow {
    /// From 0 for none to 1 for black.
    pub strength: f32,
    /// In world space: a position with w = 1, or the way to the light with w = 0.
    pub light: DVec4,
    /// The receiver's plane in world space, with its front to the light.
    pub plane: Plane,
    pub casters: Casters,
}

pub enum Casters {
    /// The light is behind the receiver, which therefore shades all of its own visible side.
    TheReceiver,
    Others {
        meshes: Draws,
        /// For each cap of a section, a fan of triangles over the rim of its cut.
        cap_fans: Vec<Draws>,
    },
}

/// Darkens the receiver, whose visible pixels have the mark bit.
pub fn shadow(view: &View, shadow: Shadow) -> Vec<Step> {
    let (marked, dark) = (view.marked(), Color::darken(shadow.strength));
    let Casters::Others { meshes, cap_fans } = shadow.casters else {
        let purpose = "Darkens all of the receiver, since the light is behind it.";
        return vec![marked.effect("darken", purpose, Draws::FAR, dark).into()];
    };

    let flattening = Warp { depthless: true, ..view.flattening(&shadow.plane, shadow.light) };
    // The faces that the light sees are the fronts. From the far side of the plane, they wind the other way.
    let front_face = match view.front_face() {
        winding if view.faces(&shadow.plane) => winding,
        FrontFace::CLOCKWISE => FrontFace::COUNTER_CLOCKWISE,
        _ => FrontFace::CLOCKWISE,
    };
    let purpose =
        "Draws the casters flattened onto the receiver, and unmarks each pixel that it darkens.";
    let darken = Pass {
        transform: view.transform(&flattening),
        // What lies under the receiver casts nothing on it. This plane takes the place of a mirror's,
        // because what stands behind a mirror still casts.
        clip_plane: Some(view.clip_plane(&shadow.plane)),
        cull: Cull::Unseen,
        front_face,
        stencil: marked.stencil_test.then(StencilOp::ZERO, view.frame.bits.mark),
        ..marked.effect("darken", purpose, meshes, dark)
    };
    let caps: Vec<_> = cap_fans.into_iter().flat_map(|fan| of_cap(view, fan, &darken)).collect();
    let fact = Fact::Coverage { counter: view.frame.bits.counter };
    [vec![Step::group_with(fact, "", vec![darken.into()])], caps].concat()
}

/// A cap has no triangles of its own, only a fan that also covers its bores and what lies outside its
/// rim. So its shadow is found as the cap itself is: by counting the fan's triangles with their signs.
fn of_cap(view: &View, fan: Draws, darken: &Pass) -> [Step; 2] {
    let bits = view.frame.bits;
    let purpose = "Counts how often the shadow of a cap's rim winds around each marked pixel.";
    let count = Pass {
        role: Role::Helper,
        draws: fan,
        stencil: view.marked().stencil_test,
        color: Color::OFF,
        ..darken.renamed("count", purpose)
    };
    let purpose = "Darkens and unmarks the pixels whose count is not zero.";
    let fill = Pass {
        stencil: Stencil::any_of(bits.counter).then(StencilOp::ZERO, bits.mark | bits.counter),
        ..view.effect("darken counted", purpose, Draws::FAR, darken.color)
    };
    [count.counting(bits.counter).into(), fill.into()]
}
