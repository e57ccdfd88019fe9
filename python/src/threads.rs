//! Work that runs while Python's GIL is released, and that Ctrl-C can stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

/// How often the waiting thread asks Python whether a signal has come.
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

/// Threads for one piece of work at a time. The library's parallel loops use the pool that they are called
/// in. In rayon's global pool they would hang after `fork`, which copies a pool but not its threads.
pub struct Threads(rayon::ThreadPool);

impl Threads {
    pub fn new() -> PyResult<Self> {
        let pool = rayon::ThreadPoolBuilder::new().build();
        pool.map(Self)
            .map_err(|error| PyRuntimeError::new_err(format!("starting threads: {error}")))
    }

    /// Runs `work`, and meanwhile listens for signals, which Python gives to its main thread alone. After
    /// one, the flag that `work` is given asks it to stop, and the signal's exception is raised once it has.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&AtomicBool) -> T + Send,
    ) -> PyResult<T> {
        let must_stop = &AtomicBool::new(false);
        py.detach(|| {
            self.0.in_place_scope(|scope| {
                let (sender, result) = mpsc::channel();
                scope.spawn(move |_| _ = sender.send(work(must_stop)));
                loop {
                    match result.recv_timeout(SIGNAL_CHECK) {
                        Ok(value) => return Ok(value),
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| py.check_signals())
                                .inspect_err(|_| must_stop.store(true, Ordering::Relaxed))?
                        }
                        // The work has panicked, and the scope passes that on.
                        Err(error) => return Err(PyRuntimeError::new_err(error.to_string())),
                    }
                }
            })
        })
    }
}
