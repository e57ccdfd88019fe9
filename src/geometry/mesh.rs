//! A mesh that is ready to draw.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec2, Vec3, Vec3A, Vec4};
use meshopt::VertexDataAdapter;
use rayon::prelude::*;

use super::discs::discs;
use super::order::{Ordered, order};
use super::topology::{Edges, Solids};
use super::{AlphaRange, Bounds, Cluster, Material, MeshData, PrimitiveData, Smoothness};

/// Faces that meet at more than this angle form a crease: they are shaded apart, and a drawing
/// shows their edge. It lies just under 30 degrees, the gentlest common chamfer.
pub const CREASE_ANGLE: f32 = 29.0_f32.to_radians();

/// Tells a mesh from every other that this process has made. A device uploads each id once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeshId(u64);

impl MeshId {
    fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A mesh ready to draw: it has normals, and its triangles are ordered into clusters.
///
/// Only the library makes one, from data that it has validated, and none changes afterwards. That
/// is why a device can be given its indices without another check.
#[derive(Debug)]
pub struct Mesh {
    id: MeshId,
    /// One for each vertex.
    pub(crate) positions: Vec<Vec3>,
    /// One for each vertex.
    pub(crate) normals: Vec<Vec3>,
    /// One for each vertex, or none.
    pub(crate) uvs: Vec<Vec2>,
    /// One for each vertex, or none.
    pub(crate) colors: Vec<Vec4>,
    /// One for each vertex, or none if the mesh has no points.
    pub(crate) radii: Vec<f32>,
    /// The largest of them.
    pub(crate) largest_radius: f32,
    /// Counter-clockwise from the front.
    pub(crate) triangles: Vec<[u32; 3]>,
    /// Lines that belong to no triangle.
    pub(crate) lines: Vec<[u32; 2]>,
    /// The runs of one material.
    pub(crate) primitives: Vec<Primitive>,
    /// They cover `triangles`, in order.
    pub(crate) clusters: Vec<Cluster>,
    bounds: OnceLock<Bounds>,
    boxes: OnceLock<Vec<Bounds>>,
    solids: OnceLock<Solids>,
    edges: OnceLock<Edges>,
    smoothness: OnceLock<Smoothness>,
    barycentric: OnceLock<Arc<Self>>,
}

/// The part of a mesh that has one material.
#[derive(Clone, Debug)]
pub struct Primitive {
    /// A range of the mesh's triangles.
    pub triangles: Range<usize>,
    /// A range of the mesh's lines.
    pub lines: Range<usize>,
    /// A range of the mesh's vertices.
    pub points: Range<usize>,
    /// How they look.
    pub material: Material,
    /// The alphas of its vertex colours.
    pub vertex_alpha: AlphaRange,
}

impl Primitive {
    /// Whether it has triangles or points. Lines alone hide nothing, and have no depth.
    pub fn has_surface(&self) -> bool {
        !self.triangles.is_empty() || !self.points.is_empty()
    }
}

impl Mesh {
    /// Prepares data whose indices are in range.
    pub(crate) fn new(data: &MeshData) -> Self {
        let mut mesh = Self {
            id: MeshId::next(),
            positions: Vec::new(),
            normals: Vec::new(),
            uvs: Vec::new(),
            colors: Vec::new(),
            radii: Vec::new(),
            largest_radius: 0.0,
            triangles: Vec::new(),
            lines: Vec::new(),
            primitives: Vec::new(),
            clusters: Vec::new(),
            bounds: OnceLock::new(),
            boxes: OnceLock::new(),
            solids: OnceLock::new(),
            edges: OnceLock::new(),
            smoothness: OnceLock::new(),
            barycentric: OnceLock::new(),
        };
        for primitive in &data.primitives {
            let (first_triangle, first_line) = (mesh.triangles.len(), mesh.lines.len());
            let first_vertex = mesh.colors.len();
            mesh.add_triangles(data, &primitive.triangles);
            for line in &primitive.lines {
                let first = mesh.positions.len() as u32;
                mesh.add_vertices(data, &line.map(|vertex| (vertex, Vec3::Y)));
                mesh.lines.push([first, first + 1]);
            }
            let first_point = mesh.positions.len();
            mesh.add_points(data, &primitive.points);
            let vertex_alpha =
                AlphaRange::of(mesh.colors[first_vertex..].iter().map(|color| color.w));
            mesh.primitives.push(Primitive {
                triangles: first_triangle..mesh.triangles.len(),
                lines: first_line..mesh.lines.len(),
                points: first_point..mesh.positions.len(),
                material: primitive.material.clone(),
                vertex_alpha,
            });
        }
        if !mesh.radii.is_empty() {
            mesh.radii.resize(mesh.positions.len(), 0.0);
            mesh.largest_radius = mesh.radii.iter().copied().fold(0.0, f32::max);
        }
        mesh
    }

