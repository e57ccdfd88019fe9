//! Cuts strips, fans and polygons, concave ones too, into triangles that keep their winding.

use std::collections::BTreeSet;

use anyhow::Result;
use earcut::Earcut;
use glam::{DVec2, DVec3};

use super::limits::{self, MAX_POLYGON_CORNERS};

/// The triangles that share the first corner.
pub fn fan(corners: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    (2..corners.len()).map(|i| [corners[0], corners[i - 1], corners[i]])
}

/// Each corner makes a triangle with the two before it. Every second one runs backwards.
pub fn strip(corners: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    corners.windows(3).enumerate().map(|(i, three)| [three[i % 2], three[1 - i % 2], three[2]])
}

/// Holds its working memory from one polygon to the next.
#[derive(Default)]
pub struct Triangulator {
    earcut: Earcut<f64>,
    flat: Vec<DVec2>,
    ears: Vec<usize>,
}

impl Triangulator {
    /// Appends the triangles of the polygon whose vertices are `corners`.
    pub fn cut(
        &mut self,
        corners: &[u32],
        position: impl Fn(u32) -> DVec3,
        triangles: &mut Vec<[u32; 3]>,
    ) -> Result<()> {
        let count = corners.len();
        limits::check(count, MAX_POLYGON_CORNERS, "corners in one polygon")?;
        self.ears.clear();
        if count > 3 {
            self.flatten(corners, position);
            if !self.is_convex() && self.flat.iter().all(|corner| corner.is_finite()) {
                self.clip_ears();
            }
        }
        if self.ears.is_empty() {
            triangles.extend(fan(corners));
        } else {
            triangles.extend(self.ears.as_chunks().0.iter().map(|ear| ear.map(|i| corners[i])));
        }
        Ok(())
    }

    /// Drops the axis that the polygon faces most, so that it runs counter-clockwise.
    fn flatten(&mut self, corners: &[u32], position: impl Fn(u32) -> DVec3) {
        let first = position(corners[0]);
        let points = corners.iter().map(|&corner| position(corner) - first);
        let normal: DVec3 =
            points.clone().zip(points.clone().skip(1)).map(|(a, b)| a.cross(b)).sum();
        let axis = normal.abs().max_position();
        let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
        let (u, v) = if normal[axis] < 0.0 { (v, u) } else { (u, v) };
        self.flat.clear();
        self.flat.extend(points.map(|point| DVec2::new(point[u], point[v])));
    }

    /// Strictly so, because a repeated corner turns by zero and can hide a dent.
    fn is_convex(&self) -> bool {
        let count = self.flat.len();
        (0..count).all(|i| self.turn([i, (i + 1) % count, (i + 2) % count]) > 0.0)
    }

    /// Positive where three corners turn left.
    fn turn(&self, corners: [usize; 3]) -> f64 {
        let [a, b, c] = corners.map(|i| self.flat[i]);
        (b - a).perp_dot(c - b)
    }

    fn clip_ears(&mut self) {
        self.earcut.earcut(self.flat.iter().map(DVec2::to_array), &[], &mut self.ears);
        // Earcut chooses a winding of its own.
        if self.ears.as_chunks().0.iter().map(|&ear| self.turn(ear)).sum::<f64>() < 0.0 {
            self.ears.reverse();
        }
        if !self.ears.is_empty() && self.ears.len() < 3 * (self.flat.len() - 2) {
            self.fill_gaps();
        }
    }

    /// Earcut skips corners that are repeated or in line, and loops where a bent polygon seems to
    /// cross itself. Neighbouring faces still use those edges, so a solid would be left open.
    fn fill_gaps(&mut self) {
        let count = self.flat.len();
        // Cutting a triangle off the outline removes each of its edges, or exposes the other side.
        let mut outline: BTreeSet<_> = (0..count).map(|i| (i, (i + 1) % count)).collect();
        for &[a, b, c] in self.ears.as_chunks().0 {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                if !outline.remove(&(from, to)) {
                    outline.insert((to, from));
                }
            }
        }
        // What is left runs round the gaps. Each gets a fan.
        while let Some((first, mut from)) = outline.pop_first() {
            while let Some(&(_, to)) = outline.range((from, 0)..(from + 1, 0)).next() {
                outline.remove(&(from, to));
                if to == first {
                    break;
                }
                self.ears.extend([first, from, to]);
                from = to;
            }
        }
    }
}
