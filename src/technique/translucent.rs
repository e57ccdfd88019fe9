//! Translucency, by depth peeling from the back. Blending needs far before near at each pixel, and
//! where surfaces cross no order of objects or triangles gives that. So each round finds, at every
//! pixel, the farthest fragment that is nearer than the last round's, and blends it.
//!
//! Each layer costs two drawings of everything translucent.

use ash::vk::CompareOp;

use crate::plan::{Blend, Clear, Color, Depth, Draws, Pass, Role, Snapshot, Tally, Transfer};
use crate::scene::Instance;
use crate::view::{View, restyled};

/// Blends `surfaces` in the order they are drawn. That is right if none lies over another.
pub fn unsorted(surfaces: &[Pass]) -> Vec<Pass> {
    restyled(surfaces, |surface| {
        let purpose =
            "Blends the translucent surfaces over what is behind them, and writes no depth.";
        Pass { depth: Depth::test(CompareOp::LESS), ..blend(surface.retitled("blend", purpose)) }
    })
}

/// Blends the first `layers` layers of `surfaces`. With `tally`, each reports whether it was empty.
pub fn peeled(
    view: &View,
    instances: &[&Instance],
    surfaces: &[Pass],
    layers: u32,
    tally: bool,
) -> Vec<Pass> {
    let save = |snapshot| Transfer::Save(snapshot, view.touched());
    // What equals the depth that was found has passed the peeling test, unless it equals the reset
    // depth. Without that test it gets the early ones, and only hatching is then sampled otherwise.
    let equal_is_enough = view.stage.repeats_depth && view.are_past_near_plane(instances);
    let mut passes = Vec::new();
    for layer in 1..=layers {
        let name = |step| format!("layer {layer} {step}");
        passes.push(Pass {
            before: (layer == 1)
                .then_some(save(Snapshot::Backup))
                .into_iter()
                .chain([save(Snapshot::Latest)])
                .collect(),
            // A clear ignores the stencil, but what it spoils outside a mirror is restored too.
            clear: Clear { depth: Some(0.0), ..Clear::default() },
            ..Pass::helper(
                &name("reset"),
                "Copies depth aside, and resets it to the near plane.",
                view,
                Draws::NONE,
            )
        });
        passes.extend(restyled(surfaces, |surface| Pass {
            role: Role::Helper,
            peel: true,
            depth: Depth { write: true, ..Depth::test(CompareOp::GREATER) },
            color: Color::OFF,
            tally: tally.then_some(Tally::Layer(layer)),
            ..surface.retitled(
                &name("find"),
                "Finds the farthest fragment that is nearer than the copy.",
            )
        }));
        passes.extend(restyled(surfaces, |surface| Pass {
            peel: !equal_is_enough || surface.draws.meshes().iter().any(|draw| draw.look.hatched),
            depth: Depth::VISIBLE,
            ..blend(surface.retitled(&name("blend"), "Blends the fragment that was found."))
        }));
    }
    passes.push(Pass {
        before: vec![Transfer::Restore(Snapshot::Backup, view.touched())],
        ..Pass::helper(
            "restore depth",
            "Copies the depth of the opaque surfaces back.",
            view,
            Draws::NONE,
        )
    });
    passes
}

fn blend(surface: Pass) -> Pass {
    Pass { role: Role::Effect, color: Color::OWN.blended(Blend::Over), ..surface }
}
