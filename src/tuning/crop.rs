//! Clears and reads back only the part of the image that something is drawn in. That pays on any
//! device: a GPU spends most of a headless frame sending pixels to the host.

use super::reach::reach;
use crate::geometry::Rect;
use crate::gpu::Submission;
use crate::plan::keep_within;

pub fn rewrite(submission: &mut Submission) {
    let plan = &mut submission.plan;
    let worthwhile = plan.size.pixels() / 10 * 9;
    let Some(area) = reach(plan, &plan.flat_steps(), submission.keep.stencil, worthwhile) else {
        return;
    };
    // A render area may not be empty.
    let area = if area.is_empty() { Rect::new(0, 0, 1, 1) } else { area };
    keep_within(&mut plan.steps, area);
    (submission.render_area, submission.read_area) = (area, area);
}
