//! The `[[pass]]` tables that a scene writes for itself, as steps with exactly the state that they give.

use ash::vk::CompareOp;

use crate::geometry::Rect;
use crate::plan::{Clear, Color, Cull, Depth, DepthMode, Draws, Elements, MaterialFlags, Paint};
use crate::plan::{Pass, Role, Step};
use crate::scene::{Instance, PassTransform, ResolvedPass};
use crate::select::{Opacity, Seen, single};
use crate::shot::Shot;
use crate::view::View;

/// The table's clear, if it has one, and then its pass.
pub fn steps(shot: &Shot, view: &View, resolved: &ResolvedPass) -> Vec<Step> {
    let given = &resolved.given;
    let scissor = match given.scissor {
        Some([x, y, width, height]) => view.scissor.intersection(Rect::new(x, y, width, height)),
        None => view.scissor,
    };
    let reversed = shot.scene.depth_mode() == DepthMode::Reversed;
    let nearer = if reversed { CompareOp::GREATER } else { CompareOp::LESS };
    let (stencil, stencil_back) = given.stencils();
    let pass = Pass {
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
            ..Color::paint(given.color.map_or(Paint::Own, |color| Paint::Flat(color.linear())))
        },
        ..placed(shot, view, resolved)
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

/// A pass that draws the table's objects where its `transform` puts them.
fn placed(shot: &Shot, view: &View, resolved: &ResolvedPass) -> Pass {
    let instances = resolved.bodies.iter().flat_map(|&body| shot.scene.instances_of(body));
    let pass = |seen: &Seen, instances: &[&Instance]| {
        let purpose = "A pass that the scene defines.";
        seen.view.surface(&resolved.given.name, purpose, draws(seen, instances))
    };
    let seen = Seen::new(shot, view);
    match (&resolved.given.transform, resolved.flat.and_then(|body| shot.scene[body].plane)) {
        (Some(PassTransform::Mirror(_)), Some(plane)) => {
            let reflected = view.reflected(&plane);
            let seen = Seen::new(shot, &reflected);
            pass(&seen, &seen.cull(instances))
        }
        (Some(PassTransform::Shadow(_)), Some(plane)) => {
            let light = shot.scene.lights[0].homogeneous();
            let height = plane.equation().dot(light);
            let lit_side = if height < 0.0 { -plane } else { plane };
            // A light in the plane has no projection, and so casts nothing.
            let casts = |instance: &&Instance| height != 0.0 && instance.heights(&lit_side).1 > 0.0;
            Pass {
                transform: view.transform(&view.flattening(&lit_side, light)),
                clip_plane: Some(view.clip_plane(&lit_side)),
                ..pass(&seen, &Vec::from_iter(instances.filter(casts)))
            }
        }
        _ => pass(&seen, &seen.cull(instances)),
    }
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
