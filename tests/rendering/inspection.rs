//! Looking inside a frame: explain, history, until, without and show.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zstencil::inspect::{self, Outcome, Show, Shown};
use zstencil::scene::Description;
use zstencil::{DeviceOptions, Mechanism, Options, Outputs, Renderer, Tuning};

use crate::kit::{self, BLUE, GREEN, RED, build, count, describe, draw, label};
use crate::random::anything;
use crate::support::{renderer, renderer_with, small};

/// An orthographic view of the plane z = 0, with ten pixels to the unit.
pub fn from_the_front(objects: Value, passes: Value) -> Description {
    describe(json!({ "background": "#000000", "object": objects, "pass": passes,
        "camera": { "eye": [0, 0, 5], "target": [0, 0, 0], "height": 12 } }))
}

/// A square of 40 by 40 pixels in that view.
fn card(name: &str, x: f64, z: f64, color: &str) -> Value {
    json!({ "name": name, "shape": "quad", "scale": 4, "rotation": [90, 0, 0], "position": [x, 0, z], "color": color })
}

/// They overlap by half, and the nearer comes first.
pub fn two_cards() -> Value {
    json!([card("near", -1.0, 1.0, "#ff0000"), card("far", 1.0, -1.0, "#00ff00")])
}

pub fn mark_then_test() -> Description {
    from_the_front(
        two_cards(),
        json!([
            { "name": "mark", "draw": ["near"], "stencil": { "ref": 5, "pass": "replace" } },
            { "name": "test", "draw": ["far"], "depth": { "test": "always" }, "stencil": { "test": "equal", "ref": 5 } },
        ]),
    )
}

fn without(mechanism: Mechanism) -> Options {
    Options { without: vec![mechanism], ..small() }
}

pub fn show(renderer: &mut Renderer, scene: &Description, options: &Options, show: Show) -> Shown {
    let scene = build(scene);
    inspect::show(renderer, &scene, scene.camera(), options, show).unwrap()
}

/// How many pixels have the colour that the legend gives this meaning.
fn area(shown: &Shown, meaning: &str) -> usize {
    let entry = shown.legend.iter().find(|(_, text)| text.contains(meaning));
    entry.map_or(0, |(color, _)| count(&shown.color, color.0))
}

#[test]
fn explain_gives_vulkans_names_and_the_samples_that_passed() {
    let (mut renderer, scene) = (renderer(), build(&mark_then_test()));
    let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
    let passes = inspect::explain(&mut renderer, &scene, &plan).unwrap().passes;
    let counted: Vec<_> = passes.iter().map(|pass| (&*pass.name, pass.samples_passed)).collect();
    assert_eq!(counted, [("mark", Some(1600)), ("test", Some(800))]);
    assert_eq!(passes[0].state["depthCompareOp"], "VK_COMPARE_OP_LESS");
    assert_eq!(passes[0].state["front"]["passOp"], "VK_STENCIL_OP_REPLACE");
    assert_eq!(passes[1].state["back"]["compareOp"], "VK_COMPARE_OP_EQUAL");
    assert_eq!(passes[1].state["front"]["reference"], 5);
}

#[test]
fn what_a_later_render_pass_reads_is_stored_and_loaded() {
    // Peeling inside a mirror ends render passes while the stencil holds the mirror's level.
    let scene =
        build(&describe(json!({ "camera": { "eye": [0, 2, 5], "target": [0, 0, 0] }, "object": [
        { "shape": "quad", "scale": 5, "mirror": 0.5 },
        { "shape": "box", "position": [0, 0.7, 0], "color": "#ff000080" },
    ] })));
    let mut renderer = renderer();
    for msaa in [1, 4] {
        let plan = renderer.plan(&scene, scene.camera(), &Options { msaa, ..small() }).unwrap();
        let runs = inspect::explain(&mut renderer, &scene, &plan).unwrap().render_passes;
        assert!(runs.len() > 2);
        for name in ["color", "depth", "stencil"] {
            let ops = |key: &str| -> Vec<_> {
                let attachments = runs.iter().flat_map(|run| &run.attachments);
                attachments.filter(|it| it["name"] == name).map(|it| it[key].clone()).collect()
            };
            let (loads, stores, later) = (ops("loadOp"), ops("storeOp"), runs.len() - 1);
            assert_eq!(loads[0], "VK_ATTACHMENT_LOAD_OP_CLEAR");
            assert_eq!(loads[1..], vec!["VK_ATTACHMENT_LOAD_OP_LOAD"; later]);
            assert_eq!(stores[..later], vec!["VK_ATTACHMENT_STORE_OP_STORE"; later]);
            let kept = name == "color" && msaa == 1;
            assert_eq!(stores[later] == "VK_ATTACHMENT_STORE_OP_STORE", kept, "{name} at {msaa}x");
        }
    }
}

