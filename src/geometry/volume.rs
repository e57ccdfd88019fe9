//! The shape of a shadow volume: a caster's lit faces, a copy of them far from the light, and the walls
//! that join the two along the caster's silhouette.

use glam::{DAffine3, DMat4, DVec4, Vec4};

use super::cut::clip_triangle;
use super::{Bounds, Frustum, Mesh};

/// The most times its distance from a lamp that a vertex is swept. Infinity would be neater, but an
/// orthographic camera cannot project it.
const LONGEST_LAMP_SWEEP: f64 = 1e4;

/// Triangles in eye space that belong to shadow volumes.
#[derive(Debug, Default)]
pub struct Volume {
    /// Homogeneous, so that they can lie very far away.
    pub points: Vec<Vec4>,
    /// Indices into `points`.
    pub triangles: Vec<[u32; 3]>,
}

/// Which way and how far a caster is swept.
#[derive(Clone, Copy)]
pub struct Sweep {
    /// In eye space: a lamp's position with w = 1, or the way to a directional light with w = 0.
    light: DVec4,
    /// A vertex's swept twin is the vertex, with w = 1, less this much of `light`.
    amount: f64,
}

impl Sweep {
    /// Takes a `caster` past all of the `scene`, and not much farther: a rasterizer may misjudge the
    /// facing of a triangle that is thousands of images long. The bounds and `light` are in world space.
    pub fn past(scene: &Bounds, caster: &Bounds, light: DVec4, eye_from_world: &DAffine3) -> Self {
        let amount = if light.w == 0.0 {
            2.0 * scene.diagonal()
        } else {
            // The swept copy is the caster, scaled about the lamp.
            let lamp = light.truncate();
            let nearest = caster.distance_to(lamp);
            let farthest = lamp.distance(scene.center()) + scene.diagonal();
            1.0 - (nearest / (2.0 * farthest)).max(1.0 / LONGEST_LAMP_SWEEP)
        };
        Self { light: DMat4::from(*eye_from_world) * light, amount }
    }
}

/// The volumes of some casters, while they are being made. Their points are homogeneous, in eye space.
#[derive(Default)]
pub struct SweptFaces {
    points: Vec<DVec4>,
    front_caps: Vec<[u32; 3]>,
    walls_and_back_caps: Vec<[u32; 3]>,
}

/// Adds the volume of one mesh to `batches`. Each triangle's weight is 1 to sweep it as it is, -1 to sweep it
/// turned over, or 0 to leave it out. `batch_of` a triangle must be the same all over a connected piece.
pub fn sweep_mesh(
    (mesh, eye_from_mesh): (&Mesh, &DAffine3),
    weights: &[i8],
    sweep: Sweep,
    batches: &mut [SweptFaces],
    batch_of: impl Fn(usize) -> usize,
) {
    let welded = &mesh.solids().welded;
    // Each vertex that is used becomes two points: itself, and at the next index its swept twin.
    let mut made: Vec<Option<(u8, u32)>> = vec![None; welded.len()];
    let mut point = |vertex: u32, batch: usize, points: &mut Vec<DVec4>| {
        let vertex = welded[vertex as usize];
        let known = &mut made[vertex as usize];
        known.take_if(|(made_in, _)| usize::from(*made_in) != batch);
        let make = || {
            let start = eye_from_mesh.transform_point3(mesh.point(vertex)).extend(1.0);
            points.extend([start, start - sweep.light * sweep.amount]);
            (batch as u8, points.len() as u32 - 2)
        };
        known.get_or_insert_with(make).1
    };
    for (face, triangle) in
        mesh.triangles.iter().enumerate().filter(|&(face, _)| weights[face] != 0)
    {
        let batch = batch_of(face);
        let [a, b, c] = triangle.map(|vertex| point(vertex, batch, &mut batches[batch].points));
        let (b, c) = if weights[face] > 0 { (b, c) } else { (c, b) };
        batches[batch].front_caps.push([a, b, c]);
        batches[batch].walls_and_back_caps.push([a + 1, c + 1, b + 1]);
    }
    for (edge, face) in mesh.edges().rim(weights, i32::from) {
        let batch = batch_of(face as usize);
        let [a, b] = edge.map(|vertex| point(vertex, batch, &mut batches[batch].points));
        batches[batch].walls_and_back_caps.extend([[b, a, a + 1], [b, a + 1, b + 1]]);
    }
}

impl SweptFaces {
    /// The front caps, and then the rest, as far as they lie inside a frustum of eye space.
    ///
    /// A device clips in `f32`, which misplaces a triangle that is thousands of images long. And depth
    /// clamping switches its near plane off, although it cannot interpolate depth behind the eye.
    pub fn clipped(self, frustum: &Frustum) -> [Volume; 2] {
        let Self { mut points, front_caps, walls_and_back_caps } = self;
        let mut parts = [front_caps, walls_and_back_caps];
        for plane in frustum.0.iter().map(|plane| plane.equation()) {
            let inside: Vec<_> = points.iter().map(|point| plane.dot(*point) >= 0.0).collect();
            let is_inside = |point: u32| inside[point as usize];
            for triangles in parts.iter_mut().filter(|_| inside.contains(&false)) {
                let crossing: Vec<_> =
                    triangles.extract_if(.., |it| !it.iter().all(|&at| is_inside(at))).collect();
                for corners in crossing {
                    clip_triangle(corners, corners.map(is_inside), triangles, |kept, dropped| {
                        let [from, to] = [kept, dropped].map(|at| plane.dot(points[at]));
                        points.push(points[kept].lerp(points[dropped], from / (from - to)));
                        points.len() as u32 - 1
                    });
                }
            }
        }
        parts.map(|triangles| Volume {
            points: points.iter().map(|it| it.as_vec4()).collect(),
            triangles,
        })
    }
}
