//! `render`: one frame or many, to files, with no display.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Error, Result, ensure};

use super::args::RenderArgs;
use super::encode::Encoding;
use super::files::{self, Pattern};
use super::legend::with_legend;
use super::reference::Reference;
use super::writers::{Files, Rendered, write_frame, write_frames};
use super::{Usage, expect_frames, json, open, say, svg};
use crate::inspect::{self, Show};
use crate::scene::Assets;
use crate::{Camera, DeviceOptions, Frame, Options, Outputs, Renderer, Scene, warnings};

/// Returns what there is to print: the pairs of objects that z-fight, if `--show` asks for them.
pub fn run(args: &RenderArgs, device: &DeviceOptions) -> Result<String> {
    // Whatever is wrong with the flags is refused before anything slow happens.
    let (mut wanted, listed) = (wanted(args)?, args.cameras.listed()?);
    if let Some(path) = &args.save_cameras {
        files::extension(path, "--save-cameras", &["json"])?;
    }
    let numbers = args.cameras.frames(listed.as_deref())?;
    let references = || wanted.reference.iter().map(|it| &it.pictures);
    if args.cameras.count(listed.as_deref()) > 1 {
        wanted.written().chain(references()).try_for_each(Pattern::require_number)?;
    }
    let paths = numbers.clone().flat_map(|number| wanted.written().map(move |it| it.path(number)));
    let places = distinct_places(paths.chain(args.save_cameras.clone()))?;

    let references = references().flat_map(|it| numbers.clone().map(|number| it.path(number)));
    keep_inputs(references, &places, "the reference")?;
    let is_batch = numbers.len() > 1 && args.show == Show::Color && wanted.svg.is_none();
    expect_frames(if is_batch { numbers.len() } else { 1 }, device);
    let mut assets = Assets::default();
    let (scene, mut renderer) = open(&args.scene, device, &mut assets)?;
    keep_inputs(assets.files().iter().cloned(), &places, "part of the scene")?;
    let (cameras, options) =
        (args.cameras.all(listed, &scene, &args.frame)?, options(args, &wanted));
    for (_, encoding) in &mut wanted.outputs {
        if let Encoding::ColorPng { alpha } = encoding {
            *alpha = scene.may_have_alpha();
        }
    }
    warnings::left_out(&scene, &options).inspect(|warning| say("warning", warning));

    let (mut notes, mut empty) = (String::new(), Vec::new());
    let mut note_if_empty = |number: usize, mut rendered: Rendered| {
        if args.show == Show::Color
            && warnings::shows_nothing(&rendered.frame.arrays(), &scene, &options)
        {
            empty.push(number);
        }
        rendered
    };
    let mut draw = |renderer: &mut Renderer, number: usize| {
        let camera = &cameras[number];
        let frame = match args.show {
            Show::Color => renderer.render_from(&scene, camera, &options)?,
            show => draw_shown(renderer, &scene, camera, &options, show, &mut notes)?,
        };
        let svg = wanted
            .svg
            .as_ref()
            .map(|_| draw_svg(renderer, &scene, camera, &options))
            .transpose()?;
        anyhow::Ok(Rendered { frame, svg: svg.unwrap_or_default() })
    };
    if numbers.len() == 1 {
        let frame = note_if_empty(numbers.start, draw(&mut renderer, numbers.start)?);
        write_frame(&wanted, numbers.start, &frame)?;
    } else if is_batch {
        write_frames(&wanted, numbers.len(), |send| {
            let send = |index, frame: &mut Frame| {
                let number = numbers.start + index;
                send(
                    number,
                    note_if_empty(
                        number,
                        Rendered { frame: std::mem::take(frame), svg: Vec::new() },
                    ),
                )
            };
            Ok(renderer.render_each(&scene, &cameras[numbers.clone()], &options, send)?)
        })?;
    } else {
        write_frames(&wanted, numbers.len(), |send| {
            numbers.clone().try_for_each(|number| {
                send(number, draw(&mut renderer, number)?).map_err(Error::from_boxed)
            })
        })?;
    }

    let written =
        |frame| if args.cameras.orbit.is_some() { scene.camera() } else { &cameras[frame] };
    warnings::empty_frames(&empty, cameras.len(), written)
        .inspect(|warning| say("warning", warning));

    if let Some(path) = &args.save_cameras {
        let fitted = cameras.iter().map(|camera| camera.fitted(&scene, options.size));
        let text = json(&fitted.collect::<Result<Vec<_>, _>>()?)?;
        files::write_all(&[(path.clone(), text.into_bytes().into())])?;
    }
    wanted.reference.map_or(Ok(()), Reference::verdict)?;
    Ok(notes)
}

