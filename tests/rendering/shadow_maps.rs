//! Shadow maps, against rays cast towards the light. A map's edges are as wide as its texels, so each
//! pixel is judged unless a shadow's edge passes through it or its neighbours.

use glam::DVec2;
use serde_json::{Value, json};
use zstencil::inspect::{self, Show};
use zstencil::model::{Alpha, Material};
use zstencil::plan::Attachment;
use zstencil::scene::{Description, Shape};
use zstencil::{Camera, Frame, Mechanism, Options, Renderer, Size};

use crate::kit::{self, WHITE, alike, build, describe, draw, encode, judge, label, refusal};
use crate::models;
use crate::random::{room_with_more, under_shadow_map};
use crate::rays::Rays;
use crate::support::{renderer, small};

const SHADED: [u8; 4] = [188, 188, 188, 255];

fn shaded(frame: &Frame) -> usize {
    frame.color.iter().filter(|&&color| alike(color, SHADED)).count()
}

#[track_caller]
fn check(renderer: &mut Renderer, case: &str, scene: &Description, settings: &[Options]) -> Frame {
    let rays = Rays::new(scene, settings[0].size);
    // Where a surface runs into a caster, its lookups are lifted through that caster, by about two texels.
    let mut lifted = Rays::new(scene, settings[0].size);
    lifted.shadow_lift = 0.02;
    let expected: Vec<_> = rays.picture().iter().map(|sight| encode(sight.light)).collect();
    let judged = |options: &Options| {
        let frame = draw(renderer, scene, options);
        judge(&format!("{case}, {}", label(options)), &expected, &frame, |at| {
            let grid =
                (0..81).map(|step| glam::IVec2::new(step % 9 - 4, step / 9 - 4).as_dvec2() / 4.0);
            // A sample of MSAA may find a sliver that passes between the points of that grid.
            let along = (-128..=128).map(|step| f64::from(step) / 256.0);
            let offsets = grid.chain(along.flat_map(|by| [DVec2::X * by, DVec2::Y * by]));
            let differs = |rays: &Rays| {
                offsets
                    .clone()
                    .any(|by| encode(rays.look(rays.center(at) + by).light) != expected[at])
            };
            // Only a sample of MSAA may fall in that strip, which is much less than a pixel wide.
            let is_on_edge = || differs(&rays) || (options.msaa > 1 && differs(&lifted));
            (!alike(frame.color[at], expected[at]) && !is_on_edge())
                .then(|| format!("{:?}, not {:?}", frame.color[at], expected[at]))
        });
        kit::assert_stencil_is_zero(case, &frame);
        frame
    };
    Vec::from_iter(settings.iter().map(judged)).remove(0)
}

/// White objects on a white ground, under a sun.
fn on_ground(ground: Value, objects: &[Value]) -> Description {
    let mut scene = describe(json!({ "camera": { "eye": [2, 2.5, 5], "target": [0, 0.3, 0] },
        "light": [{ "direction": [-0.8, -1, 0.6], "shadow_map": 0.5 }], "object": ([&[ground], objects].concat()) }));
    scene.objects.iter_mut().for_each(|object| object.color = "#ffffff".parse().ok());
    scene
}

fn floor() -> Value {
    json!({ "shape": "quad", "scale": 6 })
}

fn card() -> Value {
    json!({ "shape": "quad", "scale": 2, "position": [0, 1, 0], "rotation": [90, 0, 0] })
}

fn check_rooms(renderer: &mut Renderer, settings: &[Options]) {
    for seed in 600..608 {
        let scene = under_shadow_map(room_with_more(seed, false), seed);
        check(renderer, &format!("seed {seed}"), &scene, settings);
    }
}

#[test]
fn a_shadow_map_matches_rays_among_the_other_techniques() {
    let mut renderer = renderer();
    let settings = kit::settings(&renderer);
    check_rooms(&mut renderer, &settings);
}

#[test]
fn a_shadow_map_matches_rays_under_msaa() {
    check_rooms(&mut renderer(), &[Options { msaa: 4, ..small() }]);
}

#[test]
fn a_shadow_reaches_the_foot_of_a_sheet_whose_far_side_is_dark() {
    let (scene, options) =
        (on_ground(floor(), &[card()]), Options { size: Size::new(640, 480), ..small() });
    let frame = draw(&mut renderer(), &scene, &options);
    let below = |at: usize| at + 640;
    // The card's slanted sides also have ground below them, but not the card on both hands.
    let is_between =
        |at: usize| [at - 3 * 640 - 3, at - 3 * 640 + 3].iter().all(|&up| frame.ids[up] == 2);
    let is_foot = |&at: &usize| frame.ids[at] == 2 && frame.ids[below(at)] == 1 && is_between(at);
    let feet: Vec<_> = (0..640 * 479).filter(is_foot).collect();
    // In the map the foot is an edge of the sheet, and the filter blurs it like any other. A gap is a lit pixel.
    let is_lit = |at: usize| frame.color[at][0] > encode(glam::Vec3::splat(0.75))[0];
    let lit = feet.iter().filter(|&&at| is_lit(at) || is_lit(below(at)));
    let lit: Vec<_> = lit.map(|&at| kit::position(frame.size, at)).collect();
    assert!(feet.len() > 150 && lit.is_empty(), "{lit:?} of {}", feet.len());
}

