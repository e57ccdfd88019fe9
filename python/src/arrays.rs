//! Arguments that are arrays: of any layout and any type of number, or nested lists.

use numpy::{
    PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::require;

/// An argument as an array, with its name for errors.
pub struct Argument<'py> {
    pub name: String,
    array: Bound<'py, PyUntypedArray>,
}

impl<'py> Argument<'py> {
    pub fn new(name: &str, given: &Bound<'py, PyAny>) -> PyResult<Self> {
        let not_numbers =
            |cause| PyValueError::new_err(format!("{name} must be an array of numbers: {cause}"));
        let array =
            given.py().import("numpy")?.call_method1("asarray", (given,)).map_err(not_numbers)?;
        let array = array.cast_into::<PyUntypedArray>()?;
        let dtype = array.dtype();
        require!(
            b"fiu".contains(&dtype.kind()),
            "{name} must be an array of numbers, and is one of {dtype}"
        );
        Ok(Self { name: name.to_owned(), array })
    }

    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    /// The error for an array whose shape is not the `wanted` one.
    pub fn wrong_shape(&self, wanted: &str) -> PyErr {
        let shape = self.array.getattr("shape").map(|it| it.to_string()).unwrap_or_default();
        PyValueError::new_err(format!(
            "{} must have the shape {wanted}, and has {shape}",
            self.name
        ))
    }

    /// All its numbers, row by row.
    pub fn numbers(&self) -> PyResult<Vec<f64>> {
        let numbers = contiguous::<f64>(&self.array)?;
        if let Some(at) = numbers.iter().position(|number| !number.is_finite()) {
            let row = at / self.shape().iter().skip(1).product::<usize>();
            let (name, number) = (&self.name, numbers[at]);
            return Err(PyValueError::new_err(format!(
                "{name}[{row}] holds {number}; every number must be finite"
            )));
        }
        Ok(numbers)
    }

    /// Its rows, which must have `N` numbers each, and be `count` if that is given.
    pub fn rows<const N: usize>(&self, count: Option<usize>) -> PyResult<Vec<[f64; N]>> {
        match *self.shape() {
            [rows, columns] if columns == N && count.is_none_or(|it| it == rows) => {
                Ok(self.numbers()?.as_chunks().0.to_vec())
            }
            _ => Err(self
                .wrong_shape(&format!("({}, {N})", count.map_or("N".into(), |it| it.to_string())))),
        }
    }

    /// Its colours as RGBA. The last axis must have 3 or 4 channels: integers to 255, or floats to 1.
    pub fn colors(&self) -> PyResult<Vec<[u8; 4]>> {
        let (name, is_float) = (&self.name, self.array.dtype().kind() == b'f');
        let in_range = |bound: &str| -> PyResult<bool> {
            let value: f64 = self.array.call_method0(bound)?.extract()?;
            Ok((0.0..=if is_float { 1.0 } else { 255.0 }).contains(&value))
        };
        require!(
            !self.array.is_empty() && in_range("min")? && in_range("max")?,
            "{name} must hold integers from 0 to 255, or floats from 0 to 1"
        );
        let levels = if is_float {
            self.array.mul(255)?.call_method0("round")?
        } else {
            self.array.clone().into_any()
        };
        let bytes = contiguous::<u8>(&levels)?;
        Ok(match self.shape().last() {
            Some(3) => bytes.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 255]).collect(),
            _ => bytes.as_chunks().0.to_vec(),
        })
    }
}

/// A copy of an array's values as `T`, in row-major order.
fn contiguous<T: numpy::Element + Copy>(array: &Bound<PyAny>) -> PyResult<Vec<T>> {
    let py = array.py();
    // "CA" asks for C order and for alignment, which an array inside a packed buffer may lack.
    let converted =
        py.import("numpy")?.call_method1("require", (array, numpy::dtype::<T>(py), "CA"))?;
    Ok(converted.cast_into::<PyArrayDyn<T>>()?.to_vec()?)
}
