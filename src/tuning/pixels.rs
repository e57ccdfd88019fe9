//! A choice among the pixels of a rectangle, and the ways to keep the device and the culling to it.

use std::sync::Arc;

use glam::{Mat4, UVec2, Vec2};

use crate::geometry::{Rect, Volume};
use crate::plan::{Color, Cull, Depth, Draws, Pass, Plan, Role, Stencil, Step, Transform};
use crate::tuning::cull::DepthPyramid;

#[derive(Clone)]
pub struct Pixels {
    pub area: Rect,
    /// Row by row.
    pub chosen: Vec<bool>,
}

impl Pixels {
    pub fn all(area: Rect) -> Self {
        Self { area, chosen: vec![true; area.size().pixels()] }
    }

    pub fn none(area: Rect) -> Self {
        Self { area, chosen: vec![false; area.size().pixels()] }
    }

    pub fn inverted(&self) -> Self {
        Self { area: self.area, chosen: self.chosen.iter().map(|it| !it).collect() }
    }

    pub fn count(&self) -> usize {
        self.chosen.iter().filter(|&&it| it).count()
    }

    /// The pixel must lie in the area.
    pub fn has(&self, pixel: UVec2) -> bool {
        self.chosen[self.area.index_of(pixel.x, pixel.y)]
    }

    /// Chooses those of a rectangle.
    pub fn add(&mut self, rect: Rect) {
        let (area, rect) = (self.area, rect.intersection(self.area));
        for y in rect.top..rect.bottom {
            self.chosen[area.index_of(rect.left, y)..][..rect.size().width as usize].fill(true);
        }
    }

    /// A rectangle for each run of them in a row.
    pub fn runs(&self) -> impl Iterator<Item = Rect> {
        let Rect { left, top, .. } = self.area;
        let of_row = move |(y, row)| {
            let (row, mut end): (&[u8], _) = (bytemuck::cast_slice(row), 0);
            std::iter::from_fn(move || {
                let start = end + memchr::memchr(1, &row[end..])?;
                end = memchr::memchr(0, &row[start..]).map_or(row.len(), |it| start + it);
                Some(Rect::new(left + start as u32, y, (end - start) as u32, 1))
            })
        };
        (top..).zip(self.chosen.chunks(self.area.size().width as usize)).flat_map(of_row)
    }

    /// The column and the row of each.
    pub fn places(&self) -> impl Iterator<Item = [u16; 2]> {
        self.runs().flat_map(|run| (run.left..run.right).map(move |x| [x as u16, run.top as u16]))
    }

    /// A pyramid that hides every triangle that touches none of them.
    pub fn pyramid(&self) -> DepthPyramid {
        let nearness = self.chosen.iter().map(|&it| if it { f32::MIN } else { f32::MAX });
        DepthPyramid::new(self.area, nearness.collect(), 0.0)
    }

    /// A pass that sets their depth to the near plane's, so that no later fragment passes there. Its other
    /// fields, such as its lights, do not matter, and are copied from `any` pass of the frame.
    pub fn closed_off(&self, plan: &Plan, any: &Pass) -> Step {
        let (mut rectangles, near) = (Volume::default(), 1.0 - plan.mapping.far_depth());
        let in_clip_space = |x: u32, y: u32| {
            (2.0 * Vec2::new(x as f32, y as f32) / plan.size.extent().as_vec2() - 1.0)
                .extend(near)
                .extend(1.0)
        };
        for Rect { left, top, right, bottom } in self.runs() {
            let first = rectangles.points.len() as u32;
            let corners = [(left, top), (right, top), (left, bottom), (right, bottom)];
            rectangles.points.extend(corners.map(|(x, y)| in_clip_space(x, y)));
            rectangles.triangles.extend([[0, 1, 2], [1, 2, 3]].map(|it| it.map(|at| first + at)));
        }
        Step::Draw(Pass {
            depth: Depth::OVERWRITE,
            transform: Transform { clip_from_eye: Mat4::IDENTITY, ..any.transform },
            ..self.helper(any, Draws::Volume(Arc::new(rectangles)))
        })
    }

    /// A pass over their area that tests nothing and writes nothing.
    pub fn helper(&self, any: &Pass, draws: Draws) -> Pass {
        Pass {
            role: Role::Helper,
            draws,
            scissor: self.area,
            scissor_shows: false,
            clip_plane: None,
            cull: Cull::NONE,
            peel: false,
            depth: Depth::OFF,
            stencil: Stencil::OFF,
            stencil_back: None,
            color: Color::OFF,
            ..any.clone()
        }
    }
}
