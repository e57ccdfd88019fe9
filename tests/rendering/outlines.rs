//! Outlines, against the ids of the pixels that they go round.

use serde_json::json;
use zstencil::model::{Alpha, Material};
use zstencil::scene::Shape;
use zstencil::{Frame, Options, Size};

use crate::edges::{EYE, seen_from};
use crate::kit::{self, BLUE, GREEN, RED, around, count, draw, judge, label};
use crate::models;
use crate::support::{renderer, small};

/// The band around an id is whole to a pixel less than `width`, and ends by a pixel more.
#[track_caller]
fn assert_ring(case: &str, frame: &Frame, id: u32, color: [u8; 4], width: f64) {
    assert!(count(&frame.ids, id) > 20, "{case}");
    judge(case, &frame.color, frame, |at| {
        let within = |radius| around(frame.size, at, radius).any(|near| frame.ids[near] == id);
        match (frame.color[at] == color, frame.ids[at] == id) {
            (true, true) => Some("the band covers its object".to_owned()),
            // The tip of a sharp corner may hold no pixel's centre.
            (true, false) if !within(width + 2.5) => Some("the band is too wide".to_owned()),
            (false, false) if within(width - 0.5) => Some("the band has a gap".to_owned()),
            _ => None,
        }
    });
}

#[test]
fn an_outline_is_a_closed_ring_around_any_mesh() {
    let mut renderer = renderer();
    let kinds = [
        ("shape", "box"),
        ("model", "cube soup"),
        ("shape", "quad"),
        ("shape", "sphere"),
        ("shape", "cylinder"),
    ];
    for ((key, name), width) in kinds.into_iter().zip([4.0, 2.0, 5.0, 8.0, 3.0]) {
        let scene = seen_from(
            EYE,
            json!([{ key: name, "color": "#0000ff", "outline": { "color": "#ff0000", "width": width } }]),
        );
        for options in kit::settings(&renderer) {
            let frame = draw(&mut renderer, &scene, &options);
            assert_ring(&format!("{name}, {}", label(&options)), &frame, 1, RED, width);
        }
    }
}

#[test]
fn an_outline_is_as_wide_as_asked_at_any_distance() {
    let mut renderer = renderer();
    for (width, distance) in [(1, 3.0), (3, 3.0), (3, 20.0), (12, 8.0)] {
        let scene = seen_from(
            [0.0, 0.0, distance],
            json!([{ "shape": "box", "color": "#0000ff", "outline": { "color": "#ff0000", "width": width } }]),
        );
        let frame = draw(&mut renderer, &scene, &small());
        let row = &frame.color[frame.index(0, 60)..][..160];
        assert_eq!([count(&row[..80], RED), count(&row[80..], RED)], [width; 2]);
    }
}

#[test]
fn the_nearer_of_two_overlapping_outlines_is_whole_in_either_file_order() {
    let mut renderer = renderer();
    let near = json!({ "shape": "box", "scale": 0.6, "position": [0.3, 0.2, 0.8], "color": "#0000ff", "outline": { "color": "#ff0000", "width": 4 } });
    let far = json!({ "shape": "box", "position": [-0.2, 0, -0.8], "color": "#000080", "outline": { "color": "#00ff00", "width": 4 } });
    for (objects, id) in [(json!([near, far]), 1), (json!([far, near]), 2)] {
        let frame = draw(&mut renderer, &seen_from(EYE, objects), &small());
        assert_ring(&format!("near is {id}"), &frame, id, RED, 4.0);
        assert!(count(&frame.color, GREEN) > 100);
    }
}

#[test]
fn an_outline_is_closed_around_an_object_that_stands_on_a_floor() {
    let scene = seen_from(
        EYE,
        json!([
            { "shape": "box", "color": "#0000ff", "outline": { "color": "#ff0000", "width": 4 } },
            { "shape": "quad", "scale": 5, "position": [0, -0.5, 0], "color": "#808080" },
        ]),
    );
    let mut renderer = renderer();
    for options in kit::settings(&renderer) {
        assert_ring(&label(&options), &draw(&mut renderer, &scene, &options), 1, RED, 4.0);
    }
}

