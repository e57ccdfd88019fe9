//! Moves far-off meshes to the origin.
//!
//! At 8,000 km, neighbouring `f32` values are half a metre apart. Measured from the mesh's own
//! centre, the same vertices keep their millimetres, and the node carries the rest in `f64`.

use glam::{DVec3, Vec3};

/// The points in `f32`, and the origin they are now measured from.
pub fn recentre(points: impl Iterator<Item = DVec3> + Clone) -> (Vec<Vec3>, DVec3) {
    let empty = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    let (min, max) = points
        .clone()
        .filter(|point| point.is_finite())
        .fold(empty, |(min, max), p| (min.min(p), max.max(p)));
    let origin = origin_for(min, max);
    (points.map(|point| (point - origin).as_vec3()).collect(), origin)
}

/// The same for points that are rounded already, which spares them a second rounding on the GPU.
pub fn recentre_in_place(points: &mut [Vec3]) -> DVec3 {
    let empty = (Vec3::INFINITY, Vec3::NEG_INFINITY);
    let (min, max) = points
        .iter()
        .filter(|point| point.is_finite())
        .fold(empty, |(min, max), &p| (min.min(p), max.max(p)));
    let origin = origin_for(min.as_dvec3(), max.as_dvec3());
    if origin != DVec3::ZERO {
        points.iter_mut().for_each(|point| *point = (point.as_dvec3() - origin).as_vec3());
    }
    origin
}

fn origin_for(min: DVec3, max: DVec3) -> DVec3 {
    let (centre, size) = ((min + max) / 2.0, (max - min).max_element());
    // A multiple of a power of two subtracts exactly, so meshes that touch go on touching.
    let step = (size / 16.0).log2().floor().exp2();
    let origin = (centre / step).round() * step;
    let far = centre.abs().max_element() > 2.0 * size;
    if far && origin.is_finite() { origin } else { DVec3::ZERO }
}
