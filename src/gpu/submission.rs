//! A plan with what a device needs to know besides: which attachments it draws to, what is read back,
//! and where one `VkRenderPass` ends and the next begins.

use ash::vk::{self, AttachmentLoadOp as Load, AttachmentStoreOp as Store};

use super::lavapipe;
use crate::error::{Result, ensure};
use crate::geometry::Rect;
use crate::plan::{Attachment, Draws, OcclusionQuery, Plan, Saved, Step};

/// The work of one `vkQueueSubmit`.
#[derive(Clone, Debug)]
pub struct Submission {
    pub plan: Plan,
    /// What the colour attachment holds. A frame of depth alone has none.
    pub color: Option<ColorTarget>,
    /// What a second colour attachment holds, if there is one.
    pub g_buffer: Option<GBuffer>,
    /// What must outlive the last render pass. It is read back.
    pub keep: Aspects,
    /// The host will use those images where they lie in the read-back buffer. All their pixels must then be read, and the
    /// device turns depth into distance: see `frame/lent.rs`.
    pub is_lent: bool,

    // `tuning/` alone changes the fields from here on.
    /// The pixels that are cleared and drawn to. No scissor may reach past them.
    pub render_area: Rect,
    /// The pixels that are read back. The others are known to be empty.
    pub read_area: Rect,
    /// It goes on in the attachments that the last submission left, in place of clearing them.
    pub resumes: bool,
    /// Another submission will resume this one, so every attachment is stored.
    pub will_be_resumed: bool,
    /// What the queries of the submissions that it resumes have counted.
    pub counted_earlier: Vec<(OcclusionQuery, u64)>,
    /// See [`lavapipe::srgb`].
    pub encodes_in_shader: bool,
    /// How many fragments its passes may collect.
    pub fragment_room: usize,
}

/// What a colour attachment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColorTarget {
    /// Light, which the device blends linearly and stores as sRGB.
    Picture,
    /// Four bytes that are stored as they are, such as a count of fragments.
    Bytes,
}

impl ColorTarget {
    /// Every device can draw to both, and blend in them.
    pub fn format(self) -> vk::Format {
        match self {
            Self::Picture => vk::Format::R8G8B8A8_SRGB,
            Self::Bytes => vk::Format::R8G8B8A8_UNORM,
        }
    }
}

/// A G-buffer holds facts about the surface in each pixel. The draws that paint the picture fill it too,
/// through a second output of their fragment shaders: that is called multiple render targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GBuffer {
    /// The id, as a float, which is exact up to 2^24.
    Ids,
    /// The id, and then x, y and z of the normal.
    IdsAndNormals,
}

impl GBuffer {
    /// Every device can draw to both.
    pub fn format(self) -> vk::Format {
        match self {
            Self::Ids => vk::Format::R32_SFLOAT,
            Self::IdsAndNormals => vk::Format::R32G32B32A32_SFLOAT,
        }
    }

    /// The floats in each pixel.
    pub fn channels(self) -> usize {
        if self == Self::Ids { 1 } else { 4 }
    }
}

/// A choice among the things that a pixel holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aspects {
    pub color: bool,
    pub depth: bool,
    pub stencil: bool,
    pub g_buffer: bool,
}

impl Aspects {
    pub const NONE: Self = Self { color: false, depth: false, stencil: false, g_buffer: false };
    pub const COLOR: Self = Self { color: true, ..Self::NONE };
}

/// The steps between one `vkCmdBeginRenderPass` and its `vkCmdEndRenderPass`.
pub struct RenderPass<'a> {
    /// The copies that come first, outside it.
    pub before: Vec<&'a Step>,
    pub attachments: Attachments,
    pub area: Rect,
    /// Draws and clears.
    pub steps: Vec<&'a Step>,
}

/// What a render pass draws to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attachments {
    /// The frame's depth and stencil, and its colour and its G-buffer if it has them.
    Frame(AttachmentOps),
    /// The one image of [`Draws::RowDistances`].
    RowDistances,
    /// The depth image of [`Attachment::ShadowMap`].
    ShadowMap,
}

/// What happens to the frame's attachments where a render pass begins and where it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttachmentOps {
    /// Of colour, depth and stencil alike: the first render pass clears, and the others load.
    pub load: Load,
    pub color_store: Store,
    pub depth_store: Store,
    /// Stencil has an operation of its own, although it shares an image with depth.
    pub stencil_store: Store,
    /// Whether it ends by averaging the colour samples into a second image.
    pub resolve: bool,
    /// Whether it sees the picture through a UNORM view: see [`lavapipe::srgb`].
    pub unorm_view: bool,
}

