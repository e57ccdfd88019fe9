//! Lines of any width, as the ribbon shaders take them: already clipped, and projected to pixels.

use std::f32::consts::TAU;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use super::chains::{Chain, direction};
use crate::geometry::Rgba;

/// Lines drawn as two triangles each, so that their width needs no `wideLines`.
#[derive(Clone, Debug)]
pub struct Ribbons {
    /// Their centre lines.
    pub segments: Arc<Vec<Segment>>,
    /// In pixels.
    pub width: f32,
    /// Which shaders draw them.
    pub form: RibbonForm,
    /// With `None`, the whole width passes the depth test or fails it together, by whether the centre
    /// line shows in the snapshot, give or take the pass's bias. Otherwise the ribbon has a depth of
    /// its own, set back by this many pixels' worth.
    pub setback: Option<f32>,
    /// The id of the object that they belong to.
    pub id: u32,
}

/// How the segments of some [`Ribbons`] belong together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RibbonForm {
    /// Each stands alone, and has round ends.
    Loose,
    /// Likewise, and each is so short that its middle can stand for it.
    Short,
    /// The strokes of a drawing. Each segment knows its neighbours, so that joins are clean and dashes even. Under MSAA
    /// their edges are smoothed by coverage, for which their pass must blend.
    Strokes {
        /// The length of a dash and its gap, in pixels. 0 is solid.
        dash: f32,
        /// Whether they are the outlines of a section's caps.
        outline_caps: bool,
    },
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
    /// sRGB with alpha, for a pass that paints objects' own colours. An end of [`RibbonForm::Strokes`] has two 16-bit
    /// fractions instead: the line's direction at the joint, of a whole turn, or 0 where it ends; and its place in a dash.
    pub color_or_joint: [u8; 4],
}

impl LineEnd {
    /// The clip-space w, which is the distance in a perspective view.
    pub(crate) fn w(&self, perspective: bool) -> f32 {
        if perspective { self.distance } else { 1.0 }
    }
}

impl Ribbons {
    /// The share of a dash and its gap that is drawn. `shaders/stroke.frag` has it too.
    pub(crate) const DASH_SHARE: f32 = 0.6;
    /// The longest segment that counts as short, in pixels.
    const SHORT: f32 = 3.0;

    /// Loose lines. The edges of a dense mesh are mostly short already, so the rest are cut to match,
    /// and visibility is then found once for each segment in place of once for each fragment.
    pub(crate) fn new(mut segments: Vec<Segment>, width: f32, id: u32, perspective: bool) -> Self {
        let total: f32 = segments.iter().map(length).sum();
        let short = total < 2.0 * Self::SHORT * segments.len() as f32;
        if short {
            cut_short(&mut segments, perspective);
        }
        let form = if short { RibbonForm::Short } else { RibbonForm::Loose };
        Self { segments: Arc::new(segments), width, form, setback: None, id }
    }

    /// The strokes of a drawing. They are solid, unless `dash` is above 0.
    pub(crate) fn strokes(
        chains: &[Chain],
        width: f32,
        dash: f32,
        outline_caps: bool,
        id: u32,
    ) -> Self {
        let segments = Arc::new(chains.iter().flat_map(|chain| jointed(chain, dash)).collect());
        Self {
            segments,
            width,
            form: RibbonForm::Strokes { dash, outline_caps },
            setback: None,
            id,
        }
    }

    /// The length of a dash and its gap, or 0.
    pub(crate) fn dash(&self) -> f32 {
        if let RibbonForm::Strokes { dash, .. } = self.form { dash } else { 0.0 }
    }
}

/// A chain's segments, whose ends tell the stroke shaders how they are joined and dashed.
fn jointed(chain: &Chain, dash: f32) -> impl Iterator<Item = Segment> {
    let (segments, mut along) = (&chain.0, chain.dash_offset());
    let joint = move |index: usize, along: f32| {
        let [before, after] =
            [index + segments.len() - 1, index].map(|it| direction(&segments[it % segments.len()]));
        let is_inner =
            (1..segments.len()).contains(&index) || (chain.is_closed() && before.dot(after) > 0.5);
        let fraction = |value: f32| (value.rem_euclid(1.0) * 65535.0) as u16;
        let turn = if is_inner { fraction((before + after).to_angle() / TAU).max(1) } else { 0 };
        bytemuck::cast([turn, if dash > 0.0 { fraction(along / dash) } else { 0 }])
    };
    segments.iter().enumerate().map(move |(index, segment @ &[start, end])| {
        let start = LineEnd { color_or_joint: joint(index, along), ..start };
        along += length(segment);
        [start, LineEnd { color_or_joint: joint(index + 1, along), ..end }]
    })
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
            let blend = || {
                Rgba::from_linear(
                    Rgba(a.color_or_joint).linear().lerp(Rgba(b.color_or_joint).linear(), in_space),
                )
            };
            LineEnd {
                pixel: a.pixel.lerp(b.pixel, in_image),
                distance: a.distance + (b.distance - a.distance) * in_space,
                color_or_joint: if a.color_or_joint == b.color_or_joint {
                    a.color_or_joint
                } else {
                    blend().0
                },
            }
        };
        if pieces > 1.0 {
            segments[index][1] = at(1);
            segments.extend((1..pieces as u32).map(|piece| [at(piece), at(piece + 1)]));
        }
    }
}
