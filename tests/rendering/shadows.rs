//! Planar shadows and shadow volumes, against rays cast towards the light.

use std::collections::HashSet;

use serde_json::{Value, json};
use zstencil::model::{Alpha, Material};
use zstencil::scene::{Description, Shape};

use crate::kit::{WHITE, count, describe, draw};
use crate::random::Dice;
use crate::support::{renderer, small};
use crate::{models, rays};

/// The same white floor and casters, with planar shadows and with volumes.
fn both_ways(lights: &[Value], casters: &[Value]) -> [(&'static str, Description); 2] {
    let floor = json!({ "shape": "quad", "scale": 6, "color": "#ffffff" });
    let mut planar = describe(json!({ "camera": { "eye": [2, 4, 6], "target": [0, 0.3, 0] },
        "light": lights, "object": ([&[floor], casters].concat()) }));
    let mut volumes = planar.clone();
    planar.objects[0].receives_shadow = Some(0.5);
    volumes.lights.iter_mut().for_each(|light| light.volume_shadow = Some(0.5));
    [("planar", planar), ("volumes", volumes)]
}

fn cube(position: [f64; 3]) -> Value {
    json!({ "shape": "box", "position": position, "rotation": [10, 25, 5], "color": "#c04020" })
}

fn sun() -> Value {
    json!({ "direction": [-0.5, -1, 0.4] })
}

/// Checks both kinds of shadow, and that the floor has this many colours.
#[track_caller]
fn check(lights: &[Value], casters: &[Value], shades: usize) {
    let mut renderer = renderer();
    for (kind, scene) in both_ways(lights, casters) {
        let frame = rays::check(&mut renderer, kind, &scene);
        let floor = frame.ids.iter().zip(&frame.color).filter(|(id, _)| **id == 1);
        assert_eq!(floor.map(|(_, color)| color).collect::<HashSet<_>>().len(), shades, "{kind}");
    }
}

#[test]
fn overlapping_shadows_darken_the_floor_once() {
    check(&[sun()], &[cube([0.0, 1.0, 0.0]), cube([0.8, 2.2, -0.3])], 2);
}

#[test]
fn each_light_darkens_the_floor_again() {
    check(&[sun(), json!({ "position": [0.5, 4, -1] })], &[cube([0.0, 1.2, 0.0])], 3);
}

#[test]
fn a_shadow_stops_at_the_edge_of_the_table() {
    check(&[sun()], &[cube([-2.3, 1.0, 2.3])], 2);
}

#[test]
fn a_caster_off_screen_still_casts() {
    check(&[sun()], &[cube([10.0, 20.0, -8.0])], 2);
}

#[test]
fn nothing_under_the_floor_or_past_the_lamp_casts() {
    let lamp = json!({ "position": [0, 2, 0] });
    check(&[lamp], &[cube([0.3, -1.5, 0.0]), cube([0.2, 3.5, 0.0])], 1);
}

#[test]
fn only_the_part_above_the_floor_casts() {
    check(&[sun()], &[cube([0.0, 0.1, 0.0])], 2);
}

#[test]
fn translucent_invisible_and_excused_objects_cast_nothing() {
    let mut casters = [-2.0, 0.0, 2.0].map(|x| cube([x, 1.0, 0.0]));
    casters[0]["color"] = json!("#ffffff80");
    casters[1]["visible"] = json!(false);
    casters[2]["casts_shadow"] = json!(false);
    check(&[sun()], &casters, 1);
}

#[test]
fn open_meshes_and_bores_cast_their_own_shapes() {
    let casters = [
        json!({ "model": "tube", "position": [1.5, 1, 0], "scale": [2, 0.3, 2], "color": "#2040c0" }),
        json!({ "shape": "quad", "position": [-1, 1, -1], "rotation": [170, 20, 0], "color": "#20c040" }),
        json!({ "model": "cube less a face", "position": [-1, 1, 1], "rotation": [0, -30, 40], "color": "#c04020" }),
    ];
    check(&[sun()], &casters, 2);
}

#[test]
fn a_lamp_beside_a_pole_casts_as_rays_do_at_any_height() {
    let pole = json!({ "shape": "box", "scale": [0.4, 3, 0.4], "position": [0, 1, 0], "color": "#c04020" });
    let mut renderer = renderer();
    for height in [4.0, 1.2, 0.01, -0.3, -2.0] {
        let lamp = json!({ "position": [1, height, -0.6] });
        for (kind, scene) in both_ways(&[lamp], std::slice::from_ref(&pole)) {
            let frame = rays::check(&mut renderer, &format!("{kind}, lamp at {height}"), &scene);
            assert!(count(&frame.color, WHITE) < count(&frame.ids, 1));
        }
    }
}

#[test]
fn a_lamp_on_the_floor_casts_as_one_just_above_it() {
    let (mut renderer, pole) = (renderer(), cube([0.0, 0.2, 0.0]));
    let [on, above] = [0.0, 1e-3].map(|height| {
        let [(_, scene), _] =
            both_ways(&[json!({ "position": [1.5, height, -0.6] })], std::slice::from_ref(&pole));
        draw(&mut renderer, &scene, &small())
    });
    crate::kit::assert_same_picture("on the floor", &above, &on);
}

#[test]
fn shadow_volumes_hold_with_the_camera_in_shadow() {
    let roof = json!({ "shape": "box", "scale": [0.8, 0.2, 0.8], "position": [3, 6.5, 7.5], "color": "#808080" });
    let lamp = json!({ "position": [4, 9, 9] });
    check(&[lamp], &[roof, cube([0.0, 1.0, 0.0])], 2);
}

#[test]
fn a_depth_only_receiver_catches_shadows_on_the_background() {
    let [(_, mut scene), _] = both_ways(&[sun()], &[cube([0.0, 1.0, 0.0]), cube([1.0, -1.0, 0.0])]);
    scene.background = "#ffffff".parse().unwrap();
    scene.objects[0].depth_only = true;
    let frame = rays::check(&mut renderer(), "catcher", &scene);
    assert!(count(&frame.color, WHITE) + count(&frame.ids, 2) + 100 < frame.color.len());
}

#[test]
fn three_hundred_tables_each_keep_their_own_shadow() {
    let objects = (0..300).flat_map(|at| {
        let (x, z) = (f64::from(at % 20) - 9.5, f64::from(at / 20) - 7.0);
        let y = f64::from(at % 7) / 50.0;
        [
            json!({ "shape": "quad", "scale": 0.8, "position": [x, y, z], "color": "#ffffff", "receives_shadow": 0.5 }),
            json!({ "shape": "box", "scale": 0.3, "position": [x, y + 0.5, z], "color": "#c04020" }),
        ]
    });
    let scene = describe(json!({ "camera": { "eye": [0.1, 20, 3], "target": [0, 0, 0] },
        "light": [sun()], "object": objects.collect::<Vec<_>>() }));
    let frame = rays::check_in(&mut renderer(), "tables", &scene, &[small()]);
    assert!((0..300).all(|table| frame.ids.contains(&(2 * table + 1))));
}

#[test]
fn a_light_with_volumes_darkens_a_receiver_once() {
    let [(_, mut scene), _] = both_ways(&[sun()], &[cube([0.0, 1.0, 0.0])]);
    scene.lights[0].volume_shadow = Some(0.5);
    assert!(count(&rays::check(&mut renderer(), "both", &scene).color, WHITE) > 1000);
}

#[test]
fn forty_casters_in_a_row_cast_one_shadow_in_a_mirror_too() {
    let plate = |at: i32| {
        json!({ "shape": "box", "scale": [2.5 - 0.05 * f64::from(at), 0.02, 1],
        "position": [0, 0.5 + 0.05 * f64::from(at), 0], "color": "#c04020" })
    };
    let mut casters: Vec<_> = (0..40).map(plate).collect();
    casters.push(json!({ "shape": "quad", "scale": 6, "position": [0, 3.1, -3.1], "rotation": [90, 0, 0], "color": "#ffffff", "mirror": 0.8 }));
    check(&[json!({ "direction": [0.01, -1, -0.2] })], &casters, 2);
}

#[test]
fn a_cutout_casts_a_planar_shadow_with_its_holes() {
    let [(_, mut scene), _] =
        both_ways(&[sun()], &[json!({ "scale": 2, "position": [1, 1.5, -1] })]);
    let material = Material {
        texture: Some(models::chequer()),
        alpha: Alpha::Mask(0.5),
        ..Material::default()
    };
    scene.objects[1].geometry = Some(models::with_material(Shape::Quad, material));
    assert!(count(&rays::check(&mut renderer(), "cutout", &scene).ids, 2) > 100);
}

#[test]
fn a_cap_casts_on_what_lies_inside_its_solid() {
    // The mask takes the solid out of the picture, so that the floor inside it shows.
    let casters = [
        json!({ "shape": "box", "scale": 2, "color": "#c04020", "mask": { "inside": "key" },
            "section": { "point": [0, 0.5, 0], "normal": [0, 1, 0], "cap": "#2040c0" } }),
        json!({ "name": "key", "shape": "box", "position": [1, 0, 0], "visible": false }),
    ];
    check(&[sun()], &casters, 2);
}

#[test]
fn a_vast_ground_does_not_shadow_itself() {
    let mut renderer = renderer();
    for (shape, thickness) in [("quad", 0.0), ("box", 1.0)] {
        for side in [3e4, 5e4, 1e5, 5e5] {
            let scene = zstencil::Scene::from_toml(&format!(
                r##"camera = {{ eye = [3, 2, 5], target = [0, 0.5, 0] }}
                light = [{{ direction = [-1, -1, 0.3], volume_shadow = 0.6 }}]
                object = [{{ shape = "{shape}", scale = [{side}, {thickness}, {side}], color = "#fff", unlit = true }}]"##
            ));
            let frame = renderer.render(&scene.unwrap(), &small()).unwrap();
            let ground = frame.color.iter().zip(&frame.ids).filter(|(_, id)| **id == 1);
            assert!(ground.clone().count() > frame.ids.len() / 2);
            assert_eq!(ground.filter(|(color, _)| color[0] != 255).count(), 0, "{shape} {side}");
        }
    }
}

#[test]
fn no_number_of_casters_wraps_the_count_whether_they_are_objects_or_one_mesh() {
    let mut renderer = renderer();
    for (casters, bounces) in [(32, 4), (64, 2), (128, 2), (256, 0), (512, 2), (1024, 0)] {
        let height = |at: u32| 3.0 + 0.01 * at as f32;
        let floor = json!({ "shape": "quad", "scale": 5, "color": "#ffffff", "mirror": 0.001 });
        let mut apart = describe(json!({ "camera": { "eye": [3, 1, 4], "target": [0, 0, 0] },
            "mirror_bounces": bounces, "light": [{ "direction": [0, -1, 0], "volume_shadow": 0.7 }], "object": [floor] }));
        let mut merged = apart.clone();
        let cards =
            (0..casters).map(|at| json!({ "shape": "quad", "position": [0, height(at), 0] }));
        apart.objects.extend(describe(json!({ "object": Vec::from_iter(cards) })).objects);
        let card = models::triangles(&Shape::Quad.mesh());
        let raised = |at| card.iter().map(move |face| face.map(|it| it.with_y(height(at))));
        let geometry =
            Some(std::sync::Arc::new(models::soup((0..casters).flat_map(raised).collect()).into()));
        merged.objects.push(zstencil::scene::Object { geometry, ..Default::default() });
        for scene in [apart, merged] {
            let frame = draw(&mut renderer, &scene, &small());
            let [shaded, lit] = [80, 20].map(|column| frame.color[frame.index(column, 60)][0]);
            assert!(shaded.abs_diff(149) < 3 && lit > 250, "{casters}: {shaded} and {lit}");
            crate::kit::assert_stencil_is_zero("stack", &frame);
        }
    }
}

#[test]
fn an_empty_floor_is_lit_under_any_camera_and_near_plane() {
    let mut renderer = renderer();
    for seed in 0..24 {
        let dice = &mut Dice::new(seed);
        let ([x, y, z], [u, v, w]) = (dice.triple(-1.0, 1.0), dice.triple(-1.0, 1.0));
        let (key, value) = dice.pick(&[("height", 0.5), ("height", 5.0), ("near", 0.001)]);
        let scene = describe(json!({
            "camera": { "eye": [4.0 * x, 3.0 + y, 3.0 + z], "target": [0, 0, 0], key: value },
            "light": [{ "position": [u, 2.0 + v, w], "volume_shadow": 0.8 }],
            "object": [{ "shape": "quad", "scale": dice.pick(&[8, 1000]), "color": "#ffffff" }] }));
        for options in crate::kit::settings(&renderer) {
            let frame = draw(&mut renderer, &scene, &options);
            let case = format!("seed {seed}, {}", crate::kit::label(&options));
            assert_eq!(count(&frame.color, WHITE), count(&frame.ids, 1), "{case}");
        }
    }
}

#[test]
fn a_face_that_the_light_runs_along_is_lit() {
    let stack = [0.5, 1.5].map(|y| json!({ "shape": "box", "position": [0, y, 0], "rotation": [0, 20, 0], "color": "#c04020" }));
    let [_, (_, scene)] = both_ways(&[json!({ "direction": [0, -1, 0] })], &stack);
    rays::check(&mut renderer(), "stack", &scene);
}

#[test]
fn a_floor_of_many_tiles_has_the_shadows_of_one_large_floor() {
    let floor = |position: [f64; 3], scale: f64| json!({ "shape": "quad", "position": position, "scale": scale, "receives_shadow": 0.6 });
    let tile =
        |index: u32| floor([f64::from(index % 8) - 3.5, 0.0, f64::from(index / 8) - 3.5], 1.0);
    let mut dice = Dice::new(3);
    let mut caster = |_| {
        let [x, y, z] = dice.triple(-2.5, 2.5);
        json!({ "shape": "box", "scale": 0.4, "position": [x, 3.0 + y, z] })
    };
    let casters = Vec::from_iter((0..40).map(&mut caster));
    let mut renderer = renderer();
    let [tiled, whole, unshaded] = [
        (0..64).map(tile).collect(),
        vec![floor([0.0; 3], 8.0)],
        vec![json!({ "shape": "quad", "scale": 8 })],
    ]
    .map(|floor| {
        let scene = describe(json!({
            "camera": { "eye": [1, 7, 4], "target": [0, 0, 0] },
            "light": [{ "direction": [-0.4, -2, -0.3] }],
            "object": ([floor, casters.clone()].concat()),
        }));
        draw(&mut renderer, &scene, &small()).color
    });
    let differing = |other: &[[u8; 4]]| whole.iter().zip(other).filter(|(a, b)| a != b).count();
    // The rim of the floor has more vertices to snap when it is tiled.
    assert!(differing(&unshaded) > 500 && differing(&tiled) < 10, "{} differ", differing(&tiled));
}
