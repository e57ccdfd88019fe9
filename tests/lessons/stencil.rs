//! Lessons 8 to 15: the stencil buffer.

use super::*;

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
    for at in pixels(&lit, |at| shadowed.contains(&lit.ids[at])) {
        let (eye, ray) = lesson.ray(at);
        let point = eye + ray * f64::from(lit.depth[at]);
        let past_the_rim = (point.x - 1.3).hypot(point.z - 0.4) - 0.895;
        assert!(past_the_rim.abs() < 0.01 || shadow.contains(&at) == (past_the_rim < 0.0));
    }
}
