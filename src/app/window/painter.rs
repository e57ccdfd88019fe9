//! The thread that renders pictures and measures them, so that a slow frame does not hold up the panel.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};

use super::edits::Edits;
use super::listing::{Listing, PassKey};
use super::measuring::Measuring;
use crate::inspect::{self, Event, PassReport, Show, Shown};
use crate::plan::Plan;
use crate::{Camera, Frame, Options, Outputs, Renderer, Scene};

/// Measuring a picture costs more than drawing it, so it waits until the picture has stood still this long.
const SETTLE: Duration = Duration::from_millis(120);

/// With the scene and the camera, all that decides the picture.
#[derive(Clone, PartialEq)]
pub struct Settings {
    pub options: Options,
    pub show: Show,
    /// The pass to stop after. While `options.until` names one, that is chosen instead.
    pub chosen: Option<PassKey>,
    pub edits: Edits,
}

/// What the window wants to see, and what it wants to know about that.
#[derive(Clone)]
pub struct Order {
    /// It changes whenever the picture must be drawn anew.
    pub serial: u64,
    pub scene: Arc<Scene>,
    pub camera: Camera,
    pub settings: Settings,
    pub pointer: Pointer,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Pointer {
    pub is_over_picture: bool,
    /// The pixel whose history is wanted.
    pub clicked: Option<[u32; 2]>,
}

/// What the thread tells the window. All but the first two are about the last picture that was drawn.
pub enum Report {
    Painted(Box<Painted>),
    /// A picture that only the camera has changed.
    Moved {
        serial: u64,
        shown: Shown,
        time: Duration,
    },
    /// The passes of a picture that has moved, and has now come to rest.
    Settled(Listing, Arc<Plan>),
    /// Depth, ids and stencil.
    Buffers(Frame),
    History(History),
    Details(Box<Details>),
    Failed(Error),
}

/// The answer to an order.
pub struct Painted {
    pub serial: u64,
    /// It is there even if the plan could not be run, so that its edits can be undone.
    pub listing: Option<Listing>,
    /// The pass that `until` named.
    pub found: Option<PassKey>,
    pub drawn: Result<Drawn>,
    pub time: Duration,
}

pub struct Drawn {
    pub scene: Arc<Scene>,
    /// Edited, and cut off after the chosen pass. While the camera moves, it is that of the last picture that stood still.
    pub plan: Arc<Plan>,
    pub show: Show,
    pub shown: Shown,
}

pub struct History {
    pub pixel: [u32; 2],
    pub events: Vec<Event>,
}

/// The chosen pass, as it ran.
pub struct Details {
    pub report: PassReport,
    /// What can be copied: the name of each form, and its text.
    pub forms: [(&'static str, String); 3],
}

/// The window's end of the thread.
pub struct Painter {
    orders: Option<Sender<Order>>,
    thread: Option<JoinHandle<()>>,
}

impl Painter {
    pub fn start(renderer: Renderer, tell: impl Fn(Report) + Send + 'static) -> Result<Self> {
        let (orders, inbox) = mpsc::channel();
        let thread = std::thread::Builder::new().name("painter".into());
        let thread = thread.spawn(move || work(renderer, &inbox, &tell))?;
        Ok(Self { orders: Some(orders), thread: Some(thread) })
    }

    pub fn order(&self, order: Order) {
        // The thread only stops listening if it panics, and then it has said so.
        if let Some(orders) = &self.orders {
            let _ = orders.send(order);
        }
    }
}

/// The thread is waited for, so that its device is destroyed while the validation layer can still report leaks.
impl Drop for Painter {
    fn drop(&mut self) {
        self.orders = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn work(renderer: Renderer, inbox: &Receiver<Order>, tell: &impl Fn(Report)) {
    let (mut state, mut settles) =
        (PainterState { renderer, last: None, measuring: None, is_moving: false }, Instant::now());
    let mut next = inbox.recv().ok();
    while let Some(order) = next {
        // Of the orders that piled up during a slow frame, only the last is worth answering.
        let order = inbox.try_iter().last().unwrap_or(order);
        if state.last.as_ref().is_none_or(|last| last.serial != order.serial) {
            state.draw(&order, tell);
            settles = Instant::now() + SETTLE;
        }
        next = match inbox.recv_timeout(settles.saturating_duration_since(Instant::now())) {
            Err(RecvTimeoutError::Timeout) => {
                if let Err(error) = state.measure(&order, tell) {
                    tell(Report::Failed(error));
                    state.measuring = None;
                }
                inbox.recv().ok()
            }
            newer => newer.ok(),
        };
    }
}

/// The thread's renderer, and what it knows of the last picture.
struct PainterState {
    renderer: Renderer,
    last: Option<Order>,
    /// `None` if there is no picture to measure.
    measuring: Option<Measuring>,
    /// The last picture was drawn with no plan, so `measuring` still has that of an earlier one.
    is_moving: bool,
}

impl PainterState {
    fn draw(&mut self, order: &Order, tell: &impl Fn(Report)) {
        let before = self.last.replace(order.clone());
        let may_skip_plan =
            self.measuring.is_some() && before.is_some_and(|it| only_moves(&it, order));
        let moved = may_skip_plan.then(|| paint_moved(&mut self.renderer, order)).flatten();
        self.is_moving = moved.is_some();
        match moved {
            Some(moved) => tell(moved),
            None => self.measuring = paint_and_tell(&mut self.renderer, order, tell),
        }
    }

    fn measure(&mut self, order: &Order, tell: &impl Fn(Report)) -> Result<()> {
        if std::mem::take(&mut self.is_moving) {
            let plan = Arc::new(self.renderer.plan(
                &order.scene,
                &order.camera,
                &order.settings.options,
            )?);
            tell(Report::Settled(Listing::of(&plan), plan.clone()));
            self.measuring = Some(Measuring::new(plan, false));
        }
        self.measuring.as_mut().map_or(Ok(()), |it| it.answer(&mut self.renderer, order, tell))
    }
}

/// Whether two orders are for the plain picture of one scene, and differ at most in their cameras.
fn only_moves(before: &Order, Order { scene, settings, .. }: &Order) -> bool {
    let is_whole = settings.chosen.is_none() && settings.options.until.is_none();
    let is_plain = is_whole && settings.show == Show::Color && settings.edits.is_empty();
    is_plain && Arc::ptr_eq(&before.scene, scene) && before.settings == *settings
}

/// A plan lists every layer of translucency, and counting those takes a drawing of its own. A moving picture does without.
/// After an error this gives `None`, and [`paint`] then meets the same error and reports it.
fn paint_moved(renderer: &mut Renderer, order: &Order) -> Option<Report> {
    let started = Instant::now();
    let options = Options { outputs: Outputs::COLOR, ..order.settings.options.clone() };
    let shown = Shown::color(renderer.render_from(&order.scene, &order.camera, &options).ok()?);
    Some(Report::Moved { serial: order.serial, shown, time: started.elapsed() })
}

/// It returns what is needed to measure the picture, if there is one.
fn paint_and_tell(
    renderer: &mut Renderer,
    order: &Order,
    tell: &impl Fn(Report),
) -> Option<Measuring> {
    let painted = paint(renderer, order);
    let chosen = painted.found.as_ref().or(order.settings.chosen.as_ref());
    let wants_details = painted.listing.as_ref().is_some_and(|it| it.position(chosen).is_some());
    let plan = painted.drawn.as_ref().ok().map(|drawn| drawn.plan.clone());
    tell(Report::Painted(Box::new(painted)));
    Some(Measuring::new(plan?, wants_details))
}

fn paint(renderer: &mut Renderer, order: &Order) -> Painted {
    let Order { scene, camera, settings, .. } = order;
    let (started, mut listing, mut found) = (Instant::now(), None, None);
    let mut draw = || {
        let whole = Options { until: None, ..settings.options.clone() };
        let mut plan = renderer.plan(scene, camera, &whole)?;
        let listing = listing.insert(Listing::of(&plan));
        if let Some(until) = &settings.options.until {
            found = Some(listing.passes[plan.find_pass(until)?].key.clone());
        }
        settings.edits.apply(&mut plan, &listing.passes);
        let chosen = listing.position(found.as_ref().or(settings.chosen.as_ref()));
        chosen.inspect(|&last| plan.stop_after(last));
        let until = chosen.map(|index| match &listing.passes[index].key {
            PassKey { name, namesakes: 0 } => name.clone(),
            _ => (index + 1).to_string(),
        });
        let shown = show(renderer, order, &plan, Options { until, ..whole })?;
        Ok(Drawn { scene: scene.clone(), plan: Arc::new(plan), show: settings.show, shown })
    };
    let drawn = draw();
    Painted { serial: order.serial, listing, found, drawn, time: started.elapsed() }
}

/// `options` would give the plan, but for its edits.
fn show(renderer: &mut Renderer, order: &Order, plan: &Plan, options: Options) -> Result<Shown> {
    let Order { scene, camera, settings, .. } = order;
    let render = |outputs| renderer.render_tuned(plan, &Options { outputs, ..options.clone() });
    if let Some(shown) = settings.show.of_output(scene, render)? {
        return Ok(shown);
    }
    Ok(match settings.show {
        Show::ShadowMap => inspect::shadow_map(renderer, plan, plan.size)?,
        Show::Tests => inspect::outcomes(renderer, plan)?,
        // Overdraw and z-fighting make plans of their own, which edits do not reach.
        show => inspect::show(renderer, scene, camera, &options, show)?,
    })
}
