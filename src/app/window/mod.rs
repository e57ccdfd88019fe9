//! The `view` command: a window with a picture and a panel.
//!
//! This file is the event loop, which sleeps until something asks for a frame. In a frame, `input`
//! and the `panel` change the `viewer`'s settings, and `picture` orders a new one if they changed.
//! Scenes are read on the `loader`'s thread, and drawn on the `painter`'s.

mod edits;
mod input;
mod lessons;
mod listing;
mod loader;
mod measuring;
mod orbit;
mod painter;
mod panel;
mod picture;
mod viewer;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use egui::ViewportId;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::{Window, WindowId};

use super::args::ViewArgs;
use crate::gpu::window::{Presented, Screen, Shapes};
use crate::{DeviceOptions, Renderer, Size};
use loader::{Loader, News, Source};
use painter::{Painter, Report};
use panel::Panel;
use picture::Picture;
use viewer::Viewer;

const NO_DISPLAY: &str = "there is no display to open a window on; \
    use `zstencil render SCENE -o picture.png`, which needs none";
const NO_LIBRARY: &str = "the display's libraries are missing; install them (on Debian and Ubuntu: \
    `apt install libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0 libwayland-client0`)";

/// The pause after a missed frame, so that a swapchain that keeps failing cannot spin the loop.
const RETRY: Duration = Duration::from_millis(15);

/// While a picture is being drawn, the panel is drawn no more often than this. On a CPU device they share the cores.
const PANEL_WHILE_BUSY: Duration = Duration::from_millis(80);

/// What the other threads wake the event loop with.
enum Message {
    Loader(News),
    Painter(Report),
}

pub fn view(args: ViewArgs, device: &DeviceOptions) -> Result<()> {
    let events = EventLoop::<Message>::with_user_event().build().map_err(cannot_connect)?;
    let (proxy, of_loader) = (events.create_proxy(), events.create_proxy());
    // The scene loads while the window and the device open.
    let source = Source { path: args.scene.clone(), styling: args.styling.styling() };
    let loader =
        Loader::start(source, move |news| of_loader.send_event(Message::Loader(news)).is_ok())?;
    let mut program =
        Program { args, device, proxy, loader: Some(loader), open: None, result: Ok(()) };
    let ran = events.run_app(&mut program).context("the display has gone");
    program.result.and(ran)
}

/// winit's errors name its own source files, which help nobody, and only their text tells them apart.
fn cannot_connect(error: winit::error::EventLoopError) -> anyhow::Error {
    anyhow!(if error.to_string().contains("librar") { NO_LIBRARY } else { NO_DISPLAY })
}

struct Program<'a> {
    args: ViewArgs,
    device: &'a DeviceOptions,
    proxy: EventLoopProxy<Message>,
    /// It waits here until there is a window.
    loader: Option<Loader>,
    open: Option<Open>,
    result: Result<()>,
}

impl Program<'_> {
    fn stop_on_error(&mut self, events: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() && self.result.is_ok() {
            self.result = result;
            events.exit();
        }
    }
}

