//! The images that a plan draws to and copies to, and the framebuffers over them.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk::{self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage};

use super::descriptors::{DILATION_SET, DescriptorSet, Layouts, SHADOW_MAP_SET, SNAPSHOT_SET};
use super::device::{Device, Owned};
use super::lavapipe;
use super::memory::{Image, ImageSpec};
use super::render_pass::{self, Formats};
use super::shadow_map::ShadowMap;
use super::submission::{Attachments, ColorTarget, GBuffer, RenderPass, Submission};
use crate::error::Result;
use crate::geometry::Size;
use crate::plan::{CopyDepth, DepthFormat, Draws, Pass, ShadowMapSpec, Step};

/// The most targets that are kept. A frame with MSAA and every output uses three.
const MAX_TARGETS: usize = 6;

/// The targets of recent frames. The one that was used last comes last.
#[derive(Default)]
pub struct Targets(Vec<Target>);

/// Attachments of one size and format, with what the plans so far have needed besides.
pub struct Target {
    // Framebuffers point at the images' views, so they are dropped first.
    framebuffers: HashMap<Attachments, Framebuffer>,
    pub snapshot: Option<ShaderInput>,
    pub backup: Option<Image>,
    row_distances: Option<ShaderInput>,
    pub shadow_map: Option<ShadowMap>,
    /// A second view of the picture: see [`lavapipe::srgb`].
    unorm_view: Option<Owned<vk::ImageView>>,
    pub depth: Image,
    /// What is drawn to, and with MSAA then what that is resolved to.
    pub colors: Vec<Image>,
    pub g_buffer: Option<Image>,
    pub spec: TargetSpec,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TargetSpec {
    pub size: Size,
    pub samples: u32,
    color: Option<ColorTarget>,
    g_buffer: Option<GBuffer>,
    pub depth: DepthFormat,
    shadow_map: ShadowMapSpec,
}

/// A `VkRenderPass`, and the `VkFramebuffer` that gives it its images.
pub struct Framebuffer {
    pub raw: Owned<vk::Framebuffer>,
    pub render_pass: Owned<vk::RenderPass>,
    pub formats: Formats,
    pub unorm_view: bool,
}

/// An image that shaders read, with the descriptor sets that they read it through.
pub struct ShaderInput {
    pub set: DescriptorSet,
    /// A view has either depth or stencil, so stencil needs a view and a set of its own.
    stencil: Option<(DescriptorSet, Owned<vk::ImageView>)>,
    pub image: Image,
}

impl Targets {
    /// The target of the last submission.
    pub fn last(&self) -> Option<&Target> {
        self.0.last()
    }

