//! The shadow volumes that reach into a view. A caster need not be in view itself.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use glam::{DAffine3, DVec3, DVec4};
use rustc_hash::FxHashMap;

use super::{Opacity, Seen, Surface, flat_normal, single};
use crate::geometry::{Frustum, Plane, Sweep, SweptFaces, sweep_mesh};
use crate::plan::{DepthMode, Draws, Elements, MaterialFlags};
use crate::scene::{Instance, Light};
use crate::technique::shadow_volume::{Batch, Shadows};

/// One connected piece of a mesh is taken to put at most this many surfaces over a point.
const LAYERS_OF_PIECE: u32 = 8;
/// Casters that this many batches have no room for are dealt among them at random. A shadow is then lost
/// only where every batch has a count that wraps to zero, which is less likely than one in a million.
const MOST_BATCHES: usize = 8;
/// Volumes are clipped this many pixels outside the view's scissor.
const CLIP_MARGIN: f64 = 2.0;

/// A mesh, and the [`weights`] of its triangles.
type Caster<'a> = (&'a Instance, Vec<i8>);

/// The shadow volumes of each light that asks for them, and the section caps that it leaves dark.
pub fn shadow_volumes(seen: &Seen) -> Vec<(Shadows, Vec<Surface>)> {
    if seen.surfaces().is_empty() {
        return Vec::new();
    }
    let numbered = (1..).zip(&seen.scene.lights);
    let of_light = |(number, light): (u32, &Light)| {
        let (strength, light) = (light.volume_shadow?, light.homogeneous());
        let casters = casters(seen, light);
        let shadows = Shadows {
            name: format!("light {number} volumes"),
            strength,
            batches: batches(seen, &casters, light),
            rounding: rounding(seen, &casters),
            dark_sides: dark_sides(seen, light),
        };
        Some((shadows, dark_caps(seen, light)))
    };
    numbered.filter_map(of_light).collect()
}

/// The faces of casters that have the light on one side and the eye on the other.
fn dark_sides(seen: &Seen, light: DVec4) -> Draws {
    let draw = |instance: &Instance| {
        let (edges, light) = (instance.mesh.edges(), instance.to_mesh(light));
        let (lit, unlit) = (edges.facing(light), edges.facing(-light));
        let shows_front = edges.facing(instance.to_mesh(seen.view.eye()));
        let is_dark = |face: usize| if shows_front[face] { unlit[face] } else { lit[face] };
        let faces = instance.mesh.triangles.iter().enumerate().filter(|&(face, _)| is_dark(face));
        let faces = Elements::Chosen(Arc::new(faces.map(|(_, corners)| *corners).collect()));
        single(instance, faces, (MaterialFlags::default(), seen.instance_data(instance)))
    };
    let is_opaque = |it: &&Instance| !seen.scene[it.body].is_translucent(&it.mesh);
    Draws::Meshes(seen.cull(seen.scene.casters().filter(is_opaque)).into_iter().map(draw).collect())
}

/// The section caps that have the light on one side and the eye on the other.
fn dark_caps(seen: &Seen, light: DVec4) -> Vec<Surface> {
    // Caps in one plane have the same depth, so one that casts no shadow would be marked with the others.
    let spared = seen.scene.bodies.iter().filter(|body| !body.casts_shadow());
    let spared: Vec<_> = spared.flat_map(|body| &body.caps).map(|cap| cap.plane).collect();
    let is_dark = |plane: &Plane| {
        let [light, eye] = [light, seen.view.eye()].map(|it| plane.equation().dot(it));
        light * eye < 0.0 && !spared.contains(plane)
    };
    let dark = seen.scene.casting_caps().filter(|cap| is_dark(&cap.plane));
    dark.filter_map(|cap| seen.cap(&seen.scene[cap.fan.body], cap, Opacity::Opaque))
        .map(Surface::Cap)
        .collect()
}

fn casters<'a>(seen: &Seen<'a>, light: DVec4) -> Vec<Caster<'a>> {
    let frustum = seen.view.frustum(1.0);
    // A volume misses the view if its caster is outside one side of the frustum, and is swept farther out.
    let reaches_view = |instance: &Instance| {
        frustum.0.iter().all(|side| {
            let highest = instance.heights(side).1;
            highest > 0.0 || side.equation().dot(light) < highest * light.w
        })
    };
    let meshes = seen.scene.casters().filter(|instance| reaches_view(instance));
    let caps = seen.scene.casting_caps().filter(|cap| reaches_view(&cap.fan)).map(|cap| {
        // A fan's triangles keep their signs, so that they cancel outside the cap.
        let side = if cap.plane.equation().dot(light) > 0.0 { 1 } else { -1 };
        (&cap.fan, vec![side; cap.fan.mesh.triangles.len()])
    });
    meshes.map(|instance| (instance, weights(seen, instance, light))).chain(caps).collect()
}

