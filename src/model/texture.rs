//! Decodes images, within the limits.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Result, ensure};
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};
use rayon::prelude::*;

use super::limits::MAX_TEXTURE_SIDE;
use super::source::{self, Source};
use super::text::quote;

/// The image that a file in `folder` calls `name`, or a warning.
pub fn image_named(folder: &Path, name: &str, source: &Source) -> Option<RgbaImage> {
    let image = source::locate(folder, name).and_then(|path| read(&path, source));
    or_warn(image, &quote(name), source)
}

/// A model is still worth drawing without one of its textures.
pub fn or_warn(image: Result<RgbaImage>, label: &str, source: &Source) -> Option<RgbaImage> {
    image.map_err(|error| source.warn(format!("texture {label} is left out: {error:#}"))).ok()
}

/// Decodes images on every core. If they do not all fit the budget, which ones are left out would depend on
/// the threads' luck. So then they are decoded again, one after another.
pub fn decode_all<T: Sync, U: Send>(
    images: &[T],
    source: &Source,
    decode: impl Fn(&T) -> U + Sync,
) -> Vec<U> {
    let (spent, warnings) = (source.budget.spent(), source.warnings_so_far());
    let decoded: Vec<_> = images.par_iter().map(&decode).collect();
    if !source.budget.has_refused() {
        return decoded;
    }
    drop(decoded);
    source.budget.refund(source.budget.spent() - spent);
    source.restore_warnings(warnings);
    images.iter().map(decode).collect()
}

pub fn read(path: &Path, source: &Source) -> Result<RgbaImage> {
    decode(&source.read(path)?, ImageFormat::from_path(path).ok(), source)
}

/// The bytes decide the format. `by_name` serves for TGA, which has no signature.
pub fn decode(bytes: &[u8], by_name: Option<ImageFormat>, source: &Source) -> Result<RgbaImage> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    if let Some(format) = by_name {
        reader.set_format(format);
    }
    let decoder = reader.with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    ensure!(
        width.min(height) > 0 && width.max(height) <= MAX_TEXTURE_SIDE,
        "it is {width} x {height} and each side must be 1 to {MAX_TEXTURE_SIDE}; resize it"
    );
    // Any other layout is held beside its RGBA copy for a moment.
    let is_rgba = decoder.color_type() == ColorType::Rgba8;
    let passing = if is_rgba { 0 } else { decoder.total_bytes() as usize };
    let kept = width as usize * height as usize * 4;
    source.budget.spend(kept + passing, 1)?;
    let image = DynamicImage::from_decoder(decoder).map(DynamicImage::into_rgba8);
    source.budget.refund(if image.is_ok() { passing } else { passing + kept });
    Ok(image?)
}