    /// Finds or makes a submission's target, with every image and framebuffer that it needs.
    pub fn prepare(
        &mut self,
        submission: &Submission,
        render_passes: &[RenderPass],
        layouts: &Layouts,
    ) -> Result<&Target> {
        let (plan, device) = (&submission.plan, &layouts.image.device);
        let spec = TargetSpec {
            size: plan.size,
            samples: plan.samples,
            color: submission.color,
            g_buffer: submission.g_buffer,
            depth: plan.format,
            shadow_map: plan.shadow_map,
        };
        let target = match self.0.iter().position(|target| target.spec == spec) {
            Some(index) => self.0.remove(index),
            None => {
                // After a resize, the targets of the old size will not be needed again.
                if self.0.len() == MAX_TARGETS || self.0.iter().any(|it| it.spec.size != spec.size)
                {
                    device.wait_idle();
                    self.0.clear();
                }
                Target::new(device, spec)?
            }
        };
        let target = self.0.push_mut(target);
        for render_pass in render_passes {
            target.add_images(render_pass, layouts)?;
            target.add_framebuffer(render_pass.attachments)?;
        }
        Ok(target)
    }
}

impl Target {
    fn new(device: &Arc<Device>, spec: TargetSpec) -> Result<Self> {
        // Each attachment is copied from when it is read back, and depth is also restored by a copy.
        let usage = Usage::DEPTH_STENCIL_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let sampled = lavapipe::usage_to_resolve(device, spec.samples, spec.depth);
        let depth = Image::new(device, "depth and stencil", spec.depth_image(usage | sampled))?;
        let (mut colors, usage) = (Vec::new(), Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC);
        if let Some(color) = spec.color {
            let one_sample = ImageSpec::new(spec.size, color.format(), usage);
            let flags = lavapipe::srgb::image_flags(&device.profile, color);
            let usage = usage | sampled;
            colors.push(Image::new(
                device,
                "colour",
                ImageSpec { samples: spec.samples, flags, usage, ..one_sample },
            )?);
            if spec.samples > 1 {
                colors.push(Image::new(device, "resolved colour", one_sample)?);
            }
        }
        let g_buffer = spec.g_buffer.map(|it| ImageSpec::new(spec.size, it.format(), usage));
        let g_buffer =
            g_buffer.map(|spec| Image::new(device, "ids and normals", spec)).transpose()?;
        let (snapshot, backup, row_distances, unorm_view) = (None, None, None, None);
        Ok(Self {
            framebuffers: HashMap::new(),
            snapshot,
            backup,
            row_distances,
            shadow_map: None,
            unorm_view,
            depth,
            colors,
            g_buffer,
            spec,
        })
    }

    /// The finished colour image, at one sample.
    pub fn picture(&self) -> Option<&Image> {
        self.colors.last()
    }

    pub fn framebuffer(&self, attachments: Attachments) -> &Framebuffer {
        &self.framebuffers[&attachments]
    }

    /// The sets through which a pass's shaders read what earlier steps have made, each with its number.
    pub fn inputs_of(&self, pass: &Pass) -> impl Iterator<Item = (u32, vk::DescriptorSet)> {
        let snapshot = self.snapshot.as_ref().filter(|_| pass.reads_snapshot());
        let dilation = match pass.draws {
            Draws::RowDistances(_) => snapshot.and_then(ShaderInput::stencil_set),
            Draws::Dilated(_) => self.row_distances.as_ref().map(|it| &it.set),
            _ => None,
        };
        let shadow_map = self.shadow_map.as_ref().filter(|_| pass.reads_shadow_map());
        let sets = [
            (SNAPSHOT_SET, snapshot.map(|it| &it.set)),
            (SHADOW_MAP_SET, shadow_map.map(|it| &it.set)),
            (DILATION_SET, dilation),
        ];
        sets.into_iter().filter_map(|(number, set)| Some((number, set?.raw)))
    }

    /// Makes the images that a render pass and the copies before it write, unless they exist.
    fn add_images(&mut self, render_pass: &RenderPass, layouts: &Layouts) -> Result<()> {
        let device = &layouts.image.device;
        let copies = |wanted| {
            render_pass.before.iter().any(|it| matches!(it, Step::Copy(to, _) if *to == wanted))
        };
        if copies(CopyDepth::ToSnapshot) && self.snapshot.is_none() {
            let spec = self.spec.depth_image(Usage::TRANSFER_DST | Usage::SAMPLED);
            self.snapshot = Some(ShaderInput::new("depth snapshot", spec, layouts)?);
        }
        if copies(CopyDepth::ToBackup) && self.backup.is_none() {
            // It is only copied, but an `Image` has a view, and a view needs a usage such as this one.
            let usage = Usage::TRANSFER_DST | Usage::TRANSFER_SRC | Usage::DEPTH_STENCIL_ATTACHMENT;
            self.backup = Some(Image::new(device, "depth backup", self.spec.depth_image(usage))?);
        }
        if render_pass.attachments == Attachments::ShadowMap && self.shadow_map.is_none() {
            self.shadow_map = Some(ShadowMap::new(self.spec.shadow_map, layouts)?);
        }
        if render_pass.attachments == Attachments::RowDistances && self.row_distances.is_none() {
            let usage = Usage::COLOR_ATTACHMENT | Usage::SAMPLED;
            let spec = ImageSpec::new(self.spec.size, render_pass::ROW_DISTANCES, usage);
            self.row_distances = Some(ShaderInput::new("row distances", spec, layouts)?);
        }
        Ok(())
    }

