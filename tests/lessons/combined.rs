//! Lessons 16 to 19, in which depth and stencil work together.

use super::*;

/// The pixels whose colours differ by more than a blend rounds.
fn unlike(a: &Frame, b: &Frame) -> usize {
    pixels(a, |at| !alike(a.color[at], b.color[at])).len()
}

#[test]
fn the_x_ray_is_that_of_the_technique_and_depth_alone_is_not() {
    let mut lesson = Lesson::open("16-x-ray");
    let (mistake, cured) = (lesson.until("depth alone"), lesson.whole());
    lesson.scene = with_techniques(
        "16-x-ray",
        &[("color = \"#ffd24a\"", "color = \"#ffd24a\", xray = \"#ff402070\"")],
    );
    let technique = lesson.whole();
    assert!(unlike(&cured, &technique) < 10 && unlike(&mistake, &technique) > 5000);
}

#[test]
fn the_other_place_keeps_to_the_door_and_the_seal_keeps_the_ball_out_of_it() {
    let mut lesson = Lesson::open("17-portal");
    let (opened, beyond, whole) = (lesson.until("open"), lesson.until("beyond"), lesson.whole());
    let door = pixels(&opened, |at| opened.stencil[at] == 1);
    assert!(changed(&opened, &beyond) == door);
    assert!(door.iter().filter(|&&at| beyond.ids[at] == lesson.id("ring")).count() > 1000);
    assert!(changed(&beyond, &whole).is_disjoint(&door));
    let unsealed = lesson.passes(&["here", "open", "empty", "beyond", "later"]);
    assert!((&changed(&beyond, &unsealed) & &door).len() > 500);
}

#[test]
fn each_face_of_the_box_shows_its_own_world_and_no_other() {
    let mut lesson = Lesson::open("17-portal-box");
    let frame = lesson.whole();
    for (value, world) in
        [(1, ["red room", "ball"]), (2, ["blue room", "ring"]), (3, ["green room", "post"])]
    {
        let seen = BTreeSet::from_iter(
            pixels(&frame, |at| frame.stencil[at] == value).iter().map(|&at| frame.ids[at]),
        );
        assert_eq!(seen, world.map(|name| lesson.id(name)).into());
    }
}

#[test]
fn the_depth_of_the_box_less_the_sphere_is_where_rays_meet_that_solid() {
    let mut lesson = Lesson::open("18-csg");
    let frame = lesson.until("open the holes");
    // The distance to the solid's surface along a ray, for a sphere of this radius, or 0.
    let cast = |at, radius: f64| {
        let (eye, ray) = lesson.ray(at);
        let (low, high) = ((-0.95 - eye) / ray, (0.95 - eye) / ray);
        let (enters, leaves) = (low.min(high).max_element(), low.max(high).min_element());
        let middle = -eye.dot(ray) / ray.length_squared();
        let half = ((radius * radius - (eye + ray * middle).length_squared())
            / ray.length_squared())
        .sqrt();
        let hit = if (enters - middle).abs() < half { middle + half } else { enters };
        if hit < leaves { hit } else { 0.0 }
    };
    // The sphere's facets lie a little inside it, so only what a smaller one agrees on counts.
    let settled = pixels(&frame, |at| (cast(at, 1.221) - cast(at, 1.21)).abs() < 0.05);
    let wrong = settled
        .iter()
        .filter(|&&at| (cast(at, 1.215) - f64::from(frame.depth[at])).abs() > 0.05)
        .count();
    assert!(wrong < 30, "{wrong} pixels");
    assert!(settled.iter().filter(|&&at| frame.ids[at] == lesson.id("sphere")).count() > 1000);
}

#[test]
fn a_shadow_map_has_acne_without_its_bias_and_with_it_matches_shadow_volumes() {
    let mut lesson = Lesson::open("19-shadow-map");
    let (acne, cured) = (lesson.without(Mechanism::DepthBias), lesson.whole());
    lesson.scene = with_techniques("19-shadow-map", &[("shadow_map =", "volume_shadow =")]);
    let exact = lesson.whole();
    let [acne, cured] = [acne, cured].map(|frame| unlike(&frame, &exact));
    assert!(acne > 10_000 && cured < 1000, "{acne} and {cured} pixels");
}
