//! From frames to files. A batch encodes and writes on other threads, while it renders more.

use std::sync::{Mutex, PoisonError, mpsc};

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use super::encode::Encoding;
use super::files::{self, Contents, Pattern};
use super::reference::Reference;
use crate::{CallbackError, Frame};

/// The most frames that are encoded at once. It bounds a batch's memory.
const MAX_WRITERS: usize = 8;

/// All that becomes of each frame.
pub struct Files {
    /// Each file's name, and what it holds.
    pub outputs: Vec<(Pattern, Encoding)>,
    /// The name of the vector drawing.
    pub svg: Option<Pattern>,
    pub reference: Option<Reference>,
}

/// What is made for one frame.
pub struct Rendered {
    pub frame: Frame,
    /// The bytes of its vector drawing, if one is wanted.
    pub svg: Vec<u8>,
}

impl Files {
    /// The names of the files that are written for each frame.
    pub fn written(&self) -> impl Iterator<Item = &Pattern> {
        let diff = self.reference.iter().flat_map(|reference| &reference.diff);
        self.outputs.iter().map(|(pattern, _)| pattern).chain(&self.svg).chain(diff)
    }
}

/// Takes a frame with its number. It fails once any writer has, so that the batch stops.
pub type Send<'a> = dyn Fn(usize, Rendered) -> Result<(), CallbackError> + 'a;

/// Writes all the files of one frame, or none.
pub fn write_frame(
    wanted: &Files,
    number: usize,
    Rendered { frame, svg }: &Rendered,
) -> Result<()> {
    // Until there is something to write, an interrupt may as well end the program at once.
    files::stop_gently();
    let encode = |(pattern, encoding): &(Pattern, Encoding)| {
        let path = pattern.path(number);
        let bytes = encoding.encode(frame).with_context(|| path.display().to_string())?;
        Ok((path, bytes))
    };
    let mut encoded = wanted.outputs.iter().map(encode).collect::<Result<Vec<_>>>()?;
    encoded
        .extend(wanted.svg.iter().map(|pattern| (pattern.path(number), Contents(Vec::new(), svg))));
    if let Some(reference) = &wanted.reference {
        encoded.extend(reference.compare(number, frame)?);
    }
    files::write_all(&encoded)
}

/// Writes the `count` frames that `produce` sends. A writer's error is reported before that of `produce`,
/// which may only have been stopped by it.
pub fn write_frames(
    wanted: &Files,
    count: usize,
    produce: impl FnOnce(&Send) -> Result<()>,
) -> Result<()> {
    let progress = ProgressBar::new(count as u64);
    let (sender, receiver) = mpsc::sync_channel::<(usize, Rendered)>(1);
    let (receiver, failure) = (Mutex::new(receiver), Mutex::new(None));
    let failure = || failure.lock().unwrap_or_else(PoisonError::into_inner);
    let writers = std::thread::available_parallelism()?.get().min(MAX_WRITERS).min(count);
    let produced = std::thread::scope(|scope| {
        for _ in 0..writers {
            scope.spawn(|| {
                for (number, frame) in std::iter::from_fn(|| receiver.lock().ok()?.recv().ok()) {
                    match write_frame(wanted, number, &frame) {
                        Ok(()) => progress.inc(1),
                        Err(error) => _ = failure().get_or_insert(error),
                    }
                }
            });
        }
        // The sender goes with this closure, and the writers stop when it does.
        let sender = sender;
        produce(&|number, frame| {
            let has_failed = failure().is_some();
            if has_failed {
                Err("a frame could not be written".into())
            } else {
                Ok(sender.send((number, frame))?)
            }
        })
    });
    progress.finish_and_clear();
    let first_failure = failure().take();
    first_failure.map_or(produced, Err)
}
