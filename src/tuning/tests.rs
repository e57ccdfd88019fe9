//! Each short cut by itself, against a device that takes none. `tests/rendering/tuning.rs` compares
//! them all together.

use super::*;
use crate::compose::Scope;
use crate::gpu::{DeviceOptions, Profile, Tuning, Validation};
use crate::job::Job;
use crate::plan::DepthMode;
use crate::shot::Shot;
use crate::{Outputs, Renderer, Scene, Size};

/// Twenty rings of 4,096 triangles that hide each other, with these keys, and then this floor.
fn rings(keys: &str, floor: &str) -> Scene {
    let ring = |index: u32| {
        let (x, y, z) = (
            0.02 * f64::from(index % 5),
            0.9 + 0.05 * f64::from(index % 3),
            -0.1 * f64::from(index),
        );
        let keys = if index == 0 { keys } else { "" };
        format!("{{ shape = 'torus', position = [{x}, {y}, {z}], rotation = [80, 0, 0], {keys} }},")
    };
    let rings: String = (0..if floor.is_empty() { 20 } else { 1 }).map(ring).collect();
    let head = "camera = { eye = [0.3, 1.6, 3], target = [0, 0.4, 0] }\nlight = [{ direction = [-1, -2, -1] }]";
    Scene::from_toml(&format!("{head}\nobject = [{rings} {floor}]").replace(",  }", " }")).unwrap()
}

/// What a rewrite may change.
fn outline_of(submission: &Submission) -> String {
    let Submission { plan, render_area, resumes, encodes_in_shader, .. } = submission;
    let passes = plan
        .passes()
        .into_iter()
        .map(|it| (it.draws.primitives(), it.scissor, it.peel, it.stencil));
    format!("{:?}", (plan.format, render_area, resumes, encodes_in_shader, Vec::from_iter(passes)))
}

#[test]
fn each_rewrite_changes_a_dense_plan_and_not_its_frame() {
    use ShortCut::*;
    let floor = "{ shape = 'quad', scale = 6, mirror = 0.4, receives_shadow = 0.5 }";
    let (crowd, stage) = (rings("", ""), rings("outline = {}", floor));
    let (glass, wires) = (rings("color = '#ff800080'", ""), rings("lines = {}", ""));
    // The kinds of culling that read from the device are parts of triangle culling.
    let cases: [(&[ShortCut], &[ShortCut], &Scene); 14] = [
        (&[], &[DeadSteps], &stage),
        (&[], &[Crop], &crowd),
        (&[], &[SilhouetteLoops], &stage),
        (&[], &[MarkByComplement], &stage),
        (&[], &[SharedViews], &stage),
        (&[], &[MirrorScissor], &stage),
        (&[], &[NoStencil], &crowd),
        (&[], &[SortedLayers], &glass),
        (&[], &[SrgbInShader], &stage),
        (&[], &[TriangleCulling], &stage),
        (&[TriangleCulling], &[TriangleCulling, OcclusionCulling], &crowd),
        (&[TriangleCulling], &[TriangleCulling, SnapshotCulling], &glass),
        (&[TriangleCulling], &[TriangleCulling, SnapshotCulling], &wires),
        (&[TriangleCulling], &[TriangleCulling, DilationCulling], &stage),
    ];
    let validation = Validation::default();
    let device = DeviceOptions {
        validation: Some(validation.clone()),
        tuning: Tuning::Cpu,
        ..Default::default()
    };
    let open = |short_cuts: &[ShortCut]| {
        let keep_only = |profile: &mut Profile| profile.keep_only(short_cuts);
        Renderer::on(Gpu::headless_with(&device, keep_only).unwrap())
    };
    let mut untuned = open(&[]);
    for (without, with, scene) in cases {
        let mut renderers = [open(without), open(with)];
        // A driver that cannot take a short cut does not have it in its profile.
        if !with.iter().all(|&it| renderers[1].gpu.profile().takes(it)) {
            assert!(matches!(with, [SortedLayers | SharedViews]));
            continue;
        }
        for msaa in [1, 4] {
            let outputs = Outputs { stencil: false, ..Outputs::ALL };
            let options =
                Options { size: Size::new(400, 300), msaa, outputs, ..Options::default() };
            let [before, after] = renderers.each_mut().map(|renderer| {
                let shot = &Shot::new(scene, scene.camera(), &options).unwrap();
                let plan = renderer.compose(shot, Scope::Picture { layers: 4 }).unwrap();
                outline_of(
                    &renderer
                        .tune(
                            Job::all_for(outputs, msaa, 1.0, untuned.adapter())[0].submission(plan),
                            &options,
                        )
                        .unwrap(),
                )
            });
            assert!(before != after, "{with:?} changes nothing at {msaa}x");

            let [expected, found] =
                [&mut untuned, &mut renderers[1]].map(|it| it.render(scene, &options).unwrap());
            assert!(
                found.depth == expected.depth
                    && found.ids == expected.ids
                    && found.normals == expected.normals,
                "{with:?} at {msaa}x"
            );
            // Only these two round colours otherwise than the textbook frame does.
            let allowed = if matches!(with, [SrgbInShader | MirrorScissor]) { 2 } else { 0 };
            let differs =
                |(a, b): &(&[u8; 4], &[u8; 4])| (0..4).any(|i| a[i].abs_diff(b[i]) > allowed);
            let strays = found.color.iter().zip(&expected.color).filter(differs).count();
            // Where vertices snap to a coarse grid, a sample on an edge may fall the other way.
            let most = if untuned.adapter().subpixel() > 1.0 / 256.0 { 100 } else { 0 };
            assert!(strays <= most, "{with:?} at {msaa}x changes {strays} pixels");
        }
    }
    drop(untuned);
    assert_eq!(validation.messages(), [""; 0]);
}

