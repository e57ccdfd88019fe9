//! A camera as scene files and camera lists state it, and what is refused in one.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use super::LARGEST;
use super::fault::{Fault, require};
use super::matrix::{Rows, affine, check_invertible, check_rigid};
use crate::geometry::Size;

/// A camera as files state it, with the objects that its frame moves or hides. Whatever is left out is
/// fitted to the scene.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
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
    /// In place of `eye`: a side from which an orthographic camera sees the whole scene.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub view: Option<StandardView>,
    /// Which way is up: y by default, or with `extrinsics` the top of the image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up: Option<DVec3>,
    /// In place of `eye` and `target`: the rows of the camera-to-world matrix. It looks along -z.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pose: Option<Rows>,
    /// In place of `pose`: the rows of the world-to-camera matrix, in OpenCV's axes. It looks along +z, with y down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extrinsics: Option<Rows>,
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
    /// The size of its frame, in place of that of the options.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
    /// For its frame, the [`pose`](super::Object::pose) of each of these objects.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub poses: BTreeMap<String, Rows>,
    /// The objects that are invisible in its frame. They keep their ids.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hide: Vec<String>,
}

/// The views of a technical drawing. With y up, `Front` looks along -z; with z up, it looks along +y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum StandardView {
    Front,
    Back,
    Left,
    Right,
    Top,
    Bottom,
    /// Isometric, from the upper right front.
    Iso,
}

impl StandardView {
    /// The way from the scene to the eye, if `up` is up.
    pub(crate) fn toward_eye(self, up: DVec3) -> DVec3 {
        let [right, front] = Camera::ground_axes(up);
        match self {
            Self::Front => front,
            Self::Back => -front,
            Self::Left => -right,
            Self::Right => right,
            Self::Top => up,
            Self::Bottom => -up,
            Self::Iso => (right + front + up).normalize(),
        }
    }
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

    /// The same camera for an image of another size. If it states a size of its own, its intrinsics are
    /// scaled from that, so that it sees what it saw before.
    pub fn resized(&self, size: Size) -> Self {
        let scaled = |Intrinsics { fx, fy, cx, cy }, own: Size| {
            let by = size.extent() / own.extent();
            // An image is scaled about its corner, which lies half a pixel from (0, 0).
            let (cx, cy) = ((cx + 0.5) * by.x - 0.5, (cy + 0.5) * by.y - 0.5);
            Intrinsics { fx: fx * by.x, fy: fy * by.y, cx, cy }
        };
        let intrinsics = match (self.intrinsics, self.size) {
            (Some(intrinsics), Some(own)) if own != size => Some(scaled(intrinsics, own)),
            (intrinsics, _) => intrinsics,
        };
        Self { intrinsics, size: Some(size), ..self.clone() }
    }

    /// A `view` from elsewhere, with the poses and the hidden objects of this camera's frame.
    pub(crate) fn with_view(&self, view: Self) -> Self {
        Self { poses: self.poses.clone(), hide: self.hide.clone(), ..view }
    }

    /// One of the standard views of what this camera's frame holds.
    pub(crate) fn seen_from(&self, view: StandardView) -> Self {
        self.with_view(Self { view: Some(view), up: self.up, size: self.size, ..Self::default() })
    }

    /// Whether it says where it stands.
    pub(crate) fn is_placed(&self) -> bool {
        self.eye.is_some() || self.pose.is_some() || self.extrinsics.is_some()
    }

    /// The right and the front of a scene in which `up` is up.
    pub(crate) fn ground_axes(up: DVec3) -> [DVec3; 2] {
        let right = if up.x.abs() < 0.9 { DVec3::X } else { DVec3::Y }.reject_from(up).normalize();
        [right, right.cross(up)]
    }

    /// `pose` or `extrinsics`, as a pose that is exactly rigid.
    pub(crate) fn world_from_eye(&self) -> Option<DAffine3> {
        let opencv_from_eye = DAffine3::from_scale(DVec3::new(1.0, -1.0, -1.0));
        let pose = match (&self.pose, &self.extrinsics) {
            (Some(pose), _) => affine(pose),
            (None, extrinsics) => affine(extrinsics.as_ref()?).inverse() * opencv_from_eye,
        };
        let back = pose.z_axis.normalize();
        let right = pose.y_axis.cross(back).normalize();
        Some(DAffine3::from_cols(right, back.cross(right), back, pose.translation))
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        for (key, point) in
            [("eye", self.eye), ("target", self.target), ("up", self.up), ("from", self.from)]
        {
            require!(point.is_none_or(super::is_sane), key, "needs finite numbers in `{key}`");
        }
        for (key, length) in [("height", self.height), ("near", self.near), ("far", self.far)] {
            let orthographic_near = key == "near"
                && (self.height.is_some() || self.view.is_some())
                && length == Some(0.0);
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
        require!(
            self.view.is_none() || (self.fov.is_none() && self.intrinsics.is_none()),
            "view",
            "has a `view`, which is orthographic, so it takes no `fov` or `intrinsics`; use `from` for a perspective"
        );
        require!(self.from != Some(DVec3::ZERO), "from", "needs a `from` that is not zero");
        let places = [
            self.view.is_some(),
            self.from.is_some(),
            self.eye.is_some(),
            self.pose.is_some(),
            self.extrinsics.is_some(),
        ];
        require!(
            places.iter().filter(|&&given| given).count() < 2,
            "",
            "takes only one of `view`, `from`, `eye`, `pose` and `extrinsics`"
        );
        require!(self.up != Some(DVec3::ZERO), "up", "needs an `up` that is not zero");
        require!(
            self.eye.is_none() || self.eye != self.target,
            "eye",
            "has its eye on its target; move one of them"
        );
        for (key, rows) in [("pose", &self.pose), ("extrinsics", &self.extrinsics)] {
            let Some(rows) = rows else { continue };
            require!(self.target.is_none(), key, "takes either `{key}`, or `eye` and `target`");
            check_rigid(key, rows)?;
        }
        require!(
            self.size.is_none_or(|size| size.pixels() > 0),
            "size",
            "needs a `size` with a width and a height above 0"
        );
        for (name, rows) in &self.poses {
            check_invertible("poses", rows)
                .map_err(|fault| Fault::new("poses", format!("moves {name:?}, which {fault}")))?;
        }
        Ok(())
    }
}
