//! The history of one pixel. The frame is drawn again, one object at a time and only around that
//! pixel. Occlusion queries tell whether each object covers the pixel, and whether it passed both
//! tests. Those that did not are drawn once more, to find which test stopped them, and each is drawn
//! into an empty depth buffer, to find its own depth.

mod dissect;

use ash::vk::CompareOp;
use glam::Vec4;
use serde::Serialize;

use crate::error::{Result, ensure};
use crate::geometry::Rgba;
use crate::gpu::{Aspects, Pixel, Submission};
use crate::plan::{Clear, Color, Depth, Draws, MaterialFlags, Pass, Plan, Role, Stencil, Step};
use crate::renderer::Renderer;
use crate::scene::Scene;
use dissect::{Suspect, dissect};

/// One object of one pass at the pixel's centre, or the clear before a pass.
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
    /// The depth of the object's own fragment, with its bias. Of several, it is the likeliest to pass the test.
    /// Lines and outlines have none.
    pub fragment_depth: Option<f32>,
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
    /// A clear has no fragments, and meets no test.
    Cleared,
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
    let (mut counted, mut pixels) = (counted.as_chunks().0.iter(), pixels.into_iter());
    let mut reading = || pixels.next().expect("each suspect has its readings");
    let event = |number, pass: &str, object: &str, outcome, after: Pixel| Event {
        number,
        pass: pass.to_owned(),
        object: object.to_owned(),
        outcome,
        stencil_test: None,
        depth_test: None,
        fragment_depth: None,
        stencil: after.stencil,
        depth: after.depth,
        distance: plan.mapping.to_distance()(after.depth),
        color: Rgba([after.color[0], after.color[1], after.color[2], 255]).to_string(),
    };
    let (mut events, mut trials) = (Vec::new(), Vec::new());
    for suspect in suspects {
        match suspect {
            Suspect::Clear { number, name } => {
                events.push(event(number, &name, "(clear)", Outcome::Cleared, reading()))
            }
            Suspect::Object { number, id, pass } => {
                let (before, after) = (reading(), reading());
                let Some(&[true, passed]) = counted.next() else { continue };
                let nameless = if matches!(pass.draws, Draws::Volume(_)) {
                    "(shadow volumes)"
                } else {
                    "(whole image)"
                };
                let outcome = if passed { Outcome::Passed } else { Outcome::DepthFailed };
                events.push(event(
                    number,
                    &pass.name,
                    scene.name_of(id).unwrap_or(nameless),
                    outcome,
                    after,
                ));
                trials.push(Trial { event: events.len() - 1, pass: *pass, passed, before });
            }
        }
    }

    // A fragment that did not pass was taken to have failed the depth test. It may not have come so far.
    let in_doubt = trials.iter().filter(|trial| !trial.passed && trial.pass.stencil_enabled());
    let (passed_stencil, _) = measure(in_doubt.clone().flat_map(stencil_alone).collect())?;
    for (trial, _) in in_doubt.zip(passed_stencil).filter(|(_, passed)| !passed) {
        events[trial.event].outcome = Outcome::StencilFailed;
    }
    let with_depth = trials.iter().filter(|trial| trial.has_depth());
    let (_, own) =
        measure(with_depth.clone().flat_map(|it| depth_alone(plan, it, [x, y])).collect())?;
    for (trial, own) in with_depth.zip(own) {
        let event = &mut events[trial.event];
        // Of an object's fragments, the one that peeling finds or that passes EQUAL has the stored depth.
        let is_stored =
            trial.passed && (trial.pass.peel || trial.pass.depth.compare_op == CompareOp::EQUAL);
        event.fragment_depth = Some(if is_stored { event.depth } else { own.depth });
    }
    for Trial { event, pass, before, .. } in &trials {
        let event = &mut events[*event];
        event.stencil_test = spell_stencil(pass, before, event.outcome);
        event.depth_test = spell_depth(pass, before, event);
    }
    Ok(events)
}

/// One object of one pass that covers the pixel.
struct Trial {
    /// The index of its event.
    event: usize,
    /// It draws that object, at the pixel.
    pass: Pass,
    /// Whether any of its fragments passed both tests.
    passed: bool,
    before: Pixel,
}

impl Trial {
    /// The shaders of lines and outlines decide for themselves what hides them.
    fn has_depth(&self) -> bool {
        !matches!(self.pass.draws, Draws::Ribbons(_) | Draws::Dilated(_))
    }
}

/// A pass replayed into an empty depth buffer, and a reading of what it leaves there: its least depth if its test
/// asks for less, its greatest if that asks for more, and else its nearest.
fn depth_alone(plan: &Plan, Trial { pass, .. }: &Trial, pixel: [u32; 2]) -> [Step; 3] {
    let (empty, compare_op) = match (pass.depth.compare_op, plan.mapping.nearer()) {
        (CompareOp::LESS | CompareOp::LESS_OR_EQUAL, _) => (1.0, CompareOp::LESS),
        (CompareOp::GREATER | CompareOp::GREATER_OR_EQUAL, _) => (0.0, CompareOp::GREATER),
        (_, nearer) => (plan.mapping.far_depth(), nearer),
    };
    let (name, area) = (pass.name.clone(), pass.scissor);
    let clear =
        Clear { name, role: Role::Helper, area, color: None, depth: Some(empty), stencil: None };
    let draws = match pass.projector {
        Some(_) => pass.draws.in_material(&MaterialFlags::default(), Vec4::ONE),
        None => pass.draws.clone(),
    };
    let replay = Pass {
        draws,
        projector: None,
        depth: Depth { compare_op, write: true, ..pass.depth },
        stencil: Stencil::OFF,
        stencil_back: None,
        peel: false,
        color: Color::OFF,
        query: None,
        ..pass.clone()
    };
    [Step::Clear(clear), Step::Draw(replay), Step::ReadPixel(pixel)]
}

/// A pass whose fragments all failed, replayed from the same stencil value with no depth test, so that
/// its query counts those which passed the stencil test.
fn stencil_alone(Trial { pass, before, .. }: &Trial) -> [Step; 2] {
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

/// Such as `fragment 0.71 LESS stored 0.5: failed`.
fn spell_depth(pass: &Pass, before: &Pixel, event: &Event) -> Option<String> {
    let (op, verdict) =
        (pass.depth.compare_op, if event.outcome == Outcome::Passed { "passed" } else { "failed" });
    let own = event.fragment_depth.map_or(String::new(), |depth| format!("{depth} "));
    let peel = if pass.peel { ", and nearer than the last layer" } else { "" };
    (op != CompareOp::ALWAYS && event.outcome != Outcome::StencilFailed)
        .then(|| format!("fragment {own}{op:?} stored {}{peel}: {verdict}", before.depth))
}
