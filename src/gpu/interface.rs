//! The host's side of `shaders/interface.glsl`: the same things, in the same order.

use std::mem::offset_of;

use ash::vk::{self, Format, VertexInputAttributeDescription, VertexInputBindingDescription};
use bytemuck::{Pod, Zeroable};
use glam::{Mat4, UVec4, Vec2, Vec4};

use crate::plan::{Draws, Lighting, Paint, Pass, Placement, Plan};

/// The SPIR-V that `build.rs` made.
pub mod spirv {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PassBlock {
    clip_from_eye: Mat4,
    clip_plane: Vec4,
    paint: Vec4,
    veil: Vec4,
    depth_coefficients: Vec4,
    projection: Vec4,
    up: Vec4,
    lights: [Vec4; Lighting::MAX_LIGHTS],
    light_shares: [f32; Lighting::MAX_LIGHTS],
    image_size: Vec2,
    depth_range: Vec2,
    scissor: Vec4,
    bias_constant: f32,
    bias_slope: f32,
    bias_clamp: f32,
    depth_step: f32,
    coarse_steps: f32,
    far_depth: f32,
    backdrop_depth: f32,
    opacity: f32,
    pixel_size: f32,
    ribbon_width: f32,
    ribbon_left: f32,
    ribbon_dash: f32,
    ribbon_setback: f32,
    /// Pads the block to a whole row of 16 bytes.
    unused: [f32; 3],
}

impl PassBlock {
    pub fn new(plan: &Plan, pass: &Pass) -> Self {
        let scissor = pass.scissor;
        let steps = |bits: u32| ((1_u32 << bits) - 1) as f32;
        let light = |index: usize| pass.lighting.lights.get(index).copied().unwrap_or_default();
        let ribbons = if let Draws::Ribbons(ribbons) = &pass.draws { Some(ribbons) } else { None };
        Self {
            clip_from_eye: pass.transform.clip_from_eye,
            clip_plane: pass.clip_plane.unwrap_or_default(),
            paint: if let Paint::Flat(color) = pass.color.paint { color } else { Vec4::ZERO },
            veil: pass.veil,
            depth_coefficients: plan.mapping.coefficients().as_vec4(),
            projection: match plan.mapping.is_w_buffer() {
                true => plan.mapping.of_projection().coefficients().as_vec4(),
                false => Vec4::ZERO,
            },
            up: pass.lighting.up.extend(0.0),
            lights: std::array::from_fn(|index| light(index).0),
            light_shares: std::array::from_fn(|index| light(index).1),
            image_size: plan.size.extent().as_vec2(),
            depth_range: pass.depth.range.into(),
            scissor: UVec4::new(scissor.left, scissor.top, scissor.right, scissor.bottom).as_vec4(),
            bias_constant: pass.depth.bias.constant,
            bias_slope: pass.depth.bias.slope,
            bias_clamp: pass.depth.bias.clamp,
            depth_step: plan.depth_step(),
            coarse_steps: plan.mapping.bits.map_or(0.0, steps),
            far_depth: plan.mapping.far_depth(),
            backdrop_depth: if let Draws::Backdrop(depth) = pass.draws { depth } else { 0.0 },
            opacity: pass.color.opacity,
            pixel_size: pass.transform.pixel_size,
            ribbon_width: ribbons.map_or(0.0, |ribbons| ribbons.width),
            ribbon_left: ribbons.map_or(0.0, |it| {
                if it.one_sided { it.width.min(2.0) / 2.0 } else { it.width / 2.0 }
            }),
            unused: [0.0; 3],
            ribbon_dash: ribbons.map_or(0.0, |ribbons| ribbons.dash),
            ribbon_setback: ribbons.and_then(|ribbons| ribbons.setback).unwrap_or(0.0),
        }
    }
}

/// The specialization constants, in the order of their ids. Each takes four bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Constants {
    pub own_color: vk::Bool32,
    pub id_color: vk::Bool32,
    pub premultiply: vk::Bool32,
    pub textured: vk::Bool32,
    pub vertex_colors: vk::Bool32,
    pub translucent: vk::Bool32,
    pub cutout: vk::Bool32,
    pub hatched: vk::Bool32,
    pub light_count: u32,
    pub lamps: vk::Bool32,
    pub two_sided: vk::Bool32,
    pub own_depth: vk::Bool32,
    pub samples: u32,
    pub encode: vk::Bool32,
    pub strict_scissor: vk::Bool32,
    pub veiled: vk::Bool32,
    pub sunlit: vk::Bool32,
    pub shaded: vk::Bool32,
}

