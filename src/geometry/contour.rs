//! The outlines of a section's cut, which its caps fill.

use glam::{Vec3, Vec4};

use super::{Bounds, Plane};

/// The segments along which one solid was cut, with those of its cavities. They run counter-clockwise
/// around the solid, as seen from the plane's front.
pub struct Contour {
    pub segments: Vec<[Vec3; 2]>,
    /// The solid's own colour.
    pub color: Vec4,
    /// The id of the mesh that was cut.
    pub id: u32,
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

    pub(super) fn reverse(&mut self) {
        self.segments.iter_mut().for_each(|segment| segment.swap(0, 1));
    }
}

/// A cavity's loops run backwards. Counted with those of the solid around it, they leave a hole.
pub fn join_cavities(contours: Vec<Contour>, plane: &Plane) -> Vec<Contour> {
    let (mut solids, cavities): (Vec<_>, Vec<_>) =
        contours.into_iter().partition(|contour| contour.area(plane) > 0.0);
    for cavity in cavities {
        let inner = cavity.bounds();
        let holds_it = |solid: &&mut Contour| {
            let outer = solid.bounds();
            inner.corners().iter().all(|&c| outer.distance_to(c) <= 1e-4 * outer.diagonal())
        };
        let by_area = |a: &&mut Contour, b: &&mut Contour| a.area(plane).total_cmp(&b.area(plane));
        let encloses = |solid: &&mut Contour| solid.area(plane) > -cavity.area(plane);
        let point = cavity.segments[0][0].midpoint(cavity.segments[0][1]);
        let surrounds = |solid: &&mut Contour| solid.surrounds(point, plane);
        match solids.iter_mut().filter(holds_it).filter(encloses).filter(surrounds).min_by(by_area)
        {
            Some(solid) => solid.segments.extend(cavity.segments),
            // Inside nothing, it is a solid that was wound inside out.
            None => solids.push(cavity),
        }
    }
    solids
}
