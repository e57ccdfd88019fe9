//! Cuts the bodies that have a `section`, and makes the geometry of their caps.

use std::sync::{Arc, LazyLock};

use glam::{DAffine3, DVec3, Vec3};

use super::hatching::{Hatching, choose_hatching};
use super::{BodyId, Cap, Instance, Scene, Section, Shape};
use crate::geometry::topology::{WIDEST_CRACK, stitch};
use crate::geometry::{
    Bounds, BoxTree, Contour, Knife, Mesh, MeshData, Plane, PrimitiveData, join_cavities,
};

/// A cap goes on behind the other planes' caps by this share of its body's diagonal, so that rounding leaves no crack.
const OVERLAP: f64 = 2e-5;

/// A body with fewer caps draws each by itself, as the textbook does.
const MANY_CAPS: usize = 32;

/// Cuts the `chosen` bodies, whose instances must be whole.
pub fn cut_bodies(scene: &mut Scene, chosen: impl Fn(BodyId) -> bool) {
    let section_of = |scene: &Scene, id| {
        Some(scene[id].object.section.clone()).filter(|planes| !planes.is_empty() && chosen(id))
    };
    let ids = (0..scene.bodies.len()).map(BodyId);
    if ids.clone().all(|id| section_of(scene, id).is_none()) {
        return;
    }
    let whole = std::mem::take(&mut scene.instances);
    for id in ids {
        let (first, instances) = (scene.instances.len(), &whole[scene[id].instances.clone()]);
        if let Some(section) = section_of(scene, id) {
            cut_body(scene, id, instances, &section);
            if scene.instances.len() == first && !instances.is_empty() {
                let name = &scene[id].name;
                scene.warnings.push(format!(
                    "the section removes all of {name:?}; move the plane, or turn it around"
                ));
            }
        } else {
            scene.instances.extend_from_slice(instances);
        }
        scene.bodies[id.0].instances = first..scene.instances.len();
    }
    share_covers(scene);
    choose_hatching(&mut scene.bodies);
    scene.warnings.dedup();
}

fn plane(section: &Section) -> Plane {
    Plane::new(section.point, section.normal)
}

fn coincide(a: &Plane, b: &Plane) -> bool {
    a.normal.abs_diff_eq(b.normal, 1e-12) && (a.offset - b.offset).abs() <= 1e-12 * a.offset.abs()
}

/// A cut mesh keeps the world's axes, around a point near it that `f32` can resolve.
fn space_around(bounds: &Bounds) -> DAffine3 {
    DAffine3::from_translation(bounds.center())
}

/// Where one plane has cut one body's meshes.
#[derive(Default)]
struct Cuts {
    /// The contours of solids, each list with the space that it is in.
    closed: Vec<(Vec<Contour>, DAffine3)>,
    /// The others, in the space around the whole body, where they can meet.
    unclosed: Vec<Contour>,
}

/// Adds what is left of a body's `instances` to the scene, and gives the body its caps.
fn cut_body(scene: &mut Scene, id: BodyId, instances: &[Instance], sections: &[Section]) {
    let (planes, bounds) = (Vec::from_iter(sections.iter().map(plane)), scene[id].bounds);
    let mut cuts = Vec::from_iter(planes.iter().map(|_| Cuts::default()));
    scene
        .instances
        .extend(instances.iter().filter_map(|it| cut_instance(it, &planes, &bounds, &mut cuts)));

    let mut caps = Vec::new();
    for (index, Cuts { mut closed, unclosed }) in cuts.into_iter().enumerate() {
        let local_plane = planes[index].pulled_back(&space_around(&bounds));
        let (loops, open) =
            stitch(&unclosed, &local_plane, (WIDEST_CRACK * bounds.diagonal()) as f32);
        closed.push((join_cavities(loops, &local_plane), space_around(&bounds)));
        for id in open {
            let name = &scene.labels[id as usize - 1].name;
            let warning = format!(
                "{name:?} is not a closed solid, so its section is capped only where the cut forms closed loops; \
                 mend its holes"
            );
            if !scene.warnings.contains(&warning) {
                scene.warnings.push(warning);
            }
        }
        for (contours, space) in closed {
            caps.extend(contours.into_iter().filter_map(|it| cap(scene, id, index, it, space)));
        }
    }
    if caps.len() >= MANY_CAPS {
        find_those_apart(scene, id, &mut caps);
    }
    (scene.bodies[id.0].caps, scene.bodies[id.0].seams) = (caps, Default::default());
}

