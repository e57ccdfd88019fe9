//! Whether a mesh is watertight, and into which connected pieces it falls.

use super::adjacency::{Adjacency, DisjointSets, weld};
use crate::geometry::Mesh;

/// A mesh's connected pieces, once vertices at the same position count as one.
#[derive(Debug)]
pub struct Solids {
    /// For each vertex, the first one at its position.
    pub welded: Vec<u32>,
    /// For each triangle, the first one of its piece. A piece's faces hang together along edges.
    pub piece: Vec<u32>,
    /// Every piece is watertight, with its faces wound alike.
    pub closed: bool,
    /// Every piece is closed and faces outward, so no back face can be seen from outside.
    pub outward: bool,
}

impl Solids {
    pub(in crate::geometry) fn find(mesh: &Mesh) -> Self {
        let welded = weld(&mesh.positions, mesh.bounds().size().max_element());
        // A shell's faces hang together along edges that just two of them share. So solids that touch are
        // told apart, and one of them may be found to be inside out.
        let mut shells = DisjointSets::new(mesh.triangles.len());
        let (mut closed, mut touching) = (true, Vec::new());
        for (_, sides) in Adjacency::new(&mesh.triangles, &welded).edges() {
            // A closed surface runs along each edge equally often in both directions.
            closed &= 2 * sides.iter().filter(|side| side.is_backward()).count() == sides.len();
            match sides {
                [a, b] => shells.join(a.face(), b.face()),
                _ => touching.extend(sides.windows(2).map(|it| [it[0].face(), it[1].face()])),
            }
        }
        let shells = shells.into_roots();
        let outward = closed && volumes(mesh, &shells).iter().all(|&volume| volume >= 0.0);
        let mut pieces = DisjointSets::from_roots(shells);
        touching.into_iter().for_each(|[a, b]| pieces.join(a, b));
        Self { welded, piece: pieces.into_roots(), closed, outward }
    }
}

/// Six times the signed volume of each shell, at the index of its first face. The rest are zeros.
fn volumes(mesh: &Mesh, shells: &[u32]) -> Vec<f64> {
    let mut volumes = vec![0.0; shells.len()];
    for (triangle, &shell) in mesh.triangles.iter().zip(shells) {
        let apex = mesh.point(mesh.triangles[shell as usize][0]);
        let [a, b, c] = triangle.map(|vertex| mesh.point(vertex) - apex);
        volumes[shell as usize] += a.dot(b.cross(c));
    }
    volumes
}
