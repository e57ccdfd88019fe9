//! Depth and stencil in one file of explicit Vulkan, to read from top to bottom and to take away.
//!
//!     cargo run --example standalone
//!
//! It draws a depth-only box, a box inside a stencil mask, a decal and a planar shadow, and writes `standalone.png`.
//! It uses nothing of zstencil. In a project of your own, `cargo add ash glam gpu-allocator png`, and
//! `cargo add naga --features glsl-in,spv-out` to compile the two shaders.

#![allow(
    unsafe_code,
    clippy::undocumented_unsafe_blocks,
    reason = "`draw` says once why its calls are sound"
)]

use std::error::Error;

use ash::vk::{self, CompareOp, StencilOp};
use glam::{Mat4, Vec3, Vec4, vec3, vec4};
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{
    AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SIZE: vk::Extent2D = vk::Extent2D { width: 960, height: 540 };
/// With an sRGB format, shaders, clear values and blending are all in linear light.
const COLOR_FORMAT: vk::Format = vk::Format::R8G8B8A8_SRGB;
const TO_LIGHT: Vec3 = vec3(-0.48, 0.8, 0.36);

/// Every object is a unit cube, whose 36 vertices come from their indices, so there is no vertex buffer.
const VERTEX_SHADER: &str = "#version 450
    layout(push_constant) uniform Draw { mat4 clip_from_model; vec4 color; vec4 to_light; };
    layout(location = 0) out vec4 shaded;

    void main() {
        // Faces 0 to 5 look along +y, -y, +z, -z, +x and -x. Each is two triangles, counter-clockwise from outside.
        int face = int(gl_VertexIndex) / 6, corner = int(gl_VertexIndex) % 6;
        vec3 axis = face < 2 ? vec3(0, 1, 0) : face < 4 ? vec3(0, 0, 1) : vec3(1, 0, 0);
        vec3 normal = face % 2 == 0 ? axis : -axis, across = axis.zxy, up = cross(normal, across);
        float u = corner == 1 || corner == 2 || corner == 4 ? 1.0 : -1.0;
        float v = corner == 2 || corner == 4 || corner == 5 ? 1.0 : -1.0;
        gl_Position = clip_from_model * vec4(0.5 * (normal + u * across + v * up), 1.0);
        float light = 0.2 + 0.1 * normal.y + 0.8 * max(dot(normal, to_light.xyz), 0.0);
        shaded = vec4(color.rgb * light, color.a);
    }";

const FRAGMENT_SHADER: &str = "#version 450
    layout(location = 0) in vec4 shaded;
    layout(location = 0) out vec4 pixel;

    void main() { pixel = shaded; }";

/// The number of vertices that draw a whole cube, and that draw its top face alone.
const CUBE: u32 = 36;
const TOP: u32 = 6;

/// The two stencil bits that the passes use.
const IN_KEY: u32 = 0b01;
const ON_FLOOR: u32 = 0b10;

/// One pipeline state, and one draw.
#[derive(Clone, Copy)]
struct Pass {
    world_from_model: Mat4,
    vertices: u32,
    /// Linear, with alpha. `None` writes no colour.
    color: Option<Vec4>,
    /// Whether it tests and writes depth.
    depth: bool,
    stencil: vk::StencilOpState,
}

/// The frame. This is all there is to the four techniques; the rest of the file gives it to Vulkan.
fn passes() -> [Pass; 7] {
    let place = |center, size| Mat4::from_translation(center) * Mat4::from_scale(size);
    let solid = |center, size, color: Vec3| Pass {
        world_from_model: place(center, size),
        vertices: CUBE,
        color: Some(color.extend(1.0)),
        depth: true,
        stencil: vk::StencilOpState { compare_op: CompareOp::ALWAYS, ..Default::default() },
    };
    // The test is `reference & compare_mask  compare_op  stored & compare_mask`. Where the stencil test and the
    // depth test both pass, `pass_op` changes the bits of `write_mask`. The other two operations stay KEEP.
    let stencil = |bit, compare_op, pass_op| vk::StencilOpState {
        compare_op,
        pass_op,
        reference: bit,
        compare_mask: bit,
        write_mask: bit,
        ..Default::default()
    };
    let set = |bit| stencil(bit, CompareOp::ALWAYS, StencilOp::REPLACE);
    let where_set = |bit| stencil(bit, CompareOp::EQUAL, StencilOp::KEEP);

    let red = solid(vec3(-0.2, 0.9, 0.0), vec3(1.0, 1.0, 1.0), vec3(0.8, 0.1, 0.07));
    let ghost = solid(vec3(-1.5, 0.4, 1.1), vec3(0.8, 0.8, 0.8), Vec3::ZERO);
    let key = solid(vec3(1.7, 0.8, 0.6), vec3(0.5, 0.9, 0.5), Vec3::ZERO);
    let blue = solid(vec3(1.6, 0.7, 0.0), vec3(1.4, 0.5, 0.8), vec3(0.05, 0.3, 0.8));
    let flat = |center, size, color| Pass { vertices: TOP, ..solid(center, size, color) };
    let floor = flat(Vec3::ZERO, vec3(5.6, 0.0, 3.6), vec3(0.4, 0.45, 0.55));
    let decal = flat(vec3(0.3, 0.0, 0.4), vec3(1.6, 0.0, 2.0), vec3(0.9, 0.6, 0.06));
    // This slides each point along the light until its y is 0, which lays it on the floor.
    let along_light = vec4(-TO_LIGHT.x / TO_LIGHT.y, 0.0, -TO_LIGHT.z / TO_LIGHT.y, 0.0);
    let flatten = Mat4::from_cols(Vec4::X, along_light, Vec4::Z, Vec4::W);
    [
        // Depth only: this box hides whatever is drawn behind it later, and leaves the background.
        Pass { color: None, ..ghost },
        red,
        // A stencil mask: the key sets a bit and draws nothing, and the blue box exists only where that bit is set.
        Pass { color: None, depth: false, stencil: set(IN_KEY), ..key },
        Pass { stencil: where_set(IN_KEY), ..blue },
        // The floor comes after all that may hide it, so it marks just the pixels where it is visible.
        Pass { stencil: set(ON_FLOOR), ..floor },
        // A decal would z-fight with the floor, so the mark takes the place of its depth test.
        Pass { depth: false, stencil: where_set(ON_FLOOR), ..decal },
        // A planar shadow: the red box again, flattened and blended. A fragment that darkens a pixel takes its mark
        // away, so faces that overlap darken it once.
        Pass {
            world_from_model: flatten * red.world_from_model,
            color: Some(vec4(0.0, 0.0, 0.0, 0.6)),
            depth: false,
            stencil: stencil(ON_FLOOR, CompareOp::EQUAL, StencilOp::ZERO),
            ..red
        },
    ]
}

/// Vulkan's clip space has y downward, and depth from 0 at the near plane to 1 at the far plane.
fn clip_from_world() -> Mat4 {
    let (near, far, focal) = (1.0, 20.0, 1.0 / 15_f32.to_radians().tan());
    let clip_from_eye = Mat4::from_cols(
        vec4(focal * SIZE.height as f32 / SIZE.width as f32, 0.0, 0.0, 0.0),
        vec4(0.0, -focal, 0.0, 0.0),
        vec4(0.0, 0.0, far / (near - far), -1.0),
        vec4(0.0, 0.0, near * far / (near - far), 0.0),
    );
    let (eye, target) = (vec3(2.0, 4.0, 7.0), vec3(0.0, 0.2, 0.0));
    let back = (eye - target).normalize();
    let right = Vec3::Y.cross(back).normalize();
    let world_from_eye = Mat4::from_cols(
        right.extend(0.0),
        back.cross(right).extend(0.0),
        back.extend(0.0),
        eye.extend(1.0),
    );
    clip_from_eye * world_from_eye.inverse()
}

/// Draws the frame, and returns its pixels. An error ends the program, which frees whatever was made by then.
///
/// Its calls are sound because each object is made before its first use, and destroyed after the queue is idle.
fn draw() -> Result<Vec<u8>> {
    unsafe {
        // 1. The instance. The validation layer prints every mistake, so take it if it is installed.
        let entry = ash::Entry::load()?;
        let validation = c"VK_LAYER_KHRONOS_validation";
        let installed = entry.enumerate_instance_layer_properties()?;
        let validates = installed.iter().any(|layer| layer.layer_name_as_c_str() == Ok(validation));
        println!("The validation layer is {}.", if validates { "on" } else { "not installed" });
        let layers = Vec::from_iter(validates.then_some(validation.as_ptr()));
        let instance = entry.create_instance(
            &vk::InstanceCreateInfo::default().enabled_layer_names(&layers),
            None,
        )?;

        // 2. A device, with one queue that can draw.
        let graphics_family = |physical| {
            let families = instance.get_physical_device_queue_family_properties(physical);
            let index =
                families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::GRAPHICS))?;
            Some((physical, index as u32))
        };
        let found = instance.enumerate_physical_devices()?.into_iter().find_map(graphics_family);
        let (physical, family) = found.ok_or("no Vulkan device can draw")?;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let device = instance.create_device(
            physical,
            &vk::DeviceCreateInfo::default().queue_create_infos(&queues),
            None,
        )?;
        let queue = device.get_device_queue(family, 0);

        // 3. The depth and stencil format. Vulkan promises one of these two, but not which.
        let can_be_attached = |&format: &vk::Format| {
            let features = instance
                .get_physical_device_format_properties(physical, format)
                .optimal_tiling_features;
            features.contains(vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT)
        };
        let formats = [vk::Format::D32_SFLOAT_S8_UINT, vk::Format::D24_UNORM_S8_UINT];
        let depth_format =
            formats.into_iter().find(can_be_attached).ok_or("there is no stencil format")?;

        // 4. The two attachments. Each is an image, the memory that is bound to it, and a view of it.
        let mut allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: device.clone(),
            physical_device: physical,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: Default::default(),
        })?;
        let mut allocate = |requirements, location, linear| {
            let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
            allocator.allocate(&AllocationCreateDesc {
                name: "",
                requirements,
                location,
                linear,
                allocation_scheme,
            })
        };
        let mut attachment = |format, usage, aspect_mask| -> Result<_> {
            let info = vk::ImageCreateInfo::default()
                .image_type(vk::ImageType::TYPE_2D)
                .format(format)
                .extent(SIZE.into())
                .mip_levels(1)
                .array_layers(1)
                .samples(vk::SampleCountFlags::TYPE_1)
                .tiling(vk::ImageTiling::OPTIMAL)
                .usage(usage);
            let image = device.create_image(&info, None)?;
            let memory = allocate(
                device.get_image_memory_requirements(image),
                MemoryLocation::GpuOnly,
                false,
            )?;
            device.bind_image_memory(image, memory.memory(), memory.offset())?;
            let whole = vk::ImageSubresourceRange {
                aspect_mask,
                level_count: 1,
                layer_count: 1,
                ..Default::default()
            };
            let info = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(whole);
            Ok((image, memory, device.create_image_view(&info, None)?))
        };
        let (color_image, color_memory, color_view) = attachment(
            COLOR_FORMAT,
            vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC,
            vk::ImageAspectFlags::COLOR,
        )?;
        let (depth_image, depth_memory, depth_view) = attachment(
            depth_format,
            vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
            vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL,
        )?;

        // 5. A buffer that the host can read, for the finished picture.
        let bytes = 4 * SIZE.width * SIZE.height;
        let info = vk::BufferCreateInfo::default()
            .size(bytes.into())
            .usage(vk::BufferUsageFlags::TRANSFER_DST);
        let buffer = device.create_buffer(&info, None)?;
        let buffer_memory = allocate(
            device.get_buffer_memory_requirements(buffer),
            MemoryLocation::GpuToCpu,
            true,
        )?;
        device.bind_buffer_memory(buffer, buffer_memory.memory(), buffer_memory.offset())?;

        // 6. The render pass says what happens to each attachment at either end. Stencil shares an image with depth,
        // but has operations of its own. Only colour is needed afterwards, so only colour is stored.
        let attachments = [
            vk::AttachmentDescription::default()
                .format(COLOR_FORMAT)
                .samples(vk::SampleCountFlags::TYPE_1)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .store_op(vk::AttachmentStoreOp::STORE)
                .initial_layout(vk::ImageLayout::UNDEFINED)
                .final_layout(vk::ImageLayout::TRANSFER_SRC_OPTIMAL),
            vk::AttachmentDescription::default()
                .format(depth_format)
                .samples(vk::SampleCountFlags::TYPE_1)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .store_op(vk::AttachmentStoreOp::DONT_CARE)
                .stencil_load_op(vk::AttachmentLoadOp::CLEAR)
                .stencil_store_op(vk::AttachmentStoreOp::DONT_CARE)
                .initial_layout(vk::ImageLayout::UNDEFINED)
                .final_layout(vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL),
        ];
        let color = [vk::AttachmentReference {
            attachment: 0,
            layout: vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
        }];
        let depth = vk::AttachmentReference {
            attachment: 1,
            layout: vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        };
        let subpasses = [vk::SubpassDescription::default()
            .color_attachments(&color)
            .depth_stencil_attachment(&depth)];
        // The copy that reads the picture waits for the draws that write it. A program that draws a second frame to
        // these images also needs a dependency that leads in, so that clearing waits for the first.
        let dependencies = [vk::SubpassDependency::default()
            .src_subpass(0)
            .src_stage_mask(vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT)
            .src_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE)
            .dst_subpass(vk::SUBPASS_EXTERNAL)
            .dst_stage_mask(vk::PipelineStageFlags::TRANSFER)
            .dst_access_mask(vk::AccessFlags::TRANSFER_READ)];
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses)
            .dependencies(&dependencies);
        let render_pass = device.create_render_pass(&info, None)?;
        let views = [color_view, depth_view];
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(render_pass)
            .attachments(&views)
            .width(SIZE.width)
            .height(SIZE.height)
            .layers(1);
        let framebuffer = device.create_framebuffer(&info, None)?;

        // 7. The shaders, and a pipeline for each pass. A pipeline fixes the depth test, the stencil test and blending.
        let module = |stage, glsl| -> Result<_> {
            Ok(device.create_shader_module(
                &vk::ShaderModuleCreateInfo::default().code(&compile(stage, glsl)?),
                None,
            )?)
        };
        let vertex = module(naga::ShaderStage::Vertex, VERTEX_SHADER)?;
        let fragment = module(naga::ShaderStage::Fragment, FRAGMENT_SHADER)?;
        let stages =
            [(vk::ShaderStageFlags::VERTEX, vertex), (vk::ShaderStageFlags::FRAGMENT, fragment)]
                .map(|(stage, module)| {
                    vk::PipelineShaderStageCreateInfo::default()
                        .stage(stage)
                        .module(module)
                        .name(c"main")
                });
        let push_constants = [vk::PushConstantRange {
            stage_flags: vk::ShaderStageFlags::VERTEX,
            offset: 0,
            size: 96,
        }];
        let layout = device.create_pipeline_layout(
            &vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&push_constants),
            None,
        )?;

        let (width, height) = (SIZE.width as f32, SIZE.height as f32);
        let viewports =
            [vk::Viewport { x: 0.0, y: 0.0, width, height, min_depth: 0.0, max_depth: 1.0 }];
        let scissors = [SIZE.into()];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let no_vertex_buffers = vk::PipelineVertexInputStateCreateInfo::default();
        let triangles = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .cull_mode(vk::CullModeFlags::BACK)
            .front_face(vk::FrontFace::COUNTER_CLOCKWISE)
            .line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let (passes, mut pipelines) = (passes(), Vec::new());
        for pass in passes {
            let depth_stencil = vk::PipelineDepthStencilStateCreateInfo::default()
                .depth_test_enable(pass.depth)
                .depth_write_enable(pass.depth)
                .depth_compare_op(CompareOp::LESS)
                .stencil_test_enable(true)
                .front(pass.stencil)
                .back(pass.stencil);
            let written = if pass.color.is_some() {
                vk::ColorComponentFlags::RGBA
            } else {
                Default::default()
            };
            let blending = [vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(written)
                .blend_enable(pass.color.is_some_and(|color| color.w < 1.0))
                .src_color_blend_factor(vk::BlendFactor::SRC_ALPHA)
                .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
                .dst_alpha_blend_factor(vk::BlendFactor::ONE)];
            let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blending);
            let info = vk::GraphicsPipelineCreateInfo::default()
                .stages(&stages)
                .vertex_input_state(&no_vertex_buffers)
                .input_assembly_state(&triangles)
                .viewport_state(&viewport)
                .rasterization_state(&rasterization)
                .multisample_state(&multisample)
                .depth_stencil_state(&depth_stencil)
                .color_blend_state(&blend)
                .layout(layout)
                .render_pass(render_pass);
            pipelines.extend(
                device
                    .create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
                    .map_err(|(_, error)| error)?,
            );
        }

        // 8. Record. The clear values go with the attachments, in order. Depth 1 is the far plane, to suit LESS.
        let pool = device.create_command_pool(
            &vk::CommandPoolCreateInfo::default().queue_family_index(family),
            None,
        )?;
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info)?[0];
        device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
        let clear_values = [
            vk::ClearValue { color: vk::ClearColorValue { float32: [0.015, 0.02, 0.04, 1.0] } },
            vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } },
        ];
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(render_pass)
            .framebuffer(framebuffer)
            .render_area(SIZE.into())
            .clear_values(&clear_values);
        device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE);
        for (pass, &pipeline) in passes.iter().zip(&pipelines) {
            let matrix = clip_from_world() * pass.world_from_model;
            let block = [
                matrix.x_axis,
                matrix.y_axis,
                matrix.z_axis,
                matrix.w_axis,
                pass.color.unwrap_or_default(),
                TO_LIGHT.extend(0.0),
            ];
            let block = block.map(|vector| vector.to_array().map(f32::to_ne_bytes));
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            device.cmd_push_constants(
                commands,
                layout,
                vk::ShaderStageFlags::VERTEX,
                0,
                block.as_flattened().as_flattened(),
            );
            device.cmd_draw(commands, pass.vertices, 1, 0, 0);
        }
        device.cmd_end_render_pass(commands);

        // 9. Copy the picture to the buffer. The barrier makes what the copy writes visible to the host.
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let region =
            vk::BufferImageCopy::default().image_subresource(layers).image_extent(SIZE.into());
        device.cmd_copy_image_to_buffer(
            commands,
            color_image,
            vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
            buffer,
            &[region],
        );
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (from, to) = (vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::HOST);
        device.cmd_pipeline_barrier(
            commands,
            from,
            to,
            vk::DependencyFlags::empty(),
            &[barrier],
            &[],
            &[],
        );
        device.end_command_buffer(commands)?;

        // 10. Submit, wait and read.
        device.queue_submit(
            queue,
            &[vk::SubmitInfo::default().command_buffers(&[commands])],
            vk::Fence::null(),
        )?;
        device.queue_wait_idle(queue)?;
        let pixels = buffer_memory.mapped_slice().ok_or("the buffer is not mapped")?
            [..bytes as usize]
            .to_vec();

        // 11. Destroy everything, each object before what it was made from.
        device.destroy_command_pool(pool, None);
        pipelines.into_iter().for_each(|pipeline| device.destroy_pipeline(pipeline, None));
        device.destroy_pipeline_layout(layout, None);
        [vertex, fragment]
            .into_iter()
            .for_each(|module| device.destroy_shader_module(module, None));
        device.destroy_framebuffer(framebuffer, None);
        device.destroy_render_pass(render_pass, None);
        views.into_iter().for_each(|view| device.destroy_image_view(view, None));
        [color_image, depth_image].into_iter().for_each(|image| device.destroy_image(image, None));
        device.destroy_buffer(buffer, None);
        [color_memory, depth_memory, buffer_memory]
            .into_iter()
            .try_for_each(|memory| allocator.free(memory))?;
        drop(allocator);
        device.destroy_device(None);
        instance.destroy_instance(None);
        Ok(pixels)
    }
}

/// GLSL to SPIR-V. A larger program does this when it is built, with `glslc` or shaderc.
fn compile(stage: naga::ShaderStage, glsl: &str) -> Result<Vec<u32>> {
    use naga::{back::spv, front::glsl::Frontend, valid};
    let module = Frontend::default().parse(&stage.into(), glsl)?;
    let info = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all())
        .validate(&module)?;
    // By default naga would flip y, which our projection has already done.
    let options = spv::Options { flags: spv::WriterFlags::empty(), ..Default::default() };
    Ok(spv::write_vec(&module, &info, &options, None)?)
}

/// Writes `standalone.png` to the current folder.
pub fn main() -> Result<()> {
    let pixels = draw()?;
    let mut encoder =
        png::Encoder::new(std::fs::File::create("standalone.png")?, SIZE.width, SIZE.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&pixels)?;
    println!("Wrote standalone.png.");
    Ok(())
}
