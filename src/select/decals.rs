//! The decals of a view, gathered by their base.

use super::{Masked, OnObject, Opacity, Seen, SeenBody};
use crate::plan::Blend;
use crate::scene::{Body, Instance};
use crate::technique::decal::{Decal, Fit};

/// Each base that has decals in view, with them from the lowest layer up.
pub fn decals(seen: &Seen) -> Vec<OnObject<Vec<Masked<Decal>>>> {
    let on_base = |base: SeenBody| {
        let visible = base.body.decals.iter().filter(|&&decal| seen.scene[decal].object.visible);
        let all = visible.flat_map(|&decal| seen.scene.instances_of(decal));
        let instances = seen.cull(all);
        if instances.is_empty() {
            return None;
        }
        let share_a_pass = |a: &&Instance, b: &&Instance| {
            a.body == b.body || are_alike(&seen.scene[a.body], &seen.scene[b.body])
        };
        Some(OnObject {
            name: format!("{} decals", base.body.name),
            rect: seen.rect(&instances).intersection(seen.rect(base.instances)),
            key: None,
            surfaces: seen.shell_and_caps(base, Opacity::Opaque),
            input: instances.chunk_by(share_a_pass).map(|run| decal(seen, run)).collect(),
        })
    };
    seen.bodies().filter(|base| !base.body.decals.is_empty()).filter_map(on_base).collect()
}

/// Whether two decals need the very same state.
fn are_alike(a: &Body, b: &Body) -> bool {
    a.flush && b.flush && a.mask == b.mask && blend(a) == blend(b)
}

fn blend(body: &Body) -> Blend {
    body.object.decal.as_ref().map(|decal| decal.blend).unwrap_or_default()
}

fn decal(seen: &Seen, instances: &[&Instance]) -> Masked<Decal> {
    let (body, mapping) = (&seen.scene[instances[0].body], seen.view.frame.projection.mapping);
    // The technique takes its tolerance as a share of the distance, or of the far plane's if the
    // camera is orthographic.
    let away = if mapping.perspective { seen.distance(instances[0]) } else { mapping.far };
    let tolerance = body.tolerance() / away.max(body.bounds.diagonal());
    let content = Decal {
        name: body.name.clone(),
        draws: seen.in_order(instances, Opacity::Any),
        rect: seen.rect(instances),
        blend: blend(body),
        fit: if body.flush { Fit::Flush } else { Fit::Within(tolerance) },
    };
    Masked { key: seen.key(body), content }
}
