//! The formats of the depth buffer, and how a distance becomes the number that it stores.

use ash::vk;
use bytemuck::{Pod, Zeroable};
use glam::DVec4;
use serde::{Deserialize, Serialize};

/// The format of the depth and stencil attachment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DepthFormat {
    /// D32_SFLOAT_S8_UINT if the device has it, else D24_UNORM_S8_UINT.
    #[default]
    Auto,
    /// D32_SFLOAT_S8_UINT.
    D32s8,
    /// D24_UNORM_S8_UINT.
    D24s8,
    /// D32_SFLOAT, with no stencil.
    D32,
    /// D16_UNORM, with no stencil.
    D16,
}

impl DepthFormat {
    /// Every real format, the best first.
    pub const ALL: [Self; 4] = [Self::D32s8, Self::D24s8, Self::D32, Self::D16];

    /// Vulkan's name for it.
    pub fn vk(self) -> vk::Format {
        match self {
            Self::Auto => vk::Format::UNDEFINED,
            Self::D32s8 => vk::Format::D32_SFLOAT_S8_UINT,
            Self::D24s8 => vk::Format::D24_UNORM_S8_UINT,
            Self::D32 => vk::Format::D32_SFLOAT,
            Self::D16 => vk::Format::D16_UNORM,
        }
    }

    /// Whether it holds 8 bits of stencil.
    pub fn has_stencil(self) -> bool {
        !matches!(self, Self::D32 | Self::D16)
    }

    /// The bits of a fixed-point format; `None` for floating point.
    pub fn fixed_bits(self) -> Option<u32> {
        match self {
            Self::D24s8 => Some(24),
            Self::D16 => Some(16),
            _ => None,
        }
    }
}

impl std::fmt::Display for DepthFormat {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// How the depth buffer's range is spread between the near and far planes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DepthMode {
    /// Near is 1 and far is 0, which suits floating point.
    #[default]
    Reversed,
    /// Near is 0 and far is 1.
    Standard,
    /// A w-buffer: depth is proportional to distance, and the fragment shader writes it.
    Linear,
}

impl DepthMode {
    /// Every mode.
    pub const ALL: [Self; 3] = [Self::Reversed, Self::Standard, Self::Linear];
}

impl std::fmt::Display for DepthMode {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// How distance along the view axis becomes the number in the depth buffer, and back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthMapping {
    /// Its shape and direction.
    pub mode: DepthMode,
    /// The nearest distance that is drawn.
    pub near: f64,
    /// The farthest.
    pub far: f64,
    /// False for an orthographic camera, whose depth is proportional to distance in every mode.
    pub perspective: bool,
    /// Rounds depth as a buffer of this many bits would.
    pub bits: Option<u32>,
}

impl DepthMapping {
    /// Depth is `(x * distance + y) / (z * distance + w)`.
    pub(crate) fn coefficients(&self) -> DVec4 {
        let (near, far) = (self.near, self.far);
        let span = far - near;
        match (self.mode, self.perspective) {
            (DepthMode::Standard, true) => DVec4::new(far / span, -near * far / span, 1.0, 0.0),
            (DepthMode::Reversed, true) => DVec4::new(-near / span, near * far / span, 1.0, 0.0),
            (DepthMode::Reversed, false) => DVec4::new(-1.0 / span, far / span, 0.0, 1.0),
            _ => DVec4::new(1.0 / span, -near / span, 0.0, 1.0),
        }
    }

    /// The depth of a surface at this distance.
    pub fn depth(&self, distance: f64) -> f64 {
        let c = self.coefficients();
        (c.x * distance + c.y) / (c.z * distance + c.w)
    }

    /// Turns a stored depth into distance, and the far plane's into 0.
    pub fn to_distance(&self) -> impl Fn(f32) -> f32 + Copy + use<> {
        let terms = self.distance_terms();
        move |depth| terms.distance(depth)
    }

    pub(crate) fn distance_terms(&self) -> DistanceTerms {
        let (near, far) = (self.near as f32, self.far as f32);
        DistanceTerms {
            near,
            far,
            span: far - near,
            span_over_near: (far - near) / near,
            empty: self.far_depth(),
            projective: (self.perspective && self.mode != DepthMode::Linear).into(),
        }
    }

    /// The mapping that the projection itself has. A w-buffer's depth comes from the shader, but
    /// it still clips by z, and a reversed z does that most exactly.
    pub(crate) fn of_projection(&self) -> Self {
        Self { mode: if self.is_w_buffer() { DepthMode::Reversed } else { self.mode }, ..*self }
    }

    /// The depth of an empty pixel.
    pub fn far_depth(&self) -> f32 {
        if self.is_reversed() { 0.0 } else { 1.0 }
    }

    /// Whether nearer surfaces have greater depths.
    pub fn is_reversed(&self) -> bool {
        self.mode == DepthMode::Reversed
    }

    /// The sign of a step in depth toward the eye.
    pub(crate) fn toward_eye(&self) -> f32 {
        1.0 - 2.0 * self.far_depth()
    }

    /// The comparison that passes what is strictly nearer.
    pub(crate) fn nearer(&self) -> vk::CompareOp {
        if self.is_reversed() { vk::CompareOp::GREATER } else { vk::CompareOp::LESS }
    }

    /// The comparison that passes ties too.
    pub(crate) fn no_farther(&self) -> vk::CompareOp {
        if self.is_reversed() {
            vk::CompareOp::GREATER_OR_EQUAL
        } else {
            vk::CompareOp::LESS_OR_EQUAL
        }
    }

    /// Whether the rasterizer's own depth will not do, so that the fragment shader must write it.
    pub(crate) fn needs_shader(&self) -> bool {
        self.bits.is_some() || self.is_w_buffer()
    }

    /// Whether depth is proportional to distance although the projection's is not.
    pub(crate) fn is_w_buffer(&self) -> bool {
        self.mode == DepthMode::Linear && self.perspective
    }
}

/// What turns a stored depth into a distance. `shaders/distances.comp` takes the same fields, in the same order.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DistanceTerms {
    near: f32,
    far: f32,
    span: f32,
    span_over_near: f32,
    /// The depth of the far plane.
    empty: f32,
    /// Whether depth goes with the reciprocal of distance, and not with distance itself.
    projective: vk::Bool32,
}

impl DistanceTerms {
    #[inline(always)]
    fn distance(self, depth: f32) -> f32 {
        let Self { near, far, span, span_over_near, empty, projective } = self;
        // Measured from the far end, so that no two large terms cancel.
        let nearness = (empty - depth).abs();
        let (above, below) = match projective == vk::TRUE {
            true => (far, 1.0 + nearness * span_over_near),
            false => (near + span * (1.0 - empty - depth).abs(), 1.0),
        };
        if depth == empty { 0.0 } else { above / below }
    }

    /// Whether every step keeps well within the range of `f32`. Outside it a device may round otherwise than the host does.
    pub fn are_moderate(self) -> bool {
        let is_moderate = |term: f32| (1e-18..1e18).contains(&term);
        is_moderate(self.span)
            && (self.projective == vk::FALSE || [self.near, self.far].into_iter().all(is_moderate))
    }
}
