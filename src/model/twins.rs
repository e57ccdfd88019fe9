//! Faces that a file holds twice, once in each winding. SketchUp and ShapeNet write a face so in order to give
//! each side its own material. Drawn from both sides, the two would z-fight, or be blended twice if they are
//! translucent. So each is made single-sided.

use glam::DVec3;

use super::{Alpha, Material, Model, PrimitiveData};
use crate::geometry::topology::twins;

/// Whether the twins of a model would show. Those of one opaque material look alike, whichever wins, and a
/// large scan is spared the search.
pub fn would_show(model: &Model) -> bool {
    let materials = || model.meshes.iter().flat_map(|it| &it.primitives).map(|it| &it.material);
    materials().count() > 1 || materials().any(|material| material.alpha == Alpha::Blend)
}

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
    if candidates.is_empty() {
        return;
    }
    // Twins may lie in different meshes, so all are put into one space, around a point that is near them.
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    let origin = candidates[0].0.model_from_mesh.translation;
    for of_node in candidates.chunk_by(|a, b| a.0.mesh == b.0.mesh) {
        let (node, first) = (of_node[0].0, positions.len() as u32);
        let (mesh, mirrors) =
            (&model.meshes[node.mesh], node.model_from_mesh.matrix3.determinant() < 0.0);
        let place = |position: DVec3| node.model_from_mesh.transform_point3(position) - origin;
        positions.extend(mesh.positions.iter().map(|it| place(it.as_dvec3()).as_vec3()));
        let own = of_node.iter().flat_map(|&(_, index)| &mesh.primitives[index].triangles);
        let wound = own.map(|&[a, b, c]| if mirrors { [a, c, b] } else { [a, b, c] });
        triangles.extend(wound.map(|triangle| triangle.map(|vertex| first + vertex)));
    }
    let mut has_twin = twins(&positions, &triangles).into_iter();
    let candidates: Vec<_> = candidates.iter().map(|(node, index)| (node.mesh, *index)).collect();
    for (mesh, index) in candidates {
        let primitives = &mut model.meshes[mesh].primitives;
        let is_twin = |_: &mut [u32; 3]| has_twin.next() == Some(true);
        let triangles: Vec<_> = primitives[index].triangles.extract_if(.., is_twin).collect();
        if !triangles.is_empty() {
            let material = Material { double_sided: false, ..primitives[index].material.clone() };
            primitives.push(PrimitiveData { triangles, material, ..Default::default() });
        }
    }
    for mesh in &mut model.meshes {
        mesh.primitives.retain(|it| !it.is_empty());
    }
}
