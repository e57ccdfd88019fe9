//! The built-in shapes and patterns.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use serde::Deserialize;

use crate::geometry::{MeshData, PrimitiveData, Texture};

/// A shape that is centred and one unit across.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// A square in the xz plane, facing +y.
    Quad,
    /// A cube.
    Box,
    /// A ball.
    Sphere,
    /// Along y.
    Cylinder,
    /// Around y, a quarter of a unit thick.
    Torus,
    /// Lines in the xz plane, ten squares each way.
    Grid,
}

impl Shape {
    /// Its vertices and triangles.
    pub fn mesh(self) -> MeshData {
        let mut mesh =
            MeshData { primitives: vec![PrimitiveData::default()], ..MeshData::default() };
        match self {
            Self::Quad => square(&mut mesh, Vec3::Y, 0.0),
            Self::Box => Vec3::AXES.iter().for_each(|&axis| {
                square(&mut mesh, axis, 0.5);
                square(&mut mesh, -axis, 0.5);
            }),
            Self::Sphere => lathe(&mut mesh, 32, |t| {
                let normal = Vec2::new((PI * t.min(1.0 - t)).sin(), (PI * t).cos());
                (normal / 2.0, normal)
            }),
            Self::Cylinder => {
                lathe(&mut mesh, 1, |t| (Vec2::new(t / 2.0, 0.5), Vec2::Y));
                lathe(&mut mesh, 1, |t| (Vec2::new(0.5, 0.5 - t), Vec2::X));
                lathe(&mut mesh, 1, |t| (Vec2::new(0.5 - t / 2.0, -0.5), -Vec2::Y));
            }
            Self::Torus => lathe(&mut mesh, 32, |t| {
                let normal = Vec2::from_angle(-TAU * t.fract());
                (Vec2::new(0.375, 0.0) + normal * 0.125, normal)
            }),
            Self::Grid => {
                for at in (0..=10).map(|line| line as f32 / 10.0 - 0.5) {
                    let ends = [(at, -0.5), (at, 0.5), (-0.5, at), (0.5, at)];
                    mesh.positions.extend(ends.map(|(x, z)| Vec3::new(x, 0.0, z)));
                }
                mesh.primitives[0].lines = (0..22).map(|line| [2 * line, 2 * line + 1]).collect();
            }
        }
        mesh
    }
}

fn square(mesh: &mut MeshData, normal: Vec3, distance: f32) {
    let down = if normal.y == 0.0 { -Vec3::Y } else { Vec3::Z * normal.y };
    let right = normal.cross(down);
    patch(mesh, [1, 1], |uv| {
        (normal * distance + right * (uv.x - 0.5) + down * (uv.y - 0.5), normal)
    });
}

/// Turns a profile about y. From top to bottom it gives (radius, height), and the normal likewise.
fn lathe(mesh: &mut MeshData, rows: u32, profile: impl Fn(f32) -> (Vec2, Vec2)) {
    patch(mesh, [64, rows], |uv| {
        // `fract` ends the turn exactly where it began, so the seam welds.
        let (sin, cos) = (TAU * uv.x.fract()).sin_cos();
        let turn = |v: Vec2| Vec3::new(v.x * sin, v.y, v.x * cos);
        let (position, normal) = profile(uv.y);
        (turn(position), turn(normal))
    });
}

/// A grid of quads. Seen from its front, u runs to the right and v downward.
fn patch(mesh: &mut MeshData, [columns, rows]: [u32; 2], vertex: impl Fn(Vec2) -> (Vec3, Vec3)) {
    for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
        let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
        let ((position, normal), here) = (vertex(uv), mesh.positions.len() as u32);
        mesh.positions.push(position);
        mesh.normals.push(normal);
        mesh.uvs.push(uv);
        if row > 0 && column > 0 {
            let (left, above) = (here - 1, here - columns - 1);
            let has_area = |triangle: &[u32; 3]| {
                let [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
                a != b && b != c && c != a
            };
            let halves = [[above - 1, left, here], [above - 1, here, above]];
            mesh.primitives[0].triangles.extend(halves.into_iter().filter(has_area));
        }
    }
}

/// The texture of this name, if it is built in.
pub(super) fn pattern(name: &str) -> Option<Texture> {
    const SIDE: u32 = 512;
    // Each gives brightness and alpha, at a point from (-1, -1) to (1, 1).
    let texel: fn(Vec2) -> (f32, f32) = match name {
        "checker" => {
            |p| (if (p * 4.0).floor().element_sum() % 2.0 == 0.0 { 1.0 } else { 0.72 }, 1.0)
        }
        "glow" => |p| ((1.0 - p.length_squared()).max(0.0).powf(1.5), 1.0),
        "ring" => |p| (1.0, ((0.1 - (p.length() - 0.88).abs()) * 256.0).clamp(0.0, 1.0)),
        _ => return None,
    };
    let image = image::RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        let (gray, alpha) = texel((Vec2::new(x as f32, y as f32) + 0.5) * 2.0 / SIDE as f32 - 1.0);
        image::Rgba([gray, gray, gray, alpha].map(|value| (value * 255.0).round() as u8))
    });
    Some(Texture::new(image))
}
