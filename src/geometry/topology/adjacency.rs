//! Which vertices are one point, and which faces share each edge.

use glam::Vec3;

use crate::geometry::mesh::adapter;

/// For each vertex, the first one at its position. `extent` is the longest side of the box around them.
pub fn weld(positions: &[Vec3], extent: f64) -> Vec<u32> {
    // CAD exporters write 1e-16 for 0 on one side of a seam, so positions are first snapped to
    // a grid about as fine as `f32` can resolve across the mesh.
    let cells = (23.0 - extent.max(1e-30).log2().ceil()).exp2() as f32;
    let snapped: Vec<_> = positions.iter().map(|position| (position * cells).round()).collect();
    meshopt::generate_position_remap(&adapter(&snapped))
}

/// One side of a triangle, as it is listed under the lower of its two vertices. From the top, its bits
/// are the higher vertex, whether it runs backward, and the face. Sorting brings an edge's sides together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Side(u64);

impl Side {
    const BACKWARD: u64 = 1 << 31;

    fn new(from: u32, to: u32, face: u32) -> Self {
        let direction = if from > to { Self::BACKWARD } else { 0 };
        Self(u64::from(from.max(to)) << 32 | direction | u64::from(face))
    }

    fn high(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Whether its face runs along it from the higher vertex to the lower.
    pub fn is_backward(self) -> bool {
        self.0 & Self::BACKWARD != 0
    }

    pub fn face(self) -> u32 {
        (self.0 & (Self::BACKWARD - 1)) as u32
    }
}

/// The sides of some welded triangles. A triangle with two corners at one point has none.
pub struct Adjacency {
    sides: Vec<Side>,
    /// For each vertex, where its sides end.
    ends: Vec<u32>,
}

impl Adjacency {
    /// A counting sort by the lower vertex, which takes linear time.
    pub fn new(triangles: &[[u32; 3]], welded: &[u32]) -> Self {
        let corners = triangles.iter().map(|triangle| triangle.map(|it| welded[it as usize]));
        let faces = (0..).zip(corners).filter(|&(_, [a, b, c])| a != b && b != c && c != a);
        let mut ends = vec![0_u32; welded.len()];
        for (_, [a, b, c]) in faces.clone() {
            [a.min(b), b.min(c), c.min(a)].iter().for_each(|&low| ends[low as usize] += 1);
        }
        // Each count becomes the place where its vertex starts, and grows to the end as sides are added.
        let count = ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut sides = vec![Side(0); count as usize];
        for (face, [a, b, c]) in faces {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let end = &mut ends[from.min(to) as usize];
                sides[*end as usize] = Side::new(from, to, face);
                *end += 1;
            }
        }
        let mut start = 0;
        for &end in &ends {
            sides[std::mem::replace(&mut start, end as usize)..end as usize].sort_unstable();
        }
        Self { sides, ends }
    }

    /// Each edge: its lower and its higher vertex, and the sides along it, the forward ones first.
    pub fn edges(&self) -> impl Iterator<Item = ([u32; 2], &[Side])> {
        let starts = std::iter::once(&0).chain(&self.ends);
        (0..).zip(starts.zip(&self.ends)).flat_map(|(low, (&start, &end))| {
            let own = &self.sides[start as usize..end as usize];
            own.chunk_by(|a, b| a.high() == b.high()).map(move |it| ([low, it[0].high()], it))
        })
    }
}

/// A union-find structure. Each set is known by its lowest member.
pub struct DisjointSets {
    /// No member's parent is higher than itself.
    parents: Vec<u32>,
}

impl DisjointSets {
    /// This many members, each by itself.
    pub fn new(members: usize) -> Self {
        Self { parents: (0..members as u32).collect() }
    }

    /// Goes on from the result of [`Self::into_roots`].
    pub fn from_roots(parents: Vec<u32>) -> Self {
        Self { parents }
    }

    fn root(&mut self, mut member: u32) -> u32 {
        let parents = &mut self.parents;
        while parents[member as usize] != member {
            parents[member as usize] = parents[parents[member as usize] as usize];
            member = parents[member as usize];
        }
        member
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// For each member, the lowest one of its set.
    pub fn into_roots(self) -> Vec<u32> {
        let mut roots = self.parents;
        // A parent comes before its child, so one sweep flattens every tree.
        for member in 0..roots.len() {
            roots[member] = roots[roots[member] as usize];
        }
        roots
    }
}
