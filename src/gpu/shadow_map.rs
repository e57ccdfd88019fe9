//! The image of a shadow map: a depth attachment in one render pass, and a texture in the next.

use ash::vk::{self, ImageUsageFlags as Usage};

use super::commands::{Commands, Use};
use super::descriptors::{DescriptorSet, Layouts};
use super::device::Owned;
use super::memory::{Image, ImageSpec, levels};
use crate::error::Result;
use crate::plan::ShadowMapSpec;

pub struct ShadowMap {
    /// The image with its comparison sampler, for a `sampler2DShadow`.
    pub set: DescriptorSet,
    _sampler: Owned<vk::Sampler>,
    pub image: Image,
}

impl ShadowMap {
    pub fn new(spec: ShadowMapSpec, layouts: &Layouts) -> Result<Self> {
        let (device, usage) =
            (&layouts.image.device, Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED);
        let image =
            Image::new(device, "shadow map", ImageSpec::new(spec.size(), spec.format.vk(), usage))?;
        // This sampler returns no depth. It compares a given depth with each of four texels, and filters the four
        // results, which is called percentage-closer filtering. Past the map's edge lies the far plane, so all is lit.
        let info = vk::SamplerCreateInfo::default()
            .compare_enable(true)
            .compare_op(vk::CompareOp::LESS_OR_EQUAL)
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR)
            .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_BORDER)
            .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_BORDER)
            .border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE);
        // SAFETY: it uses no optional feature.
        let sampler =
            device.own("shadow map sampler", unsafe { device.raw.create_sampler(&info, None) })?;
        Ok(Self {
            set: layouts.image_set("shadow map", *image.view, *sampler)?,
            _sampler: sampler,
            image,
        })
    }

    /// The barrier after the map is drawn: the shaders that sample it wait for its depth writes, and its layout
    /// changes from the one for an attachment to the one for a texture.
    pub fn finish_drawing(&self, commands: &Commands) {
        let depth = levels(vk::ImageAspectFlags::DEPTH, 0..1);
        commands.transition(*self.image.raw, depth, Use::DEPTH_ATTACHMENT, Use::SAMPLE);
    }
}
