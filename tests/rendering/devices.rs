//! Devices that lack a format or a feature, and the use of every format that one has.

use serde_json::{Value, json};
use zstencil::plan::{DepthFormat, DepthMode};
use zstencil::scene::Description;
use zstencil::{DeviceOptions, Error, Feature, Options, Outputs, Size, inspect};

use crate::kit::{self, build, describe, draw};
use crate::support::{Validated, renderer, renderer_with, small};
use crate::{random, rays};

fn cube_on_floor(floor: Value, rest: Value) -> Description {
    let mut scene = json!({ "camera": { "eye": [2, 2, 4], "target": [0, 0, 0] }, "object": [
        { "name": "floor", "shape": "quad", "scale": 4, "color": "#8090a0" },
        { "name": "cube", "shape": "box", "position": [0, 0.7, 0], "color": "#ff0000" },
    ] });
    scene["object"][0]
        .as_object_mut()
        .unwrap()
        .extend(floor.as_object().cloned().unwrap_or_default());
    scene.as_object_mut().unwrap().extend(rest.as_object().cloned().unwrap_or_default());
    describe(scene)
}

fn plain() -> Description {
    cube_on_floor(Value::Null, Value::Null)
}

fn lacking(features: &[Feature]) -> Validated {
    renderer_with(DeviceOptions { hidden_features: features.to_vec(), ..Default::default() })
}

fn refusal(renderer: &mut Validated, scene: &Description, options: &Options) -> String {
    format!("{:#}", renderer.render(&build(scene), options).map(drop).unwrap_err())
}

#[test]
fn auto_takes_the_other_stencil_format_and_asking_for_the_missing_one_lists_those_that_work() {
    let (scene, offered) = (random::room(1, false), renderer().adapter().formats.clone());
    let both = [DepthFormat::D24s8, DepthFormat::D32s8];
    for (hidden, other) in [(both[0], both[1]), (both[1], both[0])] {
        let mut renderer =
            renderer_with(DeviceOptions { hidden_formats: vec![hidden], ..Default::default() });
        let error =
            refusal(&mut renderer, &plain(), &Options { depth_format: Some(hidden), ..small() });
        let mut others = offered.iter().filter(|&&format| format != hidden);
        assert!(others.all(|format| error.contains(&format.to_string())), "{error}");
        if offered.contains(&other) {
            let built = build(&scene);
            assert_eq!(renderer.plan(&built, built.camera(), &small()).unwrap().format, other);
            rays::check_in(&mut renderer, &format!("without {hidden}"), &scene, &[small()]);
        }
    }
}

#[test]
fn every_format_reads_back_with_and_without_msaa() {
    let mut renderer = renderer();
    let expected = rays::check_in(&mut renderer, "auto", &plain(), &[small()]);
    for format in renderer.adapter().formats.clone() {
        for (mode, msaa) in DepthMode::ALL.into_iter().zip([1, 4, 1]) {
            let outputs = Outputs { stencil: format.has_stencil(), ..Outputs::ALL };
            let frame = draw(
                &mut renderer,
                &plain(),
                &Options { outputs, msaa, ..kit::setting(format, mode) },
            );
            assert!(frame.ids == expected.ids, "{format} {mode}");
            assert!(
                frame.depth.iter().zip(&expected.depth).all(|(a, b)| (a - b).abs() <= 1e-3 * b),
                "{format} {mode}"
            );
        }
    }
}

#[test]
fn a_format_without_stencil_is_refused_for_a_scene_that_needs_one() {
    let outputs = Outputs { stencil: false, ..Outputs::ALL };
    let options = Options { depth_format: Some(DepthFormat::D16), outputs, ..small() };
    let error =
        refusal(&mut renderer(), &cube_on_floor(json!({ "mirror": 0.5 }), Value::Null), &options);
    assert!(error.contains("stencil") && error.contains("d16"), "{error}");
}

#[test]
fn a_missing_feature_is_named_by_the_frame_that_needs_it_and_troubles_no_other() {
    let pass =
        |key: &str, value| json!({ "pass": [{ "name": "own", "draw": ["cube"], key: value }] });
    let volumes = json!({ "light": [{ "direction": [1, -2, 0], "volume_shadow": 0.5 }] });
    for (feature, floor, rest) in [
        (Feature::ShaderClipDistance, json!({ "mirror": 0.5 }), Value::Null),
        (Feature::DepthClamp, Value::Null, volumes),
        (
            Feature::DepthBiasClamp,
            Value::Null,
            pass("depth", json!({ "bias": { "slope": 1, "clamp": 0.1 } })),
        ),
        (Feature::FillModeNonSolid, Value::Null, pass("polygon_mode", json!("line"))),
    ] {
        let (mut renderer, scene) = (lacking(&[feature]), cube_on_floor(floor, rest));
        let error = refusal(&mut renderer, &scene, &small());
        assert!(error.contains(&format!("{feature:?}")), "{error}");
        rays::check_in(&mut renderer, &format!("without {feature:?}"), &plain(), &[small()]);
    }
}

