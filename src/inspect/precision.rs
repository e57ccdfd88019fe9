//! How finely each depth format and mode orders surfaces, found by drawing pairs of them.
//!
//! Each pixel of one image holds one trial: a square, and then a second square a little nearer. The
//! second shows only if the device gives it a depth that is strictly nearer.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use serde::Serialize;

use crate::error::{Result, ensure};
use crate::geometry::Size;
use crate::model::{Model, Node};
use crate::options::{Options, Outputs};
use crate::plan::{DepthFormat, DepthMapping, DepthMode};
use crate::renderer::Renderer;
use crate::scene::{Camera, Description, Intrinsics, Object, Scene, Shape, UserPass};

/// The distances that are tried, in equal ratios from near to far.
const DISTANCES: u32 = 11;
/// The gaps that are tried at each, in equal ratios from a billionth of the distance.
const GAPS: u32 = 200;
/// Each gap is tried at this many places, since one may happen to straddle a step of the buffer.
const PLACES: u32 = 12;
const FOCAL: f64 = 256.0;

/// The measurements for one pair of near and far planes.
#[derive(Clone, Debug, Serialize)]
pub struct Precision {
    /// The device that was measured.
    pub device: String,
    /// The near plane.
    pub near: f64,
    /// The far plane.
    pub far: f64,
    /// For each format that the device has, each mode, and each distance.
    pub rows: Vec<PrecisionRow>,
    /// What to do, in one line.
    pub advice: String,
}

/// One measurement.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct PrecisionRow {
    /// The depth format.
    pub format: DepthFormat,
    /// The depth mode.
    pub mode: DepthMode,
    /// From the eye.
    pub distance: f64,
    /// The smallest gap between two surfaces there that the device always put in the right order.
    pub gap: f64,
    /// The gap that spans one step of the buffer, or of the `f32` that holds the distance.
    pub predicted: f64,
}

/// Where the trials stand.
#[derive(Clone, Copy)]
struct Trials {
    near: f64,
    far: f64,
}

impl Trials {
    fn distance(self, row: u32) -> f64 {
        self.near * (self.far / self.near).powf(f64::from(row) / f64::from(DISTANCES - 1))
    }

    fn gap(self, row: u32, column: u32) -> f64 {
        let (least, most) = (1e-9 * self.distance(row), 0.99 * (self.far - self.near));
        least * (most / least).powf(f64::from(column) / f64::from(GAPS - 1))
    }

    /// The nearer and the farther distance of a pair, both kept between the planes.
    fn pair(self, row: u32, column: u32, place: u32) -> [f64; 2] {
        let (gap, margin) = (self.gap(row, column), 1e-3 * (1.0 - self.near / self.far));
        let (first, last) = (self.near * (1.0 + margin), self.far * (1.0 - margin) - gap);
        // The pair moves by its gap, and a tiny gap across many steps of an `f32`.
        let reach = gap.max(0.37 * margin * self.distance(row));
        let shift = f64::from(place) / f64::from(PLACES) * reach;
        let nearer =
            ((self.distance(row).min(last) - reach).max(first) + shift).min(last.max(first));
        [nearer, nearer + gap]
    }

    /// The smallest gap that `works` in every place, as the next few larger ones do too.
    fn smallest(self, row: u32, works: impl Fn(u32, u32) -> bool) -> f64 {
        let everywhere = |column| (0..PLACES).all(|place| works(column, place));
        let column = (0..GAPS).find(|&first| (first..GAPS).take(8).all(everywhere));
        column.map_or(self.far - self.near, |column| self.gap(row, column))
    }

