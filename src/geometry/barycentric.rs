//! The vertices for barycentric coordinates. A fragment knows how far it is from its triangle's edges if the three
//! corners hold (1, 0, 0), (0, 1, 0) and (0, 0, 1), in any order. Triangles share their corners, so a vertex is
//! copied wherever two of them need it to hold different ones.

use glam::Vec3;

use super::Mesh;

/// Which axis each of a triangle's corners gets.
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

/// Fills an `empty` mesh with the triangles of another, in the same order. Its texture coordinates are the first two
/// barycentric ones, and the third is what those leave of 1.
pub(super) fn fill(empty: &mut Mesh, source: &Mesh) {
    let Mesh { positions, normals, uvs, triangles, clusters, .. } = empty;
    for cluster in &source.clusters {
        // For each of the cluster's vertices, its copy with each axis.
        let (mut copies, first) = (vec![[None; 3]; cluster.vertices.len()], positions.len());
        for corners in &source.triangles[cluster.triangles.clone()] {
            let in_cluster = corners.map(|vertex| vertex as usize - cluster.vertices.start);
            let new_copies = |axes: &[usize; 3]| {
                (0..3).filter(|&it| copies[in_cluster[it]][axes[it]].is_none()).count()
            };
            let axes = ORDERS.into_iter().min_by_key(new_copies).unwrap_or(ORDERS[0]);
            triangles.push([0, 1, 2].map(|corner| {
                *copies[in_cluster[corner]][axes[corner]].get_or_insert_with(|| {
                    positions.push(source.positions[corners[corner] as usize]);
                    normals.push(source.normals[corners[corner] as usize]);
                    uvs.push(Vec3::AXES[axes[corner]].truncate());
                    positions.len() as u32 - 1
                })
            }));
        }
        clusters.push(super::Cluster { vertices: first..positions.len(), ..cluster.clone() });
    }
}
