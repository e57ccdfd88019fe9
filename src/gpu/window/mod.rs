//! Showing pictures in a window.
//!
//! A picture is uploaded to the `canvas`. Each frame of the window then takes an image from the `swapchain`,
//! copies the canvas to it, draws the `overlay` on top, and hands it back to the `surface`.
//!
//! The screen has a `VkDevice` to itself. A queue runs its work in order, and many devices have only one queue, so on
//! the renderer's device the panel would wait behind every slow picture.

mod canvas;
mod overlay;
mod surface;
mod swapchain;

use std::sync::Arc;

use ash::vk::{self, PipelineStageFlags as Stage};
use winit::window::Window;

pub use overlay::Shapes;

use super::commands::Commands;
use super::device::{Device, Owned};
use super::instance::CANNOT_PRESENT;
use super::{Adapter, DeviceOptions, Instance, Profile};
use crate::error::{Result, ensure};
use crate::geometry::Size;
use canvas::Canvas;
use overlay::Overlay;
use surface::Surface;
use swapchain::Swapchain;

/// The host records one frame while the device runs the other.
const FRAMES_IN_FLIGHT: usize = 2;

/// A window's pixels.
pub struct Screen {
    frames: Vec<FrameSlot>,
    /// How many frames have been submitted. It picks the slot for the next.
    submitted: usize,
    canvas: Canvas,
    /// Its framebuffers were made for the overlay's render pass, so it goes first.
    swapchain: Option<Swapchain>,
    overlay: Overlay,
    format: vk::SurfaceFormatKHR,
    surface: Arc<Surface>,
    device: Arc<Device>,
}

/// What one frame in flight needs to itself.
struct FrameSlot {
    commands: Commands,
    /// Signals when the frame's image may be drawn to. The fence of `commands` comes after the wait
    /// for it, and so tells when it can be used again.
    acquired: Owned<vk::Semaphore>,
}

/// What became of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presented {
    Shown,
    /// The window changed under it, or no image came free. Another try will do.
    Missed,
    /// The window has no pixels. There is no use in trying before it is resized.
    Minimised,
}

impl Screen {
    /// Opens a device whose queue can present to this window.
    pub fn open(window: &Arc<Window>, options: &DeviceOptions) -> Result<Self> {
        let instance = Instance::new(options.validation.clone(), Surface::extensions(window)?)?;
        let surface = Surface::new(&instance, window)?;
        let adapters = Adapter::list(&instance, |device, family| surface.accepts(device, family))?;
        ensure!(!adapters.is_empty(), Unsupported, "{CANNOT_PRESENT}");
        let adapter = options.choose(&adapters)?;
        let profile = Profile::new(&adapter, options.tuning)?;
        let device = Device::new(instance, adapter, profile, &[ash::khr::swapchain::NAME])?;

        let format = surface.choose_format(&device.adapter)?;
        let slot = |index| {
            Ok(FrameSlot {
                commands: Commands::new(&device, &format!("window frame {index}"))?,
                acquired: semaphore(&device, &format!("window frame {index} has its image"))?,
            })
        };
        Ok(Self {
            frames: (0..FRAMES_IN_FLIGHT).map(slot).collect::<Result<_>>()?,
            submitted: 0,
            canvas: Canvas::new(&device, format.format)?,
            swapchain: None,
            overlay: Overlay::new(&device, format.format)?,
            format,
            surface,
            device: device.clone(),
        })
    }

    pub fn adapter(&self) -> &Adapter {
        &self.device.adapter
    }

    /// From now on shows these sRGB pixels.
    pub fn show_pixels(&mut self, size: Size, pixels: &[[u8; 4]]) -> Result<()> {
        self.canvas.upload(size, pixels)
    }

    /// Draws one frame of a window of this size: the picture at its top left, and `shapes` over it. After a resize the
    /// last picture may be larger than the `room` that there is for it now, and is cut off.
    pub fn present(&mut self, size: Size, room: Size, mut shapes: Shapes) -> Result<Presented> {
        // egui tells of each change to a texture once, so even a frame that is missed must take it.
        self.overlay.update_textures(&mut shapes.textures)?;
        self.fit_swapchain(size)?;
        let Some(swapchain) = &mut self.swapchain else { return Ok(Presented::Minimised) };

        let FrameSlot { commands, acquired } = &mut self.frames[self.submitted % FRAMES_IN_FLIGHT];
        commands.wait()?;
        let Some(index) = swapchain.acquire(**acquired)? else { return Ok(Presented::Missed) };
        let image = &swapchain.images[index];

        commands.begin()?;
        let room = room.rect().intersection(swapchain.size.rect()).size();
        self.canvas.copy_to(commands, image.raw, room, shapes.backdrop);
        self.overlay.draw(commands, *image.framebuffer, swapchain.size, &shapes)?;
        commands.submit(
            vk::SubmitInfo::default()
                .wait_semaphores(&[**acquired])
                .wait_dst_stage_mask(&[Stage::TRANSFER])
                .signal_semaphores(&[*image.drawn]),
        )?;
        self.submitted += 1;

        // On Wayland, winit then holds back the next redraw until the compositor wants one.
        self.surface.window.pre_present_notify();
        swapchain.present(index)
    }

    /// Leaves a swapchain that fits the window, or none if the window has no pixels.
    fn fit_swapchain(&mut self, size: Size) -> Result<()> {
        if !self.swapchain.as_ref().is_some_and(|swapchain| swapchain.fits(size)) {
            // Frames in flight still use the old images and their semaphores.
            self.device.wait_idle();
            let (old, render_pass) = (self.swapchain.take(), *self.overlay.render_pass);
            self.swapchain =
                Swapchain::new(&self.device, &self.surface, self.format, render_pass, size, old)?;
        }
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.device.wait_idle();
    }
}

fn semaphore(device: &Arc<Device>, name: &str) -> Result<Owned<vk::Semaphore>> {
    // SAFETY: plain creation.
    device.own(name, unsafe { device.raw.create_semaphore(&Default::default(), None) })
}

/// Whether the device encodes what is written to this format, which is one that a surface may have.
fn is_srgb(format: vk::Format) -> bool {
    matches!(format, vk::Format::B8G8R8A8_SRGB | vk::Format::R8G8B8A8_SRGB)
}
