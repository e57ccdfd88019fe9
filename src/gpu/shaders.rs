//! Which shaders a pipeline runs: a file of `shaders/`, compiled with some macros. `build.rs` lists them all.

use std::sync::Arc;

use ash::vk;

use super::device::{Device, Owned};
use crate::error::Result;

/// What `build.rs` made: each file's name, the macros of one variant, and its SPIR-V.
static COMPILED: &[(&str, &str, &[u32])] = include!(concat!(env!("OUT_DIR"), "/shaders.rs"));

/// The SPIR-V of a file, compiled with each macro whose flag is true.
pub fn spirv(file: &str, macros: &[(&str, bool)]) -> &'static [u32] {
    let defined = || macros.iter().filter(|(_, is_defined)| *is_defined).map(|(name, _)| *name);
    let found = COMPILED
        .iter()
        .find(|(name, macros, _)| *name == file && macros.split_whitespace().eq(defined()));
    found.unwrap_or_else(|| panic!("build.rs lists no variant of {file} for {macros:?}")).2
}

/// A shader module, and the values of its specialization constants.
pub struct Shader<'a> {
    module: Owned<vk::ShaderModule>,
    stage: vk::ShaderStageFlags,
    constants: &'a [u8],
    entries: Vec<vk::SpecializationMapEntry>,
}

impl<'a> Shader<'a> {
    /// `code` comes from [`spirv`]. `constants` holds four bytes for each `constant_id`, from 0 up.
    pub fn new(
        device: &Arc<Device>,
        name: &str,
        stage: vk::ShaderStageFlags,
        code: &'static [u32],
        constants: &'a [u8],
    ) -> Result<Self> {
        let info = vk::ShaderModuleCreateInfo::default().code(code);
        // SAFETY: the code is what shaderc made.
        let module = device.own(name, unsafe { device.raw.create_shader_module(&info, None) })?;
        let entry =
            |id: u32| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 };
        Ok(Self {
            module,
            stage,
            constants,
            entries: (0..constants.len() as u32 / 4).map(entry).collect(),
        })
    }

    pub fn specialization(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default().map_entries(&self.entries).data(self.constants)
    }

    pub fn stage<'s>(
        &self,
        specialization: &'s vk::SpecializationInfo,
    ) -> vk::PipelineShaderStageCreateInfo<'s> {
        vk::PipelineShaderStageCreateInfo::default()
            .stage(self.stage)
            .module(*self.module)
            .name(c"main")
            .specialization_info(specialization)
    }
}

/// A vertex shader and its fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    Mesh {
        shading: Shading,
        /// Whether it writes `gl_ClipDistance`.
        clipped: bool,
        /// Whether it writes to the G-buffer.
        identifies: bool,
        /// `None` if there is no work for a fragment shader: the pass only tests and writes depth and stencil.
        fragment: Option<FragmentDepth>,
    },
    Ribbon {
        short: bool,
    },
    Stroke,
    FullScreenTriangle {
        paints: bool,
        identifies: bool,
    },
    RowDistances,
    Dilate,
    Dot,
}

/// How the fragments of a mesh get their colour. A draw with no projector takes the first that can give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shading {
    /// One colour for each instance.
    Flat,
    /// One colour, lit at the vertices.
    Gouraud,
    /// Any triangles or lines.
    Material,
    /// Points, each as a disc of one colour.
    Disc,
    /// Anything, with a material that a projector throws onto it.
    ProjectedDecal,
    /// Anything, darkened by the shadow map.
    ShadowMap,
    /// The edges of triangles, in one colour.
    Wire,
    /// The same, with the lit surface between them.
    WiredSurface,
}

/// What the fragment shader of a mesh does about depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FragmentDepth {
    /// Nothing, so the device can run the depth test before the shader.
    Untouched,
    Written,
    /// It is written, and tested against the snapshot.
    Peeled,
    /// It is tested before the shader, which appends the fragment to a list.
    Collected,
}

impl Shading {
    /// Its vertex shader and its fragment shader.
    fn files(self) -> [&'static str; 2] {
        match self {
            Self::Flat => ["flat.vert", "flat.frag"],
            Self::Gouraud => ["gouraud.vert", "gouraud.frag"],
            Self::Material => ["material.vert", "material.frag"],
            Self::ProjectedDecal => ["projector.vert", "projected_decal.frag"],
            Self::ShadowMap => ["projector.vert", "shadow_map.frag"],
            Self::Wire => ["wire.vert", "wire.frag"],
            Self::WiredSurface => ["wire.vert", "wired_surface.frag"],
            Self::Disc => ["disc.vert", "disc.frag"],
        }
    }
}

impl Program {
    pub fn vertex(self, multisampled: bool) -> &'static [u32] {
        match self {
            Self::Mesh { shading, clipped, identifies, .. } => {
                spirv(shading.files()[0], &[("CLIPPED", clipped), ("G_BUFFER", identifies)])
            }
            Self::Ribbon { short } => {
                spirv("ribbon.vert", &[("SHORT", short), ("MULTISAMPLED", short && multisampled)])
            }
            Self::Stroke => spirv("stroke.vert", &[]),
            Self::FullScreenTriangle { identifies, .. } => {
                spirv("full_screen.vert", &[("G_BUFFER", identifies)])
            }
            Self::RowDistances | Self::Dilate => spirv("rectangles.vert", &[]),
            Self::Dot => spirv("dot.vert", &[]),
        }
    }

    pub fn fragment(self, multisampled: bool) -> Option<&'static [u32]> {
        Some(match self {
            Self::Mesh { shading, fragment, identifies, .. } => {
                let (writes_depth, peels) =
                    (fragment? == FragmentDepth::Written, fragment? == FragmentDepth::Peeled);
                let macros = [
                    ("WRITES_DEPTH", writes_depth),
                    ("PEEL", peels),
                    ("MULTISAMPLED", peels && multisampled),
                    ("COLLECT", fragment? == FragmentDepth::Collected),
                    ("G_BUFFER", identifies),
                ];
                spirv(shading.files()[1], &macros)
            }
            Self::Ribbon { short } => {
                spirv("ribbon.frag", &[("SHORT", short), ("MULTISAMPLED", !short && multisampled)])
            }
            Self::Stroke => spirv("stroke.frag", &[("MULTISAMPLED", multisampled)]),
            Self::FullScreenTriangle { paints: false, identifies: false } => return None,
            Self::FullScreenTriangle { identifies, .. } => {
                spirv("flat.frag", &[("G_BUFFER", identifies)])
            }
            Self::RowDistances => spirv("row_distances.frag", &[("MULTISAMPLED", multisampled)]),
            Self::Dot => spirv("dot.frag", &[]),
            Self::Dilate => spirv("dilate.frag", &[("MULTISAMPLED", multisampled)]),
        })
    }

    /// Whether it writes to the G-buffer.
    pub fn identifies(self) -> bool {
        matches!(
            self,
            Self::Mesh { identifies: true, .. } | Self::FullScreenTriangle { identifies: true, .. }
        )
    }
}
