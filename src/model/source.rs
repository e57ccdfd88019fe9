//! The files behind one model. No other code of the readers opens anything.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::limits::{Budget, MAX_FILE_BYTES, MAX_WARNINGS};

/// The way out of most faults in a file.
pub const EXPORT_AGAIN: &str = "export or download it again";

/// What a reader may open, and what it has to report. Threads share it.
pub struct Source {
    pub budget: Budget,
    path: PathBuf,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    /// By canonical path, so that a file is held once however many names it has.
    contents: HashMap<PathBuf, Arc<Vec<u8>>>,
    files: Vec<PathBuf>,
    /// A set drops repeats, and its order does not depend on which thread came first.
    warnings: BTreeSet<String>,
}

impl Source {
    pub fn new(path: &Path) -> Self {
        Self { budget: Budget::default(), path: path.into(), log: Mutex::default() }
    }

    /// The folder of the model's own file.
    pub fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    pub fn read(&self, path: &Path) -> Result<Arc<Vec<u8>>> {
        // Some Windows volumes, such as RAM disks, cannot tell a canonical path.
        let key = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        if let Some(bytes) = self.log().contents.get(&key) {
            return Ok(bytes.clone());
        }
        // No lock is held meanwhile: a thread that waits for rayon runs other jobs, which lock.
        let bytes = Arc::new(read_regular_file(path)?);
        let mut log = self.log();
        if log.contents.insert(key, bytes.clone()).is_none() {
            log.files.push(path.into());
        }
        Ok(bytes)
    }

    pub fn warn(&self, warning: String) {
        let warnings = &mut self.log().warnings;
        if warnings.len() < MAX_WARNINGS {
            warnings.insert(warning);
        }
    }

    pub fn warnings_so_far(&self) -> BTreeSet<String> {
        self.log().warnings.clone()
    }

    /// Forgets the warnings that have come since [`Self::warnings_so_far`].
    pub fn restore_warnings(&self, warnings: BTreeSet<String>) {
        self.log().warnings = warnings;
    }

    /// The files that were read, and the warnings.
    pub fn finish(self) -> (Vec<PathBuf>, Vec<String>) {
        let Log { files, warnings, .. } = std::mem::take(&mut *self.log());
        let full = warnings.len() == MAX_WARNINGS;
        let more = full.then(|| "any further warnings are left out".into());
        (files, warnings.into_iter().chain(more).collect())
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn read_regular_file(path: &Path) -> Result<Vec<u8>> {
    // Ask first: merely opening a FIFO waits for a writer.
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "not a regular file; save the data to one first");
    let length = metadata.len();
    ensure!(
        length <= MAX_FILE_BYTES,
        "larger than the limit of {} GiB; split it, or use a binary format",
        MAX_FILE_BYTES >> 30
    );
    let bytes = bytemuck::try_zeroed_vec(length as usize);
    let mut bytes = bytes.ok().context("there is not enough memory to hold it")?;
    // Most of the time goes on faulting in fresh pages, which threads can do side by side.
    const PIECE: usize = 4 << 20;
    bytes.par_chunks_mut(PIECE).enumerate().try_for_each(|(index, piece)| {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start((index * PIECE) as u64))?;
        file.read_exact(piece)
    })?;
    Ok(bytes)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// Finds the file that a scene or a model in `folder` calls `name`.
///
/// Names are written on other systems, so they have backslashes and the wrong case. When nothing
/// matches, the result is the path as it was written, with forward slashes.
pub fn find_file(folder: &Path, name: &Path) -> PathBuf {
    let as_written = folder.join(name);
    match name.to_str() {
        Some(text) if !as_written.exists() => {
            let with_slashes = folder.join(text.replace('\\', "/"));
            in_any_case(&with_slashes).unwrap_or(with_slashes)
        }
        _ => as_written,
    }
}

/// Like [`find_file`], for a name that an exporter wrote into a model. It may be a URI, or lead through
/// folders that only the author's machine has. Then the file is looked for beside the model.
pub fn locate(folder: &Path, name: &str) -> Result<PathBuf> {
    let name = name.trim_matches('"').replace('\\', "/");
    let name = name.strip_prefix("file://").unwrap_or(&name);
    ensure!(
        !name.contains("://") && !name.starts_with("//"),
        "network addresses are never opened; put the file beside the model and use its name"
    );
    ensure!(name.len() <= 4096, "the name is too long to be that of a file");
    let found = find_file(folder, Path::new(name));
    let beside = || in_any_case(&folder.join(found.file_name()?));
    Ok(if found.exists() { found } else { beside().unwrap_or(found) })
}

fn in_any_case(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return Some(path.into());
    }
    let (folder, name) = (path.parent()?, path.file_name()?);
    let folder =
        if folder.as_os_str().is_empty() { PathBuf::from(".") } else { in_any_case(folder)? };
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(name)).map(|e| e.path()).min()
}
