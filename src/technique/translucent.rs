//! Translucency, by depth peeling from the back. Blending needs far before near at each pixel, and
//! where surfaces cross no order of objects or triangles gives that. So each round finds, at every
//! pixel, the farthest fragment that is nearer than the last round's, and blends it.
//!
//! Each layer costs two drawings of everything translucent.

use ash::vk::CompareOp;

use crate::plan::{Blend, Clear, Color, CopyDepth, Depth, Fact, OcclusionQuery, Pass, Role, Step};
use crate::view::{View, restyled};

const NAME: &str = "translucent";

/// How many translucent surfaces may lie behind one another in a pixel.
#[derive(Clone, Copy)]
pub enum Layers {
    AtMost(u32),
    /// A guess. An occlusion query on each layer tells afterwards whether there were more.
    Perhaps(u32),
}

impl Layers {
    /// The same, unless it is known that there are no more than `most`.
    pub fn limited_to(self, most: Option<u32>) -> Self {
        match (self, most) {
            (Self::AtMost(count) | Self::Perhaps(count), Some(most)) if most <= count => {
                Self::AtMost(most)
            }
            _ => self,
        }
    }
}

/// Blends `surfaces`, which are steps that would draw them as if they were opaque.
pub fn translucent(view: &View, surfaces: &[Step], layers: Layers) -> Option<Step> {
    match layers {
        Layers::AtMost(0) | Layers::Perhaps(0) => None,
        Layers::AtMost(1) => Some(Step::group(NAME, in_order(surfaces))),
        _ => Some(Step::group_with(Fact::Layers, NAME, peeled(view, surfaces, layers))),
    }
}

/// Blends the surfaces in the order they are drawn. That is right if none lies over another.
fn in_order(surfaces: &[Step]) -> Vec<Step> {
    let purpose = "Blends the translucent surfaces over what is behind them, and writes no depth.";
    restyled(surfaces, |surface| Pass {
        depth: Depth::test(CompareOp::LESS_OR_EQUAL),
        ..blending(surface.renamed("blend", purpose))
    })
}

/// Peeling needs two depth tests at once: "nearer than the last layer" and "farthest so far". The
/// attachment gives the second, and the fragment shader does the first against a snapshot.
fn peeled(view: &View, surfaces: &[Step], layers: Layers) -> Vec<Step> {
    let (Layers::AtMost(count) | Layers::Perhaps(count)) = layers;
    let copy = |direction| Step::Copy(direction, view.scissor_with_margin());
    let mut steps = vec![copy(CopyDepth::ToBackup)];
    for layer in 1..=count {
        let [find, blend] = ["find", "blend"].map(|step| format!("layer {layer} {step}"));
        // The first snapshot holds the opaque surfaces, so nothing behind them is ever found. What lies
        // exactly on them is, such as a translucent copy of a mesh that carries a label.
        steps.push(copy(CopyDepth::ToSnapshot));
        // A clear ignores the stencil test, but the backup also restores what it spoils outside a mirror.
        steps.push(Step::Clear(Clear {
            name: find.clone(),
            role: Role::Helper,
            area: view.scissor,
            color: None,
            depth: Some(0.0),
            stencil: None,
        }));
        steps.extend(restyled(surfaces, |surface| Pass {
            role: Role::Helper,
            peel: true,
            peel_keeps_ties: layer == 1,
            depth: Depth { write: true, ..Depth::test(CompareOp::GREATER) },
            color: Color::OFF,
            query: matches!(layers, Layers::Perhaps(_)).then_some(OcclusionQuery::Layer(layer)),
            ..surface
                .renamed(&find, "Finds the farthest fragment that is nearer than the snapshot.")
        }));
        steps.extend(restyled(surfaces, |surface| Pass {
            peel: true,
            peel_keeps_ties: layer == 1,
            depth: Depth::VISIBLE,
            ..blending(surface.renamed(&blend, "Blends the fragment that was found."))
        }));
    }
    steps.push(copy(CopyDepth::FromBackup));
    steps
}

fn blending(surface: Pass) -> Pass {
    Pass { role: Role::Effect, color: Color::OWN.blended(Blend::Over), ..surface }
}
