//! Clusters, also called meshlets: small runs of triangles with a bounding box and a normal cone.

use std::ops::Range;

use glam::{Vec3, Vec3A};

use super::{Bounds, Mesh};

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
    /// The middle of the cone that holds its faces' normals.
    pub axis: Vec3,
    /// A little over the sine of that cone's half angle. Above 1, the faces look every way.
    pub spread: f32,
}

impl Cluster {
    /// The most triangles in one.
    pub const TRIANGLES: usize = 128;

    pub(super) fn new(mesh: &Mesh, triangles: Range<usize>) -> Self {
        let corners = mesh.triangles[triangles.clone()].as_flattened();
        let vertices = corners[0] as usize
            ..corners.iter().fold(0, |last, &corner| corner.max(last)) as usize + 1;
        let point = |vertex: usize| Vec3A::from(mesh.positions[vertex]);
        let everywhere = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        let (min, max) =
            vertices.clone().map(point).fold(everywhere, |(min, max), p| (min.min(p), max.max(p)));

        let mut normals = [Vec3A::ZERO; Self::TRIANGLES];
        for (normal, &[a, b, c]) in normals.iter_mut().zip(&mesh.triangles[triangles.clone()]) {
            let first = point(a as usize);
            *normal =
                (point(b as usize) - first).cross(point(c as usize) - first).normalize_or_zero();
        }
        let normals = &normals[..triangles.len()];
        let axis = normals.iter().sum::<Vec3A>().normalize_or_zero();
        let cosine = normals
            .iter()
            .map(|normal| normal.dot(axis))
            .fold(1.0, |a, b| if a < b { a } else { b });
        let spread = if cosine > 0.0 { (1.0 - cosine * cosine).sqrt() + 0.02 } else { 2.0 };
        Self { triangles, vertices, min: min.into(), max: max.into(), axis: axis.into(), spread }
    }

    /// Its box, in the mesh's space.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.min.as_dvec3(), max: self.max.as_dvec3() }
    }
}
