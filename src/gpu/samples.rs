//! Multisampled depth cannot be copied to a buffer, so a compute shader reads it for the host. Only
//! the tuning for CPU devices needs that.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::{Context, Result};
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use bytemuck::cast_slice;
use gpu_allocator::MemoryLocation;
use rustc_hash::FxHashMap;

use super::commands::{Commands, Use};
use super::descriptors::{DescriptorSet, Layouts};
use super::device::{Device, Owned};
use super::interface::spirv;
use super::memory::{Buffer, levels};
use super::target::Target;
use crate::geometry::Rect;
use crate::plan::Snapshot;

/// The pixels of a row that one work group takes, as in `farthest.comp`.
const GROUP: u32 = 64;

/// The push constants: left, top and width.
type Area = [u32; 3];

pub struct SampleReader {
    commands: Commands,
    /// By the shader's two specialization constants.
    pipelines: FxHashMap<[u32; 2], Owned<vk::Pipeline>>,
    layout: Owned<vk::PipelineLayout>,
    set: DescriptorSet,
    depths: Buffer,
}

impl SampleReader {
    pub fn new(device: &Arc<Device>, layouts: &Layouts) -> Result<Self> {
        let sets = [*layouts.storage, *layouts.image];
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
            layout: device.own("sample reader", layout)?,
            commands: Commands::new(device, "sample reader")?,
            pipelines: FxHashMap::default(),
            set: layouts.storage_set("farthest samples")?,
            depths: depth_buffer(device, 0)?,
        })
    }

    /// The farthest depth in each pixel of `area`, from the latest snapshot of a finished plan.
    pub fn farthest(&mut self, target: &Target, area: Rect, reversed: bool) -> Result<&[f32]> {
        let (device, size) = (self.commands.device().clone(), area.size());
        let (snapshot_set, _) = target.snapshot_set.as_ref().context("depth was not saved")?;
        let pipeline = match self.pipelines.entry([target.formats.samples, reversed.into()]) {
            Entry::Occupied(made) => **made.get(),
            Entry::Vacant(entry) => {
                let made = create_pipeline(&device, *self.layout, entry.key())?;
                **entry.insert(made)
            }
        };
        let bytes = size.pixels() * size_of::<f32>();
        if self.depths.size < bytes {
            self.depths = depth_buffer(&device, target.size.pixels() * size_of::<f32>())?;
        }
        self.set.point_at(&self.depths, &[bytes]);

        self.commands.begin()?;
        let (commands, compute) = (self.commands.raw, vk::PipelineBindPoint::COMPUTE);
        // This changes no layout. The barrier after the copy named only the drawing stages, and this one
        // extends it to the compute shader's reads.
        let (snapshot, read) = (
            target.snapshot(Snapshot::Latest),
            Use { stage: Stage::COMPUTE_SHADER, ..Use::SAMPLE },
        );
        self.commands.transition(*snapshot.raw, levels(snapshot.aspects, 0..1), Use::SAMPLE, read);
        // The host's reads wait for the shader's writes.
        let written = [vk::MemoryBarrier::default()
            .src_access_mask(Access::SHADER_WRITE)
            .dst_access_mask(Access::HOST_READ)];
        let (sets, place): (_, Area) =
            ([self.set.raw, snapshot_set.raw], [area.left, area.top, size.width]);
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
            device.raw.cmd_pipeline_barrier(
                commands,
                Stage::COMPUTE_SHADER,
                Stage::HOST,
                Default::default(),
                &written,
                &[],
                &[],
            );
        }
        self.commands.submit(Default::default())?;
        self.commands.wait()?;
        Ok(cast_slice(&self.depths.bytes()[..bytes]))
    }
}

fn depth_buffer(device: &Arc<Device>, size: usize) -> Result<Buffer> {
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
    Buffer::new(device, "farthest samples", size, usage, MemoryLocation::GpuToCpu)
}

fn create_pipeline(
    device: &Arc<Device>,
    layout: vk::PipelineLayout,
    constants: &[u32; 2],
) -> Result<Owned<vk::Pipeline>> {
    let name = "the pipeline of the sample reader";
    let info = vk::ShaderModuleCreateInfo::default().code(spirv::FARTHEST_COMP[0]);
    // SAFETY: the code is what shaderc made.
    let module = device.own(name, unsafe { device.raw.create_shader_module(&info, None) })?;
    let entries =
        [0, 1].map(|id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 });
    let constants =
        vk::SpecializationInfo::default().map_entries(&entries).data(cast_slice(constants));
    let stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(vk::ShaderStageFlags::COMPUTE)
        .module(*module)
        .name(c"main")
        .specialization_info(&constants);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    // SAFETY: all that `info` points to outlives the call.
    let created =
        unsafe { device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
    device.own(name, created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error))
}
