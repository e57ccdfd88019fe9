//! The workers of a batch: renderers that each draw whole frames, on a thread of their own.
//!
//! They pay only on a device that is a CPU. Much of a frame on lavapipe runs on one thread (setting
//! triangles up, clears, copies, and our own culling), so the cores are kept busy by drawing several.

use std::sync::LazyLock;

use rayon::ThreadPoolBuilder;

use crate::error::{Doing, Result};
use crate::gpu::ShortCut;
use crate::renderer::Renderer;

/// A shorter batch does not repay a second worker, which must compile its own pipelines.
const FEWEST_FRAMES: usize = 3;
/// Each worker past the second is for this many frames.
const FRAMES_EACH: usize = 8;
/// Each has its own copy of the meshes and the attachments.
const MOST_WORKERS: usize = 16;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// How the cores are shared in one batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workers {
    /// How many renderers draw at once.
    pub count: usize,
    /// The cores for each.
    pub cores_each: usize,
}

impl Workers {
    /// The variable that tells lavapipe how many threads to start. It is read when a device is opened.
    pub const LAVAPIPE_THREADS: &str = crate::gpu::lavapipe::host::THREADS;

    /// `None` if the batch is best drawn by one renderer.
    pub(crate) fn for_frames(frames: usize) -> Option<Self> {
        let count = (frames / FRAMES_EACH).clamp(2, MOST_WORKERS).min(*CORES);
        (frames >= FEWEST_FRAMES && count > 1).then_some(Self { count, cores_each: *CORES / count })
    }

    /// The shortest batch that has this many.
    #[cfg(feature = "cli")]
    pub(crate) fn fewest_frames(self) -> usize {
        if self.count == 2 { FEWEST_FRAMES } else { self.count * FRAMES_EACH }
    }

    /// The best value of [`Self::LAVAPIPE_THREADS`] for each. With 0, lavapipe draws with no thread of its
    /// own, which on one core would only pass work around.
    pub fn lavapipe_threads(self) -> usize {
        if self.cores_each == 1 { 0 } else { self.cores_each }
    }
}

impl Renderer {
    /// The workers that a batch of this many frames would have, if any.
    pub fn workers_for(&self, frames: usize) -> Option<Workers> {
        Workers::for_frames(frames).filter(|_| self.gpu.profile().takes(ShortCut::Workers))
    }

    /// Opens the device again until it has this many workers. A batch does that by itself, and counts this
    /// renderer as one. A program that opens them all can set [`Workers::LAVAPIPE_THREADS`] for them alone.
    pub fn open_workers(&mut self, count: usize) -> Result<()> {
        while self.workers.len() < count {
            self.workers.push(Self::on(self.gpu.sibling()?));
        }
        Ok(())
    }

    /// Runs `work` with each worker, and `meanwhile` on this thread. It returns the first error of either.
    pub(crate) fn with_workers(
        &mut self,
        Workers { count, cores_each }: Workers,
        work: impl Fn(&mut Self) -> Result<()> + Sync,
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.open_workers(count - 1)?;
        // Each worker's parallel loops keep to its own share of the cores. rayon's global pool would also
        // hang in a process that has forked.
        let pool =
            |_| ThreadPoolBuilder::new().num_threads(cores_each).build().doing("starting a worker");
        let pools = (0..count).map(pool).collect::<Result<Vec<_>>>()?;
        let mut others = std::mem::take(&mut self.workers);
        let result = std::thread::scope(|scope| {
            let renderers = others.iter_mut().chain([&mut *self]).zip(&pools);
            let threads: Vec<_> =
                renderers.map(|(it, pool)| scope.spawn(|| pool.install(|| work(it)))).collect();
            let mut result = meanwhile();
            for thread in threads {
                result = result
                    .and(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            result
        });
        self.workers = others;
        result
    }
}
