//! Lines, against edges that the tests project for themselves.

use std::sync::Arc;

use glam::{DVec2, DVec3};
use serde_json::{Value, json};
use zstencil::model::{MeshData, PrimitiveData};
use zstencil::plan::DepthMode;
use zstencil::scene::Description;
use zstencil::{Frame, Mechanism, Options, Size};

use crate::kit::{self, BLUE, GREEN, RED, WHITE, around, count, describe, draw, judge, label};
use crate::rays::Rays;
use crate::support::{renderer, small, snapping};

pub const EYE: [f64; 3] = [1.3, 1.0, 2.2];

pub fn seen_from(eye: [f64; 3], objects: Value) -> Description {
    describe(
        json!({ "background": "#ffffff", "camera": { "eye": eye, "target": [0, 0, 0] }, "object": objects }),
    )
}

/// Where a camera with the default lens, looking at the origin, sees a point.
fn project(eye: [f64; 3], size: Size, point: DVec3) -> DVec2 {
    let (forward, offset) = (-DVec3::from(eye).normalize(), point - DVec3::from(eye));
    let right = forward.cross(DVec3::Y).normalize();
    let focal = size.extent().y / 2.0 / 22.5_f64.to_radians().tan();
    let sideways = DVec2::new(offset.dot(right), offset.dot(forward.cross(right)));
    size.extent() / 2.0 + sideways * focal / offset.dot(forward)
}

/// A line in the image.
#[derive(Clone, Copy, Debug)]
struct Stroke([DVec2; 2]);

impl Stroke {
    fn distance(self, point: DVec2) -> f64 {
        let [a, b] = self.0;
        point.distance(a.lerp(b, ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0)))
    }

    /// The share of its length, less `ends` at each end, that has this colour within `reach`.
    fn inked(self, frame: &Frame, color: [u8; 4], reach: f64, ends: f64) -> f64 {
        let along = (0..=200).map(|step| ends + (1.0 - 2.0 * ends) * f64::from(step) / 200.0);
        let inked = along.filter(|&share| {
            let pixel = self.0[0].lerp(self.0[1], share).as_uvec2();
            around(frame.size, frame.index(pixel.x, pixel.y), reach)
                .any(|at| frame.color[at] == color)
        });
        inked.count() as f64 / 201.0
    }
}

/// The edges of the unit cube from [`EYE`], each with how many of its two faces look at the eye.
fn cube_edges(size: Size) -> Vec<(Stroke, usize)> {
    let signs = [[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]];
    let edge = |axis: usize, [u, v]: [f64; 2]| {
        let [along, first, second] = [0, 1, 2].map(|turn| DVec3::AXES[(axis + turn) % 3]);
        let ends = [-0.5, 0.5].map(|end| project(EYE, size, along * end + first * u + second * v));
        (Stroke(ends), count(&[u, v], 0.5))
    };
    (0..3).flat_map(|axis| signs.map(|signs| edge(axis, signs))).collect()
}

#[track_caller]
fn assert_ink_only_along(case: &str, frame: &Frame, strokes: &[Stroke], reach: f64) {
    judge(case, &frame.color, frame, |at| {
        let center = DVec2::from(kit::position(frame.size, at).map(f64::from)) + 0.5;
        let stray = frame.color[at] == RED && strokes.iter().all(|it| it.distance(center) > reach);
        stray.then(|| "ink far from any edge".to_owned())
    });
}

fn lined_cube(style: &str) -> Description {
    seen_from(
        EYE,
        json!([{ "model": "cube soup", "color": "#0000ff", "lines": { "style": style, "color": "#ff0000", "width": 2 } }]),
    )
}

