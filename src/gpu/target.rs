//! The images that a plan draws to.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use ash::vk::{self, ImageUsageFlags as Usage};

use super::descriptors::{DescriptorSet, Layouts};
use super::device::{Device, Owned};
use super::memory::{Image, ImageSpec};
use super::render_pass::{self, Formats};
use crate::geometry::Size;
use crate::plan::{AttachmentOps, Plan, Snapshot, Transfer};

/// Attachments of one size and format, with the render passes that have been used on them.
pub struct Target {
    // Framebuffers point at the images' views, so they go first.
    passes: HashMap<AttachmentOps, (Owned<vk::Framebuffer>, Owned<vk::RenderPass>)>,
    /// What shaders read `Snapshot::Latest` through.
    pub snapshot_set: Option<(DescriptorSet, Owned<vk::Sampler>)>,
    snapshots: [Option<Image>; 2],
    pub depth: Image,
    /// What is drawn to, and with MSAA then what it is resolved to.
    colors: Vec<Image>,
    pub size: Size,
    pub formats: Formats,
}

impl Target {
    pub fn new(device: &Arc<Device>, size: Size, formats: Formats) -> Result<Self> {
        let image = |name, format, usage, samples| {
            Image::new(
                device,
                name,
                ImageSpec { size, format, usage: usage | Usage::TRANSFER_SRC, samples, levels: 1 },
            )
        };
        let depth_usage = Usage::DEPTH_STENCIL_ATTACHMENT | Usage::TRANSFER_DST;
        let depth = image("depth and stencil", formats.depth.vk(), depth_usage, formats.samples)?;
        let mut colors = Vec::new();
        if let Some(color) = formats.color {
            colors.push(image(
                "colour",
                color.format(false),
                Usage::COLOR_ATTACHMENT,
                formats.samples,
            )?);
            if formats.samples > 1 {
                colors.push(image(
                    "resolved colour",
                    color.format(false),
                    Usage::COLOR_ATTACHMENT,
                    1,
                )?);
            }
        }
        Ok(Self {
            passes: HashMap::new(),
            snapshot_set: None,
            snapshots: [None, None],
            depth,
            colors,
            size,
            formats,
        })
    }

    /// The finished colour image, at one sample.
    pub fn picture(&self) -> Option<&Image> {
        self.colors.last()
    }

    pub fn snapshot(&self, snapshot: Snapshot) -> &Image {
        self.snapshots[snapshot as usize]
            .as_ref()
            .expect("a plan saves a snapshot before it uses it")
    }

    pub fn render_pass(&self, ops: AttachmentOps) -> (vk::Framebuffer, vk::RenderPass) {
        let (framebuffer, render_pass) = &self.passes[&ops];
        (**framebuffer, **render_pass)
    }

    /// Makes the render passes and snapshots that a plan needs, unless an earlier one did.
    pub fn prepare(&mut self, plan: &Plan, layouts: &Layouts) -> Result<()> {
        for ops in plan.render_passes().into_iter().map(|render_pass| render_pass.ops) {
            if !self.passes.contains_key(&ops) {
                self.add_render_pass(ops)?;
            }
        }
        for transfer in plan.passes.iter().flat_map(|pass| &pass.before) {
            if let Transfer::Save(snapshot, _) = *transfer
                && self.snapshots[snapshot as usize].is_none()
            {
                self.add_snapshot(snapshot, layouts)?;
            }
        }
        Ok(())
    }

    fn add_render_pass(&mut self, ops: AttachmentOps) -> Result<()> {
        let device = &self.depth.raw.device;
        let render_pass = render_pass::create(device, self.formats, ops)?;
        let colors = self.colors.iter().take(if ops.resolve { 2 } else { 1 });
        let view = |image: &Image| {
            **image.unorm_view.as_ref().filter(|_| ops.encoded).unwrap_or(&image.view)
        };
        let views: Vec<_> = [&self.depth].into_iter().chain(colors).map(view).collect();
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(*render_pass)
            .attachments(&views)
            .width(self.size.width)
            .height(self.size.height)
            .layers(1);
        // SAFETY: the views match the render pass's attachments, and outlive the framebuffer.
        let framebuffer =
            device.own("framebuffer", unsafe { device.raw.create_framebuffer(&info, None) })?;
        self.passes.insert(ops, (framebuffer, render_pass));
        Ok(())
    }

    fn add_snapshot(&mut self, snapshot: Snapshot, layouts: &Layouts) -> Result<()> {
        let (device, format) = (&self.depth.raw.device, self.formats.depth);
        ensure!(
            device.can_sample(format.vk()),
            "lines and translucency read depth in a shader, which {} cannot do in {format}; choose another depth format",
            device.adapter.name
        );
        let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED;
        let spec = ImageSpec {
            size: self.size,
            format: format.vk(),
            usage,
            samples: self.formats.samples,
            levels: 1,
        };
        let name = format!("{snapshot:?} depth snapshot");
        let image = Image::new(device, &name, spec)?;
        if snapshot == Snapshot::Latest {
            // SAFETY: the defaults are valid. `texelFetch` needs a sampler, and ignores its filters.
            let sampler = device
                .own(&name, unsafe { device.raw.create_sampler(&Default::default(), None) })?;
            self.snapshot_set = Some((layouts.image_set(&name, &image, *sampler)?, sampler));
        }
        self.snapshots[snapshot as usize] = Some(image);
        Ok(())
    }
}
