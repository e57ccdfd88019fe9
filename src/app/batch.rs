//! `render` and `bench`: one frame or many, with no display.

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, mpsc};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;
use serde_json::json;

use super::args::{BenchArgs, CameraArgs, RenderArgs};
use super::encode::Encoding;
use super::files::{self, Pattern};
use super::{Usage, json, open};
use crate::inspect::Show;
use crate::scene::Assets;
use crate::{Camera, DeviceOptions, Frame, Options, Outputs, Renderer, Scene, Size, Viewpoint};

const WARM_UP_FRAMES: usize = 3;
/// The most frames that are encoded at once. It bounds a batch's memory.
const MAX_WRITERS: usize = 8;

pub fn render(args: &RenderArgs, device: &DeviceOptions) -> Result<String> {
    let (outputs, listed) = (outputs(args)?, args.cameras.listed()?);
    let frames = args.cameras.frames(listed.as_deref())?;
    if args.cameras.count(listed.as_deref()) > 1 {
        outputs.iter().try_for_each(|(pattern, _)| pattern.require_number())?;
    }
    let paths = frames
        .clone()
        .flat_map(|frame| outputs.iter().map(move |(pattern, _)| pattern.path(frame)));
    let places = distinct_places(paths.chain(args.save_cameras.clone()))?;

    let mut assets = Assets::default();
    // Other views are drawn one frame at a time.
    expect_frames(if args.show == Show::Color { frames.len() } else { 1 });
    let (scene, mut renderer) = open(&args.scene, device, &mut assets)?;
    for input in assets.files().iter().filter_map(|input| input.canonicalize().ok()) {
        ensure!(
            !places.contains(&input),
            Usage(format!("{} is part of the scene; write to another name", input.display()))
        );
    }
    let cameras = args.cameras.all(listed, &scene, args.frame.size)?;

    let mut notes = String::new();
    write_frames(&outputs, frames.len(), |send| {
        draw(args, &mut renderer, &scene, &cameras[frames.clone()], &mut notes, |index, frame| {
            send(frames.start + index, frame)
        })
    })?;
    if let Some(path) = &args.save_cameras {
        let exact = cameras
            .iter()
            .map(|camera| Ok(Viewpoint::new(camera, &scene, args.frame.size)?.to_camera()));
        files::write_all(&[(
            path.clone(),
            json(&exact.collect::<Result<Vec<_>>>()?)?.into_bytes().into(),
        )])?;
    }
    Ok(notes)
}

/// Renders what the flags ask for. `notes` gets the pairs of objects that z-fight.
fn draw(
    args: &RenderArgs,
    renderer: &mut Renderer,
    scene: &Scene,
    cameras: &[Camera],
    notes: &mut String,
    mut send: impl FnMut(usize, Frame) -> Result<()>,
) -> Result<()> {
    let color = args.output.is_some() && args.show == Show::Color;
    let outputs = Outputs {
        color,
        depth: args.depth.is_some(),
        ids: args.ids.is_some(),
        stencil: args.stencil.is_some(),
    };
    let options = Options { outputs, ..args.frame.options() };
    if args.show == Show::Color {
        return renderer.render_each(scene, cameras, &options, |index, frame| {
            send(index, std::mem::take(frame))
        });
    }
    for (index, camera) in cameras.iter().enumerate() {
        let shown = renderer.show(scene, camera, &options, args.show)?.with_legend()?;
        if args.show == Show::ZFighting {
            notes.extend(shown.legend.iter().map(|(_, pair)| format!("z-fighting: {pair}\n")));
        }
        send(
            index,
            Frame {
                size: shown.size,
                color: shown.color,
                ..renderer.render_from(scene, camera, &options)?
            },
        )?;
    }
    Ok(())
}

