//! From instances to draw calls: their materials, their order, and which of them share one.

use std::sync::Arc;

use glam::{DVec4, Vec4};
use rustc_hash::FxHashMap;

use super::Seen;
use crate::geometry::{Plane, Primitive, VISIBLE_ALPHA};
use crate::options::Mechanism;
use crate::plan::{Blend, Draws, Elements, InstanceData, MaterialFlags, MeshDraw};
use crate::scene::{Instance, Solidity};

/// Which of a mesh's fragments to draw.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opacity {
    Opaque,
    Translucent,
    Any,
}

impl Opacity {
    pub fn includes(self, translucent: bool) -> bool {
        self == Self::Any || translucent == (self == Self::Translucent)
    }
}

/// How far instancing may disturb the order of the instances.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    /// Only neighbours share a draw.
    Exact,
    /// Instances share a draw within tiers that double in size, so the first stay roughly first.
    Rough,
}

impl Seen<'_> {
    /// Draws for the depth test to sort out: near ones first, so that it rejects the most fragments
    /// before they are shaded, and as few draws as instancing allows.
    pub(super) fn front_to_back(&self, instances: &[&Instance], opacity: Opacity) -> Draws {
        if !self.options.uses(Mechanism::Sorting) || !self.options.uses(Mechanism::DepthTest) {
            return self.in_order(instances, opacity);
        }
        // Without culling, what it would have dropped goes last. The rest then keep their tiers, and
        // so the winner of a tie in depth does not depend on culling.
        let frustum = (!self.options.uses(Mechanism::Culling)).then(|| self.view.frustum(1.0));
        let mut sorted = instances.to_vec();
        sorted.sort_by_cached_key(|instance| {
            let outside =
                frustum.as_ref().is_some_and(|frustum| !frustum.touches(&instance.bounds));
            // The bits of a float that is not negative sort as its value does.
            (outside, (self.distance(instance) as f32).to_bits())
        });
        let hide_back = |it: &Instance, primitive: &Primitive| self.back_is_unseen(it, primitive);
        self.instanced(&sorted, opacity, Order::Rough, hide_back)
    }

    /// Draws that keep the order given.
    pub fn in_order(&self, instances: &[&Instance], opacity: Opacity) -> Draws {
        let hide_back = |it: &Instance, primitive: &Primitive| self.back_is_unseen(it, primitive);
        self.instanced(instances, opacity, Order::Exact, hide_back)
    }

    /// The opaque triangles that stop the rays from a light. Both sides of a surface do, whatever
    /// its material says, but of a solid the lit side is enough.
    pub(super) fn casters(&self, instances: &[&Instance], light: DVec4) -> Draws {
        self.instanced(instances, Opacity::Opaque, Order::Rough, |it, _| {
            self.is_solid_to(it, light)
        })
    }

    /// The faces whose edges can be seen. An edge shows from both sides, even if its material has only one.
    pub(super) fn barycentric(&self, instances: &[&Instance]) -> Draws {
        let hide_back = |it: &Instance, primitive: &Primitive| {
            self.back_is_unseen(it, primitive) && self.is_solid_to(it, self.view.eye())
        };
        let draws = self.instanced(instances, Opacity::Opaque, Order::Rough, hide_back);
        let twin = |draw: &MeshDraw| MeshDraw {
            mesh: draw.mesh.barycentric().clone(),
            material: MaterialFlags::default(),
            ..draw.clone()
        };
        Draws::Meshes(draws.meshes().iter().map(twin).collect())
    }

    /// Whether every ray from a point (w = 1) or a direction (w = 0) meets the instance's front
    /// before its back.
    pub(super) fn is_solid_to(&self, instance: &Instance, source: DVec4) -> bool {
        let outside = source.w == 0.0 || instance.bounds.distance_to(source.truncate()) > 0.0;
        outside && self.is_solid(instance)
    }

    /// Whether the instance is closed, faces outward, and cannot be seen into.
    fn is_solid(&self, instance: &Instance) -> bool {
        let (body, mesh) = (&self.scene[instance.body], &instance.mesh);
        !mesh.triangles.is_empty()
            && mesh.primitives.iter().all(|it| body.solidity(it) == Solidity::Solid)
            && mesh.solids().outward
    }

    /// From the eye to the instance's middle.
    pub(super) fn distance(&self, instance: &Instance) -> f64 {
        let center = self.view.eye_from_world.transform_point3(instance.bounds.center());
        if self.is_perspective() { center.length() } else { (-center.z).max(0.0) }
    }

    /// Back faces can be culled if the material says so, or if they belong to a solid that neither
    /// the near plane nor a mirror's plane cuts open.
    fn back_is_unseen(&self, instance: &Instance, primitive: &Primitive) -> bool {
        let (frame, bounds) = (self.view.frame, &instance.bounds);
        let is_whole = || match self.view.clip {
            Some(mirror) => instance.heights(&mirror).0 >= 0.0,
            None => {
                let (eye, near) = (frame.world_from_eye.translation, frame.projection.mapping.near);
                let least_depth = Plane::new(eye, -frame.world_from_eye.z_axis).heights(bounds).0;
                // A solid beside the eye may cross the near plane, but only outside the image.
                least_depth > near || bounds.distance_to(eye) > frame.projection.near_corner
            }
        };
        !primitive.material.double_sided || (is_whole() && self.is_solid(instance))
    }

    /// Gathers the instances that share a mesh and a material into instanced draws.
    fn instanced(
        &self,
        instances: &[&Instance],
        opacity: Opacity,
        order: Order,
        hide_back: impl Fn(&Instance, &Primitive) -> bool,
    ) -> Draws {
        let mut draws: Vec<(MeshDraw, Vec<InstanceData>)> = Vec::new();
        let mut draw_of_key = FxHashMap::default();
        for (rank, instance) in instances.iter().enumerate() {
            let tier = if order == Order::Rough { (rank / 16 + 1).ilog2() } else { 0 };
            let placed = self.instance_data(instance);
            for (index, primitive) in instance.mesh.primitives.iter().enumerate() {
                let (material, data) = self.material(instance, primitive, opacity, placed);
                if !opacity.includes(material.translucent) {
                    continue;
                }
                let MaterialFlags { vertex_colors, lit, translucent, cutout, .. } = material;
                let textures = [&material.texture, &material.emission_texture]
                    .map(|it| it.as_ref().map(Arc::as_ptr));
                for elements in surfaces_of(primitive) {
                    let are_points = matches!(elements, Elements::Points(_));
                    let hide_back = !are_points && hide_back(instance, primitive);
                    let flags = [are_points, vertex_colors, lit, translucent, cutout, hide_back];
                    let key = (tier, instance.mesh.id(), index, textures, flags);
                    let draw = draw_of_key.entry(key).or_insert(draws.len());
                    let is_new = *draw == draws.len();
                    let would_reorder = order == Order::Exact && *draw + 1 < draws.len();
                    if is_new || would_reorder {
                        *draw = draws.len();
                        let (mesh, material) = (instance.mesh.clone(), material.clone());
                        let instances = Arc::default();
                        draws.push((
                            MeshDraw { mesh, elements, material, hide_back, instances },
                            Vec::new(),
                        ));
                    }
                    draws[*draw].1.push(data);
                }
            }
        }
        let finish = |(draw, data): (_, Vec<_>)| MeshDraw { instances: data.into(), ..draw };
        Draws::Meshes(draws.into_iter().map(finish).collect())
    }

    /// The instance's matrices and id. It is white.
    pub fn instance_data(&self, instance: &Instance) -> InstanceData {
        let eye_from_mesh = self.view.eye_from_world * instance.world_from_mesh;
        InstanceData { id: instance.id, ..InstanceData::new(&eye_from_mesh) }
    }

    /// A primitive's material, with what its object puts in its place. It goes partly into the
    /// pipeline, as flags, and partly into the data of the instance. If it has both solid and
    /// translucent fragments, those that `opacity` does not ask for are cut out.
    pub fn material(
        &self,
        instance: &Instance,
        primitive: &Primitive,
        opacity: Opacity,
        placed: InstanceData,
    ) -> (MaterialFlags, InstanceData) {
        let (body, mesh, material) =
            (&self.scene[instance.body], &instance.mesh, &primitive.material);
        let keeps_own_colors = body.color.is_none();
        // A wholly clear fragment shows nothing, and must not be outlined.
        let solid = self.solid_alpha;
        let (translucent, kept_alpha) = match (body.solidity_from(solid, primitive), opacity) {
            (Solidity::Solid, _) => (false, None),
            (Solidity::Cutout(cutoff), _) => (false, Some([cutoff, f32::MAX])),
            (Solidity::Mixed, Opacity::Opaque) => (false, Some([solid, f32::MAX])),
            (Solidity::Mixed, Opacity::Translucent) => (true, Some([VISIBLE_ALPHA, solid])),
            (Solidity::Mixed | Solidity::Translucent, _) => (true, None),
        };
        let own_texture = material.texture.as_ref().filter(|_| keeps_own_colors);
        let texture = body.texture.as_ref().or(own_texture);
        let emission = if keeps_own_colors { material.emission.extend(0.0) } else { Vec4::ZERO };
        let emission_texture = material.emission_texture.as_ref().filter(|_| keeps_own_colors);
        let lightmap = body.object.decal.as_ref().is_some_and(|decal| decal.blend != Blend::Over);
        let flags = MaterialFlags {
            texture: if mesh.uvs.is_empty() { None } else { texture.cloned() },
            emission_texture: if mesh.uvs.is_empty() { None } else { emission_texture.cloned() },
            vertex_colors: keeps_own_colors && !mesh.colors.is_empty(),
            lit: !(body.object.unlit || material.unlit || lightmap),
            translucent,
            cutout: kept_alpha.is_some(),
            cap: false,
            hatched: false,
        };
        // A texture on a built-in shape shows its own colours, and not the default grey times them.
        let textured_shape = body.texture.is_some() && body.object.shape.is_some();
        let color = body.color.unwrap_or(if textured_shape { Vec4::ONE } else { material.color });
        (
            flags,
            InstanceData { color, emission, kept_alpha: kept_alpha.unwrap_or_default(), ..placed },
        )
    }
}

/// A primitive's triangles and its points, if it has any.
fn surfaces_of(primitive: &Primitive) -> impl Iterator<Item = Elements> {
    let Primitive { triangles, points, .. } = primitive;
    let triangles = (!triangles.is_empty()).then(|| Elements::Triangles(triangles.clone()));
    triangles.into_iter().chain((!points.is_empty()).then(|| Elements::Points(points.clone())))
}

/// Some elements of one instance, with both their sides.
pub fn single(
    instance: &Instance,
    elements: Elements,
    (material, data): (MaterialFlags, InstanceData),
) -> MeshDraw {
    let mesh = instance.mesh.clone();
    MeshDraw { mesh, elements, material, hide_back: false, instances: [data].into() }
}
