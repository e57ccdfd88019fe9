//! The edges that a picture may miss. A wire, a gap or a groove that is narrower than a pixel can lie between the pixels'
//! centres, and still cover their other samples. But each is bounded by a hard edge or by a silhouette, or has normals that turn
//! quickly. So every such edge of a triangle is followed across the image, wherever nothing lies well in front of it.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{DAffine3, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};
use rayon::prelude::*;

use crate::geometry::{Cluster, ClusterShading, Rect, largest_scale, squared_gradient};
use crate::plan::{InstanceData, MeshDraw, Pass, Plan};
use crate::tuning::cull::{DepthPyramid, ScreenBounds, TriangleCuller};
use crate::tuning::pixels::Pixels;

/// The fastest turn of the normal that counts as smooth, in radians for each pixel. A ridge that turns no faster, and is
/// narrow enough to go unseen, changes a pixel by a few levels at most.
const SMOOTH: f32 = 0.1;
/// How far from a pixel's centre an edge may pass, and still part it from one of its samples.
const SAMPLE_REACH: f32 = 0.45;
/// Where a surface ends, another may cut it just short of that end. The sliver between them can reach the next pixel.
const SLIVER_REACH: f32 = 1.0;
/// An edge is halved until it spans no more pixels than this.
const SHORT: f32 = 3.0;
/// Only an edge that runs through the eye needs more halvings.
const MOST_HALVINGS: u32 = 40;

/// How many triangles of a pass belong to instances that look smooth for the most part.
pub fn smooth_triangles(plan: &Plan, pass: &Pass) -> usize {
    let of_draw = |draw: &MeshDraw| {
        let (curvature, middle) =
            (draw.mesh.smoothness().typical_curvature, draw.mesh.bounds().center().as_vec3());
        let is_smooth = |it: &&InstanceData| {
            curvature.is_finite()
                && InstanceEdges::new(plan, pass, draw, it).turn(curvature, middle) < SMOOTH
        };
        draw.triangles().len() * draw.instances.iter().filter(is_smooth).count()
    };
    pass.draws.meshes().iter().map(of_draw).sum()
}

/// Chooses the pixels on those edges of a plan, unless `depth` hides them.
pub fn add(plan: &Plan, depth: &DepthPyramid, pixels: &mut Pixels) {
    for pass in plan.passes() {
        for draw in pass.draws.meshes() {
            let of_instance =
                |instance| InstanceEdges::new(plan, pass, draw, instance).edges(depth);
            let rects: Vec<_> = draw.instances.par_iter().flat_map(of_instance).collect();
            rects.into_iter().for_each(|rect| pixels.add(rect));
        }
    }
}

/// One instance of a draw.
struct InstanceEdges<'a> {
    draw: &'a MeshDraw,
    scissor: Rect,
    culler: TriangleCuller,
    culls_backs: bool,
    /// The most that a pixel spans in the mesh's space, on a face that is seen straight on where w is 1.
    pixel_size: f32,
    /// An uneven scale makes the normals turn faster, by up to this factor.
    stretch: f32,
}

impl<'a> InstanceEdges<'a> {
    fn new(plan: &Plan, pass: &Pass, draw: &'a MeshDraw, instance: &InstanceData) -> Self {
        let eye_from_mesh = DAffine3::from_mat4(instance.matrix().as_dmat4());
        let [most, inverse_of_least] =
            [eye_from_mesh, eye_from_mesh.inverse()].map(|it| largest_scale(&it) as f32);
        Self {
            draw,
            scissor: pass.scissor,
            // With this margin, the bounds of a cluster hold the pixel centres on all its sides.
            culler: TriangleCuller::new(plan, pass, Some(draw), instance.matrix(), 1.0),
            culls_backs: !pass.cull_mode(Some(draw)).is_empty(),
            pixel_size: pass.transform.pixel_size * inverse_of_least,
            stretch: most * inverse_of_least,
        }
    }

    /// How far the normal turns in a pixel, where a surface of this curvature is seen straight on at this point.
    fn turn(&self, curvature: f32, point: Vec3) -> f32 {
        curvature * self.stretch * self.pixel_size * self.culler.homogeneous(point).w.abs()
    }

    /// A face whose normal has a positive dot product with this is kept by the pass, if it culls any.
    fn toward_eye(&self, point: Vec3) -> Vec3A {
        let eye = self.culler.eye();
        (eye.xyz() - point * eye.w).into()
    }

    /// Small rectangles that cover its edges.
    fn edges(&self, depth: &DepthPyramid) -> Vec<Rect> {
        let (mesh, clusters) = (&self.draw.mesh, self.draw.clusters());
        let shows = |min, max| self.culler.of_box(min, max).is_some_and(|it| !depth.hides(&it));
        if !shows(mesh.bounds().min.as_vec3(), mesh.bounds().max.as_vec3()) {
            return Vec::new();
        }
        let first =
            mesh.clusters.partition_point(|it| it.triangles.start < clusters[0].triangles.start);
        let of_cluster = |(cluster, shading): (&Cluster, &ClusterShading)| {
            let mut rects = Vec::new();
            if self.may_have_edges(cluster, shading) && shows(cluster.min, cluster.max) {
                self.each_edge(cluster, |ends, reach| {
                    self.follow(ends, reach, MOST_HALVINGS, depth, &mut rects)
                });
            }
            rects
        };
        let shadings = &mesh.smoothness().clusters[first..];
        clusters.par_iter().zip(shadings).with_min_len(64).flat_map_iter(of_cluster).collect()
    }

