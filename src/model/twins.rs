//! Faces that a file holds twice, once in each winding. SketchUp and ShapeNet write a face so in order to give
//! each side its own material. Drawn from both sides, the two would z-fight, so each is made single-sided.
//!
//! Twins may lie in different meshes, and be cut into triangles differently. So they are known by their edges: at
//! a *fold*, a face in the same plane runs along the edge the other way, with its front on the other side.

use std::hash::BuildHasher;

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::{Material, Model, PrimitiveData};

/// Two faces are in one plane, back to back, if the cosine between their normals is below this.
const OPPOSITE: f32 = -0.98;
/// An edge that more faces than this share is no fold of a real model, and would take quadratic time.
const MOST_FACES_AT_EDGE: usize = 16;

pub fn make_single_sided(model: &mut Model) {
    // A mesh that stands in several places may have a twin in only one of them.
    let mut placings = vec![0; model.meshes.len()];
    model.nodes.iter().for_each(|node| placings[node.mesh] += 1);
    let mut candidates = Vec::new();
    for node in model.nodes.iter().filter(|node| placings[node.mesh] == 1) {
        let primitives = model.meshes[node.mesh].primitives.iter().enumerate();
        let two_sided =
            primitives.filter(|(_, it)| it.material.double_sided && !it.triangles.is_empty());
        candidates.extend(two_sided.map(|(index, _)| (node, index)));
    }
    // Twins of one material look alike, whichever wins.
    if candidates.len() < 2 {
        return;
    }
    let faces: Vec<[DVec3; 3]> = candidates
        .par_iter()
        .flat_map_iter(|&(node, index)| {
            let mesh = &model.meshes[node.mesh];
            let place = move |vertex: u32| {
                node.model_from_mesh.transform_point3(mesh.positions[vertex as usize].into())
            };
            let mirrors = node.model_from_mesh.matrix3.determinant() < 0.0;
            mesh.primitives[index]
                .triangles
                .iter()
                .map(move |&[a, b, c]| if mirrors { [a, c, b] } else { [a, b, c] }.map(place))
        })
        .collect();
    let mut has_twin = folds(&faces).into_iter().map(|sides| sides.count_ones() >= 2);

    let candidates: Vec<_> = candidates.iter().map(|(node, index)| (node.mesh, *index)).collect();
    for (mesh, index) in candidates {
        let primitives = &mut model.meshes[mesh].primitives;
        let is_twin = |_: &mut [u32; 3]| has_twin.next() == Some(true);
        let triangles: Vec<_> = primitives[index].triangles.extract_if(.., is_twin).collect();
        if !triangles.is_empty() {
            let material = Material { double_sided: false, ..primitives[index].material.clone() };
            primitives.push(PrimitiveData { triangles, lines: Vec::new(), material });
        }
    }
    for mesh in &mut model.meshes {
        mesh.primitives.retain(|it| !it.triangles.is_empty() || !it.lines.is_empty());
    }
}

/// For each face, a bit for each of its three sides that is a fold. One alone may be the edge of a blade.
fn folds(faces: &[[DVec3; 3]]) -> Vec<u8> {
    // Adding zero turns -0 into 0.
    let hash = |point: DVec3| FxBuildHasher.hash_one((point + 0.0).to_array().map(f64::to_bits));
    // Each side has a key for its two ends in either order, and its number among all the sides.
    let sides_of = |(face, corners): (usize, &[DVec3; 3])| {
        let [a, b, c] = corners.map(hash);
        let key = |from: u64, to: u64| FxBuildHasher.hash_one((from.min(to), from.max(to)));
        [(key(a, b), 3 * face), (key(b, c), 3 * face + 1), (key(c, a), 3 * face + 2)]
    };
    let mut sides = faces.par_iter().enumerate().map(sides_of).collect::<Vec<_>>().into_flattened();
    sides.par_sort_unstable_by_key(|&(key, _)| key);

    let normal = |&[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).normalize_or_zero().as_vec3();
    let normals: Vec<Vec3> = faces.par_iter().map(normal).collect();
    let ends = |side: usize| [side % 3, (side + 1) % 3].map(|corner| faces[side / 3][corner]);
    let mut folds = vec![0; faces.len()];
    for shared in sides.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() <= MOST_FACES_AT_EDGE) {
        for &(_, side) in shared {
            let folds_back = |&(_, other): &(u64, usize)| {
                normals[side / 3].dot(normals[other / 3]) < OPPOSITE
                    && ends(other) == [ends(side)[1], ends(side)[0]]
            };
            folds[side / 3] |= u8::from(shared.iter().any(folds_back)) << (side % 3);
        }
    }
    folds
}
