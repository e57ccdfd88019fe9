//! Arrays that are lent where the device has put them. On a GPU, copying a frame out of the read-back buffer takes the host
//! longer than all its other work on that frame.

use super::Frame;
use super::read::is_opaque;
use crate::geometry::Size;
use crate::gpu::{Adapter, Readback, Submission, can_linearise};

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
        let lent = readback.submission.keep;
        Self {
            color: if lent.color { readback.color() } else { self.color },
            depth: if lent.depth { readback.distances() } else { self.depth },
            stencil: if lent.stencil { readback.stencil() } else { self.stencil },
            ..self
        }
    }
}

/// Whether the device can leave every image of a submission just as a frame has it. If the host must convert one, as it does
/// a G-buffer, it is better to read back only the part of the images that is drawn in, and to copy that.
pub fn can_be_lent(Submission { plan, keep, .. }: &Submission, adapter: &Adapter) -> bool {
    (!keep.color || is_opaque(plan))
        && (!keep.depth || can_linearise(adapter, plan))
        && (!keep.stencil || plan.format.has_stencil())
        && !keep.g_buffer
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Aspects;
    use crate::plan::DepthFormat;
    use crate::{Options, Renderer, Scene};

    #[test]
    fn a_drawing_is_lent_unless_the_host_must_convert_a_part_of_it() {
        let mut renderer = Renderer::new().unwrap();
        let mut is_lent = |keys: &str, format, keep| {
            let scene =
                Scene::from_toml(&format!("{keys}\nobject = [{{ shape = 'box' }}]")).unwrap();
            let options = Options { depth_format: Some(format), ..Options::default() };
            let plan = renderer.plan(&scene, scene.camera(), &options).unwrap();
            can_be_lent(&Submission::new(plan, None, keep), renderer.adapter())
        };
        let both = Aspects { depth: true, ..Aspects::COLOR };
        assert!(is_lent("", DepthFormat::D32, both));
        assert!(is_lent("", DepthFormat::D16, Aspects::COLOR));
        assert!(!is_lent("", DepthFormat::D16, both));
        assert!(!is_lent("background = '#0000'", DepthFormat::D32, both));
        assert!(!is_lent("", DepthFormat::D32, Aspects { g_buffer: true, ..both }));
    }
}