impl Submission {
    /// All of a plan, just as it is.
    pub fn new(plan: Plan, color: Option<ColorTarget>, keep: Aspects) -> Self {
        Self {
            color,
            g_buffer: None,
            keep,
            is_lent: false,
            render_area: plan.size.rect(),
            read_area: plan.size.rect(),
            resumes: false,
            will_be_resumed: false,
            counted_earlier: Vec::new(),
            encodes_in_shader: false,
            fragment_room: 0,
            plan,
        }
    }

    /// A plan's picture, to be read back.
    pub fn picture(plan: Plan) -> Self {
        Self::new(plan, Some(ColorTarget::Picture), Aspects::COLOR)
    }

    /// Validates the plan, and the fields here that Vulkan is given too. `saved` is what the last
    /// submission left, and the result is what this one leaves.
    pub(super) fn validate(&self, saved: Saved) -> Result<Saved> {
        let saved = if self.resumes { saved } else { Saved::default() };
        let saved = self.plan.validate_after(saved, self.render_area)?;
        let in_image = |area: Rect| !area.is_empty() && self.plan.size.rect().contains(area);
        // A copy to a buffer cannot take a multisampled image, and only colour is resolved.
        let can_be_read = self.plan.samples == 1
            || !(self.keep.depth || self.keep.stencil || self.g_buffer.is_some());
        let can_be_lent = !self.is_lent || self.read_area == self.plan.size.rect();
        ensure!(
            in_image(self.render_area) && in_image(self.read_area) && can_be_read && can_be_lent,
            BadInput,
            "a frame of {} was to be drawn or read where it cannot be",
            self.plan.size
        );
        Ok(saved)
    }

    /// Divides the steps into render passes. A copy ends one, and so does a pass that draws to other
    /// attachments. The first and the last draw to the frame, even if they have no steps: one clears
    /// it, and the other resolves it.
    pub fn render_passes(&self) -> Vec<RenderPass<'_>> {
        let steps = self.plan.flat_steps();
        let unorm_views = lavapipe::srgb::unorm_views(self, &steps);
        // Whatever a later render pass may read is stored, and loaded again.
        let frame = |index: usize| {
            let (load, store, unorm_view) = (Load::LOAD, Store::STORE, unorm_views[index]);
            let [color_store, depth_store, stencil_store] = [store; 3];
            let ops = AttachmentOps {
                load,
                color_store,
                depth_store,
                stencil_store,
                resolve: false,
                unorm_view,
            };
            (Attachments::Frame(ops), self.render_area)
        };
        let begin = |(attachments, area), before| RenderPass {
            before,
            attachments,
            area,
            steps: Vec::new(),
        };

        let (mut all, mut copies) = (vec![begin(frame(0), Vec::new())], Vec::new());
        // `None` stands for the end of the frame.
        for (index, step) in steps.iter().copied().map(Some).chain([None]).enumerate() {
            let wanted = match step {
                Some(copy @ (Step::Copy(..) | Step::ReadPixel(_))) => {
                    copies.push(copy);
                    continue;
                }
                Some(Step::Draw(pass)) if let Draws::RowDistances(dilation) = &pass.draws => {
                    (Attachments::RowDistances, dilation.area)
                }
                Some(Step::Draw(pass)) if pass.attachment == Attachment::ShadowMap => {
                    (Attachments::ShadowMap, self.plan.shadow_map.size().rect())
                }
                _ => frame(index),
            };
            let current = all.len() - 1;
            if !copies.is_empty() || wanted != (all[current].attachments, all[current].area) {
                all.push(begin(wanted, std::mem::take(&mut copies)));
            }
            let current = all.len() - 1;
            all[current].steps.extend(step);
        }

        if let Some(RenderPass { attachments: Attachments::Frame(first), .. }) = all.first_mut()
            && !self.resumes
        {
            first.load = Load::CLEAR;
        }
        if let Some(RenderPass { attachments: Attachments::Frame(last), .. }) = all.last_mut()
            && !self.will_be_resumed
        {
            // A tiled GPU never writes to memory what is not stored, which saves it most of its work.
            let store = |kept: bool| if kept { Store::STORE } else { Store::DONT_CARE };
            last.resolve = self.plan.samples > 1 && self.color.is_some();
            last.color_store = store(self.keep.color && !last.resolve);
            last.depth_store = store(self.keep.depth);
            last.stencil_store = store(self.keep.stencil);
        }
        all
    }
}