    /// The same triangles, with barycentric coordinates in place of texture coordinates. It is made on first use.
    pub(crate) fn barycentric(&self) -> &Arc<Self> {
        self.barycentric.get_or_init(|| {
            let mut mesh = Self::new(&MeshData::default());
            super::barycentric::fill(&mut mesh, self);
            let only_triangles =
                |it: &Primitive| Primitive { lines: 0..0, points: 0..0, ..it.clone() };
            mesh.primitives = self.primitives.iter().map(only_triangles).collect();
            Arc::new(mesh)
        })
    }

    /// Whether this is the [`barycentric`](Self::barycentric) form of `source`.
    pub(crate) fn is_barycentric_of(&self, source: &Self) -> bool {
        source.barycentric.get().is_some_and(|it| it.id == self.id)
    }

    /// A point with a colour and no normal keeps a normal of zero, and is then not lit: a scan's colours
    /// have the light in them already.
    fn add_points(&mut self, data: &MeshData, points: &[u32]) {
        if points.is_empty() {
            return;
        }
        let needs_normals = data.normals.is_empty() && data.colors.is_empty();
        let fitted = match data.radii.is_empty() || needs_normals {
            true => discs(&Vec::from_iter(points.iter().map(|&it| data.positions[it as usize]))),
            false => Vec::new(),
        };
        self.radii.resize(self.positions.len(), 0.0);
        let mut vertices = Vec::with_capacity(points.len());
        for (index, &vertex) in points.iter().enumerate() {
            let given = data.normals.get(vertex as usize).copied().unwrap_or_default();
            vertices.push((vertex, if needs_normals { fitted[index].normal } else { given }));
            let given = data.radii.get(vertex as usize).copied();
            self.radii.push(given.unwrap_or_else(|| fitted[index].radius));
        }
        self.add_vertices(data, &vertices);
    }

    fn add_triangles(&mut self, data: &MeshData, triangles: &[[u32; 3]]) {
        let (first, Ordered { triangles, vertices }) =
            (self.triangles.len(), order(data, triangles, self.positions.len()));
        self.add_vertices(data, &vertices);
        if first == 0 {
            self.triangles = triangles;
        } else {
            self.triangles.extend(triangles);
        }
        let end = self.triangles.len();
        let starts = (first..end).into_par_iter().step_by(Cluster::TRIANGLES).with_min_len(64);
        let clusters: Vec<_> = starts
            .map(|start| Cluster::new(self, start..end.min(start + Cluster::TRIANGLES)))
            .collect();
        self.clusters.extend(clusters);
    }

    fn add_vertices(&mut self, data: &MeshData, vertices: &[(u32, Vec3)]) {
        fn gather<T: Copy + Send + Sync>(to: &mut Vec<T>, from: &[T], vertices: &[(u32, Vec3)]) {
            if !from.is_empty() {
                to.par_extend(
                    vertices
                        .par_iter()
                        .with_min_len(1 << 14)
                        .map(|&(vertex, _)| from[vertex as usize]),
                );
            }
        }
        gather(&mut self.positions, &data.positions, vertices);
        gather(&mut self.uvs, &data.uvs, vertices);
        gather(&mut self.colors, &data.colors, vertices);
        self.normals
            .par_extend(vertices.par_iter().with_min_len(1 << 14).map(|&(_, normal)| normal));
    }

