//! Translucency in linear time. Depth peeling draws every surface once for each layer, so its cost grows with
//! the square of the layers. This blends the same fragments in the same order, and draws each at most three times:
//!
//! 1. `painter` sorts the triangles from far to near, and has the device find the pixels where that order is wrong.
//! 2. In all other pixels the sorted triangles are simply blended.
//! 3. In the wrong ones, as where surfaces cross, `a_buffer` collects the fragments and sorts those.
//!
//! To keep a step out of some pixels, their depth is set to the near plane's. The backup undoes that.

mod a_buffer;
mod painter;

use super::cull::Context;
use super::pending::Pending;
use super::pixels::Pixels;
use crate::error::Result;
use crate::geometry::Rect;
use crate::gpu::{ColorTarget, Submission};
use crate::plan::{
    CopyDepth, Depth, Fact, Fragment, OcclusionQuery, Pass, Step, flatten, keep_within, passes_in,
};

/// If only the number of layers is wanted, peeling finds up to this many sooner than collecting does.
const FEW_LAYERS: u32 = 8;

/// Whether a submission peels layers that this can sort instead.
pub fn can_be_sorted(Submission { plan, color, .. }: &Submission) -> bool {
    let is_deep = |pass: &&Pass| pass.query == Some(OcclusionQuery::Layer(FEW_LAYERS + 1));
    // A depth that the shader computes cannot be tested before the shader collects its fragment. In a
    // fixed-point buffer, peeling takes fragments that lie a step apart for one, which sorting would not.
    has_layers(&plan.steps)
        && plan.format.fixed_bits().is_none()
        && !plan.mapping.needs_shader()
        && plan.size.width.max(plan.size.height) <= Fragment::LARGEST_SIDE
        && color.map_or_else(|| plan.passes().iter().any(is_deep), |it| it == ColorTarget::Picture)
}

fn has_layers(steps: &[Step]) -> bool {
    steps.iter().any(|step| {
        matches!(step, Step::Group(it) if it.fact == Some(Fact::Layers) || has_layers(&it.steps))
    })
}

/// Adds steps to those that are pending, in place of the `peeling` steps of a group with [`Fact::Layers`].
pub fn rewrite(peeling: &[Step], pending: &mut Pending) -> Result<()> {
    let [Step::Copy(CopyDepth::ToBackup, area), _snapshot, Step::Clear(_), rest @ ..] = peeling
    else {
        unreachable!("peeling starts with two copies and a clear");
    };
    let (context, area) = (&Context::new(pending), *area);
    let first_layer = rest.split(|step| matches!(step, Step::Copy(..))).next().unwrap_or_default();
    let first_layer = Vec::from_iter(flatten(first_layer).into_iter().cloned());
    if pending.submission.color.is_none() {
        return a_buffer::count_layers(context, &first_layer, area, pending);
    }
    // A layer draws the surfaces twice: to find their fragments, and then to blend them.
    let blending = &first_layer[first_layer.len() / 2..];
    let sorted =
        context.plan.format.has_stencil().then(|| painter::sorted(context, blending)).flatten();
    let Some(sorted) = sorted else {
        return a_buffer::blend(context, blending, &Pixels::all(area), pending);
    };

    let restore = || Step::Copy(CopyDepth::FromBackup, area);
    pending.push(Step::Copy(CopyDepth::ToBackup, area));
    let wrong = painter::wrong_pixels(&sorted, area, pending)?;
    pending.push(restore());
    let any = *passes_in(blending).first().expect("a layer has passes");
    // Peeling shades each sample of a pixel. That makes a difference only to a material with detail.
    let by_sample = context.plan.samples > 1
        && surfaces(blending).flat_map(|it| it.draws.meshes()).any(|it| it.material.has_detail());
    if by_sample && 10 * wrong.count() > area.size().pixels() {
        // Under MSAA, lavapipe runs the shader even for samples that fail the depth test. Blending by sample would
        // therefore shade all the wrong pixels in vain.
        return a_buffer::blend(context, blending, &Pixels::all(area), pending);
    }

    pending.push(wrong.closed_off(&context.plan, any));
    if by_sample {
        // A pass that peels is shaded for each sample. Against this snapshot, its peeling drops nothing else.
        pending.push(Step::Copy(CopyDepth::ToSnapshot, area));
    }
    for step in restated(&sorted, context, |pass| Pass { peel: by_sample, ..pass }) {
        pending.push(step);
    }
    if wrong.count() > 0 {
        pending.push(restore());
        pending.push(wrong.inverted().closed_off(&context.plan, any));
        a_buffer::blend(context, blending, &wrong, pending)?;
        pending.push(restore());
    }
    Ok(())
}

/// Among the steps of a layer, the passes that draw its surfaces. The others draw masks, or count caps.
fn surfaces(layer: &[Step]) -> impl Iterator<Item = &Pass> {
    layer.iter().filter_map(Step::pass).filter(|pass| pass.peel)
}

/// The steps of a layer, with its surfaces drawn wherever nothing opaque hides them, and then changed by `change`.
fn restated(layer: &[Step], context: &Context, change: impl Fn(Pass) -> Pass) -> Vec<Step> {
    let unhidden = context.plan.mapping.no_farther();
    let restate = |step: &Step| match step {
        Step::Draw(pass) if pass.peel => {
            change(Pass { peel: false, query: None, depth: Depth::test(unhidden), ..pass.clone() })
                .into()
        }
        other => other.clone(),
    };
    layer.iter().map(restate).collect()
}

/// The same steps, kept to a rectangle.
fn within(steps: &[Step], area: Rect) -> Vec<Step> {
    let mut steps = steps.to_vec();
    keep_within(&mut steps, area);
    steps
}
