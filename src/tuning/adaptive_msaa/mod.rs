//! Adaptive MSAA: several samples only in the pixels where they make a difference. Under MSAA the shader runs once for each
//! triangle in a pixel, at the pixel's centre. So inside a smoothly shaded surface all samples get the colour that one sample
//! would, to within a level or two, and only the edges gain. Those are a twentieth of a scanned model's pixels.
//!
//! 1. The frame is drawn with one sample, which its depth needs anyway.
//! 2. `contrast` finds the edges that show in that picture, and `mesh_edges` those that may lie unseen between its samples.
//! 3. The triangles that may show in those pixels are drawn with MSAA, and only those pixels are resolved.
//!
//! Neither search finds a surface that comes through another for less than a pixel, and has no edge of its own near there.

mod contrast;
mod mesh_edges;

use ash::vk::PolygonMode;

use super::cull::{DepthPyramid, has_true_depth, is_plain_z_buffer};
use super::pending::to_nearness;
use crate::error::Result;
use crate::geometry::Rect;
use crate::gpu::lavapipe::MOST_PIXELS;
use crate::gpu::{Aspects, Gpu, Readback, Submission};
use crate::options::Options;
use crate::plan::{
    Attachment, DepthFormat, Draws, Elements, MeshDraw, Paint, Pass, Plan, Step, keep_within,
};

/// The bottom of a valley lies behind all the pixel centres around it. What lies no more than this many pixels' worth
/// behind them is therefore not taken to be hidden.
const DEEPEST_VALLEY: f64 = 16.0;

/// Whether a picture has nothing but opaque surfaces of even colours, most of which look smooth at this size.
pub fn suits(plan: &Plan, gpu: &Gpu) -> bool {
    let is_plain = |step: &&Step| step.pass().is_some_and(|pass| draws_plain_surfaces(plan, pass));
    let is_possible = gpu.can_resolve_pixels(plan.samples, DepthFormat::D32)
        && plan.format.fixed_bits().is_none()
        && plan.size.pixels() <= MOST_PIXELS
        && !plan.mapping.needs_shader()
        && plan.flat_steps().iter().all(is_plain);
    let sum = |count: &dyn Fn(&Pass) -> usize| plan.passes().into_iter().map(count).sum::<usize>();
    is_possible
        && 2 * sum(&|it| mesh_edges::smooth_triangles(plan, it)) > sum(&|it| it.draws.primitives())
}

fn draws_plain_surfaces(plan: &Plan, pass: &Pass) -> bool {
    let is_even = |MeshDraw { elements, material, .. }: &MeshDraw| {
        matches!(elements, Elements::Triangles(_)) && material.is_even()
    };
    let is_cut = pass.clip_plane.is_some() || pass.scissor_shows || pass.stencil_enabled();
    let has_own_shader = pass.projector.is_some() || pass.wire.is_some() || pass.peel;
    matches!(&pass.draws, Draws::Meshes(draws) if draws.iter().all(is_even))
        && (pass.attachment, pass.polygon_mode) == (Attachment::Frame, PolygonMode::FILL)
        && is_plain_z_buffer(plan, pass)
        && has_true_depth(pass)
        && (pass.color.paint == Paint::Own || !pass.paints())
        && !is_cut
        && !has_own_shader
}

/// The pixels of a frame that need MSAA.
pub struct EdgePixels {
    plan: Plan,
    /// Around all of them.
    area: Rect,
    pixels: Vec<EdgePixel>,
}

struct EdgePixel {
    /// The column and the row.
    place: [u16; 2],
    /// No sample of it is expected to show anything behind this. It is a *nearness*: a depth, with its sign chosen so that
    /// nearer is greater.
    farthest: f32,
}

