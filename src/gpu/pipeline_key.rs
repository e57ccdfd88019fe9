//! What must be fixed in a pipeline for one draw of a pass. The rest is dynamic state.

use ash::vk;

use super::interface::Constants;
use super::render_pass::Formats;
use crate::plan::{Bias, Blend, Draws, Elements, Look, MeshDraw, Paint, Pass, Plan, Stencil};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shaders {
    Mesh,
    /// The mesh shaders, fed four coordinates.
    Volume,
    Backdrop,
    Ribbon {
        short: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PipelineKey {
    pub formats: Formats,
    pub shaders: Shaders,
    pub constants: Constants,
    pub clipped: bool,
    pub peel: bool,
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
    pub fn new(plan: &Plan, pass: &Pass, draw: Option<&MeshDraw>, encoded: bool) -> Self {
        let color_mask =
            if plan.color.is_some() { pass.color.write_mask } else { Default::default() };
        let blend = pass.color.blend.filter(|_| !color_mask.is_empty());
        let (shaders, own_depth) = match &pass.draws {
            Draws::Meshes(_) => {
                (Shaders::Mesh, plan.mapping.needs_shader() && pass.depth.enabled())
            }
            Draws::Volume(_) => (Shaders::Volume, plan.mapping.needs_shader()),
            Draws::Backdrop(_) => (Shaders::Backdrop, false),
            Draws::Ribbons(ribbons) => {
                (Shaders::Ribbon { short: ribbons.short }, ribbons.setback.is_some())
            }
        };
        let (cull_mode, plain) = (pass.cull_mode(draw), Look::default());
        let look = draw.map_or(&plain, |draw| &draw.look);
        let paints = |paint| !color_mask.is_empty() && pass.color.paint == paint;
        let (own, lights) = (paints(Paint::Own), &pass.lighting.lights);
        let (lit, material) = (own && look.lit && !lights.is_empty(), own || look.cutout);
        let lamps = lit && lights.iter().any(|(light, _)| light.w != 0.0);
        let patterned = look.texture.is_some() || look.vertex_colors || look.hatched;
        let constants = Constants {
            own_color: own.into(),
            id_color: paints(Paint::Id).into(),
            premultiply: blend.is_some().into(),
            textured: (material && look.texture.is_some()).into(),
            vertex_colors: (material && look.vertex_colors).into(),
            translucent: (own && look.translucent).into(),
            cutout: look.cutout.into(),
            hatched: (own && look.hatched).into(),
            light_count: if lit { lights.len() as u32 } else { 0 },
            lamps: lamps.into(),
            two_sided: (lit && !cull_mode.contains(vk::CullModeFlags::BACK)).into(),
            own_depth: own_depth.into(),
            samples: plan.samples,
            encode: encoded.into(),
            strict_scissor: (pass.strict_scissor && plan.samples > 1).into(),
            veiled: (!color_mask.is_empty() && pass.veil.w > 0.0).into(),
            sunlit: (lit && !lamps).into(),
            shaded: (lit || (own && patterned)).into(),
        };
        let lines = draw.is_some_and(|draw| matches!(draw.elements, Elements::Lines(_)));
        let fixed = |stencil| Stencil { reference: 0, compare_mask: 0, write_mask: 0, ..stencil };
        let ribbon = matches!(shaders, Shaders::Ribbon { .. });
        Self {
            formats: Formats::of(plan),
            shaders,
            constants,
            clipped: pass.clip_plane.is_some(),
            peel: pass.peel,
            // A depth that the shader writes is one for the whole pixel, unless it runs per sample.
            per_sample: plan.samples > 1 && (pass.peel || (own_depth && !ribbon)),
            topology: if lines {
                vk::PrimitiveTopology::LINE_LIST
            } else {
                vk::PrimitiveTopology::TRIANGLE_LIST
            },
            polygon_mode: pass.polygon_mode,
            cull_mode,
            front_face: pass.front_face,
            depth_clamp: pass.depth_clamp,
            // A ribbon's shader applies the bias itself.
            depth_bias: pass.depth.bias != Bias::NONE && !ribbon,
            depth_test: pass.depth.enabled().then_some(pass.depth.compare_op),
            depth_write: pass.depth.write,
            stencil: pass.stencil_enabled().then(|| pass.stencil_faces().map(fixed)),
            color_mask,
            blend,
        }
    }
}
