//! The edges that show in a picture. Smooth shading changes evenly from pixel to pixel, so an edge is where a pixel
//! differs from the mean of its two neighbours, in its row or in its column.

use crate::geometry::Rect;
use crate::simd::with_avx2;
use crate::tuning::pixels::Pixels;

/// The largest second difference that counts as smooth, in levels. Rounding alone can give 2. At a step that passes,
/// MSAA would move a pixel by half the step.
const SMOOTH: u16 = 3;

/// `colors` are those of `area`. Its outermost pixels lack a neighbour, and count as edges.
pub fn edges(area: Rect, colors: &[[u8; 4]]) -> Pixels {
    let (mut edges, width) = (Pixels::all(area), area.size().width as usize);
    if width < 3 {
        return edges;
    }
    let mut contrasts = vec![[0; 4]; width - 2];
    let three_rows = colors.windows(3 * width).step_by(width);
    for (chosen, rows) in edges.chosen.chunks_mut(width).skip(1).zip(three_rows) {
        // Each channel of the pixels in a row, less two, from this column on.
        let from =
            |row: usize, column: usize| rows[row * width + column..][..width - 2].as_flattened();
        let (across, down) = (from(1, 0).iter().zip(from(1, 2)), from(0, 1).iter().zip(from(2, 1)));
        with_avx2(
            #[inline(always)]
            || {
                let channels = from(1, 1).iter().zip(across.zip(down));
                for (out, (middle, (across, down))) in
                    contrasts.as_flattened_mut().iter_mut().zip(channels)
                {
                    *out = u8::from(has_contrast(middle, across) | has_contrast(middle, down));
                }
                chosen[1..]
                    .iter_mut()
                    .zip(&contrasts)
                    .for_each(|(out, &it)| *out = u32::from_ne_bytes(it) != 0);
            },
        );
    }
    edges
}

#[inline(always)]
fn has_contrast(&middle: &u8, (&before, &after): (&u8, &u8)) -> bool {
    (u16::from(before) + u16::from(after)).abs_diff(2 * u16::from(middle)) > SMOOTH
}
