//! Resolves single pixels of a multisampled picture, for adaptive MSAA. A render pass can only resolve all of its area.

use ash::vk;
use bytemuck::{Pod, Zeroable, cast_slice};

use super::compute::{Area, Compute};
use crate::error::Result;
use crate::gpu::ShortCut;
use crate::gpu::commands::Use;
use crate::gpu::compute::GROUP;
use crate::gpu::descriptors::Layouts;
use crate::gpu::device::Device;
use crate::gpu::target::{Target, TargetSpec};
use crate::plan::DepthFormat;

/// The most pixels that are resolved at once. Every device allows a storage buffer of 2^27 bytes.
pub const MOST_PIXELS: usize = 1 << 24;

/// What [`resolve`] tells of a pixel.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Resolved {
    pub color: [u8; 4],
    pub farthest_depth: f32,
}

/// What the colour and the depth of a target must allow besides, if single pixels of it may be resolved.
pub fn usage_to_resolve(device: &Device, samples: u32, depth: DepthFormat) -> vk::ImageUsageFlags {
    // Every device can sample images of four samples.
    let is_possible =
        (samples, depth) == (4, DepthFormat::D32) && device.profile.takes(ShortCut::AdaptiveMsaa);
    match is_possible && device.can_sample(depth.vk()) {
        true => vk::ImageUsageFlags::SAMPLED,
        false => vk::ImageUsageFlags::empty(),
    }
}

/// The pixel at each of these columns and rows, from the samples that a finished plan has stored.
pub(super) fn resolve<'a>(
    compute: &'a mut Compute,
    target: &Target,
    places: &[[u16; 2]],
    reversed: bool,
    layouts: &Layouts,
) -> Result<&'a [Resolved]> {
    let (images, TargetSpec { size, samples, depth, .. }) =
        ([&target.colors[0], &target.depth], target.spec);
    let is_inside = |&[x, y]: &[u16; 2]| u32::from(x) < size.width && u32::from(y) < size.height;
    assert!(!usage_to_resolve(compute.commands.device(), samples, depth).is_empty());
    assert!(places.len() <= MOST_PIXELS && places.iter().all(is_inside));
    let [picture, depths] =
        images.map(|it| layouts.image_set("samples", *it.view, *layouts.texel_sampler));

    // Every device can dispatch 65,535 work groups in a row. The last are filled up with the image's first pixel.
    let groups = (places.len() as u32).div_ceil(GROUP).max(1);
    let rows = groups.div_ceil(65_535);
    let columns = groups.div_ceil(rows);
    let mut entries = Vec::from_iter(places.iter().map(|&place| [place, [0; 2]]));
    entries.resize((rows * columns * GROUP) as usize, Default::default());
    // The render pass has left both images ready to be copied.
    compute.begin(size_of_val(&entries[..]), &images, Use::COPY_FROM)?;
    compute.buffer.write(0, cast_slice(&entries));
    let program = ("resolve_pixels.comp", [samples, reversed.into()]);
    compute.run(program, &[&picture?, &depths?], Area::default(), [columns, rows])?;
    Ok(compute.answers(places.len()))
}
