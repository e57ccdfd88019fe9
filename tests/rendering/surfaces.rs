//! Depth-only objects, masks, decals, sections and translucency, against rays.

use std::sync::Arc;

use glam::{Vec3, Vec4};
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};
use zstencil::model::{Alpha, Material};
use zstencil::scene::{Description, Shape};
use zstencil::{Options, Outputs};

use crate::kit::{
    self, BLUE, GREEN, RED, WHITE, alike, build, count, describe, draw, judge, label,
};
use crate::support::{renderer, small};
use crate::{models, random, rays};

fn seen_from(eye: [f64; 3], objects: Value) -> Description {
    describe(json!({ "camera": { "eye": eye, "target": [0, 0, 0] }, "object": objects }))
}

/// Squares that tile the image, 16 by 16.
fn swatches(color: impl Fn(u8) -> String) -> Description {
    let swatch = |at: u8| json!({ "shape": "quad", "color": color(at), "position": [f64::from(at % 16) - 7.5, 0, f64::from(at / 16) - 7.5] });
    describe(
        json!({ "camera": { "eye": [0, 5, 0], "target": [0, 0, 0], "up": [0, 0, -1], "height": 16 },
        "object": (0..=255).map(swatch).collect::<Vec<_>>() }),
    )
}

#[test]
fn unlit_colours_are_exact_at_all_256_levels() {
    let color = |level: u8| [level, 255 - level, level.wrapping_mul(7), 255];
    let scene = swatches(|level| zstencil::scene::Rgba(color(level)).to_string());
    let mut renderer = renderer();
    for msaa in [1, 4] {
        let options = Options { size: zstencil::Size::new(16, 16), msaa, ..small() };
        let frame = draw(&mut renderer, &scene, &options);
        assert_eq!(frame.color, (0..=255).map(color).collect::<Vec<_>>(), "{msaa}x");
        assert_eq!(frame.ids, (1..=256).collect::<Vec<_>>());
    }
}

#[test]
fn a_transparent_background_keeps_colour_and_alpha_apart() {
    let mut scene = seen_from(
        [0.0, 0.0, 5.0],
        json!([
            { "shape": "box", "position": [-1, 0, 0], "rotation": [0, 0, 20], "color": "#ff0000" },
            { "shape": "quad", "position": [1, 0, 0], "rotation": [90, 0, 0], "color": "#20c06080" },
        ]),
    );
    scene.background = "#00000000".parse().unwrap();
    let frame = draw(&mut renderer(), &scene, &Options { msaa: 4, ..small() });
    assert_eq!(frame.color[0][3], 0);
    assert_eq!(frame.color[frame.index(50, 60)], RED);
    assert!(alike(frame.color[frame.index(110, 60)], [0x20, 0xc0, 0x60, 0x80]));
    let left = (0..frame.color.len()).filter(|at| at % 160 < 80).map(|at| frame.color[at]);
    let fringe: Vec<_> = left.filter(|color| (1..255).contains(&color[3])).collect();
    assert!(fringe.len() > 20 && fringe.iter().all(|&[r, g, b, _]| alike([r, g, b, 255], RED)));
}

#[test]
fn a_mirror_on_a_transparent_background_reflects_what_is_opaque() {
    let mut scene = seen_from(
        [0.0, 2.0, 5.0],
        json!([
            { "shape": "quad", "scale": 4, "color": "#ffffff", "mirror": 1 },
            { "shape": "box", "position": [0, 0.6, 0], "color": "#ff0000" },
        ]),
    );
    scene.background = "#00000000".parse().unwrap();
    let frame = draw(&mut renderer(), &scene, &small());
    assert!(count(&frame.color, RED) > count(&frame.ids, 2) + 200);
    assert_eq!(frame.color[0][3], 0);
}

#[test]
fn a_depth_only_object_hides_what_is_behind_it_in_either_file_order() {
    let mut scene = seen_from(
        [0.5, 1.0, 4.0],
        json!([
            { "shape": "box", "scale": [3, 0.5, 0.5], "rotation": [0, 40, 0], "color": "#ff0000" },
            { "shape": "box", "depth_only": true, "color": "#00ff00" },
        ]),
    );
    let mut renderer = renderer();
    for order in ["last", "first"] {
        assert_eq!(count(&rays::check(&mut renderer, order, &scene).color, GREEN), 0);
        scene.objects.reverse();
    }
}

