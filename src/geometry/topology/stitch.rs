//! Closed loops from the cut through meshes that are not closed by themselves.
//!
//! A CAD program writes one solid as a mesh for each face, and the faces miss each other by a hair. Other
//! programs write T-junctions, flipped faces, or every face in both windings. So the cut's segments are
//! taken as a graph with no directions: near ends are bridged, loose ends are pruned, and the rest is walked.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::geometry::{Contour, Plane};

/// A segment, or a bridge over a crack.
struct Link {
    ends: [usize; 2],
    /// 1 if the faces say that it runs from its first end, -1 if from its second, and 0 if both or neither.
    direction: i32,
    /// The index of the contour that it came from.
    source: usize,
}

#[derive(Default)]
struct Graph {
    points: Vec<Vec3>,
    links: Vec<Link>,
    /// For each point, the links that end there and are not used yet.
    unused_at: Vec<Vec<usize>>,
}

/// The loops that `pieces` form if gaps of up to `widest_crack` are closed, and the ids of the pieces that have
/// segments in no loop.
pub fn stitch(pieces: &[Contour], plane: &Plane, widest_crack: f32) -> (Vec<Contour>, Vec<u32>) {
    let mut graph = Graph::new(pieces);
    graph.bridge(widest_crack);
    let mut loose = graph.prune();
    let (mut directed, mut undirected) = (Vec::new(), Vec::new());
    for steps in graph.walk(&mut loose) {
        let link = |&(link, _): &(usize, usize)| &graph.links[link];
        let ends = |step: &(usize, usize)| match link(step).ends {
            [a, b] if a == step.1 => [a, b],
            [a, b] => [b, a],
        };
        let vote = |step| link(step).direction * if link(step).ends == ends(step) { 1 } else { -1 };
        let segments = steps.iter().map(|step| ends(step).map(|end| graph.points[end])).collect();
        let mut contour = Contour { segments, ..pieces[link(&steps[0]).source] };
        // The loop runs the way that most of its faces say.
        let votes: i32 = steps.iter().map(vote).sum();
        if votes < 0 {
            contour.reverse();
        }
        if !contour.cancels_itself(plane) {
            if votes == 0 { &mut undirected } else { &mut directed }.push(contour);
        }
    }
    directed.extend(direct_by_nesting(undirected, plane));
    let mut open: Vec<_> = loose.iter().map(|&link| pieces[graph.links[link].source].id).collect();
    open.sort_unstable();
    open.dedup();
    (directed, open)
}

/// Where the faces do not tell, a loop inside an odd number of others is a cavity.
fn direct_by_nesting(mut loops: Vec<Contour>, plane: &Plane) -> Vec<Contour> {
    let bounds: Vec<_> = loops.iter().map(Contour::bounds).collect();
    for index in 0..loops.len() {
        let point = loops[index].segments[0][0].midpoint(loops[index].segments[0][1]);
        let is_around = |&other: &usize| {
            bounds[other].diagonal() > bounds[index].diagonal()
                && bounds[other].distance_to(point.as_dvec3()) <= 1e-5 * bounds[other].diagonal()
                && loops[other].surrounds(point, plane)
        };
        let is_cavity = (0..loops.len()).filter(is_around).count() % 2 == 1;
        if (loops[index].area(plane) < 0.0) != is_cavity {
            loops[index].reverse();
        }
    }
    loops
}

impl Graph {
    /// Segments between the same two points become one link, unless they run the same way.
    fn new(pieces: &[Contour]) -> Self {
        let mut graph = Self::default();
        let (mut point_at, mut link_between) =
            (FxHashMap::default(), FxHashMap::<_, usize>::default());
        for (source, piece) in pieces.iter().enumerate() {
            for segment in &piece.segments {
                let [from, to] = segment.map(|point| {
                    // Adding zero turns -0 into 0.
                    *point_at.entry((point + 0.0).to_array().map(f32::to_bits)).or_insert_with(
                        || {
                            graph.points.push(point);
                            graph.unused_at.push(Vec::new());
                            graph.points.len() - 1
                        },
                    )
                });
                if let Some(&twin) = link_between.get(&[to, from]) {
                    graph.links[twin].direction = 0;
                } else if from != to && !link_between.contains_key(&[from, to]) {
                    link_between.insert([from, to], graph.links.len());
                    graph.add(Link { ends: [from, to], direction: 1, source });
                }
            }
        }
        graph
    }

