//! A look at the device's depth part way through a frame. Nothing comes from another frame, so
//! nothing can be stale.

use anyhow::Result;

use super::horizon::Horizon;
use crate::geometry::Rect;
use crate::gpu::Gpu;
use crate::plan::{Aspects, Clear, DepthMapping, Draws, Pass, Plan, Snapshot, Transfer};

/// Whether a plan can run in parts, and its depth be compared with the sieve's.
pub fn is_possible(plan: &Plan, gpu: &Gpu) -> bool {
    plan.mapping.bits.is_none()
        && !plan.passes.iter().any(Pass::reads_a_pixel)
        && (plan.samples == 1 || gpu.can_sample(plan.format))
}

/// What a glimpse of this many pixels costs, as a number of triangles that it might rule out.
pub fn cost(plan: &Plan, area: Rect) -> usize {
    3_000 + area.size().pixels() / if plan.samples == 1 { 24 } else { 16 }
}

/// Runs the passes that `plan` holds, takes them out of it, and reads depth. `next` is the pass
/// to come. With MSAA this overwrites `area` of the latest snapshot.
pub fn take(plan: &mut Plan, next: &Pass, area: Rect, gpu: &mut Gpu) -> Result<Horizon> {
    let (one_sample, to_nearness) = (plan.samples == 1, to_nearness(plan.mapping));
    let mut passes = std::mem::take(&mut plan.passes);
    if !one_sample {
        let before = vec![Transfer::Save(Snapshot::Latest, area)];
        passes.push(Pass {
            before,
            draws: Draws::NONE,
            clear: Clear::default(),
            tally: None,
            ..next.clone()
        });
    }
    let keep = Aspects { depth: one_sample, ..Aspects::default() };
    let part = Plan { passes, keep, read_area: area, unfinished: true, ..plan.clone() };
    plan.resume = true;

    let mut nearness = Vec::with_capacity(area.size().pixels() + Horizon::SPARE);
    gpu.run(part, |readback| {
        if one_sample {
            readback.depth(0..area.size().pixels(), &mut nearness, to_nearness);
        }
    })?;
    if !one_sample {
        let depths = gpu.farthest_samples(area, plan.mapping.far_depth() == 0.0)?;
        nearness.extend(depths.iter().copied().map(to_nearness));
    }
    Ok(Horizon::new(area, nearness, plan.depth_step()))
}

/// From a stored depth to the sieve's measure: the projection's depth, signed so that nearer is greater.
pub fn to_nearness(mapping: DepthMapping) -> impl Fn(f32) -> f32 + Copy {
    let (sign, distance) = (mapping.toward_eye(), mapping.to_distance());
    let (w_buffer, c) = (mapping.is_w_buffer(), mapping.of_projection().coefficients().as_vec4());
    move |depth| match w_buffer {
        true if depth < 1.0 => (c.x + c.y / distance(depth)) * (1.0 - 1e-4),
        true => 0.0,
        false => sign * depth,
    }
}