    fn scene(self) -> Result<Scene> {
        let squares = |name: &str, side: usize| {
            let cells = (0..DISTANCES * PLACES).flat_map(|y| (0..GAPS).map(move |x| (x, y)));
            let node = |(x, y)| {
                let distance = self.pair(y / PLACES, x, y % PLACES)[side];
                let pixel = distance / FOCAL;
                let center = DVec3::new(f64::from(x) * pixel, -f64::from(y) * pixel, -distance);
                let model_from_mesh = DAffine3::from_cols(
                    DVec3::X * pixel,
                    DVec3::Z * pixel,
                    DVec3::NEG_Y * pixel,
                    center,
                );
                Node { name: String::new(), mesh: 0, model_from_mesh }
            };
            let model =
                Model { nodes: cells.map(node).collect(), ..Model::from(Shape::Quad.mesh()) };
            Object {
                name: Some(name.to_owned()),
                geometry: Some(Arc::new(model)),
                ..Object::default()
            }
        };
        Scene::new(Description {
            camera: Camera {
                intrinsics: Some(Intrinsics { fx: FOCAL, fy: FOCAL, cx: 0.0, cy: 0.0 }),
                near: Some(self.near),
                far: Some(self.far),
                ..Camera::looking_at(DVec3::ZERO, DVec3::NEG_Z)
            },
            objects: vec![squares("farther", 1), squares("nearer", 0)],
            passes: vec![UserPass {
                name: "pairs".into(),
                draw: vec!["farther".into(), "nearer".into()],
                ..UserPass::default()
            }],
            ..Description::default()
        })
    }
}

/// The distance from a value to the next `f32` above it.
fn ulp(value: f64) -> f64 {
    f64::from((value as f32).next_up() - value as f32)
}

/// Measures every depth format that the device has, in every mode.
pub fn precision(renderer: &mut Renderer, near: f64, far: f64) -> Result<Precision> {
    ensure!(
        near >= 1e-9 && far >= 1.001 * near && far <= 1e12,
        BadInput,
        "near and far must lie between 1e-9 and 1e12, with far beyond near"
    );
    let (trials, mut rows) = (Trials { near, far }, Vec::new());
    let (scene, formats) = (trials.scene()?, renderer.adapter().formats.clone());
    for (format, mode) in
        formats.into_iter().flat_map(|format| DepthMode::ALL.map(|mode| (format, mode)))
    {
        let options = Options {
            size: Size::new(GAPS, DISTANCES * PLACES),
            depth_format: Some(format),
            depth_mode: Some(mode),
            outputs: Outputs { ids: true, ..Outputs::NONE },
            ..Options::default()
        };
        let frame = renderer.render(&scene, &options)?;
        let mapping = DepthMapping { mode, near, far, perspective: true, bits: None };
        let steps = format.fixed_bits().map(|bits| f64::from((1_u32 << bits) - 1));
        rows.extend((0..DISTANCES).map(|row| PrecisionRow {
            format,
            mode,
            distance: trials.distance(row),
            gap: trials.smallest(row, |column, place| {
                frame.ids[frame.index(column, row * PLACES + place)] == 2
            }),
            predicted: trials.smallest(row, |column, place| {
                let [a, b] = trials.pair(row, column, place);
                let [first, second] = [a, b].map(|distance| mapping.depth(distance));
                b - a >= ulp(a)
                    && (second - first).abs() >= ulp(first)
                    && steps.is_none_or(|steps| (first * steps).round() != (second * steps).round())
            }),
        }));
    }
    Ok(Precision {
        device: renderer.adapter().name.clone(),
        near,
        far,
        advice: advice(&rows),
        rows,
    })
}

fn advice(rows: &[PrecisionRow]) -> String {
    let worst = |series: &[PrecisionRow]| {
        series.iter().map(|row| row.gap / row.distance).fold(0.0, f64::max)
    };
    let usable = rows
        .chunks(DISTANCES as usize)
        .filter(|series| series[0].mode != DepthMode::Linear && series[0].format.has_stencil());
    usable.min_by(|a, b| worst(a).total_cmp(&worst(b))).map_or(String::new(), |best| {
        format!(
            "Use {} {}, which orders surfaces {:.0e} of their distance apart; with anything else, move the near plane out.",
            best[0].format,
            best[0].mode,
            worst(best)
        )
    })
}

impl Precision {
    /// The rows of each format and mode.
    pub fn series(&self) -> impl Iterator<Item = &[PrecisionRow]> {
        self.rows.chunks(DISTANCES as usize)
    }
}
