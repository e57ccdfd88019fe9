//! The surfaces of a view: opaque ones, translucent ones, the caps of sections, and mirrors.

use std::collections::BTreeMap;

use glam::Vec4;

use super::{Masked, Opacity, Seen, SeenBody, single};
use crate::geometry::{Plane, Rect};
use crate::options::Mechanism;
use crate::plan::{Color, Draws, Elements, InstanceData, MaterialFlags, Paint};
use crate::scene::{self, Body, Instance, SOLID_ALPHA};
use crate::technique::cap::Cap;
use crate::technique::mirror::Mirror;

/// Something that the depth test sorts out.
pub enum Surface {
    Opaque(Draws),
    DepthOnly(Draws),
    Cap(Cap),
}

/// What to do with the mirrors in which a view sees a reflection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mirrors {
    /// Leave them out, for the mirror technique to draw.
    Reflect,
    /// Treat them as any other surface. That is enough for depth and ids.
    Plain,
}

/// The translucent surfaces of a view.
pub struct Translucent {
    /// The pixels that they may cover.
    pub rect: Rect,
    pub surfaces: Vec<Masked<Vec<Surface>>>,
    /// The most that can lie behind one another in a pixel, if that is known.
    pub most_layers: Option<u32>,
}

/// The opaque surfaces of a view, the depth-only ones first.
pub fn opaque(seen: &Seen, mirrors: Mirrors) -> Vec<Masked<Vec<Surface>>> {
    let is_plain =
        |it: &SeenBody| mirrors == Mirrors::Plain || seen.reflection_in(it.body).is_none();
    seen.masked_surfaces(&Vec::from_iter(seen.bodies().filter(is_plain)), Opacity::Opaque)
}

/// `None` if the view shows nothing translucent.
pub fn translucent(seen: &Seen) -> Option<Translucent> {
    let is_translucent = |it: &&Instance| seen.scene[it.body].is_translucent(&it.mesh);
    let instances: Vec<_> = seen.surfaces().iter().copied().filter(is_translucent).collect();
    let rect = seen.rect(&instances);
    if seen.view.within(rect).scissor.is_empty() || instances.is_empty() {
        return None;
    }
    let sorted = seen.options.uses(Mechanism::Sorting) && seen.options.uses(Mechanism::DepthTest);
    // A ray crosses a flat mesh once. Of any other mesh only the device can tell.
    let all_flat =
        instances.iter().all(|instance| instance.mesh.is_flat() && !instance.mesh.has_points());
    let most_layers = if sorted { all_flat.then_some(instances.len() as u32) } else { Some(1) };
    let bodies: Vec<_> = seen.by_body(&instances).collect();
    Some(Translucent {
        rect,
        surfaces: seen.masked_surfaces(&bodies, Opacity::Translucent),
        most_layers,
    })
}

/// Each mirror that shows a reflection, with its glass as an ordinary surface.
pub fn mirrors(seen: &Seen) -> Vec<(Mirror, Masked<Vec<Surface>>)> {
    let mirror = |SeenBody { body, instances }| {
        let (plane, reflectance) = seen.reflection_in(body)?;
        let (name, rect, paint) = (body.name.clone(), seen.rect(instances), seen.paint(body));
        if seen.view.within(rect).scissor.is_empty() {
            return None;
        }
        let glass = seen.in_order(instances, Opacity::Opaque);
        let surface = Masked { key: seen.key(body), content: vec![Surface::Opaque(glass.clone())] };
        Some((Mirror { name, plane, rect, glass, paint, reflectance }, surface))
    };
    seen.bodies().filter_map(mirror).collect()
}

