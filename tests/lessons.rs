//! Each lesson's claim, checked in the pixels of its built-in scene.

mod support;

use std::collections::BTreeSet;

use zstencil::plan::{DepthFormat, DepthMode};
use zstencil::scene::{BUILT_IN, Rgba};
use zstencil::{
    Camera, DeviceOptions, Frame, Mechanism, Options, Outputs, Scene, Size, Tuning, inspect,
};

type Color = [u8; 4];

const BACKGROUND: Color = Rgba::hex(0x202838).0;
const WHITE: Color = [255; 4];

struct Lesson {
    renderer: support::Validated,
    scene: Scene,
    options: Options,
}

impl Lesson {
    fn open(name: &str) -> Self {
        let options = Options { size: Size::new(480, 270), ..support::small() };
        Self { renderer: support::renderer(), scene: Scene::open(name).unwrap(), options }
    }

    /// For a test that compares a frame exactly with [`Self::passes`], which takes no short cut.
    fn open_untuned(name: &str) -> Self {
        let device = DeviceOptions { tuning: Tuning::Off, ..DeviceOptions::default() };
        Self { renderer: support::renderer_with(device), ..Self::open(name) }
    }

    fn render(&mut self, until: Option<&str>, without: &[Mechanism]) -> Frame {
        let (until, without) = (until.map(str::to_owned), without.to_vec());
        let options = Options { until, without, ..self.options.clone() };
        self.renderer.render(&self.scene, &options).unwrap()
    }

    fn whole(&mut self) -> Frame {
        self.render(None, &[])
    }

    fn until(&mut self, pass: &str) -> Frame {
        self.render(Some(pass), &[])
    }

    fn without(&mut self, mechanism: Mechanism) -> Frame {
        self.render(None, &[mechanism])
    }

    /// Only the passes with these names, in this order.
    fn passes(&mut self, names: &[&str]) -> Frame {
        let mut plan = self.renderer.plan(&self.scene, self.scene.camera(), &self.options).unwrap();
        // A pass's clear is a step of its own, under the same name.
        let steps_of = |name| plan.steps.iter().filter(move |step| step.name() == Some(name));
        plan.steps = names.iter().copied().flat_map(steps_of).cloned().collect();
        assert_eq!(plan.passes().len(), names.len());
        self.renderer.render_plan(&plan, Outputs::ALL).unwrap()
    }

    fn id(&self, name: &str) -> u32 {
        (1..).zip(self.scene.labels()).find(|(_, label)| label.name == name).unwrap().0
    }
}

/// A lesson's objects with its passes taken away, and these words replaced, to get a technique.
fn with_techniques(name: &str, replacements: &[(&str, &str)]) -> Scene {
    let (_, text) = BUILT_IN.iter().find(|(known, _)| *known == name).unwrap();
    let objects = text.split("\n[[pass]]").next().unwrap().to_owned();
    let text = replacements.iter().fold(objects, |text, (from, to)| text.replace(from, to));
    Scene::from_toml(&text).unwrap()
}

/// The indices of the pixels for which `holds` is true.
fn pixels(frame: &Frame, holds: impl Fn(usize) -> bool) -> BTreeSet<usize> {
    (0..frame.size.pixels()).filter(|&at| holds(at)).collect()
}

fn painted(frame: &Frame) -> BTreeSet<usize> {
    pixels(frame, |at| frame.color[at] != BACKGROUND)
}

fn changed(a: &Frame, b: &Frame) -> BTreeSet<usize> {
    pixels(a, |at| a.color[at] != b.color[at])
}

/// Allows for the rounding of a blend.
fn alike(a: Color, b: Color) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 2)
}

#[test]
fn all_fifteen_lessons_load_without_a_warning_and_say_what_they_are() {
    let mut numbers = BTreeSet::new();
    for (name, text) in BUILT_IN {
        let Ok(number) = name[..2].parse::<u32>() else { continue };
        numbers.insert(number);
        assert_eq!(Scene::open(name).unwrap().warnings(), [""; 0], "{name}");
        let title = text.lines().next().unwrap();
        assert!(title.starts_with("# ") && title.len() <= 80, "{name}");
    }
    assert_eq!(numbers, (1..=15).collect());
}

