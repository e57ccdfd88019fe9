//! Arrays that are lent where the device has put them. On a GPU, copying a frame out of the read-back buffer takes the host
//! longer than all its other work on that frame.

use super::Frame;
use super::read::is_opaque;
use crate::geometry::Size;
use crate::gpu::{Adapter, Aspects, Readback, Submission, can_linearise};

/// The arrays of a [`Frame`], in memory that belongs to the renderer: see
/// [`Renderer::lend_each`](crate::Renderer::lend_each).
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct FrameRef<'a> {
    pub size: Size,
    pub color: &'a [[u8; 4]],
    pub depth: &'a [f32],
    pub ids: &'a [u32],
    pub stencil: &'a [u8],
    pub normals: &'a [[f32; 3]],
    pub amodal: &'a [bool],
}

impl<'a> From<&'a Frame> for FrameRef<'a> {
    fn from(frame: &'a Frame) -> Self {
        let Frame { size, color, depth, ids, stencil, normals, amodal } = frame;
        Self { size: *size, color, depth, ids, stencil, normals, amodal }
    }
}

/// Copies the arrays, for whoever wants to keep a frame.
impl From<FrameRef<'_>> for Frame {
    fn from(FrameRef { size, color, depth, ids, stencil, normals, amodal }: FrameRef) -> Self {
        Self {
            size,
            color: color.into(),
            depth: depth.into(),
            ids: ids.into(),
            stencil: stencil.into(),
            normals: normals.into(),
            amodal: amodal.into(),
        }
    }
}

impl<'a> FrameRef<'a> {
    /// The same frame, with the arrays that a submission has lent in place of its own.
    pub(crate) fn with_lent(self, readback: &Readback<'a>) -> Self {
        let lent = readback.submission.lent;
        Self {
            color: if lent.color { readback.color() } else { self.color },
            depth: if lent.depth { readback.distances() } else { self.depth },
            stencil: if lent.stencil { readback.stencil() } else { self.stencil },
            ..self
        }
    }
}

/// The images of a submission that the device can leave just as a frame has them. The host still converts the others.
pub fn lendable(Submission { plan, keep, .. }: &Submission, adapter: &Adapter) -> Aspects {
    Aspects {
        color: keep.color && is_opaque(plan),
        depth: keep.depth && can_linearise(adapter, plan),
        stencil: keep.stencil && plan.format.has_stencil(),
        g_buffer: false,
    }
}
