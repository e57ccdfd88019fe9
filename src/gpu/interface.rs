//! The host's side of `shaders/interface.glsl`: the same things, in the same order.

use std::mem::offset_of;

use ash::vk::{self, Format, VertexInputAttributeDescription, VertexInputBindingDescription};
use bytemuck::{Pod, Zeroable};
use glam::{IVec4, Mat4, UVec4, Vec2, Vec4};

use super::shaders::Shading;
use crate::geometry::Rect;
use crate::plan::{Dot, Draws, Hatch, InstanceData, Paint, Pass, Plan, Projected, Projector};
use crate::state::MAX_LIGHTS;

/// The uniform block of one pass. The shader says what each field means.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct PassBlock {
    clip_from_eye: Mat4,
    world_from_eye: Mat4,
    cube_from_eye: Mat4,
    toward_projector: Vec4,
    clip_plane: Vec4,
    paint: Vec4,
    depth_coefficients: Vec4,
    projection: Vec4,
    up: Vec4,
    lights: [Vec4; MAX_LIGHTS],
    light_shares: [f32; MAX_LIGHTS],
    area: IVec4,
    image_size: Vec2,
    depth_range: Vec2,
    cascade: Vec2,
    bias_constant: f32,
    bias_slope: f32,
    bias_clamp: f32,
    depth_step: f32,
    coarse_steps: f32,
    far_depth: f32,
    triangle_depth: f32,
    opacity: f32,
    pixel_size: f32,
    width: f32,
    ribbon_dash: f32,
    ribbon_setback: f32,
    farthest_mark: f32,
    marked_bits: u32,
    peel_keeps_ties: vk::Bool32,
    normal_offset: f32,
    shades_itself: vk::Bool32,
    /// Pads the block to a whole row of 16 bytes.
    unused: f32,
}

impl PassBlock {
    pub fn new(plan: &Plan, pass: &Pass) -> Self {
        let light = |index: usize| pass.lighting.lights.get(index).copied().unwrap_or_default();
        let mut block = Self {
            clip_from_eye: pass.transform.clip_from_eye,
            world_from_eye: Mat4::from_mat3(plan.world_from_eye),
            clip_plane: pass.clip_plane.unwrap_or_default(),
            paint: if let Paint::Flat(color) = pass.color.paint { color } else { Vec4::ZERO },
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
            bias_constant: pass.depth.bias.constant,
            bias_slope: pass.depth.bias.slope,
            bias_clamp: pass.depth.bias.clamp,
            depth_step: plan.depth_step(),
            coarse_steps: plan.mapping.bits.map_or(0.0, |bits| ((1_u32 << bits) - 1) as f32),
            far_depth: plan.mapping.far_depth(),
            peel_keeps_ties: pass.peel_keeps_ties.into(),
            opacity: pass.color.opacity,
            pixel_size: pass.transform.pixel_size,
            ..Self::default()
        };
        if let Some(Projector { cube_from_eye, toward, image }) = pass.projector {
            (block.cube_from_eye, block.toward_projector) = (cube_from_eye, toward.extend(0.0));
            if let Projected::ShadowMap { normal_offset, distances, shades_itself } = image {
                (block.normal_offset, block.cascade) = (normal_offset, distances.into());
                block.shades_itself = shades_itself.into();
            }
        }
        let mut area = pass.scissor;
        match &pass.draws {
            Draws::Meshes(_) | Draws::Volume(_) => {
                block.width = pass.wire.unwrap_or(Hatch::width(plan.size))
            }
            Draws::FullScreenTriangle(depth) => block.triangle_depth = *depth,
            Draws::Dots(_) => {}
            Draws::Ribbons(ribbons) => {
                (block.width, block.ribbon_dash) = (ribbons.width, ribbons.dash());
                block.ribbon_setback = ribbons.setback.unwrap_or(0.0);
            }
            Draws::RowDistances(dilation) | Draws::Dilated(dilation) => {
                (block.width, block.marked_bits) = (dilation.radius, dilation.bits.into());
                (block.farthest_mark, area) = (dilation.farthest, dilation.area);
            }
        }
        Self { area: UVec4::new(area.left, area.top, area.right, area.bottom).as_ivec4(), ..block }
    }
}

/// The specialization constants, in the order of their ids. Each takes four bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Constants {
    pub own_color: vk::Bool32,
    pub writes_normals: vk::Bool32,
    pub blended: vk::Bool32,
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
    pub encode_srgb: vk::Bool32,
    pub scissor_in_shader: vk::Bool32,
    pub reach: u32,
    pub emission_textured: vk::Bool32,
    pub mirrored_samples: vk::Bool32,
    pub discs: vk::Bool32,
}

/// The vertex buffer bindings. Each attribute of a mesh has its own, so a pass that needs only
/// positions reads only positions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Positions,
    Normals,
    Uvs,
    Colors,
    Radii,
    Instances,
}