/// In a standard depth buffer all that tells distance is the near plane's small difference between z and w.
/// Clipping a large triangle rounds both by an amount that grows with the triangle.
fn rounding(seen: &Seen, casters: &[Caster]) -> f64 {
    let mapping = seen.view.frame.projection.mapping;
    if !mapping.perspective || mapping.mode != DepthMode::Standard {
        return 0.0;
    }
    let largest =
        casters.iter().map(|(instance, _)| instance.bounds.diagonal()).fold(0.0, f64::max);
    f64::from(f32::EPSILON) * largest / mapping.near
}

fn batches(seen: &Seen, casters: &[Caster], light: DVec4) -> Vec<Batch> {
    let view = seen.view;
    let (count, batch_of_piece) = deal(casters, view.frame.bits.scratch());
    let mut batches = Vec::from_iter((0..count).map(|_| SweptFaces::default()));
    for ((instance, weights), batch_of_piece) in casters.iter().zip(batch_of_piece) {
        let sunk = DAffine3::from_translation(sinking(seen, instance, light));
        let eye_from_mesh = view.eye_from_world * sunk * instance.world_from_mesh;
        let sweep =
            Sweep::past(&seen.scene.bounds(), &instance.bounds, light, &view.eye_from_world);
        let piece = &instance.mesh.solids().piece;
        let batch_of = |face: usize| if count == 1 { 0 } else { batch_of_piece[&piece[face]] };
        sweep_mesh((&instance.mesh, &eye_from_mesh), weights, sweep, &mut batches, batch_of);
    }
    let projection = &view.frame.projection;
    let mut frustum = Frustum::new(&projection.pixel_from_eye, view.scissor, CLIP_MARGIN);
    frustum.0.insert(0, Plane::new(DVec3::NEG_Z * projection.mapping.near, DVec3::NEG_Z));
    let finish = |faces: SweptFaces| {
        let [front_caps, walls_and_back_caps] =
            faces.clipped(&frustum).map(|it| Draws::Volume(Arc::new(it)));
        Batch { front_caps, walls_and_back_caps }
    };
    batches.into_iter().map(finish).collect()
}

/// Deals the casters' connected pieces into batches whose counts fit the stencil's `scratch` bits.
/// It returns how many batches there are, and for each caster the batch of each of its pieces.
fn deal(casters: &[Caster], scratch: u8) -> (usize, Vec<FxHashMap<u32, usize>>) {
    let layers: Vec<_> = casters.iter().map(layers_by_piece).collect();
    let total: u32 = layers.iter().flat_map(|of_caster| of_caster.values()).sum();
    // With several batches, one bit keeps their result.
    let room = u32::from(if total <= scratch.into() { scratch } else { scratch >> 1 });
    let (mut batch, mut used, mut dealt) = (0, 0, 0_u64);
    let mut next = |(&piece, &layers): (&u32, &u32)| {
        if used + layers > room {
            (batch, used) = (batch + 1, 0);
        }
        (used, dealt) = (used + layers, dealt + 1);
        let at_random = || BuildHasherDefault::<DefaultHasher>::new().hash_one(dealt) as usize;
        (piece, if batch < MOST_BATCHES { batch } else { at_random() % MOST_BATCHES })
    };
    let batches =
        layers.iter().map(|of_caster| of_caster.iter().map(&mut next).collect()).collect();
    (MOST_BATCHES.min(batch + 1), batches)
}

/// How many of each piece's swept triangles may lie over one point.
fn layers_by_piece((instance, weights): &Caster) -> FxHashMap<u32, u32> {
    let (mut layers, mut weights) = (FxHashMap::default(), weights.iter());
    for run in instance.mesh.solids().piece.chunk_by(|a, b| a == b) {
        let swept = weights.by_ref().take(run.len()).filter(|&&weight| weight != 0).count() as u32;
        let sum: &mut u32 = layers.entry(run[0]).or_default();
        *sum = LAYERS_OF_PIECE.min(*sum + swept);
    }
    layers
}

/// For each triangle: 1 to sweep it as it is, -1 to sweep it turned over, or 0 to leave it out.
fn weights(seen: &Seen, instance: &Instance, light: DVec4) -> Vec<i8> {
    let (mesh, body) = (&instance.mesh, &seen.scene[instance.body]);
    let lit = mesh.edges().facing(instance.to_mesh(light));
    // A solid's lit faces stop every ray. Of an open mesh the others count too, turned over.
    let unlit = if seen.is_solid_to(instance, light) { 0 } else { -1 };
    let mut weights = vec![0; mesh.triangles.len()];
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
        let normal = flat_normal(instance).normalize_or_zero();
        normal * normal.dot(away_from(seen.view.eye())).signum()
    } else if seen.is_solid_to(instance, light) {
        away_from(light)
    } else {
        DVec3::ZERO
    };
    direction * 2.0 * f64::from(f32::EPSILON) * instance.bounds.diagonal()
}
