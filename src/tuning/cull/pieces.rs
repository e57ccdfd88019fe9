//! A pass's draws, taken apart into pieces that can be dropped, and put together again.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, StencilOp};
use rayon::prelude::*;

use super::Context;
use super::depth_pyramid::DepthPyramid;
use super::triangle_culler::{ScreenBounds, TriangleCuller};
use crate::geometry::Cluster;
use crate::gpu::lavapipe::TRIANGLES_PER_FLUSH;
use crate::plan::{Draws, Elements, MeshDraw, Pass, Plan, Stencil};

/// A mesh with fewer triangles stays instanced: a draw of its own would cost more than it saves.
const WORTH_CULLING: usize = 2 * Cluster::TRIANGLES;
/// A mesh with more clusters is cut into one piece for each.
const WORTH_SORTING: usize = 6;
/// Past this many triangles in a pass, the rest stay instanced, which bounds the memory.
const MAX_CULLED: usize = 16 << 20;
/// What one thread culls at a time. What is left of them becomes one draw, and that is about half.
const PIECES_PER_JOB: usize = 2 * TRIANGLES_PER_FLUSH / Cluster::TRIANGLES;

/// Some clusters of one instance of one draw.
#[derive(Clone)]
pub struct Piece {
    draw: u32,
    instance: u32,
    /// Among those of the draw.
    clusters: Range<u32>,
    pub triangles: usize,
    pub bounds: ScreenBounds,
}

pub struct Pieces<'a> {
    context: &'a Context,
    pass: &'a Pass,
    /// In the order of the draws. Those that can touch no pixel are left out.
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
    pub fn of(context: &'a Context, pass: &'a Pass) -> Option<Self> {
        let (plan, margin, draws) = (&context.plan, context.margin, pass.draws.meshes());
        if draws.is_empty() || pass.polygon_mode != vk::PolygonMode::FILL || pass.scissor.is_empty()
        {
            return None;
        }
        let (mut list, mut sorted) = (Vec::new(), 0);
        for (number, draw) in (0..).zip(draws) {
            let Elements::Triangles(range) = &draw.elements else { return None };
            let (all, mesh_box) = (draw.clusters(), draw.mesh.bounds());
            for (instance, data) in (0..).zip(draw.instances.iter()) {
                let culler = TriangleCuller::new(plan, pass, Some(draw), data.matrix(), margin);
                let Some(bounds) = culler.of_box(mesh_box.min.as_vec3(), mesh_box.max.as_vec3())
                else {
                    continue;
                };
                let whole = Piece {
                    draw: number,
                    instance,
                    clusters: 0..all.len() as u32,
                    triangles: range.len(),
                    bounds,
                };
                if all.len() <= WORTH_SORTING || sorted > MAX_CULLED {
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
                        bounds: culler.of_cluster(cluster)?,
                        ..whole
                    })
                }));
                if is_plain_z_buffer(plan, pass) {
                    list[start..].sort_by(|a, b| b.bounds.nearness.total_cmp(&a.bounds.nearness));
                }
            }
        }
        Some(Self { context, pass, list })
    }

    /// The draws of all the pieces, less what cannot show and what lies behind `pyramid`.
    pub fn unhidden(&self, pyramid: Option<&DepthPyramid>) -> Draws {
        let may_show = |piece: &&Piece| pyramid.is_none_or(|pyramid| !pyramid.hides(&piece.bounds));
        self.draws(&Vec::from_iter(self.list.iter().filter(may_show).cloned()), pyramid)
    }

    /// The draws of some of the pieces, less the triangles that cannot show.
    pub fn draws(&self, pieces: &[Piece], pyramid: Option<&DepthPyramid>) -> Draws {
        let mut left = MAX_CULLED;
        let mut jobs = Vec::new();
        for pieces in pieces.chunk_by(|a, b| a.draw == b.draw) {
            let draw = &self.pass.draws.meshes()[pieces[0].draw as usize];
            let is_whole = |piece: &Piece| piece.triangles == draw.triangles().len();
            let stays_instanced = |piece: &Piece| {
                left = left.saturating_sub(piece.triangles);
                is_whole(piece) && (piece.triangles < WORTH_CULLING || left == 0)
            };
            let (culled, instanced) =
                pieces.split_at(pieces.iter().position(stays_instanced).unwrap_or(pieces.len()));
            let runs = culled
                .chunk_by(|a, b| a.instance == b.instance)
                .flat_map(|run| run.chunks(PIECES_PER_JOB));
            jobs.extend(runs.map(|run| (draw, run, true)).chain([(draw, instanced, false)]));
        }
        let draw = |(draw, pieces, culled): (&MeshDraw, &[Piece], bool)| {
            let instance = |piece: &Piece| draw.instances[piece.instance as usize];
            let (instances, elements) = match culled {
                true => ([instance(&pieces[0])].into(), self.cull(draw, pieces, pyramid)),
                false => (pieces.iter().map(instance).collect(), draw.elements.clone()),
            };
            MeshDraw { instances, elements, ..draw.clone() }
        };
        Draws::Meshes(jobs.into_par_iter().map(draw).filter(|draw| draw.primitives() > 0).collect())
    }

    /// The pieces are of one instance.
    fn cull(&self, draw: &MeshDraw, pieces: &[Piece], pyramid: Option<&DepthPyramid>) -> Elements {
        let culler = TriangleCuller::new(
            &self.context.plan,
            self.pass,
            Some(draw),
            draw.instances[pieces[0].instance as usize].matrix(),
            self.context.margin,
        );
        let shows = |bounds: ScreenBounds| pyramid.is_none_or(|pyramid| !pyramid.hides(&bounds));
        let of_draw = draw.clusters();
        let clusters = pieces.iter().flat_map(|piece| {
            let all = &of_draw[piece.clusters.start as usize..piece.clusters.end as usize];
            // A piece of one cluster has been through these tests already.
            all.iter()
                .filter(|cluster| all.len() == 1 || culler.of_cluster(cluster).is_some_and(shows))
        });
        Elements::Chosen(Arc::new(culler.triangles(&draw.mesh, clusters, pyramid)))
    }
}
