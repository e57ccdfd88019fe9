//! What the window knows of its picture. It orders one from the `painter` when anything that decides it has changed.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Error, Result};

use super::listing::Listing;
use super::painter::{Details, Drawn, History, Order, Painted, Painter, Pointer, Report, Settings};
use crate::app::encode;
use crate::gpu::window::Screen;
use crate::{Adapter, Camera, Frame, Scene};

pub struct Picture {
    painter: Painter,
    /// The device that draws it.
    pub adapter: Adapter,
    ordered: Option<Order>,
    /// The next order draws anew, though camera and settings are the same.
    is_stale: bool,
    /// The serial of the last order that was answered, whether or not it worked.
    answered: u64,
    /// The last good picture.
    pub drawn: Option<Drawn>,
    is_on_screen: bool,
    /// Every pass of the last plan.
    pub listing: Listing,
    /// Depth, ids and stencil, once the pointer has asked for them.
    buffers: Option<Frame>,
    /// These two outlast the picture that they were measured on, so that they do not flicker during an edit.
    pub history: Option<History>,
    pub details: Option<Details>,
    /// Whether `details` are of the picture that is shown.
    pub details_are_current: bool,
    /// Why the picture on the screen is not the one that was asked for.
    pub error: Option<Error>,
    pub frame_time: Duration,
    /// How many frames of this scene are done. The first one's time includes uploads and compiling pipelines.
    pub frames_done: u64,
}

/// What one pixel of the picture holds.
pub struct Sample<'a> {
    pub object: Option<&'a str>,
    /// 0 where there is nothing.
    pub distance: f32,
    /// `None` in a format that has no stencil.
    pub stencil: Option<u8>,
}

impl Picture {
    pub fn new(painter: Painter, adapter: Adapter) -> Self {
        Self {
            painter,
            adapter,
            ordered: None,
            is_stale: false,
            answered: 0,
            drawn: None,
            is_on_screen: true,
            listing: Listing::default(),
            buffers: None,
            history: None,
            details: None,
            details_are_current: false,
            error: None,
            frame_time: Duration::ZERO,
            frames_done: 0,
        }
    }

    /// Makes the next `order` draw, though camera and settings are the same.
    pub fn invalidate(&mut self) {
        self.is_stale = true;
    }

    /// Whether a picture is on its way.
    pub fn is_busy(&self) -> bool {
        self.ordered.as_ref().is_some_and(|order| order.serial != self.answered)
    }

    /// Tells the painter of whatever has changed since the last order.
    pub fn order(
        &mut self,
        scene: &Arc<Scene>,
        camera: Camera,
        settings: &Settings,
        pointer: Pointer,
    ) {
        if pointer.clicked.is_none() {
            self.history = None;
        }
        let (last, is_stale) = (self.ordered.as_ref(), std::mem::take(&mut self.is_stale));
        let is_new =
            is_stale || last.is_none_or(|last| last.camera != camera || last.settings != *settings);
        if is_new || last.is_some_and(|last| last.pointer != pointer) {
            let serial = last.map_or(0, |last| last.serial) + u64::from(is_new);
            let order =
                Order { serial, scene: scene.clone(), camera, settings: settings.clone(), pointer };
            self.painter.order(self.ordered.insert(order).clone());
        }
    }

    pub fn receive(&mut self, report: Report, settings: &mut Settings) {
        match report {
            Report::Painted(painted) => self.replace(*painted, settings),
            Report::Moved { serial, shown, time } => {
                self.answered = serial;
                if let Some(drawn) = self.drawn.take() {
                    self.show(Drawn { shown, ..drawn }, time);
                }
            }
            Report::Settled(listing, plan) => {
                self.listing = listing;
                self.drawn.iter_mut().for_each(|drawn| drawn.plan = plan.clone());
            }
            Report::Buffers(frame) => self.buffers = Some(frame),
            Report::History(history) => self.history = Some(history),
            Report::Details(details) => {
                (self.details, self.details_are_current) = (Some(*details), true)
            }
            Report::Failed(error) => self.error = Some(error),
        }
    }

    fn replace(&mut self, painted: Painted, settings: &mut Settings) {
        self.answered = painted.serial;
        // `until` only makes the first choice. The last order changes too, or the choice would look like a new one.
        if let Some(order) = self.ordered.as_mut().filter(|order| order.serial == painted.serial)
            && order.settings.options.until == settings.options.until
        {
            for settings in [&mut order.settings, settings] {
                if settings.options.until.take().is_some() {
                    settings.chosen.clone_from(&painted.found);
                }
            }
        }
        if let Some(listing) = painted.listing {
            self.listing = listing;
        }
        self.details_are_current = false;
        match painted.drawn {
            Ok(drawn) => self.show(drawn, painted.time),
            Err(error) => self.error = Some(error),
        }
    }

    fn show(&mut self, drawn: Drawn, time: Duration) {
        (self.drawn, self.is_on_screen, self.buffers, self.error) =
            (Some(drawn), false, None, None);
        self.frame_time = time;
        self.frames_done += 1;
    }

    /// Gives the screen a picture that it does not have yet, and says whether there was one.
    pub fn upload(&mut self, screen: &mut Screen) -> Result<bool> {
        let is_new = !std::mem::replace(&mut self.is_on_screen, true);
        if let (true, Some(Drawn { shown, .. })) = (is_new, &self.drawn) {
            screen.show_pixels(shown.size, &shown.color)?;
        }
        Ok(is_new)
    }

    /// The picture that is on the screen, without the panel.
    pub fn encode_png(&self) -> Result<Vec<u8>> {
        let Drawn { shown, .. } = self.drawn.as_ref().context("there is no picture yet")?;
        encode::picture(shown.size, &shown.color)
    }

    /// `None` outside the picture, and until it has been measured.
    pub fn sample(&self, [x, y]: [u32; 2]) -> Option<Sample<'_>> {
        let frame = self.buffers.as_ref().filter(|it| x < it.size.width && y < it.size.height)?;
        let index = frame.index(x, y);
        Some(Sample {
            object: self.drawn.as_ref()?.scene.name_of(frame.ids[index]),
            distance: frame.depth[index],
            stencil: frame.stencil.get(index).copied(),
        })
    }
}
