//! Graphics pipelines, made on first use and kept.

use std::sync::Arc;

use ash::vk;
use rustc_hash::FxHashMap;

use super::descriptors::Layouts;
use super::device::{Device, Owned};
use super::interface::{dot_input, rectangle_input, vertex_input};
use super::lavapipe::shared_pipelines;
use super::pipeline_key::PipelineKey;
use super::render_pass::Formats;
use super::shaders::{Program, Shader};
use super::{Adapter, Feature};
use crate::error::Result;
use crate::plan::{Blend, Stencil};

/// The state that commands set, so that it is no part of a pipeline: see `dynamic_state.rs`.
pub const DYNAMIC_STATE: [vk::DynamicState; 6] = [
    vk::DynamicState::VIEWPORT,
    vk::DynamicState::SCISSOR,
    vk::DynamicState::DEPTH_BIAS,
    vk::DynamicState::STENCIL_REFERENCE,
    vk::DynamicState::STENCIL_COMPARE_MASK,
    vk::DynamicState::STENCIL_WRITE_MASK,
];

pub struct Pipelines {
    made: FxHashMap<PipelineKey, Owned<vk::Pipeline>>,
    /// Lets the driver share compiled shaders between pipelines that differ only in state.
    cache: Owned<vk::PipelineCache>,
    pub layouts: Layouts,
}

impl Pipelines {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        // SAFETY: an empty cache needs no data.
        let cache = device.own("pipeline cache", unsafe {
            device.raw.create_pipeline_cache(&Default::default(), None)
        })?;
        Ok(Self { made: FxHashMap::default(), cache, layouts: Layouts::new(device)? })
    }

    /// `name` and `render_pass` are those of the first pass that needs it.
    pub fn get(
        &mut self,
        key: &PipelineKey,
        name: &str,
        render_pass: vk::RenderPass,
    ) -> Result<vk::Pipeline> {
        let is_shared = self.cache.device.extended_dynamic_state.is_some();
        let key = &if is_shared { shared_pipelines::shared(key) } else { *key };
        if !self.made.contains_key(key) {
            self.made
                .insert(*key, self.create(key, &format!("the pipeline of {name}"), render_pass)?);
        }
        Ok(*self.made[key])
    }

    fn create(
        &self,
        key: &PipelineKey,
        name: &str,
        render_pass: vk::RenderPass,
    ) -> Result<Owned<vk::Pipeline>> {
        let device = &self.cache.device;
        let (multisampled, constants) =
            (key.constants.samples > 1, bytemuck::bytes_of(&key.constants));
        let shader = |stage, code| Shader::new(device, name, stage, code, constants);
        let mut shaders =
            vec![shader(vk::ShaderStageFlags::VERTEX, key.program.vertex(multisampled))?];
        if let Some(code) = key.program.fragment(multisampled) {
            shaders.push(shader(vk::ShaderStageFlags::FRAGMENT, code)?);
        }
        let specialization = shaders[0].specialization();
        let stages: Vec<_> = shaders.iter().map(|shader| shader.stage(&specialization)).collect();

        // Ribbons and full-screen triangles make their vertices from their indices alone.
        let (bindings, attributes) = match key.program {
            Program::Mesh { shading, .. } => vertex_input(shading, &key.constants, key.homogeneous),
            Program::RowDistances | Program::Dilate => rectangle_input(),
            Program::Dot => dot_input(),
            _ => Default::default(),
        };
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let fixed = FixedFunction::new(key, &device.adapter);
        let blend =
            vk::PipelineColorBlendStateCreateInfo::default().attachments(&fixed.attachments);
        let mut states = DYNAMIC_STATE.to_vec();
        states.extend(
            device.extended_dynamic_state.iter().flat_map(|_| shared_pipelines::DYNAMIC_STATE),
        );
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&states);

        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&fixed.input_assembly)
            .viewport_state(&viewport)
            .rasterization_state(&fixed.rasterization)
            .multisample_state(&fixed.multisample)
            .depth_stencil_state(&fixed.depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(*self.layouts.pipeline)
            .render_pass(render_pass);
        // SAFETY: all that `info` points to outlives the call, its enums have been validated, and
        // `support` has checked the features.
        let created = unsafe { device.raw.create_graphics_pipelines(*self.cache, &[info], None) };
        device.own(name, created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error))
    }
}

