//! The pixels that a dense mesh covers, from its silhouette alone.
//!
//! The silhouette forms closed loops, which wind around a pixel once for each layer of the mesh there.
//! Any triangles that fill the loops give the same number, if the stencil counts them with their signs,
//! and a few thousand do where the mesh has a million. A pass for which only coverage matters can count
//! those, and then paint where the count is not zero. A sample on the very edge may fall the other way.

use std::sync::Arc;

use ash::vk::StencilOp;
use glam::{Vec2, Vec4, Vec4Swizzles};
use rustc_hash::FxHashMap;

use super::cull::TriangleCuller;
use crate::geometry::{Plane, Rect};
use crate::plan::{
    Color, Cull, Draws, Elements, Fact, Group, InstanceData, MeshDraw, Pass, Plan, Role, Stencil,
    Step, for_each_step,
};

/// With fewer triangles, it is as quick to draw the mesh.
const DENSE: usize = 4096;

pub fn rewrite(plan: &mut Plan) {
    let mut steps = std::mem::take(&mut plan.steps);
    for_each_step(&mut steps, &mut |step| {
        if let Step::Group(Group { fact: Some(Fact::Coverage { counter }), steps, .. }) = step
            && let [Step::Draw(pass)] = &steps[..]
        {
            *steps = by_loops(plan, pass, *counter);
        }
    });
    plan.steps = steps;
}

/// The pass with its coarse meshes, and then two steps for each instance of a dense one.
fn by_loops(plan: &Plan, pass: &Pass, counter: u8) -> Vec<Step> {
    let (mut coarse, mut counted) = (Vec::new(), Vec::new());
    for draw in pass.draws.meshes() {
        // The search for the silhouette takes the time of the whole mesh, however little of it is drawn.
        let is_dense = draw.triangles().len() >= DENSE.max(draw.mesh.triangles.len() / 4);
        if !is_dense || draw.material.cutout {
            coarse.push(draw.clone());
            continue;
        }
        let mut rest = Vec::new();
        for instance in draw.instances.iter() {
            match count_and_fill(plan, pass, draw, instance, counter) {
                Some(steps) => counted.extend(steps),
                None => rest.push(*instance),
            }
        }
        coarse.push(MeshDraw { instances: rest.into(), ..draw.clone() });
    }
    [vec![Pass { draws: Draws::Meshes(coarse), ..pass.clone() }.into()], counted].concat()
}

/// `None` if anything cuts the instance, or if the count could wrap to zero.
fn count_and_fill(
    plan: &Plan,
    pass: &Pass,
    draw: &MeshDraw,
    instance: &InstanceData,
    counter: u8,
) -> Option<[Step; 2]> {
    let (mesh, Elements::Triangles(drawn)) = (&draw.mesh, &draw.elements) else { return None };
    let culler = TriangleCuller::new(plan, pass, Some(draw), instance.matrix(), 1.0);
    let is_ahead = mesh
        .bounds()
        .corners()
        .iter()
        .all(|it| culler.project(it.as_vec3().extend(1.0)).is_finite());
    if !is_ahead || pass.clip_plane.is_some_and(|plane| reaches_behind(draw, instance, plane)) {
        return None;
    }
    let scissor = culler.of_box(mesh.bounds().min.as_vec3(), mesh.bounds().max.as_vec3())?.rect();

    // Faces that are turned away count too, turned over, unless the pass culls them.
    let turned_away = if pass.cull_mode(Some(draw)).is_empty() { -1 } else { 0 };
    let facing = mesh.edges().facing(culler.eye().as_dvec4());
    let mut weights: Vec<i8> =
        facing.into_iter().map(|faces| if faces { 1 } else { turned_away }).collect();
    weights[..drawn.start].fill(0);
    weights[drawn.end..].fill(0);
    let silhouette = Vec::from_iter(mesh.edges().rim(&weights, i32::from).iter().map(|it| it.0));

    let pixel = |vertex: u32| culler.project(mesh.positions[vertex as usize].extend(1.0)).xy();
    // A sample between two rows of pixel centres may lie under one layer more than they do.
    if most_layers(silhouette.iter().map(|edge| edge.map(pixel)), scissor) >= counter.into() {
        return None;
    }
    let filling = MeshDraw {
        elements: Elements::Chosen(Arc::new(fill(&silhouette))),
        instances: [*instance].into(),
        ..draw.clone()
    };
    let count = Pass {
        role: Role::Helper,
        draws: Draws::Meshes(vec![filling]),
        scissor,
        cull: Cull::NONE,
        color: Color::OFF,
        ..pass.renamed("count", "Counts how often a silhouette winds around each pixel.")
    };
    let paint = Pass {
        draws: Draws::FAR,
        scissor,
        cull: Cull::NONE,
        clip_plane: None,
        stencil: Stencil::any_of(counter).then(StencilOp::ZERO, pass.stencil.write_mask | counter),
        ..pass.renamed("fill", "Paints the pixels whose count is not zero.")
    };
    Some([count.counting(counter).into(), paint.into()])
}

