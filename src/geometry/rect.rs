//! Sizes and rectangles, in whole pixels.

use std::fmt;
use std::str::FromStr;

use bytemuck::{Pod, Zeroable};
use glam::DVec2;
use serde::{Deserialize, Serialize};

/// The extent of an image, in pixels. Files write it as `[width, height]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(from = "[u32; 2]", into = "[u32; 2]")]
pub struct Size {
    /// Columns.
    pub width: u32,
    /// Rows.
    pub height: u32,
}

impl Size {
    /// `width` columns by `height` rows.
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    /// How many pixels it holds.
    pub fn pixels(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Width and height as a vector.
    pub fn extent(self) -> DVec2 {
        DVec2::new(self.width.into(), self.height.into())
    }

    /// How many times as large as in a picture of 1280x720 the default widths of lines, dashes and hatching are. They do
    /// not shrink with a smaller picture, where they would be too thin to see.
    pub(crate) fn drawing_scale(self) -> f32 {
        (self.pixels() as f32 / (1280.0 * 720.0)).sqrt().clamp(1.0, 32.0)
    }

    /// The most that it can be magnified by, and still fit in `other`.
    pub(crate) fn scale_to_fit(self, other: Self) -> f64 {
        (other.extent() / self.extent()).min_element()
    }

    /// All of the image.
    pub fn rect(self) -> Rect {
        Rect { left: 0, top: 0, right: self.width, bottom: self.height }
    }
}

impl From<[u32; 2]> for Size {
    fn from([width, height]: [u32; 2]) -> Self {
        Self { width, height }
    }
}

impl From<Size> for [u32; 2] {
    fn from(size: Size) -> Self {
        [size.width, size.height]
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let side = |text: &str| text.trim().parse().ok().filter(|&side| side > 0);
        text.split_once(['x', 'X', '×'])
            .and_then(|(width, height)| Some(Self::new(side(width)?, side(height)?)))
            .ok_or("write a width and a height above 0, such as 1280x720")
    }
}

/// A rectangle of pixels, counted from the top left.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Rect {
    /// The first column.
    pub left: u32,
    /// The first row.
    pub top: u32,
    /// One past the last column.
    pub right: u32,
    /// One past the last row.
    pub bottom: u32,
}

impl Rect {
    /// From a corner and an extent, as Vulkan gives a scissor.
    pub fn new(left: u32, top: u32, width: u32, height: u32) -> Self {
        Self { left, top, right: left.saturating_add(width), bottom: top.saturating_add(height) }
    }

    /// Every pixel that the span from `min` to `max` touches.
    pub fn covering(min: DVec2, max: DVec2) -> Self {
        let (min, max) = (min.as_uvec2(), max.ceil().as_uvec2());
        Self { left: min.x, top: min.y, right: max.x, bottom: max.y }
    }

    /// Where it lies in an image of size `to`, if one of size `from` is magnified by `factor` in the middle of that.
    pub(crate) fn rescaled(self, [from, to]: [Size; 2], factor: f64) -> Self {
        let place = |x: u32, y: u32| {
            let from_middle = DVec2::new(x.into(), y.into()) - from.extent() / 2.0;
            (from_middle * factor + to.extent() / 2.0).round().as_uvec2().to_array()
        };
        let ([left, top], [right, bottom]) =
            (place(self.left, self.top), place(self.right, self.bottom));
        Self { left, top, right, bottom }
    }

    /// Its extent.
    pub fn size(self) -> Size {
        Size::new(self.right.saturating_sub(self.left), self.bottom.saturating_sub(self.top))
    }

    /// Where one of its pixels comes, if they are listed row by row.
    pub(crate) fn index_of(self, column: u32, row: u32) -> usize {
        (row - self.top) as usize * (self.right - self.left) as usize
            + (column - self.left) as usize
    }

    /// Whether it holds no pixel.
    pub fn is_empty(self) -> bool {
        self.size().pixels() == 0
    }

    /// Whether every pixel of `other` is one of its own.
    pub fn contains(self, other: Self) -> bool {
        other.is_empty() || self.intersection(other) == other
    }

    /// The pixels that lie in both.
    pub fn intersection(self, other: Self) -> Self {
        let (left, top) = (self.left.max(other.left), self.top.max(other.top));
        let (right, bottom) = (self.right.min(other.right), self.bottom.min(other.bottom));
        if left < right && top < bottom {
            Self { left, top, right, bottom }
        } else {
            Self::default()
        }
    }

    /// The smallest rectangle around both.
    pub fn union(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return if other.is_empty() { self } else { other };
        }
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        Self {
            left,
            top,
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// Larger by `margin` on every side.
    pub fn grown(self, margin: u32) -> Self {
        if self.is_empty() {
            return self;
        }
        Self {
            left: self.left.saturating_sub(margin),
            top: self.top.saturating_sub(margin),
            right: self.right.saturating_add(margin),
            bottom: self.bottom.saturating_add(margin),
        }
    }
}

/// The smallest rectangle around them all.
impl FromIterator<Rect> for Rect {
    fn from_iter<I: IntoIterator<Item = Rect>>(rects: I) -> Self {
        rects.into_iter().fold(Self::default(), Self::union)
    }
}
