//! The material libraries of an OBJ file. Nothing in one is worse than a warning.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use glam::{Affine2, Vec2, Vec3, Vec4};
use image::{RgbaImage, imageops};

use crate::model::source::{self, Source};
use crate::model::text::{self, quote};
use crate::model::{Alpha, Material, Sampler, Texture, Wrap, color, texture};

/// One `newmtl`, as written.
#[derive(Default)]
struct Entry {
    diffuse: Option<Vec3>,
    dissolve: Option<f32>,
    transparency: Option<f32>,
    maps: Maps,
    /// From the options `-s` and `-o` of `map_Kd`.
    transform: Affine2,
}

/// The images that become one texture.
#[derive(Default, PartialEq, Eq, Hash)]
struct Maps {
    diffuse: Option<Map>,
    alpha: Option<Map>,
}

#[derive(PartialEq, Eq, Hash)]
struct Map {
    /// That of the library, which `name` is relative to.
    folder: PathBuf,
    name: String,
    wrap: Wrap,
}

/// A material for each of `names`, and how it moves texture coordinates. If there are no names and the
/// libraries hold one material, it gives that one: scanners write no `usemtl` for it.
pub fn materials(
    libraries: &[String],
    names: &[String],
    source: &Source,
) -> (Vec<Material>, Vec<Affine2>) {
    let mut entries = HashMap::new();
    let mut seen = HashSet::new();
    let mut all_read = true;
    for name in libraries.iter().flat_map(|line| file_names(line)).filter(|&n| seen.insert(n)) {
        if let Err(error) = read_library(name, &mut entries, source) {
            source.warn(format!("material library {} is left out: {error:#}", quote(name)));
            all_read = false;
        }
    }
    let find = |name: &String| {
        let entry = entries.get(name).or_else(|| entries.get(without_comment(name)));
        // A missing library has its own warning, and Blender writes "(null)" for no material.
        if entry.is_none() && all_read && !matches!(name.as_str(), "" | "(null)") {
            source.warn(format!("material {} is in no library, so it is grey", quote(name)));
        }
        entry
    };
    let used: Vec<_> = match (names, entries.len()) {
        ([], 1) => entries.values().map(Some).collect(),
        _ => names.iter().map(find).collect(),
    };
    let mut listed = HashSet::new();
    let maps = used.iter().flatten().map(|entry| &entry.maps).filter(|maps| listed.insert(*maps));
    let maps: Vec<_> = maps.collect();
    let loaded = texture::decode_all(&maps, source, |maps| maps.load(source));
    let textures: HashMap<_, _> = maps.into_iter().zip(loaded).collect();
    let material = |entry: &Entry| (entry.material(textures[&entry.maps].clone()), entry.transform);
    used.into_iter().map(|entry| entry.map(material).unwrap_or_default()).unzip()
}

/// A space may separate names or belong to one, so only `.mtl` ends a name.
fn file_names(line: &str) -> Vec<&str> {
    let line = without_comment(line);
    let lower = line.to_ascii_lowercase().replace('\t', " ");
    let ends = lower.match_indices(".mtl ").map(|(at, end)| at + end.len()).chain([line.len()]);
    let mut start = 0;
    let names = ends.map(|end| line[std::mem::replace(&mut start, end)..end].trim());
    names.filter(|name| !name.is_empty()).collect()
}

/// In a name, `#` starts a comment only as a word of its own.
fn without_comment(line: &str) -> &str {
    line.split_once(" # ").map_or(line, |(before, _)| before).trim_end()
}

fn read_library(name: &str, entries: &mut HashMap<String, Entry>, source: &Source) -> Result<()> {
    let path = source::locate(source.folder(), name)?;
    let bytes = source.read(&path)?;
    let folder = source::folder_of(&path);
    let mut current = None;
    for (number, line) in text::lines(&text::decode(&bytes)) {
        let (keyword, rest) = text::first_word(line);
        if keyword.eq_ignore_ascii_case("newmtl") {
            current = Some(entries.entry(without_comment(rest).into()).or_default());
        } else if let Some(entry) = &mut current
            && let Err(error) = entry.read(keyword, without_comment(rest), folder, source)
        {
            source.warn(format!("line {number} of {} is ignored: {error}", quote(name)));
        }
    }
    Ok(())
}

impl Entry {
    fn read(&mut self, keyword: &str, rest: &str, folder: &Path, source: &Source) -> Result<()> {
        let words = rest.split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
        let numbers = words.filter(|&word| word != "-halo").map(|w| Ok(text::number(w)? as f32));
        let one = || numbers.clone().next().transpose();
        match keyword.to_ascii_lowercase().as_str() {
            "kd" => match numbers.collect::<Result<Vec<_>>>()?[..] {
                [grey] => self.diffuse = Some(Vec3::splat(grey)),
                [red, green, blue, ..] => self.diffuse = Some(Vec3::new(red, green, blue)),
                _ => bail!("Kd needs one number or three"),
            },
            "d" => self.dissolve = one()?,
            "tr" => self.transparency = one()?,
            "map_kd" => {
                let (map, transform) = Map::read(rest, folder, source)?;
                (self.maps.diffuse, self.transform) = (Some(map), transform);
            }
            "map_d" => self.maps.alpha = Some(Map::read(rest, folder, source)?.0),
            _ => {}
        }
        Ok(())
    }

