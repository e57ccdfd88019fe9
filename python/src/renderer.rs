//! `zstencil.Renderer`.

use std::sync::Mutex;
use std::sync::atomic::Ordering;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use zstencil::{
    Camera, DeviceOptions, Error, FrameMut, Options, Output, Size, Validation, Workers, warnings,
};

use crate::buffers::Buffers;
use crate::cameras::Placement;
use crate::frames::Frames;
use crate::scene::Scene;
use crate::tables::read_optional;
use crate::threads::Threads;
use crate::{raised, require, warn};

/// A Vulkan device, which keeps its pipelines and meshes from call to call. Threads that share one take turns.
#[pyclass(frozen, module = "zstencil")]
pub struct Renderer {
    /// It is only `None` while this is dropped.
    device: Option<Mutex<Device>>,
    /// The device's name.
    #[pyo3(get, name = "device")]
    name: String,
    /// The process that opened the device. A forked copy has its handles, but not the threads behind them.
    process: u32,
}

struct Device {
    renderer: zstencil::Renderer,
    threads: Threads,
    buffers: Buffers,
    /// How many workers the renderer has.
    workers: usize,
    validation: Option<Validation>,
    /// How many of its messages have been raised.
    messages_raised: usize,
}

#[pymethods]
impl Renderer {
    #[new]
    #[pyo3(signature = (*, device=None, validate=false))]
    fn new(py: Python, device: Option<&Bound<PyAny>>, validate: bool) -> PyResult<Self> {
        let (validation, threads) = (validate.then(Validation::default), Threads::new()?);
        let device = device.map(ToString::to_string);
        let options =
            DeviceOptions { device, validation: validation.clone(), ..DeviceOptions::default() };
        let renderer =
            threads.run(py, |_| zstencil::Renderer::with_device(&options))?.map_err(|error| {
                match error {
                    // A missing driver or layer is no fault of an argument.
                    Error::Unsupported(text) => PyRuntimeError::new_err(text),
                    other => raised(other),
                }
            })?;
        if renderer.adapter().is_cpu() {
            zstencil::keep_freed_memory();
        }
        Ok(Self {
            name: renderer.adapter().name.clone(),
            device: Some(Mutex::new(Device {
                renderer,
                threads,
                buffers: Buffers::default(),
                workers: 0,
                validation,
                messages_raised: 0,
            })),
            process: std::process::id(),
        })
    }

    /// Renders one frame, or N if K, extrinsics, cameras or a pose has a leading axis of N.
    #[pyo3(signature = (
        scene, *, K=None, extrinsics=None, cameras=None, poses=None, hide=None, size=None, msaa=None,
        outputs=None, alpha_cutoff=None
    ))]
    #[expect(
        non_snake_case,
        clippy::too_many_arguments,
        reason = "these are Python's keyword arguments"
    )]
    fn render<'py>(
        &self,
        scene: &Bound<'py, Scene>,
        K: Option<&Bound<'py, PyAny>>,
        extrinsics: Option<&Bound<'py, PyAny>>,
        cameras: Option<&Bound<'py, PyAny>>,
        poses: Option<&Bound<'py, PyAny>>,
        hide: Option<&Bound<'py, PyAny>>,
        size: Option<&Bound<'py, PyAny>>,
        msaa: Option<&Bound<'py, PyAny>>,
        outputs: Option<&Bound<'py, PyAny>>,
        alpha_cutoff: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Frames> {
        let (py, scene) = (scene.py(), &scene.get().0);
        let (mut cameras, is_batch) =
            Placement { k: K, extrinsics, cameras, poses, hide }.cameras(scene.camera())?;
        scene.check_cameras(&cameras).map_err(raised)?;
        let size = common_size(read_optional("size", size)?, &mut cameras)?;
        let options = options(size, msaa, outputs, alpha_cutoff)?;

        let (frames, empty) = {
            let mut device = self.device()?.lock_py_attached(py).map_err(|_| {
                PyRuntimeError::new_err(
                    "an earlier call has left this Renderer broken; make a new one",
                )
            })?;
            device.render(py, scene, &cameras, &options, is_batch)?
        };
        // A warning may run Python code that calls this renderer, so the lock is released by now.
        let said = [
            warnings::left_out(scene, &options),
            warnings::empty_frames(&empty, cameras.len(), |frame| &cameras[frame]),
        ];
        said.iter().flatten().try_for_each(|warning| warn(py, warning))?;
        Ok(frames)
    }

    fn __repr__(&self) -> String {
        format!("<zstencil.Renderer on {}>", self.name)
    }
}

