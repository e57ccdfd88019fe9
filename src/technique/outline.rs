//! An outline: mark the object in the stencil, then draw its silhouette edges as wide lines where
//! it is not marked. A larger copy of the mesh would split at hard edges and thin with distance.
//!
//! The band follows the visible silhouette, so it has a gap where the object runs into another.

use ash::vk::{CompareOp, StencilOp};

use crate::plan::{Bias, Color, Cull, Depth, Draws, Pass, Ribbons};
use crate::scene::{Instance, Outline};
use crate::view::{Footprint, Opacity, View};

/// The outline of surfaces that are drawn already. It reads their depth from the latest snapshot.
pub fn outline(view: &View, instances: &[&Instance], outline: &Outline) -> Vec<Pass> {
    let (mark, bits) = (view.stage.bits.mark, view.stage.bits.mark | view.stage.bits.counter);
    if let [only] = instances
        && let Some(footprint) = view.footprint(only, 2.0 * outline.width)
        && let (border, layers) = footprint.border()
        && layers <= bits.into()
    {
        let purpose = "Counts how often the silhouette winds around each pixel.";
        let count = Pass::helper("mark", purpose, view, footprint.filling(view, only));
        let band = band(view, along_border(view, only, border, outline), outline);
        return vec![count.counting(bits), band, view.wipe(bits)];
    }
    let draws = view.front_to_back(instances, Opacity::Any);
    let cover = Pass {
        stencil: view.guard.setting(mark),
        cull: Cull::Unseen,
        ..Pass::helper("mark", "Marks every pixel that the object covers.", view, draws)
    };
    // The inner half of each line falls on the mark.
    let width = 2.0 * outline.width;
    let segments = view.edges(instances, width, |_, silhouette| silhouette);
    vec![
        cover,
        band(view, Ribbons::new(segments, width, instances[0].id), outline),
        view.wipe(bits),
    ]
}

/// The outline of a dense mesh that is the last surface to be drawn. It marks itself at no extra cost.
pub fn with_surface(
    view: &View,
    instance: &Instance,
    footprint: &Footprint,
    outline: &Outline,
) -> Vec<Pass> {
    let (mark, draws) = (view.stage.bits.mark, view.front_to_back(&[instance], Opacity::Opaque));
    let surface = Pass {
        stencil: view.guard.setting(mark),
        // A mesh that a mirror cuts has no footprint.
        clip_plane: None,
        ..Pass::new(
            "opaque",
            "Draws the object, and marks the pixels where it is visible.",
            view,
            draws,
        )
    };
    // Nothing hides the mesh, so all of its border shows and needs no test. The band then has no
    // ends, and its inner half would all fall on the mark.
    let whole = along_border(view, instance, footprint.border().0, outline);
    let ribbons = Ribbons { one_sided: true, setback: Some(0.0), ..whole };
    vec![surface, Pass { depth: Depth::OFF, ..band(view, ribbons, outline) }, view.wipe(mark)]
}

fn along_border(
    view: &View,
    instance: &Instance,
    border: Vec<[u32; 2]>,
    outline: &Outline,
) -> Ribbons {
    let width = 2.0 * outline.width;
    let segments = view.segments(instance, width, border.into_iter());
    Ribbons::new(segments, width, instance.id)
}

fn band(view: &View, ribbons: Ribbons, outline: &Outline) -> Pass {
    let (mark, bits) = (view.stage.bits.mark, view.stage.bits.mark | view.stage.bits.counter);
    let outside = view.guard.and(bits, 0);
    Pass {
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
            Draws::Ribbons(ribbons),
            Color::ink(outline.color.linear()),
        )
    }
}
