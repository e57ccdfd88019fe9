//! Lines of any width, as the ribbon shaders take them: already clipped, and projected to pixels.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use crate::geometry::Rgba;

/// Lines drawn as two triangles each, so that their width needs no `wideLines`.
#[derive(Clone, Debug)]
pub struct Ribbons {
    /// Their centre lines.
    pub segments: Arc<Vec<Segment>>,
    /// In pixels.
    pub width: f32,
    /// The length of a dash and its gap, in pixels. 0 is solid.
    pub dash: f32,
    /// With `None`, the whole width passes the depth test or fails it together, by whether the centre
    /// line shows in the snapshot, give or take the pass's bias. Otherwise the ribbon has a depth of
    /// its own, set back by this many pixels' worth.
    pub setback: Option<f32>,
    /// The id of the object that they belong to.
    pub id: u32,
    /// Every segment is so short that its middle can stand for it.
    pub short: bool,
}

/// The centre line of one ribbon.
pub type Segment = [LineEnd; 2];

/// One end of a segment.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct LineEnd {
    /// Its column and row.
    pub pixel: Vec2,
    /// Along the view axis.
    pub distance: f32,
    /// sRGB with alpha, for a pass that paints objects' own colours.
    pub color: [u8; 4],
}

impl LineEnd {
    /// The clip-space w, which is the distance in a perspective view.
    pub(crate) fn w(&self, perspective: bool) -> f32 {
        if perspective { self.distance } else { 1.0 }
    }
}

impl Ribbons {
    /// The longest segment that counts as short, in pixels.
    const SHORT: f32 = 3.0;

    /// Solid lines. The edges of a dense mesh are mostly short already, so the rest are cut to match,
    /// and visibility is then found once for each segment in place of once for each fragment.
    pub(crate) fn new(mut segments: Vec<Segment>, width: f32, id: u32, perspective: bool) -> Self {
        let total: f32 = segments.iter().map(length).sum();
        let short = total < 2.0 * Self::SHORT * segments.len() as f32;
        if short {
            cut_short(&mut segments, perspective);
        }
        Self { segments: Arc::new(segments), width, dash: 0.0, setback: None, id, short }
    }
}

/// In pixels.
fn length([a, b]: &Segment) -> f32 {
    a.pixel.distance(b.pixel)
}

/// Cuts each segment into equal pieces that are no longer than [`Ribbons::SHORT`].
fn cut_short(segments: &mut Vec<Segment>, perspective: bool) {
    for index in 0..segments.len() {
        let [a, b] = segments[index];
        let pieces = (length(&[a, b]) / Ribbons::SHORT).ceil();
        let at = |piece: u32| {
            // It is 1/w that varies evenly across the image, so a share of the way there is another in space.
            let in_image = piece as f32 / pieces;
            let (from_a, from_b) =
                ((1.0 - in_image) / a.w(perspective), in_image / b.w(perspective));
            let in_space = from_b / (from_a + from_b);
            let blend =
                || Rgba::from_linear(Rgba(a.color).linear().lerp(Rgba(b.color).linear(), in_space));
            LineEnd {
                pixel: a.pixel.lerp(b.pixel, in_image),
                distance: a.distance + (b.distance - a.distance) * in_space,
                color: if a.color == b.color { a.color } else { blend().0 },
            }
        };
        if pieces > 1.0 {
            segments[index][1] = at(1);
            segments.extend((1..pieces as u32).map(|piece| [at(piece), at(piece + 1)]));
        }
    }
}
