//! Planes, with the matrices that reflect in one and that flatten onto one.

use std::ops::Neg;

use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};

use super::Bounds;

/// The points where `normal · point + offset` is zero. Its front is where that is positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// Points to the front.
    pub normal: DVec3,
    /// The height of the origin.
    pub offset: f64,
}

impl Plane {
    /// The plane through `point` whose front `normal` points to.
    pub fn new(point: DVec3, normal: DVec3) -> Self {
        let normal = normal.normalize();
        Self { normal, offset: -normal.dot(point) }
    }

    /// The plane of these coefficients. Heights are in multiples of the normal's length.
    pub fn from_equation(equation: DVec4) -> Self {
        Self { normal: equation.truncate(), offset: equation.w }
    }

    /// Its dot product with a homogeneous point is that point's height.
    pub fn equation(&self) -> DVec4 {
        self.normal.extend(self.offset)
    }

    /// The signed distance of a point.
    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) + self.offset
    }

    /// The heights of a box's lowest and highest corners.
    pub fn heights(&self, bounds: &Bounds) -> (f64, f64) {
        let (middle, reach) = (self.height(bounds.center()), self.normal.abs().dot(bounds.size()));
        (middle - reach / 2.0, middle + reach / 2.0)
    }

    /// This plane of space B, with the same heights, as a plane of space A.
    pub fn pulled_back(&self, b_from_a: &DAffine3) -> Self {
        let normal = b_from_a.matrix3.transpose() * self.normal;
        Self { normal, offset: self.height(b_from_a.translation) }
    }

    /// Takes each point to its mirror image.
    pub fn reflection(&self) -> DAffine3 {
        let n = self.normal;
        let along_normal = DMat3::from_cols(n * n.x, n * n.y, n * n.z);
        DAffine3::from_mat3_translation(
            DMat3::IDENTITY - along_normal * 2.0,
            -2.0 * self.offset * n,
        )
    }

    /// Takes each point to its shadow on the plane. `light` is a position with w = 1, or the way
    /// to the light with w = 0. A point as high as the lamp goes to infinity: its w becomes 0.
    pub fn flattening(&self, light: DVec4) -> DMat4 {
        let (plane, l) = (self.equation(), light / self.equation().dot(light));
        DMat4::IDENTITY - DMat4::from_cols(l * plane.x, l * plane.y, l * plane.z, l * plane.w)
    }
}

impl Neg for Plane {
    type Output = Self;

    fn neg(self) -> Self {
        Self::from_equation(-self.equation())
    }
}
