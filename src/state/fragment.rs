//! The state of the fragment operations: the depth test, the stencil test and blending.
//!
//! Techniques write depth state as if the near plane were at 0 and the far plane at 1. For a reversed
//! depth buffer, the finished plan is turned around as a whole.

use ash::vk::{self, CompareOp, StencilOp};
use glam::Vec4;
use serde::{Deserialize, Serialize};

/// The depth test, and what it writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Depth {
    /// The fragment's depth is on the left, the stored one on the right.
    pub compare_op: CompareOp,
    /// Whether a fragment that passes both tests stores its depth.
    pub write: bool,
    /// Added to the fragment's depth before the test.
    pub bias: Bias,
    /// The viewport's `min_depth` and `max_depth`.
    pub range: [f32; 2],
}

impl Depth {
    /// Neither tests nor writes.
    pub const OFF: Self = Self::test(CompareOp::ALWAYS);
    /// The z-buffer algorithm: the nearest surface so far wins, and is remembered.
    pub const NEAREST: Self = Self { write: true, ..Self::test(CompareOp::LESS) };
    /// Passes where a surface that is drawn a second time is the visible one.
    pub const VISIBLE: Self = Self::test(CompareOp::EQUAL);
    /// Passes what no stored surface hides, and writes nothing.
    pub const UNHIDDEN: Self = Self::test(CompareOp::LESS_OR_EQUAL);
    /// Stores the fragment's depth, whatever was there.
    pub const OVERWRITE: Self = Self { write: true, ..Self::OFF };

    /// Tests without writing.
    pub const fn test(compare_op: CompareOp) -> Self {
        Self { compare_op, write: false, bias: Bias::NONE, range: [0.0, 1.0] }
    }

    /// Vulkan's `depth_test_enable`, without which nothing is written either.
    pub fn enabled(&self) -> bool {
        self.write || self.compare_op != CompareOp::ALWAYS
    }
}

/// An offset in depth. Positive values push a surface away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bias {
    /// In the smallest steps of the depth format.
    pub constant: f32,
    /// In the depth that the polygon gains across one pixel.
    pub slope: f32,
    /// The largest offset, unless it is 0.
    pub clamp: f32,
}

impl Bias {
    /// No offset.
    pub const NONE: Self = Self { constant: 0.0, slope: 0.0, clamp: 0.0 };
    /// Lifts the centre line of a ribbon off its own surface, even where the facets are smaller
    /// than a pixel.
    pub const LINES: Self = Self { constant: -4.0, slope: -0.33, clamp: 0.0 };

    /// More than the depths of two meshes in one plane can differ by. Depth rounds to the format's
    /// steps, which the constant covers. The rasterizer snaps vertices to a grid of `subpixel` pixels,
    /// which moves two surfaces apart by up to two of its steps, and clipping adds a little.
    pub(crate) fn rounding(subpixel: f32) -> Self {
        Self { constant: 4.0, slope: (4.0 * subpixel).max(1.0 / 32.0), clamp: 0.0 }
    }
}

impl std::ops::Neg for Bias {
    type Output = Self;

    fn neg(self) -> Self {
        // Subtracting from zero keeps 0 from becoming -0 in what we print.
        Self { constant: 0.0 - self.constant, slope: 0.0 - self.slope, clamp: 0.0 - self.clamp }
    }
}

/// The stencil test of one side of a face, and what it writes: a `vk::StencilOpState`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stencil {
    /// The reference is on the left, the stored value on the right.
    pub compare_op: CompareOp,
    /// What the test compares with, and what `REPLACE` writes.
    pub reference: u8,
    /// The bits that the test looks at.
    pub compare_mask: u8,
    /// The bits that the operations may change.
    pub write_mask: u8,
    /// Where the stencil test fails.
    pub fail_op: StencilOp,
    /// Where it passes, and the depth test fails.
    pub depth_fail_op: StencilOp,
    /// Where both pass.
    pub pass_op: StencilOp,
}

impl Stencil {
    /// Neither tests nor writes.
    pub const OFF: Self = Self {
        compare_op: CompareOp::ALWAYS,
        reference: 0,
        compare_mask: 0,
        write_mask: 0,
        fail_op: StencilOp::KEEP,
        depth_fail_op: StencilOp::KEEP,
        pass_op: StencilOp::KEEP,
    };