#[test]
fn order_matters_only_without_the_depth_test() {
    let mut lesson = Lesson::open("01-draw-order");
    let right = lesson.whole();
    // Only an exact tie, where two surfaces meet, still goes by order.
    assert!(changed(&right, &lesson.until("tested, grid last")).len() < 10);
    for order in ["grid last", "cube last"] {
        let wrong = changed(&right, &lesson.until(order));
        let at_the_bars = wrong.iter().filter(|&at| at % 480 > 280).count();
        assert!(at_the_bars > 300 && wrong.len() - at_the_bars > 100, "{order}");
    }
}

#[test]
fn the_clear_value_and_the_comparison_choose_what_is_drawn() {
    let mut lesson = Lesson::open("02-clear-and-compare");
    assert!(painted(&lesson.until("cleared to 0")).is_empty());

    let (whole, half) = (lesson.whole(), lesson.until("cleared to 0.5"));
    let nearer_than_6 = pixels(&whole, |at| whole.depth[at] > 0.0 && whole.depth[at] < 6.0);
    assert!(painted(&half).symmetric_difference(&nearer_than_6).count() < 5);

    let (farthest, gold, blue) = (lesson.until("greater"), lesson.id("gold"), lesson.id("blue"));
    assert!(pixels(&whole, |at| whole.ids[at] == gold && farthest.ids[at] == blue).len() > 100);
}

#[test]
fn near_and_far_clip_what_lies_outside_them() {
    let mut lesson = Lesson::open("02-clear-and-compare");
    let clipped = lesson.whole();
    assert!(clipped.depth.iter().all(|depth| *depth == 0.0 || (3.999..12.001).contains(depth)));

    let camera = Camera { near: None, far: None, ..lesson.scene.camera().clone() };
    let all = lesson.renderer.render_from(&lesson.scene, &camera, &lesson.options).unwrap();
    assert!(all.depth.iter().any(|&depth| depth > 13.0));
    assert!(pixels(&all, |at| all.ids[at] == lesson.id("red") && all.depth[at] < 4.0).len() > 100);
}

#[test]
fn front_to_back_and_a_pre_pass_shade_each_pixel_once() {
    let Lesson { renderer, scene, options } = &mut Lesson::open("03-front-to-back");
    let covered = painted(&renderer.render(scene, options).unwrap()).len() as u64;
    let plan = renderer.plan(scene, scene.camera(), options).unwrap();
    let passes = inspect::explain(renderer, scene, &plan).unwrap().passes;
    let samples = |name| passes[plan.find_pass(name).unwrap()].samples_passed.unwrap();
    assert_eq!([samples("front to back"), samples("shade")], [covered; 2]);
    assert!(samples("back to front") > covered * 3 / 2);
}

#[test]
fn a_slope_scaled_bias_mends_a_stitched_wireframe() {
    let mut lesson = Lesson::open("04-depth-bias");
    let wires = |frame: Frame| pixels(&frame, |at| frame.color[at] == Rgba::hex(0x101018).0).len();
    let unhidden = wires(lesson.passes(&["wires"]));
    let (biased, unbiased) = (wires(lesson.whole()), wires(lesson.without(Mechanism::DepthBias)));
    assert!(biased > unhidden * 9 / 10, "{biased} of {unhidden}");
    assert!(unbiased < unhidden * 7 / 10, "{unbiased} of {unhidden}");
}

#[test]
fn format_near_plane_and_mode_decide_which_cards_fight() {
    use {DepthFormat::*, DepthMode::*};
    let mut lesson = Lesson::open("05-precision");
    let greens = [2, 20, 200, 4000].map(|distance| lesson.id(&format!("green {distance}")));
    let mut ids = |format, mode, near| {
        // A device without this format has nothing to show of it.
        lesson.renderer.adapter().depth_format(format).ok()?;
        let camera = Camera { near: Some(near), ..lesson.scene.camera().clone() };
        let outputs = Outputs { ids: true, ..Outputs::NONE };
        let options = Options { outputs, ..lesson.options.clone() };
        let options = Options { depth_format: Some(format), depth_mode: Some(mode), ..options };
        let frame = lesson.renderer.render_from(&lesson.scene, &camera, &options).unwrap();
        Some(greens.map(|green| frame.ids.iter().filter(|&&id| id == green).count()))
    };
    let whole = ids(D32, Reversed, 0.1).unwrap();
    assert!(whole.iter().all(|&area| area > 10_000), "{whole:?}");
    for (format, mode, near, expected) in [
        (D16, Standard, 0.1, [false, true, true, true]),
        (D24s8, Standard, 0.1, [false, false, false, true]),
        (D32, Standard, 0.1, [false, false, false, true]),
        (D24s8, Standard, 1.0, [false; 4]),
        (D16, Linear, 0.1, [true, true, true, false]),
    ] {
        let Some(areas) = ids(format, mode, near) else { continue };
        let fights: [bool; 4] = std::array::from_fn(|card| areas[card] < whole[card] * 99 / 100);
        assert_eq!(fights, expected, "{format} {mode}, near {near}");
    }
}

