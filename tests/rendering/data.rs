//! Normals, amodal masks and the alpha cutoff; and that no output depends on which others are asked for.

use glam::{DVec2, DVec3, Vec3};
use serde_json::json;
use zstencil::plan::DepthFormat;
use zstencil::scene::Numbering;
use zstencil::{DeviceOptions, Error, Feature, Frame, Options, Outputs, Size};

use crate::kit::{build, count, describe, draw, judge, lit};
use crate::models;
use crate::random::{anything, room};
use crate::rays::Rays;
use crate::support::{renderer, renderer_with, small, snapping};

fn with_amodal() -> Options {
    Options { outputs: Outputs { amodal: true, ..Outputs::ALL }, ..small() }
}

/// A pixel's centre, and the points around it to which snapping may move an edge.
fn near_center(rays: &Rays, at: usize) -> impl Iterator<Item = DVec2> {
    let around =
        (0..8).map(|step| DVec2::from_angle(f64::from(step) * std::f64::consts::FRAC_PI_4));
    [DVec2::ZERO]
        .into_iter()
        .chain(around)
        .map(move |way| rays.center(at) + way * snapping(1.5, 0.02))
}

#[test]
fn normals_are_those_of_the_faces_that_rays_find() {
    let mut renderer = renderer();
    for seed in 400..408 {
        let scene = room(seed, false);
        let (frame, rays) =
            (draw(&mut renderer, &scene, &small()), Rays::new(&scene, small().size));
        judge(&format!("seed {seed}"), &frame.color, &frame, |at| {
            let found = Vec3::from(frame.normals[at]).as_dvec3();
            let is_right =
                near_center(&rays, at).any(|point| rays.look(point).normal.distance(found) < 1e-4);
            (!is_right).then(|| format!("{found}, not {}", rays.look(rays.center(at)).normal))
        });
    }
}

#[test]
fn normals_of_a_stretched_ball_are_smooth_and_those_of_its_inside_face_inward() {
    let (mut renderer, radii) = (renderer(), DVec3::new(3.0, 1.0, 2.0));
    for (eye, side) in [(9.0, 1.0), (0.0, -1.0)] {
        let scene =
            describe(json!({ "camera": { "eye": [0, 0, eye], "target": [0, 0, -1], "height": 3 },
            "object": [{ "shape": "sphere", "scale": 2.0 * radii }] }));
        let (frame, rays) =
            (draw(&mut renderer, &scene, &small()), Rays::new(&scene, small().size));
        assert!(count(&frame.ids, 1) > 5000);
        judge("ball", &frame.color, &frame, |at| {
            let across =
                (rays.center(at) - frame.size.extent() / 2.0) * DVec2::new(1.0, -1.0) / 40.0;
            let point = across.extend(eye - f64::from(frame.depth[at]));
            let expected = (point / (radii * radii)).normalize() * side * f64::from(frame.ids[at]);
            let found = Vec3::from(frame.normals[at]).as_dvec3();
            (found.distance(expected) > 0.02).then(|| format!("{found}, not {expected}"))
        });
    }
}

#[test]
fn an_amodal_mask_is_where_rays_meet_its_object_whatever_hides_it() {
    let mut renderer = renderer();
    for seed in 410..418 {
        let mut scene = room(seed, false);
        // More than eight objects, so that they need several stencil buffers.
        scene
            .objects
            .extend((1..3).flat_map(|more| room(seed + 100 * more, false).objects.split_off(5)));
        let (frame, rays) =
            (draw(&mut renderer, &scene, &with_amodal()), Rays::new(&scene, small().size));
        assert_eq!(frame.amodal.len(), 17 * frame.size.pixels());
        for (index, id) in (0..17).zip(1..) {
            let mask = frame.amodal_mask(id).unwrap();
            judge(&format!("seed {seed}, id {id}"), &frame.color, &frame, |at| {
                let is_right =
                    near_center(&rays, at).any(|point| rays.covers(index, point) == mask[at]);
                (!is_right || (frame.ids[at] == id && !mask[at]))
                    .then(|| format!("it is {}", mask[at]))
            });
        }
    }
}

