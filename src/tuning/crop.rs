//! Clears and reads back only the part of the image that something is drawn in. That pays on any
//! device: a GPU spends most of a headless frame sending pixels to the host.

use super::sieve::Sieve;
use crate::geometry::Rect;
use crate::plan::{Clear, Draws, MeshDraw, Pass, Placement, Plan, Role, Transfer};

/// The host fills in the rest, so this is for plans that are read back and not for a window's.
pub fn crop(plan: &mut Plan) {
    drop_the_unseen(plan);
    let (image, mut area) = (plan.size.rect(), Rect::default());
    for pass in plan.passes.iter().filter(|pass| !pass.scissor.is_empty()) {
        let copies = pass.before.iter().map(|transfer| match *transfer {
            Transfer::Save(_, rect) | Transfer::Restore(_, rect) => rect,
            Transfer::ReadPixel(_) => image,
        });
        area = copies.chain([area]).collect();
        let leaves_a_trace = pass.role != Role::Helper || pass.depth.write || plan.keep.stencil;
        match &pass.draws {
            _ if !leaves_a_trace => {}
            Draws::Meshes(draws) if pass.clear == Clear::default() => {
                for draw in draws {
                    if area.size().pixels() < image.size().pixels() / 10 * 9 {
                        area = [area, reach(plan, pass, draw)].into_iter().collect();
                    } else {
                        return;
                    }
                }
            }
            _ => area = [area, pass.scissor].into_iter().collect(),
        }
    }
    // A render area may not be empty.
    let area = if area.is_empty() { Rect::new(0, 0, 1, 1) } else { area.intersection(image) };
    plan.passes.iter_mut().for_each(|pass| pass.scissor = pass.scissor.intersection(area));
    (plan.render_area, plan.read_area) = (area, area);
}

/// Empties the passes that change nothing which is read: paint with no colour attachment to go to,
/// and what the last technique does to tidy its stencil up.
fn drop_the_unseen(plan: &mut Plan) {
    let mut stencil_is_read = plan.keep.stencil;
    for pass in plan.passes.iter_mut().rev() {
        let paints = plan.color.is_some() && !pass.color.write_mask.is_empty();
        let marks = stencil_is_read && pass.has_stencil_operations();
        if paints || marks || pass.depth.write || pass.tally.is_some() {
            stencil_is_read |= pass.stencil_enabled();
        } else {
            pass.draws = Draws::NONE;
        }
        stencil_is_read |= pass.reads_a_pixel();
    }
}

fn reach(plan: &Plan, pass: &Pass, draw: &MeshDraw) -> Rect {
    let boxes = draw.mesh.boxes(draw.placements.len() == 1 && draw.mesh.primitives.len() == 1);
    let of_instance = |placement: &Placement| {
        // The margin is wide enough for lines and points too.
        let sieve = Sieve::new(plan, pass, Some(draw), placement.matrix(), 1.5);
        boxes
            .iter()
            .filter_map(move |it| Some(sieve.reach(it.min.as_vec3(), it.max.as_vec3())?.rect()))
    };
    draw.placements.iter().flat_map(of_instance).collect()
}
