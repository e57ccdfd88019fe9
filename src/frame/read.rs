//! From the device's read-back buffer to a frame's arrays.

use std::ops::Range;

use super::FrameMut;
use crate::geometry::{Rgba, Size};
use crate::gpu::{GBuffer, Readback, Submission};
use crate::plan::{Paint, Plan, Step};

impl FrameMut<'_> {
    /// Takes over what a submission kept.
    pub(crate) fn read(&mut self, readback: &Readback) {
        let submission @ Submission { plan, keep, .. } = &*readback.submission;
        if keep.color {
            let background = Rgba::from_linear(plan.background).0;
            spread(submission, self.color, background, |row, out| {
                out.copy_from_slice(&readback.color()[row])
            });
            if plan.background.w < 1.0 {
                self.color.iter_mut().for_each(unmultiply);
            } else if can_lower_alpha(plan) {
                self.color.iter_mut().for_each(|pixel| pixel[3] = 255);
            }
        }
        if keep.depth {
            let to_distance = plan.mapping.to_distance();
            spread(submission, self.depth, 0.0, |row, out| readback.depth(row, out, to_distance));
        }
        if keep.stencil {
            spread(submission, self.stencil, 0, |row, out| {
                out.copy_from_slice(&readback.stencil()[row])
            });
        }
        let floats = readback.g_buffer();
        match submission.g_buffer {
            Some(GBuffer::Ids) => convert(submission, floats, self.ids, |id| id as u32),
            Some(GBuffer::IdsAndNormals) => {
                let (pixels, _) = floats.as_chunks::<4>();
                convert(submission, pixels, self.ids, |[id, ..]| id as u32);
                convert(submission, pixels, self.normals, |[_, normal @ ..]| normal);
            }
            None => {}
        }
    }

    /// Replaces the pixel of the picture at a column and a row.
    pub(crate) fn repaint(&mut self, size: Size, [x, y]: [u16; 2], mut color: [u8; 4]) {
        unmultiply(&mut color);
        self.color[size.rect().index_of(x.into(), y.into())] = color;
    }

    /// Takes the amodal masks of some ids from the stencil, where each has one of the `bits`.
    pub(crate) fn read_amodal(&mut self, readback: &Readback, bits: &[(u32, u8)]) {
        let pixels = readback.submission.plan.size.pixels();
        for &(id, bit) in bits {
            let mask = &mut self.amodal[(id as usize - 1) * pixels..][..pixels];
            convert(&readback.submission, readback.stencil(), mask, |stored| stored & bit != 0);
        }
    }
}

/// Whether every pixel of a plan's picture is sure to have an alpha of 255.
pub fn is_opaque(plan: &Plan) -> bool {
    plan.background.w >= 1.0 && !can_lower_alpha(plan)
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

/// Makes a whole `image`: `fill` writes each row of the area that was read, given its range of the pixels
/// that were read, and the rest is `empty`. An image that was not asked for is left alone.
fn spread<T: Copy>(
    submission: &Submission,
    image: &mut [T],
    empty: T,
    fill: impl Fn(Range<usize>, &mut [T]),
) {
    let (area, width) = (submission.read_area, submission.read_area.size().width as usize);
    for (y, row) in (0..).zip(image.chunks_mut(submission.plan.size.width as usize)) {
        if !(area.top..area.bottom).contains(&y) {
            row.fill(empty);
            continue;
        }
        let (start, [left, right]) =
            ((y - area.top) as usize * width, [area.left, area.right].map(|it| it as usize));
        row[..left].fill(empty);
        fill(start..start + width, &mut row[left..right]);
        row[right..].fill(empty);
    }
}

/// Makes a whole `image` of the `pixels` that were read, with zero around them.
fn convert<P: Copy, T: Copy + Default>(
    submission: &Submission,
    pixels: &[P],
    image: &mut [T],
    convert: impl Fn(P) -> T,
) {
    spread(submission, image, T::default(), |row, out| {
        out.iter_mut().zip(&pixels[row]).for_each(|(out, &pixel)| *out = convert(pixel));
    });
}

/// The attachment holds colour times alpha. Image files hold the two apart.
fn unmultiply(pixel: &mut [u8; 4]) {
    if (1..255).contains(&pixel[3]) {
        let color = Rgba(*pixel).linear();
        *pixel = Rgba::from_linear((color / color.w).with_w(color.w)).0;
    }
}
