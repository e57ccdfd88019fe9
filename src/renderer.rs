//! From a scene and a camera to plans, and from plans to frames.

use anyhow::{Result, ensure};

use crate::compose::{self, Scope};
use crate::gpu::{Adapter, DeviceOptions, Feature, Gpu, InFlight, Readback};
use crate::plan::{Aspects, ColorTarget, DepthMapping, Plan, Tally};
use crate::scene::{Camera, Scene};
use crate::tuning::lanes::Cores;
use crate::view::{Bits, Stage, Viewpoint, depth_range};
use crate::{Frame, Mechanism, Options, Outputs, tuning};

/// The most translucent surfaces behind one another in a pixel, less one.
const MAX_LAYERS: u32 = 256;

/// A Vulkan device that renders scenes. It keeps pipelines, meshes and textures between frames.
pub struct Renderer {
    pub(crate) gpu: Gpu,
    /// How many layers of translucency to peel. It is a guess from the last frame; a frame for
    /// which it is too low is drawn again.
    layers: u32,
    /// Takes every other frame of a batch on a CPU device.
    second_lane: Option<Box<Self>>,
    /// While the lanes of a batch keep every core busy, neither gains from work in parallel.
    pub(crate) cores: Cores,
}

/// All that decides a frame.
#[derive(Clone, Copy)]
pub(crate) struct Shot<'a> {
    pub scene: &'a Scene,
    pub camera: &'a Camera,
    pub options: &'a Options,
}

/// Takes each frame of a batch, with its index.
pub(crate) type Receive<'a> = dyn FnMut(usize, &mut Frame) -> Result<()> + 'a;

/// Where a frame's picture goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination {
    Host,
    #[cfg(feature = "window")]
    Window,
}

impl Renderer {
    /// Opens the best device, with no display.
    pub fn new() -> Result<Self> {
        Self::with_device(&DeviceOptions::default())
    }

    /// Opens a chosen device, or with validation.
    pub fn with_device(options: &DeviceOptions) -> Result<Self> {
        Ok(Self::on(Gpu::headless(options)?))
    }

    pub(crate) fn on(gpu: Gpu) -> Self {
        Self { gpu, layers: 4, second_lane: None, cores: Cores::Spare }
    }

    /// The device that was opened.
    pub fn adapter(&self) -> &Adapter {
        self.gpu.adapter()
    }

    /// The bytes of device memory that it holds now.
    pub fn device_memory(&self) -> u64 {
        self.gpu.memory() + self.second_lane.as_ref().map_or(0, |lane| lane.device_memory())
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
        let mut result = Frame::default();
        self.render_each(scene, &[*camera], options, |_, frame| {
            std::mem::swap(&mut result, frame);
            Ok(())
        })?;
        Ok(result)
    }

    /// Renders a frame for each camera, in order, and hands it to `receive` with its index. The
    /// device draws the next frame meanwhile. The arrays are used again unless `receive` takes them.
    pub fn render_each(
        &mut self,
        scene: &Scene,
        cameras: &[Camera],
        options: &Options,
        mut receive: impl FnMut(usize, &mut Frame) -> Result<()>,
    ) -> Result<()> {
        if !tuning::lanes::worthwhile(self, cameras.len()) {
            return self.render_in_turn(scene, cameras, options, &mut receive);
        }
        let mut second = match self.second_lane.take() {
            Some(second) => second,
            None => Box::new(Self::on(self.gpu.sibling()?)),
        };
        let result =
            tuning::lanes::render_each([self, &mut second], scene, cameras, options, &mut receive);
        self.second_lane = Some(second);
        result
    }

    /// With cores to spare, it submits each frame before it waits for the one before. Otherwise it
    /// reads each while that is still in the cache.
    pub(crate) fn render_in_turn(
        &mut self,
        scene: &Scene,
        cameras: &[Camera],
        options: &Options,
        receive: &mut Receive,
    ) -> Result<()> {
        let shot = |camera| Shot { scene, camera, options };
        let (mut frame, mut ahead) = (Frame::default(), None);
        for (index, camera) in cameras.iter().enumerate() {
            let mut in_flight = ahead.take().map_or_else(|| self.start(shot(camera)), Ok)?;
            if let Some(next) = cameras.get(index + 1).filter(|_| self.cores == Cores::Spare) {
                ahead = Some(self.start(shot(next))?);
            }
            while !self.finish(in_flight, &mut frame)? {
                in_flight = self.start(shot(camera))?;
            }
            receive(index, &mut frame)?;
        }
        Ok(())
    }

