//! Puts triangles in an order that keeps neighbours together, and gives each run of them its own
//! vertices. Devices then reuse most vertices, and a run can be culled as a cluster.

use glam::Vec3;
use rayon::prelude::*;

use super::mesh::{CREASE_ANGLE, adapter};
use super::{Cluster, MeshData};

/// The triangles that one thread takes at a time.
const BLOCK: usize = 64 * Cluster::TRIANGLES;

pub struct Ordered {
    pub triangles: Vec<[u32; 3]>,
    /// For each new vertex, the one of the data that it copies, and its normal.
    pub vertices: Vec<(u32, Vec3)>,
}

/// The new vertices are numbered from `first_vertex`.
pub fn order(data: &MeshData, triangles: &[[u32; 3]], first_vertex: usize) -> Ordered {
    let positions = adapter(&data.positions);
    let mut indices = match triangles.len() > Cluster::TRIANGLES {
        true => meshopt::spatial_sort_triangles(triangles.as_flattened(), &positions),
        false => triangles.as_flattened().to_vec(),
    };
    let given = |vertex: u32| data.normals.get(vertex as usize).copied().unwrap_or_default();
    let lacks_normal = |&vertex: &u32| given(vertex) == Vec3::ZERO;
    let computed =
        indices.iter().any(lacks_normal).then(|| corner_normals(&data.positions, &indices));

    let renumber_block = |(block, corners): (usize, &mut [u32])| {
        let normals_of = |(index, &triangle): (usize, &[u32; 3])| {
            let mut normals =
                facing_front(triangle.map(given), triangle.map(|it| data.positions[it as usize]));
            if let Some(computed) = &computed {
                for (normal, own) in
                    normals.iter_mut().zip(&computed[3 * (BLOCK * block + index)..])
                {
                    *normal = if *normal == Vec3::ZERO { Vec3::from(*own) } else { *normal };
                }
            }
            normals
        };
        let normals: Vec<_> = corners.as_chunks().0.iter().enumerate().map(normals_of).collect();
        renumber(data, corners, normals.as_flattened())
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

/// A triangle's normals, turned around if they clearly point out of its back. Lighting takes a normal to be
/// on the front, so a file that winds its faces the other way would be dark from both sides.
fn facing_front(normals: [Vec3; 3], [a, b, c]: [Vec3; 3]) -> [Vec3; 3] {
    let (sum, front) = (normals[0] + normals[1] + normals[2], (b - a).cross(c - a));
    let agreement = sum.dot(front);
    let disagree = agreement < 0.0 && agreement < -0.5 * sum.length() * front.length();
    if disagree { normals.map(|normal| -normal) } else { normals }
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

/// Points each corner at a vertex of its own cluster. Corners that are alike share one, even if the
/// file repeats them, as an STL does.
fn renumber(data: &MeshData, corners: &mut [u32], normals: &[Vec3]) -> Vec<(u32, Vec3)> {
    const SLOT_BITS: u32 = 11;
    let alike = |a: usize, b: usize| {
        a == b
            || (data.positions[a] == data.positions[b]
                && data.uvs.get(a) == data.uvs.get(b)
                && data.colors.get(a) == data.colors.get(b))
    };
    // The last vertex with each hash. A collision costs one needless copy, and nothing worse.
    let mut recent = [usize::MAX; 1 << SLOT_BITS];
    let mut vertices: Vec<(u32, Vec3)> = Vec::with_capacity(corners.len() / 3);
    let mut first_of_cluster = 0;
    for (index, corner) in corners.iter_mut().enumerate() {
        if index % (3 * Cluster::TRIANGLES) == 0 {
            first_of_cluster = vertices.len();
        }
        let normal = normals[index];
        let bits = [data.positions[*corner as usize], normal].map(|vector| {
            let [x, y, z] = vector.to_array().map(f32::to_bits);
            x ^ y.rotate_left(11) ^ z.rotate_left(22)
        });
        let hash = (bits[0] ^ bits[1].rotate_left(5)).wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS);
        let slot = &mut recent[hash as usize];
        let same = |&(vertex, other): &(u32, Vec3)| {
            other == normal && alike(vertex as usize, *corner as usize)
        };
        if *slot < first_of_cluster || !vertices.get(*slot).is_some_and(same) {
            *slot = vertices.len();
            vertices.push((*corner, normal));
        }
        *corner = *slot as u32;
    }
    vertices
}
