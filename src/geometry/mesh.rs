use std::ops::Range;
use std::sync::OnceLock;

use glam::{DVec3, Vec2, Vec3, Vec4};
use meshopt::VertexDataAdapter;

use super::{Bounds, Cluster, Edges, Solids};
use crate::model::{Material, MeshData, PrimitiveData};

/// Faces that meet at more than this angle form a crease: they are shaded apart, and a drawing
/// shows their edge. It lies just under 30 degrees, the gentlest common chamfer.
pub(super) const CREASE_ANGLE: f32 = 29.0_f32.to_radians();

/// A mesh ready to draw: it has normals, and its triangles are ordered into clusters.
#[derive(Debug, Default)]
pub struct Mesh {
    /// One for each vertex.
    pub positions: Vec<Vec3>,
    /// One for each vertex.
    pub normals: Vec<Vec3>,
    /// One for each vertex, or none.
    pub uvs: Vec<Vec2>,
    /// One for each vertex, or none.
    pub colors: Vec<Vec4>,
    /// Counter-clockwise from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Lines that belong to no triangle.
    pub lines: Vec<[u32; 2]>,
    /// The runs of one material.
    pub primitives: Vec<Primitive>,
    /// They cover `triangles`, in order.
    pub clusters: Vec<Cluster>,
    bounds: OnceLock<Bounds>,
    solids: OnceLock<Solids>,
    edges: OnceLock<Edges>,
}

/// The part of a mesh that has one material.
#[derive(Clone, Debug)]
pub struct Primitive {
    /// A range of the mesh's triangles.
    pub triangles: Range<usize>,
    /// A range of the mesh's lines.
    pub lines: Range<usize>,
    /// How they look.
    pub material: Material,
}

impl Mesh {
    /// Prepares data whose indices are in range.
    pub fn new(data: &MeshData) -> Self {
        let mut mesh = Self::default();
        // Where each vertex of `data` was last copied to.
        let mut copies = vec![u32::MAX; data.positions.len()];
        for primitive in &data.primitives {
            let (first_triangle, first_line) = (mesh.triangles.len(), mesh.lines.len());
            mesh.add_triangles(data, &primitive.triangles, &mut copies);
            for line in &primitive.lines {
                let line = line.map(|vertex| mesh.add_vertex(data, vertex, Vec3::Y));
                mesh.lines.push(line);
            }
            mesh.primitives.push(Primitive {
                triangles: first_triangle..mesh.triangles.len(),
                lines: first_line..mesh.lines.len(),
                material: primitive.material.clone(),
            });
        }
        mesh
    }

    fn add_triangles(&mut self, data: &MeshData, triangles: &[[u32; 3]], copies: &mut [u32]) {
        let Some(first) = triangles.first() else { return };
        let positions = adapter(&data.positions);
        let mut indices = triangles.as_flattened();
        let sorted;
        if triangles.len() > Cluster::TRIANGLES {
            sorted = meshopt::spatial_sort_triangles(indices, &positions);
            indices = &sorted;
        }
        let has_normals = data.normals.get(first[0] as usize).is_some_and(|&n| n != Vec3::ZERO);
        let corner_normals = (!has_normals)
            .then(|| meshopt::generate_normals(Some(indices), &positions, CREASE_ANGLE, 0.0));

        self.triangles.reserve(triangles.len());
        let mut corner = 0;
        for cluster in indices.as_chunks::<3>().0.chunks(Cluster::TRIANGLES) {
            let (first_triangle, first_vertex) = (self.triangles.len(), self.positions.len());
            for triangle in cluster {
                let triangle = triangle.map(|vertex| {
                    let copy = &mut copies[vertex as usize];
                    let at_hand = (first_vertex..self.positions.len()).contains(&(*copy as usize));
                    let computed = corner_normals.as_ref().map(|all| Vec3::from(all[corner]));
                    corner += 1;
                    if !at_hand || computed.is_some_and(|n| n != self.normals[*copy as usize]) {
                        let normal = computed.unwrap_or_else(|| data.normals[vertex as usize]);
                        *copy = self.add_vertex(data, vertex, normal);
                    }
                    *copy
                });
                self.triangles.push(triangle);
            }
            let vertices = first_vertex..self.positions.len();
            let triangles = first_triangle..self.triangles.len();
            self.clusters.push(Cluster::new(self, triangles, vertices));
        }
    }

    fn add_vertex(&mut self, data: &MeshData, vertex: u32, normal: Vec3) -> u32 {
        let vertex = vertex as usize;
        self.positions.push(data.positions[vertex]);
        self.normals.push(normal);
        self.uvs.extend(data.uvs.get(vertex));
        self.colors.extend(data.colors.get(vertex));
        self.positions.len() as u32 - 1
    }

    /// The mesh as a reader would give it.
    pub fn to_data(&self) -> MeshData {
        let primitive = |primitive: &Primitive| PrimitiveData {
            triangles: self.triangles[primitive.triangles.clone()].to_vec(),
            lines: self.lines[primitive.lines.clone()].to_vec(),
            material: primitive.material.clone(),
        };
        MeshData {
            positions: self.positions.clone(),
            normals: self.normals.clone(),
            uvs: self.uvs.clone(),
            colors: self.colors.clone(),
            primitives: self.primitives.iter().map(primitive).collect(),
        }
    }

    /// Its mirror image in x, with its fronts still counter-clockwise.
    pub fn mirrored(&self) -> Self {
        let mut data = self.to_data();
        data.positions.iter_mut().chain(&mut data.normals).for_each(|vector| vector.x = -vector.x);
        for primitive in &mut data.primitives {
            primitive.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        Self::new(&data)
    }

    /// A vertex's position.
    pub fn point(&self, vertex: u32) -> DVec3 {
        self.positions[vertex as usize].as_dvec3()
    }

    /// The box around its vertices.
    pub fn bounds(&self) -> &Bounds {
        self.bounds.get_or_init(|| {
            let lines = Bounds::around(self.lines.iter().flatten().map(|&end| self.point(end)));
            self.clusters.iter().map(Cluster::bounds).chain([lines]).collect()
        })
    }

    /// Its connected pieces, found on first use.
    pub fn solids(&self) -> &Solids {
        self.solids.get_or_init(|| Solids::find(self))
    }

    /// Its edges, found on first use.
    pub fn edges(&self) -> &Edges {
        self.edges.get_or_init(|| Edges::find(self))
    }
}

pub(super) fn adapter(positions: &[Vec3]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("the stride divides the length")
}