    /// The passes of a frame, to read, change, [`inspect`](crate::inspect) or
    /// [`render_plan`](Self::render_plan).
    pub fn plan(&mut self, scene: &Scene, camera: &Camera, options: &Options) -> Result<Plan> {
        let shot = Shot { scene, camera, options };
        let mut plan = loop {
            let plan = self.compose(shot, Scope::Picture { layers: self.layers })?;
            if plan.passes.iter().all(|pass| pass.tally.is_none()) {
                break plan;
            }
            // Only the device can tell how many layers of translucency there are.
            let mut probe = Plan { color: None, keep: Aspects::default(), ..plan };
            probe
                .passes
                .truncate(probe.passes.iter().rposition(|it| it.tally.is_some()).unwrap_or(0) + 1);
            let in_flight = self.submit(probe, options, Destination::Host)?;
            let found = self.gpu.finish(in_flight, Layers::found)?;
            if self.peeled_all(found)? {
                break self.compose(shot, Scope::Picture { layers: found.filled })?;
            }
        };
        plan.passes.iter_mut().for_each(|pass| pass.tally = None);
        if let Some(last) = &options.until {
            plan.passes.truncate(plan.find_pass(last)? + 1);
        }
        Ok(plan)
    }

    /// Runs a plan exactly as it is.
    pub fn render_plan(&mut self, plan: &Plan, outputs: Outputs) -> Result<Frame> {
        let untuned = Options { outputs, without: vec![Mechanism::Culling], ..Options::default() };
        self.render_tuned(plan, &untuned)
    }

    /// Gives the options' outputs of a plan, sooner than [`Self::render_plan`] does.
    pub(crate) fn render_tuned(&mut self, plan: &Plan, options: &Options) -> Result<Frame> {
        let mut frame = Frame::default();
        for job in jobs(options.outputs, plan.samples, |_| Ok(plan.clone()))? {
            let in_flight = self.submit(job, options, Destination::Host)?;
            self.gpu.finish(in_flight, |readback| frame.fill(readback))?;
        }
        Ok(frame)
    }

    fn start(&mut self, shot: Shot) -> Result<Vec<InFlight>> {
        let (Shot { scene, camera, options }, layers) = (shot, self.layers);
        // A frame that stops early has the depth and ids of that moment, so no part can be left out.
        let stopped =
            options.until.as_ref().map(|_| self.plan(scene, camera, options)).transpose()?;
        let plans = jobs(options.outputs, options.msaa, |whole| match &stopped {
            Some(plan) => Ok(plan.clone()),
            None => {
                self.compose(shot, if whole { Scope::Picture { layers } } else { Scope::Surfaces })
            }
        })?;
        plans.into_iter().map(|plan| self.submit(plan, options, Destination::Host)).collect()
    }

    /// Tunes a plan, unless the options forbid that, and hands it to the device.
    pub(crate) fn submit(
        &mut self,
        mut plan: Plan,
        options: &Options,
        to: Destination,
    ) -> Result<InFlight> {
        if !options.without.contains(&Mechanism::Culling) {
            if to == Destination::Host {
                tuning::crop(&mut plan);
            }
            tuning::lighten(&mut plan, &mut self.gpu, self.cores)?;
        }
        self.gpu.submit(plan, to == Destination::Host)
    }

    /// False if the frame must be drawn again with more layers.
    fn finish(&mut self, in_flight: Vec<InFlight>, frame: &mut Frame) -> Result<bool> {
        // The jobs of a frame peel alike, and the one with the most samples may find the most.
        let mut most = Layers::default();
        for job in in_flight {
            let Layers { peeled, filled } = self.gpu.finish(job, |readback| {
                frame.fill(readback);
                Layers::found(readback)
            })?;
            most = Layers { peeled: most.peeled.max(peeled), filled: most.filled.max(filled) };
        }
        self.peeled_all(most)
    }

