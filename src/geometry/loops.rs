//! A silhouette as closed loops of edges, and triangles that fill them.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

#[derive(Debug)]
pub struct Loops {
    /// Directed, with the faces that count on their left.
    pub rim: Vec<[u32; 2]>,
    filling: OnceLock<Arc<Vec<[u32; 3]>>>,
}

impl Loops {
    pub fn new(rim: Vec<[u32; 2]>) -> Self {
        Self { rim, filling: OnceLock::new() }
    }

    /// Counted with their signs, these cover a point as often as the loops wind around it.
    pub fn filling(&self) -> Arc<Vec<[u32; 3]>> {
        self.filling.get_or_init(|| Arc::new(fill(&self.rim))).clone()
    }
}

/// Fills each loop by cutting off every other corner, again and again. Most triangles are then
/// tiny, where a fan's would all be long.
fn fill(rim: &[[u32; 2]]) -> Vec<[u32; 3]> {
    // For each vertex, the last edge that leaves it; and for each edge, the one before that.
    let mut leaving = FxHashMap::with_capacity_and_hasher(rim.len(), Default::default());
    let earlier: Vec<_> = rim
        .iter()
        .enumerate()
        .map(|(index, edge)| leaving.insert(edge[0], Some(index)).flatten())
        .collect();
    let mut triangles = Vec::with_capacity(rim.len());
    for &[mut vertex, _] in rim {
        let mut corners = Vec::new();
        while let Some(slot) = leaving.get_mut(&vertex)
            && let Some(edge) = *slot
        {
            corners.push(vertex);
            (*slot, vertex) = (earlier[edge], rim[edge][1]);
        }
        while corners.len() > 2 {
            let count = corners.len();
            triangles.extend(
                (1..count)
                    .step_by(2)
                    .map(|i| [corners[i - 1], corners[i], corners[(i + 1) % count]]),
            );
            corners = corners.into_iter().step_by(2).collect();
        }
    }
    triangles
}
