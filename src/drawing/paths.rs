//! Making paths fewer and shorter to write.

use glam::Vec2;
use rustc_hash::FxHashMap;

use super::Path;

/// Joins paths that end in the same point, into as long ones as come easily.
pub fn joined(paths: Vec<Path>) -> Vec<Path> {
    // Adding zero turns -0 into 0.
    let key = |point: Vec2| (point + 0.0).to_array().map(f32::to_bits);
    let mut ending_at = FxHashMap::<_, Vec<usize>>::default();
    for (index, Path { points, .. }) in paths.iter().enumerate() {
        [points[0], points[points.len() - 1]]
            .into_iter()
            .for_each(|end| ending_at.entry(key(end)).or_default().push(index));
    }
    let (mut unused, mut all) = (Vec::from_iter(paths.into_iter().map(Some)), Vec::new());
    for first in 0..unused.len() {
        let Some(mut path) = unused[first].take() else { continue };
        // It grows at one end for as long as it can, and then at the other.
        for _ in 0..2 {
            while let Some(&end) = path.points.last()
                && let Some(index) = ending_at.get_mut(&key(end)).and_then(Vec::pop)
            {
                let Some(Path { mut points, .. }) = unused[index].take() else { continue };
                if points[0] != end {
                    points.reverse();
                }
                path.points.extend(&points[1..]);
            }
            path.points.reverse();
        }
        all.push(path);
    }
    all
}

/// The Douglas-Peucker algorithm: it keeps only the points without which the path would stray by more than `tolerance`.
pub fn simplified(path: Path, tolerance: f32) -> Path {
    let (points, last) = (&path.points, path.points.len() - 1);
    let (mut kept, mut waiting) = (vec![points[0]], vec![[0, last]]);
    while let Some([from, to]) = waiting.pop() {
        let (start, span) = (points[from], points[to] - points[from]);
        let straying = |index: usize| {
            let share = ((points[index] - start).dot(span) / span.length_squared().max(1e-12))
                .clamp(0.0, 1.0);
            (points[index].distance_squared(start + share * span), index)
        };
        match (from + 1..to).map(straying).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((squared, farthest)) if squared > tolerance * tolerance => {
                waiting.extend([[farthest, to], [from, farthest]])
            }
            _ => kept.push(points[to]),
        }
    }
    Path { points: kept, ..path }
}
