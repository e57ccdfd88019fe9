//! Many frames of one scene. The host composes the next frame while the device draws the last.
//!
//! On a device that is a CPU, two workers take turns, each with a renderer of its own. Much of a frame
//! on lavapipe runs on one thread (setting triangles up, clears, copies, and our own culling), and the
//! second worker fills those gaps.

use std::sync::{Mutex, PoisonError, mpsc};

use crate::error::{CallbackError, Doing, Error, Result, ensure};
use crate::frame::{Frame, FrameMut};
use crate::gpu::ShortCut;
use crate::options::Options;
use crate::renderer::{Renderer, Started, Worker};
use crate::scene::{Camera, Scene};
use crate::shot::Shot;
use crate::tuning::Threads;

/// A shorter batch does not repay a second worker, which must compile its own pipelines.
const FEWEST_FOR_WORKERS: usize = 3;

/// Takes each frame, with its index among the cameras that were given.
type Receive<'a> = dyn FnMut(usize, &mut Frame) -> Result<()> + 'a;

/// What all the frames of a batch share.
#[derive(Clone, Copy)]
struct Batch<'a> {
    scene: &'a Scene,
    options: &'a Options,
}

impl Renderer {
    /// Renders a frame for each camera, in order, and hands it to `receive` with its index. The
    /// device draws the next frame meanwhile. The arrays are used again unless `receive` takes them.
    ///
    /// An error from `receive` ends the batch, and comes back as [`Error::Stopped`].
    pub fn render_each(
        &mut self,
        scene: &Scene,
        cameras: &[Camera],
        options: &Options,
        mut receive: impl FnMut(usize, &mut Frame) -> Result<(), CallbackError>,
    ) -> Result<()> {
        let batch = Batch { scene, options };
        let receive: &mut Receive =
            &mut |index, frame| receive(index, frame).map_err(Error::Stopped);
        self.with_workers(cameras.len(), |first, second| match second {
            Some(second) => batch.render_in_pairs(first, second, cameras, receive),
            None => batch.render_frames(first, cameras.iter(), receive),
        })
    }

    /// Renders a frame for each camera, straight into the arrays that `frames` has for it. Each array must
    /// have the length that it would have in a [`Frame`].
    ///
    /// `finished` hears of each frame, in any order and on any thread. Its error ends the batch, and comes
    /// back as [`Error::Stopped`].
    pub fn render_into(
        &mut self,
        scene: &Scene,
        cameras: &[Camera],
        options: &Options,
        frames: Vec<FrameMut>,
        finished: impl Fn(usize, &FrameMut) -> Result<(), CallbackError> + Sync,
    ) -> Result<()> {
        let (count, given) = (cameras.len(), frames.len());
        ensure!(
            given == count,
            BadInput,
            "there are {count} cameras, but arrays for {given} frames"
        );
        let queue = Mutex::new(cameras.iter().zip(frames.into_iter().enumerate()));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = |renderer: &mut Self| {
            let finish =
                |renderer: &mut Self, started: Started, (index, mut arrays): (usize, FrameMut)| {
                    renderer.finish(started, &mut arrays)?;
                    finished(index, &arrays).map_err(Error::Stopped)
                };
            let result =
                Batch { scene, options }.render_in_turn(renderer, std::iter::from_fn(next), finish);
            // With the queue empty, the other worker stops too.
            result.inspect_err(|_| while next().is_some() {})
        };
        self.with_workers(count, |first, second| match second {
            Some(Worker { renderer, threads }) => {
                let mut of_second = Ok(());
                let of_first = threads.in_place_scope(|scope| {
                    scope.spawn(|_| of_second = work(renderer));
                    work(first)
                });
                of_first.and(of_second)
            }
            None => work(first),
        })
    }

