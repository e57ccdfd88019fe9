//! Numbers that are not finite, as depth cameras and marching cubes leave them. Each costs only the faces
//! or the attribute that it spoils, with a warning, and the rest of the model is drawn.

use glam::{Vec2, Vec3, Vec4};

use super::source::Source;
use super::text::quote;
use super::validate::all_finite;
use super::{MeshData, Model};

pub fn repair(model: &mut Model, source: &Source) {
    let mut is_emptied = vec![false; model.meshes.len()];
    for (index, mesh) in model.meshes.iter_mut().enumerate() {
        let warn = |first: usize, what: &str, outcome: &str| {
            let node = model.nodes.iter().find(|node| node.mesh == index && !node.name.is_empty());
            let mesh = node.map_or(format!("mesh {index}"), |node| quote(&node.name));
            source
                .warn(format!("{mesh}: the {what} of vertex {first} is not finite, so {outcome}"));
        };
        if let Some(first) = drop_bad_vertices(mesh) {
            warn(first, "position", "what is drawn at such vertices is left out");
            is_emptied[index] = mesh.primitives.is_empty();
        }
        if let Some(first) = replace_bad(&mut mesh.uvs, Vec2::ZERO) {
            warn(first, "texture coordinate", "0 stands for all such");
        }
        if let Some(first) = replace_bad(&mut mesh.colors, Vec4::ONE) {
            warn(first, "colour", "white stands for all such");
        }
    }
    model.nodes.retain(|node| !is_emptied[node.mesh]);
}

/// Returns the first vertex whose position was not finite.
fn drop_bad_vertices(mesh: &mut MeshData) -> Option<usize> {
    let MeshData { positions, primitives, .. } = mesh;
    if all_finite(positions) {
        return None;
    }
    // An index that is out of range stays, for validation to refuse.
    let is_good = |vertex: &u32| positions.get(*vertex as usize).is_none_or(|it| it.is_finite());
    for primitive in primitives.iter_mut() {
        primitive.triangles.retain(|triangle| triangle.iter().all(is_good));
        primitive.lines.retain(|line| line.iter().all(is_good));
        primitive.points.retain(is_good);
    }
    primitives.retain(|it| !it.is_empty());
    // The unused vertices move onto a good one, where they widen no bounding box.
    let good = positions.iter().copied().find(|it| it.is_finite()).unwrap_or(Vec3::ZERO);
    replace_bad(positions, good)
}

/// Returns the index of the first vector that was replaced.
fn replace_bad<T: bytemuck::Pod>(vectors: &mut [T], replacement: T) -> Option<usize> {
    if all_finite(vectors) {
        return None;
    }
    let is_bad = |vector: &T| {
        !bytemuck::cast_slice::<T, f32>(std::slice::from_ref(vector))
            .iter()
            .all(|it| it.is_finite())
    };
    let first = vectors.iter().position(is_bad);
    vectors.iter_mut().filter(|vector| is_bad(vector)).for_each(|vector| *vector = replacement);
    first
}
