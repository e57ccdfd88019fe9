//! An A-buffer. The device shades each fragment once, and appends it to a list. The host sorts the list by
//! depth, and the device blends it as one point for each fragment (a [`Dot`]),
//! with the same rounding that it would have in peeling.

use std::sync::Arc;

use rayon::prelude::*;

use super::{restated, surfaces, within};
use crate::error::{Result, ensure};
use crate::geometry::Rect;
use crate::gpu::lavapipe::TRIANGLES_PER_FLUSH;
use crate::plan::{Dot, Draws, Fragment, OcclusionQuery, Pass, Plan, Step};
use crate::tuning::cull::{self, Context};
use crate::tuning::pending::Pending;
use crate::tuning::pixels::Pixels;

/// The most fragments that are held at once. More are collected in strips.
const MOST_FRAGMENTS: usize = if cfg!(test) { 1 << 14 } else { 2 << 20 };
/// From this many pixels on, the depth buffer is read back, to drop the triangles that opaque surfaces hide.
const WORTH_READING_DEPTH: usize = 40_000;
/// The first list has room for this many in each sample.
const LIKELY_LAYERS: usize = 8;
/// Samples share a dot if their colours differ by at most this many steps of a 16-bit float, which is under half a level.
const ALIKE: u16 = 4;

/// Blends the surfaces of a `layer` in some pixels.
pub fn blend(
    context: &Context,
    layer: &[Step],
    pixels: &Pixels,
    pending: &mut Pending,
) -> Result<()> {
    let Some(surface) = surfaces(layer).next() else { return Ok(()) };
    collect(context, layer, pixels, pending, |fragments, pending| {
        for dots in dots(fragments).chunks(TRIANGLES_PER_FLUSH) {
            let draws = Draws::Dots(Arc::new(dots.to_vec()));
            pending.push(Pass { color: surface.color, ..pixels.helper(surface, draws) }.into());
        }
    })
}

/// Counts the layers for a frame that paints nothing. `LayerCount` expects the results of peeling's occlusion queries, so
/// the count is given in that form: the deepest layer holds something, and the next does not.
pub fn count_layers(
    context: &Context,
    layer: &[Step],
    area: Rect,
    pending: &mut Pending,
) -> Result<()> {
    let mut deepest = 0;
    collect(context, layer, &Pixels::all(area), pending, |fragments, _| {
        let layers =
            |sample: &[Fragment]| sample.chunk_by(|a, b| a.depth == b.depth).count() as u32;
        deepest = fragments.chunk_by(|a, b| a.place == b.place).map(layers).fold(deepest, u32::max);
    })?;
    let answers = [(deepest, 1), (deepest + 1, 0)];
    let answers = answers.map(|(layer, samples)| (OcclusionQuery::Layer(layer), samples));
    pending.submission.counted_earlier.extend(answers);
    Ok(())
}

/// Hands the sorted fragments of some pixels to `receive`: all at once, or strip by strip.
fn collect(
    context: &Context,
    layer: &[Step],
    pixels: &Pixels,
    pending: &mut Pending,
    mut receive: impl FnMut(&[Fragment], &mut Pending),
) -> Result<()> {
    let plan = &context.plan;
    let is_much = pixels.count() >= WORTH_READING_DEPTH;
    let pyramid = if is_much { pending.read_depth(pixels.area)? } else { pixels.pyramid() };
    let mut strips = vec![(pixels.area, pixels.count() * plan.samples as usize * LIKELY_LAYERS)];
    while let Some((strip, expected)) = strips.pop() {
        let collecting = |pass: Pass| Pass {
            collects: true,
            draws: cull::unhidden(context, &pass, Some(&pyramid)),
            ..pass
        };
        for step in restated(&within(layer, strip), context, collecting) {
            pending.push(step);
        }
        match pending.read_fragments(expected.next_power_of_two().min(MOST_FRAGMENTS))? {
            Ok(mut fragments) => {
                // Under MSAA, lavapipe lets a few samples past a scissor.
                let in_strip =
                    |it: &Fragment| strip.contains(Rect::new(it.pixel().x, it.pixel().y, 1, 1));
                fragments.retain(|it| in_strip(it) && pixels.has(it.pixel()));
                sort(&mut fragments, plan);
                receive(&fragments, pending);
            }
            Err(count) if count <= MOST_FRAGMENTS => strips.push((strip, count)),
            Err(count) => {
                ensure!(
                    strip.size().pixels() > 1,
                    BadInput,
                    "a pixel has {count} translucent fragments behind one another; make some of them opaque"
                );
                // Fragments are never spread evenly, so the strips are to be half full on average.
                let parts = split(strip, 2 * count.div_ceil(MOST_FRAGMENTS) as u32);
                strips.extend(parts.map(|part| (part, MOST_FRAGMENTS)));
            }
        }
    }
    Ok(())
}

/// A rectangle in at most this many strips, across its longer side.
fn split(area: Rect, count: u32) -> impl Iterator<Item = Rect> {
    let (width, height) = (area.size().width, area.size().height);
    let step = width.max(height).div_ceil(count);
    (0..width.max(height)).step_by(step as usize).map(move |start| match width > height {
        true => Rect::new(area.left + start, area.top, step, height).intersection(area),
        false => Rect::new(area.left, area.top + start, width, step).intersection(area),
    })
}

/// By pixel, by sample, and from far to near. Fragments at the same depth keep the order in which they were
/// drawn, as they do in peeling.
fn sort(fragments: &mut [Fragment], plan: &Plan) {
    // The bits of a float that is not negative sort as its value does.
    let flip = if plan.mapping.is_reversed() { 0 } else { u32::MAX };
    fragments.par_sort_by_key(|it| {
        u64::from(it.place) << 32 | u64::from(it.depth.max(0.0).to_bits() ^ flip)
    });
}

/// The dots that paint sorted fragments. A dot costs the same for any number of samples, so the samples of a pixel
/// share one where they can without changing the order in any of them.
fn dots(fragments: &[Fragment]) -> Vec<Dot> {
    let mut dots: Vec<Dot> = Vec::new();
    for pixel in fragments.chunk_by(|a, b| a.pixel() == b.pixel()) {
        let first = dots.len();
        for sample in pixel.chunk_by(|a, b| a.place == b.place) {
            let (samples, mut next) = (1 << sample[0].sample(), first);
            for fragment in sample {
                let is_alike = |dot: &Dot| {
                    (0..4).all(|it| dot.color[it].abs_diff(fragment.color[it]) <= ALIKE)
                };
                // Looking only a few dots ahead keeps this linear.
                match dots[next..].iter().take(4).position(is_alike) {
                    Some(ahead) => {
                        next += ahead;
                        dots[next].samples |= samples;
                    }
                    None => {
                        let pixel = fragment.pixel().as_u16vec2().into();
                        dots.insert(next, Dot { pixel, samples, color: fragment.color });
                    }
                }
                next += 1;
            }
        }
    }
    dots
}