    /// False if every face of a cluster is culled, or if all are smooth and none is seen edge on.
    fn may_have_edges(&self, cluster: &Cluster, shading: &ClusterShading) -> bool {
        let middle = cluster.min.midpoint(cluster.max);
        let (toward_eye, radius) = (self.toward_eye(middle), middle.distance(cluster.max));
        let parallax = (radius * self.culler.eye().w.abs() / toward_eye.length()).min(1.0).asin();
        let tilt = toward_eye.angle_between(cluster.axis.into());
        // The widest angle between a ray and a normal, on the side that is seen.
        let steepest = tilt.min(PI - tilt) + shading.cone_angle + parallax;
        let is_one_sided = steepest < FRAC_PI_2;
        let is_culled = self.culls_backs && tilt > FRAC_PI_2;
        let is_smooth = !shading.has_hard_edge
            && self.turn(shading.curvature, middle) < SMOOTH * steepest.cos();
        !(is_one_sided && (is_culled || is_smooth))
    }

    /// Visits the ends of the edges in a cluster, in the culler's homogeneous coordinates, with the reach of each.
    fn each_edge(&self, cluster: &Cluster, mut visit: impl FnMut([Vec4; 2], f32)) {
        let (mesh, vertices) = (&self.draw.mesh, cluster.vertices.clone());
        let (points, normals) = (&mesh.positions[vertices.clone()], mesh.unit_normals(cluster));
        let on_hard_edge = &mesh.smoothness().on_hard_edge[vertices.clone()];
        let ends = Vec::from_iter(points.iter().map(|&it| self.culler.homogeneous(it)));
        let pixels = Vec::from_iter(ends.iter().map(|it| Vec3A::from_vec4(it / it.w).with_z(0.0)));
        let is_turned_to_eye = |normal: Vec3A, point| normal.dot(self.toward_eye(point)) > 0.0;
        let looks_front =
            Vec::from_iter(normals.iter().zip(points).map(|(&it, &at)| is_turned_to_eye(it, at)));

        for triangle in &mesh.triangles[cluster.triangles.clone()] {
            let corners @ [a, b, c] = triangle.map(|it| it as usize - vertices.start);
            let face_normal =
                Vec3A::from(points[b] - points[a]).cross((points[c] - points[a]).into());
            let is_front = is_turned_to_eye(face_normal, points[a]);
            let is_drawn = is_front || !self.culls_backs;
            let turn =
                || squared_gradient(corners.map(|it| pixels[it]), corners.map(|it| normals[it]));
            let turns_quickly = is_drawn && turn() > (SMOOTH / self.stretch).powi(2);
            for [from, to] in [[a, b], [b, c], [c, a]] {
                // Of the two faces at a silhouette, one looks to the eye and one away. So one of them disagrees with
                // the normal of a vertex that they share. Taking the edge's lower end picks the same vertex in both.
                let shared =
                    if points[from].to_array() < points[to].to_array() { from } else { to };
                let may_be_silhouette = looks_front[shared] != is_front;
                let may_be_hard = is_drawn && on_hard_edge[from] && on_hard_edge[to];
                if may_be_silhouette || may_be_hard {
                    visit([ends[from], ends[to]], SLIVER_REACH);
                } else if turns_quickly {
                    visit([ends[from], ends[to]], SAMPLE_REACH);
                }
            }
        }
    }

    /// Adds the pixels along an edge, but for those where it is hidden.
    fn follow(
        &self,
        [a, b]: [Vec4; 2],
        reach: f32,
        halvings: u32,
        depth: &DepthPyramid,
        rects: &mut Vec<Rect>,
    ) {
        if a.w <= 0.0 && b.w <= 0.0 {
            return;
        }
        if a.w > 0.0 && b.w > 0.0 {
            let (low, high) = ((a / a.w).min(b / b.w), (a / a.w).max(b / b.w));
            let within = |margin: f32| self.pixels_between(low.xy() - margin, high.xy() + margin);
            let (touched, around) = (within(reach), within(1.0));
            if touched.is_empty() || depth.hides_small(&ScreenBounds::new(around, high.z)) {
                return;
            }
            if (high - low).xy().max_element() <= SHORT || halvings == 0 {
                return rects.push(touched);
            }
        }
        if halvings > 0 {
            self.follow([a, a.midpoint(b)], reach, halvings - 1, depth, rects);
            self.follow([a.midpoint(b), b], reach, halvings - 1, depth, rects);
        }
    }

    /// The pixels of the scissor whose centres lie between two corners.
    fn pixels_between(&self, low: Vec2, high: Vec2) -> Rect {
        // A cast rounds down, and takes what is negative to 0.
        let (first, end) = ((low + 1.0).as_uvec2(), (high + 1.0).as_uvec2());
        Rect { left: first.x, top: first.y, right: end.x, bottom: end.y }.intersection(self.scissor)
    }
}
