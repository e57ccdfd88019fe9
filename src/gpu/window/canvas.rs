//! The last picture, kept on the device, so that a frame in which only the panel changes uploads nothing.

use std::sync::Arc;

use ash::vk::{self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
use egui::Color32;
use gpu_allocator::MemoryLocation;

use super::is_srgb;
use crate::error::Result;
use crate::geometry::Size;
use crate::gpu::commands::{Commands, Use};
use crate::gpu::device::Device;
use crate::gpu::memory::{Buffer, Image, ImageSpec, extent, level, levels};

pub struct Canvas {
    commands: Commands,
    held: Option<Held>,
    /// That of the window, since a copy converts nothing.
    format: vk::Format,
}

/// What a picture of one size needs.
struct Held {
    size: Size,
    /// Between frames it rests ready to be copied from.
    image: Image,
    staging: Buffer,
}

impl Held {
    fn new(device: &Arc<Device>, size: Size, format: vk::Format) -> Result<Self> {
        // It is only copied, but an `Image` has a view, and a view needs one of its own usages.
        let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED;
        let image = Image::new(device, "canvas", ImageSpec::new(size, format, usage))?;
        let (usage, location) = (vk::BufferUsageFlags::TRANSFER_SRC, MemoryLocation::CpuToGpu);
        let staging = Buffer::new(device, "canvas upload", 4 * size.pixels(), usage, location)?;
        Ok(Self { size, image, staging })
    }
}

impl Canvas {
    pub fn new(device: &Arc<Device>, format: vk::Format) -> Result<Self> {
        let commands = Commands::new(device, "canvas commands")?;
        Ok(Self { commands, held: None, format })
    }

    /// Takes a picture of sRGB pixels, by way of a staging buffer.
    pub fn upload(&mut self, size: Size, pixels: &[[u8; 4]]) -> Result<()> {
        assert_eq!(pixels.len(), size.pixels());
        // This waits for the last upload, so the staging buffer is free.
        self.commands.begin()?;
        let device = self.commands.device();
        let held = match self.held.take() {
            Some(held) if held.size == size => held,
            old => {
                // Frames in flight still copy from the old image.
                device.wait_idle();
                drop(old);
                Held::new(device, size, self.format)?
            }
        };
        let Held { image, staging, .. } = self.held.insert(held);
        match self.format {
            vk::Format::B8G8R8A8_UNORM | vk::Format::B8G8R8A8_SRGB => {
                let swapped = Vec::from_iter(pixels.iter().map(|&it| blue_first(it)));
                staging.write(0, swapped.as_flattened());
            }
            _ => staging.write(0, pixels.as_flattened()),
        }
        // The copy that writes the new picture waits for the frames that read the old.
        self.commands.transition(*image.raw, whole(), Use::COPY_FROM.discarded(), Use::COPY_TO);
        let region = vk::BufferImageCopy::default()
            .image_subresource(level(Aspect::COLOR, 0))
            .image_extent(extent(size).into());
        // SAFETY: the buffer holds every pixel, and is kept until `begin` has waited for this copy.
        unsafe {
            device.raw.cmd_copy_buffer_to_image(
                self.commands.raw,
                *staging.raw,
                *image.raw,
                Use::COPY_TO.layout,
                &[region],
            )
        };
        // The frames that read the new picture wait for the copy that writes it.
        self.commands.transition(*image.raw, whole(), Use::COPY_TO, Use::COPY_FROM);
        self.commands.submit(Default::default())
    }

    /// Fills a swapchain image: the picture at its top left, pixel for pixel, and `backdrop` elsewhere. The picture keeps
    /// within `room`, which must be no larger than the image.
    pub fn copy_to(&self, commands: &Commands, window: vk::Image, room: Size, backdrop: Color32) {
        let (device, layout) = (&commands.device().raw, Use::COPY_TO.layout);
        // The submit waits for the image at the transfer stage. Naming that stage here keeps the
        // change of layout from starting while the window system still reads the image.
        let acquired = Use { stage: vk::PipelineStageFlags::TRANSFER, ..Use::NEW };
        commands.transition(window, whole(), acquired, Use::COPY_TO);
        // An sRGB format takes a linear colour, and encodes it.
        let float32 = match is_srgb(self.format) {
            true => egui::Rgba::from(backdrop).to_array(),
            false => backdrop.to_normalized_gamma_f32(),
        };
        let color = vk::ClearColorValue { float32 };
        // SAFETY: the image can be copied to, and has this layout.
        unsafe { device.cmd_clear_color_image(commands.raw, window, layout, &color, &[whole()]) };

        let Some(Held { image: canvas, size, .. }) = &self.held else { return };
        // The copy writes over what the clear wrote.
        commands.transition(window, whole(), Use::COPY_TO, Use::COPY_TO);
        let shared = size.rect().intersection(room.rect());
        let region = vk::ImageCopy::default()
            .src_subresource(level(Aspect::COLOR, 0))
            .dst_subresource(level(Aspect::COLOR, 0))
            .extent(extent(shared.size()).into());
        // SAFETY: the region lies in both images, which have one format.
        unsafe {
            device.cmd_copy_image(
                commands.raw,
                *canvas.raw,
                Use::COPY_FROM.layout,
                window,
                layout,
                &[region],
            )
        };
    }
}

/// From RGBA to the BGRA that most windows have. A blit could do that, but takes lavapipe many times as long as a copy.
fn blue_first(pixel: [u8; 4]) -> [u8; 4] {
    // Reversing gives ABGR, and the rotation moves alpha to the end.
    u32::from_be_bytes(pixel).rotate_right(8).to_le_bytes()
}

fn whole() -> vk::ImageSubresourceRange {
    levels(Aspect::COLOR, 0..1)
}