/// Refuses to write to any of the `inputs`, which are `what` the error calls them.
fn keep_inputs(
    inputs: impl Iterator<Item = PathBuf>,
    places: &HashSet<PathBuf>,
    what: &str,
) -> Result<()> {
    for input in inputs.filter_map(|input| input.canonicalize().ok()) {
        let advice = || format!("{} is {what}; write to another name", input.display());
        ensure!(!places.contains(&input), Usage(advice()));
    }
    Ok(())
}

fn options(args: &RenderArgs, wanted: &Files) -> Options {
    let has_png = args.output.is_some() && wanted.svg.is_none();
    let outputs = Outputs {
        color: (has_png || args.reference.is_some()) && args.show == Show::Color,
        depth: args.depth.is_some(),
        ids: args.ids.is_some(),
        stencil: args.stencil.is_some(),
        normals: args.normals.is_some(),
        amodal: args.amodal.is_some(),
    };
    Options { outputs, alpha_cutoff: args.alpha_cutoff, ..args.frame.options() }
}

/// A frame whose colour is one of the views of `--show`, with its legend.
fn draw_shown(
    renderer: &mut Renderer,
    scene: &Scene,
    camera: &Camera,
    options: &Options,
    show: Show,
    notes: &mut String,
) -> Result<Frame> {
    let shown = with_legend(inspect::show(renderer, scene, camera, options, show)?)?;
    if show == Show::ZFighting {
        notes.extend(shown.legend.iter().map(|(_, pair)| format!("z-fighting: {pair}\n")));
    }
    Ok(Frame {
        size: shown.size,
        color: shown.color,
        ..renderer.render_from(scene, camera, options)?
    })
}

fn draw_svg(
    renderer: &mut Renderer,
    scene: &Scene,
    camera: &Camera,
    options: &Options,
) -> Result<Vec<u8>> {
    let drawing = renderer.drawing(scene, camera, options)?;
    if drawing.layers.is_empty() {
        say(
            "warning",
            "the drawing has no lines to write as strokes; give a model --lines, or an object `lines`",
        );
    }
    svg::svg(&drawing, scene)
}

fn wanted(args: &RenderArgs) -> Result<Files> {
    let format = args
        .output
        .as_ref()
        .map(|path| files::extension(path, "-o", &["png", "svg"]))
        .transpose()?;
    let (png, svg) =
        if format == Some(1) { (&None, args.output.as_deref()) } else { (&args.output, None) };
    ensure!(
        svg.is_none() || (args.show == Show::Color && args.frame.until.is_none()),
        Usage("--show and --until give pixels, so -o needs a .png with them".into())
    );
    let depth_png = Encoding::DepthPng(args.depth_scale);
    let kinds: [(_, _, &[_], &[_]); 6] = [
        (png, "-o", &["png"], &[Encoding::ColorPng { alpha: false }]),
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
        (&args.normals, "--normals", &["npy"], &[Encoding::NormalsNpy]),
        (&args.amodal, "--amodal", &["npy"], &[Encoding::AmodalNpy]),
    ];
    let given = kinds.into_iter().filter_map(|(path, flag, extensions, encodings)| {
        let path = path.as_ref()?;
        Some(
            files::extension(path, flag, extensions)
                .map(|index| (Pattern::new(path), encodings[index])),
        )
    });
    let png = |path: &Option<PathBuf>, flag| {
        path.as_ref()
            .map(|path| files::extension(path, flag, &["png"]).map(|_| Pattern::new(path)))
            .transpose()
    };
    let (reference, diff) = (png(&args.reference, "--reference")?, png(&args.diff, "--diff")?);
    let reference = reference.map(|pictures| Reference::new(pictures, args.tolerance, diff));
    Ok(Files { outputs: given.collect::<Result<_>>()?, svg: svg.map(Pattern::new), reference })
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
