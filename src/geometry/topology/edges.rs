//! Which faces meet at each edge of a mesh. Line drawings and shadow volumes start from that.

use glam::{DAffine3, DVec3, DVec4, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::adjacency::{Adjacency, Side};
use super::seams::{self, Border, Seam};
use super::specks::{Piece, firm_up_loops, pieces, without_specks};
use crate::geometry::Mesh;
use crate::geometry::mesh::CREASE_ANGLE;
use crate::simd::with_avx2;

/// Faces that meet at more than this angle do not do so by chance.
const FIRM_ANGLE: f32 = 70.0_f32.to_radians();
/// Two faces at an edge lie on each other if the cosine of the angle between them is above this.
const SAME_WING: f64 = 0.9999;

/// The edges of a welded mesh, and the planes that tell which of them are silhouettes.
#[derive(Debug)]
pub struct Edges {
    list: Vec<Edge>,
    /// One for each triangle. After those come the planes that some edges have `beyond` them.
    planes: Vec<Vec4>,
    /// The `face` and `other` of each edge again, packed for the search of rims. A twisted edge has
    /// no `other` here, so that it is always looked at.
    faces: Vec<[u32; 2]>,
    pieces: FxHashMap<u32, Piece>,
}

/// Where one face ends, or two meet. Where more meet, there is one of these for each pair.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    /// Welded vertices, in the direction that `face` runs.
    pub ends: [u32; 2],
    /// A triangle that has this edge.
    pub face: u32,
    /// The triangle across it. A border has `face` here again, and is `twisted`.
    other: u32,
    /// `other` runs along the edge in the same direction, so the two are wound differently.
    twisted: bool,
    /// The plane in which a drawing takes the surface to go on, with its front on the side of `face`'s.
    /// Where the surface ends, this is `face` itself.
    beyond: u32,
    /// That of the angle by which the surface turns here. It is -1 where the surface ends or branches.
    cosine: f32,
    /// At the default crease angle.
    pub bend: Bend,
}

/// How the surface goes on across an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bend {
    Smooth,
    /// A crease that may be only roughness: see `specks.rs`.
    Gentle,
    /// Any other crease, or a border.
    Firm,
}

/// Which edges a drawing shows.
#[derive(Clone, Copy)]
pub enum Features {
    /// Where the surface ends, or turns away from the eye.
    Silhouettes,
    /// Those, and the edges at which it turns by more than this many radians.
    SilhouettesAndCreases(f32),
}

impl Bend {
    /// `cosine` is that of the angle by which the surface turns.
    fn of(cosine: f32) -> Self {
        match cosine {
            _ if cosine < FIRM_ANGLE.cos() => Self::Firm,
            _ if cosine < CREASE_ANGLE.cos() => Self::Gentle,
            _ => Self::Smooth,
        }
    }

    fn at_seam(seam: &Seam) -> Self {
        if seam.cosine < CREASE_ANGLE.cos() { Self::Firm } else { Self::Smooth }
    }
}

impl Edges {
    pub(in crate::geometry) fn find(mesh: &Mesh) -> Self {
        let adjacency = Adjacency::new(&mesh.triangles, &mesh.solids().welded);
        let mut list = Vec::with_capacity(3 * mesh.triangles.len() / 2);
        adjacency.edges().for_each(|(ends, sides)| list.extend(pairs(ends, sides)));
        let mut planes: Vec<_> = mesh.triangles.iter().map(|&face| plane(mesh, face)).collect();
        lend_planes_to_slivers(&list, &mut planes);

        let mut unclassified = list.iter_mut();
        for (_, sides) in adjacency.edges() {
            for edge in unclassified.by_ref().take(sides.len().div_ceil(2)) {
                classify(edge, sides, &mut planes);
            }
        }
        let faces = |edge: &Edge| [edge.face, if edge.twisted { u32::MAX } else { edge.other }];
        let faces = list.iter().map(faces).collect();
        let mut edges = Self { list, planes, faces, pieces: FxHashMap::default() };

        let border = |(index, edge)| Border::new(index, edge, mesh, &DAffine3::IDENTITY);
        let borders: Vec<_> = edges.borders().map(border).collect();
        for (_, seam) in seams::find(&borders, mesh.bounds().diagonal(), |_| DAffine3::IDENTITY) {
            let edge = &mut edges.list[seam.edge];
            (edge.beyond, edge.bend) = (edges.planes.len() as u32, Bend::at_seam(&seam));
            edge.cosine = seam.cosine;
            edges.planes.push(seam.beyond);
        }
        firm_up_loops(&mut edges.list);
        edges.pieces = pieces(mesh, &edges.list);
        edges
    }

    /// The edges at which the surface ends, each with its index.
    pub(super) fn borders(&self) -> impl Iterator<Item = (usize, &Edge)> {
        self.list.iter().enumerate().filter(|(_, edge)| edge.beyond == edge.face)
    }

