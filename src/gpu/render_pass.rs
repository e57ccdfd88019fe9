//! `vk::RenderPass` objects: the attachments, what happens to them at each end, and what must wait.

use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, AttachmentLoadOp as Load, AttachmentStoreOp as Store};
use ash::vk::{ImageLayout as Layout, PipelineStageFlags as Stage};

use super::AttachmentOps;
use super::commands::Use;
use super::device::{Device, Owned};
use crate::error::Result;
use crate::plan::DepthFormat;

/// The format of the image that `row_distances.frag` draws to. Every device can draw to it and read it.
pub const ROW_DISTANCES: vk::Format = vk::Format::R32G32_SFLOAT;

/// What makes render passes compatible. A pipeline works in all that share it, whatever their ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Formats {
    pub color: Option<vk::Format>,
    pub g_buffer: Option<vk::Format>,
    pub depth: Option<DepthFormat>,
    pub samples: u32,
}

/// The attachments are depth and stencil, and then those that there are of colour, its resolve image and the G-buffer.
pub fn for_frame(
    device: &Arc<Device>,
    formats: Formats,
    ops: AttachmentOps,
) -> Result<Owned<vk::RenderPass>> {
    let depth_format = formats.depth.expect("a frame has a depth attachment");
    // A copy follows every render pass, so between them the attachments rest ready to be copied.
    let resting = Layout::TRANSFER_SRC_OPTIMAL;
    let attachment = |format, store_op| vk::AttachmentDescription {
        format,
        samples: vk::SampleCountFlags::from_raw(formats.samples),
        load_op: ops.load,
        store_op,
        stencil_load_op: Load::DONT_CARE,
        stencil_store_op: Store::DONT_CARE,
        initial_layout: if ops.load == Load::LOAD { resting } else { Layout::UNDEFINED },
        final_layout: resting,
        ..Default::default()
    };
    let mut attachments = vec![attachment(depth_format.vk(), ops.depth_store)];
    if depth_format.has_stencil() {
        attachments[0] =
            attachments[0].stencil_load_op(ops.load).stencil_store_op(ops.stencil_store);
    }

    let depth =
        vk::AttachmentReference { attachment: 0, layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL };
    let mut attach = |description: Option<vk::AttachmentDescription>| {
        // The fragment shaders always write a colour. Without an attachment for it, UNUSED says to drop it.
        let index = description.map_or(vk::ATTACHMENT_UNUSED, |_| attachments.len() as u32);
        attachments.extend(description);
        vk::AttachmentReference { attachment: index, layout: Layout::COLOR_ATTACHMENT_OPTIMAL }
    };
    // The resolve writes every pixel, so there is nothing to load.
    let resolved = |format| {
        let one_sample = attachment(format, Store::STORE).samples(vk::SampleCountFlags::TYPE_1);
        one_sample.load_op(Load::DONT_CARE).initial_layout(Layout::UNDEFINED)
    };
    let color = attach(formats.color.map(|format| attachment(format, ops.color_store)));
    let resolves = [attach(formats.color.filter(|_| ops.resolve).map(resolved))];
    let outputs = [color, attach(formats.g_buffer.map(|format| attachment(format, Store::STORE)))];
    let count = if formats.g_buffer.is_some() { 2 } else { 1 };
    let mut subpass = vk::SubpassDescription::default()
        .depth_stencil_attachment(&depth)
        .color_attachments(&outputs[..count]);
    if ops.resolve {
        subpass = subpass.resolve_attachments(&resolves);
    }

    let drawing =
        Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS | Stage::COLOR_ATTACHMENT_OUTPUT;
    let writes = Access::DEPTH_STENCIL_ATTACHMENT_WRITE | Access::COLOR_ATTACHMENT_WRITE;
    let reads = Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_READ;
    let dependencies = [
        // Frames in flight share their attachments. Loading or clearing them waits for the draws
        // that wrote them last, and for the copies that read or restored them.
        vk::SubpassDependency::default()
            .src_subpass(vk::SUBPASS_EXTERNAL)
            .src_stage_mask(drawing | Stage::TRANSFER)
            .src_access_mask(writes | Access::TRANSFER_WRITE)
            .dst_stage_mask(drawing)
            .dst_access_mask(writes | reads),
        // The copies that follow wait for the draws, the stores and the resolve.
        vk::SubpassDependency::default()
            .dst_subpass(vk::SUBPASS_EXTERNAL)
            .src_stage_mask(drawing)
            .src_access_mask(writes)
            .dst_stage_mask(Stage::TRANSFER)
            .dst_access_mask(Access::TRANSFER_READ),
    ];
    create(
        device,
        &format!("the render pass that begins with {:?}", ops.load),
        &attachments,
        subpass,
        &dependencies,
    )
}

