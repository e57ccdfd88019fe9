//! The pixels that a dense mesh covers, from its silhouette alone.
//!
//! The silhouette forms closed loops, which wind around a pixel once for each layer of the mesh
//! there. Any triangles that fill the loops, counted with their signs, give the same number, and a
//! few thousand do where the mesh has a million. Only a CPU device gains: a GPU draws the million
//! sooner than the host finds the loops.

use std::sync::Arc;

use glam::{DMat4, DVec4, Vec2, Vec4};
use rustc_hash::FxHashMap;

use super::{View, project};
use crate::model::Alpha;
use crate::plan::{Elements, Look, MeshDraw};
use crate::scene::Instance;

/// With fewer triangles, it is as quick to draw the mesh.
const DENSE: usize = 4096;

pub struct Footprint {
    /// Count these: up for a front face, and down for a back face.
    pub filling: MeshDraw,
    /// The edges of the silhouette that have no other part of the mesh behind or before them.
    pub border: Vec<[u32; 2]>,
    /// The most layers that were found over a pixel's centre.
    pub layers: i32,
}

impl View<'_> {
    /// The footprint of an instance as the eye sees it. `None` if the mesh is coarse, or if anything
    /// cuts it or hides its faces. The border is complete up to `margin` pixels outside the image.
    pub fn footprint(&self, instance: &Instance, margin: f32) -> Option<Footprint> {
        let (mapping, pixel_from_world) = (&self.stage.mapping, self.pixel_from_world());
        let nearest = project(&instance.bounds, &pixel_from_world).1;
        let uncut = nearest > mapping.near
            && nearest + instance.bounds.diagonal() < mapping.far
            && self.clip.is_none_or(|plane| instance.heights(&plane).0 >= 0.0);
        let two_sided =
            instance.mesh.primitives.iter().all(|primitive| primitive.material.double_sided);
        (uncut && (two_sided || self.is_solid_to(instance, self.eye())))
            .then(|| self.footprint_from(instance, self.eye(), &pixel_from_world, margin))?
    }

    /// The footprint that the rays from `source` give it, where `pixel_from_world` takes it.
    pub fn footprint_from(
        &self,
        instance: &Instance,
        source: DVec4,
        pixel_from_world: &DMat4,
        margin: f32,
    ) -> Option<Footprint> {
        let (mesh, body) = (&instance.mesh, &self.stage.scene[instance.body]);
        let pixel_from_mesh = pixel_from_world * DMat4::from(instance.world_from_mesh);
        let ahead = mesh
            .bounds()
            .corners()
            .iter()
            .all(|corner| pixel_from_mesh.row(3).dot(corner.extend(1.0)) > 0.0);
        let opaque = mesh.primitives.iter().all(|primitive| body.alpha(primitive) == Alpha::Opaque);
        if !self.stage.slow_triangles || mesh.triangles.len() < DENSE || !ahead || !opaque {
            return None;
        }
        let facing = mesh.edges().facing(instance.to_mesh(source));
        let away = if self.is_solid_to(instance, source) { 0 } else { -1 };
        let rim = mesh.edges().rim(|face| if facing[face] { 1 } else { away });
        let pixel = |vertex: u32| {
            let point = pixel_from_mesh * mesh.point(vertex).extend(1.0);
            Vec2::new((point.x / point.w) as f32, (point.y / point.w) as f32)
        };
        let lines: Vec<_> = rim.iter().map(|edge| edge.map(pixel)).collect();
        let (mut on_border, extent) =
            (vec![false; rim.len()], self.stage.viewpoint.size.extent().as_vec2());
        let layers =
            [0, 1].map(|axis| scan(&lines, axis, [-margin, extent[axis] + margin], &mut on_border));
        Some(Footprint {
            filling: self.single(
                instance,
                Elements::Chosen(Arc::new(fill(&rim))),
                Look::default(),
                Vec4::ONE,
            ),
            border: rim
                .iter()
                .zip(on_border)
                .filter(|(_, on_border)| *on_border)
                .map(|(edge, _)| *edge)
                .collect(),
            layers: layers[0].max(layers[1]),
        })
    }
}

/// Walks along each column (`axis` 0) or row of pixels, counting the lines that it crosses, and
/// notes those where the count leaves or reaches zero. It returns the highest count.
fn scan(lines: &[[Vec2; 2]], axis: usize, [first, last]: [f32; 2], on_border: &mut [bool]) -> i32 {
    let mut crossings = Vec::new();
    for (index, &[a, b]) in lines.iter().enumerate() {
        let [from, to] = [a[axis], b[axis]].map(|end| (end.clamp(first, last) - 0.5).ceil() as i32);
        for track in from.min(to)..from.max(to) {
            let along = a.lerp(b, (track as f32 + 0.5 - a[axis]) / (b[axis] - a[axis]))[1 - axis];
            // One integer sorts far faster than a pair. A 256th of a pixel is as fine as a device sees.
            let place = (i64::from(track) << 32) + i64::from((along * 256.0) as i32);
            crossings.push((place, index as u32, (to - from).signum()));
        }
    }
    crossings.sort_unstable_by_key(|crossing| crossing.0);
    // The loops are closed, so the count is back to zero at the end of each track.
    let (mut count, mut highest) = (0, 0);
    for (_, index, step) in crossings {
        on_border[index as usize] |= count == 0 || count + step == 0;
        count += step;
        highest = highest.max(i32::abs(count));
    }
    highest
}

/// Fills each loop by cutting off every other corner, again and again. Most triangles are then
/// tiny, where a fan's would all be long.
fn fill(rim: &[[u32; 2]]) -> Vec<[u32; 3]> {
    // For each vertex, the last edge that leaves it; and for each edge, the one before that.
    let mut leaving = FxHashMap::with_capacity_and_hasher(rim.len(), Default::default());
    let earlier: Vec<_> = rim
        .iter()
        .enumerate()
        .map(|(index, edge)| leaving.insert(edge[0], Some(index)).flatten())
        .collect();
    let mut triangles = Vec::with_capacity(rim.len());
    for &[mut vertex, _] in rim {
        let mut corners = Vec::new();
        while let Some(slot) = leaving.get_mut(&vertex)
            && let Some(edge) = *slot
        {
            corners.push(vertex);
            (*slot, vertex) = (earlier[edge], rim[edge][1]);
        }
        while corners.len() > 2 {
            let count = corners.len();
            triangles.extend(
                (1..count)
                    .step_by(2)
                    .map(|i| [corners[i - 1], corners[i], corners[(i + 1) % count]]),
            );
            corners = corners.into_iter().step_by(2).collect();
        }
    }
    triangles
}