/// In tests the list is so short that these fragments must be collected in strips.
#[test]
fn sorting_finds_the_layers_and_the_picture_that_peeling_finds() {
    let ball = |index| {
        let x = 0.04 * f64::from(index);
        format!("{{ shape = 'sphere', position = [{x}, 0, 0], color = '#{index}0c0ff60' }},")
    };
    let scene =
        Scene::from_toml(&format!("object = [{}]", String::from_iter((0..7).map(ball)))).unwrap();
    let [mut peeling, mut sorting] = [Tuning::Off, Tuning::Cpu].map(|tuning| {
        Renderer::with_device(&DeviceOptions { tuning, ..Default::default() }).unwrap()
    });
    for msaa in [1, 4] {
        let options = &Options { size: Size::new(120, 90), msaa, ..Options::default() };
        let [(expected_passes, expected), (passes, found)] =
            [&mut peeling, &mut sorting].map(|it| {
                let passes = it.plan(&scene, scene.camera(), options).unwrap().passes().len();
                (passes, it.render(&scene, options).unwrap().color)
            });
        assert_eq!(passes, expected_passes);
        assert!(passes >= 2 * 14, "{passes} passes");
        let pairs = found.as_flattened().iter().zip(expected.as_flattened());
        assert!(pairs.map(|(a, b)| a.abs_diff(*b)).max() <= Some(2), "at {msaa}x");
    }
}

