//! To mark where a dense mesh is visible, the technique draws all its triangles a second time. But every
//! pixel that holds a depth shows either that mesh or one of the view's other surfaces. So where those
//! are few, such as a floor under a scanned model, it is cheaper to mark every such pixel, and then to
//! take the mark off where they are visible.

use std::sync::Arc;

use ash::vk::{CompareOp, StencilOp};
use glam::{DAffine3, DVec3};

use crate::geometry::Plane;
use crate::plan::{
    Color, Cull, Depth, Draws, Fact, Group, InstanceData, MeshDraw, Pass, Plan, Role, Stencil,
    Step, passes_in,
};

/// The mesh must have this many times the triangles of all the others, and at least `FEWEST_TRIANGLES`.
const DENSER: usize = 4;
const FEWEST_TRIANGLES: usize = 2048;
/// With more pairs of instances than this, looking for ties would cost too much.
const MOST_PAIRS: usize = 10_000;

/// One instance of a draw.
type Placed<'a> = (&'a MeshDraw, &'a InstanceData);

pub fn rewrite(plan: &mut Plan) {
    let behind_surfaces =
        if plan.mapping.is_reversed() { CompareOp::LESS } else { CompareOp::GREATER };
    let far_plane =
        (Draws::FullScreenTriangle(plan.mapping.far_depth()), Depth::test(behind_surfaces));
    rewrite_view(&mut plan.steps, &far_plane);
}

/// `steps` are all those of one view. `far_plane` is a draw and a test that pass wherever a surface is.
fn rewrite_view(steps: &mut [Step], far_plane: &(Draws, Depth)) {
    let mut surfaces = Vec::new();
    steps.iter().for_each(|step| add_surfaces(step, &mut surfaces));
    for step in steps {
        match step {
            Step::Group(Group { fact: Some(Fact::Mirror { opening }), steps, .. }) => {
                let reflection = *opening + 1..steps.len() - 1;
                rewrite_view(&mut steps[reflection], far_plane);
            }
            // A technique's group starts with its mark. If the object has caps too, more marks follow.
            Step::Group(group) if is_only_mark(&group.steps) => {
                if let Some(cheaper) =
                    group.steps[0].pass().and_then(|mark| complement(mark, &surfaces, far_plane))
                {
                    group.steps.splice(..1, cheaper);
                }
            }
            _ => {}
        }
    }
}

fn is_only_mark(steps: &[Step]) -> bool {
    let is_mark = |pass: &&Pass| pass.role == Role::Mark;
    let marks = passes_in(steps).into_iter().filter(is_mark).count();
    marks == 1 && steps[0].pass().filter(is_mark).is_some()
}

/// Collects the passes that leave their depth in the view. Of a mirror that is only the last, its seal.
fn add_surfaces(step: &Step, surfaces: &mut Vec<Pass>) {
    match step {
        Step::Draw(pass) if pass.depth.write && pass.role != Role::Helper => {
            surfaces.push(pass.clone())
        }
        Step::Group(Group { fact: Some(Fact::Mirror { .. }), steps, .. }) => {
            surfaces.extend(steps.last().and_then(Step::pass).cloned());
        }
        Step::Group(group) => group.steps.iter().for_each(|step| add_surfaces(step, surfaces)),
        _ => {}
    }
}

/// Steps that mark the same pixels as `mark`, if there are any that cost much less.
fn complement(
    mark: &Pass,
    surfaces: &[Pass],
    (triangle, where_filled): &(Draws, Depth),
) -> Option<Vec<Step>> {
    let triangles = mark.draws.primitives();
    let all: usize = surfaces.iter().map(|pass| pass.draws.primitives()).sum();
    let is_as_written = mark.depth == Depth::VISIBLE && mark.stencil_back.is_none();
    if !is_as_written
        || triangles < FEWEST_TRIANGLES
        || DENSER * all.saturating_sub(triangles) > triangles
    {
        return None;
    }
    let marked: Vec<_> = instances(&mark.draws).collect();
    // Ids cannot tell, because an object's caps have its id even where the mark leaves them out.
    let is_other = |other: Placed| !marked.iter().any(|&it| is_same(it, other));

    let mark_all = Pass {
        draws: triangle.clone(),
        depth: *where_filled,
        cull: Cull::NONE,
        clip_plane: None,
        ..mark.clone()
    };
    let mut steps = vec![Step::Draw(mark_all)];
    let mut pairs = 0;
    for surface in surfaces {
        pairs += marked.len() * instances(&surface.draws).count();
        if pairs > MOST_PAIRS || !matches!(surface.draws, Draws::Meshes(_)) {
            return None;
        }
        let others = only(&surface.draws, is_other);
        // Where two surfaces have the very same depth, both count as visible, and the mark must stay.
        if instances(&others).any(|other| marked.iter().any(|&it| may_tie(it, other))) {
            return None;
        }
        steps.push(Step::Draw(Pass {
            role: Role::Helper,
            draws: others,
            scissor: surface.scissor.intersection(mark.scissor),
            depth: Depth { compare_op: CompareOp::EQUAL, write: false, ..surface.depth },
            stencil: Stencil::OFF.then(StencilOp::ZERO, mark.stencil.write_mask),
            stencil_back: None,
            color: Color::OFF,
            ..surface.renamed("unmark", "Takes the mark off where another surface is visible.")
        }));
    }
    Some(steps)
}

fn instances(draws: &Draws) -> impl Iterator<Item = Placed<'_>> {
    draws
        .meshes()
        .iter()
        .flat_map(|draw| draw.instances.iter().map(move |instance| (draw, instance)))
}

fn is_same((draw, instance): Placed, (other_draw, other): Placed) -> bool {
    Arc::ptr_eq(&draw.mesh, &other_draw.mesh)
        && std::ptr::eq(draw.triangles(), other_draw.triangles())
        && instance.eye_from_model == other.eye_from_model
}

fn only(draws: &Draws, wanted: impl Fn(Placed) -> bool) -> Draws {
    let filtered = |draw: &MeshDraw| MeshDraw {
        instances: draw.instances.iter().copied().filter(|it| wanted((draw, it))).collect(),
        ..draw.clone()
    };
    Draws::Meshes(
        draws.meshes().iter().map(filtered).filter(|draw| draw.primitives() > 0).collect(),
    )
}

/// False if the marked instance lies wholly outside one side of the other's box. A solid may rest on
/// that side, because what touches there is its back.
fn may_tie((draw, instance): Placed, (other_draw, other): Placed) -> bool {
    let affine = |instance: &InstanceData| DAffine3::from_mat4(instance.matrix().as_dmat4());
    let other_from_mesh = affine(other).inverse() * affine(instance);
    let (bounds, other_bounds) = (draw.mesh.bounds(), other_draw.mesh.bounds());
    let sides = DVec3::AXES
        .into_iter()
        .flat_map(|axis| [Plane::new(other_bounds.max, axis), Plane::new(other_bounds.min, -axis)]);
    let is_outside = |side: Plane| {
        let (lowest, highest) = side.pulled_back(&other_from_mesh).heights(bounds);
        // The matrices have been rounded to `f32`.
        let rounding = 1e-5 * (highest - lowest);
        lowest > rounding || (lowest > -rounding && draw.hide_back && draw.mesh.solids().outward)
    };
    !sides.into_iter().any(is_outside)
}
