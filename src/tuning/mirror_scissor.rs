//! Most of a mirror reflects only the background, yet the technique visits each of its pixels three
//! times, and the last time it blends. Blending the glass over a known colour can be done in the shader:
//! `glass * opacity + background * (1 - opacity)` is a darker glass that also gives off light.
//!
//! So the glass is drawn once like that, as an opaque surface, and the mirror's own passes keep to the
//! rectangle in which the reflection shows something.

use ash::vk::StencilOp;
use glam::Vec4;

use super::reach::reach;
use crate::plan::{
    Color, Depth, Draws, Fact, Group, InstanceData, MeshDraw, Paint, Pass, Plan, Role,
};
use crate::plan::{Stencil, Step, flatten, for_each_pass, keep_within};

pub fn rewrite(plan: &mut Plan) {
    let mut steps = std::mem::take(&mut plan.steps);
    rewrite_all(plan, &mut steps);
    plan.steps = steps;
}

/// The mirrors inside a reflection go first, since that makes the reflection smaller.
fn rewrite_all(plan: &Plan, steps: &mut [Step]) {
    for step in steps {
        if let Step::Group(group) = step {
            rewrite_all(plan, &mut group.steps);
            rewrite_mirror(plan, group);
        }
    }
}

fn rewrite_mirror(plan: &Plan, group: &mut Group) {
    let Some(Fact::Mirror { opening }) = group.fact else { return };
    let (open, [Step::Draw(empty), reflection @ .., Step::Draw(seal)]) =
        group.steps.split_at_mut(opening)
    else {
        return;
    };
    let Paint::Flat(background) = empty.color.paint else { return };
    // A texture would multiply the background's light along with the glass's own.
    if seal.draws.meshes().iter().any(|draw| draw.material.emission_texture.is_some()) {
        return;
    }
    // Inside the rectangle this adds a pass, so it pays only if that is a part of the glass.
    let worthwhile = seal.scissor.size().pixels() / 3 * 2;
    let Some(reflected) = reach(plan, &flatten(reflection), false, worthwhile) else { return };

    let mut whole_glass = open.to_vec();
    for_each_pass(&mut whole_glass, |pass| {
        // The other passes draw and wipe the glass's mask, which it still needs.
        if pass.role == Role::Glass {
            *pass = over_background(pass, seal, background);
        }
    });
    keep_within(open, reflected);
    [empty.scissor, seal.scissor] =
        [empty.scissor, seal.scissor].map(|it| it.intersection(reflected));
    if reflected.is_empty() {
        group.steps.clear();
    }
    group.steps.splice(..0, whole_glass);
    group.fact = None;
}

/// A pass with the tests of `open`, which leaves what `seal` would over an empty reflection.
fn over_background(open: &Pass, seal: &Pass, background: Vec4) -> Pass {
    let opacity = seal.color.opacity;
    let tinted = |instance: &InstanceData| InstanceData {
        // Alpha stays, for a cutout to test.
        color: (instance.color * opacity).with_w(instance.color.w),
        emission: background.lerp(instance.emission, opacity),
        ..*instance
    };
    let draw = |draw: &MeshDraw| MeshDraw {
        instances: draw.instances.iter().map(tinted).collect(),
        ..draw.clone()
    };
    let paint = match seal.color.paint {
        Paint::Flat(color) => Paint::Flat(background.lerp(color, color.w * opacity).with_w(1.0)),
        own => own,
    };
    Pass {
        draws: Draws::Meshes(seal.draws.meshes().iter().map(draw).collect()),
        depth: Depth { write: true, ..open.depth },
        stencil: Stencil { pass_op: StencilOp::KEEP, ..open.stencil },
        color: Color::paint(paint),
        ..open
            .renamed("glass", "Draws the glass as it looks where it reflects only the background.")
    }
}
