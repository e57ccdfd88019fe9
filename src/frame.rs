//! The arrays that rendering gives back.

use std::ops::Range;

use crate::geometry::Size;
use crate::gpu::Readback;
use crate::plan::{ColorTarget, Plan};
use crate::scene::Rgba;

/// One value for each pixel, row by row from the top. An array that was not asked for is empty.
///
/// Depth, ids and stencil are those of the pixel's centre, with or without MSAA.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// Columns and rows.
    pub size: Size,
    /// sRGB, with alpha. Alpha is 255 unless the background is translucent.
    pub color: Vec<[u8; 4]>,
    /// The distance along the view axis of the nearest opaque or depth-only surface, or 0.
    pub depth: Vec<f32>,
    /// The id of that surface, or 0. [`Scene::name_of`](crate::Scene::name_of) names it.
    pub ids: Vec<u32>,
    /// The stencil buffer.
    pub stencil: Vec<u8>,
}

impl Frame {
    /// Where a pixel is in each array.
    pub fn index(&self, column: u32, row: u32) -> usize {
        row as usize * self.size.width as usize + column as usize
    }

    /// Takes over what a plan kept.
    pub(crate) fn fill(&mut self, readback: &Readback) {
        let plan = readback.plan;
        self.size = plan.size;
        match plan.color.filter(|_| plan.keep.color) {
            Some(ColorTarget::Picture) => {
                let background = Rgba::from_linear(plan.background).0;
                spread(plan, &mut self.color, background, |row, out| {
                    out.extend_from_slice(&readback.color()[row])
                });
                if plan.background.w < 1.0 {
                    self.color.iter_mut().for_each(unmultiply);
                } else if plan.can_lower_alpha() {
                    self.color.iter_mut().for_each(|pixel| pixel[3] = 255);
                }
            }
            Some(ColorTarget::Ids) => spread(plan, &mut self.ids, 0, |row, out| {
                out.extend(readback.color()[row].iter().map(|&bytes| u32::from_ne_bytes(bytes)));
            }),
            None => {}
        }
        if plan.keep.depth {
            let to_distance = plan.mapping.to_distance();
            spread(plan, &mut self.depth, 0.0, |row, out| readback.depth(row, out, to_distance));
        }
        if plan.keep.stencil {
            spread(plan, &mut self.stencil, 0, |row, out| {
                out.extend_from_slice(&readback.stencil()[row])
            });
        }
    }
}

/// Makes `out` a whole image: `append` adds each row of the area that was read, and the rest is `empty`.
fn spread<T: Copy>(
    plan: &Plan,
    out: &mut Vec<T>,
    empty: T,
    append: impl Fn(Range<usize>, &mut Vec<T>),
) {
    let (area, width) = (plan.read_area, plan.read_area.size().width as usize);
    out.clear();
    out.reserve(plan.size.pixels());
    for (index, row) in (area.top..area.bottom).enumerate() {
        out.resize(row as usize * plan.size.width as usize + area.left as usize, empty);
        append(index * width..(index + 1) * width, out);
    }
    out.resize(plan.size.pixels(), empty);
}

/// The attachment holds colour times alpha. Image files hold the two apart.
fn unmultiply(pixel: &mut [u8; 4]) {
    if (1..255).contains(&pixel[3]) {
        let color = Rgba(*pixel).linear();
        *pixel = Rgba::from_linear((color / color.w).with_w(color.w)).0;
    }
}
