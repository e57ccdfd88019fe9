//! `explain`, as text for a terminal.

use std::fmt::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::ExplainArgs;
use super::{json, open, table};
use crate::inspect::{self, Event, Explanation, Outcome, PassReport};
use crate::plan::{Attachment, Plan};
use crate::scene::Assets;
use crate::{DeviceOptions, Renderer, Size};

pub fn run(args: &ExplainArgs, device: &DeviceOptions) -> Result<String> {
    let (scene, mut renderer) = open(&args.scene, device, &mut Assets::default())?;
    let plan = renderer.plan(&scene, &args.frame.camera(scene.camera()), &args.frame.options())?;
    if let Some(pixel) = args.pixel {
        let events = inspect::history(&mut renderer, &scene, &plan, pixel)?;
        return if args.json {
            let (clears, fragments): (Vec<_>, Vec<_>) =
                events.iter().partition(|it| it.outcome == Outcome::Cleared);
            json(&json!({ "pixel": pixel, "history": fragments, "clears": clears }))
        } else {
            history(pixel, &events)
        };
    }
    let chosen = args.pass.as_ref().map(|name| plan.find_pass(name)).transpose()?;
    if let Some((index, language)) = chosen.zip(args.code) {
        return Ok(inspect::code(&mut renderer, &plan, index, language)?);
    }
    let mut explanation = inspect::explain(&mut renderer, &scene, &plan)?;
    explanation.passes.retain(|pass| chosen.is_none_or(|index| pass.number == index + 1));
    match chosen {
        _ if args.json => json(&explanation),
        Some(index) => {
            Ok(in_full(&explanation.passes[0])? + &sketch_of_map(&mut renderer, plan, index)?)
        }
        None => overview(&explanation),
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn samples(pass: &PassReport) -> String {
    pass.samples_passed.map_or("?".to_owned(), |count| count.to_string())
}

fn overview(explanation: &Explanation) -> Result<String> {
    let mut text = format!("{}\n", explanation.summary);
    for (number, render_pass) in (1..).zip(&explanation.render_passes) {
        writeln!(text)?;
        render_pass.before.iter().try_for_each(|copy| writeln!(text, "{copy}"))?;
        writeln!(text, "Render pass {number}")?;
        for attachment in &render_pass.attachments {
            let field = |key, prefix| plain(&attachment[key]).replace(prefix, "");
            let clear = field("clearValue", "null");
            let load = format!("{} {clear}", field("loadOp", "VK_ATTACHMENT_LOAD_OP_"));
            let (name, format) = (plain(&attachment["name"]), field("format", "VK_FORMAT_"));
            writeln!(
                text,
                "  {name:8}{format:20}load {load:16}store {}",
                field("storeOp", "VK_ATTACHMENT_STORE_OP_")
            )?;
        }
        let rows =
            explanation.passes.iter().filter(|pass| pass.render_pass == number).map(|pass| {
                let [depth, stencil, color] = pass.brief.clone();
                [
                    pass.number.to_string(),
                    pass.name.clone(),
                    depth,
                    stencil,
                    color,
                    pass.draws.len().to_string(),
                    samples(pass),
                ]
            });
        text += &table(["#", "pass", "depth", "stencil", "colour", "draws", "samples"], rows);
    }
    Ok(
        text + "\nA stencil test and REPLACE have their reference. A compareMask or writeMask follows &, unless it is 0xff.\n--pass N shows one pass in full, with what it is for. --code rust or --code c prints it as code.\n"
    )
}

fn in_full(pass: &PassReport) -> Result<String> {
    let mut text = format!("Pass {}: {}\n{}\n\n", pass.number, pass.name, pass.purpose);
    for (field, value) in &pass.state {
        match value.as_object() {
            Some(inner) => inner.iter().try_for_each(|(name, value)| {
                writeln!(text, "  {:32}{}", format!("{field}.{name}"), plain(value))
            })?,
            None => writeln!(text, "  {field:32}{}", plain(value))?,
        }
    }
    writeln!(text, "\nDraws")?;
    pass.draws.iter().try_for_each(|draw| writeln!(text, "  {draw}"))?;
    Ok(text + &format!("\nSamples that passed: {}\n", samples(pass)))
}

/// The shadow map as text, if the pass with this index draws it.
fn sketch_of_map(renderer: &mut Renderer, mut plan: Plan, index: usize) -> Result<String> {
    const DARK_TO_BRIGHT: &[u8] = b" .:-=+*#%@";
    if plan.passes()[index].attachment != Attachment::ShadowMap {
        return Ok(String::new());
    }
    plan.stop_after(index);
    let (side, map) =
        (plan.shadow_map.side, inspect::shadow_map(renderer, &plan, Size::new(72, 48))?);
    let mut text = format!(
        "\nThe map, of {side}x{side}, with @ nearest to the light. `render --show shadow-map` draws it.\n"
    );
    // A letter is about twice as high as it is wide, so every other row is left out.
    for row in map.color.chunks(map.size.width as usize).step_by(2) {
        let letter = |&[_, green, ..]: &[u8; 4]| {
            char::from(DARK_TO_BRIGHT[usize::from(green) * DARK_TO_BRIGHT.len() / 256])
        };
        writeln!(text, "{}", String::from_iter(row.iter().map(letter)).trim_end())?;
    }
    Ok(text)
}

fn history([x, y]: [u32; 2], events: &[Event]) -> Result<String> {
    let mut text = format!(
        "Pixel {x},{y}{}\n",
        if events.is_empty() { ": nothing is drawn there." } else { "" }
    );
    for event in events {
        let outcome = match event.outcome {
            Outcome::Cleared => "ignores every test",
            Outcome::Passed => "passed",
            Outcome::StencilFailed => "stopped by the stencil test",
            Outcome::DepthFailed => "stopped by the depth test",
        };
        writeln!(text, "\n{:3} {}: {} {outcome}", event.number, event.pass, event.object)?;
        for (name, test) in [("stencil", &event.stencil_test), ("depth", &event.depth_test)] {
            test.iter().try_for_each(|test| writeln!(text, "      {name:8}{test}"))?;
        }
        let Event { stencil, depth, distance, color, .. } = event;
        writeln!(
            text,
            "      {:8}stencil {stencil}, depth {depth} (distance {distance}), colour {color}",
            "after"
        )?;
    }
    Ok(text)
}
