//! The shape of a shadow volume: a caster's lit faces, a copy of them far from the light, and the walls
//! that join the two along the caster's silhouette.

use glam::{DAffine3, DMat4, DVec4, Vec4};

use super::cut::clip_triangle;
use super::{Bounds, Mesh};

/// The most times its distance from a lamp that a vertex is swept. Infinity would be neater, but an
/// orthographic camera cannot project it.
const LONGEST_LAMP_SWEEP: f64 = 1e4;

/// Closed surfaces in eye space.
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

impl Volume {
    /// Adds the volume of one mesh. Each triangle's weight is 1 to sweep it as it is, -1 to sweep it
    /// turned over, or 0 to leave it out.
    pub(crate) fn add(
        &mut self,
        mesh: &Mesh,
        eye_from_mesh: &DAffine3,
        weights: &[i32],
        sweep: Sweep,
    ) {
        let welded = &mesh.solids().welded;
        // Each vertex that is used becomes two points: itself, and at the next index its swept twin.
        let mut indices = vec![None; welded.len()];
        let mut point = |vertex: u32| {
            *indices[welded[vertex as usize] as usize].get_or_insert_with(|| {
                let start = eye_from_mesh.transform_point3(mesh.point(vertex)).extend(1.0);
                self.points
                    .extend([start.as_vec4(), (start - sweep.light * sweep.amount).as_vec4()]);
                self.points.len() as u32 - 2
            })
        };
        for (triangle, &weight) in mesh.triangles.iter().zip(weights).filter(|(_, it)| **it != 0) {
            let [a, b, c] = triangle.map(&mut point);
            let (b, c) = if weight > 0 { (b, c) } else { (c, b) };
            let (front_cap, back_cap) = ([a, b, c], [a + 1, c + 1, b + 1]);
            self.triangles.extend([front_cap, back_cap]);
        }
        for edge in mesh.edges().rim(weights, |weight| weight) {
            let [a, b] = edge.map(&mut point);
            self.triangles.extend([[b, a, a + 1], [b, a + 1, b + 1]]);
        }
    }

    /// Depth clamping switches the near plane off too, and GPUs interpolate depth wildly across a
    /// triangle that runs on behind the eye. Nothing that near is behind a surface, so it can go.
    pub(crate) fn clip_to_near_plane(&mut self, near: f32) {
        let Self { points, triangles } = self;
        let heights: Vec<_> = points.iter().map(|point| point.z + near * point.w).collect();
        let is_kept = |point: u32| heights[point as usize] <= 0.0;
        let crossing: Vec<_> =
            triangles.extract_if(.., |it| !it.iter().all(|&at| is_kept(at))).collect();
        for corners in crossing {
            clip_triangle(corners, corners.map(is_kept), triangles, |kept, dropped| {
                let [from, to] = [kept, dropped].map(|at| f64::from(heights[at]));
                let point =
                    points[kept].as_dvec4().lerp(points[dropped].as_dvec4(), from / (from - to));
                points.push(point.as_vec4());
                points.len() as u32 - 1
            });
        }
    }
}