/// Checks that the cube has solid ink along the edges with these numbers of visible faces, ink for a
/// share in `rest` along the others, and none elsewhere.
#[track_caller]
fn check_drawing(style: &str, solid: &[usize], rest: std::ops::RangeInclusive<f64>) {
    let mut renderer = renderer();
    for options in kit::settings(&renderer) {
        let (frame, case) = (draw(&mut renderer, &lined_cube(style), &options), label(&options));
        let edges = cube_edges(frame.size);
        for &(stroke, faces) in &edges {
            let (share, wanted) = match solid.contains(&faces) {
                true => (stroke.inked(&frame, RED, 0.0, 0.0), 1.0..=1.0),
                false => (stroke.inked(&frame, RED, 0.0, 0.1), rest.clone()),
            };
            assert!(
                wanted.contains(&share),
                "{case}: {share} of {stroke:?}, with {faces} faces in view"
            );
        }
        assert_ink_only_along(
            &case,
            &frame,
            &edges.iter().map(|edge| edge.0).collect::<Vec<_>>(),
            1.1,
        );
        assert_eq!(count(&frame.color, RED) + count(&frame.color, WHITE), frame.color.len());
    }
}

// Where a line is not drawn, others still cross its path.
const CROSSED: f64 = 0.12;

#[test]
fn a_hidden_line_drawing_has_the_visible_creases_and_no_diagonals() {
    check_drawing("hidden", &[1, 2], 0.0..=CROSSED);
}

#[test]
fn a_dashed_drawing_dashes_the_hidden_edges() {
    check_drawing("dashed", &[1, 2], 0.25..=0.8);
}

#[test]
fn a_silhouette_drawing_has_no_creases() {
    check_drawing("silhouette", &[1], 0.0..=CROSSED);
}

#[test]
fn a_haloed_line_has_a_gap_only_where_it_passes_behind_another() {
    let mut renderer = renderer();
    for options in kit::settings(&renderer) {
        let options = Options { size: Size::new(320, 240), ..options };
        let frame = draw(&mut renderer, &lined_cube("haloed"), &options);
        let shares = |faces: &[usize]| -> Vec<f64> {
            let edges = cube_edges(frame.size).into_iter().filter(|edge| faces.contains(&edge.1));
            edges.map(|(stroke, _)| stroke.inked(&frame, RED, 0.0, 0.0)).collect()
        };
        let (case, behind) = (label(&options), shares(&[0]));
        assert_eq!(shares(&[1, 2]), [1.0; 9], "{case}");
        assert!(behind.iter().all(|&share| share > 0.7), "{case}: {behind:?}");
        assert_eq!(behind.iter().filter(|&&share| share < 0.97).count(), 2, "{case}: {behind:?}");
    }
}

/// A wireframe square seen this far from head-on, and its four sides.
fn wireframe(degrees: f64, others: &[Value]) -> (Description, Vec<Stroke>) {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let eye = [0.6 * sin, 2.0 * cos, 2.0 * sin];
    let square = json!({ "shape": "quad", "color": "#0000ff", "lines": { "style": "wireframe", "color": "#ff0000" } });
    let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
        .map(|(x, z)| project(eye, small().size, DVec3::new(x, 0.0, z)));
    let strokes =
        [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)].map(|(a, b)| Stroke([corners[a], corners[b]]));
    (seen_from(eye, json!([&[square], others].concat())), strokes.to_vec())
}

#[test]
fn a_wireframe_is_unbroken_at_any_angle() {
    let mut renderer = renderer();
    for degrees in [1.0, 30.0, 60.0, 85.0] {
        let (scene, strokes) = wireframe(degrees, &[]);
        for options in kit::settings(&renderer) {
            let (frame, case) = (
                draw(&mut renderer, &scene, &options),
                format!("{degrees} degrees, {}", label(&options)),
            );
            judge(&case, &frame.color, &frame, |at| {
                let center = DVec2::from(kit::position(frame.size, at).map(f64::from)) + 0.5;
                let on_edge = strokes.iter().any(|stroke| stroke.distance(center) < 0.45);
                (on_edge && frame.color[at] != RED).then(|| "a hole in a line".to_owned())
            });
            assert_ink_only_along(&case, &frame, &strokes, 0.55);
            assert!(count(&frame.color, BLUE) > 50);
        }
    }
}

