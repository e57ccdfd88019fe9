//! The state that changes from pass to pass too often to be worth a pipeline for each value.

use ash::vk;

use super::memory::rect;
use crate::plan::{Bias, Draws, Pass, Plan, Stencil};

/// The arguments of a pass's `vkCmdSet*` commands. `record.rs` records them, and `explain` prints them.
pub struct DynamicState {
    pub viewport: vk::Viewport,
    pub scissor: vk::Rect2D,
    pub depth_bias: Bias,
    /// Of each face's state, only the reference and the two masks are dynamic.
    pub stencil: [(vk::StencilFaceFlags, Stencil); 2],
}

impl DynamicState {
    pub fn new(plan: &Plan, pass: &Pass) -> Self {
        let Plan { size, mapping, .. } = plan.attachments_of(pass);
        let ([mut min_depth, mut max_depth], mut bias) = (pass.depth.range, pass.rasterizer_bias());
        if mapping.needs_shader() && !matches!(pass.draws, Draws::FullScreenTriangle(_)) {
            // The fragment shader computes depth, and applies the range and the constant term itself:
            // see `own_depth` in mesh_fragment.glsl. The projection of a w-buffer is a reversed one.
            bias = if mapping.is_w_buffer() { -bias } else { bias };
            (min_depth, max_depth, bias.constant) = (0.0, 1.0, 0.0);
        }
        let [width, height] = size.extent().as_vec2().to_array();
        let [front, back] = pass.stencil_faces();
        Self {
            viewport: vk::Viewport { x: 0.0, y: 0.0, width, height, min_depth, max_depth },
            scissor: rect(pass.scissor),
            depth_bias: bias,
            stencil: [(vk::StencilFaceFlags::FRONT, front), (vk::StencilFaceFlags::BACK, back)],
        }
    }
}
