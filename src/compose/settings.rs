//! What the options do to a finished plan as a whole, so that no technique has to know of them.

use ash::vk::CompareOp;

use crate::options::{Mechanism, Options};
use crate::plan::{Bias, Pass, Plan, Projected, Projector, Role, Stencil, Step, for_each_step};

/// Switches off what `--without` names, and turns depth around if the buffer is reversed.
pub fn apply(plan: &mut Plan, options: &Options) {
    let reversed = plan.mapping.is_reversed();
    for_each_step(&mut plan.steps, &mut |step| {
        if let Step::Draw(pass) = step {
            switch_off(pass, options);
        }
        if reversed {
            step.reverse_depth();
        }
    });
}

/// `--without` changes only the passes that draw something visible. Passes that mark or wipe the
/// stencil keep their tests, or every later pass would be wrong too.
fn switch_off(pass: &mut Pass, options: &Options) {
    let is_visible = matches!(pass.role, Role::Surface | Role::Effect);
    if is_visible && !options.uses(Mechanism::DepthTest) {
        pass.depth.compare_op = CompareOp::ALWAYS;
    }
    if is_visible && !options.uses(Mechanism::StencilTest) {
        pass.change_stencil(|stencil| Stencil { compare_op: CompareOp::ALWAYS, ..stencil });
    }
    if !options.uses(Mechanism::DepthBias) {
        // A pass that finds a cap again with the test EQUAL loses its bias together with that cap.
        pass.depth.bias = Bias::NONE;
        if let Some(Projector { image: Projected::ShadowMap { normal_offset, .. }, .. }) =
            &mut pass.projector
        {
            *normal_offset = 0.0;
        }
    }
}
