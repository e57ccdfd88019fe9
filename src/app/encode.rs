//! A frame's arrays as the bytes of a file.

use anyhow::{Result, bail};
use exr::prelude::{Image, SpecificChannels, Vec2, WritableImage};
use npyz::WriterBuilder;
use png::{BitDepth, ColorType};

use super::files::Contents;
use crate::simd::with_avx2;
use crate::{Frame, Size};

/// One array in one file format.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    /// Every frame of a batch has the same channels, whatever its pixels are.
    ColorPng {
        alpha: bool,
    },
    DepthNpy,
    DepthExr,
    /// With this many steps in one scene unit.
    DepthPng(f64),
    IdsNpy,
    IdsPng,
    StencilNpy,
    StencilPng,
    NormalsNpy,
    AmodalNpy,
}

impl Encoding {
    pub fn encode(self, frame: &Frame) -> Result<Contents<'_>> {
        let size = frame.size;
        let [height, width] = [size.height, size.width].map(u64::from);
        let bytes = match self {
            Self::ColorPng { alpha: false } => picture(size, &frame.color),
            Self::ColorPng { alpha: true } => {
                png(size, ColorType::Rgba, BitDepth::Eight, frame.color.as_flattened())
            }
            Self::DepthNpy => return npy(&[height, width], &frame.depth),
            Self::DepthExr => {
                let depth = SpecificChannels::build()
                    .with_channel("Z")
                    .with_pixel_fn(|Vec2(x, y)| (frame.depth[frame.index(x as u32, y as u32)],));
                let mut file = std::io::Cursor::new(Vec::new());
                Image::from_channels((size.width as usize, size.height as usize), depth)
                    .write()
                    .non_parallel()
                    .to_buffered(&mut file)?;
                Ok(file.into_inner())
            }
            Self::DepthPng(scale) => {
                png16(size, frame.depth.iter().map(|&distance| depth_steps(distance, scale)))
            }
            Self::IdsNpy => return npy(&[height, width], &frame.ids),
            Self::IdsPng => png16(
                size,
                frame.ids.iter().map(|&id| match u16::try_from(id) {
                    Ok(id) => Ok(id),
                    Err(_) => bail!("id {id} does not fit a 16-bit PNG; write a .npy"),
                }),
            ),
            Self::StencilNpy => return npy(&[height, width], &frame.stencil),
            Self::NormalsNpy => return npy(&[height, width, 3], frame.normals.as_flattened()),
            Self::AmodalNpy => {
                let ids = frame.amodal.len() / size.pixels();
                return npy(&[ids as u64, height, width], &frame.amodal);
            }
            Self::StencilPng => png(size, ColorType::Grayscale, BitDepth::Eight, &frame.stencil),
        };
        Ok(bytes?.into())
    }
}

/// A surface must not round to 0, which means "nothing".
fn depth_steps(distance: f32, scale: f64) -> Result<u16> {
    let steps = (f64::from(distance) * scale).round();
    if distance > 0.0 && !(1.0..=65535.0).contains(&steps) {
        let way = if steps < 1.0 { "raise" } else { "lower" };
        bail!(
            "a depth of {distance} does not fit a 16-bit PNG at {scale} steps per unit; {way} --depth-scale, or write a .npy"
        );
    }
    Ok(steps as u16)
}

/// A PNG, with an alpha channel only if some pixel needs it.
pub fn picture(size: Size, pixels: &[[u8; 4]]) -> Result<Vec<u8>> {
    let mut rgb = vec![[0; 3]; pixels.len()];
    let alpha = with_avx2(|| {
        rgb.iter_mut().zip(pixels).fold(255, |alpha, (rgb, &[r, g, b, a])| {
            *rgb = [r, g, b];
            alpha & a
        })
    });
    match alpha {
        255 => png(size, ColorType::Rgb, BitDepth::Eight, rgb.as_flattened()),
        _ => png(size, ColorType::Rgba, BitDepth::Eight, pixels.as_flattened()),
    }
}

fn png16(size: Size, values: impl Iterator<Item = Result<u16>>) -> Result<Vec<u8>> {
    let bytes = values.map(|value| Ok(value?.to_be_bytes())).collect::<Result<Vec<_>>>()?;
    png(size, ColorType::Grayscale, BitDepth::Sixteen, bytes.as_flattened())
}

fn png(size: Size, color: ColorType, depth: BitDepth, data: &[u8]) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.width, size.height);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(data)?;
    writer.finish()?;
    Ok(file)
}

fn npy<'a, T: npyz::AutoSerialize + bytemuck::NoUninit>(
    shape: &[u64],
    values: &'a [T],
) -> Result<Contents<'a>> {
    let options = npyz::WriteOptions::new_header_only().dtype(T::default_dtype());
    let header = options.shape(shape).writer(Vec::new()).write_header_only()?;
    // The default dtype has this machine's byte order.
    Ok(Contents(header, bytemuck::cast_slice(values)))
}
