//! Depth as a measurement: lenses, scale, distance from the origin, and fitted near and far planes.

use std::collections::BTreeSet;

use glam::DVec3;
use serde_json::{Value, json};
use zstencil::scene::{Description, Scale};
use zstencil::{Options, Size};

use crate::kit::{self, BLUE, GREEN, RED, count, describe, draw, judge, label};
use crate::rays::{self, Rays};
use crate::support::{renderer, small, snapping};
use crate::{models, random};

/// The same scene in other units, and elsewhere.
fn moved(scene: &Description, factor: f64, offset: DVec3) -> Description {
    let mut scene = scene.clone();
    let place = |point: &mut DVec3| *point = *point * factor + offset;
    scene.camera.eye.iter_mut().chain(&mut scene.camera.target).for_each(place);
    scene.camera.height.iter_mut().for_each(|height| *height *= factor);
    scene.lights.iter_mut().filter_map(|light| light.position.as_mut()).for_each(place);
    for object in &mut scene.objects {
        place(&mut object.position);
        object.section.iter_mut().for_each(|section| place(&mut section.point));
        object.scale = Scale::Axes(object.scale.factors() * factor);
    }
    scene
}

fn tilted_plane(camera: Value, distance: f64) -> Description {
    describe(json!({ "camera": camera, "object": [{ "shape": "quad", "scale": 8.0 * distance,
        "position": [0, 0, -distance], "rotation": [60, 20, 0], "color": "#ff0000" }] }))
}

#[test]
fn depth_is_where_the_ray_meets_a_tilted_plane_at_any_distance() {
    let mut renderer = renderer();
    for distance in [1.0, 100.0, 1000.0] {
        let scene = tilted_plane(json!({ "eye": [0, 0, 0], "target": [0, 0, -1] }), distance);
        let frame = rays::check_in(&mut renderer, &format!("{distance} m"), &scene, &[small()]);
        assert_eq!(count(&frame.ids, 0), 0);
    }
}

#[test]
fn an_orthographic_camera_sees_a_wall_at_one_distance() {
    let scene = describe(json!({ "camera": { "eye": [0, 0, 2], "target": [0, 0, 0], "height": 3 },
        "object": [{ "shape": "quad", "scale": 10, "rotation": [90, 0, 0] }] }));
    let mut renderer = renderer();
    for options in kit::settings(&renderer) {
        let frame = draw(&mut renderer, &scene, &options);
        assert!(frame.depth.iter().all(|depth| (depth - 2.0).abs() < 1e-5), "{}", label(&options));
    }
}

#[test]
fn pixels_unprojected_by_their_intrinsics_lie_on_the_plane() {
    let intrinsics = json!({ "fx": 210, "fy": 170, "cx": 61.25, "cy": 70.5 });
    let scene = tilted_plane(
        json!({ "eye": [0, 0, 0], "target": [0, 0, -1], "intrinsics": intrinsics }),
        3.0,
    );
    let mut renderer = renderer();
    for msaa in [1, 4] {
        let frame = draw(&mut renderer, &scene, &Options { msaa, ..small() });
        let ((sin_x, cos_x), (sin_y, cos_y)) =
            (60_f64.to_radians().sin_cos(), 20_f64.to_radians().sin_cos());
        let normal = DVec3::new(sin_x * sin_y, cos_x, sin_x * cos_y);
        judge(&format!("{msaa}x"), &frame.color, &frame, |at| {
            let [u, v] = kit::position(frame.size, at).map(f64::from);
            let point = DVec3::new((u - 61.25) / 210.0, (70.5 - v) / 170.0, -1.0)
                * f64::from(frame.depth[at]);
            let height = normal.dot(point + 3.0 * DVec3::Z);
            // Half a pixel would make it 0.004.
            (height.abs() > 0.008 * snapping(2.0, 0.025)).then(|| format!("{height} off the plane"))
        });
    }
}

