//! A command buffer with the fence that says when it has run, and the barriers that it records.

use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
use gpu_allocator::MemoryLocation;

use super::device::{Device, Owned};
use super::memory::Buffer;
use crate::error::{Doing, Result, ensure};

pub struct Commands {
    pub raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    fence: Owned<vk::Fence>,
    /// The last command writes a 1 here. A lost device may signal the fence without having run any.
    receipt: Buffer,
    pending: bool,
}

impl Commands {
    pub fn new(device: &Arc<Device>, name: &str) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(device.adapter.queue_family);
        let receipt = Buffer::new(
            device,
            name,
            4,
            vk::BufferUsageFlags::TRANSFER_DST,
            MemoryLocation::GpuToCpu,
        )?;
        // SAFETY: plain creation. The pool frees its buffer when it is destroyed.
        unsafe {
            let pool = device.own(name, device.raw.create_command_pool(&info, None))?;
            let fence = device.own(name, device.raw.create_fence(&Default::default(), None))?;
            let buffer = vk::CommandBufferAllocateInfo::default()
                .command_pool(*pool)
                .command_buffer_count(1);
            Ok(Self {
                raw: device.raw.allocate_command_buffers(&buffer)?[0],
                pool,
                fence,
                receipt,
                pending: false,
            })
        }
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.pool.device
    }

    /// Waits for the last use, and starts recording afresh.
    pub fn begin(&mut self) -> Result<()> {
        self.wait()?;
        let (device, info) = (&self.device().raw, vk::CommandBufferBeginInfo::default());
        // SAFETY: the fence has signalled, so the device is done with the pool.
        unsafe {
            device.reset_command_pool(*self.pool, vk::CommandPoolResetFlags::empty())?;
            Ok(device.begin_command_buffer(
                self.raw,
                &info.flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT),
            )?)
        }
    }

    /// Ends the recording and queues it. `info` holds its semaphores, if it has any.
    pub fn submit(&mut self, info: vk::SubmitInfo) -> Result<()> {
        self.ask_for_receipt();
        let (device, buffers) = (self.device(), [self.raw]);
        // SAFETY: the buffer is recording, and the fence is not in use since `begin` waited for it.
        unsafe {
            device.raw.end_command_buffer(self.raw).doing("recording commands")?;
            device.raw.reset_fences(&[*self.fence])?;
            device
                .raw
                .queue_submit(device.queue, &[info.command_buffers(&buffers)], *self.fence)
                .doing("submitting commands")?;
        }
        self.pending = true;
        Ok(())
    }

    fn ask_for_receipt(&mut self) {
        self.receipt.write(0, &[0; 4]);
        let device = &self.device().raw;
        // SAFETY: the buffer is recording, outside a render pass, and the receipt outlives the wait for it.
        unsafe {
            // This barrier only holds the write back until every earlier command has finished.
            device.cmd_pipeline_barrier(
                self.raw,
                Stage::ALL_COMMANDS,
                Stage::TRANSFER,
                Default::default(),
                &[],
                &[],
                &[],
            );
            device.cmd_fill_buffer(self.raw, *self.receipt.raw, 0, 4, 1);
        }
        self.after_copies(Stage::HOST, Access::HOST_READ);
    }

    /// Returns once the device has run what was submitted.
    pub fn wait(&mut self) -> Result<()> {
        if std::mem::take(&mut self.pending) {
            // SAFETY: the fence was submitted, so it will signal or the device will be lost.
            unsafe { self.device().raw.wait_for_fences(&[*self.fence], true, u64::MAX) }
                .doing("waiting for the device")?;
            ensure!(
                self.receipt.bytes()[..4] != [0; 4],
                Device,
                "the device was lost before it finished a frame; try again, or choose another with --device"
            );
        }
        Ok(())
    }

    /// Makes one use of an image finish before the next begins, and changes its layout between them.
    pub fn transition(
        &self,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
        from: Use,
        to: Use,
    ) {
        let barrier = vk::ImageMemoryBarrier::default()
            .image(image)
            .subresource_range(range)
            .src_access_mask(from.access)
            .dst_access_mask(to.access)
            .old_layout(from.layout)
            .new_layout(to.layout)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED);
        // SAFETY: the buffer is recording, outside a render pass.
        unsafe {
            self.device().raw.cmd_pipeline_barrier(
                self.raw,
                from.stage,
                to.stage,
                Default::default(),
                &[],
                &[],
                &[barrier],
            )
        }
    }

    /// Makes what copies wrote to buffers visible to a later reader.
    pub fn after_copies(&self, stage: Stage, access: Access) {
        self.memory_barrier((Stage::TRANSFER, Access::TRANSFER_WRITE), (stage, access));
    }

    /// Makes what one stage wrote to buffers visible to a later reader.
    pub fn memory_barrier(&self, writer: (Stage, Access), reader: (Stage, Access)) {
        let barrier =
            vk::MemoryBarrier::default().src_access_mask(writer.1).dst_access_mask(reader.1);
        let (device, flags) = (&self.device().raw, vk::DependencyFlags::empty());
        // SAFETY: the buffer is recording, outside a render pass.
        unsafe {
            device.cmd_pipeline_barrier(self.raw, writer.0, reader.0, flags, &[barrier], &[], &[])
        }
    }
}

