//! What `gpu` does for the speed of a device that is a CPU, and above all for lavapipe, Mesa's driver
//! of that kind. None of it changes more than the rounding of a colour, with `--tuning off` none of it changes a Vulkan call, and a reader who wants to
//! learn Vulkan can pass it by. `profile.rs` says which device gets what.

mod compute;
pub mod host;
mod pacing;
mod resolve;
mod sample_summary;
pub(super) mod shared_pipelines;
pub mod srgb;

use std::time::Instant;

pub(super) use compute::Compute;
pub(super) use pacing::Pacer;
pub use pacing::TRIANGLES_PER_FLUSH;
pub(super) use resolve::usage_to_resolve;
pub use resolve::{MOST_PIXELS, Resolved};
pub use sample_summary::Question;

use super::descriptors::Layouts;
use super::device::Device;
use super::target::Target;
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
        self.with_compute(|compute, target, _| {
            sample_summary::read(compute, target, area, question)
        })
    }

    /// Whether [`Self::resolve_pixels`] works after a plan with these samples and this format.
    pub fn can_resolve_pixels(&self, samples: u32, format: DepthFormat) -> bool {
        self.adapter().formats.contains(&format)
            && !usage_to_resolve(&self.device, samples, format).is_empty()
    }

    /// Up to [`MOST_PIXELS`] pixels, by column and row, from the samples that the last submission has stored. That
    /// submission must have been waited for, and cannot be resumed afterwards. `reversed` tells how its depth runs.
    pub fn resolve_pixels(&mut self, places: &[[u16; 2]], reversed: bool) -> Result<&[Resolved]> {
        self.with_compute(|compute, target, layouts| {
            resolve::resolve(compute, target, places, reversed, layouts)
        })
    }

    fn with_compute<'a, T>(
        &'a mut self,
        read: impl FnOnce(&'a mut Compute, &Target, &Layouts) -> Result<T>,
    ) -> Result<T> {
        let (start, layouts) = (Instant::now(), &self.pipelines.layouts);
        let compute = match &mut self.compute {
            Some(compute) => compute,
            none => none.insert(Compute::new(&self.device)?),
        };
        let answers = read(compute, self.targets.last().expect("a plan has run"), layouts);
        self.time_in_driver += start.elapsed();
        answers
    }
}
