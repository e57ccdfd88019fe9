//! Models as their files describe them, and a reader for each format.

mod color;
mod gltf;
pub mod limits;
mod obj;
mod origin;
mod ply;
mod polygon;
mod source;
mod stl;
mod text;
mod texture;
mod validate;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};

use source::Source;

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

/// Vertices, and the primitives that share them. Each attribute is empty or as long as `positions`.
#[derive(Clone, Debug, Default)]
pub struct MeshData {
    /// All finite.
    pub positions: Vec<Vec3>,
    /// Left empty or zero, they are computed, with hard edges kept.
    pub normals: Vec<Vec3>,
    /// (0, 0) is the top left of a texture.
    pub uvs: Vec<Vec2>,
    /// Linear RGBA, which multiplies the material's colour.
    pub colors: Vec<Vec4>,
    /// One for each material.
    pub primitives: Vec<PrimitiveData>,
}

/// The triangles and loose lines of one material.
#[derive(Clone, Debug, Default)]
pub struct PrimitiveData {
    /// Counter-clockwise from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Lines that belong to no triangle.
    pub lines: Vec<[u32; 2]>,
    /// How they look.
    pub material: Material,
}

/// How a surface looks.
#[derive(Clone, Debug)]
pub struct Material {
    /// Linear RGBA.
    pub color: Vec4,
    /// Multiplies `color`.
    pub texture: Option<Arc<Texture>>,
    /// What alpha means.
    pub alpha: Alpha,
    /// False hides back faces. Only glTF asks for that.
    pub double_sided: bool,
    /// True shows exactly the colour, whatever the lights.
    pub unlit: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            color: Vec4::new(0.6, 0.6, 0.6, 1.0),
            texture: None,
            alpha: Alpha::Opaque,
            double_sided: true,
            unlit: false,
        }
    }
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// Nothing.
    Opaque,
    /// The surface has a hole wherever alpha is below this.
    Mask(f32),
    /// The surface is translucent.
    Blend,
}

/// An sRGB image, and how it continues past its edges.
#[derive(Debug)]
pub struct Texture {
    /// Row 0 is the top.
    pub image: image::RgbaImage,
    /// Along u, then v.
    pub wrap: [Wrap; 2],
}

/// How a texture continues past an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// It starts again.
    Repeat,
    /// It runs backwards.
    Mirror,
    /// Its last texel goes on.
    Clamp,
}

impl Texture {
    /// Reads an image file, which repeats in both directions.
    pub fn read(path: &Path) -> Result<Self> {
        let image = texture::read(path, &Source::new(path));
        let image = image.map_err(|error| anyhow!("{}: {error:#}", path.display()))?;
        Ok(Self { image, wrap: [Wrap::Repeat; 2] })
    }
}

impl Model {
    /// Reads a glTF, GLB, OBJ, STL or PLY file. Errors and warnings start with its path.
    pub fn read(path: &Path) -> Result<Self> {
        read(path).map_err(|error| anyhow!("{}: {error:#}", path.display()))
    }

    /// Whether the file's extension, in any case, is that of a model.
    pub fn is_model_file(path: &Path) -> bool {
        reader_for(path).is_some()
    }

    /// Adds a mesh that stands once, with its own origin at `origin`.
    fn place(&mut self, name: &str, mesh: MeshData, origin: DVec3) {
        let model_from_mesh = DAffine3::from_translation(origin);
        self.nodes.push(Node { name: name.into(), mesh: self.meshes.len(), model_from_mesh });
        self.meshes.push(mesh);
    }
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
    let model = reader(&bytes, &source)?;
    let (files, warnings) = source.finish();
    ensure!(
        !model.nodes.is_empty(),
        "nothing to draw{}; export a mesh with faces or lines",
        if warnings.is_empty() { String::new() } else { format!(" ({})", warnings.join("; ")) }
    );
    model.validate()?;
    let warnings =
        warnings.iter().map(|warning| format!("{}: {warning}", path.display())).collect();
    Ok(Model { files, warnings, ..model })
}
