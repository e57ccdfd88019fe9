//! Materials and their textures.

use std::sync::Arc;

use glam::Vec4;

/// How a surface looks.
#[derive(Clone, Debug)]
pub struct Material {
    /// Linear RGBA.
    pub color: Vec4,
    /// Multiplies `color`.
    pub texture: Option<Arc<Texture>>,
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
    /// The surface is translucent.
    Blend,
}

/// An sRGB image, and how it continues past its edges.
#[derive(Debug)]
pub struct Texture {
    /// Row 0 is the top.
    pub image: image::RgbaImage,
    /// Along u, then v.
    pub wrap: [Wrap; 2],
}

/// How a texture continues past an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// It starts again.
    Repeat,
    /// It runs backwards.
    Mirror,
    /// Its last texel goes on.
    Clamp,
}
