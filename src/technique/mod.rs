//! One file for each technique. Each is a pure function from a view and some draws to passes, and
//! none knows of another: `compose` puts them together.
//!
//! Every technique finds the scratch stencil bits zero, and leaves them so.

pub mod cap;
pub mod decal;
pub mod lines;
pub mod mask;
pub mod mirror;
pub mod opaque;
pub mod outline;
pub mod planar_shadow;
pub mod shadow_volume;
pub mod translucent;
pub mod user;
