//! Meshes as CAD programs and scanners write them give the pictures of clean ones.

use std::sync::Arc;

use glam::{DAffine3, Vec3};
use serde_json::{Value, json};
use zstencil::model::{MeshData, Model, Node};
use zstencil::scene::Description;

use crate::kit::{assert_same_picture, build, describe, draw, judge, lit};
use crate::models::{self, soup, triangles};
use crate::random::Dice;
use crate::support::{renderer, small};

type Faces = Vec<[Vec3; 3]>;

fn faces(name: &str) -> Faces {
    triangles(&models::named(name).meshes[0])
}

fn turned_over(faces: &[[Vec3; 3]]) -> Faces {
    faces.iter().map(|&[a, b, c]| [c, b, a]).collect()
}

/// One object with these keys, whose model has these meshes.
fn scene_of(meshes: Vec<MeshData>, keys: Value) -> Description {
    let node = |mesh| Node { name: String::new(), mesh, model_from_mesh: DAffine3::IDENTITY };
    let model = Model { nodes: (0..meshes.len()).map(node).collect(), meshes, ..Model::default() };
    let mut scene = describe(
        json!({ "camera": { "eye": [0.7, 1.9, 1.2], "target": [0, 0, 0] }, "object": [keys] }),
    );
    scene.objects[0].geometry = Some(Arc::new(model));
    scene
}