#[test]
fn a_frame_of_depth_or_ids_alone_equals_the_full_frame() {
    let mut renderer = renderer();
    for seed in 0..8 {
        let scene = random::room(seed, true);
        let full = draw(&mut renderer, &scene, &small());
        let mut only = |outputs| draw(&mut renderer, &scene, &Options { outputs, ..small() });
        let depth = only(Outputs { depth: true, ..Outputs::NONE });
        assert!(depth.color.is_empty() && depth.ids.is_empty());
        judge(&format!("seed {seed}"), &full.color, &full, |at| {
            (depth.depth[at] != full.depth[at])
                .then(|| format!("{}, not {}", depth.depth[at], full.depth[at]))
        });
        assert!(only(Outputs { ids: true, ..Outputs::NONE }).ids == full.ids, "seed {seed}");
    }
}

#[test]
fn a_mask_is_every_pixel_of_its_key_from_either_side_whatever_hides_it() {
    let mut renderer = renderer();
    for turn in [70, 250] {
        let scene = seen_from(
            [0.5, 0.5, 5.0],
            json!([
                { "name": "key", "shape": "quad", "scale": 2, "position": [0, 0, -2], "rotation": [turn, 0, 20], "visible": false },
                { "shape": "box", "scale": [3, 0.6, 1], "position": [0, 0.4, 0], "color": "#ff0000", "mask": { "inside": "key" } },
                { "shape": "box", "scale": [3, 0.6, 1], "position": [0, -0.4, 0], "color": "#00ff00", "mask": { "outside": "key" } },
                { "shape": "box", "scale": [4, 4, 0.1], "position": [0, 0, -1], "color": "#0000ff" },
            ]),
        );
        let frame = rays::check(&mut renderer, &format!("key turned {turn}"), &scene);
        assert!(count(&frame.color, RED) > 200 && count(&frame.color, GREEN) > 200);
    }
}

#[test]
fn a_decal_has_no_holes_and_stays_behind_a_thin_blocker_at_any_angle() {
    let mut renderer = renderer();
    let bases = [
        json!({ "name": "base", "shape": "quad", "scale": 3, "color": "#0000ff" }),
        json!({ "name": "base", "shape": "box", "scale": [3, 1, 3], "position": [0, -0.5, 0], "color": "#0000ff" }),
    ];
    for (base, degrees) in bases.iter().flat_map(|base| [0.5_f64, 45.0, 85.0].map(|at| (base, at)))
    {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let scene = seen_from(
            [0.0, 5.0 * cos, 5.0 * sin],
            json!([
                base,
                { "shape": "quad", "scale": 2, "position": [0.9, 0, 0], "rotation": [0, 25, 0], "color": "#ff0000", "decal": { "on": "base" } },
                { "shape": "quad", "scale": [0.4, 1, 2.5], "position": [0.6, 0.002, 0], "color": "#00ff00" },
            ]),
        );
        let frame = rays::check(&mut renderer, &format!("{} at {degrees}", base["shape"]), &scene);
        assert!(count(&frame.color, RED) > 50 && count(&frame.color, GREEN) > 20);
    }
}

#[test]
fn a_decal_shows_neither_from_behind_nor_through_its_base() {
    let mut renderer = renderer();
    for (shape, y) in [("quad", 0.0), ("box", -0.005)] {
        let scene = seen_from(
            [1.0, -3.0, 3.0],
            json!([
                { "name": "base", "shape": shape, "scale": [3, 0.01, 3], "position": [0, y, 0], "color": "#0000ff" },
                { "shape": "quad", "color": "#ff0000", "decal": { "on": "base" } },
            ]),
        );
        assert_eq!(count(&rays::check(&mut renderer, shape, &scene).color, RED), 0);
    }
}

#[test]
fn the_higher_layer_wins_in_any_file_order() {
    let mut renderer = renderer();
    let decal = |layer: usize| {
        json!({ "shape": "quad", "scale": 1.5, "position": [0.4 * layer as f64 - 0.4, 0, 0.2 * layer as f64],
        "color": (["#ff0000", "#00ff00", "#0000ff80"][layer]), "decal": { "on": "base", "layer": layer } })
    };
    let base = json!({ "name": "base", "shape": "quad", "scale": 3, "color": "#ffffff" });
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let [a, b, c] = order.map(decal);
        let scene = seen_from([1.0, 3.0, 3.0], json!([a, b, base, c]));
        rays::check_in(&mut renderer, &format!("{order:?}"), &scene, &[small()]);
    }
}

#[test]
fn three_hundred_decals_show_on_one_base_and_on_a_base_each() {
    let mut renderer = renderer();
    for shared in [true, false] {
        let mut objects =
            vec![json!({ "name": "floor", "shape": "quad", "scale": 22, "color": "#ffffff" })];
        for at in 0..300 {
            let (x, z) = (f64::from(at % 20) - 9.5, f64::from(at / 20) - 7.0);
            let (base, y) =
                if shared { ("floor".to_owned(), 0.0) } else { (format!("base {at}"), 0.5) };
            if !shared {
                objects.push(json!({ "name": base, "shape": "box", "scale": [0.8, 0.4, 0.8], "position": [x, 0.3, z], "color": "#0000ff" }));
            }
            objects.push(json!({ "shape": "quad", "scale": 0.6, "position": [x + 0.2, y, z], "color": "#ff0000", "decal": { "on": base, "layer": at } }));
        }
        let scene = seen_from([0.1, 20.0, 3.0], json!(objects));
        let frame = rays::check_in(&mut renderer, &format!("shared: {shared}"), &scene, &[small()]);
        assert!(count(&frame.color, RED) > 300 * 9);
    }
}

