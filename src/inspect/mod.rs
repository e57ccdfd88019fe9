//! Looking inside a frame: its passes, the history of a pixel, its buffers as pictures, and the
//! precision of depth. Every figure is measured on the device.

mod explain;
mod history;
mod legend;
mod overdraw;
mod precision;
mod show;
mod z_fighting;

pub use explain::{Explanation, PassReport, RenderPassReport};
pub use history::{Event, Outcome};
pub use precision::{Precision, PrecisionRow};
pub use show::{Show, Shown};