    /// The ends of every edge.
    pub fn all(&self) -> impl ExactSizeIterator<Item = [u32; 2]> {
        self.list.iter().map(|edge| edge.ends)
    }

    /// The ends of the edges that a drawing of `mesh` shows from an `eye` in its space. `seams` are those at
    /// which other meshes go on. Scraps of line that are shorter than `longest_speck` may be left out.
    pub fn drawing(
        &self,
        mesh: &Mesh,
        eye: DVec4,
        features: Features,
        seams: &[Seam],
        longest_speck: f64,
    ) -> Vec<[u32; 2]> {
        let beyond_seams: Vec<_> = seams.iter().map(|seam| seam.beyond).collect();
        let mut seams = seams.iter().zip(facing(&beyond_seams, eye.as_vec4())).peekable();
        let facing = self.facing(eye);
        let crease_cosine = match features {
            Features::Silhouettes => f32::MIN,
            // Rounding alone bends a flat face by a little.
            Features::SilhouettesAndCreases(angle) => angle.cos().min(0.999_999),
        };
        let drawn = |(index, edge): (usize, &Edge)| {
            let own = facing[edge.face as usize];
            let (turns, cosine, bend) = match seams.next_if(|(seam, _)| seam.edge == index) {
                Some((seam, beyond)) => (own != beyond, seam.cosine, Bend::at_seam(seam)),
                None => (
                    edge.beyond == edge.face || own != facing[edge.beyond as usize],
                    edge.cosine,
                    edge.bend,
                ),
            };
            let is_crease = cosine < crease_cosine;
            (turns || is_crease)
                .then_some(Edge { bend: if is_crease { bend } else { Bend::Smooth }, ..*edge })
        };
        let drawn: Vec<_> = self.list.iter().enumerate().filter_map(drawn).collect();
        without_specks(&drawn, mesh, &self.pieces, eye, longest_speck)
    }

    /// For each triangle, whether its front faces a point (w = 1) or a direction (w = 0). A few more
    /// entries may follow, for the planes that are no triangle's.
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
    /// Each comes with one of its faces.
    pub fn rim<T: Copy + PartialEq>(
        &self,
        sides: &[T],
        weight: impl Fn(T) -> i32,
    ) -> Vec<([u32; 2], u32)> {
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
                rim.extend(std::iter::repeat_n((ends, edge.face), times.unsigned_abs() as usize));
            }
        }
        rim
    }
}

/// The sides along one edge, two by two. Forward ones come first, so pairing from both ends pairs
/// opposites where it can.
fn pairs([low, high]: [u32; 2], sides: &[Side]) -> impl Iterator<Item = Edge> {
    let pair = move |(side, other): (&Side, &Side)| Edge {
        ends: if side.is_backward() { [high, low] } else { [low, high] },
        face: side.face(),
        other: other.face(),
        twisted: side.is_backward() == other.is_backward(),
        beyond: side.face(),
        cosine: -1.0,
        bend: Bend::Firm,
    };
    sides.iter().zip(sides.iter().rev()).take(sides.len().div_ceil(2)).map(pair)
}

/// Finds how the surface goes on across an edge, which starts out as a border. Faces that lie on each other
/// count as one *wing*, since a file may hold each face twice. Two wings are an ordinary edge.
fn classify(edge: &mut Edge, sides: &[Side], planes: &mut Vec<Vec4>) {
    /// More sides than this are no copies of two faces, and would take quadratic time.
    const MOST_SIDES: usize = 8;
    let is_backward = edge.ends[0] > edge.ends[1];
    let normal = |face: u32| planes[face as usize].truncate();
    // The normal that a face would have if it ran along the edge as `edge.face` does.
    let wing = |side: &Side| {
        normal(side.face()).as_dvec3() * if side.is_backward() == is_backward { 1.0 } else { -1.0 }
    };
    let own = normal(edge.face).as_dvec3();
    let differs =
        |side: &&Side, from: DVec3| side.face() != edge.face && wing(side).dot(from) < SAME_WING;
    let mut others = sides.iter().take(MOST_SIDES).filter(|side| differs(side, own));
    let Some(beyond) = others.next() else { return };
    let has_third_wing =
        sides.len() > MOST_SIDES || others.any(|side| differs(&side, wing(beyond)));
    let is_sliver = own == DVec3::ZERO || normal(beyond.face()) == Vec3::ZERO;
    edge.cosine = match (has_third_wing, is_sliver) {
        (true, _) => -1.0,
        (false, true) => 1.0,
        (false, false) => -wing(beyond).dot(own) as f32,
    };
    edge.bend = Bend::of(edge.cosine);
    edge.beyond = beyond.face();
    if beyond.is_backward() == is_backward {
        edge.beyond = planes.len() as u32;
        planes.push(-planes[beyond.face() as usize]);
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
