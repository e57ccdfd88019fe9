//! The promises that the renderer relies on, checked in one place for every source of models.

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use rayon::prelude::*;

use super::limits::{self, MAX_NODES, MAX_PLACED_PRIMITIVES, MAX_PLACED_TRIANGLES};
use super::text::quote;
use super::{Alpha, MeshData, Model, PrimitiveData};
use crate::error::Error;

impl Model {
    /// Checks that indices are in range, attributes are the right length, numbers are finite and
    /// the model is within the [`limits`]. [`Model::read`] has done so already.
    pub fn validate(&self) -> Result<(), Error> {
        self.check().map_err(Error::bad_input)
    }

    pub(super) fn check(&self) -> Result<()> {
        for (index, mesh) in self.meshes.iter().enumerate() {
            check_mesh(mesh).with_context(|| {
                match self.nodes.iter().find(|n| n.mesh == index) {
                    Some(node) if !node.name.is_empty() => {
                        format!("the mesh of {}", quote(&node.name))
                    }
                    _ => format!("mesh {index}"),
                }
            })?;
        }
        limits::check(self.nodes.len(), MAX_NODES, "placed meshes")?;
        let size = |primitive: &PrimitiveData| {
            primitive.triangles.len() + primitive.lines.len() + primitive.points.len()
        };
        let sizes: Vec<usize> =
            self.meshes.iter().map(|mesh| mesh.primitives.iter().map(size).sum()).collect();
        let (mut primitives, mut triangles) = (0, 0);
        for (index, node) in self.nodes.iter().enumerate() {
            let label = || format!("node {index} {}", quote(&node.name));
            let Some(mesh) = self.meshes.get(node.mesh) else {
                bail!("{} places mesh {}, but there are {}", label(), node.mesh, sizes.len());
            };
            // The GPU multiplies in `f32`, so a larger factor is as bad as an infinite one.
            let transform = node.model_from_mesh.to_cols_array();
            ensure!(
                transform.iter().all(|&number| (number as f32).is_finite()),
                "{} has a transform that is not finite; correct it",
                label()
            );
            primitives += mesh.primitives.len();
            triangles += sizes[node.mesh];
        }
        limits::check(primitives, MAX_PLACED_PRIMITIVES, "placed primitives")?;
        limits::check(triangles, MAX_PLACED_TRIANGLES, "placed triangles")
    }
}

fn check_mesh(mesh: &MeshData) -> Result<()> {
    let vertices = mesh.positions.len();
    check_attribute("position", &mesh.positions, vertices)?;
    check_attribute("normal", &mesh.normals, vertices)?;
    check_attribute("texture coordinate", &mesh.uvs, vertices)?;
    check_attribute("colour", &mesh.colors, vertices)?;
    check_attribute("radius value", &mesh.radii, vertices)?;
    ensure!(mesh.radii.iter().all(|&it| it >= 0.0), "a radius is negative; give 0 or more");
    for (index, primitive) in mesh.primitives.iter().enumerate() {
        check_primitive(primitive, vertices).with_context(|| format!("primitive {index}"))?;
    }
    Ok(())
}

fn check_attribute<T: Pod>(name: &str, values: &[T], vertices: usize) -> Result<()> {
    let count = values.len();
    ensure!(
        count == 0 || count == vertices,
        "{count} {name}s for {vertices} vertices; give one for each, or none"
    );
    if !all_finite(values) {
        let numbers: &[f32] = bytemuck::cast_slice(values);
        let finite = numbers.iter().take_while(|number| number.is_finite()).count();
        let vertex = finite * size_of::<f32>() / size_of::<T>();
        bail!("the {name} of vertex {vertex} is not finite; correct or remove that vertex");
    }
    Ok(())
}

fn check_primitive(primitive: &PrimitiveData, vertices: usize) -> Result<()> {
    check_indices(primitive.triangles.as_flattened(), vertices)?;
    check_indices(primitive.lines.as_flattened(), vertices)?;
    check_indices(&primitive.points, vertices)?;
    let material = &primitive.material;
    ensure!(
        material.color.is_finite() && material.emission.is_finite(),
        "the material's colour is not finite; correct it"
    );
    if let Alpha::Mask(cutoff) = material.alpha {
        ensure!(cutoff.is_finite(), "the material's alpha cutoff is not finite; correct it");
    }
    for texture in material.texture.iter().chain(&material.emission_texture) {
        ensure!(!texture.image.is_empty(), "the texture has no texels; leave it out");
    }
    Ok(())
}

pub(super) fn check_indices(indices: &[u32], vertices: usize) -> Result<()> {
    let limit = u32::try_from(vertices).unwrap_or(u32::MAX);
    if !all(indices, |index| index < limit) {
        let index = indices.iter().max().unwrap_or(&0);
        bail!("index {index} is out of range for {vertices} vertices; correct it or export again");
    }
    Ok(())
}

/// Whether vectors of `f32` are all finite.
pub(super) fn all_finite<T: Pod>(vectors: &[T]) -> bool {
    all(bytemuck::cast_slice(vectors), f32::is_finite)
}

/// A piece has no early exit, so the compiler can test several numbers at once.
fn all<T: Copy + Sync>(numbers: &[T], test: impl Fn(T) -> bool + Sync) -> bool {
    numbers.par_chunks(1 << 18).all(|piece| piece.iter().fold(true, |all, &n| all & test(n)))
}
