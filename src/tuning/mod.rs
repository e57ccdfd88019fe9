//! Work that the host takes off the device. It changes a plan, and never its picture.
//!
//! lavapipe spends about a hundred nanoseconds on a triangle that shows nothing, and the host can
//! find that out in five. A GPU is faster than either, so its plans are only cropped.

mod coverage;
mod crop;
mod glimpse;
mod horizon;
pub mod lanes;
mod occlusion;
mod order;
mod pieces;
mod sieve;
mod snapshot;

use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use glam::Mat4;

use crate::gpu::Gpu;
use crate::plan::{DepthFormat, Draws, Elements, MeshDraw, Pass, Plan, Volume};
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
    let mut snapshot = snapshot::Known::default();
    for (index, pass) in passes.iter().enumerate() {
        snapshot.update(plan, &passes[index..], gpu)?;
        let draws = match Pieces::of(&whole, pass, margin, cores) {
            Some(pieces) if snapshot.bounds(pass) => snapshot.unpeeled(pass, &pieces),
            Some(pieces) => occlusion::visible(plan, pass, &pieces, gpu)?,
            None => sieved(&whole, pass, margin, &snapshot),
        };
        plan.passes.push(Pass { draws, ..pass.clone() });
    }
    Ok(())
}

/// What was made or chosen for this frame, less what cannot show.
fn sieved(plan: &Plan, pass: &Pass, margin: f32, snapshot: &snapshot::Known) -> Draws {
    let chosen = |draw: &MeshDraw| match (&draw.elements, &draw.placements[..]) {
        (Elements::Chosen(triangles), [place]) => {
            let sieve = Sieve::new(plan, pass, Some(draw), place.matrix(), margin);
            let kept =
                sieve.scattered(triangles, |at| draw.mesh.positions[at as usize].extend(1.0));
            MeshDraw { elements: Elements::Chosen(Arc::new(kept)), ..draw.clone() }
        }
        _ => draw.clone(),
    };
    match &pass.draws {
        draws if pass.polygon_mode != vk::PolygonMode::FILL || pass.scissor.is_empty() => {
            draws.clone()
        }
        Draws::Meshes(draws) => Draws::Meshes(draws.iter().map(chosen).collect()),
        Draws::Volume(volume) => {
            let sieve = Sieve::new(plan, pass, None, Mat4::IDENTITY, margin);
            let triangles = sieve.scattered(&volume.triangles, |at| volume.points[at as usize]);
            Draws::Volume(Arc::new(Volume { triangles, points: volume.points.clone() }))
        }
        Draws::Ribbons(all) => {
            Draws::Ribbons(snapshot.visible(plan, pass, all).unwrap_or_else(|| all.clone()))
        }
        Draws::Backdrop(_) => pass.draws.clone(),
    }
}
