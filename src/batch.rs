//! Many frames of one scene. One renderer composes the next frame while the device draws the last, and
//! on a device that is a CPU several [workers](crate::Workers) draw at once.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError, mpsc};

use crate::error::{CallbackError, Doing, Error, Result, ensure};
use crate::frame::{Frame, FrameMut, FrameRef};
use crate::gpu::ShortCut;
use crate::job::Delivery;
use crate::options::Options;
use crate::renderer::{Renderer, Started};
use crate::scene::{Camera, Scene};
use crate::shot::Shot;
use crate::workers::Workers;

/// What the frames of a batch are drawn from.
#[derive(Clone, Copy)]
struct Batch<'a> {
    scene: &'a Scene,
    cameras: &'a [Camera],
    options: &'a Options,
    delivery: Delivery,
}

/// A frame for a worker to draw: its index, arrays to draw it in, and where to send them.
struct Order {
    index: usize,
    frame: Frame,
    deliver: mpsc::Sender<Result<Frame>>,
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
        let batch = Batch::new(scene, cameras, options);
        let mut receive = |index, frame: &mut Frame| receive(index, frame).map_err(Error::Stopped);
        if let Some(workers) = self.workers_for(cameras.len()) {
            return batch.deliver_in_order(self, workers, receive);
        }
        let mut frame = Frame::default();
        batch.overlapped(self, |renderer, index, started| {
            renderer.finish_in(started, &mut frame)?;
            receive(index, &mut frame)
        })
    }

    /// The same as [`Self::render_each`], for a `receive` that only reads its frames. On a GPU it spares the host a copy: colour,
    /// depth and stencil are lent where the device has put them. Ids and normals are still copied, and so is all that is drawn
    /// along with them, a picture with a translucent background, and depth of a fixed-point format.
    pub fn lend_each(
        &mut self,
        scene: &Scene,
        cameras: &[Camera],
        options: &Options,
        mut receive: impl FnMut(usize, FrameRef) -> Result<(), CallbackError>,
    ) -> Result<()> {
        if !self.gpu.profile().takes(ShortCut::Lending) {
            return self.render_each(scene, cameras, options, |index, frame| {
                receive(index, (&*frame).into())
            });
        }
        let batch = Batch { delivery: Delivery::Lent, ..Batch::new(scene, cameras, options) };
        let mut copied = Frame::default();
        batch.overlapped(self, |renderer, index, started| {
            renderer
                .lend(started, &mut copied, |frame| receive(index, frame).map_err(Error::Stopped))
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
        mut frames: Vec<FrameMut>,
        finished: impl Fn(usize, &FrameMut) -> Result<(), CallbackError> + Sync,
    ) -> Result<()> {
        let (batch, count, given) =
            (Batch::new(scene, cameras, options), cameras.len(), frames.len());
        ensure!(
            given == count,
            BadInput,
            "there are {count} cameras, but arrays for {given} frames"
        );
        let finish = |renderer: &mut Self, index, started: Started, arrays: &mut FrameMut| {
            renderer.finish(started, arrays)?;
            finished(index, arrays).map_err(Error::Stopped)
        };
        let Some(workers) = self.workers_for(count) else {
            return batch.overlapped(self, |renderer, index, started| {
                finish(renderer, index, started, &mut frames[index])
            });
        };
        let queue = Mutex::new(frames.iter_mut().enumerate());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = |renderer: &mut Self| {
            let result = std::iter::from_fn(next).try_for_each(|(index, arrays)| {
                let started = batch.start(renderer, index)?;
                finish(renderer, index, started, arrays)
            });
            // With the queue empty, the other workers stop too.
            result.inspect_err(|_| while next().is_some() {})
        };
        self.with_workers(workers, work, || Ok(()))
    }
}

impl<'a> Batch<'a> {
    fn new(scene: &'a Scene, cameras: &'a [Camera], options: &'a Options) -> Self {
        Self { scene, cameras, options, delivery: Delivery::Copied }
    }

    fn start(self, renderer: &mut Renderer, index: usize) -> Result<Started<'a>> {
        renderer.start(Shot::new(self.scene, &self.cameras[index], self.options)?, self.delivery)
    }

    /// Starts each frame before `finish` waits for the one before it.
    fn overlapped(
        self,
        renderer: &mut Renderer,
        mut finish: impl FnMut(&mut Renderer, usize, Started) -> Result<()>,
    ) -> Result<()> {
        let mut ahead = None;
        for index in 0..self.cameras.len() {
            let started = ahead.take().unwrap_or_else(|| self.start(renderer, index))?;
            // If the next frame fails, this one is still delivered first.
            ahead = (index + 1 < self.cameras.len()).then(|| self.start(renderer, index + 1));
            finish(renderer, index, started)?;
        }
        Ok(())
    }

    /// The workers draw in any order, and `receive` gets their frames in order, on this thread.
    fn deliver_in_order(
        self,
        renderer: &mut Renderer,
        workers: Workers,
        mut receive: impl FnMut(usize, &mut Frame) -> Result<()>,
    ) -> Result<()> {
        let (give_order, orders) = mpsc::channel::<Order>();
        let orders = Mutex::new(orders);
        let work = |renderer: &mut Renderer| {
            // This ends when no more orders can come.
            for Order { index, mut frame, deliver } in
                std::iter::from_fn(|| orders.lock().ok()?.recv().ok())
            {
                let drawn =
                    self.start(renderer, index).and_then(|it| renderer.finish_in(it, &mut frame));
                // Once the batch has failed, nobody waits for this frame.
                _ = deliver.send(drawn.map(|()| frame));
            }
            Ok(())
        };
        renderer.with_workers(workers, work, move || {
            let mut unordered = 0..self.cameras.len();
            let mut order_next = |frame| {
                let (index, (deliver, delivery)) = (unordered.next()?, mpsc::channel());
                give_order.send(Order { index, frame, deliver }).ok().map(|()| (index, delivery))
            };
            // A few sets of arrays go round, which bounds both the memory and how far the workers run ahead.
            let mut due: VecDeque<_> =
                (0..2 * workers.count).filter_map(|_| order_next(Frame::default())).collect();
            while let Some((index, delivery)) = due.pop_front() {
                let mut frame = delivery.recv().doing("waiting for a worker")??;
                receive(index, &mut frame)?;
                due.extend(order_next(frame));
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Size;

    #[test]
    fn more_workers_than_cores_deliver_in_order_up_to_a_frame_that_fails() {
        let scene = &Scene::from_toml("object = [{ shape = 'torus' }]").unwrap();
        let options = &Options { size: Size::new(24, 16), ..Options::default() };
        let mut cameras = scene.camera().orbit(scene, options.size, 30).unwrap();
        cameras[21].fov = Some(-1.0);
        let (mut renderer, mut frames) = (Renderer::new().unwrap(), Vec::new());
        let keep = |_, frame: &mut Frame| {
            frames.push(frame.clone());
            Ok(())
        };
        let workers = Workers { count: 5, cores_each: 1 };
        let result =
            Batch::new(scene, &cameras, options).deliver_in_order(&mut renderer, workers, keep);
        assert!(matches!(result, Err(Error::BadInput(_))));
        let expected =
            cameras[..21].iter().map(|it| renderer.render_from(scene, it, options).unwrap());
        assert!(expected.eq(frames));
    }
}
