use std::sync::Arc;

use ash::vk::{self, CompareOp};
use glam::{Mat4, Vec3, Vec4};

use super::{Bias, Color, Depth, Draws, MeshDraw, Stencil};
use crate::geometry::Rect;

/// One pipeline state and its draws.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Its path, such as `floor / teapot outline / mark`: the same in `explain` and in a capture.
    pub name: String,
    /// What it is for, in one sentence.
    pub purpose: &'static str,
    /// Its part in the picture.
    pub role: Role,
    /// Copies that must come first. They end the current render pass.
    pub before: Vec<Transfer>,
    /// Cleared before the draws, inside the scissor.
    pub clear: Clear,
    /// What it draws.
    pub draws: Draws,
    /// From eye space to the image.
    pub transform: Transform,
    /// Keeps what is in front of this plane of eye space.
    pub clip_plane: Option<Vec4>,
    /// The lights, in eye space.
    pub lighting: Arc<Lighting>,
    /// The only pixels that it touches.
    pub scissor: Rect,
    /// The scissor shapes the picture, and is not only there to save work. Under MSAA the shader
    /// then enforces it too, because lavapipe 22 lets half a pixel past its top and left.
    pub strict_scissor: bool,
    /// Which faces are dropped.
    pub cull: Cull,
    /// Clockwise in a mirror.
    pub front_face: vk::FrontFace,
    /// Whether triangles are filled.
    pub polygon_mode: vk::PolygonMode,
    /// Clamps depth at the near and far planes in place of clipping there.
    pub depth_clamp: bool,
    /// A second depth test, in the shader: only what is nearer than [`Snapshot::Latest`] is drawn.
    pub peel: bool,
    /// The depth test.
    pub depth: Depth,
    /// The stencil test.
    pub stencil: Stencil,
    /// The stencil test of back faces, where it differs.
    pub stencil_back: Option<Stencil>,
    /// What it paints.
    pub color: Color,
    /// The tint of the mirrors that it is seen in, laid over all that it paints. It is multiplied by
    /// its alpha, so zero is none.
    pub veil: Vec4,
    /// Has an occlusion query count the samples that pass.
    pub tally: Option<Tally>,
}

impl Pass {
    /// The stencil state of front faces and of back faces.
    pub fn stencil_faces(&self) -> [Stencil; 2] {
        [self.stencil, self.stencil_back.unwrap_or(self.stencil)]
    }

    /// Vulkan's `stencil_test_enable`.
    pub fn stencil_enabled(&self) -> bool {
        self.stencil_faces().iter().any(Stencil::enabled)
    }

    /// Whether it tests, writes or clears stencil.
    pub fn needs_stencil(&self) -> bool {
        self.stencil_enabled() || self.clear.stencil.is_some()
    }

    /// Whether either face has a stencil operation other than `KEEP`.
    pub(crate) fn has_stencil_operations(&self) -> bool {
        self.stencil_faces().iter().any(Stencil::has_operations)
    }

    /// Whether a pixel is read back before it.
    pub(crate) fn reads_a_pixel(&self) -> bool {
        self.before.iter().any(|transfer| matches!(transfer, Transfer::ReadPixel(_)))
    }

    /// Whether its fragments have the depth of their surfaces, with no bias or range to move them.
    pub(crate) fn has_true_depth(&self) -> bool {
        (self.depth.bias, self.depth.range) == (Bias::NONE, Depth::NEAREST.range)
    }

    /// Adds 1 to `bits` for each front face that passes, and takes 1 away for each back face. The
    /// count wraps, so the order of the faces does not matter.
    pub fn counting(self, bits: u8) -> Self {
        Self {
            stencil: self.stencil.then(vk::StencilOp::INCREMENT_AND_WRAP, bits),
            stencil_back: Some(self.stencil.then(vk::StencilOp::DECREMENT_AND_WRAP, bits)),
            ..self
        }
    }

    /// Changes the stencil state of both faces.
    pub fn change_stencil(&mut self, change: impl Fn(Stencil) -> Stencil) {
        self.stencil = change(self.stencil);
        self.stencil_back = self.stencil_back.map(change);
    }