#[test]
fn msaa_smooths_colour_and_leaves_ids_and_depth_alone() {
    let plate = |z: f64, turn: f64, color| json!({ "shape": "box", "scale": [2, 2, 0.1], "position": [z, 0, z], "rotation": [10, 0, turn], "color": color });
    let mut objects = vec![json!({ "shape": "box", "visible": false }); 200];
    (objects[0], objects[199]) = (plate(0.5, 20.0, "#ff0000"), plate(-0.5, 50.0, "#00ff00"));
    let scene =
        describe(json!({ "camera": { "eye": [0, 0, 5], "target": [0, 0, 0] }, "object": objects }));
    let mut renderer = renderer();
    let sharp = rays::check_in(&mut renderer, "one sample", &scene, &[small()]);
    let smooth = draw(&mut renderer, &scene, &Options { msaa: 4, ..small() });
    assert_eq!(BTreeSet::from_iter(smooth.ids.clone()), BTreeSet::from([0, 1, 200]));
    assert!(smooth.ids == sharp.ids && smooth.depth == sharp.depth);
    assert!(BTreeSet::from_iter(smooth.color).len() > 3 + BTreeSet::from_iter(sharp.color).len());
}

#[test]
fn plates_a_millimetre_apart_keep_their_order_far_from_the_origin() {
    let (mut renderer, folder) = (renderer(), tempfile::tempdir().unwrap());
    let plate = |y: f64, side: f64| json!({ "shape": "quad", "scale": side, "position": [0, y, 0], "color": "#ff0000" });
    let home = describe(json!({ "camera": { "eye": [2, 3, 4], "target": [0, 0, 0] },
        "object": [plate(0.0, 4.0), plate(0.001, 2.0)] }));
    let expected = rays::check(&mut renderer, "at the origin", &home);
    for away in [8e3, 8e6] {
        let by_transform = moved(&home, 1.0, DVec3::splat(away));
        let mut by_vertices = by_transform.clone();
        for (index, object) in by_vertices.objects.iter_mut().enumerate() {
            let vertex = |(x, z)| {
                let point = object.position + DVec3::new(x, 0.0, z) * object.scale.factors();
                format!("v {} {} {}\n", point.x, point.y, point.z)
            };
            let vertices = [(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)].map(vertex);
            let file = folder.path().join(format!("{index}.obj"));
            std::fs::write(&file, vertices.concat() + "f 1 2 3 4\n").unwrap();
            (object.shape, object.model) = (None, Some(file));
            (object.position, object.scale) = (DVec3::ZERO, Scale::Uniform(1.0));
        }
        for (way, scene) in [("transforms", by_transform), ("vertices", by_vertices)] {
            for options in kit::settings(&renderer) {
                let frame = draw(&mut renderer, &scene, &options);
                assert!(frame.ids == expected.ids, "{away} in {way}, {}", label(&options));
            }
        }
    }
}

#[test]
fn every_technique_works_in_millimetres_kilometres_and_survey_coordinates() {
    let mut renderer = renderer();
    for seed in 100..106 {
        let scene = random::room(seed, true);
        let expected = draw(&mut renderer, &scene, &small());
        for (factor, offset) in
            [(1e3, DVec3::ZERO), (1e-3, DVec3::ZERO), (1.0, DVec3::new(5e5, 300.0, -8e6))]
        {
            let frame = draw(&mut renderer, &moved(&scene, factor, offset), &small());
            kit::assert_same_picture(
                &format!("seed {seed}, times {factor}, at {offset}"),
                &expected,
                &frame,
            );
        }
    }
}

#[test]
fn fitted_planes_clip_nothing_from_inside_a_room() {
    let mut renderer = renderer();
    for (eye, target) in [
        ([0.0, 0.0, 0.0], [1.0, -0.2, -1.0]),
        ([4.99, -1.49, 2.0], [4.9, -1.5, -5.0]),
        ([0.1, 0.2, 4.995], [0.3, 0.0, 6.0]),
    ] {
        let scene =
            describe(json!({ "camera": { "eye": eye, "target": target, "fov": 90 }, "object": [
            { "shape": "box", "scale": [10, 3, 10], "color": "#0000ff" },
            { "model": "tube", "position": [2, -0.9, -2], "color": "#ff0000" },
        ] }));
        let frame = rays::check_in(&mut renderer, &format!("from {eye:?}"), &scene, &[small()]);
        assert_eq!(count(&frame.ids, 0), 0);
    }
}

#[test]
fn fitted_planes_hold_a_speck_at_the_lens_and_a_far_mountain() {
    let scene = describe(json!({ "camera": { "eye": [0, 0, 0], "target": [0, 0, -1] }, "object": [
        { "shape": "box", "scale": 0.001, "position": [0.001, 0, -0.01], "color": "#ff0000" },
        { "shape": "box", "scale": 2e4, "position": [-1e4, 0, -1e5], "color": "#0000ff" },
    ] }));
    let frame = rays::check_in(&mut renderer(), "speck", &scene, &[small()]);
    assert!(count(&frame.color, RED) > 100 && count(&frame.color, BLUE) > 100);
}

