//! The panel's triangles, drawn over the picture by `egui-ash-renderer` in a render pass of ours.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
use egui::epaint::ImageDelta;
use egui::{ClippedPrimitive, Color32, ColorImage, ImageData, TextureId, TexturesDelta};
use egui_ash_renderer::allocator::GpuAllocator;
use egui_ash_renderer::{Options, RenderMode, Renderer};

use super::{FRAMES_IN_FLIGHT, is_srgb};
use crate::error::{Doing, Result};
use crate::geometry::Size;
use crate::gpu::commands::Commands;
use crate::gpu::device::{Device, Owned};
use crate::gpu::memory::extent;

/// What egui made of one frame.
pub struct Shapes {
    pub primitives: Vec<ClippedPrimitive>,
    pub textures: TexturesDelta,
    pub pixels_per_point: f32,
    /// What the window is cleared to, around the picture.
    pub backdrop: Color32,
}

pub struct Overlay {
    /// It does not keep the device alive, so it goes before the fields that do.
    renderer: Renderer<GpuAllocator>,
    /// The host's copy of each texture.
    textures: HashMap<TextureId, ColorImage>,
    /// Textures that the last frame was the last to use.
    retired: Vec<TextureId>,
    upload_pool: Owned<vk::CommandPool>,
    pub render_pass: Owned<vk::RenderPass>,
}

impl Overlay {
    pub fn new(device: &Arc<Device>, format: vk::Format) -> Result<Self> {
        let render_pass = render_pass(device, format)?;
        let info =
            vk::CommandPoolCreateInfo::default().queue_family_index(device.adapter.queue_family);
        // SAFETY: plain creation.
        let upload_pool =
            device.own("panel uploads", unsafe { device.raw.create_command_pool(&info, None) })?;
        let options = Options {
            in_flight_frames: FRAMES_IN_FLIGHT,
            srgb_framebuffer: is_srgb(format),
            ..Options::default()
        };
        let (allocator, mode) =
            (Arc::clone(&device.allocator), RenderMode::RenderPass(*render_pass));
        let renderer = Renderer::with_gpu_allocator(allocator, device.raw.clone(), mode, options)
            .doing("creating the panel's pipeline")?;
        let (textures, retired) = Default::default();
        Ok(Self { renderer, textures, retired, upload_pool, render_pass })
    }

    /// Takes the changes out of `delta`. They are rare: a letter that has not been drawn before.
    pub fn update_textures(&mut self, delta: &mut TexturesDelta) -> Result<()> {
        if delta.is_empty() && self.retired.is_empty() {
            return Ok(());
        }
        let changes = std::mem::take(&mut delta.set);
        let unused = std::mem::replace(&mut self.retired, delta.free.drain().collect());
        let device = &self.upload_pool.device;
        // Frames in flight still sample the textures that are about to be replaced.
        device.wait_idle();
        for id in unused {
            self.textures.remove(&id);
            self.renderer.free_texture(id).doing("freeing a texture of the panel")?;
        }
        for (id, changes) in changes {
            let Some(options) = changes.last().map(|change| change.options) else { continue };
            let texture = self.textures.entry(id).or_default();
            changes.iter().for_each(|change| patch(texture, change));
            // The crate updates part of an image from the UNDEFINED layout, which lets the device
            // throw the rest away. So it is always given the whole.
            let whole = ImageDelta::full(texture.clone(), options);
            (self.renderer.set_texture(device.queue, *self.upload_pool, id, &whole))
                .doing("uploading the panel's font")?;
        }
        Ok(())
    }

    /// Draws over a swapchain image that has just been copied to, and leaves it ready to present.
    pub fn draw(
        &mut self,
        commands: &Commands,
        framebuffer: vk::Framebuffer,
        size: Size,
        shapes: &Shapes,
    ) -> Result<()> {
        let (device, buffer) = (commands.device(), commands.raw);
        let Shapes { primitives, pixels_per_point, .. } = shapes;
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(*self.render_pass)
            .framebuffer(framebuffer)
            .render_area(extent(size).into());
        device.labelled(buffer, "panel", || {
            // SAFETY: the buffer is recording, and the framebuffer was made for this render pass.
            unsafe { device.raw.cmd_begin_render_pass(buffer, &info, vk::SubpassContents::INLINE) };
            let drawn = self.renderer.cmd_draw(buffer, extent(size), *pixels_per_point, primitives);
            // SAFETY: it ends the render pass above.
            unsafe { device.raw.cmd_end_render_pass(buffer) };
            drawn.doing("drawing the panel")
        })
    }
}

fn patch(texture: &mut ColorImage, change: &ImageDelta) {
    let ImageData::Color(part) = &change.image;
    let Some([left, top]) = change.pos else { return texture.clone_from(part) };
    let width = texture.width();
    for (row, pixels) in (top..).zip(part.pixels.chunks(part.width().max(1))) {
        texture.pixels[row * width + left..][..pixels.len()].copy_from_slice(pixels);
    }
}

fn render_pass(device: &Arc<Device>, format: vk::Format) -> Result<Owned<vk::RenderPass>> {
    let attachments = [vk::AttachmentDescription::default()
        .format(format)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::LOAD)
        .store_op(vk::AttachmentStoreOp::STORE)
        .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
        .stencil_store_op(vk::AttachmentStoreOp::DONT_CARE)
        .initial_layout(Layout::TRANSFER_DST_OPTIMAL)
        .final_layout(Layout::PRESENT_SRC_KHR)];
    let color =
        [vk::AttachmentReference { attachment: 0, layout: Layout::COLOR_ATTACHMENT_OPTIMAL }];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&color)];
    // Blending reads what the copy of the picture wrote. No dependency leads out: the semaphore that presenting
    // waits for covers all the work of the submit.
    let dependencies = [vk::SubpassDependency::default()
        .src_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(Stage::TRANSFER)
        .src_access_mask(Access::TRANSFER_WRITE)
        .dst_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
        .dst_access_mask(Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE)];
    let info = vk::RenderPassCreateInfo::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    // SAFETY: all that `info` points to outlives the call.
    device.own("the panel's render pass", unsafe { device.raw.create_render_pass(&info, None) })
}
