//! Work that the host takes off the device. It changes a plan, and never its picture.
//!
//! lavapipe spends about a hundred nanoseconds on a triangle that shows nothing, and the host can
//! find that out in five. A GPU is faster than either, so its plans are only cropped.

mod crop;
mod horizon;
pub mod lanes;
mod occlusion;
mod pieces;
mod sieve;

use anyhow::Result;

use crate::gpu::Gpu;
use crate::plan::{DepthFormat, Plan};
pub use crop::crop;
use pieces::Pieces;

/// It may run the start of the plan, and leave in it only the rest. Submit that next.
pub fn lighten(plan: &mut Plan, gpu: &mut Gpu) -> Result<()> {
    let adapter = gpu.adapter();
    if !adapter.is_cpu() {
        return Ok(());
    }
    // Stencil that nobody uses doubles the bytes of every depth test.
    if plan.format == DepthFormat::D32s8
        && !plan.needs_stencil()
        && adapter.formats.contains(&DepthFormat::D32)
    {
        plan.format = DepthFormat::D32;
    }
    // Vertices snap to a grid, which moves an edge by less than one of its steps.
    let margin = 3.0 * 0.5_f32.powi(adapter.limits.sub_pixel_precision_bits as i32);

    let done = occlusion::draw_nearest_first(plan, gpu, margin)?;
    for index in done..plan.passes.len() {
        if let Some(pieces) = Pieces::of(plan, index, margin) {
            plan.passes[index].draws = pieces.draws(&pieces.list, None);
        }
    }
    Ok(())
}
