//! A depth pyramid, or hierarchical z-buffer (Hi-Z): the device's own depth, and coarser maps in which
//! each cell holds the farthest value of the pixels under it. One cell can then hide a large triangle.

use glam::Vec4;

use super::triangle_culler::ScreenBounds;
use crate::geometry::Rect;
use crate::gpu::{Readback, Submission};
use crate::simd::with_avx2;

/// Each level has one cell for two by two of the last.
const LEVELS: usize = 6;

pub struct DepthPyramid {
    area: Rect,
    levels: Vec<Level>,
    /// What storing a depth may round it by.
    step: f32,
}

struct Level {
    width: usize,
    /// The least nearness in each cell.
    cells: Vec<f32>,
}

impl DepthPyramid {
    /// What it adds to the end of each level, so that any four cells can be read at once.
    pub const PADDING: usize = 3;

    /// `nearness` holds the pixels of `area`. Nothing that reaches outside it is hidden.
    pub fn new(area: Rect, nearness: Vec<f32>, step: f32) -> Self {
        let mut levels = vec![Level { width: area.size().width as usize, cells: nearness }];
        while levels.len() < LEVELS {
            levels.push(with_avx2(
                #[inline(always)]
                || reduce(&levels[levels.len() - 1]),
            ));
        }
        levels.iter_mut().for_each(|level| level.cells.extend([0.0; Self::PADDING]));
        Self { area, levels, step }
    }

    /// Of the depth that a submission has read back.
    pub fn of(readback: &Readback, to_nearness: impl Fn(f32) -> f32) -> Self {
        let Submission { plan, read_area, .. } = &*readback.submission;
        let mut nearness = Vec::with_capacity(read_area.size().pixels() + Self::PADDING);
        nearness.resize(read_area.size().pixels(), 0.0);
        readback.depth(0..nearness.len(), &mut nearness, to_nearness);
        Self::new(*read_area, nearness, plan.depth_step())
    }

    /// The least nearness in a rectangle of its area.
    pub fn farthest_in(&self, rect: Rect) -> f32 {
        let (Level { width, cells }, area) = (&self.levels[0], self.area);
        let columns = (rect.left - area.left) as usize..(rect.right - area.left) as usize;
        let row = |y: u32| &cells[(y - area.top) as usize * width..][columns.clone()];
        let least = |least: f32, &cell: &f32| if cell < least { cell } else { least };
        (rect.top..rect.bottom).fold(f32::MAX, |so_far, y| row(y).iter().fold(so_far, least))
    }

    /// True only if every pixel in the bounds already holds something nearer.
    pub fn hides(&self, bounds: &ScreenBounds) -> bool {
        let Some((Level { width, cells }, [left, top, right, bottom])) = self.cells(bounds, 16)
        else {
            return false;
        };
        let limit = self.limit(bounds);
        (top..=bottom)
            .all(|row| cells[row * width..][left..=right].iter().all(|&stored| stored > limit))
    }

    /// The same for a triangle or a line of a few pixels. It reads at most four by four cells, with no
    /// loop whose end the processor could mispredict.
    #[inline(always)]
    pub fn hides_small(&self, bounds: &ScreenBounds) -> bool {
        let Some((Level { width, cells }, [left, top, right, bottom])) = self.cells(bounds, 3)
        else {
            return false;
        };
        if (right - left).max(bottom - top) > 3 {
            return self.hides(bounds);
        }
        let row = |row: usize| Vec4::from_slice(&cells[bottom.min(top + row) * width + left..]);
        let nearer =
            row(0).min(row(1)).min(row(2).min(row(3))).cmpgt(Vec4::splat(self.limit(bounds)));
        nearer.bitmask().trailing_ones() as usize > right - left
    }

    /// The finest level where the last cell in the bounds lies at most `span` past the first, or
    /// else the coarsest, and those cells.
    #[inline(always)]
    fn cells(&self, bounds: &ScreenBounds, span: u32) -> Option<(&Level, [usize; 4])> {
        let ([left, top, right, bottom], area) = (bounds.pixels, self.area);
        let inside =
            (left >= area.left) & (top >= area.top) & (right < area.right) & (bottom < area.bottom);
        (inside & (left <= right) & (top <= bottom)).then(|| {
            let size = (right - left).max(bottom - top).div_ceil(span).next_power_of_two();
            let level = (size.trailing_zeros() as usize).min(LEVELS - 1);
            let cell = |pixel: u32, first: u32| (pixel - first) as usize >> level;
            let (x, y) = (area.left, area.top);
            (&self.levels[level], [cell(left, x), cell(top, y), cell(right, x), cell(bottom, y)])
        })
    }

    /// The device interpolates depth in `f32`, so it can overshoot the corners a little.
    #[inline]
    fn limit(&self, bounds: &ScreenBounds) -> f32 {
        bounds.nearness + bounds.nearness.abs() * 2e-5 + 2.0 * self.step
    }
}

#[inline(always)]
fn reduce(Level { width, cells }: &Level) -> Level {
    // Unlike `f32::min`, this is one instruction. No depth is NaN.
    let least = |a: f32, b: f32| if a < b { a } else { b };
    let mut reduced = Vec::with_capacity(cells.len() / 4 + width + cells.len() / width + 4);
    for rows in cells.chunks(2 * width) {
        let (upper, upper_rest) = rows[..*width].as_chunks();
        let (lower, lower_rest) = rows[rows.len() - width..].as_chunks();
        let squares = upper.iter().zip(lower);
        reduced.extend(squares.map(|(&[a, b], &[c, d])| least(least(a, c), least(b, d))));
        reduced.extend(upper_rest.iter().zip(lower_rest).map(|(&a, &b)| least(a, b)));
    }
    Level { width: width.div_ceil(2), cells: reduced }
}
