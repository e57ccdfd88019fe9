//! Work that the host takes off the device. It changes a plan, and never its picture.
//!
//! lavapipe spends about a hundred nanoseconds on a triangle that shows nothing, and the host can
//! find that out in five. A GPU is faster than either, so its plans are only cropped.

mod coverage;
mod crop;
mod horizon;
pub mod lanes;
mod occlusion;
mod pieces;
mod sieve;

use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use glam::Mat4;

use crate::gpu::Gpu;
use crate::plan::{DepthFormat, Draws, Elements, Pass, Plan, Volume};
pub use crop::crop;
use lanes::Cores;
use pieces::Pieces;
use sieve::Sieve;

/// It may run the start of the plan, and leave in it only the rest. Submit that next.
pub fn lighten(plan: &mut Plan, gpu: &mut Gpu, cores: Cores) -> Result<()> {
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

    // `plan` gets the passes back one by one.
    let passes = std::mem::take(&mut plan.passes);
    let whole = plan.clone();
    for pass in passes {
        match Pieces::of(&whole, &pass, margin, cores) {
            Some(pieces) => occlusion::add_visible(plan, &pass, &pieces, gpu)?,
            None => plan.passes.push(sieved(&whole, pass, margin)),
        }
    }
    Ok(())
}

/// A pass whose triangles were made or chosen for this frame, less those that cover no sample.
fn sieved(plan: &Plan, mut pass: Pass, margin: f32) -> Pass {
    if pass.polygon_mode != vk::PolygonMode::FILL || pass.scissor.is_empty() {
        return pass;
    }
    let mut draws = std::mem::replace(&mut pass.draws, Draws::NONE);
    match &mut draws {
        Draws::Meshes(draws) => {
            for draw in draws {
                if let (Elements::Chosen(triangles), [place]) =
                    (&draw.elements, &draw.placements[..])
                {
                    let sieve = Sieve::new(plan, &pass, Some(draw), place.matrix(), margin);
                    let point = |at: u32| draw.mesh.positions[at as usize].extend(1.0);
                    draw.elements = Elements::Chosen(Arc::new(sieve.scattered(triangles, point)));
                }
            }
        }
        Draws::Volume(volume) => {
            let Volume { points, triangles } = Arc::make_mut(volume);
            let sieve = Sieve::new(plan, &pass, None, Mat4::IDENTITY, margin);
            *triangles = sieve.scattered(triangles, |at| points[at as usize]);
        }
        Draws::Backdrop(_) | Draws::Ribbons(_) => {}
    }
    Pass { draws, ..pass }
}
