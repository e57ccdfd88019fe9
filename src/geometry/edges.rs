//! Which faces meet at each edge of a mesh. Line drawings and shadow volumes start from that.

use glam::{DVec4, Vec3, Vec4};
use rayon::prelude::*;

use super::Mesh;
use super::mesh::CREASE_ANGLE;
use super::seams::seams;
use crate::simd::with_avx2;

/// The edges of a welded mesh, and the planes that tell which of them are silhouettes.
#[derive(Debug)]
pub struct Edges {
    /// Each edge once.
    pub list: Vec<Edge>,
    planes: Vec<Vec4>,
    /// The `face` and `other` of each edge again, packed for the search of silhouettes. A twisted
    /// edge has no `other` here, so that it is always looked at.
    faces: Vec<[u32; 2]>,
}

/// Where one face ends, or two meet.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// Welded vertices, in the direction that `face` runs.
    pub ends: [u32; 2],
    /// A triangle that has this edge.
    pub face: u32,
    /// The triangle across it. A border has `face` here again, and is `twisted`.
    pub other: u32,
    /// `other` runs along the edge in the same direction, so the two are wound differently.
    pub twisted: bool,
    /// The triangle that a drawing takes to lie across it: `other`, or one past a T-junction.
    pub beyond: u32,
    /// A crease, or a border with nothing beyond it.
    pub sharp: bool,
}

impl Edge {
    /// Whether the surface ends or turns away here, given [`Edges::facing`].
    pub fn is_silhouette(&self, facing: &[bool]) -> bool {
        let turns = facing[self.face as usize] != facing[self.beyond as usize];
        self.face == self.beyond || turns != (self.twisted && self.beyond == self.other)
    }
}

/// One side of a triangle, keyed so that sorting brings the sides of an edge together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Side {
    ends: [u32; 2],
    backward: bool,
    face: u32,
}

impl Edges {
    pub(super) fn find(mesh: &Mesh) -> Self {
        let welded = &mesh.solids().welded;
        let mut sides = Vec::with_capacity(3 * mesh.triangles.len());
        for (face, triangle) in (0..).zip(&mesh.triangles) {
            let [a, b, c] = triangle.map(|vertex| welded[vertex as usize]);
            if a != b && b != c && c != a {
                sides.extend([(a, b), (b, c), (c, a)].map(|(from, to)| Side {
                    ends: [from.min(to), from.max(to)],
                    backward: from > to,
                    face,
                }));
            }
        }
        sides.par_sort_unstable();

        let mut list = Vec::with_capacity(sides.len() / 2);
        for shared in sides.chunk_by(|a, b| a.ends == b.ends) {
            // Forward sides sort first, so pairing from both ends pairs opposites where it can.
            for (side, other) in
                shared.iter().zip(shared.iter().rev()).take(shared.len().div_ceil(2))
            {
                let [low, high] = side.ends;
                list.push(Edge {
                    ends: if side.backward { [high, low] } else { [low, high] },
                    face: side.face,
                    other: other.face,
                    beyond: other.face,
                    twisted: side.backward == other.backward,
                    sharp: shared.len() != 2,
                });
            }
        }

        let mut planes: Vec<_> = mesh.triangles.iter().map(|&face| plane(mesh, face)).collect();
        lend_planes_to_slivers(&list, &mut planes);
        for edge in &mut list {
            let [a, b] = [edge.face, edge.other].map(|face| planes[face as usize].truncate());
            let cosine = if edge.twisted { -a.dot(b) } else { a.dot(b) };
            edge.sharp |= cosine < CREASE_ANGLE.cos() && a != Vec3::ZERO && b != Vec3::ZERO;
        }
        for (index, neighbours) in seams(mesh, &list) {
            let edge = &mut list[index];
            let normal = |face: u32| planes[face as usize].truncate();
            edge.sharp =
                neighbours.iter().any(|&it| normal(it).dot(normal(edge.face)) < CREASE_ANGLE.cos());
            edge.beyond = neighbours[0];
        }
        let faces = |edge: &Edge| [edge.face, if edge.twisted { u32::MAX } else { edge.other }];
        Self { faces: list.iter().map(faces).collect(), list, planes }
    }

    /// For each triangle, whether its front faces a point (w = 1) or a direction (w = 0).
    pub fn facing(&self, toward: DVec4) -> Vec<bool> {
        with_avx2(|| facing(&self.planes, toward.as_vec4()))
    }

    /// The edges between faces that differ in `sides`, and the twisted ones. Every silhouette is
    /// among them.
    fn between<T: PartialEq>(&self, sides: &[T]) -> Vec<Edge> {
        let differ =
            |&[face, other]: &[u32; 2]| Some(&sides[face as usize]) != sides.get(other as usize);
        let found = self.faces.iter().zip(&self.list).filter(|(faces, _)| differ(faces));
        // Fetched in a loop of their own, the edges' cache misses overlap.
        found.map(|(_, edge)| edge).collect::<Vec<_>>().into_iter().copied().collect()
    }

    /// The directed edges around a set of faces. The `weight` of a face's entry in `sides` is 1 to
    /// count it, -1 to count it turned over, or 0. The edges form closed loops, whatever the mesh.
    pub fn rim<T: Copy + PartialEq>(
        &self,
        sides: &[T],
        weight: impl Fn(T) -> i32,
    ) -> Vec<[u32; 2]> {
        let mut rim = Vec::new();
        for edge in self.between(sides) {
            let [own, other] = [edge.face, edge.other].map(|face| weight(sides[face as usize]));
            let times = match edge.twisted {
                false => own - other,
                true if edge.face == edge.other => own,
                true => own + other,
            };
            if times != 0 {
                let [a, b] = edge.ends;
                let ends = if times > 0 { [a, b] } else { [b, a] };
                rim.extend(std::iter::repeat_n(ends, times.unsigned_abs() as usize));
            }
        }
        rim
    }
}

#[inline(always)]
fn facing(planes: &[Vec4], toward: Vec4) -> Vec<bool> {
    // Rounding must not split a flat face that is seen exactly edge-on into two camps.
    let (edge_on, [x, y, z, w]) = (1e-5 * toward.truncate().length(), toward.to_array());
    let mut facing = vec![false; planes.len()];
    for (faces, [a, b, c, d]) in facing.iter_mut().zip(bytemuck::cast_slice::<_, [f32; 4]>(planes))
    {
        *faces = (a * x + c * z) + (b * y + d * w) > edge_on;
    }
    facing
}

/// Zero for a sliver, whose normal would be rounding noise.
fn plane(mesh: &Mesh, triangle: [u32; 3]) -> Vec4 {
    let [a, b, c] = triangle.map(|vertex| mesh.point(vertex));
    let normal = (b - a).cross(c - a);
    let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
    if normal.length() <= longest * a.abs().max_element().max(longest) * f64::from(f32::EPSILON) {
        return Vec4::ZERO;
    }
    let normal = normal.normalize();
    normal.extend(-normal.dot(a)).as_vec4()
}

/// CAD exporters close T-junctions with slivers. With a neighbour's plane, they draw no stray line.
fn lend_planes_to_slivers(edges: &[Edge], planes: &mut [Vec4]) {
    for edge in edges.iter().filter(|edge| !edge.twisted) {
        for (sliver, neighbour) in [(edge.face, edge.other), (edge.other, edge.face)] {
            if planes[sliver as usize] == Vec4::ZERO {
                planes[sliver as usize] = planes[neighbour as usize];
            }
        }
    }
}
