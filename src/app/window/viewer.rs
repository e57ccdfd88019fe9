//! What the window shows, and what the keys and the panel can do to it.

use std::path::PathBuf;

use anyhow::{Context, Error, Result};

use super::edits::Edits;
use super::lessons::{Exhibit, LESSONS, lesson_of};
use super::loader::{Loaded, Loader, News, Source};
use super::orbit::{Move, Orbit};
use super::painter::{Pointer, Settings};
use super::picture::Picture;
use crate::Options;
use crate::app::args::{FrameArgs, ViewArgs};
use crate::app::{files, printable, say};
use crate::inspect::Show;
use crate::model::Model;
use crate::scene::Styling;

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
    /// The picture of the guide to show once its scene has loaded.
    next_exhibit: Option<&'static Exhibit>,
    /// The pixel under the pointer.
    pub hovered: Option<[u32; 2]>,
    /// The pixel whose history is shown.
    pub clicked: Option<[u32; 2]>,
    /// What came of the last screenshot or copy.
    pub notice: Option<Result<String>>,
    pub quit: bool,
}

impl Viewer {
    pub fn new(args: &ViewArgs, picture: Picture, loader: Loader) -> Self {
        let mut options = args.frame.options();
        if args.frame.msaa.is_none() && picture.adapter.is_cpu() {
            options.msaa = 1;
        }
        let mut orbit = Orbit::new(options.size);
        (orbit.near, orbit.far) = (args.frame.near, args.frame.far);
        Self {
            loader,
            loading: true,
            loaded: None,
            load_error: None,
            orbit,
            settings: Settings { options, show: args.show, chosen: None, edits: Edits::default() },
            picture,
            next_exhibit: None,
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
        let is_another = self.loaded.as_ref().is_some_and(|old| old.path != new.path);
        let old = self.loaded.take().filter(|_| !is_another).map(|old| old.scene);
        let exhibit = self.next_exhibit.take().filter(|exhibit| exhibit.scene == new.path);
        if is_another {
            (self.settings.chosen, self.settings.edits) = (None, Edits::default());
            (self.clicked, self.notice, self.orbit.near, self.orbit.far) = (None, None, None, None);
            // A lesson must look as its text says, whatever was switched off for the last one.
            if let Some(exhibit) = exhibit {
                self.set_frame(exhibit.show, &exhibit.frame);
            } else if lesson_of(&new.path).is_some() {
                self.set_frame(Show::Color, &FrameArgs::default());
            }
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

    /// Orders the picture that the settings call for, unless it has been ordered already.
    pub fn update(&mut self) {
        let Some(Loaded { scene, .. }) = &self.loaded else { return };
        let pointer = Pointer { is_over_picture: self.hovered.is_some(), clicked: self.clicked };
        match self.orbit.camera(scene, self.settings.options.size) {
            Ok(camera) => self.picture.order(scene, camera, &self.settings, pointer),
            Err(error) => self.picture.error = Some(error),
        }
    }

    /// The index of the lesson that is shown.
    pub fn lesson(&self) -> Option<usize> {
        lesson_of(&self.loaded.as_ref()?.path)
    }

    /// Opens the next lesson or the previous one. From any other scene, it opens the first.
    pub fn turn_lesson(&mut self, by: isize) {
        let index = lesson_of(&self.loader.source().path)
            .map_or(Some(0), |index| index.checked_add_signed(by));
        if let Some(lesson) = index.and_then(|index| LESSONS.get(index)) {
            self.open(lesson.scene.clone());
        }
    }

    /// Shows what a picture of the guide shows.
    pub fn exhibit(&mut self, exhibit: &'static Exhibit) {
        if self.loader.source().path == exhibit.scene {
            self.set_frame(exhibit.show, &exhibit.frame);
        } else {
            self.next_exhibit = Some(exhibit);
            self.open(exhibit.scene.clone());
        }
    }

    /// Whether the picture is that of an exhibit, but for the camera and any edits.
    pub fn shows(&self, Exhibit { scene, show, frame, .. }: &Exhibit) -> bool {
        let Settings { options, chosen, .. } = &self.settings;
        let until = options.until.as_ref().or(chosen.as_ref().map(|key| &key.name));
        (scene, show, frame.until.as_ref())
            == (&self.loader.source().path, &self.settings.show, until)
            && (frame.depth_format, frame.depth_mode, &frame.without)
                == (options.depth_format, options.depth_mode, &options.without)
            && (frame.near, frame.far) == (self.orbit.near, self.orbit.far)
    }

    /// The picture keeps its size, and its samples unless `frame` gives them.
    fn set_frame(&mut self, show: Show, frame: &FrameArgs) {
        let Options { size, msaa, .. } = self.settings.options;
        let options = Options { size, msaa: frame.msaa.unwrap_or(msaa), ..frame.options() };
        self.settings = Settings { options, show, chosen: None, edits: Edits::default() };
        (self.orbit.near, self.orbit.far) = (frame.near, frame.far);
    }

    /// Opens another scene. One model takes over the styling of the last, but for its section's place and its parts.
    pub fn open(&mut self, path: PathBuf) {
        let mut styling = match Model::is_model_file(&path) {
            true => Styling {
                hide: Vec::new(),
                uncut: Vec::new(),
                ..self.loader.source().styling.clone()
            },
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

    /// Goes back to the scene's own camera, with its own near and far planes.
    pub fn reset_camera(&mut self) {
        self.orbit.reset();
        (self.orbit.near, self.orbit.far) = (None, None);
    }

    /// The chosen pass's place in the list.
    pub fn chosen(&self) -> Option<usize> {
        self.picture.listing.position(self.settings.chosen.as_ref())
    }

    /// From the whole frame, a step forward goes to the first pass and a step back to the last.
    pub fn step(&mut self, by: isize) {
        let passes = &self.picture.listing.passes;
        let last = passes.len().saturating_sub(1);
        let index = match self.chosen() {
            Some(index) => index.saturating_add_signed(by).min(last),
            None if by > 0 => 0,
            None => last,
        };
        self.settings.chosen = passes.get(index).map(|pass| pass.key.clone());
    }

    pub fn save_screenshot(&mut self) {
        let save = || {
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
        let pass = self.chosen().map(|index| {
            format!("after pass {} of {}", index + 1, self.picture.listing.passes.len())
        });
        let pixel = self.picture.history.as_ref().and_then(|history| {
            let ([x, y], sample) = (history.pixel, self.picture.sample(history.pixel));
            Some(format!("pixel {x},{y}: {}", sample?.object.unwrap_or("nothing")))
        });
        let error = self.errors().next().map(|_| "error".to_owned());
        let parts = [Some(self.name()), pass, pixel, error, Some("zstencil".to_owned())];
        printable(&parts.into_iter().flatten().collect::<Vec<_>>().join(" - "))
    }
}
