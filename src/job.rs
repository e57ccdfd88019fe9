//! Which drawings of a scene give the outputs that are wanted.
//!
//! Depth, ids and stencil are those of each pixel's centre, so they need a drawing with one sample. Ids
//! are painted in place of colour, so they always need a drawing of their own.

use crate::compose::Scope;
use crate::gpu::{Aspects, ColorTarget, Submission};
use crate::options::Outputs;
use crate::plan::Plan;

/// One drawing, and what is read from it.
#[derive(Clone, Copy)]
pub struct Job {
    paints: Option<Painting>,
    keep: Aspects,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Painting {
    Picture,
    Ids,
}

impl Job {
    /// As few as can be: depth and stencil come with the first drawing that can give them.
    pub fn all_for(outputs: Outputs, samples: u32) -> Vec<Self> {
        let mut wanted = Aspects { color: false, depth: outputs.depth, stencil: outputs.stencil };
        let mut jobs = Vec::new();
        if outputs.color {
            let data = if samples == 1 { std::mem::take(&mut wanted) } else { Aspects::NONE };
            jobs.push(Self {
                paints: Some(Painting::Picture),
                keep: Aspects { color: true, ..data },
            });
        }
        if outputs.ids {
            let depth = std::mem::take(&mut wanted.depth);
            jobs.push(Self {
                paints: Some(Painting::Ids),
                keep: Aspects { depth, ..Aspects::COLOR },
            });
        }
        if wanted != Aspects::NONE {
            jobs.push(Self { paints: None, keep: wanted });
        }
        jobs
    }

    /// How much of the frame it needs. Every technique uses the stencil, but only the opaque surfaces
    /// decide depth and ids.
    pub fn scope(self, layers: u32) -> Scope {
        match self.paints == Some(Painting::Picture) || self.keep.stencil {
            true => Scope::Picture { layers },
            false => Scope::Surfaces,
        }
    }

    pub fn submission(self, plan: Plan) -> Submission {
        match self.paints {
            Some(Painting::Picture) => Submission::new(plan, Some(ColorTarget::Picture), self.keep),
            Some(Painting::Ids) => {
                Submission::new(plan.painting_ids(), Some(ColorTarget::Bytes), self.keep)
            }
            None => Submission::new(Plan { samples: 1, ..plan }, None, self.keep),
        }
    }
}
