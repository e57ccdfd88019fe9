//! Where to stand when the camera does not say.

use glam::{DMat4, DVec2, DVec3, Vec4Swizzles};

use super::Viewpoint;
use crate::error::Result;
use crate::geometry::{Bounds, Plane, Size};
use crate::scene::{Body, Camera, Instance, Scene};

/// The share of the image's width or height that a framed scene fills.
const FILL: f64 = 0.9;
/// A view whose triangles cover less of the image than this looks empty.
const NEXT_TO_NOTHING: f64 = 0.005;
/// With more triangles than this, any side has something to show.
const FEW_TRIANGLES: usize = 2000;

impl Viewpoint {
    /// Stands on the side `from`, far enough away to see the scene. The default is the upper right
    /// front, unless the scene turns its back or its edge that way: then it is the best other corner.
    pub(super) fn framing(self, scene: &Scene, from: Option<DVec3>) -> Self {
        let from_side = |back: DVec3| {
            let mut view = self;
            view.look_along(back.normalize());
            view.world_from_eye.translation = view.eye_at(view.framing_distance(scene));
            view
        };
        let [right, front] = Camera::ground_axes(self.up);
        let corner =
            |signs: DVec3| 0.75 * signs.x * right + 0.65 * signs.y * self.up + signs.z * front;
        let usual = from_side(from.unwrap_or(corner(DVec3::ONE)));
        if from.is_some()
            || !(1..=FEW_TRIANGLES).contains(&scene.triangles())
            || usual.coverage(scene) > NEXT_TO_NOTHING
        {
            return usual;
        }
        // Of equals the last wins, and that is the usual corner.
        let views =
            Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE }.corners().map(corner).map(from_side);
        views
            .into_iter()
            .max_by(|a, b| a.coverage(scene).total_cmp(&b.coverage(scene)))
            .unwrap_or(usual)
    }

    /// The area of the triangles that show, as a share of the image.
    fn coverage(&self, scene: &Scene) -> f64 {
        let mut area = 0.0;
        for Instance { mesh, world_from_mesh, .. } in framed(scene) {
            let pixel_from_mesh = self.pixel_from_eye()
                * DMat4::from(self.world_from_eye.inverse() * *world_from_mesh);
            for primitive in &mesh.primitives {
                for triangle in &mesh.triangles[primitive.triangles.clone()] {
                    let points =
                        triangle.map(|vertex| pixel_from_mesh * mesh.point(vertex).extend(1.0));
                    let [a, b, c] = points.map(|point| point.xy() / point.w);
                    let front = (c - a).perp_dot(b - a) / 2.0;
                    area +=
                        if primitive.material.double_sided { front.abs() } else { front.max(0.0) };
                }
            }
        }
        area / self.size.pixels() as f64
    }

    /// How far from the target the eye must stand to see the whole scene.
    pub fn framing_distance(&self, scene: &Scene) -> f64 {
        let bounds = framed_bounds(scene);
        let room =
            self.center.min(self.size.extent() - self.center).max(DVec2::ONE) * FILL / self.focal;
        let needed = |corner: DVec3| {
            let local = self.world_from_eye.matrix3.transpose() * (corner - self.target);
            local.z
                + if self.perspective {
                    (local.truncate().abs() / room).max_element()
                } else {
                    bounds.diagonal()
                }
        };
        // A box's corners frame a round model loosely, and all the vertices of a large one slowly.
        let vertices_each = 200_000 / scene.instances.len().max(1);
        let of_instance = |instance: &Instance| {
            let (mesh, place) =
                (&instance.mesh, |point| instance.world_from_mesh.transform_point3(point));
            let farthest =
                |points: &mut dyn Iterator<Item = DVec3>| points.map(needed).fold(0.0, f64::max);
            match mesh.positions.len() <= vertices_each {
                true => farthest(&mut instance.points()),
                false if mesh.clusters.len() < 64 || mesh.has_points() => {
                    farthest(&mut mesh.bounds().corners().map(place).into_iter())
                }
                false => farthest(
                    &mut mesh.clusters.iter().flat_map(|it| it.bounds().corners()).map(place),
                ),
            }
        };
        let distance = framed(scene).map(of_instance).fold(0.1 * bounds.diagonal(), f64::max);
        // Stepping back changes no orthographic picture, but keeps what is not framed, such as a floor, whole.
        let toward_eye = Plane::new(self.target, self.world_from_eye.z_axis);
        let clear_of_all = || toward_eye.heights(&scene.bounds()).1 + 0.1 * bounds.diagonal();
        if self.perspective || scene.bodies.iter().all(|body| body.object.framed) {
            distance
        } else {
            distance.max(clear_of_all())
        }
    }
}

impl Camera {
    /// A camera that gives the same frame and leaves nothing to be fitted but near and far. It has
    /// `pose`, `intrinsics` or `height`, and its own size or else `size`.
    pub fn fitted(&self, scene: &Scene, size: Size) -> Result<Self> {
        let size = self.size.unwrap_or(size);
        let view = Viewpoint::new(self, &*scene.posed(self)?, size)?.to_camera();
        Ok(self.with_view(Self { size: Some(size), ..view }))
    }

    /// A turntable of `frames` cameras, for its own size or else `size`. Without an eye of its own, it keeps
    /// the scene in view.
    pub fn orbit(&self, scene: &Scene, size: Size, frames: usize) -> Result<Vec<Self>> {
        let scene = &*scene.posed(self)?;
        let turn = |step: usize, steps: usize| std::f64::consts::TAU * step as f64 / steps as f64;
        let mut first = Viewpoint::new(self, scene, self.size.unwrap_or(size))?;
        if !self.is_placed() {
            let distances =
                (0..24).map(|step| first.orbited(turn(step, 24)).framing_distance(scene));
            first.world_from_eye.translation = first.eye_at(distances.fold(0.0, f64::max));
        }
        let view =
            |frame| Self { size: self.size, ..first.orbited(turn(frame, frames)).to_camera() };
        Ok((0..frames).map(|frame| self.with_view(view(frame))).collect())
    }
}

/// What the default camera frames.
fn framed(scene: &Scene) -> impl Iterator<Item = &Instance> {
    let wanted = |body: &Body| body.object.framed && body.is_surface();
    let none_wanted = !scene.bodies.iter().any(wanted);
    scene.instances.iter().filter(move |instance| none_wanted || wanted(&scene[instance.body]))
}

/// It is never empty, nor a single point.
pub fn framed_bounds(scene: &Scene) -> Bounds {
    let bounds: Bounds = framed(scene).map(|instance| instance.bounds).collect();
    if bounds.diagonal() > 0.0 {
        bounds
    } else {
        Bounds { min: DVec3::splat(-0.5), max: DVec3::splat(0.5) }
    }
}
