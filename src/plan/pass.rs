//! A pass: one pipeline state, and the draws that run under it.

use std::borrow::Cow;
use std::sync::Arc;

use ash::vk::{self, CompareOp};
use glam::{Mat4, Vec3, Vec4};

use super::{Attachment, Bias, Color, Depth, Draws, MeshDraw, Projector, Stencil};
use crate::geometry::Rect;

/// One pipeline state and its draws. It is not a `VkRenderPass`: one of those holds many passes.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Its path, such as `floor / teapot outline / mark`: the same in `explain` and in a capture.
    pub name: String,
    /// What it is for, in one sentence.
    pub purpose: Cow<'static, str>,
    /// Its part in the picture.
    pub role: Role,
    /// What it draws.
    pub draws: Draws,
    /// What it draws to.
    pub attachment: Attachment,
    /// Throws an image onto its meshes, in place of their own texture.
    pub projector: Option<Projector>,
    /// From eye space to the image.
    pub transform: Transform,
    /// Keeps what is in front of this plane of eye space, by `gl_ClipDistance`.
    pub clip_plane: Option<Vec4>,
    /// The lights, in eye space.
    pub lighting: Arc<Lighting>,
    /// The only pixels that it touches.
    pub scissor: Rect,
    /// True if the scissor cuts into what is drawn, so that its very edge shows in the picture.
    /// Most scissors only fit loosely around their draws.
    pub scissor_shows: bool,
    /// Which faces are dropped.
    pub cull: Cull,
    /// Counter-clockwise, or clockwise in a mirror.
    pub front_face: vk::FrontFace,
    /// Whether triangles are filled.
    pub polygon_mode: vk::PolygonMode,
    /// Paints only the edges of its triangles, this many pixels wide. The texture coordinates of its meshes must hold two
    /// barycentric coordinates. A pass of [`Role::Surface`] also fills the rest of each triangle, with its own lit colour.
    pub wire: Option<f32>,
    /// Clamps depth at the near and far planes in place of clipping there.
    pub depth_clamp: bool,
    /// A second depth test, in the fragment shader: only what is nearer than the snapshot is drawn.
    /// See [`CopyDepth::ToSnapshot`](super::CopyDepth::ToSnapshot).
    pub peel: bool,
    /// Peeling also keeps the fragments that lie exactly at the snapshot's depth.
    pub peel_keeps_ties: bool,
    /// Its fragments are not painted, but appended to a list for the host to sort: see [`Dot`](super::Dot).
    /// Only the library's own short cut for translucency reads that list.
    pub collects: bool,
    /// The depth test.
    pub depth: Depth,
    /// The stencil test.
    pub stencil: Stencil,
    /// The stencil test of back faces, where it differs.
    pub stencil_back: Option<Stencil>,
    /// What it paints.
    pub color: Color,
    /// Has the device count the samples that pass every test.
    pub query: Option<OcclusionQuery>,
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

    /// Whether it can touch no pixel, so that no command is recorded for it.
    pub(crate) fn is_empty(&self) -> bool {
        self.scissor.is_empty() || self.draws.is_empty()
    }

    /// Whether either face has a stencil operation other than `KEEP`.
    pub(crate) fn has_stencil_operations(&self) -> bool {
        self.stencil_faces().iter().any(Stencil::has_operations)
    }

    /// The bias that the rasterizer is given. Ribbons get none, since their shader applies it.
    pub(crate) fn rasterizer_bias(&self) -> Bias {
        if matches!(self.draws, Draws::Ribbons(_)) { Bias::NONE } else { self.depth.bias }
    }

    /// Whether it writes any channel of colour.
    pub(crate) fn paints(&self) -> bool {
        !self.color.write_mask.is_empty()
    }

    /// Whether it paints wires, and between them the surface.
    pub(crate) fn fills_between_wires(&self) -> bool {
        self.wire.is_some() && self.role == Role::Surface
    }

    /// Whether its fragments give a pixel its id and its normal. Those belong to the surface whose depth is stored.
    pub(crate) fn identifies(&self) -> bool {
        let is_plain =
            !self.peel && !self.collects && self.wire.is_none() && self.projector.is_none();
        let has_surface =
            is_plain && matches!(self.draws, Draws::Meshes(_) | Draws::FullScreenTriangle(_));
        match self.role {
            Role::Surface | Role::Glass => has_surface && self.depth.write,
            Role::Identity => has_surface,
            Role::Effect | Role::Mark | Role::Helper => false,
        }
    }

    /// Whether its shaders read the snapshot of depth and stencil.
    pub(crate) fn reads_snapshot(&self) -> bool {
        self.peel
            || matches!(self.draws, Draws::Ribbons(_) | Draws::RowDistances(_) | Draws::Dilated(_))
    }

    /// Adds 1 to `bits` for each front face that passes, and takes 1 away for each back face. The
    /// count wraps, so the order of the faces does not matter.
    pub(crate) fn counting(self, bits: u8) -> Self {
        Self {
            stencil: self.stencil.then(vk::StencilOp::INCREMENT_AND_WRAP, bits),
            stencil_back: Some(self.stencil.then(vk::StencilOp::DECREMENT_AND_WRAP, bits)),
            ..self
        }
    }

    /// Changes the stencil state of both faces.
    pub(crate) fn change_stencil(&mut self, change: impl Fn(Stencil) -> Stencil) {
        self.stencil = change(self.stencil);
        self.stencil_back = self.stencil_back.map(change);
    }

    /// The same pass under another last part of its name, and for another purpose.
    pub(crate) fn renamed(&self, name: &str, purpose: &'static str) -> Self {
        let path = self.name.rfind(" / ").map_or("", |end| &self.name[..end + 3]);
        Self { name: format!("{path}{name}"), purpose: purpose.into(), ..self.clone() }
    }

    /// Vulkan's `cull_mode` for one of its mesh draws, or for what it draws in place of meshes.
    pub fn cull_mode(&self, draw: Option<&MeshDraw>) -> vk::CullModeFlags {
        match self.cull {
            Cull::Mode(mode) => mode,
            Cull::Unseen if draw.is_some_and(|draw| draw.hide_back) => vk::CullModeFlags::BACK,
            Cull::Unseen => vk::CullModeFlags::NONE,
        }
    }

    /// Restates the pass for a depth buffer that runs the other way.
    pub(super) fn reverse_depth(&mut self) {
        if self.attachment == Attachment::ShadowMap {
            return;
        }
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
        if let Draws::FullScreenTriangle(depth) = &mut self.draws {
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
    /// Draws surfaces again, which then own the pixels where they pass although they write no depth.
    Identity,
    /// Changes colour only.
    Effect,
    /// Draws surfaces again, in order to set a stencil bit where they are visible.
    Mark,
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

/// What an occlusion query around a pass is meant to tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OcclusionQuery {
    /// How many samples passed, for `explain` and for pixel history.
    Samples,
    /// Whether this layer of translucency, counted from 1, holds anything.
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
    /// Whether some light has a position, so that the way to it changes across a face.
    pub(crate) fn has_lamps(&self) -> bool {
        self.lights.iter().any(|(light, _)| light.w != 0.0)
    }
}
