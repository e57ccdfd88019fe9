//! Joins the primitives of a glTF mesh into one set of vertices.
//!
//! A mesh is first laid out from the JSON alone. So a file that asks for too much memory is
//! refused before any is taken.

use std::collections::HashMap;

use anyhow::{Context, Result};
use glam::{DVec3, Vec2, Vec3, Vec4};
use gltf::json::mesh::{Mode, Primitive};

use super::File;
use super::accessor::Accessor;
use super::document::{get, known};
use super::material::UvMapping;
use super::vertices::{Attributes, Pose, VertexSet};
use crate::model::validate::check_indices;
use crate::model::{Material, MeshData, PrimitiveData, origin, polygon};

/// The primitives of one mesh that can be drawn, grouped by the vertices they share.
pub struct Layout {
    groups: Vec<Group>,
}

struct Group {
    set: VertexSet,
    /// As the JSON declares.
    vertices: usize,
    parts: Vec<Part>,
}

struct Part {
    /// Its place among the mesh's primitives.
    number: usize,
    mode: Mode,
    indices: Option<usize>,
    corners: usize,
    material: Option<usize>,
}

impl Layout {
    pub fn new(file: &File, mesh: usize, pose: Pose) -> Result<Self> {
        let mut groups: Vec<Group> = Vec::new();
        let mut by_set = HashMap::new();
        for (number, primitive) in file.document.meshes[mesh].primitives.iter().enumerate() {
            let group = Group::of(file, primitive, mesh, number);
            let Some(group) = group.with_context(|| format!("primitive {number}"))? else {
                continue;
            };
            let slot = *by_set.entry(group.set.clone()).or_insert(groups.len());
            match groups.get_mut(slot) {
                Some(known) => known.parts.extend(group.parts),
                None => groups.push(group),
            }
        }
        // If one group has an attribute, all get it. Morph targets are passing, but take time.
        let size = |attribute: usize| groups.iter().map(|group| group.set.sizes()[attribute]).max();
        let morphs = pose.weights.iter().filter(|&&weight| weight != 0.0).count();
        let vertex_size = (0..4).filter_map(size).sum::<usize>() + morphs * size_of::<Vec3>();
        let budget = &file.source.budget;
        for group in &groups {
            budget.spend(group.vertices.min(group.corners()), vertex_size)?;
            for part in &group.parts {
                let is_list = matches!(part.mode, Mode::Triangles | Mode::Lines | Mode::Points);
                budget.spend(part.corners, if is_list { 4 } else { 12 })?;
                budget.spend(1, size_of::<(Group, Part, PrimitiveData)>())?;
            }
        }
        Ok(Self { groups })
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub fn materials(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().flat_map(|group| &group.parts).filter_map(|part| part.material)
    }

    /// The mesh, and the origin that its positions are measured from.
    pub fn read(
        &self,
        file: &File,
        pose: Pose,
        materials: &HashMap<usize, Material>,
    ) -> Result<(MeshData, DVec3)> {
        let mut mesh = MeshData::default();
        let mut primitives = Vec::new();
        for group in &self.groups {
            let place = || format!("primitive {}", group.parts[0].number);
            let (vertices, lists) = group.read(file, pose).with_context(place)?;
            let first = mesh.positions.len();
            for (part, mut corners) in group.parts.iter().zip(lists) {
                if first > 0 {
                    corners.iter_mut().for_each(|corner| *corner += first as u32);
                }
                let material = group.material(part, materials, file);
                primitives.push((part.number, assemble(part.mode, corners, material)));
            }
            let total = first + vertices.positions.len();
            append(&mut mesh.positions, vertices.positions, first, total, Vec3::ZERO);
            append(&mut mesh.normals, vertices.normals, first, total, Vec3::ZERO);
            append(&mut mesh.uvs, vertices.uvs, first, total, Vec2::ZERO);
            append(&mut mesh.colors, vertices.colors, first, total, Vec4::ONE);
        }
        primitives.sort_by_key(|&(number, _)| number);
        mesh.primitives = primitives.into_iter().map(|(_, primitive)| primitive).collect();
        let origin = origin::recentre_in_place(&mut mesh.positions);
        Ok((mesh, origin))
    }
}

impl Group {
    /// A group of one primitive, or a warning that says why it is not drawn.
    fn of(file: &File, primitive: &Primitive, mesh: usize, number: usize) -> Result<Option<Self>> {
        let document = file.document;
        let skip = |why: &str| {
            file.source.warn(format!("primitive {number} of mesh {mesh} is not drawn: {why}"));
            Ok(None)
        };
        let material = primitive.material.map(|index| index.value());
        let json = material.map(|index| get(&document.materials, index, "material")).transpose()?;
        let Some(set) = VertexSet::of(primitive, UvMapping::of(json))? else {
            return skip("it has no positions");
        };
        let positions = get(&document.accessors, set.positions, "accessor")?;
        if positions.buffer_view.is_none() && positions.sparse.is_none() && set.draco.is_none() {
            return skip("its positions have no data");
        }
        let indices = primitive.indices.map(|index| index.value());
        let counted = indices.map_or(Ok(positions), |i| get(&document.accessors, i, "accessor"))?;
        let (vertices, corners) = (positions.count.0 as usize, counted.count.0 as usize);
        let mode = match known(primitive.mode, "mode")? {
            Mode::Points if set.draco.is_some() => {
                return skip("glTF allows Draco only for triangles");
            }
            // Draco decodes to a list, whatever went in.
            _ if set.draco.is_some() => Mode::Triangles,
            mode => mode,
        };
        let fewest = match mode {
            Mode::Points => 1,
            Mode::Lines | Mode::LineLoop | Mode::LineStrip => 2,
            Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => 3,
        };
        if corners < fewest {
            return skip("it has too few vertices");
        }
        let parts = vec![Part { number, mode, indices, corners, material }];
        Ok(Some(Self { set, vertices, parts }))
    }

