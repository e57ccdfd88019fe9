use std::ops::Range;

use glam::{Vec3, Vec3A};

use super::Bounds;

/// A run of neighbouring triangles with vertices of their own, which can be culled as one.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// A range of the mesh's triangles.
    pub triangles: Range<usize>,
    /// The range of the mesh's vertices that they use.
    pub vertices: Range<usize>,
    /// The lowest corner of its box.
    pub min: Vec3,
    /// The highest corner of its box.
    pub max: Vec3,
}

impl Cluster {
    /// The most triangles in one.
    pub const TRIANGLES: usize = 128;

    pub(super) fn new(triangles: Range<usize>, vertices: Range<usize>, positions: &[Vec3]) -> Self {
        let (min, max) = positions[vertices.clone()]
            .iter()
            .map(|&position| Vec3A::from(position))
            .fold((Vec3A::INFINITY, Vec3A::NEG_INFINITY), |(min, max), p| (min.min(p), max.max(p)));
        Self { triangles, vertices, min: min.into(), max: max.into() }
    }

    /// Its box, in the mesh's space.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.min.as_dvec3(), max: self.max.as_dvec3() }
    }
}
