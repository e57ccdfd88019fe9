//! A dense wireframe is painted by drawing its faces a second time. If they were the last thing to be drawn, one pass can
//! paint each fragment either as surface or as wire. That needs one sample in each pixel: under MSAA a fragment has one
//! colour for all its samples, and a wire covers only some.
//!
//! Where two faces have the very same depth, only the wires of the first one show.

use super::cull::{has_true_depth, is_plain_z_buffer};
use crate::gpu::Submission;
use crate::plan::{
    Color, CopyDepth, Depth, Draws, Elements, MeshDraw, Paint, Pass, Plan, Role, Step,
};

/// `steps` are those of the submission's plan, with no groups.
pub fn rewrite(Submission { plan, g_buffer, .. }: &Submission, steps: &mut Vec<Step>) {
    // A pass that paints wires writes no ids.
    if plan.samples > 1 || g_buffer.is_some() {
        return;
    }
    // The copy is for the ribbons of the silhouette. Wires write no depth, so they may come before it.
    if let [Step::Draw(surface), Step::Copy(CopyDepth::ToSnapshot, _), Step::Draw(wires), ..] =
        &steps[..]
        && let Some(merged) = merged(plan, surface, wires)
    {
        steps[0] = merged.into();
        steps.remove(2);
    }
}

/// `None` unless both passes draw the same faces, each in the plainest way.
fn merged(plan: &Plan, surface: &Pass, wires: &Pass) -> Option<Pass> {
    let is_surface_plain = (surface.role, surface.color) == (Role::Surface, Color::OWN)
        && is_plain_z_buffer(plan, surface)
        && has_true_depth(surface)
        && surface.wire.is_none()
        && !surface.lighting.has_lamps();
    let are_wires_plain = matches!(wires.color.paint, Paint::Flat(ink) if ink.w == 1.0 && wires.color == Color::ink(ink))
        && wires.depth == Depth::test(plan.mapping.no_farther())
        && wires.wire.is_some();
    let place = |it: &Pass| (it.transform, it.clip_plane, it.front_face, it.cull, it.polygon_mode);
    let is_restricted = |it: &Pass| it.stencil_enabled() || it.scissor_shows || it.query.is_some();
    let (faces, wired) = (surface.draws.meshes(), wires.draws.meshes());
    let can_merge = is_surface_plain
        && are_wires_plain
        && place(surface) == place(wires)
        && !(is_restricted(surface) || is_restricted(wires))
        && faces.len() == wired.len()
        && faces.iter().zip(wired).all(|(faces, wired)| are_same_faces(faces, wired));
    let with_coordinates = |(faces, wired): (&MeshDraw, &MeshDraw)| MeshDraw {
        mesh: wired.mesh.clone(),
        ..faces.clone()
    };
    can_merge.then(|| Pass {
        draws: Draws::Meshes(faces.iter().zip(wired).map(with_coordinates).collect()),
        wire: wires.wire,
        color: wires.color,
        ..surface.clone()
    })
}

fn are_same_faces(faces: &MeshDraw, wired: &MeshDraw) -> bool {
    let places =
        |draw: &MeshDraw| Vec::from_iter(draw.instances.iter().map(|it| it.eye_from_model));
    let is_same_range = matches!(
        (&faces.elements, &wired.elements),
        (Elements::Triangles(a), Elements::Triangles(b)) if a == b
    );
    wired.mesh.is_barycentric_of(&faces.mesh)
        && is_same_range
        && faces.hide_back == wired.hide_back
        && places(faces) == places(wired)
        && faces.material.is_even()
}
