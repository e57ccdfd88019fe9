//! What the host reads of a multisampled image: depth and stencil to cull against, and the colours of single pixels. Such an
//! image cannot be copied to a buffer, so a compute shader reads it, and sums up each pixel's samples in one value.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use bytemuck::{Pod, Zeroable, cast_slice};
use gpu_allocator::MemoryLocation;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::geometry::Rect;
use crate::gpu::ShortCut;
use crate::gpu::commands::{Commands, Use};
use crate::gpu::descriptors::{DescriptorSet, Layouts, set_layout};
use crate::gpu::device::{Device, Owned};
use crate::gpu::memory::{Buffer, Image, levels};
use crate::gpu::shaders::{Shader, spirv};
use crate::gpu::target::{Target, TargetSpec};
use crate::plan::DepthFormat;

const BINDINGS: [vk::DescriptorType; 1] = [vk::DescriptorType::STORAGE_BUFFER];

/// The pixels that one work group takes, as in each of the shaders.
const GROUP: u32 = 64;

/// The most pixels that are resolved at once. Every device allows a storage buffer of 2^27 bytes.
pub const MOST_PIXELS: usize = 1 << 24;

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

/// The file of a compute shader, and its specialization constants.
type Program = (&'static str, [u32; 2]);

/// What [`SampleSummary::resolve`] tells of a pixel.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Resolved {
    pub color: [u8; 4],
    pub farthest_depth: f32,
}

/// What the colour and the depth of a target must allow besides, if single pixels of it may be resolved.
pub fn usage_to_resolve(device: &Device, samples: u32, depth: DepthFormat) -> vk::ImageUsageFlags {
    // Every device can sample images of four samples.
    let is_possible =
        (samples, depth) == (4, DepthFormat::D32) && device.profile.takes(ShortCut::AdaptiveMsaa);
    match is_possible && device.can_sample(depth.vk()) {
        true => vk::ImageUsageFlags::SAMPLED,
        false => vk::ImageUsageFlags::empty(),
    }
}

pub struct SampleSummary {
    commands: Commands,
    pipelines: FxHashMap<Program, Owned<vk::Pipeline>>,
    layout: Owned<vk::PipelineLayout>,
    set: DescriptorSet,
    _storage: Owned<vk::DescriptorSetLayout>,
    answers: Buffer,
}

impl SampleSummary {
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
        let (size, samples) = (area.size(), target.spec.samples);
        let snapshot =
            target.snapshot.as_ref().expect("the last plan has copied depth to the snapshot");
        assert!(samples > 1 && target.spec.size.rect().contains(area) && !area.is_empty());
        let (program, input) = match question {
            Question::FarthestDepth { reversed } => {
                (("farthest_sample.comp", [samples, reversed.into()]), &snapshot.set)
            }
            Question::Marked { bits } => {
                let stencil = snapshot.stencil_set().expect("a plan that marks has stencil");
                (("marked_samples.comp", [samples, bits.into()]), stencil)
            }
        };
        // The barrier after the copy named only the drawing stages. This one extends it to the compute shader.
        self.begin(size.pixels() * size_of::<u32>(), &[&snapshot.image], Use::SAMPLE)?;
        let groups = [size.width.div_ceil(GROUP), size.height];
        self.run(program, &[input], [area.left, area.top, size.width], groups)?;
        Ok(self.answers(size.pixels()))
    }

    /// The pixel at each of these columns and rows, from the samples that a finished plan has stored.
    pub fn resolve(
        &mut self,
        target: &Target,
        places: &[[u16; 2]],
        reversed: bool,
        layouts: &Layouts,
    ) -> Result<&[Resolved]> {
        let (images, TargetSpec { size, samples, depth, .. }) =
            ([&target.colors[0], &target.depth], target.spec);
        let is_inside =
            |&[x, y]: &[u16; 2]| u32::from(x) < size.width && u32::from(y) < size.height;
        assert!(!usage_to_resolve(self.commands.device(), samples, depth).is_empty());
        assert!(places.len() <= MOST_PIXELS && places.iter().all(is_inside));
        let [picture, depths] =
            images.map(|it| layouts.image_set("samples", *it.view, *layouts.texel_sampler));

        // Every device can dispatch 65,535 work groups in a row. The last are filled up with the image's first pixel.
        let groups = (places.len() as u32).div_ceil(GROUP).max(1);
        let rows = groups.div_ceil(65_535);
        let columns = groups.div_ceil(rows);
        let mut entries = Vec::from_iter(places.iter().map(|&place| [place, [0; 2]]));
        entries.resize((rows * columns * GROUP) as usize, Default::default());
        // The render pass has left both images ready to be copied.
        self.begin(size_of_val(&entries[..]), &images, Use::COPY_FROM)?;
        self.answers.write(0, cast_slice(&entries));
        let program = ("resolve_pixels.comp", [samples, reversed.into()]);
        self.run(program, &[&picture?, &depths?], Area::default(), [columns, rows])?;
        Ok(self.answers(places.len()))
    }

    fn answers<T: Pod>(&self, count: usize) -> &[T] {
        cast_slice(&self.answers.bytes()[..count * size_of::<T>()])
    }

    /// Makes room for the answers, and records barriers after which a compute shader may read the `images`.
    fn begin(&mut self, bytes: usize, images: &[&Image], last_use: Use) -> Result<()> {
        self.commands.begin()?;
        if self.answers.size < bytes {
            self.answers = answer_buffer(self.commands.device(), bytes.next_power_of_two())?;
        }
        self.set.point_at(&[(&self.answers, bytes)]);
        let read = Use { stage: Stage::COMPUTE_SHADER, ..Use::SAMPLE };
        for image in images {
            self.commands.transition(*image.raw, levels(image.aspects, 0..1), last_use, read);
        }
        Ok(())
    }

    /// Dispatches these work groups, and waits for their answers.
    fn run(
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

fn answer_buffer(device: &Arc<Device>, size: usize) -> Result<Buffer> {
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
    Buffer::new(device, "sample summary", size, usage, MemoryLocation::GpuToCpu)
}

fn create_pipeline(
    device: &Arc<Device>,
    layout: vk::PipelineLayout,
    (file, constants): Program,
) -> Result<Owned<vk::Pipeline>> {
    let name = "the pipeline of a sample summary";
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
