//! The normals and texture coordinates that an OBJ file implies but does not list. They are added to its
//! lists, and its corners are pointed at them.

use anyhow::Result;
use glam::{Affine2, DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::parse::{ABSENT, Obj, Shape, Smoothing};
use crate::model::source::Source;

/// Gives a normal to each corner that has none, if an `s` statement says how: the face's own, or the sum
/// of those that meet there in one smoothing group, weighted by their areas.
pub fn smoothing_groups(obj: &mut Obj, source: &Source) -> Result<()> {
    let Obj { positions, normals, objects, .. } = obj;
    let listed = normals.len();
    let mut sums: Vec<DVec3> = Vec::new();
    let mut shared = FxHashMap::default();
    for (element, corners) in objects.iter_mut().flat_map(|object| object.shapes()) {
        if listed == 0 {
            // Tools that strip all `vn` lines often leave the faces as they were.
            corners.iter_mut().for_each(|corner| corner.normal = ABSENT);
        }
        let is_needed = corners.iter().any(|corner| corner.normal == ABSENT);
        if !is_needed
            || element.smoothing == Smoothing::Unstated
            || !matches!(element.shape, Shape::Face)
        {
            continue;
        }
        let point = |at: usize| positions[corners[at].position as usize];
        let wedge = |at: usize| (point(at - 1) - point(0)).cross(point(at) - point(0));
        let area: DVec3 = (2..corners.len()).map(wedge).filter(|it| it.is_finite()).sum();
        let first_new = sums.len();
        for corner in corners.iter_mut().filter(|corner| corner.normal == ABSENT) {
            let slot = match element.smoothing {
                Smoothing::Group(group) => {
                    *shared.entry((group, corner.position)).or_insert(sums.len())
                }
                _ => first_new,
            };
            if slot == sums.len() {
                source.budget.spend(1, size_of::<(DVec3, Vec3)>())?;
                sums.push(DVec3::ZERO);
            }
            sums[slot] += area;
            corner.normal = (listed + slot) as u32;
        }
    }
    normals.extend(sums.iter().map(|sum| sum.normalize_or_zero().as_vec3()));
    Ok(())
}

/// Applies the scale and the offset that each material has on its texture.
pub fn texture_transforms(obj: &mut Obj, transforms: &[Affine2], source: &Source) -> Result<()> {
    let Obj { uvs, objects, .. } = obj;
    let listed = uvs.len();
    let mut moved = FxHashMap::default();
    for (element, corners) in objects.iter_mut().flat_map(|object| object.shapes()) {
        let transform = transforms.get(element.material as usize);
        let Some(transform) = transform.filter(|&&it| it != Affine2::IDENTITY) else { continue };
        for corner in corners.iter_mut().filter(|corner| (corner.uv as usize) < listed) {
            let index = *moved.entry((element.material, corner.uv)).or_insert(uvs.len());
            if index == uvs.len() {
                source.budget.spend(1, size_of::<[f32; 2]>())?;
                uvs.push(transform.transform_point2(uvs[corner.uv as usize]));
            }
            corner.uv = index as u32;
        }
    }
    Ok(())
}