#[test]
fn there_is_no_acne_at_any_angle_unless_the_bias_is_switched_off() {
    let (mut renderer, mut scene) =
        (renderer(), on_ground(json!({ "shape": "box", "scale": [6, 0.1, 6] }), &[]));
    for height in [0.02, 0.2, 1.0, 50.0] {
        scene.lights[0].direction = Some([-0.6, -height, -0.8].into());
        let frame = draw(&mut renderer, &scene, &small());
        let top = || (0..frame.ids.len()).filter(|&at| frame.normals[at][1] > 0.9);
        assert!(top().all(|at| frame.color[at] == WHITE), "{height}");
        let spotted = draw(
            &mut renderer,
            &scene,
            &Options { without: vec![Mechanism::DepthBias], ..small() },
        );
        assert!(
            top().filter(|&at| spotted.color[at] != WHITE).count() > top().count() / 4,
            "{height}"
        );
    }
}

#[test]
fn shadows_stay_sharp_on_a_vast_ground_whether_it_is_a_sheet_or_a_slab() {
    let slab = json!({ "shape": "box", "scale": [2000, 1, 2000], "position": [0, -0.5, 0] });
    let far_tower = json!({ "shape": "box", "scale": [20, 60, 20], "position": [-100, 30, -300] });
    for ground in [json!({ "shape": "quad", "scale": 2000 }), slab] {
        let frame = check(
            &mut renderer(),
            "vast",
            &on_ground(ground, &[card(), far_tower.clone()]),
            &[small()],
        );
        assert!(shaded(&frame) > 2000);
    }
}

#[test]
fn a_cutout_casts_its_holes() {
    let mut scene = on_ground(floor(), &[json!({ "scale": 2.5, "position": [0.8, 1.2, 0] })]);
    let holed = Material {
        texture: Some(models::chequer()),
        alpha: Alpha::Mask(0.5),
        ..Material::default()
    };
    (scene.objects[1].geometry, scene.objects[1].color) =
        (Some(models::with_material(Shape::Quad, holed)), None);
    let with_holes = shaded(&check(&mut renderer(), "holes", &scene, &[small()]));
    assert!(with_holes > 300, "{with_holes}");
}

#[test]
fn the_map_stays_on_one_grid_of_the_world_as_the_camera_moves() {
    let slab = json!({ "shape": "box", "scale": [60, 1, 60], "position": [0, -0.5, 0] });
    let scene = build(&on_ground(slab, &[card()]));
    // Where the world's origin falls within a texel of the nearest map, and that texel's width.
    let grid = |step: u32| {
        let shift = glam::DVec3::new(0.0123, 0.0, 0.0071) * f64::from(step);
        let camera = Camera::looking_at(shift + glam::DVec3::new(2.0, 4.5, 3.0), shift);
        let plan = inspect::plan_without_device(&scene, &camera, &small(), 0).unwrap();
        let map = plan
            .passes()
            .into_iter()
            .find(|pass| pass.attachment == Attachment::ShadowMap)
            .unwrap()
            .transform;
        let origin_in_eye = plan.world_from_eye.transpose() * -camera.eye.unwrap().as_vec3();
        let texel = map.clip_from_eye.project_point3(origin_in_eye).truncate()
            * plan.shadow_map.side as f32
            / 2.0;
        ((texel - texel.round()).abs().max_element(), map.pixel_size, texel.round())
    };
    let (first, last) = (grid(0), grid(7));
    assert!((0..8).map(grid).all(|(off_grid, width, _)| off_grid < 0.01 && width == first.1));
    assert!(first.2 != last.2);
}

#[test]
fn the_map_can_be_shown_and_is_explained_with_its_barrier() {
    let (mut renderer, scene) = (renderer(), build(&on_ground(floor(), &[card()])));
    let shown =
        inspect::show(&mut renderer, &scene, scene.camera(), &small(), Show::ShadowMap).unwrap();
    assert!(
        shown.size == small().size
            && std::collections::HashSet::<_>::from_iter(shown.color).len() > 50
    );
    let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
    let render_passes = inspect::explain(&mut renderer, &scene, &plan).unwrap().render_passes;
    assert!(
        render_passes[1].attachments[0]["name"] == "map"
            && render_passes[2].before[0].starts_with("vkCmdPipelineBarrier")
    );
}

#[test]
fn a_lamp_is_sent_to_volume_shadow() {
    let lamp =
        json!({ "light": [{ "position": [0, 3, 0], "shadow_map": 0.5 }], "object": [floor()] });
    assert!(refusal(lamp).contains("give it a `volume_shadow`"));
}
