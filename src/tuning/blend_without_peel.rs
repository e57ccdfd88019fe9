//! Depth peeling blends the fragments whose depth equals the one that it has just found. Such a fragment
//! has passed the peeling test already, so the pass that blends need not run it again. Its shader then
//! writes no depth, and the depth test can reject the other layers before they are shaded.

use crate::plan::{
    DepthMapping, Fact, Group, MeshDraw, Plan, Role, Step, for_each_pass, for_each_step,
};

pub fn rewrite(plan: &mut Plan) {
    let mapping = plan.mapping;
    // Under MSAA, peeling shades each sample. Hatching would look different if only each pixel were.
    let is_safe = |draw: &MeshDraw| is_past_near_plane(draw, &mapping) && !draw.material.hatched;
    for_each_step(&mut plan.steps, &mut |step| {
        if let Step::Group(Group { fact: Some(Fact::Layers), steps, .. }) = step {
            for_each_pass(steps, |pass| {
                if pass.role == Role::Effect && pass.draws.meshes().iter().all(is_safe) {
                    pass.peel = false;
                }
            });
        }
    });
}

/// Where no layer was found, depth is still the near plane's. A fragment that the buffer rounds to that
/// depth would equal it in every layer.
fn is_past_near_plane(draw: &MeshDraw, mapping: &DepthMapping) -> bool {
    // Two steps of the coarsest buffer that the frame may have.
    let rounding = 0.5_f64.powi(mapping.bits.unwrap_or(16).min(16) as i32 - 1);
    let corners = draw.mesh.bounds().corners();
    draw.instances.iter().all(|instance| {
        let to_z = instance.eye_from_model[2].as_dvec4();
        let nearest =
            corners.iter().map(|it| -to_z.dot(it.extend(1.0))).fold(f64::INFINITY, f64::min);
        nearest > mapping.near
            && (mapping.depth(nearest) - mapping.depth(mapping.near)).abs() > rounding
    })
}
