//! The history of one pixel. The frame is drawn again, one object at a time and only around that
//! pixel. Occlusion queries tell whether each object covers the pixel, and whether it passed both
//! tests. Those that did not are drawn once more, to find which test stopped them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use ash::vk::CompareOp;
use glam::{DMat4, DVec4, Vec4Swizzles};
use serde::Serialize;

use crate::geometry::Rect;
use crate::gpu::Pixel;
use crate::plan::{
    Aspects, Clear, Color, Depth, Draws, MeshDraw, Pass, Placement, Plan, Ribbons, Segment,
    Stencil, Tally, Transfer,
};
use crate::scene::Rgba;
use crate::view::project;
use crate::{Renderer, Scene};

/// One object of one pass, at the pixel's centre.
#[derive(Clone, Debug, Serialize)]
pub struct Event {
    /// The pass's number, from 1.
    pub number: usize,
    /// The pass's name.
    pub pass: String,
    /// The object's name. Geometry that belongs to none is described in brackets.
    pub object: String,
    /// How far its best fragment got.
    pub outcome: Outcome,
    /// The stencil test, spelled out, if there was one.
    pub stencil_test: Option<String>,
    /// The depth test, spelled out, if it came to one.
    pub depth_test: Option<String>,
    /// The stencil buffer afterwards.
    pub stencil: u8,
    /// The depth buffer afterwards.
    pub depth: f32,
    /// That depth as a distance, or 0 for the far plane.
    pub distance: f32,
    /// The colour afterwards, as `#rrggbb`.
    pub color: String,
}

/// Which test stopped a fragment. The stencil test comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Outcome {
    Passed,
    StencilFailed,
    DepthFailed,
}

impl Renderer {
    /// All that touches a pixel when a plan of this scene runs, in order.
    pub fn history(&mut self, scene: &Scene, plan: &Plan, [x, y]: [u32; 2]) -> Result<Vec<Event>> {
        let size = plan.size;
        ensure!(
            x < size.width && y < size.height,
            "pixel {x},{y} is outside the image of {size}; they count from 0,0"
        );
        let mut measure = |passes| {
            let probe = Plan { passes, samples: 1, keep: Aspects::default(), ..plan.clone() };
            self.gpu.run(probe, |readback| {
                (
                    readback.tallies().map(|(_, count)| count > 0).collect::<Vec<_>>(),
                    readback.pixels(),
                )
            })
        };
        let (passes, suspects) = dissect(plan, [x, y]);
        let (counts, pixels) = measure(passes)?;
        let results = suspects.iter().zip(counts.as_chunks::<2>().0).zip(pixels.as_chunks::<2>().0);
        let results: Vec<_> = results.filter(|((_, [covers, _]), _)| *covers).collect();

        let in_doubt = |suspect: &Suspect, passed: bool| !passed && suspect.pass.stencil_enabled();
        let retrials =
            (results.iter().filter(|((suspect, [_, passed]), _)| in_doubt(suspect, *passed)))
                .map(|((suspect, _), [before, _])| stencil_alone(&suspect.pass, before.stencil));
        let mut passed_stencil = measure(retrials.collect())?.0.into_iter();

        let events = results.into_iter().map(|((suspect, &[_, passed]), [before, after])| {
            let (&Suspect { index, id, ref pass }, [r, g, b, _]) = (suspect, after.color);
            let outcome = match in_doubt(suspect, passed) && passed_stencil.next() == Some(false) {
                true => Outcome::StencilFailed,
                false if passed => Outcome::Passed,
                false => Outcome::DepthFailed,
            };
            let nameless = if matches!(pass.draws, Draws::Volume(_)) {
                "(shadow volumes)"
            } else {
                "(whole image)"
            };
            Event {
                number: index + 1,
                pass: pass.name.clone(),
                object: scene.name_of(id).unwrap_or(nameless).to_owned(),
                outcome,
                stencil_test: spell_stencil(pass, before, outcome),
                depth_test: spell_depth(pass, before, outcome),
                stencil: after.stencil,
                depth: after.depth,
                distance: plan.mapping.to_distance()(after.depth),
                color: Rgba([r, g, b, 255]).to_string(),
            }
        });
        Ok(events.collect())
    }
}

/// One object of one pass, which may cover the pixel.
struct Suspect {
    /// Of the plan's pass.
    index: usize,
    id: u32,
    /// It draws that object, at the pixel.
    pass: Pass,
}

/// A pass whose fragments all failed, replayed from the same stencil value so that those which
/// reached the depth test are counted. One fragment may have changed the stencil for the next.
fn stencil_alone(pass: &Pass, before: u8) -> Pass {
    let clear = Clear { stencil: Some(before), ..Clear::default() };
    let mut replay =
        Pass { clear, depth: Depth::OFF, peel: false, color: Color::OFF, ..pass.clone() };
    replay.change_stencil(|stencil| Stencil { pass_op: stencil.depth_fail_op, ..stencil });
    replay
}

