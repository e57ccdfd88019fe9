//! The `[[pass]]` tables that a scene writes for itself, as steps with exactly the state that they give.

use ash::vk::{CompareOp, FrontFace};
use glam::DMat4;

use crate::geometry::{Plane, Rect};
use crate::plan::{Clear, Color, Cull, Depth, DepthMode, Draws, Elements, MaterialFlags, Paint};
use crate::plan::{Pass, Role, Step};
use crate::scene::{Instance, PassTransform, ResolvedPass, general};
use crate::select::{Opacity, Seen, portal_of, single};
use crate::shot::Shot;
use crate::technique::portal;
use crate::view::{View, Warp};

/// Of a table that states none.
const PURPOSE: &str = "A pass that the scene defines, with no `purpose`.";

/// The table's clear, if it has one, and then its pass.
pub fn steps(shot: &Shot, view: &View, resolved: &ResolvedPass) -> Vec<Step> {
    let given = &resolved.given;
    let scissor =
        given.scissor.map_or(view.scissor, |given| view.scissor.intersection(scaled(given, shot)));
    let reversed = shot.scene.depth_mode() == DepthMode::Reversed;
    let nearer = if reversed { CompareOp::GREATER } else { CompareOp::LESS };
    let (stencil, stencil_back) = given.stencils();
    let placed = match given.full_screen {
        Some(depth) => view.surface(&given.name, PURPOSE, Draws::FullScreenTriangle(depth)),
        None => placed(shot, view, resolved),
    };
    let default_paint =
        if given.full_screen.is_some() { Paint::Flat(view.frame.background) } else { Paint::Own };
    let pass = Pass {
        purpose: given.purpose.clone().map_or(placed.purpose.clone(), Into::into),
        front_face: given.front_face.map_or(placed.front_face, |winding| winding.0),
        depth_clamp: given.depth.clamp,
        scissor,
        scissor_shows: given.scissor.is_some(),
        cull: Cull::Mode(given.cull.0),
        polygon_mode: given.polygon_mode.0,
        depth: Depth {
            compare_op: given.depth.test.map_or(nearer, |test| test.0),
            write: given.depth.write.unwrap_or(true),
            bias: given.depth.bias,
            range: given.depth.range.unwrap_or([0.0, 1.0]),
        },
        stencil,
        stencil_back,
        color: Color {
            write_mask: given.channels(),
            blend: given.blend,
            ..Color::paint(given.color.map_or(default_paint, |color| Paint::Flat(color.linear())))
        },
        ..placed
    };
    let clear = Clear {
        name: given.name.clone(),
        role: Role::Surface,
        area: scissor,
        color: given.clear.color.map(|color| color.premultiplied()),
        depth: given.clear.depth,
        stencil: given.clear.stencil,
    };

    let mut steps = Vec::new();
    if clear.color.is_some() || clear.depth.is_some() || clear.stencil.is_some() {
        steps.push(Step::Clear(clear));
    }
    steps.push(Step::Draw(pass));
    // The table's depths are those of the scene's own mode. Steps are handed over as if near were 0,
    // so that `--depth-mode` can turn them around as it does a technique's.
    if reversed {
        steps.iter_mut().for_each(Step::reverse_depth);
    }
    steps
}

/// A table's scissor. If the scene's camera states a size, the scissor is for a frame of that size, and is scaled as
/// that frame must be to fit in the middle of this one.
fn scaled([x, y, width, height]: [u32; 4], shot: &Shot) -> Rect {
    let own = shot.scene.camera().size.unwrap_or(shot.size);
    Rect::new(x, y, width, height).rescaled([own, shot.size], own.scale_to_fit(shot.size))
}

/// A pass that draws the table's objects where its `transform` puts them, as far as its `clip` keeps them.
fn placed(shot: &Shot, view: &View, resolved: &ResolvedPass) -> Pass {
    let (given, scene) = (&resolved.given, &*shot.scene);
    let instances = resolved.bodies.iter().flat_map(|&body| scene.instances_of(body));
    let flat = resolved.flat.and_then(|body| Some((&scene[body], scene[body].plane?)));
    let (mut inner, mut warp) = (view.clone(), None);
    match (&given.transform, flat) {
        (Some(PassTransform::Mirror(_)), Some((_, plane))) => inner = view.reflected(&plane),
        (Some(PassTransform::Portal(_)), Some((body, plane))) => {
            inner =
                portal_of(scene, body).map_or(inner, |ends| portal::beyond(view, &ends, &plane));
        }
        (Some(PassTransform::Shadow(_)), Some((_, plane))) => {
            let light = scene.lights[0].homogeneous();
            let height = plane.equation().dot(light);
            if height == 0.0 {
                // A light in the plane has no projection, and so casts nothing.
                return view.surface(&given.name, PURPOSE, Draws::NONE);
            }
            let lit_side = if height < 0.0 { -plane } else { plane };
            (inner.clip, warp) = (Some(lit_side), Some(view.flattening(&lit_side, light)));
        }
        (Some(PassTransform::Matrix(rows)), _) => {
            let eye_from_world = DMat4::from(view.eye_from_world);
            let flattening =
                eye_from_world * general(rows) * DMat4::from(view.eye_from_world.inverse());
            warp = Some(Warp { flattening, ..Warp::NONE });
        }
        _ => {}
    }
    inner.clip = given.clip.map(|clip| Plane::new(clip.point, clip.normal)).or(inner.clip);

    let seen = Seen::new(shot, &inner);
    let Some(warp) = warp else {
        return inner.surface(&given.name, PURPOSE, draws(&seen, &seen.cull(instances)));
    };
    // A warp may bring into view what stands outside it, so only the clip plane culls.
    let is_kept = |it: &&Instance| inner.clip.is_none_or(|plane| it.heights(&plane).1 > 0.0);
    let pass = inner.surface(
        &given.name,
        PURPOSE,
        draws(&seen, &Vec::from_iter(instances.filter(is_kept))),
    );
    // A matrix that mirrors turns every triangle over. One that flattens has a determinant of 0, but for rounding.
    let front_face =
        if warp.flattening.determinant() < -1e-9 { FrontFace::CLOCKWISE } else { pass.front_face };
    Pass { transform: inner.transform(&warp), front_face, ..pass }
}

/// Triangles and loose lines, in the order given.
fn draws(seen: &Seen, instances: &[&Instance]) -> Draws {
    let mut draws = Vec::new();
    // Each run ends with an instance that has lines, which follow its triangles.
    for run in instances.split_inclusive(|instance| !instance.mesh.lines.is_empty()) {
        draws.extend_from_slice(seen.in_order(run, Opacity::Any).meshes());
        let last = run[run.len() - 1];
        for primitive in last.mesh.primitives.iter().filter(|it| !it.lines.is_empty()) {
            let (material, data) =
                seen.material(last, primitive, Opacity::Any, seen.instance_data(last));
            let unlit = MaterialFlags { lit: false, ..material };
            draws.push(single(last, Elements::Lines(primitive.lines.clone()), (unlit, data)));
        }
    }
    Draws::Meshes(draws)
}
