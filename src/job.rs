//! Which drawings of a scene give the outputs that are wanted.
//!
//! One drawing can fill colour, depth, stencil and the G-buffer of ids and normals at once. But all except
//! colour are those of each pixel's centre, so under MSAA they need a second drawing, with one sample.

use crate::compose::Scope;
use crate::geometry::SOLID_ALPHA;
use crate::gpu::{Adapter, Aspects, ColorTarget, Feature, GBuffer, Gpu, Submission};
use crate::options::{Options, Outputs};
use crate::plan::Plan;
use crate::tuning::adaptive_msaa;

/// One drawing, and what is read from it.
#[derive(Clone, Copy)]
pub struct Job {
    keep: Aspects,
    g_buffer: Option<GBuffer>,
    /// Its picture has one sample at first, and MSAA later where that is needed: see `tuning/adaptive_msaa/`.
    pub is_adaptive: bool,
    pub delivery: Delivery,
}

/// How a frame's arrays reach whoever asked for them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    /// From the read-back buffer, into arrays of their own.
    Copied,
    /// In the read-back buffer, as far as they can be: see `frame/lent.rs`.
    Lent,
}

impl Job {
    const NOTHING: Self = Self {
        keep: Aspects::NONE,
        g_buffer: None,
        is_adaptive: false,
        delivery: Delivery::Copied,
    };

    /// As few as can be.
    pub fn all_for(
        outputs: Outputs,
        samples: u32,
        alpha_cutoff: f32,
        adapter: &Adapter,
    ) -> Vec<Self> {
        let nothing = Self::NOTHING;
        let g_buffer = g_buffer_for(outputs);
        let keep = Aspects { depth: outputs.depth, g_buffer: g_buffer.is_some(), ..Aspects::NONE };
        let mut data = Self { keep, g_buffer, ..nothing };
        let mut picture =
            Self { keep: Aspects { color: outputs.color, ..Aspects::NONE }, ..nothing };
        let mut jobs = Vec::new();
        // Under a lower cutoff, depth has translucent surfaces in it that the picture must blend.
        if alpha_cutoff < SOLID_ALPHA {
            jobs.push(std::mem::replace(&mut data, nothing));
        }
        data.keep.stencil = outputs.stencil;
        if samples == 1 && (data.g_buffer.is_none() || adapter.has(Feature::IndependentBlend)) {
            data.keep.color = std::mem::take(&mut picture.keep.color);
        }
        jobs.splice(..0, [picture, data]);
        jobs.retain(|job| job.keep != Aspects::NONE);
        jobs
    }

    /// The same, unless adaptive MSAA suits the `picture`, which is the frame's plan if colour is wanted. That starts
    /// with one drawing, which keeps depth in any case, to find the edges by.
    pub fn tuned_for(picture: Option<&Plan>, options: &Options, gpu: &Gpu) -> Vec<Self> {
        let Options { outputs, msaa, alpha_cutoff, .. } = *options;
        let may_adapt = outputs.color && alpha_cutoff >= SOLID_ALPHA;
        if !(may_adapt && picture.is_some_and(|plan| adaptive_msaa::suits(plan, gpu))) {
            return Self::all_for(outputs, msaa, alpha_cutoff, gpu.adapter());
        }
        let (g_buffer, stencil) = (g_buffer_for(outputs), outputs.stencil);
        let keep = Aspects { color: true, depth: true, stencil, g_buffer: g_buffer.is_some() };
        vec![Self { keep, g_buffer, is_adaptive: true, ..Self::NOTHING }]
    }

    pub fn delivered(self, delivery: Delivery) -> Self {
        // Adaptive MSAA paints over its first picture, which must therefore be a copy.
        if self.is_adaptive { self } else { Self { delivery, ..self } }
    }

    /// How much of the frame it needs. Every technique uses the stencil, but only the opaque surfaces
    /// decide depth, ids and normals.
    pub fn scope(self, layers: u32) -> Scope {
        match self.keep.color || self.keep.stencil {
            true => Scope::Picture { layers },
            false => Scope::Surfaces,
        }
    }

    pub fn submission(self, plan: Plan) -> Submission {
        let samples = if self.keep == Aspects::COLOR { plan.samples } else { 1 };
        let color = self.keep.color.then_some(ColorTarget::Picture);
        Submission {
            g_buffer: self.g_buffer,
            ..Submission::new(Plan { samples, ..plan }, color, self.keep)
        }
    }
}

fn g_buffer_for(outputs: Outputs) -> Option<GBuffer> {
    match outputs {
        Outputs { normals: true, .. } => Some(GBuffer::IdsAndNormals),
        Outputs { ids: true, .. } => Some(GBuffer::Ids),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::DeviceOptions;

    #[test]
    fn every_output_comes_from_one_drawing_or_under_msaa_from_two() {
        let adapter = &DeviceOptions::default().adapters().unwrap()[0];
        let drawings =
            |outputs, samples| Job::all_for(outputs, samples, SOLID_ALPHA, adapter).len();
        assert_eq!([1, 4].map(|samples| drawings(Outputs::ALL, samples)), [1, 2]);
        assert_eq!(drawings(Outputs { color: false, ..Outputs::ALL }, 4), 1);
    }
}
