//! Seeded properties of techniques in combination.

use zstencil::Options;
use zstencil::plan::DepthMode;

use crate::kit::{
    self, assert_same_picture, assert_stencil_is_zero, build, draw, judge, label, lit,
};
use crate::random::{anything, room, room_with_more};
use crate::rays;
use crate::support::{renderer, small};

#[test]
fn combined_techniques_match_rays() {
    let mut renderer = renderer();
    for seed in 0..16 {
        rays::check(&mut renderer, &format!("seed {seed}"), &room(seed, false));
    }
}

#[test]
fn portals_xrays_and_projected_decals_match_rays_among_the_other_techniques() {
    let mut renderer = renderer();
    for seed in 500..512 {
        rays::check(&mut renderer, &format!("seed {seed}"), &room_with_more(seed, false));
    }
}

#[test]
fn shadow_volumes_leave_no_specks_in_a_w_buffer() {
    let (mut renderer, linear) =
        (renderer(), [Options { depth_mode: Some(DepthMode::Linear), ..small() }]);
    // These have volumes whose sides are seen almost edge-on.
    for seed in [21, 34, 47, 49] {
        rays::check_in(&mut renderer, &format!("seed {seed}"), &room(seed, false), &linear);
    }
}

fn assert_settings_agree(seeds: std::ops::Range<u64>, msaa: u32) {
    let mut renderer = renderer();
    for seed in seeds {
        let (scene, mut first) = (build(&lit(anything(seed, true))), None);
        for options in kit::settings(&renderer) {
            let options = Options { msaa, ..options };
            let frame = renderer.render(&scene, &options).unwrap();
            let case = format!("seed {seed}, {}", label(&options));
            assert_stencil_is_zero(&case, &frame);
            assert_same_picture(&case, first.get_or_insert_with(|| frame.clone()), &frame);
        }
    }
}

#[test]
fn every_format_and_mode_gives_the_same_picture_and_a_zero_stencil() {
    assert_settings_agree(20..28, 1);
}

#[test]
fn every_format_and_mode_gives_the_same_picture_under_msaa() {
    assert_settings_agree(30..34, 4);
}

#[test]
fn msaa_matches_rays_away_from_edges() {
    let mut renderer = renderer();
    for seed in 40..46 {
        let scene = room(seed, false);
        let smooth = draw(&mut renderer, &scene, &Options { msaa: 4, ..small() });
        let rays = rays::Rays::new(&scene, smooth.size);
        // The standard sample locations.
        let samples = [[-1.0, -3.0], [3.0, -1.0], [-3.0, 1.0], [1.0, 3.0]].map(glam::DVec2::from);
        let average = |at| {
            let light = samples.map(|by| rays.look(rays.center(at) + by / 8.0).light);
            kit::encode(light.into_iter().sum::<glam::Vec3>() / 4.0)
        };
        let expected: Vec<_> = (0..smooth.size.pixels()).map(average).collect();
        judge(&format!("seed {seed}"), &expected, &smooth, |at| {
            let flat = kit::around(smooth.size, at, 1.5).all(|near| expected[near] == expected[at]);
            (flat && !kit::alike(smooth.color[at], expected[at]))
                .then(|| format!("{:?}, not {:?}", smooth.color[at], expected[at]))
        });
    }
}
