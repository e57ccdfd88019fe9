//! Refuses a plan that the device cannot run, before anything is recorded.

use anyhow::{Result, ensure};
use ash::vk;

use super::{Adapter, Feature};
use crate::plan::Plan;

pub fn check(adapter: &Adapter, plan: &Plan) -> Result<()> {
    let (name, limits, size) = (&adapter.name, &adapter.limits, plan.size);
    let width = limits.max_framebuffer_width.min(limits.max_image_dimension2_d);
    let height = limits.max_framebuffer_height.min(limits.max_image_dimension2_d);
    ensure!(
        (1..=width).contains(&size.width) && (1..=height).contains(&size.height),
        "{name} cannot draw an image of {size}; choose a size from 1x1 to {width}x{height}"
    );
    let counts = adapter.sample_counts();
    ensure!(
        counts.contains(&plan.samples),
        "{name} has no {}x MSAA; choose from {counts:?}",
        plan.samples
    );

    for pass in &plan.passes {
        ensure!(
            plan.format.has_stencil() || !pass.needs_stencil(),
            "pass {:?} needs a stencil buffer, which {} lacks; use the depth format auto, d32s8 or d24s8",
            pass.name,
            plan.format
        );
        let huge = pass.draws.meshes().iter().any(|draw| draw.mesh.positions.len() > 1 << 24);
        let needs = [
            (Feature::ShaderClipDistance, pass.clip_plane.is_some()),
            (Feature::DepthClamp, pass.depth_clamp),
            (Feature::DepthBiasClamp, pass.depth.bias.clamp != 0.0),
            (Feature::FillModeNonSolid, pass.polygon_mode != vk::PolygonMode::FILL),
            (Feature::FullDrawIndexUint32, huge),
        ];
        for (feature, needed) in needs {
            ensure!(
                !needed || adapter.has(feature),
                "pass {:?} needs the feature {feature:?}, which {name} lacks; choose another device, such as lavapipe",
                pass.name
            );
        }
    }
    ensure!(
        plan.format.has_stencil() || !plan.keep.stencil,
        "{} has no stencil to read; use the depth format auto, d32s8 or d24s8",
        plan.format
    );
    Ok(())
}