    /// Passes where any of `bits` is set. One comparison cannot also check other bits for
    /// equality, so whatever set these must itself have kept within the view.
    pub const fn any_of(bits: u8) -> Self {
        Self { compare_op: CompareOp::NOT_EQUAL, compare_mask: bits, ..Self::OFF }
    }

    /// Also demands that `bits` hold what they hold in `value`.
    pub const fn and(self, bits: u8, value: u8) -> Self {
        Self {
            compare_op: CompareOp::EQUAL,
            reference: self.reference & !bits | value & bits,
            compare_mask: self.compare_mask | bits,
            ..self
        }
    }

    /// Applies `pass_op` to `bits` where both tests pass.
    pub const fn then(self, pass_op: StencilOp, bits: u8) -> Self {
        Self { pass_op, write_mask: bits, ..self }
    }

    /// Sets `bits` where both tests pass. The test must not look at them: it shares the reference.
    pub const fn setting(self, bits: u8) -> Self {
        Self { reference: self.reference | bits, ..self.then(StencilOp::REPLACE, bits) }
    }

    /// Whether the test passes where the buffer holds `stored`.
    pub fn passes(&self, stored: u8) -> bool {
        // Vulkan numbers its comparisons so that bits 0, 1 and 2 mean less, equal and greater.
        let order = (self.reference & self.compare_mask).cmp(&(stored & self.compare_mask));
        self.compare_op.as_raw() >> (order as i32 + 1) & 1 == 1
    }

    /// Whether any operation is other than `KEEP`.
    pub fn has_operations(&self) -> bool {
        [self.fail_op, self.depth_fail_op, self.pass_op] != [StencilOp::KEEP; 3]
    }

    /// Whether it can stop a fragment or change the buffer.
    pub fn enabled(&self) -> bool {
        self.compare_op != CompareOp::ALWAYS || (self.has_operations() && self.write_mask != 0)
    }
}

/// What a pass does to the colour attachment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color {
    /// The channels that it writes.
    pub write_mask: vk::ColorComponentFlags,
    /// How it combines with what is there. `None` replaces it.
    pub blend: Option<Blend>,
    /// Where the fragment's colour comes from.
    pub paint: Paint,
    /// Multiplies the fragment's alpha.
    pub opacity: f32,
}

impl Color {
    /// Leaves colour alone.
    pub const OFF: Self = Self { write_mask: vk::ColorComponentFlags::empty(), ..Self::OWN };
    /// The objects' own colours.
    pub const OWN: Self = Self::paint(Paint::Own);

    /// Replaces what is there.
    pub const fn paint(paint: Paint) -> Self {
        Self { write_mask: vk::ColorComponentFlags::RGBA, blend: None, paint, opacity: 1.0 }
    }

    /// One colour, blended if it is translucent.
    pub fn ink(color: Vec4) -> Self {
        Self { blend: (color.w < 1.0).then_some(Blend::Over), ..Self::paint(Paint::Flat(color)) }
    }

    /// Multiplies what is there by `1 - strength`.
    pub fn darken(strength: f32) -> Self {
        Self::ink(Vec4::W * strength)
    }

    /// The same colour, blended.
    pub const fn blended(self, blend: Blend) -> Self {
        Self { blend: Some(blend), ..self }
    }
}

/// Where a fragment's colour comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Paint {
    /// The object's material, lit.
    Own,
    /// One linear colour, unlit.
    Flat(Vec4),
}

/// How a fragment combines with the colour that is there, in linear light.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Blend {
    /// Covers it, as far as alpha says.
    #[default]
    Over,
    /// Darkens it.
    Multiply,
    /// Lightens it.
    Add,
}

impl Blend {
    /// The source and destination factors, for a source that is multiplied by its alpha.
    pub fn factors(self) -> (vk::BlendFactor, vk::BlendFactor) {
        match self {
            Self::Over => (vk::BlendFactor::ONE, vk::BlendFactor::ONE_MINUS_SRC_ALPHA),
            Self::Multiply => (vk::BlendFactor::DST_COLOR, vk::BlendFactor::ONE_MINUS_SRC_ALPHA),
            Self::Add => (vk::BlendFactor::ONE, vk::BlendFactor::ONE),
        }
    }
}
