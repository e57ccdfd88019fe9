//! The pixels that some steps can change. Most scissors say little about that: the pass of the opaque
//! surfaces has the whole view. So the boxes of its meshes are projected.

use super::cull::TriangleCuller;
use crate::geometry::Rect;
use crate::plan::{Attachment, Draws, InstanceData, MeshDraw, Pass, Plan, Step};

/// A rectangle around every pixel whose colour or depth the steps change, and whose stencil too if
/// `stencil_counts`. It gives up, with `None`, as soon as that holds more than `most_pixels`.
pub fn reach(
    plan: &Plan,
    steps: &[&Step],
    stencil_counts: bool,
    most_pixels: usize,
) -> Option<Rect> {
    let mut area = Rect::default();
    let mut add = |rect: Rect| {
        area = area.union(rect);
        (area.size().pixels() <= most_pixels).then_some(())
    };
    for step in steps {
        match step {
            Step::Draw(pass) if pass.attachment == Attachment::ShadowMap => {}
            Step::Draw(pass) if !(pass.paints() || pass.depth.write || stencil_counts) => {}
            Step::Draw(pass @ Pass { draws: Draws::Meshes(draws), .. }) => {
                draws.iter().try_for_each(|draw| add(of_draw(plan, pass, draw)))?;
            }
            Step::Draw(pass) => add(pass.scissor)?,
            Step::Clear(clear) => add(clear.area)?,
            Step::Copy(_, copied) => add(*copied)?,
            &&Step::ReadPixel([x, y]) => add(Rect::new(x, y, 1, 1))?,
            Step::Group(_) => {}
        }
    }
    Some(area)
}

fn of_draw(plan: &Plan, pass: &Pass, draw: &MeshDraw) -> Rect {
    if draw.mesh.has_points() {
        // Discs reach past the box around their centres.
        return pass.scissor;
    }
    // The tight boxes are those of the whole mesh, and cost too much for each of many instances.
    let boxes = draw.mesh.boxes(draw.instances.len() == 1 && draw.mesh.primitives.len() == 1);
    let of_instance = |instance: &InstanceData| {
        // This margin is wide enough for lines, and for the points of a polygon mode.
        let culler = TriangleCuller::new(plan, pass, Some(draw), instance.matrix(), 1.5);
        boxes
            .iter()
            .filter_map(move |it| Some(culler.of_box(it.min.as_vec3(), it.max.as_vec3())?.rect()))
    };
    draw.instances.iter().flat_map(of_instance).collect()
}
