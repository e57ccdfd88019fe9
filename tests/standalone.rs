//! The standalone example, run under validation, against zstencil's own picture of the same scene.

#[path = "../examples/standalone.rs"]
mod standalone;
mod support;

use std::process::Command;

use zstencil::glam::Vec4;
use zstencil::scene::Rgba;
use zstencil::{Options, Scene, Size};

const TEST: &str = "the_example_draws_what_the_techniques_draw_and_the_layer_says_nothing";

/// The example's scene, by technique keys alone.
fn scene() -> Scene {
    let hex = |r, g, b| Rgba::from_linear(Vec4::new(r, g, b, 1.0));
    let [background, red, blue, floor, decal] = [
        hex(0.015, 0.02, 0.04),
        hex(0.8, 0.1, 0.07),
        hex(0.05, 0.3, 0.8),
        hex(0.4, 0.45, 0.55),
        hex(0.9, 0.6, 0.06),
    ];
    Scene::from_toml(&format!(
        r#"background = "{background}"
        camera = {{ eye = [2, 4, 7], target = [0, 0.2, 0], fov = 30 }}
        light = [{{ direction = [0.48, -0.8, -0.36] }}]
        object = [
          {{ shape = "box", position = [-0.2, 0.9, 0], color = "{red}" }},
          {{ shape = "box", position = [-1.5, 0.4, 1.1], scale = 0.8, depth_only = true, casts_shadow = false }},
          {{ shape = "box", position = [1.7, 0.8, 0.6], scale = [0.5, 0.9, 0.5], name = "key", visible = false }},
          {{ shape = "box", position = [1.6, 0.7, 0], scale = [1.4, 0.5, 0.8], color = "{blue}", mask.inside = "key", casts_shadow = false }},
          {{ shape = "quad", scale = [5.6, 1, 3.6], color = "{floor}", name = "floor", receives_shadow = 0.6 }},
          {{ shape = "quad", position = [0.3, 0, 0.4], scale = [1.6, 1, 2], color = "{decal}", decal.on = "floor" }},
        ]"#
    ))
    .unwrap()
}

#[test]
fn the_example_draws_what_the_techniques_draw_and_the_layer_says_nothing() {
    // The layer prints to standard output, so the example runs in a second copy of this program.
    if std::env::var_os("ZSTENCIL_TEST_CHILD").is_some() {
        return standalone::main().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([TEST, "--nocapture"]).current_dir(folder.path()).env("ZSTENCIL_TEST_CHILD", "1");
    child.env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
    let output = child.output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("The validation layer is on."), "{said}");
    assert!(
        !["VUID", "SYNC-", "Validation Error"].iter().any(|word| said.contains(word)),
        "{said}"
    );

    let theirs = image::open(folder.path().join("standalone.png")).unwrap().into_rgba8();
    let options = Options { size: Size::new(960, 540), ..support::small() };
    let ours = support::renderer().render(&scene(), &options).unwrap().color;
    let differs = |(ours, theirs): &(&[u8; 4], &image::Rgba<u8>)| {
        ours.iter().zip(theirs.0).any(|(a, b)| a.abs_diff(b) > 2)
    };
    // The two projections round differently, which may move a pixel on an edge.
    let differing = ours.iter().zip(theirs.pixels()).filter(differs).count();
    assert!(differing <= 10, "{differing} pixels differ");
}
