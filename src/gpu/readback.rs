//! What comes back from the device, and where it lies in the read-back buffer.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::cast_slice;

use super::frame_resources::FrameResources;
use super::{GBuffer, Submission};
use crate::plan::{DepthFormat, Fragment, OcclusionQuery, Step};
use crate::simd::with_avx2;

/// The bytes of one [`Step::ReadPixel`]. Its colour, depth and stencil each start on a multiple of four.
const PIXEL_BYTES: usize = 12;

/// Where a copy puts each aspect, in bytes from the start of the buffer. `None` is not copied.
#[derive(Clone, Copy, Default)]
pub struct Offsets {
    pub color: Option<usize>,
    pub depth: Option<usize>,
    pub stencil: Option<usize>,
    pub g_buffer: Option<usize>,
}

/// The single pixels come first, and then the images.
#[derive(Clone, Copy)]
pub struct ReadbackLayout {
    pixels: usize,
    pub images: Offsets,
    pub size: usize,
}

impl ReadbackLayout {
    /// Each image gets room for the whole frame, so that frames which read more or less of it can use one buffer.
    pub fn new(submission: &Submission) -> Self {
        let (plan, keep) = (&submission.plan, submission.keep);
        let pixels = plan.flat_steps().iter().filter(|it| matches!(it, Step::ReadPixel(_))).count();
        let mut size = pixels * PIXEL_BYTES;
        let mut reserve = |is_read: bool, bytes_per_pixel: usize| {
            is_read.then(|| {
                let start = size.next_multiple_of(64);
                size = start + bytes_per_pixel * plan.size.pixels();
                start
            })
        };
        let color = reserve(keep.color, 4);
        let (depth, stencil) = (reserve(keep.depth, 4), reserve(keep.stencil, 1));
        let g_buffer = submission.g_buffer.and_then(|it| reserve(keep.g_buffer, 4 * it.channels()));
        let images = Offsets { color, depth, stencil, g_buffer };
        Self { pixels, images, size }
    }

    pub fn pixel(&self, index: usize) -> Offsets {
        let [color, depth, stencil] = [0, 4, 8].map(|offset| Some(index * PIXEL_BYTES + offset));
        Offsets { color, depth, stencil, g_buffer: None }
    }
}

/// What one pixel holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pixel {
    pub color: [u8; 4],
    pub depth: f32,
    pub stencil: u8,
}

/// The results of a submission that has run. Each image holds the rows of its `read_area`, with no
/// gap between them, and one that was not kept is empty.
pub struct Readback<'a> {
    pub submission: Cow<'a, Submission>,
    /// Each occlusion query of the frame so far, in order, with the samples that passed.
    pub counts: Vec<(OcclusionQuery, u64)>,
    /// What its passes collected, or how many fragments there were if they did not fit.
    pub(crate) fragments: Result<&'a [Fragment], usize>,
    layout: ReadbackLayout,
    bytes: &'a [u8],
}

impl<'a> Readback<'a> {
    pub(super) fn new(
        submission: Cow<'a, Submission>,
        layout: ReadbackLayout,
        resources: &'a FrameResources,
        counts: &[u64],
    ) -> Self {
        let queries = submission.plan.passes().into_iter().filter_map(|pass| pass.query);
        let own = queries.zip(counts.iter().copied());
        let counts = submission.counted_earlier.iter().copied().chain(own).collect();
        let (bytes, fragments) = (resources.readback.bytes(), resources.fragments.read());
        Self { submission, counts, fragments, layout, bytes }
    }

    fn image(&self, offset: Option<usize>, bytes_per_pixel: usize) -> &'a [u8] {
        let length =
            offset.map_or(0, |_| bytes_per_pixel * self.submission.read_area.size().pixels());
        // An empty image is a part of the buffer too, which keeps it aligned for any type.
        &self.bytes[offset.unwrap_or(0)..][..length]
    }

    pub fn color(&self) -> &'a [[u8; 4]] {
        cast_slice(self.image(self.layout.images.color, 4))
    }

    /// The floats of the G-buffer, pixel by pixel.
    pub fn g_buffer(&self) -> &[f32] {
        let channels = self.submission.g_buffer.map_or(0, GBuffer::channels);
        cast_slice(self.image(self.layout.images.g_buffer, 4 * channels))
    }

    /// Fills `out` with `convert` of each stored depth in a range of the pixels.
    pub fn depth(&self, pixels: Range<usize>, out: &mut [f32], convert: impl Fn(f32) -> f32) {
        let format = self.submission.plan.format;
        let size = if format == DepthFormat::D16 { 2 } else { 4 };
        let bytes =
            &self.image(self.layout.images.depth, size)[size * pixels.start..size * pixels.end];
        with_avx2(
            #[inline(always)]
            || decode_depth(format, bytes, out, convert),
        );
    }

    /// The depth of a submission that has lent it, and so holds distances.
    pub fn distances(&self) -> &'a [f32] {
        cast_slice(self.image(self.layout.images.depth, 4))
    }

    pub fn stencil(&self) -> &'a [u8] {
        self.image(self.layout.images.stencil, 1)
    }

    /// One for each [`Step::ReadPixel`], in order.
    pub fn pixels(&self) -> Vec<Pixel> {
        let format = self.submission.plan.format;
        let decode = |bytes: &[u8]| {
            let mut depth = [0.0];
            decode_depth(format, &bytes[4..8], &mut depth, |depth| depth);
            let stencil = if format.has_stencil() { bytes[8] } else { 0 };
            Pixel { color: [bytes[0], bytes[1], bytes[2], bytes[3]], depth: depth[0], stencil }
        };
        self.bytes.chunks(PIXEL_BYTES).take(self.layout.pixels).map(decode).collect()
    }
}

#[inline(always)]
fn decode_depth(format: DepthFormat, bytes: &[u8], out: &mut [f32], convert: impl Fn(f32) -> f32) {
    const MAX_24: i32 = (1 << 24) - 1;
    let (halves, words) = (bytes.as_chunks::<2>().0.iter(), bytes.as_chunks::<4>().0.iter());
    let out = out.iter_mut();
    match format {
        DepthFormat::D16 => out.zip(halves).for_each(|(out, &bytes)| {
            *out = convert(f32::from(u16::from_le_bytes(bytes)) / 65535.0);
        }),
        // The upper eight bits are undefined.
        DepthFormat::D24s8 => out.zip(words).for_each(|(out, &bytes)| {
            *out = convert((i32::from_le_bytes(bytes) & MAX_24) as f32 / MAX_24 as f32);
        }),
        _ => out.zip(words).for_each(|(out, &bytes)| *out = convert(f32::from_le_bytes(bytes))),
    }
}
