//! A camera with nothing left to choose.

use glam::{DAffine3, DMat4, DVec2, DVec3, DVec4};

use super::framing::framed_bounds;
use crate::error::{Result, ensure};
use crate::geometry::Size;
use crate::scene::{Camera, Intrinsics, Scene, rows_of};

const DEFAULT_FOV: f64 = 45.0;

/// Where a camera stands and how it projects. In its eye space it looks along -z, with y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    /// Its pose.
    pub world_from_eye: DAffine3,
    /// The point that it turns around.
    pub target: DVec3,
    /// The scene's up, which may not be the image's.
    pub up: DVec3,
    /// The image.
    pub size: Size,
    /// Pixels for each unit: at distance 1, or everywhere if it is orthographic.
    pub focal: DVec2,
    /// Where the view axis meets the image. (0, 0) is the first pixel's corner.
    pub center: DVec2,
    /// False if it is orthographic.
    pub perspective: bool,
    /// The near plane, unless it is to be fitted.
    pub near: Option<f64>,
    /// The far plane, likewise.
    pub far: Option<f64>,
}

impl Viewpoint {
    /// Fits whatever the camera leaves out to the scene as it stands, and to an image of this size.
    /// [`Camera::fitted`] heeds the camera's own `poses` and `size` too.
    pub fn new(camera: &Camera, scene: &Scene, size: Size) -> Result<Self> {
        camera.check().map_err(|fault| fault.within("camera", "the camera"))?;
        let pose = camera.world_from_eye();
        // The worlds of OpenCV and COLMAP have no agreed up, so their sky goes with the camera.
        let default_up = camera.extrinsics.and(pose).map_or(DVec3::Y, |pose| pose.y_axis);
        let up = camera.up.unwrap_or(default_up).normalize();
        let (focal, center) = match camera.intrinsics {
            Some(Intrinsics { fx, fy, cx, cy }) => (DVec2::new(fx, fy), DVec2::new(cx, cy) + 0.5),
            None => {
                let fov = camera.fov.unwrap_or(DEFAULT_FOV).to_radians();
                let seen = camera.height.unwrap_or(2.0 * (fov / 2.0).tan());
                (DVec2::splat(f64::from(size.height) / seen), size.extent() / 2.0)
            }
        };
        let mut view = Self {
            world_from_eye: DAffine3::IDENTITY,
            target: camera.target.unwrap_or_else(|| framed_bounds(scene).center()),
            up,
            size,
            focal,
            center,
            perspective: camera.height.is_none() && camera.view.is_none(),
            near: camera.near,
            far: camera.far,
        };
        if let Some(pose) = pose {
            let ahead = (pose.translation - view.target)
                .dot(pose.z_axis)
                .max(1e-3 * framed_bounds(scene).diagonal());
            return Ok(Self {
                world_from_eye: pose,
                target: pose.translation - pose.z_axis * ahead,
                ..view
            });
        }
        let Some(eye) = camera.eye else { return Ok(view.framing(scene, camera)) };
        ensure!(
            eye != view.target,
            BadInput,
            "the camera's eye is in the middle of the scene; give it a `target`"
        );
        view.look_along((eye - view.target).normalize());
        view.world_from_eye.translation = eye;
        Ok(view)
    }

    /// Turns the camera so that `back` points from the target to it.
    pub fn look_along(&mut self, back: DVec3) {
        // Straight down, `up` says nothing, so keep the scene's right on the right.
        let right = self.up.cross(back).try_normalize().unwrap_or(Camera::ground_axes(self.up)[0]);
        self.world_from_eye =
            DAffine3::from_cols(right, back.cross(right), back, self.world_from_eye.translation);
    }

    /// Where the eye is if it stands this far from the target.
    pub fn eye_at(&self, distance: f64) -> DVec3 {
        self.target + self.world_from_eye.z_axis * distance
    }

    /// The same view after a turn about the scene's up, through the target.
    pub fn orbited(&self, angle: f64) -> Self {
        let to_target = DAffine3::from_translation(self.target);
        let turn = to_target * DAffine3::from_axis_angle(self.up, angle) * to_target.inverse();
        Self { world_from_eye: turn * self.world_from_eye, ..*self }
    }

    /// A camera that gives exactly this view, by `pose` and `intrinsics` or `height`.
    pub fn to_camera(&self) -> Camera {
        let (focal, center) = (self.focal, self.center - 0.5);
        Camera {
            pose: Some(rows_of(self.world_from_eye)),
            // It is the scene's up, which the lighting needs. The pose has the image's.
            up: Some(self.up),
            intrinsics: self.perspective.then_some(Intrinsics {
                fx: focal.x,
                fy: focal.y,
                cx: center.x,
                cy: center.y,
            }),
            height: (!self.perspective).then(|| f64::from(self.size.height) / focal.y),
            near: self.near,
            far: self.far,
            ..Camera::default()
        }
    }

    /// Takes a point to (column * w, row * w, distance, w).
    pub fn pixel_from_eye(&self) -> DMat4 {
        let w = if self.perspective { DVec4::NEG_Z } else { DVec4::W };
        let (x, y) = (
            DVec4::X * self.focal.x + w * self.center.x,
            DVec4::NEG_Y * self.focal.y + w * self.center.y,
        );
        DMat4::from_cols(x, y, DVec4::NEG_Z, w).transpose()
    }

    /// The least share of a visible point's distance from the eye that lies along the view axis.
    pub(super) fn corner_cosine(&self) -> f64 {
        let reach = self.center.abs().max((self.size.extent() - self.center).abs()) / self.focal;
        reach.extend(1.0).length_recip()
    }
}
