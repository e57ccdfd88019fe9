//! Finding a scene by its path or its name, and reading its text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Deserializer};

use super::fault::line_at;
use super::{Assets, Description, Scene, Styling, bare};
use crate::error::Error;
use crate::model::Model;
use crate::spelling::{suggestion, with_suggestion};

/// The built-in scenes: each one's name, and its TOML.
pub const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/scenes.rs"));

/// The largest scene or camera file.
const MAX_TEXT_BYTES: u64 = 256 << 20;

impl Scene {
    /// Opens a `.toml` scene, a model, or the built-in scene of that name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path.as_ref(), &Styling::default(), &mut Assets::default())
    }

    /// Like [`open`](Self::open), with a view, a background, or techniques for a bare model. What `assets` already holds is
    /// not read again.
    pub fn open_with(path: &Path, styling: &Styling, assets: &mut Assets) -> Result<Self, Error> {
        if Model::is_model_file(path) {
            return bare::scene(path, styling, assets);
        }
        Self::open_scene_file(path, styling, assets).map_err(Error::bad_input)
    }

    fn open_scene_file(path: &Path, styling: &Styling, assets: &mut Assets) -> Result<Self> {
        let name = path.to_string_lossy();
        let built_in = BUILT_IN.iter().find(|(known, _)| *known == name);
        if built_in.is_none()
            && !path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"))
        {
            let nearest = suggestion(&name, BUILT_IN.iter().map(|(known, _)| *known));
            bail!(
                "{name}: not a scene (.toml), a model (.gltf, .glb, .obj, .stl, .ply) or one of the \
                 built-in scenes, which `zstencil scenes` lists{nearest}"
            );
        }
        ensure!(
            *styling == styling.for_any_scene(),
            "{name}: --floor, --outline, --lines, --section, --uncut, --hide and --up are for a bare model; in a scene, \
             add a quad for the floor, give the object the key of that name, or give the camera `up`"
        );
        if let Some((_, text)) = built_in {
            return Self::parse(text, &name, Path::new(""), styling, assets);
        }
        assets.note_file(path);
        Self::parse(&read_text(path)?, &name, path.parent().unwrap_or(path), styling, assets)
    }

    /// Builds a scene from the text of a scene file. Its paths are relative to the current folder.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        Self::parse(text, "scene", Path::new(""), &Styling::default(), &mut Assets::default())
            .map_err(Error::bad_input)
    }

    fn parse(
        text: &str,
        file: &str,
        folder: &Path,
        styling: &Styling,
        assets: &mut Assets,
    ) -> Result<Self> {
        let mut description: Description = toml::from_str(text).map_err(|error| {
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            let shown: String =
                text.lines().nth(line - 1).unwrap_or("").chars().take(120).collect();
            let single = shown.starts_with('[') && error.message().ends_with("expected a sequence");
            let way_out =
                if single { "; there can be many of these, so double the brackets" } else { "" };
            anyhow!(
                "{file}:{line}: {}{way_out}\n    {}",
                with_suggestion(error.message()),
                shown.trim()
            )
        })?;
        ensure!(
            !description.objects.is_empty() || !description.passes.is_empty(),
            "{file}: there is nothing to draw; add an [[object]] with a `shape` or a `model`"
        );
        styling.apply(&mut description);
        Self::build(description, folder, assets).map_err(|fault| anyhow!(fault.located(file, text)))
    }
}

/// Reads a [`Description`] or a [`Camera`](super::Camera) from tables that are not a file's, such as Python's dicts.
pub fn from_tables<'de, T: Deserialize<'de>>(tables: impl Deserializer<'de>) -> Result<T, Error> {
    serde_path_to_error::deserialize(tables).map_err(|error| {
        let cause = error.inner().to_string();
        let cause = with_suggestion(cause.lines().next().unwrap_or_default());
        Error::BadInput(format!("{}: {cause}", error.path()))
    })
}

/// UTF-8, or UTF-16 with a byte order mark.
pub(super) fn read_text(path: &Path) -> Result<String> {
    let (mut bytes, file) = (Vec::new(), path.display());
    (File::open(path).and_then(|open| open.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)))
        .with_context(|| format!("{file}: cannot be read"))?;
    ensure!(
        bytes.len() as u64 <= MAX_TEXT_BYTES,
        "{file}: larger than the limit of 256 MiB; split it"
    );
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        bail!("{file}:{line}: the text is not UTF-8; save it as UTF-8");
    }
    Ok(text.into_owned())
}
