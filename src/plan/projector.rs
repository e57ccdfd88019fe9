//! Projective texturing: a pass looks up each fragment's position in an image that is thrown onto the scene,
//! as a slide is by a projector. The image is a decal's texture, or a shadow map.

use glam::{Mat4, Vec3};

use super::{DepthFormat, DepthMapping, DepthMode, Pass, Plan};
use crate::geometry::Size;

/// What a pass draws to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attachment {
    /// The frame's colour, depth and stencil.
    Frame,
    /// The shadow map, which is cleared to the far plane first. Its near plane is at 0, whatever the frame's
    /// depth mode is. Passes that follow each other draw to the same map.
    ShadowMap,
}

/// The image of [`Attachment::ShadowMap`]: depth alone, with one sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShadowMapSpec {
    /// Its width and height.
    pub side: u32,
    /// `D32` or `D16`.
    pub format: DepthFormat,
}

impl ShadowMapSpec {
    /// Every device can make an image this large.
    pub const LARGEST_SIDE: u32 = 4096;

    /// A map whose texels are finer than the pixels of a frame, even if it must cover more than the frame shows.
    pub(crate) fn for_frame(size: Size, format: DepthFormat) -> Self {
        let longest = size.width.max(size.height).min(Self::LARGEST_SIDE);
        Self {
            side: (longest + longest / 2).next_power_of_two().clamp(1024, Self::LARGEST_SIDE),
            format,
        }
    }

    /// Its extent.
    pub fn size(self) -> Size {
        Size::new(self.side, self.side)
    }
}

/// A parallel projection of an image onto the meshes that a pass draws.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projector {
    /// Takes the space that it reaches to the cube from 0 to 1: x and y across its image, and z away from it.
    pub cube_from_eye: Mat4,
    /// The way to it, in eye space. A surface that is turned away from it does not take its image.
    pub toward: Vec3,
    /// What it throws.
    pub image: Projected,
}

/// The image of a [`Projector`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projected {
    /// The material of each draw, with the projected point for its texture coordinates.
    Material,
    /// The shadow map. The pass's colour is painted where the map holds something nearer to the light.
    ShadowMap {
        /// How far a point is lifted off its surface before it is looked up, where the light grazes it.
        normal_offset: f32,
        /// Only fragments from the first of these distances along the view axis, up to the second, are drawn.
        distances: [f32; 2],
        /// Whether a surface is in its own shadow where it is turned away from the light.
        shades_itself: bool,
    },
}

impl Pass {
    /// Whether its shaders read the shadow map.
    pub(crate) fn reads_shadow_map(&self) -> bool {
        matches!(self.projector, Some(Projector { image: Projected::ShadowMap { .. }, .. }))
    }
}

impl Plan {
    /// A plan with no steps, whose size, samples and depth buffer are those that a pass draws to.
    pub(crate) fn attachments_of(&self, pass: &Pass) -> Self {
        let frame = self.with_steps(Vec::new());
        if pass.attachment == Attachment::Frame {
            return frame;
        }
        // Only the pass's own matrix knows where the map's planes lie, so its distances run from 0 to 1.
        let mapping = DepthMapping {
            mode: DepthMode::Standard,
            near: 0.0,
            far: 1.0,
            perspective: false,
            bits: None,
        };
        Self {
            size: self.shadow_map.size(),
            samples: 1,
            format: self.shadow_map.format,
            mapping,
            ..frame
        }
    }
}
