//! The copies between and after render passes. The render pass's outgoing dependency has made the
//! attachments ready for them.

use ash::vk::{self, ImageAspectFlags as Aspect};

use super::Submission;
use super::commands::{Commands, Use};
use super::distances::Distances;
use super::frame_resources::FrameResources;
use super::memory::{Buffer, Image, extent, level, levels};
use super::readback::{Offsets, ReadbackLayout};
use super::target::Target;
use crate::geometry::Rect;
use crate::plan::{CopyDepth, Step};

pub struct Copier<'a> {
    commands: &'a Commands,
    target: &'a Target,
    readback: &'a Buffer,
    distances: Option<&'a Distances>,
    layout: &'a ReadbackLayout,
    pixels_read: usize,
}

impl<'a> Copier<'a> {
    pub fn new(
        resources: &'a FrameResources,
        target: &'a Target,
        layout: &'a ReadbackLayout,
    ) -> Self {
        let FrameResources { commands, readback, distances, .. } = resources;
        Self { commands, target, readback, distances: distances.as_ref(), layout, pixels_read: 0 }
    }

    /// Records one of the steps that stand between two render passes.
    pub fn copy(&mut self, step: &Step) {
        let Target { depth, snapshot, backup, .. } = self.target;
        match (step, snapshot, backup) {
            // Each copy to the snapshot or the backup replaces all that was in it.
            (&Step::Copy(CopyDepth::ToSnapshot, area), Some(snapshot), _) => {
                self.copy_image(depth, &snapshot.image, area, Use::SAMPLE.discarded(), Use::SAMPLE);
            }
            (&Step::Copy(CopyDepth::ToBackup, area), _, Some(backup)) => {
                self.copy_image(depth, backup, area, Use::COPY_FROM.discarded(), Use::COPY_FROM);
            }
            (&Step::Copy(CopyDepth::FromBackup, area), _, Some(backup)) => {
                self.copy_image(backup, depth, area, Use::COPY_FROM, Use::COPY_FROM);
            }
            (&Step::ReadPixel([x, y]), ..) => {
                let offsets = self.layout.pixel(self.pixels_read);
                self.copy_to_buffer(Rect::new(x, y, 1, 1), self.readback, offsets);
                self.pixels_read += 1;
            }
            _ => unreachable!(
                "only copies stand between render passes, and the target has their images"
            ),
        }
    }

    /// Reads back what the submission keeps, and lets the host see it once the fence has signalled.
    pub fn read_back(&self, Submission { plan, read_area, is_lent, .. }: &Submission) {
        let mut offsets = self.layout.images;
        // The host converts depth as it copies it. Depth that is lent is not copied, so the device converts it.
        let lent_depth = offsets.depth.take_if(|_| *is_lent);
        self.copy_to_buffer(*read_area, self.readback, offsets);
        if let Some((distances, offset)) = self.distances.zip(lent_depth) {
            let depth_alone = Offsets { depth: Some(0), ..Offsets::default() };
            self.copy_to_buffer(*read_area, &distances.stored, depth_alone);
            distances.linearise(self.commands, plan, offset);
        }
        self.commands.after_copies(vk::PipelineStageFlags::HOST, vk::AccessFlags::HOST_READ);
    }

    /// The copy waits for the `last` use of `to`, and its `next` use waits for the copy.
    fn copy_image(&self, from: &Image, to: &Image, area: Rect, last: Use, next: Use) {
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
        // SAFETY: the images agree in size, format and samples, and have these layouts. The area
        // has been validated to lie in them.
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

    /// Copies colour, depth, stencil and the G-buffer to those offsets that are given. A copy to a buffer takes
    /// one aspect at a time, and packs it tightly whatever the image's own layout.
    fn copy_to_buffer(&self, area: Rect, buffer: &Buffer, offsets: Offsets) {
        let (device, depth) = (&self.commands.device().raw, Some(&self.target.depth));
        let sources = [
            (self.target.picture(), Aspect::COLOR, offsets.color),
            (depth, Aspect::DEPTH, offsets.depth),
            (depth, Aspect::STENCIL, offsets.stencil),
            (self.target.g_buffer.as_ref(), Aspect::COLOR, offsets.g_buffer),
        ];
        for (image, aspect, offset) in sources {
            let image = image.filter(|image| image.aspects.contains(aspect));
            let (Some(image), Some(offset)) = (image, offset) else { continue };
            let region = vk::BufferImageCopy::default()
                .buffer_offset(offset as u64)
                .image_subresource(level(aspect, 0))
                .image_offset(corner(area))
                .image_extent(extent(area.size()).into());
            // SAFETY: the image has one sample, and the buffer has room for the area at this offset.
            unsafe {
                device.cmd_copy_image_to_buffer(
                    self.commands.raw,
                    *image.raw,
                    Use::COPY_FROM.layout,
                    *buffer.raw,
                    &[region],
                )
            };
        }
    }
}

fn corner(area: Rect) -> vk::Offset3D {
    vk::Offset3D { x: area.left as i32, y: area.top as i32, z: 0 }
}
