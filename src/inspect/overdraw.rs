//! How often each pixel is shaded. Each fragment that passes its tests adds one to a colour channel.

use glam::Vec4;

use super::Shown;
use crate::compose::Scope;
use crate::error::Result;
use crate::geometry::Rgba;
use crate::gpu::{Aspects, ColorTarget, Submission};
use crate::plan::{Blend, Color, Paint, Plan, Step, for_each_step};
use crate::renderer::Renderer;
use crate::shot::Shot;

/// The colour for each count. The last is for all that are higher too.
const HEAT: [u32; 8] =
    [0x000000, 0x1f4e9c, 0x2aa876, 0xe8d44d, 0xf28e2b, 0xe03131, 0xd63fa8, 0xffffff];

pub fn overdraw(renderer: &mut Renderer, shot: &Shot) -> Result<Shown> {
    let mut plan = Plan {
        samples: 1,
        background: Vec4::ZERO,
        ..super::surfaces(renderer, shot, Scope::Overdraw)?
    };
    let add_one =
        Color::paint(Paint::Flat(Vec4::new(1.0 / 255.0, 0.0, 0.0, 1.0))).blended(Blend::Add);
    for_each_step(&mut plan.steps, &mut |step| match step {
        Step::Draw(pass) if pass.paints() => pass.color = add_one,
        // A clear of colour starts the picture again, and the count with it.
        Step::Clear(clear) => clear.color = clear.color.map(|_| Vec4::ZERO),
        _ => {}
    });
    let readback =
        renderer.gpu.run(Submission::new(plan, Some(ColorTarget::Bytes), Aspects::COLOR))?;
    let counts = readback.color().iter().map(|&[count, ..]| usize::from(count).min(7));
    let label = |count| if count == 7 { "7 or more".to_owned() } else { format!("{count}") };
    Ok(Shown::classes(shot.size, "times shaded", counts, |count| Rgba::hex(HEAT[count]), label))
}
