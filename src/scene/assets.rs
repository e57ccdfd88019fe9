use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{Object, Shape, shapes};
use crate::geometry::Mesh;
use crate::model::{Model, Node, Texture};

/// The models and textures that have been read, so that each is read and prepared once.
#[derive(Default)]
pub struct Assets {
    models: HashMap<Source, Arc<Prepared>>,
    textures: HashMap<PathBuf, Arc<Texture>>,
    /// Models that are known by their address, which must therefore stay taken.
    held: Vec<Arc<Model>>,
    files: Vec<PathBuf>,
}

#[derive(PartialEq, Eq, Hash)]
enum Source {
    Shape(Shape),
    File(PathBuf),
    Memory(usize),
}

/// A model whose meshes are ready to draw.
pub(super) struct Prepared {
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

    pub(super) fn note_file(&mut self, path: &Path) {
        self.files.push(path.to_owned());
    }

    pub(super) fn model(&mut self, object: &Object, folder: &Path) -> Result<Arc<Prepared>> {
        let source = match (object.shape, &object.model, &object.geometry) {
            (Some(shape), None, None) => Source::Shape(shape),
            (None, Some(path), None) => Source::File(beside(folder, path)),
            (None, None, Some(model)) => Source::Memory(Arc::as_ptr(model).addr()),
            _ => bail!("give it either a `shape` or a `model`"),
        };
        if let Some(prepared) = self.models.get(&source) {
            return Ok(prepared.clone());
        }
        let prepared = Arc::new(match &source {
            Source::Shape(shape) => Prepared::new(&Model::from(shape.mesh())),
            Source::File(path) => {
                self.note_file(path);
                let model = Model::read(path)?;
                self.files.extend_from_slice(&model.files);
                Prepared::new(&model)
            }
            Source::Memory(_) => {
                let model = object.geometry.as_ref().expect("it was matched above");
                model.validate()?;
                self.held.push(model.clone());
                Prepared::new(model)
            }
        });
        self.models.insert(source, prepared.clone());
        Ok(prepared)
    }

    pub(super) fn texture(&mut self, name: &Path, folder: &Path) -> Result<Arc<Texture>> {
        let path = beside(folder, name);
        if let Some(texture) = self.textures.get(&path) {
            return Ok(texture.clone());
        }
        let texture = Arc::new(match name.to_str().and_then(shapes::pattern) {
            Some(pattern) => pattern,
            None => {
                self.note_file(&path);
                Texture::read(&path)?
            }
        });
        self.textures.insert(path, texture.clone());
        Ok(texture)
    }
}

/// Scenes that were written on Windows separate folders with backslashes.
fn beside(folder: &Path, path: &Path) -> PathBuf {
    let as_written = folder.join(path);
    match path.to_str() {
        Some(text) if !as_written.exists() => folder.join(text.replace('\\', "/")),
        _ => as_written,
    }
}

impl Prepared {
    fn new(model: &Model) -> Self {
        let prepare = |data| (Arc::new(Mesh::new(data)), OnceLock::new());
        Self {
            meshes: model.meshes.par_iter().map(prepare).collect(),
            nodes: model.nodes.clone(),
            warnings: model.warnings.clone(),
        }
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

/// A model of one mesh, at the origin.
impl From<crate::model::MeshData> for Model {
    fn from(mesh: crate::model::MeshData) -> Self {
        let node = Node { name: String::new(), mesh: 0, model_from_mesh: DAffine3::IDENTITY };
        Self { meshes: vec![mesh], nodes: vec![node], ..Self::default() }
    }
}
