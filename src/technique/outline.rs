//! An outline, made in image space. The stencil marks where the object is visible; the mark is
//! dilated by the outline's width; and the pixels that were added are painted.
//!
//! So the band is closed, is equally wide everywhere, follows the holes of a cutout, and costs the
//! same for any mesh. The older way, a larger copy of the mesh, splits at hard edges and thins with
//! distance.
//!
//! The band covers what touches the object, such as the floor that it sinks into, but not what stands well
//! in front of it. It takes a floor that is seen at less than about 3 degrees to stand in front.

use glam::Vec4;

use crate::plan::{Color, CopyDepth, Dilation, Draws, Paint, Pass, Stencil, Step};
use crate::view::View;

pub struct Outline {
    /// In pixels.
    pub width: f32,
    /// Linear, with alpha.
    pub color: Vec4,
    /// The greatest distance of the object along the view axis.
    pub farthest: f32,
    /// The object's id, for `explain`.
    pub id: u32,
}

/// Paints a band around the pixels that have the mark bit. The view's scissor must leave room for it.
pub fn outline(view: &View, outline: Outline) -> Vec<Step> {
    if view.scissor.is_empty() {
        return Vec::new();
    }
    let (mark, area) = (view.frame.bits.mark, view.scissor);
    let Outline { width, color, farthest, id } = outline;
    let dilation = Dilation { bits: mark, radius: width, area, cover: [area].into(), farthest, id };

    // The stencil test sees only a fragment's own pixel. To look at its neighbours a shader must read
    // the stencil as a texture, and no shader may read the attachment that it draws to.
    let copy = Step::Copy(CopyDepth::ToSnapshot, area);
    let purpose = "Finds how far it is from each pixel to the nearest marked one of its row.";
    let rows = Pass {
        stencil: Stencil::OFF,
        color: Color::paint(Paint::Own),
        ..view.helper("rows", purpose, Draws::RowDistances(dilation.clone()))
    };
    let purpose = "Paints the pixels that are not marked, but lie near one that is.";
    let outside = view.where_stencil(mark, 0);
    let band = outside.effect("band", purpose, Draws::Dilated(dilation), Color::ink(color));
    vec![copy, rows.into(), band.into()]
}
