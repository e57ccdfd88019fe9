//! Materials and their textures.

use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3, Vec4};

use super::Rgba;

/// A fragment with this alpha or more is solid: it has depth and an id, casts shadows and hides lines.
pub const SOLID_ALPHA: f32 = 0.99;
/// A fragment with less alpha than this changes no 8-bit colour.
pub const VISIBLE_ALPHA: f32 = 0.5 / 255.0;

/// How a surface looks.
#[derive(Clone, Debug)]
pub struct Material {
    /// Linear RGBA.
    pub color: Vec4,
    /// Multiplies `color`.
    pub texture: Option<Arc<Texture>>,
    /// Linear RGB that the surface gives off, whatever the lights.
    pub emission: Vec3,
    /// Multiplies `emission`.
    pub emission_texture: Option<Arc<Texture>>,
    /// What alpha means.
    pub alpha: Alpha,
    /// False hides back faces. Only glTF asks for that.
    pub double_sided: bool,
    /// True shows exactly the colour, whatever the lights.
    pub unlit: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            color: Vec4::new(0.6, 0.6, 0.6, 1.0),
            texture: None,
            emission: Vec3::ZERO,
            emission_texture: None,
            alpha: Alpha::Opaque,
            double_sided: true,
            unlit: false,
        }
    }
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// Nothing.
    Opaque,
    /// The surface has a hole wherever alpha is below this.
    Mask(f32),
    /// The surface is translucent wherever alpha is below 0.99, and solid elsewhere.
    Blend,
}

/// The least and the greatest of some alphas.
#[derive(Clone, Copy, Debug)]
pub struct AlphaRange {
    pub lowest: f32,
    pub highest: f32,
}

impl AlphaRange {
    pub const ONE: Self = Self::exactly(1.0);

    pub const fn exactly(alpha: f32) -> Self {
        Self { lowest: alpha, highest: alpha }
    }

    /// [`Self::ONE`] if there are none.
    pub fn of(alphas: impl Iterator<Item = f32>) -> Self {
        let join = |a: Self, b: Self| Self {
            lowest: a.lowest.min(b.lowest),
            highest: a.highest.max(b.highest),
        };
        alphas.map(Self::exactly).reduce(join).unwrap_or(Self::ONE)
    }
}

/// A range that holds every product of one alpha from each.
impl std::ops::Mul for AlphaRange {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { lowest: self.lowest * other.lowest, highest: self.highest * other.highest }
    }
}

/// An sRGB image, and how to sample it.
#[derive(Debug)]
pub struct Texture {
    /// Row 0 is the top.
    pub image: image::RgbaImage,
    /// What lies between its texels and past its edges.
    pub sampler: Sampler,
    alpha_range: OnceLock<AlphaRange>,
}

impl Texture {
    /// A texture that repeats, and is filtered smoothly.
    pub fn new(image: image::RgbaImage) -> Self {
        Self::with_sampler(image, Sampler::default())
    }

    /// A texture that is sampled in another way.
    pub fn with_sampler(image: image::RgbaImage, sampler: Sampler) -> Self {
        Self { image, sampler, alpha_range: OnceLock::new() }
    }

    /// The linear colour of the texel at these coordinates.
    pub(crate) fn texel_at(&self, uv: Vec2) -> Vec4 {
        let index = |coordinate: f32, wrap: Wrap, texels: u32| {
            let share = match wrap {
                Wrap::Repeat => coordinate.rem_euclid(1.0),
                Wrap::Mirror => 1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs(),
                Wrap::Clamp => coordinate,
            };
            ((share * texels as f32) as u32).min(texels - 1)
        };
        let ([across, down], (width, height)) = (self.sampler.wrap, self.image.dimensions());
        Rgba(self.image.get_pixel(index(uv.x, across, width), index(uv.y, down, height)).0).linear()
    }

    /// The alphas of its texels, which are looked at on first use.
    pub(crate) fn alpha_range(&self) -> AlphaRange {
        *self.alpha_range.get_or_init(|| {
            let (lowest, highest) =
                self.image.pixels().fold((u8::MAX, 0), |(lowest, highest), texel| {
                    (lowest.min(texel[3]), highest.max(texel[3]))
                });
            AlphaRange { lowest: f32::from(lowest) / 255.0, highest: f32::from(highest) / 255.0 }
        })
    }
}

/// How a texture is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Along u, then v.
    pub wrap: [Wrap; 2],
    /// Where a texel is larger than a pixel.
    pub magnify: Filter,
    /// Where it is smaller.
    pub minify: Filter,
}

/// What a texture shows between the centres of its texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// A blend of them, from mipmaps where they are small.
    #[default]
    Linear,
    /// The nearest one of the full image, as pixel art and palettes need.
    Nearest,
}

/// How a texture continues past an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// It starts again.
    #[default]
    Repeat,
    /// It runs backwards.
    Mirror,
    /// Its last texel goes on.
    Clamp,
}
