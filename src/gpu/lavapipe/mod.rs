//! What `gpu` does for the speed of a device that is a CPU, and above all for lavapipe, Mesa's driver
//! of that kind. None of it changes a picture, with `--tuning off` none of it changes a Vulkan call, and a reader who wants to
//! learn Vulkan can pass it by. `profile.rs` says which device gets what.

pub mod host;
mod pacing;
mod sample_summary;
pub(super) mod shared_pipelines;
pub mod srgb;

use std::time::Instant;

pub(super) use pacing::Pacer;
pub use pacing::TRIANGLES_PER_FLUSH;
pub use sample_summary::Question;
pub(super) use sample_summary::SampleSummary;

use super::device::Device;
use super::{Adapter, Gpu, Instance};
use crate::error::Result;
use crate::geometry::Rect;
use crate::plan::DepthFormat;

impl Gpu {
    /// Opens the same physical device once more, for another worker of a batch. It gets an instance of
    /// its own too, because all of lavapipe's devices in one instance queue for the same rasterizer.
    pub fn sibling(&self) -> Result<Self> {
        let instance = Instance::new(self.device.instance.validation.clone(), &[])?;
        let adapters = Adapter::list(&instance, |_, _| true)?;
        let raw = Adapter::choose(&adapters, Some(&self.adapter().index.to_string()))?.raw;
        let adapter = Adapter { raw, ..self.adapter().clone() };
        Self::new(Device::new(instance, adapter, self.profile().clone(), &[])?)
    }

    /// Whether [`Self::sample_summary`] works in this format.
    pub fn can_sample(&self, format: DepthFormat) -> bool {
        self.device.can_sample(format.vk())
    }

    /// Answers a question about the samples of each pixel of `area`, from the snapshot that the last
    /// submission made. That submission must have been waited for.
    pub fn sample_summary(&mut self, area: Rect, question: Question) -> Result<&[u32]> {
        let reader = match &mut self.sample_summary {
            Some(reader) => reader,
            none => none.insert(SampleSummary::new(&self.device, &self.pipelines.layouts)?),
        };
        let start = Instant::now();
        let answers = reader.read(self.targets.last().expect("a plan has run"), area, question);
        self.time_in_driver += start.elapsed();
        answers
    }
}
