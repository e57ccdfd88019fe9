//! Wireframes and line drawings. An edge lies in its surface, so without a bias toward the eye the
//! two z-fight and the line breaks into stitches. `shaders/sight.glsl` applies that bias, against
//! the scene's depth in the latest snapshot.
//!
//! A hidden line shows through a surface that is less than a third of a pixel in front of it.

use ash::vk::CompareOp;
use glam::Vec4;

use crate::plan::{Bias, Color, Depth, Draws, Pass, Ribbons, Segment, Snapshot, Transfer};
use crate::scene::{Instance, LineStyle, Lines, Rgba};
use crate::view::View;

/// The gap on each side of a line that passes in front, in pixels.
const HALO: f32 = 4.0;

/// An object's edges. `mark` gives the passes that mark the pixels where it is visible.
pub fn edges(
    view: &View,
    instances: &[&Instance],
    lines: &Lines,
    mark: impl FnOnce() -> Vec<Pass>,
) -> Vec<Pass> {
    let (width, bit) = (lines.pixels(), view.stage.bits.mark);
    let segments = view.edges(instances, reach(lines), |edge, silhouette| match lines.style {
        LineStyle::Wireframe => true,
        LineStyle::Silhouette => silhouette,
        _ => silhouette || edge.sharp,
    });
    let ribbons = Ribbons::new(segments, width, instances[0].id);
    let ink = Color::ink(lines.color.unwrap_or_else(|| contrast(view, lines.style)).linear());
    match lines.style {
        LineStyle::Dashed => {
            let dashes = Ribbons {
                width: (0.5 * width).max(1.0),
                dash: 6.0 + 2.0 * width,
                ..ribbons.clone()
            };
            let hidden = Pass {
                depth: Depth { bias: Bias::LINES, ..Depth::test(CompareOp::GREATER_OR_EQUAL) },
                ..Pass::effect(
                    "hidden",
                    "Dashes the edges that the object itself hides.",
                    &view.marked(),
                    Draws::Ribbons(dashes),
                    ink,
                )
            };
            [mark(), vec![hidden, view.wipe(bit), visible(view, ribbons, ink)]].concat()
        }
        LineStyle::Haloed => haloed(view, ribbons, ink, mark()),
        _ => vec![visible(view, ribbons, ink)],
    }
}

/// Lines that belong to no triangle, such as a grid's.
pub fn loose(view: &View, segments: Vec<Segment>, width: f32, color: Vec4, id: u32) -> Pass {
    visible(view, Ribbons::new(segments, width, id), Color::ink(color))
}

/// How many pixels the lines of an object may reach beyond it.
pub fn reach(lines: &Lines) -> f32 {
    lines.pixels() / 2.0 + HALO
}

fn visible(view: &View, ribbons: Ribbons, ink: Color) -> Pass {
    let purpose = "Draws the edges that no surface hides, biased toward the eye.";
    Pass {
        depth: Depth { bias: Bias::LINES, ..Depth::test(CompareOp::LESS) },
        ..Pass::effect("visible", purpose, view, Draws::Ribbons(ribbons), ink)
    }
}

/// Wide lines that write depth and no colour hide the thin lines behind them.
fn haloed(view: &View, ribbons: Ribbons, ink: Color, mark: Vec<Pass>) -> Vec<Pass> {
    let backup = Pass {
        before: vec![Transfer::Save(Snapshot::Backup, view.touched())],
        ..Pass::helper(
            "save depth",
            "Copies depth aside, since the halos will overwrite it.",
            view,
            Draws::NONE,
        )
    };
    let empty = Pass {
        depth: Depth::OVERWRITE,
        ..Pass::helper(
            "empty",
            "Takes the object's surface out of the depth buffer.",
            &view.marked(),
            Draws::FAR,
        )
    };
    // Set back, a halo spares the lines that meet its own at a corner.
    let width = ribbons.width + 2.0 * HALO;
    let wide = Draws::Ribbons(Ribbons { width, setback: Some(3.0 * width), ..ribbons.clone() });
    let halos = Pass {
        depth: Depth::NEAREST,
        ..Pass::helper("halos", "Draws each edge wide, into depth alone.", view, wide)
    };
    let thin = Draws::Ribbons(Ribbons { setback: Some(-ribbons.width), ..ribbons });
    let lines = Pass {
        depth: Depth::test(CompareOp::LESS),
        ..Pass::effect(
            "edges",
            "Draws each edge where no halo lies in front of it.",
            view,
            thin,
            ink,
        )
    };
    let restore = Pass {
        before: vec![Transfer::Restore(Snapshot::Backup, view.touched())],
        ..Pass::helper("restore depth", "Copies the depth of the surfaces back.", view, Draws::NONE)
    };
    [vec![backup], mark, vec![empty, view.wipe(view.stage.bits.mark), halos, lines, restore]]
        .concat()
}

/// A wireframe lies on a lit surface, and a drawing on the background.
fn contrast(view: &View, style: LineStyle) -> Rgba {
    let dark_paper =
        view.stage.scene.background.linear().dot(Vec4::new(0.21, 0.72, 0.07, 0.0)) < 0.18;
    Rgba::hex(if style != LineStyle::Wireframe && dark_paper { 0xffffff } else { 0x000000 })
}
