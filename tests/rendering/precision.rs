//! Known results about depth precision, measured on the device.

use glam::{DAffine3, DVec3};
use serde_json::json;
use zstencil::inspect::{self, Precision};
use zstencil::model::{Model, Node};
use zstencil::plan::{DepthFormat, DepthMode};
use zstencil::scene::Shape;
use zstencil::{Options, Outputs, Renderer, Size};

use crate::kit::{self, count, describe, draw};
use crate::support::renderer;

const NEAR: f64 = 0.1;
const FAR: f64 = 10_000.0;

/// Each of 10,000 pixels gets a surface and then its nearer neighbour. Returns how many of those lose.
fn unordered_neighbours(renderer: &mut Renderer, format: DepthFormat, mode: DepthMode) -> usize {
    let mut scene = describe(json!({
        "camera": { "eye": [0, 0, 0], "target": [0, 0, -1], "near": NEAR, "far": FAR,
            "intrinsics": { "fx": 128, "fy": 128, "cx": 0, "cy": 0 } },
        "object": [{ "name": "farther" }, { "name": "nearer" }],
        "pass": [{ "name": "pairs", "draw": ["farther", "nearer"] }],
    }));
    for (object, step) in scene.objects.iter_mut().zip([2, 1]) {
        let node = |at: u32| {
            let pixel = (NEAR + (FAR - NEAR) * f64::from(at + step) / 10_002.0) / 128.0;
            let center = DVec3::new(f64::from(at % 100), -f64::from(at / 100), -128.0);
            let upright = DAffine3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y, center);
            Node {
                name: String::new(),
                mesh: 0,
                model_from_mesh: DAffine3::from_scale(DVec3::splat(pixel)) * upright,
            }
        };
        let model = Model { nodes: (0..10_000).map(node).collect(), ..Shape::Quad.mesh().into() };
        object.geometry = Some(model.into());
    }
    let outputs = Outputs { ids: true, ..Outputs::NONE };
    let frame = draw(
        renderer,
        &scene,
        &Options { size: Size::new(100, 100), outputs, ..kit::setting(format, mode) },
    );
    10_000 - count(&frame.ids, 2)
}

/// Those of `wanted` that the device has. Vulkan promises at least one of each list used here.
fn offered(renderer: &Renderer, wanted: &[DepthFormat]) -> Vec<DepthFormat> {
    wanted.iter().copied().filter(|format| renderer.adapter().formats.contains(format)).collect()
}

#[test]
fn reversed_float_orders_ten_thousand_neighbours_where_24_bits_leave_three_quarters_equal() {
    let mut renderer = renderer();
    let formats = offered(&renderer, &[DepthFormat::D32s8, DepthFormat::D32, DepthFormat::D24s8]);
    assert!(!formats.is_empty());
    for format in formats {
        let [reversed, standard, linear] =
            DepthMode::ALL.map(|mode| unordered_neighbours(&mut renderer, format, mode));
        // A rasterizer that multiplies by 1/w rounds twice. Near a depth of 1 that noise parts some
        // equal pairs, half of them the right way, and leaves 61% unordered.
        let known = match format {
            DepthFormat::D24s8 => {
                (7300..8000).contains(&reversed) && (5800..8000).contains(&standard)
            }
            _ => reversed == 0 && standard > 4000,
        };
        assert!(known, "{format}: {reversed} reversed, {standard} standard");
        assert_eq!(linear, 0, "{format}");
    }
}

/// The gap at the measured distance nearest to this one, over that distance squared.
fn coarseness(precision: &Precision, format: DepthFormat, distance: f64) -> f64 {
    let rows =
        precision.rows.iter().filter(|row| (row.format, row.mode) == (format, DepthMode::Standard));
    let off = |other: f64| (other / distance).ln().abs();
    let row = rows.min_by(|a, b| off(a.distance).total_cmp(&off(b.distance))).unwrap();
    row.gap / row.distance.powi(2)
}

#[test]
fn a_near_plane_ten_times_closer_costs_a_standard_buffer_ten_times() {
    let mut renderer = renderer();
    let [roomy, tight] =
        [1.0, 0.1].map(|near| inspect::precision(&mut renderer, near, 1000.0).unwrap());
    for format in renderer.adapter().formats.clone() {
        let cost = coarseness(&tight, format, 60.0) / coarseness(&roomy, format, 60.0);
        assert!((5.0..20.0).contains(&cost), "{format}: {cost}");
    }
}

#[test]
fn measured_gaps_agree_with_the_predicted_ones() {
    let mut renderer = renderer();
    let precision = inspect::precision(&mut renderer, NEAR, FAR).unwrap();
    assert_eq!(precision.series().count(), 3 * renderer.adapter().formats.len());
    // The few roundings between a vertex and the buffer may each add a step.
    let astray: Vec<_> = precision
        .rows
        .iter()
        .filter(|row| !(0.25..5.0).contains(&(row.gap / row.predicted)))
        .collect();
    assert!(astray.is_empty(), "{astray:?}");

    // One step of 16 bits, by the textbook formula.
    let textbook = (FAR - NEAR) / (FAR * NEAR * 65_535.0);
    assert!((0.7..1.4).contains(&(coarseness(&precision, DepthFormat::D16, 30.0) / textbook)));
}

#[test]
fn an_imitated_buffer_holds_no_more_depths_than_its_bits_allow() {
    let mut renderer = renderer();
    let scene = describe(
        json!({ "depth": { "bits": 8 }, "camera": { "eye": [0, 0, 3], "target": [0, 0, 0], "near": 1, "far": 9 },
        "object": [{ "shape": "quad", "scale": 20, "rotation": [60, 20, 0] }] }),
    );
    for options in kit::settings(&renderer) {
        let depths = draw(&mut renderer, &scene, &options).depth.into_iter().map(f32::to_bits);
        let distinct = depths.collect::<std::collections::BTreeSet<_>>().len();
        assert!((30..=256).contains(&distinct), "{}: {distinct}", kit::label(&options));
    }
}
