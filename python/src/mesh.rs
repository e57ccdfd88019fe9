//! `zstencil.Mesh`: a model made of arrays.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use zstencil::glam::{DVec2, DVec3, Vec4};
use zstencil::model::{Alpha, Material, MeshData, Model, PrimitiveData, Texture};
use zstencil::scene::{Assets, Description, Object, Rgba};

use crate::arrays::Argument;
use crate::threads::Threads;
use crate::{raised, require};

/// Triangles, or with no faces a point cloud, that can be an object's "model". The arrays are copied.
#[pyclass(frozen, module = "zstencil")]
pub struct Mesh {
    pub model: Arc<Model>,
    /// The model, ready to draw. Every scene that has the mesh shares this.
    pub prepared: Assets,
}

#[pymethods]
impl Mesh {
    #[new]
    #[pyo3(signature = (vertices, faces=None, *, normals=None, colors=None, uv=None, texture=None))]
    fn new(
        vertices: &Bound<PyAny>,
        faces: Option<&Bound<PyAny>>,
        normals: Option<&Bound<PyAny>>,
        colors: Option<&Bound<PyAny>>,
        uv: Option<&Bound<PyAny>>,
        texture: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let positions = Vec::from_iter(
            Argument::new("vertices", vertices)?.rows(None)?.into_iter().map(DVec3::from),
        );
        let (count, mut mesh) = (positions.len(), MeshData::default());
        require!(count > 0, "vertices is empty; give at least one");
        require!(texture.is_none() || uv.is_some(), "texture needs uv, which says where it lies");
        if let Some(normals) = normals {
            let rows = Argument::new("normals", normals)?.rows(Some(count))?;
            mesh.normals =
                rows.into_iter().map(|it| DVec3::from(it).normalize_or_zero().as_vec3()).collect();
        }
        if let Some(uv) = uv {
            // As in OBJ, OpenGL and trimesh, v runs up from the image's bottom. The library's runs down.
            let rows = Argument::new("uv", uv)?.rows(Some(count))?;
            mesh.uvs = rows.into_iter().map(|[u, v]| DVec2::new(u, 1.0 - v).as_vec2()).collect();
        }
        if let Some(colors) = colors {
            mesh.colors = vertex_colors(&Argument::new("colors", colors)?, count)?;
        }
        let mut primitive = PrimitiveData::default();
        if colors.is_some() || texture.is_some() {
            let texture = texture.map(read_texture).transpose()?.map(Arc::new);
            primitive.material =
                Material { color: Vec4::ONE, alpha: Alpha::Blend, texture, ..Material::default() };
        }
        match faces {
            Some(faces) => primitive.triangles = triangles(&Argument::new("faces", faces)?, count)?,
            None => primitive.points = (0..count as u32).collect(),
        }
        mesh.primitives.push(primitive);
        let prepare = |_: &_| Self::prepare(Model::with_positions(&positions, mesh));
        Threads::new()?.run(vertices.py(), prepare)?.map_err(raised)
    }
}

impl Mesh {
    fn prepare(model: Model) -> zstencil::Result<Self> {
        let (model, mut prepared) = (Arc::new(model), Assets::default());
        let object = Object {
            name: Some("vertices".into()),
            geometry: Some(model.clone()),
            ..Object::default()
        };
        zstencil::Scene::with_assets(
            Description { objects: vec![object], ..Description::default() },
            &mut prepared,
        )?;
        Ok(Self { model, prepared })
    }
}

fn triangles(faces: &Argument, vertices: usize) -> PyResult<Vec<[u32; 3]>> {
    let rows = faces.rows::<3>(None)?;
    require!(!rows.is_empty(), "faces is empty; for a point cloud, leave it out");
    let is_vertex = |index: &f64| index.fract() == 0.0 && (0.0..vertices as f64).contains(index);
    for (row, face) in rows.iter().enumerate() {
        require!(
            face.iter().all(is_vertex),
            "faces[{row}] is {face:?}, but the vertices are numbered from 0 to {}",
            vertices - 1
        );
    }
    Ok(rows.into_iter().map(|face| face.map(|index| index as u32)).collect())
}

fn vertex_colors(colors: &Argument, vertices: usize) -> PyResult<Vec<Vec4>> {
    match *colors.shape() {
        [rows, 3 | 4] if rows == vertices => {
            Ok(colors.colors()?.into_iter().map(|it| Rgba(it).linear()).collect())
        }
        _ => Err(colors.wrong_shape(&format!("({vertices}, 3) or ({vertices}, 4)"))),
    }
}

fn read_texture(given: &Bound<PyAny>) -> PyResult<Texture> {
    if let Ok(path) = given.extract::<PathBuf>() {
        return Texture::read(&path).map_err(raised);
    }
    let texels = Argument::new("texture", given)?;
    let image = match *texels.shape() {
        [height, width, 3 | 4] => image::RgbaImage::from_raw(
            width as u32,
            height as u32,
            texels.colors()?.into_flattened(),
        ),
        _ => None,
    };
    image.map(Texture::new).ok_or_else(|| texels.wrong_shape("(H, W, 3) or (H, W, 4)"))
}
