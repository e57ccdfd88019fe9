//! Mirrors, and the winding of whatever is turned inside out.

use glam::DVec3;
use serde_json::{Value, json};
use zstencil::scene::Scale;

use crate::kit::{
    self, BLUE, GREEN, RED, assert_same_picture, build, count, describe, draw, label, lit,
};
use crate::support::{renderer, small};
use crate::{models, rays};

fn glass(z: f64, turn: f64, share: f64) -> Value {
    json!({ "shape": "quad", "scale": [6, 1, 4], "position": [0, 0, z], "rotation": [90, turn, 0],
        "mirror": share, "color": "#8090a0" })
}

#[test]
fn a_mirror_matches_the_room_built_twice() {
    let furniture = |z: f64| {
        let turn = [20.0 * z, 35.0 * z, 10.0];
        [
            json!({ "model": "wedge", "position": [-1, 0, z], "scale": [1, 1, z], "rotation": turn, "color": "#e08040" }),
            json!({ "shape": "torus", "position": [0.8, 0.3, 1.5 * z], "rotation": turn, "color": "#40a0e0" }),
            json!({ "shape": "box", "position": [0, -0.9, z], "scale": 0.6, "rotation": turn, "color": "#80e080",
                "outline": { "width": 2 } }),
        ]
    };
    // The light runs along the glass, so that it is its own mirror image.
    let room = |objects: Vec<Value>| {
        lit(describe(json!({ "camera": { "eye": [2, 1, 5], "target": [0, 0, 0] },
            "light": [{ "direction": [-1, -2, 0] }], "object": objects })))
    };
    let mut wall = glass(0.0, 0.0, 1.0);
    wall["scale"] = json!(40);
    let once = room([&furniture(1.0)[..], &[wall]].concat());
    let twice = room([furniture(1.0), furniture(-1.0)].concat());
    let mut renderer = renderer();
    for options in kit::settings(&renderer) {
        let expected = draw(&mut renderer, &twice, &options);
        assert!((4..=6).all(|id| count(&expected.ids, id) > 20));
        assert_same_picture(&label(&options), &expected, &draw(&mut renderer, &once, &options));
    }
}

#[test]
fn only_what_stands_before_the_glass_is_reflected() {
    let scene = describe(json!({ "camera": { "eye": [2, 1, 6], "target": [0, 0, 0] }, "object": [
        glass(0.0, 0.0, 1.0),
        { "shape": "box", "position": [-1, 0, -1.5], "color": "#ff0000" },
        { "shape": "box", "position": [1, 0, 0], "rotation": [20, 30, 0], "color": "#00ff00" },
    ] }));
    let frame = rays::check(&mut renderer(), "boxes", &scene);
    assert_eq!(count(&frame.color, RED), 0);
    assert!(count(&frame.color, GREEN) > count(&frame.ids, 3));
}

#[test]
fn facing_mirrors_reflect_as_often_as_the_scene_allows() {
    let (mut renderer, mut last) = (renderer(), Vec::new());
    for bounces in [0, 1, 2, 3, 4, 7] {
        let scene = describe(json!({
            "mirror_bounces": bounces, "camera": { "eye": [0.5, 0.2, 1.5], "target": [0, 0, -2] },
            "object": [glass(-2.0, 0.0, 0.9), glass(2.0, 181.0, 0.9),
                { "model": "wedge", "position": [-0.6, -0.3, -1], "color": "#ff2000" }],
        }));
        let frame = rays::check(&mut renderer, &format!("{bounces} bounces"), &scene);
        assert!(frame.color != last, "{bounces} bounces add nothing");
        last = frame.color;
    }
}

#[test]
fn the_back_of_a_mirror_has_its_own_colour() {
    let mut scene = describe(json!({ "camera": { "eye": [1, 1, -6], "target": [0, 0, 0] },
        "object": [glass(0.0, 0.0, 1.0), { "shape": "box", "position": [0, 0, -2], "color": "#ff0000" }] }));
    scene.objects[0].color = Some("#0000ff".parse().unwrap());
    let frame = rays::check(&mut renderer(), "from behind", &scene);
    assert_eq!(count(&frame.color, BLUE), count(&frame.ids, 1));
}

