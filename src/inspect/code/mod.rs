//! One pass as code to take away: a function that makes its pipeline, and one that records its commands.
//! Every value is read from the struct that Vulkan is given.

mod syntax;

use ash::vk;

use crate::error::{Result, ensure};
use crate::gpu::{Cleared, DYNAMIC_STATE, DynamicState, FixedFunction, Given, Submission};
use crate::plan::{Pass, Plan};
use crate::renderer::Renderer;
use syntax::{Value, command};

/// What [`code`] is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// With the crate ash.
    Rust,
    /// C99, with `vulkan/vulkan.h`.
    C,
}

/// The create-infos and the commands of the pass with this index in [`Plan::passes`], as a file that compiles.
pub fn code(
    renderer: &mut Renderer,
    plan: &Plan,
    index: usize,
    language: Language,
) -> Result<String> {
    let all = renderer.gpu.given(&Submission::picture(plan.clone()))?;
    ensure!(index < all.len(), BadInput, "the plan has only {} passes", all.len());
    let (given, pass) = (&all[index], plan.passes()[index]);

    let mut text = heading(index, pass);
    text += match language {
        Language::Rust => "\nuse ash::vk;\n",
        Language::C => "\n#include <vulkan/vulkan.h>\n",
    };
    // Draws may need several pipelines, but those that differ in their shaders alone read the same here.
    let mut pipelines = Vec::new();
    for create_infos in given.pipelines.iter().map(create_infos) {
        if !pipelines.contains(&create_infos) {
            pipelines.push(create_infos);
        }
    }
    for (number, create_infos) in (1..).zip(&pipelines) {
        let suffix = if pipelines.len() > 1 { format!("_{number}") } else { String::new() };
        text += &create_pipeline(&suffix, create_infos, language);
    }
    Ok(text + &record(given, language))
}

/// Names come from users' files. Quoted and escaped, they cannot end the comment.
fn heading(index: usize, pass: &Pass) -> String {
    let mut text = format!("// Pass {}, {:?}\n// {:?}\n", index + 1, pass.name, pass.purpose);
    let shader_work = [
        (pass.is_empty(), "It draws nothing in this frame, so it has no pipeline."),
        (pass.clip_plane.is_some(), "Its vertex shader also writes gl_ClipDistance."),
        (
            pass.reads_snapshot(),
            "Its shaders also read a copy of the depth and stencil attachment.",
        ),
        (pass.reads_shadow_map(), "Its fragment shader also samples the shadow map."),
    ];
    for (_, note) in shader_work.iter().filter(|(applies, _)| *applies) {
        text += &format!("// {note}\n");
    }
    text
}

/// A [`Value::Struct`] with these fields of `$source`. `as` names the function that makes a field's value.
macro_rules! fields {
    ($source:expr, $kind:ident { $($field:ident $(as $convert:path)?),* $(,)? }) => {{
        let source: vk::$kind = $source;
        Value::Struct(stringify!($kind), vec![$((stringify!($field), Value::from($($convert)?(source.$field)))),*])
    }};
}

/// Each with the name of its variable.
fn create_infos(fixed: &FixedFunction) -> Vec<(&'static str, Value)> {
    use Value::Bool32;
    let face = |face| fields!(face, StencilOpState { fail_op, pass_op, depth_fail_op, compare_op });
    let attachment = |state: &vk::PipelineColorBlendAttachmentState| {
        fields!(*state, PipelineColorBlendAttachmentState {
            blend_enable as Bool32,
            src_color_blend_factor, dst_color_blend_factor, color_blend_op,
            src_alpha_blend_factor, dst_alpha_blend_factor, alpha_blend_op,
            color_write_mask,
        })
    };
    let rasterization = fields!(fixed.rasterization, PipelineRasterizationStateCreateInfo {
        depth_clamp_enable as Bool32, polygon_mode, cull_mode, front_face, depth_bias_enable as Bool32, line_width,
    });
    let multisample = fields!(fixed.multisample, PipelineMultisampleStateCreateInfo {
        rasterization_samples, sample_shading_enable as Bool32, min_sample_shading,
    });
    let depth_stencil = fields!(fixed.depth_stencil, PipelineDepthStencilStateCreateInfo {
        depth_test_enable as Bool32, depth_write_enable as Bool32, depth_compare_op,
        stencil_test_enable as Bool32, front as face, back as face,
    });
    vec![
        (
            "input_assembly",
            fields!(fixed.input_assembly, PipelineInputAssemblyStateCreateInfo { topology }),
        ),
        ("rasterization", rasterization),
        ("multisample", multisample),
        ("depth_stencil", depth_stencil),
        ("attachments", Value::List(fixed.attachments.iter().map(attachment).collect())),
        ("dynamic_states", Value::List(DYNAMIC_STATE.map(Value::from).into())),
    ]
}

