//! Seams: edges that look like borders only because of T-junctions. One face has a long edge where its
//! neighbours have several short ones, so no two of them share both ends.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::{Edge, Mesh};

/// Two edges are in line if the sine of their angle is below this. Files round their vertices.
const IN_LINE: f64 = 1e-3;
/// A vertex with more borders than this is no T-junction, and would take quadratic time.
const MOST_BORDERS_AT_VERTEX: usize = 16;

/// For each border that other borders run along from end to end: its index in `edges`, and their faces.
pub fn seams(mesh: &Mesh, edges: &[Edge]) -> Vec<(usize, Vec<u32>)> {
    // The borders that leave each vertex, and those that arrive there.
    let mut at = FxHashMap::<u32, [Vec<usize>; 2]>::default();
    for (index, edge) in edges.iter().enumerate().filter(|(_, edge)| edge.face == edge.other) {
        for (end, vertex) in edge.ends.into_iter().enumerate() {
            let listed = &mut at.entry(vertex).or_default()[end];
            listed.extend((listed.len() < MOST_BORDERS_AT_VERTEX).then_some(index));
        }
    }
    // The border that has this `end` at a vertex, and runs from there along a direction.
    let border_from = |vertex: u32, end: usize, along: DVec3| {
        at[&vertex][end].iter().copied().find(|&index| {
            let way =
                (mesh.point(edges[index].ends[1 - end]) - mesh.point(vertex)).normalize_or_zero();
            way.dot(along) > 0.0 && way.cross(along).length() < IN_LINE
        })
    };

    let mut beside = FxHashMap::<usize, (f64, Vec<u32>)>::default();
    let length =
        |index: usize| mesh.point(edges[index].ends[0]).distance(mesh.point(edges[index].ends[1]));
    for (&start, [leaving, _]) in &at {
        for &first in leaving {
            // The two sides of a seam run opposite ways. Follow both from a vertex that they share.
            let origin = mesh.point(start);
            let along = (mesh.point(edges[first].ends[1]) - origin).normalize_or_zero();
            let (mut pair, mut reached) = ([Some(first), border_from(start, 1, along)], 0.0);
            while let [Some(forward), Some(backward)] = pair {
                let far_ends = [edges[forward].ends[1], edges[backward].ends[0]];
                let distances = far_ends.map(|end| (mesh.point(end) - origin).dot(along));
                let nearer = usize::from(distances[1] < distances[0]);
                for (own, other) in [(forward, backward), (backward, forward)] {
                    let (covered, faces) = beside.entry(own).or_default();
                    *covered += distances[nearer] - reached;
                    faces.push(edges[other].face);
                }
                if far_ends[0] == far_ends[1] {
                    break;
                }
                (pair[nearer], reached) =
                    (border_from(far_ends[nearer], nearer, along), distances[nearer]);
            }
        }
    }
    let whole = beside.into_iter().filter(|(index, (covered, _))| *covered > 0.99 * length(*index));
    whole.map(|(index, (_, faces))| (index, faces)).collect()
}