#[test]
fn a_dense_wireframe_is_painted_on_its_faces_just_where_its_edges_are() {
    const CELLS: u32 = 66;
    let point = |x: u32, z: u32| DVec3::new(x.into(), 33.0, z.into()) / f64::from(CELLS) - 0.5;
    let vertex = |x: u32, z: u32| x * (CELLS + 1) + z;
    let cell =
        |(x, z)| [[(x, z), (x, z + 1), (x + 1, z + 1)], [(x, z), (x + 1, z + 1), (x + 1, z)]];
    let pairs = |count| (0..count).flat_map(move |x| (0..count).map(move |z| (x, z)));
    let triangles = pairs(CELLS).flat_map(cell).map(|it| it.map(|(x, z)| vertex(x, z))).collect();
    let grid = MeshData {
        positions: pairs(CELLS + 1).map(|(x, z)| point(x, z).as_vec3()).collect(),
        primitives: vec![PrimitiveData { triangles, ..Default::default() }],
        ..Default::default()
    };
    let (mut renderer, options) = (renderer(), Options { size: Size::new(640, 480), ..small() });
    // The last eye looks at the back of the faces.
    for eye in [[0.01, 1.2, 0.1], [0.4, 0.7, 1.0], [0.3, -0.9, 0.6]] {
        let lines = json!({ "style": "wireframe", "color": "#ff0000" });
        let mut scene =
            seen_from(eye, json!([{ "color": "#0000ff", "unlit": true, "lines": lines }]));
        scene.objects[0].geometry = Some(Arc::new(grid.clone().into()));
        let built = kit::build(&scene);
        let plan = renderer.plan(&built, built.camera(), &options).unwrap();
        assert!(plan.passes().iter().any(|pass| pass.wire == Some(1.0)));

        let through = |at: u32| {
            let rest = CELLS - at;
            [
                [(at, 0), (at, CELLS)],
                [(0, at), (CELLS, at)],
                [(at, 0), (CELLS, rest)],
                [(0, at), (rest, CELLS)],
            ]
        };
        let stroke = |ends: [(u32, u32); 2]| {
            Stroke(ends.map(|(x, z)| project(eye, options.size, point(x, z))))
        };
        let strokes =
            Vec::from_iter((0..=CELLS).flat_map(through).filter(|[a, b]| a != b).map(stroke));
        let (frame, slack) = (draw(&mut renderer, &scene, &options), snapping(2.0, 0.05));
        judge(&format!("{eye:?}"), &frame.color, &frame, |at| {
            let center = DVec2::from(kit::position(frame.size, at).map(f64::from)) + 0.5;
            let distance = strokes.iter().map(|it| it.distance(center)).fold(f64::MAX, f64::min);
            let is_wrong =
                (distance - 0.5).abs() > slack && (distance < 0.5) != (frame.color[at] == RED);
            is_wrong.then(|| format!("{:?} at {distance} from an edge", frame.color[at]))
        });
        assert!(count(&frame.color, BLUE) > 10_000);

        // With MSAA, a line's edge leaves some of a pixel's samples blue.
        for depth_mode in DepthMode::ALL.map(Some) {
            let smooth =
                draw(&mut renderer, &scene, &Options { msaa: 4, depth_mode, ..options.clone() });
            let mixed =
                smooth.color.iter().filter(|[r, g, b, _]| *r > 0 && *g == 0 && *b > 0).count();
            assert!(mixed > count(&frame.color, RED) / 2, "{mixed} are mixed in {depth_mode:?}");
        }
    }
}

#[test]
fn a_wireframe_stays_behind_a_thin_blocker_at_any_angle() {
    let mut renderer = renderer();
    let blocker = json!({ "shape": "quad", "scale": [0.6, 1, 1.4], "position": [0.4, 0.02, 0], "color": "#00ff00" });
    for degrees in [1.0, 45.0, 85.0] {
        let (scene, _) = wireframe(degrees, std::slice::from_ref(&blocker));
        let ids: Vec<_> =
            Rays::new(&scene, small().size).picture().iter().map(|sight| sight.id).collect();
        for options in kit::settings(&renderer) {
            let frame = draw(&mut renderer, &scene, &options);
            judge(&format!("{degrees} degrees, {}", label(&options)), &frame.color, &frame, |at| {
                let covered = around(frame.size, at, 1.5).all(|near| ids[near] == 2);
                (covered && frame.color[at] != GREEN).then(|| "a line shows through".to_owned())
            });
            assert!(count(&frame.color, RED) > 30 && count(&frame.color, GREEN) > 30);
        }
    }
}

