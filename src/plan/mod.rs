//! A frame as plain data: the steps that the device takes, in order.
//!
//! Techniques write steps, `gpu` records them, and [`inspect`](crate::inspect) prints and dissects
//! them. A program may change a plan in any way, because [`Plan::validate`] stands between it and Vulkan.

mod chains;
mod draws;
mod fragments;
mod pass;
mod projector;
mod ribbons;
mod step;
mod validate;

use glam::{Mat3, Vec4};

pub use crate::geometry::Volume;
pub use crate::state::{
    Bias, Blend, Color, Depth, DepthFormat, DepthMapping, DepthMode, Paint, Stencil,
};
pub(crate) use chains::{Chain, chains};
pub(crate) use draws::Hatch;
pub use draws::{Dilation, Draws, Elements, InstanceData, MaterialFlags, MeshDraw};
pub(crate) use fragments::Fragment;
pub use fragments::{Dot, HalfColor};
pub use pass::{Cull, Lighting, OcclusionQuery, Pass, Role, Transform};
pub use projector::{Attachment, Projected, Projector, ShadowMapSpec};
pub use ribbons::{LineEnd, RibbonForm, Ribbons, Segment};
pub use step::{Clear, CopyDepth, Fact, Group, Step};
pub(crate) use step::{flatten, for_each_pass, for_each_step, keep_within, passes_in};
pub(crate) use validate::Saved;

use crate::error::{Error, Result};
use crate::geometry::Size;
use crate::options::Options;
use crate::spelling::suggestion;

/// All that the device does for one image. It starts with colour cleared to the background, depth to
/// the far plane, and stencil to 0.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The extent of every attachment.
    pub size: Size,
    /// Samples in each pixel.
    pub samples: u32,
    /// The depth and stencil attachment's format.
    pub format: DepthFormat,
    /// How distance becomes depth.
    pub mapping: DepthMapping,
    /// The camera's rotation, which takes the normals that are read back into world space.
    pub world_from_eye: Mat3,
    /// The colour clear value: linear, multiplied by its alpha.
    pub background: Vec4,
    /// The shadow map, in case a pass draws to it.
    pub shadow_map: ShadowMapSpec,
    /// In the order they run.
    pub steps: Vec<Step>,
}

impl Plan {
    /// Every step but the groups, whose contents stand in their place, in the order they run.
    pub fn flat_steps(&self) -> Vec<&Step> {
        flatten(&self.steps)
    }

    /// The steps that draw, in the order they run. `explain` numbers these from 1.
    pub fn passes(&self) -> Vec<&Pass> {
        passes_in(&self.steps)
    }

    /// Changes each pass, in the order they run. A changed group may no longer be what its
    /// technique wrote, so every [`Fact`] is dropped.
    pub fn edit_passes(&mut self, mut edit: impl FnMut(&mut Pass)) {
        for_each_step(&mut self.steps, &mut |step| match step {
            Step::Draw(pass) => edit(pass),
            Step::Group(group) => group.fact = None,
            _ => {}
        });
    }

    /// The index in [`passes`](Self::passes) of the first pass with this name, or else of the one
    /// with this number from 1.
    pub fn find_pass(&self, wanted: &str) -> Result<usize> {
        let passes = self.passes();
        let count = passes.len();
        let by_name = passes.iter().position(|pass| pass.name == wanted);
        let by_number = (1..=count).position(|number| wanted.parse() == Ok(number));
        by_name.or(by_number).ok_or_else(|| {
            let nearest = suggestion(wanted, passes.iter().map(|pass| &*pass.name));
            Error::BadInput(format!(
                "there is no pass {wanted:?} among the {count} that `zstencil explain` lists{nearest}"
            ))
        })
    }

    /// Drops every step after the pass with this index in [`passes`](Self::passes).
    pub fn stop_after(&mut self, index: usize) {
        step::truncate(&mut self.steps, &mut index.saturating_add(1));
    }

    /// Stops after the pass that [`Options::until`] names, if it names any.
    pub(crate) fn stop_until(&mut self, options: &Options) -> Result<()> {
        if let Some(last) = &options.until {
            self.stop_after(self.find_pass(last)?);
        }
        Ok(())
    }

    /// Takes the occlusion query off each pass. That makes no [`Fact`] untrue.
    pub(crate) fn remove_queries(&mut self) {
        for_each_pass(&mut self.steps, |pass| pass.query = None);
    }

    /// Every draw of a mesh, in order.
    pub(crate) fn mesh_draws(&self) -> impl Iterator<Item = &MeshDraw> {
        self.passes().into_iter().flat_map(|pass| pass.draws.meshes())
    }

    /// A plan for the same image, with other steps.
    pub(crate) fn with_steps(&self, steps: Vec<Step>) -> Self {
        Self { steps, ..*self }
    }

    /// The smallest change of depth that the buffer holds, or that it imitates; 0 for floating point.
    pub(crate) fn depth_step(&self) -> f32 {
        let bits = self.mapping.bits.into_iter().chain(self.format.fixed_bits()).min();
        bits.map_or(0.0, |bits| 1.0 / ((1_u32 << bits) - 1) as f32)
    }
}
