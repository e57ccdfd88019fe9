//! Depth and stencil for the host to cull against, under MSAA. A compute shader reads the snapshot, and sums up each
//! pixel's samples in one value.

use super::compute::Compute;
use crate::error::Result;
use crate::geometry::Rect;
use crate::gpu::commands::Use;
use crate::gpu::compute::GROUP;
use crate::gpu::target::Target;

/// What to find out about each pixel. Either answer takes four bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question {
    /// The depth of its farthest sample, as an `f32`: see `farthest_sample.comp`.
    FarthestDepth { reversed: bool },
    /// Whether no sample (0), some (1) or all (2) have one of these stencil bits: see `marked_samples.comp`.
    Marked { bits: u8 },
}

/// The answer for each pixel of `area`, from the snapshot of a finished plan.
pub(super) fn read<'a>(
    compute: &'a mut Compute,
    target: &Target,
    area: Rect,
    question: Question,
) -> Result<&'a [u32]> {
    let (size, samples) = (area.size(), target.spec.samples);
    let snapshot =
        target.snapshot.as_ref().expect("the last plan has copied depth to the snapshot");
    assert!(samples > 1 && target.spec.size.rect().contains(area) && !area.is_empty());
    let (program, input) = match question {
        Question::FarthestDepth { reversed } => {
            (("farthest_sample.comp", [samples, reversed.into()]), &snapshot.set)
        }
        Question::Marked { bits } => {
            let stencil = snapshot.stencil_set().expect("a plan that marks has stencil");
            (("marked_samples.comp", [samples, bits.into()]), stencil)
        }
    };
    // The barrier after the copy named only the drawing stages. This one extends it to the compute shader.
    compute.begin(size.pixels() * size_of::<u32>(), &[&snapshot.image], Use::SAMPLE)?;
    let groups = [size.width.div_ceil(GROUP), size.height];
    compute.run(program, &[input], [area.left, area.top, size.width], groups)?;
    Ok(compute.answers(size.pixels()))
}
