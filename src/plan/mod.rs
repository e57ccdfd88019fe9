//! A frame as plain data: passes, each one pipeline state and its draws.
//!
//! Techniques write passes, `gpu` records them, and `inspect` prints and dissects them.

mod depth;
mod draws;
mod pass;
mod state;

use std::ops::Range;

use ash::vk;
use glam::Vec4;

pub use depth::{DepthFormat, DepthMapping, DepthMode};
pub use draws::{Draws, Elements, Look, MeshDraw, Placement, Ribbons, Segment, Volume};
pub use pass::{Clear, Cull, Lighting, Pass, Role, Snapshot, Tally, Transfer, Transform};
pub use state::{Bias, Blend, Color, Depth, Paint, Stencil};

use crate::geometry::{Rect, Size};

/// All that the device does for one image.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The extent of every attachment.
    pub size: Size,
    /// Samples in each pixel.
    pub samples: u32,
    /// What the colour attachment holds. A depth-only frame has none.
    pub color: Option<ColorTarget>,
    /// The depth and stencil attachment's format.
    pub format: DepthFormat,
    /// How distance becomes depth.
    pub mapping: DepthMapping,
    /// The colour clear value: linear, multiplied by its alpha.
    pub background: Vec4,
    /// In the order they run.
    pub passes: Vec<Pass>,
    /// What must outlive the last render pass.
    pub keep: Aspects,
    /// The pixels that are cleared and drawn to. No scissor may reach past them.
    pub render_area: Rect,
    /// The pixels that are read back. A [`Frame`](crate::Frame) takes the others to be empty.
    pub read_area: Rect,
    /// It goes on in the attachments that the last plan left, in place of clearing them.
    pub resume: bool,
    /// Another plan will resume this one, so nothing is dropped.
    pub unfinished: bool,
    /// Except where something must blend, shaders encode sRGB themselves and draw through a UNORM view of
    /// the colour image. lavapipe's own encoding takes longer than all the rest of a fragment.
    pub encode_in_shader: bool,
}

/// What a colour attachment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColorTarget {
    /// Light, which the device blends linearly and stores as sRGB.
    Picture,
    /// The four bytes of an object's id.
    Ids,
}

impl ColorTarget {
    /// Every device can draw to both.
    pub fn format(self, encoded_in_shader: bool) -> vk::Format {
        match self {
            Self::Picture if !encoded_in_shader => vk::Format::R8G8B8A8_SRGB,
            _ => vk::Format::R8G8B8A8_UNORM,
        }
    }
}

/// A choice among the three things that a pixel holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Aspects {
    pub color: bool,
    pub depth: bool,
    pub stencil: bool,
}

/// A run of passes with no transfer between them: one `vk::RenderPass`.
#[derive(Clone, Debug)]
pub struct RenderPass {
    /// A range of the plan's passes.
    pub passes: Range<usize>,
    /// How it begins and ends.
    pub ops: AttachmentOps,
}

/// The load and store operations of a render pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttachmentOps {
    /// Of colour, depth and stencil alike: the first render pass clears, and the others load.
    pub load: vk::AttachmentLoadOp,
    /// Of the colour that is drawn to.
    pub color_store: vk::AttachmentStoreOp,
    /// Of depth.
    pub depth_store: vk::AttachmentStoreOp,
    /// Of stencil, which has its own although it shares an image with depth.
    pub stencil_store: vk::AttachmentStoreOp,
    /// Whether it ends by averaging the colour samples into a second image.
    pub resolve: bool,
    /// Whether it sees the colour image as UNORM: see [`Plan::encode_in_shader`].
    pub encoded: bool,
}

