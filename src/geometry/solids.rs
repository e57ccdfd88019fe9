//! Whether a mesh is watertight, and into which connected pieces it falls.

use super::Mesh;
use super::mesh::adapter;

/// A mesh's connected pieces, once vertices at the same position count as one.
#[derive(Debug)]
pub struct Solids {
    /// For each vertex, the first one at its position.
    pub welded: Vec<u32>,
    /// For each vertex, the first one of its piece.
    pub piece: Vec<u32>,
    /// Every piece is watertight, with its faces wound alike.
    pub closed: bool,
    /// Every piece is closed and faces outward, so no back face can be seen from outside.
    pub outward: bool,
}

impl Solids {
    pub(super) fn find(mesh: &Mesh) -> Self {
        // CAD exporters write 1e-16 for 0 on one side of a seam, so positions are first snapped to
        // a grid about as fine as `f32` can resolve across the mesh.
        let extent = mesh.bounds().size().max_element().max(1e-30);
        let cells = (23.0 - extent.log2().ceil()).exp2() as f32;
        let snapped: Vec<_> =
            mesh.positions.iter().map(|position| (position * cells).round()).collect();
        let welded = meshopt::generate_position_remap(&adapter(&snapped));
        let corners = |triangle: &[u32; 3]| triangle.map(|vertex| welded[vertex as usize]);

        let mut piece = welded.clone();
        for triangle in &mesh.triangles {
            let roots = corners(triangle).map(|vertex| root(&mut piece, vertex));
            let lowest = roots[0].min(roots[1]).min(roots[2]);
            roots.iter().for_each(|&root| piece[root as usize] = lowest);
        }
        // A parent is never higher than its child, so one sweep flattens every tree.
        for vertex in 0..piece.len() {
            piece[vertex] = piece[piece[vertex] as usize];
        }

        // A closed surface runs along each edge equally often in both directions, so the
        // fingerprints of its edges cancel. That takes no table of edges.
        let mut imbalance = 0_u64;
        let mut volumes = vec![0.0; piece.len()];
        for triangle in &mesh.triangles {
            let [a, b, c] = corners(triangle);
            for (from, to) in [(a, b), (b, c), (c, a)] {
                imbalance = imbalance.wrapping_add(mix(from, to)).wrapping_sub(mix(to, from));
            }
            let first = piece[a as usize];
            let [a, b, c] = [a, b, c].map(|vertex| mesh.point(vertex) - mesh.point(first));
            volumes[first as usize] += a.dot(b.cross(c));
        }
        let closed = imbalance == 0;
        Self { outward: closed && volumes.iter().all(|&v| v >= 0.0), closed, welded, piece }
    }
}

fn root(parents: &mut [u32], mut vertex: u32) -> u32 {
    while parents[vertex as usize] != vertex {
        parents[vertex as usize] = parents[parents[vertex as usize] as usize];
        vertex = parents[vertex as usize];
    }
    vertex
}

/// Scatters the bits of an ordered pair, so that sums of different pairs do not agree by chance.
fn mix(from: u32, to: u32) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let fold = |bits: u64| (bits ^ (bits >> 31)).wrapping_mul(ODD);
    fold(fold(fold(u64::from(from) << 32 | u64::from(to))))
}
