//! What the window shows, and what the keys and the panel can do to it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result};

use super::edits::Edits;
use super::loader::{Loaded, Loader, News, Source};
use super::orbit::{Move, Orbit};
use super::picture::{Picture, Settings};
use crate::Renderer;
use crate::app::args::ViewArgs;
use crate::app::{files, printable, say};
use crate::gpu::window::Screen;
use crate::model::Model;
use crate::scene::Styling;

/// Measuring pixels costs more than a frame, so it waits until the picture has stood still this long.
const SETTLE: Duration = Duration::from_millis(120);

pub struct Viewer {
    pub loader: Loader,
    pub loading: bool,
    /// The last scene that loaded.
    pub loaded: Option<Loaded>,
    /// Why a later one did not.
    pub load_error: Option<Error>,
    pub orbit: Orbit,
    pub settings: Settings,
    pub picture: Picture,
    last_change: Instant,
    /// The pixel under the pointer.
    pub hovered: Option<[u32; 2]>,
    /// The pixel whose history is shown.
    pub clicked: Option<[u32; 2]>,
    /// What came of the last screenshot or copy.
    pub notice: Option<Result<String>>,
    pub quit: bool,
}

impl Viewer {
    pub fn new(args: &ViewArgs, renderer: Renderer, loader: Loader) -> Self {
        let mut options = args.frame.options();
        if args.frame.msaa.is_none() && renderer.adapter().is_cpu() {
            options.msaa = 1;
        }
        Self {
            loader,
            loading: true,
            loaded: None,
            load_error: None,
            orbit: Orbit::new(options.size),
            settings: Settings { options, show: args.show, chosen: None, edits: Edits::default() },
            picture: Picture::new(renderer),
            last_change: Instant::now(),
            hovered: None,
            clicked: None,
            notice: None,
            quit: false,
        }
    }

    /// Fails only if the first scene does, since then there is no good picture to keep.
    pub fn receive(&mut self, news: News) -> Result<()> {
        self.loading = matches!(news, News::Loading);
        match news {
            News::Loading => {}
            News::Finished(Ok(loaded)) => self.replace_scene(loaded),
            News::Finished(Err(error)) if self.loaded.is_none() => return Err(error),
            News::Finished(Err(error)) => self.load_error = Some(error),
        }
        Ok(())
    }

    fn replace_scene(&mut self, new: Loaded) {
        let old = self.loaded.take().filter(|old| old.path == new.path).map(|old| old.scene);
        if old.is_none() {
            (self.settings.chosen, self.settings.edits) = (None, Edits::default());
            (self.clicked, self.notice) = (None, None);
        }
        // A reload keeps the user's view, unless it is the camera that they changed in the file.
        if old.as_ref().is_none_or(|old| old.camera() != new.scene.camera()) {
            self.orbit.reset();
        }
        if old.is_none_or(|old| old.warnings() != new.scene.warnings()) {
            new.scene.warnings().iter().for_each(|warning| say("warning", warning));
        }
        (self.loaded, self.load_error) = (Some(new), None);
        self.picture.frames_done = 0;
        self.picture.invalidate();
    }

    /// Brings the picture up to date, and says how soon the panel will have more to show.
    pub fn update(&mut self, screen: &mut Screen) -> Option<Duration> {
        self.try_update(screen).unwrap_or_else(|error| {
            // The same error will come again, and must not ask for a frame each time.
            self.picture.error.replace(error).is_none().then_some(Duration::ZERO)
        })
    }

    fn try_update(&mut self, screen: &mut Screen) -> Result<Option<Duration>> {
        let Some(Loaded { scene, .. }) = &self.loaded else { return Ok(None) };
        let camera = self.orbit.camera(scene, self.settings.options.size)?;
        if self.picture.refresh(scene, camera, &mut self.settings, screen) {
            self.last_change = Instant::now();
            return Ok(Some(Duration::ZERO));
        }
        if self.picture.finish()? {
            return Ok(Some(Duration::ZERO));
        }
        if let Some(rest) = SETTLE.checked_sub(self.last_change.elapsed()) {
            return Ok(Some(rest));
        }
        Ok(self.picture.measure(self.hovered.is_some(), self.clicked)?.then_some(Duration::ZERO))
    }

