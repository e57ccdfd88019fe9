//! What casts planar shadows into a view. A caster need not be in view itself.

use glam::{DMat4, DVec4};

use super::{OnObject, Opacity, Seen, SeenBody};
use crate::geometry::{Bounds, BoxTree, Frustum, Plane};
use crate::options::Mechanism;
use crate::scene::{Cap, Instance, Scene};
use crate::technique::planar_shadow::{Casters, Shadow};
use crate::view::View;

/// Building a tree of the casters costs as much as looking at all of them for about this many shadows.
const SHADOWS_WORTH_A_TREE: usize = 32;

/// All that can cast a shadow in a scene.
struct AllCasters<'a> {
    instances: Vec<&'a Instance>,
    caps: Vec<&'a Cap>,
    /// Of the instances, so that a floor of many tiles need not look at every one for each tile.
    tree: Option<BoxTree>,
}

impl<'a> AllCasters<'a> {
    fn new(scene: &'a Scene, shadows: usize) -> Self {
        let instances = Vec::from_iter(scene.casters());
        let tree = (shadows >= SHADOWS_WORTH_A_TREE)
            .then(|| BoxTree::new(instances.iter().map(|it| it.bounds)));
        Self { instances, caps: scene.casting_caps().collect(), tree }
    }

    /// The instances whose boxes pass a test, in the scene's order.
    fn find(&self, test: impl Fn(&Bounds) -> bool) -> Vec<&'a Instance> {
        match &self.tree {
            Some(tree) => tree.find(test).into_iter().map(|index| self.instances[index]).collect(),
            None => self.instances.iter().copied().filter(|it| test(&it.bounds)).collect(),
        }
    }
}

/// For each flat receiver and each light, the shadows that fall in view.
pub fn planar_shadows(seen: &Seen) -> Vec<OnObject<Shadow>> {
    let (scene, view) = (seen.scene, seen.view);
    // With no light in the scene, shadows are cast from the real camera.
    let lights: Vec<_> = match &scene.lights[..] {
        [] => vec![View::new(view.frame).eye()],
        own => own
            .iter()
            .filter(|it| it.volume_shadow.or(it.shadow_map).is_none())
            .map(|it| it.homogeneous())
            .collect(),
    };
    let receivers = seen.bodies().filter(|it| it.body.object.receives_shadow.is_some());
    let pairs: Vec<_> =
        receivers.flat_map(|receiver| (1..).zip(&lights).map(move |it| (receiver, it))).collect();
    if pairs.is_empty() {
        return Vec::new();
    }
    let all = AllCasters::new(scene, pairs.len());
    let shadow = |(receiver, (number, &light))| planar_shadow(seen, &all, receiver, number, light);
    pairs.into_iter().filter_map(shadow).collect()
}

fn planar_shadow(
    seen: &Seen,
    all: &AllCasters,
    receiver: SeenBody,
    number: u32,
    light: DVec4,
) -> Option<OnObject<Shadow>> {
    let (body, receiver_id) = (receiver.body, receiver.instances[0].body);
    let (plane, strength) = (body.plane?, body.object.receives_shadow?);
    let seen_side = if seen.view.faces(&plane) { plane } else { -plane };
    let light = off_the_plane(light, &seen_side, body.tolerance());
    let lit_from_behind = seen_side.equation().dot(light) < 0.0;
    let plane = if lit_from_behind { -seen_side } else { seen_side };

    let mut view = seen.view.within(seen.rect(receiver.instances));
    let casters = if lit_from_behind && body.object.casts_shadow {
        Casters::TheReceiver
    } else {
        // A caster matters if its shadow is in view. Whatever is past a lamp projects to the far side
        // of the horizon, where the stencil has no receiver.
        let flattening = view.flattening(&plane, light).flattening;
        let pixel_from_world =
            view.frame.projection.pixel_from_eye * flattening * DMat4::from(view.eye_from_world);
        let frustum = Frustum::new(&pixel_from_world, view.scissor, 1.0);
        let mut instances = all.find(|bounds| {
            let in_frustum = frustum.touches(bounds) || !seen.options.uses(Mechanism::Culling);
            in_frustum && plane.heights(bounds).1 > 0.0
        });
        instances.retain(|it| it.body != receiver_id && it.heights(&plane).1 > 0.0);
        if instances.is_empty() {
            return None;
        }
        view = view.within(seen.rect_by(&pixel_from_world, &instances));

        // Light that enters a solid by its cap leaves by its wall, which casts the shadow. So a cap
        // matters only if the receiver passes through the solid, and the light lands inside it.
        let pierces_receiver = |cap: &&Cap| {
            let (low, high) = plane.heights(&seen.scene[cap.fan.body].bounds);
            low < 0.0 && high > 0.0 && cap.fan.body != receiver_id
        };
        let caps = all.caps.iter().copied().filter(pierces_receiver);
        let cap_fans = caps.map(|cap| seen.cap_draws(cap, &cap.fan)).collect();
        Casters::Others { meshes: seen.casters(&instances, light), cap_fans }
    };
    (!view.scissor.is_empty()).then(|| OnObject {
        name: format!("{} shadow {number}", body.name),
        rect: view.scissor,
        key: None,
        surfaces: seen.shell_and_caps(receiver, Opacity::Opaque),
        input: Shadow { strength, light, plane, casters },
    })
}

/// A light in the plane would flatten everything to a line. Lifted a little, it grazes the plane.
fn off_the_plane(light: DVec4, plane: &Plane, tolerance: f64) -> DVec4 {
    let height = plane.equation().dot(light);
    let least = if light.w == 0.0 { 1e-4 } else { tolerance };
    let lift = if height.abs() < least / 2.0 { least - height } else { 0.0 };
    light + plane.normal.extend(0.0) * lift
}
