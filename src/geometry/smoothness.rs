//! Where the shading of a mesh can change abruptly: at a *hard edge*, where the faces on the two sides of an edge have other
//! normals or other materials, or where there is no second face; and where the normals turn quickly.

use glam::Vec3A;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Cluster, Mesh};

#[derive(Debug)]
pub struct Smoothness {
    /// One for each cluster.
    pub clusters: Vec<ClusterShading>,
    /// One for each vertex.
    pub on_hard_edge: Vec<bool>,
    /// The median curvature of the clusters, with those that have a hard edge counted as infinite.
    pub typical_curvature: f32,
}

/// How the normals of one cluster run.
#[derive(Debug)]
pub struct ClusterShading {
    pub has_hard_edge: bool,
    /// The most that the normal turns along a unit of length, in radians.
    pub curvature: f32,
    /// The widest angle from the cluster's axis to the normal of a face or of a vertex.
    pub cone_angle: f32,
}

impl Smoothness {
    pub(super) fn find(mesh: &Mesh) -> Self {
        let on_hard_edge = hard_edge_vertices(mesh);
        let shading = |cluster| ClusterShading::new(mesh, cluster, &on_hard_edge);
        let shadings: Vec<_> = mesh.clusters.par_iter().with_min_len(64).map(shading).collect();
        let curvature =
            |it: &ClusterShading| if it.has_hard_edge { f32::INFINITY } else { it.curvature };
        let mut curvatures = Vec::from_iter(shadings.iter().map(curvature));
        curvatures.sort_unstable_by(f32::total_cmp);
        let typical_curvature = curvatures.get(shadings.len() / 2).copied().unwrap_or_default();
        Self { clusters: shadings, on_hard_edge, typical_curvature }
    }
}

impl ClusterShading {
    fn new(mesh: &Mesh, cluster: &Cluster, on_hard_edge: &[bool]) -> Self {
        let normals = mesh.unit_normals(cluster);
        let of_triangle = |triangle: &[u32; 3]| {
            let points = triangle.map(|it| mesh.positions[it as usize].into());
            squared_gradient(
                points,
                triangle.map(|it| normals[it as usize - cluster.vertices.start]),
            )
        };
        let triangles = mesh.triangles[cluster.triangles.clone()].iter();
        let axis = Vec3A::from(cluster.axis);
        let least_cosine = normals.iter().map(|it| it.dot(axis)).fold(1.0, f32::min);
        Self {
            has_hard_edge: on_hard_edge[cluster.vertices.clone()].contains(&true),
            curvature: triangles.map(of_triangle).fold(0.0, f32::max).sqrt(),
            cone_angle: least_cosine.max(-1.0).acos().max(cluster.spread.min(1.0).asin()),
        }
    }
}

/// The square of how fast `values`, which belong to a triangle's corners, change along a unit of length in it.
#[inline]
pub fn squared_gradient([a, b, c]: [Vec3A; 3], values: [Vec3A; 3]) -> f32 {
    let (u, v, along_u, along_v) = (b - a, c - a, values[1] - values[0], values[2] - values[0]);
    let change = along_u.length_squared() * v.length_squared()
        + along_v.length_squared() * u.length_squared()
        - 2.0 * along_u.dot(along_v) * u.dot(v);
    change / u.cross(v).length_squared().max(f32::MIN_POSITIVE)
}

