//! The order of the techniques, and the recursion into mirrors.

mod edges;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use ash::vk::CompareOp;

use crate::geometry::Rect;
use crate::options::Mechanism;
use crate::plan::{Bias, Color, DepthMode, Paint, Pass, Role, Stencil};
use crate::scene::{Body, Instance, Keyed};
use crate::technique::{
    cap, decal, lines, mask, mirror, opaque, planar_shadow, shadow_volume, translucent, user,
};
use crate::view::{Opacity, Stage, View};
use edges::{drawn_last, edges};

/// The most reflections that one frame may show.
pub const MAX_VIEWS: usize = 4096;

/// How much of a frame is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// All of it, with translucency peeled to this many layers.
    Picture { layers: u32 },
    /// What decides depth and ids.
    Surfaces,
    /// Every surface once, without the techniques that count in the stencil.
    Overdraw,
}

/// The passes of one frame, in the stage's depth mode.
pub fn frame(stage: &Stage, scope: Scope) -> Result<Vec<Pass>> {
    let view = View::new(stage);
    let mut passes = match &stage.scene.passes[..] {
        [] => Composer { scope, views: 0 }.view(&view)?,
        own => own.iter().map(|pass| user::pass(&view, pass)).collect(),
    };
    for pass in &mut passes {
        switch_off(stage, pass);
        if stage.mapping.mode == DepthMode::Reversed {
            pass.reverse_depth();
        }
    }
    Ok(passes)
}

/// The passes that keep the books keep their tests, so that the rest of the frame stays legible.
fn switch_off(stage: &Stage, pass: &mut Pass) {
    let shows = matches!(pass.role, Role::Surface | Role::Effect);
    if shows && !stage.uses(Mechanism::DepthTest) {
        pass.depth.compare_op = CompareOp::ALWAYS;
    }
    if shows && !stage.uses(Mechanism::StencilTest) {
        pass.change_stencil(|stencil| Stencil { compare_op: CompareOp::ALWAYS, ..stencil });
    }
    if !stage.uses(Mechanism::DepthBias) {
        pass.depth.bias = Bias::NONE;
    }
}

struct Composer {
    scope: Scope,
    /// The reflections so far.
    views: usize,
}

/// A body, and those of its instances that a view may show.
type Seen<'a> = (&'a Body, &'a [&'a Instance]);

impl Composer {
    fn view(&mut self, view: &View) -> Result<Vec<Pass>> {
        let instances = surface_instances(view);
        let bodies: Vec<Seen> = by_body(view, &instances).collect();

        let last = matches!(self.scope, Scope::Picture { .. })
            .then(|| drawn_last(view, &bodies))
            .flatten();
        let is_early = |it: &&&Instance| last.as_ref().is_none_or(|(last, _)| last.body != it.body);
        let early: Vec<_> = instances.iter().filter(is_early).copied().collect();

        let mut passes = surfaces(view, &early, Opacity::Opaque, self.scope != Scope::Overdraw);
        match self.scope {
            Scope::Surfaces => {}
            Scope::Overdraw => passes.extend(translucent::unsorted(&surfaces(
                view,
                &instances,
                Opacity::Translucent,
                false,
            ))),
            Scope::Picture { layers } => {
                for &seen in &bodies {
                    passes.extend(self.reflection(view, seen)?);
                }
                passes.extend(bodies.iter().flat_map(|&seen| decals(view, seen)));
                passes.extend(shadows(view, &bodies));
                passes.extend(translucency(view, &instances, layers));
                passes.extend(edges(view, &bodies, last));
            }
        }
        Ok(passes)
    }

