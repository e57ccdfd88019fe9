//! Cutting a mesh with a plane. What is left is an ordinary mesh, so shadows, outlines and line
//! drawings of a section need no special case. The stencil buffer fills the cut.

use std::collections::BTreeMap;

use glam::{DAffine3, Vec3, Vec4};

use super::{Alpha, Contour, Material, Mesh, MeshData, Plane, PrimitiveData, largest_scale};

/// Moves `mesh` into the plane's space and removes what is in front of the plane. It also returns where
/// each connected piece was cut, as contours of this `id` that may not be closed.
pub fn cut(
    mesh: &Mesh,
    space_from_mesh: &DAffine3,
    plane: &Plane,
    id: u32,
) -> (MeshData, Vec<Contour>) {
    let mut data = mesh.to_data();
    let normal_matrix = space_from_mesh.matrix3.inverse().transpose();
    for (vertex, (position, normal)) in data.positions.iter_mut().zip(&mut data.normals).enumerate()
    {
        *position =
            space_from_mesh.transform_point3(mesh.point(mesh.solids().welded[vertex])).as_vec3();
        *normal = (normal_matrix * normal.as_dvec3()).normalize_or_zero().as_vec3();
    }
    let scale = largest_scale(space_from_mesh) as f32;
    data.radii.iter_mut().for_each(|radius| *radius *= scale);
    // A face that lies in the plane, give or take rounding, goes: the cap takes its place.
    let slack = 1e-6 * mesh.bounds().transformed(space_from_mesh).diagonal();
    let heights = data.positions.iter().map(|p| plane.height(p.as_dvec3()) + slack).collect();
    let primitives = std::mem::take(&mut data.primitives);
    let mut knife = Knife { data, heights };

    // Each piece's segments, and the sum of their colours, weighted by their lengths.
    let mut pieces = BTreeMap::<u32, (Vec<[Vec3; 2]>, Vec4, f32)>::new();
    let mut piece_of_face = mesh.solids().piece.iter();
    for primitive in primitives {
        let mut kept = PrimitiveData { material: primitive.material, ..Default::default() };
        for (triangle, &piece) in primitive.triangles.into_iter().zip(&mut piece_of_face) {
            if let Some(ends) = knife.cut_triangle(triangle, &mut kept.triangles) {
                let [a, b] = ends.map(|end| knife.data.positions[end as usize]);
                let [at_a, at_b] = ends.map(|end| color_at(&knife.data, end, &kept.material));
                let (segments, color, weight) = pieces.entry(piece).or_default();
                let length = a.distance(b).max(f32::MIN_POSITIVE);
                segments.push([a, b]);
                (*color, *weight) = (*color + at_a.midpoint(at_b) * length, *weight + length);
            }
        }
        kept.points.extend(primitive.points.into_iter().filter(|&point| knife.keeps(point)));
        kept.lines.extend(primitive.lines.into_iter().filter_map(|line| knife.cut_line(line)));
        knife.data.primitives.push(kept);
    }
    let contour = |(segments, color, weight)| Contour { segments, color: color / weight, id };
    (knife.data, pieces.into_values().map(contour).collect())
}

/// The colour of the surface at a vertex, before it is lit.
fn color_at(data: &MeshData, vertex: u32, material: &Material) -> Vec4 {
    let own = data.colors.get(vertex as usize).copied().unwrap_or(Vec4::ONE);
    let textured = material.texture.as_ref().zip(data.uvs.get(vertex as usize));
    let texel = textured.map_or(Vec4::ONE, |(texture, &uv)| texture.texel_at(uv).with_w(1.0));
    let color = material.color * own * texel;
    if material.alpha == Alpha::Blend { color } else { color.with_w(1.0) }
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
    fn cut_triangle(&mut self, corners: [u32; 3], kept: &mut Vec<[u32; 3]>) -> Option<[u32; 2]> {
        let keeps = corners.map(|vertex| self.keeps(vertex));
        clip_triangle(corners, keeps, kept, |from, to| self.crossing(from, to))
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
        let MeshData { positions, normals, uvs, colors, radii, .. } = &mut self.data;
        positions.push(positions[from] + (positions[to] - positions[from]) * t);
        normals.push(normals[from].lerp(normals[to], t));
        if !uvs.is_empty() {
            uvs.push(uvs[from].lerp(uvs[to], t));
        }
        if !colors.is_empty() {
            colors.push(colors[from].lerp(colors[to], t));
        }
        if !radii.is_empty() {
            radii.push(0.0);
        }
        positions.len() as u32 - 1
    }
}
