//! Clears and reads back only the part of the image that something is drawn in. That pays on any
//! device: a GPU spends most of a headless frame sending pixels to the host.

use glam::Vec3;

use super::sieve::Sieve;
use crate::geometry::Rect;
use crate::plan::{Clear, Draws, MeshDraw, Pass, Plan, Role, Transfer};

/// A box around this many clusters fits a mesh far better than its own box, and is as quick.
const CLUSTERS_PER_BOX: usize = 16;

/// The host fills in the rest, so this is for plans that are read back and not for a window's.
pub fn crop(plan: &mut Plan) {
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

fn reach(plan: &Plan, pass: &Pass, draw: &MeshDraw) -> Rect {
    let (mesh, bounds) = (&draw.mesh, draw.mesh.bounds());
    let boxes: Vec<_> =
        match draw.placements.len() == 1 && mesh.lines.is_empty() && mesh.primitives.len() == 1 {
            true => (mesh.clusters.chunks(CLUSTERS_PER_BOX))
                .map(|group| {
                    group.iter().fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(min, max), it| {
                        (min.min(it.min), max.max(it.max))
                    })
                })
                .collect(),
            false => vec![(bounds.min.as_vec3(), bounds.max.as_vec3())],
        };
    let of_instance = |placement| {
        // The margin is wide enough for lines and points too.
        let sieve = Sieve::new(plan, pass, draw, placement, 1.5);
        boxes.iter().filter_map(move |&(min, max)| Some(sieve.reach(min, max)?.rect()))
    };
    draw.placements.iter().flat_map(of_instance).collect()
}
