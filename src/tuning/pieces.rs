//! A pass's draws, taken apart into pieces that can be dropped, and put together again.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, StencilOp};
use rayon::prelude::*;

use super::horizon::Horizon;
use super::lanes::Cores;
use super::order::sort_front_first;
use super::sieve::{Reach, Sieve};
use crate::geometry::Cluster;
use crate::plan::{Draws, Elements, MeshDraw, Pass, Plan, Stencil};

/// A mesh with fewer triangles stays instanced: a draw of its own would cost more than it saves.
const WORTH_SIEVING: usize = 2 * Cluster::TRIANGLES;
/// A mesh with more clusters is cut into one piece for each.
const WORTH_SORTING: usize = 32;
/// Past this many triangles in a pass, the rest stay instanced, which bounds the memory.
const MAX_SIEVED: usize = 16 << 20;
/// What one thread sieves at a time.
const PIECES_PER_JOB: usize = 64;

/// Some clusters of one instance of one draw.
#[derive(Clone)]
pub struct Piece {
    draw: u32,
    placement: u32,
    clusters: Range<u32>,
    pub triangles: usize,
    pub reach: Reach,
}

pub struct Pieces<'a> {
    plan: &'a Plan,
    pass: &'a Pass,
    margin: f32,
    cores: Cores,
    /// In the order of the draws. Those that can reach no pixel are left out.
    pub list: Vec<Piece>,
}

/// Whether a pass only keeps the nearest surface, so that the order within a mesh does not matter.
pub fn is_plain_z_buffer(plan: &Plan, pass: &Pass) -> bool {
    pass.depth.write
        && pass.depth.compare_op == plan.mapping.nearer()
        && pass.color.blend.is_none()
        && pass.stencil_back.is_none()
        && only_marks(&pass.stencil)
        // A coarse buffer is full of ties, which the first triangle wins.
        && plan.mapping.bits.is_none()
}

/// Whether it matters only that some fragment passed, and not which or how many.
fn only_marks(stencil: &Stencil) -> bool {
    let marking = Stencil {
        fail_op: StencilOp::KEEP,
        depth_fail_op: StencilOp::KEEP,
        pass_op: StencilOp::REPLACE,
        ..*stencil
    };
    !stencil.has_operations()
        || (*stencil == marking && stencil.compare_mask & stencil.write_mask == 0)
}

impl<'a> Pieces<'a> {
    /// `None` unless the pass fills the triangles of whole meshes.
    pub fn of(plan: &'a Plan, pass: &'a Pass, margin: f32, cores: Cores) -> Option<Self> {
        let draws = pass.draws.meshes();
        if draws.is_empty() || pass.polygon_mode != vk::PolygonMode::FILL || pass.scissor.is_empty()
        {
            return None;
        }
        let (mut list, mut sorted) = (Vec::new(), 0);
        for (number, draw) in (0..).zip(draws) {
            let Elements::Triangles(range) = &draw.elements else { return None };
            let (all, bounds) = (&draw.mesh.clusters, draw.mesh.bounds());
            let [first, end] = [range.start, range.end]
                .map(|limit| all.partition_point(|it| it.triangles.start < limit));
            for (placement, place) in (0..).zip(draw.placements.iter()) {
                let sieve = Sieve::new(plan, pass, Some(draw), place.matrix(), margin);
                let Some(reach) = sieve.reach(bounds.min.as_vec3(), bounds.max.as_vec3()) else {
                    continue;
                };
                let whole = Piece {
                    draw: number,
                    placement,
                    clusters: first as u32..end as u32,
                    triangles: range.len(),
                    reach,
                };
                if end - first <= WORTH_SORTING || sorted > MAX_SIEVED {
                    list.push(whole);
                    continue;
                }
                let start = list.len();
                sorted += range.len();
                list.extend(whole.clusters.clone().filter_map(|index| {
                    let cluster = &all[index as usize];
                    Some(Piece {
                        clusters: index..index + 1,
                        triangles: cluster.triangles.len(),
                        reach: sieve.cluster(cluster)?,
                        ..whole
                    })
                }));
                if is_plain_z_buffer(plan, pass) {
                    sort_front_first(&mut list[start..]);
                }
            }
        }
        Some(Self { plan, pass, margin, cores, list })
    }

    /// The draws of some of the pieces, less the triangles that cannot show.
    pub fn draws(&self, pieces: &[Piece], horizon: Option<&Horizon>) -> Draws {
        let mut left = MAX_SIEVED;
        let mut jobs = Vec::new();
        for pieces in pieces.chunk_by(|a, b| a.draw == b.draw) {
            let draw = &self.pass.draws.meshes()[pieces[0].draw as usize];
            let is_whole = |piece: &Piece| piece.triangles == draw.triangles().len();
            let stays_instanced = |piece: &Piece| {
                left = left.saturating_sub(piece.triangles);
                is_whole(piece) && (piece.triangles < WORTH_SIEVING || left == 0)
            };
            let (sieved, instanced) =
                pieces.split_at(pieces.iter().position(stays_instanced).unwrap_or(pieces.len()));
            let runs = sieved
                .chunk_by(|a, b| a.placement == b.placement)
                .flat_map(|run| run.chunks(PIECES_PER_JOB));
            jobs.extend(runs.map(|run| (draw, run, true)).chain([(draw, instanced, false)]));
        }
        let draw = |(draw, pieces, sieved): (&MeshDraw, &[Piece], bool)| {
            let placement = |piece: &Piece| draw.placements[piece.placement as usize];
            let (placements, elements) = match sieved {
                true => ([placement(&pieces[0])].into(), self.sieve(draw, pieces, horizon)),
                false => (pieces.iter().map(placement).collect(), draw.elements.clone()),
            };
            MeshDraw { placements, elements, ..draw.clone() }
        };
        // Work that is never split stays on this thread.
        let jobs = jobs.into_par_iter().with_min_len(if self.cores == Cores::Busy {
            usize::MAX
        } else {
            1
        });
        Draws::Meshes(jobs.map(draw).filter(|draw| draw.primitives() > 0).collect())
    }

    /// The pieces are of one instance.
    fn sieve(&self, draw: &MeshDraw, pieces: &[Piece], horizon: Option<&Horizon>) -> Elements {
        let sieve = Sieve::new(
            self.plan,
            self.pass,
            Some(draw),
            draw.placements[pieces[0].placement as usize].matrix(),
            self.margin,
        );
        let shows = |reach: Reach| horizon.is_none_or(|horizon| !horizon.hides(&reach));
        let clusters = pieces.iter().flat_map(|piece| {
            let all =
                &draw.mesh.clusters[piece.clusters.start as usize..piece.clusters.end as usize];
            // A piece of one cluster has been through these tests already.
            all.iter().filter(|cluster| all.len() == 1 || sieve.cluster(cluster).is_some_and(shows))
        });
        Elements::Chosen(Arc::new(sieve.triangles(&draw.mesh, clusters, horizon)))
    }
}
