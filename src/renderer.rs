//! One frame: compose, tune, submit, wait, read. `batch.rs` draws many.

use std::time::{Duration, Instant};

use crate::compose::{AmodalPlan, Rasterizer, Scope, amodal_plans, compose};
use crate::error::{Result, ensure};
use crate::frame::{Frame, FrameMut, FrameRef, Lengths, can_be_lent};
use crate::geometry::{SOLID_ALPHA, Size};
use crate::gpu::{Adapter, Aspects, DeviceOptions, Gpu, InFlight, Submission};
use crate::job::{Delivery, Job};
use crate::layers::{LayerCount, LayerGuess};
use crate::options::{Options, Outputs};
use crate::plan::{DepthFormat, Plan};
use crate::scene::{Camera, Scene};
use crate::shot::Shot;
use crate::tuning::{self, adaptive_msaa::EdgePixels};

/// A Vulkan device that renders scenes. It keeps pipelines, meshes and textures between frames.
///
/// It is `Send`, so it can move to another thread. Rendering takes `&mut self`, so threads that
/// render at the same time need one each. They can all share one [`Scene`].
pub struct Renderer {
    pub(crate) gpu: Gpu,
    pub(crate) layers: LayerGuess,
    /// The same device, opened again for batches: see `workers.rs`.
    pub(crate) workers: Vec<Self>,
    /// Spent on frames so far, outside the driver.
    host_time: Duration,
}

/// A frame whose drawings the device has been given.
pub(crate) struct Started<'a> {
    shot: Shot<'a>,
    /// Of the arrays that it will fill.
    lengths: Lengths,
    drawings: Vec<Drawing>,
}

/// One of them.
struct Drawing {
    job: Job,
    in_flight: InFlight,
    /// Its plan, if the edges of its picture are to be drawn again with MSAA.
    edges: Option<Plan>,
}

impl Renderer {
    /// Opens the best device, with no display.
    pub fn new() -> Result<Self> {
        Self::with_device(&DeviceOptions::default())
    }

    /// Opens a chosen device, with validation, or with another tuning.
    pub fn with_device(options: &DeviceOptions) -> Result<Self> {
        Ok(Self::on(Gpu::headless(options)?))
    }

    pub(crate) fn on(gpu: Gpu) -> Self {
        Self { gpu, layers: LayerGuess::default(), workers: Vec::new(), host_time: Duration::ZERO }
    }

    /// The device that was opened.
    pub fn adapter(&self) -> &Adapter {
        self.gpu.adapter()
    }

    /// The bytes of device memory that it holds now.
    pub fn device_memory(&self) -> u64 {
        self.gpu.memory() + self.workers.iter().map(Self::device_memory).sum::<u64>()
    }

    /// The time that its frames have taken so far outside the driver: in choosing draws, in culling, and in
    /// filling arrays. The times of a batch's workers add up, although they run at once.
    pub fn host_time(&self) -> Duration {
        self.host_time + self.workers.iter().map(Self::host_time).sum::<Duration>()
    }

