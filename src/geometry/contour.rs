//! The outlines of a section's cut, which its caps fill.

use glam::{DVec3, Vec3, Vec4};

use super::{Bounds, BoxTree, Plane};

/// The segments along which one solid was cut, with those of its cavities. They run counter-clockwise
/// around the solid, as seen from the plane's front.
pub struct Contour {
    pub segments: Vec<[Vec3; 2]>,
    /// The solid's own colour.
    pub color: Vec4,
    /// The id of the mesh that was cut.
    pub id: u32,
    /// Which of that mesh's connected pieces it is of.
    pub piece: u32,
}

impl Contour {
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.segments.iter().flatten().map(|end| end.as_dvec3()))
    }

    /// Twice the area inside. It is negative for a cavity.
    pub fn area(&self, plane: &Plane) -> f64 {
        let hub = self.segments[0][0];
        let wedge = |[a, b]: &[Vec3; 2]| (a - hub).as_dvec3().cross((b - hub).as_dvec3());
        self.segments.iter().map(|segment| wedge(segment).dot(plane.normal)).sum()
    }

    /// Whether it has no area to speak of, as when every face is there in both windings.
    pub fn cancels_itself(&self, plane: &Plane) -> bool {
        self.area(plane).abs() <= 1e-6 * self.bounds().diagonal().powi(2)
    }

    /// Whether its loops wind around a point of their plane.
    pub(super) fn surrounds(&self, point: Vec3, plane: &Plane) -> bool {
        let turn = |[a, b]: &[Vec3; 2]| {
            let (a, b) = ((a - point).as_dvec3(), (b - point).as_dvec3());
            a.cross(b).dot(plane.normal).atan2(a.dot(b))
        };
        self.segments.iter().map(turn).sum::<f64>().abs() > std::f64::consts::PI
    }

    /// Keeps what lies in front of `other`, and closes its loops along that plane. `normal` is that of its own plane.
    pub fn clip(&mut self, normal: DVec3, other: &Plane) {
        // Each crossing, with 1 where a loop leaves what is kept and -1 where one comes back.
        let mut crossings = Vec::new();
        self.segments.retain_mut(|ends| {
            let heights = ends.map(|end| other.height(end.as_dvec3()));
            let Some(behind) = heights.iter().position(|&height| height < 0.0) else { return true };
            if heights[1 - behind] >= 0.0 {
                ends[behind] =
                    ends[0].lerp(ends[1], (heights[0] / (heights[0] - heights[1])) as f32);
                crossings.push((ends[behind], 2 * behind as i32 - 1));
            }
            heights[1 - behind] >= 0.0
        });
        let along = normal.cross(other.normal);
        crossings
            .sort_by(|(a, _), (b, _)| a.as_dvec3().dot(along).total_cmp(&b.as_dvec3().dot(along)));
        // Between two crossings, the line needs as many segments as there are loops that have left and not come back.
        let mut open = 0;
        for pair in crossings.windows(2) {
            open += pair[0].1;
            let ends = if open > 0 { [pair[0].0, pair[1].0] } else { [pair[1].0, pair[0].0] };
            self.segments.extend(std::iter::repeat_n(ends, open.unsigned_abs() as usize));
        }
    }

    pub(super) fn reverse(&mut self) {
        self.segments.iter_mut().for_each(|segment| segment.swap(0, 1));
    }
}

/// A cavity's loops run backwards. Counted with those of the solid around it, they leave a hole.
pub fn join_cavities(contours: Vec<Contour>, plane: &Plane) -> Vec<Contour> {
    let (mut solids, cavities): (Vec<_>, Vec<_>) =
        contours.into_iter().partition(|contour| contour.area(plane) > 0.0);
    if cavities.is_empty() {
        return solids;
    }
    let areas = Vec::from_iter(solids.iter().map(|solid| solid.area(plane)));
    let boxes = solids.iter().map(Contour::bounds).map(|it| it.grown(1e-4 * it.diagonal()));
    let tree = BoxTree::new(boxes);
    let smallest_around = |cavity: &Contour| {
        let (inner, area) = (cavity.bounds(), -cavity.area(plane));
        let point = cavity.segments[0][0].midpoint(cavity.segments[0][1]);
        let around = tree.find(|outer| outer.intersection(&inner) == inner).into_iter();
        around
            .filter(|&solid| areas[solid] > area && solids[solid].surrounds(point, plane))
            .min_by(|&a, &b| areas[a].total_cmp(&areas[b]))
    };
    let owners = Vec::from_iter(cavities.iter().map(smallest_around));
    for (cavity, owner) in cavities.into_iter().zip(owners) {
        match owner {
            Some(solid) => solids[solid].segments.extend(cavity.segments),
            // Inside nothing, it is a solid that was wound inside out.
            None => solids.push(cavity),
        }
    }
    solids
}
