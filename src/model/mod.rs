//! Models as their files describe them, and a reader for each format.

mod color;
mod gltf;
pub mod limits;
mod obj;
mod origin;
mod ply;
mod polygon;
mod repair;
mod source;
mod stl;
mod text;
mod texture;
mod twins;
mod validate;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DVec3};

use crate::error::Error;
pub use crate::geometry::{
    Alpha, Filter, Material, MeshData, PrimitiveData, Sampler, Texture, Wrap,
};
use source::Source;
pub(crate) use source::find_file;
pub(crate) use twins::make_single_sided;

/// Meshes, and the places where they stand.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// Each mesh once, however often it is placed.
    pub meshes: Vec<MeshData>,
    /// The placed meshes, in file order.
    pub nodes: Vec<Node>,
    /// What the file holds that cannot be drawn, and what it names that is missing.
    pub warnings: Vec<String>,
    /// Every file that was read, the model's own first, so that a window can watch them.
    pub files: Vec<PathBuf>,
}

/// One placed mesh.
#[derive(Clone, Debug)]
pub struct Node {
    /// The name in the file. It may be empty.
    pub name: String,
    /// An index into [`Model::meshes`].
    pub mesh: usize,
    /// Readers subtract a far-off mesh's centre before they round to `f32`, and add it here.
    pub model_from_mesh: DAffine3,
}

impl Texture {
    /// Reads an image file, which repeats in both directions.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let image = texture::read(path, &Source::new(path));
        image.map(Self::new).map_err(|error| in_file(path, error))
    }
}

impl Model {
    /// Reads a glTF, GLB, OBJ, STL or PLY file. Errors and warnings start with its path.
    pub fn read(path: &Path) -> Result<Self, Error> {
        read(path).map_err(|error| in_file(path, error))
    }

    /// Whether the file's extension, in any case, is that of a model.
    pub fn is_model_file(path: &Path) -> bool {
        reader_for(path).is_some()
    }

    /// A model of one mesh, whose positions are these. They keep their detail however far from the origin they lie.
    pub fn with_positions(positions: &[DVec3], mesh: MeshData) -> Self {
        let (mut model, (positions, origin)) =
            (Self::default(), origin::recentre(positions.iter().copied()));
        model.place("", MeshData { positions, ..mesh }, origin);
        model
    }

    /// Adds a mesh that stands once, with its own origin at `origin`.
    fn place(&mut self, name: &str, mesh: MeshData, origin: DVec3) {
        let model_from_mesh = DAffine3::from_translation(origin);
        self.nodes.push(Node { name: name.into(), mesh: self.meshes.len(), model_from_mesh });
        self.meshes.push(mesh);
    }
}

/// A model of one mesh, at the origin.
impl From<MeshData> for Model {
    fn from(mesh: MeshData) -> Self {
        let node = Node { name: String::new(), mesh: 0, model_from_mesh: DAffine3::IDENTITY };
        Self { meshes: vec![mesh], nodes: vec![node], ..Self::default() }
    }
}

fn in_file(path: &Path, error: anyhow::Error) -> Error {
    Error::bad_input(error.context(path.display().to_string()))
}

type Reader = fn(&[u8], &Source) -> Result<Model>;

fn reader_for(path: &Path) -> Option<Reader> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "gltf" | "glb" => Some(gltf::read),
        "obj" => Some(obj::read),
        "ply" => Some(ply::read),
        "stl" => Some(stl::read),
        _ => None,
    }
}

fn read(path: &Path) -> Result<Model> {
    let reader = reader_for(path).context(
        "not a kind of model that can be read; convert it to glTF, GLB, OBJ, STL or PLY",
    )?;
    let source = Source::new(path);
    let bytes = source.read(path)?;
    ensure!(!bytes.is_empty(), "the file is empty; {}", source::EXPORT_AGAIN);
    ensure!(
        !bytes.starts_with(b"version https://git-lfs"),
        "this is a Git LFS pointer, not the model; run `git lfs pull`"
    );
    let mut model = reader(&bytes, &source)?;
    repair::repair(&mut model, &source);
    let (files, warnings) = source.finish();
    ensure!(
        !model.nodes.is_empty(),
        "nothing to draw{}; export a mesh with faces, lines or points",
        if warnings.is_empty() { String::new() } else { format!(" ({})", warnings.join("; ")) }
    );
    model.check()?;
    if twins::would_show(&model) {
        twins::make_single_sided(&mut model);
    }
    let warnings =
        warnings.iter().map(|warning| format!("{}: {warning}", path.display())).collect();
    Ok(Model { files, warnings, ..model })
}
