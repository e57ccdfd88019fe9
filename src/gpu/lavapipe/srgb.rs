//! sRGB encoding in the fragment shader. lavapipe's own encoding takes longer than all the rest of a
//! fragment. So where nothing blends, the shader encodes, and draws through a second, UNORM view of the
//! picture, which stores the bytes as they are. Each change of view begins another render pass.

use ash::vk;
use glam::Vec4;

use crate::error::Result;
use crate::geometry::Rgba;
use crate::gpu::device::Owned;
use crate::gpu::memory::Image;
use crate::gpu::{ColorTarget, Profile, ShortCut, Submission};
use crate::plan::{Pass, Step};

pub const UNORM: vk::Format = vk::Format::R8G8B8A8_UNORM;

/// An image may have views of another format only if it was created with this flag.
pub fn image_flags(profile: &Profile, color: ColorTarget) -> vk::ImageCreateFlags {
    match color == ColorTarget::Picture && profile.takes(ShortCut::SrgbInShader) {
        true => vk::ImageCreateFlags::MUTABLE_FORMAT,
        false => vk::ImageCreateFlags::empty(),
    }
}

/// The picture's UNORM view, which is made on first use and kept in `view`.
pub(in crate::gpu) fn unorm_view(
    picture: &Image,
    view: &mut Option<Owned<vk::ImageView>>,
) -> Result<vk::ImageView> {
    match view {
        Some(view) => Ok(**view),
        None => Ok(**view.insert(picture.other_view("colour as UNORM", UNORM, picture.aspects)?)),
    }
}

/// A clear value for the UNORM view.
pub fn encoded(linear: Vec4) -> Vec4 {
    Vec4::from(Rgba::from_linear(linear).0.map(f32::from)) / 255.0
}

/// For each step, and then for the end of the frame, whether it goes through the UNORM view.
pub fn unorm_views(submission: &Submission, steps: &[&Step]) -> Vec<bool> {
    let mut unorm = vec![false; steps.len() + 1];
    if !submission.encodes_in_shader {
        return unorm;
    }
    let painting = |step: &Step| {
        step.pass().filter(|pass| pass.paints() && !pass.draws.reads_stencil()).map(is_opaque)
    };
    // A resolve averages light, so it needs the sRGB view, as blending does.
    let is_resolved = submission.plan.samples > 1 && !submission.will_be_resumed;
    let last_is_opaque = steps.iter().rev().find_map(|step| painting(step)).unwrap_or(true);
    unorm[steps.len()] = last_is_opaque && !is_resolved;
    // A step that paints nothing takes the view of the next one that does.
    for (index, step) in steps.iter().enumerate().rev() {
        unorm[index] = painting(step).unwrap_or(unorm[index + 1]);
    }
    unorm
}

fn is_opaque(pass: &Pass) -> bool {
    pass.color.blend.is_none()
}
