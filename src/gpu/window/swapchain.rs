//! The images that the window system lends us, and every answer that it can give.

use std::sync::Arc;
use std::time::Duration;

use ash::khr;
use ash::vk::{self, CompositeAlphaFlagsKHR as Alpha, ImageUsageFlags as Usage};

use super::surface::Surface;
use super::{Presented, semaphore};
use crate::error::{Doing, Result, ensure};
use crate::geometry::Size;
use crate::gpu::device::{Device, Owned};
use crate::gpu::memory::{extent, levels};

/// A hidden window may never give an image back, and must still hear that it is being closed.
const ACQUIRE_TIMEOUT: Duration = Duration::from_millis(250);

pub struct Swapchain {
    pub images: Vec<SwapchainImage>,
    pub size: Size,
    /// The window's size when this was made. The surface may have insisted on another.
    window_size: Size,
    /// The window system has said that a new swapchain is needed, or would be better.
    stale: bool,
    raw: vk::SwapchainKHR,
    functions: khr::swapchain::Device,
    device: Arc<Device>,
    _surface: Arc<Surface>,
}

pub struct SwapchainImage {
    // A framebuffer points at its view, so it goes first.
    pub framebuffer: Owned<vk::Framebuffer>,
    _view: Owned<vk::ImageView>,
    /// Presenting waits for this. No fence tells when that wait is over: only getting the same image
    /// again does. So there is one for each image, and not one for each frame in flight.
    pub drawn: Owned<vk::Semaphore>,
    /// The swapchain owns it.
    pub raw: vk::Image,
}

impl Swapchain {
    /// `None` if the window has no pixels. The device must have finished with `old`.
    pub fn new(
        device: &Arc<Device>,
        surface: &Arc<Surface>,
        format: vk::SurfaceFormatKHR,
        render_pass: vk::RenderPass,
        window_size: Size,
        old: Option<Self>,
    ) -> Result<Option<Self>> {
        let offered = surface.capabilities(&device.adapter)?;
        let Some(size) = image_size(&offered, window_size) else { return Ok(None) };
        let usage = Usage::TRANSFER_DST | Usage::COLOR_ATTACHMENT;
        ensure!(
            offered.supported_usage_flags.contains(usage),
            Unsupported,
            "{} cannot copy to a window; choose another device, or use `zstencil render`",
            device.adapter.name
        );
        let alpha = [Alpha::OPAQUE, Alpha::INHERIT, Alpha::PRE_MULTIPLIED]
            .into_iter()
            .find(|&alpha| offered.supported_composite_alpha.contains(alpha));
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count(image_count(&offered))
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(extent(size))
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(offered.current_transform)
            .composite_alpha(alpha.unwrap_or(Alpha::POST_MULTIPLIED))
            // The one mode that every surface has. It waits for the display, and never tears.
            .present_mode(vk::PresentModeKHR::FIFO)
            .clipped(true)
            .old_swapchain(old.as_ref().map_or(vk::SwapchainKHR::null(), |old| old.raw));
        let functions = khr::swapchain::Device::new(&device.instance.raw, &device.raw);
        // SAFETY: `info` asks for what the surface offers, and `old` is its only other swapchain.
        let raw = unsafe { functions.create_swapchain(&info, None) }
            .doing(format_args!("creating a swapchain of {size}"))?;
        let mut swapchain = Self {
            images: Vec::new(),
            size,
            window_size,
            stale: false,
            raw,
            functions,
            device: device.clone(),
            _surface: surface.clone(),
        };
        // SAFETY: the swapchain is alive.
        for image in unsafe { swapchain.functions.get_swapchain_images(raw) }? {
            swapchain.add_image(image, format.format, render_pass)?;
        }
        Ok(Some(swapchain))
    }

    fn add_image(
        &mut self,
        raw: vk::Image,
        format: vk::Format,
        render_pass: vk::RenderPass,
    ) -> Result<()> {
        let (device, name) = (&self.device, format!("swapchain image {}", self.images.len()));
        let info = vk::ImageViewCreateInfo::default()
            .image(raw)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(format)
            .subresource_range(levels(vk::ImageAspectFlags::COLOR, 0..1));
        // SAFETY: the image has this format, and `drop` destroys the view before the swapchain.
        let view = device.own(&name, unsafe { device.raw.create_image_view(&info, None) })?;
        let views = [*view];
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(render_pass)
            .attachments(&views)
            .width(self.size.width)
            .height(self.size.height)
            .layers(1);
        // SAFETY: the view matches the render pass's one attachment, and outlives the framebuffer.
        let framebuffer =
            device.own(&name, unsafe { device.raw.create_framebuffer(&info, None) })?;
        let drawn = semaphore(device, &format!("{name} is drawn"))?;
        self.images.push(SwapchainImage { framebuffer, _view: view, drawn, raw });
        Ok(())
    }

