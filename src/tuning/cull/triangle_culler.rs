//! Back-face, frustum and small-primitive culling, for one instance of a mesh: first whole clusters, by
//! their boxes and normal cones, and then single triangles. In case of doubt a triangle is kept.

use ash::vk;
use glam::{Mat3, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::coverage::{Batch, Grid};
use super::depth_pyramid::DepthPyramid;
use crate::geometry::{Cluster, Mesh, Rect};
use crate::plan::{MeshDraw, Pass, Plan};
use crate::simd::with_avx2;

/// Where a box or a triangle lies in the image, and how near it comes.
#[derive(Clone, Copy)]
pub struct ScreenBounds {
    /// The first column and row, and the last.
    pub pixels: [u32; 4],
    /// Its nearest depth, signed so that nearer is greater.
    pub nearness: f32,
}

impl ScreenBounds {
    /// The rectangle must not be empty.
    pub fn new(Rect { left, top, right, bottom }: Rect, nearness: f32) -> Self {
        Self { pixels: [left, top, right - 1, bottom - 1], nearness }
    }

    pub fn rect(&self) -> Rect {
        let [left, top, right, bottom] = self.pixels;
        Rect { left, top, right: right + 1, bottom: bottom + 1 }
    }
}

pub struct TriangleCuller {
    /// To (column, row, nearness, 1), all times w. Pixel centres lie on whole numbers.
    pixel_from_mesh: Mat4,
    eye: Vec4,
    grid: Grid,
}

impl TriangleCuller {
    pub fn new(
        plan: &Plan,
        pass: &Pass,
        draw: Option<&MeshDraw>,
        eye_from_mesh: Mat4,
        margin: f32,
    ) -> Self {
        let half = plan.size.extent().as_vec2() / 2.0;
        let scale = half.extend(plan.mapping.of_projection().toward_eye());
        let pixel_from_clip =
            Mat4::from_translation((half - 0.5).extend(0.0)) * Mat4::from_scale(scale);
        let clip_from_mesh = pass.transform.clip_from_eye.as_dmat4() * eye_from_mesh.as_dmat4();

        // The eye is the one point whose clip-space x, y and w are all zero. Solving for it here also finds
        // the light, in a pass whose matrix flattens shadows.
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_mesh.row(row).normalize_or_zero().as_vec4());
        let adjugate =
            Mat3::from_cols(y.xyz().cross(w.xyz()), w.xyz().cross(x.xyz()), x.xyz().cross(y.xyz()));
        let eye = (adjugate * -Vec3::new(x.w, y.w, w.w)).extend(x.xyz().dot(adjugate.x_axis));
        let front = if pass.front_face == vk::FrontFace::COUNTER_CLOCKWISE { 1.0 } else { -1.0 };
        let kept = match pass.cull_mode(draw) {
            vk::CullModeFlags::BACK => front,
            vk::CullModeFlags::FRONT => -front,
            _ => 0.0,
        };
        let scissor = pass.scissor;
        Self {
            pixel_from_mesh: (pixel_from_clip.as_dmat4() * clip_from_mesh).as_mat4(),
            eye: if kept == 0.0 { eye } else { eye * kept },
            grid: Grid {
                // Rows count downward, so a counter-clockwise face has a negative area.
                winding: -kept,
                first: Vec2::new(scissor.left as f32, scissor.top as f32),
                last: Vec2::new(scissor.right as f32, scissor.bottom as f32) - 1.0,
                margin: if plan.samples == 1 { margin } else { margin + 0.5 },
                snapping: margin,
            },
        }
    }

    /// `None` if the box lies outside the scissor, or between pixel centres.
    pub fn of_box(&self, min: Vec3, max: Vec3) -> Option<ScreenBounds> {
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
        let first = (low - self.grid.margin).ceil().xy().max(self.grid.first);
        let last = (high + self.grid.margin).floor().xy().min(self.grid.last);
        let pixels = [first.x, first.y, last.x, last.y].map(|pixel| pixel as u32);
        first.cmple(last).all().then_some(ScreenBounds { pixels, nearness: high.z })
    }

    /// `None` also if every face of the cluster would be culled.
    pub fn of_cluster(&self, cluster: &Cluster) -> Option<ScreenBounds> {
        let from_eye = (cluster.min + cluster.max) / 2.0 * self.eye.w - self.eye.xyz();
        let radius = cluster.min.distance(cluster.max) / 2.0 * self.eye.w.abs();
        let turned_away = from_eye.dot(cluster.axis) > cluster.spread * from_eye.length() + radius;
        if turned_away && self.grid.winding != 0.0 {
            None
        } else {
            self.of_box(cluster.min, cluster.max)
        }
    }

    /// The triangles of these clusters that may show.
    pub fn triangles<'a>(
        &self,
        mesh: &Mesh,
        clusters: impl Iterator<Item = &'a Cluster>,
        pyramid: Option<&DepthPyramid>,
    ) -> Vec<[u32; 3]> {
        let (mut kept, mut batch) = (Vec::new(), Batch::new());
        for cluster in clusters {
            let (points, triangles) = (
                &mesh.positions[cluster.vertices.clone()],
                &mesh.triangles[cluster.triangles.clone()],
            );
            with_avx2(
                #[inline(always)]
                || {
                    let points = points.iter().map(|point| self.project(point.extend(1.0)));
                    batch.load(points, triangles, cluster.vertices.start as u32);
                    kept.extend(batch.survivors(&self.grid, pyramid).map(|index| triangles[index]));
                },
            );
        }
        kept
    }

    /// Of triangles that belong to no cluster, those that may show.
    pub fn loose(&self, triangles: &[[u32; 3]], point: impl Fn(u32) -> Vec4) -> Vec<[u32; 3]> {
        let (mut kept, mut batch) = (Vec::new(), Batch::new());
        let apart: Vec<_> =
            (0..Cluster::TRIANGLES as u32).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect();
        for triangles in triangles.chunks(Cluster::TRIANGLES) {
            with_avx2(
                #[inline(always)]
                || {
                    let points = triangles.as_flattened().iter().map(|&at| self.project(point(at)));
                    batch.load(points, &apart[..triangles.len()], 0);
                    kept.extend(batch.survivors(&self.grid, None).map(|index| triangles[index]));
                },
            );
        }
        kept
    }

    /// Where the rays come from, in the mesh's space and homogeneous. If the pass culls any faces, it
    /// keeps those that are turned to this.
    pub fn eye(&self) -> Vec4 {
        self.eye
    }

    /// The column, row and nearness of a point of the mesh, each times its w; and w.
    pub fn homogeneous(&self, point: Vec3) -> Vec4 {
        self.pixel_from_mesh * point.extend(1.0)
    }

    /// The column, row and nearness of a point of the mesh, or NaN if it is behind the eye.
    #[inline]
    pub fn project(&self, point: Vec4) -> Vec4 {
        let projected = self.pixel_from_mesh * point;
        Vec4::select(projected.wwww().cmpgt(Vec4::ZERO), projected / projected.wwww(), Vec4::NAN)
    }
}
