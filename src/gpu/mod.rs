//! All of the Vulkan, and all of the `unsafe`. It records any [`Plan`], and knows no technique.
//!
//! Read it in this order: `instance`, `adapter`, `device`, `memory`, `target`, `render_pass`,
//! `pipeline`, `record`, `transfer`. [`Gpu::submit`] ties them together.

#![allow(unsafe_code)]

mod adapter;
mod commands;
mod descriptors;
mod device;
mod host;
mod instance;
mod interface;
mod memory;
mod meshes;
mod pacing;
mod pipeline;
mod pipeline_key;
mod readback;
mod record;
mod render_pass;
mod samples;
mod slot;
mod stream;
mod support;
mod target;
mod textures;
mod transfer;
#[cfg(feature = "window")]
pub mod window;

use std::sync::Arc;

use anyhow::Result;

pub use adapter::{Adapter, Feature};
pub use host::keep_freed_memory;
pub(crate) use host::one_thread_for_each_lavapipe;
pub use instance::Validation;
pub use readback::{Pixel, Readback};

use crate::geometry::Rect;
use crate::plan::{DepthFormat, Plan, Tally};
use commands::Commands;
use device::Device;
use instance::Instance;
use meshes::Meshes;
use pipeline::Pipelines;
use readback::Layout;
use record::Recorder;
use render_pass::Formats;
use samples::SampleReader;
use slot::Slot;
use stream::Stream;
use target::Target;
use textures::Textures;
use transfer::Copier;

/// The most sets of attachments that are kept. A frame with MSAA and every output uses three.
const MAX_TARGETS: usize = 6;

/// Which device to open, and how.
#[derive(Clone, Debug, Default)]
pub struct DeviceOptions {
    /// Its index, or part of its name. The default is the best real GPU, else lavapipe.
    pub device: Option<String>,
    /// Switches the Khronos layer on, with synchronization validation, and collects its messages.
    pub validation: Option<Validation>,
    /// Pretends that the device lacks these, to show what a lesser one would do.
    pub hidden_formats: Vec<DepthFormat>,
    /// Likewise.
    pub hidden_features: Vec<Feature>,
}

impl DeviceOptions {
    /// Every device that can draw.
    pub fn adapters(&self) -> Result<Vec<Adapter>> {
        Adapter::list(&*Instance::new(self.validation.clone(), &[])?, |_, _| true)
    }

    fn choose(&self, adapters: &[Adapter]) -> Result<Adapter> {
        let mut adapter = Adapter::choose(adapters, self.device.as_deref())?.clone();
        adapter.formats.retain(|format| !self.hidden_formats.contains(format));
        adapter.features.retain(|feature| !self.hidden_features.contains(feature));
        Ok(adapter)
    }
}

/// A device, with all that it keeps from frame to frame.
pub struct Gpu {
    idle: Vec<Slot>,
    uploads: Commands,
    sample_reader: Option<SampleReader>,
    /// What the earlier parts of an unfinished frame have counted.
    tallies: Vec<(Tally, u64)>,
    /// The most recently used comes last.
    targets: Vec<Target>,
    meshes: Meshes,
    textures: Textures,
    pipelines: Pipelines,
    device: Arc<Device>,
}

/// A plan that the device is running. Dropping it waits.
pub struct InFlight {
    slot: Slot,
    layout: Layout,
    earlier_tallies: Vec<(Tally, u64)>,
    /// It keeps its meshes and textures from being freed.
    pub plan: Plan,
}

impl Gpu {
    /// Opens a device with no surface and no swapchain.
    pub fn headless(options: &DeviceOptions) -> Result<Self> {
        let instance = Instance::new(options.validation.clone(), &[])?;
        let adapter = options.choose(&Adapter::list(&instance, |_, _| true)?)?;
        Self::new(Device::new(instance, adapter, &[])?)
    }

    /// Opens the same physical device once more. It gets an instance of its own too, because all of
    /// lavapipe's devices in one instance queue for the same rasterizer.
    pub fn sibling(&self) -> Result<Self> {
        let instance = Instance::new(self.device.instance.validation.clone(), &[])?;
        let adapters = Adapter::list(&instance, |_, _| true)?;
        let raw = Adapter::choose(&adapters, Some(&self.adapter().index.to_string()))?.raw;
        Self::new(Device::new(instance, Adapter { raw, ..self.adapter().clone() }, &[])?)
    }

