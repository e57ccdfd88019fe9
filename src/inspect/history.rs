//! The history of one pixel. The frame is drawn again, one object at a time and only around that
//! pixel. Occlusion queries tell whether each object covers the pixel, and whether it passed both
//! tests. Those that did not are drawn once more, to find which test stopped them.

use std::sync::Arc;

use ash::vk::CompareOp;
use glam::{DMat4, DVec4};
use serde::Serialize;

use crate::error::{Result, ensure};
use crate::geometry::{Rect, Rgba, project};
use crate::gpu::{Aspects, Pixel, Submission};
use crate::plan::{Attachment, Ribbons, Role, Segment, Stencil, Step};
use crate::plan::{Clear, Color, Depth, Draws, InstanceData, MeshDraw, OcclusionQuery, Pass, Plan};
use crate::renderer::Renderer;
use crate::scene::Scene;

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

/// All that touches a pixel when a plan of this scene runs, in order.
pub fn history(
    renderer: &mut Renderer,
    scene: &Scene,
    plan: &Plan,
    [x, y]: [u32; 2],
) -> Result<Vec<Event>> {
    plan.validate()?;
    let size = plan.size;
    ensure!(
        x < size.width && y < size.height,
        BadInput,
        "pixel {x},{y} is outside the image of {size}; they count from 0,0"
    );
    // Runs some steps, and gives whether each query counted anything, and each reading of the pixel.
    let mut measure = |steps| -> Result<(Vec<bool>, Vec<Pixel>)> {
        let probe = Submission::picture(Plan { samples: 1, ..plan.with_steps(steps) });
        let readback = renderer.gpu.run(Submission { keep: Aspects::NONE, ..probe })?;
        Ok((readback.counts.iter().map(|&(_, count)| count > 0).collect(), readback.pixels()))
    };
    let (steps, suspects) = dissect(plan, [x, y]);
    let (counted, pixels) = measure(steps)?;
    let results = suspects.into_iter().zip(counted.as_chunks().0).zip(pixels.as_chunks().0);
    let trials: Vec<_> = results
        .filter(|((_, [covers, _]), _)| *covers)
        .map(|((suspect, &[_, passed]), &[before, after])| Trial { suspect, passed, before, after })
        .collect();

    let in_doubt = |trial: &Trial| !trial.passed && trial.suspect.pass.stencil_enabled();
    let retrials = trials.iter().filter(|it| in_doubt(it)).flat_map(stencil_alone);
    let mut passed_stencil = measure(retrials.collect())?.0.into_iter();
    let event = |trial: &Trial| {
        let outcome = match in_doubt(trial) && passed_stencil.next() == Some(false) {
            true => Outcome::StencilFailed,
            false if trial.passed => Outcome::Passed,
            false => Outcome::DepthFailed,
        };
        let Trial { suspect: Suspect { number, id, pass }, before, after, .. } = trial;
        let nameless = if matches!(pass.draws, Draws::Volume(_)) {
            "(shadow volumes)"
        } else {
            "(whole image)"
        };
        let [r, g, b, _] = after.color;
        Event {
            number: *number,
            pass: pass.name.clone(),
            object: scene.name_of(*id).unwrap_or(nameless).to_owned(),
            outcome,
            stencil_test: spell_stencil(pass, before, outcome),
            depth_test: spell_depth(pass, before, outcome),
            stencil: after.stencil,
            depth: after.depth,
            distance: plan.mapping.to_distance()(after.depth),
            color: Rgba([r, g, b, 255]).to_string(),
        }
    };
    Ok(trials.iter().map(event).collect())
}

/// One object of one pass, which may cover the pixel.
struct Suspect {
    /// Of the plan's pass, from 1.
    number: usize,
    id: u32,
    /// It draws that object, at the pixel.
    pass: Pass,
}

/// A suspect that does cover the pixel.
struct Trial {
    suspect: Suspect,
    /// Whether any of its fragments passed both tests.
    passed: bool,
    before: Pixel,
    after: Pixel,
}

/// A pass whose fragments all failed, replayed from the same stencil value with no depth test, so that
/// its query counts those which passed the stencil test.
fn stencil_alone(Trial { suspect: Suspect { pass, .. }, before, .. }: &Trial) -> [Step; 2] {
    let (name, area, stencil) = (pass.name.clone(), pass.scissor, Some(before.stencil));
    let clear = Clear { name, role: Role::Helper, area, color: None, depth: None, stencil };
    // Lines, outlines and shadows read images that this replay has not made, so a plain triangle stands in.
    let draws = match &pass.draws {
        Draws::Ribbons(_) | Draws::Dilated(_) => Draws::FAR,
        _ if pass.projector.is_some() => Draws::FAR,
        other => other.clone(),
    };
    let mut replay = Pass {
        draws,
        projector: None,
        depth: Depth::OFF,
        peel: false,
        color: Color::OFF,
        ..pass.clone()
    };
    // One fragment may have changed the stencil for the next, as it failed the depth test.
    replay.change_stencil(|stencil| Stencil { pass_op: stencil.depth_fail_op, ..stencil });
    [Step::Clear(clear), Step::Draw(replay)]
}

