//! The Python package. It only converts: keys, checks and messages are those of the Rust library.
//! `zstencil.pyi` has the types, and `docs/python.md` the manual.

mod arrays;
mod buffers;
mod cameras;
mod frames;
mod mesh;
mod renderer;
mod scene;
mod tables;
mod threads;

use std::ffi::CString;

use pyo3::exceptions::{PyRuntimeError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

/// Exact colour, depth, normals and masks from Vulkan, as NumPy arrays.
#[pymodule(name = "zstencil")]
mod module {
    #[pymodule_export]
    use crate::{frames::Frames, mesh::Mesh, renderer::Renderer, scene::Scene};
}

/// Bad input is a `ValueError`, and so is input that asks more of the device than it can do.
fn raised(error: zstencil::Error) -> PyErr {
    match error {
        zstencil::Error::BadInput(text) | zstencil::Error::Unsupported(text) => {
            PyValueError::new_err(text)
        }
        other => PyRuntimeError::new_err(other.to_string()),
    }
}

/// Calls `warnings.warn`, so that Python's own filters apply.
fn warn(py: Python, text: &str) -> PyResult<()> {
    let text = CString::new(text.replace('\0', "\u{fffd}"))?;
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &text, 1)
}

/// Raises a `ValueError` with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(pyo3::exceptions::PyValueError::new_err(format!($($message)+)));
        }
    };
}
use require;
