//! The storage buffer to which passes that collect append their fragments: see `plan/fragments.rs`.

use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use bytemuck::{cast_slice, pod_read_unaligned};
use gpu_allocator::MemoryLocation;

use super::commands::Commands;
use super::device::Device;
use super::memory::Buffer;
use crate::error::Result;
use crate::plan::Fragment;

/// The counter comes first, padded to the size of a fragment.
const HEADER: usize = size_of::<Fragment>();

pub struct FragmentList {
    pub buffer: Buffer,
    /// How many fragments the current submission may store.
    room: usize,
}

impl FragmentList {
    pub fn new(device: &Arc<Device>, room: usize) -> Result<Self> {
        let (usage, size) = (vk::BufferUsageFlags::STORAGE_BUFFER, bytes(room));
        let buffer = Buffer::new(device, "fragment list", size, usage, MemoryLocation::GpuToCpu)?;
        Ok(Self { buffer, room })
    }

    /// Empties it, and makes this much room. The device must be done with it.
    pub fn reset(&mut self, device: &Arc<Device>, room: usize) -> Result<()> {
        if self.buffer.size < bytes(room) {
            *self = Self::new(device, room)?;
        }
        self.room = room;
        self.buffer.write(0, &[0; HEADER]);
        Ok(())
    }

    /// The bytes that the shader sees, from which it knows where the list ends.
    pub fn range(&self) -> usize {
        bytes(self.room)
    }

    /// Lets the host see what fragment shaders have stored, once the fence has signalled.
    pub fn hand_to_host(&self, commands: &Commands) {
        if self.room > 0 {
            commands.memory_barrier(
                (Stage::FRAGMENT_SHADER, Access::SHADER_WRITE),
                (Stage::HOST, Access::HOST_READ),
            );
        }
    }

    /// The fragments, or their number if they did not fit. Call it after the fence has signalled.
    pub fn read(&self) -> Result<&[Fragment], usize> {
        let bytes = self.buffer.bytes();
        let count = pod_read_unaligned::<u32>(&bytes[..4]) as usize;
        cast_slice(&bytes[HEADER..self.range()]).get(..count).ok_or(count)
    }
}

/// The shader's array must have at least one element.
fn bytes(room: usize) -> usize {
    HEADER + room.max(1) * size_of::<Fragment>()
}
