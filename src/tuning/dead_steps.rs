//! Dead code elimination. A step is dead if nothing that it writes is read later or kept: paint with
//! no colour attachment to go to, a mark that only such paint tests, or the last wipe of the stencil.

use crate::gpu::Submission;
use crate::plan::{Attachment, CopyDepth, Draws, Step};

/// What some later step reads, or the submission keeps. Depth always counts as read.
struct Live {
    color: bool,
    stencil: bool,
    snapshot: bool,
    row_distances: bool,
    shadow_map: bool,
}

pub fn rewrite(submission: &mut Submission) {
    let (color, stencil) = (submission.color.is_some(), submission.keep.stencil);
    remove_dead(
        &mut submission.plan.steps,
        &mut Live { color, stencil, snapshot: false, row_distances: false, shadow_map: false },
    );
}

/// Walks backward, since a step's fate depends on those after it.
fn remove_dead(steps: &mut Vec<Step>, live: &mut Live) {
    steps.reverse();
    steps.retain_mut(|step| is_live(step, live));
    steps.reverse();
}

/// If the step is live, what it reads becomes live too.
fn is_live(step: &mut Step, live: &mut Live) -> bool {
    match step {
        Step::Group(group) => remove_dead(&mut group.steps, live),
        Step::Draw(pass) if pass.attachment == Attachment::ShadowMap => {
            return live.shadow_map || pass.query.is_some();
        }
        Step::Draw(pass) => {
            let paints = match pass.draws {
                Draws::RowDistances(_) => std::mem::take(&mut live.row_distances),
                _ => live.color && pass.paints(),
            };
            let marks = live.stencil && pass.has_stencil_operations();
            if !(paints || marks || pass.depth.write || pass.query.is_some()) {
                return false;
            }
            live.stencil |= pass.stencil_enabled() || pass.draws.reads_stencil();
            live.shadow_map |= pass.reads_shadow_map();
            live.snapshot |= pass.reads_snapshot();
            live.row_distances |= matches!(pass.draws, Draws::Dilated(_));
        }
        // Each copy replaces the whole snapshot, so those who read this one need no earlier one.
        Step::Copy(CopyDepth::ToSnapshot, _) => return std::mem::take(&mut live.snapshot),
        Step::ReadPixel(_) => live.stencil = true,
        Step::Copy(..) | Step::Clear(_) => {}
    }
    true
}
