//! An explicit Vulkan renderer for depth and stencil techniques.
//!
//! Open or build a [`Scene`], give it to a [`Renderer`], and get the arrays of a [`Frame`]:
//!
//! ```
//! use zstencil::{Options, Renderer, Scene};
//!
//! let scene = Scene::from_toml(r#"
//!     camera = { eye = [0, 0, 3], target = [0, 0, 0] }
//!     object = [{ shape = "box" }]
//! "#)?;
//! let frame = Renderer::new()?.render(&scene, &Options::default())?;
//! assert!((frame.depth[frame.index(640, 360)] - 2.5).abs() < 1e-4);
//! # anyhow::Ok(())
//! ```
//!
//! A frame flows one way: file → [`Scene`] → views and techniques → [`plan::Plan`] → Vulkan
//! commands → arrays or a window. [`Renderer::plan`] gives the plan, which [`inspect`] explains.

#[doc(hidden)]
pub mod app;
mod compose;
mod frame;
pub mod geometry;
mod gpu;
pub mod inspect;
pub mod model;
mod options;
pub mod plan;
mod renderer;
pub mod scene;
mod simd;
mod spelling;
mod technique;
mod tuning;
mod view;

pub use frame::Frame;
pub use geometry::Size;
pub use glam;
pub use gpu::{Adapter, DeviceOptions, Feature, Validation, keep_freed_memory};
pub use options::{Mechanism, Options, Outputs};
pub use renderer::Renderer;
pub use scene::{Camera, Scene};
pub use view::Viewpoint;