/// Around a vertex that lies on no hard edge, the faces close to a fan: each neighbour comes after it in one face, and
/// before it in another. So the keys of the first, less those of the second, add up to zero. That needs no table of edges.
fn hard_edge_vertices(mesh: &Mesh) -> Vec<bool> {
    let unbalanced_in = |cluster: &Cluster| {
        let primitive =
            mesh.primitives.partition_point(|it| it.triangles.end <= cluster.triangles.start);
        let keys = Vec::from_iter(cluster.vertices.clone().map(|it| key(mesh, primitive, it)));
        let mut balances = vec![0_u32; keys.len()];
        for triangle in &mesh.triangles[cluster.triangles.clone()] {
            let [a, b, c] = triangle.map(|it| it as usize - cluster.vertices.start);
            for (vertex, after, before) in [(a, b, c), (b, c, a), (c, a, b)] {
                balances[vertex] =
                    balances[vertex].wrapping_add(keys[after].wrapping_sub(keys[before]));
            }
        }
        let all = (cluster.vertices.start as u32..).zip(keys).zip(balances);
        Vec::from_iter(all.filter(|&(_, balance)| balance != 0))
    };
    let rims: Vec<_> = mesh.clusters.par_iter().with_min_len(64).map(unbalanced_in).collect();

    // A vertex on the rim of a cluster has copies in other clusters, which may close its fan. Their keys are equal.
    let mut totals = FxHashMap::<u32, u32>::default();
    for &((_, key), balance) in rims.iter().flatten() {
        // Most fans close, and dropping those keeps the table small.
        match totals.remove(&key).unwrap_or(0).wrapping_add(balance) {
            0 => {}
            total => _ = totals.insert(key, total),
        }
    }
    let mut on_hard_edge = vec![false; mesh.positions.len()];
    for &((vertex, key), _) in rims.iter().flatten() {
        on_hard_edge[vertex as usize] = totals.contains_key(&key);
    }
    on_hard_edge
}

/// A hash of all that a vertex must share with another, for the shading to run on from one to the other.
fn key(mesh: &Mesh, primitive: usize, vertex: usize) -> u32 {
    // Adding zero turns -0 into 0.
    let bits = [mesh.positions[vertex], mesh.normals[vertex]]
        .map(|it| (it + 0.0).to_array().map(f32::to_bits));
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, (primitive, bits)) as u32
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use crate::geometry::{Mesh, MeshData, PrimitiveData};

    /// A square of a cylinder of radius 2, as a grid of many clusters. Its last column of faces has its own material.
    fn sheet() -> Mesh {
        const SIDE: u32 = 40;
        let normal = |column: u32| {
            Vec3::new((0.02 * column as f32).sin(), 0.0, (0.02 * column as f32).cos())
        };
        let grid = || (0..=SIDE).flat_map(|column| (0..=SIDE).map(move |row| (column, row)));
        let faces = |columns: std::ops::Range<u32>| {
            let corners = grid().filter(|(column, row)| columns.contains(column) && *row < SIDE);
            let pair = |it| [[it, it + SIDE + 1, it + 1], [it + 1, it + SIDE + 1, it + SIDE + 2]];
            let triangles =
                corners.flat_map(|(column, row)| pair(column * (SIDE + 1) + row)).collect();
            PrimitiveData { triangles, ..Default::default() }
        };
        Mesh::new(&MeshData {
            positions: grid()
                .map(|(column, row)| 2.0 * normal(column) + Vec3::Y * 0.04 * row as f32)
                .collect(),
            normals: grid().map(|(column, _)| normal(column)).collect(),
            primitives: vec![faces(0..SIDE - 1), faces(SIDE - 1..SIDE)],
            ..Default::default()
        })
    }

    #[test]
    fn hard_edges_lie_on_the_border_and_between_materials_and_curvature_is_one_over_the_radius() {
        let mesh = sheet();
        for (point, &on_hard_edge) in mesh.positions.iter().zip(&mesh.smoothness().on_hard_edge) {
            let (column, row) = ((point.x.atan2(point.z) / 0.02).round(), (point.y / 0.04).round());
            let is_inside = (1.0..39.0).contains(&column) && (1.0..40.0).contains(&row);
            assert_eq!(on_hard_edge, !is_inside, "column {column}, row {row}");
        }
        assert!(mesh.smoothness().clusters.iter().all(|it| (it.curvature - 0.5).abs() < 0.01));
    }

    #[test]
    fn every_corner_of_a_lone_quad_lies_on_a_hard_edge() {
        for width in 1..100 {
            let corners = [[0, 0], [width, 0], [width, 1], [0, 1]];
            let mesh = Mesh::new(&MeshData {
                positions: corners.map(|[x, y]| Vec3::new(x as f32, y as f32, 0.0)).into(),
                primitives: vec![PrimitiveData {
                    triangles: vec![[0, 1, 2], [0, 2, 3]],
                    ..Default::default()
                }],
                ..Default::default()
            });
            assert!(!mesh.smoothness().on_hard_edge.contains(&false), "{width} wide");
        }
    }
}
