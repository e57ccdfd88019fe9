//! A plan, turned into commands. Nothing here knows what the passes are for.

use anyhow::Result;
use ash::vk;
use glam::Vec4;

use super::Feature;
use super::commands::Commands;
use super::descriptors::{FRAME_SET, SNAPSHOT_SET, TEXTURE_SET};
use super::interface::Binding;
use super::memory::extent;
use super::meshes::Meshes;
use super::pacing::Pacer;
use super::pipeline::Pipelines;
use super::pipeline_key::PipelineKey;
use super::stream::{RIBBON_INDICES, SEGMENTS_PER_DRAW, Stream};
use super::target::Target;
use super::textures::Textures;
use super::transfer::Copier;
use crate::geometry::Rect;
use crate::plan::{Draws, Elements, MeshDraw, Pass, Plan, Ribbons, Volume};
use crate::scene::Rgba;

/// One command buffer that is recording, and all that its commands refer to. Every `unsafe` block
/// here relies on that: these stay alive until the slot's fence has signalled.
pub struct Recorder<'a> {
    pub device: &'a ash::Device,
    pub commands: &'a Commands,
    pub plan: &'a Plan,
    pub target: &'a Target,
    pub pipelines: &'a mut Pipelines,
    pub meshes: &'a Meshes,
    pub textures: &'a Textures,
    pub stream: &'a Stream<'a>,
    pub stream_buffer: vk::Buffer,
    pub frame_set: vk::DescriptorSet,
    /// One query for each pass with a tally, in order.
    pub queries: vk::QueryPool,
    pub pacer: Option<&'a Pacer>,
    /// The pipeline that is bound.
    pub bound: Option<PipelineKey>,
    /// Whether the current render pass takes colours that are already sRGB.
    pub encoded: bool,
}

