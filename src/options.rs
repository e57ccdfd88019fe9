//! How a frame is rendered, as opposed to what is in it.

use crate::geometry::{SOLID_ALPHA, Size};
use crate::state::{DepthFormat, DepthMode};

/// How to render a frame, and what to bring back.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// 1280x720 by default. A camera's own [`size`](crate::Camera::size) takes its place.
    pub size: Size,
    /// Samples in each pixel: 4 by default. They smooth colour only.
    pub msaa: u32,
    /// In place of the scene's.
    pub depth_format: Option<DepthFormat>,
    /// In place of the scene's.
    pub depth_mode: Option<DepthMode>,
    /// Colour and depth by default.
    pub outputs: Outputs,
    /// A translucent fragment counts in depth, ids and normals if its alpha is at least this: 0.99 by
    /// default. It does not change the picture.
    pub alpha_cutoff: f32,
    /// Stops after the pass with this name, or with this number from 1.
    pub until: Option<String>,
    /// Switched off, to show what they are for.
    pub without: Vec<Mechanism>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            size: Size::new(1280, 720),
            msaa: 4,
            depth_format: None,
            depth_mode: None,
            outputs: Outputs { color: true, depth: true, ..Outputs::NONE },
            alpha_cutoff: SOLID_ALPHA,
            until: None,
            without: Vec::new(),
        }
    }
}

impl Options {
    /// False if [`without`](Self::without) names it.
    pub(crate) fn uses(&self, mechanism: Mechanism) -> bool {
        !self.without.contains(&mechanism)
    }
}

/// The arrays of a [`Frame`](crate::Frame) that are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Outputs {
    pub color: bool,
    pub depth: bool,
    pub ids: bool,
    pub stencil: bool,
    pub normals: bool,
    pub amodal: bool,
}

impl Outputs {
    /// None of them.
    pub const NONE: Self = Self {
        color: false,
        depth: false,
        ids: false,
        stencil: false,
        normals: false,
        amodal: false,
    };
    /// The picture alone.
    pub const COLOR: Self = Self { color: true, ..Self::NONE };
    /// All that have one value for each pixel. `amodal` has one for each id too, and must be asked for by name.
    pub const ALL: Self =
        Self { color: true, depth: true, ids: true, stencil: true, normals: true, amodal: false };
}

/// The name of one field of [`Outputs`]. A list of them can be collected into that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Output {
    Color,
    Depth,
    Ids,
    Stencil,
    Normals,
    Amodal,
}

impl FromIterator<Output> for Outputs {
    fn from_iter<I: IntoIterator<Item = Output>>(names: I) -> Self {
        use Output::*;
        let names = Vec::from_iter(names);
        let [color, depth, ids, stencil, normals, amodal] =
            [Color, Depth, Ids, Stencil, Normals, Amodal].map(|it| names.contains(&it));
        Self { color, depth, ids, stencil, normals, amodal }
    }
}

/// Something that can be switched off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mechanism {
    /// The last object drawn wins.
    DepthTest,
    /// Reflections and shadows leave their surfaces, and shadows darken twice.
    StencilTest,
    /// Lines z-fight with their surfaces, and a shadow map has acne.
    DepthBias,
    /// Objects are drawn in file order, translucent ones too.
    Sorting,
    /// Everything is sent to the device; the picture stays the same.
    Culling,
}