#[test]
fn a_hidden_object_has_no_outline() {
    let scene = seen_from(
        [0.0, 0.0, 4.0],
        json!([
            { "shape": "box", "color": "#0000ff", "outline": { "color": "#ff0000" } },
            { "shape": "box", "scale": [2, 2, 0.1], "position": [0, 0, 1], "color": "#00ff00" },
        ]),
    );
    assert_eq!(count(&draw(&mut renderer(), &scene, &small()).color, RED), 0);
}

#[test]
fn three_hundred_objects_each_have_their_outline() {
    let tile = |at: u32| {
        json!({ "shape": "box", "scale": 0.4, "position": [f64::from(at % 20) - 9.5, 7.0 - f64::from(at / 20), 0],
        "color": "#0000ff", "outline": { "color": "#ff0000", "width": 1 } })
    };
    let mut scene = seen_from([0.0, 0.0, 5.0], (0..300).map(tile).collect());
    scene.camera.height = Some(15.0);
    let frame = draw(&mut renderer(), &scene, &Options { size: Size::new(200, 150), ..small() });
    assert_eq!(count(&frame.color, BLUE), 300 * 16);
    assert_eq!(count(&frame.color, RED), 300 * 20);
    kit::assert_stencil_is_zero("tiles", &frame);
}

#[test]
fn a_dense_mesh_has_a_whole_ring_with_no_gap_inside_it() {
    let mut renderer = renderer();
    for (turn, msaa, translucency) in
        [(15, 1, false), (50, 4, false), (85, 1, true), (110, 4, true)]
    {
        let scene = seen_from(
            EYE,
            json!([
                { "model": "dense ring", "scale": 1.5, "rotation": [turn, 0, 20], "color": "#0000ff",
                    "outline": { "color": "#ff0000", "width": 3 } },
                { "shape": "quad", "scale": 0.1, "position": [-1, 0.6, 0], "color": "#ffffff80", "visible": translucency },
            ]),
        );
        let case = format!("turned by {turn}");
        let frame = draw(&mut renderer, &scene, &Options { msaa, ..small() });
        if msaa == 1 {
            assert_ring(&case, &frame, 1, RED, 3.0);
        }
        // Only the background has any green.
        judge(&case, &frame.color, &frame, |at| {
            let touches = around(frame.size, at, 1.0).any(|near| frame.ids[near] == 1);
            (touches && frame.color[at][1] > 0).then(|| "a gap between band and object".to_owned())
        });
    }
}

#[test]
fn a_dense_mesh_has_the_same_ring_in_a_mirror() {
    let ring = |z: f64| {
        json!({ "model": "dense ring", "position": [0, 0, 0.6 * z], "rotation": [60.0 * z, 0, 0],
            "color": "#0000ff", "outline": { "color": "#ff0000", "width": 2 } })
    };
    let glass = json!({ "shape": "quad", "scale": 40, "rotation": [90, 0, 0], "mirror": 1 });
    let mut renderer = renderer();
    let [twice, once] = [ring(-1.0), glass].map(|second| {
        draw(&mut renderer, &seen_from([2.5, 0.4, 1.5], json!([ring(1.0), second])), &small())
    });
    assert!(count(&twice.ids, 2) > 200);
    kit::assert_same_picture("ring", &twice, &once);
}

#[test]
fn an_outline_does_not_change_which_of_two_coincident_meshes_shows() {
    let scene = seen_from(
        EYE,
        json!([
            { "model": "dense ring", "color": "#0000ff", "outline": {} },
            { "model": "dense ring", "color": "#00ff00" },
        ]),
    );
    let frame = draw(&mut renderer(), &scene, &small());
    assert!(count(&frame.ids, 1) > 200);
    assert_eq!(count(&frame.color, BLUE), count(&frame.ids, 1));
}