    fn corners(&self) -> usize {
        self.parts.iter().fold(0, |sum, part| sum.saturating_add(part.corners))
    }

    /// The vertices, and each part's indices into them.
    fn read(&self, file: &File, pose: Pose) -> Result<(MeshData, Vec<Vec<u32>>)> {
        let elements = self.vertices.min(self.corners()) + self.corners();
        let draco =
            self.set.draco.as_ref().map(|draco| draco.decode(file, elements)).transpose()?;
        let count = draco.as_ref().map_or(self.vertices, |draco| draco.vertices());
        let mut lists = Vec::new();
        for part in &self.parts {
            let corners = match (&draco, part.indices) {
                (Some(draco), _) => draco.indices(),
                (None, Some(indices)) => Accessor::open(file, indices)?.indices()?,
                (None, None) => {
                    // Nothing else shows that the count is true before it is allocated.
                    Accessor::open(file, self.set.positions)?;
                    (0..count as u32).collect()
                }
            };
            check_indices(&corners, count)?;
            lists.push(corners);
        }
        // Some exporters put all vertices in one accessor, of which each mesh uses a few.
        let picks = (self.corners() < count).then(|| keep_used(&mut lists));
        let attributes = Attributes { file, draco: draco.as_ref(), count, picks: picks.as_deref() };
        Ok((self.set.read(&attributes, pose)?, lists))
    }

    fn material(&self, part: &Part, materials: &HashMap<usize, Material>, file: &File) -> Material {
        let Some(index) = part.material else {
            let plain = Material::default();
            return Material { color: self.set.colors.map_or(plain.color, |_| Vec4::ONE), ..plain };
        };
        let mut material = materials[&index].clone();
        // glTF asks that points with no normals be drawn with no lighting.
        material.unlit |= part.mode == Mode::Points && self.set.normals.is_none();
        if self.set.uvs.is_none()
            && (material.texture.is_some() || material.emission_texture.is_some())
        {
            material.texture = None;
            if material.emission_texture.take().is_some() {
                material.emission = Vec3::ZERO;
            }
            file.source
                .warn(format!("material {index} has a texture, but a mesh has no uvs for it"));
        }
        material
    }
}

/// The vertices that `lists` use, which then index those instead.
fn keep_used(lists: &mut [Vec<u32>]) -> Vec<u32> {
    let mut used = lists.concat();
    used.sort_unstable();
    used.dedup();
    for corner in lists.iter_mut().flatten() {
        *corner = used.partition_point(|vertex| vertex < corner) as u32;
    }
    used
}

/// Extends an attribute from `first` vertices to `total`, with `gap` for the side that lacks it.
fn append<T: Copy>(attribute: &mut Vec<T>, more: Vec<T>, first: usize, total: usize, gap: T) {
    if first == 0 {
        *attribute = more;
    } else if !attribute.is_empty() || !more.is_empty() {
        // Doubling suits many small primitives, but would waste gigabytes on huge ones.
        if total > 1 << 22 {
            attribute.reserve_exact(total - attribute.len());
        }
        attribute.resize(first, gap);
        attribute.extend(more);
        attribute.resize(total, gap);
    }
}

fn assemble(mode: Mode, mut corners: Vec<u32>, material: Material) -> PrimitiveData {
    let mut primitive = PrimitiveData { material, ..PrimitiveData::default() };
    match mode {
        // The cast reuses the allocation, unless the list ends in part of a triangle.
        Mode::Triangles => {
            primitive.triangles = bytemuck::try_cast_vec(corners)
                .unwrap_or_else(|(_, corners): (_, Vec<u32>)| corners.as_chunks().0.to_vec());
        }
        Mode::TriangleStrip => primitive.triangles = polygon::strip(&corners).collect(),
        Mode::TriangleFan => primitive.triangles = polygon::fan(&corners).collect(),
        Mode::Lines => primitive.lines = corners.as_chunks().0.to_vec(),
        Mode::LineStrip | Mode::LineLoop => {
            corners.extend(corners.first().copied().filter(|_| mode == Mode::LineLoop));
            primitive.lines = corners.windows(2).map(|ends| [ends[0], ends[1]]).collect();
        }
        Mode::Points => primitive.points = corners,
    }
    primitive
}
