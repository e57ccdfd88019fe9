//! Cutting a mesh with planes. What is left is an ordinary mesh, so shadows, outlines and line
//! drawings of a section need no special case. The stencil buffer fills the cut.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec3, Vec4};

use super::notch::{Corner, notch};
use super::{Alpha, Contour, Material, Mesh, MeshData, Plane, PrimitiveData, largest_scale};

/// A mesh that has been moved into the space of some planes, to be cut by them.
pub struct Knife<'a> {
    mesh: &'a Mesh,
    data: MeshData,
    /// For each plane, the height of each of the mesh's own vertices.
    heights: Vec<Vec<f64>>,
}

impl<'a> Knife<'a> {
    pub fn new(mesh: &'a Mesh, space_from_mesh: &DAffine3, planes: &[Plane]) -> Self {
        let mut data = mesh.to_data();
        let normal_matrix = space_from_mesh.matrix3.inverse().transpose();
        for (vertex, (position, normal)) in
            data.positions.iter_mut().zip(&mut data.normals).enumerate()
        {
            *position = space_from_mesh
                .transform_point3(mesh.point(mesh.solids().welded[vertex]))
                .as_vec3();
            *normal = (normal_matrix * normal.as_dvec3()).normalize_or_zero().as_vec3();
        }
        let scale = largest_scale(space_from_mesh) as f32;
        data.radii.iter_mut().for_each(|radius| *radius *= scale);
        // A face that lies in a plane, give or take rounding, goes: the cap takes its place.
        let slack = 1e-6 * mesh.bounds().transformed(space_from_mesh).diagonal();
        let heights = |plane: &Plane| {
            data.positions.iter().map(|it| plane.height(it.as_dvec3()) + slack).collect()
        };
        Self { mesh, heights: planes.iter().map(heights).collect(), data }
    }

    /// Where the plane with this index cuts each connected piece, whatever the other planes do. The contours get
    /// this `id`, and may not be closed.
    pub fn contours(&mut self, plane: usize, id: u32) -> Vec<Contour> {
        // Each piece's segments, and the sum of their colours, weighted by their lengths.
        let mut pieces = BTreeMap::<u32, (Vec<[Vec3; 2]>, Vec4, f32)>::new();
        let (mesh, mut unused) = (self.mesh, Vec::new());
        for primitive in &mesh.primitives {
            for face in primitive.triangles.clone() {
                let corners = mesh.triangles[face];
                let keeps = corners.map(|vertex| self.heights[plane][vertex as usize] < 0.0);
                unused.clear();
                let crossing =
                    |from: usize, to: usize| self.crossing(plane, from as u32, to as u32);
                let Some(ends) = clip_triangle(corners, keeps, &mut unused, crossing) else {
                    continue;
                };
                let [a, b] = ends.map(|end| self.data.positions[end as usize]);
                let [at_a, at_b] = ends.map(|end| color_at(&self.data, end, &primitive.material));
                let (segments, color, weight) =
                    pieces.entry(mesh.solids().piece[face]).or_default();
                let length = a.distance(b).max(f32::MIN_POSITIVE);
                segments.push([a, b]);
                (*color, *weight) = (*color + at_a.midpoint(at_b) * length, *weight + length);
            }
        }
        let contour = |(piece, (segments, color, weight))| Contour {
            segments,
            color: color / weight,
            id,
            piece,
        };
        pieces.into_iter().map(contour).collect()
    }

    /// The mesh less what lies in front of all the planes.
    pub fn rest(mut self) -> MeshData {
        for primitive in std::mem::take(&mut self.data.primitives) {
            let mut kept = PrimitiveData { material: primitive.material, ..Default::default() };
            primitive
                .triangles
                .into_iter()
                .for_each(|it| self.cut_triangle(it, &mut kept.triangles));
            primitive.lines.into_iter().for_each(|it| self.cut_line(it, &mut kept.lines));
            kept.points.extend(primitive.points.into_iter().filter(|&point| self.keeps(&[point])));
            self.data.primitives.push(kept);
        }
        self.data
    }

    /// Whether some one plane has all these vertices behind it.
    fn keeps(&self, vertices: &[u32]) -> bool {
        self.heights
            .iter()
            .any(|heights| vertices.iter().all(|&vertex| heights[vertex as usize] < 0.0))
    }

    fn cut_triangle(&mut self, corners: [u32; 3], kept: &mut Vec<[u32; 3]>) {
        if self.keeps(&corners) {
            return kept.push(corners);
        }
        if !corners.iter().any(|&corner| self.keeps(&[corner])) {
            return;
        }
        let heights =
            self.heights.iter().map(|heights| DVec3::from(corners.map(|it| heights[it as usize])));
        let (points, triangles) = notch(&Vec::from_iter(heights));
        let vertex = |point: &Corner| match *point {
            Corner::Own(corner) => corners[corner],
            Corner::OnSide { plane, from, to } => self.crossing(plane, corners[from], corners[to]),
            Corner::Inside(weights) => {
                let on_side = self.add_between(
                    corners[0],
                    corners[1],
                    weights.y / (weights.x + weights.y).max(1e-300),
                );
                self.add_between(on_side, corners[2], weights.z)
            }
        };
        let vertices: Vec<_> = points.iter().map(vertex).collect();
        kept.extend(triangles.iter().map(|triangle| triangle.map(|point| vertices[point])));
    }

    fn cut_line(&mut self, [a, b]: [u32; 2], kept: &mut Vec<[u32; 2]>) {
        // The share of the way from `a` at which it enters what is removed, and that at which it leaves.
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for heights in &self.heights {
            let [from, to] = [a, b].map(|end| heights[end as usize]);
            match (from < 0.0, to < 0.0) {
                (true, true) => enters = f64::INFINITY,
                (true, false) => enters = enters.max(from / (from - to)),
                (false, true) => leaves = leaves.min(from / (from - to)),
                (false, false) => {}
            }
        }
        if enters >= leaves {
            return kept.push([a, b]);
        }
        kept.extend((enters > 0.0).then(|| [a, self.add_between(a, b, enters)]));
        kept.extend((leaves < 1.0).then(|| [self.add_between(a, b, leaves), b]));
    }

    /// Adds the vertex where an edge crosses a plane, on its way from behind that plane.
    fn crossing(&mut self, plane: usize, from: u32, to: u32) -> u32 {
        let [behind, in_front] = [from, to].map(|end| self.heights[plane][end as usize]);
        self.add_between(from, to, behind / (behind - in_front))
    }

    /// Adds the vertex that lies this `share` of the way between two others.
    fn add_between(&mut self, from: u32, to: u32, share: f64) -> u32 {
        let (from, to, t) = (from as usize, to as usize, share as f32);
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
