//! Lines and outlines, which come last in a view.

use super::{Seen, masked, shell};
use crate::geometry::Rect;
use crate::plan::{Draws, Pass, Snapshot, Transfer};
use crate::scene::{Instance, Outline};
use crate::technique::{lines, opaque, outline};
use crate::view::{Footprint, View};

/// The bodies with outlines, from far to near, so that the nearest ring is whole.
fn outlined<'a>(view: &View, bodies: &[Seen<'a>]) -> Vec<(Seen<'a>, Outline)> {
    let mut outlined: Vec<_> =
        bodies.iter().filter_map(|&seen| Some((seen, seen.0.object.outline?))).collect();
    outlined.sort_by(|(a, _), (b, _)| view.distance(b.1[0]).total_cmp(&view.distance(a.1[0])));
    outlined
}

/// The first dense mesh to be outlined can wait to be drawn until then, and so need not be marked
/// apart. Nothing may hide it, and nothing in between may paint on it or over it.
pub fn drawn_last<'a>(view: &View, bodies: &[Seen<'a>]) -> Option<(&'a Instance, Footprint)> {
    let ((body, &[instance]), outline) = *outlined(view, bodies).first()? else { return None };
    let plain = (body.object.mirror, body.object.receives_shadow, body.mask) == (None, None, None)
        && body.decals.is_empty()
        && body.caps.is_empty()
        && !body.is_blank();
    let paints_over = |(body, instances): &Seen| {
        body.object.lines.is_some()
            || instances.iter().any(|it| !it.mesh.lines.is_empty() || body.is_translucent(&it.mesh))
    };
    let volumes = view.stage.scene.lights.iter().any(|light| light.volume_shadow.is_some());
    let (stage, mut others) = (view.stage, bodies.iter().flat_map(|(_, instances)| *instances));
    let waits = plain
        && !(volumes || stage.is_studied() || stage.mapping.bits.is_some())
        && !bodies.iter().any(paints_over)
        && others.all(|other| other.body == instance.body || view.stays_behind(other, instance));
    if waits {
        view.footprint(instance, 2.0 * outline.width).map(|it| (instance, it))
    } else {
        None
    }
}

/// Lines, then outlines. `last` has yet to be drawn.
pub fn edges(view: &View, bodies: &[Seen], mut last: Option<(&Instance, Footprint)>) -> Vec<Pass> {
    let around = |(body, instances): Seen, reach: f32, what: &str| {
        view.within(view.rect(instances).grown(reach as u32 + 1))
            .named(&format!("{} {what}", body.name))
    };
    let mut passes = Vec::new();
    for &seen @ (body, instances) in bodies {
        let style = body.object.lines.unwrap_or_default();
        if instances.iter().any(|instance| !instance.mesh.lines.is_empty()) {
            passes.extend(masked(&around(seen, style.pixels(), "lines"), body.mask, |view| {
                loose_lines(view, seen, style.pixels())
            }));
        }
        if body.object.lines.is_some() {
            let view = around(seen, lines::reach(&style), "lines");
            passes.extend(masked(&view, body.mask, |view| {
                lines::edges(view, instances, &style, || {
                    // Caps are left out, for a section view shows no hidden lines on its cut.
                    opaque::mark_visible(view, &[shell(view, instances)])
                })
            }));
        }
    }
    // The copy of depth comes first, or else right after the last surface.
    let first_reader = usize::from(last.is_some());
    for (seen @ (body, instances), band) in outlined(view, bodies) {
        let view = around(seen, band.width, "outline");
        passes.extend(match last.take() {
            Some((instance, footprint)) => {
                outline::with_surface(&view, instance, &footprint, &band)
            }
            None => masked(&view, body.mask, |view| outline::outline(view, instances, &band)),
        });
    }

    // Ribbons read the depth around their centre lines, and a shader cannot read its own attachment.
    let ribbons = passes.iter().filter_map(|pass| match &pass.draws {
        // These read nothing, but their shaders still need an image to be bound.
        Draws::Ribbons(ribbons) if ribbons.setback.is_some() && !pass.scissor.is_empty() => {
            Some(Rect::new(pass.scissor.left, pass.scissor.top, 1, 1))
        }
        Draws::Ribbons(ribbons) => Some(pass.scissor.grown(ribbons.width as u32 + 4)),
        _ => None,
    });
    let read = ribbons.collect::<Rect>().intersection(view.stage.viewpoint.size.rect());
    if read.is_empty() {
        return Vec::new();
    }
    passes[first_reader].before.insert(0, Transfer::Save(Snapshot::Latest, read));
    passes
}

fn loose_lines(view: &View, (body, instances): Seen, width: f32) -> Vec<Pass> {
    let primitives = instances
        .iter()
        .flat_map(|instance| instance.mesh.primitives.iter().map(move |it| (instance, it)));
    (primitives.filter(|(_, primitive)| !primitive.lines.is_empty()))
        .map(|(instance, primitive)| {
            let segments = view.segments(
                instance,
                width,
                instance.mesh.lines[primitive.lines.clone()].iter().copied(),
            );
            lines::loose(
                view,
                segments,
                width,
                body.surface(&instance.mesh, primitive).color,
                instance.id,
            )
        })
        .collect()
}
