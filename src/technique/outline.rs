//! An outline: mark the object in the stencil, then draw its silhouette edges as wide lines where
//! it is not marked. A larger copy of the mesh would split at hard edges and thin with distance.
//!
//! The band follows the visible silhouette, so it has a gap where the object runs into another.

use std::sync::Arc;

use ash::vk::{CompareOp, StencilOp};

use crate::plan::{Bias, Color, Cull, Depth, Draws, Pass, Ribbons};
use crate::scene::{Instance, Outline};
use crate::view::{Opacity, View};

/// It reads the depth of the scene from the latest snapshot.
pub fn outline(view: &View, instances: &[&Instance], outline: &Outline) -> Vec<Pass> {
    let mark = view.stage.bits.mark;
    let cover = Pass {
        stencil: view.guard.setting(mark),
        cull: Cull::Unseen,
        ..Pass::helper(
            "mark",
            "Marks every pixel that the object covers.",
            view,
            view.front_to_back(instances, Opacity::Any),
        )
    };
    // The inner half of each line falls on the mark.
    let width = 2.0 * outline.width;
    let segments = Arc::new(view.edges(instances, width, |_, silhouette| silhouette));
    let band = Pass {
        depth: Depth { bias: Bias::LINES, ..Depth::test(CompareOp::LESS) },
        // Marking what it paints blends a translucent band once, where the lines overlap.
        stencil: view.guard.and(mark, 0).then(StencilOp::INVERT, mark),
        ..Pass::effect(
            "band",
            "Draws the visible silhouette edges as wide lines, outside the mark.",
            view,
            Draws::Ribbons(Ribbons {
                segments,
                width,
                dash: 0.0,
                setback: None,
                id: instances[0].id,
            }),
            Color::ink(outline.color.linear()),
        )
    };
    vec![cover, band, view.wipe(mark)]
}