#[test]
fn fitted_planes_reach_what_only_a_mirror_shows() {
    let mut renderer = renderer();
    for lens in ["fov", "height"] {
        let scene = describe(json!({
            "camera": { "eye": [0, 0, 2], "target": [0, 0, 0], lens: if lens == "fov" { 45 } else { 60 } },
            "object": [
                { "shape": "quad", "scale": 100, "rotation": [90, 0, 0], "mirror": 1, "color": "#000000" },
                { "shape": "box", "scale": 30, "position": [3, 2, 300], "color": "#00ff00" },
            ],
        }));
        assert!(count(&rays::check(&mut renderer, lens, &scene).color, GREEN) > 100);
    }
}

#[test]
fn given_planes_clip_at_their_distances() {
    let mut scene = tilted_plane(json!({ "eye": [0, 0, 0], "target": [0, 0, -1] }), 3.0);
    let whole = Rays::new(&scene, small().size).picture();
    (scene.camera.near, scene.camera.far) = (Some(2.7), Some(3.4));
    let mut renderer = renderer();
    for options in kit::settings(&renderer) {
        let frame = draw(&mut renderer, &scene, &options);
        judge(&label(&options), &frame.color, &frame, |at| {
            let margin = (whole[at].depth - 2.7).min(3.4 - whole[at].depth);
            (margin.abs() > 1e-3 && (margin > 0.0) != (frame.ids[at] == 1))
                .then(|| format!("{:?}", whole[at]))
        });
    }
}

#[test]
fn the_default_camera_frames_the_scene_in_any_shape_of_image() {
    let (mut renderer, mut scene) =
        (renderer(), describe(json!({ "object": [{ "color": "#ff0000" }] })));
    let places = [DVec3::new(900.0, 40.0, 7.0), DVec3::new(903.0, 41.0, 5.0)];
    scene.objects[0].geometry =
        Some(models::placed(&models::named("tube"), places.map(|at| (DVec3::ONE, at))));
    for size in [Size::new(160, 120), Size::new(60, 200), Size::new(200, 40)] {
        let frame = draw(&mut renderer, &scene, &Options { size, ..small() });
        let on_border = |at| kit::around(size, at, 1.0).count() < 5;
        assert!((0..size.pixels()).all(|at| frame.ids[at] == 0 || !on_border(at)), "{size}");
        assert!(count(&frame.ids, 1) > 100, "{size}");
    }
}

#[test]
fn a_near_plane_that_cuts_a_solid_shows_its_inside() {
    let mut renderer = renderer();
    for lens in [("fov", 45), ("height", 2)] {
        let scene = describe(
            json!({ "camera": { "eye": [0, 0, 3], "target": [0, 0, 0], "near": 2.8, lens.0: lens.1 },
            "object": [{ "shape": "box" }] }),
        );
        let frame = draw(&mut renderer, &scene, &small());
        assert!((frame.depth[frame.index(80, 60)] - 3.5).abs() < 1e-4, "{lens:?}");
    }
}

#[test]
fn techniques_hold_with_the_camera_among_the_objects() {
    let mut renderer = renderer();
    for seed in 200..212 {
        let (mut scene, dice) = (random::room(seed, false), &mut random::Dice::new(!seed));
        let [eye, target] = [(); 2].map(|()| DVec3::from(dice.triple(-1.5, 1.5)) + DVec3::Y);
        scene.camera =
            zstencil::Camera { fov: Some(80.0), ..zstencil::Camera::looking_at(eye, target * 0.5) };
        rays::check_in(&mut renderer, &format!("seed {seed}"), &scene, &[small()]);
    }
}

#[test]
fn the_default_camera_finds_the_side_from_which_a_one_sided_model_shows() {
    use zstencil::model::Material;
    use zstencil::scene::{Description, Object, Shape};

    let one_sided = Material { double_sided: false, ..Material::default() };
    let geometry = Some(crate::models::with_material(Shape::Quad, one_sided));
    let facing_down = Object { geometry, rotation: DVec3::X * 180.0, ..Object::default() };
    let scene =
        zstencil::Scene::new(Description { objects: vec![facing_down], ..Description::default() });
    let frame = renderer().render(&scene.unwrap(), &small()).unwrap();
    assert!(frame.ids.iter().filter(|&&id| id == 1).count() > frame.ids.len() / 10);
}
