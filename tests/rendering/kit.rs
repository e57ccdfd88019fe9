//! Short ways to write scenes, and to report the pixels that are wrong.

use std::path::Path;

use glam::{Vec3, Vec4};
use serde_json::Value;
use zstencil::plan::{DepthFormat, DepthMode};
use zstencil::scene::Description;
use zstencil::{Frame, Options, Renderer, Scene, Size};

use crate::{models, support};

pub const BLACK: [u8; 4] = [0, 0, 0, 255];
pub const WHITE: [u8; 4] = [255; 4];
pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];

/// A scene in the keys of a scene file. Its objects are unlit, and `model` names one of [`models`].
pub fn describe(scene: Value) -> Description {
    let mut description: Description = serde_json::from_value(scene).unwrap();
    for object in &mut description.objects {
        object.unlit = true;
        object.geometry = object.model.take().map(|name| models::named(name.to_str().unwrap()));
    }
    description
}

pub fn lit(mut description: Description) -> Description {
    description.objects.iter_mut().for_each(|object| object.unlit = false);
    description
}

pub fn build(description: &Description) -> Scene {
    Scene::new(description.clone()).unwrap()
}

/// The error with which a scene is refused.
pub fn refusal(scene: Value) -> String {
    Scene::new(describe(scene)).unwrap_err().to_string()
}

pub fn draw(renderer: &mut Renderer, description: &Description, options: &Options) -> Frame {
    renderer.render(&build(description), options).unwrap()
}

/// A small frame in each depth mode, and each format with a stencil that the device has.
pub fn settings(renderer: &Renderer) -> Vec<Options> {
    let formats = renderer.adapter().formats.iter().filter(|format| format.has_stencil());
    formats.flat_map(|&format| DepthMode::ALL.map(|mode| setting(format, mode))).collect()
}

pub fn setting(format: DepthFormat, mode: DepthMode) -> Options {
    Options { depth_format: Some(format), depth_mode: Some(mode), ..support::small() }
}

pub fn label(options: &Options) -> String {
    let (format, mode) = (options.depth_format, options.depth_mode);
    format!("{} {} {}x", format.unwrap_or_default(), mode.unwrap_or_default(), options.msaa)
}

pub fn decode([r, g, b, a]: [u8; 4]) -> Vec4 {
    let linear = |byte: u8| match f32::from(byte) / 255.0 {
        value if value <= 0.04045 => value / 12.92,
        value => ((value + 0.055) / 1.055).powf(2.4),
    };
    Vec4::new(linear(r), linear(g), linear(b), f32::from(a) / 255.0)
}

pub fn encode(light: Vec3) -> [u8; 4] {
    let [r, g, b] = light.to_array().map(|value| match value.clamp(0.0, 1.0) {
        value if value <= 0.003_130_8 => value * 12.92,
        value => 1.055 * value.powf(1.0 / 2.4) - 0.055,
    });
    [r, g, b, 1.0].map(|value| (value * 255.0).round() as u8)
}

/// Equal but for rounding to 8 bits after each of a few blends.
pub fn alike(a: [u8; 4], b: [u8; 4]) -> bool {
    a.into_iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 3)
}

pub fn count<T: PartialEq>(values: &[T], wanted: T) -> usize {
    values.iter().filter(|value| **value == wanted).count()
}

pub fn position(size: Size, index: usize) -> [u32; 2] {
    [index as u32 % size.width, index as u32 / size.width]
}

/// The pixels whose centres lie within `radius` of this one's.
pub fn around(size: Size, index: usize, radius: f64) -> impl Iterator<Item = usize> {
    let ([x, y], reach) = (position(size, index), radius as u32);
    let span = move |at: u32, limit: u32| at.saturating_sub(reach)..(at + reach + 1).min(limit);
    (span(y, size.height).flat_map(move |v| span(x, size.width).map(move |u| (u, v))))
        .filter(move |&(u, v)| f64::from(u.abs_diff(x)).hypot(v.abs_diff(y).into()) <= radius)
        .map(move |(u, v)| (v * size.width + u) as usize)
}

/// Fails if `fault` objects to any pixel, and then saves the expected, actual and difference images.
#[track_caller]
pub fn judge(
    case: &str,
    expected: &[[u8; 4]],
    actual: &Frame,
    fault: impl Fn(usize) -> Option<String>,
) {
    let size = actual.size;
    let faults: Vec<_> = (0..size.pixels()).filter_map(|at| Some((at, fault(at)?))).collect();
    let Some((first, why)) = faults.first() else { return };

    let test = std::thread::current().name().unwrap_or("test").replace("::", "-");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    std::fs::create_dir_all(&folder).unwrap();
    let mut difference = vec![BLACK; size.pixels()];
    faults.iter().for_each(|&(at, _)| difference[at] = WHITE);
    for (name, pixels) in
        [("expected", expected), ("actual", &actual.color), ("difference", &difference)]
    {
        let (file, kind) = (folder.join(format!("{name}.png")), image::ColorType::Rgba8);
        image::save_buffer(file, pixels.as_flattened(), size.width, size.height, kind).unwrap();
    }
    let (wrong, at) = (faults.len(), position(size, *first));
    panic!("{case}: {wrong} wrong pixels, the first at {at:?}: {why}; see {}", folder.display());
}

/// The same colours, but for a few pixels on edges, where rounding may choose the other side.
#[track_caller]
pub fn assert_same_picture(case: &str, expected: &Frame, actual: &Frame) {
    let (size, wanted) = (expected.size, &expected.color);
    let differs = |at: usize| !alike(wanted[at], actual.color[at]);
    let few = (0..size.pixels()).filter(|&at| differs(at)).count() <= size.pixels() / 400;
    let on_edge = |at: usize| around(size, at, 1.5).any(|near| !alike(wanted[near], wanted[at]));
    judge(case, wanted, actual, |at| {
        (differs(at) && !(few && on_edge(at)))
            .then(|| format!("{:?}, not {:?}", actual.color[at], wanted[at]))
    });
}

/// What `--tuning` promises: the same depth, ids, normals and stencil, and colours within 2 levels. The promise allows
/// stray pixels on an edge, which only a driver that snaps vertices to a coarse grid is granted here.
#[track_caller]
pub fn assert_same_frame(case: &str, expected: &Frame, actual: &Frame) {
    let has_coarse_grid = support::has_coarse_grid();
    assert_same_picture(case, expected, actual);
    judge(case, &expected.color, actual, |at| {
        let [found, wanted] = [actual, expected]
            .map(|it| ((it.depth[at], it.ids[at], it.stencil[at], it.normals[at]), it.color[at]));
        let is_close = found.1.into_iter().zip(wanted.1).all(|(a, b)| a.abs_diff(b) <= 2);
        (found.0 != wanted.0 || !(is_close || has_coarse_grid))
            .then(|| format!("{found:?}, not {wanted:?}"))
    });
}

#[track_caller]
pub fn assert_stencil_is_zero(case: &str, frame: &Frame) {
    judge(case, &frame.color, frame, |at| {
        (frame.stencil[at] != 0).then(|| format!("stencil left at {:#010b}", frame.stencil[at]))
    });
}
