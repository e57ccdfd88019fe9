//! Puts triangles in an order that keeps neighbours together, and gives each run of them its own
//! vertices. Devices then reuse most vertices, and a run can be culled as a cluster.

use glam::Vec3;
use rayon::prelude::*;

use super::mesh::{CREASE_ANGLE, adapter};
use super::{Cluster, MeshData, morton};

/// The triangles that one thread takes at a time.
const BLOCK: usize = 64 * Cluster::TRIANGLES;

pub struct Ordered {
    pub triangles: Vec<[u32; 3]>,
    /// For each new vertex, the one of the data that it copies, and its normal.
    pub vertices: Vec<(u32, Vec3)>,
}

/// The new vertices are numbered from `first_vertex`.
pub fn order(data: &MeshData, triangles: &[[u32; 3]], first_vertex: usize) -> Ordered {
    let mut indices = match triangles.len() > Cluster::TRIANGLES {
        true => morton::sorted(triangles, &data.positions).into_flattened(),
        false => triangles.as_flattened().to_vec(),
    };
    let given = |vertex: u32| data.normals.get(vertex as usize).copied().unwrap_or_default();
    let lacks_normal = |&vertex: &u32| given(vertex) == Vec3::ZERO;
    let computed = indices
        .par_iter()
        .with_min_len(3 * BLOCK)
        .any(lacks_normal)
        .then(|| corner_normals(&data.positions, &indices));

    let renumber_block = |(block, corners): (usize, &mut [u32])| {
        let computed = computed.as_ref().map(|it| it[3 * BLOCK * block..].as_chunks::<3>().0);
        let mut copies = Copies::new(data, corners.len());
        for (index, triangle) in corners.as_chunks_mut::<3>().0.iter_mut().enumerate() {
            if index % Cluster::TRIANGLES == 0 {
                copies.begin_cluster();
            }
            let [a, b, c] = *triangle;
            let point = |vertex: u32| data.positions[vertex as usize];
            let normals = [given(a), given(b), given(c)];
            let side = if looks_back(normals, [point(a), point(b), point(c)]) { -1.0 } else { 1.0 };
            for (corner, (vertex, normal)) in triangle.iter_mut().zip(normals).enumerate() {
                let normal = match computed {
                    Some(computed) if normal == Vec3::ZERO => computed[index][corner].into(),
                    _ => side * normal,
                };
                *vertex = copies.number(*vertex, normal);
            }
        }
        copies.vertices
    };
    let blocks: Vec<_> =
        indices.par_chunks_mut(3 * BLOCK).enumerate().map(renumber_block).collect();
    let mut vertices = Vec::with_capacity(blocks.iter().map(Vec::len).sum());
    for (corners, block) in indices.chunks_mut(3 * BLOCK).zip(blocks) {
        corners.iter_mut().for_each(|corner| *corner += (first_vertex + vertices.len()) as u32);
        vertices.extend(block);
    }
    Ordered { triangles: bytemuck::cast_vec(indices), vertices }
}

/// Whether a triangle's normals clearly point out of its back, and must be turned around. Lighting takes a normal to be
/// on the front, so a file that winds its faces the other way would be dark from both sides.
#[inline]
fn looks_back(normals: [Vec3; 3], [a, b, c]: [Vec3; 3]) -> bool {
    let (sum, front) = (normals[0] + normals[1] + normals[2], (b - a).cross(c - a));
    let agreement = sum.dot(front);
    agreement < 0.0 && agreement < -0.5 * sum.length() * front.length()
}

/// A normal for each corner, smooth except across creases.
fn corner_normals(positions: &[Vec3], indices: &[u32]) -> Vec<[f32; 3]> {
    // meshopt's time grows with every position that it is shown, and a primitive may use few of them.
    if indices.len() < positions.len() {
        let corners: Vec<_> = indices.iter().map(|&vertex| positions[vertex as usize]).collect();
        return meshopt::generate_normals(None, &adapter(&corners), CREASE_ANGLE, 0.0);
    }
    meshopt::generate_normals(Some(indices), &adapter(positions), CREASE_ANGLE, 0.0)
}

/// The vertices of some clusters. Corners of one cluster that are alike share a vertex, even if the file repeats
/// them, as an STL does.
struct Copies<'a> {
    data: &'a MeshData,
    /// For each, the vertex of the data that it copies, and its normal.
    vertices: Vec<(u32, Vec3)>,
    first_of_cluster: u32,
    /// The last vertex with each hash. A collision costs one needless copy, and nothing worse.
    recent: [u32; 1 << Copies::HASH_BITS],
}

impl<'a> Copies<'a> {
    const HASH_BITS: u32 = 11;

    fn new(data: &'a MeshData, corners: usize) -> Self {
        Self {
            data,
            vertices: Vec::with_capacity(corners / 3),
            first_of_cluster: 0,
            recent: [u32::MAX; _],
        }
    }

    fn begin_cluster(&mut self) {
        self.first_of_cluster = self.vertices.len() as u32;
    }

    /// The number of the current cluster's copy of a vertex, which is made if there is none.
    #[inline]
    fn number(&mut self, vertex: u32, normal: Vec3) -> u32 {
        let (data, at) = (self.data, vertex as usize);
        let mixed = |it: Vec3| {
            it.x.to_bits() ^ it.y.to_bits().rotate_left(11) ^ it.z.to_bits().rotate_left(22)
        };
        let hash =
            (mixed(data.positions[at]) ^ mixed(normal).rotate_left(5)).wrapping_mul(0x9e37_79b1);
        let slot = &mut self.recent[(hash >> (32 - Self::HASH_BITS)) as usize];
        let is_alike = |other: usize| {
            other == at
                || (data.positions[other] == data.positions[at]
                    && data.uvs.get(other) == data.uvs.get(at)
                    && data.colors.get(other) == data.colors.get(at))
        };
        let is_same =
            |&(other, its_normal): &(u32, Vec3)| its_normal == normal && is_alike(other as usize);
        if *slot < self.first_of_cluster || !self.vertices.get(*slot as usize).is_some_and(is_same)
        {
            *slot = self.vertices.len() as u32;
            self.vertices.push((vertex, normal));
        }
        *slot
    }
}
