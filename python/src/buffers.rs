//! The memory of large arrays, which is used again once Python has let go of them.
//!
//! The C library takes each large block fresh from the kernel, which must zero it page by page. For a batch
//! of simple frames that takes a quarter as long as drawing them.

use numpy::{Element, PyArray1, PyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;

/// The C library recycles smaller blocks by itself.
const FEWEST_BYTES: usize = 32 << 20;
/// The most memory that is kept from the rest of the program.
const MOST_BYTES: usize = 256 << 20;

/// The latest come first. An array is a view of one, and holds a reference to it, as every view of that
/// array does. So a buffer whose only reference is here is free.
#[derive(Default)]
pub struct Buffers(Vec<Py<PyArray1<u8>>>);

impl Buffers {
    /// An array with any contents. It goes through Python, so that too large a one is a `MemoryError`.
    pub fn array<T: Element>(
        &mut self,
        py: Python,
        shape: Vec<usize>,
    ) -> PyResult<Py<PyArrayDyn<T>>> {
        let (numpy, dtype) = (py.import("numpy")?, numpy::dtype::<T>(py));
        let bytes =
            shape.iter().fold(size_of::<T>(), |bytes, &length| bytes.saturating_mul(length));
        // Rust may not see a `bool` that is neither 0 nor 1, so masks start as zeros.
        if !(FEWEST_BYTES..=MOST_BYTES).contains(&bytes) || dtype.is(numpy::dtype::<bool>(py)) {
            return Ok(numpy.call_method1("zeros", (shape, dtype))?.cast_into()?.unbind());
        }
        let buffer = match self.take_free(py, bytes)? {
            Some(buffer) => buffer,
            None => numpy.call_method1("zeros", (bytes, "u1"))?.cast_into()?.unbind(),
        };
        let array = numpy.call_method1("ndarray", (shape, dtype, &buffer))?.cast_into()?.unbind();
        self.0.insert(0, buffer);
        let mut held = 0;
        self.0.retain(|buffer| {
            held += buffer.bind(py).len();
            held <= MOST_BYTES
        });
        Ok(array)
    }

    fn take_free(&mut self, py: Python, bytes: usize) -> PyResult<Option<Py<PyArray1<u8>>>> {
        let count_references = py.import("sys")?.getattr("getrefcount")?;
        // What the call itself adds to a count differs between Pythons, so a new array is the measure.
        let of_free: usize =
            count_references.call1((&PyArray1::<u8>::zeros(py, 0, false),))?.extract()?;
        for (index, buffer) in self.0.iter().map(|it| it.bind(py)).enumerate() {
            if buffer.len() == bytes && count_references.call1((buffer,))?.eq(of_free)? {
                return Ok(Some(self.0.remove(index)));
            }
        }
        Ok(None)
    }
}
