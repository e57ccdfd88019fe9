//! The painter's algorithm: triangles from far to near, by their middles. That order is wrong where surfaces
//! cross, and in places where one folds away behind itself, so the device checks it in every sample.

use std::sync::Arc;

use ash::vk::{CompareOp, StencilOp};
use rayon::prelude::*;

use super::surfaces;
use crate::error::Result;
use crate::geometry::Rect;
use crate::gpu::lavapipe::TRIANGLES_PER_FLUSH;
use crate::plan::{
    Bias, Clear, Color, CopyDepth, Depth, Draws, Elements, InstanceData, MaterialFlags, MeshDraw,
    Pass, Role, Stencil, Step,
};
use crate::tuning::cull::{Context, TriangleCuller};
use crate::tuning::pending::Pending;
use crate::tuning::pixels::Pixels;

/// Each sorted triangle is uploaded, so this bounds the memory.
const MOST_TRIANGLES: usize = 4 << 20;

/// The stencil value of a sample in which some fragment has passed, and of one in which a later one has then failed.
const IN_ORDER: u8 = 2;
const OUT_OF_ORDER: u8 = 1;

/// The steps of a layer, with the triangles of each surface sorted. `None` if there are too many, or points.
pub fn sorted(context: &Context, layer: &[Step]) -> Option<Vec<Step>> {
    let draws = || surfaces(layer).flat_map(|pass| pass.draws.meshes());
    let are_triangles = draws().all(|draw| matches!(draw.elements, Elements::Triangles(_)));
    let sort = |step: &Step| match step {
        Step::Draw(pass) if pass.peel && !pass.is_empty() => {
            Pass { draws: far_to_near(context, pass), ..pass.clone() }.into()
        }
        other => other.clone(),
    };
    (are_triangles && draws().map(MeshDraw::primitives).sum::<usize>() <= MOST_TRIANGLES)
        .then(|| layer.iter().map(sort).collect())
}

fn far_to_near(context: &Context, pass: &Pass) -> Draws {
    let instances = pass.draws.meshes().par_iter().flat_map(|draw| {
        draw.instances.par_iter().flat_map_iter(move |instance| runs(context, pass, draw, instance))
    });
    let mut runs: Vec<_> = instances.collect();
    runs.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    Draws::Meshes(runs.into_iter().map(|(_, draw)| draw).collect())
}

/// An instance's sorted triangles, in runs that can go between those of others. Each has the z of its middle in eye space.
fn runs(
    context: &Context,
    pass: &Pass,
    draw: &MeshDraw,
    instance: &InstanceData,
) -> Vec<(f32, MeshDraw)> {
    let (mesh, to_z) = (&draw.mesh, instance.eye_from_model[2]);
    let culler =
        TriangleCuller::new(&context.plan, pass, Some(draw), instance.matrix(), context.margin);
    let clusters = draw.clusters().iter().filter(|cluster| culler.of_cluster(cluster).is_some());
    let with_z = |corners: [u32; 3]| {
        let [a, b, c] = corners.map(|corner| mesh.positions[corner as usize]);
        (to_z.dot(((a + b + c) / 3.0).extend(1.0)), corners)
    };
    let mut triangles =
        Vec::from_iter(culler.triangles(mesh, clusters, None).into_iter().map(with_z));
    triangles.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let run = |z: f32, run: &[(f32, [u32; 3])]| {
        let elements = Elements::Chosen(Arc::new(run.iter().map(|it| it.1).collect()));
        (z, MeshDraw { elements, instances: [*instance].into(), ..draw.clone() })
    };
    if mesh.is_flat() {
        return vec![run(to_z.dot(mesh.bounds().center().as_vec3().extend(1.0)), &triangles)];
    }
    // With at least two runs, what stands inside a solid goes between its back and its front.
    let length = triangles.len().div_ceil(2).clamp(1, TRIANGLES_PER_FLUSH);
    triangles.chunks(length).map(|it| run(it[it.len() / 2].0, it)).collect()
}

/// Draws the `sorted` surfaces to depth alone, and returns the pixels in which a fragment was no nearer than one
/// before it. It spoils depth and stencil in `area`.
///
/// Masks and cutouts are ignored, since an order that is right for all fragments is right for any of them.
pub fn wrong_pixels(sorted: &[Step], area: Rect, pending: &mut Pending) -> Result<Pixels> {
    let name = "check the order";
    pending.push(Step::Clear(Clear {
        name: name.to_owned(),
        role: Role::Helper,
        area,
        color: None,
        depth: None,
        stencil: Some(0),
    }));
    // A sample starts at 0. What lies behind an opaque surface comes first and fails, and 0 cannot be decremented. A
    // fragment that passes writes IN_ORDER, and one that fails after that decrements it to OUT_OF_ORDER. There the
    // stencil test fails for all later fragments, so the value stays.
    let stencil = Stencil {
        compare_op: CompareOp::EQUAL,
        reference: IN_ORDER,
        compare_mask: OUT_OF_ORDER,
        write_mask: IN_ORDER | OUT_OF_ORDER,
        fail_op: StencilOp::KEEP,
        depth_fail_op: StencilOp::DECREMENT_AND_CLAMP,
        pass_op: StencilOp::REPLACE,
    };
    // A tie fails, because only draw order can settle it. The bias lets the first fragment that lies exactly on an
    // opaque surface pass, so that a second one there is noticed.
    let mapping = pending.plan().mapping;
    let bias = Bias { constant: 2.0 * mapping.toward_eye(), ..Bias::NONE };
    let depth = Depth { write: true, bias, ..Depth::test(mapping.nearer()) };
    let plain = |draw: &MeshDraw| MeshDraw { material: MaterialFlags::default(), ..draw.clone() };
    for surface in surfaces(sorted) {
        pending.push(Step::Draw(Pass {
            role: Role::Helper,
            draws: Draws::Meshes(surface.draws.meshes().iter().map(plain).collect()),
            peel: false,
            depth,
            stencil,
            stencil_back: None,
            color: Color::OFF,
            ..surface
                .renamed(name, "Marks the samples whose fragments do not come from far to near.")
        }));
    }
    if pending.plan().samples > 1 {
        pending.push(Step::Copy(CopyDepth::ToSnapshot, area));
    }
    let marks = pending.read_marks(area, OUT_OF_ORDER)?;
    Ok(Pixels { area, chosen: marks.into_iter().map(|it| it != 0).collect() })
}
