//! Objects that move between frames, and cameras in OpenCV's convention.

use std::collections::HashSet;

use glam::{DAffine3, DQuat, DVec3};
use serde_json::json;
use zstencil::scene::{Description, Intrinsics, Rows, rows_of};
use zstencil::{Camera, Error, Frame, FrameMut, Options, Outputs, Scene, Size};

use crate::kit::{assert_same_frame, assert_same_picture, build, describe, draw, lit};
use crate::random::{Dice, anything, room_with_more};
use crate::rays::Rays;
use crate::support::{renderer, small};

/// A pose that may mirror.
fn tumble(dice: &mut Dice) -> Rows {
    let turn = DQuat::from_scaled_axis(dice.triple(-3.0, 3.0).into());
    let scale = DVec3::new(dice.pick(&[1.0, 1.0, -1.2]), 1.0, 1.0);
    rows_of(DAffine3::from_scale_rotation_translation(
        scale,
        turn,
        DVec3::from(dice.triple(-1.0, 1.0)) + DVec3::Y,
    ))
}

/// The same scene, with a name for each object.
fn named(mut scene: Description) -> Description {
    for (index, object) in scene.objects.iter_mut().enumerate() {
        object.name.get_or_insert(format!("thing {index}"));
    }
    scene
}

/// A camera that tips the floor with its decals, turns the wall, tumbles some of the rest and hides one.
fn shaken(scene: &Description, dice: &mut Dice) -> Camera {
    let (mut camera, tip) =
        (scene.camera.clone(), DAffine3::from_rotation_z(dice.between(-0.2, 0.2)));
    for object in &scene.objects {
        let unscaled =
            object.world_from_model() * DAffine3::from_scale(object.scale.factors().recip());
        let pose = match object.name.as_deref() {
            Some("wall" | "door" | "exit") => {
                rows_of(DAffine3::from_rotation_y(dice.between(-0.3, 0.3)) * unscaled)
            }
            _ if object.decal.as_ref().is_some_and(|it| !it.project)
                || object.name.as_deref() == Some("floor") =>
            {
                rows_of(tip * unscaled)
            }
            _ if dice.one_in(3) => continue,
            _ => tumble(dice),
        };
        camera.poses.insert(object.name.clone().unwrap(), pose);
    }
    camera.hide.extend(scene.objects[dice.0.usize(3..scene.objects.len())].name.clone());
    camera
}

/// The scene with a camera's poses written in.
fn written_in(scene: &Description, camera: &Camera) -> Description {
    let mut scene = scene.clone();
    for object in &mut scene.objects {
        let name = object.name.as_ref().unwrap();
        if let Some(&pose) = camera.poses.get(name) {
            (object.pose, object.rotation, object.position) =
                (Some(pose), DVec3::ZERO, DVec3::ZERO);
        }
        object.visible &= !camera.hide.contains(name);
    }
    scene
}

#[test]
fn a_posed_frame_is_that_of_the_scene_with_its_poses_written_in() {
    let mut renderer = renderer();
    for seed in 300..310 {
        let (at_rest, dice) = (lit(named(anything(seed, true))), &mut Dice::new(!seed));
        let (scene, cameras) = (build(&at_rest), [(); 3].map(|()| shaken(&at_rest, dice)));
        let mut frames = Vec::new();
        let keep = |_, frame: &mut Frame| {
            frames.push(frame.clone());
            Ok(())
        };
        renderer.render_each(&scene, &cameras, &small(), keep).unwrap();
        for (camera, frame) in cameras.iter().zip(&frames) {
            let expected = draw(&mut renderer, &written_in(&at_rest, camera), &small());
            assert_same_frame(&format!("seed {seed}"), &expected, frame);
        }
        let again = renderer.render(&scene, &small()).unwrap();
        assert_same_frame(
            &format!("seed {seed} at rest"),
            &draw(&mut renderer, &at_rest, &small()),
            &again,
        );
    }
}

#[test]
fn posed_techniques_match_rays() {
    let mut renderer = renderer();
    for seed in 320..326 {
        let at_rest = named(room_with_more(seed, false));
        let camera = shaken(&at_rest, &mut Dice::new(!seed));
        let frame = renderer.render_from(&build(&at_rest), &camera, &small()).unwrap();
        let rays = Rays::new(&written_in(&at_rest, &camera), frame.size);
        rays.assert_matches(&format!("seed {seed}"), &rays.picture(), &frame, 1e-5);
    }
}

#[test]
fn a_moving_object_keeps_its_meshes_and_so_does_a_cut_one_that_stands_still() {
    let scene =
        build(&describe(json!({ "camera": { "eye": [0, 1, 9], "target": [0, 1, 0] }, "object": [
        { "name": "ring", "shape": "torus" },
        { "shape": "sphere", "section": { "point": [0, 0, 0], "normal": [0, 0, 1] } }] })));
    let mut renderer = renderer();
    let mut meshes_at = |x: f64| {
        let poses = [("ring".to_owned(), rows_of(DAffine3::from_translation(DVec3::X * x)))].into();
        let plan =
            renderer.plan(&scene, &Camera { poses, ..scene.camera().clone() }, &small()).unwrap();
        let draws = plan.passes().into_iter().flat_map(|pass| pass.draws.meshes());
        draws.map(|draw| draw.mesh.id()).collect::<HashSet<_>>()
    };
    let first = meshes_at(1.0);
    assert!(first.len() == 4 && first == meshes_at(-1.0));
}

