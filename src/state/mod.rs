//! The vocabulary of Vulkan's fixed-function state, which scene files and plans share.

mod depth_buffer;
mod fragment;

pub use depth_buffer::{DepthFormat, DepthMapping, DepthMode};
pub use fragment::{Bias, Blend, Color, Depth, Paint, Stencil};

/// The most lights that a scene may have. `shaders/interface.glsl` has room for this many.
pub const MAX_LIGHTS: usize = 8;

/// The widest line or outline, in pixels.
pub const MAX_LINE_WIDTH: f32 = 256.0;