#[test]
fn a_lightmap_multiplies_or_adds_to_a_textured_base() {
    let folder = tempfile::tempdir().unwrap();
    let [tiles, light] = [("tiles.png", 60), ("light.png", 35)].map(|(name, step)| {
        let texel =
            |x: u32, y: u32| Rgba([70 + step * x, 70 + step * y, 140, 255].map(|it| it as u8));
        RgbaImage::from_fn(3, 3, texel).save(folder.path().join(name)).unwrap();
        folder.path().join(name)
    });
    let mut renderer = renderer();
    for blend in ["multiply", "add"] {
        let scene = seen_from(
            [0.5, 4.0, 2.0],
            json!([
                { "name": "base", "shape": "quad", "scale": 3, "color": "#ffffff", "texture": tiles },
                { "shape": "quad", "scale": 2.5, "rotation": [0, 30, 0], "color": "#ffe0c0", "texture": light, "decal": { "on": "base", "blend": blend } },
            ]),
        );
        rays::check(&mut renderer, blend, &scene);
    }
}

fn cut(model: &str) -> Description {
    seen_from(
        [1.0, 3.0, 1.5],
        json!([{ "name": "part", "model": model, "scale": 1.5, "color": "#0000ff",
        "section": { "point": [0, 0.1, 0], "normal": [0.1, 1, 0.2], "cap": "#ff0000" } }]),
    )
}

#[test]
fn caps_fill_overlapping_solids_and_leave_bores_open() {
    let mut renderer = renderer();
    for model in ["cube soup", "two cubes", "tube", "wedge"] {
        assert_eq!(build(&cut(model)).warnings(), [""; 0]);
        assert!(count(&rays::check(&mut renderer, model, &cut(model)).color, RED) > 100);
    }
}

#[test]
fn many_caps_share_their_passes_unless_they_overlap() {
    let cube = |middle: Vec3| {
        let faces = models::triangles(&Shape::Box.mesh()).into_iter();
        Vec::from_iter(faces.map(|face| face.map(|point| 0.3 * point + middle)))
    };
    let mut cubes =
        Vec::from_iter((0..49_u8).map(|it| {
            cube(0.4 * Vec3::new(f32::from(it % 7) - 3.0, 0.0, f32::from(it / 7) - 3.0))
        }));
    // This one is inside out and overlaps the middle one. If they were counted together, their counts would cancel.
    let overlapping = cube(Vec3::new(0.03, 0.02, 0.03));
    cubes.push(overlapping.into_iter().map(|[a, b, c]| [a, c, b]).collect());
    let section = json!({ "point": [0, 0, 0], "normal": [0, 1, 0], "cap": "#ff0000" });
    // An object with a few caps draws each by itself, and so does one that shares its plane with another that casts no shadow.
    let [together, apart, with_another] = [cubes.len(), 10, 40].map(|per_object| {
        let objects = vec![json!({ "section": section }); cubes.len().div_ceil(per_object)];
        let mut scene = seen_from([1.0, 4.0, 2.0], json!(objects));
        for (object, cubes) in scene.objects.iter_mut().zip(cubes.chunks(per_object)) {
            object.geometry = Some(Arc::new(models::soup(cubes.concat()).into()));
        }
        scene.objects.iter_mut().skip(1).for_each(|it| it.casts_shadow = false);
        build(&scene)
    });
    let mut renderer = renderer();
    let fills = [&together, &apart, &with_another].map(|scene| {
        let plan = renderer.plan(scene, scene.camera(), &small()).unwrap();
        plan.passes().iter().filter(|pass| pass.name.ends_with("fill")).count()
    });
    assert!(fills[0] < 8 && fills[1] == 50 && fills[2] == 50, "{fills:?}");
    let [found, expected] = [&together, &apart].map(|it| renderer.render(it, &small()).unwrap());
    assert!(count(&expected.color, RED) > 1000);
    kit::assert_same_picture("many caps", &expected, &found);
    kit::assert_stencil_is_zero("many caps", &found);
}

