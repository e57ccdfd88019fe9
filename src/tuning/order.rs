//! An order for the clusters of one mesh, with those first that are most likely to show. Distance
//! alone would put a far part that nothing hides after a near part that is hidden.

use super::pieces::Piece;
use crate::geometry::Rect;

/// More pieces are small enough for distance to sort them as well, and sooner.
const MOST_PIECES: usize = 2048;

/// Sorts by how far each piece lies behind the nearest of all that share its pixels.
pub fn sort_front_first(pieces: &mut [Piece]) {
    if pieces.is_empty() || pieces.len() > MOST_PIECES {
        return pieces.sort_by(|a, b| b.reach.nearness.total_cmp(&a.reach.nearness));
    }
    // A grid with a few cells for each piece.
    let area: Rect = pieces.iter().map(|piece| piece.reach.rect()).collect();
    let shift = (area.size().pixels() / pieces.len()).isqrt().max(1).ilog2();
    let cell = |pixel: u32| (pixel >> shift) as usize;
    let columns = cell(area.size().width) + 1;
    let cells = |piece: &Piece| {
        let [left, top, right, bottom] = piece.reach.pixels;
        // Its box is a loose fit, so only the middle counts.
        let middle = |first: u32, last: u32, origin: u32| {
            let inset = (last - first) / 4;
            cell(first + inset - origin)..cell(last - inset - origin) + 1
        };
        let across = middle(left, right, area.left);
        middle(top, bottom, area.top)
            .map(move |row| row * columns + across.start..row * columns + across.end)
    };
    let mut front = vec![f32::MIN; columns * (cell(area.size().height) + 1)];
    for piece in &*pieces {
        for row in cells(piece) {
            front[row].iter_mut().for_each(|it| *it = it.max(piece.reach.nearness));
        }
    }
    pieces.sort_by_cached_key(|piece| {
        let gaps = cells(piece).flat_map(|row| &front[row]).map(|it| it - piece.reach.nearness);
        let (sum, count) = gaps.fold((0.0, 0.0), |(sum, count), gap| (sum + gap, count + 1.0_f32));
        // No gap is negative, so their bits sort as they do.
        (sum / count).to_bits()
    });
}
