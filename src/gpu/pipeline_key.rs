//! What must be fixed in a pipeline for one draw of a pass. The rest is dynamic state.

use ash::vk;

use super::interface::Constants;
use super::render_pass::Formats;
use super::shaders::{FragmentDepth, Program, Shading};
use super::target::Framebuffer;
use super::{GBuffer, Profile};
use crate::plan::{
    Attachment, Bias, Blend, Draws, Elements, MaterialFlags, MeshDraw, Paint, Pass, Plan,
    RibbonForm, Stencil,
};

/// Draws with equal keys share a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PipelineKey {
    pub formats: Formats,
    /// The shadow map's render pass has other dependencies than the frame's, so the two are never compatible.
    pub attachment: Attachment,
    pub program: Program,
    pub constants: Constants,
    /// Positions have four coordinates, as those of a shadow volume do.
    pub homogeneous: bool,
    /// Whether the fragment shader should run for each sample, if the device can do that.
    pub per_sample: bool,
    pub topology: vk::PrimitiveTopology,
    pub polygon_mode: vk::PolygonMode,
    pub cull_mode: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    pub depth_clamp: bool,
    pub depth_bias: bool,
    pub depth_test: Option<vk::CompareOp>,
    pub depth_write: bool,
    /// Front and back, with the reference and masks left at zero.
    pub stencil: Option<[Stencil; 2]>,
    pub color_mask: vk::ColorComponentFlags,
    pub blend: Option<Blend>,
}

impl PipelineKey {
    pub fn new(
        plan: &Plan,
        pass: &Pass,
        draw: Option<&MeshDraw>,
        framebuffer: &Framebuffer,
        profile: &Profile,
    ) -> Self {
        let paints = pass.paints() && framebuffer.formats.color.is_some();
        let g_buffer = framebuffer.formats.g_buffer.filter(|_| pass.identifies());
        let constants = Constants {
            writes_normals: (g_buffer == Some(GBuffer::IdsAndNormals.format())).into(),
            encode_srgb: (paints && framebuffer.unorm_view).into(),
            scissor_in_shader: (profile.scissor_leaks && pass.scissor_shows && plan.samples > 1)
                .into(),
            mirrored_samples: profile.sample_depths_are_mirrored.into(),
            ..constants(plan, pass, draw, paints)
        };
        let program = program(
            pass,
            &constants,
            Writes { picture: paints, g_buffer: g_buffer.is_some() },
            profile,
        );
        let writes_depth = matches!(
            program,
            Program::Mesh { fragment: Some(FragmentDepth::Written | FragmentDepth::Peeled), .. }
        );
        let topology = match (program, draw.map(|draw| &draw.elements)) {
            (Program::RowDistances | Program::Dilate, _) => vk::PrimitiveTopology::TRIANGLE_STRIP,
            (_, Some(Elements::Lines(_))) => vk::PrimitiveTopology::LINE_LIST,
            (Program::Dot, _) | (_, Some(Elements::Points(_))) => vk::PrimitiveTopology::POINT_LIST,
            _ => vk::PrimitiveTopology::TRIANGLE_LIST,
        };
        let fixed_part =
            |stencil| Stencil { reference: 0, compare_mask: 0, write_mask: 0, ..stencil };
        Self {
            formats: framebuffer.formats,
            attachment: pass.attachment,
            program,
            constants,
            homogeneous: matches!(pass.draws, Draws::Volume(_)),
            // A shader that runs once for a pixel gives all its samples one depth, and keeps or discards them together.
            per_sample: plan.samples > 1 && (writes_depth || pass.collects),
            topology,
            polygon_mode: pass.polygon_mode,
            cull_mode: pass.cull_mode(draw),
            front_face: pass.front_face,
            depth_clamp: pass.depth_clamp,
            depth_bias: pass.rasterizer_bias() != Bias::NONE,
            depth_test: pass.depth.enabled().then_some(pass.depth.compare_op),
            depth_write: pass.depth.write,
            stencil: pass.stencil_enabled().then(|| pass.stencil_faces().map(fixed_part)),
            color_mask: if paints && !pass.collects {
                pass.color.write_mask
            } else {
                Default::default()
            },
            blend: if paints { pass.color.blend } else { None },
        }
    }
}

