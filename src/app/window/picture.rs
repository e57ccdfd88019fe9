//! Rendering the scene when what decides it has changed, and measuring its pixels.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result};

use super::edits::{Edits, Listed, PassKey};
use crate::app::encode;
use crate::gpu::window::Screen;
use crate::gpu::{InFlight, Submission};
use crate::inspect::{self, Event, Show, Shown};
use crate::plan::Plan;
use crate::{Adapter, Camera, Frame, Options, Outputs, Renderer, Scene};

/// With the scene and the camera, all that decides the picture.
#[derive(Clone, PartialEq)]
pub struct Settings {
    pub options: Options,
    pub show: Show,
    /// The pass to stop after.
    pub chosen: Option<PassKey>,
    pub edits: Edits,
}

pub struct Picture {
    /// The last plan that was submitted, and when its frame began.
    in_flight: Option<(InFlight, Instant)>,
    renderer: Renderer,
    /// What was last tried, whether or not it worked.
    tried: Option<(Camera, Settings)>,
    /// What is on the screen.
    pub drawn: Option<Drawn>,
    /// Every pass of the last plan. It is there even if that plan failed, so that its edits can be undone.
    pub passes: Vec<Listed>,
    /// It outlasts the picture that it was measured on, so that it does not flicker during an edit.
    pub history: Option<History>,
    /// Why the picture on the screen is not the one that was asked for.
    pub error: Option<Error>,
    pub frame_time: Duration,
    /// How many frames of this scene are done. The first one's time includes uploads and compiling pipelines.
    pub frames_done: u64,
    last_finished: Instant,
}

/// A picture, with what has been found out about it since.
pub struct Drawn {
    pub scene: Arc<Scene>,
    /// Edited, and cut off after the chosen pass.
    pub plan: Plan,
    /// Any view but colour. The host paints those.
    pub shown: Option<Shown>,
    /// Depth, ids and stencil, once the pointer has asked for them.
    pub buffers: Option<Frame>,
    /// The pixel whose history is up to date.
    traced: Option<[u32; 2]>,
}

pub struct History {
    pub pixel: [u32; 2],
    pub events: Vec<Event>,
}

impl Picture {
    pub fn new(renderer: Renderer) -> Self {
        Self {
            in_flight: None,
            renderer,
            tried: None,
            drawn: None,
            passes: Vec::new(),
            history: None,
            error: None,
            frame_time: Duration::ZERO,
            frames_done: 0,
            last_finished: Instant::now(),
        }
    }

    pub fn adapter(&self) -> &Adapter {
        self.renderer.adapter()
    }

    /// Where a pass is in `passes`, unless it is out of view.
    pub fn position(&self, key: Option<&PassKey>) -> Option<usize> {
        self.passes.iter().position(|pass| Some(&pass.key) == key)
    }

    /// Makes the next `refresh` render, though camera and settings are the same.
    pub fn invalidate(&mut self) {
        self.tried = None;
    }

    /// Renders if anything has changed, and says whether it had.
    pub fn refresh(
        &mut self,
        scene: &Arc<Scene>,
        camera: Camera,
        settings: &mut Settings,
        screen: &mut Screen,
    ) -> bool {
        if self.tried.as_ref().is_some_and(|tried| tried.0 == camera && tried.1 == *settings) {
            return false;
        }
        self.error = self.render(scene, &camera, settings, screen).err();
        self.tried = Some((camera, settings.clone()));
        true
    }

    fn render(
        &mut self,
        scene: &Arc<Scene>,
        camera: &Camera,
        settings: &mut Settings,
        screen: &mut Screen,
    ) -> Result<()> {
        let started = Instant::now();
        let plan = self.plan(scene, camera, settings)?;
        let shown = self.paint(scene, camera, settings, &plan)?;
        match &shown {
            Some(shown) => {
                screen.show_pixels(shown.size, &shown.color)?;
                self.finish()?;
                self.note_finished(started);
            }
            None => {
                let submission =
                    Submission { for_window: true, ..Submission::picture(plan.clone()) };
                let submission = self.renderer.tune(submission, &settings.options)?;
                let in_flight = self.renderer.gpu.submit(submission)?;
                screen.show_target(&self.renderer.gpu)?;
                // Only now, so that the host planned this frame while the device drew the last.
                self.finish()?;
                self.in_flight = Some((in_flight, started));
            }
        }
        self.drawn = Some(Drawn { scene: scene.clone(), plan, shown, buffers: None, traced: None });
        Ok(())
    }

