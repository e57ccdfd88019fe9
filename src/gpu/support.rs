//! Refuses a submission that this device cannot run, before anything is recorded.

use ash::vk;

use super::device::Device;
use super::{Feature, Submission};
use crate::error::{Result, ensure};
use crate::plan::{Attachment, CopyDepth, Draws, Elements, Pass, Step};

const FORMATS_WITH_STENCIL: &str = "use the depth format auto, d32s8 or d24s8";

pub fn check(device: &Device, submission: &Submission) -> Result<()> {
    let (adapter, plan) = (&device.adapter, &submission.plan);
    let (name, format) = (&adapter.name, plan.format);
    adapter.check_size(plan.size)?;
    let (samples, counts) = (plan.samples, adapter.sample_counts());
    ensure!(
        counts.contains(&samples),
        Unsupported,
        "{name} has no {samples}x MSAA; choose from {counts:?}"
    );
    adapter.depth_format(format)?;
    ensure!(
        submission.color.is_none()
            || submission.g_buffer.is_none()
            || adapter.has(Feature::IndependentBlend),
        Unsupported,
        "{name} cannot draw colour and ids at once"
    );

    let (mut takes_snapshot, has_stencil) = (false, format.has_stencil());
    for step in plan.flat_steps() {
        takes_snapshot |= matches!(step, Step::Copy(CopyDepth::ToSnapshot, _));
        if step.pass().is_some_and(|pass| pass.attachment == Attachment::ShadowMap) {
            adapter.depth_format(plan.shadow_map.format)?;
        }
        let step_name = step.name().unwrap_or_default();
        ensure!(
            has_stencil || !step.needs_stencil(),
            BadInput,
            "pass {step_name:?} needs a stencil buffer, which {format} lacks; {FORMATS_WITH_STENCIL}"
        );
        for feature in step.pass().into_iter().flat_map(features_needed) {
            ensure!(
                adapter.has(feature),
                Unsupported,
                "pass {step_name:?} needs the feature {feature:?}, which {name} lacks; choose another device, such as lavapipe"
            );
        }
    }
    ensure!(
        has_stencil || !submission.keep.stencil,
        BadInput,
        "{format} has no stencil to read; {FORMATS_WITH_STENCIL}"
    );
    ensure!(
        !takes_snapshot || device.can_sample(format.vk()),
        Unsupported,
        "lines, outlines and translucency read depth in a shader, which {name} cannot do in {format}; choose another depth format"
    );
    Ok(())
}

fn features_needed(pass: &Pass) -> impl Iterator<Item = Feature> {
    let most_vertices = match &pass.draws {
        Draws::Volume(volume) => Some(volume.points.len()),
        other => other.meshes().iter().map(|draw| draw.mesh.positions.len()).max(),
    };
    let needs = [
        (Feature::ShaderClipDistance, pass.clip_plane.is_some()),
        (Feature::FragmentStoresAndAtomics, pass.collects),
        (Feature::SampleRateShading, pass.collects),
        (Feature::DepthClamp, pass.depth_clamp),
        (Feature::DepthBiasClamp, pass.depth.bias.clamp != 0.0),
        (Feature::FillModeNonSolid, pass.polygon_mode != vk::PolygonMode::FILL),
        (Feature::PointPolygons, pass.polygon_mode == vk::PolygonMode::POINT),
        (
            Feature::LargePoints,
            pass.draws.meshes().iter().any(|it| matches!(it.elements, Elements::Points(_))),
        ),
        (Feature::FullDrawIndexUint32, most_vertices > Some(1 << 24)),
    ];
    needs.into_iter().filter_map(|(feature, needed)| needed.then_some(feature))
}
