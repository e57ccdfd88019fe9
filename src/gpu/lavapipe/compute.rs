//! Runs a compute shader over the attachments of a finished plan, and waits for its answers. A multisampled image cannot be
//! copied to a buffer, so that is the only way for the host to learn of single samples.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use bytemuck::{Pod, cast_slice};
use gpu_allocator::MemoryLocation;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::gpu::commands::{Commands, Use};
use crate::gpu::descriptors::{DescriptorSet, Layouts, set_layout};
use crate::gpu::device::{Device, Owned};
use crate::gpu::memory::{Buffer, Image, levels};
use crate::gpu::shaders::{Shader, spirv};

const BINDINGS: [vk::DescriptorType; 1] = [vk::DescriptorType::STORAGE_BUFFER];

/// The pixels that one work group takes, as in each of the shaders.
pub const GROUP: u32 = 64;

/// The push constants: left, top and width.
pub type Area = [u32; 3];

/// The file of a compute shader, and its specialization constants.
type Program = (&'static str, [u32; 2]);

pub(in crate::gpu) struct Compute {
    pub commands: Commands,
    pipelines: FxHashMap<Program, Owned<vk::Pipeline>>,
    layout: Owned<vk::PipelineLayout>,
    set: DescriptorSet,
    _storage: Owned<vk::DescriptorSetLayout>,
    /// The shader writes its answers here, and may find its input here too.
    pub buffer: Buffer,
}

impl Compute {
    pub fn new(device: &Arc<Device>, layouts: &Layouts) -> Result<Self> {
        let storage = set_layout(device, "storage set", &BINDINGS)?;
        let sets = [*storage, *layouts.image, *layouts.image];
        let area = [vk::PushConstantRange {
            stage_flags: vk::ShaderStageFlags::COMPUTE,
            offset: 0,
            size: size_of::<Area>() as u32,
        }];
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&area);
        // SAFETY: the set layouts are alive.
        let layout = unsafe { device.raw.create_pipeline_layout(&info, None) };
        Ok(Self {
            layout: device.own("compute", layout)?,
            commands: Commands::new(device, "compute")?,
            pipelines: FxHashMap::default(),
            set: DescriptorSet::new("compute", &storage, &BINDINGS)?,
            _storage: storage,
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
        program: Program,
        inputs: &[&DescriptorSet],
        place: Area,
        [columns, rows]: [u32; 2],
    ) -> Result<()> {
        let device = self.commands.device();
        let pipeline = match self.pipelines.entry(program) {
            Entry::Occupied(made) => **made.get(),
            Entry::Vacant(entry) => **entry.insert(create_pipeline(device, *self.layout, program)?),
        };
        let (commands, compute) = (self.commands.raw, vk::PipelineBindPoint::COMPUTE);
        let sets = Vec::from_iter([&self.set].iter().chain(inputs).map(|it| it.raw));
        // SAFETY: the buffer is recording, and all that it names outlives the wait below.
        unsafe {
            device.raw.cmd_bind_pipeline(commands, compute, pipeline);
            device.raw.cmd_bind_descriptor_sets(commands, compute, *self.layout, 0, &sets, &[]);
            device.raw.cmd_push_constants(
                commands,
                *self.layout,
                vk::ShaderStageFlags::COMPUTE,
                0,
                cast_slice(&place),
            );
            device.raw.cmd_dispatch(commands, columns, rows, 1);
        }
        let written = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);
        self.commands.memory_barrier(written, (Stage::HOST, Access::HOST_READ));
        self.commands.submit(Default::default())?;
        self.commands.wait()
    }
}

fn storage_buffer(device: &Arc<Device>, size: usize) -> Result<Buffer> {
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
    Buffer::new(device, "compute", size, usage, MemoryLocation::GpuToCpu)
}

fn create_pipeline(
    device: &Arc<Device>,
    layout: vk::PipelineLayout,
    (file, constants): Program,
) -> Result<Owned<vk::Pipeline>> {
    let name = "a compute pipeline";
    let code = spirv(file, &[]);
    let shader =
        Shader::new(device, name, vk::ShaderStageFlags::COMPUTE, code, cast_slice(&constants))?;
    let specialization = shader.specialization();
    let info = vk::ComputePipelineCreateInfo::default()
        .stage(shader.stage(&specialization))
        .layout(layout);
    // SAFETY: all that `info` points to outlives the call.
    let created =
        unsafe { device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
    device.own(name, created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error))
}
