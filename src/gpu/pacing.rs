//! Keeps a CPU device's threads busy. lavapipe sorts triangles into bins until something makes it
//! flush, and only then starts to draw. A timestamp makes it flush, so one after every few thousand
//! triangles lets drawing overlap sorting, and keeps the bins small enough to stay in cache.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;
use ash::vk;

use super::device::{Device, Owned};

/// The most flushes in one plan.
const TIMESTAMPS: u32 = 256;

pub struct Pacer {
    pool: Owned<vk::QueryPool>,
    written: Cell<u32>,
    /// Triangles since the last timestamp.
    pending: Cell<usize>,
}

impl Pacer {
    /// How many triangles go between two flushes.
    pub const TRIANGLES: usize = 2048;

    /// `None` for a GPU.
    pub fn new(device: &Arc<Device>) -> Result<Option<Self>> {
        if !device.adapter.is_cpu()
            || device.adapter.limits.timestamp_compute_and_graphics == vk::FALSE
        {
            return Ok(None);
        }
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(TIMESTAMPS);
        // SAFETY: the device has timestamps.
        let pool = device
            .own("pacing timestamps", unsafe { device.raw.create_query_pool(&info, None) })?;
        Ok(Some(Self { pool, written: Cell::new(0), pending: Cell::new(0) }))
    }

    pub fn reset(&self, commands: vk::CommandBuffer) {
        self.pending.set(0);
        self.written.set(0);
        // SAFETY: the buffer is recording, outside a render pass, and the pool is idle.
        unsafe { self.pool.device.raw.cmd_reset_query_pool(commands, *self.pool, 0, TIMESTAMPS) };
    }

    pub fn after_draw(&self, commands: vk::CommandBuffer, triangles: usize) {
        self.pending.update(|pending| pending + triangles);
        if self.pending.get() >= Self::TRIANGLES && self.written.get() < TIMESTAMPS {
            let (device, stage) = (&self.pool.device.raw, vk::PipelineStageFlags::BOTTOM_OF_PIPE);
            // SAFETY: the buffer is recording, and this query has been reset and not yet written.
            unsafe { device.cmd_write_timestamp(commands, stage, *self.pool, self.written.get()) };
            self.written.update(|written| written + 1);
            self.pending.set(0);
        }
    }
}
