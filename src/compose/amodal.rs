//! The plans that draw a frame's amodal masks: each object once, and eight to a stencil buffer.

use super::{Rasterizer, masked_surfaces, plan_of};
use crate::error::Result;
use crate::geometry::VISIBLE_ALPHA;
use crate::plan::Plan;
use crate::select::{self, Masked, Seen, Surface};
use crate::shot::Shot;
use crate::technique::amodal::amodal;
use crate::view::View;

/// A plan that leaves some masks in the stencil buffer.
pub struct AmodalPlan {
    pub plan: Plan,
    /// Each id, with the bit that holds its mask.
    pub bits: Vec<(u32, u8)>,
}

/// An id that is out of view is in none of the plans.
pub fn amodal_plans(shot: &Shot, rasterizer: Rasterizer) -> Result<Vec<AmodalPlan>> {
    let frame = shot.context(rasterizer.subpixel, rasterizer.shadow_map_format)?;
    let view = View::new(&frame);
    // Whatever shows at all is in a mask, however translucent it is.
    let all = select::by_id(&Seen::new(shot, &view).solid_from(VISIBLE_ALPHA));

    // A stencil mask or a cap needs scratch bits, so such an object gets a stencil buffer to itself.
    let needs_scratch = |(_, object): &(u32, Masked<Vec<Surface>>)| {
        object.key.is_some() || object.content.iter().any(|it| matches!(it, Surface::Cap(_)))
    };
    let (alone, plain): (Vec<_>, Vec<_>) = all.into_iter().partition(needs_scratch);
    let mut groups: Vec<_> = alone.into_iter().map(|it| vec![(it, frame.bits.mark)]).collect();
    let mut plain = plain.into_iter();
    while plain.len() > 0 {
        groups.push(plain.by_ref().take(8).zip((0..8).map(|bit| 1 << bit)).collect());
    }

    let plan = |group: Vec<_>| {
        let (mut steps, mut bits) = (Vec::new(), Vec::new());
        for ((id, surfaces), bit) in group {
            steps.extend(amodal(&masked_surfaces(&view, [surfaces]), bit));
            bits.push((id, bit));
        }
        AmodalPlan {
            plan: Plan { samples: 1, ..plan_of(shot, &frame, rasterizer.format, steps) },
            bits,
        }
    };
    Ok(groups.into_iter().map(plan).collect())
}
