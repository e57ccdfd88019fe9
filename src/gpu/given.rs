//! What Vulkan is given for each pass, for `explain` to print. The recorder's own functions make it, so the
//! two cannot differ.

use ash::vk;

use super::dynamic_state::DynamicState;
use super::memory::rect;
use super::pipeline::FixedFunction;
use super::pipeline_key::PipelineKey;
use super::record::clear_attachments;
use super::target::Framebuffer;
use super::{Gpu, Submission, support};
use crate::error::Result;
use crate::plan::{Pass, Saved, Step};

/// The state of one pass.
pub struct Given {
    /// The `vkCmdClearAttachments` that come before its draws.
    pub clears: Vec<(Cleared, vk::Rect2D)>,
    /// `None` if it draws nothing, and so sets no state.
    pub dynamic: Option<DynamicState>,
    /// One for each pipeline that its draws bind. They may differ in their shaders alone.
    pub pipelines: Vec<FixedFunction>,
}

/// A `vk::ClearAttachment`, whose value is a union that only `unsafe` code can read.
#[derive(Clone, Copy)]
pub enum Cleared {
    Color { attachment: u32, value: [f32; 4] },
    DepthStencil { aspect: vk::ImageAspectFlags, value: vk::ClearDepthStencilValue },
}

impl Gpu {
    /// One for each pass of a submission, in order. Nothing is submitted.
    pub fn given(&mut self, submission: &Submission) -> Result<Vec<Given>> {
        submission.validate(Saved::default())?;
        support::check(&self.device, submission)?;
        let render_passes = submission.render_passes();
        let target = self.targets.prepare(submission, &render_passes, &self.pipelines.layouts)?;
        let (mut all, mut clears) = (Vec::new(), Vec::new());
        for render_pass in &render_passes {
            let framebuffer = target.framebuffer(render_pass.attachments);
            for step in &render_pass.steps {
                match step {
                    Step::Clear(clear) => {
                        let attachments = clear_attachments(clear, submission, framebuffer);
                        clears.extend(attachments.iter().map(|it| (cleared(it), rect(clear.area))));
                    }
                    Step::Draw(pass) => all.push(Given {
                        clears: std::mem::take(&mut clears),
                        dynamic: (!pass.is_empty())
                            .then(|| DynamicState::new(&submission.plan, pass)),
                        pipelines: pipelines(&self.device, submission, pass, framebuffer),
                    }),
                    _ => {}
                }
            }
        }
        Ok(all)
    }
}

fn pipelines(
    device: &super::Device,
    submission: &Submission,
    pass: &Pass,
    framebuffer: &Framebuffer,
) -> Vec<FixedFunction> {
    let draws = match pass.draws.meshes() {
        _ if pass.is_empty() => Vec::new(),
        [] => vec![None],
        meshes => meshes.iter().filter(|draw| draw.primitives() > 0).map(Some).collect(),
    };
    let (plan, mut keys) = (submission.plan.attachments_of(pass), Vec::new());
    for draw in draws {
        let key = PipelineKey::new(&plan, pass, draw, framebuffer, &device.profile);
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys.iter().map(|key| FixedFunction::new(key, &device.adapter)).collect()
}

fn cleared(clear: &vk::ClearAttachment) -> Cleared {
    let (aspect, attachment) = (clear.aspect_mask, clear.color_attachment);
    // SAFETY: `clear_attachments` fills the member of the union that the aspect stands for.
    unsafe {
        match aspect {
            vk::ImageAspectFlags::COLOR => {
                Cleared::Color { attachment, value: clear.clear_value.color.float32 }
            }
            _ => Cleared::DepthStencil { aspect, value: clear.clear_value.depth_stencil },
        }
    }
}
