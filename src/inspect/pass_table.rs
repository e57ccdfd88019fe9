//! A pass of a plan as the `[[pass]]` table that would give it.

use ash::vk::{CullModeFlags, FrontFace};

use super::state::channels;
use crate::error::{Error, Result};
use crate::geometry::{Rect, Rgba};
use crate::plan::{Attachment, Clear, DepthMode, Draws, Paint, Pass, Plan, Stencil, Step};
use crate::scene::{Named, PassClear, PassDepth, PassStencil, Scene, UserPass, stated_keys};

/// The pass with this index in [`Plan::passes`], with its clear, as text to paste into the file of `scene`.
/// A comment names whatever a table cannot state, such as the lines that a technique draws.
pub fn pass_table(scene: &Scene, plan: &Plan, index: usize) -> Result<String> {
    let steps = plan.flat_steps();
    let found = (0..steps.len()).filter(|&at| steps[at].pass().is_some()).nth(index);
    let at = found.ok_or_else(|| Error::BadInput(format!("the plan has no pass {}", index + 1)))?;
    let mut steps: Vec<Step> = steps[at.saturating_sub(1)..=at].iter().copied().cloned().collect();
    // A table's depths are those of the scene's own mode, which is `standard` unless its file says otherwise.
    if plan.mapping.is_reversed() != (scene.depth.mode == Some(DepthMode::Reversed)) {
        steps.iter_mut().for_each(Step::reverse_depth);
    }
    let (clear, pass) = match &steps[..] {
        [Step::Clear(clear), Step::Draw(pass)] => (Some(clear), pass),
        [.., Step::Draw(pass)] => (None, pass),
        _ => unreachable!("the last step is the pass"),
    };
    let own = scene.passes.get(index).map(|own| own.given.clone());
    let comment = if own.is_none() { left_out(pass) } else { String::new() };
    let mut table = with_state(own.unwrap_or_else(|| with_draws(scene, pass)), clear, pass);
    // A table's scissor is in pixels of the camera's own size. One that was not edited is kept, and so not rounded twice.
    let own_size = scene.camera().size.unwrap_or(plan.size);
    let factor = own_size.scale_to_fit(plan.size);
    let planned = table.scissor.map(|[x, y, width, height]| {
        Rect::new(x, y, width, height).rescaled([own_size, plan.size], factor)
    });
    if pass.scissor_shows && planned != Some(pass.scissor) {
        let area = pass.scissor.rescaled([plan.size, own_size], 1.0 / factor);
        table.scissor = Some([area.left, area.top, area.size().width, area.size().height]);
    }
    // A table that states each default is the measure of what need not be said.
    let front = Stencil { reference: 1, compare_mask: 255, write_mask: 255, ..Stencil::OFF };
    let depth = PassDepth { write: Some(true), range: Some([0.0, 1.0]), ..PassDepth::default() };
    let defaults = UserPass {
        depth,
        stencil: stencil(front),
        color_mask: Some("rgba".into()),
        ..UserPass::default()
    };
    Ok(format!("{comment}[[pass]]\n{}", stated_keys(&table, &defaults)?))
}

/// A table that draws what a technique's pass draws, as far as one can.
fn with_draws(scene: &Scene, pass: &Pass) -> UserPass {
    let mut draw = Vec::new();
    for instance in pass.draws.meshes().iter().flat_map(|it| it.instances.iter()) {
        let body = scene.bodies.iter().find(|body| body.ids.contains(&instance.id));
        draw.extend(body.map(|body| body.name.clone()).filter(|name| !draw.contains(name)));
    }
    UserPass {
        name: pass.name.clone(),
        purpose: Some(pass.purpose.to_string()),
        draw,
        ..UserPass::default()
    }
}

fn with_state(table: UserPass, clear: Option<&Clear>, pass: &Pass) -> UserPass {
    let mut cull_modes = pass.draws.meshes().iter().map(|draw| pass.cull_mode(Some(draw)));
    let cull = cull_modes.next().unwrap_or(pass.cull_mode(None));
    let has_winding = pass.front_face != FrontFace::COUNTER_CLOCKWISE || table.transform.is_some();
    UserPass {
        clear: clear.map_or(PassClear::default(), |clear| PassClear {
            // A plan's clear colour is multiplied by its alpha, and a table's is not.
            color: clear.color.map(|it| Rgba::from_linear((it / it.w.max(1e-6)).with_w(it.w))),
            depth: clear.depth,
            stencil: clear.stencil,
        }),
        full_screen: if let Draws::FullScreenTriangle(depth) = pass.draws {
            Some(depth)
        } else {
            None
        },
        color: if let Paint::Flat(color) = pass.color.paint {
            Some(Rgba::from_linear(color))
        } else {
            None
        },
        blend: pass.color.blend,
        color_mask: Some(channels(pass.color.write_mask).to_lowercase()),
        cull: Named(if cull_modes.all(|other| other == cull) { cull } else { CullModeFlags::NONE }),
        front_face: has_winding.then_some(Named(pass.front_face)),
        polygon_mode: Named(pass.polygon_mode),
        depth: PassDepth {
            test: Some(Named(pass.depth.compare_op)),
            write: Some(pass.depth.write),
            bias: pass.depth.bias,
            range: Some(pass.depth.range),
            clamp: pass.depth_clamp,
        },
        stencil: if pass.stencil_enabled() {
            stencil(pass.stencil)
        } else {
            PassStencil::default()
        },
        stencil_back: pass.stencil_back.map(stencil),
        ..table
    }
}

fn stencil(state: Stencil) -> PassStencil {
    PassStencil {
        test: Some(Named(state.compare_op)),
        reference: Some(state.reference),
        read_mask: Some(state.compare_mask),
        write_mask: Some(state.write_mask),
        fail: Some(Named(state.fail_op)),
        depth_fail: Some(Named(state.depth_fail_op)),
        pass: Some(Named(state.pass_op)),
    }
}

/// A comment on what a technique's pass has, and a table has not.
fn left_out(pass: &Pass) -> String {
    let extras = [
        (
            !matches!(pass.draws, Draws::Meshes(_) | Draws::FullScreenTriangle(_)),
            "what this pass draws",
        ),
        (pass.attachment != Attachment::Frame, "the shadow map"),
        (pass.projector.is_some(), "the projector"),
        (pass.wire.is_some(), "the painting of edges alone"),
        (pass.peel, "the test against the last layer"),
        (pass.clip_plane.is_some(), "the view, which `transform` or `clip` can give"),
        (pass.color.opacity < 1.0, "the opacity, which `color` can give"),
    ];
    let lines = extras.iter().filter(|(applies, _)| *applies);
    lines.map(|(_, what)| format!("# Left out: {what}.\n")).collect()
}