/// Renders to a texture: one colour image, which the next render pass reads in a fragment shader.
pub fn for_row_distances(device: &Arc<Device>) -> Result<Owned<vk::RenderPass>> {
    let attachment = vk::AttachmentDescription {
        format: ROW_DISTANCES,
        samples: vk::SampleCountFlags::TYPE_1,
        // Every pixel that will be read is drawn first, so what the image held does not matter.
        load_op: Load::DONT_CARE,
        store_op: Store::STORE,
        stencil_load_op: Load::DONT_CARE,
        stencil_store_op: Store::DONT_CARE,
        initial_layout: Layout::UNDEFINED,
        final_layout: Layout::SHADER_READ_ONLY_OPTIMAL,
        ..Default::default()
    };
    let color =
        [vk::AttachmentReference { attachment: 0, layout: Layout::COLOR_ATTACHMENT_OPTIMAL }];
    let dependencies = [
        // Drawing waits for the last drawing of the image, and for the shader that read that.
        vk::SubpassDependency::default()
            .src_subpass(vk::SUBPASS_EXTERNAL)
            .src_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT | Stage::FRAGMENT_SHADER)
            .src_access_mask(Access::COLOR_ATTACHMENT_WRITE)
            .dst_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
            .dst_access_mask(Access::COLOR_ATTACHMENT_WRITE),
        // The shader that reads the image next waits for this drawing.
        vk::SubpassDependency::default()
            .dst_subpass(vk::SUBPASS_EXTERNAL)
            .src_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
            .src_access_mask(Access::COLOR_ATTACHMENT_WRITE)
            .dst_stage_mask(Stage::FRAGMENT_SHADER)
            .dst_access_mask(Access::SHADER_READ),
    ];
    let subpass = vk::SubpassDescription::default().color_attachments(&color);
    create(device, "the render pass of the row distances", &[attachment], subpass, &dependencies)
}

/// Renders depth alone, to an image that a later render pass samples. It stays in the layout for drawing, and
/// `record.rs` changes that with a barrier.
pub fn for_shadow_map(device: &Arc<Device>, format: DepthFormat) -> Result<Owned<vk::RenderPass>> {
    let layout = Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL;
    let attachment = vk::AttachmentDescription {
        format: format.vk(),
        samples: vk::SampleCountFlags::TYPE_1,
        load_op: Load::CLEAR,
        store_op: Store::STORE,
        stencil_load_op: Load::DONT_CARE,
        stencil_store_op: Store::DONT_CARE,
        initial_layout: Layout::UNDEFINED,
        final_layout: layout,
        ..Default::default()
    };
    let depth = vk::AttachmentReference { attachment: 0, layout };
    // A cutout has a fragment shader, whose colour is dropped.
    let unused = [vk::AttachmentReference {
        attachment: vk::ATTACHMENT_UNUSED,
        layout: Layout::COLOR_ATTACHMENT_OPTIMAL,
    }];
    // Clearing the map waits for the shaders that read the last one.
    let dependency = vk::SubpassDependency::default()
        .src_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(Use::SAMPLE.stage)
        .dst_stage_mask(Use::DEPTH_ATTACHMENT.stage)
        .dst_access_mask(Use::DEPTH_ATTACHMENT.access);
    let subpass = vk::SubpassDescription::default()
        .depth_stencil_attachment(&depth)
        .color_attachments(&unused);
    create(device, "the render pass of the shadow map", &[attachment], subpass, &[dependency])
}

fn create(
    device: &Arc<Device>,
    name: &str,
    attachments: &[vk::AttachmentDescription],
    subpass: vk::SubpassDescription,
    dependencies: &[vk::SubpassDependency],
) -> Result<Owned<vk::RenderPass>> {
    let subpasses = [subpass];
    let info = vk::RenderPassCreateInfo::default()
        .attachments(attachments)
        .subpasses(&subpasses)
        .dependencies(dependencies);
    // SAFETY: all that `info` points to outlives the call.
    device.own(name, unsafe { device.raw.create_render_pass(&info, None) })
}