/// The fixed-function state of a pipeline. `explain` prints these very structs.
pub struct FixedFunction {
    pub input_assembly: vk::PipelineInputAssemblyStateCreateInfo<'static>,
    pub rasterization: vk::PipelineRasterizationStateCreateInfo<'static>,
    pub multisample: vk::PipelineMultisampleStateCreateInfo<'static>,
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'static>,
    pub attachments: Vec<vk::PipelineColorBlendAttachmentState>,
}

impl FixedFunction {
    pub fn new(key: &PipelineKey, adapter: &Adapter) -> Self {
        let [front, back] = key.stencil.unwrap_or([Stencil::OFF; 2]).map(stencil_op_state);
        Self {
            input_assembly: vk::PipelineInputAssemblyStateCreateInfo::default()
                .topology(key.topology),
            rasterization: vk::PipelineRasterizationStateCreateInfo::default()
                .depth_clamp_enable(key.depth_clamp)
                .polygon_mode(key.polygon_mode)
                .cull_mode(key.cull_mode)
                .front_face(key.front_face)
                .depth_bias_enable(key.depth_bias)
                .line_width(1.0),
            multisample: vk::PipelineMultisampleStateCreateInfo::default()
                .rasterization_samples(vk::SampleCountFlags::from_raw(key.formats.samples))
                .sample_shading_enable(key.per_sample && adapter.has(Feature::SampleRateShading))
                .min_sample_shading(1.0),
            depth_stencil: vk::PipelineDepthStencilStateCreateInfo::default()
                .depth_test_enable(key.depth_test.is_some())
                .depth_write_enable(key.depth_write)
                .depth_compare_op(key.depth_test.unwrap_or(vk::CompareOp::ALWAYS))
                .stencil_test_enable(key.stencil.is_some())
                .front(front)
                .back(back),
            attachments: attachment_states(key),
        }
    }
}

/// The reference and the masks are dynamic state.
fn stencil_op_state(stencil: Stencil) -> vk::StencilOpState {
    let Stencil { compare_op, fail_op, depth_fail_op, pass_op, .. } = stencil;
    vk::StencilOpState { compare_op, fail_op, depth_fail_op, pass_op, ..Default::default() }
}

/// One for each colour attachment of the subpass. Without the feature `independentBlend` they must all be
/// alike, so one that is unused repeats the other.
fn attachment_states(key: &PipelineKey) -> Vec<vk::PipelineColorBlendAttachmentState> {
    let (picture, mut g_buffer) =
        (blend_state(key), vk::PipelineColorBlendAttachmentState::default());
    if key.program.identifies() {
        g_buffer.color_write_mask = vk::ColorComponentFlags::RGBA;
    }
    match key.formats {
        Formats { g_buffer: None, .. } => vec![picture],
        Formats { color: None, .. } => vec![g_buffer, g_buffer],
        _ => vec![picture, g_buffer],
    }
}

fn blend_state(key: &PipelineKey) -> vk::PipelineColorBlendAttachmentState {
    let state = vk::PipelineColorBlendAttachmentState::default().color_write_mask(key.color_mask);
    let Some(blend) = key.blend else { return state };
    let (source, destination) = blend.factors();
    // Only "over" covers more of a transparent background. A lightmap leaves alpha alone.
    let alpha = if blend == Blend::Over {
        blend.factors()
    } else {
        (vk::BlendFactor::ZERO, vk::BlendFactor::ONE)
    };
    state
        .blend_enable(true)
        .src_color_blend_factor(source)
        .dst_color_blend_factor(destination)
        .src_alpha_blend_factor(alpha.0)
        .dst_alpha_blend_factor(alpha.1)
}