/// The same solid as programs really write it: for each flaw, the faces of each mesh.
fn flaws(whole: &Faces, dice: &mut Dice) -> [(&'static str, Vec<Faces>); 7] {
    let mut nudged = |face: &[Vec3; 3]| {
        let by = glam::DVec3::from(dice.triple(-5e-5, 5e-5)).as_vec3();
        face.map(|corner| corner + by)
    };
    let cracked: Faces = whole.iter().map(&mut nudged).collect();
    let halved = |&[a, b, c]: &[Vec3; 3]| [[a, a.midpoint(b), c], [a.midpoint(b), b, c]];
    let flipped = |(index, &[a, b, c]): (usize, &[Vec3; 3])| {
        if index % 5 == 0 { [c, b, a] } else { [a, b, c] }
    };
    [
        ("a mesh for each face", whole.chunks(1).map(<[_]>::to_vec).collect()),
        ("cracks", vec![cracked.clone()]),
        ("cracks between meshes", cracked.chunks(3).map(<[_]>::to_vec).collect()),
        ("T-junctions", vec![whole.iter().flat_map(halved).collect()]),
        ("flipped faces", vec![whole.iter().enumerate().map(flipped).collect()]),
        ("both windings", vec![[whole.clone(), turned_over(whole)].concat()]),
        ("inside out", vec![turned_over(whole)]),
    ]
}

#[test]
fn a_drawing_has_the_same_lines_however_the_faces_are_split_wound_or_cracked() {
    let mut renderer = renderer();
    let cylinder = triangles(&zstencil::scene::Shape::Cylinder.mesh());
    for (name, whole) in
        [("cube", faces("cube soup")), ("tube", faces("tube")), ("cylinder", cylinder)]
    {
        for style in ["hidden", "silhouette"] {
            let mut drawing = |meshes: Vec<Faces>| {
                let keys = json!({ "lines": { "style": style } });
                draw(
                    &mut renderer,
                    &scene_of(meshes.into_iter().map(soup).collect(), keys),
                    &small(),
                )
            };
            let expected = drawing(vec![whole.clone()]);
            for (flaw, meshes) in flaws(&whole, &mut Dice::new(1)) {
                assert_same_picture(
                    &format!("{style} {name} with {flaw}"),
                    &expected,
                    &drawing(meshes),
                );
            }
        }
    }
}

#[test]
fn a_flawed_solid_casts_the_shadow_volume_that_rays_find_for_the_clean_one() {
    let mut renderer = renderer();
    for seed in 0..12 {
        let dice = &mut Dice::new(seed);
        let whole = faces(dice.pick(&["tube", "wedge", "two cubes", "cube less a face"]));
        let keys = json!({ "color": "#ff8040", "rotation": dice.triple(0.0, 360.0) });
        let [x, y, z] = dice.triple(-1.0, 1.0);
        let (kind, place) =
            dice.pick(&[("direction", [x, -1.0, z]), ("position", [x, 2.5 + y, z])]);
        let floor = json!({ "shape": "quad", "scale": dice.pick(&[5, 1000]), "position": [0, -0.4, 0], "color": "#ffffff" });
        let mut stage =
            describe(json!({ "camera": { "eye": [0.7, 1.9, 1.2], "target": [0, 0, 0] },
            "light": [{ kind: place, "volume_shadow": 0.6 }], "object": [floor] }));
        stage.camera.height = dice.pick(&[None, Some(2.5)]);
        let on_stage = |meshes: Vec<Faces>| {
            let mut scene = stage.clone();
            scene
                .objects
                .extend(scene_of(meshes.into_iter().map(soup).collect(), keys.clone()).objects);
            scene
        };
        let clean = on_stage(vec![whole.clone()]);
        let expected =
            crate::rays::check_in(&mut renderer, &format!("seed {seed}"), &clean, &[small()]);
        for (flaw, meshes) in flaws(&whole, dice) {
            let mut found = draw(&mut renderer, &on_stage(meshes), &small());
            // A crack is a real gap. The few pixels that look through one show another surface.
            let looks_through = |&at: &usize| (found.depth[at] - expected.depth[at]).abs() > 0.01;
            let gaps: Vec<_> = (0..found.color.len()).filter(looks_through).collect();
            assert!(gaps.len() < 20);
            gaps.into_iter().for_each(|at| found.color[at] = expected.color[at]);
            assert_same_picture(&format!("seed {seed}, {flaw}"), &expected, &found);
        }
    }
}

#[test]
fn a_rough_surface_is_drawn_with_no_specks_but_a_small_sharp_feature_stays() {
    let (smooth, dice) = (faces("dense ring"), &mut Dice::new(1));
    let bumps: Vec<_> = (0..60).map(|_| smooth[dice.0.usize(..smooth.len())][0]).collect();
    let raised = |corner: Vec3| if bumps.contains(&corner) { corner * 1.005 } else { corner };
    let rough = smooth.iter().map(|face| face.map(raised)).collect();
    let stud = faces("cube soup")
        .iter()
        .map(|it| it.map(|at| at * 0.03 + Vec3::new(0.3, 0.2, 0.0)))
        .collect();
    let mut renderer = renderer();
    let [smooth, rough, studded] = [smooth.clone(), rough, [smooth, stud].concat()].map(|faces| {
        let scene = scene_of(vec![soup(faces)], json!({ "lines": { "style": "hidden" } }));
        draw(&mut renderer, &scene, &small())
    });
    assert_same_picture("rough", &smooth, &rough);
    assert!(studded.color.iter().zip(&smooth.color).filter(|(a, b)| a != b).count() > 8);
}

#[test]
fn a_cap_has_the_mean_colour_of_its_rim() {
    let mut mesh = soup(faces("cube soup"));
    mesh.primitives[0].material.color = glam::Vec4::ONE;
    mesh.colors = mesh.positions.iter().map(|it| (it + 0.5).extend(1.0)).collect();
    let scene =
        scene_of(vec![mesh], json!({ "section": { "point": [0, 0, 0], "normal": [0, 1, 0] } }));
    let frame = draw(&mut renderer(), &scene, &small());
    let grey = |it: &&[u8; 4]| crate::kit::alike(**it, crate::kit::encode(Vec3::splat(0.5)));
    assert!(frame.color.iter().filter(grey).count() > 1000);
}

fn cut(meshes: Vec<Faces>, height: f64) -> Description {
    let section = json!({ "point": [0, height, 0], "normal": [0.1, 1, 0.05], "cap": "#ff0000" });
    scene_of(
        meshes.into_iter().map(soup).collect(),
        json!({ "color": "#0000ff", "section": section }),
    )
}

#[test]
fn a_solid_is_capped_however_its_faces_are_split_wound_or_cracked() {
    let mut renderer = renderer();
    for (seed, name) in (0..).zip(["cube soup", "tube", "two cubes", "wedge"]) {
        let (dice, whole) = (&mut Dice::new(seed), faces(name));
        let height = dice.between(-0.15, 0.15);
        let expected = draw(&mut renderer, &cut(vec![whole.clone()], height), &small());
        for (flaw, meshes) in flaws(&whole, dice) {
            let (case, scene) = (format!("{name} with {flaw}"), cut(meshes, height));
            assert_eq!(build(&scene).warnings(), [""; 0], "{case}");
            assert_same_picture(&case, &expected, &draw(&mut renderer, &scene, &small()));
        }
    }
}

#[test]
fn an_open_loop_costs_only_its_own_cap_and_is_named() {
    let cube = |x: f32| -> Faces {
        faces("cube soup").iter().map(|face| face.map(|it| it * 0.5 + Vec3::X * x)).collect()
    };
    let is_side = |face: &[Vec3; 3]| face.iter().all(|corner| corner.z > 0.0);
    let open: Faces = cube(0.4).into_iter().filter(|face| !is_side(face)).collect();
    // A triangle under the cut joins the two into one piece.
    let bridge = vec![[
        Vec3::new(-0.15, -0.25, -0.25),
        Vec3::new(0.15, -0.25, -0.25),
        Vec3::new(0.15, -0.25, 0.25),
    ]];
    let joined = cut(vec![[cube(-0.4), open, bridge].concat()], 0.0);
    assert!(build(&joined).warnings()[0].contains("not a closed solid"));

    let mut renderer = renderer();
    let [both, alone] =
        [joined, cut(vec![cube(-0.4)], 0.0)].map(|it| draw(&mut renderer, &it, &small()));
    let is_cap = |color: [u8; 4]| color == crate::kit::RED;
    assert!(alone.color.iter().filter(|&&it| is_cap(it)).count() > 500);
    judge("caps", &alone.color, &both, |at| {
        (is_cap(alone.color[at]) != is_cap(both.color[at])).then(String::new)
    });
}

#[test]
fn an_inside_out_solid_shows_its_near_faces_whatever_it_touches() {
    let large = faces("cube soup");
    let mut renderer = renderer();
    // They share an edge, and then only a corner.
    for (scale, shift) in [([0.3, 0.3, 1.0], [0.65, 0.65, 0.0]), ([0.25; 3], [0.625; 3])] {
        let placed = |face: &[Vec3; 3]| face.map(|it| it * Vec3::from(scale) + Vec3::from(shift));
        let neighbour: Faces = large.iter().map(placed).collect();
        let [expected, found] = [neighbour.clone(), turned_over(&neighbour)].map(|other| {
            let scene =
                lit(scene_of(vec![soup([large.clone(), other].concat())], json!({ "scale": 0.6 })));
            draw(&mut renderer, &scene, &small())
        });
        assert_same_picture("inside out", &expected, &found);
    }
}

#[test]
fn normals_that_are_missing_or_point_inward_light_a_mesh_as_right_ones_do() {
    let faces = faces("cube soup");
    let outward = |&[a, b, c]: &[Vec3; 3]| [(b - a).cross(c - a).normalize(); 3];
    let right: Vec<_> = faces.iter().flat_map(outward).collect();
    let with_gaps = |every: usize| {
        (0..).zip(&right).map(|(at, &it)| if at % every == 1 { Vec3::ZERO } else { it }).collect()
    };
    let mut renderer = renderer();
    let mut frame = |normals: Vec<Vec3>| {
        draw(
            &mut renderer,
            &lit(scene_of(vec![MeshData { normals, ..soup(faces.clone()) }], json!({}))),
            &small(),
        )
    };
    let expected = frame(right.clone());
    assert_same_picture("some missing", &expected, &frame(with_gaps(2)));
    assert_same_picture("inward", &expected, &frame(right.iter().map(|it| -*it).collect()));
}

#[test]
fn a_fitted_orthographic_camera_clips_nothing_of_a_floor_that_it_does_not_frame() {
    let scene = describe(json!({ "camera": { "height": 3, "from": [1, 0.25, 1] }, "object": [
        { "shape": "box", "position": [0, 0.5, 0] }, { "shape": "quad", "scale": 60, "framed": false }] }));
    assert!(!draw(&mut renderer(), &scene, &small()).ids.contains(&0));
}

#[test]
fn t_junctions_draw_no_line_across_a_flat_face() {
    let whole = faces("cube soup");
    // Two of every three triangles are cut in two, each at a point of its own on one side.
    let dice = &mut Dice::new(1);
    let split = |(index, &[a, b, c]): (usize, &[Vec3; 3])| {
        let [a, b, c] = [[a, b, c], [b, c, a], [c, a, b]][dice.0.usize(..3)];
        let on_side = a.lerp(b, dice.between(0.2, 0.8) as f32);
        if index % 3 == 0 { vec![[a, b, c]] } else { vec![[a, on_side, c], [on_side, b, c]] }
    };
    let flawed = whole.iter().enumerate().flat_map(split).collect();
    let mut renderer = renderer();
    let [expected, found] = [whole, flawed].map(|faces| {
        let scene = scene_of(vec![soup(faces)], json!({ "lines": { "style": "hidden" } }));
        draw(&mut renderer, &scene, &small())
    });
    assert_same_picture("T-junctions", &expected, &found);
}

#[test]
fn a_sheet_in_both_windings_has_no_shadow_on_its_lit_side() {
    let sheet: Faces = faces("cube soup")
        .into_iter()
        .filter(|it| it.iter().all(|corner| corner.y > 0.0))
        .collect();
    let mut scene =
        scene_of(vec![soup([turned_over(&sheet), sheet].concat())], json!({ "color": "#ff0000" }));
    let mut renderer = renderer();
    let expected = draw(&mut renderer, &scene, &small());
    scene.lights =
        describe(json!({ "light": [{ "direction": [-0.3, -1, -0.4], "volume_shadow": 0.7 }] }))
            .lights;
    assert_same_picture("sheet", &expected, &draw(&mut renderer, &scene, &small()));
}

#[test]
fn glass_in_both_windings_is_blended_as_glass_in_one_is() {
    let (mut renderer, whole) = (renderer(), faces("tube"));
    let glass = |faces: Faces| scene_of(vec![soup(faces)], json!({ "color": "#ff804080" }));
    let (once, twice) = (glass(whole.clone()), glass([turned_over(&whole), whole].concat()));
    for options in crate::kit::settings(&renderer) {
        let [expected, found] = [&once, &twice].map(|it| draw(&mut renderer, it, &options));
        assert_same_picture(&crate::kit::label(&options), &expected, &found);
    }
}
