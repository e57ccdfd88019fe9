//! Graphics pipelines, made on first use and kept.

use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use rustc_hash::FxHashMap;

use super::Feature;
use super::descriptors::Layouts;
use super::device::{Device, Owned};
use super::interface::{Constants, spirv, vertex_input};
use super::pipeline_key::{PipelineKey, Shaders};
use crate::plan::{Blend, Stencil};

const DYNAMIC_STATE: [vk::DynamicState; 6] = [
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
        let entry =
            |id: u32| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 };
        let entries: Vec<_> = (0..size_of::<Constants>() as u32 / 4).map(entry).collect();
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::bytes_of(&key.constants));
        let module = |code: &[u32]| {
            let info = vk::ShaderModuleCreateInfo::default().code(code);
            // SAFETY: the code is what shaderc made.
            device.own(name, unsafe { device.raw.create_shader_module(&info, None) })
        };
        let modules = shader_code(key).map(module).collect::<Result<Vec<_>>>()?;
        let stages: Vec<_> =
            (modules.iter().zip([vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT]))
                .map(|(module, stage)| {
                    vk::PipelineShaderStageCreateInfo::default()
                        .stage(stage)
                        .module(**module)
                        .name(c"main")
                        .specialization_info(&constants)
                })
                .collect();

        let (bindings, attributes) = match key.shaders {
            Shaders::Mesh | Shaders::Volume => {
                vertex_input(&key.constants, key.shaders == Shaders::Volume)
            }
            Shaders::Backdrop | Shaders::Ribbon { .. } => Default::default(),
        };
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(key.topology);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .depth_clamp_enable(key.depth_clamp)
            .polygon_mode(key.polygon_mode)
            .cull_mode(key.cull_mode)
            .front_face(key.front_face)
            .depth_bias_enable(key.depth_bias)
            .line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(key.formats.samples))
            .sample_shading_enable(key.per_sample && device.adapter.has(Feature::SampleRateShading))
            .min_sample_shading(1.0);
        let [front, back] = key.stencil.unwrap_or([Stencil::OFF; 2]).map(stencil_op_state);
        let depth_stencil = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(key.depth_test.is_some())
            .depth_write_enable(key.depth_write)
            .depth_compare_op(key.depth_test.unwrap_or(vk::CompareOp::ALWAYS))
            .stencil_test_enable(key.stencil.is_some())
            .front(front)
            .back(back);
        let attachments = Vec::from_iter(key.formats.color.map(|_| blend_state(key)));
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&DYNAMIC_STATE);

        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(*self.layouts.pipeline)
            .render_pass(render_pass);
        // SAFETY: all that `info` points to outlives the call, and `support` has checked the features.
        let created = unsafe { device.raw.create_graphics_pipelines(*self.cache, &[info], None) };
        device.own(name, created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error))
    }
}

/// The vertex shader, and the fragment shader if there is work for one. A pass that writes only
/// depth or stencil needs none. The macros of each variant are listed in `build.rs`.
fn shader_code(key: &PipelineKey) -> impl Iterator<Item = &'static [u32]> {
    let variant = |macros: &[bool]| {
        macros.iter().rev().fold(0, |index, &defined| 2 * index + usize::from(defined))
    };
    let (no_color, multisampled) = (key.formats.color.is_none(), key.formats.samples > 1);
    let (paints, own_depth) = (!key.color_mask.is_empty(), key.constants.own_depth != 0);
    let discards = key.peel || key.constants.cutout != 0 || key.constants.strict_scissor != 0;
    let Constants { sunlit, two_sided, textured, vertex_colors, lamps, cutout, hatched, .. } =
        key.constants;
    let (front, back) = (sunlit != 0, sunlit & two_sided != 0);
    let details = textured | vertex_colors | lamps | cutout | hatched != 0;
    let points = key.polygon_mode == vk::PolygonMode::POINT;
    let (vertex, fragment) = match key.shaders {
        Shaders::Mesh | Shaders::Volume => (
            spirv::SURFACE_VERT[variant(&[key.clipped, points, front, back, details])],
            (paints || own_depth || discards).then(|| {
                spirv::SURFACE_FRAG
                    [variant(&[no_color, multisampled, own_depth, key.peel, front, back, details])]
            }),
        ),
        Shaders::Backdrop => (spirv::BACKDROP_VERT[0], paints.then_some(spirv::BACKDROP_FRAG[0])),
        Shaders::Ribbon { short } => (
            spirv::RIBBON_VERT[variant(&[multisampled, short])],
            Some(spirv::RIBBON_FRAG[variant(&[no_color, multisampled, short])]),
        ),
    };
    [vertex].into_iter().chain(fragment)
}

fn stencil_op_state(stencil: Stencil) -> vk::StencilOpState {
    let Stencil { compare_op, fail_op, depth_fail_op, pass_op, .. } = stencil;
    vk::StencilOpState { compare_op, fail_op, depth_fail_op, pass_op, ..Default::default() }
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
