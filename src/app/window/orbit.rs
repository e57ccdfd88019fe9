//! Moving the camera by hand.

use std::f64::consts::PI;

use anyhow::Result;
use glam::{DAffine3, DVec2, DVec3};

use crate::scene::StandardView;
use crate::shot::framed_bounds;
use crate::{Camera, Scene, Size, Viewpoint};

/// How near the camera may come to looking straight down or up, where `up` says nothing.
const POLE: f64 = 1e-3;

/// One movement. Drags are in the picture's pixels, rightward and downward.
#[derive(Clone, Copy)]
pub enum Move {
    Turn(DVec2),
    Pan(DVec2),
    /// Magnifies what lies at the target by this factor.
    Zoom(f64),
    /// Brings the whole scene into view, from the same side.
    Fit,
    To(StandardView),
}

/// The scene's own camera, until the user moves it.
pub struct Orbit {
    moved: Option<Viewpoint>,
    /// The frame that the scene's camera is meant for, if it states no `size`. The picture seldom matches it.
    calibrated_size: Size,
    /// In place of the camera's own planes.
    pub near: Option<f64>,
    pub far: Option<f64>,
}

impl Orbit {
    pub fn new(calibrated_size: Size) -> Self {
        Self { moved: None, calibrated_size, near: None, far: None }
    }

    /// Goes back to the scene's own camera.
    pub fn reset(&mut self) {
        self.moved = None;
    }

    pub fn viewpoint(&self, scene: &Scene, size: Size) -> Result<Viewpoint> {
        let camera = scene.camera();
        let scene = &*scene.posed(camera)?;
        let meant_for = camera.size.unwrap_or(self.calibrated_size);
        Ok(match self.moved {
            Some(view) => resized(view, size, f64::from(size.height) / f64::from(view.size.height)),
            None if self.needs_fitting(camera, size) => {
                let scale = meant_for.scale_to_fit(size);
                resized(Viewpoint::new(camera, scene, meant_for)?, size, scale)
            }
            None => Viewpoint::new(camera, scene, size)?,
        })
    }

    /// Whether a camera, as it is, would not show all of the frame that it is meant for. A narrower picture would
    /// crop that frame, unless the camera chooses its own distance.
    fn needs_fitting(&self, camera: &Camera, size: Size) -> bool {
        let scale = size.extent() / camera.size.unwrap_or(self.calibrated_size).extent();
        camera.intrinsics.is_some()
            || (scale.x < scale.y && (camera.is_placed() || camera.height.is_some()))
    }

    /// Where it can, it passes the scene's own camera on untouched, so that the picture is exactly `render`'s.
    pub fn camera(&self, scene: &Scene, size: Size) -> Result<Camera> {
        let camera = match self.moved.is_some() || self.needs_fitting(scene.camera(), size) {
            true => scene.camera().with_view(self.viewpoint(scene, size)?.to_camera()),
            false => Camera { size: None, ..scene.camera().clone() },
        };
        Ok(self.with_planes(camera))
    }

    fn with_planes(&self, camera: Camera) -> Camera {
        Camera { near: self.near.or(camera.near), far: self.far.or(camera.far), ..camera }
    }

    pub fn apply(&mut self, movement: Move, scene: &Scene, size: Size) {
        // A camera that cannot be placed cannot be moved, and the picture has already said why.
        let Ok(view) = self.viewpoint(scene, size) else { return };
        self.moved = Some(match movement {
            Move::Turn(drag) => turned(view, drag * PI / f64::from(size.height)),
            Move::Pan(drag) => panned(view, drag),
            Move::Zoom(factor) => zoomed(view, factor, framed_bounds(scene).diagonal()),
            Move::Fit => view.fitted(scene),
            Move::To(side) => {
                let mut view = Viewpoint {
                    perspective: false,
                    center: size.extent() / 2.0,
                    near: None,
                    far: None,
                    ..view
                };
                view.look_along(side.toward_eye(view.up));
                view.fitted(scene)
            }
        });
    }

    /// A `[camera]` table for this view: by `eye` and `target` if they can say it, else by `pose`.
    pub fn to_toml(&self, scene: &Scene, size: Size) -> Result<String> {
        let view = self.viewpoint(scene, size)?;
        let (pose, mut camera) = (view.world_from_eye, self.with_planes(view.to_camera()));
        if pose.x_axis.dot(view.up).abs() < 1e-9 && pose.y_axis.dot(view.up) > 0.0 {
            camera.pose = None;
            (camera.eye, camera.target) = (Some(pose.translation), Some(view.target));
        }
        if view.perspective && scene.camera().intrinsics.is_none() {
            let fov = 2.0 * (view.center.y / view.focal.y).atan().to_degrees();
            (camera.intrinsics, camera.fov) = (None, Some((fov * 1e6).round() / 1e6));
        }
        Ok(toml::to_string(&std::collections::BTreeMap::from([("camera", camera)]))?)
    }
}

fn distance(view: &Viewpoint) -> f64 {
    view.world_from_eye.translation.distance(view.target)
}

/// The same view in the middle of another image, magnified by `scale`.
fn resized(view: Viewpoint, size: Size, scale: f64) -> Viewpoint {
    let center = (view.center - view.size.extent() / 2.0) * scale + size.extent() / 2.0;
    Viewpoint { size, center, focal: view.focal * scale, ..view }
}

