//! Fewer pipelines, by `VK_EXT_extended_dynamic_state`. lavapipe compiles the shaders of each pipeline anew, which is
//! most of the time to a first picture. With culling and the depth and stencil tests set by commands, draws that
//! differ only in those share one pipeline, and a frame with mirrors needs half as many.

use ash::{ext, vk};

use crate::gpu::pipeline_key::PipelineKey;

pub const DYNAMIC_STATE: [vk::DynamicState; 7] = [
    vk::DynamicState::CULL_MODE,
    vk::DynamicState::FRONT_FACE,
    vk::DynamicState::DEPTH_TEST_ENABLE,
    vk::DynamicState::DEPTH_WRITE_ENABLE,
    vk::DynamicState::DEPTH_COMPARE_OP,
    vk::DynamicState::STENCIL_TEST_ENABLE,
    vk::DynamicState::STENCIL_OP,
];

/// The key of the pipeline that a draw shares.
pub fn shared(key: &PipelineKey) -> PipelineKey {
    PipelineKey {
        cull_mode: vk::CullModeFlags::NONE,
        front_face: vk::FrontFace::COUNTER_CLOCKWISE,
        // The amount of bias is set by a command in any case, and is zero for a pass that has none.
        depth_bias: true,
        depth_test: None,
        depth_write: false,
        stencil: None,
        ..*key
    }
}

/// Sets the state that [`shared`] has left out of a key.
///
/// # Safety
/// The buffer must be recording, and the key's enums must have been validated.
pub unsafe fn set_state(
    device: &ext::extended_dynamic_state::Device,
    commands: vk::CommandBuffer,
    key: &PipelineKey,
) {
    let faces = [vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK];
    // SAFETY: the caller's promise. The device was opened with the extension, or there would be no `device`.
    unsafe {
        device.cmd_set_cull_mode(commands, key.cull_mode);
        device.cmd_set_front_face(commands, key.front_face);
        device.cmd_set_depth_test_enable(commands, key.depth_test.is_some());
        device.cmd_set_depth_write_enable(commands, key.depth_write);
        device.cmd_set_depth_compare_op(commands, key.depth_test.unwrap_or(vk::CompareOp::ALWAYS));
        device.cmd_set_stencil_test_enable(commands, key.stencil.is_some());
        for (face, it) in
            faces.into_iter().zip(key.stencil.unwrap_or([crate::plan::Stencil::OFF; 2]))
        {
            device.cmd_set_stencil_op(
                commands,
                face,
                it.fail_op,
                it.pass_op,
                it.depth_fail_op,
                it.compare_op,
            );
        }
    }
}
