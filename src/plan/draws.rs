use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, Mat4, Vec4, Vec4Swizzles};

use crate::geometry::Mesh;
use crate::model::Texture;

/// What a pass draws. Cloning shares the data, and what is shared is uploaded once.
#[derive(Clone, Debug)]
pub enum Draws {
    /// Meshes, in this order.
    Meshes(Vec<MeshDraw>),
    /// One triangle over the whole image, at this depth. Unlike a clear, it obeys the stencil test
    /// and the write masks.
    Backdrop(f32),
    /// Lines of any width.
    Ribbons(Ribbons),
    /// Triangles made for this frame.
    Volume(Arc<Volume>),
}

impl Draws {
    /// Nothing.
    pub const NONE: Self = Self::Meshes(Vec::new());
    /// The whole image, at the far plane.
    pub const FAR: Self = Self::Backdrop(1.0);
    /// The whole image, at the near plane.
    pub const NEAR: Self = Self::Backdrop(0.0);

    /// The meshes among them.
    pub fn meshes(&self) -> &[MeshDraw] {
        if let Self::Meshes(meshes) = self { meshes } else { &[] }
    }

    /// Triangles and lines sent to the device, instances counted.
    pub fn primitives(&self) -> usize {
        match self {
            Self::Meshes(meshes) => meshes.iter().map(MeshDraw::primitives).sum(),
            Self::Backdrop(_) => 1,
            Self::Ribbons(ribbons) => 2 * ribbons.segments.len(),
            Self::Volume(volume) => volume.triangles.len(),
        }
    }

    /// Whether there is nothing to draw.
    pub fn is_empty(&self) -> bool {
        self.primitives() == 0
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
    pub look: Look,
    /// Its back faces cannot be seen, or its material hides them.
    pub hide_back: bool,
    /// Its instances.
    pub placements: Arc<[Placement]>,
}

impl MeshDraw {
    /// Triangles or lines, instances counted.
    pub fn primitives(&self) -> usize {
        self.placements.len()
            * match &self.elements {
                Elements::Triangles(range) | Elements::Lines(range) => range.len(),
                Elements::Chosen(triangles) => triangles.len(),
            }
    }

    /// The triangles of one instance.
    pub fn triangles(&self) -> &[[u32; 3]] {
        match &self.elements {
            Elements::Triangles(range) => &self.mesh.triangles[range.clone()],
            Elements::Lines(_) => &[],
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
    /// Triangles over the mesh's vertices, chosen for this frame.
    Chosen(Arc<Vec<[u32; 3]>>),
}

/// What the instances of a draw have in common.
#[derive(Clone, Debug, Default)]
pub struct Look {
    /// Multiplies the colour.
    pub texture: Option<Arc<Texture>>,
    /// The mesh's vertex colours multiply it too.
    pub vertex_colors: bool,
    /// The lights shade it.
    pub lit: bool,
    /// Its alpha counts in blending.
    pub translucent: bool,
    /// Its alpha cuts holes.
    pub cutout: bool,
    /// It has the stripes of a section.
    pub hatched: bool,
}

/// One instance, as the vertex shader reads it. The camera has been subtracted in `f64`, so `f32`
/// is enough however far from the origin the scene lies.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Placement {
    /// The rows of the matrix for positions.
    pub eye_from_model: [Vec4; 3],
    /// The rows of the matrix for normals.
    pub normal_matrix: [Vec4; 3],
    /// Linear RGBA.
    pub color: Vec4,
    /// What `--ids` reports.
    pub id: u32,
    /// A cutout has a hole where alpha is below this.
    pub cutoff: f32,
    /// Hatching rises to the right at 1, and falls at -1.
    pub slant: f32,
    /// Fills the row; shaders do not read it.
    pub unused: u32,
}

impl Placement {
    /// A white instance with no id.
    pub fn new(eye_from_model: &DAffine3) -> Self {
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

/// Lines drawn as two triangles each, so that their width needs no `wideLines`.
#[derive(Clone, Debug)]
pub struct Ribbons {
    /// Their centre lines.
    pub segments: Arc<Vec<Segment>>,
    /// In pixels.
    pub width: f32,
    /// The length of a dash and its gap, in pixels. 0 is solid.
    pub dash: f32,
    /// `None` judges the whole width by whether its centre line shows in [`Snapshot::Latest`],
    /// give or take the pass's bias. Otherwise the ribbon has its own depth, set back by this
    /// many pixels' worth.
    ///
    /// [`Snapshot::Latest`]: super::Snapshot::Latest
    pub setback: Option<f32>,
    /// The id of the object that they belong to.
    pub id: u32,
    /// Every segment is so short that its middle can stand for it.
    pub short: bool,
    /// Only the half on the right of each segment is drawn, and one pixel of the other.
    pub one_sided: bool,
}

impl Ribbons {
    /// The longest segment that counts as short, in pixels.
    const SHORT: f32 = 3.0;

    /// Solid lines. Those of a dense mesh are mostly short already, and the rest are cut to match.
    pub fn new(mut segments: Vec<Segment>, width: f32, id: u32) -> Self {
        let length = |[a, b]: &Segment| a.xy().distance(b.xy());
        let short =
            segments.iter().map(length).sum::<f32>() < 2.0 * Self::SHORT * segments.len() as f32;
        for index in (0..segments.len()).filter(|_| short) {
            let [a, b] = segments[index];
            let pieces = (length(&[a, b]) / Self::SHORT).ceil();
            // Across the image, distance over w and 1 over w vary evenly.
            let even = |end: Vec4| Vec4::new(end.x, end.y, end.z / end.w, 1.0 / end.w);
            let at = |piece: u32| even(even(a).lerp(even(b), piece as f32 / pieces));
            if pieces > 1.0 {
                segments[index][1] = at(1);
                segments.extend((1..pieces as u32).map(|piece| [at(piece), at(piece + 1)]));
            }
        }
        Self {
            segments: Arc::new(segments),
            width,
            dash: 0.0,
            setback: None,
            id,
            short,
            one_sided: false,
        }
    }
}

/// Each end holds x and y in pixels, the distance along the view axis, and the clip-space w.
pub type Segment = [Vec4; 2];

/// A closed surface in eye space.
#[derive(Debug, Default)]
pub struct Volume {
    /// Homogeneous, so that they can lie very far away.
    pub points: Vec<Vec4>,
    /// Indices into `points`.
    pub triangles: Vec<[u32; 3]>,
}