/// The scene follows the pointer, so the camera goes the other way.
fn turned(view: Viewpoint, angles: DVec2) -> Viewpoint {
    let view = view.orbited(-angles.x);
    let pose = view.world_from_eye;
    let from_top = pose.z_axis.angle_between(view.up);
    let tilt = (from_top - angles.y).clamp(POLE, PI - POLE) - from_top;
    let level = view.up.cross(pose.z_axis).try_normalize().unwrap_or(pose.x_axis);
    let to_target = DAffine3::from_translation(view.target);
    let turn = to_target * DAffine3::from_axis_angle(level, tilt) * to_target.inverse();
    Viewpoint { world_from_eye: turn * pose, ..view }
}

/// What lies as far away as the target stays under the pointer.
fn panned(mut view: Viewpoint, drag: DVec2) -> Viewpoint {
    let units = drag / view.focal * if view.perspective { distance(&view) } else { 1.0 };
    let shift = view.world_from_eye.transform_vector3(DVec3::new(-units.x, units.y, 0.0));
    view.world_from_eye.translation += shift;
    view.target += shift;
    view
}

/// Coming closer changes nothing for an orthographic camera, so that one narrows its view.
fn zoomed(mut view: Viewpoint, factor: f64, scene_size: f64) -> Viewpoint {
    let shrunk = |length: f64| {
        (length / factor).clamp(length.min(1e-5 * scene_size), length.max(1e4 * scene_size))
    };
    if view.perspective {
        view.world_from_eye.translation = view.eye_at(shrunk(distance(&view)));
    } else {
        let seen = f64::from(view.size.height) / view.focal.y;
        view.focal *= seen / shrunk(seen);
    }
    view
}

#[cfg(test)]
mod tests {
    use glam::Vec4Swizzles;

    use super::*;

    const SIZE: Size = Size::new(400, 300);
    const LENSES: [&str; 2] = ["fov = 40", "height = 3"];
    const BOX: &str = "[[object]]\nshape = 'box'\n";

    fn scene(lens: &str) -> Scene {
        Scene::from_toml(&format!("{BOX}[camera]\neye = [0, 0, 5]\ntarget = [0, 0, 0]\n{lens}"))
            .unwrap()
    }

    fn after(scene: &Scene, moves: &[Move]) -> Orbit {
        let mut orbit = Orbit::new(SIZE);
        moves.iter().for_each(|&movement| orbit.apply(movement, scene, SIZE));
        orbit
    }

    fn pixel(orbit: &Orbit, scene: &Scene, point: DVec3) -> DVec2 {
        let view = Viewpoint::new(&orbit.camera(scene, SIZE).unwrap(), scene, SIZE).unwrap();
        let in_eye = view.world_from_eye.inverse().transform_point3(point);
        let projected = view.pixel_from_eye() * in_eye.extend(1.0);
        projected.xy() / projected.w
    }

    #[test]
    fn panning_keeps_the_target_under_the_pointer() {
        for scene in LENSES.map(scene) {
            let orbit = after(&scene, &[Move::Pan(DVec2::new(30.0, 10.0))]);
            assert!(pixel(&orbit, &scene, DVec3::ZERO).abs_diff_eq(DVec2::new(230.0, 160.0), 1e-6));
        }
    }

    #[test]
    fn zooming_magnifies_with_either_lens() {
        for scene in LENSES.map(scene) {
            let offset = |moves| pixel(&after(&scene, moves), &scene, DVec3::X).x - 200.0;
            assert!((offset(&[Move::Zoom(2.0)]) / offset(&[]) - 2.0).abs() < 1e-9);
        }
    }

    #[test]
    fn fitting_brings_every_corner_back_and_fills_the_picture() {
        for scene in LENSES.map(scene) {
            let lost = [Move::Pan(DVec2::splat(900.0)), Move::Turn(DVec2::splat(40.0))];
            let orbit = after(&scene, &[lost[0], lost[1], Move::Zoom(50.0), Move::Fit]);
            let reach = scene.bounds().corners().map(|corner| {
                (pixel(&orbit, &scene, corner) / SIZE.extent() * 2.0 - 1.0).abs().max_element()
            });
            assert!((0.8..1.0).contains(&reach.into_iter().fold(0.0, f64::max)));
        }
    }

    #[test]
    fn a_narrower_picture_still_shows_the_whole_frame() {
        for scene in LENSES.map(scene) {
            let wide = Orbit::new(Size::new(800, 300));
            let offset = |orbit| pixel(orbit, &scene, DVec3::X).x - 200.0;
            assert!((offset(&wide) / offset(&Orbit::new(SIZE)) - 0.5).abs() < 1e-9);
        }
    }

    #[test]
    fn turning_stops_short_of_the_pole() {
        let scene = scene("");
        let orbit = after(&scene, &[Move::Turn(DVec2::new(0.0, 5000.0))]);
        let pose = orbit.viewpoint(&scene, SIZE).unwrap().world_from_eye;
        assert!(pose.translation.y > 4.99 && pose.y_axis.y > 0.0);
    }

    #[test]
    fn the_copied_camera_gives_the_same_view() {
        let calibrated = "intrinsics = { fx = 300, fy = 320, cx = 180, cy = 140 }";
        for scene in [LENSES[0], LENSES[1], calibrated].map(scene) {
            let orbit = after(&scene, &[Move::Turn(DVec2::new(50.0, 20.0)), Move::Zoom(1.5)]);
            let text = orbit.to_toml(&scene, SIZE).unwrap();
            let pasted = Scene::from_toml(&format!("{BOX}{text}")).unwrap();
            let found = pixel(&Orbit::new(SIZE), &pasted, DVec3::ONE);
            assert!(found.abs_diff_eq(pixel(&orbit, &scene, DVec3::ONE), 1e-3), "{text}");
        }
    }
}