/// A cap of a body stands apart if its box comes near no box but its own.
fn find_those_apart(scene: &Scene, id: BodyId, caps: &mut [Cap]) {
    // A shadow map finds a cap by its depth, within its scissor, and caps that share passes have one large scissor. Another
    // body's cap in that plane would be shaded with them, which is wrong if that body casts no shadow.
    let is_spared = |other: &BodyId| *other != id && !scene[*other].casts_shadow();
    let spared = (0..scene.bodies.len()).map(BodyId).filter(is_spared);
    let spared = Vec::from_iter(spared.flat_map(|other| &scene[other].object.section).map(plane));

    let (tree, margin) = (
        BoxTree::new(caps.iter().map(|cap| cap.fan.bounds)),
        OVERLAP * scene[id].bounds.diagonal(),
    );
    for cap in caps.iter_mut().filter(|cap| !spared.iter().any(|it| coincide(it, &cap.plane))) {
        let around = cap.fan.bounds.grown(margin);
        cap.stands_apart = !tree.has_several(|other| !other.intersection(&around).is_empty());
    }
}

/// What is left of an instance. Each plane's contours go to its entry of `cuts`. `body` holds all the body's instances.
fn cut_instance(
    instance: &Instance,
    planes: &[Plane],
    body: &Bounds,
    cuts: &mut [Cuts],
) -> Option<Instance> {
    let heights: Vec<_> = planes.iter().map(|plane| instance.heights(plane)).collect();
    let is_whole = instance.is_uncut || heights.iter().any(|&(_, high)| high <= 0.0);
    let is_crossed = |&(low, high): &(f64, f64)| low < 0.0 && high > 0.0;
    if instance.is_uncut || !heights.iter().any(is_crossed) {
        return is_whole.then(|| instance.clone());
    }
    let is_solid = instance.mesh.solids().closed;
    let world_from_local = space_around(if is_solid { &instance.bounds } else { body });
    let local_planes: Vec<_> =
        planes.iter().map(|plane| plane.pulled_back(&world_from_local)).collect();
    let mut knife = Knife::new(
        &instance.mesh,
        &(world_from_local.inverse() * instance.world_from_mesh),
        &local_planes,
    );
    // Even a mesh that stays whole has its contours found, since those of its neighbours may need them to close.
    for (index, plane) in
        local_planes.iter().enumerate().filter(|(index, _)| is_crossed(&heights[*index]))
    {
        let contours = knife.contours(index, instance.id).into_iter();
        let (whole, mut others): (Vec<_>, Vec<_>) =
            contours.partition(|it| is_solid && !it.cancels_itself(plane));
        cuts[index].closed.push((join_cavities(whole, plane), world_from_local));
        let shift = (world_from_local.translation - body.center()).as_vec3();
        others
            .iter_mut()
            .flat_map(|it| it.segments.as_flattened_mut())
            .for_each(|end| *end += shift);
        cuts[index].unclosed.extend(others);
    }
    if is_whole {
        return Some(instance.clone());
    }
    let rest = knife.rest();
    let has_rest = !rest.primitives.iter().all(PrimitiveData::is_empty);
    has_rest.then(|| {
        Instance::new(instance.body, instance.id, Arc::new(Mesh::new(&rest)), world_from_local)
    })
}