#[test]
fn without_depth_bias_a_wireframe_breaks_up() {
    let (mut renderer, (scene, strokes)) = (renderer(), wireframe(50.0, &[]));
    let frame =
        draw(&mut renderer, &scene, &Options { without: vec![Mechanism::DepthBias], ..small() });
    let whole = draw(&mut renderer, &scene, &small());
    let [broken, whole] = [frame, whole].map(|frame| strokes[4].inked(&frame, RED, 0.0, 0.1));
    assert!((0.1 * whole..0.8 * whole).contains(&broken), "{broken} against {whole}");
}

#[test]
fn lines_and_outlines_change_colour_only() {
    let mut renderer = renderer();
    for style in ["wireframe", "hidden", "dashed", "haloed", "silhouette"] {
        let mut scene = lined_cube(style);
        scene.objects[0].outline = Some(Default::default());
        let lined = draw(&mut renderer, &scene, &small());
        (scene.objects[0].lines, scene.objects[0].outline) = (None, None);
        let plain = draw(&mut renderer, &scene, &small());
        assert!(lined.ids == plain.ids && lined.color != plain.color, "{style}");
        assert!(
            lined.depth.iter().zip(&plain.depth).all(|(a, b)| (a - b).abs() <= 1e-5 * b),
            "{style}"
        );
    }
}

#[test]
fn a_grid_is_drawn_whole_on_a_floor_and_hidden_by_what_stands_on_it() {
    let scene = seen_from(
        EYE,
        json!([
            { "shape": "grid", "scale": 1.5, "color": "#ff0000" },
            { "shape": "quad", "scale": 3, "color": "#0000ff" },
            { "shape": "box", "scale": 0.4, "position": [0, 0.3, 0], "color": "#00ff00" },
        ]),
    );
    let mut alone = scene.clone();
    alone.objects.truncate(1);
    let mut renderer = renderer();
    for options in kit::settings(&renderer) {
        let [lines, frame] = [&alone, &scene].map(|scene| draw(&mut renderer, scene, &options));
        assert!(count(&lines.color, RED) > 500 && count(&frame.ids, 1) == 0);
        judge(&label(&options), &lines.color, &frame, |at| {
            let amid = |id| around(frame.size, at, 1.5).all(|near| frame.ids[near] == id);
            let inked = frame.color[at] == RED;
            ((amid(3) && inked) || (amid(2) && inked != (lines.color[at] == RED)))
                .then(|| format!("inked: {inked}"))
        });
    }
}

#[test]
fn a_line_that_runs_just_behind_a_silhouette_leaves_no_fringe() {
    let mut renderer = renderer();
    let plate = |z: f64, top: f64| json!({ "shape": "box", "scale": [3, 1, 0.01], "position": [0, top - 0.5, z], "rotation": [0, 0, 7] });
    // The far plate's top edge lies three quarters of a pixel inside the near one's.
    let (near, mut far) = (plate(1.0, 0.0), plate(-1.0, -0.015));
    far["lines"] = json!({ "style": "hidden", "color": "#ff0000" });
    let camera = json!({ "eye": [0, 0, 5], "target": [0, 0, 0], "height": 2.4 });
    let frame = draw(
        &mut renderer,
        &describe(json!({ "camera": camera, "object": [near, far] })),
        &small(),
    );
    let top_edge = frame.index(20, 0)..frame.index(0, 75);
    let is_inner = |at: &usize| (20..140).contains(&(at % 160));
    assert_eq!(
        top_edge.filter(is_inner).filter(|&at| frame.color[at] == [255, 0, 0, 255]).count(),
        0
    );
}
