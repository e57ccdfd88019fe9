//! Runs a compute shader over the attachments of a finished plan, and waits for its answers. A multisampled image cannot be
//! copied to a buffer, so that is the only way for the host to learn of single samples.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ash::vk::{self, PipelineStageFlags as Stage};
use bytemuck::{Pod, cast_slice};
use gpu_allocator::MemoryLocation;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::gpu::commands::{Commands, Use};
use crate::gpu::compute::{ComputePipeline, ComputeProgram};
use crate::gpu::descriptors::{DescriptorSet, IMAGE_BINDINGS, set_layout};
use crate::gpu::device::{Device, Owned};
use crate::gpu::memory::{Buffer, Image, levels};

const BINDINGS: [vk::DescriptorType; 1] = [vk::DescriptorType::STORAGE_BUFFER];

/// The push constants: left, top and width.
pub type Area = [u32; 3];

pub(in crate::gpu) struct Compute {
    pub commands: Commands,
    pipelines: FxHashMap<ComputeProgram, ComputePipeline>,
    set: DescriptorSet,
    storage_layout: Owned<vk::DescriptorSetLayout>,
    /// Defined like that of the sets through which images are read, and so compatible with them.
    image_layout: Owned<vk::DescriptorSetLayout>,
    /// The shader writes its answers here, and may find its input here too.
    pub buffer: Buffer,
}

impl Compute {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let storage = set_layout(device, "storage set", &BINDINGS)?;
        Ok(Self {
            image_layout: set_layout(device, "image set", &IMAGE_BINDINGS)?,
            commands: Commands::new(device, "compute")?,
            pipelines: FxHashMap::default(),
            set: DescriptorSet::new("compute", &storage, &BINDINGS)?,
            storage_layout: storage,
            buffer: storage_buffer(device, 0)?,
        })
    }

    pub fn answers<T: Pod>(&self, count: usize) -> &[T] {
        cast_slice(&self.buffer.bytes()[..count * size_of::<T>()])
    }

    /// Makes room for the answers, and records barriers after which a compute shader may read the `images`.
    pub fn begin(&mut self, bytes: usize, images: &[&Image], last_use: Use) -> Result<()> {
        self.commands.begin()?;
        if self.buffer.size < bytes {
            self.buffer = storage_buffer(self.commands.device(), bytes.next_power_of_two())?;
        }
        self.set.point_at(&[(&self.buffer, bytes)]);
        let read = Use { stage: Stage::COMPUTE_SHADER, ..Use::SAMPLE };
        for image in images {
            self.commands.transition(*image.raw, levels(image.aspects, 0..1), last_use, read);
        }
        Ok(())
    }

    /// Dispatches these work groups, and waits for their answers.
    pub fn run(
        &mut self,
        program: ComputeProgram,
        inputs: &[&DescriptorSet],
        place: Area,
        groups: [u32; 2],
    ) -> Result<()> {
        let device = self.commands.device();
        let pipeline = match self.pipelines.entry(program) {
            Entry::Occupied(made) => made.into_mut(),
            Entry::Vacant(entry) => {
                let layouts = [&self.storage_layout, &self.image_layout, &self.image_layout];
                entry.insert(ComputePipeline::new(device, program, &layouts)?)
            }
        };
        let sets = [&[&self.set], inputs].concat();
        // SAFETY: `begin` has started the recording, and all that it names outlives the wait below.
        unsafe { pipeline.dispatch(&self.commands, &sets, cast_slice(&place), groups) };
        self.commands.submit(Default::default())?;
        self.commands.wait()
    }
}

fn storage_buffer(device: &Arc<Device>, size: usize) -> Result<Buffer> {
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
    Buffer::new(device, "compute", size, usage, MemoryLocation::GpuToCpu)
}
