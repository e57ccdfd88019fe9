//! All of the Vulkan, and all of the `unsafe`. It runs any plan, and knows no technique.
//!
//! Read it in this order: `instance`, `adapter`, `device`, `memory`, `target`, `render_pass`,
//! `pipeline`, `record`, `transfer`. [`Gpu::submit`] ties them together. Leave `lavapipe` out at first.

#![allow(unsafe_code)]

mod adapter;
mod commands;
mod compute;
mod descriptors;
mod device;
mod distances;
mod dynamic_state;
mod fragment_list;
mod frame_resources;
mod given;
mod instance;
mod interface;
pub mod lavapipe;
mod loader_lock;
mod memory;
mod meshes;
mod pipeline;
mod pipeline_key;
mod profile;
mod readback;
mod record;
mod render_pass;
mod shaders;
mod shadow_map;
mod submission;
mod support;
mod target;
mod textures;
mod transfer;
mod upload_buffer;
#[cfg(feature = "window")]
pub mod window;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use adapter::{Adapter, DeviceOptions, Feature};
pub use distances::can_linearise;
pub use dynamic_state::DynamicState;
pub use given::{Cleared, Given};
pub use instance::Validation;
pub use pipeline::{DYNAMIC_STATE, FixedFunction};
pub use profile::{Profile, ShortCut, Tuning};
pub use readback::{Pixel, Readback};
pub use render_pass::ROW_DISTANCES;
pub use submission::{Aspects, AttachmentOps, Attachments, ColorTarget, GBuffer, Submission};

use crate::error::Result;
use crate::plan::Saved;
use commands::Commands;
use device::Device;
use frame_resources::FrameResources;
use instance::Instance;
use meshes::Meshes;
use pipeline::Pipelines;
use readback::ReadbackLayout;
use record::Recorder;
use target::Targets;
use textures::Textures;
use upload_buffer::UploadLayout;

/// A device, with all that it keeps from frame to frame.
pub struct Gpu {
    /// Those that no submission is using.
    idle: Vec<FrameResources>,
    uploads: Commands,
    compute: Option<lavapipe::Compute>,
    targets: Targets,
    /// The images that the last submission left filled, for one that resumes it.
    saved: Saved,
    meshes: Meshes,
    textures: Textures,
    pipelines: Pipelines,
    /// Spent so far in recording commands, in submitting them and in waiting for them.
    pub time_in_driver: Duration,
    device: Arc<Device>,
}

/// A submission that the device is running. Dropping it waits.
pub struct InFlight {
    resources: FrameResources,
    layout: ReadbackLayout,
    /// It keeps its meshes and textures from being freed.
    submission: Submission,
}

impl InFlight {
    /// See [`Submission::is_lent`].
    pub fn is_lent(&self) -> bool {
        self.submission.is_lent
    }
}

impl Gpu {
    /// Opens a device with no surface and no swapchain.
    pub fn headless(options: &DeviceOptions) -> Result<Self> {
        Self::headless_with(options, |_| ())
    }

    /// The same, for a test that wants to `adjust` the device's profile.
    pub fn headless_with(
        options: &DeviceOptions,
        adjust: impl FnOnce(&mut Profile),
    ) -> Result<Self> {
        let instance = Instance::new(options.validation.clone(), &[])?;
        let adapter = options.choose(&Adapter::list(&instance, |_, _| true)?)?;
        let mut profile = Profile::new(&adapter, options.tuning)?;
        adjust(&mut profile);
        Self::new(Device::new(instance, adapter, profile, &[])?)
    }

    fn new(device: Arc<Device>) -> Result<Self> {
        Ok(Self {
            idle: Vec::new(),
            uploads: Commands::new(&device, "upload commands")?,
            compute: None,
            targets: Targets::default(),
            saved: Saved::default(),
            meshes: Meshes::default(),
            textures: Textures::new(),
            pipelines: Pipelines::new(&device)?,
            time_in_driver: Duration::ZERO,
            device,
        })
    }

    pub fn adapter(&self) -> &Adapter {
        &self.device.adapter
    }

    pub fn profile(&self) -> &Profile {
        &self.device.profile
    }

    /// The bytes of device memory that it holds.
    pub fn memory(&self) -> u64 {
        let allocator = self.device.allocator.lock();
        allocator.map_or(0, |allocator| allocator.generate_report().total_allocated_bytes)
    }

