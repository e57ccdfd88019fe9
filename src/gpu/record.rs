//! A plan's steps, turned into commands. Nothing here knows what the steps are for.

use std::ops::Range;

use ash::vk;
use glam::Vec4;

use super::Feature;
use super::descriptors::{EMISSION_SET, FRAME_SET, TEXTURE_SET};
use super::dynamic_state::DynamicState;
use super::frame_resources::FrameResources;
use super::interface::Binding;
use super::lavapipe;
use super::memory::rect;
use super::meshes::Meshes;
use super::pipeline::Pipelines;
use super::pipeline_key::PipelineKey;
use super::readback::ReadbackLayout;
use super::submission::{Attachments, RenderPass, Submission};
use super::target::{Framebuffer, Target};
use super::textures::Textures;
use super::transfer::Copier;
use super::upload_buffer::{RIBBON_INDICES, SEGMENTS_PER_DRAW, UploadLayout};
use crate::error::Result;
use crate::geometry::Rect;
use crate::plan::{Clear, Dot, Draws, Elements, MeshDraw, Pass, Ribbons, Step, Volume};

/// What the G-buffer holds where there is no surface: id 0, and no normal.
const NO_SURFACE: vk::ClearValue =
    vk::ClearValue { color: vk::ClearColorValue { float32: [0.0; 4] } };

/// One command buffer that is recording, and all that its commands refer to.
///
/// Every `unsafe` block here relies on two things. All of these stay alive until the fence of the
/// command buffer has signalled. And the submission has been validated, so its rectangles lie in the
/// attachments, its indices in their buffers, and its enums in Vulkan's lists.
pub struct Recorder<'a> {
    pub device: &'a ash::Device,
    pub commands: vk::CommandBuffer,
    pub resources: &'a FrameResources,
    pub submission: &'a Submission,
    pub upload: &'a UploadLayout<'a>,
    pub target: &'a Target,
    pub pipelines: &'a mut Pipelines,
    pub meshes: &'a Meshes,
    pub textures: &'a Textures,
    pub progress: Progress,
}

/// How far the recording has come.
#[derive(Default)]
pub struct Progress {
    /// The index of the current pass, which is also that of its uniform block.
    pass: usize,
    /// The next free one in the query pool.
    query: u32,
    bound_pipeline: Option<PipelineKey>,
}

