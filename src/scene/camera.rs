//! A camera as scene files and camera lists state it, and what is refused in one.

use std::path::Path;

use anyhow::{anyhow, ensure};
use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};
use serde::{Deserialize, Serialize};

use super::fault::{Fault, require};
use super::{LARGEST, file::read_text};
use crate::error::Error;
use crate::spelling::with_suggestion;

/// A camera as files state it. Whatever is left out is fitted to the scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    /// Where it stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eye: Option<DVec3>,
    /// What it looks at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<DVec3>,
    /// In place of `eye`: the way from the target to an eye whose distance is fitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<DVec3>,
    /// Which way is up: y by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up: Option<DVec3>,
    /// In place of `eye` and `target`: the rows of the camera-to-world matrix. It looks along -z.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pose: Option<[[f64; 4]; 4]>,
    /// The vertical field of view, in degrees: 45 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fov: Option<f64>,
    /// In place of `fov`: the height that an orthographic camera sees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub height: Option<f64>,
    /// In place of `fov`: a calibrated pinhole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intrinsics: Option<Intrinsics>,
    /// The nearest distance that is drawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near: Option<f64>,
    /// The farthest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub far: Option<f64>,
}

/// OpenCV's focal lengths and principal point, in pixels. (0, 0) is the first pixel's centre.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Intrinsics {
    pub fx: f64,
    pub fy: f64,
    pub cx: f64,
    pub cy: f64,
}

impl Camera {
    /// A perspective camera at `eye` that looks at `target`.
    pub fn looking_at(eye: impl Into<DVec3>, target: impl Into<DVec3>) -> Self {
        Self { eye: Some(eye.into()), target: Some(target.into()), ..Self::default() }
    }

    /// Reads a JSON array of cameras.
    pub fn read_list(path: &Path) -> Result<Vec<Self>, Error> {
        Self::parse_list(path).map_err(Error::bad_input)
    }

    fn parse_list(path: &Path) -> anyhow::Result<Vec<Self>> {
        let file = path.display();
        let cameras: Vec<Self> = serde_json::from_str(&read_text(path)?).map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let single = error.column() == 0 && cause.ends_with("expected a sequence");
            let way_out = if single { "; put [ and ] around the camera" } else { "" };
            anyhow!(
                "{file}:{}:{}: {}{way_out}",
                error.line(),
                error.column(),
                with_suggestion(cause)
            )
        })?;
        ensure!(!cameras.is_empty(), "{file}: the list is empty; give at least one camera");
        for (index, camera) in cameras.iter().enumerate() {
            camera
                .check()
                .map_err(|fault| anyhow!("{file}: the camera of frame {index}: {fault}"))?;
        }
        Ok(cameras)
    }

    /// The right and the front of a scene in which `up` is up.
    pub(crate) fn ground_axes(up: DVec3) -> [DVec3; 2] {
        let right = if up.x.abs() < 0.9 { DVec3::X } else { DVec3::Y }.reject_from(up).normalize();
        [right, right.cross(up)]
    }

    /// `pose`, made exactly rigid.
    pub(crate) fn world_from_eye(&self) -> Option<DAffine3> {
        let pose = DMat4::from_cols_array_2d(&self.pose?).transpose();
        let back = pose.z_axis.truncate().normalize();
        let right = pose.y_axis.truncate().cross(back).normalize();
        Some(DAffine3::from_cols(right, back.cross(right), back, pose.w_axis.truncate()))
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        for (key, point) in
            [("eye", self.eye), ("target", self.target), ("up", self.up), ("from", self.from)]
        {
            require!(point.is_none_or(super::is_sane), key, "needs finite numbers in `{key}`");
        }
        for (key, length) in [("height", self.height), ("near", self.near), ("far", self.far)] {
            let orthographic_near = key == "near" && self.height.is_some() && length == Some(0.0);
            require!(
                orthographic_near
                    || length.is_none_or(|length| (1.0 / LARGEST..LARGEST).contains(&length)),
                key,
                "needs a finite `{key}` above 0, from 1e-15 to 1e15; leave it out to have it fitted"
            );
        }
        if let (Some(near), Some(far)) = (self.near, self.far) {
            require!(
                near < far,
                "far",
                "has `far` at {far}, which must lie beyond `near` at {near}"
            );
        }
        let lenses = [self.fov.is_some(), self.height.is_some(), self.intrinsics.is_some()];
        require!(
            lenses.iter().filter(|&&given| given).count() < 2,
            "",
            "takes only one of `fov`, `height` and `intrinsics`"
        );
        require!(
            self.fov.is_none_or(|fov| fov > 1e-6 && fov < 180.0),
            "fov",
            "needs a `fov` between 0.000001 and 180 degrees"
        );
        if let Some(Intrinsics { fx, fy, cx, cy }) = self.intrinsics {
            require!(
                fx > 1e-6 && fy > 1e-6 && [fx, fy, cx, cy].iter().all(|v| v.abs() < LARGEST),
                "intrinsics",
                "needs finite intrinsics, with `fx` and `fy` above 0"
            );
        }
        require!(self.from != Some(DVec3::ZERO), "from", "needs a `from` that is not zero");
        require!(
            self.from.is_none() || (self.eye.is_none() && self.pose.is_none()),
            "from",
            "takes only one of `from`, `eye` and `pose`"
        );
        require!(self.up != Some(DVec3::ZERO), "up", "needs an `up` that is not zero");
        require!(
            self.eye.is_none() || self.eye != self.target,
            "eye",
            "has its eye on its target; move one of them"
        );
        self.pose
            .map_or(Ok(()), |pose| self.check_pose(&DMat4::from_cols_array_2d(&pose).transpose()))
    }

    fn check_pose(&self, pose: &DMat4) -> Result<(), Fault> {
        require!(
            self.eye.is_none() && self.target.is_none(),
            "pose",
            "takes either `pose`, or `eye` and `target`"
        );
        require!(
            pose.row(3).abs_diff_eq(DVec4::W, 1e-6) && super::is_sane(pose.w_axis.truncate()),
            "pose",
            "needs a finite `pose` whose last row is [0, 0, 0, 1]; is it transposed?"
        );
        let rotation = DMat3::from_mat4(*pose);
        require!(
            (rotation * rotation.transpose()).abs_diff_eq(DMat3::IDENTITY, 0.02)
                && rotation.determinant() > 0.0,
            "pose",
            "has a `pose` that scales, shears or mirrors; it may only rotate and move"
        );
        Ok(())
    }
}
