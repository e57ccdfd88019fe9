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
        for triangle in &mesh.triangles {
            let [a, b, c] = corners(triangle);
            for (from, to) in [(a, b), (b, c), (c, a)] {
                imbalance = imbalance.wrapping_add(mix(from, to)).wrapping_sub(mix(to, from));
            }
        }
        let closed = imbalance == 0;
        let outward = closed && shell_volumes(mesh, &welded).iter().all(|&volume| volume >= 0.0);
        Self { outward, closed, welded, piece }
    }
}

/// Six times the signed volume of each shell, among zeros. A shell's faces hang together along edges that
/// just two of them share. So solids that touch are told apart, and one may be found to be inside out.
fn shell_volumes(mesh: &Mesh, welded: &[u32]) -> Vec<f64> {
    let sides = |face: usize| {
        let [a, b, c] = mesh.triangles[face].map(|vertex| welded[vertex as usize]);
        [(a, b), (b, c), (c, a)].map(|(from, to)| (from.min(to) as usize, from.max(to)))
    };
    // A counting sort lists, for each vertex, the edges to higher vertices and their faces.
    let faces = 0..mesh.triangles.len();
    let mut ends = vec![0_u32; welded.len() + 1];
    faces.clone().flat_map(sides).for_each(|(low, _)| ends[low + 1] += 1);
    (1..ends.len()).for_each(|vertex| ends[vertex] += ends[vertex - 1]);
    let mut edges = vec![(0, 0); 3 * faces.len()];
    for face in faces.clone() {
        for (low, high) in sides(face) {
            edges[ends[low] as usize] = (high, face as u32);
            ends[low] += 1;
        }
    }

    let (mut shells, mut start) = (Vec::from_iter(0..faces.len() as u32), 0);
    for &end in &ends[..welded.len()] {
        let own = &mut edges[std::mem::replace(&mut start, end as usize)..end as usize];
        own.sort_unstable();
        for shared in own.chunk_by(|a, b| a.0 == b.0) {
            if let [(_, a), (_, b)] = *shared {
                let [a, b] = [a, b].map(|face| root(&mut shells, face));
                shells[a.max(b) as usize] = a.min(b);
            }
        }
    }
    let mut volumes = vec![0.0; faces.len()];
    for face in faces {
        let shell = root(&mut shells, face as u32) as usize;
        let apex = mesh.point(mesh.triangles[shell][0]);
        let [a, b, c] = mesh.triangles[face].map(|vertex| mesh.point(vertex) - apex);
        volumes[shell] += a.dot(b.cross(c));
    }
    volumes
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
