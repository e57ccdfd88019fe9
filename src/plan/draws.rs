//! What a pass draws: meshes, lines, a shadow volume, or a triangle over the whole image.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, Mat4, Vec4};

use super::{Dot, Ribbons};
use crate::geometry::{Cluster, Mesh, Rect, Size, Texture, Volume};

/// What a pass draws. Cloning shares the data, and what is shared is uploaded once.
#[derive(Clone, Debug)]
pub enum Draws {
    /// Meshes, in this order.
    Meshes(Vec<MeshDraw>),
    /// One triangle over the whole image, at this depth. Unlike a clear, it obeys the stencil test
    /// and the write masks.
    FullScreenTriangle(f32),
    /// Lines of any width.
    Ribbons(Ribbons),
    /// Triangles made for this frame.
    Volume(Arc<Volume>),
    /// The first half of a dilation. It reads the stencil of the snapshot, and draws to an image of
    /// its own: for each pixel, how far it is to the nearest marked pixel of the same row.
    RowDistances(Dilation),
    /// The second half. It reads that image, and covers the pixels that lie near a marked one,
    /// unless the snapshot shows something well in front of the marked surface there.
    Dilated(Dilation),
    /// Single pixels, each in a colour of its own, in this order.
    Dots(Arc<Vec<Dot>>),
}

impl Draws {
    /// Nothing.
    pub const NONE: Self = Self::Meshes(Vec::new());
    /// The whole image, at the far plane.
    pub const FAR: Self = Self::FullScreenTriangle(1.0);

    /// The meshes among them.
    pub fn meshes(&self) -> &[MeshDraw] {
        if let Self::Meshes(meshes) = self { meshes } else { &[] }
    }

    /// Triangles, lines and points sent to the device, instances counted.
    pub fn primitives(&self) -> usize {
        match self {
            Self::Meshes(meshes) => meshes.iter().map(MeshDraw::primitives).sum(),
            Self::FullScreenTriangle(_) => 1,
            Self::RowDistances(it) | Self::Dilated(it) => 2 * it.cover.len(),
            Self::Ribbons(ribbons) => 2 * ribbons.segments.len(),
            Self::Volume(volume) => volume.triangles.len(),
            Self::Dots(dots) => dots.len(),
        }
    }

    /// Whether there is nothing to draw.
    pub fn is_empty(&self) -> bool {
        self.primitives() == 0
    }

    /// The same meshes in the same places, all in one material and colour.
    pub(crate) fn in_material(&self, material: &MaterialFlags, color: Vec4) -> Self {
        let draw = |draw: &MeshDraw| MeshDraw {
            material: material.clone(),
            instances: draw
                .instances
                .iter()
                .map(|it| InstanceData { color, emission: Vec4::ZERO, ..*it })
                .collect(),
            ..draw.clone()
        };
        Self::Meshes(self.meshes().iter().map(draw).collect())
    }

    /// Whether their shader reads stencil values.
    pub(crate) fn reads_stencil(&self) -> bool {
        matches!(self, Self::RowDistances(_))
    }
}

/// One instanced draw call.
#[derive(Clone, Debug)]
pub struct MeshDraw {
    /// Its vertices.
    pub mesh: Arc<Mesh>,
    /// Its indices.
    pub elements: Elements,
    /// What its shaders must do.
    pub material: MaterialFlags,
    /// Its back faces cannot be seen, or its material hides them.
    pub hide_back: bool,
    /// Its instances.
    pub instances: Arc<[InstanceData]>,
}

impl MeshDraw {
    /// Triangles, lines or points, instances counted.
    pub fn primitives(&self) -> usize {
        self.instances.len()
            * match &self.elements {
                Elements::Triangles(range) | Elements::Lines(range) | Elements::Points(range) => {
                    range.len()
                }
                Elements::Chosen(triangles) => triangles.len(),
            }
    }

    /// The clusters that hold a range of triangles. For other elements, all those of the mesh.
    pub(crate) fn clusters(&self) -> &[Cluster] {
        let (Elements::Triangles(range), all) = (&self.elements, &self.mesh.clusters) else {
            return &self.mesh.clusters;
        };
        let index_at = |triangle: usize| all.partition_point(|it| it.triangles.start < triangle);
        &all[index_at(range.start)..index_at(range.end)]
    }

    /// The triangles of one instance. There are none in a range that the mesh does not have.
    pub fn triangles(&self) -> &[[u32; 3]] {
        match &self.elements {
            Elements::Triangles(range) => self.mesh.triangles.get(range.clone()).unwrap_or(&[]),
            Elements::Lines(_) | Elements::Points(_) => &[],
            Elements::Chosen(triangles) => triangles,
        }
    }
}

