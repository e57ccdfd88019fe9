//! Primitives compressed with `KHR_draco_mesh_compression`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};
use gltf::json::mesh::Primitive;
use serde::Deserialize;

use super::File;
use super::accessor::Accessor;
use crate::model::source::EXPORT_AGAIN;

pub const EXTENSION: &str = "KHR_draco_mesh_compression";

#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
pub struct Compressed {
    buffer_view: usize,
    /// Draco's own id for each of glTF's attribute names.
    attributes: BTreeMap<String, u32>,
}

pub struct Decoded<'a> {
    ids: &'a BTreeMap<String, u32>,
    mesh: Mesh,
}

impl Compressed {
    /// How the primitive is compressed, if it is.
    pub fn of(primitive: &Primitive) -> Result<Option<Self>> {
        let extension = primitive.extensions.as_ref().and_then(|all| all.others.get(EXTENSION));
        Ok(extension.map(Self::deserialize).transpose()?)
    }

    /// `elements` is how many vertices and indices the JSON declares, which the budget has allowed.
    pub fn decode(&self, file: &File, elements: usize) -> Result<Decoded<'_>> {
        // Draco splits vertices at seams, so it can honestly hold more than was declared.
        let most = 2 * elements as u64 + 65_536;
        let limits = DecodeLimits::default()
            .with_max_points(most)
            .with_max_faces(most)
            .with_max_decoded_bytes((most * 256).min(1 << 30));
        let mut stream = DecoderBuffer::new(file.view(self.buffer_view)?).with_limits(limits);
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut stream, &mut mesh)
            .map_err(|error| anyhow!("its Draco data is damaged ({error}); {EXPORT_AGAIN}"))?;
        Ok(Decoded { ids: &self.attributes, mesh })
    }
}

impl Decoded<'_> {
    pub fn vertices(&self) -> usize {
        self.mesh.num_points()
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().as_flattened().iter().map(|point| point.0).collect()
    }

    /// The attribute `name`, if it was compressed. The accessor `index` says what its numbers mean.
    pub fn attribute(
        &self,
        name: &str,
        index: usize,
        file: &File,
    ) -> Result<Option<Accessor<'static>>> {
        let Some(&id) = self.ids.get(name) else { return Ok(None) };
        let attribute = self.mesh.attribute_by_unique_id(id);
        let attribute =
            attribute.with_context(|| format!("its Draco data lacks {name}; {EXPORT_AGAIN}"))?;
        let values = |width| attribute.read_f32s(self.vertices(), width);
        let is_integer = attribute.data_type() != DataType::Float32;
        Accessor::decoded(file, index, is_integer, values).map(Some)
    }
}
