//! Small-primitive culling: which of a batch of projected triangles may cover a sample. It evaluates
//! each triangle's three edge functions, as the rasterizer will. Each quantity has an array of its own,
//! and the test has no branch, so that the compiler does eight triangles at a time.

use glam::{Mat4, Vec2, Vec4};

use super::depth_pyramid::DepthPyramid;
use super::triangle_culler::ScreenBounds;
use crate::geometry::Cluster;

const SIZE: usize = Cluster::TRIANGLES;
/// A power of two, so that indices need no check.
const POINTS: usize = (3 * SIZE).next_power_of_two();

/// A triangle within this many pixels each way has them tested one by one.
const TRIED: usize = 4;

/// The samples of a pass, and the faces that it keeps. Pixel centres lie on whole numbers.
pub struct Grid {
    /// The first pixel of the scissor.
    pub first: Vec2,
    pub last: Vec2,
    /// How far from a pixel's centre an edge may lie and still cover one of its samples.
    pub margin: f32,
    /// The part of that by which the device may move an edge.
    pub snapping: f32,
    /// The sign of the area of a face that is kept, or 0 if both sides are.
    pub winding: f32,
}

pub struct Batch {
    count: usize,
    /// Column, row and nearness.
    points: [Vec4; POINTS],
    /// For each corner, those three quantities of each triangle.
    corners: [[[f32; SIZE]; 3]; 3],
    may_show: [u32; SIZE],
    /// The fields of each triangle's [`ScreenBounds`].
    pixels: [[u32; SIZE]; 4],
    nearness: [f32; SIZE],
    survivors: [u8; SIZE],
}

impl Batch {
    pub fn new() -> Self {
        Self {
            count: 0,
            points: [Vec4::ZERO; _],
            corners: bytemuck::Zeroable::zeroed(),
            may_show: [0; _],
            pixels: [[0; _]; _],
            nearness: [0.0; _],
            survivors: [0; _],
        }
    }

    /// The triangles number the points from `first`.
    #[inline(always)]
    pub fn load(&mut self, points: impl Iterator<Item = Vec4>, triangles: &[[u32; 3]], first: u32) {
        self.count = triangles.len();
        self.points.iter_mut().zip(points).for_each(|(slot, point)| *slot = point);
        let (fours, rest) = triangles.as_chunks::<4>();
        let padded = rest.first().map(|any| std::array::from_fn(|at| *rest.get(at).unwrap_or(any)));
        for (start, four) in (0..SIZE).step_by(4).zip(fours.iter().chain(&padded)) {
            for (corner, [x, y, z]) in self.corners.iter_mut().enumerate() {
                let point =
                    |lane: usize| self.points[(four[lane][corner] - first) as usize % POINTS];
                let four = Mat4::from_cols(point(0), point(1), point(2), point(3)).transpose();
                four.x_axis.write_to_slice(&mut x[start..]);
                four.y_axis.write_to_slice(&mut y[start..]);
                four.z_axis.write_to_slice(&mut z[start..]);
            }
        }
    }

    /// The indices of the triangles that may show, in order.
    #[inline(always)]
    pub fn survivors(
        &mut self,
        grid: &Grid,
        pyramid: Option<&DepthPyramid>,
    ) -> impl Iterator<Item = usize> {
        test(self, grid);
        // Each is written, and only a survivor is counted: a branch here would be a coin toss.
        let mut count = 0;
        for (index, may_show) in (0..).zip(&self.may_show[..self.count]) {
            self.survivors[count % SIZE] = index;
            count += *may_show as usize;
        }
        if let Some(pyramid) = pyramid {
            for slot in 0..std::mem::take(&mut count) {
                let index = self.survivors[slot % SIZE];
                let at = usize::from(index) % SIZE;
                let [left, top, right, bottom] = &self.pixels;
                let pixels = [left[at], top[at], right[at], bottom[at]];
                self.survivors[count % SIZE] = index;
                count += usize::from(
                    !pyramid.hides_small(&ScreenBounds { pixels, nearness: self.nearness[at] }),
                );
            }
        }
        self.survivors[..count].iter().map(|&index| index.into())
    }
}

#[inline(always)]
fn test(batch: &mut Batch, grid: &Grid) {
    // Unlike `f32::min`, these are one instruction.
    let min = |a: f32, b: f32| if a < b { a } else { b };
    let max = |a: f32, b: f32| if a > b { a } else { b };
    // Adding and taking away 1.5 * 2^23 rounds to a whole number.
    let round = |value: f32| value + 12_582_912.0 - 12_582_912.0;
    let &Grid { first, last, margin, snapping, winding } = grid;
    let span = |a: f32, b: f32, c: f32, first: f32, last: f32| {
        let (low, high, inward) = (min(min(a, b), c), max(max(a, b), c), 0.5 - margin);
        (max(round(low + inward), first), min(round(high - inward), last))
    };
    let [[ax, ay, az], [bx, by, bz], [cx, cy, cz]] = &batch.corners;
    for i in 0..batch.count.next_multiple_of(8).min(SIZE) {
        let (left, right) = span(ax[i], bx[i], cx[i], first.x, last.x);
        let (top, bottom) = span(ay[i], by[i], cy[i], first.y, last.y);
        let area = (bx[i] - ax[i]) * (cy[i] - by[i]) - (by[i] - ay[i]) * (cx[i] - bx[i]);
        let side = 1.0_f32.copysign(area);

        // How far inside an edge the first pixel and its three neighbours may lie, times its length.
        let edge = |x: f32, y: f32, to_x: f32, to_y: f32| {
            let (dx, dy) = ((to_x - x) * side, (to_y - y) * side);
            let length = dx.abs() + dy.abs();
            let value = dx * (top - y) - dy * (left - x) + length * margin;
            (value, -dy, dx, length)
        };
        let ab = edge(ax[i], ay[i], bx[i], by[i]);
        let bc = edge(bx[i], by[i], cx[i], cy[i]);
        let ca = edge(cx[i], cy[i], ax[i], ay[i]);
        let mut deepest = f32::NEG_INFINITY;
        for row in 0..TRIED {
            let start = |(value, _, down, _): (f32, f32, f32, f32)| value + down * row as f32;
            let (mut a, mut b, mut c) = (start(ab), start(bc), start(ca));
            for _ in 0..TRIED {
                deepest = max(deepest, min(min(a, b), c));
                (a, b, c) = (a + ab.1, b + bc.1, c + ca.1);
            }
        }
        let covers = deepest >= 0.0;

        let (width, height) = (right - left, bottom - top);
        let reaches = (min(width, height) >= 0.0) & (covers | (max(width, height) >= TRIED as f32));
        let turned_right = area * winding >= -(ab.3 + bc.3) * snapping;
        // Of a triangle with a corner behind the eye, nothing is known.
        batch.may_show[i] = u32::from(area.is_nan() | (turned_right & reaches));
        batch.nearness[i] =
            if area.is_nan() { f32::INFINITY } else { max(max(az[i], bz[i]), cz[i]) };
        // A whole number plus 2^23 lies in the low bits of its `f32`.
        let whole = |value: f32| (value + 8_388_608.0).to_bits() & 0xffff;
        batch.pixels[0][i] = whole(left);
        batch.pixels[1][i] = whole(top);
        batch.pixels[2][i] = whole(right);
        batch.pixels[3][i] = whole(bottom);
    }
}