/// Encodes and writes the frames that `produce` sends, on other threads, while it renders more.
fn write_frames(
    outputs: &[(Pattern, Encoding)],
    count: usize,
    produce: impl FnOnce(&dyn Fn(usize, Frame) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let progress = if count > 1 { ProgressBar::new(count as u64) } else { ProgressBar::hidden() };
    let write = |number, frame: Frame| {
        // Until there is something to write, an interrupt may as well end the program at once.
        files::stop_gently();
        let encode = |(pattern, encoding): &(Pattern, Encoding)| {
            let path = pattern.path(number);
            let bytes = encoding.encode(&frame).with_context(|| path.display().to_string())?;
            Ok((path, bytes))
        };
        files::write_all(&outputs.iter().map(encode).collect::<Result<Vec<_>>>()?)?;
        progress.inc(1);
        anyhow::Ok(())
    };
    let (sender, receiver) = mpsc::sync_channel::<(usize, Frame)>(1);
    let (receiver, failure) = (Mutex::new(receiver), Mutex::new(None));
    let failed = || failure.lock().ok()?.take();
    let writers = std::thread::available_parallelism()?.get().min(MAX_WRITERS).min(count);
    let produced = std::thread::scope(|scope| {
        for _ in 0..writers {
            scope.spawn(|| {
                for (number, frame) in std::iter::from_fn(|| receiver.lock().ok()?.recv().ok()) {
                    if let (Err(error), Ok(mut first)) = (write(number, frame), failure.lock()) {
                        first.get_or_insert(error);
                    }
                }
            });
        }
        // The sender goes with this closure, and the writers stop when it does.
        let sender = sender;
        produce(&|number, frame| failed().map_or_else(|| Ok(sender.send((number, frame))?), Err))
    });
    progress.finish_and_clear();
    produced.and(failed().map_or(Ok(()), Err))
}

/// It must come before the device is opened.
fn expect_frames(count: usize) {
    if crate::tuning::lanes::fill_the_machine(count) {
        crate::gpu::one_thread_for_each_lavapipe();
    }
}

fn outputs(args: &RenderArgs) -> Result<Vec<(Pattern, Encoding)>> {
    let depth_png = Encoding::DepthPng(args.depth_scale);
    let kinds: [(_, _, &[_], &[_]); 4] = [
        (&args.output, "-o", &["png"], &[Encoding::ColorPng]),
        (
            &args.depth,
            "--depth",
            &["npy", "exr", "png"],
            &[Encoding::DepthNpy, Encoding::DepthExr, depth_png],
        ),
        (&args.ids, "--ids", &["npy", "png"], &[Encoding::IdsNpy, Encoding::IdsPng]),
        (
            &args.stencil,
            "--stencil",
            &["npy", "png"],
            &[Encoding::StencilNpy, Encoding::StencilPng],
        ),
    ];
    let given = kinds.into_iter().filter_map(|(path, flag, extensions, encodings)| {
        let path = path.as_ref()?;
        Some(
            files::extension(path, flag, extensions)
                .map(|index| (Pattern::new(path), encodings[index])),
        )
    });
    given.collect()
}

fn distinct_places(paths: impl Iterator<Item = PathBuf>) -> Result<HashSet<PathBuf>> {
    let mut places = HashSet::new();
    for path in paths {
        ensure!(
            places.insert(files::resolve(&path)?),
            Usage(format!(
                "two outputs would be written to {}; give each its own name",
                path.display()
            ))
        );
    }
    Ok(places)
}

impl CameraArgs {
    fn listed(&self) -> Result<Option<Vec<Camera>>> {
        self.cameras.as_deref().map(Camera::read_list).transpose()
    }

    fn count(&self, listed: Option<&[Camera]>) -> usize {
        listed.map_or(self.orbit.unwrap_or(1) as usize, <[_]>::len)
    }

    /// A range may run past the end, so that a scheduler can cut a batch into equal jobs.
    fn frames(&self, listed: Option<&[Camera]>) -> Result<Range<usize>> {
        let (count, wanted) =
            (self.count(listed), self.frame_range.clone().unwrap_or(0..usize::MAX));
        let outside = || {
            Usage(format!(
                "--frame-range starts at {}, but the frames are 0..{count}",
                wanted.start
            ))
        };
        if wanted.start < count {
            Ok(wanted.start..wanted.end.min(count))
        } else {
            Err(anyhow!(outside()))
        }
    }

    fn all(&self, listed: Option<Vec<Camera>>, scene: &Scene, size: Size) -> Result<Vec<Camera>> {
        match (listed, self.orbit) {
            (Some(listed), _) => Ok(listed),
            (None, Some(frames)) => scene.camera().orbit(scene, size, frames as usize),
            (None, None) => Ok(vec![*scene.camera()]),
        }
    }
}

pub fn bench(args: &BenchArgs, device: &DeviceOptions) -> Result<String> {
    let (listed, options) = (args.cameras.listed()?, args.frame.options());
    let frames = args.cameras.frames(listed.as_deref())?;
    expect_frames(frames.len());
    let (scene, mut renderer) = open(&args.scene, device, &mut Assets::default())?;
    let cameras = &args.cameras.all(listed, &scene, options.size)?[frames];

    let mut run =
        |cameras: &[Camera]| renderer.render_each(&scene, cameras, &options, |_, _| Ok(()));
    run(&[cameras[0]; WARM_UP_FRAMES])?;
    let start = Instant::now();
    run(cameras)?;
    let (frames, device) = (cameras.len(), &renderer.adapter().name);
    let ms_per_frame = start.elapsed().as_secs_f64() * 1000.0 / frames as f64;
    if args.json {
        let (size, triangles) = (options.size.to_string(), scene.triangles());
        return json(&json!({
            "ms_per_frame": ms_per_frame, "frames": frames, "size": size, "msaa": options.msaa,
            "triangles": triangles, "device": device,
        }));
    }
    Ok(format!(
        "{ms_per_frame:.2} ms per frame: {frames} at {} and {}x MSAA, on {device}\n",
        options.size, options.msaa
    ))
}
