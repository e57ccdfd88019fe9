//! A shadow map as a picture.

use glam::DVec2;

use super::Shown;
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::geometry::{Rect, Size};
use crate::options::Outputs;
use crate::plan::{Attachment, Pass, Plan};
use crate::renderer::Renderer;

/// The last shadow map that a plan draws, as it would fit into an image of `size`. The part of the map that
/// holds nothing is cut off.
pub fn shadow_map(renderer: &mut Renderer, plan: &Plan, size: Size) -> Result<Shown> {
    let passes = plan.passes();
    let mut runs = passes.chunk_by(|a, b| a.attachment == b.attachment);
    let run = runs.rfind(|run| run[0].attachment == Attachment::ShadowMap).ok_or_else(|| {
        Error::BadInput(
            "no pass so far draws a shadow map; give a light with a `direction` a `shadow_map`"
                .into(),
        )
    })?;
    // Those passes are run by themselves, with the map's image as the depth of a frame.
    let to_frame = |pass: &&Pass| Pass { attachment: Attachment::Frame, ..(*pass).clone() }.into();
    let alone = plan.attachments_of(run[0]).with_steps(run.iter().map(to_frame).collect());
    let map = renderer.render_plan(&alone, Outputs { depth: true, ..Outputs::NONE })?;

    let texels =
        (0..map.size.height).flat_map(|y| (0..map.size.width).map(move |x| Rect::new(x, y, 1, 1)));
    let used: Rect =
        texels.zip(&map.depth).filter(|(_, depth)| **depth > 0.0).map(|(texel, _)| texel).collect();
    let texels_per_pixel = (used.size().extent() / size.extent()).max_element();
    let middle = DVec2::new(used.left.into(), used.top.into()) + used.size().extent() / 2.0;
    let depth_at = |x: u32, y: u32| {
        let texel = (middle
            + (DVec2::new(x.into(), y.into()) + 0.5 - size.extent() / 2.0) * texels_per_pixel)
            .floor();
        let is_in_map = texel.min_element() >= 0.0 && texel.cmplt(map.size.extent()).all();
        if is_in_map { map.depth[map.index(texel.x as u32, texel.y as u32)] } else { 0.0 }
    };
    let depth =
        (0..size.height).flat_map(|y| (0..size.width).map(move |x| depth_at(x, y))).collect();
    Ok(Shown {
        title: "depth from the light",
        ..Shown::depth(&Frame { size, depth, ..Frame::default() })
    })
}
