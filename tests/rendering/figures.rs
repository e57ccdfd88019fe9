//! What a figure for a manual needs: views, sizes, styles and cuts.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zstencil::{Frame, Options, Outputs, Size};

use crate::kit::{self, RED, WHITE, around, build, count, describe, draw, position};
use crate::random::Dice;
use crate::rays;
use crate::support::{renderer, small};

/// The least and the greatest column and row of the pixels for which `holds` is true.
fn extent(frame: &Frame, holds: impl Fn(usize) -> bool) -> [[u32; 2]; 2] {
    let pixels =
        (0..frame.size.pixels()).filter(|&at| holds(at)).map(|at| position(frame.size, at));
    let along = |axis: usize| pixels.clone().map(move |pixel| pixel[axis]);
    [0, 1].map(|axis| [along(axis).min().unwrap(), along(axis).max().unwrap() + 1])
}

/// An orthographic view of the plane z = 0, with 40 pixels to the unit in a small frame.
fn face_on(objects: Value) -> zstencil::scene::Description {
    describe(
        json!({ "background": "#ffffff", "camera": { "eye": [0, 0, 5], "target": [0, 0, 0], "height": 3 }, "object": objects }),
    )
}

#[test]
fn each_standard_view_shows_its_own_side_in_true_proportion() {
    let mut renderer = renderer();
    for (up, view, normal, shape) in [
        ([0, 1, 0], "front", [0.0, 0.0, 1.0], 1.0 / 2.0),
        ([0, 1, 0], "back", [0.0, 0.0, -1.0], 1.0 / 2.0),
        ([0, 1, 0], "right", [1.0, 0.0, 0.0], 3.0 / 2.0),
        ([0, 1, 0], "top", [0.0, 1.0, 0.0], 1.0 / 3.0),
        ([0, 0, 1], "front", [0.0, -1.0, 0.0], 1.0 / 3.0),
        ([0, 0, 1], "left", [-1.0, 0.0, 0.0], 2.0 / 3.0),
        ([0, 0, 1], "bottom", [0.0, 0.0, -1.0], 1.0 / 2.0),
    ] {
        let scene = json!({ "camera": { "view": view, "up": up }, "object": [{ "shape": "box", "scale": [1, 2, 3] }] });
        let frame = draw(&mut renderer, &describe(scene), &small());
        let [width, height] =
            extent(&frame, |at| frame.ids[at] == 1).map(|[first, last]| f64::from(last - first));
        assert!(
            (width - shape * height).abs() <= 1.5 && (width / 160.0).max(height / 120.0) > 0.88,
            "{view}"
        );
        assert!(
            glam::Vec3::from(frame.normals[frame.index(80, 60)]).abs_diff_eq(normal.into(), 1e-5),
            "{view}"
        );
    }
}

#[test]
fn a_fitted_camera_centres_what_it_sees_and_crops_none_of_it() {
    let mut renderer = renderer();
    for seed in 0..12 {
        let dice = &mut Dice::new(seed);
        let camera = if seed % 3 == 0 {
            json!({ "view": "iso" })
        } else {
            json!({ "from": dice.triple(-1.0, 1.0), "fov": 20 * (seed % 4 + 1) })
        };
        let frame = draw(
            &mut renderer,
            &describe(json!({ "camera": camera, "object": [dice.solid(), dice.solid()] })),
            &small(),
        );
        for ([first, last], side) in
            extent(&frame, |at| frame.ids[at] > 0).into_iter().zip([160, 120])
        {
            // A sharp corner may miss the centres of a few pixels.
            assert!(
                (first + last).abs_diff(side) <= 4 && first > 0,
                "seed {seed}: {first} to {last}"
            );
        }
    }
}

