//! A dilation is drawn over a rectangle around its object, and each pixel there reads a dozen others. But
//! the band can only lie along the edge of the mark. So the host reads the stencil back, and keeps the
//! tiles near that edge.

use std::sync::Arc;

use crate::error::Result;
use crate::geometry::Rect;
use crate::plan::{Dilation, Draws, Pass, Step};
use crate::tuning::pending::Pending;
use crate::tuning::pixels::Pixels;

/// In pixels each way. lavapipe shades whole blocks of this size, so a tile that lay across four of them would cost four times as much.
const TILE: u32 = 4;
/// A smaller dilation is drawn sooner than the stencil is read.
const FEWEST_PIXELS: usize = 10_000;

/// The tiles to draw in each half of the dilation that is under way.
pub struct Covers {
    rows: Arc<[Rect]>,
    band: Arc<[Rect]>,
}

impl Covers {
    /// Call it after a copy to the snapshot. `None` unless the `next` steps are a large dilation.
    pub fn find(next: &[Step], pending: &mut Pending) -> Result<Option<Self>> {
        let [Step::Draw(Pass { draws: Draws::RowDistances(dilation), .. }), Step::Draw(band), ..] =
            next
        else {
            return Ok(None);
        };
        // With no stencil test to keep it outside, as `--without` can ask, the band fills the mark too.
        let stays_outside = band
            .stencil_faces()
            .iter()
            .all(|it| (0..=u8::MAX).all(|stored| !it.passes(stored | dilation.bits)));
        if !stays_outside || dilation.area.size().pixels() < FEWEST_PIXELS {
            return Ok(None);
        }
        let band = near_edge(&pending.read_marks(dilation.area, dilation.bits)?, dilation);
        // A pixel of the band reads the row distances above and below it.
        let rows = band.grown_vertically(dilation.radius.ceil() as u32);
        Ok(Some(Self { rows: rows.runs(), band: band.runs() }))
    }

    /// The draws of a pass, kept to these tiles if it is a half of the dilation.
    pub fn draws(&self, pass: &Pass) -> Option<Draws> {
        match &pass.draws {
            Draws::RowDistances(it) => {
                Some(Draws::RowDistances(Dilation { cover: self.rows.clone(), ..it.clone() }))
            }
            Draws::Dilated(it) => {
                Some(Draws::Dilated(Dilation { cover: self.band.clone(), ..it.clone() }))
            }
            _ => None,
        }
    }
}

/// The tiles within the radius of an edge of the mark. An edge runs through a pixel that is partly marked, and
/// past one whose mark differs from that of the next to its right or below it.
fn near_edge(marks: &[u8], &Dilation { area, radius, .. }: &Dilation) -> Tiles {
    let (mut tiles, width) = (Tiles::over(area), area.size().width as usize);
    let rows = marks.chunks(width);
    // The last row has none below it, and is compared with itself.
    let rows_below = rows.clone().skip(1).chain(rows.clone().next_back());
    let mut differs = vec![0; width];
    for (y, (row, below)) in (area.top..).zip(rows.zip(rows_below)) {
        differs
            .iter_mut()
            .zip(row.iter().zip(below))
            .for_each(|(out, (a, b))| *out = u8::from((a != b) | (*a == 1)));
        differs
            .iter_mut()
            .zip(row.iter().zip(&row[1..]))
            .for_each(|(out, (a, b))| *out |= u8::from(a != b));
        for x in memchr::memchr_iter(1, &differs) {
            tiles.add(Rect::new(area.left + x as u32, y, 1, 1).grown(radius.ceil() as u32));
        }
    }
    tiles
}

/// A choice among the tiles that touch an area. They lie on a grid that starts at the corner of the image.
#[derive(Clone)]
struct Tiles {
    area: Rect,
    /// One pixel for each tile.
    chosen: Pixels,
}

impl Tiles {
    fn over(area: Rect) -> Self {
        Self { area, chosen: Pixels::none(tiles_under(area)) }
    }

    /// Chooses every tile that a rectangle touches.
    fn add(&mut self, rect: Rect) {
        let rect = rect.intersection(self.area);
        if !rect.is_empty() {
            self.chosen.add(tiles_under(rect));
        }
    }

    fn grown_vertically(&self, pixels: u32) -> Self {
        let mut grown = self.clone();
        for run in self.runs().iter() {
            grown.add(Rect {
                top: run.top.saturating_sub(pixels),
                bottom: run.bottom + pixels,
                ..*run
            });
        }
        grown
    }

    /// One rectangle of pixels for each run of chosen tiles in a row.
    fn runs(&self) -> Arc<[Rect]> {
        let in_pixels = |run: Rect| {
            Rect::new(run.left * TILE, run.top * TILE, run.size().width * TILE, TILE)
                .intersection(self.area)
        };
        self.chosen.runs().map(in_pixels).collect()
    }
}

/// The columns and rows of the tiles that some pixels touch.
fn tiles_under(Rect { left, top, right, bottom }: Rect) -> Rect {
    Rect {
        left: left / TILE,
        top: top / TILE,
        right: right.div_ceil(TILE),
        bottom: bottom.div_ceil(TILE),
    }
}