impl Seen<'_> {
    /// The plane and the reflectance of a body, if this view sees a reflection in it.
    fn reflection_in(&self, body: &Body) -> Option<(Plane, f32)> {
        let (reflectance, plane) = (body.object.mirror?, body.plane?);
        let reflects = self.view.level < self.scene.mirror_bounces && self.view.faces(&plane);
        reflects.then_some((plane, reflectance))
    }

    /// Bodies that have the same mask share one pass. The caps follow, each body's by themselves.
    fn masked_surfaces(&self, bodies: &[SeenBody], opacity: Opacity) -> Vec<Masked<Vec<Surface>>> {
        // `false` sorts first, so what has no colour is drawn before all that has.
        let mut shared = BTreeMap::<_, Vec<&Instance>>::new();
        for SeenBody { body, instances } in bodies {
            shared.entry((!body.is_blank(), body.mask)).or_default().extend(*instances);
        }
        let shells = shared.into_iter().map(|((colored, _), instances)| {
            let draws = self.front_to_back(&instances, opacity);
            let content = match colored {
                _ if draws.is_empty() => Vec::new(),
                true => vec![Surface::Opaque(draws)],
                false => vec![Surface::DepthOnly(draws)],
            };
            Masked { key: self.key(&self.scene[instances[0].body]), content }
        });
        let cut = bodies.iter().map(|seen| seen.body).filter(|body| !body.caps.is_empty());
        let caps =
            cut.map(|body| Masked { key: self.key(body), content: self.caps(body, opacity) });
        shells.chain(caps).collect()
    }

    /// One body's meshes, to be marked. Its mask need not be drawn for that: where the mask hides an
    /// opaque body, the body's depth is not in the buffer.
    pub(super) fn shell(&self, instances: &[&Instance], opacity: Opacity) -> Vec<Surface> {
        let draws = self.front_to_back(instances, opacity);
        if draws.is_empty() { Vec::new() } else { vec![Surface::Opaque(draws)] }
    }

    /// One body's meshes and caps, to be marked.
    pub(super) fn shell_and_caps(&self, seen: SeenBody, opacity: Opacity) -> Vec<Surface> {
        let mut surfaces = self.shell(seen.instances, opacity);
        surfaces.extend(self.caps(seen.body, opacity));
        surfaces
    }

    fn caps(&self, body: &Body, opacity: Opacity) -> Vec<Surface> {
        let in_view = |cap: &scene::Cap| {
            let rect = self.rect(&self.cull([&cap.fan]));
            if self.view.within(rect).scissor.is_empty() {
                return None;
            }
            Some(Surface::Cap(Cap {
                name: format!("{} cap", body.name),
                rect,
                fan: self.cap_draws(cap, &cap.fan),
                cover: self.cap_draws(cap, &cap.cover),
                color: Color::paint(self.paint(body)),
            }))
        };
        body.caps
            .iter()
            .filter(|cap| opacity.includes(cap.color.w < SOLID_ALPHA))
            .filter_map(in_view)
            .collect()
    }

    /// A cap's fan or its cover, in the cap's material.
    pub(super) fn cap_draws(&self, cap: &scene::Cap, instance: &Instance) -> Draws {
        let body = &self.scene[instance.body];
        let material = MaterialFlags {
            lit: !body.object.unlit && !body.is_blank(),
            translucent: cap.color.w < SOLID_ALPHA,
            hatched: cap.slant.is_some(),
            ..MaterialFlags::default()
        };
        // On a line drawing, a part's own colour is only a wash under the hatching.
        let washed = body.is_blank() && material.hatched;
        let color =
            if washed { cap.color.lerp(Vec4::ONE.with_w(cap.color.w), 0.55) } else { cap.color };
        let data =
            InstanceData { color, slant: cap.slant.unwrap_or(0.0), ..self.instance_data(instance) };
        let all = Elements::Triangles(0..instance.mesh.triangles.len());
        Draws::Meshes(vec![single(instance, all, (material, data))])
    }

    /// A depth-only body shows the background, and any other its own colours.
    fn paint(&self, body: &Body) -> Paint {
        let background = self.view.frame.background;
        match (body.object.depth_only, self.view.level) {
            (false, _) => Paint::Own,
            (true, 0) => Paint::Flat(background),
            // A mirror reflects even a transparent background as opaque.
            (true, _) => Paint::Flat(background.with_w(1.0)),
        }
    }
}