/// Each of these is narrower than a pixel, and level, so that it can lie between two rows of pixel centres.
#[test]
fn adaptive_msaa_finds_wires_gaps_and_steps_that_no_pixel_centre_sees() {
    let mut objects = String::from("{ shape = 'sphere', scale = 6, position = [0, 0, -4] },");
    for row in 0..12 {
        // A pixel is 0.01 high. Each row is a little farther from its pixels' centres than the last.
        let y = -1.2 + 0.2008 * f64::from(row);
        let mut add = |shape, [x, y, z]: [f64; 3], keys: &str| {
            objects += &format!("{{ shape = '{shape}', position = [{x}, {y}, {z}], {keys} }},");
        };
        add("box", [-1.5, y, 0.0], "scale = [0.5, 0.004, 0.004], color = '#ff0000'");
        add("sphere", [-0.8, y, 0.0], "scale = [0.5, 0.004, 0.004], color = '#00ff00'");
        // Slats with a gap between them, through which a small green ball shows that they otherwise hide.
        add("box", [0.0, y, 0.0], "scale = [0.5, 0.197, 0.01]");
        add("sphere", [0.0, y + 0.1, -0.6], "scale = 0.18, color = '#00ff00'");
    }
    // These strips have no hard edge but their border.
    for row in 0..40 {
        let y = -1.2 + 0.0608 * f64::from(row);
        objects += &format!(
            "{{ shape = 'quad', position = [0.5, {y}, 0.5], rotation = [90, 0, 0], scale = [0.3, 1, 0.004], color = '#0000ff' }},"
        );
    }
    // The short cut is taken only if most of the triangles are smooth.
    objects += &"{ shape = 'sphere', scale = 2, position = [1.4, 0, -0.9] },".repeat(24);
    let camera = "camera = { eye = [0, 0, 5], target = [0, 0, 0], height = 3 }";
    let scene = &Scene::from_toml(&format!("{camera}\nobject = [{objects}]")).unwrap();
    let validation = Validation::default();
    let [mut whole, mut adaptive] = [Tuning::Off, Tuning::Cpu].map(|tuning| {
        let validation = Some(validation.clone());
        Renderer::with_device(&DeviceOptions { tuning, validation, ..Default::default() }).unwrap()
    });
    for depth_mode in [DepthMode::Reversed, DepthMode::Standard].map(Some) {
        let options = &Options { size: Size::new(400, 300), depth_mode, ..Options::default() };
        let plan = adaptive.plan(scene, scene.camera(), options).unwrap();
        assert!(adaptive_msaa::suits(&plan, &adaptive.gpu));
        let [expected, found] =
            [&mut whole, &mut adaptive].map(|it| it.render(scene, options).unwrap());
        assert!(found.depth == expected.depth);
        let pairs = found.color.as_flattened().iter().zip(expected.color.as_flattened());
        assert!(pairs.map(|(a, b)| a.abs_diff(*b)).max() <= Some(2), "{depth_mode:?}");
    }
    drop((whole, adaptive));
    assert_eq!(validation.messages(), [""; 0]);
}

/// `tests/rendering/tuning.rs` compares the pictures.
#[test]
fn a_dense_wireframe_is_merged_into_its_surface_unless_there_is_msaa() {
    let (side, folder) = (70, tempfile::tempdir().unwrap());
    let corners = (0..=side).flat_map(|y| (0..=side).map(move |x| format!("v {x} {y} 0\n")));
    let firsts = (0..side).flat_map(|y| (1..=side).map(move |x| y * (side + 1) + x));
    let faces = firsts.map(|it| format!("f {it} {} {} {}\n", it + 1, it + side + 2, it + side + 1));
    let model = folder.path().join("grid.obj");
    std::fs::write(&model, String::from_iter(corners.chain(faces))).unwrap();
    let scene =
        &Scene::from_toml(&format!("object = [{{ model = {model:?}, lines = {{}} }}]")).unwrap();
    let device = DeviceOptions { tuning: Tuning::Cpu, ..Default::default() };
    let mut renderer = Renderer::on(
        Gpu::headless_with(&device, |it| it.keep_only(&[ShortCut::MergeWires])).unwrap(),
    );
    for msaa in [1, 4] {
        let options = &Options { msaa, ..Options::default() };
        let plan = renderer.plan(scene, scene.camera(), options).unwrap();
        let tuned = renderer.tune(Submission::picture(plan), options).unwrap().plan;
        assert_eq!(tuned.passes()[0].fills_between_wires(), msaa == 1);
    }
}