#[test]
fn a_bad_mesh_gets_no_cap_outside_it_and_an_open_one_a_warning_by_name() {
    let mut renderer = renderer();
    let sound = draw(&mut renderer, &cut("cube soup"), &small());
    for (model, is_open) in [("cube less a face", true), ("cube with a flipped face", false)] {
        let scene = build(&cut(model));
        assert_eq!(
            scene.warnings().iter().any(|warning| warning.contains("part")),
            is_open,
            "{model}"
        );
        for options in kit::settings(&renderer) {
            let frame = renderer.render(&scene, &options).unwrap();
            let capped = |at| kit::around(frame.size, at, 1.0).any(|near| sound.color[near] == RED);
            judge(&format!("{model}, {}", label(&options)), &sound.color, &frame, |at| {
                (frame.color[at] == RED && !capped(at)).then(|| "a stray cap".to_owned())
            });
            kit::assert_stencil_is_zero(model, &frame);
        }
    }
}

#[test]
fn the_default_cap_is_the_colour_of_its_part_with_hatching() {
    let (mut renderer, mut scene) = (renderer(), cut("tube"));
    let plain = draw(&mut renderer, &scene, &small());
    scene.objects[0].section[0].cap = None;
    let hatched = draw(&mut renderer, &scene, &small());
    let cap = plain.color.iter().zip(&hatched.color).filter(|(plain, _)| **plain == RED);
    let cap: Vec<_> = cap.map(|(_, color)| *color).collect();
    assert!((cap.len() / 2..cap.len() * 19 / 20).contains(&count(&cap, BLUE)));
    assert!(plain.depth == hatched.depth);
}

#[test]
fn translucent_surfaces_blend_in_order_where_they_cross() {
    let scene = seen_from(
        [1.0, 1.5, 4.0],
        json!([
            { "shape": "quad", "scale": 2.5, "rotation": [90, 35, 0], "color": "#ff000080" },
            { "shape": "quad", "scale": 2.4, "rotation": [90, -35, 0], "color": "#00ff0060" },
            { "model": "tube", "scale": 1.6, "rotation": [40, 0, 30], "color": "#4040ffa0" },
            { "shape": "box", "scale": [3, 0.2, 0.2], "color": "#ffffff" },
        ]),
    );
    let frame = rays::check(&mut renderer(), "crossing", &scene);
    assert!(frame.ids.iter().all(|id| [0, 4].contains(id)));
}

#[test]
fn twenty_translucent_layers_all_count() {
    let shell = |at: i32| json!({ "shape": "box", "scale": 0.5 + 0.15 * f64::from(at), "color": if at % 2 == 0 { "#ff400050" } else { "#0080ff50" } });
    let scene = seen_from([1.0, 1.5, 4.0], (0..10).map(shell).collect());
    rays::check(&mut renderer(), "nested boxes", &scene);
}

#[test]
fn a_material_obeys_its_alpha_mode_and_its_sidedness() {
    let (color, mut renderer) = (Vec4::new(1.0, 0.0, 0.0, 0.8), renderer());
    // Where four squares meet, alpha is flat at 0.4, and a cutoff there would be decided by rounding.
    for alpha in [Alpha::Opaque, Alpha::Mask(0.3), Alpha::Blend] {
        for double_sided in [true, false] {
            let mut scene = seen_from(
                [1.5, 1.5, 3.0],
                json!([
                    { "scale": 1.5, "rotation": [90, 30, 0], "position": [-0.6, 0, 0] },
                    { "scale": 1.5, "rotation": [270, 20, 0], "position": [0.8, 0, -0.3] },
                    { "shape": "quad", "scale": 6, "rotation": [90, 0, 0], "position": [0, 0, -2], "color": "#ffffff" },
                ]),
            );
            let material = Material {
                color,
                texture: Some(models::chequer()),
                alpha,
                double_sided,
                unlit: true,
                ..Material::default()
            };
            let model = models::with_material(Shape::Quad, material);
            scene.objects[..2].iter_mut().for_each(|object| object.geometry = Some(model.clone()));
            let frame = rays::check(&mut renderer, &format!("{alpha:?}, {double_sided}"), &scene);
            assert_eq!(frame.ids.contains(&2), double_sided && alpha != Alpha::Blend);
            assert!(count(&frame.color, WHITE) > 0);
        }
    }
}

#[test]
fn a_translucent_face_in_the_near_plane_is_not_blended_in_every_layer() {
    let mut renderer = renderer();
    let [touching, clear] = [2.5, 2.0].map(|near| {
        let scene =
            describe(json!({ "camera": { "eye": [0, 0, 3], "target": [0, 0, 0], "near": near },
            "object": [{ "shape": "box", "color": "#ff000060" }] }));
        let frame = draw(&mut renderer, &scene, &small());
        frame.color[frame.index(80, 60)]
    });
    // A device may clip the face away, which leaves less red.
    assert!(touching[0] <= clear[0], "{touching:?}, not {clear:?}");
}
