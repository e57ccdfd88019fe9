//! Meshes that the built-in shapes do not offer.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use zstencil::model::{Material, MeshData, Model, Node, PrimitiveData, Texture};
use zstencil::scene::Shape;

pub fn named(name: &str) -> Arc<Model> {
    let cube = || triangles(&Shape::Box.mesh());
    let moved = |by: Vec3| cube().into_iter().map(move |face| face.map(|point| point * 0.7 + by));
    Arc::new(Model::from(soup(match name {
        "cube soup" => cube(),
        "cube less a face" => cube()[2..].to_vec(),
        "cube with a flipped face" => {
            let mut faces = cube();
            faces[..2].iter_mut().for_each(|face| face.swap(1, 2));
            faces
        }
        "two cubes" => moved(Vec3::new(0.2, 0.1, 0.13)).chain(moved(Vec3::splat(-0.12))).collect(),
        "tube" => revolved(7, &[[0.25, 0.5], [0.5, 0.5], [0.5, -0.5], [0.25, -0.5], [0.25, 0.5]]),
        "wedge" => wedge(),
        "wedge mirrored by hand" => {
            let flip = Vec3::new(-1.0, 1.0, 1.0);
            wedge().into_iter().map(|[a, b, c]| [a * flip, c * flip, b * flip]).collect()
        }
        "dense ring" => {
            let profile: Vec<_> = (0..=80)
                .map(|step| (TAU * (step % 80) as f32 / 80.0).sin_cos())
                .map(|(sin, cos)| [0.3 + 0.2 * cos, -0.2 * sin])
                .collect();
            revolved(160, &profile)
        }
        _ => panic!("there is no model {name:?}"),
    })))
}

/// A tetrahedron that is not its own mirror image.
fn wedge() -> Vec<[Vec3; 3]> {
    let [o, x, y, z] =
        [[-0.3, -0.4, -0.3], [0.7, -0.3, -0.2], [-0.2, 0.6, -0.3], [-0.1, -0.4, 0.5]]
            .map(Vec3::from);
    vec![[o, y, x], [o, x, z], [o, z, y], [x, y, z]]
}

/// Turns a profile of radii and heights about y.
fn revolved(sides: u32, profile: &[[f32; 2]]) -> Vec<[Vec3; 3]> {
    let point = |side: u32, [radius, y]: [f32; 2]| {
        let (sin, cos) = (TAU * (side % sides) as f32 / sides as f32).sin_cos();
        Vec3::new(radius * sin, y, radius * cos)
    };
    let quad = |side, ends: &[[f32; 2]]| {
        let [a, b] = [point(side, ends[0]), point(side, ends[1])];
        let [c, d] = [point(side + 1, ends[1]), point(side + 1, ends[0])];
        [[a, b, c], [a, c, d]]
    };
    (0..sides).flat_map(|side| profile.windows(2).flat_map(move |ends| quad(side, ends))).collect()
}

pub fn triangles(mesh: &MeshData) -> Vec<[Vec3; 3]> {
    let corners = |face: &[u32; 3]| face.map(|corner| mesh.positions[corner as usize]);
    mesh.primitives[0].triangles.iter().map(corners).collect()
}

/// Triangles that share no vertex, as in an STL file.
pub fn soup(faces: Vec<[Vec3; 3]>) -> MeshData {
    let triangles = (0..faces.len() as u32).map(|face| [0, 1, 2].map(|at| 3 * face + at)).collect();
    MeshData {
        positions: faces.concat(),
        primitives: vec![PrimitiveData { triangles, ..PrimitiveData::default() }],
        ..MeshData::default()
    }
}

pub fn with_material(shape: Shape, material: Material) -> Arc<Model> {
    let mut mesh = shape.mesh();
    mesh.primitives[0].material = material;
    Arc::new(Model::from(mesh))
}

/// The model's mesh, placed once with each of these scales and positions.
pub fn placed(model: &Model, places: impl IntoIterator<Item = (DVec3, DVec3)>) -> Arc<Model> {
    let node = |(scale, position)| Node {
        name: String::new(),
        mesh: 0,
        model_from_mesh: DAffine3::from_translation(position) * DAffine3::from_scale(scale),
    };
    Arc::new(Model { nodes: places.into_iter().map(node).collect(), ..model.clone() })
}

/// White squares and holes.
pub fn chequer() -> Arc<Texture> {
    let texel =
        |x: u32, y: u32| image::Rgba([255, 255, 255, [255, 0][(x / 3 + y / 4) as usize % 2]]);
    Arc::new(Texture::new(image::RgbaImage::from_fn(12, 12, texel)))
}
