//! The base colour and the emission of glTF materials, and the images behind them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use glam::{Affine2, Vec3, Vec4};
use gltf::json;
use gltf::json::material::AlphaMode;
use gltf::json::texture::{Info, MagFilter, MinFilter, WrappingMode};
use gltf::json::validation::Checked::{self, Valid};
use image::RgbaImage;

use super::document::{Document, get};
use super::{File, buffers};
use crate::model::{Alpha, Filter, Material, Sampler, Texture, Wrap, texture};

pub const WEBP: &str = "EXT_texture_webp";
pub const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";
pub const TRANSMISSION: &str = "KHR_materials_transmission";

/// Glass shows by its reflections, which are not drawn. So even clear glass keeps this much alpha.
const CLEAREST_GLASS: f32 = 0.25;

/// Which uvs a material reads, and how it moves them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct UvMapping {
    pub set: u32,
    /// The bits of an [`Affine2`], since floats cannot be part of a key.
    transform: [u32; 6],
}

impl UvMapping {
    pub fn of(material: Option<&json::Material>) -> Self {
        Self::of_texture(material.and_then(|it| texture_infos(it).into_iter().flatten().next()))
    }

    fn of_texture(info: Option<&Info>) -> Self {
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

/// The textures of the base colour and of the emission.
fn texture_infos(material: &json::Material) -> [Option<&Info>; 2] {
    [
        base_color(material).1,
        material.emissive_texture.as_ref().filter(|_| emission(material) != Vec3::ZERO),
    ]
}

fn is_unlit(material: &json::Material) -> bool {
    material.extensions.as_ref().is_some_and(|all| all.unlit.is_some())
}

fn extension_number(material: &json::Material, extension: &str, key: &str) -> Option<f32> {
    Some(material.extensions.as_ref()?.others.get(extension)?[key].as_f64()? as f32)
}

/// An unlit material shows its base colour alone.
fn emission(material: &json::Material) -> Vec3 {
    let strength = extension_number(material, EMISSIVE_STRENGTH, "emissiveStrength").unwrap_or(1.0);
    let emission = Vec3::from(material.emissive_factor.0) * strength;
    if is_unlit(material) { Vec3::ZERO } else { emission.max(Vec3::ZERO) }
}

/// The share of the light that passes through the surface. Metal passes none.
fn transmission(material: &json::Material) -> f32 {
    let pbr = &material.pbr_metallic_roughness;
    let metallic =
        if pbr.metallic_roughness_texture.is_some() { 0.0 } else { pbr.metallic_factor.0 };
    let factor = extension_number(material, TRANSMISSION, "transmissionFactor").unwrap_or(0.0);
    (factor * (1.0 - metallic)).clamp(0.0, 1.0)
}

/// The materials at `used`, which are in range, by index.
pub fn read(file: &File, used: impl Iterator<Item = usize>) -> HashMap<usize, Material> {
    let document = file.document;
    let mut sampled = HashMap::new();
    let mut samplers_by_image: BTreeMap<usize, Vec<Sampler>> = BTreeMap::new();
    for index in used {
        let json = &document.materials[index];
        let keys = texture_infos(json).map(|info| {
            let warn = |error| format!("a texture of material {index} is left out: {error:#}");
            image_and_sampler(document, info?, UvMapping::of(Some(json)))
                .map_err(|error| file.source.warn(warn(error)))
                .ok()
        });
        for &(image, sampler) in keys.iter().flatten() {
            let samplers = samplers_by_image.entry(image).or_default();
            samplers.extend(Some(sampler).filter(|it| !samplers.contains(it)));
        }
        sampled.insert(index, keys);
    }
    let mut images = Vec::from_iter(samplers_by_image);
    images.sort_by_key(|&(image, _)| image);
    let decoded = texture::decode_all(&images, file.source, |(image, samplers)| {
        let with_key = |texture: Texture| ((*image, texture.sampler), Arc::new(texture));
        Vec::from_iter(textures(file, *image, samplers).into_iter().map(with_key))
    });
    let textures: HashMap<_, _> = decoded.into_iter().flatten().collect();
    let convert = |(index, keys): (usize, [Option<_>; 2])| {
        (index, material(&document.materials[index], keys.map(|key| textures.get(&key?).cloned())))
    };
    sampled.into_iter().map(convert).collect()
}

fn material(
    json: &json::Material,
    [texture, emission_texture]: [Option<Arc<Texture>>; 2],
) -> Material {
    let mut color = base_color(json).0;
    let mut alpha = match json.alpha_mode {
        Valid(AlphaMode::Mask) => Alpha::Mask(json.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0)),
        Valid(AlphaMode::Blend) => Alpha::Blend,
        _ => Alpha::Opaque,
    };
    if transmission(json) > 0.0 {
        let coverage = if alpha == Alpha::Opaque { 1.0 } else { color.w };
        (color.w, alpha) =
            (coverage * (1.0 - transmission(json) * (1.0 - CLEAREST_GLASS)), Alpha::Blend);
    }
    // A texture is black wherever nothing glows, so without it the whole surface would.
    let has_lost_texture = json.emissive_texture.is_some() && emission_texture.is_none();
    Material {
        color,
        texture,
        emission: if has_lost_texture { Vec3::ZERO } else { emission(json) },
        emission_texture,
        alpha,
        double_sided: json.double_sided,
        unlit: is_unlit(json),
    }
}

/// `mapping` is the one way in which the material's vertices get their uvs.
fn image_and_sampler(
    document: &Document,
    info: &Info,
    mapping: UvMapping,
) -> Result<(usize, Sampler)> {
    ensure!(
        UvMapping::of_texture(Some(info)) == mapping,
        "its uvs differ from those of the base colour"
    );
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
    let filter = |is_nearest| if is_nearest { Filter::Nearest } else { Filter::Linear };
    let sampler = sampler.transpose()?.map(|json| Sampler {
        wrap: [wrap(json.wrap_s), wrap(json.wrap_t)],
        magnify: filter(matches!(json.mag_filter, Some(Valid(MagFilter::Nearest)))),
        // Every filter that asks for mipmaps or for blending gets both.
        minify: filter(matches!(json.min_filter, Some(Valid(MinFilter::Nearest)))),
    });
    Ok((image, sampler.unwrap_or_default()))
}

/// Decodes an image once, and makes a texture of it for each of `samplers`.
fn textures(file: &File, index: usize, samplers: &[Sampler]) -> Vec<Texture> {
    let json = &file.document.images[index];
    let label = json.uri.as_deref().map(buffers::label);
    let label = label.map_or(format!("image {index}"), |uri| format!("image {index} at {uri}"));
    let image = decode(file, json).and_then(|image| {
        file.source.budget.spend(samplers.len() - 1, image.len())?;
        Ok(image)
    });
    let Some(image) = texture::or_warn(image, &label, file.source) else { return Vec::new() };
    // `repeat_n` clones for all but the last, so the usual single texture costs no copy.
    let images = std::iter::repeat_n(image, samplers.len());
    images.zip(samplers).map(|(image, &sampler)| Texture::with_sampler(image, sampler)).collect()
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
