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

use crate::geometry::Size;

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
    pub fn format(self) -> vk::Format {
        match self {
            Self::Picture => vk::Format::R8G8B8A8_SRGB,
            Self::Ids => vk::Format::R8G8B8A8_UNORM,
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
}

impl Plan {
    /// Copies cannot run inside a render pass, so each pass that needs one begins another.
    pub fn render_passes(&self) -> Vec<RenderPass> {
        let count = self.passes.len();
        let breaks = (0..count).filter(|&index| !self.passes[index].before.is_empty());
        let limits: Vec<_> = [0].into_iter().chain(breaks).chain([count]).collect();
        let render_pass = |(index, range): (usize, &[usize])| {
            let last = index + 2 == limits.len();
            // Whatever a later render pass may read is stored. A tiled GPU really drops the rest.
            let store = |kept: bool| match kept || !last {
                true => vk::AttachmentStoreOp::STORE,
                false => vk::AttachmentStoreOp::DONT_CARE,
            };
            let resolve = last && self.samples > 1 && self.color.is_some();
            let ops = AttachmentOps {
                load: if index == 0 {
                    vk::AttachmentLoadOp::CLEAR
                } else {
                    vk::AttachmentLoadOp::LOAD
                },
                color_store: store(self.keep.color && !resolve),
                depth_store: store(self.keep.depth),
                stencil_store: store(self.keep.stencil),
                resolve,
            };
            RenderPass { passes: range[0]..range[1], ops }
        };
        limits.windows(2).enumerate().map(render_pass).collect()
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
            pass.clear.color = pass.clear.depth.map(|_| Vec4::ZERO);
        }
        Self { color: Some(ColorTarget::Ids), background: Vec4::ZERO, samples: 1, ..self }
    }
}
