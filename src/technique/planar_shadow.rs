//! Planar shadows: a matrix lays the casters flat on the receiver's plane. The stencil keeps them
//! on the visible receiver, and each pixel that is darkened loses its mark, so that overlapping
//! casters darken it once.
//!
//! It works for flat receivers only.

use ash::vk::StencilOp;
use glam::{DMat4, DVec4};

use crate::geometry::{Plane, Rect};
use crate::options::Mechanism;
use crate::plan::{Color, Cull, Draws, Pass, Role, Stencil};
use crate::scene::{BodyId, Cap, Instance};
use crate::view::{Frustum, View, Warp};

/// The shadows of one light on a receiver. `mark` gives the passes that mark its visible pixels.
pub fn shadow(
    view: &View,
    receiver: BodyId,
    light: DVec4,
    mark: impl FnOnce(&View) -> Vec<Pass>,
) -> Vec<Pass> {
    let body = &view.stage.scene[receiver];
    let (Some(plane), Some(strength)) = (body.plane, body.object.receives_shadow) else {
        return Vec::new();
    };
    let seen_side = if view.faces(&plane) { plane } else { -plane };
    let light = off_the_plane(light, &seen_side, body.tolerance());
    let from_behind = seen_side.equation().dot(light) < 0.0;
    let lit_side = if from_behind { -seen_side } else { seen_side };
    // A receiver that is lit from behind stands between its own visible side and the light.
    let all_dark = from_behind && body.object.casts_shadow;

    let warp = Warp { depthless: true, ..view.flattening(&lit_side, light) };
    let pixel_from_world =
        view.stage.viewpoint.pixel_from_eye() * warp.flattening * DMat4::from(view.eye_from_world);
    let (mut casters, rect) = match all_dark {
        true => (Vec::new(), view.scissor),
        false => casters(view, receiver, &lit_side, &pixel_from_world),
    };
    let (view, bits) = (&view.within(rect), view.stage.bits);
    if view.scissor.is_empty() || (casters.is_empty() && !all_dark) {
        return Vec::new();
    }

    // A dense mesh that lies wholly between the plane and the light casts by its silhouette alone.
    let mut fillings = Vec::new();
    casters.retain(|caster| {
        let (low, high) = caster.heights(&lit_side);
        let between = low >= 0.0 && high * light.w < lit_side.equation().dot(light);
        let footprint = (between && view.stage.uses(Mechanism::StencilTest))
            .then(|| view.footprint_from(caster, light, &pixel_from_world, 1.0))
            .flatten()
            // A sample between pixel centres may lie under a layer more than was found.
            .filter(|footprint| footprint.layers() < bits.counter.into());
        footprint.map(|footprint| fillings.push(footprint.filling(view, caster))).is_none()
    });
    // Light that enters by a cap leaves by the solid's wall, unless the receiver lies inside it.
    let pierces = |cap: &&Cap| {
        let (low, high) = lit_side.heights(&view.stage.scene[cap.fan.body].bounds);
        !all_dark && low < 0.0 && high > 0.0 && cap.fan.body != receiver
    };
    fillings.extend(
        view.stage.scene.casting_caps().filter(pierces).map(|cap| view.cap(cap)[0].clone()),
    );

    let darken = Pass {
        transform: view.transform(&warp),
        // This plane takes the place of a mirror's, for what is behind a mirror still casts.
        clip_plane: Some(view.plane_in_eye(&lit_side).equation().as_vec4()).filter(|_| !all_dark),
        cull: Cull::Unseen,
        front_face: view.front_face(from_behind),
        stencil: view.marked().guard.then(StencilOp::ZERO, bits.mark),
        ..Pass::effect(
            "darken",
            "Draws the casters flattened onto the receiver, and unmarks each pixel that it darkens.",
            view,
            if all_dark { Draws::FAR } else { view.casters(&casters, light) },
            Color::darken(strength),
        )
    };
    let counted =
        fillings.into_iter().flat_map(|filling| by_counting(view, filling, &darken)).collect();
    let darken = Vec::from_iter((!darken.draws.is_empty()).then_some(darken));
    [mark(view), darken, counted, vec![view.wipe(bits.mark)]].concat()
}

/// Darkens the marked pixels that a closed rim winds around, given triangles that fill it.
fn by_counting(view: &View, filling: Draws, darken: &Pass) -> [Pass; 2] {
    let bits = view.stage.bits;
    let count = Pass {
        role: Role::Helper,
        color: Color::OFF,
        stencil: view.marked().guard,
        draws: filling,
        ..darken.retitled(
            "count",
            "Counts how often the shadow of a rim winds around each marked pixel.",
        )
    };
    let purpose = "Darkens and unmarks the pixels whose count is not zero.";
    let fill = Pass {
        stencil: Stencil::any_of(bits.counter).then(StencilOp::ZERO, bits.mark | bits.counter),
        ..Pass::effect("darken counted", purpose, view, Draws::FAR, darken.color)
    };
    [count.counting(bits.counter), fill]
}

/// A light in the plane would flatten everything to a line. Lifted a little, it grazes the plane.
fn off_the_plane(light: DVec4, plane: &Plane, tolerance: f64) -> DVec4 {
    let (height, least) =
        (plane.equation().dot(light), if light.w == 0.0 { 1e-4 } else { tolerance });
    if height.abs() < least / 2.0 {
        light + plane.normal.extend(0.0) * (least - height)
    } else {
        light
    }
}

/// What casts into the view, on screen or not, and the pixels that its shadow may reach. Whatever is
/// past a lamp projects to the far side of the horizon, where the stencil has no receiver.
fn casters<'a>(
    view: &View<'a>,
    receiver: BodyId,
    lit_side: &Plane,
    pixel_from_world: &DMat4,
) -> (Vec<&'a Instance>, Rect) {
    let scene = view.stage.scene;
    let frustum = Frustum::new(pixel_from_world, view.scissor, 1.0);
    let casts = |instance: &&Instance| {
        let body = &scene[instance.body];
        (instance.body != receiver && body.casts_shadow())
            && (frustum.touches(&instance.bounds) || !view.stage.uses(Mechanism::Culling))
            && instance.heights(lit_side).1 > 0.0
    };
    let casters: Vec<_> = scene.instances.iter().filter(casts).collect();
    let rect = view.rect_by(pixel_from_world, &casters);
    (casters, rect)
}