impl EdgePixels {
    /// `centres` has the colour and the depth of the plan, as drawn with one sample.
    pub fn find(plan: Plan, centres: &Readback) -> Self {
        let area = centres.submission.read_area;
        let depth = DepthPyramid::of(centres, set_back(&plan));
        let mut pixels = contrast::edges(area, centres.color());
        mesh_edges::add(&plan, &depth, &mut pixels);
        let edge_pixel = |place @ [x, y]: [u16; 2]| {
            let neighbours = Rect::new(x.into(), y.into(), 1, 1).grown(1).intersection(area);
            EdgePixel { place, farthest: depth.farthest_in(neighbours) }
        };
        Self { plan, area, pixels: pixels.places().map(edge_pixel).collect() }
    }

    /// Draws them, and gives `paint` the column and row of each, and its colour.
    pub fn draw(
        mut self,
        gpu: &mut Gpu,
        options: &Options,
        mut paint: impl FnMut([u16; 2], [u8; 4]),
    ) -> Result<()> {
        let to_nearness = to_nearness(self.plan.mapping);
        // This runs twice if a sample sees past all the pixel centres around it, as through a narrow gap. What it should
        // show may have been culled, so such pixels are drawn again with all that lies in them: nothing lies behind `f32::MIN`.
        while !self.pixels.is_empty() {
            let submission = self.submission(gpu, options)?;
            gpu.run(submission)?;
            let places = Vec::from_iter(self.pixels.iter().map(|it| it.place));
            let resolved = gpu.resolve_pixels(&places, self.plan.mapping.is_reversed())?;
            let mut in_gaps = Vec::new();
            for (&EdgePixel { place, farthest }, resolved) in self.pixels.iter().zip(resolved) {
                if to_nearness(resolved.farthest_depth) < farthest {
                    in_gaps.push(EdgePixel { place, farthest: f32::MIN });
                }
                paint(place, resolved.color);
            }
            self.area = in_gaps
                .iter()
                .map(|it| Rect::new(it.place[0].into(), it.place[1].into(), 1, 1))
                .collect();
            self.pixels = in_gaps;
        }
        Ok(())
    }

    /// The triangles that may show in the pixels. Their samples are stored, in place of being resolved everywhere.
    fn submission(&self, gpu: &mut Gpu, options: &Options) -> Result<Submission> {
        // Under MSAA lavapipe moves a scissor by half a pixel, which would cut into the last row and column.
        let area = self.area.grown(1).intersection(self.plan.size.rect());
        let mut plan = Plan { format: DepthFormat::D32, ..self.plan.clone() };
        keep_within(&mut plan.steps, area);
        let mut nearness = vec![f32::MAX; area.size().pixels()];
        for &EdgePixel { place: [x, y], farthest } in &self.pixels {
            nearness[area.index_of(x.into(), y.into())] = farthest;
        }
        let unresolved = Submission {
            keep: Aspects::NONE,
            render_area: area,
            will_be_resumed: true,
            ..Submission::picture(plan)
        };
        super::tune_knowing(unresolved, Some(&DepthPyramid::new(area, nearness, 0.0)), gpu, options)
    }
}

/// Takes a stored depth to the nearness of a point that lies [`DEEPEST_VALLEY`] behind it. With and without
/// perspective that is a linear function, so two points settle it.
fn set_back(plan @ Plan { mapping, .. }: &Plan) -> impl Fn(f32) -> f32 + Copy + use<> {
    let pixel_size = plan.passes().iter().map(|it| it.transform.pixel_size).fold(0.0, f32::max);
    let gap = DEEPEST_VALLEY * f64::from(pixel_size);
    let moved = |distance: f64| distance + gap * if mapping.perspective { distance } else { 1.0 };
    let [near, far] = [mapping.near, mapping.far].map(|it| mapping.depth(it));
    let [moved_near, moved_far] = [mapping.near, mapping.far].map(|it| mapping.depth(moved(it)));
    let slope = (moved_near - moved_far) / (near - far);
    let [slope, offset] =
        [slope, moved_far - slope * far].map(|it| it as f32 * mapping.toward_eye());
    // Nothing is hidden where the background shows.
    let (background, sign) = (mapping.far_depth() * mapping.toward_eye(), mapping.toward_eye());
    move |depth| if sign * depth > background { slope * depth + offset } else { f32::MIN }
}
