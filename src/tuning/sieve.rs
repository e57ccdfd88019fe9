//! Finds the triangles of one placed mesh that can reach a sample. Every doubt keeps the triangle.

use ash::vk;
use glam::{Mat3, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::horizon::Horizon;
use crate::geometry::{Cluster, Mesh, Rect};
use crate::plan::{MeshDraw, Pass, Placement, Plan};

/// What a box or a triangle can reach.
#[derive(Clone, Copy)]
pub struct Reach {
    /// The first column and row, and the last.
    pub pixels: [u32; 4],
    /// Its nearest depth, signed so that nearer is greater.
    pub nearness: f32,
}

impl Reach {
    pub fn rect(&self) -> Rect {
        let [left, top, right, bottom] = self.pixels;
        Rect { left, top, right: right + 1, bottom: bottom + 1 }
    }
}

/// Room for the vertices of a cluster. Its length is a power of two, so indices need no check.
pub type Points = [Vec4; (3 * Cluster::TRIANGLES).next_power_of_two()];

pub struct Sieve {
    /// To (column, row, nearness, 1), all times w. Pixel centres lie on whole numbers.
    pixel_from_mesh: Mat4,
    /// Homogeneous, in the mesh's space. Faces that are turned to it are the ones to keep.
    eye: Vec4,
    /// The sign of the area of a face that is kept, or 0 if both sides are.
    winding: f32,
    /// The first and last pixel of the scissor.
    scissor: [Vec2; 2],
    /// How far from a pixel's centre an edge may lie and still cover one of its samples.
    margin: f32,
}

impl Sieve {
    pub fn new(
        plan: &Plan,
        pass: &Pass,
        draw: &MeshDraw,
        placement: &Placement,
        margin: f32,
    ) -> Self {
        let half = plan.size.extent().as_vec2() / 2.0;
        let scale = half.extend(1.0 - 2.0 * plan.mapping.of_projection().far_depth());
        let pixel_from_clip =
            Mat4::from_translation((half - 0.5).extend(0.0)) * Mat4::from_scale(scale);
        let clip_from_mesh =
            pass.transform.clip_from_eye.as_dmat4() * placement.matrix().as_dmat4();

        // The eye is the one point whose x, y and w are all zero.
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_mesh.row(row).normalize_or_zero().as_vec4());
        let adjugate =
            Mat3::from_cols(y.xyz().cross(w.xyz()), w.xyz().cross(x.xyz()), x.xyz().cross(y.xyz()));
        let eye = (adjugate * -Vec3::new(x.w, y.w, w.w)).extend(x.xyz().dot(adjugate.x_axis));
        let front = if pass.front_face == vk::FrontFace::COUNTER_CLOCKWISE { 1.0 } else { -1.0 };
        let kept = match pass.cull_mode(Some(draw)) {
            vk::CullModeFlags::BACK => front,
            vk::CullModeFlags::FRONT => -front,
            _ => 0.0,
        };
        let scissor = pass.scissor;
        Self {
            pixel_from_mesh: (pixel_from_clip.as_dmat4() * clip_from_mesh).as_mat4(),
            eye: eye * kept,
            // Rows count downward, so a counter-clockwise face has a negative area.
            winding: -kept,
            scissor: [[scissor.left, scissor.top], [scissor.right - 1, scissor.bottom - 1]]
                .map(|[x, y]| Vec2::new(x as f32, y as f32)),
            margin: if plan.samples == 1 { margin } else { margin + 0.5 },
        }
    }

    /// `None` if the box lies outside the scissor, or between pixel centres.
    pub fn reach(&self, min: Vec3, max: Vec3) -> Option<Reach> {
        let (m, size) = (&self.pixel_from_mesh, max - min);
        let (first, [x, y, z]) =
            (m * min.extend(1.0), [m.x_axis * size.x, m.y_axis * size.y, m.z_axis * size.z]);
        let (mut low, mut high, mut least_w) = (Vec4::INFINITY, Vec4::NEG_INFINITY, Vec4::INFINITY);
        for corner in [first, first + x, first + y, first + x + y]
            .into_iter()
            .flat_map(|corner| [corner, corner + z])
        {
            let projected = corner / corner.wwww();
            (low, high, least_w) = (low.min(projected), high.max(projected), least_w.min(corner));
        }
        if least_w.w <= 0.0 {
            (low, high) = (Vec4::splat(-1e9), Vec4::splat(1e9));
        }
        let first = (low - self.margin).ceil().xy().max(self.scissor[0]);
        let last = (high + self.margin).floor().xy().min(self.scissor[1]);
        let pixels = [first.x, first.y, last.x, last.y].map(|pixel| pixel as u32);
        first.cmple(last).all().then_some(Reach { pixels, nearness: high.z })
    }

    /// `None` also if every face of the cluster would be culled.
    pub fn cluster(&self, cluster: &Cluster) -> Option<Reach> {
        let from_eye = (cluster.min + cluster.max) / 2.0 * self.eye.w - self.eye.xyz();
        let radius = cluster.min.distance(cluster.max) / 2.0 * self.eye.w.abs();
        let turned_away = from_eye.dot(cluster.axis) > cluster.spread * from_eye.length() + radius;
        if turned_away { None } else { self.reach(cluster.min, cluster.max) }
    }

    /// Adds to `kept` the triangles of a cluster that may show. `points` is scratch space.
    pub fn triangles(
        &self,
        mesh: &Mesh,
        cluster: &Cluster,
        horizon: Option<&Horizon>,
        points: &mut Points,
        kept: &mut Vec<[u32; 3]>,
    ) {
        for (point, position) in points.iter_mut().zip(&mesh.positions[cluster.vertices.clone()]) {
            let projected = self.pixel_from_mesh * position.extend(1.0);
            let w = projected.wwww();
            *point = Vec4::select(w.cmpgt(Vec4::ZERO), projected / w, Vec4::NAN);
        }
        let (fours, rest) = mesh.triangles[cluster.triangles.clone()].as_chunks::<4>();
        for four in fours {
            // From here on, each vector holds one quantity of four triangles.
            let corner = |corner: usize| {
                let point = |lane: usize| {
                    points[(four[lane][corner] as usize - cluster.vertices.start) % points.len()]
                };
                Mat4::from_cols(point(0), point(1), point(2), point(3)).transpose()
            };
            let Four { mut lanes, behind_eye, pixels, nearness } =
                self.test(&corner(0), &corner(1), &corner(2));
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                let reach = || Reach {
                    pixels: pixels.map(|side| side[lane] & 0xffff),
                    nearness: nearness[lane],
                };
                if horizon
                    .is_none_or(|horizon| behind_eye >> lane & 1 == 1 || !horizon.hides(&reach()))
                {
                    kept.push(four[lane]);
                }
            }
        }
        kept.extend_from_slice(rest);
    }

    #[inline(always)]
    fn test(&self, a: &Mat4, b: &Mat4, c: &Mat4) -> Four {
        let span = |a: Vec4, b: Vec4, c: Vec4, first: f32, last: f32| {
            let (low, high) = (a.min(b).min(c), a.max(b).max(c));
            // Adding and taking away 1.5 * 2^23 rounds to a whole number, in two instructions.
            let round = |value: Vec4| value + 12_582_912.0 - 12_582_912.0;
            let inward = 0.5 - self.margin;
            (
                round(low + inward).max(Vec4::splat(first)),
                round(high - inward).min(Vec4::splat(last)),
            )
        };
        let [first, last] = self.scissor;
        let (left, right) = span(a.x_axis, b.x_axis, c.x_axis, first.x, last.x);
        let (top, bottom) = span(a.y_axis, b.y_axis, c.y_axis, first.y, last.y);

        // Each edge: its step in x and y, and its function's value at the first pixel.
        let edge = |from: &Mat4, to: &Mat4| {
            let (dx, dy) = (to.x_axis - from.x_axis, to.y_axis - from.y_axis);
            (dx, dy, dx * (top - from.y_axis) - dy * (left - from.x_axis))
        };
        let edges = [edge(a, b), edge(b, c), edge(c, a)];
        let slack = edges.map(|(dx, dy, _)| (dx.abs() + dy.abs()) * self.margin);
        let area = edges[0].0 * edges[1].1 - edges[0].1 * edges[1].0;
        let turned_right = (area * self.winding).cmpge(-(slack[0] + slack[1]));

        // A triangle within two pixels each way has its four candidates tested one by one.
        let side = area.signum();
        let mut deepest = [Vec4::INFINITY; 4];
        for ((dx, dy, value), slack) in edges.into_iter().zip(slack) {
            let (dx, dy, value) = (dx * side, dy * side, value * side + slack);
            for (least, at_pixel) in
                deepest.iter_mut().zip([value, value - dy, value + dx, value + dx - dy])
            {
                *least = least.min(at_pixel);
            }
        }
        let covers = deepest[0].max(deepest[1]).max(deepest[2].max(deepest[3])).cmpge(Vec4::ZERO);
        let (width, height) = (right - left, bottom - top);
        let reaches =
            width.min(height).cmpge(Vec4::ZERO) & (covers | width.max(height).cmpgt(Vec4::ONE));

        let behind_eye = area.is_nan_mask();
        Four {
            lanes: (behind_eye | (turned_right & reaches)).bitmask(),
            behind_eye: behind_eye.bitmask(),
            // A whole number plus 2^23 lies in the low bits of its `f32`.
            pixels: [left, top, right, bottom].map(|side| bytemuck::cast(side + 8_388_608.0)),
            nearness: a.z_axis.max(b.z_axis).max(c.z_axis),
        }
    }
}

/// The verdict on four triangles.
struct Four {
    /// A bit for each that may show.
    lanes: u32,
    /// A bit for each with a corner behind the eye, of which nothing else is known.
    behind_eye: u32,
    pixels: [[u32; 4]; 4],
    nearness: Vec4,
}