    fn add(&mut self, link: Link) {
        link.ends.iter().for_each(|&end| self.unused_at[end].push(self.links.len()));
        self.links.push(link);
    }

    /// Uses a link up, and returns its end that is not `from`.
    fn cross(&mut self, index: usize, from: usize) -> usize {
        let link = &self.links[index];
        link.ends.iter().for_each(|&end| self.unused_at[end].retain(|&it| it != index));
        if link.ends[0] == from { link.ends[1] } else { link.ends[0] }
    }

    /// Joins loose ends that are no farther apart than `reach`, the nearest first.
    fn bridge(&mut self, reach: f32) {
        let is_loose = |graph: &Self, point: usize| graph.unused_at[point].len() == 1;
        let mut cells = FxHashMap::<_, Vec<usize>>::default();
        let mut pairs = Vec::new();
        for point in (0..self.points.len()).filter(|&point| is_loose(self, point)) {
            let cell = (self.points[point] / reach).floor().as_ivec3();
            let around = (0..27).map(|at| cell + glam::ivec3(at % 3, at / 3 % 3, at / 9) - 1);
            for &other in around.filter_map(|cell| cells.get(&cell)).flatten() {
                let gap = self.points[point].distance(self.points[other]);
                if gap <= reach && self.unused_at[point] != self.unused_at[other] {
                    pairs.push((gap, [other, point]));
                }
            }
            // A crowd of ends in one place must not take quadratic time.
            let listed = cells.entry(cell).or_default();
            listed.extend((listed.len() < 64).then_some(point));
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, ends) in pairs {
            if ends.iter().all(|&end| is_loose(self, end)) {
                let source = self.links[self.unused_at[ends[0]][0]].source;
                self.add(Link { ends, direction: 0, source });
            }
        }
    }

    /// Removes every chain that has a loose end, and returns its links.
    fn prune(&mut self) -> Vec<usize> {
        let mut removed = Vec::new();
        for mut point in 0..self.points.len() {
            while let [link] = self.unused_at[point][..] {
                removed.push(link);
                point = self.cross(link, point);
            }
        }
        removed
    }

    /// Divides the links into loops, each a list of a link and the point that it leaves. The links that
    /// lead nowhere are added to `loose`.
    fn walk(&mut self, loose: &mut Vec<usize>) -> Vec<Vec<(usize, usize)>> {
        let (mut loops, mut path) = (Vec::new(), Vec::<(usize, usize)>::new());
        let mut place_in_path = vec![None; self.points.len()];
        for mut point in 0..self.points.len() {
            loop {
                // Where loops touch, the faces' own direction keeps them apart.
                let agreement = |&&link: &&usize| {
                    let Link { ends, direction, .. } = self.links[link];
                    if ends[0] == point { direction } else { -direction }
                };
                if let Some(&link) = self.unused_at[point].iter().max_by_key(agreement) {
                    place_in_path[point] = Some(path.len());
                    path.push((link, point));
                    point = self.cross(link, point);
                    if let Some(start) = place_in_path[point] {
                        path[start..].iter().for_each(|&(_, left)| place_in_path[left] = None);
                        loops.push(path.split_off(start));
                    }
                } else if let Some((link, left)) = path.pop() {
                    // A face that two solids share is left over when the loop runs around both.
                    loose.extend((self.links[link].direction != 0).then_some(link));
                    (place_in_path[left], point) = (None, left);
                } else {
                    break;
                }
            }
        }
        loops
    }
}