    /// Records a submission's steps into a command buffer and queues it, without waiting.
    pub fn submit(&mut self, submission: Submission) -> Result<InFlight> {
        // Every `unsafe` block from here on relies on these two checks.
        let saved = submission.validate(self.saved)?;
        support::check(&self.device, &submission)?;

        // Make whatever this frame is the first to need: meshes, textures and attachments.
        let (plan, layouts) = (&submission.plan, &self.pipelines.layouts);
        self.meshes.upload_new(plan, &mut self.uploads)?;
        self.textures.upload_new(plan, layouts, &mut self.uploads)?;
        let render_passes = submission.render_passes();
        let target = self.targets.prepare(&submission, &render_passes, layouts)?;

        // Take a command buffer that is not in flight, and write the data that is new in this frame.
        let mut resources = match self.idle.pop() {
            Some(idle) => idle,
            None => FrameResources::new(&self.device, layouts)?,
        };
        let (upload, layout) = (UploadLayout::new(plan), ReadbackLayout::new(&submission));
        resources.begin(&submission, &upload, &layout)?;

        let start = Instant::now();
        let recorder = Recorder {
            device: &self.device.raw,
            commands: resources.commands.raw,
            resources: &resources,
            submission: &submission,
            upload: &upload,
            target,
            pipelines: &mut self.pipelines,
            meshes: &self.meshes,
            textures: &self.textures,
            progress: Default::default(),
        };
        recorder.record(&render_passes, &layout)?;
        resources.commands.submit(Default::default())?;
        self.time_in_driver += start.elapsed();
        self.saved = saved;
        Ok(InFlight { resources, layout, submission })
    }

    /// Waits for a submission's fence. Its results can be read until the next submission.
    pub fn wait(&mut self, in_flight: InFlight) -> Result<Readback<'_>> {
        let InFlight { mut resources, layout, submission } = in_flight;
        let counts = self.wait_for_fence(&mut resources)?;
        let resources = self.idle.push_mut(resources);
        Ok(Readback::new(Cow::Owned(submission), layout, resources, &counts))
    }

    /// The same, but the results stay where they are, whatever else is submitted. A later [`Self::wait`] returns at once, and
    /// frees their buffers for other submissions.
    pub fn wait_in_place<'a>(&mut self, in_flight: &'a mut InFlight) -> Result<Readback<'a>> {
        let InFlight { resources, layout, submission } = in_flight;
        let counts = self.wait_for_fence(resources)?;
        Ok(Readback::new(Cow::Borrowed(submission), *layout, resources, &counts))
    }

    /// Returns what the occlusion queries have counted.
    fn wait_for_fence(&mut self, resources: &mut FrameResources) -> Result<Vec<u64>> {
        let start = Instant::now();
        resources.commands.wait()?;
        let counts = resources.query_results();
        self.time_in_driver += start.elapsed();
        counts
    }

    /// Submits, and waits at once.
    pub fn run(&mut self, submission: Submission) -> Result<Readback<'_>> {
        let in_flight = self.submit(submission)?;
        self.wait(in_flight)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.device.wait_idle();
    }
}

#[cfg(test)]
mod tests {
    use ash::vk;

    use super::memory::Buffer;
    use super::*;

    #[test]
    fn validation_catches_two_writes_with_no_barrier_between_them() {
        let validation = Validation::default();
        let options = DeviceOptions { validation: Some(validation.clone()), ..Default::default() };
        let mut gpu = Gpu::headless(&options).unwrap();
        let (usage, location) =
            (vk::BufferUsageFlags::TRANSFER_DST, gpu_allocator::MemoryLocation::GpuOnly);
        let buffer = Buffer::new(&gpu.device, "planted hazard", 64, usage, location).unwrap();
        gpu.uploads.begin().unwrap();
        for value in [1, 2] {
            assert_eq!(validation.messages(), [""; 0]);
            // SAFETY: the buffer is alive, and the commands are never submitted.
            unsafe { gpu.device.raw.cmd_fill_buffer(gpu.uploads.raw, *buffer.raw, 0, 64, value) };
        }
        assert!(validation.messages().concat().contains("WRITE_AFTER_WRITE"));
    }
}
