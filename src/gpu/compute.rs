//! A compute pipeline. It has one shader and no fixed-function state, and is dispatched outside any render pass.

use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use bytemuck::cast_slice;

use super::commands::Commands;
use super::descriptors::DescriptorSet;
use super::device::{Device, Owned};
use super::shaders::{Shader, spirv};
use crate::error::Result;

/// The invocations in one work group. Each compute shader has this `local_size_x`.
pub const GROUP: u32 = 64;

/// The bytes of push constants that a shader may declare.
const PUSH_BYTES: u32 = 32;

/// The file of a compute shader, and its specialization constants.
pub type ComputeProgram = (&'static str, [u32; 2]);

pub struct ComputePipeline {
    raw: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
}

impl ComputePipeline {
    /// `sets` has the layout of each descriptor set that the shader declares, in order.
    pub fn new(
        device: &Arc<Device>,
        (file, constants): ComputeProgram,
        sets: &[&Owned<vk::DescriptorSetLayout>],
    ) -> Result<Self> {
        let stage = vk::ShaderStageFlags::COMPUTE;
        let push = [vk::PushConstantRange { stage_flags: stage, offset: 0, size: PUSH_BYTES }];
        let sets = Vec::from_iter(sets.iter().map(|&layout| **layout));
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&push);
        // SAFETY: the set layouts are alive.
        let layout = device.own(file, unsafe { device.raw.create_pipeline_layout(&info, None) })?;

        let shader = Shader::new(device, file, stage, spirv(file, &[]), cast_slice(&constants))?;
        let specialization = shader.specialization();
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(shader.stage(&specialization))
            .layout(*layout);
        // SAFETY: all that `info` points to outlives the call.
        let created = unsafe {
            device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        let raw = device.own(file, created.map(|all| all[0]).map_err(|(_, error)| error))?;
        Ok(Self { raw, layout })
    }

    /// Records one run of the shader, with this many columns and rows of work groups, and the barrier that shows the host what
    /// it has written to buffers.
    ///
    /// # Safety
    /// `commands` must be recording, outside a render pass. The `sets` and the `push` constants must be those that the shader
    /// declares, and the sets, what they point at and this pipeline must live until the commands have run.
    pub unsafe fn dispatch(
        &self,
        commands: &Commands,
        sets: &[&DescriptorSet],
        push: &[u8],
        [columns, rows]: [u32; 2],
    ) {
        let (device, buffer, layout) = (&commands.device().raw, commands.raw, *self.layout);
        let (compute, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
        let sets = Vec::from_iter(sets.iter().map(|set| set.raw));
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_bind_pipeline(buffer, compute, *self.raw);
            device.cmd_bind_descriptor_sets(buffer, compute, layout, 0, &sets, &[]);
            device.cmd_push_constants(buffer, layout, stage, 0, push);
            device.cmd_dispatch(buffer, columns, rows, 1);
        }
        let written = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);
        commands.memory_barrier(written, (Stage::HOST, Access::HOST_READ));
    }
}
