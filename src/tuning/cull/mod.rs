//! Culling on the host, for a device that is a CPU. It drops the triangles that the device would set up
//! only to find that they show nothing:
//!
//! - `triangle_culler`: those that face away, lie outside the scissor, or fall between the samples;
//! - `occlusion`: those behind what their own pass has drawn so far;
//! - `snapshot`: hidden lines, and the layers of translucency that are done;
//! - `dilation`: the parts of an outline's rectangle that are far from its band.
//!
//! The last three need the device's own depth or stencil. So they submit the steps so far, wait, and read it back.

mod coverage;
mod depth_pyramid;
mod dilation;
mod occlusion;
mod pieces;
mod snapshot;
mod triangle_culler;

use std::sync::Arc;

use ash::vk;
use glam::Mat4;

pub use depth_pyramid::DepthPyramid;
pub use pieces::is_plain_z_buffer;
pub use triangle_culler::{ScreenBounds, TriangleCuller};

use super::pending::Pending;
use crate::error::Result;
use crate::gpu::ShortCut;
use crate::plan::{
    Attachment, Bias, CopyDepth, Depth, Draws, Elements, Fact, MeshDraw, Pass, Plan, Step, Volume,
};
use dilation::Covers;
use pieces::Pieces;
use snapshot::KnownSnapshot;

/// A line, or a triangle that is peeled or has a projector, costs about as much as this many opaque triangles.
const COSTLY: usize = 4;

/// What every part of the culling needs to know of the frame.
pub struct Context {
    /// It has no steps.
    pub plan: Plan,
    /// How far the device may move an edge, in pixels.
    pub margin: f32,
}

impl Context {
    pub fn new(pending: &Pending) -> Self {
        // Vertices snap to a grid, which moves an edge by less than one of its steps. The rest is for
        // the rounding in which the host and the device differ.
        let margin = 3.0 * pending.gpu.adapter().subpixel();
        Self { plan: pending.plan().with_steps(Vec::new()), margin }
    }
}

/// Adds the steps to those that are pending, less what cannot show.
pub fn rewrite(steps: &[Step], pending: &mut Pending) -> Result<()> {
    cull_steps(&Context::new(pending), steps, false, pending, &mut KnownSnapshot::default())
}

/// The draws of a pass, less the triangles that cannot show and those that lie behind `pyramid`.
pub fn unhidden(context: &Context, pass: &Pass, pyramid: Option<&DepthPyramid>) -> Draws {
    Pieces::of(context, pass).map_or_else(|| pass.draws.clone(), |pieces| pieces.unhidden(pyramid))
}

/// `in_layers` says that the steps lie in a group with [`Fact::Layers`].
fn cull_steps(
    context: &Context,
    steps: &[Step],
    in_layers: bool,
    pending: &mut Pending,
    known: &mut KnownSnapshot,
) -> Result<()> {
    let mut covers: Option<Covers> = None;
    for (index, step) in steps.iter().enumerate() {
        match step {
            Step::Group(group) if group.fact == Some(Fact::Layers) => {
                cull_steps(context, &group.steps, true, pending, &mut KnownSnapshot::default())?;
                *known = KnownSnapshot::default();
            }
            Step::Group(group) => cull_steps(context, &group.steps, in_layers, pending, known)?,
            Step::Draw(pass) if pass.attachment == Attachment::ShadowMap => {
                let map =
                    Context { plan: context.plan.attachments_of(pass), margin: context.margin };
                let draws = unhidden(&map, pass, None);
                pending.push(Pass { draws, ..pass.clone() }.into());
            }
            Step::Draw(pass) => {
                let draws = match Pieces::of(context, pass) {
                    Some(pieces) if pass.peel => known.unpeeled(pass, &pieces),
                    Some(pieces) if pass.wire.is_some() && !pass.fills_between_wires() => {
                        known.unhidden_wires(&context.plan, pass, &pieces)
                    }
                    Some(pieces) if pending.known_depth.is_some() => {
                        pieces.unhidden(pending.known_depth)
                    }
                    Some(pieces) if pass.projector.is_some() => {
                        occlusion::repainted(pass, &pieces, pending)?
                    }
                    Some(pieces) => occlusion::visible(pass, &pieces, pending)?,
                    None => covers
                        .as_ref()
                        .and_then(|it| it.draws(pass))
                        .unwrap_or_else(|| cull_loose(context, pass, known)),
                };
                pending.push(Pass { draws, ..pass.clone() }.into());
            }
            &Step::Copy(CopyDepth::ToSnapshot, area) => {
                if !in_layers {
                    *known = KnownSnapshot::default();
                }
                if pending.gpu.profile().takes(ShortCut::SnapshotCulling) {
                    known.update(area, &steps[index + 1..], pending)?;
                }
                pending.push(step.clone());
                if pending.gpu.profile().takes(ShortCut::DilationCulling) {
                    covers = Covers::find(&steps[index + 1..], pending)?;
                }
            }
            _ => pending.push(step.clone()),
        }
    }
    Ok(())
}

/// Culls what was made or chosen for this frame, and so has no clusters.
fn cull_loose(context: &Context, pass: &Pass, known: &KnownSnapshot) -> Draws {
    let Context { plan, margin, .. } = context;
    if pass.polygon_mode != vk::PolygonMode::FILL || pass.scissor.is_empty() {
        return pass.draws.clone();
    }
    let cull_chosen = |draw: &MeshDraw| match (&draw.elements, &draw.instances[..]) {
        (Elements::Chosen(triangles), [instance]) => {
            let culler = TriangleCuller::new(plan, pass, Some(draw), instance.matrix(), *margin);
            let kept = culler.loose(triangles, |at| draw.mesh.positions[at as usize].extend(1.0));
            MeshDraw { elements: Elements::Chosen(Arc::new(kept)), ..draw.clone() }
        }
        _ => draw.clone(),
    };
    match &pass.draws {
        Draws::Meshes(draws) => Draws::Meshes(draws.iter().map(cull_chosen).collect()),
        Draws::Volume(volume) => {
            let culler = TriangleCuller::new(plan, pass, None, Mat4::IDENTITY, *margin);
            let triangles = culler.loose(&volume.triangles, |at| volume.points[at as usize]);
            Draws::Volume(Arc::new(Volume { triangles, points: volume.points.clone() }))
        }
        Draws::Ribbons(all) => Draws::Ribbons(known.unhidden(plan, pass, all)),
        other => other.clone(),
    }
}

/// Whether a pass's fragments have the depth of their surfaces, with no bias or range to move them.
pub fn has_true_depth(pass: &Pass) -> bool {
    (pass.depth.bias, pass.depth.range) == (Bias::NONE, Depth::NEAREST.range)
}

/// Whether a fragment that fails a test leaves the stencil alone.
fn ignores_failures(pass: &Pass) -> bool {
    pass.stencil_faces().iter().all(|it| [it.fail_op, it.depth_fail_op] == [vk::StencilOp::KEEP; 2])
}
