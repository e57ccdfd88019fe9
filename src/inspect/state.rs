//! The state that Vulkan is given for a pass, under the specification's names.

use std::fmt::Debug;

use ash::vk;
use glam::Vec4;
use serde_json::{Map, Value, json};

use crate::geometry::Rgba;
use crate::gpu::{Cleared, DynamicState, FixedFunction, Given};
use crate::plan::{Pass, Stencil};

/// An enum's value as the specification spells it.
pub fn named(prefix: &str, value: impl Debug) -> String {
    format!("VK_{prefix}_{value:?}")
}

/// Such as `RGB`.
pub fn channels(mask: vk::ColorComponentFlags) -> String {
    format!("{mask:?}").replace(" | ", "")
}

pub fn state(pass: &Pass, given: &Given) -> Map<String, Value> {
    let mut state = Map::new();
    if !given.clears.is_empty() {
        state.insert("vkCmdClearAttachments".into(), clears(given));
    }
    let (Some(dynamic), [pipeline, ..]) = (&given.dynamic, &given.pipelines[..]) else {
        return state;
    };
    // The pipelines of one pass are alike in every field here but this one.
    let mut cull_modes: Vec<_> =
        given.pipelines.iter().map(|it| cull_mode(it.rasterization.cull_mode)).collect();
    cull_modes.sort_unstable();
    cull_modes.dedup();

    let (FixedFunction { depth_stencil, rasterization, .. }, color) =
        (pipeline, pipeline.attachments[0]);
    let DynamicState { viewport, scissor, depth_bias: bias, stencil: [(_, front), (_, back)] } =
        dynamic;
    let on = |flag: vk::Bool32| flag == vk::TRUE;
    let factor = |factor| on(color.blend_enable).then(|| named("BLEND_FACTOR", factor));
    let fields = json!({
        "depthTestEnable": on(depth_stencil.depth_test_enable),
        "depthWriteEnable": on(depth_stencil.depth_write_enable),
        "depthCompareOp": named("COMPARE_OP", depth_stencil.depth_compare_op),
        "depthClampEnable": on(rasterization.depth_clamp_enable),
        "depthBiasEnable": on(rasterization.depth_bias_enable),
        "depthBiasConstantFactor": bias.constant,
        "depthBiasSlopeFactor": bias.slope,
        "depthBiasClamp": bias.clamp,
        "minDepth": viewport.min_depth,
        "maxDepth": viewport.max_depth,
        "stencilTestEnable": on(depth_stencil.stencil_test_enable),
        "front": face(depth_stencil.front, front),
        "back": face(depth_stencil.back, back),
        "colorWriteMask": channels(color.color_write_mask),
        "blendEnable": on(color.blend_enable),
        "srcColorBlendFactor": factor(color.src_color_blend_factor),
        "dstColorBlendFactor": factor(color.dst_color_blend_factor),
        "polygonMode": named("POLYGON_MODE", rasterization.polygon_mode),
        "cullMode": cull_modes.join(" or "),
        "frontFace": named("FRONT_FACE", rasterization.front_face),
        "scissor": [scissor.offset.x, scissor.offset.y, scissor.extent.width, scissor.extent.height],
        "gl_ClipDistance": pass.clip_plane.is_some(),
    });
    let Value::Object(fields) = fields else { unreachable!("it is written as an object") };
    state.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
    state
}

/// The operations come from the pipeline, and the reference and the masks from dynamic state.
fn face(fixed: vk::StencilOpState, dynamic: &Stencil) -> Value {
    json!({
        "compareOp": named("COMPARE_OP", fixed.compare_op),
        "reference": dynamic.reference,
        "compareMask": dynamic.compare_mask,
        "writeMask": dynamic.write_mask,
        "failOp": named("STENCIL_OP", fixed.fail_op),
        "depthFailOp": named("STENCIL_OP", fixed.depth_fail_op),
        "passOp": named("STENCIL_OP", fixed.pass_op),
    })
}

fn clears(given: &Given) -> Value {
    let mut values = json!({ "color": null, "depth": null, "stencil": null });
    for (cleared, _) in &given.clears {
        match *cleared {
            Cleared::Color { value, .. } => {
                values["color"] = Rgba::from_linear(Vec4::from(value)).to_string().into()
            }
            Cleared::DepthStencil { aspect: vk::ImageAspectFlags::DEPTH, value } => {
                values["depth"] = value.depth.into()
            }
            Cleared::DepthStencil { value, .. } => values["stencil"] = value.stencil.into(),
        }
    }
    values
}

fn cull_mode(mode: vk::CullModeFlags) -> &'static str {
    match mode {
        vk::CullModeFlags::NONE => "VK_CULL_MODE_NONE",
        vk::CullModeFlags::FRONT => "VK_CULL_MODE_FRONT_BIT",
        vk::CullModeFlags::BACK => "VK_CULL_MODE_BACK_BIT",
        _ => "VK_CULL_MODE_FRONT_AND_BACK",
    }
}
