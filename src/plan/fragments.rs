//! Fragments as data. A pass that [`collects`](super::Pass::collects) appends its fragments to a list in place of
//! painting them, which is known as an A-buffer. Once they are sorted, [`Dot`]s paint them.

use bytemuck::{Pod, Zeroable};
use glam::UVec2;

/// Linear RGBA, multiplied by its alpha, as the bits of four 16-bit floats.
pub type HalfColor = [u16; 4];

/// One sample of one surface, as `collect_fragment` in `shaders/mesh_fragment.glsl` stores it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Fragment {
    /// From the high bits down: 14 of the row, 14 of the column, and 4 of the sample's number.
    pub place: u32,
    pub depth: f32,
    pub color: HalfColor,
}

impl Fragment {
    /// The widest and the highest image whose pixels `place` can tell apart.
    pub const LARGEST_SIDE: u32 = 1 << 14;

    pub fn pixel(&self) -> UVec2 {
        UVec2::new((self.place >> 4) % Self::LARGEST_SIDE, self.place >> 18)
    }

    pub fn sample(&self) -> u32 {
        self.place % 16
    }
}

/// A point that paints some of the samples of one pixel.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Dot {
    /// Its column and row.
    pub pixel: [u16; 2],
    /// One bit for each sample that it paints.
    pub samples: u32,
    /// What it paints.
    pub color: HalfColor,
}