#[test]
fn each_placed_mesh_has_its_own_amodal_mask_even_in_a_format_with_no_stencil() {
    let mut scene = describe(
        json!({ "camera": { "eye": [0, 0, 9], "target": [0, 0, 0], "height": 3 }, "object": [{}] }),
    );
    let places = [(DVec3::splat(2.0), DVec3::Z * 2.0), (DVec3::ONE, DVec3::ZERO)];
    scene.objects[0].geometry = Some(models::placed(&models::named("cube soup"), places));
    scene.ids = Numbering::Meshes;
    let outputs = Outputs { ids: true, amodal: true, ..Outputs::NONE };
    let frame = draw(
        &mut renderer(),
        &scene,
        &Options { outputs, depth_format: Some(DepthFormat::D16), ..small() },
    );
    let areas =
        [1, 2].map(|id| (count(&frame.ids, id), count(frame.amodal_mask(id).unwrap(), true)));
    assert_eq!(areas, [(6400, 6400), (0, 1600)]);
}

#[test]
fn amodal_masks_past_their_limit_are_refused() {
    let crowd = describe(json!({ "object": vec![json!({ "shape": "quad" }); 3000] }));
    let refusal = renderer()
        .render(&build(&crowd), &Options { size: Size::new(1000, 1000), ..with_amodal() });
    assert!(matches!(refusal, Err(Error::BadInput(text)) if text.contains("3000 ids")));
}

#[test]
fn the_alpha_cutoff_brings_glass_into_depth_ids_and_normals_and_leaves_the_picture_alone() {
    let scene = describe(json!({ "camera": { "eye": [0, 0, 5], "target": [0, 0, 0] }, "object": [
        { "shape": "quad", "scale": 20, "rotation": [60, 0, 0], "position": [0, 0, -3], "color": "#ffffff" },
        { "shape": "box", "color": "#ff000099", "section": { "point": [0, 0, 0.25], "normal": [0, 0, 1] } },
        { "shape": "box", "color": "#00ff0040", "position": [0, 0, 2] }] }));
    let mut renderer = renderer();
    let plain = draw(&mut renderer, &scene, &small());
    for (alpha_cutoff, id, depth) in
        [(1.0, 1, 8.0), (0.7, 1, 8.0), (0.5, 2, 4.75), (0.2, 3, 2.5), (0.0, 3, 2.5)]
    {
        let frame = draw(&mut renderer, &scene, &Options { alpha_cutoff, ..small() });
        let at = frame.index(80, 60);
        assert!(frame.ids[at] == id && (frame.depth[at] - depth).abs() < 0.03, "{alpha_cutoff}");
        assert_eq!(frame.normals[at][2] > 0.999, id > 1);
        assert!(frame.color == plain.color);
    }
    let left_out = |cutoff| build(&scene).wholly_translucent(cutoff).len();
    assert_eq!([0.99, 0.5, 0.2].map(left_out), [2, 1, 0]);
}

#[test]
fn an_output_is_the_same_whichever_others_come_with_it() {
    let lesser =
        DeviceOptions { hidden_features: vec![Feature::IndependentBlend], ..Default::default() };
    let (mut renderer, mut lesser) = (renderer(), renderer_with(lesser));
    for (seed, msaa) in [(420, 1), (421, 1), (422, 1), (423, 4)] {
        let mut scene = lit(anything(seed, true));
        // A second mirror ties with the wall in depth, and only their order tells which has a pixel.
        scene.objects.push(zstencil::scene::Object {
            name: None,
            mirror: Some(0.5),
            ..scene.objects[1].clone()
        });
        let (scene, options) = (build(&scene), Options { msaa, ..with_amodal() });
        let all = renderer.render(&scene, &options).unwrap();
        let mut alone =
            |outputs| renderer.render(&scene, &Options { outputs, ..options.clone() }).unwrap();
        let apart = Frame {
            size: all.size,
            color: alone(Outputs { color: true, ..Outputs::NONE }).color,
            depth: alone(Outputs { depth: true, ..Outputs::NONE }).depth,
            ids: alone(Outputs { ids: true, ..Outputs::NONE }).ids,
            stencil: alone(Outputs { stencil: true, ..Outputs::NONE }).stencil,
            normals: alone(Outputs { normals: true, ..Outputs::NONE }).normals,
            amodal: alone(Outputs { amodal: true, ..Outputs::NONE }).amodal,
        };
        crate::kit::assert_same_frame(&format!("seed {seed}"), &all, &apart);
        assert!(all == apart && all == lesser.render(&scene, &options).unwrap(), "seed {seed}");
    }
}
