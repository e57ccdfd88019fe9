//! Occlusion culling within a pass. Its nearest pieces are drawn, their depth is read back, and what
//! lies wholly behind that is dropped. The draws keep their order, so ties fall as they would have.

use anyhow::Result;

use super::glimpse;
use super::pieces::{Piece, Pieces, is_plain_z_buffer};
use crate::geometry::Rect;
use crate::gpu::Gpu;
use crate::plan::{Clear, Draws, Pass, Plan};

/// The most triangles in each round, among many objects: there, the first few hide most of the rest.
/// A few large meshes go by quarters. A round always takes less than half of what is left.
const CROWD_ROUNDS: [usize; 3] = [8_000, 12_000, 100_000];
/// A piece with more pixels to a triangle, such as a floor, is drawn sooner than they are read.
const MOST_PIXELS_PER_TRIANGLE: usize = 1_000;

/// The draws of a pass, less the pieces that are hidden. To find those, it may run `plan`, which
/// holds the passes before, together with the nearest pieces. Then only the rest is left to draw.
pub fn visible(plan: &mut Plan, pass: &Pass, pieces: &Pieces, gpu: &mut Gpu) -> Result<Draws> {
    let (mut rest, mut horizon) = (pieces.list.clone(), None);
    let instances: usize = pass.draws.meshes().iter().map(|draw| draw.placements.len()).sum();
    let quarter = (triangles(&rest) / 4).max(24_000);
    let rounds = if instances > 64 { CROWD_ROUNDS } else { [quarter; 3] };
    let splits = can_be_split(plan, pass);
    for most in rounds.into_iter().filter(|_| splits) {
        let (total, mut taken) = (triangles(&rest), 0);
        let fits = |piece: &&Piece| {
            taken += piece.triangles;
            taken <= most.min(total * 4 / 9)
        };
        let count = rest.iter().take_while(fits).count();
        let area: Rect = (rest[count..].iter().map(|piece| (piece.reach.rect(), piece.triangles)))
            .filter(|(rect, triangles)| rect.size().pixels() < MOST_PIXELS_PER_TRIANGLE * triangles)
            .map(|(rect, _)| rect)
            .collect();
        let repays = triangles(&rest[count..]) >= glimpse::cost(plan, area);
        if count == 0 || area.is_empty() || !repays || !glimpse::is_possible(plan, gpu) {
            break;
        }
        let near: Vec<_> = rest.drain(..count).collect();
        plan.passes.push(Pass { draws: pieces.draws(&near, horizon.as_ref()), ..pass.clone() });
        let horizon = horizon.insert(glimpse::take(plan, pass, area, gpu)?);
        rest.retain(|piece| !horizon.hides(&piece.reach));
    }
    Ok(pieces.draws(&rest, horizon.as_ref()))
}

fn can_be_split(plan: &Plan, pass: &Pass) -> bool {
    is_plain_z_buffer(plan, pass)
        && pass.has_true_depth()
        && pass.clear == Clear::default()
        && pass.before.is_empty()
        && pass.tally.is_none()
}

fn triangles(pieces: &[Piece]) -> usize {
    pieces.iter().map(|piece| piece.triangles).sum()
}
