//! Loose segments, put in order along the lines that they form. A line must be drawn as one for its joins to be clean
//! and its dashes even.

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;

use super::{LineEnd, Segment};

/// Ends are snapped to a grid of this many steps to a pixel, so that those which coincide in the image are equal.
const GRID: f32 = 64.0;
/// A chain ends at a corner, where the cosine of the turn is below this.
const SMOOTH: f32 = 0.64;
/// Of the ends that meet in one point, only this many are paired, so that a crowd takes no quadratic time.
const MOST_AT_POINT: usize = 12;

/// Segments, each of which starts where the one before it ends.
pub struct Chain(pub Vec<Segment>);

impl Chain {
    pub fn is_closed(&self) -> bool {
        self.span() == Vec2::ZERO
    }

    /// How far along its dashes it starts, in pixels. That goes by its place in the image, so that straight lines which lie
    /// on each other, as many do in a front view, do not fill each other's gaps.
    pub fn dash_offset(&self) -> f32 {
        self.0[0][0].pixel.dot(self.span().normalize_or_zero())
    }

    /// From its first point to its last.
    fn span(&self) -> Vec2 {
        self.0[self.0.len() - 1][1].pixel - self.0[0][0].pixel
    }

    /// Makes it run the way that another chain over the same points would.
    fn oriented(mut self) -> Self {
        let area = || {
            self.0.iter().map(|[a, b]| a.pixel.as_dvec2().perp_dot(b.pixel.as_dvec2())).sum::<f64>()
        };
        // Any direction will do, if few lines of a drawing lie across it.
        let is_backward = if self.is_closed() {
            area() < 0.0
        } else {
            self.span().dot(Vec2::new(0.93, 0.37)) < 0.0
        };
        if is_backward {
            self.0.as_flattened_mut().reverse();
        }
        self
    }
}

/// The unit vector along a segment.
pub fn direction([a, b]: &Segment) -> Vec2 {
    (b.pixel - a.pixel).normalize()
}

/// Of segments that coincide in the image only the nearest is kept, since it covers the others or is hidden with them.
pub fn chains(segments: &[Segment]) -> Vec<Chain> {
    let segments = distinct(segments);
    // End 2 * i is the start of segment i, and end 2 * i + 1 its end.
    let ends = segments.as_flattened();
    let mut by_point = Vec::from_iter(0..ends.len());
    by_point.sort_by_cached_key(|&end| point(ends[end]).to_array());
    let outward = |end: usize| direction(&[ends[end], ends[end ^ 1]]);
    let mut partner = vec![None; ends.len()];
    for meeting in by_point.chunk_by(|&a, &b| ends[a].pixel == ends[b].pixel) {
        let meeting = &meeting[..meeting.len().min(MOST_AT_POINT)];
        let pairs = (0..meeting.len()).flat_map(|a| (0..a).map(move |b| [meeting[a], meeting[b]]));
        let mut pairs: Vec<_> = pairs.map(|[a, b]| (-outward(a).dot(outward(b)), a, b)).collect();
        // Where several lines meet, the straightest goes on first.
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (cosine, a, b) in pairs {
            if cosine > SMOOTH && partner[a].is_none() && partner[b].is_none() {
                (partner[a], partner[b]) = (Some(b), Some(a));
            }
        }
    }
    // Open chains are walked from a loose end. What is left after them is loops.
    let (mut is_taken, mut all) = (vec![false; segments.len()], Vec::new());
    for &first in by_point.iter().filter(|&&end| partner[end].is_none()).chain(&by_point) {
        let walk = std::iter::successors(Some(first), |&end| partner[end ^ 1]);
        let untaken = walk.take_while(|&end| !std::mem::replace(&mut is_taken[end / 2], true));
        let chain: Vec<_> = untaken.map(|end| [ends[end], ends[end ^ 1]]).collect();
        all.extend((!chain.is_empty()).then(|| Chain(chain).oriented()));
    }
    all
}

fn point(end: LineEnd) -> IVec2 {
    (end.pixel * GRID).round().as_ivec2()
}

/// The segments with their ends snapped, less those that then have no length or repeat a nearer one.
fn distinct(segments: &[Segment]) -> Vec<Segment> {
    let (mut kept, mut index_of) = (Vec::<Segment>::new(), FxHashMap::default());
    let distance = |[a, b]: &Segment| a.distance + b.distance;
    for segment in segments {
        let [a, b] = segment.map(|end| point(end).to_array());
        let snapped = segment.map(|end| LineEnd { pixel: point(end).as_vec2() / GRID, ..end });
        if a != b {
            let index = *index_of.entry([a.min(b), a.max(b)]).or_insert(kept.len());
            match kept.get_mut(index) {
                None => kept.push(snapped),
                Some(twin) if distance(&snapped) < distance(twin) => *twin = snapped,
                Some(_) => {}
            }
        }
    }
    kept
}