/// Whatever holds `Commands` lists them first, so that its other fields outlive the work.
impl Drop for Commands {
    fn drop(&mut self) {
        // A lost device runs nothing more, so an error is as good as the signal.
        let _ = self.wait();
    }
}

/// One side of a barrier.
#[derive(Clone, Copy)]
pub struct Use {
    pub stage: Stage,
    pub access: Access,
    pub layout: Layout,
}

impl Use {
    pub const NEW: Self =
        Self { stage: Stage::TOP_OF_PIPE, access: Access::empty(), layout: Layout::UNDEFINED };
    pub const COPY_FROM: Self = Self {
        stage: Stage::TRANSFER,
        access: Access::TRANSFER_READ,
        layout: Layout::TRANSFER_SRC_OPTIMAL,
    };
    pub const COPY_TO: Self = Self {
        stage: Stage::TRANSFER,
        access: Access::TRANSFER_WRITE,
        layout: Layout::TRANSFER_DST_OPTIMAL,
    };
    pub const DEPTH_ATTACHMENT: Self = Self {
        stage: Stage::from_raw(
            Stage::EARLY_FRAGMENT_TESTS.as_raw() | Stage::LATE_FRAGMENT_TESTS.as_raw(),
        ),
        access: Access::from_raw(
            Access::DEPTH_STENCIL_ATTACHMENT_READ.as_raw()
                | Access::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw(),
        ),
        layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    };
    pub const SAMPLE: Self = Self {
        stage: Stage::from_raw(Stage::VERTEX_SHADER.as_raw() | Stage::FRAGMENT_SHADER.as_raw()),
        access: Access::SHADER_READ,
        layout: Layout::SHADER_READ_ONLY_OPTIMAL,
    };

    /// After this use, with the contents no longer wanted.
    pub const fn discarded(self) -> Self {
        Self { layout: Layout::UNDEFINED, ..self }
    }
}

#[cfg(test)]
mod tests {
    use crate::error::Error;
    use crate::gpu::Gpu;

    #[test]
    fn a_fence_that_signals_although_no_command_ran_is_a_lost_device() {
        let mut gpu = Gpu::headless(&Default::default()).unwrap();
        let commands = &mut gpu.uploads;
        commands.begin().unwrap();
        commands.submit(Default::default()).unwrap();
        commands.wait().unwrap();
        // This is what such a device leaves after a submission.
        commands.receipt.write(0, &[0; 4]);
        commands.pending = true;
        assert!(matches!(commands.wait(), Err(Error::Device(_))));
    }
}
