//! All that one plan in flight needs to itself. While the device runs one slot, the host fills another.

use std::sync::Arc;

use anyhow::{Result, ensure};
use ash::vk::{self, BufferUsageFlags as Usage};
use gpu_allocator::MemoryLocation;

use super::commands::Commands;
use super::descriptors::{DescriptorSet, Layouts};
use super::device::{Device, Owned};
use super::interface::PassBlock;
use super::memory::Buffer;
use super::pacing::Pacer;
use super::readback::{Layout, Readback};
use super::stream::Stream;
use crate::plan::{Plan, Tally};

pub struct Slot {
    /// First, so that dropping a slot waits for the device before anything else is freed.
    pub commands: Commands,
    pub frame_set: DescriptorSet,
    pub stream: Buffer,
    pub readback: Buffer,
    pub queries: Owned<vk::QueryPool>,
    pub pacer: Option<Pacer>,
    query_capacity: usize,
    counts: Vec<u64>,
}

impl Slot {
    pub fn new(device: &Arc<Device>, layouts: &Layouts) -> Result<Self> {
        Ok(Self {
            commands: Commands::new(device, "frame commands")?,
            frame_set: layouts.frame_set("frame data")?,
            stream: stream_buffer(device, 0)?,
            readback: readback_buffer(device, 0)?,
            queries: query_pool(device, 1)?,
            pacer: Pacer::new(device)?,
            query_capacity: 1,
            counts: Vec::new(),
        })
    }

    /// Starts recording, with the plan's data in place and room for its results.
    pub fn begin(&mut self, plan: &Plan, stream: &Stream, layout: &Layout) -> Result<()> {
        self.commands.begin()?;
        let device = self.commands.device();
        ensure!(
            stream.size() < 1 << 31,
            "one frame's lines and shadow volumes come to over 2 GB; simplify the model"
        );
        if self.stream.size < stream.size() {
            // The next frame will differ a little, so leave it room.
            self.stream = stream_buffer(device, (stream.size() + stream.size() / 4).min(1 << 31))?;
        }
        if self.readback.size < layout.size {
            // The next frame may read a larger area, and fresh memory is slow to touch.
            let whole =
                Layout::new(&Plan { read_area: plan.size.rect(), ..plan.clone() }, plan.keep.color);
            self.readback = readback_buffer(device, whole.size.max(layout.size))?;
        }
        stream.write(&mut self.stream);
        self.frame_set.point_at(&self.stream, &[size_of::<PassBlock>(), Stream::SEGMENT_RANGE]);

        self.pacer.iter().for_each(|pacer| pacer.reset(self.commands.raw));
        let tallies = plan.passes.iter().filter(|pass| pass.tally.is_some()).count();
        if self.query_capacity < tallies {
            (self.queries, self.query_capacity) = (query_pool(device, tallies)?, tallies);
        }
        self.counts.resize(tallies, 0);
        if tallies > 0 {
            // SAFETY: the buffer is recording, outside a render pass, and the pool has this many queries.
            unsafe {
                device.raw.cmd_reset_query_pool(self.commands.raw, *self.queries, 0, tallies as u32)
            };
        }
        Ok(())
    }

    /// Waits for the plan that was submitted.
    pub fn finish<'a>(
        &'a mut self,
        plan: &'a Plan,
        layout: Layout,
        earlier: &'a [(Tally, u64)],
    ) -> Result<Readback<'a>> {
        self.commands.wait()?;
        if !self.counts.is_empty() {
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: each of these queries has ended.
            unsafe {
                self.commands.device().raw.get_query_pool_results(
                    *self.queries,
                    0,
                    &mut self.counts,
                    flags,
                )
            }?;
        }
        Ok(Readback { plan, bytes: self.readback.bytes(), layout, earlier, counts: &self.counts })
    }
}

fn stream_buffer(device: &Arc<Device>, size: usize) -> Result<Buffer> {
    let usage = Usage::UNIFORM_BUFFER | Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER;
    Buffer::new(device, "frame data", size, usage, MemoryLocation::CpuToGpu)
}

fn readback_buffer(device: &Arc<Device>, size: usize) -> Result<Buffer> {
    Buffer::new(device, "frame read-back", size, Usage::TRANSFER_DST, MemoryLocation::GpuToCpu)
}

fn query_pool(device: &Arc<Device>, count: usize) -> Result<Owned<vk::QueryPool>> {
    let info = vk::QueryPoolCreateInfo::default()
        .query_type(vk::QueryType::OCCLUSION)
        .query_count(count as u32);
    // SAFETY: every graphics queue has occlusion queries.
    device.own("sample counts", unsafe { device.raw.create_query_pool(&info, None) })
}
