//! Specks. A scanned or sculpted surface is rough, so here and there two faces meet at a crease by chance,
//! or a bump has a silhouette of its own. Nobody would draw those scraps. What a designer made is told apart
//! by being sharp or by running in closed loops, and is kept however small it is.

use rustc_hash::FxHashMap;

use super::adjacency::DisjointSets;
use super::edges::{Bend, Edge};
use crate::geometry::{Bounds, Mesh};

/// A speck is no larger than this share of the connected piece that it lies on.
const SHARE_OF_PIECE: f64 = 0.05;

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

/// The diagonal of each connected piece, by its first face.
pub(super) fn piece_sizes(mesh: &Mesh) -> FxHashMap<u32, f64> {
    let mut boxes = FxHashMap::default();
    let mut triangles = mesh.triangles.iter();
    for run in mesh.solids().piece.chunk_by(|a, b| a == b) {
        let corners = triangles.by_ref().take(run.len()).flatten().map(|&it| mesh.point(it));
        let bounds = boxes.entry(run[0]).or_insert(Bounds::EMPTY);
        *bounds = [*bounds, Bounds::around(corners)].into_iter().collect();
    }
    boxes.into_iter().map(|(piece, bounds)| (piece, bounds.diagonal())).collect()
}

/// The ends of the `drawn` edges, less each connected scrap that has no firm edge and is shorter than `longest`.
pub(super) fn without_specks(
    drawn: &[Edge],
    mesh: &Mesh,
    piece_sizes: &FxHashMap<u32, f64>,
    longest: f64,
) -> Vec<[u32; 2]> {
    let (mut scraps, mut first_at_vertex) = (DisjointSets::new(drawn.len()), FxHashMap::default());
    for (index, edge) in (0..).zip(drawn) {
        for end in edge.ends {
            scraps.join(index, *first_at_vertex.entry(end).or_insert(index));
        }
    }
    let scraps = scraps.into_roots();
    let mut facts = vec![(Bounds::EMPTY, false); drawn.len()];
    for (edge, &scrap) in drawn.iter().zip(&scraps) {
        let (bounds, is_firm) = &mut facts[scrap as usize];
        *bounds =
            [*bounds, Bounds::around(edge.ends.map(|it| mesh.point(it)))].into_iter().collect();
        *is_firm |= edge.bend == Bend::Firm;
    }
    let is_kept = |(edge, scrap): &(&Edge, u32)| {
        let (bounds, is_firm) = facts[*scrap as usize];
        let piece = || piece_sizes[&mesh.solids().piece[edge.face as usize]];
        is_firm || bounds.diagonal() >= longest || bounds.diagonal() >= SHARE_OF_PIECE * piece()
    };
    drawn.iter().zip(scraps).filter(is_kept).map(|(edge, _)| edge.ends).collect()
}