#[test]
fn eight_bits_misplace_the_line_where_two_solids_meet() {
    let mut lesson = Lesson::open("05-precision-8-bits");
    let coarse = lesson.whole();
    lesson.scene = with_techniques("05-precision-8-bits", &[("bits = 8", "bits = 24")]);
    let fine = lesson.whole();
    assert!(pixels(&fine, |at| fine.ids[at] != coarse.ids[at]).len() > 500);
}

#[test]
fn alternating_halves_of_the_range_is_as_good_as_a_clear() {
    let mut lesson = Lesson::open_untuned("06-never-clear");
    let (second, third) = (lesson.until("frame 2"), lesson.whole());
    // Alone, each of these starts from a cleared buffer.
    let cleared = lesson.passes(&["stale frame 2"]);
    assert!(changed(&second, &cleared).len() < 10);
    assert!(changed(&third, &lesson.passes(&["frame 3"])).is_empty());
    assert!(changed(&lesson.until("stale frame 2"), &cleared).len() > 5000);
}

#[test]
fn a_colour_mask_leaves_the_other_channels_alone() {
    let colors = BTreeSet::from_iter(Lesson::open("07-masks-and-scissor").until("blue").color);
    assert_eq!(colors.len(), 8);
    assert!(colors.iter().flatten().all(|channel| matches!(channel, 0 | 255)));
}

#[test]
fn a_scissored_panel_clears_itself_and_nothing_else() {
    let mut lesson = Lesson::open("07-masks-and-scissor");
    lesson.options.size = Size::new(1280, 720);
    let (before, stale, fresh) =
        (lesson.until("crate"), lesson.until("colour cleared"), lesson.whole());
    let inside = |at| (784..1144).contains(&(at % 1280)) && (220..500).contains(&(at / 1280));
    assert!(changed(&before, &fresh) == pixels(&before, inside));
    let ring = |frame: &Frame| pixels(frame, |at| frame.ids[at] == lesson.id("ring")).len();
    assert!(ring(&stale) == 0 && ring(&fresh) > 10_000);
}

#[test]
fn one_less_or_equal_draws_only_where_the_stencil_is_not_zero() {
    let mut lesson = Lesson::open("08-stencil-mask");
    let masked = lesson.until("picture");
    let all = painted(&lesson.render(Some("picture"), &[Mechanism::StencilTest]));
    let key = pixels(&masked, |at| masked.stencil[at] == 0);
    assert!(key.len() > 5000 && key.is_subset(&all));
    assert!(painted(&masked) == &all - &key);
}

#[test]
fn eight_one_bit_masks_share_a_buffer_without_touching() {
    let mut lesson = Lesson::open("08-stencil-mask");
    let (all, blank) = (lesson.whole(), lesson.until("wipe"));
    assert!(all.stencil.iter().any(|value| value.count_ones() > 1));
    let mut before = lesson.until("wipe colour");
    for bit in 0..8 {
        let alone = lesson.passes(&[&format!("set {bit}")]);
        let disc = pixels(&alone, |at| alone.stencil[at] != 0);
        let after = lesson.until(&format!("read {bit}"));
        assert!(disc.len() > 5000 && changed(&before, &after) == disc, "bit {bit}");
        before = after;
    }
    let low = pixels(&all, |at| all.stencil[at] & 0x0f != 0);
    assert!(changed(&blank, &lesson.until("four bits")) == low);
}

