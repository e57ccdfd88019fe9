//! Where the fragments of one pass passed, failed the stencil test, or failed the depth test.
//!
//! The pass is drawn three times, each to one channel of a blank image: with no test, with the stencil test alone,
//! and as it is. The first two change neither depth nor stencil, so the third meets the buffers as the pass does.

use ash::vk::ColorComponentFlags as Channel;
use glam::Vec4;

use super::Shown;
use crate::error::{Error, Result};
use crate::geometry::Rgba;
use crate::gpu::{Aspects, ColorTarget, Submission};
use crate::options::Outputs;
use crate::plan::{Attachment, Clear, Color, Depth, Draws, Paint, Pass, Plan, Role, Stencil, Step};
use crate::renderer::Renderer;

/// In the order of the channels that stand for them: how far the pixel's best fragment got.
const OUTCOMES: [(Rgba, &str); 3] = [
    (Rgba::hex(0xffc857), "failed the stencil test"),
    (Rgba::hex(0xf0483e), "failed the depth test"),
    (Rgba::hex(0x3ecf6a), "passed"),
];

/// The outcome of a plan's last pass at each pixel's centre, over a grey copy of the picture.
pub fn outcomes(renderer: &mut Renderer, plan: &Plan) -> Result<Shown> {
    let plan = Plan { samples: 1, ..plan.clone() };
    let picture = renderer.render_plan(&plan, Outputs::COLOR)?.color;
    let mut steps: Vec<_> = plan.flat_steps().into_iter().cloned().collect();
    let last = steps.iter().rposition(|step| step.pass().is_some());
    let Some(Step::Draw(pass)) = last.and_then(|last| steps.drain(last..).next()) else {
        return Err(Error::BadInput("the frame has no pass, since nothing is in view".into()));
    };
    let draws_to_frame =
        pass.attachment == Attachment::Frame && !matches!(pass.draws, Draws::RowDistances(_));
    steps.push(Step::Clear(Clear {
        name: pass.name.clone(),
        role: Role::Helper,
        area: plan.size.rect(),
        color: Some(Vec4::ZERO),
        depth: None,
        stencil: None,
    }));
    if draws_to_frame {
        steps.extend(three_drawings(pass).map(Step::Draw));
    }
    let readback = renderer.gpu.run(Submission::new(
        plan.with_steps(steps),
        Some(ColorTarget::Bytes),
        Aspects::COLOR,
    ))?;

    let mut pixels = [0_usize; 3];
    let paint = |(marks, &[r, g, b, _]): (&[u8; 4], &[u8; 4])| {
        let grey = (u16::from(r) + 2 * u16::from(g) + u16::from(b)) / 4;
        let Some(outcome) = marks[..3].iter().rposition(|&mark| mark > 0) else {
            return [(grey / 2) as u8, (grey / 2) as u8, (grey / 2) as u8, 255];
        };
        pixels[outcome] += 1;
        // A little of the picture's shading stays, so that shapes can still be told apart.
        let [r, g, b, _] = OUTCOMES[outcome]
            .0
            .0
            .map(|channel| (u16::from(channel) * (192 + grey / 4) / 255) as u8);
        [r, g, b, 255]
    };
    let color = readback.color().iter().zip(&picture).map(paint).collect();
    let legend = OUTCOMES
        .iter()
        .zip(pixels)
        .rev()
        .map(|(&(color, meaning), count)| (color, format!("{meaning}: {count}")));
    let title =
        if draws_to_frame { "pixels where the pass" } else { "the pass draws to another image" };
    Ok(Shown { size: plan.size, color, title, legend: legend.collect() })
}

fn three_drawings(pass: Pass) -> [Pass; 3] {
    let marking = |write_mask| Color { write_mask, ..Color::paint(Paint::Flat(Vec4::ONE)) };
    let mut stencil_alone =
        Pass { depth: Depth::OFF, peel: false, color: marking(Channel::G), ..pass.clone() };
    stencil_alone.change_stencil(|stencil| Stencil { write_mask: 0, ..stencil });
    let untested = Pass {
        stencil: Stencil::OFF,
        stencil_back: None,
        color: marking(Channel::R),
        ..stencil_alone.clone()
    };
    [untested, stencil_alone, Pass { color: marking(Channel::B), ..pass }]
}
