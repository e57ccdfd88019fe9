//! The order of the techniques, and the recursion into mirrors and portals. It needs no device.

mod amodal;
mod own_passes;
mod settings;

pub use amodal::{AmodalPlan, amodal_plans};

use crate::error::{Result, ensure};
use crate::plan::{DepthFormat, Plan, Step};
use crate::select::{
    self, AllLines, Grouping, Masked, OnBase, OnObject, Opening, Receivers, Seen, Surface,
};
use crate::shot::Shot;
use crate::technique::lines::Lines;
use crate::technique::translucent::{Layers, translucent};
use crate::technique::{cap, decal, lines, mark, mask, mirror, opaque, outline};
use crate::technique::{planar_shadow, portal, projected_decal, shadow_map, shadow_volume, xray};
use crate::view::{FrameContext, View};

/// The most views in mirrors and portals that one frame may show.
const MAX_REFLECTIONS: usize = 4096;

/// How much of a frame is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// All of it, with translucency peeled to this many layers.
    Picture { layers: u32 },
    /// The same, once a drawing with that many `layers` has found only the first `filled` to hold anything.
    Counted { layers: u32, filled: u32 },
    /// All that decides how many layers of translucency there are, peeled to this many.
    Translucency { layers: u32 },
    /// The surfaces that decide depth, ids and normals: the opaque ones, and those that reach the alpha cutoff.
    Surfaces,
    /// Every surface once, translucent ones too, and no other technique.
    Overdraw,
    /// All but translucency, with the lines of each id in passes of their own.
    Drawing,
}

/// All that a plan depends on in the device that will run it.
#[derive(Clone, Copy)]
pub struct Rasterizer {
    pub format: DepthFormat,
    /// The fraction of a pixel to which vertices snap.
    pub subpixel: f32,
    pub shadow_map_format: DepthFormat,
}

/// The plan of one frame: the scene's own passes if it has any, and else those of its techniques.
pub fn compose(shot: &Shot, rasterizer: Rasterizer, scope: Scope) -> Result<Plan> {
    let frame = shot.context(rasterizer.subpixel, rasterizer.shadow_map_format)?;
    let view = View::new(&frame);
    let steps = match &shot.scene.passes[..] {
        [] => compose_view(shot, &view, scope, &mut 0)?,
        own => own.iter().flat_map(|pass| own_passes::steps(shot, &view, pass)).collect(),
    };
    Ok(plan_of(shot, &frame, rasterizer.format, steps))
}

fn plan_of(shot: &Shot, frame: &FrameContext, format: DepthFormat, steps: Vec<Step>) -> Plan {
    let (samples, world_from_eye) = (shot.options.msaa, frame.world_from_eye.matrix3.as_mat3());
    let (size, mapping) = (frame.projection.size, frame.projection.mapping);
    let background = shot.scene.background.premultiplied();
    let mut plan = Plan {
        size,
        samples,
        format,
        mapping,
        world_from_eye,
        background,
        shadow_map: frame.shadow_map,
        steps,
    };
    settings::apply(&mut plan, shot.options);
    plan
}

/// All that one view shows. `reflections` counts the mirrors and portals of the whole frame.
fn compose_view(
    shot: &Shot,
    view: &View,
    scope: Scope,
    reflections: &mut usize,
) -> Result<Vec<Step>> {
    let seen = Seen::new(shot, view);
    let layers = match scope {
        Scope::Picture { layers }
        | Scope::Translucency { layers }
        | Scope::Counted { layers, .. } => layers,
        Scope::Drawing => 0,
        Scope::Surfaces => return Ok(surfaces_alone(&seen.solid_from(shot.options.alpha_cutoff))),
        Scope::Overdraw => {
            let glass = translucency(&seen, Layers::AtMost(1), scope);
            return Ok(surfaces_alone(&seen).into_iter().chain(glass).collect());
        }
    };

    // First come the surfaces, after which depth is complete.
    let mut steps = masked_surfaces(view, select::opaque(&seen));
    for Opening { glass, surface, portal } in select::openings(&seen) {
        *reflections += 1;
        ensure!(
            *reflections <= MAX_REFLECTIONS,
            BadInput,
            "mirrors and portals would show more than {MAX_REFLECTIONS} reflections in one frame; lower \
             `mirror_bounces`, or join mirrors that share a plane into one model"
        );
        let outer = view.within(glass.rect);
        let inner = match &portal {
            Some(portal) => portal::beyond(&outer, portal, &glass.plane),
            None => outer.reflected(&glass.plane),
        };
        let reflection = compose_view(shot, &inner, scope, reflections)?;
        let surface = masked_surfaces(&outer, [surface]);
        steps.push(mirror::mirror([&outer, &inner], glass, &surface, reflection));
    }

    if let Scope::Translucency { .. } = scope {
        steps.extend(translucency(&seen, Layers::Perhaps(layers), scope));
        return Ok(steps);
    }

    // Then what lies on those surfaces: decals, and shadows that fall on the decals too.
    steps.extend(on_each(view, select::decals(&seen), decals));
    steps.extend(on_each(view, select::planar_shadows(&seen), planar_shadow::shadow));
    for (shadows, dark_caps) in select::shadow_volumes(&seen) {
        steps.push(shadow_volume::shadows(view, shadows, &surfaces(view, dark_caps)));
    }
    for (cascade, receivers) in select::shadow_maps(&seen) {
        let drawn = |it: Receivers| shadow_map::Receiver {
            surfaces: surfaces(&view.within(it.rect), it.surfaces),
            casts: it.cast,
        };
        let receivers = Vec::from_iter(receivers.into_iter().map(drawn));
        steps.push(shadow_map::shadow_map(view, cascade, &receivers));
    }

    // Last, what lies in front of them.
    steps.extend(translucency(&seen, Layers::Perhaps(layers), scope));
    steps.extend(on_each(view, select::xrays(&seen), |view, (object, color)| {
        xray::xray(view, &surfaces(view, object), color)
    }));
    let grouping = if scope == Scope::Drawing { Grouping::ById } else { Grouping::ByBody };
    steps.extend(all_lines(view, select::lines(&seen, grouping)));
    steps.extend(on_each(view, select::outlines(&seen), outline::outline));
    Ok(steps)
}