    fn reflection(&mut self, view: &View, (body, glass): Seen) -> Result<Vec<Pass>> {
        let Some((plane, reflectance)) = view.mirror(body) else { return Ok(Vec::new()) };
        let (mut outer, veil) = (view.within(view.rect(glass)).named(&body.name), view.veil(body));
        if veil.is_some() {
            // The rest of the glass is finished already.
            outer = outer.within(occupied(&outer.reflected(&plane)));
        }
        if outer.scissor.is_empty() {
            return Ok(Vec::new());
        }
        self.views += 1;
        ensure!(
            self.views <= MAX_VIEWS,
            "the mirrors would show more than {MAX_VIEWS} reflections in one frame; lower `mirror_bounces`, \
             or join mirrors that share a plane into one model"
        );
        let inner = outer.reflected(&plane).behind(veil);
        let reflection = self.view(&inner)?;
        let glass = outer.in_order(glass, Opacity::Opaque);
        let tint = Color { opacity: 1.0 - reflectance, ..Color::paint(own_paint(view, body)) };
        Ok(mirror::mirror(&outer, &inner, glass, veil.is_none().then_some(tint), reflection))
    }
}

fn surface_instances<'a>(view: &View<'a>) -> Vec<&'a Instance> {
    let scene = view.stage.scene;
    view.cull(scene.instances.iter().filter(|instance| scene[instance.body].is_surface()))
}

/// The pixels where a view may show anything but the background, or read depth.
fn occupied(view: &View) -> Rect {
    let instances = surface_instances(view);
    let rect = |(body, instances): Seen| {
        let outline = body.object.outline.map_or(0.0, |outline| outline.width);
        let lines = lines::reach(&body.object.lines.unwrap_or_default());
        view.rect(instances).grown(outline.max(lines) as u32 + 1)
    };
    by_body(view, &instances).map(rect).collect()
}

fn by_body<'a>(
    view: &View<'a>,
    instances: &'a [&'a Instance],
) -> impl Iterator<Item = Seen<'a>> + use<'a> {
    let scene = view.stage.scene;
    instances.chunk_by(|a, b| a.body == b.body).map(|run| (&scene[run[0].body], run))
}

/// A depth-only body shows the background.
fn own_paint(view: &View, body: &Body) -> Paint {
    if body.object.depth_only {
        let background = view.stage.scene.background.linear();
        // A mirror reflects even a transparent background as opaque.
        Paint::Flat(if view.level > 0 { background.with_w(1.0) } else { background })
    } else {
        Paint::Own
    }
}

/// Draws instances as surfaces, each inside its mask and with its caps. Other techniques restyle
/// these passes, and so get masks and sections without knowing of them.
fn surfaces(view: &View, instances: &[&Instance], opacity: Opacity, with_caps: bool) -> Vec<Pass> {
    // Depth-only groups sort first.
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (body, instances) in by_body(view, instances) {
        groups.entry((!body.is_blank(), body.mask)).or_default().extend(instances);
    }
    let shells = groups.iter().flat_map(|(&(colored, mask), instances)| {
        masked(view, mask, |view| {
            let draws = view.front_to_back(instances, opacity);
            let pass =
                if colored { opaque::opaque(view, draws) } else { opaque::depth_only(view, draws) };
            if pass.draws.is_empty() { Vec::new() } else { vec![pass] }
        })
    });
    let cut = by_body(view, instances).filter(|(body, _)| with_caps && !body.caps.is_empty());
    shells
        .chain(cut.flat_map(|(body, _)| masked(view, body.mask, |view| caps(view, body, opacity))))
        .collect()
}

fn caps(view: &View, body: &Body, opacity: Opacity) -> Vec<Pass> {
    let view = view.named(&format!("{} cap", body.name));
    let wanted = body.caps.iter().filter(|cap| opacity.includes(cap.color.w < 1.0));
    (wanted.map(|cap| (cap, view.within(view.rect(&view.cull([&cap.fan]))))))
        .filter(|(_, view)| !view.scissor.is_empty())
        .flat_map(|(cap, view)| {
            cap::cap(&view, view.cap(cap), Color::paint(own_paint(&view, body)))
        })
        .collect()
}

fn masked(
    view: &View,
    keyed: Option<Keyed>,
    content: impl FnOnce(&View) -> Vec<Pass>,
) -> Vec<Pass> {
    let Some(Keyed { key, inside }) = keyed else { return content(view) };
    let scene = view.stage.scene;
    let view =
        view.named(&format!("{} {}", if inside { "inside" } else { "outside" }, scene[key].name));
    let key = view.cull(scene.instances_of(key));
    mask::masked(&view, view.in_order(&key, Opacity::Any), view.rect(&key), inside, content)
}

