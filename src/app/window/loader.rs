//! Reading scenes on a thread of their own, and reading them again when their files change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::Scene;
use crate::app::say;
use crate::geometry::Bounds;
use crate::model::Model;
use crate::scene::{Assets, Styling};

/// Saving a file takes several steps. It is read once it has been left alone for this long.
const QUIET: Duration = Duration::from_millis(100);

/// What to open.
#[derive(Clone, PartialEq)]
pub struct Source {
    pub path: PathBuf,
    pub styling: Styling,
}

pub struct Loaded {
    pub path: PathBuf,
    pub scene: Arc<Scene>,
    /// Of a bare model, before any section and without its floor.
    pub model_bounds: Option<Bounds>,
}

/// What the thread tells the window.
pub enum News {
    Loading,
    Finished(Result<Loaded>),
}

enum Request {
    Open(Source),
    /// Something has happened to these files of a watched folder.
    Changed(Vec<PathBuf>),
}

/// The window's end of the thread.
pub struct Loader {
    source: Source,
    requests: Sender<Request>,
}

impl Loader {
    /// The thread ends when `tell` finds nobody listening. It is never joined, so that closing the
    /// window does not wait for a large model.
    pub fn start(source: Source, tell: impl Fn(News) -> bool + Send + 'static) -> Result<Self> {
        let (requests, inbox) = mpsc::channel();
        let (watch, first) = (Watch::new(requests.clone()), source.clone());
        let worker = Worker { source: first, assets: Assets::default(), watch, inbox };
        std::thread::Builder::new().name("loader".into()).spawn(move || worker.run(tell))?;
        Ok(Self { source, requests })
    }

    /// What was last asked for. It may not have loaded yet.
    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn open(&mut self, source: Source) {
        self.source = source.clone();
        // The thread only stops listening if it panics, and then it has said so.
        let _ = self.requests.send(Request::Open(source));
    }
}

struct Worker {
    source: Source,
    /// Kept while only the styling changes, so that moving a section does not read the model again.
    assets: Assets,
    watch: Watch,
    inbox: Receiver<Request>,
}

impl Worker {
    fn run(mut self, tell: impl Fn(News) -> bool) {
        while tell(News::Loading) && tell(News::Finished(self.load())) {
            self.wait_for_work();
        }
    }

    fn load(&mut self) -> Result<Loaded> {
        let Source { path, styling } = &self.source;
        // Watching starts first, or a save during a long load would be missed.
        if path.is_file() {
            self.watch.add(path);
        }
        let scene = Scene::open_with(path, styling, &mut self.assets);
        // A file that is broken or missing is watched too, so that mending it is enough.
        self.assets.files().iter().for_each(|file| self.watch.add(file));
        let scene = Arc::new(scene?);
        let model_bounds = match Model::is_model_file(path) {
            true if *styling == styling.for_any_scene() => Some(scene.bounds()),
            true => Some(Scene::open_with(path, &Styling::default(), &mut self.assets)?.bounds()),
            false => None,
        };
        Ok(Loaded { path: path.clone(), scene, model_bounds })
    }

    /// Of the requests that piled up during a load, only the last is worth answering.
    fn wait_for_work(&mut self) {
        let mut due: Option<Instant> = None;
        loop {
            let request = match due {
                Some(due) => {
                    self.inbox.recv_timeout(due.saturating_duration_since(Instant::now())).ok()
                }
                None => self.inbox.recv().ok(),
            };
            match request {
                Some(Request::Open(source)) => {
                    if source.path != self.source.path {
                        self.assets = Assets::default();
                        self.watch.clear();
                    }
                    self.source = source;
                    due.get_or_insert_with(Instant::now);
                }
                Some(Request::Changed(paths)) => {
                    if paths.iter().any(|path| self.watch.files.contains(path)) {
                        self.assets = Assets::default();
                        due = Some(Instant::now() + QUIET);
                    }
                }
                None => return,
            }
        }
    }
}

/// Editors save by writing a new file and renaming it over the old, which would end a watch on the
/// file itself. So it is their folders that are watched.
struct Watch {
    watcher: Option<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
    files: HashSet<PathBuf>,
}

impl Watch {
    fn new(requests: Sender<Request>) -> Self {
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Reading a file is an event too, and must not cause another read.
            if let Some(event) = event.ok().filter(|event| !event.kind.is_access()) {
                let _ = requests.send(Request::Changed(event.paths));
            }
        });
        let watcher = watcher.inspect_err(|error| {
            say("warning", &format!("changed files will not be reloaded: {error}"))
        });
        Self { watcher: watcher.ok(), folders: HashSet::new(), files: HashSet::new() }
    }

    fn add(&mut self, file: &Path) {
        let Some(watcher) = &mut self.watcher else { return };
        // A link can change, and so can the file that it leads to.
        for file in [in_real_folder(file), file.canonicalize().ok()].into_iter().flatten() {
            if let Some(folder) = file.parent()
                && self.folders.insert(folder.to_owned())
                && let Err(error) = watcher.watch(folder, RecursiveMode::NonRecursive)
            {
                say("warning", &format!("{} will not be reloaded: {error}", file.display()));
            }
            self.files.insert(file);
        }
    }

    fn clear(&mut self) {
        self.files.clear();
        for folder in self.folders.drain() {
            // This fails for a folder that is gone, and then so is its watch.
            let _ = self.watcher.as_mut().map(|watcher| watcher.unwatch(&folder));
        }
    }
}

/// The name that events will use for a file, which need not exist.
fn in_real_folder(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?))
}
