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
//! # Ok::<(), zstencil::Error>(())
//! ```
//!
//! A frame flows one way: file → [`Scene`] → techniques → [`plan::Plan`] → Vulkan commands → arrays or
//! a window. [`Renderer::plan`] gives the plan, which [`inspect`] explains.
//!
//! Every failure is an [`Error`], which tells bad input from a missing feature from a failed device.
//! A [`Scene`], a plan and a [`Frame`] are `Send` and `Sync`. A [`Renderer`] is `Send`.
//!
//! The features `cli` and `window` build the program, and are on by default. A library needs neither:
//! depend on this crate with `default-features = false`.

// Each module uses only those above it. `tests/imports.rs` holds the source to that.
mod error;
mod simd;
mod spelling;

pub mod geometry;

mod state;

mod options;

pub mod model;

pub mod scene;

pub mod plan;

mod view;

mod technique;

mod shot;

mod select;

mod compose;

mod gpu;

mod tuning;

mod frame;
mod job;
mod layers;

mod renderer;

mod workers;

mod batch;

pub mod drawing;
pub mod inspect;
pub mod warnings;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod app;

pub use error::{CallbackError, Error, Result};
pub use frame::{Frame, FrameMut, FrameRef};
pub use geometry::Size;
pub use glam;
pub use gpu::lavapipe::host::keep_freed_memory;
pub use gpu::{Adapter, DeviceOptions, Feature, Tuning, Validation};
pub use options::{Mechanism, Options, Output, Outputs};
pub use renderer::Renderer;
pub use scene::{Camera, Scene};
pub use shot::Viewpoint;
pub use workers::Workers;
