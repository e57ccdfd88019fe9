//! lavapipe compiles the stencil test into the fragment shader, and the clip plane into the vertex shader. A mirror's view
//! has both and the real view has neither, so each technique would be compiled twice, and compiling is most of the time to a
//! first picture. This gives the real view's passes a test for level 0 and a clip plane that cuts nothing, so that all views
//! run the same code. `technique/mirror.rs` explains levels and seals, and `view/bits.rs` the scratch bits.

use ash::vk::{CompareOp, StencilOp};
use glam::Vec4;

use crate::plan::{Attachment, Draws, Fact, Group, Pass, Plan, Stencil, Step};
use crate::plan::{for_each_pass, for_each_step, passes_in};

/// Every point lies in front of this plane, at a distance of 1.
const CUTS_NOTHING: Vec4 = Vec4::W;

pub fn rewrite(plan: &mut Plan) {
    let Some(level) = plan.steps.iter().find_map(level_bits) else { return };
    test_for_level_0(&mut plan.steps, level);
    for_each_step(&mut plan.steps, &mut |step| seal_by_decrement(step, level));
    for_each_pass(&mut plan.steps, |pass| {
        if pass.attachment == Attachment::Frame && matches!(pass.draws, Draws::Meshes(_)) {
            pass.clip_plane.get_or_insert(CUTS_NOTHING);
        }
    });
}

/// The stencil bits that hold the level, if the step is a mirror that reflects a mesh. Its last pass, the seal, tests them.
fn level_bits(step: &Step) -> Option<u8> {
    let Step::Group(Group { fact: Some(Fact::Mirror { .. }), steps, .. }) = step else {
        return None;
    };
    let reflects = passes_in(steps).iter().any(|it| it.clip_plane.is_some() && !it.is_empty());
    reflects.then_some(steps.last()?.pass()?.stencil.compare_mask)
}

/// Outside the mirrors the level is 0 everywhere, so that test drops nothing. A plan that `--until` has cut short may end
/// in a mirror that is open and never sealed. This stops there, and returns false.
fn test_for_level_0(steps: &mut [Step], level: u8) -> bool {
    let changes_level =
        |pass: &Pass| pass.stencil_faces().iter().any(|it| it.write_mask & level != 0);
    steps.iter_mut().all(|step| match step {
        Step::Group(Group { fact: Some(Fact::Mirror { .. }), .. }) => true,
        Step::Group(group) => test_for_level_0(&mut group.steps, level),
        Step::Draw(pass) if changes_level(pass) => false,
        Step::Draw(pass) if is_tested_in_a_mirror(pass) => {
            pass.change_stencil(|test| also_testing(test, level));
            true
        }
        _ => true,
    })
}

/// A wipe has no test in any view, and the shadow map and the row distances are images with no stencil.
fn is_tested_in_a_mirror(pass: &Pass) -> bool {
    match pass.draws {
        Draws::RowDistances(_) => false,
        Draws::FullScreenTriangle(_) => pass.depth.enabled() || pass.paints(),
        _ => pass.attachment == Attachment::Frame,
    }
}

/// Only a test for equality can look at more bits and mean the same.
fn also_testing(test: Stencil, level: u8) -> Stencil {
    match test.compare_op {
        CompareOp::ALWAYS => Stencil { compare_mask: 0, ..test }.and(level, 0),
        CompareOp::EQUAL => test.and(level, 0),
        _ => test,
    }
}

/// A seal lowers the level by `INVERT`, with another write mask at each level, and lavapipe compiles that mask into the shader
/// too. The scratch bits below the level are zero by then, so taking 1 from the whole value lowers any level as well, and one
/// mask serves all. The group's fact stays true.
fn seal_by_decrement(step: &mut Step, level: u8) {
    if let Step::Group(Group { fact: Some(Fact::Mirror { .. }), steps, .. }) = step
        && let Some(Step::Draw(seal)) = steps.last_mut()
    {
        seal.stencil = seal.stencil.then(StencilOp::DECREMENT_AND_WRAP, level);
    }
}
