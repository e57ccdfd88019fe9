//! How large a model may be.
//!
//! A few bytes can claim gigabytes, and a failed allocation aborts the process. So readers
//! compare each count with these before they allocate for it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, anyhow, ensure};

/// The size of any one file.
pub const MAX_FILE_BYTES: u64 = 4 << 30;
/// What one model may decode to: vertices, indices, nodes and texels together.
pub const MAX_DECODED_BYTES: usize = 2 << 30;
/// Placed meshes, instances included.
pub const MAX_NODES: usize = 2_000_000;
/// Primitives, counted once for each node that places them.
pub const MAX_PLACED_PRIMITIVES: usize = 16_000_000;
/// Triangles, lines and points, counted once for each node that places them.
pub const MAX_PLACED_TRIANGLES: usize = 4_000_000_000;
/// The corners of one polygon, which can take quadratic time to triangulate.
pub const MAX_POLYGON_CORNERS: usize = 32_768;
/// The width and the height of a texture.
pub const MAX_TEXTURE_SIDE: u32 = 16_384;
/// The length of a glTF accessor with no buffer view, which no file size bounds.
pub const MAX_UNBACKED_ELEMENTS: usize = 16_000_000;
/// Warnings kept for one model.
pub const MAX_WARNINGS: usize = 100;

pub(super) fn check(count: usize, limit: usize, what: &str) -> Result<()> {
    ensure!(count <= limit, "more than the limit of {limit} {what}; split or simplify the model");
    Ok(())
}

/// The part of [`MAX_DECODED_BYTES`] that one model has used.
#[derive(Default)]
pub(super) struct Budget {
    spent: AtomicUsize,
    has_refused: AtomicBool,
}

impl Budget {
    /// Sets aside room for `count` things of `size` bytes each.
    pub fn spend(&self, count: usize, size: usize) -> Result<()> {
        let add = |spent: usize| {
            spent.checked_add(count.checked_mul(size)?).filter(|&sum| sum <= MAX_DECODED_BYTES)
        };
        self.spent.try_update(Relaxed, Relaxed, add).map(drop).map_err(|_| {
            self.has_refused.store(true, Relaxed);
            anyhow!(
                "the model would take more than the limit of {} GiB in memory; \
                 split or simplify it, or export it again if it is damaged",
                MAX_DECODED_BYTES >> 30
            )
        })
    }

    pub fn spent(&self) -> usize {
        self.spent.load(Relaxed)
    }

    /// Whether there has been no room for something.
    pub fn has_refused(&self) -> bool {
        self.has_refused.load(Relaxed)
    }

    /// Gives back room that was spent and is free again.
    pub fn refund(&self, bytes: usize) {
        self.spent.fetch_sub(bytes, Relaxed);
    }
}
