//! PLY: tables of vertices and faces, whose columns have conventional names.
//!
//! The `ply-rs` crates round text to `f32`, merge properties of one name, and refuse names such as
//! CloudCompare's `scalar_Illuminance_(PCV)`. So the header and the tables are read here.

mod body;
mod header;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::polygon::{self, Triangulator};
use super::source::{EXPORT_AGAIN, Source};
use super::text::{self, quote};
use super::{Material, MeshData, Model, PrimitiveData, Texture, color, origin, texture};
use body::{Column, Table};
use header::{Header, Scalar};

/// The names that one property goes by.
type Names = &'static [&'static str];

const POSITION: [Names; 3] = [&["x"], &["y"], &["z"]];
const NORMAL: [Names; 3] = [&["nx", "normal_x"], &["ny", "normal_y"], &["nz", "normal_z"]];
const UV: [Names; 2] =
    [&["s", "u", "texture_u", "texture_s"], &["t", "v", "texture_v", "texture_t"]];
const RGB: [Names; 3] = [
    &["red", "r", "diffuse_red"],
    &["green", "g", "diffuse_green"],
    &["blue", "b", "diffuse_blue"],
];
const ALPHA: Names = &["alpha", "a", "diffuse_alpha"];
const INDICES: Names = &["vertex_indices", "vertex_index"];
const CORNER_UVS: Names = &["texcoord"];
const TEXTURE_NUMBER: Names = &["texnumber"];
const ENDS: [Names; 2] = [&["vertex1"], &["vertex2"]];

pub fn read(bytes: &[u8], source: &Source) -> Result<Model> {
    // Only a text editor writes a byte order mark, so such a file is text throughout.
    let text = encoding_rs::Encoding::for_bom(bytes).map(|_| text::decode(bytes));
    let (header, body) = Header::split(text.as_deref().map_or(bytes, str::as_bytes))?;
    let is_drawn = |name: &str| ["vertex", "face", "tristrips", "edge"].contains(&name);
    for element in header.elements.iter().filter(|it| it.count > 0 && !is_drawn(&it.name)) {
        source.warn(format!("the element {} is ignored", quote(&element.name)));
    }
    let others = [ALPHA, INDICES, CORNER_UVS, TEXTURE_NUMBER];
    let wanted = [&POSITION[..], &NORMAL, &UV, &RGB, &ENDS, &others].concat();
    let tables = body::read(&header, body, &wanted, source)?;
    let table = |name| tables.iter().find(|t| t.element.name == name && t.element.count > 0);

    let missing = || format!("it has no \"vertex\" rows with x, y and z; {EXPORT_AGAIN}");
    let vertices = table("vertex").with_context(missing)?;
    let [x, y, z] = columns(vertices, POSITION).with_context(missing)?;
    let position = |row: usize| DVec3::new(x[row], y[row], z[row]);
    let (positions, origin) = origin::recentre((0..x.len()).map(position));
    let mut mesh = MeshData { positions, ..vertex_attributes(vertices) };
    mesh.primitives.resize_with(header.textures.len().max(1), PrimitiveData::default);

    if let Some(faces) = table("face") {
        add_faces(&mut mesh, faces, |vertex| position(vertex as usize), source)?;
    }
    if let Some(strips) = table("tristrips") {
        add_strips(&mut mesh.primitives[0].triangles, strips, x.len()).context("in a strip")?;
    }
    if let Some([from, to]) = table("edge").and_then(|edges| columns(edges, ENDS)) {
        for (row, (&from, &to)) in from.iter().zip(to).enumerate() {
            let end = |value| index(value, x.len()).with_context(|| format!("edge {row}"));
            mesh.primitives[0].lines.push([end(from)?, end(to)?]);
        }
    }
    if ["face", "tristrips", "edge"].into_iter().all(|name| table(name).is_none()) {
        source.budget.spend(x.len(), size_of::<(u32, f32)>())?;
        mesh.primitives[0].points = (0..x.len() as u32).collect();
    }
    set_materials(&mut mesh, &header.textures, source);
    mesh.primitives.retain(|part| !part.is_empty());
    let mut model = Model::default();
    if !mesh.primitives.is_empty() {
        model.place("", mesh, origin);
    }
    Ok(model)
}

