//! Linearises depth on the device, for a frame that is read where it lies in the read-back buffer. The depth attachment is
//! copied to a buffer of the device's own, and `distances.comp` writes the distances from there into the host's memory.

use std::sync::Arc;

use ash::vk::PipelineStageFlags as Stage;
use ash::vk::{self, AccessFlags as Access, BufferUsageFlags as Usage};
use bytemuck::{bytes_of, cast_slice};
use gpu_allocator::MemoryLocation;

use super::Adapter;
use super::commands::Commands;
use super::compute::{ComputePipeline, GROUP};
use super::descriptors::{DescriptorSet, set_layout};
use super::device::{Device, Owned};
use super::memory::Buffer;
use crate::error::Result;
use crate::geometry::Size;
use crate::plan::Plan;

/// The stored depths, and the read-back buffer.
const BINDINGS: [vk::DescriptorType; 2] = [vk::DescriptorType::STORAGE_BUFFER; 2];

pub struct Distances {
    pipeline: ComputePipeline,
    set: DescriptorSet,
    _set_layout: Owned<vk::DescriptorSetLayout>,
    /// The depths as the attachment has them, row by row.
    pub stored: Buffer,
}

/// Whether the device can give the very distances that the host would. The shader reads floating-point depth only.
pub fn can_linearise(adapter: &Adapter, plan: &Plan) -> bool {
    // The shader's view of the read-back buffer begins with the picture, which has as many bytes as depth. Each of the
    // two starts on a multiple of 64 bytes.
    let range = 2 * 4 * plan.size.pixels() + 2 * 64;
    plan.format.fixed_bits().is_none()
        && plan.mapping.distance_terms().are_moderate()
        && range <= adapter.limits.max_storage_buffer_range as usize
}

impl Distances {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let layout = set_layout(device, "distances", &BINDINGS)?;
        Ok(Self {
            pipeline: ComputePipeline::new(device, ("distances.comp", [0; 2]), &[&layout])?,
            set: DescriptorSet::new("distances", &layout, &BINDINGS)?,
            _set_layout: layout,
            stored: stored_buffer(device, 0)?,
        })
    }

    /// Makes room for an image whose distances go to this `offset` of `readback`. No command buffer in flight may use it.
    pub fn prepare(&mut self, plan: &Plan, readback: &Buffer, offset: usize) -> Result<()> {
        let device = &readback.raw.device;
        assert!(can_linearise(&device.adapter, plan), "depth is lent only if it can be linearised");
        let bytes = plan.size.pixels() * size_of::<f32>();
        if self.stored.size < bytes {
            self.stored = stored_buffer(device, bytes)?;
        }
        self.set.point_at(&[(&self.stored, bytes), (readback, offset + bytes)]);
        Ok(())
    }

    /// Records the shader's run, after the copy to `stored`.
    pub fn linearise(&self, commands: &Commands, plan: &Plan, offset: usize) {
        // The shader reads what one copy has written, and writes to the buffer that the others have.
        commands.after_copies(Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE);
        let Size { width, height } = plan.size;
        let (terms, place) =
            (plan.mapping.distance_terms(), [width, (offset / size_of::<f32>()) as u32]);
        let push = [bytes_of(&terms), cast_slice(&place)].concat();
        // SAFETY: the last render pass has ended. This belongs to the frame's resources, as both buffers do, and those are kept
        // until its fence has signalled.
        unsafe {
            self.pipeline.dispatch(commands, &[&self.set], &push, [width.div_ceil(GROUP), height])
        };
    }
}

fn stored_buffer(device: &Arc<Device>, size: usize) -> Result<Buffer> {
    let usage = Usage::TRANSFER_DST | Usage::STORAGE_BUFFER;
    Buffer::new(device, "stored depths", size, usage, MemoryLocation::GpuOnly)
}
