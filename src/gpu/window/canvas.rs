//! The last good picture, kept on the device. The attachments cannot keep it: a pixel's history, or
//! a frame that fails halfway, draws over them.

use std::sync::Arc;

use ash::vk::{self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
use gpu_allocator::MemoryLocation;

use super::is_srgb;
use crate::error::Result;
use crate::geometry::Size;
use crate::gpu::commands::{Commands, Use};
use crate::gpu::device::Device;
use crate::gpu::memory::{Buffer, Image, ImageSpec, extent, level, levels};

pub struct Canvas {
    commands: Commands,
    /// What the last upload reads from.
    staging: Option<Buffer>,
    /// Between frames it rests ready to be copied from.
    image: Option<(Image, Size)>,
    format: vk::Format,
}

impl Canvas {
    pub fn new(device: &Arc<Device>, window_format: vk::Format) -> Result<Self> {
        // A blit decodes an sRGB source and encodes an sRGB destination. If it does both or neither,
        // the window gets the picture's own bytes.
        let format = match is_srgb(window_format) {
            true => vk::Format::R8G8B8A8_SRGB,
            false => vk::Format::R8G8B8A8_UNORM,
        };
        let commands = Commands::new(device, "canvas commands")?;
        Ok(Self { commands, staging: None, image: None, format })
    }

    /// Takes a plan's picture. Its render pass's outgoing dependency has made it ready for that.
    pub fn copy(&mut self, picture: &Image, size: Size) -> Result<()> {
        let canvas = self.begin(size)?;
        let region = vk::ImageCopy::default()
            .src_subresource(level(Aspect::COLOR, 0))
            .dst_subresource(level(Aspect::COLOR, 0))
            .extent(extent(size).into());
        // SAFETY: both have this size, one sample and four bytes in a pixel, and have these layouts.
        unsafe {
            self.commands.device().raw.cmd_copy_image(
                self.commands.raw,
                *picture.raw,
                Use::COPY_FROM.layout,
                canvas,
                Use::COPY_TO.layout,
                &[region],
            )
        };
        self.submit(canvas)
    }

    /// Takes a picture that the host has painted, such as depth in false colour.
    pub fn upload(&mut self, size: Size, pixels: &[[u8; 4]]) -> Result<()> {
        assert_eq!(pixels.len(), size.pixels());
        let mut staging = Buffer::new(
            self.commands.device(),
            "canvas upload",
            size_of_val(pixels),
            vk::BufferUsageFlags::TRANSFER_SRC,
            MemoryLocation::CpuToGpu,
        )?;
        staging.write(0, pixels.as_flattened());
        let canvas = self.begin(size)?;
        let region = vk::BufferImageCopy::default()
            .image_subresource(level(Aspect::COLOR, 0))
            .image_extent(extent(size).into());
        // SAFETY: the buffer holds every pixel, and is kept until `begin` has waited for this copy.
        unsafe {
            self.commands.device().raw.cmd_copy_buffer_to_image(
                self.commands.raw,
                *self.staging.insert(staging).raw,
                canvas,
                Use::COPY_TO.layout,
                &[region],
            )
        };
        self.submit(canvas)
    }

    /// Starts recording, with an image of this size ready to be copied to.
    fn begin(&mut self, size: Size) -> Result<vk::Image> {
        self.commands.begin()?;
        self.staging = None;
        let canvas = match &self.image {
            Some((image, held)) if *held == size => *image.raw,
            _ => {
                let (device, format) = (self.commands.device(), self.format);
                // It is only copied, but an `Image` has a view, and a view needs one of its own usages.
                let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED;
                let spec = ImageSpec::new(size, format, usage);
                let image = Image::new(device, "canvas", spec)?;
                // Frames in flight still blit from the old one.
                device.wait_idle();
                *self.image.insert((image, size)).0.raw
            }
        };
        // The copy that writes the new picture waits for the blits that read the old.
        self.commands.transition(canvas, whole(), Use::COPY_FROM.discarded(), Use::COPY_TO);
        Ok(canvas)
    }

    fn submit(&mut self, canvas: vk::Image) -> Result<()> {
        // The blits that read the new picture wait for the copy that writes it.
        self.commands.transition(canvas, whole(), Use::COPY_TO, Use::COPY_FROM);
        self.commands.submit(Default::default())
    }

    /// Fills a swapchain image: the picture at its top left, pixel for pixel, and black elsewhere.
    pub fn blit(&self, commands: &Commands, window: vk::Image, window_size: Size) {
        let (device, layout) = (&commands.device().raw, Use::COPY_TO.layout);
        // The submit waits for the image at the transfer stage. Naming that stage here keeps the
        // change of layout from starting while the window system still reads the image.
        let acquired = Use { stage: vk::PipelineStageFlags::TRANSFER, ..Use::NEW };
        commands.transition(window, whole(), acquired, Use::COPY_TO);
        let black = vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] };
        // SAFETY: the image can be copied to, and has this layout.
        unsafe { device.cmd_clear_color_image(commands.raw, window, layout, &black, &[whole()]) };

        let Some((canvas, size)) = &self.image else { return };
        // The blit writes over what the clear wrote.
        commands.transition(window, whole(), Use::COPY_TO, Use::COPY_TO);
        let shared = size.rect().intersection(window_size.rect());
        let far_corner = vk::Offset3D { x: shared.right as i32, y: shared.bottom as i32, z: 1 };
        let corners = [vk::Offset3D::default(), far_corner];
        let region = vk::ImageBlit::default()
            .src_subresource(level(Aspect::COLOR, 0))
            .src_offsets(corners)
            .dst_subresource(level(Aspect::COLOR, 0))
            .dst_offsets(corners);
        // Unlike a copy, a blit turns RGBA into the BGRA that most windows have.
        // SAFETY: the region lies in both images, and every device can blit between these formats.
        unsafe {
            device.cmd_blit_image(
                commands.raw,
                *canvas.raw,
                Use::COPY_FROM.layout,
                window,
                layout,
                &[region],
                vk::Filter::NEAREST,
            )
        };
    }
}

fn whole() -> vk::ImageSubresourceRange {
    levels(Aspect::COLOR, 0..1)
}