/// The vertex buffer bindings. Each attribute of a mesh has its own, so a pass that needs only
/// positions reads only positions.
#[derive(Clone, Copy)]
pub enum Binding {
    Positions,
    Normals,
    Uvs,
    Colors,
    Placements,
}

/// The inputs of `surface.vert`, for a pipeline with these constants.
pub fn vertex_input(
    constants: &Constants,
    homogeneous: bool,
) -> (Vec<VertexInputBindingDescription>, Vec<VertexInputAttributeDescription>) {
    const VEC2: Format = Format::R32G32_SFLOAT;
    const VEC3: Format = Format::R32G32B32_SFLOAT;
    const VEC4: Format = Format::R32G32B32A32_SFLOAT;
    let position =
        if homogeneous { (Binding::Positions, VEC4, 16) } else { (Binding::Positions, VEC3, 12) };
    // The shader declares every input, so one that it will not read points at the positions.
    let optional = |used: u32, stream| if used != 0 { stream } else { position };
    let streams = [
        position,
        optional(constants.light_count, (Binding::Normals, VEC3, 12)),
        optional(constants.textured, (Binding::Uvs, VEC2, 8)),
        optional(constants.vertex_colors, (Binding::Colors, VEC4, 16)),
    ];
    let rows = |format, first: usize| (0..3).map(move |row| (format, first + 16 * row));
    let of_instance = (rows(VEC4, offset_of!(Placement, eye_from_model)))
        .chain(rows(VEC3, offset_of!(Placement, normal_matrix)))
        .chain([
            (VEC4, offset_of!(Placement, color)),
            // As four fractions, the id passes through a colour attachment unchanged.
            (Format::R8G8B8A8_UNORM, offset_of!(Placement, id)),
            (VEC2, offset_of!(Placement, cutoff)),
        ]);

    let attributes = (streams.iter().map(|&(binding, format, _)| (binding as u32, format, 0)))
        .chain(
            of_instance.map(|(format, offset)| (Binding::Placements as u32, format, offset as u32)),
        )
        .zip(0..)
        .map(|((binding, format, offset), location)| VertexInputAttributeDescription {
            location,
            binding,
            format,
            offset,
        });
    let bindings = (streams.iter().enumerate().filter(|(slot, stream)| stream.0 as usize == *slot))
        .map(|(_, &(binding, _, stride))| (binding as u32, stride, vk::VertexInputRate::VERTEX))
        .chain([(
            Binding::Placements as u32,
            size_of::<Placement>() as u32,
            vk::VertexInputRate::INSTANCE,
        )])
        .map(|(binding, stride, input_rate)| VertexInputBindingDescription {
            binding,
            stride,
            input_rate,
        });
    (bindings.collect(), attributes.collect())
}

#[cfg(test)]
mod tests {
    use rspirv::dr::Operand;
    use rspirv::spirv::{Decoration, Op};

    use super::*;

    #[test]
    fn the_pass_block_has_the_offsets_of_the_shader() {
        macro_rules! offsets {
            ($($field:ident)*) => { vec![$((stringify!($field), offset_of!(PassBlock, $field) as u32)),*] };
        }
        let host = offsets!(clip_from_eye clip_plane paint veil depth_coefficients projection up lights
            light_shares image_size depth_range scissor bias_constant bias_slope bias_clamp depth_step coarse_steps
            far_depth backdrop_depth opacity pixel_size ribbon_width ribbon_left ribbon_dash ribbon_setback);

        let module = rspirv::dr::load_words(spirv::BACKDROP_VERT[0]).unwrap();
        let named =
            module.debug_names.iter().find(|name| name.operands[1] == Operand::from("PassBlock"));
        let block = &named.unwrap().operands[0];
        let names = module
            .debug_names
            .iter()
            .filter(|name| name.class.opcode == Op::MemberName && name.operands[0] == *block);
        let offsets = module.annotations.iter().filter(|note| {
            note.operands[0] == *block
                && note.operands.get(2) == Some(&Operand::Decoration(Decoration::Offset))
        });
        let shader: Vec<_> = (names.zip(offsets))
            .map(|(name, offset)| {
                (
                    name.operands[2].unwrap_literal_string(),
                    offset.operands[3].unwrap_literal_bit32(),
                )
            })
            .collect();
        assert_eq!(host, shader);
    }
}