#[test]
fn default_widths_and_hatching_grow_with_the_picture_and_a_stated_width_does_not() {
    let mut renderer = renderer();
    let mut ink = |lines: &Value, section: &Value, size| {
        let scene = face_on(
            json!([{ "shape": "box", "rotation": [20, 30, 0], "lines": lines, "section": section }]),
        );
        let options =
            Options { size, outputs: Outputs { color: true, ..Outputs::NONE }, ..small() };
        draw(&mut renderer, &scene, &options).color.iter().filter(|color| color[0] < 100).count()
            as f64
    };
    let cut = json!({ "point": [0, 0, 0], "normal": [0, 0, 1] });
    for (lines, section, growth) in [
        (json!({ "style": "dashed" }), json!([]), 4.0),
        (json!({ "style": "hidden", "width": 2 }), json!([]), 2.0),
        (json!({ "style": "hidden", "width": 0.01 }), cut, 6.0),
    ] {
        // A stripe is 1.5 pixels wide, which one sample rounds down to 1. Twice that is 3.
        let ratio = ink(&lines, &section, Size::new(2560, 1440))
            / ink(&lines, &section, Size::new(1280, 720));
        assert!((ratio / growth - 1.0).abs() < 0.05, "{lines}: {ratio}");
    }
}

#[test]
fn shaded_is_the_lines_of_hidden_over_the_plain_picture() {
    let mut renderer = renderer();
    let [plain, hidden, shaded] =
        [Value::Null, json!({ "style": "hidden" }), json!({ "style": "shaded" })].map(|lines| {
            let scene = face_on(
                json!([{ "model": "tube", "rotation": [40, 10, 0], "scale": 2, "lines": lines }]),
            );
            draw(&mut renderer, &kit::lit(scene), &small()).color
        });
    assert!(count(&hidden, kit::BLACK) > 500);
    assert!((0..plain.len()).all(|at| kit::alike(
        shaded[at],
        if hidden[at] == WHITE { plain[at] } else { hidden[at] }
    )));
}

#[test]
fn an_edge_is_drawn_if_its_faces_meet_at_more_than_the_crease_angle() {
    let mut renderer = renderer();
    // The tube has seven sides, which meet at 51.4 degrees.
    let [below, above] = [51, 52].map(|crease| {
        let scene = face_on(json!([{ "model": "tube", "scale": 2, "lines": { "style": "hidden", "crease": crease } }]));
        let frame = draw(&mut renderer, &scene, &small());
        frame.color[frame.index(0, 60)..frame.index(0, 61)].chunk_by(|a, b| a == b).count() / 2
    });
    assert!(above == 2 && below >= 4, "{below} and {above} lines");
}

#[test]
fn dashes_go_on_behind_another_drawing_and_not_behind_a_plain_object() {
    let mut renderer = renderer();
    let pin = json!({ "shape": "box", "scale": 0.5, "lines": { "style": "dashed", "color": "#ff0000", "width": 1 } });
    let [drawn, plain] = [json!({ "style": "hidden" }), Value::Null].map(|lines| {
        count(
            &draw(
                &mut renderer,
                &face_on(json!([pin, { "shape": "box", "lines": lines }])),
                &small(),
            )
            .color,
            RED,
        )
    });
    // The pin's front and back lie on each other, and must not fill each other's gaps.
    assert!((35..70).contains(&drawn) && plain == 0, "{drawn} and {plain} pixels");
}

#[test]
fn a_smoothed_stroke_is_equally_heavy_all_round_and_its_joins_are_blended_once() {
    let mut renderer = renderer();
    let circle = |color| {
        face_on(
            json!([{ "shape": "cylinder", "rotation": [90, 0, 0], "scale": 2.4, "lines": { "style": "hidden", "width": 3, "color": color } }]),
        )
    };
    let smooth = Options { msaa: 4, ..small() };
    let frame = draw(&mut renderer, &circle("#000000"), &smooth);
    assert!(BTreeSet::from_iter(&frame.color).len() > 30);
    // The shader bends coverage by a square, and this undoes that.
    let coverage = |at: usize| 1.0 - f64::from(kit::decode(frame.color[at]).x).sqrt();
    let mut sectors = [0.0; 8];
    for at in 0..frame.size.pixels() {
        let [x, y] = position(frame.size, at).map(f64::from);
        sectors[(((y - 59.5).atan2(x - 79.5) + 0.2).rem_euclid(std::f64::consts::TAU)
            / std::f64::consts::FRAC_PI_4) as usize] += coverage(at);
    }
    let due = 3.0 * std::f64::consts::TAU * 48.0 / 8.0;
    assert!(sectors.iter().all(|ink| (ink / due - 1.0).abs() < 0.04), "{sectors:?}");
    let darkest =
        draw(&mut renderer, &circle("#00000080"), &smooth).color.into_iter().min().unwrap();
    assert!(kit::alike(darkest, kit::encode(glam::Vec3::splat(0.5))), "{darkest:?}");
}

