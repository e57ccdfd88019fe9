//! Which shaders a pipeline runs. The names are those of the files in `shaders/`, followed by the macros
//! of a variant: `FLAT_FRAG_PEEL` is `flat.frag` compiled with `PEEL`. `build.rs` lists them all.

/// The SPIR-V that `build.rs` made.
pub mod spirv {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

use std::sync::Arc;

use ash::vk;

use super::device::{Device, Owned};
use crate::error::Result;
use spirv::*;

/// A shader module, and the values of its specialization constants.
pub struct Shader<'a> {
    module: Owned<vk::ShaderModule>,
    stage: vk::ShaderStageFlags,
    constants: &'a [u8],
    entries: Vec<vk::SpecializationMapEntry>,
}

impl<'a> Shader<'a> {
    /// `code` is one of [`spirv`]. `constants` holds four bytes for each `constant_id`, from 0 up.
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
        /// `None` if there is no work for a fragment shader: the pass only tests and writes depth and stencil.
        fragment: Option<FragmentDepth>,
    },
    Ribbon {
        short: bool,
    },
    FullScreenTriangle {
        paints: bool,
    },
    RowDistances,
    Dilate,
}

/// How the fragments of a mesh get their colour. A draw takes the first that can give it.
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
}

/// What the fragment shader of a mesh does about depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FragmentDepth {
    /// Nothing, so the device can run the depth test before the shader.
    Untouched,
    Written,
    /// It is written, and tested against the snapshot.
    Peeled,
}

impl Program {
    pub fn vertex(self, multisampled: bool) -> &'static [u32] {
        match self {
            Self::Mesh { shading, clipped, .. } => match (shading, clipped) {
                (Shading::Flat, false) => FLAT_VERT,
                (Shading::Flat, true) => FLAT_VERT_CLIPPED,
                (Shading::Gouraud, false) => GOURAUD_VERT,
                (Shading::Gouraud, true) => GOURAUD_VERT_CLIPPED,
                (Shading::Material, false) => MATERIAL_VERT,
                (Shading::Material, true) => MATERIAL_VERT_CLIPPED,
                (Shading::Disc, false) => DISC_VERT,
                (Shading::Disc, true) => DISC_VERT_CLIPPED,
            },
            Self::Ribbon { short: false } => RIBBON_VERT,
            Self::Ribbon { short: true } if multisampled => RIBBON_VERT_SHORT_MULTISAMPLED,
            Self::Ribbon { short: true } => RIBBON_VERT_SHORT,
            Self::FullScreenTriangle { .. } => FULL_SCREEN_VERT,
            Self::RowDistances | Self::Dilate => RECTANGLES_VERT,
        }
    }

    pub fn fragment(self, multisampled: bool) -> Option<&'static [u32]> {
        Some(match self {
            Self::Mesh { shading, fragment, .. } => mesh_fragment(shading, fragment?, multisampled),
            Self::Ribbon { short: false } if multisampled => RIBBON_FRAG_MULTISAMPLED,
            Self::Ribbon { short: false } => RIBBON_FRAG,
            Self::Ribbon { short: true } => RIBBON_FRAG_SHORT,
            Self::FullScreenTriangle { paints: false } => return None,
            Self::FullScreenTriangle { paints: true } => FLAT_FRAG,
            Self::RowDistances if multisampled => ROW_DISTANCES_FRAG_MULTISAMPLED,
            Self::RowDistances => ROW_DISTANCES_FRAG,
            Self::Dilate if multisampled => DILATE_FRAG_MULTISAMPLED,
            Self::Dilate => DILATE_FRAG,
        })
    }
}

fn mesh_fragment(shading: Shading, depth: FragmentDepth, multisampled: bool) -> &'static [u32] {
    let [plain, writes_depth, peel, peel_multisampled] = match shading {
        Shading::Flat => {
            [FLAT_FRAG, FLAT_FRAG_WRITES_DEPTH, FLAT_FRAG_PEEL, FLAT_FRAG_PEEL_MULTISAMPLED]
        }
        Shading::Disc => {
            [DISC_FRAG, DISC_FRAG_WRITES_DEPTH, DISC_FRAG_PEEL, DISC_FRAG_PEEL_MULTISAMPLED]
        }
        Shading::Gouraud => [
            GOURAUD_FRAG,
            GOURAUD_FRAG_WRITES_DEPTH,
            GOURAUD_FRAG_PEEL,
            GOURAUD_FRAG_PEEL_MULTISAMPLED,
        ],
        Shading::Material => [
            MATERIAL_FRAG,
            MATERIAL_FRAG_WRITES_DEPTH,
            MATERIAL_FRAG_PEEL,
            MATERIAL_FRAG_PEEL_MULTISAMPLED,
        ],
    };
    match depth {
        FragmentDepth::Untouched => plain,
        FragmentDepth::Written => writes_depth,
        FragmentDepth::Peeled if multisampled => peel_multisampled,
        FragmentDepth::Peeled => peel,
    }
}