#[test]
fn the_stencil_keeps_coplanar_rectangles_apart() {
    let mut lesson = Lesson::open("09-coplanar");
    let (gold, blue) = (lesson.until("gold"), lesson.passes(&["blue"]));
    let overlap = &painted(&gold) & &painted(&blue);
    let lost = |frame: Frame| (&changed(&gold, &frame) & &overlap).len();
    assert_eq!(lost(lesson.whole()), 0);
    assert!((1..overlap.len()).contains(&lost(lesson.without(Mechanism::StencilTest))));
}

#[test]
fn all_six_orders_of_the_decals_give_the_same_colour_and_stencil() {
    let mut lesson = Lesson::open_untuned("10-decals");
    let expected = lesson.whole();
    assert_eq!(BTreeSet::from_iter(expected.stencil.clone()), [0, 1, 2, 3, 8].into());
    let blocked = lesson.until("blocker");
    assert!(changed(&blocked, &expected).iter().all(|&at| blocked.stencil[at] != 8));
    for order in [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]] {
        let [a, b, c] = order.map(|id| format!("decal {id}"));
        let frame = lesson.passes(&["base", "blocker", &a, &b, &c]);
        assert!(frame.color == expected.color && frame.stencil == expected.stencil, "{order:?}");
    }
    assert!(changed(&expected, &lesson.without(Mechanism::StencilTest)).len() > 1000);
}

#[test]
fn a_silhouette_surrounds_its_object_and_stays_off_it() {
    let frame = Lesson::open("11-lines").until("silhouette");
    let (band, object) = (painted(&frame), pixels(&frame, |at| frame.stencil[at] == 1));
    assert!(!object.is_empty() && band.is_disjoint(&object));
    let mut neighbours = object.iter().flat_map(|at| [at - 1, at + 1, at - 480, at + 480]);
    assert!(neighbours.all(|at| object.contains(&at) || band.contains(&at)));
}

#[test]
fn a_surface_drawn_into_depth_alone_hides_the_lines_behind_it() {
    let mut lesson = Lesson::open("11-lines");
    let lines = |frame: Frame| pixels(&frame, |at| frame.color[at] == WHITE);
    let (visible, all) = (lines(lesson.whole()), lines(lesson.without(Mechanism::DepthTest)));
    assert!(visible.is_subset(&all));
    assert!((all.len() / 2..all.len() * 3 / 4).contains(&visible.len()));
}

#[test]
fn a_halo_cuts_gaps_in_the_lines_behind_and_keeps_the_rest_of_them() {
    let mut lesson = Lesson::open("11-lines-haloed");
    let right_box = |frame: Frame| pixels(&frame, |at| at % 480 > 240 && frame.color[at] == WHITE);
    let (haloed, all) =
        (right_box(lesson.whole()), right_box(lesson.without(Mechanism::DepthTest)));
    lesson.scene = with_techniques("11-lines-haloed", &[("style = \"haloed", "style = \"hidden")]);
    let visible = right_box(lesson.whole());
    assert!((&haloed - &visible).len() > 300);
    assert!((20..200).contains(&(&all - &haloed).len()));
}

/// Whether `after` is `before` under one layer of black with this alpha.
fn darkened_once(before: Color, after: Color, alpha: u8) -> bool {
    let expected = Rgba(before).linear() * (1.0 - f32::from(alpha) / 255.0);
    alike(Rgba::from_linear(expected.with_w(1.0)).0, after)
}

#[test]
fn a_lightmap_and_a_shadow_keep_to_the_floor_and_blend_once() {
    let mut lesson = Lesson::open("12-shadow-and-lightmap");
    let (plain, lit, whole) = (lesson.until("floor"), lesson.until("lightmap"), lesson.whole());
    let floor = pixels(&plain, |at| plain.ids[at] == lesson.id("floor"));
    assert!(changed(&plain, &lit).len() > 10_000 && changed(&plain, &whole).is_subset(&floor));

    let shadow = changed(&lit, &whole);
    let once = |frame: &Frame, at: usize| darkened_once(lit.color[at], frame.color[at], 0xc0);
    assert!(shadow.len() > 1000 && shadow.iter().all(|&at| once(&whole, at)));
    let layered = lesson.without(Mechanism::StencilTest);
    assert!(shadow.iter().filter(|&&at| !once(&layered, at)).count() > 1000);
}