/// The specialization constants. Each stays 0 unless this draw needs it, so that more draws share a pipeline.
fn constants(plan: &Plan, pass: &Pass, draw: Option<&MeshDraw>, paints: bool) -> Constants {
    let no_material = MaterialFlags::default();
    let material = draw.map_or(&no_material, |draw| &draw.material);
    let own_color = paints && (pass.color.paint == Paint::Own || pass.fills_between_wires());
    // A cutout needs its material's alpha even in a pass that paints something else, or nothing.
    let reads_material = own_color || material.cutout;
    let lights = if own_color && material.lit { &pass.lighting.lights[..] } else { &[] };
    let draws_backs = !pass.cull_mode(draw).contains(vk::CullModeFlags::BACK);
    let (own_depth, reach) = match &pass.draws {
        Draws::Meshes(_) | Draws::Volume(_) => {
            (plan.mapping.needs_shader() && pass.depth.enabled(), 0)
        }
        Draws::Ribbons(ribbons) => (ribbons.setback.is_some(), 0),
        Draws::FullScreenTriangle(_) | Draws::Dots(_) => (false, 0),
        Draws::RowDistances(dilation) | Draws::Dilated(dilation) => {
            (false, dilation.radius.ceil() as u32)
        }
    };
    Constants {
        own_color: own_color.into(),
        blended: (paints && pass.color.blend.is_some()).into(),
        textured: (reads_material && material.texture.is_some()).into(),
        emission_textured: (own_color && material.emission_texture.is_some()).into(),
        vertex_colors: (reads_material && material.vertex_colors).into(),
        translucent: (own_color && material.translucent).into(),
        cutout: material.cutout.into(),
        hatched: (own_color && material.hatched).into(),
        light_count: lights.len() as u32,
        lamps: (!lights.is_empty() && pass.lighting.has_lamps()).into(),
        two_sided: (!lights.is_empty() && draws_backs).into(),
        own_depth: own_depth.into(),
        discs: draw.is_some_and(|draw| matches!(draw.elements, Elements::Points(_))).into(),
        samples: plan.samples,
        reach,
        ..Constants::default()
    }
}

/// Which of the two colour attachments a pass writes to.
struct Writes {
    picture: bool,
    g_buffer: bool,
}

fn program(
    pass: &Pass,
    constants: &Constants,
    Writes { picture: paints, g_buffer: identifies }: Writes,
    profile: &Profile,
) -> Program {
    match &pass.draws {
        Draws::Meshes(_) | Draws::Volume(_) => {}
        Draws::Ribbons(ribbons) => {
            return match ribbons.form {
                RibbonForm::Strokes { .. } => Program::Stroke,
                form => Program::Ribbon { short: form == RibbonForm::Short },
            };
        }
        Draws::FullScreenTriangle(_) => return Program::FullScreenTriangle { paints, identifies },
        Draws::RowDistances(_) => return Program::RowDistances,
        Draws::Dilated(_) => return Program::Dilate,
        Draws::Dots(_) => return Program::Dot,
    }
    let Constants { textured, emission_textured, vertex_colors, cutout, hatched, lamps, .. } =
        *constants;
    let varies =
        [textured, emission_textured, vertex_colors, cutout, hatched, lamps].contains(&vk::TRUE);
    let shading = if pass.reads_shadow_map() {
        Shading::ShadowMap
    } else if pass.projector.is_some() {
        Shading::ProjectedDecal
    } else if pass.fills_between_wires() {
        Shading::WiredSurface
    } else if pass.wire.is_some() {
        Shading::Wire
    } else if constants.discs == vk::TRUE {
        Shading::Disc
    } else if varies || pass.polygon_mode == vk::PolygonMode::POINT {
        Shading::Material
    } else if constants.light_count > 0 {
        Shading::Gouraud
    } else {
        Shading::Flat
    };
    let clipped = pass.clip_plane.is_some();
    let discards = matches!(
        shading,
        Shading::Disc | Shading::ProjectedDecal | Shading::ShadowMap | Shading::Wire
    ) || [cutout, constants.scissor_in_shader].contains(&vk::TRUE)
        || (clipped && profile.clipping_needs_fragment_shader);
    let fragment = if pass.collects {
        Some(FragmentDepth::Collected)
    } else if pass.peel {
        Some(FragmentDepth::Peeled)
    } else if constants.own_depth == vk::TRUE {
        Some(FragmentDepth::Written)
    } else {
        (paints || identifies || discards).then_some(FragmentDepth::Untouched)
    };
    Program::Mesh { shading, clipped, identifies, fragment }
}
