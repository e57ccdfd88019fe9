//! The arrays that rendering gives back.

use std::ops::Range;

use crate::geometry::{Rgba, Size};
use crate::gpu::{ColorTarget, Readback, Submission};
use crate::plan::{Paint, Plan, Step};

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

    /// Takes over what a submission kept.
    pub(crate) fn read(&mut self, readback: &Readback) {
        let submission @ Submission { plan, keep, .. } = &readback.submission;
        self.size = plan.size;
        match submission.color {
            Some(ColorTarget::Picture) if keep.color => {
                let background = Rgba::from_linear(plan.background).0;
                spread(submission, &mut self.color, background, |row, out| {
                    out.extend_from_slice(&readback.color()[row])
                });
                if plan.background.w < 1.0 {
                    self.color.iter_mut().for_each(unmultiply);
                } else if can_lower_alpha(plan) {
                    self.color.iter_mut().for_each(|pixel| pixel[3] = 255);
                }
            }
            Some(ColorTarget::Bytes) if keep.color => {
                spread(submission, &mut self.ids, 0, |row, out| {
                    out.extend(
                        readback.color()[row].iter().map(|&bytes| u32::from_ne_bytes(bytes)),
                    );
                })
            }
            _ => {}
        }
        if keep.depth {
            let to_distance = plan.mapping.to_distance();
            spread(submission, &mut self.depth, 0.0, |row, out| {
                readback.depth(row, out, to_distance)
            });
        }
        if keep.stencil {
            spread(submission, &mut self.stencil, 0, |row, out| {
                out.extend_from_slice(&readback.stencil()[row])
            });
        }
    }
}

/// Whether a step stores a translucent colour without blending it, as a scene's own passes may.
fn can_lower_alpha(plan: &Plan) -> bool {
    plan.flat_steps().into_iter().any(|step| match step {
        Step::Draw(pass) if pass.paints() && pass.color.blend.is_none() => match pass.color.paint {
            Paint::Flat(color) => color.w < 1.0,
            _ => pass.draws.meshes().iter().any(|draw| draw.material.translucent),
        },
        Step::Clear(clear) => clear.color.is_some_and(|color| color.w < 1.0),
        _ => false,
    })
}

/// Makes `out` a whole image: `append` adds each row of the area that was read, and the rest is `empty`.
fn spread<T: Copy>(
    submission: &Submission,
    out: &mut Vec<T>,
    empty: T,
    append: impl Fn(Range<usize>, &mut Vec<T>),
) {
    let (plan, area) = (&submission.plan, submission.read_area);
    let width = area.size().width as usize;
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
