//! Where two objects are closer than the depth buffer can tell, and which they are.

use std::collections::BTreeMap;

use ash::vk::CompareOp;

use super::show::{Show, Shown, hue, show};
use crate::compose::Scope;
use crate::error::Result;
use crate::options::Outputs;
use crate::plan::{Bias, Depth, DepthMode, Draws, MeshDraw, Pass, Plan, Role, Step, for_each_pass};
use crate::renderer::Renderer;
use crate::shot::Shot;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Forward,
    Backward,
}

/// With depth complete, everything is drawn again a rounding error nearer, first forward and then
/// backward. The last object to pass wins, so the two results differ where two objects pass.
pub fn z_fighting(renderer: &mut Renderer, shot: &Shot) -> Result<Shown> {
    let plan = super::surfaces(renderer, shot, Scope::Surfaces)?;
    let (forward, backward) = (
        last_to_pass(renderer, &plan, Order::Forward)?,
        last_to_pass(renderer, &plan, Order::Backward)?,
    );
    let pairs =
        forward.iter().zip(&backward).map(|(&a, &b)| (a != b).then_some((a.min(b), a.max(b))));
    let mut counts = BTreeMap::new();
    pairs.clone().flatten().for_each(|pair| *counts.entry(pair).or_insert(0_usize) += 1);
    let mut worst = Vec::from_iter(counts);
    worst.sort_by_key(|&(_, pixels)| std::cmp::Reverse(pixels));
    let colors: BTreeMap<_, _> =
        (0..).zip(&worst).map(|(rank, &(pair, _))| (pair, hue(rank))).collect();

    let mut shown = show(renderer, &shot.scene, shot.camera, shot.options, Show::Color)?;
    for (pixel, pair) in shown.color.iter_mut().zip(pairs) {
        let gray = (pixel[..3].iter().map(|&channel| u16::from(channel)).sum::<u16>() / 5) as u8;
        *pixel = pair.map_or([gray, gray, gray, 255], |pair| colors[&pair].0);
    }
    let name = |id| shot.scene.name_of(id).unwrap_or("nothing");
    let entry = |&(pair @ (a, b), pixels)| {
        (colors[&pair], format!("{} and {}: {pixels} pixels", name(a), name(b)))
    };
    let title = if worst.is_empty() { "no z-fighting" } else { "z-fighting" };
    Ok(Shown { title, legend: worst.iter().map(entry).collect(), ..shown })
}

/// The id of the last object to pass in each pixel.
fn last_to_pass(renderer: &mut Renderer, plan: &Plan, order: Order) -> Result<Vec<u32>> {
    let mut ids = Plan { samples: 1, ..plan.clone() };
    // Each step of the top level is a surface, or a group that holds one with its mask or its cap.
    let mut again: Vec<_> =
        ids.steps.iter().filter(|it| !matches!(it, Step::Clear(_))).cloned().collect();
    if order == Order::Backward {
        again.reverse();
    }
    let rounding = Bias::rounding(renderer.adapter().subpixel());
    for_each_pass(&mut again, |pass| contend(plan, pass, order, rounding));
    ids.steps.extend(again);
    Ok(renderer.render_plan(&ids, Outputs { ids: true, ..Outputs::NONE })?.ids)
}

/// Changes a pass to write its ids wherever it comes within a rounding error of the stored depth.
fn contend(plan: &Plan, pass: &mut Pass, order: Order, rounding: Bias) {
    if pass.identifies() {
        pass.role = Role::Identity;
        let (op, toward_eye) = match plan.mapping.mode {
            DepthMode::Reversed => (CompareOp::GREATER_OR_EQUAL, rounding),
            _ => (CompareOp::LESS_OR_EQUAL, -rounding),
        };
        // A buffer coarser than `f32` can tell apart all that is more than one step away.
        let coarse = plan.depth_step() > f32::EPSILON;
        let constant = toward_eye.constant * if coarse { 0.25 } else { 1.0 };
        let bias = Bias { constant, slope: toward_eye.slope / 4.0, clamp: 0.0 };
        pass.depth = Depth { compare_op: op, write: false, bias, ..pass.depth };
    }
    if let (Order::Backward, Draws::Meshes(draws)) = (order, &mut pass.draws) {
        let turn = |draw: &MeshDraw| MeshDraw {
            instances: draw.instances.iter().rev().copied().collect(),
            ..draw.clone()
        };
        *draws = draws.iter().rev().map(turn).collect();
    }
}
