//! Output names, and files that appear whole or not at all.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::Usage;

/// Whether the program has been asked to stop. It exists once [`stop_gently`] has been called.
static IS_INTERRUPTED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// The error of a write that comes after an interrupt. It unwinds the batch, so that the device
/// finishes its work and is closed in good order.
#[derive(Debug)]
pub struct Interrupted;

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("interrupted; the files that were written are whole")
    }
}

impl std::error::Error for Interrupted {}

/// Turns Ctrl-C and SIGTERM into [`Interrupted`]. A second signal ends the program at once. SIGHUP is
/// left as the caller set it, so that `nohup` protects a batch.
pub fn stop_gently() {
    IS_INTERRUPTED.get_or_init(|| {
        let flag = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            // Without a handler a signal may leave a temporary file, but still no broken output.
            let _ = signal_hook::flag::register_conditional_shutdown(signal, 130, flag.clone());
            let _ = signal_hook::flag::register(signal, flag.clone());
        }
        flag
    });
}

/// An output's name, which may hold a frame number such as `%04d`.
pub struct Pattern {
    given: PathBuf,
    /// The text before the number, its width, and the text after it.
    numbered: Option<(String, usize, String)>,
}

impl Pattern {
    pub fn new(given: &Path) -> Self {
        let text = given.to_str().unwrap_or_default();
        let numbered = text.match_indices('%').find_map(|(start, _)| {
            let (width, after) = text[start + 1..].split_once('d')?;
            let plain = width.len() < 4 && width.bytes().all(|digit| digit.is_ascii_digit());
            plain.then(|| (text[..start].to_owned(), width.parse().unwrap_or(0), after.to_owned()))
        });
        Self { given: given.to_owned(), numbered }
    }

    pub fn path(&self, frame: usize) -> PathBuf {
        self.numbered.as_ref().map_or(self.given.clone(), |(before, width, after)| {
            format!("{before}{frame:0width$}{after}").into()
        })
    }

    pub fn require_number(&self) -> Result<()> {
        let name = self.given.display();
        ensure!(
            self.numbered.is_some(),
            Usage(format!("every frame would be written to {name}; put %04d in the name"))
        );
        Ok(())
    }
}

/// Which of the extensions that `flag` allows the file has.
pub fn extension(path: &Path, flag: &str, allowed: &[&str]) -> Result<usize> {
    let found = allowed
        .iter()
        .position(|known| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(known)));
    Ok(found.ok_or_else(|| {
        Usage(format!("{}: {flag} takes .{}", path.display(), allowed.join(" or .")))
    })?)
}

/// The one true name of a file that is to be written. Its folder must exist.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    ensure!(!path.is_dir(), "{}: that is a folder; name a file", path.display());
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    match (path.canonicalize(), folder.canonicalize(), path.file_name()) {
        (Ok(existing), _, _) => Ok(existing),
        (_, Ok(folder), Some(name)) => Ok(folder.join(name)),
        // Some Windows volumes, such as RAM disks, cannot tell a canonical path.
        (_, _, Some(_)) if folder.is_dir() => Ok(std::path::absolute(path)?),
        _ => bail!("{}: there is no folder {}; create it first", path.display(), folder.display()),
    }
}

/// The bytes of a file: those made for it, then those that are borrowed from an array.
pub struct Contents<'a>(pub Vec<u8>, pub &'a [u8]);

impl From<Vec<u8>> for Contents<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes, &[])
    }
}

/// Writes every file beside its place, and only then moves them all in. A full disk or an interrupt
/// leaves the earlier files as they were.
pub fn write_all(files: &[(PathBuf, Contents)]) -> Result<()> {
    ensure!(!IS_INTERRUPTED.get().is_some_and(|it| it.load(Ordering::Relaxed)), Interrupted);
    let cannot = |path: &Path| format!("{}: cannot be written", path.display());
    let mut staged = Vec::new();
    for (path, Contents(head, rest)) in files {
        let place = resolve(path)?;
        ensure!(
            !place.exists() || place.is_file(),
            "{}: that is not a plain file; name another",
            path.display()
        );
        let create = |name: &Path| std::fs::File::create_new(name);
        let file = tempfile::Builder::new()
            .prefix(".zstencil")
            .make_in(place.parent().unwrap_or(&place), create);
        let mut file = file.with_context(|| cannot(path))?;
        // A private file stays private, also while its replacement is being written.
        if let Ok(earlier) = place.metadata() {
            file.as_file().set_permissions(earlier.permissions()).with_context(|| cannot(path))?;
        }
        [head, *rest]
            .iter()
            .try_for_each(|bytes| file.as_file_mut().write_all(bytes))
            .with_context(|| cannot(path))?;
        staged.push((file, place));
    }
    // Windows refuses to replace a file that another program has open. Finding that out before the first
    // rename keeps a frame's files from coming from two runs.
    #[cfg(windows)]
    for (_, place) in staged.iter().filter(|(_, place)| place.exists()) {
        use std::os::windows::fs::OpenOptionsExt;
        let alone = std::fs::OpenOptions::new().write(true).share_mode(0).open(place);
        alone.with_context(|| format!("{}; close the program that has it open", cannot(place)))?;
    }
    staged.into_iter().try_for_each(|(file, place)| {
        file.persist(&place).map(drop).with_context(|| cannot(&place))
    })
}
