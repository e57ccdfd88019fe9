//! Lessons 1 to 7: the depth buffer.

use super::*;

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
    let (before, stale, fresh) =
        (lesson.until("crate"), lesson.until("colour cleared"), lesson.whole());
    let inside = |at| (784..1144).contains(&(at % 1280)) && (220..500).contains(&(at / 1280));
    assert!(changed(&before, &fresh) == pixels(&before, inside));
    let ring = |frame: &Frame| pixels(frame, |at| frame.ids[at] == lesson.id("ring")).len();
    assert!(ring(&stale) == 0 && ring(&fresh) > 10_000);

    let half = lesson.scene.camera().resized(Size::new(640, 360));
    let half = lesson.renderer.render_from(&lesson.scene, &half, &lesson.options).unwrap();
    let panel = pixels(&half, |at| alike(half.color[at], Rgba::hex(0x1f4e9c).0));
    assert_eq!([panel.first(), panel.last()], [Some(&(110 * 640 + 392)), Some(&(249 * 640 + 571))]);
}
