//! The four descriptor sets, which is as many as every device can bind: the frame's data, a mesh's texture,
//! the snapshot of depth or the shadow map, and one more image: a mesh's emission, or what a dilation reads.

use std::sync::Arc;

use ash::vk::{self, DescriptorType};

use super::device::{Device, Owned};
use super::memory::Buffer;
use crate::error::Result;

pub const FRAME_SET: u32 = 0;
pub const TEXTURE_SET: u32 = 1;
pub const SNAPSHOT_SET: u32 = 2;
/// No pass reads both the snapshot and the shadow map.
pub const SHADOW_MAP_SET: u32 = SNAPSHOT_SET;
pub const DILATION_SET: u32 = 3;
/// No pass draws both a mesh and a dilation, so the two can share a number.
pub const EMISSION_SET: u32 = DILATION_SET;

/// The pass block and the ribbons' segments. Dynamic offsets move both through one buffer. The third
/// is the fragment list.
const FRAME_BINDINGS: [DescriptorType; 3] = [
    DescriptorType::UNIFORM_BUFFER_DYNAMIC,
    DescriptorType::UNIFORM_BUFFER_DYNAMIC,
    DescriptorType::STORAGE_BUFFER,
];
pub const IMAGE_BINDINGS: [DescriptorType; 1] = [DescriptorType::COMBINED_IMAGE_SAMPLER];

/// Every graphics pipeline has the same layout, so a set stays bound when the pipeline changes.
pub struct Layouts {
    pub pipeline: Owned<vk::PipelineLayout>,
    frame: Owned<vk::DescriptorSetLayout>,
    pub image: Owned<vk::DescriptorSetLayout>,
    /// For `texelFetch`, which needs a sampler but ignores its filters.
    pub texel_sampler: Owned<vk::Sampler>,
}

/// A set in a pool of its own, so that dropping it frees it.
pub struct DescriptorSet {
    pub raw: vk::DescriptorSet,
    types: &'static [DescriptorType],
    pool: Owned<vk::DescriptorPool>,
}

impl Layouts {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let frame = set_layout(device, "frame set", &FRAME_BINDINGS)?;
        let image = set_layout(device, "image set", &IMAGE_BINDINGS)?;
        let sets = [*frame, *image, *image, *image];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        // SAFETY: the set layouts are alive.
        let pipeline = device
            .own("pipeline layout", unsafe { device.raw.create_pipeline_layout(&info, None) })?;
        // SAFETY: the defaults are valid.
        let sampler = unsafe { device.raw.create_sampler(&Default::default(), None) };
        Ok(Self { pipeline, frame, image, texel_sampler: device.own("texel sampler", sampler)? })
    }

    pub fn frame_set(&self, name: &str) -> Result<DescriptorSet> {
        DescriptorSet::new(name, &self.frame, &FRAME_BINDINGS)
    }

    pub fn image_set(
        &self,
        name: &str,
        image_view: vk::ImageView,
        sampler: vk::Sampler,
    ) -> Result<DescriptorSet> {
        let set = DescriptorSet::new(name, &self.image, &IMAGE_BINDINGS)?;
        let image_layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
        let info = [vk::DescriptorImageInfo { sampler, image_view, image_layout }];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set.raw)
            .descriptor_type(IMAGE_BINDINGS[0])
            .image_info(&info);
        // SAFETY: the set is new, so no command buffer uses it.
        unsafe { self.image.device.raw.update_descriptor_sets(&[write], &[]) };
        Ok(set)
    }
}

/// One descriptor of each of these types, at the bindings 0, 1 and so on.
pub fn set_layout(
    device: &Arc<Device>,
    name: &str,
    types: &[DescriptorType],
) -> Result<Owned<vk::DescriptorSetLayout>> {
    let stages = vk::ShaderStageFlags::VERTEX
        | vk::ShaderStageFlags::FRAGMENT
        | vk::ShaderStageFlags::COMPUTE;
    let binding = |(index, &kind)| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(index)
            .descriptor_type(kind)
            .descriptor_count(1)
            .stage_flags(stages)
    };
    let bindings: Vec<_> = (0..).zip(types).map(binding).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: `bindings` outlives the call.
    device.own(name, unsafe { device.raw.create_descriptor_set_layout(&info, None) })
}

impl DescriptorSet {
    /// `types` are those that the layout was made with.
    pub fn new(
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

    /// Points each binding at a buffer, with the range that it sees. The set must be idle.
    pub fn point_at(&mut self, buffers: &[(&Buffer, usize)]) {
        for ((binding, &kind), &(buffer, range)) in (0..).zip(self.types).zip(buffers) {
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