    fn timed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (start, in_driver) = (Instant::now(), self.gpu.time_in_driver);
        let result = work(self);
        self.host_time += start.elapsed().saturating_sub(self.gpu.time_in_driver - in_driver);
        result
    }

    /// Renders a scene with its own camera.
    pub fn render(&mut self, scene: &Scene, options: &Options) -> Result<Frame> {
        self.render_from(scene, scene.camera(), options)
    }

    /// Renders a scene with another camera, whose [`poses`](Camera::poses) may move its objects.
    pub fn render_from(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        options: &Options,
    ) -> Result<Frame> {
        let (started, mut frame) =
            (self.start(Shot::new(scene, camera, options)?, Delivery::Copied)?, Frame::default());
        self.finish_in(started, &mut frame)?;
        Ok(frame)
    }

    /// Composes, tunes and submits each drawing of a frame, and does not wait for them.
    pub(crate) fn start<'a>(&mut self, shot: Shot<'a>, delivery: Delivery) -> Result<Started<'a>> {
        self.timed(|renderer| renderer.submit_drawings(shot, delivery))
    }

    fn submit_drawings<'a>(&mut self, shot: Shot<'a>, delivery: Delivery) -> Result<Started<'a>> {
        let Options { outputs, alpha_cutoff, ref until, .. } = *shot.options;
        let lengths = self.lengths(outputs, shot.size, shot.scene.labels().len())?;
        ensure!(
            until.is_none() || alpha_cutoff >= SOLID_ALPHA,
            BadInput,
            "`until` shows the buffers as the picture's passes leave them; leave `alpha_cutoff` out"
        );
        let whole = Scope::Picture { layers: self.layers.guess() };
        // With `until`, every output must show the same moment, so all come from the picture's plan.
        let picture = match until {
            Some(_) => Some(self.plan_of(&shot)?),
            None => outputs.color.then(|| self.compose(&shot, whole)).transpose()?,
        };
        let mut drawings = Vec::new();
        for job in Job::tuned_for(picture.as_ref(), shot.options, &self.gpu) {
            let scope = job.scope(self.layers.guess());
            let plan = match &picture {
                Some(plan) if scope == whole || until.is_some() => plan.clone(),
                _ => self.compose(&shot, scope)?,
            };
            drawings.push(self.draw(job.delivered(delivery), plan, shot.options)?);
        }
        Ok(Started { shot, lengths, drawings })
    }

    fn draw(&mut self, job: Job, plan: Plan, options: &Options) -> Result<Drawing> {
        let edges = job.is_adaptive.then(|| plan.clone());
        let mut submission = job.submission(plan);
        submission.is_lent =
            job.delivery == Delivery::Lent && can_be_lent(&submission, self.adapter());
        Ok(Drawing { job, in_flight: self.submit(submission, options)?, edges })
    }

    /// Waits for each drawing of a frame, and reads it into `arrays`.
    pub(crate) fn finish(&mut self, started: Started, arrays: &mut FrameMut) -> Result<()> {
        self.timed(|renderer| renderer.read_drawings(started, arrays))
    }

    fn read_drawings(&mut self, started: Started, arrays: &mut FrameMut) -> Result<()> {
        let Started { shot, lengths, drawings } = started;
        let given = arrays.lengths();
        ensure!(
            given == lengths,
            BadInput,
            "the frame needs arrays of {lengths:?}, and not of {given:?}"
        );
        for drawing in drawings {
            let drawing = self.with_every_layer(drawing, &shot)?;
            self.read(drawing, arrays, shot.options)?;
        }
        self.draw_amodal(&shot, arrays)
    }

    /// Waits for a drawing. If it has more layers of translucency than were guessed, this draws it again.
    fn with_every_layer(&mut self, mut drawing: Drawing, shot: &Shot) -> Result<Drawing> {
        loop {
            let layers = LayerCount::of(&self.gpu.wait_in_place(&mut drawing.in_flight)?);
            if self.layers.were_enough(layers)? {
                return Ok(drawing);
            }
            self.gpu.wait(drawing.in_flight)?;
            let plan = self.compose(shot, drawing.job.scope(self.layers.guess()))?;
            drawing = self.draw(drawing.job, plan, shot.options)?;
        }
    }

    /// Waits for one drawing and reads it into `arrays`. Under adaptive MSAA it then draws the edges, and waits for
    /// those too.
    fn read(&mut self, drawing: Drawing, arrays: &mut FrameMut, options: &Options) -> Result<()> {
        let readback = self.gpu.wait(drawing.in_flight)?;
        arrays.read(&readback);
        if let Some(plan) = drawing.edges {
            let (size, edges) = (plan.size, EdgePixels::find(plan, &readback));
            edges
                .draw(&mut self.gpu, options, |place, color| arrays.repaint(size, place, color))?;
        }
        Ok(())
    }

    /// [`Self::finish`], into a frame whose arrays are made to fit.
    pub(crate) fn finish_in(&mut self, started: Started, frame: &mut Frame) -> Result<()> {
        let mut arrays = frame.sized(started.shot.size, started.lengths);
        self.finish(started, &mut arrays)
    }

    /// [`Self::finish`], for a frame that was started to be lent. The drawings that cannot be lent are read
    /// into `copied`.
    pub(crate) fn lend(
        &mut self,
        Started { shot, lengths, drawings }: Started,
        copied: &mut Frame,
        receive: impl FnOnce(FrameRef) -> Result<()>,
    ) -> Result<()> {
        let mut held = Vec::new();
        self.timed(|renderer| {
            let mut arrays = copied.sized(shot.size, lengths);
            for drawing in drawings {
                match renderer.with_every_layer(drawing, &shot)? {
                    drawing if drawing.in_flight.is_lent() => held.push(drawing.in_flight),
                    drawing => renderer.read(drawing, &mut arrays, shot.options)?,
                }
            }
            renderer.draw_amodal(&shot, &mut arrays)
        })?;
        let mut frame = FrameRef::from(&*copied);
        for in_flight in &mut held {
            frame = frame.with_lent(&self.gpu.wait_in_place(in_flight)?);
        }
        receive(frame)?;
        // This frees their buffers for later frames.
        self.timed(|renderer| held.into_iter().try_for_each(|it| renderer.gpu.wait(it).map(drop)))
    }

    fn draw_amodal(&mut self, shot: &Shot, arrays: &mut FrameMut) -> Result<()> {
        if !shot.options.outputs.amodal {
            return Ok(());
        }
        arrays.amodal.fill(false);
        // The masks need a stencil, even if the picture's depth format has none.
        for AmodalPlan { plan, bits } in amodal_plans(shot, self.rasterizer(DepthFormat::Auto)?)? {
            let stencil = Aspects { stencil: true, ..Aspects::NONE };
            let in_flight = self.submit(Submission::new(plan, None, stencil), shot.options)?;
            arrays.read_amodal(&self.gpu.wait(in_flight)?, &bits);
        }
        Ok(())
    }

    /// The steps of a frame as the techniques write them, to read, change,
    /// [`inspect`](crate::inspect) or [`render_plan`](Self::render_plan).
    ///
    /// Only the device can tell how many layers a translucent frame has, so such a frame is drawn here
    /// to count them. [`inspect::plan_without_device`](crate::inspect::plan_without_device) takes that number.
    pub fn plan(&mut self, scene: &Scene, camera: &Camera, options: &Options) -> Result<Plan> {
        self.plan_of(&Shot::new(scene, camera, options)?)
    }

    pub(crate) fn plan_of(&mut self, shot: &Shot) -> Result<Plan> {
        let options = shot.options;
        let mut plan = loop {
            let layers = self.layers.guess();
            let plan = self.compose(shot, Scope::Picture { layers })?;
            // A few flat surfaces need no query, since their number is known.
            if plan.passes().iter().all(|pass| pass.query.is_none()) {
                break plan;
            }
            let probe = self.compose(shot, Scope::Translucency { layers })?;
            let probe = self.tune(Submission::new(probe, None, Aspects::NONE), options)?;
            let count = LayerCount::of(&self.gpu.run(probe)?);
            if self.layers.were_enough(count)? {
                break self.compose(shot, Scope::Counted { layers, filled: count.filled })?;
            }
        };
        plan.remove_queries();
        plan.stop_until(options)?;
        Ok(plan)
    }

    /// Runs a plan exactly as it is, with no rewrite. A plan that does not
    /// [`validate`](Plan::validate) is an error. A plan knows no objects, so it gives no amodal masks.
    pub fn render_plan(&mut self, plan: &Plan, outputs: Outputs) -> Result<Frame> {
        plan.validate()?;
        let mut frame = Frame::default();
        let mut arrays = frame.sized(plan.size, self.lengths(outputs, plan.size, 0)?);
        for job in Job::all_for(outputs, plan.samples, SOLID_ALPHA, self.adapter()) {
            arrays.read(&self.gpu.run(job.submission(plan.clone()))?);
        }
        Ok(frame)
    }

    /// Gives the options' outputs of a plan, as [`Self::render_plan`] does, but with the rewrites.
    pub(crate) fn render_tuned(&mut self, plan: &Plan, options: &Options) -> Result<Frame> {
        let mut frame = Frame::default();
        let mut arrays = frame.sized(plan.size, self.lengths(options.outputs, plan.size, 0)?);
        let options = &Options { msaa: plan.samples, alpha_cutoff: SOLID_ALPHA, ..options.clone() };
        for job in Job::tuned_for(Some(plan), options, &self.gpu) {
            let drawing = self.draw(job, plan.clone(), options)?;
            self.read(drawing, &mut arrays, options)?;
        }
        Ok(frame)
    }

    /// Refuses a frame that is too large, before its arrays are made.
    pub(crate) fn lengths(&self, outputs: Outputs, size: Size, ids: usize) -> Result<Lengths> {
        self.adapter().check_size(size)?;
        Lengths::new(outputs, size, ids)
    }

    /// Composes for this device. Nothing is submitted.
    pub(crate) fn compose(&self, shot: &Shot, scope: Scope) -> Result<Plan> {
        compose(shot, self.rasterizer(shot.depth_format())?, scope)
    }

    fn rasterizer(&self, format: DepthFormat) -> Result<Rasterizer> {
        let adapter = self.adapter();
        Ok(Rasterizer {
            format: adapter.depth_format(format)?,
            subpixel: adapter.subpixel(),
            // Every device can draw to D16 and sample it.
            shadow_map_format: adapter.depth_format(DepthFormat::D32).unwrap_or(DepthFormat::D16),
        })
    }

    pub(crate) fn tune(&mut self, submission: Submission, options: &Options) -> Result<Submission> {
        tuning::tune(submission, &mut self.gpu, options)
    }

    fn submit(&mut self, submission: Submission, options: &Options) -> Result<InFlight> {
        let submission = self.tune(submission, options)?;
        self.gpu.submit(submission)
    }
}