/// The indices of a draw.
#[derive(Clone, Debug)]
pub enum Elements {
    /// A range of the mesh's triangles.
    Triangles(Range<usize>),
    /// A range of the mesh's lines.
    Lines(Range<usize>),
    /// A range of the mesh's vertices, each drawn as a disc that faces the eye.
    Points(Range<usize>),
    /// Triangles over the mesh's vertices, chosen for this frame.
    Chosen(Arc<Vec<[u32; 3]>>),
}

/// What the instances of a draw have in common.
#[derive(Clone, Debug, Default)]
pub struct MaterialFlags {
    /// Multiplies the colour.
    pub texture: Option<Arc<Texture>>,
    /// Multiplies the emission.
    pub emission_texture: Option<Arc<Texture>>,
    /// The mesh's vertex colours multiply the colour too.
    pub vertex_colors: bool,
    /// The lights shade it.
    pub lit: bool,
    /// Its alpha counts in blending.
    pub translucent: bool,
    /// Its alpha cuts holes.
    pub cutout: bool,
    /// It is the cap of a section.
    pub cap: bool,
    /// It has the stripes of one.
    pub hatched: bool,
}

impl MaterialFlags {
    /// Whether its colour or its holes can change within one pixel of a triangle.
    pub(crate) fn has_detail(&self) -> bool {
        self.hatched || self.cutout || self.textures().next().is_some()
    }

    /// Whether it is opaque, and of one colour all over.
    pub(crate) fn is_even(&self) -> bool {
        !(self.has_detail() || self.vertex_colors || self.translucent)
    }

    pub(crate) fn textures(&self) -> impl Iterator<Item = &Arc<Texture>> {
        self.texture.iter().chain(&self.emission_texture)
    }
}

/// One instance, as the vertex shader reads it. The camera has been subtracted in `f64`, so `f32`
/// is enough however far from the origin the scene lies.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct InstanceData {
    /// The rows of the matrix for positions.
    pub eye_from_model: [Vec4; 3],
    /// The rows of the matrix for normals.
    pub normal_matrix: [Vec4; 3],
    /// Linear RGBA.
    pub color: Vec4,
    /// Linear RGB that the surface gives off by itself. It is added after the texture and the lights.
    pub emission: Vec4,
    /// What `--ids` reports.
    pub id: u32,
    /// A cutout keeps the fragments whose alpha is at least the first of these, and below the second.
    pub kept_alpha: [f32; 2],
    /// The pixels from one stripe of its hatching to the next, along a row. They rise to the right if it is positive.
    pub hatch_period: f32,
}

impl InstanceData {
    /// A white instance with no id.
    pub(crate) fn new(eye_from_model: &DAffine3) -> Self {
        let (m, t) = (eye_from_model.matrix3, eye_from_model.translation);
        // The cofactors are the inverse transpose up to scale, and exist for a flattened mesh too.
        let cofactors =
            [m.y_axis.cross(m.z_axis), m.z_axis.cross(m.x_axis), m.x_axis.cross(m.y_axis)];
        let largest = cofactors.iter().map(|column| column.abs().max_element()).fold(0.0, f64::max);
        let [x, y, z] =
            cofactors.map(|column| (column / largest.copysign(m.determinant())).as_vec3());
        Self {
            eye_from_model: [0, 1, 2].map(|row| m.row(row).extend(t[row]).as_vec4()),
            normal_matrix: [0, 1, 2].map(|row| Vec4::new(x[row], y[row], z[row], 0.0)),
            color: Vec4::ONE,
            ..Self::default()
        }
    }

    /// `eye_from_model` as a matrix.
    pub fn matrix(&self) -> Mat4 {
        let [x, y, z] = self.eye_from_model;
        Mat4::from_cols(x, y, z, Vec4::W).transpose()
    }
}

/// Grows a mark in the stencil buffer by a disc. A separable distance transform does that in two
/// passes, whose cost grows with the radius and not with its square.
#[derive(Clone, Debug, PartialEq)]
pub struct Dilation {
    /// A sample is marked if any of these stencil bits is set.
    pub bits: u8,
    /// In pixels.
    pub radius: f32,
    /// Only marks in this rectangle count.
    pub area: Rect,
    /// The rectangles that are drawn. They may leave out what is far from every mark.
    pub cover: Arc<[Rect]>,
    /// No marked surface lies farther along the view axis than this.
    pub farthest: f32,
    /// The id of the object that is marked.
    pub id: u32,
}

/// What all hatching has in common. `shaders/material.frag` draws it.
pub(crate) struct Hatch;

impl Hatch {
    /// What a stripe multiplies the cap's colour by.
    pub const SHADE: f32 = 0.05;

    /// The width of a stripe along a row, in a picture of this size.
    pub fn width(size: Size) -> f32 {
        1.5 * size.drawing_scale()
    }
}
