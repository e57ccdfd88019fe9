//! Vulkan's handle on a window, and what it says that the window can take.

use std::ffi::c_char;
use std::sync::Arc;

use ash::{khr, vk};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::Window;

use crate::error::{Doing, Error, Result};
use crate::gpu::{Adapter, Instance};

/// The best first. The picture's bytes are sRGB already, and egui is designed to blend such bytes as
/// they are, so a UNORM format, which converts nothing, suits both.
const FORMATS: [vk::Format; 4] = [
    vk::Format::B8G8R8A8_UNORM,
    vk::Format::R8G8B8A8_UNORM,
    vk::Format::B8G8R8A8_SRGB,
    vk::Format::R8G8B8A8_SRGB,
];

pub struct Surface {
    pub raw: vk::SurfaceKHR,
    functions: khr::surface::Instance,
    _instance: Arc<Instance>,
    /// The surface points into the window, which must outlive it.
    pub window: Arc<Window>,
}

impl Surface {
    /// The instance extensions for this window's system, such as X11 or Wayland.
    pub fn extensions(window: &Window) -> Result<&'static [*const c_char]> {
        let display = window.display_handle().doing("finding the display")?;
        ash_window::enumerate_required_extensions(display.as_raw()).map_err(|_| {
            Error::Unsupported(
                "Vulkan cannot draw to this kind of display; use `zstencil render`".into(),
            )
        })
    }

    pub fn new(instance: &Arc<Instance>, window: &Arc<Window>) -> Result<Arc<Self>> {
        let (display, handle) = (
            window.display_handle().doing("finding the display")?.as_raw(),
            window.window_handle().doing("finding the window")?.as_raw(),
        );
        // SAFETY: the instance has `extensions`, and the surface keeps it and the window alive.
        let created = unsafe {
            ash_window::create_surface(&instance.entry, &instance.raw, display, handle, None)
        };
        Ok(Arc::new(Self {
            raw: created.doing("creating the window's surface")?,
            functions: khr::surface::Instance::new(&instance.entry, &instance.raw),
            _instance: instance.clone(),
            window: window.clone(),
        }))
    }

    /// Whether queues of this family can present here.
    pub fn accepts(&self, device: vk::PhysicalDevice, family: u32) -> bool {
        // SAFETY: the device belongs to the surface's instance, and has this family.
        unsafe { self.functions.get_physical_device_surface_support(device, family, self.raw) }
            .unwrap_or(false)
    }

    /// These change with the window's size, so each swapchain asks again.
    pub fn capabilities(&self, adapter: &Adapter) -> Result<vk::SurfaceCapabilitiesKHR> {
        // SAFETY: the adapter was chosen because it can present here.
        unsafe { self.functions.get_physical_device_surface_capabilities(adapter.raw, self.raw) }
            .doing("asking for the window's size")
    }

    /// A format whose bytes the display takes for sRGB.
    pub fn choose_format(&self, adapter: &Adapter) -> Result<vk::SurfaceFormatKHR> {
        // SAFETY: as above.
        let offered =
            unsafe { self.functions.get_physical_device_surface_formats(adapter.raw, self.raw) }
                .doing("asking for the window's formats")?;
        let color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
        let wanted = FORMATS.map(|format| vk::SurfaceFormatKHR { format, color_space });
        wanted.into_iter().find(|format| offered.contains(format)).ok_or_else(|| {
            Error::Unsupported("the display has no 8-bit sRGB format; set it to 24-bit colour, or use `zstencil render`".into())
        })
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: every swapchain holds this surface, so all of them are gone.
        unsafe { self.functions.destroy_surface(self.raw, None) }
    }
}