    /// Wayland never calls a swapchain out of date, so the size must be compared as well.
    pub fn fits(&self, window_size: Size) -> bool {
        !self.stale && self.window_size == window_size
    }

    /// The index of an image that is ours once `acquired` signals. With `None`, it will not signal.
    pub fn acquire(&mut self, acquired: vk::Semaphore) -> Result<Option<usize>> {
        let timeout = ACQUIRE_TIMEOUT.as_nanos() as u64;
        // SAFETY: the last frame that waited for this semaphore has finished, so it is unsignalled.
        let answer = unsafe {
            self.functions.acquire_next_image(self.raw, timeout, acquired, vk::Fence::null())
        };
        match answer {
            // A suboptimal image is acquired all the same, and its semaphore must be waited for.
            Ok((index, suboptimal)) => {
                self.stale |= suboptimal;
                Ok(Some(index as usize))
            }
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {
                self.stale = true;
                Ok(None)
            }
            Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => Ok(None),
            Err(error) => Err(error).doing("acquiring an image of the window"),
        }
    }

    /// Gives an image back, to be shown once its `drawn` semaphore signals.
    pub fn present(&mut self, index: usize) -> Result<Presented> {
        let (drawn, swapchains, indices) =
            ([*self.images[index].drawn], [self.raw], [index as u32]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&drawn)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: the image is acquired, and the work that signals its semaphore has been submitted.
        match unsafe { self.functions.queue_present(self.device.queue, &info) } {
            Ok(suboptimal) => {
                self.stale |= suboptimal;
                Ok(Presented::Shown)
            }
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {
                self.stale = true;
                Ok(Presented::Missed)
            }
            Err(error) => Err(error).doing("presenting to the window"),
        }
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // The views go before the images that they look at.
        self.images.clear();
        // SAFETY: `Screen` waits for the device before it lets go of a swapchain.
        unsafe { self.functions.destroy_swapchain(self.raw, None) }
    }
}

/// `None` for a minimised window, since a swapchain cannot be empty.
fn image_size(offered: &vk::SurfaceCapabilitiesKHR, window: Size) -> Option<Size> {
    let (least, most) = (offered.min_image_extent, offered.max_image_extent);
    let size = match offered.current_extent {
        // On Wayland it is the swapchain that gives the window its size.
        vk::Extent2D { width: u32::MAX, .. } => Size::new(
            window.width.max(least.width).min(most.width),
            window.height.max(least.height).min(most.height),
        ),
        current => Size::new(current.width, current.height),
    };
    (window.pixels() > 0 && size.pixels() > 0).then_some(size)
}

/// One more than the window system needs for itself, so that we seldom wait for it.
fn image_count(offered: &vk::SurfaceCapabilitiesKHR) -> u32 {
    let most = if offered.max_image_count == 0 { u32::MAX } else { offered.max_image_count };
    (offered.min_image_count + 1).min(most)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANY: Size = Size::new(u32::MAX, u32::MAX);

    fn surface(current: Size) -> vk::SurfaceCapabilitiesKHR {
        vk::SurfaceCapabilitiesKHR::default()
            .current_extent(extent(current))
            .min_image_extent(extent(Size::new(1, 1)))
            .max_image_extent(extent(Size::new(4096, 4096)))
    }

    #[test]
    fn a_window_with_no_pixels_gets_no_swapchain() {
        for empty in [Size::new(0, 0), Size::new(120, 0)] {
            assert_eq!(image_size(&surface(empty), empty), None);
            assert_eq!(image_size(&surface(ANY), empty), None);
            assert_eq!(image_size(&surface(empty), Size::new(800, 600)), None);
        }
    }

    #[test]
    fn the_surface_decides_the_size_unless_it_leaves_that_to_us() {
        let (window, dot) = (Size::new(5000, 600), Size::new(1, 1));
        assert_eq!(image_size(&surface(dot), window), Some(dot));
        assert_eq!(image_size(&surface(ANY), window), Some(Size::new(4096, 600)));
    }
}
