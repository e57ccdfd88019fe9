//! The passes that a scene writes for itself, with exactly the state that they give.

use ash::vk::CompareOp;

use crate::geometry::Rect;
use crate::plan::{Clear, Color, Cull, Depth, DepthMode, Draws, Elements, Look, Paint, Pass};
use crate::scene::{Instance, PassTransform, ResolvedPass};
use crate::view::{Opacity, View};

pub fn pass(view: &View, resolved: &ResolvedPass) -> Pass {
    let (given, scene) = (&resolved.given, view.stage.scene);
    let instances = resolved.bodies.iter().flat_map(|&body| scene.instances_of(body));
    let new = |view: &View, instances: &[&Instance]| {
        Pass::new(&given.name, "A pass that the scene defines.", view, draws(view, instances))
    };
    let placed = match (&given.transform, resolved.plane) {
        (Some(PassTransform::Mirror(_)), Some(plane)) => {
            let mirrored = view.reflected(&plane);
            new(&mirrored, &mirrored.cull(instances))
        }
        (Some(PassTransform::Shadow(_)), Some(plane)) => {
            let light = scene.lights[0].homogeneous();
            let height = plane.equation().dot(light);
            let lit_side = if height < 0.0 { -plane } else { plane };
            let casters: Vec<_> =
                instances.filter(|it| height != 0.0 && it.heights(&lit_side).1 > 0.0).collect();
            Pass {
                transform: view.transform(&view.flattening(&lit_side, light)),
                clip_plane: Some(view.plane_in_eye(&lit_side).equation().as_vec4()),
                ..new(view, &casters)
            }
        }
        _ => new(view, &view.cull(instances)),
    };

    let reversed = scene.depth_mode() == DepthMode::Reversed;
    let nearer = if reversed { CompareOp::GREATER } else { CompareOp::LESS };
    let (stencil, stencil_back) = given.stencils();
    let mut pass = Pass {
        clear: Clear {
            color: given.clear.color.map(|color| color.premultiplied()),
            depth: given.clear.depth,
            stencil: given.clear.stencil,
        },
        scissor: given.scissor.map_or(view.scissor, |[x, y, width, height]| {
            view.scissor.intersection(Rect::new(x, y, width, height))
        }),
        strict_scissor: given.scissor.is_some(),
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
        ..placed
    };
    // Every technique hands its passes over as if near were 0.
    if reversed {
        pass.reverse_depth();
    }
    pass
}

/// Triangles and loose lines, in the order given.
fn draws(view: &View, instances: &[&Instance]) -> Draws {
    let mut draws = Vec::new();
    for run in instances.split_inclusive(|instance| !instance.mesh.lines.is_empty()) {
        draws.extend_from_slice(view.in_order(run, Opacity::Any).meshes());
        let last = run[run.len() - 1];
        for primitive in last.mesh.primitives.iter().filter(|primitive| !primitive.lines.is_empty())
        {
            let surface = view.stage.scene[last.body].surface(&last.mesh, primitive);
            let look = Look { lit: false, ..surface.look };
            draws.push(view.single(
                last,
                Elements::Lines(primitive.lines.clone()),
                look,
                surface.color,
            ));
        }
    }
    Draws::Meshes(draws)
}
