//! The program: its command line, its files and its window.

mod args;
mod bench;
mod cameras;
mod choices;
mod encode;
mod explain;
mod files;
mod legend;
mod plot;
mod reference;
mod render;
mod report;
mod svg;
#[cfg(feature = "window")]
mod window;
mod writers;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::scene::Assets;
use crate::{DeviceOptions, Renderer, Scene, Tuning, Validation, Workers};
use args::{Cli, Command, SceneArgs};
#[cfg(feature = "window")]
use window::view;

/// A command line that cannot be meant.
#[derive(Debug)]
struct Usage(String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Exits with 0 when done, 1 for bad input or a device failure, 2 for bad usage, 3 for a message of the
/// validation layer, 4 for a picture that differs from its reference, and 130 if it is interrupted.
pub fn main() -> ExitCode {
    crate::keep_freed_memory();
    crate::gpu::lavapipe::host::prefer_huge_pages_for_heap();
    let cli = Cli::read();
    let validation = cli.device.validate.then(Validation::default);
    let device = DeviceOptions {
        device: cli.device.device,
        validation: validation.clone(),
        tuning: cli.device.tuning,
        ..Default::default()
    };
    let result = run(cli.command.unwrap_or(Command::View(cli.view)), &device);

    // Every Vulkan object is gone by now, so leaks have been reported too.
    let messages = validation.map(|validation| validation.messages()).unwrap_or_default();
    messages.iter().for_each(|message| say("validation", message));
    let code = match result {
        Ok(()) => 0,
        // Whoever was reading has seen enough.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => {
            say("error", &format!("{error:#}"));
            match error {
                _ if error.is::<Usage>() => 2,
                _ if error.is::<reference::Differs>() => 4,
                _ if error.is::<files::Interrupted>() => 130,
                _ => 1,
            }
        }
    };
    ExitCode::from(if messages.is_empty() { code } else { 3 })
}

fn run(command: Command, device: &DeviceOptions) -> Result<()> {
    let text = match command {
        Command::View(args) => return view(args, device),
        Command::Render(args) => render::run(&args, device)?,
        Command::Bench(args) => bench::run(&args, device)?,
        Command::Explain(args) => explain::run(&args, device)?,
        Command::Precision(args) => report::precision(&args, device)?,
        Command::Info(args) => report::info(&args, device)?,
        Command::Scenes { name, styling } => report::scenes(name.as_deref(), &styling.styling())?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "zstencil", &mut script);
            String::from_utf8(script)?
        }
    };
    Ok(io::stdout().write_all(printable(&text).as_bytes())?)
}

#[cfg(not(feature = "window"))]
fn view(_: args::ViewArgs, _: &DeviceOptions) -> Result<()> {
    anyhow::bail!(
        "this build has no window; use `zstencil render`, or build with the feature `window`"
    )
}

fn say(kind: &str, message: &str) {
    // If nobody reads the error stream, there is nobody to tell of that either.
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

/// Names come from users' files, and must not drive the terminal.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "\u{fffd}")
}

fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// A table without rules, which wraps its cells to fit a terminal.
fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = comfy_table::Table::new();
    table
        .load_style(comfy_table::presets::NOTHING)
        .set_content_arrangement(comfy_table::ContentArrangement::Dynamic);
    let width = table.width().unwrap_or(120);
    table.set_width(width).set_header(header).add_rows(rows).trim_fmt() + "\n"
}

fn open_scene(args: &SceneArgs, assets: &mut Assets) -> Result<Scene> {
    let scene = Scene::open_with(&args.scene, &args.styling.styling(), assets)?;
    scene.warnings().iter().for_each(|warning| say("warning", warning));
    Ok(scene)
}

/// Opens the device while the scene loads.
fn open(
    args: &SceneArgs,
    device: &DeviceOptions,
    assets: &mut Assets,
) -> Result<(Scene, Renderer)> {
    std::thread::scope(|scope| {
        let renderer = scope.spawn(|| Renderer::with_device(device));
        let scene = open_scene(args, assets)?;
        Ok((scene, renderer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
    })
}

/// Prepares the process for a batch. It must come before the device is opened, and before any thread starts.
fn expect_frames(count: usize, device: &DeviceOptions) {
    let may_have_workers = matches!(device.tuning, Tuning::Auto | Tuning::Cpu);
    if let Some(workers) = Workers::for_frames(count).filter(|_| may_have_workers) {
        crate::gpu::lavapipe::host::set_threads_of_each_lavapipe(workers.lavapipe_threads());
    }
}