/// It has no need of the body's mask: where that hides the body, it is not visible.
fn mark_visible(view: &View, (body, instances): Seen) -> Vec<Pass> {
    let surfaces = [vec![shell(view, instances)], caps(view, body, Opacity::Opaque)].concat();
    opaque::mark_visible(view, &surfaces)
}

fn shell(view: &View, instances: &[&Instance]) -> Pass {
    opaque::opaque(view, view.front_to_back(instances, Opacity::Opaque))
}

fn decals(view: &View, (base, instances): Seen) -> Vec<Pass> {
    let scene = view.stage.scene;
    let stickers = view.cull(base.decals.iter().flat_map(|&decal| scene.instances_of(decal)));
    if stickers.is_empty() {
        return Vec::new();
    }
    let view = view
        .within(view.rect(&stickers).intersection(view.rect(instances)))
        .named(&format!("{} decals", base.name));
    let blend =
        |body: &Body| body.object.decal.as_ref().map(|decal| decal.blend).unwrap_or_default();
    let share_a_pass = |a: &&Instance, b: &&Instance| {
        let (first, second) = (&scene[a.body], &scene[b.body]);
        a.body == b.body
            || (first.flush
                && second.flush
                && first.mask == second.mask
                && blend(first) == blend(second))
    };
    let paint = stickers.chunk_by(share_a_pass).flat_map(|run| {
        let (body, draws) = (&scene[run[0].body], view.in_order(run, Opacity::Any));
        masked(&view.marked().within(view.rect(run)), body.mask, |view| match body.flush {
            true => vec![decal::flush(view, draws, blend(body))],
            false => {
                let away = if view.stage.viewpoint.perspective {
                    view.distance(run[0])
                } else {
                    view.stage.mapping.far
                };
                decal::fitted(
                    &view.named(&body.name),
                    draws,
                    blend(body),
                    body.tolerance() / away.max(body.bounds.diagonal()),
                )
            }
        })
    });
    [mark_visible(&view, (base, instances)), paint.collect(), vec![view.wipe(view.stage.bits.mark)]]
        .concat()
}

fn shadows(view: &View, bodies: &[Seen]) -> Vec<Pass> {
    let mut passes = Vec::new();
    for (body, instances) in bodies.iter().filter(|(body, _)| body.object.receives_shadow.is_some())
    {
        for (index, light) in view.stage.shadow_lights().into_iter().enumerate() {
            let view = view.within(view.rect(instances)).named(&format!(
                "{} shadow {}",
                body.name,
                index + 1
            ));
            passes.extend(planar_shadow::shadow(&view, instances[0].body, light, |view| {
                mark_visible(view, (body, instances))
            }));
        }
    }
    for (index, light) in view.stage.scene.lights.iter().enumerate() {
        if let Some(strength) = light.volume_shadow.filter(|_| !bodies.is_empty()) {
            let view = view.named(&format!("light {} volumes", index + 1));
            passes.extend(shadow_volume::shadows(&view, light.homogeneous(), strength));
        }
    }
    passes
}

fn translucency(view: &View, instances: &[&Instance], layers: u32) -> Vec<Pass> {
    let scene = view.stage.scene;
    let instances: Vec<_> =
        instances.iter().copied().filter(|it| scene[it.body].is_translucent(&it.mesh)).collect();
    let view = view.within(view.rect(&instances)).named("translucent");
    if layers == 0 || instances.is_empty() || view.scissor.is_empty() {
        return Vec::new();
    }
    let surfaces = surfaces(&view, &instances, Opacity::Translucent, true);
    // A ray crosses a flat mesh once. Of any other mesh only the device can tell.
    let all_flat =
        instances.iter().all(|instance| instance.mesh.bounds().size().min_element() == 0.0);
    let most = if all_flat { instances.len() as u32 } else { u32::MAX };
    if most == 1 || !view.stage.uses(Mechanism::Sorting) || !view.stage.uses(Mechanism::DepthTest) {
        return translucent::unsorted(&surfaces);
    }
    translucent::peeled(&view, &instances, &surfaces, layers.min(most), layers < most)
}
