//! The base colour of glTF materials, and the images behind it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use glam::{Affine2, Vec4};
use gltf::json;
use gltf::json::material::AlphaMode;
use gltf::json::texture::{Info, WrappingMode};
use gltf::json::validation::Checked::{self, Valid};
use image::RgbaImage;
use rayon::prelude::*;

use super::document::{Document, get};
use super::{File, buffers};
use crate::model::{Alpha, Material, Texture, Wrap, texture};

pub const WEBP: &str = "EXT_texture_webp";

/// Which uvs a material reads, and how it moves them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct UvMapping {
    pub set: u32,
    /// The bits of an [`Affine2`], since floats cannot be part of a key.
    transform: [u32; 6],
}

impl UvMapping {
    pub fn of(material: Option<&json::Material>) -> Self {
        let info = material.and_then(|material| base_color(material).1);
        let moved = info.and_then(|info| info.extensions.as_ref()?.texture_transform.as_ref());
        let set = moved.and_then(|moved| moved.tex_coord).or(info.map(|info| info.tex_coord));
        // The angle is counter-clockwise as the image is seen, and v runs down it.
        let transform = moved.map_or(Affine2::IDENTITY, |t| {
            Affine2::from_scale_angle_translation(
                t.scale.0.into(),
                -t.rotation.0,
                t.offset.0.into(),
            )
        });
        Self { set: set.unwrap_or(0), transform: transform.to_cols_array().map(f32::to_bits) }
    }

    pub fn transform(self) -> Affine2 {
        Affine2::from_cols_array(&self.transform.map(f32::from_bits))
    }
}

fn base_color(material: &json::Material) -> (Vec4, Option<&Info>) {
    let metallic = &material.pbr_metallic_roughness;
    match material.extensions.as_ref().and_then(|all| all.pbr_specular_glossiness.as_ref()) {
        Some(glossy) => (glossy.diffuse_factor.0.into(), glossy.diffuse_texture.as_ref()),
        None => (metallic.base_color_factor.0.into(), metallic.base_color_texture.as_ref()),
    }
}

/// The materials at `used`, which are in range, by index.
pub fn read(file: &File, used: impl Iterator<Item = usize>) -> HashMap<usize, Material> {
    let document = file.document;
    let mut sampled = HashMap::new();
    let mut wraps_by_image: BTreeMap<usize, Vec<[Wrap; 2]>> = BTreeMap::new();
    for index in used {
        let key = base_color(&document.materials[index]).1.and_then(|info| {
            let warn = |error| format!("the texture of material {index} is left out: {error:#}");
            image_and_wrap(document, info).map_err(|error| file.source.warn(warn(error))).ok()
        });
        if let Some((image, wrap)) = key {
            let wraps = wraps_by_image.entry(image).or_default();
            wraps.extend(Some(wrap).filter(|wrap| !wraps.contains(wrap)));
        }
        sampled.insert(index, key);
    }
    let textures: HashMap<_, _> = wraps_by_image
        .into_par_iter()
        .flat_map_iter(|(image, wraps)| {
            let textures = textures(file, image, &wraps).into_iter();
            textures.map(move |texture| ((image, texture.wrap), Arc::new(texture)))
        })
        .collect();
    let convert = |(index, key): (usize, Option<_>)| {
        let texture = key.and_then(|key| textures.get(&key).cloned());
        (index, material(&document.materials[index], texture))
    };
    sampled.into_iter().map(convert).collect()
}

fn material(json: &json::Material, texture: Option<Arc<Texture>>) -> Material {
    Material {
        color: base_color(json).0,
        texture,
        alpha: match json.alpha_mode {
            Valid(AlphaMode::Mask) => Alpha::Mask(json.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0)),
            Valid(AlphaMode::Blend) => Alpha::Blend,
            _ => Alpha::Opaque,
        },
        double_sided: json.double_sided,
        unlit: json.extensions.as_ref().is_some_and(|all| all.unlit.is_some()),
    }
}

fn image_and_wrap(document: &Document, info: &Info) -> Result<(usize, [Wrap; 2])> {
    let texture = get(&document.textures, info.index.value(), "texture")?;
    let webp = texture.extensions.as_ref().and_then(|all| all.others.get(WEBP)?["source"].as_u64());
    // The `gltf` crate marks a missing source with the largest index.
    let plain = Some(texture.source.value()).filter(|&source| source != u32::MAX as usize);
    let image = plain.or(webp.map(|source| source as usize));
    let image = image.context("it has no PNG, JPEG or WebP image; convert it to one")?;
    get(&document.images, image, "image")?;

    let wrap = |mode: Checked<WrappingMode>| match mode {
        Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let sampler = texture.sampler.map(|index| get(&document.samplers, index.value(), "sampler"));
    let wraps = sampler.transpose()?.map(|sampler| [wrap(sampler.wrap_s), wrap(sampler.wrap_t)]);
    Ok((image, wraps.unwrap_or([Wrap::Repeat; 2])))
}

/// Decodes an image once, and makes a texture of it for each of `wraps`.
fn textures(file: &File, index: usize, wraps: &[[Wrap; 2]]) -> Vec<Texture> {
    let json = &file.document.images[index];
    let label = json.uri.as_deref().map(buffers::label);
    let label = label.map_or(format!("image {index}"), |uri| format!("image {index} at {uri}"));
    let image = decode(file, json).and_then(|image| {
        file.source.budget.spend(wraps.len() - 1, image.len())?;
        Ok(image)
    });
    let Some(image) = texture::or_warn(image, &label, file.source) else { return Vec::new() };
    // `repeat_n` clones for all but the last, so the usual single texture costs no copy.
    let images = std::iter::repeat_n(image, wraps.len());
    images.zip(wraps).map(|(image, &wrap)| Texture { image, wrap }).collect()
}

fn decode(file: &File, image: &json::Image) -> Result<RgbaImage> {
    let source = file.source;
    match (&image.uri, image.buffer_view) {
        (_, Some(view)) => texture::decode(file.view(view.value())?, None, source),
        (Some(uri), _) if uri.starts_with("data:") => {
            texture::decode(&buffers::read_uri(uri, source)?, None, source)
        }
        (Some(uri), _) => texture::read(&buffers::locate(uri, source)?, source),
        (None, None) => bail!("it has neither a URI nor a buffer view"),
    }
}
