//! What casts shadows into a view. A caster need not be in view itself.

use std::sync::Arc;

use glam::{DAffine3, DMat4, DVec3, DVec4};

use super::{OnObject, Opacity, Seen, SeenBody, single};
use crate::geometry::{Frustum, Plane, Sweep, Volume};
use crate::options::Mechanism;
use crate::plan::{Draws, Elements, MaterialFlags};
use crate::scene::{Cap, Instance, Light};
use crate::technique::planar_shadow::{Casters, Shadow};
use crate::technique::shadow_volume::Shadows;
use crate::view::View;

/// For each flat receiver and each light, the shadows that fall in view.
pub fn planar_shadows(seen: &Seen) -> Vec<OnObject<Shadow>> {
    let (scene, view) = (seen.scene, seen.view);
    // With no light in the scene, shadows are cast from the real camera.
    let lights: Vec<_> = match &scene.lights[..] {
        [] => vec![View::new(view.frame).eye()],
        own => {
            own.iter().filter(|it| it.volume_shadow.is_none()).map(|it| it.homogeneous()).collect()
        }
    };
    let receivers = seen.bodies().filter(|it| it.body.object.receives_shadow.is_some());
    let pairs =
        receivers.flat_map(|receiver| (1..).zip(&lights).map(move |light| (receiver, light)));
    pairs
        .filter_map(|(receiver, (number, &light))| planar_shadow(seen, receiver, number, light))
        .collect()
}

fn planar_shadow(
    seen: &Seen,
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
        let falls_in_view = |it: &&Instance| {
            let in_frustum = frustum.touches(&it.bounds) || !seen.options.uses(Mechanism::Culling);
            it.body != receiver_id && in_frustum && it.heights(&plane).1 > 0.0
        };
        let instances: Vec<_> = seen.scene.casters().filter(falls_in_view).collect();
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
        let caps = seen.scene.casting_caps().filter(pierces_receiver);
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

/// The shadow volumes of each light that asks for them.
pub fn shadow_volumes(seen: &Seen) -> Vec<Shadows> {
    if seen.surfaces().is_empty() {
        return Vec::new();
    }
    let numbered = (1..).zip(&seen.scene.lights);
    let of_light = |(number, light): (u32, &Light)| {
        Some(Shadows {
            strength: light.volume_shadow?,
            name: format!("light {number} volumes"),
            volumes: Draws::Volume(Arc::new(volumes(seen, light.homogeneous()))),
            dark_sides: dark_sides(seen, light.homogeneous()),
        })
    };
    numbered.filter_map(of_light).collect()
}

fn dark_sides(seen: &Seen, light: DVec4) -> Draws {
    let in_view = seen.cull(seen.scene.casters());
    let solids = in_view.into_iter().filter(|instance| seen.is_solid_to(instance, light));
    let draw = |instance: &Instance| {
        let turned_away = instance.mesh.edges().facing(-instance.to_mesh(light));
        let faces = instance.mesh.triangles.iter().zip(turned_away).filter(|(_, away)| *away);
        let faces = Elements::Chosen(Arc::new(faces.map(|(face, _)| *face).collect()));
        single(instance, faces, (MaterialFlags::default(), seen.instance_data(instance)))
    };
    Draws::Meshes(solids.map(draw).collect())
}

fn volumes(seen: &Seen, light: DVec4) -> Volume {
    let (view, frustum) = (seen.view, seen.view.frustum(1.0));
    // A volume misses the view if its caster is outside one side of the frustum, and is swept farther out.
    let reaches_view = |instance: &Instance| {
        frustum.0.iter().all(|side| {
            let highest = side.heights(&instance.bounds).1;
            highest >= 0.0 || side.equation().dot(light) < highest * light.w
        })
    };
    let mut volume = Volume::default();
    let mut add = |instance: &Instance, weights: &[i32]| {
        let sunk = DAffine3::from_translation(sinking(seen, instance, light));
        let eye_from_mesh = view.eye_from_world * sunk * instance.world_from_mesh;
        let sweep =
            Sweep::past(&seen.scene.bounds(), &instance.bounds, light, &view.eye_from_world);
        volume.add(&instance.mesh, &eye_from_mesh, weights, sweep);
    };
    for instance in seen.scene.casters().filter(|instance| reaches_view(instance)) {
        add(instance, &weights(seen, instance, light));
    }
    for cap in seen.scene.casting_caps().filter(|cap| reaches_view(&cap.fan)) {
        // A fan's triangles keep their signs, so that they cancel outside the cap.
        let side = if cap.plane.equation().dot(light) > 0.0 { 1 } else { -1 };
        add(&cap.fan, &vec![side; cap.fan.mesh.triangles.len()]);
    }
    volume.clip_to_near_plane(view.frame.projection.mapping.near as f32);
    volume
}

/// For each triangle: 1 to sweep it as it is, -1 to sweep it turned over, or 0 to leave it out.
fn weights(seen: &Seen, instance: &Instance, light: DVec4) -> Vec<i32> {
    let (mesh, body) = (&instance.mesh, &seen.scene[instance.body]);
    let lit = mesh.edges().facing(instance.to_mesh(light));
    // A solid's lit faces stop every ray. Of an open mesh the others count too, turned over.
    let unlit = if seen.is_solid_to(instance, light) { 0 } else { -1 };
    let mut weights = vec![0; lit.len()];
    for primitive in mesh.primitives.iter().filter(|it| body.solidity(it).has_solid()) {
        for face in primitive.triangles.clone() {
            weights[face] = if lit[face] { 1 } else { unlit };
        }
    }
    weights
}

/// The `f32` corners of a very large caster, such as the ground, misplace it by more than the depth
/// bias covers, and it would shadow itself. So its volume is moved by that much, to where it cannot
/// show: behind a flat sheet, or into a solid.
fn sinking(seen: &Seen, instance: &Instance, light: DVec4) -> DVec3 {
    let center = instance.bounds.center();
    let away_from = |source: DVec4| (center * source.w - source.truncate()).normalize_or_zero();
    let direction = if instance.mesh.is_flat() {
        let thin_axis = instance.mesh.bounds().size().min_position();
        let normal = instance.world_from_mesh.matrix3.inverse().row(thin_axis).normalize_or_zero();
        normal * normal.dot(away_from(seen.view.eye())).signum()
    } else if seen.is_solid_to(instance, light) {
        away_from(light)
    } else {
        DVec3::ZERO
    };
    direction * 2.0 * f64::from(f32::EPSILON) * instance.bounds.diagonal()
}
