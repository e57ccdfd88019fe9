//! STL: bare triangles, as text or binary.
//!
//! The `stl_io` crate rounds text to `f32`, stops after one solid, and takes any file that starts
//! with `solid` for text. The file's normals are often wrong, so they are ignored.

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec3, Vec3, Vec4};

use super::polygon::Triangulator;
use super::source::{EXPORT_AGAIN, Source};
use super::text::{self, quote};
use super::{MeshData, Model, PrimitiveData, color, origin};

/// 80 bytes of anything, then the number of facets.
const HEADER_BYTES: usize = 84;
/// A normal, three vertices and two spare bytes.
const FACET_BYTES: usize = 50;

pub fn read(bytes: &[u8], source: &Source) -> Result<Model> {
    if is_text(bytes) {
        read_text(&text::decode(bytes), source)
    } else {
        read_binary(bytes, source)
    }
}

/// Binary headers often start with `solid` too, so the length and any zero byte overrule it.
fn is_text(bytes: &[u8]) -> bool {
    let fits = |(count, body): (usize, &[u8])| count * FACET_BYTES == body.len();
    let start = text::decode(&bytes[..bytes.len().min(512)]).to_ascii_lowercase();
    let first_line =
        text::lines(&start).find(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let looks_like_text = first_line.is_some_and(|(_, line)| line.starts_with("solid"))
        && !start.chars().take(HEADER_BYTES + FACET_BYTES).any(|c| c == '\0');
    looks_like_text && !split_binary(bytes).is_some_and(fits)
}

/// The number of facets that the header claims, and the bytes after it.
fn split_binary(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (header, body) = bytes.split_at_checked(HEADER_BYTES)?;
    Some((u32::from_le_bytes(*header.last_chunk()?) as usize, body))
}

fn read_binary(bytes: &[u8], source: &Source) -> Result<Model> {
    let (claimed, body) = split_binary(bytes)
        .with_context(|| format!("the file ends inside its header; {EXPORT_AGAIN}"))?;
    let facets = body.as_chunks::<FACET_BYTES>().0;
    let held = facets.len();
    ensure!(
        claimed <= held,
        "the header claims {claimed} triangles but the file ends after {held}; {EXPORT_AGAIN}"
    );
    // A program that writes to a pipe cannot go back to fill in the count.
    let facets = if claimed == 0 { facets } else { &facets[..claimed] };
    if facets.len() < held {
        source.warn(format!("what follows the {claimed} triangles in the header is left out"));
    }
    source.budget.spend(facets.len(), 4 * size_of::<Vec3>())?;

    let corners = |facet: &[u8; FACET_BYTES]| bytemuck::pod_read_unaligned(&facet[12..48]);
    let mut positions = facets.iter().map(corners).collect::<Vec<[Vec3; 3]>>().into_flattened();
    let origin = origin::recentre_in_place(&mut positions);
    let triangles = (0..facets.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    let mut colors = facet_colors(&bytes[..HEADER_BYTES], facets, source)?;
    let material = color::material_for(&mut colors);
    let primitives = vec![PrimitiveData { triangles, material, ..PrimitiveData::default() }];
    let mut model = Model::default();
    if !facets.is_empty() {
        model.place("", MeshData { positions, colors, primitives, ..MeshData::default() }, origin);
    }
    Ok(model)
}

/// Two conventions keep five bits a channel in a facet's spare bytes. Materialise writes `COLOR=`
/// and a default in the header, puts red lowest, and clears the top bit where a facet has its own
/// colour. VisCAM puts blue lowest and sets the top bit.
fn facet_colors(header: &[u8], facets: &[[u8; FACET_BYTES]], source: &Source) -> Result<Vec<Vec4>> {
    let materialise = header.windows(9).find_map(|bytes| bytes.strip_prefix(b"COLOR="));
    let spare = facets.iter().map(|facet| u16::from_le_bytes([facet[48], facet[49]]));
    let has_color = |bits: u16| (bits >> 15 == 0) == materialise.is_some();
    // All zeros is what a program writes that knows nothing of colour.
    if !spare.clone().any(|bits| bits != 0 && (has_color(bits) || materialise.is_some())) {
        return Ok(Vec::new());
    }
    source.budget.spend(facets.len(), 3 * size_of::<Vec4>())?;
    let (default, shifts) = match materialise {
        Some(rgb) => (Vec3::from([0, 1, 2].map(|i| f32::from(rgb[i]) / 255.0)), [0, 5, 10]),
        None => (Vec3::splat(0.8), [10, 5, 0]),
    };
    let colors = spare.map(|bits| {
        let own = Vec3::from(shifts.map(|shift| f32::from(bits >> shift & 31) / 31.0));
        [color::linear_from_srgb(if has_color(bits) { own } else { default }.extend(1.0)); 3]
    });
    Ok(colors.collect::<Vec<_>>().into_flattened())
}

fn read_text(text: &str, source: &Source) -> Result<Model> {
    let mut solids = Solids::default();
    let mut last_line = 0;
    for (number, line) in text::lines(text) {
        solids.read_line(line, source).with_context(|| format!("line {number}"))?;
        last_line = number;
    }
    ensure!(!solids.in_facet, "line {last_line}: the file ends inside a facet; {EXPORT_AGAIN}");
    if !solids.triangles.is_empty() {
        source.warn("the last solid has no \"endsolid\", so the file may be cut short".into());
    }
    solids.end_solid();
    Ok(solids.model)
}

/// The finished solids, and the one being read.
#[derive(Default)]
struct Solids<'a> {
    model: Model,
    name: &'a str,
    points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    in_facet: bool,
    corners: Vec<u32>,
    triangulator: Triangulator,
}

impl<'a> Solids<'a> {
    fn read_line(&mut self, line: &'a str, source: &Source) -> Result<()> {
        let (keyword, rest) = text::first_word(line);
        let is = |word: &str| keyword.eq_ignore_ascii_case(word);
        if is("vertex") && self.in_facet {
            source.budget.spend(1, size_of::<DVec3>() + size_of::<Vec3>())?;
            self.corners.push(self.points.len() as u32);
            self.points.push(text::point(&mut rest.split_ascii_whitespace())?);
        } else if is("facet") && !self.in_facet {
            self.in_facet = true;
        } else if is("endfacet") && self.in_facet {
            ensure!(self.corners.len() >= 3, "a facet needs three vertices; {EXPORT_AGAIN}");
            let position = |corner: u32| self.points[corner as usize];
            self.triangulator.cut(&self.corners, position, &mut self.triangles)?;
            self.corners.clear();
            self.in_facet = false;
        } else if (is("solid") || is("endsolid")) && !self.in_facet {
            self.end_solid();
            self.name = rest;
        } else if is("color") {
            source.warn("\"color\" lines are ignored".into());
        } else if !(is("outer")
            || is("endloop")
            || keyword.starts_with('#')
            || keyword.chars().all(char::is_control))
        {
            bail!("{} does not belong here; {EXPORT_AGAIN}", quote(keyword));
        }
        Ok(())
    }

    fn end_solid(&mut self) {
        if self.triangles.is_empty() {
            return;
        }
        let (positions, origin) = origin::recentre(self.points.iter().copied());
        let triangles = std::mem::take(&mut self.triangles);
        let primitives = vec![PrimitiveData { triangles, ..PrimitiveData::default() }];
        let mesh = MeshData { positions, primitives, ..MeshData::default() };
        self.model.place(self.name, mesh, origin);
        self.points.clear();
    }
}
