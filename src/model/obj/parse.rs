//! The statements of an OBJ file, as lists.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use glam::{DVec3, Vec2, Vec3, Vec4};

use crate::model::limits::{self, MAX_NODES};
use crate::model::source::{EXPORT_AGAIN, Source};
use crate::model::text::{self, quote};
use crate::model::{MeshData, PrimitiveData, color};

/// An index that the file does not give. It lies past the end of every list.
pub const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub struct Obj {
    pub positions: Vec<DVec3>,
    /// By position, as far as the last one that has a colour.
    pub colors: Vec<Option<Vec4>>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    /// Only those that have something to draw.
    pub objects: Vec<Object>,
    /// What follows each `mtllib`.
    pub libraries: Vec<String>,
    /// The names that `usemtl` gives, each once.
    pub materials: Vec<String>,
}

impl Obj {
    /// The bytes of a vertex that has every attribute in the file.
    pub fn vertex_size(&self) -> usize {
        fn size<T>(list: &[T]) -> usize {
            list.first().map_or(0, size_of_val)
        }
        size_of::<Vec3>() + size(&self.normals) + size(&self.uvs) + size(&self.colors)
    }
}

pub struct Object {
    pub name: String,
    pub elements: Vec<Element>,
    /// Those of all elements, in order.
    pub corners: Vec<Corner>,
}

impl Object {
    /// Each face or line, with its corners.
    pub fn shapes(&mut self) -> impl Iterator<Item = (&Element, &mut [Corner])> {
        let mut rest = &mut self.corners[..];
        self.elements
            .iter()
            .map_while(move |it| Some((it, rest.split_off_mut(..it.corners as usize)?)))
    }
}

pub struct Element {
    pub shape: Shape,
    pub corners: u32,
    /// An index into [`Obj::materials`], or [`ABSENT`].
    pub material: u32,
    pub smoothing: Smoothing,
    pub line: u32,
}

/// What the last `s` statement said.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Smoothing {
    #[default]
    Unstated,
    Flat,
    Group(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Face,
    Polyline,
    Points,
}

/// Indices from 0, not yet checked against the lists.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Corner {
    pub position: u32,
    pub uv: u32,
    pub normal: u32,
}

pub fn parse(text: &str, source: &Source) -> Result<Obj> {
    let mut parser = Parser { material: ABSENT, ..Parser::default() };
    for (line, statement) in statements(text) {
        parser.read(&statement, line as u32, source).with_context(|| format!("line {line}"))?;
    }
    if parser.obj.objects.is_empty() && !parser.obj.positions.is_empty() {
        parser.point_cloud(source)?;
    }
    let mut obj = parser.obj;
    let largest = obj
        .colors
        .iter()
        .flatten()
        .filter(|color| color.is_finite())
        .fold(0.0, |max, color| color.max_element().max(max));
    let full = color::full_scale(largest.into()) as f32;
    for color in obj.colors.iter_mut().flatten() {
        let alpha = if color.w == NO_ALPHA { 1.0 } else { color.w / full };
        *color = color::linear_from_srgb((*color / full).with_w(alpha));
    }
    Ok(obj)
}

/// Stands for "opaque" until the whole file has shown whether that is 1 or 255.
const NO_ALPHA: f32 = -1.0;

/// The lines that are not comments, with those that end in a backslash joined to the next.
fn statements(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    let mut lines = text::lines(text);
    std::iter::from_fn(move || {
        let (number, line) = lines.find(|(_, line)| !line.is_empty() && !line.starts_with('#'))?;
        let mut statement = Cow::Borrowed(line);
        while statement.ends_with('\\') {
            let joined = statement.to_mut();
            joined.pop();
            joined.extend([" ", lines.next().map_or("", |(_, line)| line)]);
        }
        Some((number, statement))
    })
}

#[derive(Default)]
struct Parser {
    obj: Obj,
    object_name: String,
    group_name: String,
    /// Where elements go. It is looked up at the first one, so empty groups leave no trace.
    current: Option<usize>,
    /// The groups of this `o`, which a later `g` may go back to.
    groups: HashMap<String, usize>,
    smoothing: Smoothing,
    material: u32,
    materials: HashMap<String, u32>,
}

impl Parser {
    fn read(&mut self, statement: &str, line: u32, source: &Source) -> Result<()> {
        let (keyword, rest) = text::first_word(statement);
        // Names keep their `#`, as in "Material #25". Among numbers it starts a comment, except in `1.#QNAN`.
        let comment =
            memchr::memchr_iter(b'#', rest.as_bytes()).find(|&at| !rest[..at].ends_with("1."));
        let comment = comment.unwrap_or(rest.len());
        let mut words = rest[..comment].split_ascii_whitespace();
        match keyword {
            "v" => self.position(words, source)?,
            "vt" => {
                let u = text::vertex_number(words.next().unwrap_or_default())?;
                let v = words.next().map_or(Ok(0.0), text::vertex_number)?;
                // OBJ measures v from the bottom of the image.
                self.obj.uvs.push(Vec2::new(u as f32, (1.0 - v) as f32));
            }
            "vn" => {
                // Exporters write NaN for a face of no area. Zero has it computed instead.
                let normal = text::point(&mut words).unwrap_or_default();
                self.obj.normals.push(normal.normalize_or_zero().as_vec3());
            }
            "f" | "fo" => self.element(Shape::Face, words, line, source)?,
            "l" => self.element(Shape::Polyline, words, line, source)?,
            "o" => {
                (self.object_name, self.group_name) = (rest.into(), String::new());
                (self.current, self.groups) = (None, HashMap::new());
            }
            "g" => (self.group_name, self.current) = (rest.into(), None),
            "usemtl" => self.use_material(rest),
            "mtllib" => self.obj.libraries.push(rest.into()),
            "p" => self.element(Shape::Points, words, line, source)?,
            "curv" | "curv2" | "surf" => source.warn("free-form shapes are not drawn".into()),
            "s" => {
                self.smoothing = match words.next().unwrap_or("off") {
                    "off" | "0" => Smoothing::Flat,
                    group => Smoothing::Group(group.parse().unwrap_or(1)),
                }
            }
            // The settings of free-form shapes.
            "mg" | "vp" | "cstype" | "deg" | "parm" | "trim" | "hole" | "end" => {}
            _ => source.warn(format!("the statement {} is ignored", quote(keyword))),
        }
        Ok(())
    }