impl ApplicationHandler<Message> for Program<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(loader) = self.loader.take() {
            let opened = Open::new(events, &self.args, self.device, loader, self.proxy.clone());
            let result = opened.map(|open| self.open = Some(open));
            self.stop_on_error(events, result);
        }
    }

    fn user_event(&mut self, events: &ActiveEventLoop, message: Message) {
        let Some(open) = &mut self.open else { return };
        open.window.request_redraw();
        match message {
            Message::Painter(report) => {
                open.viewer.picture.receive(report, &mut open.viewer.settings)
            }
            Message::Loader(news) => {
                let result = open.viewer.receive(news);
                self.stop_on_error(events, result);
            }
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = self.open.as_mut().filter(|_| !events.exiting()) else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested => {
                let result = open.redraw();
                self.stop_on_error(events, result);
            }
            event => {
                if open.egui.on_window_event(&open.window, &event).repaint {
                    open.redraw_after(Duration::ZERO);
                }
            }
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let Some(open) = &mut self.open else { return };
        if open.viewer.quit || open.frames_left == Some(0) {
            events.exit();
        }
        if open.next_frame.take_if(|due| *due <= Instant::now()).is_some() {
            open.window.request_redraw();
        }
        events.set_control_flow(open.next_frame.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    /// The surface and the clipboard use the connection to the display, which ends with the loop.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.open = None;
    }
}

/// All that exists only while there is a window.
struct Open {
    screen: Screen,
    viewer: Viewer,
    panel: Panel,
    egui: egui_winit::State,
    title: String,
    /// When to draw again even if nothing happens.
    next_frame: Option<Instant>,
    last_frame: Instant,
    /// Of `--frames`.
    frames_left: Option<u64>,
    window: Arc<Window>,
}

impl Open {
    fn new(
        events: &ActiveEventLoop,
        args: &ViewArgs,
        device: &DeviceOptions,
        loader: Loader,
        proxy: EventLoopProxy<Message>,
    ) -> Result<Self> {
        // X11 counts a window's pixels in 16 bits.
        let Size { width, height } = args.frame.options().size;
        let size = LogicalSize::new(width.clamp(1, 8192), height.clamp(1, 8192));
        let attributes = Window::default_attributes().with_title("zstencil").with_inner_size(size);
        let window = Arc::new(events.create_window(attributes).context("opening the window")?);
        let screen = Screen::open(&window, device)?;
        let renderer = Renderer::with_device(device)?;
        let adapter = renderer.adapter().clone();
        // A report that nobody receives is of a window that is closing.
        let painter = Painter::start(renderer, move |report| {
            drop(proxy.send_event(Message::Painter(report)))
        })?;

        let largest_texture = screen.adapter().limits.max_image_dimension2_d as usize;
        let egui = egui_winit::State::new(
            panel::context(),
            ViewportId::ROOT,
            &window,
            Some(window.scale_factor() as f32),
            None,
            Some(largest_texture),
        );
        Ok(Self {
            screen,
            viewer: Viewer::new(args, Picture::new(painter, adapter), loader),
            panel: Panel::default(),
            egui,
            title: String::new(),
            next_frame: Some(Instant::now()),
            last_frame: Instant::now(),
            frames_left: args.frames,
            window,
        })
    }

    /// Asks for a frame after this `delay`, or a little later if a picture is being drawn.
    fn redraw_after(&mut self, delay: Duration) {
        let Some(mut due) = Instant::now().checked_add(delay) else { return };
        if self.viewer.picture.is_busy() {
            due = due.max(self.last_frame + PANEL_WHILE_BUSY);
        }
        self.next_frame = Some(self.next_frame.map_or(due, |earlier| earlier.min(due)));
    }

    fn redraw(&mut self) -> Result<()> {
        let size = self.window.inner_size();
        let size = Size::new(size.width, size.height);
        (self.next_frame, self.last_frame) = (None, Instant::now());
        if size.pixels() == 0 || self.frames_left == Some(0) {
            return Ok(());
        }
        let (shapes, panel_delay) = self.run_panel();

        let without_pause = self.frames_left.is_some();
        if without_pause && !self.viewer.picture.is_busy() {
            self.viewer.picture.invalidate();
        }
        // The painter starts on the next picture while this one goes to the screen.
        self.viewer.update();
        if let (true, Some(left)) =
            (self.viewer.picture.upload(&mut self.screen)?, &mut self.frames_left)
        {
            *left -= 1;
        }
        let delay = match self.screen.present(size, self.viewer.settings.options.size, shapes)? {
            Presented::Shown => panel_delay,
            Presented::Missed => RETRY,
            Presented::Minimised => Duration::MAX,
        };
        self.redraw_after(delay);

        let title = self.viewer.title();
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        // Nobody is watching a run of `--frames`, so there the panel is no place for an error.
        match self.viewer.picture.error.take_if(|_| without_pause) {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// The panel's triangles, and how soon egui wants to run again.
    fn run_panel(&mut self) -> (Shapes, Duration) {
        let (context, input) =
            (self.egui.egui_ctx().clone(), self.egui.take_egui_input(&self.window));
        let output = context.run_ui(input, |ui| self.panel.show(ui, &mut self.viewer));
        self.egui.handle_platform_output(&self.window, output.platform_output);
        let delay = output.viewport_output.get(&ViewportId::ROOT).map(|it| it.repaint_delay);
        let shapes = Shapes {
            primitives: context.tessellate(output.shapes, output.pixels_per_point),
            textures: output.textures_delta,
            pixels_per_point: output.pixels_per_point,
            backdrop: context.global_style().visuals.panel_fill,
        };
        (shapes, delay.unwrap_or(Duration::MAX))
    }
}
