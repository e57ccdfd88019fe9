//! The visible parts of each cap, traced and hatched.

use glam::{IVec2, Vec2, Vec4};

use super::paths::{joined, simplified};
use super::probe::Probe;
use super::{Kind, Layer, Path};
use crate::geometry::{Rect, Rgba};
use crate::plan::Hatch;

/// `fills` says whether the caps themselves are wanted as paths, and not only their hatching.
pub fn layers(probe: &Probe, fills: bool) -> Vec<Layer> {
    let mut all = Vec::new();
    if probe.caps.is_empty() {
        return all;
    }
    for (index, (cap, border)) in probe.caps.iter().zip(borders(probe)).enumerate() {
        let (data, area) = (
            cap.instances[0],
            border
                .iter()
                .map(|[corner, _]| Rect::new(corner.x as u32, corner.y as u32, 1, 1))
                .collect(),
        );
        let layer = |kind, color: Vec4, width, paths| Layer {
            kind,
            id: data.id,
            color: Rgba::from_linear(color),
            width,
            dashes: None,
            paths,
        };
        if fills {
            let side = |ends: &[IVec2; 2]| Path {
                points: ends.map(|it| it.as_vec2() / probe.scale as f32).into(),
                dash_offset: 0.0,
            };
            // The staircase of the probe's pixels becomes a straight line.
            let straightened = |path| simplified(path, 1.2 / probe.scale as f32);
            let loops = joined(border.iter().map(side).collect()).into_iter().map(straightened);
            all.push(layer(
                Kind::Caps,
                data.color,
                0.0,
                loops.filter(|it| it.points.len() > 3).collect(),
            ));
        }
        if cap.material.hatched {
            // A stripe's width is measured along a row, and a stroke's across itself.
            let (shade, width) =
                (Vec4::splat(Hatch::SHADE).with_w(1.0), Hatch::width(probe.size) / 2_f32.sqrt());
            all.push(layer(
                Kind::Hatching,
                data.color * shade,
                width,
                stripes(probe, index + 1, area, data.hatch_period),
            ));
        }
    }
    all
}

/// For each cap, the sides of the probe's pixels that part it from something else.
fn borders(probe: &Probe) -> Vec<Vec<[IVec2; 2]>> {
    let (mut borders, area) = (vec![Vec::new(); probe.caps.len() + 1], probe.area);
    for y in area.top as i32..=area.bottom as i32 {
        for x in area.left as i32..=area.right as i32 {
            let (here, corner) = (probe.cap_at(x, y), IVec2::new(x, y));
            for (other, along) in
                [(probe.cap_at(x - 1, y), IVec2::Y), (probe.cap_at(x, y - 1), IVec2::X)]
            {
                if other != here {
                    [here, other]
                        .into_iter()
                        .for_each(|cap| borders[cap].push([corner, corner + along]));
                }
            }
        }
    }
    borders.split_off(1)
}

/// The stripes of `shaders/material.frag`, where the cap with this number shows within `area` of the probe. Along a
/// stripe, x + y or x - y is a multiple of the period.
fn stripes(probe: &Probe, number: usize, area: Rect, period: f32) -> Vec<Path> {
    let (scale, lean, mut paths) = (probe.scale as f32, period.signum(), Vec::new());
    let [top, bottom] = [area.top, area.bottom].map(|y| lean * y as f32);
    let [first, last] = [area.left as f32 + top.min(bottom), area.right as f32 + top.max(bottom)]
        .map(|it| it / scale / period.abs());
    for stripe in first.floor() as i32..=last.ceil() as i32 {
        let at = |y: f32| Vec2::new(stripe as f32 * period.abs() * scale - lean * y, y);
        let shows =
            |y: &u32| probe.cap_at(at(*y as f32 + 0.5).x.floor() as i32, *y as i32) == number;
        let rows: Vec<_> = (area.top..area.bottom).filter(shows).collect();
        for run in rows.chunk_by(|a, b| a + 1 == *b).filter(|run| run.len() as f32 >= scale) {
            let ends = [run[0], run[run.len() - 1] + 1].map(|y| at(y as f32) / scale);
            paths.push(Path { points: ends.into(), dash_offset: 0.0 });
        }
    }
    paths
}
