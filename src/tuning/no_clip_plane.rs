//! A shader that writes `gl_ClipDistance` sends every triangle through lavapipe's slow, general path,
//! whether or not it is clipped. Usually nothing reaches through a mirror or a shadow's receiver, and
//! then the plane can be left out.

use glam::Vec4;
use rustc_hash::FxHashSet;

use crate::geometry::Plane;
use crate::plan::{Draws, InstanceData, MeshDraw, Pass, Plan, for_each_pass};

/// The depth test EQUAL is exact only between passes that clip alike. So a plane goes from all the
/// passes that have it, or from none.
pub fn rewrite(plan: &mut Plan) {
    let key = |plane: Vec4| plane.to_array().map(f32::to_bits);
    let mut needed = FxHashSet::default();
    for pass in plan.passes() {
        if let Some(plane) = pass.clip_plane
            && !needed.contains(&key(plane))
            && may_clip(pass, plane)
        {
            needed.insert(key(plane));
        }
    }
    for_each_pass(&mut plan.steps, |pass| {
        pass.clip_plane = pass.clip_plane.filter(|&plane| needed.contains(&key(plane)));
    });
}

fn may_clip(pass: &Pass, plane: Vec4) -> bool {
    let is_cut = |draw: &MeshDraw| draw.instances.iter().any(|it| reaches_behind(draw, it, plane));
    !matches!(&pass.draws, Draws::Meshes(draws) if !draws.iter().any(is_cut))
}

/// Whether any of an instance's box lies behind a plane of eye space.
pub fn reaches_behind(draw: &MeshDraw, instance: &InstanceData, plane: Vec4) -> bool {
    let in_mesh_space = instance.matrix().as_dmat4().transpose() * plane.as_dvec4();
    let (lowest, highest) = Plane::from_equation(in_mesh_space).heights(draw.mesh.bounds());
    // What rests on the plane may lie a rounding error behind it.
    lowest < -1e-6 * (highest - lowest)
}
