//! A drawing's paths, against the pixels of the same frame.

use glam::Vec2;
use serde_json::json;
use zstencil::drawing::{Drawing, Kind};
use zstencil::{Options, Size};

use crate::edges::{EYE, seen_from};
use crate::kit::{self, RED, around, build, position};
use crate::random::Dice;
use crate::support::{renderer, small};

/// Points about half a pixel apart, along the paths of these kinds.
fn points(drawing: &Drawing, kinds: &[Kind]) -> Vec<Vec2> {
    let layers = drawing.layers.iter().filter(|layer| kinds.contains(&layer.kind));
    let along = |ends: &[Vec2]| {
        let (a, b, steps) = (ends[0], ends[1], (2.0 * ends[0].distance(ends[1])).ceil());
        (0..=steps as u32).map(move |step| a.lerp(b, step as f32 / steps))
    };
    layers
        .flat_map(|layer| &layer.paths)
        .flat_map(|path| path.points.windows(2).flat_map(along))
        .collect()
}

#[test]
fn the_strokes_are_the_lines_of_the_picture_and_no_others() {
    let (mut renderer, size) = (renderer(), Size::new(320, 240));
    let options = Options { size, ..small() };
    for (seed, style) in
        (0..10).zip(["hidden", "dashed", "haloed", "silhouette", "shaded"].iter().cycle())
    {
        let dice = &mut Dice::new(seed);
        let mut objects = [dice.solid(), dice.solid(), dice.solid()];
        objects[0]["section"] =
            json!({ "point": objects[0]["position"], "normal": [0.3, 0.4, 1], "cap": "#00ff00" });
        objects[..2]
            .iter_mut()
            .for_each(|it| it["lines"] = json!({ "style": style, "color": "#ff0000" }));
        let scene = build(&kit::describe(json!({ "object": objects })));
        let frame = renderer.render(&scene, &options).unwrap();
        let drawing = renderer.drawing(&scene, scene.camera(), &options).unwrap();

        let pixel = |point: &Vec2| frame.index(point.x as u32, point.y as u32);
        let solid = points(&drawing, &[Kind::VisibleLines, Kind::CapOutlines]);
        let dashed = points(&drawing, &[Kind::HiddenLines]);
        assert_eq!(dashed.is_empty(), *style != "dashed");
        let lacks_ink = |points: &[Vec2], reach| {
            points
                .iter()
                .filter(|it| !around(size, pixel(it), reach).any(|at| frame.color[at] == RED))
                .count()
        };
        // The picture's own pixels decide a little more coarsely, where a line passes behind something.
        assert!(
            lacks_ink(&solid, 1.5) <= solid.len() / 200
                && lacks_ink(&dashed, 4.0) <= dashed.len() / 50,
            "seed {seed}"
        );
        let mut is_stroked = vec![false; size.pixels()];
        solid
            .iter()
            .chain(&dashed)
            .flat_map(|it| around(size, pixel(it), 2.0))
            .for_each(|at| is_stroked[at] = true);
        let missed =
            (0..size.pixels()).filter(|&at| frame.color[at] == RED && !is_stroked[at]).count();
        assert!(
            solid.len() > 300 && missed <= kit::count(&frame.color, RED) / 100,
            "seed {seed}: {missed} pixels"
        );
        assert!(!drawing.picture.unwrap().color.contains(&RED));
    }
}

#[test]
fn a_cube_is_a_few_long_paths_with_no_picture() {
    let scene =
        build(&seen_from(EYE, json!([{ "model": "cube soup", "lines": { "style": "dashed" } }])));
    let drawing = renderer().drawing(&scene, scene.camera(), &small()).unwrap();
    let kinds = Vec::from_iter(drawing.layers.iter().map(|layer| layer.kind));
    assert!(drawing.picture.is_none() && kinds == [Kind::HiddenLines, Kind::VisibleLines]);
    let [hidden, visible] = [0, 1].map(|layer| &drawing.layers[layer].paths);
    let segments = |paths: &[zstencil::drawing::Path]| {
        paths.iter().map(|path| path.points.len() - 1).sum::<usize>()
    };
    assert_eq!([segments(hidden), segments(visible)], [3, 9]);
    assert!(visible.len() <= 3);
}

#[test]
fn the_hatching_lies_on_the_stripes_of_the_picture_and_the_fill_has_the_area_of_the_cap() {
    let section = json!([{ "point": [0, 0, 0], "normal": [0, 1, 0] }, { "point": [0, 0, -0.1], "normal": [0, 0, 1] }]);
    let tube = json!({ "model": "tube", "scale": 1.5, "color": "#ff0000", "section": section, "lines": { "style": "hidden", "width": 0.01 } });
    let (mut renderer, scene) = (renderer(), build(&seen_from(EYE, json!([tube]))));
    let frame = renderer.render(&scene, &small()).unwrap();
    let drawing = renderer.drawing(&scene, scene.camera(), &small()).unwrap();
    let is_stripe = |at: usize| (30..100).contains(&frame.color[at][0]);
    let strokes = points(&drawing, &[Kind::Hatching]);
    let stripes: Vec<_> = (0..frame.size.pixels()).filter(|&at| is_stripe(at)).collect();
    let center = |at| Vec2::from(position(frame.size, at).map(|it| it as f32 + 0.5));
    let on_stroke = stripes
        .iter()
        .filter(|&&at| strokes.iter().any(|it| it.distance(center(at)) < 0.3))
        .count();
    assert!(
        stripes.len() > 100 && on_stroke >= stripes.len() * 95 / 100,
        "{on_stroke} of {}",
        stripes.len()
    );

    let loops = drawing
        .layers
        .iter()
        .filter(|layer| layer.kind == Kind::Caps)
        .flat_map(|layer| &layer.paths);
    let area: f32 = loops
        .map(|path| path.points.windows(2).map(|it| it[0].perp_dot(it[1])).sum::<f32>().abs() / 2.0)
        .sum();
    let pixels = frame.color.iter().filter(|color| color[0] > color[1]).count() as f32;
    assert!((area / pixels - 1.0).abs() < 0.03, "{area} and {pixels}");
}
