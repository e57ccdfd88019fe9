//! `zstencil.Frames`: NumPy arrays, which the renderer fills in place.

use bytemuck::cast_slice_mut;
use numpy::{Element, PyArrayDyn, PyArrayMethods, PyReadwriteArrayDyn};
use pyo3::prelude::*;
use zstencil::{FrameMut, Outputs, Size};

use crate::buffers::Buffers;

type Array<T> = Option<Py<PyArrayDyn<T>>>;

/// The arrays that were asked for; the others are None. Each has a leading axis N if an argument had one.
#[pyclass(frozen, get_all, module = "zstencil")]
pub struct Frames {
    /// uint8, (H, W, 4): sRGB and alpha.
    color: Array<u8>,
    /// float32, (H, W): the distance along the view axis, or 0 for nothing.
    depth: Array<f32>,
    /// uint32, (H, W): each object's number from 1, or 0 for nothing.
    ids: Array<u32>,
    /// uint8, (H, W): the stencil buffer.
    stencil: Array<u8>,
    /// float32, (H, W, 3): unit normals in world space, or 0 for nothing.
    normals: Array<f32>,
    /// bool, (ids, H, W): where each object would show if nothing hid it.
    amodal: Array<bool>,
}

impl Frames {
    /// Arrays to be filled, with the axis `leading` in front if there is one, for a scene of this many `ids`.
    pub fn new(
        py: Python,
        buffers: &mut Buffers,
        outputs: Outputs,
        leading: Option<usize>,
        size: Size,
        ids: usize,
    ) -> PyResult<Self> {
        let (height, width) = (size.height as usize, size.width as usize);
        let shape =
            |wanted: bool, own: &[usize]| wanted.then(|| [leading.as_slice(), own].concat());
        Ok(Self {
            color: array(py, buffers, shape(outputs.color, &[height, width, 4]))?,
            depth: array(py, buffers, shape(outputs.depth, &[height, width]))?,
            ids: array(py, buffers, shape(outputs.ids, &[height, width]))?,
            stencil: array(py, buffers, shape(outputs.stencil, &[height, width]))?,
            normals: array(py, buffers, shape(outputs.normals, &[height, width, 3]))?,
            amodal: array(py, buffers, shape(outputs.amodal, &[ids, height, width]))?,
        })
    }

    /// Lends `fill` the memory of each of `count` frames.
    pub fn fill<T>(
        &self,
        py: Python,
        count: usize,
        fill: impl FnOnce(Vec<FrameMut>) -> PyResult<T>,
    ) -> PyResult<T> {
        let (mut color, mut depth, mut ids) =
            (lend(py, &self.color), lend(py, &self.depth), lend(py, &self.ids));
        let (mut stencil, mut normals, mut amodal) =
            (lend(py, &self.stencil), lend(py, &self.normals), lend(py, &self.amodal));
        let mut frames = Vec::from_iter((0..count).map(|_| FrameMut::default()));
        deal(&mut color, &mut frames, |frame, part| frame.color = cast_slice_mut(part))?;
        deal(&mut depth, &mut frames, |frame, part| frame.depth = part)?;
        deal(&mut ids, &mut frames, |frame, part| frame.ids = part)?;
        deal(&mut stencil, &mut frames, |frame, part| frame.stencil = part)?;
        deal(&mut normals, &mut frames, |frame, part| frame.normals = cast_slice_mut(part))?;
        deal(&mut amodal, &mut frames, |frame, part| frame.amodal = part)?;
        fill(frames)
    }
}

fn array<T: Element>(
    py: Python,
    buffers: &mut Buffers,
    shape: Option<Vec<usize>>,
) -> PyResult<Array<T>> {
    shape.map(|shape| buffers.array(py, shape)).transpose()
}

fn lend<'py, T: Element>(py: Python<'py>, array: &Array<T>) -> Option<PyReadwriteArrayDyn<'py, T>> {
    array.as_ref().map(|array| array.bind(py).readwrite())
}

/// Gives each frame its equal part of an array.
fn deal<'a, T: Element>(
    array: &'a mut Option<PyReadwriteArrayDyn<T>>,
    frames: &mut [FrameMut<'a>],
    give: impl Fn(&mut FrameMut<'a>, &'a mut [T]),
) -> PyResult<()> {
    if let Some(array) = array {
        let values = array.as_slice_mut()?;
        let each = values.len().checked_div(frames.len()).unwrap_or(0).max(1);
        frames.iter_mut().zip(values.chunks_mut(each)).for_each(|(frame, part)| give(frame, part));
    }
    Ok(())
}
