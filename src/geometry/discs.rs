//! The discs that stand for the points of a cloud, which are also called splats or surfels. A file gives only
//! their centres. Each point's nearest neighbours tell how large it must be to close the surface, and which
//! way that surface faces.

use std::f32::consts::TAU;

use glam::{Mat3, Vec2, Vec3};
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::Bounds;
use super::topology::weld;

/// How many neighbours are looked at, and in how many directions a point's cell is measured.
const NEIGHBOURS: usize = 12;
const DIRECTIONS: usize = 16;
/// A cell's farthest corner may lie between two of those directions.
const MARGIN: f32 = 1.25;
/// At the surface's border a cell has no end. There the radius is this share of the last neighbour's distance.
const AT_BORDER: f32 = 0.5;
/// A stray point, whose neighbours are all far away, is at most this much larger than they are.
const LARGER_THAN_NEIGHBOUR: f32 = 4.0;
/// No radius is more than this share of the cloud's diagonal, since so few points form no surface.
const SHARE_OF_CLOUD: f32 = 0.04;

#[derive(Clone, Copy, Default)]
pub struct Disc {
    pub radius: f32,
    /// On either side of the surface. It is zero if the neighbours lie in a line.
    pub normal: Vec3,
}

/// A disc for each point.
pub fn discs(points: &[Vec3]) -> Vec<Disc> {
    let bounds = Bounds::around(points.iter().map(|point| point.as_dvec3()));
    // Depth cameras put every pixel that they could not measure at one point, which must count once.
    let welded = weld(points, bounds.size().max_element());
    let distinct = (0..).zip(points).filter(|&(index, _)| welded[index as usize] == index);
    let tree =
        RTree::bulk_load(distinct.map(|(at, it)| GeomWithData::new(it.to_array(), at)).collect());

    // In the tree's own order, each search finds in the cache what the last one left there.
    let in_order: Vec<u32> = tree.iter().map(|entry| entry.data).collect();
    let directions =
        std::array::from_fn(|at| Vec2::from_angle(TAU * at as f32 / DIRECTIONS as f32));
    let search = |&index: &u32| {
        let center = points[index as usize];
        let (mut offsets, mut farthest) = ([Vec3::ZERO; NEIGHBOURS], index);
        for (offset, found) in
            offsets.iter_mut().zip(tree.nearest_neighbor_iter(center.to_array()).skip(1))
        {
            (*offset, farthest) = (Vec3::from(*found.geom()) - center, found.data);
        }
        // In units of the last neighbour's distance, products neither overflow nor vanish.
        let unit = center.distance(points[farthest as usize]);
        let offsets = offsets.map(|offset| offset / unit);
        let normal = normal(offsets);
        (Disc { radius: unit * covering_radius(offsets, normal, &directions), normal }, farthest)
    };
    let searched: Vec<_> = in_order.par_iter().map(search).collect();
    let mut by_point = vec![(Disc::default(), 0); points.len()];
    in_order.iter().zip(searched).for_each(|(&index, found)| by_point[index as usize] = found);

    let largest = SHARE_OF_CLOUD * bounds.diagonal() as f32;
    let limited = |&first: &u32| {
        let (disc, farthest) = by_point[first as usize];
        let beside = LARGER_THAN_NEIGHBOUR * by_point[farthest as usize].0.radius;
        Disc { radius: disc.radius.min(beside).min(largest), ..disc }
    };
    welded.iter().map(limited).collect()
}

/// A radius that covers the point's Voronoi cell: the part of the surface that is nearer to it than to any
/// neighbour. The cells tile the surface, so such discs close it.
fn covering_radius(
    offsets: [Vec3; NEIGHBOURS],
    normal: Vec3,
    directions: &[Vec2; DIRECTIONS],
) -> f32 {
    if normal == Vec3::ZERO {
        return AT_BORDER;
    }
    let (u, v) = normal.any_orthonormal_pair();
    // A neighbour's bisector crosses a direction at 1 over the dot product of that direction with this.
    let bisectors = offsets.map(|it| 2.0 * Vec2::new(it.dot(u), it.dot(v)) / it.length_squared());
    let nearest_crossing =
        |way: &Vec2| bisectors.iter().fold(0.0, |most, it| way.dot(*it).max(most));
    let least = directions.iter().map(nearest_crossing).fold(f32::MAX, f32::min);
    if least < 0.25 { AT_BORDER } else { (MARGIN / least).min(1.0) }
}

/// The direction in which the offsets spread least: the eigenvector of their covariance that has the least
/// eigenvalue. That one has the greatest in the adjugate matrix, so powers of the adjugate turn toward it.
fn normal(offsets: [Vec3; NEIGHBOURS]) -> Vec3 {
    let outer = |v: Vec3| Mat3::from_cols(v * v.x, v * v.y, v * v.z);
    let Mat3 { x_axis: x, y_axis: y, z_axis: z } = offsets.into_iter().map(outer).sum();
    let adjugate = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let column = adjugate
        .col(Vec3::new(adjugate.x_axis.x, adjugate.y_axis.y, adjugate.z_axis.z).max_position());
    (adjugate * (adjugate * column)).normalize_or_zero()
}