/// The steps that measure the pixel. Each suspect has two queries (whether it covers the pixel, and
/// whether it passes) and two readings of the pixel (before and after).
fn dissect(plan: &Plan, [x, y]: [u32; 2]) -> (Vec<Step>, Vec<Suspect>) {
    // Lines and outlines read the depth and stencil of the pixels nearby, so those must be drawn too.
    let reach = plan.passes().into_iter().map(|pass| match &pass.draws {
        Draws::Ribbons(ribbons) => ribbons.width as u32 + 4,
        Draws::Dilated(dilation) => dilation.radius as u32 + 1,
        _ => 0,
    });
    let pixel = Rect::new(x, y, 1, 1);
    let around = pixel.grown(reach.max().unwrap_or(0)).intersection(plan.size.rect());
    let row = Rect { left: around.left, right: around.right, ..pixel };
    let ring = [
        Rect { bottom: y, ..around },
        Rect { top: y + 1, ..around },
        Rect { right: x, ..row },
        Rect { left: x + 1, ..row },
    ];

    let (mut steps, mut suspects, mut number) = (Vec::new(), Vec::new(), 0);
    for step in plan.flat_steps() {
        let whole = match step {
            Step::Draw(pass) => pass,
            Step::Clear(clear) => {
                steps.push(Step::Clear(Clear {
                    area: clear.area.intersection(around),
                    ..clear.clone()
                }));
                continue;
            }
            &Step::Copy(direction, _) => {
                steps.push(Step::Copy(direction, around));
                continue;
            }
            _ => continue,
        };
        number += 1;
        if whole.attachment == Attachment::ShadowMap {
            // Any texel of the map may decide the pixel, but the map itself does nothing to it.
            steps.push(Pass { query: None, ..whole.clone() }.into());
            continue;
        }
        let near =
            Pass { scissor: whole.scissor.intersection(around), query: None, ..whole.clone() };
        if let Draws::RowDistances(_) = near.draws {
            // It draws to an image of its own, and so does nothing to the pixel.
            steps.push(near.into());
            continue;
        }
        let objects = by_object(plan, &near);
        let near = Pass { draws: Draws::NONE, ..near };
        for (id, draws) in objects.into_iter().filter(|(_, draws)| !draws.is_empty()) {
            let part = |rect| Pass {
                draws: draws.clone(),
                scissor: near.scissor.intersection(rect),
                ..near.clone()
            };
            let center = Pass { query: Some(OcclusionQuery::Samples), ..part(pixel) };
            let covers = Pass {
                depth: Depth::OFF,
                peel: false,
                stencil: Stencil::OFF,
                stencil_back: None,
                color: Color::OFF,
                ..center.clone()
            };
            let read = || Step::ReadPixel([x, y]);
            steps.extend([read(), covers.into(), center.clone().into(), read()]);
            steps.extend(ring.map(part).map(Step::Draw));
            suspects.push(Suspect { number, id, pass: center });
        }
    }
    (steps, suspects)
}

/// A pass's draws that may reach its scissor, gathered by id in the order they first appear.
fn by_object(plan: &Plan, pass: &Pass) -> Vec<(u32, Draws)> {
    let area = pass.scissor;
    let meshes = match &pass.draws {
        _ if area.is_empty() => return Vec::new(),
        Draws::Meshes(meshes) => meshes,
        Draws::Ribbons(ribbons) => {
            let near = |[a, b]: &&Segment| {
                let (min, max) =
                    (a.pixel.min(b.pixel) - ribbons.width, a.pixel.max(b.pixel) + ribbons.width);
                !Rect::covering(min.as_dvec2(), max.as_dvec2()).intersection(area).is_empty()
            };
            let segments = Arc::new(ribbons.segments.iter().filter(near).copied().collect());
            return vec![(ribbons.id, Draws::Ribbons(Ribbons { segments, ..ribbons.clone() }))];
        }
        Draws::Dilated(dilation) => return vec![(dilation.id, pass.draws.clone())],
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
        let reaches = |instance: &&InstanceData| {
            let rect =
                project(draw.mesh.bounds(), &(pixel_from_eye * instance.matrix().as_dmat4()));
            !rect.grown(1).intersection(area).is_empty()
        };
        for &instance in draw.instances.iter().filter(|it| draw.mesh.has_points() || reaches(it)) {
            let single = MeshDraw { instances: [instance].into(), ..draw.clone() };
            match objects.iter_mut().find(|(id, _)| *id == instance.id) {
                Some((_, draws)) => draws.push(single),
                None => objects.push((instance.id, vec![single])),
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
