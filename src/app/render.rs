//! `render`: one frame or many, to files, with no display.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Error, Result, ensure};

use super::args::RenderArgs;
use super::encode::Encoding;
use super::files::{self, Pattern};
use super::legend::with_legend;
use super::writers::{Output, write_frame, write_frames};
use super::{Usage, expect_frames, json, open, say};
use crate::inspect::{self, Show};
use crate::scene::Assets;
use crate::{Camera, DeviceOptions, Frame, Options, Outputs, Renderer, Scene, Viewpoint};

/// Returns what there is to print: the pairs of objects that z-fight, if `--show` asks for them.
pub fn run(args: &RenderArgs, device: &DeviceOptions) -> Result<String> {
    // Whatever is wrong with the flags is refused before anything slow happens.
    let (mut outputs, listed) = (outputs(args)?, args.cameras.listed()?);
    if let Some(path) = &args.save_cameras {
        files::extension(path, "--save-cameras", &["json"])?;
    }
    let numbers = args.cameras.frames(listed.as_deref())?;
    if args.cameras.count(listed.as_deref()) > 1 {
        outputs.iter().try_for_each(|(pattern, _)| pattern.require_number())?;
    }
    let paths =
        numbers.clone().flat_map(|number| outputs.iter().map(move |(it, _)| it.path(number)));
    let places = distinct_places(paths.chain(args.save_cameras.clone()))?;

    let is_batch = numbers.len() > 1 && args.show == Show::Color;
    expect_frames(if is_batch { numbers.len() } else { 1 }, device);
    let mut assets = Assets::default();
    let (scene, mut renderer) = open(&args.scene, device, &mut assets)?;
    for input in assets.files().iter().filter_map(|input| input.canonicalize().ok()) {
        let advice = || format!("{} is part of the scene; write to another name", input.display());
        ensure!(!places.contains(&input), Usage(advice()));
    }
    let (cameras, options) = (args.cameras.all(listed, &scene, args.frame.size)?, options(args));
    for (_, encoding) in &mut outputs {
        if let Encoding::ColorPng { alpha } = encoding {
            *alpha = scene.may_have_alpha();
        }
    }
    if options.outputs.depth || options.outputs.ids {
        warn_of_translucent(&scene);
    }

    let mut notes = String::new();
    let mut draw = |renderer: &mut Renderer, number: usize| match args.show {
        Show::Color => Ok(renderer.render_from(&scene, &cameras[number], &options)?),
        show => draw_shown(renderer, &scene, &cameras[number], &options, show, &mut notes),
    };
    if numbers.len() == 1 {
        let frame = draw(&mut renderer, numbers.start)?;
        write_frame(&outputs, numbers.start, &frame)?;
    } else if is_batch {
        write_frames(&outputs, numbers.len(), |send| {
            let send =
                |index, frame: &mut Frame| send(numbers.start + index, std::mem::take(frame));
            Ok(renderer.render_each(&scene, &cameras[numbers.clone()], &options, send)?)
        })?;
    } else {
        write_frames(&outputs, numbers.len(), |send| {
            numbers.clone().try_for_each(|number| {
                send(number, draw(&mut renderer, number)?).map_err(Error::from_boxed)
            })
        })?;
    }

    if let Some(path) = &args.save_cameras {
        let exact = |camera| Ok(Viewpoint::new(camera, &scene, args.frame.size)?.to_camera());
        let text = json(&cameras.iter().map(exact).collect::<Result<Vec<_>>>()?)?;
        files::write_all(&[(path.clone(), text.into_bytes().into())])?;
    }
    Ok(notes)
}

fn warn_of_translucent(scene: &Scene) {
    const MOST_NAMES: usize = 10;
    let names = scene.wholly_translucent();
    if !names.is_empty() {
        let listed: Vec<_> =
            names.iter().take(MOST_NAMES).map(|name| format!("{name:?}")).collect();
        let more = if names.len() > MOST_NAMES {
            format!(" and {} more", names.len() - MOST_NAMES)
        } else {
            String::new()
        };
        say(
            "warning",
            &format!(
                "depth and ids leave out what is translucent: {}{more}; an opaque `color` on the object brings it in",
                listed.join(", ")
            ),
        );
    }
}

fn options(args: &RenderArgs) -> Options {
    let outputs = Outputs {
        color: args.output.is_some() && args.show == Show::Color,
        depth: args.depth.is_some(),
        ids: args.ids.is_some(),
        stencil: args.stencil.is_some(),
    };
    Options { outputs, ..args.frame.options() }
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

fn outputs(args: &RenderArgs) -> Result<Vec<Output>> {
    let depth_png = Encoding::DepthPng(args.depth_scale);
    let kinds: [(_, _, &[_], &[_]); 4] = [
        (&args.output, "-o", &["png"], &[Encoding::ColorPng { alpha: false }]),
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