/// The opaque surfaces of a view, with no reflections.
fn surfaces_alone(seen: &Seen) -> Vec<Step> {
    let glasses = select::openings(seen).into_iter().map(|it| it.surface);
    let glasses = mirror::glass_alone(&masked_surfaces(seen.view, glasses));
    [masked_surfaces(seen.view, select::opaque(seen)), glasses].concat()
}

fn surfaces(view: &View, surfaces: Vec<Surface>) -> Vec<Step> {
    let step = |surface| match surface {
        Surface::Opaque(draws) => opaque::opaque(view, draws),
        Surface::DepthOnly(draws) => opaque::depth_only(view, draws),
        Surface::Cap(input) => cap::cap(view, input),
    };
    surfaces.into_iter().map(step).collect()
}

fn masked_surfaces(view: &View, all: impl IntoIterator<Item = Masked<Vec<Surface>>>) -> Vec<Step> {
    let steps = |it: Masked<_>| mask::masked(view, it.key, |view| surfaces(view, it.content));
    all.into_iter().flat_map(steps).collect()
}

fn decals(view: &View, all: Vec<Masked<OnBase>>) -> Vec<Step> {
    let paint = |view: &View, decal| match decal {
        OnBase::Laid(decal) => decal::decal(view, decal),
        OnBase::Projected(decal, base) => {
            projected_decal::projected_decal(view, decal, &surfaces(view, base))
        }
    };
    all.into_iter()
        .flat_map(|it| mask::masked(view, it.key, |view| vec![paint(view, it.content)]))
        .collect()
}

fn all_lines(
    view: &View,
    AllLines { hidden, see_through: (drawings, rect), visible }: AllLines,
) -> Vec<Step> {
    let draw = |view: &View, all: Vec<Lines>| {
        all.into_iter().flat_map(|it| lines::lines(view, it)).collect()
    };
    let (around, hidden) = (view.within(rect), on_each(view, hidden, draw));
    let hidden = mark::while_marked(&around, &surfaces(&around, drawings), hidden);
    let hidden = (!hidden.is_empty()).then(|| Step::group("hidden lines", hidden));
    lines::with_snapshot(view, hidden.into_iter().chain(on_each(view, visible, draw)).collect())
}

fn translucency(seen: &Seen, layers: Layers, scope: Scope) -> Option<Step> {
    let glass = select::translucent(seen)?;
    let view = seen.view.within(glass.rect);
    // A view whose layers were known beforehand had no queries, so the count says nothing of it.
    let layers = match (layers.limited_to(glass.most_layers), scope) {
        (Layers::Perhaps(_), Scope::Counted { filled, .. }) => Layers::Perhaps(filled),
        (layers, _) => layers,
    };
    translucent(&view, &masked_surfaces(&view, glass.surfaces), layers)
}

/// Runs a technique on each object: in a group of its own, in its mask, and with its visible pixels marked.
fn on_each<T>(
    view: &View,
    objects: Vec<OnObject<T>>,
    technique: impl Fn(&View, T) -> Vec<Step>,
) -> Vec<Step> {
    let group = |object: OnObject<T>| {
        let steps = mask::masked(&view.within(object.rect), object.key, |view| {
            mark::while_marked(
                view,
                &surfaces(view, object.surfaces),
                technique(view, object.input),
            )
        });
        Step::group(&object.name, steps)
    };
    objects.into_iter().map(group).collect()
}