impl Renderer {
    fn device(&self) -> PyResult<&Mutex<Device>> {
        self.device.as_ref().filter(|_| self.process == std::process::id()).ok_or_else(|| {
            PyRuntimeError::new_err(
                "this Renderer was made before the process forked, and Vulkan does not survive a fork; make one \
                 in each process",
            )
        })
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        // Closing the device would wait for threads that a forked process does not have.
        if self.process != std::process::id() {
            std::mem::forget(self.device.take());
        }
    }
}

impl Device {
    /// The arrays, and the indices of the frames in which nothing shows.
    fn render(
        &mut self,
        py: Python,
        scene: &zstencil::Scene,
        cameras: &[Camera],
        options: &Options,
        is_batch: bool,
    ) -> PyResult<(Frames, Vec<usize>)> {
        self.renderer.adapter().check_size(options.size).map_err(raised)?;
        self.open_workers(py, cameras.len())?;
        let leading = is_batch.then_some(cameras.len());
        let frames = Frames::new(
            py,
            &mut self.buffers,
            options.outputs,
            leading,
            options.size,
            scene.labels().len(),
        )?;
        let (renderer, (note_empty, empty)) = (&mut self.renderer, std::sync::mpsc::channel());
        let drawn = frames.fill(py, cameras.len(), |arrays| {
            self.threads.run(py, |must_stop| {
                renderer.render_into(scene, cameras, options, arrays, |index, frame: &FrameMut| {
                    if warnings::shows_nothing(frame, scene, options) {
                        note_empty.send(index)?;
                    }
                    if must_stop.load(Ordering::Relaxed) {
                        Err("interrupted".into())
                    } else {
                        Ok(())
                    }
                })
            })
        });
        drawn?.map_err(raised)?;
        self.raise_validation()?;
        let mut empty: Vec<_> = empty.try_iter().collect();
        empty.sort_unstable();
        Ok((frames, empty))
    }

    /// Opens the workers of a batch, each with lavapipe's threads for its share of the cores. The renderer
    /// itself keeps them all, for single frames.
    fn open_workers(&mut self, py: Python, frames: usize) -> PyResult<()> {
        let Some(wanted) = self.renderer.workers_for(frames).filter(|it| it.count > self.workers)
        else {
            return Ok(());
        };
        // The GIL is held throughout, so no other Python thread sees the variable.
        let (os, variable) = (py.import("os")?, Workers::LAVAPIPE_THREADS);
        let is_ours = !os.getattr("environ")?.contains(variable)?;
        if is_ours {
            os.call_method1("putenv", (variable, wanted.lavapipe_threads().to_string()))?;
        }
        let opened = self.renderer.open_workers(wanted.count);
        if is_ours {
            os.call_method1("unsetenv", (variable,))?;
        }
        opened.map(|()| self.workers = wanted.count).map_err(raised)
    }

    fn raise_validation(&mut self) -> PyResult<()> {
        let all = self.validation.as_ref().map(Validation::messages).unwrap_or_default();
        match &all[std::mem::replace(&mut self.messages_raised, all.len())..] {
            [] => Ok(()),
            new => Err(PyRuntimeError::new_err(format!("validation: {}", new.join("\n")))),
        }
    }
}

/// The frames of one array have one size: the one that is `given`, or else that of all the cameras.
fn common_size(given: Option<Size>, cameras: &mut [Camera]) -> PyResult<Size> {
    if let Some(size) = given {
        require!(size.pixels() > 0, "size must be a width and a height above 0, and is {size}");
        cameras
            .iter_mut()
            .filter(|it| it.size.is_some())
            .for_each(|camera| *camera = camera.resized(size));
        return Ok(size);
    }
    let default = Options::default().size;
    let mut sizes = cameras.iter().map(|camera| camera.size.unwrap_or(default));
    let first = sizes.next().unwrap_or(default);
    require!(
        sizes.all(|size| size == first),
        "the cameras differ in size, so their frames fit no one array; give size, or render each by itself"
    );
    Ok(first)
}

fn options(
    size: Size,
    msaa: Option<&Bound<PyAny>>,
    words: Option<&Bound<PyAny>>,
    alpha_cutoff: Option<&Bound<PyAny>>,
) -> PyResult<Options> {
    let defaults = Options::default();
    let msaa = read_optional("msaa", msaa)?.unwrap_or(defaults.msaa);
    require!([1, 2, 4, 8, 16].contains(&msaa), "msaa must be 1, 2, 4, 8 or 16, and is {msaa}");
    let words: Option<Vec<Output>> = read_optional("outputs", words)?;
    let alpha_cutoff =
        read_optional("alpha_cutoff", alpha_cutoff)?.unwrap_or(defaults.alpha_cutoff);
    Ok(Options {
        size,
        msaa,
        alpha_cutoff,
        outputs: words.map_or(defaults.outputs, FromIterator::from_iter),
        ..defaults
    })
}
