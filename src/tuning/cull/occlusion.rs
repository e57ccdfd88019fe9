//! Occlusion culling within a pass. Its nearest pieces are drawn, their depth is read back, and what
//! lies wholly behind that is dropped. The draws keep their order, so ties fall as they would have.

use super::pieces::{Piece, Pieces, is_plain_z_buffer};
use crate::error::Result;
use crate::geometry::Rect;
use crate::gpu::ShortCut;
use crate::plan::{Depth, Draws, Pass};
use crate::tuning::pending::Pending;

/// The most triangles in each round, among many objects: there, the first few hide most of the rest.
const CROWD_ROUNDS: [usize; 3] = [8_000, 12_000, 100_000];
/// A piece with more pixels to a triangle, such as a floor, is drawn sooner than they are read.
const MOST_PIXELS_PER_TRIANGLE: usize = 1_000;

/// The draws of a pass, less the pieces that are hidden. To find those, it may submit the pending steps
/// together with the nearest pieces. Then only the rest is left to draw.
pub fn visible(pass: &Pass, pieces: &Pieces, pending: &mut Pending) -> Result<Draws> {
    let can_be_split = is_plain_z_buffer(pending.plan(), pass) && pass.query.is_none();
    if !(can_be_split
        && super::has_true_depth(pass)
        && pending.gpu.profile().takes(ShortCut::OcclusionCulling))
    {
        return Ok(pieces.draws(&pieces.list, None));
    }
    let (mut rest, mut pyramid) = (pieces.list.clone(), None);
    let instances: usize = pass.draws.meshes().iter().map(|draw| draw.instances.len()).sum();
    // A few large meshes go by quarters.
    let rounds =
        if instances > 64 { CROWD_ROUNDS } else { [(triangles(&rest) / 4).max(24_000); 3] };
    for most in rounds {
        // A round takes less than half of what is left, or there would be too little to save.
        let (limit, mut taken) = (most.min(triangles(&rest) * 4 / 9), 0);
        let fits = |piece: &&Piece| {
            taken += piece.triangles;
            taken <= limit
        };
        let (near, far) = rest.split_at(rest.iter().take_while(fits).count());
        let is_dense = |it: &&Piece| {
            it.bounds.rect().size().pixels() < MOST_PIXELS_PER_TRIANGLE * it.triangles
        };
        let area: Rect = far.iter().filter(is_dense).map(|piece| piece.bounds.rect()).collect();
        if near.is_empty() || !pending.repays_reading(area, triangles(far)) {
            break;
        }
        pending.push(Pass { draws: pieces.draws(near, pyramid.as_ref()), ..pass.clone() }.into());
        let pyramid = pyramid.insert(pending.read_depth(area)?);
        rest = far.iter().filter(|piece| !pyramid.hides(&piece.bounds)).cloned().collect();
    }
    Ok(pieces.draws(&rest, pyramid.as_ref()))
}

/// The draws of a pass that has a projector, less the triangles that are hidden. Its shader is long,
/// and lavapipe runs it even for hidden fragments, since a shader that discards must come before a write to the stencil.
pub fn repainted(pass: &Pass, pieces: &Pieces, pending: &mut Pending) -> Result<Draws> {
    let area: Rect = pieces.list.iter().map(|piece| piece.bounds.rect()).collect();
    let pays = pending.gpu.profile().takes(ShortCut::OcclusionCulling)
        && pass.depth == Depth::VISIBLE
        && super::ignores_failures(pass)
        && pending.repays_reading(area, super::COSTLY * triangles(&pieces.list));
    let pyramid = pays.then(|| pending.read_depth(area)).transpose()?;
    Ok(pieces.unhidden(pyramid.as_ref()))
}

fn triangles(pieces: &[Piece]) -> usize {
    pieces.iter().map(|piece| piece.triangles).sum()
}