    /// Runs a batch of this many frames, with a second worker if one pays.
    fn with_workers(
        &mut self,
        frames: usize,
        run: impl FnOnce(&mut Self, Option<&mut Worker>) -> Result<()>,
    ) -> Result<()> {
        if frames < FEWEST_FOR_WORKERS
            || !self.gpu.profile().takes(ShortCut::Workers)
            || cores() == 1
        {
            return run(self, None);
        }
        let mut second = match self.second_worker.take() {
            Some(second) => second,
            None => Box::new(Worker {
                renderer: Self::on(self.gpu.sibling()?),
                threads: rayon::ThreadPoolBuilder::new()
                    .num_threads(cores() / 2)
                    .build()
                    .doing("starting a worker")?,
            }),
        };
        let threads = if workers_fill_the_machine(frames) { Threads::One } else { Threads::All };
        (self.threads, second.renderer.threads) = (threads, threads);
        let result = run(self, Some(&mut second));
        (self.threads, self.second_worker) = (Threads::All, Some(second));
        result
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Whether the two workers of such a batch would keep every core busy by themselves.
pub fn workers_fill_the_machine(frames: usize) -> bool {
    frames >= FEWEST_FOR_WORKERS && cores() == 2
}

impl<'a> Batch<'a> {
    /// Starts a frame for each camera, and has `finish` wait for it. With cores to spare, each frame is started
    /// before the last is finished. Without, it is better to read each while it is still in the cache.
    fn render_in_turn<T>(
        self,
        renderer: &mut Renderer,
        mut frames: impl Iterator<Item = (&'a Camera, T)>,
        mut finish: impl FnMut(&mut Renderer, Started, T) -> Result<()>,
    ) -> Result<()> {
        let mut start = |renderer: &mut Renderer| {
            let (camera, destination) = frames.next()?;
            let shot = Shot::new(self.scene, camera, self.options);
            Some((shot.and_then(|shot| renderer.start(shot)), destination))
        };
        let mut ahead = None;
        while let Some((started, destination)) = ahead.take().or_else(|| start(renderer)) {
            let started = started?;
            if renderer.threads == Threads::All {
                // If the next frame fails, this one is still delivered first.
                ahead = start(renderer);
            }
            finish(renderer, started, destination)?;
        }
        Ok(())
    }

    /// Hands `receive` a frame for each camera, in one set of arrays that is used again.
    fn render_frames(
        self,
        renderer: &mut Renderer,
        cameras: impl Iterator<Item = &'a Camera>,
        receive: &mut Receive,
    ) -> Result<()> {
        let mut frame = Frame::default();
        self.render_in_turn(renderer, cameras.zip(0..), |renderer, started, index| {
            let mut arrays = frame.sized(started.shot.size, started.lengths);
            renderer.finish(started, &mut arrays)?;
            receive(index, &mut frame)
        })
    }

    /// `first` renders the even frames on this thread, and `second` the odd ones on another. `receive`
    /// gets them all in order, on this thread.
    fn render_in_pairs(
        self,
        first: &mut Renderer,
        Worker { renderer: second, threads }: &mut Worker,
        cameras: &'a [Camera],
        receive: &mut Receive,
    ) -> Result<()> {
        let [even, odd] = [0, 1].map(|start| cameras.iter().skip(start).step_by(2));
        let hung_up = || Error::Device("a worker of the batch has stopped".into());
        threads.in_place_scope(|scope| {
            // Finished frames come one way, and their arrays go back the other, to be used again.
            let (send_frame, finished) = mpsc::sync_channel(1);
            let (give_back, given_back) = mpsc::channel();
            scope.spawn(move |_| {
                let mut send = |index, frame: &mut Frame| {
                    send_frame.send(Ok(std::mem::take(frame))).map_err(|_| hung_up())?;
                    // Two sets of arrays go round. By now the first worker is done with the one before.
                    if index > 0 {
                        *frame = given_back.recv().map_err(|_| hung_up())?;
                    }
                    Ok(())
                };
                if let Err(error) = self.render_frames(second, odd, &mut send) {
                    // If the first worker has stopped already, its error is the one to report.
                    let _ = send_frame.send(Err(error));
                }
            });
            let receive_odd = |due: Option<usize>, receive: &mut Receive| {
                let Some(index) = due.filter(|&index| index < cameras.len()) else { return Ok(()) };
                let mut frame = finished.recv().map_err(|_| hung_up())??;
                receive(index, &mut frame)?;
                // After its last frame, the second worker takes nothing back.
                let _ = give_back.send(frame);
                Ok(())
            };
            // Each odd frame is fetched as late as can be, so that neither worker waits for the other.
            let mut due = None;
            let result = self.render_frames(first, even, &mut |index, frame| {
                receive_odd(due.take(), receive)?;
                receive(2 * index, frame).inspect(|()| due = Some(2 * index + 1))
            });
            receive_odd(due, receive).and(result)
        })
    }
}
