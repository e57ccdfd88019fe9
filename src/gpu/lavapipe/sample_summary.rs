//! Depth and stencil for the host to cull against, under MSAA. A multisampled image cannot be copied to a
//! buffer, so a compute shader reads the snapshot, and sums up each pixel's samples in one value.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use bytemuck::cast_slice;
use gpu_allocator::MemoryLocation;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::geometry::Rect;
use crate::gpu::commands::{Commands, Use};
use crate::gpu::descriptors::{DescriptorSet, Layouts, set_layout};
use crate::gpu::device::{Device, Owned};
use crate::gpu::memory::{Buffer, levels};
use crate::gpu::shaders::{Shader, spirv};
use crate::gpu::target::Target;

const BINDINGS: [vk::DescriptorType; 1] = [vk::DescriptorType::STORAGE_BUFFER];

/// The pixels of a row that one work group takes, as in both shaders.
const GROUP: u32 = 64;

/// The push constants: left, top and width.
type Area = [u32; 3];

/// What to find out about each pixel. Either answer takes four bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question {
    /// The depth of its farthest sample, as an `f32`: see `farthest_sample.comp`.
    FarthestDepth { reversed: bool },
    /// Whether no sample (0), some (1) or all (2) have one of these stencil bits: see `marked_samples.comp`.
    Marked { bits: u8 },
}

pub struct SampleSummary {
    commands: Commands,
    /// By the question and the number of samples.
    pipelines: FxHashMap<(Question, u32), Owned<vk::Pipeline>>,
    layout: Owned<vk::PipelineLayout>,
    set: DescriptorSet,
    _storage: Owned<vk::DescriptorSetLayout>,
    answers: Buffer,
}

impl SampleSummary {
    pub fn new(device: &Arc<Device>, layouts: &Layouts) -> Result<Self> {
        let storage = set_layout(device, "storage set", &BINDINGS)?;
        let sets = [*storage, *layouts.image];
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
            layout: device.own("sample summary", layout)?,
            commands: Commands::new(device, "sample summary")?,
            pipelines: FxHashMap::default(),
            set: DescriptorSet::new("sample summary", &storage, &BINDINGS)?,
            _storage: storage,
            answers: answer_buffer(device, 0)?,
        })
    }

    /// The answer for each pixel of `area`, from the snapshot of a finished plan.
    pub fn read(&mut self, target: &Target, area: Rect, question: Question) -> Result<&[u32]> {
        let (device, size) = (self.commands.device().clone(), area.size());
        let snapshot =
            target.snapshot.as_ref().expect("the last plan has copied depth to the snapshot");
        assert!(
            target.spec.samples > 1 && target.spec.size.rect().contains(area) && !area.is_empty()
        );
        let pipeline = match self.pipelines.entry((question, target.spec.samples)) {
            Entry::Occupied(made) => **made.get(),
            Entry::Vacant(entry) => {
                let made = create_pipeline(&device, *self.layout, *entry.key())?;
                **entry.insert(made)
            }
        };
        let bytes = size.pixels() * size_of::<u32>();
        if self.answers.size < bytes {
            self.answers = answer_buffer(&device, target.spec.size.pixels() * size_of::<u32>())?;
        }
        self.set.point_at(&[(&self.answers, bytes)]);

        self.commands.begin()?;
        let (commands, compute) = (self.commands.raw, vk::PipelineBindPoint::COMPUTE);
        // This changes no layout. The barrier after the copy named only the drawing stages, and this one
        // extends it to the compute shader's reads.
        let (image, read) = (&snapshot.image, Use { stage: Stage::COMPUTE_SHADER, ..Use::SAMPLE });
        self.commands.transition(*image.raw, levels(image.aspects, 0..1), Use::SAMPLE, read);
        let input = match question {
            Question::FarthestDepth { .. } => &snapshot.set,
            Question::Marked { .. } => {
                snapshot.stencil_set().expect("a plan that marks has stencil")
            }
        };
        let (sets, place): (_, Area) =
            ([self.set.raw, input.raw], [area.left, area.top, size.width]);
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
            device.raw.cmd_dispatch(commands, size.width.div_ceil(GROUP), size.height, 1);
        }
        let written = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);
        self.commands.memory_barrier(written, (Stage::HOST, Access::HOST_READ));
        self.commands.submit(Default::default())?;
        self.commands.wait()?;
        Ok(cast_slice(&self.answers.bytes()[..bytes]))
    }
}

fn answer_buffer(device: &Arc<Device>, size: usize) -> Result<Buffer> {
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
    Buffer::new(device, "sample summary", size, usage, MemoryLocation::GpuToCpu)
}

fn create_pipeline(
    device: &Arc<Device>,
    layout: vk::PipelineLayout,
    (question, samples): (Question, u32),
) -> Result<Owned<vk::Pipeline>> {
    let name = "the pipeline of a sample summary";
    let (code, constants) = match question {
        Question::FarthestDepth { reversed } => {
            (spirv("farthest_sample.comp", &[]), [samples, reversed.into()])
        }
        Question::Marked { bits } => (spirv("marked_samples.comp", &[]), [samples, bits.into()]),
    };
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
