//! The colours of OBJ, STL and PLY files, which are sRGB and state no range.

use glam::Vec4;

use super::{Alpha, Material};
use crate::geometry::decode_srgb;

/// Converts red, green and blue. Alpha is linear already.
pub fn linear_from_srgb(color: Vec4) -> Vec4 {
    decode_srgb(color.clamp(Vec4::ZERO, Vec4::ONE))
}

/// The value that means "full" in a file whose largest real-valued channel is `largest`.
/// Some programs write 0 to 255 as reals, and others overshoot 1 a little.
pub fn full_scale(largest: f64) -> f64 {
    if largest > 2.0 { 255.0 } else { 1.0 }
}

/// A white material that shows these vertex colours, if there are any.
///
/// Exporters write an alpha of 0, or 1 out of 255, where they had none to write. So alpha is
/// believed only if some vertex lies between that and opaque.
pub fn material_for(colors: &mut [Vec4]) -> Material {
    if colors.is_empty() {
        return Material::default();
    }
    let white = Material { color: Vec4::ONE, ..Material::default() };
    if colors.iter().any(|color| (1.5 / 255.0..1.0).contains(&color.w)) {
        return Material { alpha: Alpha::Blend, ..white };
    }
    colors.iter_mut().for_each(|color| color.w = 1.0);
    white
}
