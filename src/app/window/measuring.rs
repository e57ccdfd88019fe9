//! What the painter finds out about a picture that stands still: its buffers, a pixel's history, and the chosen pass as it ran.

use std::sync::Arc;

use anyhow::Result;

use super::painter::{Details, History, Order, Pointer, Report};
use crate::inspect::{self, Language};
use crate::plan::Plan;
use crate::{Options, Outputs, Renderer};

/// The plan of the last picture, and how much the window has been told about it.
pub struct Measuring {
    plan: Arc<Plan>,
    wants_details: bool,
    has_buffers: bool,
    /// The pixel whose history has been told.
    traced: Option<[u32; 2]>,
}

impl Measuring {
    pub fn new(plan: Arc<Plan>, wants_details: bool) -> Self {
        Self { plan, wants_details, has_buffers: false, traced: None }
    }

    /// Tells the window what an order wants to know, and has not been told yet.
    pub fn answer(
        &mut self,
        renderer: &mut Renderer,
        order: &Order,
        tell: &impl Fn(Report),
    ) -> Result<()> {
        let (plan, scene, Pointer { is_over_picture, clicked }) =
            (&*self.plan, &*order.scene, order.pointer);
        if (is_over_picture || clicked.is_some()) && !self.has_buffers {
            let outputs = Outputs {
                depth: true,
                ids: true,
                stencil: plan.format.has_stencil(),
                ..Outputs::NONE
            };
            tell(Report::Buffers(
                renderer.render_tuned(plan, &Options { outputs, ..Options::default() })?,
            ));
            self.has_buffers = true;
        }
        let clicked = clicked.filter(|&[x, y]| x < plan.size.width && y < plan.size.height);
        if let (true, Some(pixel)) =
            (std::mem::replace(&mut self.traced, clicked) != clicked, clicked)
        {
            tell(Report::History(History {
                pixel,
                events: inspect::history(renderer, scene, plan, pixel)?,
            }));
        }
        if std::mem::take(&mut self.wants_details)
            && let Some(report) = inspect::explain(renderer, scene, plan)?.passes.pop()
        {
            let index = report.number - 1;
            let forms = [
                ("Rust", inspect::code(renderer, plan, index, Language::Rust)?),
                ("C", inspect::code(renderer, plan, index, Language::C)?),
                ("[[pass]]", inspect::pass_table(scene, plan, index)?),
            ];
            tell(Report::Details(Box::new(Details { report, forms })));
        }
        Ok(())
    }
}
