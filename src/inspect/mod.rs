//! Looking inside a frame: its passes, the history of a pixel, its buffers as pictures, and the
//! precision of depth. Every figure is measured on the device.

mod brief;
mod code;
mod explain;
mod history;
mod outcomes;
mod overdraw;
mod pass_table;
mod precision;
mod shadow_map;
mod show;
mod state;
mod z_fighting;

pub use code::{Language, code};
pub use explain::{Explanation, PassReport, RenderPassReport, explain};
pub use history::{Event, Outcome, history};
pub use outcomes::outcomes;
pub use pass_table::pass_table;
pub use precision::{Precision, PrecisionRow, precision};
pub use shadow_map::shadow_map;
pub use show::{Show, Shown, show};

use crate::compose::{Rasterizer, Scope, compose};
use crate::error::Result;
use crate::options::Options;
use crate::plan::{DepthFormat, Plan};
use crate::renderer::Renderer;
use crate::scene::{Camera, Scene};
use crate::shot::Shot;

/// What [`Renderer::plan`] gives, with no Vulkan at all. In place of what a device would tell, `auto`
/// stands for `d32s8`, vertices snap to 1/256 of a pixel, and translucency is peeled to this many `layers`.
pub fn plan_without_device(
    scene: &Scene,
    camera: &Camera,
    options: &Options,
    layers: u32,
) -> Result<Plan> {
    let shot = &Shot::new(scene, camera, options)?;
    let format = match shot.depth_format() {
        DepthFormat::Auto => DepthFormat::D32s8,
        given => given,
    };
    let mut plan = compose(
        shot,
        Rasterizer { format, subpixel: 1.0 / 256.0, shadow_map_format: DepthFormat::D32 },
        Scope::Picture { layers },
    )?;
    plan.remove_queries();
    plan.stop_until(options)?;
    Ok(plan)
}

/// The plan of a frame's surfaces alone, as far as `options.until`.
fn surfaces(renderer: &mut Renderer, shot: &Shot, scope: Scope) -> Result<Plan> {
    let mut plan = renderer.compose(shot, scope)?;
    if shot.options.until.is_some() && plan.stop_until(shot.options).is_err() {
        // The pass is one of another technique, so stop after as many passes as the whole frame does.
        let shown = renderer.plan_of(shot)?.passes().len();
        plan.stop_after(shown - 1);
    }
    Ok(plan)
}