    /// The frame's passes as the user has edited them, as far as the chosen one.
    fn plan(&mut self, scene: &Scene, camera: &Camera, settings: &mut Settings) -> Result<Plan> {
        let whole = Options { until: None, ..settings.options.clone() };
        let mut plan = self.renderer.plan(scene, camera, &whole)?;
        self.passes = Listed::all(&plan);
        // `--until` only makes the first choice. The list goes on showing every pass.
        if let Some(until) = settings.options.until.take() {
            settings.chosen = Some(self.passes[plan.find_pass(&until)?].key.clone());
        }
        settings.edits.apply(&mut plan, &self.passes);
        if let Some(last) = self.position(settings.chosen.as_ref()) {
            plan.stop_after(last);
        }
        Ok(plan)
    }

    /// `None` for colour, which never leaves the device.
    fn paint(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        plan: &Plan,
    ) -> Result<Option<Shown>> {
        let mut read = |outputs| {
            self.renderer.render_tuned(plan, &Options { outputs, ..settings.options.clone() })
        };
        Ok(Some(match settings.show {
            Show::Color => return Ok(None),
            Show::Depth => Shown::depth(&read(Outputs { depth: true, ..Outputs::NONE })?),
            Show::Stencil => Shown::stencil(&read(Outputs { stencil: true, ..Outputs::NONE })?),
            Show::Ids => Shown::ids(&read(Outputs { ids: true, ..Outputs::NONE })?, scene),
            Show::ShadowMap => inspect::shadow_map(&mut self.renderer, plan, plan.size)?,
            // These two make plans of their own, which edits do not reach.
            show @ (Show::Overdraw | Show::ZFighting) => {
                let until = self.position(settings.chosen.as_ref()).map(|index| {
                    let PassKey { name, namesakes } = &self.passes[index].key;
                    if *namesakes == 0 { name.clone() } else { (index + 1).to_string() }
                });
                let options = Options { until, ..settings.options.clone() };
                inspect::show(&mut self.renderer, scene, camera, &options, show)?
            }
        }))
    }

    /// Waits for the frame in flight, and says whether there was one.
    pub fn finish(&mut self) -> Result<bool> {
        let Some((in_flight, started)) = self.in_flight.take() else { return Ok(false) };
        self.renderer.gpu.wait(in_flight)?;
        self.note_finished(started);
        Ok(true)
    }

    /// Frames overlap, so each is charged only with the time since the one before it was done.
    fn note_finished(&mut self, started: Instant) {
        self.frame_time = started.max(self.last_finished).elapsed();
        self.last_finished = Instant::now();
        self.frames_done += 1;
    }

    /// Measures what the pointer asks about and is not yet known, and says whether there was any.
    pub fn measure(&mut self, hovering: bool, clicked: Option<[u32; 2]>) -> Result<bool> {
        let Some(drawn) = self.drawn.as_mut().filter(|_| self.error.is_none()) else {
            return Ok(false);
        };
        let (size, stencil) = (drawn.plan.size, drawn.plan.format.has_stencil());
        let read_buffers = (hovering || clicked.is_some()) && drawn.buffers.is_none();
        if read_buffers {
            let outputs = Outputs { depth: true, ids: true, stencil, ..Outputs::NONE };
            drawn.buffers = Some(
                self.renderer
                    .render_tuned(&drawn.plan, &Options { outputs, ..Options::default() })?,
            );
        }
        let clicked = clicked.filter(|&[x, y]| x < size.width && y < size.height);
        let trace = drawn.traced != clicked || self.history.is_some() != clicked.is_some();
        if trace {
            let history = |pixel| {
                let events =
                    inspect::history(&mut self.renderer, &drawn.scene, &drawn.plan, pixel)?;
                anyhow::Ok(History { pixel, events })
            };
            self.history = clicked.map(history).transpose()?;
            drawn.traced = clicked;
        }
        Ok(read_buffers || trace)
    }

    /// The picture that is on the screen, without the panel.
    pub fn encode_png(&mut self) -> Result<Vec<u8>> {
        let Drawn { plan, shown, .. } = self.drawn.as_ref().context("there is no picture yet")?;
        if let Some(shown) = shown {
            return encode::picture(shown.size, &shown.color);
        }
        let frame = self.renderer.render_plan(plan, Outputs { color: true, ..Outputs::NONE })?;
        encode::picture(frame.size, &frame.color)
    }
}

/// What one pixel of the picture holds.
pub struct Sample<'a> {
    pub object: Option<&'a str>,
    /// 0 where there is nothing.
    pub distance: f32,
    /// `None` in a format that has no stencil.
    pub stencil: Option<u8>,
}

impl Drawn {
    /// `None` outside the picture, and until it has been measured.
    pub fn sample(&self, [x, y]: [u32; 2]) -> Option<Sample<'_>> {
        let frame = self.buffers.as_ref().filter(|it| x < it.size.width && y < it.size.height)?;
        let index = frame.index(x, y);
        Some(Sample {
            object: self.scene.name_of(frame.ids[index]),
            distance: frame.depth[index],
            stencil: frame.stencil.get(index).copied(),
        })
    }
}
