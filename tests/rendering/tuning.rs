//! The short cuts of `--tuning gpu` and `cpu` change no picture. Each frame is compared with that of
//! `--tuning off`, from any camera and after any other frame.

use glam::DVec3;
use serde_json::json;
use zstencil::scene::Description;
use zstencil::{
    Camera, DeviceOptions, Frame, FrameRef, Mechanism, Options, Outputs, Renderer, Scene, Tuning,
};

use crate::kit::{self, build, describe, label, lit};
use crate::models;
use crate::random::{Dice, anything};
use crate::support::{Validated, has_coarse_grid, renderer, renderer_with, small};

fn batch(
    renderer: &mut Renderer,
    scene: &Scene,
    cameras: &[Camera],
    options: &Options,
) -> Vec<Frame> {
    let mut frames = Vec::new();
    let receive = |index, frame: &mut Frame| {
        assert_eq!(index, frames.len());
        frames.push(frame.clone());
        Ok(())
    };
    renderer.render_each(scene, cameras, options, receive).unwrap();
    assert_eq!(frames.len(), cameras.len());
    frames
}

/// Short glides with jumps between them, from outside a scene of this radius and from within it.
fn tour(dice: &mut Dice, radius: f64) -> Vec<Camera> {
    let mut cameras = Vec::new();
    for (reach, height) in [(2.0, None), (0.5, None), (2.0, Some(radius)), (1.0, None), (6.0, None)]
    {
        let eye = DVec3::from(dice.triple(-1.0, 1.0)).normalize() * reach * radius;
        let target = DVec3::from(dice.triple(-0.2, 0.2)) * radius;
        let glide =
            |step| Camera { height, ..Camera::looking_at(eye + DVec3::X * radius * step, target) };
        cameras.extend([0.0, 0.03, 0.06].map(glide));
    }
    cameras
}

/// One renderer for each tuning, the untuned one first.
fn renderers() -> [Validated; 3] {
    [Tuning::Off, Tuning::Gpu, Tuning::Cpu]
        .map(|tuning| renderer_with(DeviceOptions { tuning, ..Default::default() }))
}

#[track_caller]
fn assert_tuning_is_invisible(
    [untuned, tuned @ ..]: &mut [Validated; 3],
    case: &str,
    scene: &Description,
    cameras: &[Camera],
    options: &Options,
) {
    // Frustum culling is part of the textbook frame, and is put to the same test here.
    let (scene, unculled) =
        (build(scene), Options { without: vec![Mechanism::Culling], ..options.clone() });
    let expected = batch(untuned, &scene, cameras, &unculled);
    assert!(expected.iter().any(|frame| frame.ids.iter().any(|&id| id != 0)));
    for (renderer, tuning) in tuned.iter_mut().zip(["gpu", "cpu"]) {
        let frames = batch(renderer, &scene, cameras, options);
        for (index, found) in frames.iter().enumerate() {
            let case = format!("{case}, {}, tuning {tuning}, camera {index}", label(options));
            kit::assert_same_frame(&case, &expected[index], found);
        }
        // Culling may not even change the rounding of a colour, unless pixels on edges can go astray.
        assert!(
            has_coarse_grid() || frames == batch(renderer, &scene, cameras, &unculled),
            "{case}, tuning {tuning}"
        );
    }
}

#[test]
fn tuning_changes_nothing_among_combined_techniques() {
    let mut renderers = renderers();
    for seed in 50..54 {
        let cameras = tour(&mut Dice::new(seed), 3.0);
        assert_tuning_is_invisible(
            &mut renderers,
            &format!("seed {seed}"),
            &anything(seed, true),
            &cameras,
            &small(),
        );
    }
}

#[test]
fn tuning_changes_nothing_in_dense_meshes() {
    let scene = lit(describe(json!({ "light": [{ "direction": [-1, -3, -1] }], "object": [
        { "model": "dense ring", "scale": 2, "rotation": [30, 0, 10] },
        { "model": "dense ring", "scale": [-1, 3, 0.7], "position": [0.7, 0.2, 0], "rotation": [80, 0, 0], "outline": {} },
        { "model": "dense ring", "position": [-1, 0.5, 1], "section": { "point": [-1, 0.5, 1], "normal": [1, 1, 0] } },
        { "shape": "quad", "scale": 5, "position": [0, -1, 0], "mirror": 0.5, "receives_shadow": 0.5 },
    ] })));
    assert!(build(&scene).triangles() > 3 * 20_000);
    let mut renderers = renderers();
    let settings = kit::settings(&renderers[0]);
    for (seed, options) in
        (0..).zip([small(), Options { msaa: 4, ..small() }, settings[settings.len() - 2].clone()])
    {
        assert_tuning_is_invisible(
            &mut renderers,
            "rings",
            &scene,
            &tour(&mut Dice::new(seed), 1.5),
            &options,
        );
    }
}