fn columns<'a, const N: usize>(table: &'a Table, names: [Names; N]) -> Option<[&'a [f64]; N]> {
    let found = names.iter().map(|names| Some(&table.scalars(names)?.values[..]));
    found.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn index(value: f64, vertices: usize) -> Result<u32> {
    let index = value as u32;
    ensure!(
        f64::from(index) == value && (index as usize) < vertices,
        "index {value} is out of range for {vertices} vertices; correct it, or {EXPORT_AGAIN}"
    );
    Ok(index)
}

/// PLY measures v from the bottom of the image.
fn uv(u: f64, v: f64) -> Vec2 {
    Vec2::new(u as f32, (1.0 - v) as f32)
}

fn vertex_attributes(vertices: &Table) -> MeshData {
    let rows = 0..vertices.element.count;
    let mut mesh = MeshData { colors: colors(vertices), ..MeshData::default() };
    if let Some(axes) = columns(vertices, NORMAL) {
        // Scanners write NaN where they could not tell. Zero has it computed instead.
        let normal = |row| Vec3::from(axes.map(|axis| axis[row] as f32)).normalize_or_zero();
        mesh.normals = rows.clone().map(normal).collect();
    }
    if let Some([u, v]) = columns(vertices, UV) {
        mesh.uvs = rows.map(|row| uv(u[row], v[row])).collect();
    }
    mesh
}

/// A linear colour for each row, or none.
fn colors(table: &Table) -> Vec<Vec4> {
    let [Some(red), Some(green), Some(blue)] = RGB.map(|names| table.scalars(names)) else {
        return Vec::new();
    };
    let full = |channels: &[&Column]| {
        let largest = channels.iter().flat_map(|c| &c.values).fold(0.0, |max, v| v.max(max));
        match channels[0].scalar {
            Scalar::F32 | Scalar::F64 => color::full_scale(largest),
            _ if largest > 255.0 => 65535.0,
            _ => 255.0,
        }
    };
    let full_color = full(&[red, green, blue]);
    let alpha = table.scalars(ALPHA).map(|alpha| (&alpha.values, full(&[alpha])));
    let color = |row: usize| {
        let rgb = DVec3::from([red, green, blue].map(|channel| channel.values[row])) / full_color;
        let alpha = alpha.map_or(1.0, |(values, full)| values[row] / full);
        color::linear_from_srgb(rgb.extend(alpha).as_vec4())
    };
    (0..table.element.count).into_par_iter().map(color).collect()
}

fn add_faces(
    mesh: &mut MeshData,
    faces: &Table,
    position: impl Fn(u32) -> DVec3,
    source: &Source,
) -> Result<()> {
    let indices = faces.lists(INDICES);
    let indices = indices.context("faces have no list \"vertex_indices\"; give it that name")?;
    let uvs = faces.lists(CORNER_UVS).filter(|uvs| !uvs.values.is_empty());
    let texture_numbers = faces.scalars(TEXTURE_NUMBER);
    let mut colors = colors(faces);
    // MeshLab writes both kinds of colour, and fills the one that is not in use with a constant.
    if !mesh.colors.is_empty() && colors.iter().all(|&color| color == colors[0]) {
        colors.clear();
    }
    // A face with its own colour or uvs cannot share vertices with its neighbours.
    let unshare = uvs.is_some() || !colors.is_empty();
    let copies = if unshare { indices.values.len() } else { 0 };
    source.budget.spend(copies, size_of::<(u32, Vec3, [f32; 4])>())?;

    let shared = mesh.positions.len();
    let mut triangulator = Triangulator::default();
    let (mut ring, mut originals) = (Vec::new(), Vec::with_capacity(copies));
    for row in 0..faces.element.count {
        let place = || format!("face {row}");
        ring.clear();
        for &value in indices.list(row) {
            ring.push(index(value, shared).with_context(place)?);
        }
        if unshare {
            for vertex in &mut ring {
                originals.push(*vertex);
                *vertex = (shared + originals.len() - 1) as u32;
            }
        }
        let position = |v: u32| position(if unshare { originals[v as usize - shared] } else { v });
        let number = texture_numbers.map_or(0, |numbers| numbers.values[row] as usize);
        let slot = if number < mesh.primitives.len() { number } else { 0 };
        let PrimitiveData { triangles, lines, points, .. } = &mut mesh.primitives[slot];
        match ring[..] {
            [] => source.warn("faces with no corners are not drawn".into()),
            [point] => points.push(point),
            [from, to] => lines.push([from, to]),
            _ => triangulator.cut(&ring, position, triangles).with_context(place)?,
        }
    }
    if unshare {
        copy_vertices(mesh, &originals);
        let corners = (0..faces.element.count)
            .flat_map(|row| (0..indices.list(row).len()).map(move |corner| (row, corner)));
        if !colors.is_empty() {
            mesh.colors.resize(shared, colors[0]);
            mesh.colors.extend(corners.clone().map(|(row, _)| colors[row]));
        }
        if let Some(uvs) = uvs {
            let pair = |(row, corner): (usize, usize)| uvs.list(row).as_chunks().0.get(corner);
            mesh.uvs.resize(shared, Vec2::ZERO);
            mesh.uvs.extend(corners.map(|c| pair(c).map_or(Vec2::ZERO, |&[u, v]| uv(u, v))));
        }
    }
    Ok(())
}

/// Appends a copy of each of `originals`, which stay because strips and edges may use them.
fn copy_vertices(mesh: &mut MeshData, originals: &[u32]) {
    fn copy<T: Copy>(attribute: &mut Vec<T>, originals: &[u32]) {
        if !attribute.is_empty() {
            attribute.reserve_exact(originals.len());
            originals.iter().for_each(|&vertex| attribute.push(attribute[vertex as usize]));
        }
    }
    copy(&mut mesh.positions, originals);
    copy(&mut mesh.normals, originals);
    copy(&mut mesh.uvs, originals);
    copy(&mut mesh.colors, originals);
}

fn add_strips(triangles: &mut Vec<[u32; 3]>, strips: &Table, vertices: usize) -> Result<()> {
    let indices = strips.lists(INDICES).context("no list \"vertex_indices\"; give it that name")?;
    let rows = (0..strips.element.count).map(|row| indices.list(row));
    for strip in rows.flat_map(|row| row.split(|&value| value == -1.0)) {
        let strip: Vec<_> = strip.iter().map(|&v| index(v, vertices)).collect::<Result<_>>()?;
        triangles.extend(polygon::strip(&strip));
    }
    Ok(())
}

fn set_materials(mesh: &mut MeshData, textures: &[String], source: &Source) {
    let plain = color::material_for(&mut mesh.colors);
    let named = |(number, primitive): (usize, &PrimitiveData)| {
        textures.get(number).filter(|_| !primitive.triangles.is_empty())
    };
    let names: Vec<_> = mesh.primitives.iter().enumerate().map(named).collect();
    let read = |name: &Option<&String>| texture::image_named(source.folder(), (*name)?, source);
    for (primitive, texture) in
        mesh.primitives.iter_mut().zip(texture::decode_all(&names, source, read))
    {
        let texture = texture.map(|image| Arc::new(Texture::new(image)));
        let color = if texture.is_some() { Vec4::ONE } else { plain.color };
        primitive.material = Material { color, texture, ..plain.clone() };
    }
}