    fn add_framebuffer(&mut self, attachments: Attachments) -> Result<()> {
        if self.framebuffers.contains_key(&attachments) {
            return Ok(());
        }
        let (device, TargetSpec { size, samples, color, g_buffer, depth, shadow_map }) =
            (&self.depth.raw.device, self.spec);
        let unorm_view = matches!(attachments, Attachments::Frame(ops) if ops.unorm_view);
        let (formats, render_pass, views) = match attachments {
            Attachments::Frame(ops) => {
                let mut formats = Formats {
                    color: color.map(ColorTarget::format),
                    g_buffer: g_buffer.map(GBuffer::format),
                    depth: Some(depth),
                    samples,
                };
                let colors = self.colors.iter().take(if ops.resolve { 2 } else { 1 });
                let mut views: Vec<_> = [&self.depth]
                    .into_iter()
                    .chain(colors)
                    .chain(&self.g_buffer)
                    .map(|it| *it.view)
                    .collect();
                if unorm_view {
                    formats.color = Some(lavapipe::srgb::UNORM);
                    views[1] = lavapipe::srgb::unorm_view(&self.colors[0], &mut self.unorm_view)?;
                }
                (formats, render_pass::for_frame(device, formats, ops)?, views)
            }
            Attachments::ShadowMap => {
                let formats = Formats {
                    color: None,
                    g_buffer: None,
                    depth: Some(shadow_map.format),
                    samples: 1,
                };
                let views = self.shadow_map.iter().map(|map| *map.image.view).collect();
                (formats, render_pass::for_shadow_map(device, shadow_map.format)?, views)
            }
            Attachments::RowDistances => {
                let formats = Formats {
                    color: Some(render_pass::ROW_DISTANCES),
                    g_buffer: None,
                    depth: None,
                    samples: 1,
                };
                let views = self.row_distances.iter().map(|input| *input.image.view).collect();
                (formats, render_pass::for_row_distances(device)?, views)
            }
        };
        let size = if attachments == Attachments::ShadowMap { shadow_map.size() } else { size };
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(*render_pass)
            .attachments(&views)
            .width(size.width)
            .height(size.height)
            .layers(1);
        // SAFETY: the views match the render pass's attachments, and outlive the framebuffer.
        let raw =
            device.own("framebuffer", unsafe { device.raw.create_framebuffer(&info, None) })?;
        self.framebuffers
            .insert(attachments, Framebuffer { raw, render_pass, formats, unorm_view });
        Ok(())
    }
}

impl TargetSpec {
    /// An image that can stand for the depth and stencil attachment, or be copied to from it.
    fn depth_image(&self, usage: Usage) -> ImageSpec {
        ImageSpec { samples: self.samples, ..ImageSpec::new(self.size, self.depth.vk(), usage) }
    }
}

impl ShaderInput {
    /// `None` if the image has no stencil.
    pub fn stencil_set(&self) -> Option<&DescriptorSet> {
        self.stencil.as_ref().map(|(set, _)| set)
    }

    fn new(name: &str, spec: ImageSpec, layouts: &Layouts) -> Result<Self> {
        let image = Image::new(&layouts.image.device, name, spec)?;
        let mut stencil = None;
        if image.aspects.contains(Aspect::STENCIL) {
            let view = image.other_view(name, spec.format, Aspect::STENCIL)?;
            stencil = Some((layouts.image_set(name, *view, *layouts.texel_sampler)?, view));
        }
        Ok(Self {
            set: layouts.image_set(name, *image.view, *layouts.texel_sampler)?,
            stencil,
            image,
        })
    }
}
