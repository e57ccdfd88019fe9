//! The arrays that rendering gives back.

mod lent;
mod read;

pub use lent::{FrameRef, can_be_lent};

use crate::error::{Result, ensure};
use crate::geometry::Size;
use crate::options::Outputs;

/// The most values that the amodal masks of one frame may have.
const MAX_AMODAL: usize = 1 << 31;

/// One value for each pixel, row by row from the top. An array that was not asked for is empty.
///
/// All but colour are those of the pixel's centre, with or without MSAA.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// Columns and rows.
    pub size: Size,
    /// sRGB, with alpha. Alpha is 255 unless the background is translucent.
    pub color: Vec<[u8; 4]>,
    /// The distance along the view axis of the nearest opaque or depth-only surface, or 0.
    pub depth: Vec<f32>,
    /// The id of that surface, or 0. [`Scene::name_of`](crate::Scene::name_of) names it.
    pub ids: Vec<u32>,
    /// The stencil buffer.
    pub stencil: Vec<u8>,
    /// That surface's unit shading normal, in world space and on the side that is seen; or zero.
    pub normals: Vec<[f32; 3]>,
    /// One whole image for each id, from 1: where that object would show if nothing hid it.
    pub amodal: Vec<bool>,
}

/// The arrays of a [`Frame`], in memory that belongs to someone else, such as NumPy.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct FrameMut<'a> {
    pub color: &'a mut [[u8; 4]],
    pub depth: &'a mut [f32],
    pub ids: &'a mut [u32],
    pub stencil: &'a mut [u8],
    pub normals: &'a mut [[f32; 3]],
    pub amodal: &'a mut [bool],
}

/// How many values each array of a frame has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lengths {
    color: usize,
    depth: usize,
    ids: usize,
    stencil: usize,
    normals: usize,
    amodal: usize,
}

impl Lengths {
    /// For a scene that has this many `ids`.
    pub fn new(outputs: Outputs, size: Size, ids: usize) -> Result<Self> {
        let Outputs { color, depth, ids: has_ids, stencil, normals, amodal } = outputs;
        let [color, depth, has_ids, stencil, normals, amodal] =
            [color, depth, has_ids, stencil, normals, amodal]
                .map(|it| usize::from(it) * size.pixels());
        let amodal = amodal.saturating_mul(ids);
        ensure!(
            amodal <= MAX_AMODAL,
            BadInput,
            "amodal masks of {ids} ids at {size} would pass the limit of 2 GiB for a frame; \
             choose a smaller size, or a scene with fewer ids"
        );
        Ok(Self { color, depth, ids: has_ids, stencil, normals, amodal })
    }
}

impl Frame {
    /// Where a pixel is in each array.
    pub fn index(&self, column: u32, row: u32) -> usize {
        row as usize * self.size.width as usize + column as usize
    }

    /// The amodal mask of one id, or `None` if the frame does not have it.
    pub fn amodal_mask(&self, id: u32) -> Option<&[bool]> {
        self.amodal.chunks(self.size.pixels().max(1)).nth((id as usize).checked_sub(1)?)
    }

    /// Borrows all its arrays.
    pub fn arrays(&mut self) -> FrameMut<'_> {
        let Self { color, depth, ids, stencil, normals, amodal, size: _ } = self;
        FrameMut { color, depth, ids, stencil, normals, amodal }
    }

    /// Gives its arrays these lengths. One that has its length already is used again.
    pub(crate) fn sized(&mut self, size: Size, lengths: Lengths) -> FrameMut<'_> {
        fn fit<T: Clone + Default>(array: &mut Vec<T>, length: usize) {
            if array.len() != length {
                *array = vec![T::default(); length];
            }
        }
        self.size = size;
        fit(&mut self.color, lengths.color);
        fit(&mut self.depth, lengths.depth);
        fit(&mut self.ids, lengths.ids);
        fit(&mut self.stencil, lengths.stencil);
        fit(&mut self.normals, lengths.normals);
        fit(&mut self.amodal, lengths.amodal);
        self.arrays()
    }
}

impl FrameMut<'_> {
    pub(crate) fn lengths(&self) -> Lengths {
        Lengths {
            color: self.color.len(),
            depth: self.depth.len(),
            ids: self.ids.len(),
            stencil: self.stencil.len(),
            normals: self.normals.len(),
            amodal: self.amodal.len(),
        }
    }
}
