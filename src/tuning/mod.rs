//! Rewrites that make a submission cheaper and leave its picture the same to within rounding, as a compiler's optimiser does
//! with a program. No technique knows of them, and without this folder every picture would still be right.
//!
//! `gpu/profile.rs` says which device gets which, and `docs/performance.md` what each gains. Each is
//! tested against the plan as the techniques wrote it.

pub mod adaptive_msaa;
mod crop;
mod cull;
mod dead_steps;
mod layers;
mod mark_by_complement;
mod merge_wires;
mod mirror_scissor;
mod pending;
mod pixels;
mod reach;
mod shared_views;
mod silhouette_loops;
#[cfg(test)]
mod tests;

use crate::error::Result;
use crate::gpu::{ColorTarget, Gpu, ShortCut, Submission};
use crate::options::{Mechanism, Options};
use crate::plan::{DepthFormat, Fact, Step};
use cull::DepthPyramid;
use pending::Pending;

/// Applies the device's rewrites. Culling may run the start of the plan in order to read its depth,
/// and then returns only the rest, so the result must be the next thing that is submitted.
pub fn tune(submission: Submission, gpu: &mut Gpu, options: &Options) -> Result<Submission> {
    tune_knowing(submission, None, gpu, options)
}

/// The same, but what lies behind `known_depth` need not be drawn.
fn tune_knowing(
    mut submission: Submission,
    known_depth: Option<&DepthPyramid>,
    gpu: &mut Gpu,
    options: &Options,
) -> Result<Submission> {
    let profile = gpu.profile();
    let is_picture = submission.color == Some(ColorTarget::Picture);
    // These two count on what the stencil test does, so `--without stencil-test` rules them out.
    if profile.takes(ShortCut::SilhouetteLoops) && options.uses(Mechanism::StencilTest) {
        silhouette_loops::rewrite(&mut submission.plan);
    }
    if profile.takes(ShortCut::MarkByComplement) && options.uses(Mechanism::StencilTest) {
        mark_by_complement::rewrite(&mut submission.plan);
    }
    if profile.takes(ShortCut::SharedViews) && options.uses(Mechanism::StencilTest) {
        shared_views::rewrite(&mut submission.plan);
    }
    if profile.takes(ShortCut::MirrorScissor) && is_picture {
        mirror_scissor::rewrite(&mut submission.plan);
    }
    if profile.takes(ShortCut::DeadSteps) {
        dead_steps::rewrite(&mut submission);
    }
    if profile.takes(ShortCut::Crop) && known_depth.is_none() && !submission.is_lent {
        crop::rewrite(&mut submission);
    }
    let sorts_layers = profile.takes(ShortCut::SortedLayers)
        && options.uses(Mechanism::StencilTest)
        && layers::can_be_sorted(&submission);
    // Sorting checks its order in the stencil buffer, which must therefore stay.
    if profile.takes(ShortCut::NoStencil)
        && gpu.adapter().formats.contains(&DepthFormat::D32)
        && !sorts_layers
    {
        leave_stencil_out(&mut submission);
    }
    submission.encodes_in_shader = profile.takes(ShortCut::SrgbInShader) && is_picture;
    let mut steps = ungrouped(std::mem::take(&mut submission.plan.steps));
    if profile.takes(ShortCut::MergeWires) {
        merge_wires::rewrite(&submission, &mut steps);
    }

    // The rest have the device run some steps, and go by what it finds.
    let culls = profile.takes(ShortCut::TriangleCulling) && options.uses(Mechanism::Culling);
    let (mut pending, mut plain) = (Pending { submission, gpu, known_depth }, Vec::new());
    let send = |plain: &mut Vec<Step>, pending: &mut Pending| {
        if culls {
            return cull::rewrite(&std::mem::take(plain), pending);
        }
        pending.submission.plan.steps.append(plain);
        Ok(())
    };
    for step in steps {
        match step {
            Step::Group(group) if sorts_layers => {
                send(&mut plain, &mut pending)?;
                layers::rewrite(&group.steps, &mut pending)?;
            }
            step => plain.push(step),
        }
    }
    send(&mut plain, &mut pending)?;
    Ok(pending.submission)
}

/// The steps, with the contents of each group in its place, but for the groups that peel layers.
fn ungrouped(steps: Vec<Step>) -> Vec<Step> {
    let mut flat = Vec::with_capacity(steps.len());
    for step in steps {
        match step {
            Step::Group(group) if group.fact != Some(Fact::Layers) => {
                flat.extend(ungrouped(group.steps))
            }
            step => flat.push(step),
        }
    }
    flat
}

/// lavapipe stores D32_SFLOAT_S8_UINT in 8 bytes, so stencil that nobody uses doubles the bytes of
/// every depth test. D32_SFLOAT holds the same depths in 4.
fn leave_stencil_out(Submission { plan, keep, .. }: &mut Submission) {
    let needs_stencil = keep.stencil || plan.steps.iter().any(Step::needs_stencil);
    if plan.format == DepthFormat::D32s8 && !needs_stencil {
        plan.format = DepthFormat::D32;
    }
}