    fn new(device: Arc<Device>) -> Result<Self> {
        Ok(Self {
            idle: Vec::new(),
            uploads: Commands::new(&device, "upload commands")?,
            sample_reader: None,
            tallies: Vec::new(),
            targets: Vec::new(),
            meshes: Meshes::default(),
            textures: Textures::new(),
            pipelines: Pipelines::new(&device)?,
            device,
        })
    }

    pub fn adapter(&self) -> &Adapter {
        &self.device.adapter
    }

    pub fn memory(&self) -> u64 {
        self.device
            .allocator
            .lock()
            .map_or(0, |allocator| allocator.generate_report().total_allocated_bytes)
    }

    /// Records a plan and queues it, without waiting. What it keeps is read back, though the picture
    /// only if `read_color`: a window shows that from where it is.
    pub fn submit(&mut self, plan: Plan, read_color: bool) -> Result<InFlight> {
        support::check(self.adapter(), &plan)?;
        self.meshes.upload_new(&plan, &mut self.uploads)?;
        self.textures.upload_new(&plan, &self.pipelines.layouts, &mut self.uploads)?;
        self.prepare_target(&plan)?;
        let target = self.targets.last().expect("it has just been prepared");

        let mut slot =
            self.idle.pop().map_or_else(|| Slot::new(&self.device, &self.pipelines.layouts), Ok)?;
        let (stream, layout) = (Stream::new(&plan), Layout::new(&plan, read_color));
        slot.begin(&plan, &stream, &layout)?;
        let mut copier = Copier {
            commands: &slot.commands,
            target,
            readback: *slot.readback.raw,
            layout,
            pixels: 0,
        };
        let mut recorder = Recorder {
            device: &self.device.raw,
            commands: &slot.commands,
            plan: &plan,
            target,
            pipelines: &mut self.pipelines,
            meshes: &self.meshes,
            textures: &self.textures,
            stream: &stream,
            stream_buffer: *slot.stream.raw,
            frame_set: slot.frame_set.raw,
            queries: *slot.queries,
            pacer: slot.pacer.as_ref(),
            bound: None,
            encoded: false,
        };
        recorder.record(&mut copier)?;
        copier.finish(plan.read_area);
        slot.commands.submit(Default::default())?;
        let mut earlier_tallies = std::mem::take(&mut self.tallies);
        earlier_tallies.retain(|_| plan.resume);
        Ok(InFlight { slot, layout, earlier_tallies, plan })
    }

    /// Waits for a plan, hands its results to `read`, and frees its slot for another.
    pub fn finish<T>(
        &mut self,
        mut in_flight: InFlight,
        read: impl FnOnce(&Readback) -> T,
    ) -> Result<T> {
        let readback =
            in_flight.slot.finish(&in_flight.plan, in_flight.layout, &in_flight.earlier_tallies)?;
        if in_flight.plan.unfinished {
            self.tallies = readback.tallies().collect();
        }
        let result = read(&readback);
        self.idle.push(in_flight.slot);
        Ok(result)
    }

    /// Submits a plan and waits for it.
    pub fn run<T>(&mut self, plan: Plan, read: impl FnOnce(&Readback) -> T) -> Result<T> {
        let in_flight = self.submit(plan, true)?;
        self.finish(in_flight, read)
    }

    /// The farthest depth in each pixel of `area`, as the last plan saved it in the latest snapshot.
    pub fn farthest_samples(&mut self, area: Rect, reversed: bool) -> Result<&[f32]> {
        let reader = match &mut self.sample_reader {
            Some(reader) => reader,
            none => none.insert(SampleReader::new(&self.device, &self.pipelines.layouts)?),
        };
        reader.farthest(self.targets.last().expect("a plan has run"), area, reversed)
    }

    /// Whether shaders can read depth in this format.
    pub fn can_sample(&self, format: DepthFormat) -> bool {
        self.device.can_sample(format.vk())
    }

    /// Puts the plan's attachments last in `targets`.
    fn prepare_target(&mut self, plan: &Plan) -> Result<()> {
        let formats = Formats::of(plan);
        let mut target = match self
            .targets
            .iter()
            .position(|target| target.size == plan.size && target.formats == formats)
        {
            Some(index) => self.targets.remove(index),
            None => {
                if self.targets.len() == MAX_TARGETS
                    || self.targets.iter().any(|target| target.size != plan.size)
                {
                    self.device.wait_idle();
                    self.targets.clear();
                }
                Target::new(&self.device, plan.size, formats)?
            }
        };
        // It goes back even after an error, since a frame in flight may be using it.
        let prepared = target.prepare(plan, &self.pipelines.layouts);
        self.targets.push(target);
        prepared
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
