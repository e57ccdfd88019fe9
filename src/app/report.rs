//! `info`, `scenes` and `precision`.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde_json::json;

use super::args::{InfoArgs, PrecisionArgs, SceneArgs};
use super::{Usage, encode, files, json, open_scene, plot, table};
use crate::model::Model;
use crate::scene::{Assets, BUILT_IN, Description, Styling};
use crate::spelling::suggestion;
use crate::{Adapter, DeviceOptions, Renderer, Scene, inspect};

/// The most objects that `info` lists as text.
const MAX_LISTED: usize = 50;

pub fn info(args: &InfoArgs, device: &DeviceOptions) -> Result<String> {
    let Some(path) = &args.scene else { return devices(args.json, device) };
    let scene = open_scene(
        &SceneArgs { scene: path.clone(), styling: args.styling.clone() },
        &mut Assets::default(),
    )?;
    let (bounds, triangles, labels) =
        (scene.exact_bounds(), scene.triangles(), (1..).zip(scene.labels()));
    if args.json {
        let objects = labels.map(|(id, label): (u32, _)| json!({ "id": id, "name": label.name, "triangles": label.triangles }));
        return json(
            &json!({ "triangles": triangles, "min": bounds.min, "max": bounds.max, "objects": Vec::from_iter(objects) }),
        );
    }
    let rows = labels
        .take(MAX_LISTED)
        .map(|(id, label)| [id.to_string(), label.name.clone(), label.triangles.to_string()]);
    let more = scene.labels().len().checked_sub(MAX_LISTED).filter(|&more| more > 0);
    let rest = more.map_or(String::new(), |more| format!("and {more} more, which --json lists\n"));
    let (min, max) = (bounds.min, bounds.max);
    Ok(format!(
        "{triangles} triangles, from {min:.6} to {max:.6}\n{}{rest}",
        table(["id", "object", "triangles"], rows)
    ))
}

fn devices(as_json: bool, options: &DeviceOptions) -> Result<String> {
    let adapters = options.adapters()?;
    let chosen = Adapter::choose(&adapters, options.device.as_deref())?;
    let auto = chosen.depth_format(Default::default())?;
    if as_json {
        let devices = adapters.iter().map(|adapter| {
            json!({
                "index": adapter.index, "name": adapter.name, "type": format!("{:?}", adapter.kind),
                "depth_formats": adapter.formats, "msaa": adapter.sample_counts(), "chosen": adapter.index == chosen.index,
            })
        });
        return json(&json!({ "devices": Vec::from_iter(devices), "depth_format": auto }));
    }
    let rows = adapters.iter().map(|adapter| {
        let formats: Vec<_> = adapter.formats.iter().map(ToString::to_string).collect();
        [
            adapter.index.to_string(),
            adapter.name.clone(),
            format!("{:?}", adapter.kind),
            formats.join(" "),
            format!("{:?}", adapter.sample_counts()),
        ]
    });
    Ok(format!(
        "{}Chosen: {}, with {auto}\n",
        table(["#", "device", "type", "depth formats", "MSAA"], rows),
        chosen.name
    ))
}

pub fn scenes(path: Option<&Path>, styling: &Styling) -> Result<String> {
    if let Some(model) = path.filter(|path| Model::is_model_file(path)) {
        let mut assets = Assets::default();
        let description = Description::around(model, styling, &mut assets)?;
        // A scene that would not open is of no use to go on from.
        Scene::with_assets(description.clone(), &mut assets)?;
        return Ok(format!(
            "# The model's path is relative to this file.\n{}",
            description.to_toml()?
        ));
    }
    ensure!(
        *styling == Styling::default(),
        Usage("these flags are for a model; name its file".into())
    );
    let Some(name) = path.map(Path::to_string_lossy) else {
        // A built-in scene opens with a comment that says what it shows.
        let summary = |text: &str| {
            text.lines().next().unwrap_or_default().trim_start_matches("# ").to_owned()
        };
        return Ok(table(
            ["scene", "shows"],
            BUILT_IN.iter().map(|(name, text)| [(*name).to_owned(), summary(text)]),
        ));
    };
    let found =
        BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, text)| (*text).to_owned());
    found.ok_or_else(|| {
        let nearest = suggestion(&name, BUILT_IN.iter().map(|(known, _)| *known));
        anyhow!("{name:?} is not among the built-in scenes, which `zstencil scenes` lists{nearest}")
    })
}

pub fn precision(args: &PrecisionArgs, device: &DeviceOptions) -> Result<String> {
    if let Some(path) = &args.output {
        files::extension(path, "-o", &["png"])?;
        files::resolve(path)?;
    }
    let precision = inspect::precision(&mut Renderer::with_device(device)?, args.near, args.far)?;
    if let Some(path) = &args.output {
        let plot = plot::plot(&precision)?;
        files::write_all(&[(path.clone(), encode::picture(plot.size, &plot.color)?.into())])?;
    }
    if args.json {
        return json(&precision);
    }
    let mut text = format!(
        "The smallest gap that {} puts in the right order: measured (predicted)\n",
        precision.device
    );
    let series: Vec<_> = precision.series().collect();
    for modes in series.as_chunks::<3>().0 {
        let cell = |mode: usize, row: usize| {
            format!("{:.1e} ({:.1e})", modes[mode][row].gap, modes[mode][row].predicted)
        };
        let rows = (0..modes[0].len()).map(|row| {
            [format!("{:.3}", modes[0][row].distance), cell(0, row), cell(1, row), cell(2, row)]
        });
        let [a, b, c] = modes.map(|rows| rows[0].mode.to_string());
        text += &format!("\n{}", table([&format!("{} at", modes[0][0].format), &a, &b, &c], rows));
    }
    Ok(format!("{text}\n{}\n", precision.advice))
}
