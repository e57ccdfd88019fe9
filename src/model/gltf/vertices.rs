//! The vertices of a primitive, in their default pose.

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;
use glam::{Affine2, Vec3};
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked::Valid;

use super::accessor::Accessor;
use super::material::UvMapping;
use super::skin::{Influences, Skin};
use super::{File, draco};
use crate::model::source::EXPORT_AGAIN;
use crate::model::{MeshData, validate};

/// All that decides a primitive's vertices, as accessor indices. Equal sets are read once.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct VertexSet {
    pub positions: usize,
    pub normals: Option<usize>,
    pub uvs: Option<usize>,
    pub colors: Option<usize>,
    mapping: UvMapping,
    /// Joints and weights, for each four influences.
    influences: Vec<[usize; 2]>,
    /// Position and normal offsets, for each morph target.
    targets: Vec<[Option<usize>; 2]>,
    pub draco: Option<draco::Compressed>,
}

/// What a node does to the shape of its mesh.
#[derive(Clone, Copy)]
pub struct Pose<'a> {
    pub skin: Option<&'a Skin>,
    /// One for each morph target.
    pub weights: &'a [f32],
}

pub fn has_joints(primitive: &Primitive) -> bool {
    primitive.attributes.contains_key(&Valid(Semantic::Joints(0)))
}

impl VertexSet {
    /// `None` for a primitive with no positions.
    pub fn of(primitive: &Primitive, mapping: UvMapping) -> Result<Option<Self>> {
        let find = |semantic| primitive.attributes.get(&Valid(semantic)).map(|index| index.value());
        let Some(positions) = find(Semantic::Positions) else { return Ok(None) };
        let influence = |set| Some([find(Semantic::Joints(set))?, find(Semantic::Weights(set))?]);
        let targets = primitive.targets.iter().flatten();
        Ok(Some(Self {
            positions,
            normals: find(Semantic::Normals),
            uvs: find(Semantic::TexCoords(mapping.set)),
            colors: find(Semantic::Colors(0)),
            mapping,
            influences: (0..).map_while(influence).collect(),
            targets: targets.map(|t| [t.positions, t.normals].map(|i| Some(i?.value()))).collect(),
            draco: draco::Compressed::of(primitive)?,
        }))
    }

    /// The bytes that a vertex takes in each of positions, normals, uvs and colours.
    pub fn sizes(&self) -> [usize; 4] {
        let size = |accessor: Option<usize>, bytes| accessor.map_or(0, |_| bytes);
        [12, size(self.normals, 12), size(self.uvs, 8), size(self.colors, 16)]
    }

    /// Reads the attributes into a mesh with no primitives.
    pub fn read(&self, attributes: &Attributes, pose: Pose) -> Result<MeshData> {
        let uv_name = format!("TEXCOORD_{}", self.mapping.set);
        let mut mesh = MeshData {
            positions: attributes.read("POSITION", Some(self.positions), 3)?,
            normals: attributes.read("NORMAL", self.normals, 3)?,
            uvs: attributes.read(&uv_name, self.uvs, 2)?,
            colors: attributes.read("COLOR_0", self.colors, 3)?,
            ..MeshData::default()
        };
        let transform = self.mapping.transform();
        if transform != Affine2::IDENTITY {
            mesh.uvs.iter_mut().for_each(|uv| *uv = transform.transform_point2(*uv));
        }
        for (target, &weight) in self.targets.iter().zip(pose.weights).filter(|(_, w)| **w != 0.0) {
            for (values, &offsets) in
                [&mut mesh.positions, &mut mesh.normals].into_iter().zip(target)
            {
                let offsets: Vec<Vec3> = attributes.read("morph target", offsets, 3)?;
                values
                    .iter_mut()
                    .zip(offsets)
                    .for_each(|(value, offset)| *value += offset * weight);
            }
        }
        if let Some(skin) = pose.skin {
            let read = |(set, &[joints, weights]): (usize, &[usize; 2])| {
                Ok(Influences {
                    joints: attributes.read(&format!("JOINTS_{set}"), Some(joints), 4)?,
                    weights: attributes.read(&format!("WEIGHTS_{set}"), Some(weights), 4)?,
                })
            };
            attributes
                .file
                .source
                .budget
                .spend(self.influences.len() * mesh.positions.len(), 32)?;
            let influences = self.influences.iter().enumerate().map(read);
            skin.bend(&mut mesh, &influences.collect::<Result<Vec<_>>>()?)?;
        }
        // Exporters write NaN for a face of no area. Zero has it computed instead.
        if !validate::all_finite(&mesh.normals) {
            mesh.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        }
        Ok(mesh)
    }
}

/// Where a vertex set's attributes come from, and which of their elements are wanted.
pub struct Attributes<'a> {
    pub file: &'a File<'a>,
    pub draco: Option<&'a draco::Decoded<'a>>,
    /// How many elements each must have.
    pub count: usize,
    pub picks: Option<&'a [u32]>,
}

impl Attributes<'_> {
    /// Empty if there is no accessor.
    fn read<T: Pod>(&self, name: &str, index: Option<usize>, width: usize) -> Result<Vec<T>> {
        let Some(index) = index else { return Ok(Vec::new()) };
        let read = || {
            let decoded = self.draco.map_or(Ok(None), |d| d.attribute(name, index, self.file))?;
            let accessor = decoded.map_or_else(|| Accessor::open(self.file, index), Ok)?;
            let (has, needs) = (accessor.count, self.count);
            ensure!(has == needs, "it has {has} elements for {needs} vertices; {EXPORT_AGAIN}");
            Ok(accessor.at_least(width)?.vectors(self.picks))
        };
        read().with_context(|| name.to_owned())
    }
}
