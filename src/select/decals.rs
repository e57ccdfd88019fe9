//! The decals of a view, gathered by their base.

use super::{Masked, OnObject, Opacity, Seen, SeenBody, Surface};
use crate::plan::Blend;
use crate::scene::{Body, Instance};
use crate::technique::decal::{Decal, Fit};
use crate::technique::projected_decal::ProjectedDecal;

/// A decal of either kind.
pub enum OnBase {
    /// One with a surface of its own, which lies on the base.
    Laid(Decal),
    /// A projected one, with those surfaces of the base that reach into its box.
    Projected(ProjectedDecal, Vec<Surface>),
}

/// Each base that has decals in view, with them from the lowest layer up.
pub fn decals(seen: &Seen) -> Vec<OnObject<Vec<Masked<OnBase>>>> {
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
            input: instances.chunk_by(share_a_pass).map(|run| decal(seen, run, base)).collect(),
        })
    };
    seen.bodies().filter(|base| !base.body.decals.is_empty()).filter_map(on_base).collect()
}

/// Whether two decals need the very same state.
fn are_alike(a: &Body, b: &Body) -> bool {
    let is_flush = |it: &Body| it.flush && !it.is_projected();
    is_flush(a) && is_flush(b) && a.mask == b.mask && blend(a) == blend(b)
}

fn blend(body: &Body) -> Blend {
    body.object.decal.as_ref().map(|decal| decal.blend).unwrap_or_default()
}

fn decal(seen: &Seen, instances: &[&Instance], base: SeenBody) -> Masked<OnBase> {
    let body = &seen.scene[instances[0].body];
    let content = if body.is_projected() {
        projected(seen, instances[0], base)
    } else {
        laid(seen, instances)
    };
    Masked { key: seen.key(body), content }
}

fn projected(seen: &Seen, decal: &Instance, base: SeenBody) -> OnBase {
    let body = &seen.scene[decal.body];
    let (material, data) =
        seen.material(decal, &decal.mesh.primitives[0], Opacity::Any, Default::default());
    let reach = decal.bounds.grown(body.tolerance());
    let mut instances = base.instances.to_vec();
    instances.retain(|it| !it.bounds.intersection(&reach).is_empty());
    let decal = ProjectedDecal {
        name: body.name.clone(),
        world_from_box: body.object.world_from_model(),
        rect: seen.rect(&[decal]).grown(1),
        material,
        color: data.color,
        blend: blend(body),
    };
    OnBase::Projected(
        decal,
        seen.shell_and_caps(SeenBody { instances: &instances, ..base }, Opacity::Opaque),
    )
}

fn laid(seen: &Seen, instances: &[&Instance]) -> OnBase {
    let (body, mapping) = (&seen.scene[instances[0].body], seen.view.frame.projection.mapping);
    // The technique takes its tolerance as a share of the distance, or of the far plane's if the
    // camera is orthographic.
    let away = if mapping.perspective { seen.distance(instances[0]) } else { mapping.far };
    let tolerance = body.tolerance() / away.max(body.bounds.diagonal());
    OnBase::Laid(Decal {
        name: body.name.clone(),
        draws: seen.in_order(instances, Opacity::Any),
        rect: seen.rect(instances),
        blend: blend(body),
        fit: if body.flush { Fit::Flush } else { Fit::Within(tolerance) },
    })
}