fn create_pipeline(suffix: &str, create_infos: &[(&str, Value)], language: Language) -> String {
    let template = match language {
        Language::Rust => include_str!("create_pipeline.rs.txt"),
        Language::C => include_str!("create_pipeline.c.txt"),
    };
    let declarations: String =
        create_infos.iter().map(|(name, value)| value.declare(name, language)).collect();
    template.replace("$SUFFIX", suffix).replace("$CREATE_INFOS", &declarations)
}

fn record(given: &Given, language: Language) -> String {
    let mut body: String =
        given.clears.iter().map(|&(cleared, area)| clear(cleared, area, language)).collect();
    body.extend(given.dynamic.iter().map(|state| set_dynamic_state(state, language)));
    let what =
        "Record this inside the render pass. Then bind the pipeline and your buffers, and draw.";
    // A pass that can touch no pixel has no commands.
    let allow = if body.is_empty() { "#[allow(unused_variables)]\n" } else { "" };
    match language {
        Language::Rust => format!(
            "\n/// {what}\n///\n/// # Safety\n/// `commands` is of this device, and is recording inside a render pass.\n\
             {allow}pub unsafe fn record(device: &ash::Device, commands: vk::CommandBuffer) {{\n{body}}}\n"
        ),
        Language::C => format!("\n// {what}\nvoid record(VkCommandBuffer commands) {{\n{body}}}\n"),
    }
}

/// A block of its own, so that several clears can name their variables alike.
fn clear(cleared: Cleared, area: vk::Rect2D, language: Language) -> String {
    let (aspect, number, member) = match cleared {
        Cleared::Color { attachment, value } => {
            let floats = vec![("float32", Value::List(value.map(Value::from).into()))];
            (
                vk::ImageAspectFlags::COLOR,
                attachment,
                ("color", Value::Struct("ClearColorValue", floats)),
            )
        }
        Cleared::DepthStencil { aspect, value } => (
            aspect,
            0,
            ("depth_stencil", fields!(value, ClearDepthStencilValue { depth, stencil })),
        ),
    };
    let attachment = vec![
        ("aspect_mask", aspect.into()),
        ("color_attachment", number.into()),
        ("clear_value", Value::Struct("ClearValue", vec![member])),
    ];
    let area =
        vec![("rect", rect(area)), ("base_array_layer", 0.into()), ("layer_count", 1.into())];
    let statements = Value::Struct("ClearAttachment", attachment).declare("attachment", language)
        + &Value::Struct("ClearRect", area).declare("area", language)
        + &command("cmd_clear_attachments", &["attachment", "area"].map(Value::OneOf), language);
    let indented: String = statements.lines().map(|line| format!("    {line}\n")).collect();
    format!("    {{\n{indented}    }}\n")
}

fn set_dynamic_state(state: &DynamicState, language: Language) -> String {
    let viewport = fields!(state.viewport, Viewport { x, y, width, height, min_depth, max_depth });
    let bias = state.depth_bias;
    let mut text =
        viewport.declare("viewport", language) + &rect(state.scissor).declare("scissor", language);
    text += &command("cmd_set_viewport", &[0.into(), Value::OneOf("viewport")], language);
    text += &command("cmd_set_scissor", &[0.into(), Value::OneOf("scissor")], language);
    text += &command(
        "cmd_set_depth_bias",
        &[bias.constant, bias.clamp, bias.slope].map(Value::from),
        language,
    );
    for (face, stencil) in state.stencil {
        let mask = |bits: u8| Value::Word(format!("{bits:#04x}"));
        for (name, value) in [
            ("cmd_set_stencil_reference", u32::from(stencil.reference).into()),
            ("cmd_set_stencil_compare_mask", mask(stencil.compare_mask)),
            ("cmd_set_stencil_write_mask", mask(stencil.write_mask)),
        ] {
            text += &command(name, &[face.into(), value], language);
        }
    }
    text
}

fn rect(rect: vk::Rect2D) -> Value {
    let offset = |offset| fields!(offset, Offset2D { x, y });
    let extent = |extent| fields!(extent, Extent2D { width, height });
    fields!(rect, Rect2D { offset as offset, extent as extent })
}
