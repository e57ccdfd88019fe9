//! Holds a device's frames to what the rays find.

use glam::DVec2;
use zstencil::plan::{DepthFormat, DepthMode};
use zstencil::scene::Description;
use zstencil::{Frame, Options, Renderer};

use super::{Rays, Sight};
use crate::kit::{self, alike, encode, judge};
use crate::support::{has_coarse_grid, snapping};

/// How far, in pixels, snapping may move a surface.
fn surface_moves() -> f64 {
    snapping(1.0, 0.02)
}

/// How far, in pixels, the edge of a colour may move: by snapping, and by the bias of a decal or a shadow.
fn color_moves() -> f64 {
    snapping(5.0, 0.1)
}

impl Rays {
    /// Points on a circle about a pixel's centre.
    fn circle(&self, at: usize, radius: f64) -> impl Iterator<Item = DVec2> {
        let way = |step: u32| DVec2::from_angle(f64::from(step) * std::f64::consts::TAU / 16.0);
        (0..16).map(move |step| self.center(at) + way(step) * radius)
    }

    /// What rays find there.
    fn ring(&self, at: usize, radius: f64) -> impl Iterator<Item = Sight> {
        self.circle(at, radius).map(|point| self.look(point))
    }

    /// A pixel may show what a ray finds close by. A solid cap shares its rim with a translucent shell, and
    /// once the two are clipped, that edge snaps by itself in each.
    fn allows_color(&self, at: usize, center: Sight, color: [u8; 4]) -> bool {
        let nearby = self.ring(at, surface_moves()).chain(self.ring(at, color_moves()));
        let apart = self.circle(at, surface_moves()).map(|it| self.look_apart(self.center(at), it));
        [center].into_iter().chain(nearby).chain(apart).any(|it| alike(encode(it.light), color))
    }

    fn allows_surface(&self, at: usize, center: Sight, id: u32, depth: f64, rounding: f64) -> bool {
        if center.id == id && (center.depth - depth).abs() <= rounding * depth {
            return true;
        }
        let nearby = self.ring(at, surface_moves()).chain([center]).filter(|sight| sight.id == id);
        let depths: Vec<_> = nearby.map(|sight| sight.depth).collect();
        depths
            .iter()
            .any(|a| depths.iter().any(|b| (a - depth).abs() <= (a - b).abs() + rounding * depth))
    }

    /// `rounding` is the share of its value by which a depth may be off.
    #[track_caller]
    pub fn assert_matches(&self, case: &str, picture: &[Sight], frame: &Frame, rounding: f64) {
        let expected: Vec<_> = picture.iter().map(|sight| encode(sight.light)).collect();
        let found = |at: usize| (frame.color[at], frame.depth[at], frame.ids[at]);
        let is_wrong = |&at: &usize| {
            let (color, depth, id) = found(at);
            !((color == expected[at] || self.allows_color(at, picture[at], color))
                && self.allows_surface(at, picture[at], id, depth.into(), rounding))
        };
        let mut wrong: Vec<_> = (0..expected.len()).filter(is_wrong).collect();
        // On a coarse grid, several edges in one pixel may each snap their own way, to a mix that no ray finds.
        if has_coarse_grid() && wrong.len() <= 8 {
            let is_other = |at: usize, near: Sight| {
                encode(near.light) != expected[at] || near.id != picture[at].id
            };
            wrong.retain(|&at| !self.ring(at, color_moves()).any(|near| is_other(at, near)));
        }
        judge(case, &expected, frame, |at| {
            let wanted = (expected[at], picture[at].depth, picture[at].id);
            wrong.binary_search(&at).ok().map(|_| format!("{:?}, not {wanted:?}", found(at)))
        });
    }
}

/// Holds colour, depth and ids to the rays in every format and mode, and returns the first frame.
#[track_caller]
pub fn check(renderer: &mut Renderer, case: &str, description: &Description) -> Frame {
    let settings = kit::settings(renderer);
    check_in(renderer, case, description, &settings)
}

#[track_caller]
pub fn check_in(
    renderer: &mut Renderer,
    case: &str,
    description: &Description,
    settings: &[Options],
) -> Frame {
    let (scene, rays) = (kit::build(description), Rays::new(description, settings[0].size));
    let (picture, mut first) = (rays.picture(), None);
    assert!(picture.iter().any(|sight| sight.light != picture[0].light || sight.id != 0));
    for options in settings {
        let case = format!("{case}, {}", kit::label(options));
        let frame = renderer.render(&scene, options).unwrap();
        let finest = options.depth_mode.unwrap_or_default() == DepthMode::Reversed
            && options.depth_format.unwrap_or(renderer.adapter().formats[0]) == DepthFormat::D32s8;
        rays.assert_matches(&case, &picture, &frame, if finest { 1e-5 } else { 1e-3 });
        kit::assert_stencil_is_zero(&case, &frame);
        first.get_or_insert(frame);
    }
    first.unwrap()
}
