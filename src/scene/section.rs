//! Cuts the bodies that have a `section`, and makes the geometry of their caps.

use std::sync::{Arc, LazyLock};

use glam::{DAffine3, DVec3};

use super::{BodyId, Cap, Instance, Scene, Section, Shape};
use crate::geometry::topology::{WIDEST_CRACK, stitch};
use crate::geometry::{Bounds, Contour, Mesh, MeshData, Plane, PrimitiveData, cut, join_cavities};

/// Cuts the `chosen` bodies, whose instances must be whole.
pub fn cut_bodies(scene: &mut Scene, chosen: impl Fn(BodyId) -> bool) {
    let section_of = |scene: &Scene, id| scene[id].object.section.filter(|_| chosen(id));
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

/// Where the plane has cut one body's meshes.
#[derive(Default)]
struct Cuts {
    /// The contours of solids, each list with the space that it is in.
    closed: Vec<(Vec<Contour>, DAffine3)>,
    /// The others, in the space around the whole body, where they can meet.
    unclosed: Vec<Contour>,
}

impl Cuts {
    /// Cuts an instance that the plane crosses, and returns what is left of it.
    fn add(&mut self, instance: &Instance, plane: &Plane, body: &Bounds) -> Option<Instance> {
        let is_solid = instance.mesh.solids().closed;
        let world_from_local = space_around(if is_solid { &instance.bounds } else { body });
        let local_from_mesh = world_from_local.inverse() * instance.world_from_mesh;
        let local_plane = plane.pulled_back(&world_from_local);
        let (rest, contours) = cut(&instance.mesh, &local_from_mesh, &local_plane, instance.id);
        let (whole, mut others): (Vec<_>, Vec<_>) =
            contours.into_iter().partition(|it| is_solid && !it.cancels_itself(&local_plane));
        self.closed.push((join_cavities(whole, &local_plane), world_from_local));
        let shift = (world_from_local.translation - body.center()).as_vec3();
        others
            .iter_mut()
            .flat_map(|it| it.segments.as_flattened_mut())
            .for_each(|end| *end += shift);
        self.unclosed.extend(others);
        let has_rest = !rest.primitives.iter().all(PrimitiveData::is_empty);
        let mesh = has_rest.then(|| Arc::new(Mesh::new(&rest)))?;
        Some(Instance::new(instance.body, instance.id, mesh, world_from_local))
    }
}

/// Adds what is left of a body's `instances` to the scene, and gives the body its caps.
fn cut_body(scene: &mut Scene, id: BodyId, instances: &[Instance], section: &Section) {
    let (plane, bounds, mut cuts) = (plane(section), scene[id].bounds, Cuts::default());
    for instance in instances {
        scene.instances.extend(match instance.heights(&plane) {
            (_, high) if high <= 0.0 => Some(instance.clone()),
            (low, _) if low >= 0.0 => None,
            _ => cuts.add(instance, &plane, &bounds),
        });
    }
    let Cuts { mut closed, unclosed } = cuts;
    let local_plane = plane.pulled_back(&space_around(&bounds));
    let (loops, open) = stitch(&unclosed, &local_plane, (WIDEST_CRACK * bounds.diagonal()) as f32);
    closed.push((join_cavities(loops, &local_plane), space_around(&bounds)));
    for id in open {
        let name = &scene.labels[id as usize - 1].name;
        scene.warnings.push(format!(
            "{name:?} is not a closed solid, so its section is capped only where the cut forms closed loops; \
             mend its holes"
        ));
    }

    let body = &mut scene.bodies[id.0];
    (body.caps, body.seams) = Default::default();
    for (contours, world_from_local) in closed {
        for contour in contours {
            let slant = if body.caps.len().is_multiple_of(2) { 1.0 } else { -1.0 };
            body.caps.push(Cap {
                fan: Instance::new(
                    id,
                    contour.id,
                    Arc::new(fan(&contour, plane.normal)),
                    world_from_local,
                ),
                cover: cover(id, contour.id, &plane, &bounds),
                plane,
                color: section.cap.map(|cap| cap.linear()).or(body.color).unwrap_or(contour.color),
                slant: section.cap.is_none().then_some(slant),
            });
        }
    }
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
