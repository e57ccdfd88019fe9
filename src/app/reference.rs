//! `--reference`: compares each picture with one that is known to be right, for a test in CI.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};

use super::encode;
use super::files::{Contents, Pattern};
use crate::{Frame, Size};

/// The most frames that the error tells of.
const MOST_LISTED: usize = 20;
/// The colour of a pixel that differs.
const RED: [u8; 4] = [255, 0, 0, 255];

/// The error of a run whose pictures were drawn and written, but differ from their references.
#[derive(Debug)]
pub struct Differs(String);

impl std::fmt::Display for Differs {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Differs {}

pub struct Reference {
    pub pictures: Pattern,
    /// The levels by which a channel may differ.
    tolerance: u8,
    /// Where to show which pixels differ.
    pub diff: Option<Pattern>,
    /// Each frame that differs: its number, and a line that says how.
    failures: Mutex<Vec<(usize, String)>>,
}

impl Reference {
    pub fn new(pictures: Pattern, tolerance: u8, diff: Option<Pattern>) -> Self {
        Self { pictures, tolerance, diff, failures: Mutex::default() }
    }

    /// Compares one frame. It returns the file of `--diff`, if that is wanted.
    pub fn compare(
        &self,
        number: usize,
        frame: &Frame,
    ) -> Result<Option<(PathBuf, Contents<'static>)>> {
        let path = self.pictures.path(number);
        let name = path.display();
        let unreadable = || format!("{name}: the reference cannot be read; draw it first with -o");
        let reference = image::open(&path).with_context(unreadable)?.into_rgba8();
        let (size, drawn) = (Size::new(reference.width(), reference.height()), frame.size);
        ensure!(
            size == drawn,
            "{name}: the reference is {size} and the picture {drawn}; give --size {size}"
        );

        let pairs = frame.color.iter().zip(reference.as_chunks::<4>().0);
        let levels: Vec<u8> =
            pairs.map(|(&found, &expected)| difference(found, expected)).collect();
        let (tolerance, most) = (self.tolerance, levels.iter().copied().max().unwrap_or(0));
        if most > tolerance {
            let (count, all) = (levels.iter().filter(|&&it| it > tolerance).count(), levels.len());
            let line = format!(
                "{name}: {count} of {all} pixels differ by more than {tolerance} levels, and by up to {most}"
            );
            self.failures.lock().unwrap_or_else(PoisonError::into_inner).push((number, line));
        }

        let Some(diff) = &self.diff else { return Ok(None) };
        let shown = frame
            .color
            .iter()
            .zip(levels)
            .map(|(&pixel, level)| if level > tolerance { RED } else { faded(pixel) });
        Ok(Some((diff.path(number), encode::picture(size, &Vec::from_iter(shown))?.into())))
    }

    /// Fails with [`Differs`] if any frame did.
    pub fn verdict(self) -> Result<()> {
        let mut failures = self.failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        failures.sort();
        let mut lines: Vec<_> =
            failures.iter().take(MOST_LISTED).map(|(_, line)| line.clone()).collect();
        if failures.len() > MOST_LISTED {
            lines.push(format!("and {} more frames", failures.len() - MOST_LISTED));
        }
        ensure!(failures.is_empty(), Differs(lines.join("\n")));
        Ok(())
    }
}

/// The most that any channel differs. The colour of a wholly clear pixel does not show, and tools that
/// shrink PNG files change it.
fn difference(a: [u8; 4], b: [u8; 4]) -> u8 {
    if a[3] == 0 && b[3] == 0 { 0 } else { (0..4).map(|at| a[at].abs_diff(b[at])).fold(0, u8::max) }
}

/// A pale grey, which shows the picture's shapes and lets red stand out.
fn faded([r, g, b, _]: [u8; 4]) -> [u8; 4] {
    let grey = 170 + r / 9 + g / 9 + b / 9;
    [grey, grey, grey, 255]
}
