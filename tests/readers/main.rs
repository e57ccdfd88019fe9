//! The model readers, on small files that the tests write.

mod files;
mod glb;
mod gltf;
mod gltf_faults;
mod mutation;
mod obj;
mod ply;
mod stl;

use std::io::Cursor;
use std::path::PathBuf;

use glam::{DVec3, Vec4};
use tempfile::TempDir;
use zstencil::model::{Material, Model};

/// The linear value of sRGB 0.5.
const MID_GREY: f32 = 0.214_041;
const RED: Vec4 = Vec4::new(1.0, 0.0, 0.0, 1.0);
const BLUE: Vec4 = Vec4::new(0.0, 0.0, 1.0, 1.0);

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    fn read(&self, name: &str, bytes: impl AsRef<[u8]>) -> Model {
        Model::read(&self.write(name, bytes)).unwrap()
    }
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Model {
    Folder::new().read(name, bytes)
}

/// Asserts that reading fails with a message that names the file and holds each of `parts`.
#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, parts: &[&str]) {
    let error = Model::read(&Folder::new().write(name, bytes)).map(drop).unwrap_err().to_string();
    for part in parts.iter().chain([&name]) {
        assert!(error.contains(part), "{part:?} is not in: {error}");
    }
}

#[track_caller]
fn assert_warns(model: &Model, part: &str) {
    let warnings = &model.warnings;
    assert!(warnings.iter().any(|w| w.contains(part)), "{part:?} is not in: {warnings:?}");
}

#[track_caller]
fn assert_near(actual: DVec3, expected: [f64; 3]) {
    assert!(actual.abs_diff_eq(expected.into(), 1e-5), "{actual} is not {expected:?}");
}

/// Every placed triangle, in the model's space.
fn triangles(model: &Model) -> Vec<[DVec3; 3]> {
    let mut all = Vec::new();
    for node in &model.nodes {
        let mesh = &model.meshes[node.mesh];
        let place =
            |i: u32| node.model_from_mesh.transform_point3(mesh.positions[i as usize].as_dvec3());
        all.extend(mesh.primitives.iter().flat_map(|p| &p.triangles).map(|t| t.map(place)));
    }
    all
}

/// The area of each triangle, negative where it faces away from +z.
fn areas(model: &Model) -> Vec<f64> {
    triangles(model).iter().map(|&[a, b, c]| (b - a).cross(c - a).z / 2.0).collect()
}

fn material(model: &Model) -> &Material {
    &model.meshes[0].primitives[0].material
}

fn names(model: &Model) -> Vec<&str> {
    model.nodes.iter().map(|node| node.name.as_str()).collect()
}

/// Two by two red texels.
fn image(format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbImage::from_pixel(2, 2, [255, 0, 0].into()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn png() -> Vec<u8> {
    image(image::ImageFormat::Png)
}