#[test]
fn a_history_spells_out_the_test_that_stopped_a_fragment() {
    let (mut renderer, scene) = (renderer(), build(&mark_then_test()));
    let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
    let events = inspect::history(&mut renderer, &scene, &plan, [100, 50]).unwrap();
    assert_eq!(events.len(), 1);
    assert_eq!((&*events[0].object, events[0].outcome), ("far", Outcome::StencilFailed));
    assert_eq!(
        events[0].stencil_test.as_deref(),
        Some("ref 5 & 0xff EQUAL stored 0 & 0xff: failed, KEEP")
    );
    assert!(inspect::history(&mut renderer, &scene, &plan, [0, 0]).unwrap().is_empty());
    assert!(inspect::history(&mut renderer, &scene, &plan, [160, 0]).is_err());
}

#[test]
fn a_history_ends_with_the_colour_of_the_frame() {
    let mut renderer = renderer();
    for seed in 60..64 {
        let scene = build(&anything(seed, true));
        let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
        let frame = renderer.render_plan(&plan, Outputs::ALL).unwrap();
        for [x, y] in [[60, 55], [80, 70], [100, 60]] {
            let events = inspect::history(&mut renderer, &scene, &plan, [x, y]).unwrap();
            let color = events.last().map_or("#202838", |event| &event.color);
            let wanted = zstencil::scene::Rgba(frame.color[frame.index(x, y)]).to_string();
            assert_eq!(color, wanted, "seed {seed}, pixel {x},{y}");
        }
    }
}

#[test]
fn until_stops_after_a_pass_given_by_name_or_number() {
    let (mut renderer, scene) = (renderer(), mark_then_test());
    let until = |pass: &str| Options { until: Some(pass.to_owned()), ..small() };
    let first = draw(&mut renderer, &scene, &until("mark"));
    assert_eq!(
        [count(&first.color, RED), count(&first.stencil, 5), count(&first.ids, 2)],
        [1600, 1600, 0]
    );
    assert!(first == draw(&mut renderer, &scene, &until("1")));
    assert!(draw(&mut renderer, &scene, &until("2")) == draw(&mut renderer, &scene, &small()));
    for wrong in ["0", "3", "marc"] {
        assert!(renderer.render(&build(&scene), &until(wrong)).is_err(), "{wrong}");
    }
}

#[test]
fn until_shows_each_step_of_a_frame_as_explain_numbers_them() {
    let (mut renderer, scene) = (renderer(), build(&anything(5, true)));
    let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
    let mut untuned = renderer_with(DeviceOptions { tuning: Tuning::Off, ..Default::default() });
    let mut marked = false;
    for number in (1..=plan.passes().len()).rev().step_by(plan.passes().len() / 12 + 1) {
        let mut start = plan.clone();
        start.stop_after(number - 1);
        let until = Options { until: Some(number.to_string()), ..small() };
        let frame = renderer.render(&scene, &until).unwrap();
        let exact = renderer.render_plan(&start, Outputs::ALL).unwrap();
        assert!(untuned.render(&scene, &until).unwrap() == exact, "pass {number}");
        kit::assert_same_frame(&format!("pass {number}"), &exact, &frame);
        marked |= frame.stencil.iter().any(|&value| value != 0);
    }
    assert!(marked);
}

#[test]
fn without_the_depth_test_the_last_object_drawn_wins() {
    let (mut renderer, mut scene) = (renderer(), from_the_front(two_cards(), json!([])));
    for (winner, loser) in [(GREEN, RED), (RED, GREEN)] {
        let frame = draw(&mut renderer, &scene, &without(Mechanism::DepthTest));
        assert_eq!([count(&frame.color, winner), count(&frame.color, loser)], [1600, 800]);
        scene.objects.reverse();
    }
}

#[test]
fn without_the_stencil_test_a_reflection_falls_off_the_floor() {
    let scene = describe(json!({ "camera": { "eye": [0, 2, 6], "target": [0, 0, 0] }, "object": [
        { "shape": "quad", "scale": 2, "mirror": 0.5, "color": "#0000ff" },
        { "shape": "box", "position": [0, 1.2, 0], "color": "#ff0000" },
    ] }));
    let mut renderer = renderer();
    let [right, wrong] = [small(), without(Mechanism::StencilTest)]
        .map(|options| draw(&mut renderer, &scene, &options));
    let spilled = |color: &[[u8; 4]]| {
        color.iter().zip(&right.ids).filter(|(color, id)| **id == 0 && color[0] > 128).count()
    };
    assert_eq!(spilled(&right.color), 0);
    assert!(spilled(&wrong.color) > 100);
}

