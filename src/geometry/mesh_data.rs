//! A mesh as a reader or a program gives it, before it is prepared for drawing.

use glam::{Vec2, Vec3, Vec4};

use super::Material;

/// Vertices, and the primitives that share them. Each attribute is empty or as long as `positions`.
#[derive(Clone, Debug, Default)]
pub struct MeshData {
    /// All finite.
    pub positions: Vec<Vec3>,
    /// Left empty or zero, they are computed, with hard edges kept.
    pub normals: Vec<Vec3>,
    /// (0, 0) is the top left of a texture.
    pub uvs: Vec<Vec2>,
    /// Linear RGBA, which multiplies the material's colour.
    pub colors: Vec<Vec4>,
    /// The radius of the disc that a vertex is drawn as, if it is a point. Left empty, the radii are just
    /// large enough to close the surface that the points lie on.
    pub radii: Vec<f32>,
    /// One for each material.
    pub primitives: Vec<PrimitiveData>,
}

/// The triangles, loose lines and points of one material.
#[derive(Clone, Debug, Default)]
pub struct PrimitiveData {
    /// Counter-clockwise from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Lines that belong to no triangle.
    pub lines: Vec<[u32; 2]>,
    /// Vertices that are drawn as discs.
    pub points: Vec<u32>,
    /// How they look.
    pub material: Material,
}

impl PrimitiveData {
    /// Whether it has nothing to draw.
    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty() && self.lines.is_empty() && self.points.is_empty()
    }
}
