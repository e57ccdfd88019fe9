//! Dicts and lists, read by the rules of a scene file.

use std::collections::BTreeMap;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyMapping, PySequence, PyString};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use zstencil::scene::from_tables;

use crate::mesh::Mesh;
use crate::{raised, require};

/// No key of a scene lies deeper than this, but a list may hold itself.
const MAX_DEPTH: usize = 16;

/// Reads the argument of this name.
pub fn read<T: DeserializeOwned>(name: &str, given: &Bound<PyAny>) -> PyResult<T> {
    let mut tables = Tables::default();
    let value = tables.convert(name, given, 0)?;
    tables.finish()?;
    // Inside a table, the argument's name starts the path that an error gives.
    let table = Value::Object(Map::from_iter([(name.to_owned(), value)]));
    let mut table: BTreeMap<String, T> = from_tables(table).map_err(raised)?;
    Ok(table.remove(name).expect("it was put there above"))
}

/// [`read`], for an argument that may be left out.
pub fn read_optional<T: DeserializeOwned>(
    name: &str,
    given: Option<&Bound<PyAny>>,
) -> PyResult<Option<T>> {
    given.map(|given| read(name, given)).transpose()
}

/// Converts Python's values to JSON's. A [`Mesh`] has no such form, so it is set aside.
#[derive(Default)]
pub struct Tables {
    /// Each by its path, such as `object[2].model`.
    pub meshes: BTreeMap<String, Py<Mesh>>,
}

impl Tables {
    pub fn convert(&mut self, path: &str, given: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
        require!(depth <= MAX_DEPTH, "{path}: tables are nested too deeply");
        let unreadable = |cause: PyErr| PyValueError::new_err(format!("{path}: {cause}"));
        if given.is_none() {
            Ok(Value::Null)
        } else if let Ok(flag) = given.cast::<PyBool>() {
            Ok(flag.is_true().into())
        } else if given.is_instance_of::<PyInt>() {
            Ok(given.extract::<i64>().map_err(unreadable)?.into())
        } else if let Ok(number) = given.cast::<PyFloat>() {
            require!(number.value().is_finite(), "{path} is {number}; every number must be finite");
            Ok(number.value().into())
        } else if given.is_instance_of::<PyString>() {
            Ok(given.extract::<String>().map_err(unreadable)?.into())
        } else if let Ok(mesh) = given.cast::<Mesh>() {
            self.meshes.insert(path.to_owned(), mesh.clone().unbind());
            Ok(Value::Null)
        } else if let Ok(table) = given.cast::<PyMapping>() {
            self.convert_table(path, table, depth)
        } else if given.cast::<PySequence>().is_ok() {
            let item = |(index, item): (usize, PyResult<_>)| {
                self.convert(&format!("{path}[{index}]"), &item?, depth + 1)
            };
            given.try_iter()?.enumerate().map(item).collect()
        } else {
            self.convert(path, &plain(path, given)?, depth + 1)
        }
    }

    fn convert_table(
        &mut self,
        path: &str,
        table: &Bound<PyMapping>,
        depth: usize,
    ) -> PyResult<Value> {
        let mut converted = Map::new();
        for item in table.items()? {
            let (key, value): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
            // TOML has no null, so `None` stands for a key that is left out.
            if !value.is_none() {
                let inner = if path.is_empty() { key.to_string() } else { format!("{path}.{key}") };
                converted.insert(key.to_string(), self.convert(&inner, &value, depth + 1)?);
            }
        }
        Ok(converted.into())
    }

    /// Refuses the meshes that nobody has taken.
    pub fn finish(self) -> PyResult<()> {
        match self.meshes.keys().next() {
            Some(path) => Err(PyValueError::new_err(format!(
                "{path}: a Mesh can only be an object's \"model\""
            ))),
            None => Ok(()),
        }
    }
}

/// A path as a string, and NumPy's arrays and numbers as Python's own.
fn plain<'py>(path: &str, given: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    if given.hasattr("__fspath__")? {
        return given.call_method0("__fspath__");
    }
    let kind = given.get_type().name()?;
    require!(
        given.hasattr("tolist")?,
        "{path} is a {kind}; give a number, a string, a list, an array or a dict"
    );
    // `tolist` would leave a float that is wider than Python's as it is.
    let is_float =
        given.getattr("dtype").and_then(|it| it.getattr("kind")?.eq("f")).unwrap_or(false);
    let given = if is_float { &given.call_method1("astype", ("float64",))? } else { given };
    given.call_method0("tolist")
}
