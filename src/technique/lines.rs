//! Wireframes and line drawings. Each edge is drawn as a ribbon of two triangles, so that any width
//! works on any device.
//!
//! An edge lies in its surface, so without a bias toward the eye the two z-fight and the line breaks
//! into stitches. The rasterizer's bias knows only the slope of the ribbon, and not that of the surface.
//! So `shaders/line_visibility.glsl` applies the bias, against a snapshot of the scene's depth.
//!
//! A hidden line shows through a surface that is less than a third of a pixel in front of it.

use ash::vk::CompareOp;

use crate::geometry::Rect;
use crate::plan::{Bias, Color, CopyDepth, Depth, Draws, Pass, Ribbons, Step, passes_in};
use crate::view::View;

/// The gap on each side of a line that passes in front of another, in pixels.
pub const HALO: f32 = 4.0;

/// Some lines of one object.
pub struct Lines {
    pub ribbons: Ribbons,
    pub ink: Color,
    pub hidden: Hidden,
}

/// What becomes of the lines that their own object hides. To draw them, the mark bit must say where
/// the object is visible: elsewhere it is another object that hides them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hidden {
    Removed,
    Dashed,
    /// Drawn, with a gap where one passes behind another.
    Haloed,
}

/// Puts the copy of depth that ribbons read in front of the steps that draw them. Lines leave depth
/// as they found it, so one copy serves all those of a view.
pub fn with_snapshot(view: &View, steps: Vec<Step>) -> Vec<Step> {
    let read_by = |pass: &Pass| match &pass.draws {
        // A fragment looks at the pixels around its centre line, which may lie outside the scissor.
        Draws::Ribbons(ribbons) => pass.scissor.grown(ribbons.width as u32 + 4),
        _ => Rect::default(),
    };
    let area: Rect = passes_in(&steps).into_iter().map(read_by).collect();
    let area = area.intersection(view.frame.projection.size.rect());
    if area.is_empty() {
        return Vec::new();
    }
    [vec![Step::Copy(CopyDepth::ToSnapshot, area)], steps].concat()
}

pub fn lines(view: &View, Lines { ribbons, ink, hidden }: Lines) -> Vec<Step> {
    match hidden {
        _ if view.scissor.is_empty() => Vec::new(),
        Hidden::Removed => vec![visible(view, ribbons, ink)],
        Hidden::Dashed => vec![dashes(view, &ribbons, ink), visible(view, ribbons, ink)],
        Hidden::Haloed => haloed(view, ribbons, ink),
    }
}

fn visible(view: &View, ribbons: Ribbons, ink: Color) -> Step {
    let purpose = "Draws the edges that no surface hides, biased toward the eye.";
    Step::Draw(Pass {
        depth: Depth { bias: Bias::LINES, ..Depth::test(CompareOp::LESS) },
        ..view.effect("visible", purpose, Draws::Ribbons(ribbons), ink)
    })
}

/// The opposite depth test passes exactly the parts that [`visible`] does not draw.
fn dashes(view: &View, solid: &Ribbons, ink: Color) -> Step {
    let (width, dash) = ((0.5 * solid.width).max(1.0), 6.0 + 2.0 * solid.width);
    let dashes = Draws::Ribbons(Ribbons { width, dash, ..solid.clone() });
    Step::Draw(Pass {
        depth: Depth { bias: Bias::LINES, ..Depth::test(CompareOp::GREATER_OR_EQUAL) },
        ..view.marked().effect(
            "hidden",
            "Dashes the edges that the object itself hides.",
            dashes,
            ink,
        )
    })
}

/// Wide lines that write depth and no colour hide the thin lines behind them. They take the place of
/// the object's surface in the depth buffer, which is backed up first and restored afterwards.
fn haloed(view: &View, ribbons: Ribbons, ink: Color) -> Vec<Step> {
    let purpose = "Takes the object's surface out of the depth buffer.";
    let empty =
        Pass { depth: Depth::OVERWRITE, ..view.marked().helper("empty", purpose, Draws::FAR) };

    // A halo is set back from its own line, so that it spares the lines that meet that one at a corner.
    let width = ribbons.width + 2.0 * HALO;
    let wide = Draws::Ribbons(Ribbons { width, setback: Some(3.0 * width), ..ribbons.clone() });
    let purpose = "Draws each edge wide, into depth alone.";
    let halos = Pass { depth: Depth::NEAREST, ..view.helper("halos", purpose, wide) };

    let thin = Draws::Ribbons(Ribbons { setback: Some(-ribbons.width), ..ribbons });
    let purpose = "Draws each edge where no halo lies in front of it.";
    let edges =
        Pass { depth: Depth::test(CompareOp::LESS), ..view.effect("edges", purpose, thin, ink) };

    let copy = |direction| Step::Copy(direction, view.scissor_with_margin());
    vec![
        copy(CopyDepth::ToBackup),
        empty.into(),
        halos.into(),
        edges.into(),
        copy(CopyDepth::FromBackup),
    ]
}
