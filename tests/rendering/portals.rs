//! Portals, against the same place built behind the door, against rays, and written by hand.

use serde_json::{Value, json};
use zstencil::scene::Description;

use crate::kit::{self, RED, assert_same_picture, count, describe, draw, label, refusal};
use crate::rays;
use crate::support::{renderer, small};

fn door(name: &str, position: [f64; 3], turn: f64) -> Value {
    json!({ "name": name, "shape": "quad", "scale": [2, 1, 2.4], "position": position, "rotation": [90, turn, 0], "color": "#0000ff" })
}

fn portal(name: &str, position: [f64; 3], turn: f64, to: &str) -> Value {
    let mut door = door(name, position, turn);
    door["portal"] = json!({ "to": to });
    door
}

fn cube(name: &str, position: [f64; 3], color: &str) -> Value {
    json!({ "name": name, "shape": "box", "position": position, "rotation": [20, 30, 0], "scale": 0.7, "color": color })
}

fn seen(objects: Value) -> Description {
    describe(json!({ "camera": { "eye": [0.4, 0.5, 4], "target": [0, 0, 0] }, "object": objects }))
}

/// A door to a place 50 to the right. One cube stands before the exit, one behind it, and one half way through.
fn two_places() -> Description {
    seen(json!([
        portal("door", [0.0; 3], 0.0, "exit"),
        door("exit", [50.0, 0.0, 0.0], 180.0),
        cube("there", [50.3, 0.0, -2.0], "#ff0000"),
        cube("through", [49.3, -0.6, 0.0], "#ffff00"),
        cube("behind", [50.0, 0.0, 1.5], "#00ff00"),
        cube("here", [0.9, 0.9, 1.0], "#ffffff"),
    ]))
}

#[test]
fn a_portal_shows_what_lies_before_its_exit_and_keeps_its_own_depth_and_id() {
    let frame = rays::check(&mut renderer(), "door", &two_places());
    let red = frame.color.iter().position(|&color| color == RED).unwrap();
    assert!(frame.ids[red] == 1 && count(&frame.color, kit::GREEN) == 0);
}

#[test]
fn from_behind_and_past_the_last_bounce_a_portal_shows_its_own_colour() {
    let (mut behind, mut spent) = (two_places(), two_places());
    (behind.camera.eye, spent.mirror_bounces) = (Some([0.0, 0.0, -4.0].into()), 0);
    for scene in [behind, spent] {
        let frame = draw(&mut renderer(), &scene, &small());
        assert_eq!(count(&frame.color, kit::BLUE), count(&frame.ids, 1));
    }
}

#[test]
fn a_corridor_of_portals_repeats_once_for_each_bounce() {
    let mut corridor = seen(json!([
        portal("far", [0.0, 0.0, 0.0], 0.0, "near"),
        door("near", [0.0, 0.0, 5.0], 180.0),
        cube("cube", [-0.6, -0.5, 1.0], "#ff0000"),
    ]));
    let (mut renderer, mut reds) = (renderer(), Vec::new());
    for bounces in 0..4 {
        corridor.mirror_bounces = bounces;
        reds.push(count(
            &rays::check(&mut renderer, &format!("{bounces} bounces"), &corridor).color,
            RED,
        ));
    }
    assert!(reds.is_sorted_by(|a, b| a < b), "{reds:?}");
}

#[test]
fn a_portal_written_by_hand_matches_the_technique_with_its_transform_or_its_matrix() {
    let (mut renderer, inside) = (renderer(), json!({ "test": "equal" }));
    let expected = draw(&mut renderer, &two_places(), &small());
    let shift = json!({ "matrix": [[1, 0, 0, -50], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]] });
    let before_exit = json!({ "point": [50, 0, 0], "normal": [0, 0, -1] });
    for (transform, clip) in [(json!({ "portal": "door" }), Value::Null), (shift, before_exit)] {
        let passes = json!([
            { "name": "here", "draw": ["here"] },
            { "name": "open", "draw": ["door"], "stencil": { "pass": "replace" } },
            { "name": "empty", "full_screen": 1, "depth": { "test": "always" }, "stencil": inside },
            { "name": "there", "draw": ["there", "through", "behind"], "transform": transform, "clip": clip, "cull": "back", "stencil": inside },
            { "name": "inner faces", "draw": ["through"], "transform": transform, "clip": clip, "stencil": inside },
        ]);
        let by_hand =
            Description { passes: serde_json::from_value(passes).unwrap(), ..two_places() };
        for options in kit::settings(&renderer) {
            assert_same_picture(
                &label(&options),
                &expected,
                &draw(&mut renderer, &by_hand, &options),
            );
        }
    }
}

#[test]
fn what_cannot_be_a_portal_is_refused_with_the_reason() {
    let changed = |index: usize, key: &str, value: Value| {
        let mut objects = [portal("door", [0.0; 3], 0.0, "exit"), door("exit", [5.0; 3], 0.0)];
        objects[index][key] = value;
        refusal(json!({ "object": objects }))
    };
    assert!(changed(0, "shape", json!("box")).contains("is not flat, which `portal` needs"));
    assert!(
        changed(1, "shape", json!("sphere"))
            .contains("leads to \"exit\", which is not a flat object")
    );
    assert!(changed(0, "color", json!("#ffffff80")).contains("is translucent"));
    assert!(changed(0, "mirror", json!(0.5)).contains("either a `mirror` or a `portal`"));
    assert!(changed(1, "name", json!("exits")).contains("did you mean \"exits\""));
    let through_wall = json!({ "object": [door("wall", [0.0; 3], 0.0)], "pass": [{ "name": "p", "transform": { "portal": "wall" } }] });
    assert!(refusal(through_wall).contains("leads nowhere"));
}