    /// `x y z`, then nothing, a weight, `r g b` or `r g b a`.
    fn position<'a>(
        &mut self,
        mut words: impl Iterator<Item = &'a str>,
        source: &Source,
    ) -> Result<()> {
        source.budget.spend(1, size_of::<DVec3>())?;
        let position = text::point(&mut words)?;
        let mut rgba = [0.0, 0.0, 0.0, NO_ALPHA];
        let mut channels = 0;
        for (channel, word) in rgba.iter_mut().zip(words) {
            *channel = text::vertex_number(word)? as f32;
            channels += 1;
        }
        if channels >= 3 {
            self.obj.colors.resize(self.obj.positions.len(), None);
            self.obj.colors.push(Some(rgba.into()));
        }
        self.obj.positions.push(position);
        Ok(())
    }

    fn use_material(&mut self, name: &str) {
        self.material = *self.materials.entry(name.into()).or_insert_with(|| {
            self.obj.materials.push(name.into());
            self.obj.materials.len() as u32 - 1
        });
    }

    fn element<'a>(
        &mut self,
        shape: Shape,
        words: impl Iterator<Item = &'a str>,
        line: u32,
        source: &Source,
    ) -> Result<()> {
        let object = self.current_object(source)?;
        let Obj { positions, uvs, normals, objects, .. } = &mut self.obj;
        let Object { corners, elements, .. } = &mut objects[object];
        let start = corners.len();
        for word in words {
            let corner = corner(word, [positions.len(), uvs.len(), normals.len()]);
            corners.push(corner.with_context(|| {
                format!(
                    "{} is not a corner; write v, v/vt, v//vn or v/vt/vn, with indices \
                     that count from 1, or back from -1",
                    quote(word)
                )
            })?);
        }
        let count = corners.len() - start;
        let fewest = if shape == Shape::Points { 1 } else { 2 };
        ensure!(
            count >= fewest,
            "a face or line has too few corners; remove it, or {EXPORT_AGAIN}"
        );
        source.budget.spend(count + 2, size_of::<Corner>())?;
        // Old exporters write a loose edge as a face of two corners.
        let shape = if count == 2 && shape == Shape::Face { Shape::Polyline } else { shape };
        elements.push(Element {
            shape,
            corners: count as u32,
            material: self.material,
            smoothing: self.smoothing,
            line,
        });
        Ok(())
    }

    /// Scanners write a point cloud as bare vertices, with a normal for each if they have any.
    fn point_cloud(&mut self, source: &Source) -> Result<()> {
        let (object, count) = (self.current_object(source)?, self.obj.positions.len());
        // Faces come last in a file, so one that was cut short looks much like a cloud.
        ensure!(self.obj.uvs.is_empty(), "it has texture coordinates but no faces; {EXPORT_AGAIN}");
        source.warn(format!("it has no faces, so its {count} vertices are drawn as points"));
        source.budget.spend(count, size_of::<Corner>())?;
        let has_normals = self.obj.normals.len() == count;
        let corner =
            |at| Corner { position: at, uv: ABSENT, normal: if has_normals { at } else { ABSENT } };
        let Object { corners, elements, .. } = &mut self.obj.objects[object];
        corners.extend((0..count as u32).map(corner));
        let (shape, material, smoothing) = (Shape::Points, self.material, Smoothing::Unstated);
        elements.push(Element { shape, corners: count as u32, material, smoothing, line: 1 });
        Ok(())
    }

    fn current_object(&mut self, source: &Source) -> Result<usize> {
        if let Some(object) = self.current {
            return Ok(object);
        }
        let objects = &mut self.obj.objects;
        let object = *self.groups.entry(self.group_name.clone()).or_insert(objects.len());
        if object == objects.len() {
            limits::check(object + 1, MAX_NODES, "objects")?;
            source.budget.spend(1, size_of::<(Object, MeshData, [PrimitiveData; 4])>())?;
            let name =
                if self.group_name.is_empty() { &self.object_name } else { &self.group_name };
            objects.push(Object { name: name.clone(), elements: Vec::new(), corners: Vec::new() });
        }
        Ok(*self.current.insert(object))
    }
}

/// Reads `v/vt/vn`. Negative indices count back from `lengths`, those of the lists so far.
fn corner(word: &str, lengths: [usize; 3]) -> Option<Corner> {
    let mut indices = [ABSENT; 3];
    let mut rest = word;
    for (slot, length) in indices.iter_mut().zip(lengths) {
        let end = rest.bytes().position(|byte| byte == b'/').unwrap_or(rest.len());
        let written = &rest[..end];
        rest = rest.get(end + 1..).unwrap_or_default();
        // Some exporters write 0 for an attribute that is not there.
        if !matches!(written, "" | "0") {
            let index = i64::from(written.parse::<i32>().ok()?);
            *slot =
                u32::try_from(if index < 0 { length as i64 + index } else { index - 1 }).ok()?;
        }
    }
    let [position, uv, normal] = indices;
    (position != ABSENT && rest.is_empty()).then_some(Corner { position, uv, normal })
}