impl Recorder<'_> {
    pub fn record(mut self, render_passes: &[RenderPass], layout: &ReadbackLayout) -> Result<()> {
        let mut copier = Copier::new(self.resources, self.target, layout);
        for render_pass in render_passes {
            render_pass.before.iter().for_each(|step| copier.copy(step));
            let framebuffer = self.target.framebuffer(render_pass.attachments);
            self.begin_render_pass(render_pass, framebuffer);
            for step in &render_pass.steps {
                match step {
                    Step::Clear(clear) => self.clear(clear, framebuffer),
                    Step::Draw(pass) => self.pass(pass, framebuffer)?,
                    _ => unreachable!("a render pass holds only clears and draws"),
                }
            }
            // SAFETY: it ends the render pass that began above.
            unsafe { self.device.cmd_end_render_pass(self.commands) };
            if let (Attachments::ShadowMap, Some(map)) =
                (render_pass.attachments, &self.target.shadow_map)
            {
                map.finish_drawing(&self.resources.commands);
            }
        }
        self.resources.fragments.hand_to_host(&self.resources.commands);
        copier.read_back(self.submission);
        Ok(())
    }

    fn begin_render_pass(&self, render_pass: &RenderPass, framebuffer: &Framebuffer) {
        let plan = &self.submission.plan;
        // One for each attachment, in order. Only a render pass whose load operation is CLEAR uses them.
        let far = if render_pass.attachments == Attachments::ShadowMap {
            1.0
        } else {
            plan.mapping.far_depth()
        };
        let depth_stencil = vk::ClearDepthStencilValue { depth: far, stencil: 0 };
        let mut clear_values = vec![vk::ClearValue { depth_stencil }];
        clear_values
            .extend(self.submission.color.map(|_| clear_color(plan.background, framebuffer)));
        clear_values.extend(self.submission.g_buffer.map(|_| NO_SURFACE));
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(*framebuffer.render_pass)
            .framebuffer(*framebuffer.raw)
            .render_area(rect(render_pass.area))
            .clear_values(&clear_values);
        // SAFETY: see `Recorder`. The framebuffer was made for this render pass.
        unsafe {
            self.device.cmd_begin_render_pass(self.commands, &info, vk::SubpassContents::INLINE)
        };
    }

    /// A clear ignores the scissor and the write masks, and takes a rectangle of its own.
    fn clear(&self, clear: &Clear, framebuffer: &Framebuffer) {
        let area = vk::ClearRect { rect: rect(clear.area), base_array_layer: 0, layer_count: 1 };
        for attachment in clear_attachments(clear, self.submission, framebuffer) {
            // SAFETY: see `Recorder`. The render pass has an attachment with this aspect.
            unsafe { self.device.cmd_clear_attachments(self.commands, &[attachment], &[area]) };
        }
    }

    /// A pass's draws, under its name for capture tools, and inside its occlusion query if it has one.
    fn pass(&mut self, pass: &Pass, framebuffer: &Framebuffer) -> Result<()> {
        let (device, queries) = (self.resources.commands.device(), *self.resources.queries);
        device.labelled(self.commands, &pass.name, || {
            if pass.query.is_some() {
                // Without PRECISE a query tells only whether any sample passed, and not how many.
                let flags = match device.adapter.has(Feature::OcclusionQueryPrecise) {
                    true => vk::QueryControlFlags::PRECISE,
                    false => vk::QueryControlFlags::empty(),
                };
                // SAFETY: see `Recorder`. The pool has a query for each such pass, and has been reset.
                unsafe {
                    self.device.cmd_begin_query(self.commands, queries, self.progress.query, flags)
                };
            }
            if !pass.is_empty() {
                self.set_dynamic_state(pass);
                self.draw(pass, framebuffer)?;
            }
            if pass.query.is_some() {
                // SAFETY: it ends the query that began above.
                unsafe { self.device.cmd_end_query(self.commands, queries, self.progress.query) };
                self.progress.query += 1;
            }
            self.progress.pass += 1;
            Ok(())
        })
    }

    fn set_dynamic_state(&self, pass: &Pass) {
        let (device, commands) = (self.device, self.commands);
        let DynamicState { viewport, scissor, depth_bias: bias, stencil: faces } =
            DynamicState::new(&self.submission.plan, pass);
        // SAFETY: see `Recorder`. Every pipeline declares these states dynamic.
        unsafe {
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[scissor]);
            device.cmd_set_depth_bias(commands, bias.constant, bias.clamp, bias.slope);
            for (face, stencil) in faces {
                device.cmd_set_stencil_reference(commands, face, stencil.reference.into());
                device.cmd_set_stencil_compare_mask(commands, face, stencil.compare_mask.into());
                device.cmd_set_stencil_write_mask(commands, face, stencil.write_mask.into());
            }
        }
    }

    fn draw(&mut self, pass: &Pass, framebuffer: &Framebuffer) -> Result<()> {
        self.bind_frame_set(0);
        for (number, set) in self.target.inputs_of(pass) {
            self.bind_set(number, set, &[]);
        }
        if let Draws::Meshes(draws) = &pass.draws {
            // The meshes of one pass may differ in their materials, and so in their pipelines.
            for draw in draws.iter().filter(|draw| draw.primitives() > 0) {
                self.bind_pipeline(pass, Some(draw), framebuffer)?;
                self.draw_mesh(draw);
            }
            return Ok(());
        }
        self.bind_pipeline(pass, None, framebuffer)?;
        match &pass.draws {
            Draws::Ribbons(ribbons) => self.draw_ribbons(ribbons),
            Draws::Volume(volume) => self.draw_volume(volume),
            Draws::Dots(dots) => self.draw_dots(dots),
            Draws::RowDistances(it) | Draws::Dilated(it) => self.draw_rectangles(&it.cover),
            // SAFETY: see `Recorder`. full_screen.vert makes its three vertices from their indices.
            _ => unsafe { self.device.cmd_draw(self.commands, 3, 1, 0, 0) },
        }
        Ok(())
    }

    fn draw_mesh(&self, draw: &MeshDraw) {
        let (device, commands, mesh) = (self.device, self.commands, self.meshes.get(&draw.mesh));
        let (mesh_buffer, upload_buffer) = (*mesh.buffer.raw, *self.resources.upload.raw);
        self.bind_set(TEXTURE_SET, self.textures.set(draw.material.texture.as_ref()), &[]);
        self.bind_set(
            EMISSION_SET,
            self.textures.set(draw.material.emission_texture.as_ref()),
            &[],
        );
        let (instances, count) = (self.upload.offset(&draw.instances), draw.instances.len() as u32);
        let [first_binding, last_binding] =
            [Binding::Positions, Binding::Instances].map(|it| it as u32);
        // SAFETY: see `Recorder`. The mesh has each attribute that the draw's material reads.
        unsafe {
            device.cmd_bind_vertex_buffers(
                commands,
                first_binding,
                &[mesh_buffer; 5],
                &mesh.attributes,
            );
            device.cmd_bind_vertex_buffers(commands, last_binding, &[upload_buffer], &[instances]);
        }
        // SAFETY: see `Recorder`. The buffer holds these indices from this offset on.
        let draw_indexed = |buffer, offset, indices: Range<usize>| unsafe {
            device.cmd_bind_index_buffer(commands, buffer, offset, vk::IndexType::UINT32);
            device.cmd_draw_indexed(
                commands,
                indices.len() as u32,
                count,
                indices.start as u32,
                0,
                0,
            );
        };
        match &draw.elements {
            Elements::Triangles(it) => {
                draw_indexed(mesh_buffer, mesh.triangles, 3 * it.start..3 * it.end)
            }
            Elements::Lines(it) => draw_indexed(mesh_buffer, mesh.lines, 2 * it.start..2 * it.end),
            Elements::Chosen(it) => {
                draw_indexed(upload_buffer, self.upload.offset(it), 0..3 * it.len())
            }
            // SAFETY: see `Recorder`. Points need no indices, since each is one of the mesh's vertices.
            Elements::Points(it) => unsafe {
                device.cmd_draw(commands, it.len() as u32, count, it.start as u32, 0)
            },
        }
        self.resources.pacer.after_draw(commands, draw.primitives());
    }

    /// A volume is made anew for each frame, and is in eye space already.
    fn draw_volume(&self, volume: &Volume) {
        let (device, commands, buffer) = (self.device, self.commands, *self.resources.upload.raw);
        let (points, indices) =
            (self.upload.offset(&volume.points), self.upload.offset(&volume.triangles));
        // SAFETY: see `Recorder`. The upload buffer holds all three.
        unsafe {
            device.cmd_bind_vertex_buffers(
                commands,
                Binding::Positions as u32,
                &[buffer],
                &[points],
            );
            device.cmd_bind_vertex_buffers(
                commands,
                Binding::Instances as u32,
                &[buffer],
                &[UploadLayout::IDENTITY],
            );
            device.cmd_bind_index_buffer(commands, buffer, indices, vk::IndexType::UINT32);
            device.cmd_draw_indexed(commands, 3 * volume.triangles.len() as u32, 1, 0, 0, 0);
        }
    }

    fn draw_rectangles(&self, rectangles: &[Rect]) {
        let (buffer, offset) = (*self.resources.upload.raw, self.upload.offset(rectangles));
        // SAFETY: see `Recorder`. The upload buffer holds one instance for each rectangle.
        unsafe {
            self.device.cmd_bind_vertex_buffers(
                self.commands,
                Binding::Instances as u32,
                &[buffer],
                &[offset],
            );
            self.device.cmd_draw(self.commands, 4, rectangles.len() as u32, 0, 0);
        }
    }

    fn draw_dots(&self, dots: &[Dot]) {
        let (device, commands, binding) = (self.device, self.commands, Binding::Positions as u32);
        let (buffer, offset) = (*self.resources.upload.raw, self.upload.offset(dots));
        // SAFETY: see `Recorder`. The upload buffer holds one vertex for each dot.
        unsafe {
            device.cmd_bind_vertex_buffers(commands, binding, &[buffer], &[offset]);
            device.cmd_draw(commands, dots.len() as u32, 1, 0, 0);
        }
        self.resources.pacer.after_draw(commands, dots.len());
    }

    /// ribbon.vert reads the segments from a uniform buffer, which holds only so many at a time.
    fn draw_ribbons(&self, ribbons: &Ribbons) {
        let (device, commands, buffer) = (self.device, self.commands, *self.resources.upload.raw);
        let indices = self.upload.offset(&RIBBON_INDICES);
        // SAFETY: see `Recorder`. The upload buffer holds the indices of one whole draw.
        unsafe { device.cmd_bind_index_buffer(commands, buffer, indices, vk::IndexType::UINT16) };
        let mut offset = self.upload.offset(&ribbons.segments) as usize;
        for segments in ribbons.segments.chunks(SEGMENTS_PER_DRAW) {
            self.bind_frame_set(offset);
            // SAFETY: see `Recorder`. The set's second binding now starts at these segments.
            unsafe { device.cmd_draw_indexed(commands, 6 * segments.len() as u32, 1, 0, 0, 0) };
            self.resources.pacer.after_draw(commands, 2 * segments.len());
            offset += size_of_val(segments);
        }
    }

    fn bind_pipeline(
        &mut self,
        pass: &Pass,
        draw: Option<&MeshDraw>,
        framebuffer: &Framebuffer,
    ) -> Result<()> {
        let profile = &self.resources.commands.device().profile;
        let key = PipelineKey::new(
            &self.submission.plan.attachments_of(pass),
            pass,
            draw,
            framebuffer,
            profile,
        );
        if self.progress.bound_pipeline.replace(key) != Some(key) {
            let pipeline = self.pipelines.get(&key, &pass.name, *framebuffer.render_pass)?;
            // SAFETY: see `Recorder`. The pipeline was made for a compatible render pass.
            unsafe {
                self.device.cmd_bind_pipeline(
                    self.commands,
                    vk::PipelineBindPoint::GRAPHICS,
                    pipeline,
                )
            };
            if let Some(extension) = &self.resources.commands.device().extended_dynamic_state {
                // SAFETY: see `Recorder`.
                unsafe { lavapipe::shared_pipelines::set_state(extension, self.commands, &key) };
            }
        }
        Ok(())
    }

    /// The first dynamic offset points the set at the current pass's uniform block. The second points it
    /// at the `segments` of ribbons, and is 0 for every other draw.
    fn bind_frame_set(&self, segments: usize) {
        let offsets = [UploadLayout::block_offset(self.progress.pass), segments as u32];
        self.bind_set(FRAME_SET, self.resources.frame_set.raw, &offsets);
    }

    fn bind_set(&self, number: u32, set: vk::DescriptorSet, offsets: &[u32]) {
        let (graphics, layout) =
            (vk::PipelineBindPoint::GRAPHICS, *self.pipelines.layouts.pipeline);
        // SAFETY: see `Recorder`. The set was made with the set layout that has this number.
        unsafe {
            self.device.cmd_bind_descriptor_sets(
                self.commands,
                graphics,
                layout,
                number,
                &[set],
                offsets,
            )
        };
    }
}