impl Plan {
    /// Copies cannot run inside a render pass, so each pass that needs one begins another. So does
    /// each change between the two views of the colour image.
    pub fn render_passes(&self) -> Vec<RenderPass> {
        let count = self.passes.len();
        // Resolving averages, so it needs the sRGB view as blending does. A pass that paints nothing
        // takes the view of the next one that does.
        let mut encoded = vec![false; count + 1];
        if self.encode_in_shader && self.color == Some(ColorTarget::Picture) {
            let paints = |pass: &&Pass| !pass.color.write_mask.is_empty();
            let opaque = |pass: &Pass| pass.color.blend.is_none();
            encoded[count] =
                self.samples == 1 && self.passes.iter().rfind(paints).is_none_or(opaque);
            for (index, pass) in self.passes.iter().enumerate().rev() {
                encoded[index] = Some(pass).filter(paints).map_or(encoded[index + 1], opaque);
            }
        }
        let copies =
            |index: usize| self.passes.get(index).is_some_and(|pass| !pass.before.is_empty());
        let breaks = (0..=count)
            .filter(|&index| copies(index) || (index > 0 && encoded[index] != encoded[index - 1]));
        let limits: Vec<_> = [0].into_iter().chain(breaks).chain([count]).collect();
        let render_pass = |(index, range): (usize, &[usize])| {
            let last = index + 2 == limits.len() && !self.unfinished;
            // Whatever a later render pass may read is stored. A tiled GPU really drops the rest.
            let store = |kept: bool| match kept || !last {
                true => vk::AttachmentStoreOp::STORE,
                false => vk::AttachmentStoreOp::DONT_CARE,
            };
            let resolve = last && self.samples > 1 && self.color.is_some();
            let ops = AttachmentOps {
                load: if index == 0 && !self.resume {
                    vk::AttachmentLoadOp::CLEAR
                } else {
                    vk::AttachmentLoadOp::LOAD
                },
                color_store: store(self.keep.color && !resolve),
                depth_store: store(self.keep.depth),
                stencil_store: store(self.keep.stencil),
                resolve,
                encoded: encoded[range[0]],
            };
            RenderPass { passes: range[0]..range[1], ops }
        };
        limits.windows(2).enumerate().map(render_pass).collect()
    }

    /// The smallest change of depth that the buffer holds, or that it imitates; 0 for floating point.
    pub fn depth_step(&self) -> f32 {
        let bits = self.mapping.bits.into_iter().chain(self.format.fixed_bits()).min();
        bits.map_or(0.0, |bits| 1.0 / ((1_u32 << bits) - 1) as f32)
    }

    /// Whether any pass uses the stencil buffer, or it is read back.
    pub fn needs_stencil(&self) -> bool {
        self.keep.stencil || self.passes.iter().any(Pass::needs_stencil)
    }

    /// Every draw of a mesh, in order.
    pub fn mesh_draws(&self) -> impl Iterator<Item = &MeshDraw> {
        self.passes.iter().flat_map(|pass| pass.draws.meshes())
    }

    /// Whether a pass stores a translucent colour without blending it, as a scene's own may.
    pub fn can_lower_alpha(&self) -> bool {
        self.passes.iter().any(|pass| {
            let translucent = match pass.color.paint {
                Paint::Flat(color) => color.w < 1.0,
                _ => pass.draws.meshes().iter().any(|draw| draw.look.translucent),
            };
            (translucent && pass.color.blend.is_none())
                || pass.clear.color.is_some_and(|color| color.w < 1.0)
        })
    }

    /// The index of the first pass with this name, or else of the one with this number from 1.
    pub fn find_pass(&self, wanted: &str) -> anyhow::Result<usize> {
        let count = self.passes.len();
        let by_number =
            || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < count);
        self.passes.iter().position(|pass| pass.name == wanted).or_else(by_number).ok_or_else(|| {
            let nearest = crate::spelling::suggestion(wanted, self.passes.iter().map(|pass| &*pass.name));
            anyhow::anyhow!("there is no pass {wanted:?} among the {count} that `zstencil explain` lists{nearest}")
        })
    }

    /// The same frame, with each surface painted in its object's id.
    pub fn identifying(mut self) -> Self {
        for pass in &mut self.passes {
            let owns_pixel = matches!(pass.role, Role::Surface | Role::Glass) && pass.depth.write;
            pass.color = if owns_pixel { Color::paint(Paint::Id) } else { Color::OFF };
            pass.veil = Vec4::ZERO;
            pass.clear.color =
                pass.clear.depth.filter(|_| pass.role != Role::Helper).map(|_| Vec4::ZERO);
        }
        Self { color: Some(ColorTarget::Ids), background: Vec4::ZERO, samples: 1, ..self }
    }
}
