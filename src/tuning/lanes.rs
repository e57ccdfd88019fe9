//! Two frames at once. Much of a frame on lavapipe runs on one thread: setting triangles up, clears,
//! copies, and our own culling between rounds. A second renderer fills the gaps.

use std::sync::mpsc;

use anyhow::Result;

use crate::renderer::Receive;
use crate::{Camera, Frame, Options, Renderer, Scene};

/// A shorter batch does not repay a second renderer, which must compile its own pipelines.
const FEWEST_FRAMES: usize = 3;

/// Whether a renderer has cores to spread its own work over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cores {
    Spare,
    Busy,
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn worthwhile(renderer: &Renderer, frames: usize) -> bool {
    renderer.adapter().is_cpu() && frames >= FEWEST_FRAMES && cores() > 1
}

/// Whether the two lanes of such a batch would keep every core busy by themselves.
pub fn fill_the_machine(frames: usize) -> bool {
    frames >= FEWEST_FRAMES && cores() == 2
}

/// `first` renders the even frames and `second` the odd ones. `receive` gets them in order.
pub fn render_each(
    [first, second]: [&mut Renderer; 2],
    scene: &Scene,
    cameras: &[Camera],
    options: &Options,
    receive: &mut Receive,
) -> Result<()> {
    let [even, odd]: [Vec<_>; 2] =
        [0, 1].map(|start| cameras.iter().skip(start).step_by(2).copied().collect());
    if fill_the_machine(cameras.len()) {
        (first.cores, second.cores) = (Cores::Busy, Cores::Busy);
    }
    let result = std::thread::scope(|scope| {
        let ((done, ready), (give_back, spare)) = (mpsc::sync_channel(1), mpsc::channel());
        let odd = &odd;
        scope.spawn(move || {
            let mut send = |index, frame: &mut Frame| {
                let stopped = || anyhow::anyhow!("the batch has stopped");
                done.send(Ok(std::mem::take(frame))).map_err(|_| stopped())?;
                // Two sets of arrays go round. By now the first lane has had the one before.
                if index > 0 {
                    *frame = spare.recv().map_err(|_| stopped())?;
                }
                Ok(())
            };
            if let Err(error) = second.render_in_turn(scene, odd, options, &mut send) {
                // If the first lane has stopped already, its error is the one to report.
                let _ = done.send(Err(error));
            }
        });
        let receive_odd = |due: Option<usize>, receive: &mut Receive| {
            let Some(index) = due.filter(|&index| index < cameras.len()) else { return Ok(()) };
            let mut frame = ready.recv()??;
            receive(index, &mut frame)?;
            // After its last frame, the second lane takes nothing back.
            let _ = give_back.send(frame);
            anyhow::Ok(())
        };
        // Each odd frame is fetched as late as can be, so that neither lane waits for the other.
        let mut due = None;
        let result = first.render_in_turn(scene, &even, options, &mut |index, frame| {
            receive_odd(due.take(), receive)?;
            receive(2 * index, frame).inspect(|()| due = Some(2 * index + 1))
        });
        receive_odd(due, receive).and(result)
    });
    first.cores = Cores::Spare;
    result
}
