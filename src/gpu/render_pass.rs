//! `vk::RenderPass` objects: the attachments, what happens to them at each end, and what must wait.

use std::sync::Arc;

use anyhow::Result;
use ash::vk::{self, AccessFlags as Access, AttachmentLoadOp as Load, AttachmentStoreOp as Store};
use ash::vk::{ImageLayout as Layout, PipelineStageFlags as Stage};

use super::device::{Device, Owned};
use crate::plan::{AttachmentOps, ColorTarget, DepthFormat, Plan};

/// What makes render passes compatible. A pipeline works in all that share it, whatever their ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Formats {
    pub color: Option<ColorTarget>,
    pub depth: DepthFormat,
    pub samples: u32,
}

impl Formats {
    pub fn of(plan: &Plan) -> Self {
        Self { color: plan.color, depth: plan.format, samples: plan.samples }
    }
}

/// The attachments are depth and stencil, then colour if there is any, then its resolve image.
pub fn create(
    device: &Arc<Device>,
    formats: Formats,
    ops: AttachmentOps,
) -> Result<Owned<vk::RenderPass>> {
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
    let mut attachments = vec![attachment(formats.depth.vk(), ops.depth_store)];
    if formats.depth.has_stencil() {
        attachments[0] =
            attachments[0].stencil_load_op(ops.load).stencil_store_op(ops.stencil_store);
    }

    let depth =
        vk::AttachmentReference { attachment: 0, layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL };
    let [color, resolve] = [1, 2].map(|attachment| {
        [vk::AttachmentReference { attachment, layout: Layout::COLOR_ATTACHMENT_OPTIMAL }]
    });
    let mut subpass = vk::SubpassDescription::default().depth_stencil_attachment(&depth);
    if let Some(target) = formats.color {
        attachments.push(attachment(target.format(ops.encoded), ops.color_store));
        subpass = subpass.color_attachments(&color);
        if ops.resolve {
            // The resolve writes every pixel, so there is nothing to load.
            let resolved = attachment(target.format(ops.encoded), Store::STORE)
                .samples(vk::SampleCountFlags::TYPE_1);
            attachments.push(resolved.load_op(Load::DONT_CARE).initial_layout(Layout::UNDEFINED));
            subpass = subpass.resolve_attachments(&resolve);
        }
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
    let subpasses = [subpass];
    let info = vk::RenderPassCreateInfo::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    // SAFETY: all that `info` points to outlives the call.
    let created = unsafe { device.raw.create_render_pass(&info, None) };
    device.own(&format!("the render pass that begins with {:?}", ops.load), created)
}