#[test]
fn parts_that_touch_differ_in_their_hatching() {
    // Each of these four bricks touches the other three.
    let brick = |[x, y]: [f64; 2]| json!({ "shape": "box", "position": [x, y, 0], "section": { "point": [0, 0, 0], "normal": [0, 0, 1] } });
    let places = [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [0.5, 0.5], [3.0, 0.0]];
    let scene =
        build(&describe(json!({ "camera": { "view": "front" }, "object": places.map(brick) })));
    let plan = zstencil::inspect::plan_without_device(&scene, scene.camera(), &small(), 1).unwrap();
    let draws = plan
        .passes()
        .into_iter()
        .filter(|pass| pass.name.ends_with("fill"))
        .flat_map(|pass| pass.draws.meshes());
    let periods: Vec<_> = draws.map(|draw| draw.instances[0].hatch_period as i32).collect();
    assert_eq!((BTreeSet::from_iter(&periods[..4]).len(), periods[4]), (4, 10));
}

#[test]
fn several_planes_remove_what_is_before_them_all_and_each_has_its_cap() {
    let mut renderer = renderer();
    for seed in 0..16 {
        let dice = &mut Dice::new(seed);
        let mut solid = dice.solid();
        let plane = |_| {
            let [x, y, z] = dice.triple(-1.0, 1.0);
            json!({ "point": dice.triple(-0.2, 0.1), "normal": [x, y + 0.5, z + 1.0], "cap": dice.color() })
        };
        (solid["section"], solid["position"]) =
            ((0..2 + seed % 2).map(plane).collect(), json!([0, 0, 0]));
        let floor = json!({ "shape": "quad", "scale": 5, "position": [0, -1.2, 0], "receives_shadow": 0.5, "mirror": 0.3 });
        let light =
            json!({ "direction": [0.4, -1, -0.6], "volume_shadow": (seed % 4 < 2).then_some(0.5) });
        let scene = json!({ "camera": { "eye": [0.5, 1.5, 3], "target": [0, -0.2, 0] }, "light": [light], "object": [solid, floor] });
        rays::check_in(&mut renderer, &format!("seed {seed}"), &describe(scene), &[small()]);
    }
}

#[test]
fn a_quarter_cut_has_its_inner_edge_and_no_seam_where_the_planes_go_on() {
    let mut renderer = renderer();
    let plane = |normal| json!({ "point": [0, 0, 0], "normal": normal, "cap": "#ffffff" });
    let mut row = |view: &str, style: &str| {
        let object = json!({ "shape": "box", "section": [plane([1, 0, 0]), plane([0, 0, 1])], "lines": { "style": style, "color": "#ff0000" } });
        let frame = draw(
            &mut renderer,
            &describe(
                json!({ "background": "#ffffff", "camera": { "view": view }, "object": [object] }),
            ),
            &small(),
        );
        move |x: u32, y: u32| {
            around(frame.size, frame.index(x, y), 2.0).any(|at| frame.color[at] == RED)
        }
    };
    assert!(row("iso", "hidden")(80, 70));
    for (view, style) in [("back", "hidden"), ("left", "hidden"), ("back", "wireframe")] {
        let is_inked = row(view, style);
        assert!(!is_inked(80, 20) && !is_inked(80, 100), "{view} {style}");
    }
}