#[test]
fn tuning_changes_nothing_where_many_instances_hide_each_other() {
    let mut renderers = renderers();
    for (seed, options) in (0..).zip(kit::settings(&renderers[0]).into_iter().take(3)) {
        let dice = &mut Dice::new(seed);
        let mut scene = lit(describe(json!({ "ids": "meshes", "object": [
            {}, {},
            { "shape": "box", "scale": [14, 9, 0.2], "rotation": [0, 30, 0] },
            { "shape": "box", "scale": [0.2, 9, 14], "position": [4, 0, 0], "color": "#ff000080" },
            { "shape": "box", "scale": [14, 0.2, 14], "position": [0, 3, 0], "mask": { "outside": "key" } },
            { "name": "key", "shape": "box", "scale": 5, "visible": false },
        ] })));
        for (object, (model, many)) in
            scene.objects.iter_mut().zip([("cube soup", 3000), ("tube", 300)])
        {
            let place = |_| (dice.triple(0.05, 1.6).into(), dice.triple(-8.0, 8.0).into());
            object.geometry = Some(models::placed(&models::named(model), (0..many).map(place)));
        }
        assert_tuning_is_invisible(&mut renderers, "crowd", &scene, &tour(dice, 10.0), &options);
    }
}

#[test]
fn a_frame_of_a_batch_equals_the_same_frame_alone() {
    let scene = build(&lit(anything(3, true)));
    let cameras = tour(&mut Dice::new(3), 3.0);
    let frames = batch(&mut renderer(), &scene, &cameras, &small());
    let mut alone = renderer();
    for (index, camera) in cameras.iter().enumerate().rev() {
        assert!(
            alone.render_from(&scene, camera, &small()).unwrap() == frames[index],
            "camera {index}"
        );
    }
}

/// The device linearises depth that is lent, and the host depth that is copied. The two must agree to the last bit.
#[test]
fn a_frame_that_is_lent_equals_the_frame_that_is_copied() {
    let mut renderer = renderer_with(DeviceOptions { tuning: Tuning::Gpu, ..Default::default() });
    // The glass has more layers than a first frame guesses, so that one is drawn twice.
    let scene = lit(describe(json!({ "object": [
        { "shape": "quad", "scale": 40, "position": [0, -1, 0] },
        { "model": "tube", "scale": 2, "rotation": [30, 0, 10], "color": "#ff400060" },
        { "model": "two cubes", "scale": 3, "color": "#0040ff60" },
        { "shape": "torus", "position": [1, 0, 1] },
    ] })));
    let settings = kit::settings(&renderer).into_iter().flat_map(|it| [(it.clone(), 1), (it, 4)]);
    for (seed, (options, msaa)) in (60..).zip(settings) {
        let mut scene = scene.clone();
        if seed == 61 {
            // Such a picture cannot be lent, since the host must divide it by its alpha.
            scene.background = describe(json!({ "background": "#20408080" })).background;
        }
        // Ids are never lent, and nor is what is drawn along with them.
        let outputs = Outputs { ids: seed == 63, normals: false, ..options.outputs };
        let (scene, options) = (build(&scene), Options { msaa, outputs, ..options });
        let mut cameras: Vec<_> = tour(&mut Dice::new(seed), 3.0).into_iter().step_by(3).collect();
        cameras[1].size = Some(zstencil::Size::new(201, 77));
        let mut lent = Vec::new();
        let keep = |_, frame: FrameRef| {
            lent.push(Frame::from(frame));
            Ok(())
        };
        renderer.lend_each(&scene, &cameras, &options, keep).unwrap();
        let copied = batch(&mut renderer, &scene, &cameras, &options);
        assert!(copied.iter().any(|frame| frame.depth.iter().any(|&depth| depth > 0.0)));
        assert!(lent == copied, "seed {seed}, {}", label(&options));
    }
}

/// In each format and mode once, with and without MSAA by turns, from a few cameras of a tour.
#[track_caller]
fn assert_tuning_is_invisible_in_every_mode(case: &str, scene: &Description, radius: f64) {
    let mut renderers = renderers();
    let settings = kit::settings(&renderers[0]).into_iter().zip([1, 4].into_iter().cycle());
    for (seed, (options, msaa)) in (0..).zip(settings) {
        let cameras: Vec<_> = tour(&mut Dice::new(seed), radius).into_iter().step_by(4).collect();
        assert_tuning_is_invisible(
            &mut renderers,
            case,
            scene,
            &cameras,
            &Options { msaa, ..options },
        );
    }
}

#[test]
fn tuning_keeps_every_layer_of_a_dense_translucent_mesh() {
    let scene = lit(describe(json!({ "object": [
        { "model": "dense ring", "scale": 2, "rotation": [70, 0, 10], "color": "#ff400060" },
        { "model": "dense ring", "scale": 1.5, "position": [0.4, 0, 0], "color": "#0040ff90" },
        { "shape": "box", "scale": [0.3, 2, 0.3], "position": [-0.3, 0, 0.6] },
    ] })));
    assert_tuning_is_invisible_in_every_mode("glass", &scene, 1.0);
}

#[test]
fn tuning_keeps_every_visible_line_of_a_dense_wireframe() {
    let scene = lit(describe(json!({ "object": [
        { "model": "dense ring", "scale": 6, "rotation": [20, 0, 10], "lines": {} },
        { "shape": "box", "scale": [0.5, 5, 0.5] },
        { "shape": "quad", "scale": 9, "position": [0, -1.6, 0], "mirror": 0.7 },
    ] })));
    assert_tuning_is_invisible_in_every_mode("wires", &scene, 3.0);
}

