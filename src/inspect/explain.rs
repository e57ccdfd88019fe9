//! A plan in Vulkan's own words.

use std::fmt::{Debug, Write};

use anyhow::Result;
use ash::vk::{self, CompareOp, StencilOp};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::plan::{
    Aspects, AttachmentOps, Bias, Cull, Draws, Pass, Plan, Stencil, Tally, Transfer,
};
use crate::scene::Rgba;
use crate::{Feature, Renderer, Scene};

/// What a frame does, and what each of its passes did.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// The device, size, depth format and depth range, in one line.
    pub summary: String,
    /// In order.
    pub render_passes: Vec<RenderPassReport>,
    /// In order.
    pub passes: Vec<PassReport>,
}

/// One `VkRenderPass`.
#[derive(Clone, Debug, Serialize)]
pub struct RenderPassReport {
    /// The copies that come before it.
    pub before: Vec<String>,
    /// Each as a `VkAttachmentDescription`, with its name and clear value.
    pub attachments: Vec<Value>,
}

/// One pass.
#[derive(Clone, Debug, Serialize)]
pub struct PassReport {
    /// From 1.
    pub number: usize,
    /// Its path.
    pub name: String,
    /// What it is for.
    pub purpose: &'static str,
    /// The number of its render pass, from 1.
    pub render_pass: usize,
    /// Its depth, stencil and colour state, each in a few words.
    #[serde(skip)]
    pub brief: [String; 3],
    /// Its whole state, under Vulkan's field and enum names.
    pub state: Map<String, Value>,
    /// Its draw calls.
    pub draws: Vec<String>,
    /// How many samples passed both tests, if the device can count them.
    pub samples_passed: Option<u64>,
}

impl Renderer {
    /// Runs a plan of this scene with an occlusion query around each pass.
    pub fn explain(&mut self, scene: &Scene, plan: &Plan) -> Result<Explanation> {
        let mut counted = plan.clone();
        counted.keep = Aspects::default();
        counted.passes.iter_mut().for_each(|pass| pass.tally = Some(Tally::Samples));
        let counts: Vec<_> = self
            .gpu
            .run(counted, |readback| readback.tallies().map(|(_, count)| count).collect())?;
        let (precise, mapping) =
            (self.adapter().has(Feature::OcclusionQueryPrecise), &plan.mapping);

        let summary = format!(
            "{}, {}x MSAA, {} depth from {:.4} to {:.4}, on {}",
            plan.size,
            plan.samples,
            mapping.mode,
            mapping.near,
            mapping.far,
            self.adapter().name
        );
        let mut explanation =
            Explanation { summary, render_passes: Vec::new(), passes: Vec::new() };
        for (number, run) in (1..).zip(plan.render_passes()) {
            let before = plan.passes[run.passes.clone()]
                .iter()
                .flat_map(|pass| &pass.before)
                .map(transfer)
                .collect();
            explanation
                .render_passes
                .push(RenderPassReport { before, attachments: attachments(plan, run.ops) });
            explanation.passes.extend(run.passes.map(|index| {
                let pass = &plan.passes[index];
                PassReport {
                    number: index + 1,
                    name: pass.name.clone(),
                    purpose: pass.purpose,
                    render_pass: number,
                    brief: brief(pass),
                    state: state(pass),
                    draws: draws(scene, &pass.draws),
                    samples_passed: precise.then_some(counts[index]),
                }
            }));
        }
        Ok(explanation)
    }
}

/// An enum's value as the specification spells it.
fn named(prefix: &str, value: impl Debug) -> String {
    format!("VK_{prefix}_{value:?}")
}

fn transfer(transfer: &Transfer) -> String {
    match transfer {
        Transfer::Save(snapshot, _) => {
            format!("vkCmdCopyImage: depth to the {snapshot:?} snapshot")
        }
        Transfer::Restore(snapshot, _) => {
            format!("vkCmdCopyImage: the {snapshot:?} snapshot to depth")
        }
        Transfer::ReadPixel([x, y]) => format!("vkCmdCopyImageToBuffer: pixel {x},{y}"),
    }
}

