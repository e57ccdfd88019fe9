//! One test to itself, since it measures the whole process.

#![cfg(target_os = "linux")]

mod support;

use zstencil::{Options, Scene, Size};

/// In kilobytes. On a CPU device it includes the device's memory.
fn resident() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

#[test]
fn two_thousand_frames_with_reloads_and_resizes_leak_nothing() {
    let text = r##"
        light = [{ direction = [-1, -2, -1] }]
        object = [
            { shape = "quad", scale = 4, texture = "checker", mirror = 0.3, receives_shadow = 0.5 },
            { shape = "sphere", position = [0, 0.6, 0], outline = {} },
            { shape = "box", position = [1, 0.6, 0], color = "#ffffff80" },
        ]"##;
    let mut renderer = support::renderer();
    let mut round = |number: u32| {
        let scene = Scene::from_toml(text).unwrap();
        let options = Options { size: Size::new(32 + number % 5 * 8, 24), ..support::small() };
        let cameras = scene.camera().orbit(&scene, options.size, 10).unwrap();
        renderer.render_each(&scene, &cameras, &options, |_, _| Ok(())).unwrap();
        (renderer.device_memory(), resident())
    };
    let rounds: Vec<_> = (0..200).map(&mut round).collect();
    // Compare like with like, once every pipeline and slot exists. Each round's scene takes 3 MB.
    let (early, late) = (rounds[49], rounds[199]);
    assert!(
        late.0 <= early.0 + (64 << 10),
        "device memory grew from {} to {} bytes",
        early.0,
        late.0
    );
    assert!(late.1 <= early.1 + 30_000, "the process grew from {} to {} kB", early.1, late.1);
}
