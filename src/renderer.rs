//! One frame: compose, tune, submit, wait, read. `batch.rs` draws many.

use crate::compose::{Rasterizer, Scope, compose};
use crate::error::Result;
use crate::frame::Frame;
use crate::gpu::{Adapter, Aspects, DeviceOptions, Gpu, Submission};
use crate::job::Job;
use crate::layers::{LayerCount, LayerGuess};
use crate::options::{Options, Outputs};
use crate::plan::Plan;
use crate::scene::{Camera, Scene};
use crate::shot::Shot;
use crate::tuning::{self, Threads};

/// A Vulkan device that renders scenes. It keeps pipelines, meshes and textures between frames.
///
/// It is `Send`, so it can move to another thread. Rendering takes `&mut self`, so threads that
/// render at the same time need one each. They can all share one [`Scene`].
pub struct Renderer {
    pub(crate) gpu: Gpu,
    pub(crate) layers: LayerGuess,
    /// Only a batch changes these two.
    pub(crate) threads: Threads,
    pub(crate) second_worker: Option<Box<Self>>,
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
        Self { gpu, layers: LayerGuess::default(), threads: Threads::All, second_worker: None }
    }

    /// The device that was opened.
    pub fn adapter(&self) -> &Adapter {
        self.gpu.adapter()
    }

    /// The bytes of device memory that it holds now.
    pub fn device_memory(&self) -> u64 {
        self.gpu.memory() + self.second_worker.as_ref().map_or(0, |it| it.device_memory())
    }

    /// Renders a scene with its own camera.
    pub fn render(&mut self, scene: &Scene, options: &Options) -> Result<Frame> {
        self.render_from(scene, scene.camera(), options)
    }

    /// Renders a scene with another camera.
    pub fn render_from(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        options: &Options,
    ) -> Result<Frame> {
        if options.until.is_some() {
            // Every output must show the same moment, so all come from one plan.
            let plan = self.plan(scene, camera, options)?;
            return self.render_tuned(&plan, options);
        }
        let (shot, mut frame) = (Shot { scene, camera, options }, Frame::default());
        for job in Job::all_for(options.outputs, options.msaa) {
            // This runs once, unless the frame has more layers of translucency than were guessed.
            loop {
                let plan = self.compose(shot, job.scope(self.layers.guess()))?;
                let submission = self.tune(job.submission(plan), options)?;
                let in_flight = self.gpu.submit(submission)?;
                let readback = self.gpu.wait(in_flight)?;
                frame.read(&readback);
                if self.layers.were_enough(LayerCount::of(&readback))? {
                    break;
                }
            }
        }
        Ok(frame)
    }

    /// The steps of a frame as the techniques write them, to read, change,
    /// [`inspect`](crate::inspect) or [`render_plan`](Self::render_plan).
    ///
    /// Only the device can tell how many layers a translucent frame has, so such a frame is drawn here
    /// to count them. [`inspect::plan_without_device`](crate::inspect::plan_without_device) takes that number.
    pub fn plan(&mut self, scene: &Scene, camera: &Camera, options: &Options) -> Result<Plan> {
        let shot = Shot { scene, camera, options };
        let mut plan = self.compose(shot, Scope::Picture { layers: self.layers.guess() })?;
        while let Some(last_query) = plan.passes().iter().rposition(|pass| pass.query.is_some()) {
            plan.stop_after(last_query);
            let probe = self.tune(Submission::new(plan, None, Aspects::NONE), options)?;
            let count = LayerCount::of(&self.gpu.run(probe)?);
            if self.layers.were_enough(count)? {
                plan = self.compose(shot, Scope::Picture { layers: count.filled })?;
                plan.remove_queries();
            } else {
                plan = self.compose(shot, Scope::Picture { layers: self.layers.guess() })?;
            }
        }
        plan.stop_until(options)?;
        Ok(plan)
    }

    /// Runs a plan exactly as it is, with no rewrite. A plan that does not
    /// [`validate`](Plan::validate) is an error.
    pub fn render_plan(&mut self, plan: &Plan, outputs: Outputs) -> Result<Frame> {
        plan.validate()?;
        let mut frame = Frame::default();
        for job in Job::all_for(outputs, plan.samples) {
            frame.read(&self.gpu.run(job.submission(plan.clone()))?);
        }
        Ok(frame)
    }

    /// Gives the options' outputs of a plan, as [`Self::render_plan`] does, but with the rewrites.
    pub(crate) fn render_tuned(&mut self, plan: &Plan, options: &Options) -> Result<Frame> {
        let mut frame = Frame::default();
        for job in Job::all_for(options.outputs, plan.samples) {
            let submission = self.tune(job.submission(plan.clone()), options)?;
            frame.read(&self.gpu.run(submission)?);
        }
        Ok(frame)
    }

    /// Composes for this device's depth format and subpixel grid. Nothing is submitted.
    pub(crate) fn compose(&self, shot: Shot, scope: Scope) -> Result<Plan> {
        let format = self.adapter().depth_format(shot.depth_format())?;
        compose(shot, Rasterizer { format, subpixel: self.adapter().subpixel() }, scope)
    }

    pub(crate) fn tune(&mut self, submission: Submission, options: &Options) -> Result<Submission> {
        tuning::tune(submission, &mut self.gpu, options, self.threads)
    }
}
