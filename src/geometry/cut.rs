//! Cutting a mesh with a plane. What is left is an ordinary mesh, so shadows, outlines and line
//! drawings of a section need no special case. The stencil buffer fills the cut.

use std::collections::BTreeMap;

use glam::{DAffine3, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::{Bounds, Mesh, MeshData, Plane, PrimitiveData};

/// The closed loops along which one solid was cut, with those of its cavities.
pub struct Contour {
    pub segments: Vec<[Vec3; 2]>,
    /// The solid's own colour.
    pub color: Vec4,
}

impl Contour {
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.segments.iter().flatten().map(|end| end.as_dvec3()))
    }

    /// Twice the area inside. It is negative for a cavity.
    fn area(&self, plane: &Plane) -> f64 {
        let hub = self.segments[0][0];
        let wedge = |[a, b]: &[Vec3; 2]| (a - hub).as_dvec3().cross((b - hub).as_dvec3());
        self.segments.iter().map(|segment| wedge(segment).dot(plane.normal)).sum()
    }

    /// Whether as many segments leave each point as arrive.
    fn is_closed(&self) -> bool {
        let mut balance = FxHashMap::<[u32; 3], i32>::default();
        for segment in &self.segments {
            for (end, step) in segment.iter().zip([1, -1]) {
                // Adding zero turns -0 into 0.
                *balance.entry((end + 0.0).to_array().map(f32::to_bits)).or_default() += step;
            }
        }
        balance.values().all(|&sum| sum == 0)
    }
}

/// Moves `mesh` into the plane's space and removes what is in front of the plane.
pub fn cut(mesh: &Mesh, space_from_mesh: &DAffine3, plane: &Plane) -> (MeshData, Vec<Contour>) {
    let mut data = mesh.to_data();
    let normal_matrix = space_from_mesh.matrix3.inverse().transpose();
    for (vertex, (position, normal)) in data.positions.iter_mut().zip(&mut data.normals).enumerate()
    {
        *position =
            space_from_mesh.transform_point3(mesh.point(mesh.solids().welded[vertex])).as_vec3();
        *normal = (normal_matrix * normal.as_dvec3()).normalize_or_zero().as_vec3();
    }
    // A face that lies in the plane, give or take rounding, goes: the cap takes its place.
    let slack = 1e-6 * mesh.bounds().transformed(space_from_mesh).diagonal();
    let heights = data.positions.iter().map(|p| plane.height(p.as_dvec3()) + slack).collect();
    let primitives = std::mem::take(&mut data.primitives);
    let mut knife = Knife { data, heights };

    let mut pieces = BTreeMap::new();
    for primitive in primitives {
        let mut kept = PrimitiveData { material: primitive.material, ..Default::default() };
        for triangle in primitive.triangles {
            if let Some(segment) = knife.cut_triangle(triangle, &mut kept.triangles) {
                let first = triangle[0] as usize;
                let color = kept.material.color * mesh.colors.get(first).unwrap_or(&Vec4::ONE);
                let contour = pieces.entry(mesh.solids().piece[first]);
                contour.or_insert(Contour { segments: Vec::new(), color }).segments.push(segment);
            }
        }
        kept.lines.extend(primitive.lines.into_iter().filter_map(|line| knife.cut_line(line)));
        knife.data.primitives.push(kept);
    }
    let closed = pieces.into_values().filter(Contour::is_closed);
    (knife.data, join_cavities(closed.collect(), plane))
}

/// A cavity's loops run backwards. Counted with those of the solid around it, they leave a hole.
fn join_cavities(contours: Vec<Contour>, plane: &Plane) -> Vec<Contour> {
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
        match solids.iter_mut().filter(holds_it).filter(encloses).min_by(by_area) {
            Some(solid) => solid.segments.extend(cavity.segments),
            // Inside nothing, it is a solid that was wound inside out.
            None => solids.push(cavity),
        }
    }
    solids
}

/// Clips a triangle by a plane that `keeps` some of its corners, and adds what is left to `kept`.
/// If the plane crosses it, this returns the ends of the cut.
///
/// `crossing` makes the vertex on an edge. It is always given the kept end first, so that both faces
/// of the edge compute the very same position.
pub(super) fn clip_triangle(
    mut corners: [u32; 3],
    keeps: [bool; 3],
    kept: &mut Vec<[u32; 3]>,
    mut crossing: impl FnMut(usize, usize) -> u32,
) -> Option<[u32; 2]> {
    let is_alone = |&corner: &usize| keeps.iter().filter(|&&it| it == keeps[corner]).count() == 1;
    let Some(alone) = (0..3).find(is_alone) else {
        kept.extend(keeps[0].then_some(corners));
        return None;
    };
    corners.rotate_left(alone);
    let [a, b, c] = corners;
    if keeps[alone] {
        let [ab, ca] = [b, c].map(|dropped| crossing(a as usize, dropped as usize));
        kept.push([a, ab, ca]);
        Some([ca, ab])
    } else {
        let [ab, ca] = [b, c].map(|kept| crossing(kept as usize, a as usize));
        kept.extend([[ab, b, c], [ab, c, ca]]);
        Some([ab, ca])
    }
}

struct Knife {
    data: MeshData,
    heights: Vec<f64>,
}

impl Knife {
    fn keeps(&self, vertex: u32) -> bool {
        self.heights[vertex as usize] < 0.0
    }

    /// Adds what is left of a triangle to `kept`, and returns the segment along which it was cut.
    fn cut_triangle(&mut self, corners: [u32; 3], kept: &mut Vec<[u32; 3]>) -> Option<[Vec3; 2]> {
        let keeps = corners.map(|vertex| self.keeps(vertex));
        let segment = clip_triangle(corners, keeps, kept, |from, to| self.crossing(from, to))?;
        Some(segment.map(|end| self.data.positions[end as usize]))
    }

    fn cut_line(&mut self, [a, b]: [u32; 2]) -> Option<[u32; 2]> {
        match (self.keeps(a), self.keeps(b)) {
            (true, true) => Some([a, b]),
            (true, false) => Some([a, self.crossing(a as usize, b as usize)]),
            (false, true) => Some([self.crossing(b as usize, a as usize), b]),
            (false, false) => None,
        }
    }

    /// Adds the vertex where an edge crosses the plane on its way from a kept vertex to a dropped one.
    fn crossing(&mut self, from: usize, to: usize) -> u32 {
        let t = (self.heights[from] / (self.heights[from] - self.heights[to])) as f32;
        let MeshData { positions, normals, uvs, colors, .. } = &mut self.data;
        positions.push(positions[from] + (positions[to] - positions[from]) * t);
        normals.push(normals[from].lerp(normals[to], t));
        if !uvs.is_empty() {
            uvs.push(uvs[from].lerp(uvs[to], t));
        }
        if !colors.is_empty() {
            colors.push(colors[from].lerp(colors[to], t));
        }
        positions.len() as u32 - 1
    }
}