/// The inputs of a mesh's vertex shader, by the locations that it declares.
pub fn vertex_input(
    shading: Shading,
    constants: &Constants,
    homogeneous: bool,
) -> (Vec<VertexInputBindingDescription>, Vec<VertexInputAttributeDescription>) {
    use Binding::*;
    const VEC2: Format = Format::R32G32_SFLOAT;
    const VEC3: Format = Format::R32G32B32_SFLOAT;
    const VEC4: Format = Format::R32G32B32A32_SFLOAT;
    let (position_format, position_size) = if homogeneous { (VEC4, 16) } else { (VEC3, 12) };
    // A mesh need not have an attribute that the constants switch off. The shader still declares it,
    // so it is pointed at the positions.
    let if_used = |constant: u32, binding, format| match constant {
        0 => (Positions, position_format, 0),
        _ => (binding, format, 0),
    };
    let (matrix, normal_matrix) =
        (offset_of!(InstanceData, eye_from_model), offset_of!(InstanceData, normal_matrix));
    let reads_normal = matches!(shading, Shading::ProjectedDecal | Shading::ShadowMap);
    let reads_barycentric = matches!(shading, Shading::Wire | Shading::WiredSurface);
    let by_location = [
        (Positions, position_format, 0),
        (Instances, VEC4, matrix),
        (Instances, VEC4, matrix + 16),
        (Instances, VEC4, matrix + 32),
        (Instances, VEC4, offset_of!(InstanceData, color)),
        (Instances, VEC3, offset_of!(InstanceData, emission)),
        (Instances, Format::R32_UINT, offset_of!(InstanceData, id)),
        if_used(
            constants.light_count | constants.writes_normals | u32::from(reads_normal),
            Normals,
            VEC3,
        ),
        (Instances, VEC3, normal_matrix),
        (Instances, VEC3, normal_matrix + 16),
        (Instances, VEC3, normal_matrix + 32),
        if_used(
            constants.textured | constants.emission_textured | u32::from(reads_barycentric),
            Uvs,
            VEC2,
        ),
        if_used(constants.vertex_colors, Colors, VEC4),
        (Instances, VEC3, offset_of!(InstanceData, kept_alpha)),
        if_used(constants.discs, Radii, Format::R32_SFLOAT),
    ];
    let is_declared = |location: u32| match shading {
        Shading::Flat | Shading::Gouraud => location <= 10,
        Shading::Wire | Shading::WiredSurface => location <= 11,
        Shading::Material => location <= 13,
        Shading::Disc => true,
        Shading::ProjectedDecal | Shading::ShadowMap => location <= 10 || location == 14,
    };
    let attributes: Vec<_> = (0..)
        .zip(by_location)
        .filter(|&(location, _)| is_declared(location))
        .map(|(location, (binding, format, offset))| VertexInputAttributeDescription {
            location,
            binding: binding as u32,
            format,
            offset: offset as u32,
        })
        .collect();

    let strides = [
        (Positions, position_size),
        (Normals, 12),
        (Uvs, 8),
        (Colors, 16),
        (Radii, 4),
        (Instances, size_of::<InstanceData>()),
    ];
    let bindings = strides
        .into_iter()
        .filter(|&(binding, _)| attributes.iter().any(|it| it.binding == binding as u32))
        .map(|(binding, stride)| VertexInputBindingDescription {
            binding: binding as u32,
            stride: stride as u32,
            input_rate: if binding == Instances {
                vk::VertexInputRate::INSTANCE
            } else {
                vk::VertexInputRate::VERTEX
            },
        });
    (bindings.collect(), attributes)
}

/// The one input of `rectangles.vert`.
pub fn rectangle_input()
-> (Vec<VertexInputBindingDescription>, Vec<VertexInputAttributeDescription>) {
    let (binding, stride) = (Binding::Instances as u32, size_of::<Rect>() as u32);
    let rectangle = VertexInputAttributeDescription {
        location: 0,
        binding,
        format: Format::R32G32B32A32_UINT,
        offset: 0,
    };
    (
        vec![VertexInputBindingDescription {
            binding,
            stride,
            input_rate: vk::VertexInputRate::INSTANCE,
        }],
        vec![rectangle],
    )
}

/// The inputs of `dot.vert`.
pub fn dot_input() -> (Vec<VertexInputBindingDescription>, Vec<VertexInputAttributeDescription>) {
    let (binding, stride) = (Binding::Positions as u32, size_of::<Dot>() as u32);
    let attributes = [
        (0, Format::R16G16_UINT, offset_of!(Dot, pixel)),
        (1, Format::R32_UINT, offset_of!(Dot, samples)),
        (2, Format::R16G16B16A16_SFLOAT, offset_of!(Dot, color)),
    ];
    let attribute = |(location, format, offset)| VertexInputAttributeDescription {
        location,
        binding,
        format,
        offset: offset as u32,
    };
    let input_rate = vk::VertexInputRate::VERTEX;
    (
        vec![VertexInputBindingDescription { binding, stride, input_rate }],
        attributes.map(attribute).into(),
    )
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
        let host = offsets!(clip_from_eye world_from_eye cube_from_eye toward_projector clip_plane paint depth_coefficients projection up lights light_shares
            area image_size depth_range cascade bias_constant bias_slope bias_clamp depth_step coarse_steps far_depth
            triangle_depth opacity pixel_size width ribbon_dash ribbon_setback farthest_mark marked_bits peel_keeps_ties
            normal_offset shades_itself);

        let module =
            rspirv::dr::load_words(crate::gpu::shaders::spirv("full_screen.vert", &[])).unwrap();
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
