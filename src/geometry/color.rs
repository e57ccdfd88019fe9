//! Colours as files write them, in sRGB, and as shaders use them, in linear light.

use std::str::FromStr;

use glam::Vec4;
use serde::Deserialize;

/// An sRGB colour with alpha, as scene files write it: `"#rrggbb"`, `"#rrggbbaa"` or `"#rgb"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Rgba(pub [u8; 4]);

impl Rgba {
    /// An opaque colour from `0xrrggbb`.
    pub const fn hex(rgb: u32) -> Self {
        let [_, r, g, b] = rgb.to_be_bytes();
        Self([r, g, b, 255])
    }

    /// In linear light, where all blending happens.
    pub fn linear(self) -> Vec4 {
        decode_srgb(Vec4::from(self.0.map(f32::from)) / 255.0)
    }

    /// The nearest colour to one in linear light.
    pub fn from_linear(color: Vec4) -> Self {
        let encode =
            |v: f32| if v <= 0.003_130_8 { v * 12.92 } else { 1.055 * v.powf(1.0 / 2.4) - 0.055 };
        Self(
            [encode(color.x), encode(color.y), encode(color.z), color.w]
                .map(|v| (v * 255.0).round() as u8),
        )
    }

    /// In linear light and multiplied by its alpha, as the colour attachment holds it.
    pub fn premultiplied(self) -> Vec4 {
        let color = self.linear();
        color.with_w(1.0) * color.w
    }

    /// Whether it hides what is behind it.
    pub fn is_opaque(self) -> bool {
        self.0[3] == 255
    }
}

/// Takes red, green and blue from sRGB to linear light. Alpha is linear already.
pub fn decode_srgb(color: Vec4) -> Vec4 {
    let curve = |c: f32| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
    color.truncate().map(curve).extend(color.w)
}

impl FromStr for Rgba {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits: Option<Vec<u8>> = (text.trim().strip_prefix('#'))
            .and_then(|hex| hex.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect());
        let bytes: Vec<u8> = match digits {
            Some(short) if matches!(short.len(), 3 | 4) => short.iter().map(|d| d * 17).collect(),
            Some(long) if matches!(long.len(), 6 | 8) => {
                long.chunks(2).map(|d| d[0] * 16 + d[1]).collect()
            }
            _ => {
                return Err(format!(
                    "{text:?} is not a colour; write \"#rrggbb\" or \"#rrggbbaa\""
                ));
            }
        };
        Ok(Self([bytes[0], bytes[1], bytes[2], bytes.get(3).copied().unwrap_or(255)]))
    }
}

impl TryFrom<String> for Rgba {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl std::fmt::Display for Rgba {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [r, g, b, a] = self.0;
        write!(f, "#{r:02x}{g:02x}{b:02x}")?;
        if self.is_opaque() { Ok(()) } else { write!(f, "{a:02x}") }
    }
}

impl serde::Serialize for Rgba {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
