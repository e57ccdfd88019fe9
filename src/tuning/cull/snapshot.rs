//! Lines and layers of translucency are tested in their shaders against a snapshot of depth. Given the
//! same depth, the host drops what is sure to fail: the hidden lines, and the layers that are done.

use std::sync::Arc;

use glam::Vec2;

use super::depth_pyramid::DepthPyramid;
use super::pieces::Pieces;
use super::triangle_culler::ScreenBounds;
use super::{COSTLY, has_true_depth, ignores_failures};
use crate::error::Result;
use crate::geometry::Rect;
use crate::plan::{CopyDepth, Draws, LineEnd, Pass, Plan, Ribbons, Segment, Step, passes_in};
use crate::tuning::pending::{Pending, to_nearness};

/// What the host knows of the snapshot.
#[derive(Default)]
pub struct KnownSnapshot {
    /// Nowhere nearer than the snapshot. While layers are peeled it may be that of an earlier layer.
    pyramid: Option<DepthPyramid>,
    /// How many triangles were left in the passes that found the last layer, if any has run since the snapshot.
    last_layer: Option<usize>,
}

impl KnownSnapshot {
    /// Learns the snapshot that is about to be taken of `area`, if the `later` steps have enough to gain.
    pub fn update(&mut self, area: Rect, later: &[Step], pending: &mut Pending) -> Result<()> {
        let at_stake: usize = if let Some(triangles) = self.last_layer.take() {
            // A layer needs no triangle that the last did not, and draws each twice.
            2 * triangles
        } else {
            let is_next_snapshot =
                |step: &Step| matches!(step, Step::Copy(CopyDepth::ToSnapshot, _));
            let readers = passes_in(later.split(is_next_snapshot).next().unwrap_or_default());
            let tested = readers
                .into_iter()
                .filter(|pass| pass.peel || drops_hidden_lines(pending.plan(), pass));
            tested.map(|pass| pass.draws.primitives()).sum()
        };
        if pending.repays_reading(area, COSTLY * at_stake) {
            self.pyramid = Some(pending.read_depth(area)?);
        }
        Ok(())
    }

    /// Of a pass that draws only what is nearer than the snapshot, the triangles that may be.
    pub fn unpeeled(&mut self, pass: &Pass, pieces: &Pieces) -> Draws {
        let draws = pieces.unhidden(self.pyramid.as_ref().filter(|_| has_true_depth(pass)));
        if !pass.paints() {
            *self.last_layer.get_or_insert(0) += draws.primitives();
        }
        draws
    }

    /// Of a pass that paints wires, the faces that may show.
    pub fn unhidden_wires(&self, plan: &Plan, pass: &Pass, pieces: &Pieces) -> Draws {
        pieces.unhidden(self.pyramid.as_ref().filter(|_| drops_hidden_lines(plan, pass)))
    }

    /// The ribbons of a pass, less the segments that are sure to be hidden.
    pub fn unhidden(&self, plan: &Plan, pass: &Pass, ribbons: &Ribbons) -> Ribbons {
        let (Some(pyramid), true) = (&self.pyramid, drops_hidden_lines(plan, pass)) else {
            return ribbons.clone();
        };
        let (mapping, bias, to_nearness) =
            (plan.mapping, pass.depth.bias, to_nearness(plan.mapping));
        // `line_visibility.glsl` lifts a line by its bias, and by up to 3 pixels' worth of slope. The
        // other half pixel, and two steps of the buffer, are for rounding.
        let lift = (bias.slope.abs() + 3.5) * pass.transform.pixel_size;
        let steps = (bias.constant.abs() + 2.0) * mapping.toward_eye();
        let (c, step) = (mapping.coefficients().as_vec4(), plan.depth_step());
        let last_pixel = plan.size.extent().as_vec2() - 1.0;
        let may_show = |&&[a, b]: &&Segment| {
            let lifted = |end: LineEnd| end.distance - lift * end.w(mapping.perspective);
            let distance = lifted(a).min(lifted(b));
            // This is `DepthMapping::depth`, in `f32` as the shader has it.
            let depth = (c.x * distance + c.y) / (c.z * distance + c.w);
            let nearness = to_nearness(depth + steps * step.max(depth.abs() * f32::EPSILON));
            let pixel = |point: Vec2| point.max(Vec2::ZERO).min(last_pixel).as_uvec2();
            let (first, last) =
                (pixel(a.pixel.min(b.pixel) - 1.0), pixel(a.pixel.max(b.pixel) + 1.0));
            let bounds = ScreenBounds { pixels: [first.x, first.y, last.x, last.y], nearness };
            f64::from(distance) <= 1.01 * mapping.near || !pyramid.hides_small(&bounds)
        };
        let segments = Arc::new(ribbons.segments.iter().filter(may_show).copied().collect());
        Ribbons { segments, ..ribbons.clone() }
    }
}

/// Whether a pass draws lines, and does nothing where they are hidden.
fn drops_hidden_lines(plan: &Plan, pass: &Pass) -> bool {
    let (mapping, compare_op) = (plan.mapping, pass.depth.compare_op);
    let tests_depth = match &pass.draws {
        Draws::Ribbons(ribbons) => ribbons.setback.is_none() && compare_op == mapping.nearer(),
        _ => pass.wire.is_some() && compare_op == mapping.no_farther() && has_true_depth(pass),
    };
    tests_depth && ignores_failures(pass)
}
