//! What is left of a triangle when the part in front of several planes is taken out of it.
//!
//! Splitting it along each whole plane would be simpler, but would add edges where nothing is removed. A wireframe
//! shows those, and they leave T-junctions with the neighbours that are not split. So only the notch is outlined.

use glam::DVec3;

/// A corner of what is left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Corner {
    /// One of the triangle's own.
    Own(usize),
    /// Where a side crosses a plane, on its way from behind it. The triangle across that side names the point alike.
    OnSide { plane: usize, from: usize, to: usize },
    /// Where two planes meet, by its barycentric coordinates.
    Inside(DVec3),
}

/// A corner of the notch.
#[derive(Clone, Copy)]
struct Point {
    corner: Corner,
    /// Barycentric.
    weights: DVec3,
    /// The side of the triangle that the notch follows from here, if it follows one. Side i starts at corner i.
    side: Option<usize>,
}

/// `heights` has those of the triangle's three corners, for each plane. It returns some corners, and the triangles over
/// them, which are wound as the whole one is.
pub fn notch(heights: &[DVec3]) -> (Vec<Corner>, Vec<[usize; 3]>) {
    let own = |corner: usize| Point {
        corner: Corner::Own(corner),
        weights: DVec3::AXES[corner],
        side: Some(corner),
    };
    let whole = [0, 1, 2].map(own);
    let removed = heights
        .iter()
        .enumerate()
        .fold(whole.to_vec(), |polygon, (plane, &it)| in_front(&polygon, plane, it));
    let (mut points, mut triangles) = (Vec::new(), Vec::new());
    let mut fill = |outline: Vec<Point>, hole: &[Point]| {
        let first = points.len();
        points.extend(outline.iter().chain(hole).copied());
        let flat = |point: &Point| point.weights.truncate();
        let (holes, mut indices) =
            (Vec::from_iter((!hole.is_empty()).then_some(outline.len())), Vec::new());
        earcut::Earcut::new().earcut(
            points[first..].iter().map(|it| flat(it).to_array()),
            &holes,
            &mut indices,
        );
        for &[a, b, c] in indices.as_chunks().0 {
            let [at_a, at_b, at_c] = [a, b, c].map(|index: usize| flat(&points[first + index]));
            let wound =
                if (at_b - at_a).perp_dot(at_c - at_a) >= 0.0 { [a, b, c] } else { [a, c, b] };
            triangles.push(wound.map(|index| first + index));
        }
    };
    if removed.iter().all(|point| point.side.is_none()) {
        fill(whole.to_vec(), &removed);
    }
    // Each time the notch leaves the triangle's sides and comes back to them, it cuts off one piece.
    for (index, point) in removed.iter().enumerate() {
        let mut after = removed.iter().cycle().skip(index + 1).copied().peekable();
        let (Some(leaves), None) = (point.side, after.peek().and_then(|next| next.side)) else {
            continue;
        };
        let mut outline: Vec<_> =
            std::iter::from_fn(|| after.next_if(|point| point.side.is_none())).collect();
        let Some(last @ Point { side: Some(returns), .. }) = after.next() else { continue };
        outline.push(last);
        outline.reverse();
        outline
            .extend((0..(returns + 2 - leaves) % 3 + 1).map(|step| own((leaves + 1 + step) % 3)));
        fill(outline, &[]);
    }
    (points.iter().map(|point| point.corner).collect(), triangles)
}

/// One step of Sutherland-Hodgman clipping: the part of a convex polygon that is in front of a plane.
fn in_front(polygon: &[Point], plane: usize, heights: DVec3) -> Vec<Point> {
    let mut kept = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let [start, end] = [from, to].map(|point| point.weights.dot(heights));
        kept.extend((start >= 0.0).then_some(from));
        if (start >= 0.0) != (end >= 0.0) {
            let weights = from.weights.lerp(to.weights, start / (start - end));
            let corner = match from.side.map(|side| (side, (side + 1) % 3)) {
                Some((a, b)) if heights[a] < 0.0 && heights[b] >= 0.0 => {
                    Corner::OnSide { plane, from: a, to: b }
                }
                Some((a, b)) if heights[b] < 0.0 && heights[a] >= 0.0 => {
                    Corner::OnSide { plane, from: b, to: a }
                }
                _ => Corner::Inside(weights),
            };
            kept.push(Point { corner, weights, side: if start >= 0.0 { None } else { from.side } });
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_triangles_cover_each_kept_point_once_and_no_removed_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..2000 {
            let mut vector = || DVec3::new(random.f64(), random.f64(), random.f64());
            let heights: Vec<_> = (0..case % 4 + 1).map(|_| vector() - 0.4).collect();
            let (corners, triangles) = notch(&heights);
            let place = |corner: usize| match corners[corner] {
                Corner::Own(corner) => DVec3::AXES[corner],
                Corner::OnSide { plane, from, to } => {
                    let (behind, in_front) = (heights[plane][from], heights[plane][to]);
                    DVec3::AXES[from].lerp(DVec3::AXES[to], behind / (behind - in_front))
                }
                Corner::Inside(weights) => weights,
            };
            for point in (0..20).map(|_| vector()) {
                let covers = |[a, b, c]: [DVec3; 3]| {
                    [(a, b), (b, c), (c, a)].iter().all(|(a, b)| a.cross(*b).dot(point) > 0.0)
                };
                let times = triangles.iter().filter(|triangle| covers(triangle.map(place))).count();
                assert_eq!(
                    times,
                    usize::from(heights.iter().any(|it| it.dot(point) < 0.0)),
                    "{heights:?}"
                );
            }
        }
    }
}
