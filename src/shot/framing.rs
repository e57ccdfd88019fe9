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

/// Centring stops once the scene is this near the middle, in pixels, or after this many rounds.
const CENTERED: f64 = 0.1;
const MOST_ROUNDS: usize = 8;

impl Viewpoint {
    /// Stands on the camera's side, far enough away to see the scene. The default is the upper right
    /// front, unless the scene turns its back or its edge that way: then it is the best other corner.
    pub(super) fn framing(self, scene: &Scene, camera: &Camera) -> Self {
        let (from, points) = (
            camera.view.map(|view| view.toward_eye(self.up)).or(camera.from),
            framed_points(scene),
        );
        let from_side = |back: DVec3| {
            let mut view = self;
            view.look_along(back.normalize());
            if camera.target.is_none() {
                view.center_on(scene, &points);
            }
            if camera.view.is_some() && camera.height.is_none() {
                view.focal = DVec2::splat(view.framing_focal(&points));
            }
            view.world_from_eye.translation = view.eye_at(view.framing_distance(scene, &points));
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

    /// Sees the whole scene from the same side, in the middle of the image.
    #[cfg(feature = "window")]
    pub(crate) fn fitted(mut self, scene: &Scene) -> Self {
        let points = framed_points(scene);
        self.target = framed_bounds(scene).center();
        self.center_on(scene, &points);
        if !self.perspective {
            self.focal = DVec2::splat(self.framing_focal(&points));
        }
        self.world_from_eye.translation = self.eye_at(self.framing_distance(scene, &points));
        self
    }

    /// A point as it lies from the target, along the camera's axes.
    fn local(&self, point: DVec3) -> DVec3 {
        self.world_from_eye.matrix3.transpose() * (point - self.target)
    }

    /// The pixels from the view axis to the edge of what may be filled, across and down.
    fn room(&self) -> DVec2 {
        self.center.min(self.size.extent() - self.center).max(DVec2::ONE) * FILL
    }

    /// Moves the target sideways until the points' image is centred on it. In perspective, what is near looks larger, so
    /// that is not the middle of their box; and moving changes the distance that they need, so it takes a few rounds.
    fn center_on(&mut self, scene: &Scene, points: &[DVec3]) {
        for _ in 0..if points.is_empty() { 0 } else { MOST_ROUNDS } {
            let distance =
                if self.perspective { self.framing_distance(scene, points) } else { 1.0 };
            // Along each axis, the least and the greatest place in the image, each with the 1 / w of its point.
            let mut ends = [[(f64::INFINITY, 1.0), (f64::NEG_INFINITY, 1.0)]; 2];
            for point in points.iter().map(|&point| self.local(point)) {
                let scale = if self.perspective {
                    1.0 / (distance - point.z).max(1e-3 * distance)
                } else {
                    1.0
                };
                for ([low, high], place) in ends.iter_mut().zip([point.x * scale, point.y * scale])
                {
                    *low = if place < low.0 { (place, scale) } else { *low };
                    *high = if place > high.0 { (place, scale) } else { *high };
                }
            }
            let middle = DVec2::from(ends.map(|[low, high]| low.0.midpoint(high.0)));
            // A step sideways moves each of the two in the image by its own 1 / w.
            let step = middle / DVec2::from(ends.map(|[low, high]| low.1.midpoint(high.1)));
            self.target += self.world_from_eye.matrix3 * step.extend(0.0);
            if !self.perspective || (middle * self.focal).length() < CENTERED {
                break;
            }
        }
    }

    /// The pixels to a unit at which an orthographic camera sees all the points.
    fn framing_focal(&self, points: &[DVec3]) -> f64 {
        let reach =
            points.iter().map(|&point| self.local(point).abs()).fold(DVec3::ZERO, DVec3::max);
        // What is seen end-on, such as a line, has no size of its own to fit.
        let least = if reach == DVec3::ZERO { 0.5 } else { 1e-3 * reach.max_element() };
        (self.room() / reach.truncate().max(DVec2::splat(least))).min_element()
    }

    /// How far from the target the eye must stand to see all the `points` of a scene.
    fn framing_distance(&self, scene: &Scene, points: &[DVec3]) -> f64 {
        let (bounds, slopes) = (framed_bounds(scene), self.focal / self.room());
        let needed = |&point: &DVec3| {
            let local = self.local(point);
            local.z
                + if self.perspective {
                    (local.truncate().abs() * slopes).max_element()
                } else {
                    bounds.diagonal()
                }
        };
        let distance = points.iter().map(needed).fold(0.1 * bounds.diagonal(), f64::max);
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
        // A turntable's axis goes through the scene's middle, which is not where any one view of it is centred.
        let middle = (!self.is_placed()).then(|| framed_bounds(scene).center());
        let mut first = Viewpoint::new(
            &Self { target: self.target.or(middle), ..self.clone() },
            scene,
            self.size.unwrap_or(size),
        )?;
        if !self.is_placed() {
            let (points, around) = (
                framed_points(scene),
                Vec::from_iter((0..24).map(|step| first.orbited(turn(step, 24)))),
            );
            if self.view.is_some() && self.height.is_none() {
                first.focal = DVec2::splat(
                    around.iter().map(|it| it.framing_focal(&points)).fold(f64::MAX, f64::min),
                );
            }
            let distances = around.iter().map(|view| view.framing_distance(scene, &points));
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

/// Points around what is framed. A box's corners frame a round model loosely, and all the vertices of a large one slowly.
fn framed_points(scene: &Scene) -> Vec<DVec3> {
    let (vertices_each, mut points) = (200_000 / scene.instances.len().max(1), Vec::new());
    for instance in framed(scene) {
        let (mesh, place) =
            (&instance.mesh, |point| instance.world_from_mesh.transform_point3(point));
        if mesh.positions.len() <= vertices_each {
            points.extend(instance.points());
        } else if mesh.clusters.len() < 64 || mesh.has_points() {
            points.extend(mesh.bounds().corners().map(place));
        } else {
            points.extend(mesh.clusters.iter().flat_map(|it| it.bounds().corners()).map(place));
        }
    }
    points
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