    /// The mesh as a reader would give it.
    pub(crate) fn to_data(&self) -> MeshData {
        let primitive = |primitive: &Primitive| PrimitiveData {
            triangles: self.triangles[primitive.triangles.clone()].to_vec(),
            lines: self.lines[primitive.lines.clone()].to_vec(),
            points: primitive.points.clone().map(|vertex| vertex as u32).collect(),
            material: primitive.material.clone(),
        };
        MeshData {
            positions: self.positions.clone(),
            normals: self.normals.clone(),
            uvs: self.uvs.clone(),
            colors: self.colors.clone(),
            radii: self.radii.clone(),
            primitives: self.primitives.iter().map(primitive).collect(),
        }
    }

    /// Its mirror image in x, with its fronts still counter-clockwise.
    pub(crate) fn mirrored(&self) -> Self {
        let mut data = self.to_data();
        data.positions.iter_mut().chain(&mut data.normals).for_each(|vector| vector.x = -vector.x);
        for primitive in &mut data.primitives {
            primitive.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        Self::new(&data)
    }

    /// Its identity, which is the same for every object that places it.
    pub fn id(&self) -> MeshId {
        self.id
    }

    /// Whether it lies in a plane across one of its own axes, as a quad does.
    pub(crate) fn is_flat(&self) -> bool {
        self.bounds().size().min_element() == 0.0
    }

    /// The axis along which it is thinnest: that of its normal, if it is flat.
    pub(crate) fn thin_axis(&self) -> usize {
        self.bounds().size().min_position()
    }

    /// A vertex's position.
    pub fn point(&self, vertex: u32) -> DVec3 {
        self.positions[vertex as usize].as_dvec3()
    }

    /// Whether it has vertices that are drawn as discs.
    pub(crate) fn has_points(&self) -> bool {
        !self.radii.is_empty()
    }

    /// Those vertices.
    pub(crate) fn points(&self) -> impl Iterator<Item = u32> {
        self.primitives.iter().flat_map(|it| it.points.clone()).map(|vertex| vertex as u32)
    }

    /// The box around its vertices.
    pub fn bounds(&self) -> &Bounds {
        self.bounds.get_or_init(|| {
            let loose = self.lines.iter().flatten().copied().chain(self.points());
            let loose = Bounds::around(loose.map(|vertex| self.point(vertex)));
            self.clusters.iter().map(Cluster::bounds).chain([loose]).collect()
        })
    }

    /// Boxes that hold all of it between them: one, or if `tight` up to 64, which fit far better.
    pub(crate) fn boxes(&self, tight: bool) -> &[Bounds] {
        if !tight || !self.lines.is_empty() || self.has_points() || self.clusters.len() < 16 {
            return std::slice::from_ref(self.bounds());
        }
        self.boxes.get_or_init(|| {
            let groups = self.clusters.chunks(self.clusters.len().div_ceil(64));
            groups.map(|group| group.iter().map(Cluster::bounds).collect()).collect()
        })
    }

    /// Its connected pieces, found on first use.
    pub(crate) fn solids(&self) -> &Solids {
        self.solids.get_or_init(|| Solids::find(self))
    }

    /// Its edges, found on first use.
    pub(crate) fn edges(&self) -> &Edges {
        self.edges.get_or_init(|| Edges::find(self))
    }

    /// Its hard edges and its curvature, found on first use.
    pub(crate) fn smoothness(&self) -> &Smoothness {
        self.smoothness.get_or_init(|| Smoothness::find(self))
    }

    /// The normals of a cluster's vertices. A file may give them any length.
    pub(crate) fn unit_normals(&self, cluster: &Cluster) -> Vec<Vec3A> {
        let normals = self.normals[cluster.vertices.clone()].iter();
        normals.map(|&it| Vec3A::from(it).normalize_or_zero()).collect()
    }
}

pub(super) fn adapter(positions: &[Vec3]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("the stride divides the length")
}
