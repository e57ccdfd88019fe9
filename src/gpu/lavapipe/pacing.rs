//! Keeps lavapipe's threads busy. It sorts triangles into bins until something makes it flush, and only
//! then starts to draw. A timestamp makes it flush, so one after every few thousand triangles lets
//! drawing overlap sorting, and keeps the bins small enough to stay in the cache.

use std::cell::Cell;
use std::sync::Arc;

use ash::vk;

use crate::error::Result;
use crate::gpu::ShortCut;
use crate::gpu::device::{Device, Owned};

/// The most flushes in one submission.
const TIMESTAMPS: u32 = 256;

/// How many triangles go between two flushes. A flush can only follow a draw, so the culling in
/// `tuning/` makes no draw much larger.
pub const TRIANGLES_PER_FLUSH: usize = 2048;

pub struct Pacer {
    /// `None` on a device that is not paced, for which the methods here do nothing.
    pool: Option<Owned<vk::QueryPool>>,
    written: Cell<u32>,
    /// Triangles since the last timestamp.
    pending: Cell<usize>,
}

impl Pacer {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let mut pacer = Self { pool: None, written: Cell::new(0), pending: Cell::new(0) };
        let has_timestamps = device.adapter.limits.timestamp_compute_and_graphics == vk::TRUE;
        if has_timestamps && device.profile.takes(ShortCut::Pacing) {
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(TIMESTAMPS);
            // SAFETY: the device has timestamps.
            pacer.pool =
                Some(device.own("pacing timestamps", unsafe {
                    device.raw.create_query_pool(&info, None)
                })?);
        }
        Ok(pacer)
    }

    pub fn reset(&self, commands: vk::CommandBuffer) {
        let Some(pool) = &self.pool else { return };
        self.pending.set(0);
        self.written.set(0);
        // SAFETY: the buffer is recording, outside a render pass, and the pool is idle.
        unsafe { pool.device.raw.cmd_reset_query_pool(commands, **pool, 0, TIMESTAMPS) };
    }

    pub fn after_draw(&self, commands: vk::CommandBuffer, triangles: usize) {
        let Some(pool) = &self.pool else { return };
        self.pending.update(|pending| pending + triangles);
        if self.pending.get() >= TRIANGLES_PER_FLUSH && self.written.get() < TIMESTAMPS {
            let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
            // SAFETY: the buffer is recording, and this query has been reset and not yet written.
            unsafe {
                pool.device.raw.cmd_write_timestamp(commands, stage, **pool, self.written.get())
            };
            self.written.update(|written| written + 1);
            self.pending.set(0);
        }
    }
}
