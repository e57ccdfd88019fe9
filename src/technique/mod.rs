//! One file for each technique. Each takes a view and some draws, and returns steps. None knows of
//! another, of the scene or of the device: `select` finds their draws, and `compose` puts them in order.
//!
//! Every technique finds the scratch bits of the stencil buffer zero, and leaves them so.

pub mod amodal;
pub mod cap;
pub mod decal;
pub mod lines;
pub mod mark;
pub mod mask;
pub mod mirror;
pub mod opaque;
pub mod outline;
pub mod planar_shadow;
pub mod portal;
pub mod projected_decal;
pub mod shadow_map;
pub mod shadow_volume;
pub mod translucent;
pub mod xray;