/// The passes that measure the pixel. Each suspect has two queries, and two readings.
fn dissect(plan: &Plan, [x, y]: [u32; 2]) -> (Vec<Pass>, Vec<Suspect>) {
    let pixel = Rect::new(x, y, 1, 1);
    // Ribbons read the depth of pixels nearby, so those must be drawn too.
    let reach = plan
        .passes
        .iter()
        .map(|pass| if let Draws::Ribbons(it) = &pass.draws { it.width as u32 + 4 } else { 0 });
    let around = pixel.grown(reach.max().unwrap_or(0)).intersection(plan.size.rect());
    let row = Rect { left: around.left, right: around.right, ..pixel };
    let ring = [
        Rect { bottom: y, ..around },
        Rect { top: y + 1, ..around },
        Rect { right: x, ..row },
        Rect { left: x + 1, ..row },
    ];
    let read = vec![Transfer::ReadPixel([x, y])];

    let (mut passes, mut suspects) = (Vec::new(), Vec::new());
    for (index, whole) in plan.passes.iter().enumerate() {
        let scissor = whole.scissor.intersection(around);
        let idle = Pass {
            draws: Draws::NONE,
            before: Vec::new(),
            clear: Clear::default(),
            scissor,
            tally: None,
            ..whole.clone()
        };
        let before = whole.before.iter().map(|transfer| match *transfer {
            Transfer::Save(snapshot, _) => Transfer::Save(snapshot, around),
            Transfer::Restore(snapshot, _) => Transfer::Restore(snapshot, around),
            other => other,
        });
        passes.push(Pass { before: before.collect(), clear: whole.clear, ..idle.clone() });

        for (id, draws) in by_object(plan, whole, scissor).into_iter().filter(|it| !it.1.is_empty())
        {
            let real = Pass { draws, ..idle.clone() };
            let center = Pass {
                scissor: scissor.intersection(pixel),
                tally: Some(Tally::Samples),
                ..real.clone()
            };
            let covers = Pass {
                before: read.clone(),
                depth: Depth::OFF,
                peel: false,
                stencil: Stencil::OFF,
                stencil_back: None,
                color: Color::OFF,
                ..center.clone()
            };
            passes.extend([covers, center.clone(), Pass { before: read.clone(), ..idle.clone() }]);
            passes.extend(
                ring.map(|part| Pass { scissor: scissor.intersection(part), ..real.clone() }),
            );
            suspects.push(Suspect { index, id, pass: center });
        }
    }
    (passes, suspects)
}

/// A pass's draws that may reach `area`, gathered by id in the order they first appear.
fn by_object(plan: &Plan, pass: &Pass, area: Rect) -> Vec<(u32, Draws)> {
    let meshes = match &pass.draws {
        _ if area.is_empty() => return Vec::new(),
        Draws::Meshes(meshes) => meshes,
        Draws::Ribbons(ribbons) => {
            let near = |[a, b]: &&Segment| {
                let (min, max) = (a.min(*b) - ribbons.width, a.max(*b) + ribbons.width);
                !Rect::covering(min.xy().as_dvec2(), max.xy().as_dvec2())
                    .intersection(area)
                    .is_empty()
            };
            let segments = Arc::new(ribbons.segments.iter().filter(near).copied().collect());
            return vec![(ribbons.id, Draws::Ribbons(Ribbons { segments, ..ribbons.clone() }))];
        }
        _ => return vec![(0, pass.draws.clone())],
    };
    let half = plan.size.extent() / 2.0;
    let pixel_from_clip = DMat4::from_cols(
        DVec4::X * half.x,
        DVec4::Y * half.y,
        DVec4::Z,
        DVec4::new(half.x, half.y, 0.0, 1.0),
    );
    let pixel_from_eye = pixel_from_clip * pass.transform.clip_from_eye.as_dmat4();

    let mut objects: Vec<(u32, Vec<MeshDraw>)> = Vec::new();
    for draw in meshes {
        let reaches = |placement: &&Placement| {
            let (rect, _) =
                project(draw.mesh.bounds(), &(pixel_from_eye * placement.matrix().as_dmat4()));
            !rect.grown(1).intersection(area).is_empty()
        };
        for &placement in draw.placements.iter().filter(reaches) {
            let single = MeshDraw { placements: [placement].into(), ..draw.clone() };
            match objects.iter_mut().find(|(id, _)| *id == placement.id) {
                Some((_, draws)) => draws.push(single),
                None => objects.push((placement.id, vec![single])),
            }
        }
    }
    objects.into_iter().map(|(id, draws)| (id, Draws::Meshes(draws))).collect()
}

/// Such as `ref 1 & 0xff EQUAL stored 0 & 0xff: failed, KEEP`.
fn spell_stencil(pass: &Pass, before: &Pixel, outcome: Outcome) -> Option<String> {
    let spell = |stencil: Stencil| {
        let (verdict, op) = match (stencil.passes(before.stencil), outcome) {
            (false, _) => ("failed", stencil.fail_op),
            (true, Outcome::DepthFailed) => ("passed", stencil.depth_fail_op),
            (true, _) => ("passed", stencil.pass_op),
        };
        let Stencil { reference, compare_mask: mask, compare_op, .. } = stencil;
        format!(
            "ref {reference} & {mask:#04x} {compare_op:?} stored {} & {mask:#04x}: {verdict}, {op:?}",
            before.stencil
        )
    };
    pass.stencil_enabled().then(|| match pass.stencil_back {
        Some(back) => format!("front faces: {}; back faces: {}", spell(pass.stencil), spell(back)),
        None => spell(pass.stencil),
    })
}

fn spell_depth(pass: &Pass, before: &Pixel, outcome: Outcome) -> Option<String> {
    let (op, verdict) =
        (pass.depth.compare_op, if outcome == Outcome::Passed { "passed" } else { "failed" });
    let peel = if pass.peel { ", and nearer than the last layer" } else { "" };
    (op != CompareOp::ALWAYS && outcome != Outcome::StencilFailed)
        .then(|| format!("fragment {op:?} stored {}{peel}: {verdict}", before.depth))
}