fn attachments(plan: &Plan, ops: AttachmentOps) -> Vec<Value> {
    let attachment = |name, format, samples, load, store: vk::AttachmentStoreOp, clear: Value| {
        json!({
            "name": name,
            "format": named("FORMAT", format),
            "samples": samples,
            "loadOp": named("ATTACHMENT_LOAD_OP", load),
            "storeOp": named("ATTACHMENT_STORE_OP", store),
            "clearValue": if load == vk::AttachmentLoadOp::CLEAR { clear } else { Value::Null },
        })
    };
    let (format, samples) = (plan.format.vk(), plan.samples);
    let mut all = vec![attachment(
        "depth",
        format,
        samples,
        ops.load,
        ops.depth_store,
        json!(plan.mapping.far_depth()),
    )];
    if plan.format.has_stencil() {
        all.push(attachment("stencil", format, samples, ops.load, ops.stencil_store, json!(0)));
    }
    if let Some(format) = plan.color.map(|target| target.format(ops.encoded)) {
        let background = Rgba::from_linear(plan.background).to_string();
        all.push(attachment(
            "color",
            format,
            samples,
            ops.load,
            ops.color_store,
            json!(background),
        ));
        if ops.resolve {
            all.push(attachment(
                "resolve",
                format,
                1,
                vk::AttachmentLoadOp::DONT_CARE,
                vk::AttachmentStoreOp::STORE,
                Value::Null,
            ));
        }
    }
    all
}

fn channels(pass: &Pass) -> String {
    let written = |(bit, _): &(usize, char)| pass.color.write_mask.as_raw() >> bit & 1 == 1;
    "RGBA".chars().enumerate().filter(written).map(|(_, letter)| letter).collect()
}

fn state(pass: &Pass) -> Map<String, Value> {
    let face = |stencil: Stencil| {
        json!({
            "compareOp": named("COMPARE_OP", stencil.compare_op),
            "reference": stencil.reference,
            "compareMask": stencil.compare_mask,
            "writeMask": stencil.write_mask,
            "failOp": named("STENCIL_OP", stencil.fail_op),
            "depthFailOp": named("STENCIL_OP", stencil.depth_fail_op),
            "passOp": named("STENCIL_OP", stencil.pass_op),
        })
    };
    let cull_mode = |mode: vk::CullModeFlags| match mode {
        vk::CullModeFlags::NONE => "VK_CULL_MODE_NONE",
        vk::CullModeFlags::FRONT => "VK_CULL_MODE_FRONT_BIT",
        vk::CullModeFlags::BACK => "VK_CULL_MODE_BACK_BIT",
        _ => "VK_CULL_MODE_FRONT_AND_BACK",
    };
    let mut cull_modes: Vec<_> =
        pass.draws.meshes().iter().map(|draw| cull_mode(pass.cull_mode(Some(draw)))).collect();
    if cull_modes.is_empty() || pass.cull != Cull::Unseen {
        cull_modes.push(cull_mode(pass.cull_mode(None)));
    }
    cull_modes.sort_unstable();
    cull_modes.dedup();

    let ([front, back], depth, scissor) =
        (pass.stencil_faces().map(face), pass.depth, pass.scissor);
    let factors = pass.color.blend.map(|blend| blend.factors());
    let clear = json!({
        "color": pass.clear.color.map(|color| Rgba::from_linear(color).to_string()),
        "depth": pass.clear.depth,
        "stencil": pass.clear.stencil,
    });
    let state = json!({
        "vkCmdClearAttachments": (pass.clear != Default::default()).then_some(clear),
        "depthTestEnable": depth.enabled(),
        "depthWriteEnable": depth.write,
        "depthCompareOp": named("COMPARE_OP", depth.compare_op),
        "depthClampEnable": pass.depth_clamp,
        "depthBiasEnable": depth.bias != Bias::NONE,
        "depthBiasConstantFactor": depth.bias.constant,
        "depthBiasSlopeFactor": depth.bias.slope,
        "depthBiasClamp": depth.bias.clamp,
        "minDepth": depth.range[0],
        "maxDepth": depth.range[1],
        "stencilTestEnable": pass.stencil_enabled(),
        "front": front,
        "back": back,
        "colorWriteMask": channels(pass),
        "blendEnable": factors.is_some(),
        "srcColorBlendFactor": factors.map(|(source, _)| named("BLEND_FACTOR", source)),
        "dstColorBlendFactor": factors.map(|(_, destination)| named("BLEND_FACTOR", destination)),
        "polygonMode": named("POLYGON_MODE", pass.polygon_mode),
        "cullMode": cull_modes.join(" or "),
        "frontFace": named("FRONT_FACE", pass.front_face),
        "scissor": [scissor.left, scissor.top, scissor.size().width, scissor.size().height],
        "gl_ClipDistance": pass.clip_plane.is_some(),
        "veil": (pass.veil.w > 0.0).then(|| Rgba::from_linear((pass.veil / pass.veil.w).with_w(pass.veil.w)).to_string()),
    });
    let Value::Object(mut state) = state else { unreachable!("it is written as an object") };
    state.retain(|_, value| !value.is_null());
    state
}