    /// The faces that it drops of one of its draws.
    pub fn cull_mode(&self, draw: Option<&MeshDraw>) -> vk::CullModeFlags {
        match self.cull {
            Cull::Mode(mode) => mode,
            Cull::Unseen if draw.is_some_and(|draw| draw.hide_back) => vk::CullModeFlags::BACK,
            Cull::Unseen => vk::CullModeFlags::NONE,
        }
    }

    /// Restates the pass for a depth buffer that runs the other way.
    pub fn reverse_depth(&mut self) {
        let depth = &mut self.depth;
        depth.compare_op = match depth.compare_op {
            CompareOp::LESS => CompareOp::GREATER,
            CompareOp::LESS_OR_EQUAL => CompareOp::GREATER_OR_EQUAL,
            CompareOp::GREATER => CompareOp::LESS,
            CompareOp::GREATER_OR_EQUAL => CompareOp::LESS_OR_EQUAL,
            symmetric => symmetric,
        };
        depth.bias = -depth.bias;
        depth.range = [1.0 - depth.range[1], 1.0 - depth.range[0]];
        self.clear.depth = self.clear.depth.map(|depth| 1.0 - depth);
        if let Draws::Backdrop(depth) = &mut self.draws {
            *depth = 1.0 - *depth;
        }
    }
}

/// A pass's part in the picture. Ids, overdraw and `--without` go by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Draws objects as surfaces, which own the pixels where they write depth.
    Surface,
    /// Hands pixels to a reflection, or takes them back.
    Glass,
    /// Changes colour only.
    Effect,
    /// Prepares or tidies up for another pass.
    Helper,
}

/// Which faces a pass drops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cull {
    /// The back faces of each draw with [`MeshDraw::hide_back`].
    Unseen,
    /// The same in every draw.
    Mode(vk::CullModeFlags),
}

impl Cull {
    /// Draws both sides.
    pub const NONE: Self = Self::Mode(vk::CullModeFlags::NONE);
    /// Draws fronts only.
    pub const BACK: Self = Self::Mode(vk::CullModeFlags::BACK);
}

/// Values for `vkCmdClearAttachments`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Clear {
    pub color: Option<Vec4>,
    pub depth: Option<f32>,
    pub stencil: Option<u8>,
}

/// A copy between render passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// Copies part of the depth attachment aside.
    Save(Snapshot, Rect),
    /// Copies it back. Stencil comes with it, so that must not have changed in between.
    Restore(Snapshot, Rect),
    /// Reads the colour, depth and stencil of one pixel back to the host.
    ReadPixel([u32; 2]),
}

/// An image that holds a copy of the depth attachment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Snapshot {
    /// The one that shaders read, since none may read the attachment that it draws to.
    Latest,
    /// The one that keeps the scene's depth while a technique borrows the attachment.
    Backup,
}

/// Why a pass's samples are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tally {
    /// Someone wants the number.
    Samples,
    /// It tells whether this layer of translucency, counted from 1, holds anything.
    Layer(u32),
}

/// From eye space, where the camera looks along -z, to the image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// The projection.
    pub clip_from_eye: Mat4,
    /// How wide a pixel is where the clip-space w is 1.
    pub pixel_size: f32,
}

/// The lights of one view, in its eye space.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lighting {
    /// Each is a position with w = 1, or the way to the light with w = 0; and its share of the light.
    pub lights: Vec<(Vec4, f32)>,
    /// The way to the sky, which gives more ambient light than the ground.
    pub up: Vec3,
}

impl Lighting {
    /// The most lights that a scene may have.
    pub const MAX_LIGHTS: usize = 8;

    /// What `shaders/lighting.glsl` gives every point with this normal. `None` if there is a lamp,
    /// whose light differs from point to point.
    pub fn even_brightness(&self, normal: Vec3) -> Option<f32> {
        let direct = self.lights.iter().map(|(light, share)| {
            (light.w == 0.0).then(|| share * normal.dot(light.truncate()).max(0.0))
        });
        Some(0.2 + 0.1 * normal.dot(self.up) + direct.sum::<Option<f32>>()?)
    }
}