    /// Opens another scene. One model takes over the styling of the last, but for its section's place.
    pub fn open(&mut self, path: PathBuf) {
        let mut styling = match Model::is_model_file(&path) {
            true => self.loader.source().styling,
            false => Styling::default(),
        };
        styling.section.iter_mut().for_each(|section| section.at = None);
        self.loader.open(Source { path, styling });
    }

    pub fn restyle(&mut self, styling: Styling) {
        // A fitted camera would follow the bounds as a section shrinks them. This holds it still.
        self.move_camera(Move::Zoom(1.0));
        self.loader.open(Source { styling, ..self.loader.source().clone() });
    }

    pub fn move_camera(&mut self, movement: Move) {
        if let Some(loaded) = &self.loaded {
            self.orbit.apply(movement, &loaded.scene, self.settings.options.size);
        }
    }

    /// The chosen pass's place in the list.
    pub fn chosen(&self) -> Option<usize> {
        self.picture.position(self.settings.chosen.as_ref())
    }

    /// From the whole frame, a step forward goes to the first pass and a step back to the last.
    pub fn step(&mut self, by: isize) {
        let passes = &self.picture.passes;
        let last = passes.len().saturating_sub(1);
        let index = match self.chosen() {
            Some(index) => index.saturating_add_signed(by).min(last),
            None if by > 0 => 0,
            None => last,
        };
        self.settings.chosen = passes.get(index).map(|pass| pass.key.clone());
    }

    pub fn save_screenshot(&mut self) {
        let mut save = || {
            let png = self.picture.encode_png()?;
            let mut names = (1..10_000).map(|n| PathBuf::from(format!("zstencil-{n:04}.png")));
            // Unlike `exists`, this also sees a link that leads nowhere.
            let path = (names.find(|path| path.symlink_metadata().is_err()))
                .context("every screenshot's name is taken; move some away")?;
            files::write_all(&[(path.clone(), png.into())])?;
            Ok(format!("Saved {}", files::resolve(&path)?.display()))
        };
        self.notice = Some(save());
    }

    pub fn copy_camera(&mut self, clipboard: &egui::Context) {
        let Some(loaded) = &self.loaded else { return };
        self.notice =
            Some(self.orbit.to_toml(&loaded.scene, self.settings.options.size).map(|text| {
                clipboard.copy_text(text);
                "Copied the camera. Paste it into a scene file.".to_owned()
            }));
    }

    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        let failed_notice = self.notice.as_ref().and_then(|notice| notice.as_ref().err());
        [self.load_error.as_ref(), self.picture.error.as_ref(), failed_notice].into_iter().flatten()
    }

    /// The file's name, or the built-in scene's.
    pub fn name(&self) -> String {
        let path = self.loaded.as_ref().map_or(&self.loader.source().path, |loaded| &loaded.path);
        path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
    }

    /// It says what the panel would, since the panel may be hidden.
    pub fn title(&self) -> String {
        let pass = self
            .chosen()
            .map(|index| format!("after pass {} of {}", index + 1, self.picture.passes.len()));
        let pixel = self.picture.history.as_ref().and_then(|history| {
            let ([x, y], sample) =
                (history.pixel, self.picture.drawn.as_ref()?.sample(history.pixel));
            Some(format!("pixel {x},{y}: {}", sample?.object.unwrap_or("nothing")))
        });
        let error = self.errors().next().map(|_| "error".to_owned());
        let parts = [Some(self.name()), pass, pixel, error, Some("zstencil".to_owned())];
        printable(&parts.into_iter().flatten().collect::<Vec<_>>().join(" - "))
    }
}
