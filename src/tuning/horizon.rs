//! The device's own depth, part way through a frame, and coarser maps of its farthest values.

use super::sieve::Reach;
use crate::geometry::Rect;

/// Each level has one cell for this many cells of the last, each way.
const STEP: usize = 4;
const LEVELS: usize = 3;

pub struct Horizon {
    area: Rect,
    /// The width of each level, and its least nearness in each cell.
    levels: [(usize, Vec<f32>); LEVELS],
    /// What storing a depth may round it by.
    step: f32,
}

impl Horizon {
    /// `nearness` holds the pixels of `area`, which must hold all that will be asked about.
    pub fn new(area: Rect, nearness: Vec<f32>, step: f32) -> Self {
        let fine = (area.size().width as usize, nearness);
        let middle = reduce(&fine);
        let coarse = reduce(&middle);
        Self { area, levels: [fine, middle, coarse], step }
    }

    /// True only if every pixel within reach already holds something nearer.
    #[inline]
    pub fn hides(&self, reach: &Reach) -> bool {
        let [left, top, right, bottom] = reach.pixels;
        let (x, y) = (self.area.left, self.area.top);
        let level = match (right - left).max(bottom - top) {
            0..4 => 0,
            4..48 => 1,
            _ => 2,
        };
        let [left, top, right, bottom] = [left - x, top - y, right - x, bottom - y]
            .map(|pixel| pixel as usize >> (level * STEP.ilog2() as usize));
        // The device interpolates depth in `f32`, so it can overshoot the corners a little.
        let limit = reach.nearness + reach.nearness.abs() * 2e-5 + 2.0 * self.step;
        let (width, cells) = &self.levels[level];
        (top..=bottom)
            .all(|row| cells[row * width..][left..=right].iter().all(|&stored| stored > limit))
    }
}

fn reduce((width, cells): &(usize, Vec<f32>)) -> (usize, Vec<f32>) {
    // Unlike `f32::min`, this is one instruction. No depth is NaN.
    let least = |a: f32, b: f32| if a < b { a } else { b };
    let (mut reduced, mut band) =
        (Vec::with_capacity(cells.len() / STEP / STEP + width), Vec::new());
    for rows in cells.chunks(width * STEP) {
        rows[..*width].clone_into(&mut band);
        for row in rows.chunks(*width).skip(1) {
            band.iter_mut().zip(row).for_each(|(so_far, &cell)| *so_far = least(*so_far, cell));
        }
        let (whole, rest) = band.as_chunks::<STEP>();
        reduced.extend(whole.iter().map(|&[a, b, c, d]| least(least(a, b), least(c, d))));
        reduced.extend(rest.iter().copied().reduce(least));
    }
    (width.div_ceil(STEP), reduced)
}
