//! The surfaces of a view: opaque ones, translucent ones, mirrors and portals.

use std::collections::BTreeMap;

use super::{Masked, Opacity, Seen, SeenBody};
use crate::geometry::{Plane, Rect};
use crate::options::Mechanism;
use crate::plan::{Draws, Paint};
use crate::scene::{Body, Instance, Scene};
use crate::technique::cap::Cap;
use crate::technique::mirror::Mirror;
use crate::technique::portal::Portal;

/// Something that the depth test sorts out.
pub enum Surface {
    Opaque(Draws),
    DepthOnly(Draws),
    Cap(Cap),
}

/// A mirror or a portal in which the view sees another.
pub struct Opening {
    pub glass: Mirror,
    /// The glass as an ordinary surface.
    pub surface: Masked<Vec<Surface>>,
    /// `None` for a mirror.
    pub portal: Option<Portal>,
}

/// The translucent surfaces of a view.
pub struct Translucent {
    /// The pixels that they may cover.
    pub rect: Rect,
    pub surfaces: Vec<Masked<Vec<Surface>>>,
    /// The most that can lie behind one another in a pixel, if that is known.
    pub most_layers: Option<u32>,
}

/// The opaque surfaces of a view, the depth-only ones first, but for its [`openings`].
pub fn opaque(seen: &Seen) -> Vec<Masked<Vec<Surface>>> {
    let is_plain = |it: &SeenBody| seen.reflection_in(it.body).is_none();
    seen.masked_surfaces(&Vec::from_iter(seen.bodies().filter(is_plain)), Opacity::Opaque)
}

/// The opaque surfaces of a view, with those of each id apart.
pub fn by_id(seen: &Seen) -> Vec<(u32, Masked<Vec<Surface>>)> {
    let mut all = Vec::new();
    for SeenBody { body, instances } in seen.bodies() {
        let mut of_id = BTreeMap::<u32, Vec<Surface>>::new();
        for run in instances.chunk_by(|a, b| a.id == b.id) {
            of_id.entry(run[0].id).or_default().extend(seen.shell(run, Opacity::Opaque));
        }
        for cap in &body.caps {
            of_id
                .entry(cap.fan.id)
                .or_default()
                .extend(seen.cap(body, cap, Opacity::Opaque).map(Surface::Cap));
        }
        all.extend(
            of_id.into_iter().map(|(id, content)| (id, Masked { key: seen.key(body), content })),
        );
    }
    all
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

/// The two ends of a body that is a portal.
pub fn portal_of(scene: &Scene, body: &Body) -> Option<Portal> {
    Some(Portal { entrance: body.rigid_pose()?, exit: scene[body.exit?].rigid_pose()? })
}

pub fn openings(seen: &Seen) -> Vec<Opening> {
    let mirror = |SeenBody { body, instances }| {
        let (plane, reflectance) = seen.reflection_in(body)?;
        let (name, rect, paint) = (body.name.clone(), seen.rect(instances), seen.paint(body));
        if seen.view.within(rect).scissor.is_empty() {
            return None;
        }
        let glass = seen.in_order(instances, Opacity::Opaque);
        let surface = Masked { key: seen.key(body), content: vec![Surface::Opaque(glass.clone())] };
        let glass = Mirror { name, plane, rect, glass, paint, reflectance };
        Some(Opening { glass, surface, portal: portal_of(seen.scene, body) })
    };
    seen.bodies().filter_map(mirror).collect()
}

impl Seen<'_> {
    /// The plane and the reflectance of a body, if this view sees another in it. A portal's is 1.
    fn reflection_in(&self, body: &Body) -> Option<(Plane, f32)> {
        let (reflectance, plane) = (body.object.mirror.or(body.exit.map(|_| 1.0))?, body.plane?);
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

    /// One body's meshes and caps, the translucent ones too.
    pub(super) fn all_surfaces(&self, seen: SeenBody) -> Vec<Surface> {
        [Opacity::Opaque, Opacity::Translucent]
            .into_iter()
            .flat_map(|it| self.shell_and_caps(seen, it))
            .collect()
    }

    /// A depth-only body shows the background, and any other its own colours.
    pub(super) fn paint(&self, body: &Body) -> Paint {
        let background = self.view.frame.background;
        match (body.object.depth_only, self.view.level) {
            (false, _) => Paint::Own,
            (true, 0) => Paint::Flat(background),
            // A mirror reflects even a transparent background as opaque.
            (true, _) => Paint::Flat(background.with_w(1.0)),
        }
    }
}