    /// Peeling is complete once a layer comes up empty. This also improves the next guess.
    fn peeled_all(&mut self, Layers { peeled, filled }: Layers) -> Result<bool> {
        let complete = filled < peeled || peeled == 0;
        ensure!(
            complete || peeled < MAX_LAYERS,
            "a pixel has more than {} translucent surfaces behind one another; make some of them opaque",
            MAX_LAYERS - 1
        );
        if peeled > 0 {
            self.layers = (if complete { filled + 2 } else { 3 * peeled }).min(MAX_LAYERS);
        }
        Ok(complete)
    }

    pub(crate) fn compose(
        &self,
        Shot { scene, camera, options }: Shot,
        scope: Scope,
    ) -> Result<Plan> {
        ensure!(options.size.pixels() > 0, "an image of {} has no pixels", options.size);
        let viewpoint = Viewpoint::new(camera, scene, options.size)?;
        let mode = options.depth_mode.unwrap_or(scene.depth_mode());
        let (near, far) = depth_range(scene, &viewpoint, mode);
        let mapping = DepthMapping {
            mode,
            near,
            far,
            perspective: viewpoint.perspective,
            bits: scene.depth.bits,
        };
        let stage = Stage {
            scene,
            viewpoint,
            mapping,
            bits: Bits::of(scene),
            without: &options.without,
            slow_triangles: self.adapter().is_cpu(),
            repeats_depth: self.adapter().is_cpu()
                && (options.msaa == 1 || self.adapter().has(Feature::SampleRateShading)),
        };
        Ok(Plan {
            size: options.size,
            samples: options.msaa,
            color: Some(ColorTarget::Picture),
            format: self
                .adapter()
                .depth_format(options.depth_format.unwrap_or(scene.depth.format))?,
            mapping,
            background: scene.background.premultiplied(),
            passes: compose::frame(&stage, scope)?,
            keep: Aspects { color: true, ..Aspects::default() },
            render_area: options.size.rect(),
            read_area: options.size.rect(),
            resume: false,
            unfinished: false,
            encode_in_shader: self.adapter().is_cpu(),
        })
    }
}

/// The plans that give these outputs, as few and as cheap as can be. Data needs a plan with one
/// sample in each pixel. `plan(true)` is the whole frame; `plan(false)` may be its surfaces alone.
fn jobs(
    outputs: Outputs,
    samples: u32,
    mut plan: impl FnMut(bool) -> Result<Plan>,
) -> Result<Vec<Plan>> {
    let (mut depth, mut stencil) = (outputs.depth, outputs.stencil);
    let (mut jobs, take) = (Vec::new(), std::mem::take::<bool>);
    if outputs.color {
        let exact = samples == 1;
        let keep = Aspects {
            color: true,
            depth: exact && take(&mut depth),
            stencil: exact && take(&mut stencil),
        };
        jobs.push(Plan { keep, ..plan(true)? });
    }
    if outputs.ids {
        let keep = Aspects { color: true, depth: take(&mut depth), stencil: false };
        jobs.push(Plan { keep, ..plan(false)?.identifying() });
    }
    if depth || stencil {
        jobs.push(Plan {
            keep: Aspects { color: false, depth, stencil },
            color: None,
            samples: 1,
            ..plan(stencil)?
        });
    }
    Ok(jobs)
}

/// The layers of translucency that a plan looked for, and those that held anything.
#[derive(Clone, Copy, Default)]
struct Layers {
    peeled: u32,
    filled: u32,
}

impl Layers {
    fn found(readback: &Readback) -> Self {
        let mut layers = Self::default();
        for (tally, samples) in readback.tallies() {
            if let Tally::Layer(layer) = tally {
                layers.peeled = layers.peeled.max(layer);
                layers.filled = layers.filled.max(if samples > 0 { layer } else { 0 });
            }
        }
        layers
    }
}
