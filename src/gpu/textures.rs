//! Mipmapped textures in device memory, kept for as long as their images are.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Weak};

use ash::vk::{self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
use gpu_allocator::MemoryLocation;

use super::commands::{Commands, Use};
use super::descriptors::{DescriptorSet, Layouts};
use super::device::Owned;
use super::memory::{Buffer, Image, ImageSpec, extent, level, levels};
use crate::error::{Result, ensure};
use crate::geometry::{Filter, Sampler, Size, Texture, Wrap};
use crate::plan::Plan;

pub struct Textures {
    /// By address, which the `Weak` keeps from being used again.
    uploaded: HashMap<usize, (DescriptorSet, Image, Weak<Texture>)>,
    /// Devices may allow as few as 4,000 samplers, so textures share them.
    samplers: HashMap<Sampler, Owned<vk::Sampler>>,
    /// `material.frag` names a texture even where it reads none, so one must be bound.
    blank: Arc<Texture>,
}

impl Textures {
    pub fn new() -> Self {
        let blank = Arc::new(Texture::new(image::RgbaImage::new(1, 1)));
        Self { uploaded: HashMap::new(), samplers: HashMap::new(), blank }
    }

    pub fn set(&self, texture: Option<&Arc<Texture>>) -> vk::DescriptorSet {
        self.uploaded[&Arc::as_ptr(texture.unwrap_or(&self.blank)).addr()].0.raw
    }

    pub fn upload_new(
        &mut self,
        plan: &Plan,
        layouts: &Layouts,
        commands: &mut Commands,
    ) -> Result<()> {
        // A frame in flight holds its plan, so no texture that it reads is freed here.
        self.uploaded.retain(|_, (_, _, source)| source.strong_count() > 0);
        let blank = self.blank.clone();
        for texture in plan.mesh_draws().flat_map(|draw| draw.material.textures()).chain([&blank]) {
            let address = Arc::as_ptr(texture).addr();
            if !self.uploaded.contains_key(&address) {
                let image = upload(&texture.image, commands)?;
                let set = layouts.image_set(
                    "texture",
                    *image.view,
                    self.sampler(texture.sampler, commands)?,
                )?;
                self.uploaded.insert(address, (set, image, Arc::downgrade(texture)));
            }
        }
        Ok(())
    }

    fn sampler(&mut self, wanted: Sampler, commands: &Commands) -> Result<vk::Sampler> {
        if let Entry::Vacant(vacant) = self.samplers.entry(wanted) {
            let [u, v] = wanted.wrap.map(|wrap| match wrap {
                Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
                Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
                Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            });
            let [magnify, minify] = [wanted.magnify, wanted.minify].map(|filter| match filter {
                Filter::Linear => vk::Filter::LINEAR,
                Filter::Nearest => vk::Filter::NEAREST,
            });
            // A limit of 0 would always choose the filter for magnifying. Below a half, NEAREST keeps to level 0.
            let (mipmap_mode, max_lod) = match wanted.minify {
                Filter::Linear => (vk::SamplerMipmapMode::LINEAR, vk::LOD_CLAMP_NONE),
                Filter::Nearest => (vk::SamplerMipmapMode::NEAREST, 0.25),
            };
            let info = vk::SamplerCreateInfo::default()
                .mag_filter(magnify)
                .min_filter(minify)
                .mipmap_mode(mipmap_mode)
                .address_mode_u(u)
                .address_mode_v(v)
                .max_lod(max_lod);
            let device = commands.device();
            // SAFETY: it uses no optional feature.
            let sampler =
                device.own("texture sampler", unsafe { device.raw.create_sampler(&info, None) })?;
            vacant.insert(sampler);
        }
        Ok(*self.samplers[&wanted])
    }
}

/// Copies the pixels to level 0, and halves each level into the next. The format is sRGB, so the
/// device averages in linear light.
fn upload(pixels: &image::RgbaImage, commands: &mut Commands) -> Result<Image> {
    let (device, size) = (commands.device().clone(), Size::new(pixels.width(), pixels.height()));
    let (longest, limit) =
        (size.width.max(size.height), device.adapter.limits.max_image_dimension2_d);
    ensure!(
        size.pixels() > 0 && longest <= limit,
        Unsupported,
        "a texture is {size}, and {} allows 1 to {limit} pixels each way; scale it",
        device.adapter.name
    );
    let count = longest.ilog2() + 1;
    let usage = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let spec =
        ImageSpec { levels: count, ..ImageSpec::new(size, vk::Format::R8G8B8A8_SRGB, usage) };
    let image = Image::new(&device, "texture", spec)?;
    let mut staging = Buffer::new(
        &device,
        "texture upload",
        pixels.len(),
        vk::BufferUsageFlags::TRANSFER_SRC,
        MemoryLocation::CpuToGpu,
    )?;
    staging.write(0, pixels);

    let (raw, from, to) = (*image.raw, Use::COPY_FROM.layout, Use::COPY_TO.layout);
    commands.begin()?;
    commands.transition(raw, levels(Aspect::COLOR, 0..count), Use::NEW, Use::COPY_TO);
    let region = vk::BufferImageCopy::default()
        .image_subresource(level(Aspect::COLOR, 0))
        .image_extent(extent(size).into());
    // SAFETY: the buffer holds the whole level, and outlives the wait below.
    unsafe { device.raw.cmd_copy_buffer_to_image(commands.raw, *staging.raw, raw, to, &[region]) };
    let corners = |mip: u32| {
        let [x, y] = [size.width, size.height].map(|side| (side >> mip).max(1) as i32);
        [vk::Offset3D::default(), vk::Offset3D { x, y, z: 1 }]
    };
    for mip in 0..count {
        // The copy or blit that wrote this level ends before the blit that reads it.
        commands.transition(raw, levels(Aspect::COLOR, mip..mip + 1), Use::COPY_TO, Use::COPY_FROM);
        if mip + 1 < count {
            let blit = vk::ImageBlit {
                src_subresource: level(Aspect::COLOR, mip),
                src_offsets: corners(mip),
                dst_subresource: level(Aspect::COLOR, mip + 1),
                dst_offsets: corners(mip + 1),
            };
            // SAFETY: every device can blit and filter this format, and the levels have these layouts.
            unsafe {
                device.raw.cmd_blit_image(
                    commands.raw,
                    raw,
                    from,
                    raw,
                    to,
                    &[blit],
                    vk::Filter::LINEAR,
                )
            };
        }
    }
    commands.transition(raw, levels(Aspect::COLOR, 0..count), Use::COPY_FROM, Use::SAMPLE);
    commands.submit(Default::default())?;
    commands.wait()?;
    Ok(image)
}
