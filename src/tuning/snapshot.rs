//! Lines and layers of translucency are tested in their shaders against a copy of depth. Given the
//! same copy, the host drops what is sure to fail: the hidden lines, and the layers that are done.

use std::sync::Arc;

use anyhow::Result;
use ash::vk::StencilOp;
use glam::{Vec2, Vec4Swizzles};

use super::glimpse;
use super::horizon::Horizon;
use super::sieve::Reach;
use crate::gpu::Gpu;
use crate::plan::{Draws, Pass, Plan, Ribbons, Segment, Snapshot, Transfer};

/// What the host knows of the latest snapshot.
#[derive(Default)]
pub struct Known {
    /// Nowhere nearer than the snapshot.
    pub horizon: Option<Horizon>,
    /// The triangles of the last layer that were not dropped. The next has no more.
    pub last_layer: Option<usize>,
}

impl Known {
    /// Follows the copies before the first of the `coming` passes. It may run the plan so far.
    pub fn update(&mut self, plan: &mut Plan, coming: &[Pass], gpu: &mut Gpu) -> Result<()> {
        let mut saved = None;
        for transfer in &coming[0].before {
            match *transfer {
                Transfer::Save(Snapshot::Latest, area) => saved = Some(area),
                // Peeling begins and ends with the backup. In between, depth only comes nearer.
                _ => *self = Self::default(),
            }
        }
        let Some(area) = saved else { return Ok(()) };
        let saves = |pass: &Pass| {
            pass.before.iter().any(|it| matches!(it, Transfer::Save(Snapshot::Latest, _)))
        };
        let readers =
            &coming[..coming[1..].iter().position(saves).map_or(coming.len(), |at| at + 1)];
        let peels = readers.iter().any(|pass| pass.peel);
        if !peels || self.last_layer.is_none() {
            *self = Self::default();
        }
        let at_stake = self.last_layer.replace(0).unwrap_or_else(|| {
            let tested = readers.iter().filter(|pass| pass.peel || drops_hidden_lines(plan, pass));
            tested.map(|pass| pass.draws.primitives()).sum()
        });
        if !peels {
            self.last_layer = None;
        }
        // These triangles cost several times as much as an opaque one.
        let restores = coming[0].before.iter().any(|it| matches!(it, Transfer::Restore(..)));
        if 4 * at_stake > glimpse::cost(plan, area) && !restores && glimpse::is_possible(plan, gpu)
        {
            self.horizon = Some(glimpse::take(plan, &coming[0], area, gpu)?);
        }
        Ok(())
    }

    /// The segments of a pass that may show, if any can be dropped.
    pub fn visible(&self, plan: &Plan, pass: &Pass, ribbons: &Ribbons) -> Option<Ribbons> {
        let horizon = self.horizon.as_ref().filter(|_| drops_hidden_lines(plan, pass))?;
        let (mapping, bias, to_nearness) =
            (plan.mapping, pass.depth.bias, glimpse::to_nearness(plan.mapping));
        // All that `shaders/sight.glsl` may grant a line, and a little more.
        let lift = (bias.slope.abs() + 3.5) * pass.transform.pixel_size;
        let rounding = (bias.constant.abs() + 2.0) * (1.0 - 2.0 * mapping.far_depth());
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

/// Whether a pass draws lines, and does nothing where they are hidden.
fn drops_hidden_lines(plan: &Plan, pass: &Pass) -> bool {
    matches!(&pass.draws, Draws::Ribbons(ribbons) if ribbons.setback.is_none())
        && pass.depth.compare_op == plan.mapping.nearer()
        && pass
            .stencil_faces()
            .iter()
            .all(|it| [it.fail_op, it.depth_fail_op] == [StencilOp::KEEP; 2])
}
