//! Occlusion culling against the frame's own depth. The nearest pieces are drawn, their depth is
//! read back, and what lies wholly behind it is dropped. Nothing comes from another frame, so
//! nothing can be stale, and the draws keep their order, so ties fall as they would have.

use anyhow::Result;
use glam::{Mat4, Vec2};

use super::horizon::Horizon;
use super::pieces::{Piece, Pieces, is_plain_z_buffer};
use crate::geometry::Rect;
use crate::gpu::Gpu;
use crate::plan::{Aspects, Bias, Clear, Depth, Pass, Plan};

/// The most triangles in each round, among many objects: there, the first few hide most of the rest.
/// A few large meshes go by quarters. A round never takes more than half of what is left.
const CROWD_ROUNDS: [usize; 3] = [8_000, 12_000, 100_000];
/// Reading depth back costs about as much as one triangle for this many pixels.
const PIXELS_PER_TRIANGLE: usize = 48;
/// Where the four samples of a pixel lie, from its centre.
const SAMPLES: [[f32; 2]; 4] = [[-0.125, -0.375], [0.375, -0.125], [-0.375, 0.125], [0.125, 0.375]];

/// Lightens the plan's heaviest opening pass, and returns how many of its passes need nothing more.
pub fn draw_nearest_first(plan: &mut Plan, gpu: &mut Gpu, margin: f32) -> Result<usize> {
    let opening = plan.passes.iter().take_while(|pass| can_be_split(plan, pass)).enumerate();
    let Some((index, _)) = opening.max_by_key(|(_, pass)| pass.draws.primitives()) else {
        return Ok(0);
    };
    let Some(pieces) = Pieces::of(plan, index, margin) else { return Ok(0) };

    let (mut rest, mut horizon) = (pieces.list.clone(), None);
    let (mut earlier, mut resume) = (plan.passes[..index].to_vec(), false);
    let instances: usize =
        plan.passes[index].draws.meshes().iter().map(|draw| draw.placements.len()).sum();
    let quarter = (triangles(&rest) / 4).max(24_000);
    for most in if instances > 64 { CROWD_ROUNDS } else { [quarter; 3] } {
        let (total, mut taken) = (triangles(&rest), 0);
        let fits = |piece: &&Piece| {
            taken += piece.triangles;
            taken <= most.min(total / 2)
        };
        let count = rest.iter().take_while(fits).count();
        let area: Rect = rest[count..].iter().map(|piece| piece.reach.rect()).collect();
        let gain = triangles(&rest[count..]) / plan.samples.pow(2) as usize;
        if count == 0 || gain < 2_000 + area.size().pixels() / PIXELS_PER_TRIANGLE {
            break;
        }
        let near: Vec<_> = rest.drain(..count).collect();
        earlier.push(Pass {
            draws: pieces.draws(&near, horizon.as_ref()),
            ..plan.passes[index].clone()
        });
        let part = Plan { passes: earlier.clone(), resume, read_area: area, ..plan.clone() };
        let nearness = if plan.samples == 1 {
            (earlier, resume) = (Vec::new(), true);
            let keep = Aspects { color: plan.color.is_some(), depth: true, stencil: false };
            nearness(gpu, Plan { keep, unfinished: true, ..part })?
        } else {
            farthest_sample(gpu, &part)?
        };
        let step = plan.format.fixed_bits().map_or(0.0, |bits| 0.5_f32.powi(bits as i32));
        let horizon = horizon.insert(Horizon::new(area, nearness, step));
        rest.retain(|piece| !horizon.hides(&piece.reach));
    }
    earlier
        .push(Pass { draws: pieces.draws(&rest, horizon.as_ref()), ..plan.passes[index].clone() });
    let done = earlier.len();
    plan.passes.splice(..=index, earlier);
    plan.resume = resume;
    Ok(done)
}

fn can_be_split(plan: &Plan, pass: &Pass) -> bool {
    is_plain_z_buffer(plan, pass)
        && matches!(plan.samples, 1 | 4)
        && !pass.stencil_enabled()
        && (pass.depth.bias, pass.depth.range) == (Bias::NONE, Depth::NEAREST.range)
        && pass.clear == Clear::default()
        && pass.before.is_empty()
        && pass.tally.is_none()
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