#[test]
fn without_the_stencil_test_shadows_darken_twice() {
    let scene = describe(json!({ "camera": { "eye": [0, 4, 6], "target": [0, 0, 0] },
        "light": [{ "direction": [0, -1, 0.5] }], "object": [
        { "shape": "quad", "scale": 5, "receives_shadow": 0.5, "color": "#ffffff" },
        { "shape": "box", "position": [0, 1, 0], "color": "#0000ff" },
        { "shape": "box", "position": [0.4, 2.2, -0.5], "color": "#0000ff" },
    ] }));
    let frame = draw(&mut renderer(), &scene, &without(Mechanism::StencilTest));
    let twice = kit::encode(glam::Vec3::splat(0.25));
    assert!(frame.color.iter().filter(|&&color| kit::alike(color, twice)).count() > 30);
    assert!(count(&frame.color, BLUE) > 0);
}

#[test]
fn without_sorting_translucent_objects_blend_in_file_order() {
    let cards = json!([card("near", -1.0, 1.0, "#ff000080"), card("far", 1.0, -1.0, "#00ff0080")]);
    let (mut renderer, scene) = (renderer(), from_the_front(cards, json!([])));
    let [sorted, unsorted] = [small(), without(Mechanism::Sorting)]
        .map(|options| draw(&mut renderer, &scene, &options).color[60 * 160 + 80]);
    assert!(sorted[0] > sorted[1]);
    assert!(kit::alike(unsorted, [sorted[1], sorted[0], 0, 255]));
}

#[test]
fn overdraw_counts_how_often_each_pixel_is_shaded() {
    let (mut renderer, mut scene) = (renderer(), from_the_front(two_cards(), json!([])));
    scene.objects.reverse();
    for (options, once, twice) in [(small(), 2400, 0), (without(Mechanism::Sorting), 1600, 800)] {
        let shown = show(&mut renderer, &scene, &options, Show::Overdraw);
        assert_eq!(
            ["0", "1", "2"].map(|times| area(&shown, times)),
            [160 * 120 - 2400, once, twice]
        );
    }
}

#[test]
fn z_fighting_marks_and_names_the_objects_that_coincide() {
    let mut renderer = renderer();
    let cards = |gap| {
        json!([
            card("poster", -1.0, gap, "#ff0000"),
            card("wall", 1.0, 0.0, "#00ff00"),
            card("sign", 4.0, 1.0, "#0000ff")
        ])
    };
    for options in kit::settings(&renderer) {
        let shown =
            show(&mut renderer, &from_the_front(cards(0.0), json!([])), &options, Show::ZFighting);
        assert_eq!(
            (shown.legend.len(), area(&shown, "poster and wall")),
            (1, 800),
            "{}",
            label(&options)
        );
        let shown = show(
            &mut renderer,
            &from_the_front(cards(0.001), json!([])),
            &options,
            Show::ZFighting,
        );
        assert!(shown.legend.is_empty(), "{}: {:?}", label(&options), shown.legend);
    }
}

#[test]
fn z_fighting_finds_what_a_coarse_buffer_cannot_tell_apart() {
    let cards = json!([card("poster", -1.0, 0.001, "#ff0000"), card("wall", 1.0, 0.0, "#00ff00")]);
    let mut scene = from_the_front(cards, json!([]));
    (scene.camera.near, scene.camera.far, scene.depth.bits) = (Some(1.0), Some(10.0), Some(8));
    assert_eq!(
        area(&show(&mut renderer(), &scene, &small(), Show::ZFighting), "poster and wall"),
        800
    );
}

#[test]
fn ids_stencil_and_depth_show_in_distinct_colours_with_a_legend() {
    let (mut renderer, scene) = (renderer(), mark_then_test());
    let ids = show(&mut renderer, &scene, &small(), Show::Ids);
    assert_eq!(["near", "far"].map(|name| area(&ids, name)), [800, 800]);
    assert_eq!(area(&show(&mut renderer, &scene, &small(), Show::Stencil), "5 = "), 1600);
    let depth = show(&mut renderer, &scene, &small(), Show::Depth);
    assert_eq!(BTreeSet::from_iter(&depth.color).len(), 3);
    assert_eq!(["4.0", "6.0"].map(|distance| area(&depth, distance)), [800, 800]);
}