#[test]
fn a_device_with_no_optional_feature_draws_all_but_mirrors_and_shadows() {
    // Sample shading alone changes a picture: it smooths where translucent surfaces cross.
    let (mut least, mut full) = (lacking(&Feature::ALL), lacking(&[Feature::SampleRateShading]));
    for seed in 0..3 {
        let mut scene = random::room(seed, true);
        scene.lights.clear();
        scene
            .objects
            .iter_mut()
            .for_each(|object| (object.mirror, object.receives_shadow) = (None, None));
        for (mode, msaa) in [(DepthMode::Reversed, 4), (DepthMode::Linear, 1)] {
            let options = Options { msaa, depth_mode: Some(mode), ..small() };
            assert!(
                draw(&mut least, &scene, &options) == draw(&mut full, &scene, &options),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn without_sample_rate_shading_a_w_buffer_differs_only_at_edges() {
    let options = Options { msaa: 4, depth_mode: Some(DepthMode::Linear), ..small() };
    let scene = random::room(2, false);
    let expected = draw(&mut renderer(), &scene, &options);
    let frame = draw(&mut lacking(&[Feature::SampleRateShading]), &scene, &options);
    kit::judge("w-buffer", &expected.color, &frame, |at| {
        let flat =
            kit::around(frame.size, at, 1.5).all(|near| expected.color[near] == expected.color[at]);
        (flat && !kit::alike(frame.color[at], expected.color[at]))
            .then(|| format!("{:?}", frame.color[at]))
    });
}

#[test]
fn without_precise_queries_explain_counts_nothing_and_the_rest_still_works() {
    let (mut renderer, scene) = (lacking(&[Feature::OcclusionQueryPrecise]), build(&plain()));
    let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
    let passes = inspect::explain(&mut renderer, &scene, &plan).unwrap().passes;
    assert!(!passes.is_empty() && passes.iter().all(|pass| pass.samples_passed.is_none()));
    assert!(
        inspect::history(&mut renderer, &scene, &plan, [80, 50])
            .unwrap()
            .iter()
            .any(|event| event.object == "cube")
    );
    let mut glass = plain();
    glass.objects[1].color = Some("#ff000080".parse().unwrap());
    rays::check_in(&mut renderer, "peeling", &glass, &[small()]);
}

#[test]
fn one_renderer_draws_odd_and_tiny_sizes_in_turn() {
    let (mut renderer, scene) = (renderer(), random::room(4, false));
    for (width, height) in [(1, 1), (67, 3), (2, 51), (133, 77), (1, 1)] {
        let options = Options { size: Size::new(width, height), ..small() };
        rays::check_in(&mut renderer, &format!("{width}x{height}"), &scene, &[options]);
    }
}

#[test]
fn an_impossible_size_or_sample_count_is_refused() {
    let mut renderer = renderer();
    for (width, height) in [(0, 0), (120, 0), (1 << 20, 4)] {
        let error = refusal(
            &mut renderer,
            &plain(),
            &Options { size: Size::new(width, height), ..small() },
        );
        assert!(error.contains(&format!("{width}x{height}")), "{error}");
    }
    for msaa in [0, 3, 128] {
        let error = refusal(&mut renderer, &plain(), &Options { msaa, ..small() });
        assert!(error.contains("MSAA"), "{error}");
    }
}

#[test]
fn an_error_tells_bad_input_from_a_missing_feature_from_a_failing_device() {
    let (mut renderer, mirror) = (
        lacking(&[Feature::ShaderClipDistance]),
        cube_on_floor(json!({ "mirror": 0.5 }), Value::Null),
    );
    assert!(matches!(renderer.render(&build(&mirror), &small()), Err(Error::Unsupported(_))));
    let scene = build(&plain());
    let no_such_pass = Options { until: Some("nothing".into()), ..small() };
    assert!(matches!(renderer.render(&scene, &no_such_pass), Err(Error::BadInput(_))));
    assert!(matches!(zstencil::Scene::open("missing.glb"), Err(Error::BadInput(_))));
    assert!(matches!(Error::from(ash::vk::Result::ERROR_DEVICE_LOST), Error::Device(_)));

    let mut received = 0;
    let stop_at_third = |index, _: &mut zstencil::Frame| {
        received += 1;
        if index == 2 { Err(std::fmt::Error.into()) } else { Ok(()) }
    };
    let stopped =
        renderer.render_each(&scene, &vec![scene.camera().clone(); 9], &small(), stop_at_third);
    assert!(matches!(stopped, Err(Error::Stopped(cause)) if cause.is::<std::fmt::Error>()));
    assert_eq!(received, 3);
}

#[test]
fn a_scene_is_shared_by_renderers_that_have_moved_to_other_threads() {
    let (scene, renderers) = (&build(&plain()), [renderer(), renderer()]);
    let [first, second] = std::thread::scope(|scope| {
        let start = |mut renderer: Validated| {
            scope.spawn(move || renderer.render(scene, &small()).unwrap())
        };
        renderers.map(start).map(|thread| thread.join().unwrap())
    });
    assert!(first == second && first.ids.contains(&2));
}
