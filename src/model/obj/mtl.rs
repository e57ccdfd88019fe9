//! The material libraries of an OBJ file. Nothing in one is worse than a warning.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use glam::{Vec3, Vec4};
use rayon::prelude::*;

use crate::model::source::{self, Source};
use crate::model::text::{self, quote};
use crate::model::{Alpha, Material, Texture, Wrap, color, texture};

/// One `newmtl`, as written.
#[derive(Default)]
struct Entry {
    diffuse: Option<Vec3>,
    dissolve: Option<f32>,
    transparency: Option<f32>,
    diffuse_map: Option<Map>,
    alpha_map: Option<Map>,
}

#[derive(PartialEq, Eq, Hash)]
struct Map {
    /// That of the library, which `name` is relative to.
    folder: PathBuf,
    name: String,
    wrap: Wrap,
}

/// A material for each of `names`.
pub fn materials(libraries: &[String], names: &[String], source: &Source) -> Vec<Material> {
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
    let used: Vec<_> = names.iter().map(find).collect();
    let maps: HashSet<_> = used.iter().flatten().flat_map(|entry| &entry.diffuse_map).collect();
    let load = |map: &Map| texture::named(&map.folder, &map.name, map.wrap, source);
    let textures: HashMap<_, _> = maps.into_par_iter().map(|map| (map, load(map))).collect();
    let material = |entry: &Entry| {
        entry.material(entry.diffuse_map.as_ref().and_then(|map| textures[map].clone()), source)
    };
    used.into_iter().map(|entry| entry.map(material).unwrap_or_default()).collect()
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
            "map_kd" => self.diffuse_map = Some(Map::read(rest, folder, source)?),
            "map_d" => self.alpha_map = Some(Map::read(rest, folder, source)?),
            _ => {}
        }
        Ok(())
    }

    fn material(&self, texture: Option<Arc<Texture>>, source: &Source) -> Material {
        // Exporters disagree on which way `Tr` runs, and nobody means an invisible surface.
        let opacity = self.dissolve.or(self.transparency.map(|transparency| 1.0 - transparency));
        let opacity = opacity.filter(|&opacity| opacity > 0.0).unwrap_or(1.0).min(1.0);
        // Maya writes a black `Kd` beside a texture, which would hide it.
        let diffuse = self.diffuse.filter(|&kd| kd != Vec3::ZERO || self.diffuse_map.is_none());
        let color = match diffuse {
            Some(diffuse) => color::linear_from_srgb(diffuse.extend(1.0)),
            None if texture.is_some() => Vec4::ONE,
            None => Material::default().color,
        };
        let alpha = match &self.alpha_map {
            Some(map) if self.diffuse_map.as_ref().is_none_or(|own| own.name != map.name) => {
                source.warn(format!("the separate alpha map {} is ignored", quote(&map.name)));
                Alpha::Opaque
            }
            Some(_) => Alpha::Mask(0.5),
            None => Alpha::Opaque,
        };
        let alpha = if opacity < 1.0 { Alpha::Blend } else { alpha };
        Material { color: color.with_w(opacity), texture, alpha, ..Material::default() }
    }
}

impl Map {
    /// Options come first. The rest of the line is the name, spaces and all.
    fn read(mut line: &str, folder: &Path, source: &Source) -> Result<Self> {
        let mut wrap = Wrap::Repeat;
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
                    let neutral = if option == "-s" { 1.0 } else { 0.0 };
                    if option != "-mm" && numbers.iter().take(2).any(|&n| n != neutral) {
                        source.warn(format!("the texture option {option} is ignored"));
                    }
                    after
                }
                _ => break,
            };
        }
        ensure!(!line.is_empty(), "it names no file");
        Ok(Self { folder: folder.into(), name: line.into(), wrap })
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
