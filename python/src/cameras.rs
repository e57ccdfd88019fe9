//! From `K`, `extrinsics`, `cameras`, `poses` and `hide` to one camera for each frame.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyMapping;
use zstencil::Camera;
use zstencil::glam::DAffine3;
use zstencil::scene::{Intrinsics, Rows, rows_of};

use crate::arrays::Argument;
use crate::{raised, require, tables};

/// The arguments of `render` that say where things stand.
pub struct Placement<'a, 'py> {
    pub k: Option<&'a Bound<'py, PyAny>>,
    pub extrinsics: Option<&'a Bound<'py, PyAny>>,
    pub cameras: Option<&'a Bound<'py, PyAny>>,
    pub poses: Option<&'a Bound<'py, PyAny>>,
    pub hide: Option<&'a Bound<'py, PyAny>>,
}

/// The leading axis that the arguments share.
#[derive(Default)]
struct Batch {
    /// Its length and the argument that gave it, if any argument has one.
    axis: Option<(usize, String)>,
}

impl Batch {
    /// Takes note of an argument's leading axis. As in NumPy, one of length 1 goes with any other.
    fn join(&mut self, name: &str, length: usize) -> PyResult<()> {
        match &self.axis {
            None | Some((1, _)) => self.axis = Some((length, name.to_owned())),
            Some((known, other)) => {
                require!(
                    length == *known || length == 1,
                    "{name} is for {length} frames, but {other} for {known}"
                );
            }
        }
        Ok(())
    }

    /// One matrix or a stack of them, each as its numbers row by row. It may have any of these `shapes`.
    fn matrices(&mut self, given: &Argument, shapes: &[[usize; 2]]) -> PyResult<Vec<Vec<f64>>> {
        let size = match *given.shape() {
            [rows, columns] if shapes.contains(&[rows, columns]) => rows * columns,
            [count, rows, columns] if shapes.contains(&[rows, columns]) => {
                self.join(&given.name, count)?;
                rows * columns
            }
            _ => {
                return Err(
                    given.wrong_shape(&format!("({0}, {0}) or (N, {0}, {0})", shapes[0][0]))
                );
            }
        };
        Ok(given.numbers()?.chunks(size).map(<[_]>::to_vec).collect())
    }

    /// Transforms of 4 rows, or of 3 as OpenCV writes `[R | t]`.
    fn transforms(&mut self, name: &str, given: &Bound<PyAny>) -> PyResult<Vec<Rows>> {
        let rows = |numbers: Vec<f64>| {
            let mut rows = rows_of(DAffine3::IDENTITY);
            rows.as_flattened_mut()[..numbers.len()].copy_from_slice(&numbers);
            rows
        };
        Ok(self
            .matrices(&Argument::new(name, given)?, &[[4, 4], [3, 4]])?
            .into_iter()
            .map(rows)
            .collect())
    }

    fn lenses(&mut self, k: &Bound<PyAny>) -> PyResult<Vec<Intrinsics>> {
        let lens = |numbers: Vec<f64>| match numbers[..] {
            [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0] if fx > 0.0 && fy > 0.0 => {
                Ok(Intrinsics { fx, fy, cx, cy })
            }
            _ => Err(PyValueError::new_err(format!(
                "K must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] with fx and fy above 0, and is {:?}",
                numbers.as_chunks::<3>().0
            ))),
        };
        self.matrices(&Argument::new("K", k)?, &[[3, 3]])?.into_iter().map(lens).collect()
    }

    /// A table, a list of tables, or a file of them.
    fn cameras(&mut self, given: &Bound<PyAny>) -> PyResult<Vec<Camera>> {
        let cameras: Vec<_> = match given.extract::<PathBuf>() {
            Ok(path) => Camera::read_list(&path).map_err(raised)?,
            Err(_) if given.cast::<PyMapping>().is_ok() => {
                return Ok(vec![tables::read("cameras", given)?]);
            }
            Err(_) => tables::read("cameras", given)?,
        };
        self.join("cameras", cameras.len())?;
        Ok(cameras)
    }

    fn poses(&mut self, given: &Bound<PyAny>) -> PyResult<Vec<(String, Vec<Rows>)>> {
        let not_a_dict =
            |_| PyValueError::new_err("poses must be a dict from the names of objects to matrices");
        let of_object = |item: Bound<PyAny>| {
            let (name, matrices): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
            let name = name.to_string();
            self.transforms(&format!("poses[{name:?}]"), &matrices).map(|poses| (name, poses))
        };
        given.cast::<PyMapping>().map_err(not_a_dict)?.items()?.into_iter().map(of_object).collect()
    }
}

impl Placement<'_, '_> {
    /// A camera for each frame, and whether any argument had a leading axis. `own` is the scene's camera.
    pub fn cameras(&self, own: &Camera) -> PyResult<(Vec<Camera>, bool)> {
        let (mut batch, is_calibrated) =
            (Batch::default(), self.k.is_some() || self.extrinsics.is_some());
        require!(
            self.cameras.is_none() || !is_calibrated,
            "give either cameras, or K and extrinsics"
        );
        let cameras = match self.cameras {
            Some(cameras) => batch.cameras(cameras)?,
            // With no extrinsics, the world is the camera's own frame.
            None if is_calibrated => {
                vec![Camera { extrinsics: Some(rows_of(DAffine3::IDENTITY)), ..Camera::default() }]
            }
            None => vec![own.clone()],
        };
        let lenses = self.k.map(|k| batch.lenses(k)).transpose()?;
        let extrinsics =
            self.extrinsics.map(|it| batch.transforms("extrinsics", it)).transpose()?;
        let poses = self.poses.map(|it| batch.poses(it)).transpose()?.unwrap_or_default();
        let hide: Vec<String> = tables::read_optional("hide", self.hide)?.unwrap_or_default();

        let camera = |frame: usize| {
            let mut camera = of_frame(&cameras, frame).clone();
            camera.intrinsics =
                lenses.as_ref().map(|it| *of_frame(it, frame)).or(camera.intrinsics);
            camera.extrinsics =
                extrinsics.as_ref().map(|it| *of_frame(it, frame)).or(camera.extrinsics);
            camera
                .poses
                .extend(poses.iter().map(|(name, it)| (name.clone(), *of_frame(it, frame))));
            camera.hide.extend_from_slice(&hide);
            camera
        };
        let frames = batch.axis.as_ref().map_or(1, |(length, _)| *length);
        Ok(((0..frames).map(camera).collect(), batch.axis.is_some()))
    }
}

/// One value serves every frame.
fn of_frame<T>(values: &[T], frame: usize) -> &T {
    &values[if values.len() == 1 { 0 } else { frame }]
}
