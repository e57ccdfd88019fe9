//! View frustums, for culling boxes and clipping lines, and the pixels that a box projects to.

use glam::{DAffine3, DMat4, DVec2, DVec3, DVec4};

use super::{Bounds, Plane, Rect};

/// The space that a view can see, as planes that face inward.
#[derive(Clone, Debug)]
pub struct Frustum(pub Vec<Plane>);

impl Frustum {
    /// What `pixel_from_space` takes ahead of the eye, and within `margin` pixels of `rect`.
    pub fn new(pixel_from_space: &DMat4, rect: Rect, margin: f64) -> Self {
        let [x, y, distance, w] = [0, 1, 2, 3].map(|row| pixel_from_space.row(row));
        let from = |axis: DVec4, first: u32| axis - w * (f64::from(first) - margin);
        let up_to = |axis: DVec4, last: u32| w * (f64::from(last) + margin) - axis;
        let sides = [
            from(x, rect.left),
            up_to(x, rect.right),
            from(y, rect.top),
            up_to(y, rect.bottom),
            distance,
        ];
        Self(sides.map(Plane::from_equation).to_vec())
    }

    /// The same space, in the coordinates of a mesh.
    pub fn pulled_back(&self, space_from_mesh: &DAffine3) -> Self {
        Self(self.0.iter().map(|plane| plane.pulled_back(space_from_mesh)).collect())
    }

    /// False only if the box is certainly outside.
    pub fn touches(&self, bounds: &Bounds) -> bool {
        self.0.iter().all(|plane| plane.heights(bounds).1 >= 0.0)
    }

    /// The part of a segment that is inside.
    #[inline]
    pub fn clip(&self, [mut a, mut b]: [DVec3; 2]) -> Option<[DVec3; 2]> {
        for plane in &self.0 {
            let (from, to) = (plane.height(a), plane.height(b));
            match (from < 0.0, to < 0.0) {
                (true, true) => return None,
                (true, false) => a = a.lerp(b, from / (from - to)),
                (false, true) => b = a.lerp(b, from / (from - to)),
                (false, false) => {}
            }
        }
        Some([a, b])
    }
}

/// The pixels that a box may cover. The matrix takes a point to (column * w, row * w, anything, w).
pub fn project(bounds: &Bounds, pixel_from_space: &DMat4) -> Rect {
    let corners = bounds.corners().map(|corner| pixel_from_space * corner.extend(1.0));
    let least_w = 1e-9 * corners.iter().map(|corner| corner.w.abs()).fold(0.0, f64::max);
    let (mut min, mut max) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
    let mut add = |point: DVec4| {
        let pixel = DVec2::new(point.x, point.y) / point.w;
        (min, max) = (min.min(pixel), max.max(pixel));
    };
    for (index, &corner) in corners.iter().enumerate().filter(|(_, corner)| corner.w > least_w) {
        add(corner);
        // An edge that runs behind the eye counts up to the eye's plane.
        for behind in
            [1, 2, 4].map(|axis| corners[index ^ axis]).into_iter().filter(|end| end.w <= least_w)
        {
            add(corner.lerp(behind, (corner.w - least_w) / (corner.w - behind.w)));
        }
    }
    // The device projects in `f32` and snaps its vertices, which moves them by less than this margin.
    Rect::covering(min - 0.25, max + 0.25)
}
