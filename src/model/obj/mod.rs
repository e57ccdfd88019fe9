//! Wavefront OBJ: lists of positions, normals and uvs, and faces that index each list separately.
//!
//! The `tobj` crate gives no line numbers, reads a long `l` as a polygon, misaligns attributes that
//! only some faces have, and panics on `Kd 0.5`. So the two small grammars are here.

mod derive;
mod mtl;
mod parse;

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use glam::{DVec3, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::polygon::Triangulator;
use super::source::{EXPORT_AGAIN, Source};
use super::{Alpha, Material, MeshData, Model, PrimitiveData, color, origin, text};
use parse::{ABSENT, Corner, Obj, Object, Shape};

pub fn read(bytes: &[u8], source: &Source) -> Result<Model> {
    let mut obj = parse::parse(&text::decode(bytes), source)?;
    check_indices(&obj)?;
    let (materials, transforms) = mtl::materials(&obj.libraries, &obj.materials, source);
    if obj.materials.is_empty() && materials.len() == 1 {
        let elements = obj.objects.iter_mut().flat_map(|object| &mut object.elements);
        elements.for_each(|element| element.material = 0);
    }
    derive::smoothing_groups(&mut obj, source)?;
    derive::texture_transforms(&mut obj, &transforms, source)?;
    let mut vertices = Vertices { first: vec![ABSENT; obj.positions.len()], ..Vertices::default() };
    let mut model = Model::default();
    for object in &obj.objects {
        let primitives = primitives(object, &obj, &materials, &mut vertices)?;
        source.budget.spend(vertices.corners.len(), obj.vertex_size())?;
        let (mesh, origin) = mesh(&vertices.take(), primitives, &obj);
        model.place(&object.name, mesh, origin);
    }
    Ok(model)
}

/// Numbers the distinct corners of one object, since a GPU has one index for all attributes.
#[derive(Default)]
struct Vertices {
    corners: Vec<Corner>,
    /// The first vertex at each position. Most positions have no other, which saves hashing.
    first: Vec<u32>,
    others: FxHashMap<Corner, u32>,
}

impl Vertices {
    fn number(&mut self, corner: Corner) -> u32 {
        let next = self.corners.len() as u32;
        let first = &mut self.first[corner.position as usize];
        let vertex = match self.corners.get(*first as usize) {
            Some(&known) if known == corner => *first,
            Some(_) => *self.others.entry(corner).or_insert(next),
            None => {
                *first = next;
                next
            }
        };
        if vertex == next {
            self.corners.push(corner);
        }
        vertex
    }

    /// The corners in vertex order. Numbering then starts again.
    fn take(&mut self) -> Vec<Corner> {
        self.corners.iter().for_each(|corner| self.first[corner.position as usize] = ABSENT);
        self.others = FxHashMap::default();
        std::mem::take(&mut self.corners)
    }
}

/// One primitive for each material that the object uses.
fn primitives(
    object: &Object,
    obj: &Obj,
    materials: &[Material],
    vertices: &mut Vertices,
) -> Result<Vec<PrimitiveData>> {
    let mut primitives = Vec::new();
    let mut by_material = HashMap::new();
    let mut triangulator = Triangulator::default();
    let mut ring = Vec::new();
    let mut corners = object.corners.iter();
    for run in object.elements.chunk_by(|a, b| a.material == b.material) {
        let slot = *by_material.entry(run[0].material).or_insert_with(|| {
            let material = materials.get(run[0].material as usize).cloned().unwrap_or_default();
            primitives.push(PrimitiveData { material, ..PrimitiveData::default() });
            primitives.len() - 1
        });
        let PrimitiveData { triangles, lines, points, .. } = &mut primitives[slot];
        for element in run {
            let place = || format!("line {}", element.line);
            ring.clear();
            for &corner in corners.by_ref().take(element.corners as usize) {
                ring.push(vertices.number(corner));
            }
            let position = |v: u32| obj.positions[vertices.corners[v as usize].position as usize];
            match element.shape {
                Shape::Face => triangulator.cut(&ring, position, triangles).with_context(place)?,
                Shape::Polyline => lines.extend(ring.windows(2).map(|ends| [ends[0], ends[1]])),
                Shape::Points => points.extend(&ring),
            }
        }
    }
    Ok(primitives)
}

/// This waits for the end of the file, because a face may come before its vertices.
fn check_indices(obj: &Obj) -> Result<()> {
    for object in &obj.objects {
        let mut corners = object.corners.iter();
        for element in &object.elements {
            let mut own = corners.by_ref().take(element.corners as usize);
            own.try_for_each(|&corner| check(corner, obj))
                .with_context(|| format!("line {}", element.line))?;
        }
    }
    Ok(())
}

fn check(corner: Corner, obj: &Obj) -> Result<()> {
    let within = |index: u32, count: usize, what: &str| {
        ensure!(
            (index as usize) < count,
            "{what} {} is out of range, as the file has {count}; correct it, or {EXPORT_AGAIN}",
            u64::from(index) + 1
        );
        Ok(())
    };
    within(corner.position, obj.positions.len(), "vertex")?;
    // Tools that strip all `vt` or `vn` lines often leave the faces as they were.
    if corner.uv != ABSENT && !obj.uvs.is_empty() {
        within(corner.uv, obj.uvs.len(), "texture coordinate")?;
    }
    if corner.normal != ABSENT && !obj.normals.is_empty() {
        within(corner.normal, obj.normals.len(), "normal")?;
    }
    Ok(())
}

fn mesh(corners: &[Corner], mut primitives: Vec<PrimitiveData>, obj: &Obj) -> (MeshData, DVec3) {
    let (positions, origin) =
        origin::recentre(corners.iter().map(|corner| obj.positions[corner.position as usize]));
    let normals = attribute(corners, |c| obj.normals.get(c.normal as usize).copied(), Vec3::ZERO);
    let uvs = attribute(corners, |c| obj.uvs.get(c.uv as usize).copied(), Vec2::ZERO);
    let color_of = |corner: &Corner| obj.colors.get(corner.position as usize).copied().flatten();
    let mut colors = attribute(corners, color_of, Material::default().color);

    let colored = color::material_for(&mut colors);
    for PrimitiveData { material, .. } in &mut primitives {
        if !colors.is_empty() {
            material.color = Vec4::ONE.with_w(material.color.w);
        }
        if colored.alpha == Alpha::Blend {
            material.alpha = Alpha::Blend;
        }
    }
    (MeshData { positions, normals, uvs, colors, primitives, radii: Vec::new() }, origin)
}

/// A value for every vertex if any has one, else none.
fn attribute<T: Copy>(corners: &[Corner], get: impl Fn(&Corner) -> Option<T>, gap: T) -> Vec<T> {
    if corners.iter().all(|corner| get(corner).is_none()) {
        return Vec::new();
    }
    corners.iter().map(|corner| get(corner).unwrap_or(gap)).collect()
}
