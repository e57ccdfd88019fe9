//! The copies between and after render passes. The render pass's outgoing dependency has made the
//! attachments ready for them.

use ash::vk::{self, ImageAspectFlags as Aspect};

use super::commands::{Commands, Use};
use super::memory::{Image, extent, level, levels};
use super::readback::Layout;
use super::target::Target;
use crate::geometry::Rect;
use crate::plan::{Snapshot, Transfer};

pub struct Copier<'a> {
    pub commands: &'a Commands,
    pub target: &'a Target,
    pub readback: vk::Buffer,
    pub layout: Layout,
    /// How many single pixels have been read.
    pub pixels: usize,
}

impl Copier<'_> {
    pub fn transfer(&mut self, transfer: &Transfer) {
        let depth = &self.target.depth;
        match *transfer {
            Transfer::Save(snapshot, area) => {
                let next_use =
                    if snapshot == Snapshot::Latest { Use::SAMPLE } else { Use::COPY_FROM };
                self.copy(
                    depth,
                    self.target.snapshot(snapshot),
                    area,
                    next_use.discarded(),
                    next_use,
                );
            }
            Transfer::Restore(snapshot, area) => {
                self.copy(
                    self.target.snapshot(snapshot),
                    depth,
                    area,
                    Use::COPY_FROM,
                    Use::COPY_FROM,
                );
            }
            Transfer::ReadPixel([x, y]) => {
                self.read(Rect::new(x, y, 1, 1), self.layout.pixel(self.pixels));
                self.pixels += 1;
            }
        }
    }

    /// Reads back what the plan keeps, and lets the host see it once the fence has signalled.
    pub fn finish(&self, area: Rect) {
        self.read(area, self.layout.images);
        self.commands.after_copies(vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
    }

    /// The copy waits for the `last` use of `to`, and its `next` use waits for the copy.
    fn copy(&self, from: &Image, to: &Image, area: Rect, last: Use, next: Use) {
        let (device, all, corner) =
            (&self.commands.device().raw, levels(to.aspects, 0..1), corner(area));
        let region = vk::ImageCopy {
            src_subresource: level(to.aspects, 0),
            src_offset: corner,
            dst_subresource: level(to.aspects, 0),
            dst_offset: corner,
            extent: extent(area.size()).into(),
        };
        self.commands.transition(*to.raw, all, last, Use::COPY_TO);
        // SAFETY: the images agree in size, format and samples, and have these layouts.
        unsafe {
            device.cmd_copy_image(
                self.commands.raw,
                *from.raw,
                Use::COPY_FROM.layout,
                *to.raw,
                Use::COPY_TO.layout,
                &[region],
            )
        };
        self.commands.transition(*to.raw, all, Use::COPY_TO, next);
    }

    /// Copies colour, depth and stencil to those offsets that are given. A copy to a buffer takes
    /// one aspect at a time, and packs it tightly whatever the image's own layout.
    fn read(&self, area: Rect, offsets: [Option<usize>; 3]) {
        let (device, depth) = (&self.commands.device().raw, Some(&self.target.depth));
        let sources = [
            (self.target.picture(), Aspect::COLOR),
            (depth, Aspect::DEPTH),
            (depth, Aspect::STENCIL),
        ];
        for ((image, aspect), offset) in sources.into_iter().zip(offsets) {
            let image = image.filter(|image| image.aspects.contains(aspect));
            let (Some(image), Some(offset)) = (image, offset) else { continue };
            let region = vk::BufferImageCopy::default()
                .buffer_offset(offset as u64)
                .image_subresource(level(aspect, 0))
                .image_offset(corner(area))
                .image_extent(extent(area.size()).into());
            // SAFETY: the image has one sample, and the layout leaves room for the area at this offset.
            unsafe {
                device.cmd_copy_image_to_buffer(
                    self.commands.raw,
                    *image.raw,
                    Use::COPY_FROM.layout,
                    self.readback,
                    &[region],
                )
            };
        }
    }
}

fn corner(area: Rect) -> vk::Offset3D {
    vk::Offset3D { x: area.left as i32, y: area.top as i32, z: 0 }
}
