//! All that one frame in flight needs to itself. While the device runs one set, the host fills another.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use gpu_allocator::MemoryLocation;

use super::commands::Commands;
use super::descriptors::{DescriptorSet, Layouts};
use super::device::{Device, Owned};
use super::distances::Distances;
use super::fragment_list::FragmentList;
use super::interface::PassBlock;
use super::lavapipe::Pacer;
use super::memory::Buffer;
use super::readback::ReadbackLayout;
use super::submission::Submission;
use super::upload_buffer::UploadLayout;
use crate::error::{Doing, Result, ensure};

/// Dynamic offsets have 32 bits, and some drivers take them as signed.
const MAX_UPLOAD_BYTES: usize = 1 << 31;

pub struct FrameResources {
    /// First, so that dropping these waits for the device before anything else is freed.
    pub commands: Commands,
    pub frame_set: DescriptorSet,
    /// What the host writes for the device: uniform blocks, instances, lines and shadow volumes.
    pub upload: Buffer,
    /// What the device writes for the host: the finished images.
    pub readback: Buffer,
    /// Made for the first submission whose depth is lent.
    pub distances: Option<Distances>,
    pub fragments: FragmentList,
    /// One occlusion query for each pass that asks for one, in order.
    pub queries: Owned<vk::QueryPool>,
    query_capacity: u32,
    queries_in_use: u32,
    pub pacer: Pacer,
}

impl FrameResources {
    pub fn new(device: &Arc<Device>, layouts: &Layouts) -> Result<Self> {
        Ok(Self {
            commands: Commands::new(device, "frame commands")?,
            frame_set: layouts.frame_set("frame data")?,
            upload: upload_buffer(device, 0)?,
            readback: readback_buffer(device, 0)?,
            distances: None,
            fragments: FragmentList::new(device, 0)?,
            queries: query_pool(device, 1)?,
            query_capacity: 1,
            queries_in_use: 0,
            pacer: Pacer::new(device)?,
        })
    }

    /// Starts recording, with the plan's data in place and room for its results.
    pub fn begin(
        &mut self,
        Submission { plan, fragment_room, is_lent, .. }: &Submission,
        upload: &UploadLayout,
        readback: &ReadbackLayout,
    ) -> Result<()> {
        // This waits for the fence of the last use, after which the buffers may be written or replaced.
        self.commands.begin()?;
        let (device, commands) = (self.commands.device(), self.commands.raw);
        ensure!(
            upload.size() < MAX_UPLOAD_BYTES,
            Unsupported,
            "one frame's lines and shadow volumes come to over 2 GB; simplify the model"
        );
        if self.upload.size < upload.size() {
            // The next frame will differ a little, so leave it room.
            self.upload =
                upload_buffer(device, (upload.size() + upload.size() / 4).min(MAX_UPLOAD_BYTES))?;
        }
        if self.readback.size < readback.size {
            self.readback = readback_buffer(device, readback.size)?;
        }
        if let (true, Some(offset)) = (is_lent, readback.images.depth) {
            let distances = match &mut self.distances {
                Some(distances) => distances,
                none => none.insert(Distances::new(device)?),
            };
            distances.prepare(plan, &self.readback, offset)?;
        }
        upload.write(&mut self.upload);
        self.fragments.reset(device, *fragment_room)?;
        self.frame_set.point_at(&[
            (&self.upload, size_of::<PassBlock>()),
            (&self.upload, UploadLayout::SEGMENT_RANGE),
            (&self.fragments.buffer, self.fragments.range()),
        ]);

        self.queries_in_use =
            plan.passes().iter().filter(|pass| pass.query.is_some()).count() as u32;
        if self.query_capacity < self.queries_in_use {
            self.queries = query_pool(device, self.queries_in_use)?;
            self.query_capacity = self.queries_in_use;
        }
        if self.queries_in_use > 0 {
            // SAFETY: the buffer is recording, outside a render pass, and the pool has this many queries.
            unsafe {
                device.raw.cmd_reset_query_pool(commands, *self.queries, 0, self.queries_in_use)
            };
        }
        self.pacer.reset(commands);
        Ok(())
    }

    /// The samples that each query counted. Call it after the fence has signalled.
    pub fn query_results(&self) -> Result<Vec<u64>> {
        let mut counts = vec![0; self.queries_in_use as usize];
        if !counts.is_empty() {
            let (device, flags) = (
                &self.commands.device().raw,
                vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT,
            );
            // SAFETY: the submitted commands begin and end each of these queries.
            unsafe { device.get_query_pool_results(*self.queries, 0, &mut counts, flags) }
                .doing("reading the occlusion queries")?;
        }
        Ok(counts)
    }
}

fn upload_buffer(device: &Arc<Device>, size: usize) -> Result<Buffer> {
    let usage = Usage::UNIFORM_BUFFER | Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER;
    Buffer::new(device, "frame data", size, usage, MemoryLocation::CpuToGpu)
}

fn readback_buffer(device: &Arc<Device>, size: usize) -> Result<Buffer> {
    let usage = Usage::TRANSFER_DST | Usage::STORAGE_BUFFER;
    Buffer::new(device, "frame read-back", size, usage, MemoryLocation::GpuToCpu)
}

fn query_pool(device: &Arc<Device>, count: u32) -> Result<Owned<vk::QueryPool>> {
    let info =
        vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(count);
    // SAFETY: every graphics queue has occlusion queries.
    device.own("sample counts", unsafe { device.raw.create_query_pool(&info, None) })
}
