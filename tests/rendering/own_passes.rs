//! A scene's own passes, against what their keys promise.

use serde_json::{Value, json};
use zstencil::scene::Description;

use crate::kit::{self, BLUE, RED, assert_same_picture, build, count, describe, draw, label};
use crate::rays;
use crate::support::{renderer, small};

fn cube_over_floor(passes: Value) -> Description {
    describe(
        json!({ "camera": { "eye": [2, 3, 5], "target": [0, 0, 0] }, "light": [{ "position": [1, 4, -1] }], "pass": passes, "object": [
        { "name": "floor", "shape": "quad", "scale": 3, "color": "#0000ff" },
        { "name": "cube", "shape": "box", "position": [0, 0.9, 0.5], "rotation": [20, 30, 0], "color": "#ff0000" },
    ] }),
    )
}

#[test]
fn a_reflection_and_a_shadow_written_by_hand_match_the_techniques() {
    let (on_floor, no_depth) =
        (json!({ "test": "equal" }), json!({ "test": "always", "write": false }));
    let by_hand = cube_over_floor(json!([
        { "name": "mark", "draw": ["floor"], "color_mask": "", "depth": no_depth, "stencil": { "pass": "replace" } },
        { "name": "reflect", "draw": ["cube"], "transform": { "mirror": "floor" }, "cull": "back", "stencil": on_floor },
        { "name": "glass", "draw": ["floor"], "color": "#0000ff99", "blend": "over" },
        { "name": "shadow", "draw": ["cube"], "transform": { "shadow": "floor" }, "color": "#00000080", "blend": "over",
            "depth": no_depth, "stencil": { "test": "equal", "pass": "zero" } },
        { "name": "cube", "draw": ["cube"] },
    ]));
    let mut built_in = cube_over_floor(json!([]));
    (built_in.objects[0].mirror, built_in.objects[0].receives_shadow) = (Some(0.4), Some(0.5));
    let mut renderer = renderer();
    let expected = rays::check_in(&mut renderer, "techniques", &built_in, &[small()]);
    for options in kit::settings(&renderer) {
        assert_same_picture(&label(&options), &expected, &draw(&mut renderer, &by_hand, &options));
    }
}

#[test]
fn a_clear_keeps_to_its_scissor_from_the_top_left_and_ignores_the_write_masks() {
    let scene = cube_over_floor(
        json!([{ "name": "panel", "scissor": [10, 5, 30, 20], "color_mask": "",
        "clear": { "color": "#ff0000", "depth": 0.5, "stencil": 7 }, "stencil": { "write_mask": 0 } }]),
    );
    let frame = draw(&mut renderer(), &scene, &small());
    kit::judge("panel", &frame.color, &frame, |at| {
        let [x, y] = kit::position(frame.size, at);
        let cleared = [frame.color[at] == RED, frame.depth[at] > 0.0, frame.stencil[at] == 7];
        (cleared != [(10..40).contains(&x) && (5..25).contains(&y); 3])
            .then(|| format!("{cleared:?}"))
    });
}

#[test]
fn a_slope_bias_lifts_polygon_lines_off_their_surface() {
    let mut renderer = renderer();
    for options in kit::settings(&renderer) {
        let [free, lifted, sunk] = [("always", 0), ("less", -1), ("less", 1)].map(|(test, slope)| {
            let scene = cube_over_floor(json!([
                { "name": "fill", "draw": ["floor"] },
                { "name": "edges", "draw": ["floor"], "color": "#ff0000", "polygon_mode": "line",
                    "depth": { "test": test, "bias": { "slope": slope } } },
            ]));
            let frame = draw(&mut renderer, &scene, &options);
            assert!(count(&frame.color, BLUE) > 1000);
            count(&frame.color, RED)
        });
        assert!(lifted == free && sunk < free / 2, "{}: {free}, {lifted}, {sunk}", label(&options));
    }
}

#[test]
fn a_state_that_cannot_do_what_it_says_gets_a_hint() {
    let hints = |stencil: Value| {
        build(&cube_over_floor(json!([{ "name": "odd", "draw": ["cube"], "stencil": stencil }])))
            .warnings()
            .join("\n")
    };
    assert!(hints(json!({ "pass": "replace", "write_mask": 0 })).contains("write_mask"));
    assert!(hints(json!({ "test": "greater", "ref": 0 })).contains("nothing can pass"));
    assert_eq!(hints(json!({ "test": "less", "ref": 0, "pass": "invert" })), "");
}

#[test]
fn a_scissor_cuts_at_whole_pixels_under_msaa() {
    let scene = zstencil::Scene::from_toml(
        r##"camera = { eye = [0, 5, 0], target = [0, 0, 0], height = 1 }
        object = [{ name = "sheet", shape = "quad", scale = 9 }]
        pass = [
            { name = "all", draw = ["sheet"], color = "#000000", depth.write = false },
            { name = "part", draw = ["sheet"], color = "#ffffff", scissor = [5, 5, 5, 3] },
        ]"##,
    );
    let frame =
        renderer().render(&scene.unwrap(), &zstencil::Options { msaa: 4, ..small() }).unwrap();
    let lit: Vec<_> = frame.color.iter().map(|pixel| pixel[0]).filter(|&red| red > 0).collect();
    assert_eq!(lit, [255; 15]);
}