#[test]
fn the_stencil_bounds_a_reflection_and_its_shadow() {
    let mut lesson = Lesson::open("13-reflection");
    let bounded = lesson.until("reflection");
    let floor = pixels(&bounded, |at| bounded.stencil[at] == 1);
    let unbounded = painted(&lesson.render(Some("reflection"), &[Mechanism::StencilTest]));
    assert!((&unbounded - &floor).len() > 1000);
    assert!(painted(&bounded) == &unbounded & &floor);

    let (before, after) = (lesson.until("objects"), lesson.whole());
    let shadow = changed(&before, &after);
    assert!(shadow.len() > 1000);
    for at in shadow {
        assert_eq!(before.ids[at], lesson.id("floor"));
        assert!(darkened_once(before.color[at], after.color[at], 0xc8));
    }
}

#[test]
fn crossing_panes_blend_rightly_only_in_layers() {
    let mut lesson = Lesson::open("14-translucency");
    let frames = [lesson.until("depth writes"), lesson.until("no depth writes"), lesson.whole()];
    lesson.scene = with_techniques("14-translucency", &[]);
    let peeled = lesson.whole();
    let [writes, no_writes, layers] =
        frames.map(|frame| pixels(&frame, |at| !alike(frame.color[at], peeled.color[at])).len());
    assert!(writes > 5000 && no_writes > 5000 && layers < 20, "{writes}, {no_writes}, {layers}");
}

#[test]
fn the_stencil_counts_every_surface_over_a_pixel() {
    let mut lesson = Lesson::open("15-counting");
    let frame = lesson.until("overdraw");
    let counts = |name| {
        let object = pixels(&frame, |at| frame.ids[at] == lesson.id(name));
        BTreeSet::from_iter(object.iter().map(|&at| frame.stencil[at]))
    };
    assert_eq!(counts("floor"), [1].into());
    // Its front and back, with or without the floor behind them.
    assert_eq!(counts("ball"), [2, 3].into());
}

#[test]
fn counting_faces_finds_the_cap_that_the_section_technique_draws() {
    let mut lesson = Lesson::open("15-counting");
    let cap = changed(&lesson.until("overdraw"), &lesson.until("cap"));
    lesson.scene = with_techniques(
        "15-counting",
        &[("name = \"cut\"", "visible = false"), ("[0, 0, 1] }", "[0, 0, 1], cap = \"#ff00ff\" }")],
    );
    let frame = lesson.whole();
    let expected = pixels(&frame, |at| frame.color[at][1] == 0);
    assert!(cap.len() > 1000 && cap.symmetric_difference(&expected).count() < 10);
}

#[test]
fn counting_depth_failures_shadows_what_lies_under_the_roof() {
    let mut lesson = Lesson::open("15-counting");
    let (lit, whole) = (lesson.until("cap"), lesson.whole());
    let shadow = changed(&lit, &whole);
    let shadowed = BTreeSet::from_iter(shadow.iter().map(|&at| lit.ids[at]));
    assert_eq!(shadowed, [lesson.id("floor"), lesson.id("ball")].into());

    // Each pixel's place in the world, from its depth, owes nothing to the stencil.
    let Camera { eye: Some(eye), target: Some(target), fov: Some(fov), .. } =
        *lesson.scene.camera()
    else {
        panic!("the lesson states its camera");
    };
    let ahead = (target - eye).normalize();
    let right = ahead.cross(zstencil::glam::DVec3::Y).normalize();
    let pitch = (fov / 2.0).to_radians().tan() / 135.0;
    for at in pixels(&lit, |at| shadowed.contains(&lit.ids[at])) {
        let (x, y) = ((at % 480) as f64 - 239.5, 134.5 - (at / 480) as f64);
        let ray = ahead + (right * x + right.cross(ahead) * y) * pitch;
        let point = eye + ray * f64::from(lit.depth[at]);
        let past_the_rim = (point.x - 1.3).hypot(point.z - 0.4) - 0.895;
        assert!(past_the_rim.abs() < 0.01 || shadow.contains(&at) == (past_the_rim < 0.0));
    }
}
