//! Occlusion culling against the frame's own depth. The nearest pieces are drawn, their depth is
//! read back, and what lies wholly behind it is dropped. Nothing comes from another frame, so
//! nothing can be stale, and the draws keep their order, so ties fall as they would have.

use anyhow::Result;
use glam::{Mat4, Vec2};

use super::horizon::Horizon;
use super::pieces::{Piece, Pieces, is_plain_z_buffer};
use crate::geometry::Rect;
use crate::gpu::Gpu;
use crate::plan::{Aspects, Bias, Clear, Depth, Pass, Plan, Transfer};

/// The most triangles in each round, among many objects: there, the first few hide most of the rest.
/// A few large meshes go by quarters. A round never takes more than half of what is left.
const CROWD_ROUNDS: [usize; 3] = [8_000, 12_000, 100_000];
/// Reading depth back costs about as much as one triangle for this many pixels.
const PIXELS_PER_TRIANGLE: usize = 24;
/// Where the four samples of a pixel lie, from its centre.
const SAMPLES: [[f32; 2]; 4] = [[-0.125, -0.375], [0.375, -0.125], [-0.375, 0.125], [0.125, 0.375]];

/// Adds a pass to `plan`, which holds what has yet to run, less the pieces that are hidden. To find
/// them it may run the plan so far.
pub fn add_visible(plan: &mut Plan, pass: &Pass, pieces: &Pieces, gpu: &mut Gpu) -> Result<()> {
    let (mut rest, mut horizon) = (pieces.list.clone(), None);
    let instances: usize = pass.draws.meshes().iter().map(|draw| draw.placements.len()).sum();
    let quarter = (triangles(&rest) / 4).max(24_000);
    let rounds = if instances > 64 { CROWD_ROUNDS } else { [quarter; 3] };
    let splits = can_be_split(plan, pass);
    for most in rounds.into_iter().filter(|_| splits) {
        let (total, mut taken) = (triangles(&rest), 0);
        let fits = |piece: &&Piece| {
            taken += piece.triangles;
            taken <= most.min(total / 2)
        };
        let count = rest.iter().take_while(fits).count();
        let area: Rect = (rest[count..].iter().filter(|piece| repays_reading(piece)))
            .map(|piece| piece.reach.rect())
            .collect();
        let gain = triangles(&rest[count..]) / plan.samples.pow(2) as usize;
        if count == 0
            || area.is_empty()
            || gain < 3_000 + area.size().pixels() / PIXELS_PER_TRIANGLE
        {
            break;
        }
        let near: Vec<_> = rest.drain(..count).collect();
        plan.passes.push(Pass { draws: pieces.draws(&near, horizon.as_ref()), ..pass.clone() });
        let part = Plan { read_area: area, ..plan.clone() };
        let nearness = if plan.samples == 1 {
            (plan.passes, plan.resume) = (Vec::new(), true);
            let keep = Aspects { depth: true, ..Aspects::default() };
            nearness(gpu, Plan { keep, unfinished: true, ..part })?
        } else {
            farthest_sample(gpu, &part)?
        };
        let horizon = horizon.insert(Horizon::new(area, nearness, plan.depth_step()));
        rest.retain(|piece| !horizon.hides(&piece.reach));
    }
    plan.passes.push(Pass { draws: pieces.draws(&rest, horizon.as_ref()), ..pass.clone() });
    Ok(())
}

fn can_be_split(plan: &Plan, pass: &Pass) -> bool {
    // What the passes so far report would be lost with the part that ran them.
    let reports = |pass: &Pass| {
        pass.tally.is_some() || pass.before.iter().any(|it| matches!(it, Transfer::ReadPixel(_)))
    };
    // With MSAA those passes are drawn again for each sample.
    let repeatable = || plan.passes.iter().all(|earlier| is_plain_z_buffer(plan, earlier));
    is_plain_z_buffer(plan, pass)
        && (plan.samples == 1 || (plan.samples == 4 && repeatable()))
        && (pass.depth.bias, pass.depth.range) == (Bias::NONE, Depth::NEAREST.range)
        && pass.clear == Clear::default()
        && pass.before.is_empty()
        && !plan.passes.iter().chain([pass]).any(reports)
}

/// A floor of two triangles is drawn sooner than all its pixels are read.
fn repays_reading(piece: &Piece) -> bool {
    piece.reach.rect().size().pixels() < 40 * PIXELS_PER_TRIANGLE * piece.triangles
}

fn triangles(pieces: &[Piece]) -> usize {
    pieces.iter().map(|piece| piece.triangles).sum()
}

/// Runs a plan, and gives its depth as the sieve measures it: by the projection, and nearer is greater.
fn nearness(gpu: &mut Gpu, plan: Plan) -> Result<Vec<f32>> {
    let (mapping, all, mut nearness) =
        (plan.mapping, 0..plan.read_area.size().pixels(), Vec::new());
    let (sign, distance) = (1.0 - 2.0 * mapping.far_depth(), mapping.to_distance());
    let c = mapping.of_projection().coefficients().as_vec4();
    let projected =
        |depth| if depth < 1.0 { (c.x + c.y / distance(depth)) * (1.0 - 1e-4) } else { 0.0 };
    let in_flight = gpu.submit(plan, false)?;
    gpu.finish(in_flight, |readback| match mapping.needs_shader() {
        true => readback.depth(all, &mut nearness, projected),
        false => readback.depth(all, &mut nearness, |depth| sign * depth),
    })?;
    Ok(nearness)
}

/// Multisampled depth cannot be read back, so depth alone is drawn once for each sample, shifted.
fn farthest_sample(gpu: &mut Gpu, part: &Plan) -> Result<Vec<f32>> {
    let mut farthest = vec![f32::INFINITY; part.read_area.size().pixels()];
    for offset in SAMPLES {
        let shift = Mat4::from_translation(
            (-2.0 * Vec2::from(offset) / part.size.extent().as_vec2()).extend(0.0),
        );
        let keep = Aspects { depth: true, ..Aspects::default() };
        let mut probe = Plan { samples: 1, color: None, keep, ..part.clone() };
        probe
            .passes
            .iter_mut()
            .for_each(|pass| pass.transform.clip_from_eye = shift * pass.transform.clip_from_eye);
        farthest
            .iter_mut()
            .zip(nearness(gpu, probe)?)
            .for_each(|(so_far, sample)| *so_far = so_far.min(sample));
    }
    Ok(farthest)
}
