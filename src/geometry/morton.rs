//! Morton order, also called Z-order: space is halved along x, y and z in turn, again and again, and what lies in the first
//! half comes first. So triangles that are near in the order are near in space.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

/// The triangles that one thread takes at least.
const BLOCK: usize = 1 << 13;

/// The triangles, in the Morton order of their centres.
pub fn sorted(triangles: &[[u32; 3]], positions: &[Vec3]) -> Vec<[u32; 3]> {
    let (all, point) = (
        || triangles.par_iter().with_min_len(BLOCK),
        |it: u32| Vec3A::from(positions[it as usize]),
    );
    // The grid need not fit exactly, so one corner of each triangle is enough to lay it out by.
    let nowhere = || (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
    let corners = all().map(|triangle| (point(triangle[0]), point(triangle[0])));
    let (low, high) = corners.reduce(nowhere, |a, b| (a.0.min(b.0), a.1.max(b.1)));

    // One number holds both a triangle's cell and its index, and numbers are sorted faster than pairs.
    let index_bits = triangles.len().next_power_of_two().ilog2();
    let last_cell = ((1_u32 << ((64 - index_bits) / 3)) - 1) as f32;
    let cells_per_unit = last_cell / (high - low).max_element();
    let key = |(index, &[a, b, c]): (usize, &[u32; 3])| {
        let centre = (point(a) + point(b) + point(c)) * (1.0 / 3.0);
        let cell = ((centre - low) * cells_per_unit).min(Vec3A::splat(last_cell)).as_uvec3();
        (spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2) << index_bits | index as u64
    };
    let mut keys: Vec<_> = all().enumerate().map(key).collect();
    keys.par_sort_unstable();
    let triangle = |key: u64| triangles[(key & ((1 << index_bits) - 1)) as usize];
    keys.into_par_iter().with_min_len(BLOCK).map(triangle).collect()
}

/// Moves bit i of a number of 21 bits to bit 3i. Each step parts the groups of the last into halves.
fn spread(number: u32) -> u64 {
    const STEPS: [(u32, u64); 5] = [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    STEPS.iter().fold(number.into(), |bits, (shift, mask)| (bits | bits << shift) & mask)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_bit_moves_to_three_times_its_place() {
        (0..21).for_each(|bit| assert_eq!(super::spread(1 << bit), 1 << (3 * bit)));
    }
}