#[test]
fn a_negative_scale_matches_a_copy_mirrored_by_hand() {
    let (mut renderer, flip) = (renderer(), DVec3::new(-1.0, 1.0, 1.0));
    for section in
        [Value::Null, json!({ "point": [0, 0, 1.4], "normal": [0.2, 0.3, 1], "cap": "#ff0000" })]
    {
        let scene = |model: &str, inner: DVec3, outer: DVec3| {
            let mut scene = lit(describe(json!({
                "camera": { "eye": [2.5, 1, 5], "target": [0, 0, 0.5] },
                "light": [{ "direction": [-1, -2, -1], "volume_shadow": 0.5 }],
                "object": [{ "position": [0, 0, 1.5], "color": "#e0c080", "section": section }, glass(0.0, 0.0, 0.8)],
            })));
            scene.objects[0].geometry =
                Some(models::placed(&models::named(model), [(inner, DVec3::ZERO)]));
            scene.objects[0].scale = Scale::Axes(outer * 1.5);
            scene
        };
        let one = DVec3::ONE;
        for (by_hand, inner, outer) in [
            ("wedge mirrored by hand", one, flip),
            ("wedge mirrored by hand", flip, one),
            ("wedge", flip, flip),
        ] {
            let expected = draw(&mut renderer, &scene(by_hand, one, one), &small());
            let actual = draw(&mut renderer, &scene("wedge", inner, outer), &small());
            assert!(count(&expected.ids, 1) > 100);
            assert_same_picture(&format!("{inner} under {outer}, {section}"), &expected, &actual);
        }
    }
}

#[test]
fn too_many_reflections_are_refused_and_the_renderer_lives_on() {
    let tiles = (0..200).map(|at| {
        let (z, turn) = if at % 2 == 0 { (-2.0, 0.0) } else { (2.0, 180.0) };
        glass(z * (1.0 + f64::from(at) / 1000.0), turn, 0.5)
    });
    let mut scene = describe(json!({ "mirror_bounces": 3, "object": tiles.collect::<Vec<_>>(),
        "camera": { "eye": [0, 0, 1], "target": [0, 0, 0] } }));
    let mut renderer = renderer();
    let error = renderer.render(&build(&scene), &small()).map(drop).unwrap_err().to_string();
    assert!(error.contains("reflections") && error.contains("mirror_bounces"), "{error}");
    scene.mirror_bounces = 0;
    rays::check_in(&mut renderer, "no bounces", &scene, &[small()]);
}

#[test]
fn a_mirror_that_is_flush_with_a_wall_wins_every_pixel() {
    let wall =
        json!({ "shape": "quad", "scale": [6, 1, 4], "rotation": [90, 0, 0], "color": "#00ff00" });
    let scene = describe(json!({ "camera": { "eye": [0, 0, 4], "target": [0, 0, 0] },
        "object": [wall, glass(0.0, 0.0, 0.8), { "shape": "box", "position": [0.6, 0, 1.5], "scale": 0.3 }] }));
    assert_eq!(count(&draw(&mut renderer(), &scene, &small()).color, GREEN), 0);
}

#[test]
fn a_frame_that_stops_inside_a_reflection_has_only_real_ids() {
    let scene = describe(json!({ "camera": { "eye": [2, 1, 6], "target": [0, 0, 0] }, "object": [
        { "name": "glass", "shape": "quad", "scale": 6, "rotation": [90, 0, 0], "mirror": 0.5 },
        { "shape": "sphere", "position": [0, 0, 1] },
    ] }));
    let options = zstencil::Options { until: Some("glass / opaque".into()), ..small() };
    assert_eq!(draw(&mut renderer(), &scene, &options).ids.iter().max(), Some(&2));
}

#[test]
fn a_mirror_is_opaque_even_where_it_reflects_a_transparent_background() {
    let scene = describe(json!({
        "background": "#00000000", "camera": { "eye": [2, 2, 4], "target": [0, 0.3, 0] },
        "object": [{ "shape": "quad", "scale": 4, "mirror": 0.3 },
            { "shape": "box", "position": [0, 0.7, 0], "depth_only": true,
                "section": { "point": [0, 0.7, 0], "normal": [0, 0, 1] } }],
    }));
    let frame = draw(&mut renderer(), &scene, &small());
    assert!(count(&frame.ids, 1) > 1000);
    assert!(frame.ids.iter().zip(&frame.color).all(|(&id, color)| id != 1 || color[3] == 255));
}