#[test]
fn tuning_keeps_dashed_lines_off_the_cap_of_a_dense_mesh() {
    let scene = describe(
        json!({ "object": [{ "model": "dense ring", "scale": 3, "lines": { "style": "dashed" },
        "section": { "point": [0, 0, 0], "normal": [0.1, 1, 0] } }] }),
    );
    assert_tuning_is_invisible_in_every_mode("cut", &scene, 1.5);
}

#[test]
fn tuning_keeps_the_mirror_shadow_and_outline_of_a_dense_mesh_on_any_floor() {
    let floors = [
        json!({ "shape": "quad", "scale": 9, "position": [0, -0.75, 0], "color": "#8090a0" }),
        json!({ "shape": "quad", "scale": 9, "position": [0, -0.2, 0], "texture": "checker" }),
        json!({ "shape": "quad", "scale": 9, "position": [0, -0.75, 0], "depth_only": true, "mask": { "outside": "key" } }),
    ];
    for mut floor in floors {
        (floor["mirror"], floor["receives_shadow"]) = (json!(0.4), json!(0.5));
        let scene = lit(describe(json!({ "light": [{ "direction": [-1, -3, -1] }], "object": [
            { "model": "dense ring", "rotation": [60, 0, 10], "outline": { "width": 2.5 } },
            floor,
            { "shape": "box", "scale": [0.1, 0.7, 0.1], "position": [1, 0.2, 0.5] },
            { "name": "key", "shape": "box", "position": [-1, -0.7, 0.6], "visible": false },
        ] })));
        assert_tuning_is_invisible_in_every_mode("stage", &scene, 1.5);
    }
}

#[test]
fn tuning_keeps_the_order_of_many_panes_that_cross_or_lie_apart() {
    let mut dice = Dice::new(7);
    let mut pane = |index: u32| {
        let color = format!("#{:02x}80{:02x}50", 10 * index, 250 - 10 * index);
        // The first twelve are parallel, and the rest cross them and each other.
        let rotation = if index < 12 { [90.0, 0.0, 0.0] } else { dice.triple(0.0, 180.0) };
        let position = [if index < 12 { -0.4 } else { 0.4 }, 0.0, 0.03 * f64::from(index % 12)];
        json!({ "shape": "quad", "rotation": rotation, "position": position, "color": color })
    };
    let mut objects = Vec::from_iter((0..22).map(&mut pane));
    objects.push(json!({ "shape": "quad", "scale": 5, "position": [0, -0.8, 0], "mirror": 0.5 }));
    let scene = lit(describe(json!({ "object": objects })));
    assert_tuning_is_invisible_in_every_mode("panes", &scene, 1.0);
}

#[test]
fn tuning_keeps_the_order_of_translucent_faces_that_lie_on_an_opaque_one() {
    let label = |x: f64, depth: f64, color: &str| json!({ "shape": "box", "scale": [1, 1, depth], "position": [x, 0, 0.5 - depth / 2.0], "color": color });
    let camera = Camera { height: Some(3.0), ..Camera::looking_at(DVec3::Z * 4.0, DVec3::ZERO) };
    let mut renderers = renderers();
    for (msaa, [first, second]) in
        [1, 4].into_iter().flat_map(|it| [(it, [0.25, 0.5]), (it, [0.5, 0.25])])
    {
        let scene = describe(json!({ "object": [
            { "shape": "box", "scale": [2, 2, 1] }, label(-0.25, first, "#ff000080"), label(0.25, second, "#0000ff80"),
        ] }));
        let (cameras, options) = (std::slice::from_ref(&camera), Options { msaa, ..small() });
        assert_tuning_is_invisible(&mut renderers, "labels", &scene, cameras, &options);
    }
}

#[test]
fn tuning_keeps_the_wireframe_of_a_model_that_stands_alone() {
    let scene = describe(json!({ "object": [
        { "model": "dense ring", "scale": 6, "rotation": [20, 0, 10], "color": "#c08040", "lines": { "color": "#0000ff" } },
    ] }));
    // Ids and normals would keep the surface and its wires in passes of their own.
    let outputs = Outputs { ids: false, normals: false, ..small().outputs };
    let (scene, options) =
        (build(&scene), Options { size: zstencil::Size::new(640, 480), outputs, ..small() });
    let cameras: Vec<_> = tour(&mut Dice::new(1), 3.0).into_iter().step_by(3).collect();
    let [expected, _, found] = renderers().map(|mut it| batch(&mut it, &scene, &cameras, &options));
    assert!(expected.iter().any(|frame| frame.color.contains(&[0, 0, 255, 255])));
    for (expected, found) in expected.iter().zip(&found) {
        let pairs = found.color.as_flattened().iter().zip(expected.color.as_flattened());
        assert!(
            found.depth == expected.depth && pairs.map(|(a, b)| a.abs_diff(*b)).max() <= Some(2)
        );
    }
}