#[test]
fn a_scenes_own_pass_follows_the_mirror_that_moves() {
    let at_rest = describe(json!({ "camera": { "eye": [0, 2, 5], "target": [0, 0, 0] },
        "object": [{ "name": "floor", "shape": "quad" }, { "name": "ball", "shape": "sphere", "position": [0, 1, 0] }],
        "pass": [{ "name": "image", "draw": ["ball"], "transform": { "mirror": "floor" } }] }));
    let poses = [("floor".to_owned(), rows_of(DAffine3::from_rotation_z(0.4)))].into();
    let (mut renderer, camera) = (renderer(), Camera { poses, ..at_rest.camera.clone() });
    let frame = renderer.render_from(&build(&at_rest), &camera, &small()).unwrap();
    assert_same_frame(
        "tipped",
        &draw(&mut renderer, &written_in(&at_rest, &camera), &small()),
        &frame,
    );
    assert!(frame.ids != draw(&mut renderer, &at_rest, &small()).ids);
}

#[test]
fn a_pose_that_cannot_be_is_refused_with_the_name_of_its_object() {
    let scene = build(&named(room_with_more(1, false)));
    let identity = rows_of(DAffine3::IDENTITY);
    let changed = |row: usize, column: usize, value| {
        let mut rows = identity;
        rows[row][column] = value;
        rows
    };
    let mut renderer = renderer();
    for (name, pose, cause) in [
        ("flor", identity, "did you mean \"floor\""),
        ("floor", changed(0, 3, f64::NAN), "\"floor\", which needs finite numbers"),
        ("floor", changed(3, 0, 2.0), "is it transposed"),
        ("floor", changed(1, 1, 0.0), "a matrix that has an inverse"),
        ("floor", changed(0, 0, 9e14), "reaches past 1e15"),
    ] {
        let camera = Camera { poses: [(name.to_owned(), pose)].into(), ..Camera::default() };
        let refusal = renderer.render_from(&scene, &camera, &small()).unwrap_err();
        assert!(matches!(&refusal, Error::BadInput(text) if text.contains(cause)), "{refusal}");
    }
}

#[test]
fn extrinsics_take_a_point_to_the_pixel_that_opencvs_formula_gives() {
    let (mut renderer, size) = (renderer(), Size::new(90, 70));
    for seed in 0..6 {
        let dice = &mut Dice::new(seed);
        let turn = DQuat::from_scaled_axis(dice.triple(-3.0, 3.0).into());
        let camera_from_world =
            DAffine3::from_rotation_translation(turn, dice.triple(-5.0, 5.0).into());
        let (k, [u, v]) = (
            Intrinsics { fx: 80.0, fy: 95.0, cx: 40.3, cy: 37.9 },
            [dice.0.u32(..90), dice.0.u32(..70)],
        );
        let in_camera =
            DVec3::new((f64::from(u) - k.cx) / k.fx, (f64::from(v) - k.cy) / k.fy, 1.0) * 4.0;
        let position = camera_from_world.inverse().transform_point3(in_camera);
        let speck = describe(
            json!({ "object": [{ "shape": "sphere", "scale": 0.02, "position": position }] }),
        );
        let extrinsics = Some(rows_of(camera_from_world));
        let camera =
            Camera { extrinsics, intrinsics: Some(k), size: Some(size), ..Camera::default() };
        let frame = renderer.render_from(&build(&speck), &camera, &small()).unwrap();
        let covered: Vec<_> = (0..frame.ids.len()).filter(|&at| frame.ids[at] == 1).collect();
        assert_eq!((frame.size, &covered[..]), (size, &[frame.index(u, v)][..]), "seed {seed}");
        assert!((frame.depth[covered[0]] - 3.99).abs() < 0.003);
    }
}

#[test]
fn a_fitted_camera_gives_the_same_frame_and_a_resized_one_the_same_view() {
    let (mut renderer, at_rest) = (renderer(), lit(named(room_with_more(2, false))));
    let (scene, camera) =
        (build(&at_rest), Camera { eye: None, ..shaken(&at_rest, &mut Dice::new(2)) });
    let fitted = camera.fitted(&scene, small().size).unwrap();
    let mut render = |camera: &Camera, size| {
        renderer.render_from(&scene, camera, &Options { size, ..small() }).unwrap()
    };
    assert_same_picture(
        "fitted",
        &render(&camera, small().size),
        &render(&fitted, Size::new(1, 1)),
    );
    let double = Size::new(320, 240);
    assert_same_picture(
        "resized",
        &render(&camera, double),
        &render(&fitted.resized(double), small().size),
    );
}

#[test]
fn render_into_fills_borrowed_arrays_and_refuses_those_of_another_length() {
    let (mut renderer, scene) =
        (renderer(), Scene::from_toml("object = [{ shape = 'torus' }]").unwrap());
    let options = Options { outputs: Outputs { depth: true, ..Outputs::NONE }, ..small() };
    let (cameras, pixels) =
        (scene.camera().orbit(&scene, options.size, 7).unwrap(), options.size.pixels());
    let mut depth = vec![f32::NAN; 7 * pixels];
    let mut fill = |each: usize| {
        let frames =
            depth.chunks_mut(each).take(7).map(|depth| FrameMut { depth, ..FrameMut::default() });
        renderer.render_into(&scene, &cameras, &options, frames.collect(), |_, _| Ok(()))
    };
    assert!(matches!(fill(pixels - 1), Err(Error::BadInput(_))));
    fill(pixels).unwrap();
    for (camera, depth) in cameras.iter().zip(depth.chunks(pixels)) {
        assert!(renderer.render_from(&scene, camera, &options).unwrap().depth == depth);
    }
}
