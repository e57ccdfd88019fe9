//! Files of many cameras: a JSON array of our own, or nerfstudio's `transforms.json`.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::file::read_text;
use super::{Camera, Intrinsics};
use crate::error::Error;
use crate::geometry::Size;
use crate::spelling::with_suggestion;

/// The keys with which nerfstudio and instant-ngp describe a lens that bends straight lines.
const DISTORTION: [&str; 8] =
    ["k1", "k2", "k3", "k4", "p1", "p2", "distortion_params", "is_fisheye"];
/// The values of `camera_model` that are a pinhole once their distortion is zero.
const PINHOLES: [&str; 6] =
    ["OPENCV", "FULL_OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "RADIAL", "SIMPLE_RADIAL"];

impl Camera {
    /// Reads a JSON array of cameras, or nerfstudio's `transforms.json`.
    pub fn read_list(path: &Path) -> Result<Vec<Self>, Error> {
        read(path).map_err(Error::bad_input)
    }
}

fn read(path: &Path) -> Result<Vec<Camera>> {
    let (file, text) = (path.display(), read_text(path)?);
    let of_frame = |index: usize| format!("{file}: the camera of frame {index}");
    let cameras: Vec<Camera> = if text.trim_start().starts_with('{') {
        let Transforms { frames, shared } = parse(path, &text)?;
        let frames = frames.with_context(|| {
            format!("{file}: this is neither an array nor has it nerfstudio's `frames`; put [ and ] around a camera")
        })?;
        let camera = |(index, own)| {
            // A frame's own keys take the place of those that all frames share.
            let keys = shared.clone().into_iter().chain::<Map<_, _>>(own).collect();
            from_nerfstudio(keys, path.parent().unwrap_or(path)).with_context(|| of_frame(index))
        };
        frames.into_iter().enumerate().map(camera).collect::<Result<_>>()?
    } else {
        parse(path, &text)?
    };
    ensure!(!cameras.is_empty(), "{file}: the list is empty; give at least one camera");
    for (index, camera) in cameras.iter().enumerate() {
        camera.check().map_err(|fault| anyhow!("{}: {fault}", of_frame(index)))?;
    }
    Ok(cameras)
}

fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        anyhow!(
            "{}:{}:{}: {}",
            path.display(),
            error.line(),
            error.column(),
            with_suggestion(cause)
        )
    })
}

#[derive(Deserialize)]
struct Transforms {
    frames: Option<Vec<Map<String, Value>>>,
    #[serde(flatten)]
    shared: Map<String, Value>,
}

/// The keys of a frame that say where its camera is. Sizes are floats because instant-ngp writes them so.
#[derive(Deserialize)]
struct NerfFrame {
    /// Camera to world, in the same axes as our `pose`. Its last row may be left out.
    transform_matrix: Vec<[f64; 4]>,
    camera_model: Option<String>,
    file_path: Option<String>,
    w: Option<f64>,
    h: Option<f64>,
    fl_x: Option<f64>,
    fl_y: Option<f64>,
    /// The horizontal field of view in radians, which the Blender scenes of NeRF give in place of `fl_x`.
    camera_angle_x: Option<f64>,
    cx: Option<f64>,
    cy: Option<f64>,
}

fn from_nerfstudio(keys: Map<String, Value>, folder: &Path) -> Result<Camera> {
    const UNDISTORT: &str =
        "only pinhole cameras are drawn, so undistort the images first, or take the key out";
    for key in DISTORTION {
        ensure!(keys.get(key).is_none_or(is_zero), "`{key}` asks for lens distortion; {UNDISTORT}");
    }
    let frame: NerfFrame = serde_json::from_value(keys.into())?;
    if let Some(model) = frame.camera_model.as_deref().filter(|it| !PINHOLES.contains(it)) {
        bail!("`camera_model` is {model:?}; {UNDISTORT}");
    }
    let pose = match frame.transform_matrix[..] {
        [x, y, z] => [x, y, z, [0.0, 0.0, 0.0, 1.0]],
        [x, y, z, w] => [x, y, z, w],
        _ => bail!("`transform_matrix` needs 4 rows of 4"),
    };
    let size = match (frame.w, frame.h) {
        (Some(width), Some(height)) => Size::new(width.round() as u32, height.round() as u32),
        _ => image_size(folder, frame.file_path.as_deref().unwrap_or_default())?,
    };
    let middle = size.extent() / 2.0;
    let from_angle = frame.camera_angle_x.map(|angle| middle.x / (angle / 2.0).tan());
    let fx = frame.fl_x.or(from_angle).context("it needs `fl_x` or `camera_angle_x`")?;
    // nerfstudio has the first pixel's centre at (0.5, 0.5), and OpenCV at (0, 0).
    let (cx, cy) = (frame.cx.unwrap_or(middle.x) - 0.5, frame.cy.unwrap_or(middle.y) - 0.5);
    let intrinsics = Intrinsics { fx, fy: frame.fl_y.unwrap_or(fx), cx, cy };
    Ok(Camera {
        pose: Some(pose),
        intrinsics: Some(intrinsics),
        size: Some(size),
        ..Camera::default()
    })
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().all(is_zero),
        _ => value.is_null() || value.as_f64() == Some(0.0) || value.as_bool() == Some(false),
    }
}

/// The Blender scenes of NeRF give no size, and name their PNG files with no extension.
fn image_size(folder: &Path, name: &str) -> Result<Size> {
    let mut path = folder.join(name);
    if path.extension().is_none() {
        path.set_extension("png");
    }
    let size =
        Some(&path).filter(|it| it.is_file()).and_then(|it| image::image_dimensions(it).ok());
    let missing = || {
        format!(
            "it has no `w` and `h`, and {} is no image to take them from; add them",
            path.display()
        )
    };
    size.map(|(width, height)| Size::new(width, height)).with_context(missing)
}
