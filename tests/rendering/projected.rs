//! Projected decals, against the decals that lie on a flat base, and against geometry.

use std::sync::Arc;

use glam::{DVec2, Vec3};
use serde_json::{Value, json};
use zstencil::Options;
use zstencil::model::{MeshData, Model, PrimitiveData};

use crate::kit::{
    self, RED, assert_same_picture, build, count, describe, draw, judge, label, lit, refusal,
};
use crate::support::{renderer, small};

fn projected(keys: Value) -> Value {
    let mut decal =
        json!({ "shape": "box", "color": "#ff0000", "decal": { "on": "base", "project": true } });
    decal.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    decal
}

#[test]
fn on_a_flat_base_it_looks_like_a_quad_with_the_same_texture() {
    let folder = tempfile::tempdir().unwrap();
    let texture = folder.path().join("corners.png");
    let texel = |x: u32, y: u32| {
        image::Rgba([
            255 * (x / 8) as u8,
            255 * (y / 8) as u8,
            60,
            if x + y < 8 { 100 } else { 255 },
        ])
    };
    image::RgbaImage::from_fn(16, 16, texel).save(&texture).unwrap();
    let mut renderer = renderer();
    for blend in ["over", "multiply", "add"] {
        let [flat, thrown] = [("quad", false), ("box", true)].map(|(shape, project)| {
            lit(describe(json!({ "camera": { "eye": [1, 3, 3], "target": [0, 0, 0] }, "object": [
                { "name": "base", "shape": "quad", "scale": 4, "color": "#8090a0" },
                { "shape": shape, "scale": [2, 1, 3], "rotation": [0, 25, 0], "texture": texture,
                    "decal": { "on": "base", "project": project, "blend": blend } }] })))
        });
        for options in kit::settings(&renderer) {
            let [expected, found] = [&flat, &thrown].map(|it| draw(&mut renderer, it, &options));
            assert_same_picture(&format!("{blend}, {}", label(&options)), &expected, &found);
        }
    }
}

#[test]
fn on_a_ball_and_on_a_cloud_it_covers_the_side_that_faces_it_and_not_the_far_one() {
    let on_ball = |at: u32| {
        let (y, (sin, cos)) =
            (1.0 - (at as f32 + 0.5) / 10_000.0, (at as f32 * 2.399_963).sin_cos());
        Vec3::new((1.0 - y * y).sqrt() * cos, y, (1.0 - y * y).sqrt() * sin) / 2.0
    };
    let primitives = vec![PrimitiveData { points: (0..20_000).collect(), ..Default::default() }];
    let cloud = MeshData {
        positions: (0..20_000).map(on_ball).collect(),
        primitives,
        ..Default::default()
    };
    let mut renderer = renderer();
    for (is_cloud, msaa, eye) in
        [(false, 1, 5), (false, 4, 5), (true, 1, 5), (false, 1, -5), (true, 1, -5)]
    {
        let mut scene = describe(
            json!({ "camera": { "eye": [0, 0, eye], "target": [0, 0, 0], "height": 3 }, "object": [
            { "name": "base", "shape": "sphere", "scale": 2.5, "color": "#ffffff" },
            projected(json!({ "rotation": [90, 0, 0], "scale": [1.5, 9, 1] }))] }),
        );
        if is_cloud {
            (scene.objects[0].shape, scene.objects[0].geometry) =
                (None, Some(Arc::new(Model::from(cloud.clone()))));
        }
        let frame = draw(&mut renderer, &scene, &Options { msaa, ..small() });
        judge(&format!("cloud {is_cloud}, from {eye}"), &frame.color, &frame, |at| {
            let from_middle = DVec2::from(kit::position(frame.size, at).map(f64::from)) + 0.5
                - frame.size.extent() / 2.0;
            let outside = (from_middle.abs() - DVec2::new(30.0, 20.0)).max_element();
            let is_clear = outside.abs() > if is_cloud { 2.0 } else { 0.0 };
            (is_clear && (frame.color[at] == RED) != (outside < 0.0 && eye > 0))
                .then(|| format!("{:?}", frame.color[at]))
        });
    }
}

#[test]
fn it_paints_a_face_that_lies_in_its_side_and_spares_one_that_runs_along_its_axis() {
    let scene = describe(json!({ "camera": { "eye": [2, 3, 4], "target": [0, 0, 0] }, "object": [
        { "name": "base", "shape": "box", "scale": 2, "rotation": [0, 20, 0], "color": "#ffffff" },
        projected(json!({ "scale": 2, "rotation": [0, 20, 0] }))] }));
    let frame = draw(&mut renderer(), &scene, &small());
    judge("top", &frame.color, &frame, |at| {
        ((frame.color[at] == RED) != (frame.normals[at][1] > 0.9)).then(String::new)
    });
    assert!(count(&frame.color, RED) > 1000);
}

#[test]
fn a_decal_that_is_no_box_is_refused_and_one_that_misses_its_base_gets_a_warning() {
    let scene =
        |keys| json!({ "object": [{ "name": "base", "shape": "sphere" }, projected(keys)] });
    assert!(
        refusal(scene(json!({ "shape": "quad" }))).contains("must be a whole `shape = \"box\"`")
    );
    assert!(
        build(&describe(scene(json!({ "position": [3, 0, 0] })))).warnings()[0]
            .contains("will not show")
    );
}

#[test]
fn msaa_gives_the_edge_of_a_projected_decal_the_samples_of_a_real_one() {
    let render = |decal: &str| {
        let text = format!(
            "camera = {{ eye = [0, 4, 0], target = [0, 0, 0], height = 2, up = [0, 0, -1] }}
             object = [
                 {{ name = 'base', shape = 'quad', scale = 4, color = '#000000', unlit = true }},
                 {{ rotation = [0, 25, 0], color = '#ffffff', unlit = true, {decal} }},
             ]"
        );
        let options = Options { msaa: 4, ..small() };
        renderer().render(&zstencil::Scene::from_toml(&text).unwrap(), &options).unwrap().color
    };
    let projected = render("shape = 'box', decal = { on = 'base', project = true }");
    let real = render("shape = 'quad', position = [0, 0.1, 0]");
    let grey = real.iter().filter(|it| (1..255).contains(&it[0])).count();
    // A sample that lies on the very edge may fall either way.
    let unlike = projected.iter().zip(&real).filter(|(a, b)| a[0].abs_diff(b[0]) > 2).count();
    assert!(grey > 100 && 4 * unlike < grey, "{unlike} of {grey}");
}
