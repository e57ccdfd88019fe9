//! Lines and layers of translucency are tested in their shaders against a copy of depth. Given the
//! same copy, the host drops what is sure to fail: the hidden lines, and the layers that are done.

use std::sync::Arc;

use anyhow::Result;
use ash::vk::{CompareOp, StencilOp};
use glam::{Vec2, Vec4Swizzles};

use super::glimpse;
use super::horizon::Horizon;
use super::pieces::{Piece, Pieces};
use super::sieve::Reach;
use crate::geometry::Rect;
use crate::gpu::Gpu;
use crate::plan::{Draws, Pass, Plan, Ribbons, Segment, Snapshot, Transfer};

/// A peeled triangle or a line costs about as much as this many opaque triangles.
const WEIGHT: usize = 4;

/// What the host knows of the latest snapshot.
#[derive(Default)]
pub struct Known {
    /// Nowhere nearer than the snapshot.
    horizon: Option<Horizon>,
    /// The triangles that the latest layer has kept so far. The next layer needs no more.
    kept: Option<usize>,
}

impl Known {
    /// Follows the copies before the first of the `coming` passes. It may run the plan so far.
    pub fn update(&mut self, plan: &mut Plan, coming: &[Pass], gpu: &mut Gpu) -> Result<()> {
        let Some((first, later)) =
            coming.split_first().filter(|(first, _)| !first.before.is_empty())
        else {
            return Ok(());
        };
        // From one layer to the next, depth only comes nearer, so what was known still holds. Any
        // other copy, such as that of the backup, begins something new.
        let next_layer = self.kept.is_some()
            && matches!(first.before[..], [Transfer::Save(Snapshot::Latest, _)]);
        if !next_layer {
            *self = Self::default();
        }
        let restores = first.before.iter().any(|it| matches!(it, Transfer::Restore(..)));
        let Some(area) = saved_area(first).filter(|_| !restores) else { return Ok(()) };
        let at_stake = self.kept.take().unwrap_or_else(|| {
            let readers =
                [first].into_iter().chain(later.iter().take_while(|it| saved_area(it).is_none()));
            let tested = readers.filter(|pass| pass.peel || drops_hidden_lines(plan, pass));
            tested.map(|pass| pass.draws.primitives()).sum()
        });
        if WEIGHT * at_stake > glimpse::cost(plan, area) && glimpse::is_possible(plan, gpu) {
            self.horizon = Some(glimpse::take(plan, first, area, gpu)?);
        }
        Ok(())
    }

    /// Whether a pass draws only what is nearer than the snapshot: it peels, or it draws once more
    /// what peeling has just found.
    pub fn bounds(&self, pass: &Pass) -> bool {
        let repeats = self.kept.is_some() && pass.depth.compare_op == CompareOp::EQUAL;
        pass.peel || (repeats && !pass.has_stencil_operations())
    }

    /// The triangles of such a pass that may lie in this layer or a later one.
    pub fn unpeeled(&mut self, pass: &Pass, pieces: &Pieces) -> Draws {
        let horizon = self.horizon.as_ref().filter(|_| pass.has_true_depth());
        let shows = |piece: &&Piece| horizon.is_none_or(|horizon| !horizon.hides(&piece.reach));
        let draws =
            pieces.draws(&Vec::from_iter(pieces.list.iter().filter(shows).cloned()), horizon);
        *self.kept.get_or_insert(0) += draws.primitives();
        draws
    }

    /// The segments of a pass that may show, if any can be dropped.
    pub fn visible(&self, plan: &Plan, pass: &Pass, ribbons: &Ribbons) -> Option<Ribbons> {
        let horizon = self.horizon.as_ref().filter(|_| drops_hidden_lines(plan, pass))?;
        let (mapping, bias, to_nearness) =
            (plan.mapping, pass.depth.bias, glimpse::to_nearness(plan.mapping));
        // `shaders/sight.glsl` grants a line its bias and up to 3 pixels' worth of slope. The rest is spare.
        let lift = (bias.slope.abs() + 3.5) * pass.transform.pixel_size;
        let rounding = (bias.constant.abs() + 2.0) * mapping.toward_eye();
        let (c, step, last) = (
            mapping.coefficients().as_vec4(),
            plan.depth_step(),
            plan.size.extent().as_vec2() - 1.0,
        );
        let may_show = |&&[a, b]: &&Segment| {
            let distance = (a.z - lift * a.w).min(b.z - lift * b.w);
            let depth = (c.x * distance + c.y) / (c.z * distance + c.w);
            let nearness = to_nearness(depth + rounding * step.max(depth.abs() * f32::EPSILON));
            let pixel = |point: Vec2| point.max(Vec2::ZERO).min(last).as_uvec2();
            let (first, end) = (pixel(a.min(b).xy() - 1.0), pixel(a.max(b).xy() + 1.0));
            let reach = Reach { pixels: [first.x, first.y, end.x, end.y], nearness };
            f64::from(distance) <= 1.01 * mapping.near || !horizon.hides_triangle(&reach)
        };
        let segments = Arc::new(ribbons.segments.iter().filter(may_show).copied().collect());
        Some(Ribbons { segments, ..ribbons.clone() })
    }
}

fn saved_area(pass: &Pass) -> Option<Rect> {
    pass.before.iter().find_map(|transfer| match *transfer {
        Transfer::Save(Snapshot::Latest, area) => Some(area),
        _ => None,
    })
}

/// Whether a pass draws lines, and does nothing where they are hidden.
fn drops_hidden_lines(plan: &Plan, pass: &Pass) -> bool {
    matches!(&pass.draws, Draws::Ribbons(ribbons) if ribbons.setback.is_none())
        && pass.depth.compare_op == plan.mapping.nearer()
        && pass
            .stencil_faces()
            .iter()
            .all(|it| [it.fail_op, it.depth_fail_op] == [StencilOp::KEEP; 2])
}