/// Whether any of an instance's box lies behind a plane of eye space.
fn reaches_behind(draw: &MeshDraw, instance: &InstanceData, plane: Vec4) -> bool {
    let in_mesh_space = instance.matrix().as_dmat4().transpose() * plane.as_dvec4();
    let (lowest, highest) = Plane::from_equation(in_mesh_space).heights(draw.mesh.bounds());
    // What rests on the plane may lie a rounding error behind it.
    lowest < -1e-6 * (highest - lowest)
}

/// The highest winding number of some closed loops along the rows of pixel centres in `area`.
fn most_layers(edges: impl Iterator<Item = [Vec2; 2]>, area: Rect) -> i32 {
    let row_below = |point: Vec2| (point.y.ceil().max(0.0) as u32).clamp(area.top, area.bottom);
    // For each row, where an edge crosses it and whether that edge runs down (1) or up (-1).
    let mut rows = vec![Vec::new(); area.size().height as usize];
    for [a, b] in edges {
        let (from, to) = (row_below(a), row_below(b));
        for row in from.min(to)..from.max(to) {
            let column = a.x + (b.x - a.x) * (row as f32 - a.y) / (b.y - a.y);
            rows[(row - area.top) as usize].push((column, if to > from { 1 } else { -1 }));
        }
    }
    let highest_in = |mut crossings: Vec<(f32, i32)>| {
        crossings.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let counts = crossings.iter().scan(0_i32, |count, (_, step)| {
            *count += step;
            Some(count.abs())
        });
        counts.max()
    };
    rows.into_iter().filter_map(highest_in).max().unwrap_or(0)
}

/// Fills each loop by cutting off every other corner, again and again. Most triangles are then
/// tiny, where a fan's would all be long.
fn fill(rim: &[[u32; 2]]) -> Vec<[u32; 3]> {
    // For each vertex, the last edge that leaves it; and for each edge, the one before that.
    let mut leaving = FxHashMap::with_capacity_and_hasher(rim.len(), Default::default());
    let earlier: Vec<_> = rim
        .iter()
        .enumerate()
        .map(|(index, edge)| leaving.insert(edge[0], Some(index)).flatten())
        .collect();
    let mut triangles = Vec::with_capacity(rim.len());
    for &[mut vertex, _] in rim {
        let mut corners = Vec::new();
        while let Some(slot) = leaving.get_mut(&vertex)
            && let Some(edge) = *slot
        {
            corners.push(vertex);
            (*slot, vertex) = (earlier[edge], rim[edge][1]);
        }
        while corners.len() > 2 {
            let count = corners.len();
            triangles.extend(
                (1..count)
                    .step_by(2)
                    .map(|i| [corners[i - 1], corners[i], corners[(i + 1) % count]]),
            );
            corners = corners.into_iter().step_by(2).collect();
        }
    }
    triangles
}
