//! Reads the device's depth, stencil or fragments part way through a frame. Nothing comes from another frame, so nothing
//! can be stale.

use super::cull::DepthPyramid;
use crate::error::Result;
use crate::geometry::Rect;
use crate::gpu::lavapipe::Question;
use crate::gpu::{Aspects, Gpu, Readback, Submission};
use crate::plan::{CopyDepth, DepthMapping, Fragment, Plan, Step};

/// The steps that have been rewritten and not yet submitted.
pub struct Pending<'a> {
    pub submission: Submission,
    pub gpu: &'a mut Gpu,
    /// What lies behind this need not be drawn, in a plan of plain surfaces. No depth is then read back to cull by.
    pub known_depth: Option<&'a DepthPyramid>,
}

impl<'a> Pending<'a> {
    pub fn plan(&self) -> &Plan {
        &self.submission.plan
    }

    pub fn push(&mut self, step: Step) {
        self.submission.plan.steps.push(step);
    }

    /// Whether reading the depth of `area` costs less than drawing this many triangles does.
    pub fn repays_reading(&self, area: Rect, triangles: usize) -> bool {
        let plan = self.plan();
        // A buffer that imitates few bits stores depths that the host cannot compare with its own.
        let is_possible =
            plan.mapping.bits.is_none() && (plan.samples == 1 || self.gpu.can_sample(plan.format));
        let pixels_per_triangle = if plan.samples == 1 { 24 } else { 16 };
        // The wait empties the device's pipeline, which idles every core that this renderer has.
        let wait = if rayon::current_num_threads() == 1 { 3_000 } else { 12_000 };
        let cost = wait + area.size().pixels() / pixels_per_triangle;
        is_possible && !area.is_empty() && triangles >= cost
    }

    /// Runs the pending steps, and reads the depth that they leave in `area`. With MSAA that goes
    /// through the snapshot, which is lost.
    pub fn read_depth(&mut self, area: Rect) -> Result<DepthPyramid> {
        let mapping = self.plan().mapping;
        if self.plan().samples == 1 {
            let readback = self.run(area, Aspects { depth: true, ..Aspects::NONE })?;
            return Ok(DepthPyramid::of(&readback, to_nearness(mapping)));
        }
        self.push(Step::Copy(CopyDepth::ToSnapshot, area));
        self.run(area, Aspects::NONE)?;
        let question = Question::FarthestDepth { reversed: mapping.is_reversed() };
        let depths = self.gpu.sample_summary(area, question)?.iter().copied().map(f32::from_bits);
        let mut nearness = Vec::with_capacity(area.size().pixels() + DepthPyramid::PADDING);
        nearness.extend(depths.map(to_nearness(mapping)));
        Ok(DepthPyramid::new(area, nearness, self.plan().depth_step()))
    }

    /// Runs the pending steps, which under MSAA must end with a copy of `area` to the snapshot. For each pixel there,
    /// it tells whether no sample (0), some (1) or all (2) have one of these stencil `bits`.
    pub fn read_marks(&mut self, area: Rect, bits: u8) -> Result<Vec<u8>> {
        if self.plan().samples > 1 {
            self.run(area, Aspects::NONE)?;
            let marks = self.gpu.sample_summary(area, Question::Marked { bits })?;
            return Ok(marks.iter().map(|&it| it as u8).collect());
        }
        let readback = self.run(area, Aspects { stencil: true, ..Aspects::NONE })?;
        Ok(readback.stencil().iter().map(|it| 2 * u8::from(it & bits != 0)).collect())
    }

    /// Runs the pending steps, and returns what they collect; or how many fragments that is, if more than `room`.
    pub fn read_fragments(&mut self, room: usize) -> Result<Result<Vec<Fragment>, usize>> {
        self.submission.fragment_room = room;
        let fragments =
            self.run(self.submission.read_area, Aspects::NONE)?.fragments.map(Vec::from);
        self.submission.fragment_room = 0;
        Ok(fragments)
    }

    /// Submits the pending steps and waits for them. The steps after them will resume their attachments.
    fn run(&mut self, read_area: Rect, keep: Aspects) -> Result<Readback<'_>> {
        let steps = std::mem::take(&mut self.submission.plan.steps);
        let plan = self.submission.plan.with_steps(steps);
        let readback = self.gpu.run(Submission {
            plan,
            keep,
            read_area,
            will_be_resumed: true,
            is_lent: false,
            ..self.submission.clone()
        })?;
        (self.submission.resumes, self.submission.counted_earlier) =
            (true, readback.counts.clone());
        Ok(readback)
    }
}

/// Culling compares *nearness*: the depth that the projection matrix gives, with its sign chosen so that
/// nearer is greater. This function takes a stored depth to that.
pub fn to_nearness(mapping: DepthMapping) -> impl Fn(f32) -> f32 + Copy {
    let (sign, distance) = (mapping.toward_eye(), mapping.to_distance());
    let (w_buffer, c) = (mapping.is_w_buffer(), mapping.of_projection().coefficients().as_vec4());
    move |depth| match w_buffer {
        // A w-buffer stores distance. The way back rounds, so err on the far side, which hides less.
        true if depth < 1.0 => (c.x + c.y / distance(depth)) * (1.0 - 1e-4),
        true => 0.0,
        false => sign * depth,
    }
}
