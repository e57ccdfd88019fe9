//! Assets: the models and textures that objects name. Reading one and preparing its meshes is slow and
//! is done once. Placing it reads no file, and so can be done again when an object moves (`posed.rs`).

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{Object, Shape, shapes};
use crate::error::{Error, Result};
use crate::geometry::{Mesh, MeshData, Texture, largest_scale};
use crate::model::{Model, Node, find_file, make_single_sided};

/// The models and textures that have been read. Scenes that are built with the same `Assets` share
/// their meshes, and a [`Renderer`](crate::Renderer) uploads each mesh once for all of them.
#[derive(Default)]
pub struct Assets {
    models: HashMap<(Source, Preparation), Arc<ModelAsset>>,
    textures: HashMap<PathBuf, Arc<Texture>>,
    /// Models that are known by their address, which must therefore stay taken.
    held: Vec<Arc<Model>>,
    files: Vec<PathBuf>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Source {
    Shape(Shape),
    File(PathBuf),
    /// The address of a model that a program made.
    Memory(usize),
}

/// The keys of an object that change how its model's meshes are prepared.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Preparation {
    /// The bits of `point_size`.
    point_size: Option<u32>,
    /// The object makes a model translucent, so a face that is there twice would be blended twice.
    is_seen_through: bool,
}

/// The assets of one object.
pub(super) struct Loaded {
    pub model: Arc<ModelAsset>,
    /// If the object names one. A texture that cannot be read only costs a warning.
    pub texture: Option<Result<Arc<Texture>>>,
}

/// A model whose meshes are ready to draw.
#[derive(Debug)]
pub(super) struct ModelAsset {
    /// Each with its mirror image, if that has been needed.
    meshes: Vec<(Arc<Mesh>, OnceLock<Arc<Mesh>>)>,
    pub nodes: Vec<Node>,
    pub warnings: Vec<String>,
}

impl Assets {
    /// Every file that has been read, or that was looked for.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Shares all that `other` holds.
    pub fn extend(&mut self, other: &Self) {
        self.models.extend(other.models.clone());
        self.textures.extend(other.textures.clone());
        self.held.extend_from_slice(&other.held);
        self.files.extend_from_slice(&other.files);
    }

    pub(super) fn note_file(&mut self, path: &Path) {
        self.files.push(path.to_owned());
    }

    /// The object's paths are relative to `folder`.
    pub(super) fn load(&mut self, object: &Object, folder: &Path) -> Result<Loaded> {
        let model = self.model(object, folder)?;
        Ok(Loaded {
            model,
            texture: object.texture.as_ref().map(|name| self.texture(name, folder)),
        })
    }

    fn model(&mut self, object: &Object, folder: &Path) -> Result<Arc<ModelAsset>> {
        let source = match (object.shape, &object.model, &object.geometry) {
            (Some(shape), None, None) => Source::Shape(shape),
            (None, Some(path), None) => Source::File(find_file(folder, path)),
            (None, None, Some(model)) => Source::Memory(Arc::as_ptr(model).addr()),
            _ => return Err(Error::bad_input("give it either a `shape` or a `model`")),
        };
        let preparation = match source {
            Source::Shape(_) => Preparation::default(),
            _ => Preparation {
                point_size: object.point_size.map(f32::to_bits),
                is_seen_through: object.color.is_some_and(|color| !color.is_opaque()),
            },
        };
        let key = (source, preparation);
        if let Some(asset) = self.models.get(&key) {
            return Ok(asset.clone());
        }
        let asset = Arc::new(match &key.0 {
            Source::Shape(shape) => ModelAsset::new(&Model::from(shape.mesh()), preparation),
            Source::File(path) => {
                self.note_file(path);
                let model = Model::read(path)?;
                self.files.extend_from_slice(&model.files);
                ModelAsset::new(&model, preparation)
            }
            Source::Memory(_) => {
                let model = object.geometry.as_ref().expect("it was matched above");
                model.validate()?;
                self.held.push(model.clone());
                ModelAsset::new(model, preparation)
            }
        });
        self.models.insert(key, asset.clone());
        Ok(asset)
    }

    fn texture(&mut self, name: &Path, folder: &Path) -> Result<Arc<Texture>> {
        let path = find_file(folder, name);
        if let Some(asset) = self.textures.get(&path) {
            return Ok(asset.clone());
        }
        let texture = match name.to_str().and_then(shapes::pattern) {
            Some(pattern) => pattern,
            None => {
                self.note_file(&path);
                Texture::read(&path)?
            }
        };
        let asset = Arc::new(texture);
        self.textures.insert(path, asset.clone());
        Ok(asset)
    }
}

impl ModelAsset {
    fn new(model: &Model, preparation: Preparation) -> Self {
        let mut model = Cow::Borrowed(model);
        if preparation.is_seen_through {
            make_single_sided(model.to_mut());
        }
        let point_size = preparation.point_size.map(f32::from_bits);
        let prepare = |(index, data): (usize, &MeshData)| {
            let has_points = data.primitives.iter().any(|it| !it.points.is_empty());
            let mesh = match point_size.filter(|_| has_points) {
                Some(size) => {
                    // The size is in the model's units, and a node may scale its mesh.
                    let node = model.nodes.iter().find(|node| node.mesh == index);
                    let scale = node.map_or(1.0, |node| largest_scale(&node.model_from_mesh));
                    let radius = size / 2.0 / (scale as f32).max(1e-15);
                    Mesh::new(&MeshData {
                        radii: vec![radius; data.positions.len()],
                        ..data.clone()
                    })
                }
                None => Mesh::new(data),
            };
            (Arc::new(mesh), OnceLock::new())
        };
        Self {
            meshes: model.meshes.par_iter().enumerate().map(prepare).collect(),
            nodes: model.nodes.clone(),
            warnings: model.warnings.clone(),
        }
    }

    /// The triangles of a node's mesh.
    pub fn triangles(&self, node: &Node) -> usize {
        self.meshes[node.mesh].0.triangles.len()
    }

    /// A node's mesh and transform. A transform that mirrors would turn every face over, so the
    /// mesh is mirrored in its place. After that, winding depends on the view alone.
    pub fn place(&self, node: &Node, world_from_model: &DAffine3) -> (Arc<Mesh>, DAffine3) {
        let (mesh, mirrored) = &self.meshes[node.mesh];
        let world_from_mesh = world_from_model * node.model_from_mesh;
        if world_from_mesh.matrix3.determinant() >= 0.0 {
            return (mesh.clone(), world_from_mesh);
        }
        let flip = DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0));
        (mirrored.get_or_init(|| Arc::new(mesh.mirrored())).clone(), world_from_mesh * flip)
    }
}
