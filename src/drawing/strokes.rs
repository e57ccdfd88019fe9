//! The parts of each line that the probe shows, as paths.

use std::collections::BTreeMap;

use glam::Vec2;

use super::paths::{joined, simplified};
use super::probe::{Probe, ProbedLines};
use super::{Kind, Layer, Path};
use crate::geometry::Rgba;
use crate::plan::{Chain, Paint, RibbonForm, Ribbons};

/// A gap in a line is closed, and a piece of one is dropped, if it is shorter than this many pixels.
const SHORTEST: f32 = 1.2;
/// How far a path may stray from its line, in pixels.
const TOLERANCE: f32 = 0.05;

pub fn layers(probe: &Probe) -> Vec<Layer> {
    probe.lines.iter().flat_map(|lines| of_pass(probe, lines)).collect()
}

/// One layer, or for lines with colours of their own, one for each colour.
fn of_pass(probe: &Probe, ProbedLines { ribbons, paint, chains }: &ProbedLines) -> Vec<Layer> {
    let (id, width, dash) = (ribbons.id, ribbons.width, ribbons.dash());
    let kind = match ribbons.form {
        _ if dash > 0.0 => Kind::HiddenLines,
        RibbonForm::Strokes { outline_caps: true, .. } => Kind::CapOutlines,
        _ => Kind::VisibleLines,
    };
    let mut by_color = BTreeMap::<_, Vec<Path>>::new();
    for (chain, number) in chains {
        let color = if let Paint::Flat(color) = *paint {
            Rgba::from_linear(color).0
        } else {
            chain.0[0][0].color_or_joint
        };
        by_color.entry(color).or_default().extend(shown_parts(probe, chain, *number));
    }
    let layer = |(color, paths): (_, Vec<Path>)| {
        // Dashes start anew at each corner, so only solid lines are joined there.
        let paths = if dash > 0.0 { paths } else { joined(paths) };
        let dashes = (dash > 0.0)
            .then_some([Ribbons::DASH_SHARE, 1.0 - Ribbons::DASH_SHARE].map(|share| share * dash));
        Layer {
            kind,
            id,
            color: Rgba(color),
            width,
            dashes,
            paths: paths.into_iter().map(|it| simplified(it, TOLERANCE)).collect(),
        }
    };
    by_color.into_iter().map(layer).collect()
}

/// A piece of a chain that is no longer than one of the probe's pixels.
struct Span {
    ends: [Vec2; 2],
    /// From the chain's start to its own.
    along: f32,
    /// `None` where another line covers it, so that the probe cannot tell.
    shows: Option<bool>,
}

fn shown_parts(probe: &Probe, chain: &Chain, number: u32) -> Vec<Path> {
    let (mut spans, mut along, is_dashed) = (Vec::new(), 0.0, number % 2 == 1);
    for [a, b] in chain.0.iter().map(|ends| ends.map(|end| end.pixel)) {
        let count = (a.distance(b) * probe.scale as f32).ceil();
        for index in 0..count as u32 {
            // `lerp` gives each end exactly, which lets `joined` find the paths that meet.
            let ends = [index, index + 1].map(|it| a.lerp(b, it as f32 / count));
            let found = probe.line_at(ends[0].midpoint(ends[1]));
            // A visible line would have covered a hidden one.
            let shows = match found {
                0 => Some(false),
                _ if found == number => Some(true),
                _ if found % 2 == 1 && !is_dashed => Some(false),
                _ => None,
            };
            spans.push(Span { ends, along, shows });
            along += a.distance(b) / count;
        }
    }
    // Dashes that run under another line for long would only thicken it.
    settle(&mut spans, if is_dashed { 2.0 } else { f32::INFINITY });
    let length = |run: &[Span]| run[run.len() - 1].along - run[0].along;
    let total = spans.len();
    let runs = spans.chunk_by(|a, b| a.shows == b.shows);
    let path = |run: &[Span]| Path {
        points: run.iter().map(|step| step.ends[0]).chain([run[run.len() - 1].ends[1]]).collect(),
        dash_offset: chain.dash_offset() + run[0].along,
    };
    runs.filter(|run| run[0].shows == Some(true) && (length(run) >= SHORTEST || run.len() == total))
        .map(path)
        .collect()
}

/// Gives each step that cannot be told the verdict of the nearest that can within `reach`, and then closes short gaps. So a line that
/// passes behind an outline ends in the middle of that.
fn settle(spans: &mut [Span], reach: f32) {
    let known: Vec<_> = (0..spans.len()).filter(|&index| spans[index].shows.is_some()).collect();
    for index in 0..spans.len() {
        let after = known.partition_point(|&it| it < index);
        let neighbours = known[after.saturating_sub(1)..].iter().take(2);
        let nearest = neighbours.min_by_key(|it| it.abs_diff(index)).map(|&it| &spans[it]);
        let shows = nearest.is_some_and(|it| {
            it.shows == Some(true) && (it.along - spans[index].along).abs() <= reach
        });
        spans[index].shows = Some(shows);
    }
    let shown: Vec<_> =
        (0..spans.len()).filter(|&index| spans[index].shows == Some(true)).collect();
    for pair in shown.windows(2) {
        if spans[pair[1]].along - spans[pair[0]].along < SHORTEST {
            spans[pair[0]..pair[1]].iter_mut().for_each(|step| step.shows = Some(true));
        }
    }
}
