//! The pixels that a dense mesh covers, from its silhouette alone.
//!
//! The silhouette forms closed loops, which wind around a pixel once for each layer of the mesh
//! there. Any triangles that fill the loops, counted with their signs, give the same number, and a
//! few thousand do where the mesh has a million. Only a CPU device gains: a GPU draws the million
//! sooner than the host finds the loops.

use std::sync::Arc;

use glam::{DMat4, DVec4, Vec2, Vec4, Vec4Swizzles};

use super::{View, project};
use crate::geometry::Loops;
use crate::model::Alpha;
use crate::plan::{Draws, Elements, Look};
use crate::scene::Instance;

/// With fewer triangles, it is as quick to draw the mesh.
const DENSE: usize = 4096;

/// The closed loops of one instance's silhouette.
pub struct Footprint {
    loops: Arc<Loops>,
    /// The same edges, in pixels.
    lines: Vec<[Vec2; 2]>,
    /// The part of the image's plane that matters.
    limits: [Vec2; 2],
    mirrored: bool,
}

impl Footprint {
    /// Count these triangles: up for a front face, and down for a back face.
    pub fn filling(&self, view: &View, instance: &Instance) -> Draws {
        let triangles = Elements::Chosen(self.loops.filling());
        Draws::Meshes(vec![view.single(instance, triangles, Look::default(), Vec4::ONE)])
    }

    /// The most layers over a pixel's centre.
    pub fn layers(&self) -> i32 {
        self.scan(1, &mut vec![false; self.lines.len()])
    }

    /// The edges that have no other part of the mesh behind or before them, with the outside on their
    /// right; and the most layers that were found.
    pub fn border(&self) -> (Vec<[u32; 2]>, i32) {
        let mut on_border = vec![false; self.lines.len()];
        let layers = self.scan(0, &mut on_border).max(self.scan(1, &mut on_border));
        let border = self.loops.rim.iter().zip(on_border).filter(|(_, on_border)| *on_border);
        (border.map(|(&[a, b], _)| if self.mirrored { [b, a] } else { [a, b] }).collect(), layers)
    }

    fn scan(&self, axis: usize, on_border: &mut [bool]) -> i32 {
        scan(&self.lines, axis, self.limits.map(|limit| limit[axis]), on_border)
    }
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
        let loops =
            mesh.edges().silhouette(instance.to_mesh(source), self.is_solid_to(instance, source));
        let pixel_from_mesh = pixel_from_mesh.as_mat4();
        let pixel = |vertex: u32| {
            let point = pixel_from_mesh * mesh.positions[vertex as usize].extend(1.0);
            (point / point.wwww()).xy()
        };
        Some(Footprint {
            lines: loops.rim.iter().map(|&[a, b]| [pixel(a), pixel(b)]).collect(),
            limits: [Vec2::splat(-margin), self.stage.viewpoint.size.extent().as_vec2() + margin],
            mirrored: self.level % 2 == 1,
            loops,
        })
    }
}

/// Walks along each column (`axis` 0) or row of pixels, counting the lines that it crosses, and
/// notes those where the count leaves or reaches zero. It returns the highest count.
fn scan(lines: &[[Vec2; 2]], axis: usize, [first, last]: [f32; 2], on_border: &mut [bool]) -> i32 {
    let origin = first.floor();
    // A 256th of a pixel is as fine as a device sees.
    let fine = |point: f32| (point * 256.0) as i32;
    let next_track = |end: Vec2| (fine(end[axis].clamp(first, last) - origin) + 127) >> 8;
    let mut crossings = Vec::with_capacity(2 * lines.len());
    for (index, &[a, b]) in (0..).zip(lines) {
        let (from, to) = (next_track(a), next_track(b));
        let slope = (b[1 - axis] - a[1 - axis]) / (b[axis] - a[axis]);
        for track in from.min(to)..from.max(to) {
            let along = a[1 - axis] + slope * (track as f32 + 0.5 + origin - a[axis]);
            // One integer sorts far faster than a tuple.
            let key = i64::from(fine(along)) << 32 | index << 1 | i64::from(to > from);
            crossings.push((track as usize, key));
        }
    }
    // Sorting by track needs no comparison.
    let mut ends = vec![0; (last - origin) as usize + 2];
    crossings.iter().for_each(|&(track, _)| ends[track + 1] += 1);
    (1..ends.len()).for_each(|track| ends[track] += ends[track - 1]);
    let mut keys = vec![0; crossings.len()];
    for (track, key) in crossings {
        keys[ends[track]] = key;
        ends[track] += 1;
    }
    let (mut start, mut highest) = (0, 0);
    for end in ends {
        keys[start..end].sort_unstable();
        let mut count = 0;
        for &key in &keys[std::mem::replace(&mut start, end)..end] {
            let step = 2 * (key & 1) as i32 - 1;
            on_border[key as u32 as usize >> 1] |= (count == 0) | (count + step == 0);
            count += step;
            highest = highest.max(count.abs());
        }
    }
    highest
}
