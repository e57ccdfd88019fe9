//! Twins: faces that are there twice, once in each winding.
//!
//! The two sides may be cut into triangles differently, so twins are known by their edges. At a *fold*, a face
//! in the same plane runs along the edge the other way, with its front on the other side.

use glam::Vec3;

use super::adjacency::{Adjacency, DisjointSets, Side, weld};
use crate::geometry::Bounds;

/// Two faces are in one plane if the cosine between their normals is farther from 0 than this.
const COPLANAR: f32 = 0.98;
/// An edge that more faces than this share is no fold of a real model, and would take quadratic time.
const MOST_FACES_AT_EDGE: usize = 16;

/// For each triangle, whether it has a twin.
pub fn twins(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<bool> {
    let extent = Bounds::around(positions.iter().map(|it| it.as_dvec3())).size().max_element();
    let adjacency = Adjacency::new(triangles, &weld(positions, extent));
    let normal = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| positions[vertex as usize].as_dvec3());
        (b - a).cross(c - a).normalize_or_zero().as_vec3()
    };
    let normals: Vec<Vec3> = triangles.iter().map(normal).collect();

    // A patch is a flat polygon: faces that continue each other in one plane, with no fold between them.
    let mut patches = DisjointSets::new(triangles.len());
    let (mut folds, mut has_plain_side) =
        (vec![0_u8; triangles.len()], vec![false; triangles.len()]);
    for (_, sides) in adjacency.edges() {
        for side in sides {
            let face = side.face() as usize;
            let cosine = |other: &Side| normals[face].dot(normals[other.face() as usize]);
            let mut opposites = (sides.iter().take(MOST_FACES_AT_EDGE))
                .filter(|other| other.is_backward() != side.is_backward());
            if opposites.clone().any(|other| cosine(other) < -COPLANAR) {
                folds[face] += 1;
            } else if let Some(other) = opposites.find(|other| cosine(other) > COPLANAR) {
                patches.join(side.face(), other.face());
            } else {
                has_plain_side[face] = true;
            }
        }
    }
    let patches = patches.into_roots();
    let (mut has_fold, mut is_open) = (vec![false; folds.len()], vec![false; folds.len()]);
    for (face, &patch) in patches.iter().enumerate() {
        has_fold[patch as usize] |= folds[face] > 0;
        is_open[patch as usize] |= has_plain_side[face];
    }
    // One fold alone may be the edge of a blade. A patch that has folds all round has a twin.
    let is_twin = |(&folds, &patch): (&u8, &u32)| {
        folds >= 2 || (has_fold[patch as usize] && !is_open[patch as usize])
    };
    folds.iter().zip(&patches).map(is_twin).collect()
}