impl Recorder<'_> {
    pub fn record(&mut self, copier: &mut Copier) -> Result<()> {
        let (plan, device, commands) = (self.plan, self.commands.device(), self.commands.raw);
        let depth_stencil =
            vk::ClearDepthStencilValue { depth: plan.mapping.far_depth(), stencil: 0 };
        self.bind_set(TEXTURE_SET, self.textures.set(None), &[]);

        let mut next_query = 0;
        for (number, run) in plan.render_passes().into_iter().enumerate() {
            if let Some(first) = plan.passes.get(run.passes.start).filter(|_| number > 0) {
                first.before.iter().for_each(|transfer| copier.transfer(transfer));
            }
            self.encoded = run.ops.encoded;
            let clear_values =
                [vk::ClearValue { depth_stencil }, self.clear_color(plan.background)];
            let (framebuffer, render_pass) = self.target.render_pass(run.ops);
            let begin = vk::RenderPassBeginInfo::default()
                .render_pass(render_pass)
                .framebuffer(framebuffer)
                .render_area(rect(plan.render_area))
                .clear_values(&clear_values);
            // SAFETY: see `Recorder`. The framebuffer was made for this render pass.
            unsafe {
                self.device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE)
            };
            for (index, pass) in run.passes.clone().zip(&plan.passes[run.passes]) {
                let query = pass.tally.map(|_| next_query);
                next_query += u32::from(query.is_some());
                device.labelled(commands, &pass.name, || {
                    self.pass(index, pass, render_pass, query)
                })?;
            }
            // SAFETY: it ends the render pass that began above.
            unsafe { self.device.cmd_end_render_pass(commands) };
        }
        Ok(())
    }

    fn pass(
        &mut self,
        index: usize,
        pass: &Pass,
        render_pass: vk::RenderPass,
        query: Option<u32>,
    ) -> Result<()> {
        let commands = self.commands.raw;
        if !pass.scissor.is_empty() {
            self.clear(pass);
        }
        if let Some(query) = query {
            let precise = self.commands.device().adapter.has(Feature::OcclusionQueryPrecise);
            let flags = if precise {
                vk::QueryControlFlags::PRECISE
            } else {
                vk::QueryControlFlags::empty()
            };
            // SAFETY: see `Recorder`. The slot has reset the query.
            unsafe { self.device.cmd_begin_query(commands, self.queries, query, flags) };
        }
        if !pass.scissor.is_empty() && !pass.draws.is_empty() {
            self.set_dynamic_state(pass);
            self.draw(index, pass, render_pass)?;
        }
        if let Some(query) = query {
            // SAFETY: it ends the query that began above.
            unsafe { self.device.cmd_end_query(commands, self.queries, query) };
        }
        Ok(())
    }

    /// A clear ignores the scissor state and the write masks, and takes a rectangle of its own.
    fn clear(&self, pass: &Pass) {
        let depth_stencil = vk::ClearDepthStencilValue {
            depth: pass.clear.depth.unwrap_or(0.0),
            stencil: pass.clear.stencil.unwrap_or(0).into(),
        };
        let color = self.plan.color.and(pass.clear.color);
        let clears = [
            color.map(|color| (vk::ImageAspectFlags::COLOR, self.clear_color(color))),
            pass.clear
                .depth
                .map(|_| (vk::ImageAspectFlags::DEPTH, vk::ClearValue { depth_stencil })),
            pass.clear
                .stencil
                .map(|_| (vk::ImageAspectFlags::STENCIL, vk::ClearValue { depth_stencil })),
        ];
        for (aspect_mask, clear_value) in clears.into_iter().flatten() {
            let attachment = vk::ClearAttachment { aspect_mask, color_attachment: 0, clear_value };
            let area =
                vk::ClearRect { rect: rect(pass.scissor), base_array_layer: 0, layer_count: 1 };
            // SAFETY: see `Recorder`. The scissor lies inside the render area.
            unsafe { self.device.cmd_clear_attachments(self.commands.raw, &[attachment], &[area]) };
        }
    }

    fn clear_color(&self, linear: Vec4) -> vk::ClearValue {
        let encoded = Rgba::from_linear(linear).0.map(|byte| f32::from(byte) / 255.0);
        let float32 = if self.encoded { encoded } else { linear.to_array() };
        vk::ClearValue { color: vk::ClearColorValue { float32 } }
    }

    fn set_dynamic_state(&self, pass: &Pass) {
        let (device, commands, size) =
            (self.device, self.commands.raw, self.plan.size.extent().as_vec2());
        let ([mut min_depth, mut max_depth], mut bias) = (pass.depth.range, pass.depth.bias);
        if self.plan.mapping.needs_shader() && !matches!(pass.draws, Draws::Backdrop(_)) {
            // `own_depth` in surface.frag does the rest. A w-buffer's projection runs backward.
            bias = if self.plan.mapping.is_w_buffer() { -bias } else { bias };
            (min_depth, max_depth, bias.constant) = (0.0, 1.0, 0.0);
        }
        let viewport =
            vk::Viewport { x: 0.0, y: 0.0, width: size.x, height: size.y, min_depth, max_depth };
        let faces = [vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK];
        // SAFETY: see `Recorder`. Every pipeline declares these states dynamic.
        unsafe {
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[rect(pass.scissor)]);
            device.cmd_set_depth_bias(commands, bias.constant, bias.clamp, bias.slope);
            for (face, stencil) in faces.into_iter().zip(pass.stencil_faces()) {
                device.cmd_set_stencil_reference(commands, face, stencil.reference.into());
                device.cmd_set_stencil_compare_mask(commands, face, stencil.compare_mask.into());
                device.cmd_set_stencil_write_mask(commands, face, stencil.write_mask.into());
            }
        }
    }

    fn draw(&mut self, index: usize, pass: &Pass, render_pass: vk::RenderPass) -> Result<()> {
        self.bind_frame_data(index, 0);
        let reads_depth = pass.peel || matches!(pass.draws, Draws::Ribbons(_));
        if let Some((set, _)) = self.target.snapshot_set.as_ref().filter(|_| reads_depth) {
            self.bind_set(SNAPSHOT_SET, set.raw, &[]);
        }
        if !matches!(pass.draws, Draws::Meshes(_)) {
            self.bind_pipeline(pass, None, render_pass)?;
        }
        match &pass.draws {
            Draws::Meshes(draws) => {
                for draw in draws.iter().filter(|draw| draw.primitives() > 0) {
                    self.bind_pipeline(pass, Some(draw), render_pass)?;
                    self.draw_mesh(draw);
                }
            }
            // SAFETY: see `Recorder`. The shader makes its three vertices from their indices.
            Draws::Backdrop(_) => unsafe { self.device.cmd_draw(self.commands.raw, 3, 1, 0, 0) },
            Draws::Ribbons(ribbons) => self.draw_ribbons(index, ribbons),
            Draws::Volume(volume) => self.draw_volume(volume),
        }
        Ok(())
    }

    fn draw_mesh(&self, draw: &MeshDraw) {
        let (device, commands, mesh) =
            (self.device, self.commands.raw, self.meshes.get(&draw.mesh));
        if let Some(texture) = &draw.look.texture {
            self.bind_set(TEXTURE_SET, self.textures.set(Some(texture)), &[]);
        }
        let (indices, offset, first, count) = match &draw.elements {
            Elements::Triangles(range) => {
                (*mesh.buffer.raw, mesh.triangles, 3 * range.start, 3 * range.len())
            }
            Elements::Lines(range) => {
                (*mesh.buffer.raw, mesh.lines, 2 * range.start, 2 * range.len())
            }
            Elements::Chosen(triangles) => {
                (self.stream_buffer, self.stream.offset(triangles), 0, 3 * triangles.len())
            }
        };
        let placements = self.stream.offset(&draw.placements);
        // SAFETY: see `Recorder`. A mesh's indices are in range, and it has the streams that its look uses.
        unsafe {
            device.cmd_bind_vertex_buffers(
                commands,
                Binding::Positions as u32,
                &[*mesh.buffer.raw; 4],
                &mesh.attributes,
            );
            device.cmd_bind_vertex_buffers(
                commands,
                Binding::Placements as u32,
                &[self.stream_buffer],
                &[placements],
            );
            device.cmd_bind_index_buffer(commands, indices, offset, vk::IndexType::UINT32);
        }
        // A GPU takes it in one draw. For a CPU, one instance is cut into runs of whole primitives.
        let instances = draw.placements.len();
        let run = if self.pacer.is_some() && instances == 1 { 3 * Pacer::TRIANGLES } else { count };
        for start in (0..count).step_by(run) {
            let count = run.min(count - start);
            // SAFETY: see `Recorder`. The run lies within the indices that are bound.
            unsafe {
                device.cmd_draw_indexed(
                    commands,
                    count as u32,
                    instances as u32,
                    (first + start) as u32,
                    0,
                    0,
                )
            };
            self.pacer.inspect(|pacer| pacer.after_draw(commands, instances * count / 3));
        }
    }

    fn draw_volume(&self, volume: &Volume) {
        let (device, commands, buffer) = (self.device, self.commands.raw, self.stream_buffer);
        // SAFETY: see `Recorder`. The volume's indices are those of its points.
        unsafe {
            device.cmd_bind_vertex_buffers(
                commands,
                Binding::Positions as u32,
                &[buffer],
                &[self.stream.offset(&volume.points)],
            );
            device.cmd_bind_vertex_buffers(
                commands,
                Binding::Placements as u32,
                &[buffer],
                &[Stream::IDENTITY],
            );
            device.cmd_bind_index_buffer(
                commands,
                buffer,
                self.stream.offset(&volume.triangles),
                vk::IndexType::UINT32,
            );
            device.cmd_draw_indexed(commands, 3 * volume.triangles.len() as u32, 1, 0, 0, 0);
        }
    }

    fn draw_ribbons(&self, index: usize, ribbons: &Ribbons) {
        let (device, commands) = (self.device, self.commands.raw);
        let (start, indices) =
            (self.stream.offset(&ribbons.segments), self.stream.offset(&RIBBON_INDICES));
        // SAFETY: see `Recorder`. The stream holds the indices of one whole draw.
        unsafe {
            device.cmd_bind_index_buffer(
                commands,
                self.stream_buffer,
                indices,
                vk::IndexType::UINT16,
            )
        };
        for (number, segments) in ribbons.segments.chunks(SEGMENTS_PER_DRAW).enumerate() {
            self.bind_frame_data(index, start as usize + number * Stream::SEGMENT_RANGE);
            // SAFETY: see `Recorder`. The second binding now starts at these segments.
            unsafe { device.cmd_draw_indexed(commands, 6 * segments.len() as u32, 1, 0, 0, 0) };
            self.pacer.inspect(|pacer| pacer.after_draw(commands, 2 * segments.len()));
        }
    }

    fn bind_pipeline(
        &mut self,
        pass: &Pass,
        draw: Option<&MeshDraw>,
        render_pass: vk::RenderPass,
    ) -> Result<()> {
        let key = PipelineKey::new(self.plan, pass, draw, self.encoded);
        if self.bound.replace(key) != Some(key) {
            let pipeline = self.pipelines.get(&key, &pass.name, render_pass)?;
            // SAFETY: see `Recorder`. The pipeline was made for a compatible render pass.
            unsafe {
                self.device.cmd_bind_pipeline(
                    self.commands.raw,
                    vk::PipelineBindPoint::GRAPHICS,
                    pipeline,
                )
            };
        }
        Ok(())
    }

    fn bind_frame_data(&self, pass: usize, segments: usize) {
        self.bind_set(FRAME_SET, self.frame_set, &[Stream::block_offset(pass), segments as u32]);
    }

    fn bind_set(&self, number: u32, set: vk::DescriptorSet, offsets: &[u32]) {
        let (graphics, layout) =
            (vk::PipelineBindPoint::GRAPHICS, *self.pipelines.layouts.pipeline);
        // SAFETY: see `Recorder`. The set was made with the layout's own set layout.
        unsafe {
            self.device.cmd_bind_descriptor_sets(
                self.commands.raw,
                graphics,
                layout,
                number,
                &[set],
                offsets,
            )
        };
    }
}

pub fn rect(rect: Rect) -> vk::Rect2D {
    vk::Rect2D {
        offset: vk::Offset2D { x: rect.left as i32, y: rect.top as i32 },
        extent: extent(rect.size()),
    }
}
