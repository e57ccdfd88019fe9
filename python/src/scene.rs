//! `zstencil.Scene`: from a file, a built-in name or a dict.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyMapping;
use zstencil::scene::{Assets, Description, from_tables};

use crate::tables::Tables;
use crate::threads::Threads;
use crate::{raised, require, warn};

/// A scene file, a model, a built-in scene's name, or a dict with the keys of a scene file.
#[pyclass(frozen, module = "zstencil")]
pub struct Scene(pub zstencil::Scene);

#[pymethods]
impl Scene {
    #[new]
    fn new(py: Python, source: &Bound<PyAny>) -> PyResult<Self> {
        let built = if let Ok(path) = source.extract::<PathBuf>() {
            Threads::new()?.run(py, |_| zstencil::Scene::open(path))?
        } else {
            let (description, mut assets) = describe(source)?;
            Threads::new()?.run(py, |_| zstencil::Scene::with_assets(description, &mut assets))?
        };
        let scene = built.map_err(raised)?;
        scene.warnings().iter().try_for_each(|warning| warn(py, warning))?;
        Ok(Self(scene))
    }

    /// What each id stands for: names[0] has id 1, and layer 0 of the amodal masks.
    #[getter]
    fn names(&self) -> Vec<&str> {
        self.0.labels().iter().map(|label| &*label.name).collect()
    }

    /// The lowest and the highest corner of the box around everything, in world space.
    #[getter]
    fn bounds(&self) -> ((f64, f64, f64), (f64, f64, f64)) {
        let bounds = self.0.exact_bounds();
        (bounds.min.into(), bounds.max.into())
    }

    fn __repr__(&self) -> String {
        format!(
            "<zstencil.Scene of {} ids and {} triangles>",
            self.0.labels().len(),
            self.0.triangles()
        )
    }
}

/// The description that a dict stands for, and the meshes in it, which are prepared already.
fn describe(source: &Bound<PyAny>) -> PyResult<(Description, Assets)> {
    require!(
        source.cast::<PyMapping>().is_ok(),
        "source is a {}; give a path, a built-in scene's name or a dict",
        source.get_type().name()?
    );
    let (mut tables, mut assets) = (Tables::default(), Assets::default());
    let mut description: Description =
        from_tables(tables.convert("", source, 0)?).map_err(raised)?;
    for (index, object) in description.objects.iter_mut().enumerate() {
        if let Some(mesh) = tables.meshes.remove(&format!("object[{index}].model")) {
            object.geometry = Some(mesh.get().model.clone());
            assets.extend(&mesh.get().prepared);
        }
    }
    tables.finish()?;
    Ok((description, assets))
}