    fn material(&self, texture: Option<Arc<Texture>>) -> Material {
        // Exporters disagree on which way `Tr` runs, so `Tr 1` is taken to mean opaque and not invisible.
        let from_transparency =
            self.transparency.map(|it| 1.0 - it).filter(|&opacity| opacity > 0.0);
        let opacity = self.dissolve.or(from_transparency).unwrap_or(1.0).clamp(0.0, 1.0);
        // Maya writes a black `Kd` beside a texture, which would hide it.
        let diffuse = self.diffuse.filter(|&kd| kd != Vec3::ZERO || self.maps.diffuse.is_none());
        let color = match diffuse {
            Some(diffuse) => color::linear_from_srgb(diffuse.extend(1.0)),
            None if texture.is_some() && self.maps.diffuse.is_some() => Vec4::ONE,
            None => Material::default().color,
        };
        let alpha = match self.maps.alpha {
            _ if opacity < 1.0 => Alpha::Blend,
            Some(_) => Alpha::Mask(0.5),
            None => Alpha::Opaque,
        };
        Material { color: color.with_w(opacity), texture, alpha, ..Material::default() }
    }
}

impl Maps {
    /// The diffuse map, or else white, with the alpha map in its alpha channel.
    fn load(&self, source: &Source) -> Option<Arc<Texture>> {
        let read = |map: &Map| texture::image_named(&map.folder, &map.name, source);
        let is_separate = |map: &&Map| self.diffuse.as_ref().is_none_or(|own| own.name != map.name);
        let image = match (
            self.diffuse.as_ref().and_then(read),
            self.alpha.as_ref().filter(is_separate).and_then(read),
        ) {
            (diffuse, None) => diffuse?,
            (diffuse, Some(alpha)) => with_alpha(diffuse, alpha),
        };
        let wrap = [self.diffuse.as_ref().or(self.alpha.as_ref())?.wrap; 2];
        Some(Arc::new(Texture::with_sampler(image, Sampler { wrap, ..Sampler::default() })))
    }
}

/// An alpha map is an image's own alpha if it has any, and else its grey.
fn with_alpha(diffuse: Option<RgbaImage>, alpha: RgbaImage) -> RgbaImage {
    let channel = if alpha.pixels().any(|texel| texel[3] < 255) { 3 } else { 0 };
    let mut image = diffuse.unwrap_or_else(|| RgbaImage::from_pixel(1, 1, [255; 4].into()));
    // The smaller of the two is enlarged, so that neither loses detail.
    let (width, height) = std::cmp::max_by_key(&image, &alpha, |it| it.len()).dimensions();
    let fitted = |it: RgbaImage| match it.dimensions() == (width, height) {
        true => it,
        false => imageops::resize(&it, width, height, imageops::FilterType::Triangle),
    };
    image = fitted(image);
    image
        .pixels_mut()
        .zip(fitted(alpha).pixels())
        .for_each(|(texel, from)| texel[3] = from[channel]);
    image
}

impl Map {
    /// Options come first. The rest of the line is the name, spaces and all. It also returns how the
    /// options move texture coordinates.
    fn read(mut line: &str, folder: &Path, source: &Source) -> Result<(Self, Affine2)> {
        let (mut wrap, mut scale, mut offset) = (Wrap::Repeat, Vec2::ONE, Vec2::ZERO);
        loop {
            let (option, rest) = text::first_word(line);
            let (value, after) = text::first_word(rest);
            line = match option {
                "-clamp" => {
                    wrap = if value == "on" { Wrap::Clamp } else { Wrap::Repeat };
                    after
                }
                "-blendu" | "-blendv" | "-bm" | "-boost" | "-cc" | "-colorspace" | "-imfchan"
                | "-texres" | "-type" => after,
                "-mm" | "-o" | "-s" | "-t" => {
                    let (numbers, after) = leading_numbers(rest);
                    let given = |or: f64| {
                        Vec2::from([0, 1].map(|at| *numbers.get(at).unwrap_or(&or) as f32))
                    };
                    match option {
                        "-s" => scale = given(1.0),
                        "-o" => offset = given(0.0),
                        "-t" if given(0.0) != Vec2::ZERO => {
                            source.warn("the texture option -t is ignored".into())
                        }
                        _ => {}
                    }
                    after
                }
                _ => break,
            };
        }
        ensure!(!line.is_empty(), "it names no file");
        // The options count v from the bottom of the image, and our coordinates from its top.
        offset.y = 1.0 - scale.y - offset.y;
        let transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
        Ok((Self { folder: folder.into(), name: line.into(), wrap }, transform))
    }
}

/// Up to three numbers, and what follows them.
fn leading_numbers(mut line: &str) -> (Vec<f64>, &str) {
    let mut numbers = Vec::new();
    while let (word, rest) = text::first_word(line)
        && let Ok(number) = word.parse()
        && numbers.len() < 3
    {
        numbers.push(number);
        line = rest;
    }
    (numbers, line)
}
