//! Point clouds, and the colours of loose lines.

use std::sync::Arc;

use glam::{DVec3, Vec3, Vec4};
use serde_json::{Value, json};
use zstencil::model::{Material, MeshData, Model, PrimitiveData};
use zstencil::scene::Description;
use zstencil::{DeviceOptions, Options, Tuning};

use crate::kit::{self, BLUE, RED, around, build, count, describe, draw, judge, lit};
use crate::random::Dice;
use crate::support::{renderer, renderer_with, small};

fn cloud(positions: Vec<Vec3>, colors: Vec<Vec4>) -> MeshData {
    let (points, material) = (
        (0..positions.len() as u32).collect(),
        Material { color: Vec4::ONE, ..Material::default() },
    );
    let primitives = vec![PrimitiveData { points, material, ..PrimitiveData::default() }];
    MeshData { positions, colors, primitives, ..MeshData::default() }
}

/// Points scattered at random over the built-in sphere.
fn on_sphere(count: usize) -> Vec<Vec3> {
    let mut dice = Dice::new(1);
    let in_cube = std::iter::repeat_with(move || DVec3::from(dice.triple(-1.0, 1.0)).as_vec3());
    in_cube.filter(|it| it.length() < 1.0).map(|it| it.normalize() / 2.0).take(count).collect()
}

/// The scene, with `mesh` as its first object's model.
fn with_mesh(scene: Value, mesh: MeshData) -> Description {
    let mut scene = describe(scene);
    scene.objects[0].geometry = Some(Arc::new(Model::from(mesh)));
    scene
}

#[test]
fn a_cloud_closes_its_surface_from_afar_and_from_so_near_that_it_fills_the_image() {
    let mut renderer = renderer();
    for (points, distance) in [(3_000, 2.0), (40_000, 2.0), (40_000, 0.6)] {
        let camera = json!({ "eye": [0, 0, distance], "target": [0, 0, 0] });
        let ball = lit(describe(json!({ "camera": camera, "object": [{ "shape": "sphere" }] })));
        let mut mesh = cloud(on_sphere(points), Vec::new());
        mesh.primitives[0].material = Material::default();
        let dots = lit(with_mesh(json!({ "camera": camera, "object": [{}] }), mesh));
        for options in kit::settings(&renderer) {
            let [expected, found] = [&ball, &dots].map(|it| draw(&mut renderer, it, &options));
            let is_amid = |at, id| around(found.size, at, 6.0).all(|near| expected.ids[near] == id);
            let is_wrong = |&at: &usize| {
                let shade = found.color[at][0].abs_diff(expected.color[at][0]);
                let is_off = (found.depth[at] - expected.depth[at]).abs() > 0.1 || shade > 25;
                is_off && is_amid(at, expected.ids[at])
            };
            let wrong = (0..found.size.pixels()).filter(is_wrong).count();
            assert!(wrong <= 5, "{wrong} of {points} from {distance}, {}", kit::label(&options));
        }
    }
}

#[test]
fn a_point_is_a_disc_of_the_given_size_and_its_own_colour_even_if_its_centre_is_outside() {
    let (centers, colors) = (
        [Vec3::ZERO, Vec3::new(-4.2, 1.0, 0.5)],
        [Vec4::new(1.0, 0.0, 0.0, 1.0), Vec4::new(0.0, 0.0, 1.0, 1.0)],
    );
    let camera = json!({ "eye": [0, 0, 5], "target": [0, 0, 0], "height": 12 });
    let scene = json!({ "camera": camera, "object": [{ "point_size": 1, "scale": 2 }] });
    let scene = lit(with_mesh(scene, cloud(centers.to_vec(), colors.to_vec())));
    let frame = draw(&mut renderer(), &scene, &small());
    assert!(count(&frame.color, BLUE) > 50);
    judge("discs", &frame.color, &frame, |at| {
        let [x, y] = kit::position(frame.size, at).map(|it| it as f32 + 0.5);
        let expected = match ((x - 80.0).hypot(y - 60.0) < 10.0, (x + 4.0).hypot(y - 40.0) < 10.0) {
            (true, _) => (RED, 1, 5.0),
            (_, true) => (BLUE, 1, 4.0),
            _ => (scene.background.0, 0, 0.0),
        };
        let found = (frame.color[at], frame.ids[at], (frame.depth[at] * 1e3).round() / 1e3);
        (found != expected).then(|| format!("{found:?}, not {expected:?}"))
    });
}

#[test]
fn a_cloud_is_cut_outlined_reflected_and_shadowed_as_its_solid_is_in_every_tuning() {
    let scene = json!({
        "camera": { "eye": [1, 1.5, 3], "target": [0, 0, 0] }, "light": [{ "direction": [1, -2, 0.3] }],
        "object": [
            { "position": [0, 0.3, 0], "color": "#ff0000", "outline": { "color": "#0000ff" },
              "section": { "point": [0, 0.3, 0], "normal": [0, 0, -1], "cap": "#ff0000" } },
            { "shape": "quad", "scale": 3, "color": "#ffffff", "mirror": 0.5, "receives_shadow": 0.5 }] });
    let mut ball = describe(scene.clone());
    ball.objects[0].shape = Some(zstencil::scene::Shape::Sphere);
    let dots = with_mesh(scene, cloud(on_sphere(60_000), Vec::new()));
    let [mut off, mut cpu] = [Tuning::Off, Tuning::Cpu]
        .map(|tuning| renderer_with(DeviceOptions { tuning, ..Default::default() }));
    for options in [small(), Options { msaa: 4, ..small() }] {
        let (expected, found) = (draw(&mut off, &ball, &options), draw(&mut off, &dots, &options));
        kit::assert_same_frame("tuning", &found, &draw(&mut cpu, &dots, &options));
        judge("cloud", &expected.color, &found, |at| {
            let is_even =
                around(found.size, at, 2.5).all(|it| expected.color[it] == expected.color[at]);
            (is_even && !kit::alike(found.color[at], expected.color[at])).then(String::new)
        });
    }
}

#[test]
fn what_points_cannot_do_is_named_in_a_warning() {
    let scene = json!({ "light": [{ "direction": [0, -1, 0], "volume_shadow": 0.5 }], "object": [{ "lines": {} }] });
    let scene = build(&with_mesh(scene, cloud(on_sphere(10), Vec::new())));
    assert!(scene.warnings()[0].contains("no edges") && scene.warnings()[1].contains("cast no"));
}

#[test]
fn a_line_blends_the_colours_of_its_ends_also_where_it_leaves_the_image() {
    let mut mesh = cloud(
        vec![-Vec3::X * 8.0, Vec3::X * 4.0],
        vec![Vec4::new(1.0, 0.0, 0.0, 1.0), Vec4::new(0.0, 0.0, 1.0, 1.0)],
    );
    (mesh.primitives[0].points, mesh.primitives[0].lines) = (Vec::new(), vec![[0, 1]]);
    let camera = json!({ "eye": [0, 0, 5], "target": [0, 0, 0], "height": 6 });
    let scene =
        with_mesh(json!({ "camera": camera, "object": [{ "lines": { "width": 4 } }] }), mesh);
    let frame = draw(&mut renderer(), &scene, &small());
    for column in 0..158 {
        let blue = (8.0 + (column as f32 + 0.5 - 80.0) / 20.0) / 12.0;
        let (found, expected) =
            (frame.color[frame.index(column, 60)], kit::encode(Vec3::new(1.0 - blue, 0.0, blue)));
        assert!(kit::alike(found, expected), "{found:?}, not {expected:?}, in column {column}");
    }
}
