//! Work that the host takes off a CPU device. It changes a plan, and never its picture.

use anyhow::Result;

use crate::gpu::Gpu;
use crate::plan::Plan;

pub fn lighten(_plan: &mut Plan, _gpu: &mut Gpu) -> Result<()> {
    Ok(())
}
