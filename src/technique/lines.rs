//! Wireframes and line drawings. Each edge is drawn as a ribbon of two triangles, so that any width
//! works on any device.
//!
//! An edge lies in its surface, so without a bias toward the eye the two z-fight and the line breaks
//! into stitches. The rasterizer's bias knows only the slope of the ribbon, and not that of the surface.
//! So `shaders/line_visibility.glsl` applies the bias, against a snapshot of the scene's depth.
//!
//! A hidden line shows through a surface that is less than a third of a pixel in front of it.
//!
//! The wireframe of a dense mesh is painted on its faces instead, which are drawn again for that: see
//! `shaders/wire.frag`. Those lines have the very depth of their surface, and need no bias. They cannot reach past
//! the silhouette, so that alone is drawn as ribbons.

use ash::vk::CompareOp;

use crate::geometry::Rect;
use crate::plan::{
    Bias, Color, CopyDepth, Cull, Depth, Draws, Pass, RibbonForm, Ribbons, Step, passes_in,
};
use crate::view::View;

/// The gap on each side of a line that passes in front of another, in pixels of a 1280x720 picture.
pub const HALO: f32 = 4.0;

/// Some lines of one object.
pub struct Lines {
    pub ribbons: Vec<Ribbons>,
    pub wires: Option<Wires>,
    pub ink: Color,
    pub shown: Visibility,
}

/// A wireframe to paint on its own faces.
pub struct Wires {
    /// Meshes with barycentric coordinates.
    pub faces: Draws,
    /// In pixels.
    pub width: f32,
}

/// Which parts of some lines are drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Visible,
    /// Those that a surface hides, where that surface has the mark bit.
    Hidden,
    /// All of them where their object has the mark bit, with a gap where one passes behind another.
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

pub fn lines(view: &View, Lines { ribbons, wires, ink, shown }: Lines) -> Vec<Step> {
    match shown {
        _ if view.scissor.is_empty() => Vec::new(),
        Visibility::Visible => {
            let wires = wires.map(|it| on_faces(view, it, ink));
            wires.into_iter().chain(ribbons.into_iter().map(|it| visible(view, it, ink))).collect()
        }
        Visibility::Hidden => ribbons.into_iter().map(|it| hidden(view, it, ink)).collect(),
        Visibility::Haloed => haloed(view, ribbons, ink),
    }
}

fn on_faces(view: &View, Wires { faces, width }: Wires, ink: Color) -> Step {
    let purpose = "Draws the faces again, and keeps the fragments that lie near an edge.";
    Step::Draw(Pass {
        wire: Some(width),
        depth: Depth::UNHIDDEN,
        cull: Cull::Unseen,
        ..view.effect("on faces", purpose, faces, ink)
    })
}

fn visible(view: &View, ribbons: Ribbons, ink: Color) -> Step {
    let name = if let RibbonForm::Strokes { outline_caps: true, .. } = ribbons.form {
        "cap outlines"
    } else {
        "visible"
    };
    let purpose = "Draws the edges that no surface hides, biased toward the eye.";
    Step::Draw(Pass {
        depth: Depth { bias: Bias::LINES, ..Depth::test(CompareOp::LESS) },
        ..view.effect(name, purpose, Draws::Ribbons(ribbons), ink)
    })
}

/// The opposite depth test passes exactly the parts that [`visible`] does not draw.
fn hidden(view: &View, ribbons: Ribbons, ink: Color) -> Step {
    let purpose = "Dashes the edges that lie behind a drawn object.";
    Step::Draw(Pass {
        depth: Depth { bias: Bias::LINES, ..Depth::test(CompareOp::GREATER_OR_EQUAL) },
        ..view.marked().effect("hidden", purpose, Draws::Ribbons(ribbons), ink)
    })
}

/// Wide lines that write depth and no colour hide the thin lines behind them. They take the place of
/// the object's surface in the depth buffer, which is backed up first and restored afterwards.
fn haloed(view: &View, ribbons: Vec<Ribbons>, ink: Color) -> Vec<Step> {
    let purpose = "Takes the object's surface out of the depth buffer.";
    let empty =
        Pass { depth: Depth::OVERWRITE, ..view.marked().helper("empty", purpose, Draws::FAR) };

    // A halo is set back from its own line, so that it spares the lines that meet that one at a corner.
    let halos = ribbons.iter().map(|own| {
        let width = own.width + 2.0 * HALO * view.frame.projection.size.drawing_scale();
        let wide =
            Ribbons { width, setback: Some(3.0 * width), form: RibbonForm::Loose, ..own.clone() };
        let purpose = "Draws each edge wide, into depth alone.";
        Pass { depth: Depth::NEAREST, ..view.helper("halos", purpose, Draws::Ribbons(wide)) }
    });
    let edges = ribbons.iter().map(|own| {
        let thin = Draws::Ribbons(Ribbons { setback: Some(-own.width), ..own.clone() });
        let purpose = "Draws each edge where no halo lies in front of it.";
        Pass { depth: Depth::test(CompareOp::LESS), ..view.effect("edges", purpose, thin, ink) }
    });
    let copy = |direction| Step::Copy(direction, view.scissor_with_margin());
    let passes = [empty].into_iter().chain(halos).chain(edges).map(Step::Draw);
    [copy(CopyDepth::ToBackup)]
        .into_iter()
        .chain(passes)
        .chain([copy(CopyDepth::FromBackup)])
        .collect()
}
