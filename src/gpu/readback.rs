//! What comes back from the device, and where it lies in the read-back buffer.

use std::ops::Range;

use bytemuck::cast_slice;

use crate::plan::{DepthFormat, Plan, Tally, Transfer};
use crate::simd::widest;

/// A pixel's colour, depth and stencil each start on a multiple of four bytes.
const PIXEL_BYTES: usize = 12;

#[derive(Clone, Copy)]
pub struct Layout {
    /// The offsets of the whole colour, depth and stencil images, of those that are read.
    pub images: [Option<usize>; 3],
    /// The single pixels come first.
    pixels: usize,
    pub size: usize,
}

impl Layout {
    /// Without `read_color`, the picture stays on the device for a window to show.
    pub fn new(plan: &Plan, read_color: bool) -> Self {
        let transfers = plan.passes.iter().flat_map(|pass| &pass.before);
        let pixels =
            transfers.filter(|transfer| matches!(transfer, Transfer::ReadPixel(_))).count();
        let mut size = pixels * PIXEL_BYTES;
        let images =
            [(plan.keep.color && read_color, 4), (plan.keep.depth, 4), (plan.keep.stencil, 1)].map(
                |(read, bytes)| {
                    let start = size.next_multiple_of(64);
                    size = start + if read { bytes * plan.read_area.size().pixels() } else { 0 };
                    read.then_some(start)
                },
            );
        Self { images, pixels, size }
    }

    pub fn pixel(&self, index: usize) -> [Option<usize>; 3] {
        [0, 4, 8].map(|offset| Some(index * PIXEL_BYTES + offset))
    }
}

/// What one pixel holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pixel {
    pub color: [u8; 4],
    pub depth: f32,
    pub stencil: u8,
}

/// The results of a plan that has run. An image that it did not keep is empty.
pub struct Readback<'a> {
    pub plan: &'a Plan,
    pub(super) bytes: &'a [u8],
    pub(super) layout: Layout,
    /// The tallies of the plans that this one resumed.
    pub(super) earlier: &'a [(Tally, u64)],
    pub(super) counts: &'a [u64],
}

impl Readback<'_> {
    fn image(&self, index: usize, bytes: usize) -> &[u8] {
        self.layout.images[index].map_or(&[], |start| {
            &self.bytes[start..][..bytes * self.plan.read_area.size().pixels()]
        })
    }

    pub fn color(&self) -> &[[u8; 4]] {
        cast_slice(self.image(0, 4))
    }

    /// Appends `convert` of each stored depth in a range of the pixels.
    pub fn depth(&self, pixels: Range<usize>, out: &mut Vec<f32>, convert: impl Fn(f32) -> f32) {
        let size = if self.plan.format == DepthFormat::D16 { 2 } else { 4 };
        let bytes = &self.image(1, size)[size * pixels.start..size * pixels.end];
        widest(
            #[inline(always)]
            || decode_depth(self.plan.format, bytes, out, convert),
        );
    }

    pub fn stencil(&self) -> &[u8] {
        self.image(2, 1)
    }

    /// One for each `Transfer::ReadPixel`, in order.
    pub fn pixels(&self) -> Vec<Pixel> {
        let decode = |bytes: &[u8]| {
            let mut depth = Vec::new();
            decode_depth(self.plan.format, &bytes[4..8], &mut depth, |depth| depth);
            let stencil = if self.plan.format.has_stencil() { bytes[8] } else { 0 };
            Pixel { color: [bytes[0], bytes[1], bytes[2], bytes[3]], depth: depth[0], stencil }
        };
        self.bytes.chunks(PIXEL_BYTES).take(self.layout.pixels).map(decode).collect()
    }

    /// Each tally, in order, with the samples that passed.
    pub fn tallies(&self) -> impl Iterator<Item = (Tally, u64)> {
        let own = self.plan.passes.iter().filter_map(|pass| pass.tally);
        self.earlier.iter().copied().chain(own.zip(self.counts.iter().copied()))
    }
}

#[inline(always)]
fn decode_depth(
    format: DepthFormat,
    bytes: &[u8],
    out: &mut Vec<f32>,
    convert: impl Fn(f32) -> f32,
) {
    const MAX_24: i32 = (1 << 24) - 1;
    let (halves, words) = (bytes.as_chunks::<2>().0.iter(), bytes.as_chunks::<4>().0.iter());
    match format {
        DepthFormat::D16 => {
            out.extend(halves.map(|&v| convert(f32::from(u16::from_le_bytes(v)) / 65535.0)))
        }
        // The upper eight bits are undefined.
        DepthFormat::D24s8 => out.extend(
            words.map(|&v| convert((i32::from_le_bytes(v) & MAX_24) as f32 / MAX_24 as f32)),
        ),
        _ => out.extend(words.map(|&v| convert(f32::from_le_bytes(v)))),
    }
}
