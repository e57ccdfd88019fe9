//! Rewrites that make a submission cheaper and leave its picture alone, as a compiler's optimiser does
//! with a program. No technique knows of them, and without this folder every picture would still be right.
//!
//! `gpu/profile.rs` says which device gets which, and `docs/performance.md` what each gains. Each is
//! tested against the plan as the techniques wrote it.

mod blend_without_peel;
mod crop;
mod cull;
mod dead_steps;
mod mark_by_complement;
mod mirror_scissor;
mod reach;
mod silhouette_loops;
#[cfg(test)]
mod tests;

use crate::error::Result;
use crate::gpu::{ColorTarget, Gpu, ShortCut, Submission};
use crate::options::{Mechanism, Options};
use crate::plan::{DepthFormat, Step};

/// Applies the device's rewrites. Culling may run the start of the plan in order to read its depth,
/// and then returns only the rest, so the result must be the next thing that is submitted.
pub fn tune(mut submission: Submission, gpu: &mut Gpu, options: &Options) -> Result<Submission> {
    let profile = gpu.profile();
    let is_picture = submission.color == Some(ColorTarget::Picture);
    // These two count on what the stencil test does, so `--without stencil-test` rules them out.
    if profile.takes(ShortCut::SilhouetteLoops) && options.uses(Mechanism::StencilTest) {
        silhouette_loops::rewrite(&mut submission.plan);
    }
    if profile.takes(ShortCut::MarkByComplement) && options.uses(Mechanism::StencilTest) {
        mark_by_complement::rewrite(&mut submission.plan);
    }
    if profile.takes(ShortCut::MirrorScissor) && is_picture {
        mirror_scissor::rewrite(&mut submission.plan);
    }
    if profile.takes(ShortCut::DeadSteps) {
        dead_steps::rewrite(&mut submission);
    }
    if profile.takes(ShortCut::Crop) {
        crop::rewrite(&mut submission);
    }
    if profile.takes(ShortCut::NoStencil) && gpu.adapter().formats.contains(&DepthFormat::D32) {
        leave_stencil_out(&mut submission);
    }
    if profile.takes(ShortCut::BlendWithoutPeel) {
        blend_without_peel::rewrite(&mut submission.plan);
    }
    submission.encodes_in_shader = profile.takes(ShortCut::SrgbInShader) && is_picture;
    if profile.takes(ShortCut::TriangleCulling) && options.uses(Mechanism::Culling) {
        submission = cull::rewrite(submission, gpu)?;
    }
    Ok(submission)
}

/// lavapipe stores D32_SFLOAT_S8_UINT in 8 bytes, so stencil that nobody uses doubles the bytes of
/// every depth test. D32_SFLOAT holds the same depths in 4.
fn leave_stencil_out(Submission { plan, keep, .. }: &mut Submission) {
    let needs_stencil = keep.stencil || plan.steps.iter().any(Step::needs_stencil);
    if plan.format == DepthFormat::D32s8 && !needs_stencil {
        plan.format = DepthFormat::D32;
    }
}
