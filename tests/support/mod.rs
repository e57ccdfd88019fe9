//! What the rendering tests share. They run on a real driver with validation on, and fail without one.

#![allow(dead_code, reason = "each test program uses its own part")]

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use zstencil::{DeviceOptions, Options, Outputs, Renderer, Size, Tuning, Validation};

/// A renderer that fails its test if the validation layer says anything, up to and including its
/// teardown.
pub struct Validated {
    renderer: Option<Renderer>,
    validation: Validation,
}

pub fn renderer() -> Validated {
    renderer_with(DeviceOptions::default())
}

/// `ZSTENCIL_TEST_TUNING` chooses the tuning of every test that does not choose its own.
fn default_tuning() -> Tuning {
    match std::env::var("ZSTENCIL_TEST_TUNING").as_deref() {
        Err(_) | Ok("auto") => Tuning::Auto,
        Ok("off") => Tuning::Off,
        Ok("gpu") => Tuning::Gpu,
        Ok("cpu") => Tuning::Cpu,
        Ok(other) => panic!("there is no tuning {other:?}"),
    }
}

pub fn renderer_with(mut options: DeviceOptions) -> Validated {
    if options.tuning == Tuning::Auto {
        options.tuning = default_tuning();
    }
    let validation = Validation::default();
    let options = DeviceOptions { validation: Some(validation.clone()), ..options };
    Validated { renderer: Some(Renderer::with_device(&options).unwrap()), validation }
}

/// How far, in pixels, a reference must allow a vertex to move: `least`, unless the driver snaps vertices to
/// so coarse a grid that this many of its `steps` are more. lavapipe's is 1/256 of a pixel, SwiftShader's 1/16.
pub fn snapping(steps: f64, least: f64) -> f64 {
    static SUBPIXEL: LazyLock<f32> = LazyLock::new(|| renderer().adapter().subpixel());
    (steps * f64::from(*SUBPIXEL)).max(least)
}

/// Whether the driver snaps vertices more coarsely than a GPU does, so that more pixels on edges go astray.
pub fn has_coarse_grid() -> bool {
    snapping(1.0, 0.0) > 1.0 / 256.0
}

/// A small frame with every output, and no MSAA.
pub fn small() -> Options {
    Options { size: Size::new(160, 120), msaa: 1, outputs: Outputs::ALL, ..Options::default() }
}

impl Deref for Validated {
    type Target = Renderer;

    fn deref(&self) -> &Renderer {
        self.renderer.as_ref().unwrap()
    }
}

impl DerefMut for Validated {
    fn deref_mut(&mut self) -> &mut Renderer {
        self.renderer.as_mut().unwrap()
    }
}

impl Drop for Validated {
    fn drop(&mut self) {
        self.renderer = None;
        if !std::thread::panicking() {
            assert_eq!(self.validation.messages(), [""; 0]);
        }
    }
}
