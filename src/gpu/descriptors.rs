//! The three descriptor sets, by how often they change: the frame's data, a texture, a snapshot.

use std::sync::Arc;

use anyhow::Result;
use ash::vk::{self, DescriptorType};

use super::device::{Device, Owned};
use super::memory::{Buffer, Image};

pub const FRAME_SET: u32 = 0;
pub const TEXTURE_SET: u32 = 1;
pub const SNAPSHOT_SET: u32 = 2;

/// The pass block and the ribbons' segments. Dynamic offsets move both through one buffer.
const FRAME_BINDINGS: [DescriptorType; 2] = [DescriptorType::UNIFORM_BUFFER_DYNAMIC; 2];
const IMAGE_BINDINGS: [DescriptorType; 1] = [DescriptorType::COMBINED_IMAGE_SAMPLER];
const STORAGE_BINDINGS: [DescriptorType; 1] = [DescriptorType::STORAGE_BUFFER];

/// Every graphics pipeline has the same layout, so a set stays bound when the pipeline changes.
pub struct Layouts {
    pub pipeline: Owned<vk::PipelineLayout>,
    frame: Owned<vk::DescriptorSetLayout>,
    pub image: Owned<vk::DescriptorSetLayout>,
    pub storage: Owned<vk::DescriptorSetLayout>,
}

/// A set in a pool of its own, so that dropping it frees it.
pub struct DescriptorSet {
    pub raw: vk::DescriptorSet,
    types: &'static [DescriptorType],
    pool: Owned<vk::DescriptorPool>,
}

impl Layouts {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let stages = vk::ShaderStageFlags::VERTEX
            | vk::ShaderStageFlags::FRAGMENT
            | vk::ShaderStageFlags::COMPUTE;
        let set_layout = |name, types: &[DescriptorType]| {
            let binding = |(&kind, index)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(index)
                    .descriptor_type(kind)
                    .descriptor_count(1)
                    .stage_flags(stages)
            };
            let bindings: Vec<_> = types.iter().zip(0..).map(binding).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: `bindings` outlives the call.
            device.own(name, unsafe { device.raw.create_descriptor_set_layout(&info, None) })
        };
        let frame = set_layout("frame set", &FRAME_BINDINGS)?;
        let image = set_layout("image set", &IMAGE_BINDINGS)?;
        let sets = [*frame, *image, *image];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        // SAFETY: the set layouts are alive.
        let pipeline = device
            .own("pipeline layout", unsafe { device.raw.create_pipeline_layout(&info, None) })?;
        Ok(Self { pipeline, frame, image, storage: set_layout("storage set", &STORAGE_BINDINGS)? })
    }

    pub fn frame_set(&self, name: &str) -> Result<DescriptorSet> {
        DescriptorSet::new(name, &self.frame, &FRAME_BINDINGS)
    }

    pub fn storage_set(&self, name: &str) -> Result<DescriptorSet> {
        DescriptorSet::new(name, &self.storage, &STORAGE_BINDINGS)
    }

    pub fn image_set(
        &self,
        name: &str,
        image: &Image,
        sampler: vk::Sampler,
    ) -> Result<DescriptorSet> {
        let set = DescriptorSet::new(name, &self.image, &IMAGE_BINDINGS)?;
        let image_layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
        let info = [vk::DescriptorImageInfo { sampler, image_view: *image.view, image_layout }];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set.raw)
            .descriptor_type(IMAGE_BINDINGS[0])
            .image_info(&info);
        // SAFETY: the set is new, so no command buffer uses it.
        unsafe { self.image.device.raw.update_descriptor_sets(&[write], &[]) };
        Ok(set)
    }
}

impl DescriptorSet {
    fn new(
        name: &str,
        layout: &Owned<vk::DescriptorSetLayout>,
        types: &'static [DescriptorType],
    ) -> Result<Self> {
        let (device, layouts) = (&layout.device, [**layout]);
        let sizes: Vec<_> =
            types.iter().map(|&ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 }).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: the pool is made to hold exactly this set.
        unsafe {
            let pool = device.own(name, device.raw.create_descriptor_pool(&info, None))?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(*pool)
                .set_layouts(&layouts);
            Ok(Self { raw: device.raw.allocate_descriptor_sets(&info)?[0], types, pool })
        }
    }

    /// Points it at a buffer, with the range that each binding sees. The set must be idle.
    pub fn point_at(&mut self, buffer: &Buffer, ranges: &[usize]) {
        for ((binding, &kind), &range) in (0..).zip(self.types).zip(ranges) {
            let info =
                [vk::DescriptorBufferInfo { buffer: *buffer.raw, offset: 0, range: range as u64 }];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(self.raw)
                .dst_binding(binding)
                .descriptor_type(kind)
                .buffer_info(&info);
            // SAFETY: the fence of the set's last use has signalled, so nothing reads it.
            unsafe { self.pool.device.raw.update_descriptor_sets(&[write], &[]) };
        }
    }
}
