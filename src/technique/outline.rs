//! An outline: mark the object in the stencil, then draw its silhouette edges as wide lines where
//! it is not marked. A larger copy of the mesh would split at hard edges and thin with distance.
//!
//! The band follows the visible silhouette, so it has a gap where the object runs into another.

use ash::vk::{CompareOp, StencilOp};

use crate::plan::{Bias, Color, Cull, Depth, Draws, Pass, Ribbons};
use crate::scene::{Instance, Outline};
use crate::view::{Footprint, Opacity, View};

/// It reads the depth of the scene from the latest snapshot.
pub fn outline(view: &View, instances: &[&Instance], outline: &Outline) -> Vec<Pass> {
    // The inner half of each line falls on the mark.
    let width = 2.0 * outline.width;
    let (mark, bits) = (view.stage.bits.mark, view.stage.bits.mark | view.stage.bits.counter);
    let footprint = match instances {
        [only] => view.footprint(only, width).filter(|it| it.layers <= bits.into()),
        _ => None,
    };
    let (cover, segments) = match footprint {
        Some(Footprint { filling, border, .. }) => {
            let purpose = "Counts how often the silhouette winds around each pixel.";
            let count = Pass::helper("mark", purpose, view, Draws::Meshes(vec![filling]));
            (count.counting(bits), view.segments(instances[0], width, border.into_iter()))
        }
        None => {
            let draws = view.front_to_back(instances, Opacity::Any);
            let cover = Pass {
                stencil: view.guard.setting(mark),
                cull: Cull::Unseen,
                ..Pass::helper("mark", "Marks every pixel that the object covers.", view, draws)
            };
            (cover, view.edges(instances, width, |_, silhouette| silhouette))
        }
    };
    let outside = view.guard.and(bits, 0);
    let band = Pass {
        depth: Depth { bias: Bias::LINES, ..Depth::test(CompareOp::LESS) },
        // Marking what it paints blends a translucent band once, where the lines overlap.
        stencil: if outline.color.is_opaque() {
            outside
        } else {
            outside.then(StencilOp::INVERT, mark)
        },
        ..Pass::effect(
            "band",
            "Draws the visible silhouette edges as wide lines, outside the mark.",
            view,
            Draws::Ribbons(Ribbons::new(segments, width, instances[0].id)),
            Color::ink(outline.color.linear()),
        )
    };
    vec![cover, band, view.wipe(bits)]
}
