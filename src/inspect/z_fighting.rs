//! Where two objects are closer than the depth buffer can tell, and which they are.

use std::collections::BTreeMap;

use anyhow::Result;
use ash::vk::CompareOp;

use super::show::{Show, Shown, hue};
use crate::compose::Scope;
use crate::plan::{Bias, Color, Depth, DepthMode, Draws, MeshDraw, Pass, Plan, Role};
use crate::renderer::Shot;
use crate::{Frame, Renderer};

impl Renderer {
    /// With depth complete, everything is drawn again a rounding error nearer, first forward and then
    /// backward. The last object to pass wins, so the two results differ where two objects pass.
    pub(super) fn z_fighting(&mut self, shot: Shot) -> Result<Shown> {
        let plan = self.surfaces(shot, Scope::Surfaces)?;
        let (forward, backward) =
            (self.last_to_pass(&plan, false)?, self.last_to_pass(&plan, true)?);
        let pairs =
            forward.iter().zip(&backward).map(|(&a, &b)| (a != b).then_some((a.min(b), a.max(b))));
        let mut counts = BTreeMap::new();
        pairs.clone().flatten().for_each(|pair| *counts.entry(pair).or_insert(0_usize) += 1);
        let mut worst = Vec::from_iter(counts);
        worst.sort_by_key(|&(_, pixels)| std::cmp::Reverse(pixels));
        let colors: BTreeMap<_, _> =
            (0..).zip(&worst).map(|(rank, &(pair, _))| (pair, hue(rank))).collect();

        let mut shown = self.show(shot.scene, shot.camera, shot.options, Show::Color)?;
        for (pixel, pair) in shown.color.iter_mut().zip(pairs) {
            let gray =
                (pixel[..3].iter().map(|&channel| u16::from(channel)).sum::<u16>() / 5) as u8;
            *pixel = pair.map_or([gray, gray, gray, 255], |pair| colors[&pair].0);
        }
        let name = |id| shot.scene.name_of(id).unwrap_or("nothing");
        let entry = |&(pair @ (a, b), pixels)| {
            (colors[&pair], format!("{} and {}: {pixels} pixels", name(a), name(b)))
        };
        let title = if worst.is_empty() { "no z-fighting" } else { "z-fighting" };
        Ok(Shown { title, legend: worst.iter().map(entry).collect(), ..shown })
    }

    fn last_to_pass(&mut self, plan: &Plan, backward: bool) -> Result<Vec<u32>> {
        let mut ids = plan.clone().identifying();
        // A surface comes with the mask and cap passes around it: up to the wipe that closes them.
        let mut open = 0;
        let closes = |pass: &Pass| {
            if pass.role == Role::Helper {
                open += if matches!(pass.draws, Draws::Backdrop(_)) { -1 } else { 1 };
            }
            open == 0
        };
        let ends: Vec<_> = ids.passes.iter().map(closes).collect();
        let mut rest = &ids.passes[..];
        let mut groups: Vec<_> = ends
            .split_inclusive(|&end| end)
            .filter_map(|group| rest.split_off(..group.len()))
            .collect();
        if backward {
            groups.reverse();
        }
        let again: Vec<_> =
            groups.into_iter().flatten().map(|pass| contender(plan, pass, backward)).collect();
        ids.passes.extend(again);
        let mut frame = Frame::default();
        self.gpu.run(ids, |readback| frame.fill(readback))?;
        Ok(frame.ids)
    }
}

/// A pass of ids, changed to paint wherever it comes within a rounding error of the stored depth.
fn contender(plan: &Plan, pass: &Pass, backward: bool) -> Pass {
    let mut pass = Pass { clear: Default::default(), ..pass.clone() };
    if pass.color != Color::OFF {
        let (op, toward_eye) = match plan.mapping.mode {
            DepthMode::Reversed => (CompareOp::GREATER_OR_EQUAL, Bias::ROUNDING),
            _ => (CompareOp::LESS_OR_EQUAL, -Bias::ROUNDING),
        };
        // A buffer coarser than `f32` can tell apart all that is more than one step away.
        let coarse = plan.depth_step() > f32::EPSILON;
        let constant = toward_eye.constant * if coarse { 0.25 } else { 1.0 };
        let bias = Bias { constant, slope: toward_eye.slope / 4.0, clamp: 0.0 };
        pass.depth = Depth { compare_op: op, write: false, bias, ..pass.depth };
    }
    if let (true, Draws::Meshes(draws)) = (backward, &mut pass.draws) {
        let turn = |draw: &MeshDraw| MeshDraw {
            placements: draw.placements.iter().rev().copied().collect(),
            ..draw.clone()
        };
        *draws = draws.iter().rev().map(turn).collect();
    }
    pass
}