#[test]
fn an_outline_is_closed_where_its_object_sinks_into_another() {
    let mut renderer = renderer();
    for (eye, key, name) in
        [(EYE, "shape", "box"), ([0.5, 0.35, 2.6], "shape", "box"), (EYE, "model", "dense ring")]
    {
        let scene = seen_from(
            eye,
            json!([
                { key: name, "rotation": [50, 20, 0], "color": "#0000ff", "outline": { "color": "#ff0000", "width": 4 } },
                { "shape": "quad", "scale": 9, "color": "#00ff00" },
            ]),
        );
        for options in kit::settings(&renderer) {
            assert_ring(&label(&options), &draw(&mut renderer, &scene, &options), 1, RED, 4.0);
        }
    }
}

#[test]
fn an_outline_stays_off_what_stands_in_front_of_its_object() {
    let mut scene = seen_from(
        [0.0, 0.0, 6.0],
        json!([
            { "shape": "box", "scale": 2, "color": "#0000ff" },
            { "shape": "cylinder", "scale": [0.1, 4, 0.1], "rotation": [0, 0, 30], "position": [0, 0, 4], "color": "#00ff00" },
        ]),
    );
    let mut renderer = renderer();
    for (options, msaa) in kit::settings(&renderer).into_iter().zip([1, 4].into_iter().cycle()) {
        let options = Options { size: Size::new(320, 240), msaa, ..options };
        let [plain, outlined] = [None, Some(Default::default())].map(|outline| {
            scene.objects[0].outline = outline;
            draw(&mut renderer, &scene, &options)
        });
        assert!(count(&plain.color, GREEN) > 1000 && plain.color != outlined.color);
        assert_eq!(
            count(&outlined.color, GREEN),
            count(&plain.color, GREEN),
            "{}",
            label(&options)
        );
    }
}

#[test]
fn an_outline_follows_the_holes_of_a_cutout() {
    let mut scene = seen_from(
        [0.3, 2.0, 0.6],
        json!([
            { "scale": 1.3, "outline": { "color": "#ff0000", "width": 2 } },
        ]),
    );
    let cutout = Material {
        texture: Some(models::chequer()),
        alpha: Alpha::Mask(0.3),
        ..Material::default()
    };
    scene.objects[0].geometry = Some(models::with_material(Shape::Quad, cutout));
    let frame = draw(&mut renderer(), &scene, &small());
    assert!(count(&frame.ids, 1) < 6000, "the card has no holes");
    assert_ring("cutout", &frame, 1, RED, 2.0);
}

#[test]
fn a_translucent_object_has_the_band_that_it_would_have_if_it_were_opaque() {
    let mut renderer = renderer();
    let [opaque, translucent] = ["#0000ff", "#0000ff80"].map(|color| {
        let scene = seen_from(
            EYE,
            json!([
                { "shape": "sphere", "color": color, "outline": { "color": "#ff0000" } },
                { "shape": "box", "position": [-2.2, -1, -3], "color": "#00ff00" },
            ]),
        );
        Vec::from_iter(draw(&mut renderer, &scene, &small()).color.into_iter().map(|it| it == RED))
    });
    assert!(count(&opaque, true) > 300 && opaque == translucent);
}

#[test]
fn under_msaa_a_round_band_has_the_area_of_its_ring_and_a_smooth_edge() {
    let mut scene = seen_from(
        [0.0, 0.0, 3.0],
        json!([
            { "shape": "sphere", "color": "#ffffff", "outline": { "color": "#000000", "width": 5 } },
        ]),
    );
    // The sphere is 60 pixels across.
    scene.camera.height = Some(2.0);
    let frame = draw(&mut renderer(), &scene, &Options { msaa: 4, ..small() });
    let ink: Vec<_> = frame.color.iter().map(|&color| 1.0 - kit::decode(color).x).collect();
    let ring = std::f32::consts::PI * (35.0 * 35.0 - 30.0 * 30.0);
    let area: f32 = ink.iter().sum();
    assert!((area / ring - 1.0).abs() < 0.04, "{area}, not {ring}");
    let is_outer = |at: usize| {
        glam::Vec2::from(kit::position(frame.size, at).map(|it| it as f32))
            .distance([79.5, 59.5].into())
            > 33.0
    };
    let partial =
        (0..ink.len()).filter(|&at| is_outer(at) && (0.1..0.9).contains(&ink[at])).count();
    assert!(partial > 100, "only {partial} pixels of its outer edge are partly covered");
}