/// What `vkCmdClearAttachments` is given for a clear. Vulkan allows no empty rectangle, so that gets nothing.
pub fn clear_attachments(
    clear: &Clear,
    submission: &Submission,
    framebuffer: &Framebuffer,
) -> Vec<vk::ClearAttachment> {
    use vk::ImageAspectFlags as Aspect;
    if clear.area.is_empty() {
        return Vec::new();
    }
    let depth_stencil = vk::ClearDepthStencilValue {
        depth: clear.depth.unwrap_or(0.0),
        stencil: clear.stencil.unwrap_or(0).into(),
    };
    let color = submission.color.and(clear.color);
    let clears_g_buffer = submission.g_buffer.is_some() && clear.removes_surfaces();
    // Each has its aspect, the number of its colour attachment if it is one, and its value.
    let values = [
        color.map(|color| (Aspect::COLOR, 0, clear_color(color, framebuffer))),
        clears_g_buffer.then_some((Aspect::COLOR, 1, NO_SURFACE)),
        clear.depth.map(|_| (Aspect::DEPTH, 0, vk::ClearValue { depth_stencil })),
        clear.stencil.map(|_| (Aspect::STENCIL, 0, vk::ClearValue { depth_stencil })),
    ];
    let attachment = |(aspect_mask, color_attachment, clear_value)| vk::ClearAttachment {
        aspect_mask,
        color_attachment,
        clear_value,
    };
    values.into_iter().flatten().map(attachment).collect()
}

/// A clear value is linear. The device encodes it as it does a fragment's colour.
fn clear_color(linear: Vec4, framebuffer: &Framebuffer) -> vk::ClearValue {
    let color = if framebuffer.unorm_view { lavapipe::srgb::encoded(linear) } else { linear };
    vk::ClearValue { color: vk::ClearColorValue { float32: color.to_array() } }
}
