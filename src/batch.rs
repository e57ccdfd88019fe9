//! Many frames of one scene. The host composes the next frame while the device draws the last.
//!
//! On a device that is a CPU, two workers take turns, each with a renderer of its own. Much of a frame
//! on lavapipe runs on one thread (setting triangles up, clears, copies, and our own culling), and the
//! second worker fills those gaps.

use std::sync::mpsc;

use crate::error::{CallbackError, Error, Result};
use crate::frame::Frame;
use crate::gpu::{InFlight, ShortCut};
use crate::job::Job;
use crate::layers::LayerCount;
use crate::options::Options;
use crate::renderer::Renderer;
use crate::scene::{Camera, Scene};
use crate::shot::Shot;
use crate::tuning::Threads;

/// A shorter batch does not repay a second worker, which must compile its own pipelines.
const FEWEST_FOR_WORKERS: usize = 3;

/// Takes each frame, with its index among the shots that were given.
type Receive<'a> = dyn FnMut(usize, &mut Frame) -> Result<()> + 'a;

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
        let shots: Vec<_> = cameras.iter().map(|camera| Shot { scene, camera, options }).collect();
        let receive: &mut Receive =
            &mut |index, frame| receive(index, frame).map_err(Error::Stopped);
        let has_workers = self.gpu.profile().takes(ShortCut::Workers) && cores() > 1;
        if !has_workers || shots.len() < FEWEST_FOR_WORKERS {
            return render_in_turn(self, &shots, receive);
        }
        let mut second = match self.second_worker.take() {
            Some(second) => second,
            None => Box::new(Self::on(self.gpu.sibling()?)),
        };
        let threads =
            if workers_fill_the_machine(shots.len()) { Threads::One } else { Threads::All };
        (self.threads, second.threads) = (threads, threads);
        let result = render_in_pairs([self, &mut second], &shots, receive);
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

/// [`Renderer::render_from`] for each shot, cut in two between submitting and waiting. With cores to
/// spare, each frame is submitted before the last is waited for. Without, it is better to read each
/// while it is still in the cache.
fn render_in_turn(renderer: &mut Renderer, shots: &[Shot], receive: &mut Receive) -> Result<()> {
    let (mut frame, mut ahead) = (Frame::default(), None);
    for (index, &shot) in shots.iter().enumerate() {
        let mut is_complete = false;
        // A frame that stops after some pass is planned in another way, and gains nothing here.
        if shot.options.until.is_none() {
            let in_flight = ahead.take().unwrap_or_else(|| submit(renderer, shot))?;
            if renderer.threads == Threads::All {
                // If the next frame fails, this one is still delivered first.
                ahead = shots.get(index + 1).map(|&next| submit(renderer, next));
            }
            is_complete = wait_and_read(renderer, in_flight, &mut frame)?;
        }
        if !is_complete {
            frame = renderer.render_from(shot.scene, shot.camera, shot.options)?;
        }
        receive(index, &mut frame)?;
    }
    Ok(())
}

fn submit(renderer: &mut Renderer, shot: Shot) -> Result<Vec<InFlight>> {
    let submit_job = |job: Job| {
        let plan = renderer.compose(shot, job.scope(renderer.layers.guess()))?;
        let submission = renderer.tune(job.submission(plan), shot.options)?;
        renderer.gpu.submit(submission)
    };
    Job::all_for(shot.options.outputs, shot.options.msaa).into_iter().map(submit_job).collect()
}

/// False if the frame had more layers of translucency than were peeled.
fn wait_and_read(renderer: &mut Renderer, jobs: Vec<InFlight>, frame: &mut Frame) -> Result<bool> {
    let mut is_complete = true;
    for in_flight in jobs {
        let readback = renderer.gpu.wait(in_flight)?;
        frame.read(&readback);
        is_complete &= renderer.layers.were_enough(LayerCount::of(&readback))?;
    }
    Ok(is_complete)
}

/// `first` renders the even frames on this thread, and `second` the odd ones on another. `receive`
/// gets them all in order, on this thread.
fn render_in_pairs(
    [first, second]: [&mut Renderer; 2],
    shots: &[Shot],
    receive: &mut Receive,
) -> Result<()> {
    let [even, odd]: [Vec<_>; 2] =
        [0, 1].map(|start| shots.iter().skip(start).step_by(2).copied().collect());
    let hung_up = || Error::Device("a worker of the batch has stopped".into());
    std::thread::scope(|scope| {
        // Finished frames come one way, and their arrays go back the other, to be used again.
        let (send_frame, finished) = mpsc::sync_channel(1);
        let (give_back, given_back) = mpsc::channel();
        scope.spawn(move || {
            let mut send = |index, frame: &mut Frame| {
                send_frame.send(Ok(std::mem::take(frame))).map_err(|_| hung_up())?;
                // Two sets of arrays go round. By now the first worker is done with the one before.
                if index > 0 {
                    *frame = given_back.recv().map_err(|_| hung_up())?;
                }
                Ok(())
            };
            if let Err(error) = render_in_turn(second, &odd, &mut send) {
                // If the first worker has stopped already, its error is the one to report.
                let _ = send_frame.send(Err(error));
            }
        });
        let receive_odd = |due: Option<usize>, receive: &mut Receive| {
            let Some(index) = due.filter(|&index| index < shots.len()) else { return Ok(()) };
            let mut frame = finished.recv().map_err(|_| hung_up())??;
            receive(index, &mut frame)?;
            // After its last frame, the second worker takes nothing back.
            let _ = give_back.send(frame);
            Ok(())
        };
        // Each odd frame is fetched as late as can be, so that neither worker waits for the other.
        let mut due = None;
        let result = render_in_turn(first, &even, &mut |index, frame| {
            receive_odd(due.take(), receive)?;
            receive(2 * index, frame).inspect(|()| due = Some(2 * index + 1))
        });
        receive_odd(due, receive).and(result)
    })
}
