//! Specks. A scanned or sculpted surface is rough, so here and there two faces meet at a crease by chance,
//! or a bump has a silhouette of its own. Nobody would draw those scraps. What a designer made is told apart
//! by being sharp or by running in closed loops, and is kept however small it is.

use glam::{DVec3, DVec4};
use rustc_hash::FxHashMap;

use super::adjacency::DisjointSets;
use super::edges::{Bend, Edge};
use crate::geometry::{Bounds, Mesh};

/// A speck is no larger than this share of the connected piece that it lies on.
const SHARE_OF_PIECE: f64 = 0.05;

/// A piece is rough if it has more than one loose crease to this many firm ones.
const LOOSE_WEIGHT: i64 = 4;

/// Makes the gentle creases firm that lie in closed loops, or between such loops. The others are pruned
/// away one by one, from their loose ends.
pub(super) fn firm_up_loops(edges: &mut [Edge]) {
    let mut at_vertex = FxHashMap::<u32, Vec<usize>>::default();
    let mut gentle = Vec::new();
    for (index, edge) in edges.iter_mut().enumerate().filter(|(_, it)| it.bend != Bend::Smooth) {
        edge.ends.iter().for_each(|&end| at_vertex.entry(end).or_default().push(index));
        if edge.bend == Bend::Gentle {
            gentle.push(index);
        }
    }
    let mut is_pruned = vec![false; edges.len()];
    let mut waiting = gentle.clone();
    while let Some(index) = waiting.pop() {
        let others = |end: u32| at_vertex[&end].iter().filter(|&&it| it != index && !is_pruned[it]);
        let [a, b] = edges[index].ends;
        let is_loose = others(a).next().is_none() || others(b).next().is_none();
        if is_loose && !is_pruned[index] && edges[index].bend == Bend::Gentle {
            // Only a neighbour that is now alone at its end can have become loose.
            for end in [a, b] {
                waiting.extend(others(end).next());
            }
            is_pruned[index] = true;
        }
    }
    gentle.into_iter().filter(|&it| !is_pruned[it]).for_each(|it| edges[it].bend = Bend::Firm);
}

/// What a drawing needs to know of one connected piece.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    diagonal: f64,
    /// Nobody designed its creases, so even a sharp one may be a speck.
    is_rough: bool,
}

/// Each connected piece, by its first face.
pub(super) fn pieces(mesh: &Mesh, edges: &[Edge]) -> FxHashMap<u32, Piece> {
    // For each piece, its loose creases less its firm ones.
    let mut looseness = FxHashMap::<u32, i64>::default();
    for edge in edges.iter().filter(|edge| edge.bend != Bend::Smooth) {
        *looseness.entry(mesh.solids().piece[edge.face as usize]).or_default() +=
            if edge.bend == Bend::Gentle { LOOSE_WEIGHT } else { -1 };
    }
    let mut boxes = FxHashMap::default();
    let mut triangles = mesh.triangles.iter();
    for run in mesh.solids().piece.chunk_by(|a, b| a == b) {
        let corners = triangles.by_ref().take(run.len()).flatten().map(|&it| mesh.point(it));
        let bounds = boxes.entry(run[0]).or_insert(Bounds::EMPTY);
        *bounds = [*bounds, Bounds::around(corners)].into_iter().collect();
    }
    let is_rough = |piece| looseness.get(&piece).is_some_and(|&sum| sum > 0);
    boxes
        .into_iter()
        .map(|(piece, bounds)| {
            (piece, Piece { diagonal: bounds.diagonal(), is_rough: is_rough(piece) })
        })
        .collect()
}

/// The ends of the `drawn` edges, less each connected scrap that looks shorter than `longest` from the `eye`, unless
/// it has a firm edge of a piece that is not rough.
pub(super) fn without_specks(
    drawn: &[Edge],
    mesh: &Mesh,
    pieces: &FxHashMap<u32, Piece>,
    eye: DVec4,
    longest: f64,
) -> Vec<[u32; 2]> {
    let (mut scraps, mut first_at_vertex) = (DisjointSets::new(drawn.len()), FxHashMap::default());
    for (index, edge) in (0..).zip(drawn) {
        for end in edge.ends {
            scraps.join(index, *first_at_vertex.entry(end).or_insert(index));
        }
    }
    let scraps = scraps.into_roots();
    let piece_of = |edge: &Edge| pieces[&mesh.solids().piece[edge.face as usize]];
    // A bump's silhouette is long in the direction that one looks, which does not show.
    let toward_eye = (eye.truncate() - mesh.bounds().center() * eye.w).normalize_or(DVec3::Z);
    let (across, up) = toward_eye.any_orthonormal_pair();
    let seen = |vertex| DVec3::new(mesh.point(vertex).dot(across), mesh.point(vertex).dot(up), 0.0);
    let mut facts = vec![(Bounds::EMPTY, false); drawn.len()];
    for (edge, &scrap) in drawn.iter().zip(&scraps) {
        let (bounds, is_designed) = &mut facts[scrap as usize];
        *bounds = [*bounds, Bounds::around(edge.ends.map(seen))].into_iter().collect();
        *is_designed |= edge.bend == Bend::Firm && !piece_of(edge).is_rough;
    }
    let is_kept = |(edge, scrap): &(&Edge, u32)| {
        let (bounds, is_designed) = facts[*scrap as usize];
        is_designed || bounds.diagonal() >= longest.min(SHARE_OF_PIECE * piece_of(edge).diagonal)
    };
    drawn.iter().zip(scraps).filter(is_kept).map(|(edge, _)| edge.ends).collect()
}