/// The cap of a contour in a body's plane with this index. `None` if the other planes leave nothing of it.
fn cap(
    scene: &Scene,
    id: BodyId,
    index: usize,
    mut contour: Contour,
    world_from_local: DAffine3,
) -> Option<Cap> {
    let (body, sections) = (&scene[id], &scene[id].object.section);
    let (section, own, overlap) =
        (&sections[index], plane(&sections[index]), OVERLAP * body.bounds.diagonal());
    let in_local = |section: &Section| plane(section).pulled_back(&world_from_local);
    for (_, other) in sections.iter().map(in_local).enumerate().filter(|(other, _)| *other != index)
    {
        contour.clip(own.normal, &Plane { offset: other.offset + overlap, ..other });
    }
    // The edge that two caps share belongs to the first of them.
    let lies_on = |other: Plane, ends: [Vec3; 2]| {
        other.normal.cross(own.normal).length() > 1e-6
            && ends.iter().all(|end| other.height(end.as_dvec3()) < -overlap / 2.0)
    };
    let is_shared = |ends: &&[Vec3; 2]| {
        sections[index + 1..].iter().any(|other| lies_on(in_local(other), **ends))
    };
    let in_world =
        |ends: &[Vec3; 2]| ends.map(|end| world_from_local.transform_point3(end.as_dvec3()));
    let is_a_sliver = |other: &Section| {
        contour
            .segments
            .iter()
            .flatten()
            .all(|end| in_local(other).height(end.as_dvec3()) < overlap)
    };
    if contour.segments.is_empty()
        || sections.iter().any(|other| !coincide(&plane(other), &own) && is_a_sliver(other))
    {
        return None;
    }
    Some(Cap {
        fan: Instance::new(id, contour.id, Arc::new(fan(&contour, own.normal)), world_from_local),
        cover: cover(id, contour.id, &own, &body.bounds),
        plane: own,
        color: section.cap.map(|cap| cap.linear()).or(body.color).unwrap_or(contour.color),
        piece: contour.piece,
        stands_apart: false,
        hatching: section.cap.is_none().then_some(Hatching::FIRST),
        rim: contour.segments.iter().map(in_world).collect(),
        shared_edges: contour.segments.iter().filter(is_shared).map(in_world).collect(),
    })
}

fn fan(contour: &Contour, normal: DVec3) -> Mesh {
    let triangles = (0..contour.segments.len() as u32).map(|i| [0, 2 * i, 2 * i + 1]).collect();
    let positions = contour.segments.as_flattened().to_vec();
    Mesh::new(&MeshData {
        normals: vec![normal.as_vec3(); positions.len()],
        positions,
        primitives: vec![PrimitiveData { triangles, ..PrimitiveData::default() }],
        ..MeshData::default()
    })
}

/// Gives all the caps in one plane the same cover, so that where they overlap they cannot z-fight.
fn share_covers(scene: &mut Scene) {
    let mut shared: Vec<(Plane, Bounds)> = Vec::new();
    let find = |shared: &[(Plane, Bounds)], cap: &Cap| {
        shared.iter().position(|(plane, _)| coincide(plane, &cap.plane))
    };
    for body in &scene.bodies {
        for cap in &body.caps {
            match find(&shared, cap) {
                Some(index) => shared[index].1 = Bounds::from_iter([shared[index].1, body.bounds]),
                None => shared.push((cap.plane, body.bounds)),
            }
        }
    }
    for cap in scene.bodies.iter_mut().flat_map(|body| &mut body.caps) {
        let (plane, bounds) = &shared[find(&shared, cap).expect("its plane was added above")];
        cap.cover = cover(cap.cover.body, cap.cover.id, plane, bounds);
    }
}

/// A square in the plane, large enough for whatever lies within `bounds`.
fn cover(body: BodyId, id: u32, plane: &Plane, bounds: &Bounds) -> Instance {
    static SQUARE: LazyLock<Arc<Mesh>> = LazyLock::new(|| Arc::new(Mesh::new(&Shape::Quad.mesh())));
    let center = bounds.center() - plane.normal * plane.height(bounds.center());
    let across = plane.normal.any_orthonormal_vector();
    let [x, y, z] =
        [across, plane.normal, across.cross(plane.normal)].map(|it| it * 1.002 * bounds.diagonal());
    Instance::new(body, id, SQUARE.clone(), DAffine3::from_cols(x, y, z, center))
}