fn brief(pass: &Pass) -> [String; 3] {
    let (mut depth, mut stencil, mut color) = (String::new(), String::new(), String::new());
    let add = |text: &mut String, applies: bool, words: std::fmt::Arguments| {
        if applies {
            let _ = write!(text, "{}{words}", if text.is_empty() { "" } else { ", " });
        }
    };
    add(&mut depth, pass.clear.depth.is_some(), format_args!("clear"));
    add(&mut stencil, pass.clear.stencil.is_some(), format_args!("clear"));
    add(&mut color, pass.clear.color.is_some(), format_args!("clear"));
    if !pass.draws.is_empty() {
        add(&mut depth, pass.depth.enabled(), format_args!("{:?}", pass.depth.compare_op));
        add(&mut depth, pass.depth.write, format_args!("write"));
        add(&mut depth, pass.depth.bias != Bias::NONE, format_args!("bias"));

        let Stencil { compare_op, reference, compare_mask, write_mask, .. } = pass.stencil;
        add(
            &mut stencil,
            compare_op != CompareOp::ALWAYS,
            format_args!("{compare_op:?} {reference:#04x}&{compare_mask:#04x}"),
        );
        for (face, state) in [("", Some(pass.stencil)), ("back ", pass.stencil_back)] {
            let Some(state) = state else { continue };
            for (outcome, op) in [
                ("fail ", state.fail_op),
                ("depth fail ", state.depth_fail_op),
                ("", state.pass_op),
            ] {
                add(&mut stencil, op != StencilOp::KEEP, format_args!("{face}{outcome}{op:?}"));
            }
        }
        if pass.stencil_faces().iter().any(Stencil::has_operations) {
            let _ = write!(stencil, " {write_mask:#04x}");
        }
        match pass.color.blend.filter(|_| !pass.color.write_mask.is_empty()) {
            Some(blend) => {
                add(&mut color, true, format_args!("{}", format!("{blend:?}").to_lowercase()))
            }
            None => add(
                &mut color,
                !pass.color.write_mask.is_empty(),
                format_args!("{}", channels(pass)),
            ),
        }
    }
    [depth, stencil, color].map(|text| if text.is_empty() { "-".to_owned() } else { text })
}

fn draws(scene: &Scene, draws: &Draws) -> Vec<String> {
    let name = |id| scene.name_of(id).unwrap_or_default();
    let Draws::Meshes(meshes) = draws else {
        return vec![match draws {
            Draws::Ribbons(ribbons) => format!(
                "{}: {} lines, {} px wide",
                name(ribbons.id),
                ribbons.segments.len(),
                ribbons.width
            ),
            Draws::Backdrop(depth) => format!("one triangle over the image, at depth {depth}"),
            _ => format!("shadow volumes: {} triangles", draws.primitives()),
        }];
    };
    let describe = |draw: &crate::plan::MeshDraw| {
        let mut ids: Vec<_> = draw.placements.iter().map(|placement| placement.id).collect();
        ids.dedup();
        let names: Vec<_> = ids
            .iter()
            .take(4)
            .map(|&id| name(id))
            .chain((ids.len() > 4).then_some("..."))
            .collect();
        let (instances, kind) = (
            draw.placements.len(),
            if draw.triangles().is_empty() { "lines" } else { "triangles" },
        );
        format!(
            "{}: {instances} x {} {kind}",
            names.join(", "),
            draw.primitives() / instances.max(1)
        )
    };
    meshes.iter().map(describe).collect()
}
