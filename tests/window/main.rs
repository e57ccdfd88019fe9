//! The real program in a real window, under validation, on a display that each test starts for
//! itself. They need Xvfb, xdotool and Weston, and fail without them.

#![cfg(all(feature = "window", target_os = "linux"))]

mod desktop;
mod program;
mod wayland;
mod x11;

use std::time::{Duration, Instant};

type Rgb = [u8; 3];

// No channel is 0 or 255, and red is not blue, so wrong gamma or swapped channels would show.
const BACKGROUND: Rgb = [0x20, 0x38, 0x50];
const RED: Rgb = [0xc0, 0x40, 0x20];
const GREEN: Rgb = [0x30, 0xa0, 0x60];

/// A red square before a green one, each a quarter of the picture's height across. Both cover the
/// picture's centre: red reaches 0.8 units to its left and 0.2 to its right, and green the reverse.
const SQUARES: &str = r##"
background = "#203850"
camera = { eye = [0, 0, 5], target = [0, 0, 0], height = 4, size = [300, 600] }
object = [
    { name = "red", shape = "box", position = [-0.3, 0, 1], color = "#c04020", unlit = true },
    { name = "green", shape = "box", position = [0.3, 0, -1], color = "#30a060", unlit = true },
]

[[pass]]
name = "near"
draw = ["red"]
depth = { test = "less", write = true }
stencil = { test = "always", ref = 1, pass = "replace" }

[[pass]]
name = "far"
draw = ["green"]
depth = { test = "less", write = true }
"##;

/// The width of the panel, in points.
const PANEL: u32 = 360;

/// Polls until `found` gives something. The deadline is long, since it only matters to a test that
/// is failing, and `give_up` then says how things stood.
#[track_caller]
fn poll<T>(mut found: impl FnMut() -> Option<T>, give_up: impl FnOnce() -> String) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    while Instant::now() < deadline {
        if let Some(value) = found() {
            return value;
        }
        std::thread::sleep(Duration::from_millis(30));
    }
    panic!("{}", give_up());
}
