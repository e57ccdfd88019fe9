//! From instances to the draws of one view.

use std::sync::Arc;

use glam::{DMat4, DVec3, DVec4, Vec4, Vec4Swizzles};
use rustc_hash::FxHashMap;

use super::View;
use crate::geometry::{Edge, Plane};
use crate::model::Alpha;
use crate::options::Mechanism;
use crate::plan::{Draws, Elements, Look, MeshDraw, Placement, Segment};
use crate::scene::{Cap, Instance, Surface};

/// Which of a mesh's primitives to draw.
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

impl View<'_> {
    /// Opaque draws for the depth test to sort out: near ones first, so that it rejects the most,
    /// and as few as instancing allows.
    pub fn front_to_back(&self, instances: &[&Instance], opacity: Opacity) -> Draws {
        if !self.stage.uses(Mechanism::Sorting) || !self.stage.uses(Mechanism::DepthTest) {
            return self.in_order(instances, opacity);
        }
        // What culling would have dropped goes last, so that it cannot change the order of the rest.
        let frustum = (!self.stage.uses(Mechanism::Culling)).then(|| self.frustum(1.0));
        let mut sorted = instances.to_vec();
        sorted.sort_by_cached_key(|instance| {
            let outside =
                frustum.as_ref().is_some_and(|frustum| !frustum.touches(&instance.bounds));
            (outside, (self.distance(instance) as f32).to_bits())
        });
        self.batches(&sorted, opacity, true, |instance| self.only_fronts_show(instance))
    }

    /// Draws that keep the order given.
    pub fn in_order(&self, instances: &[&Instance], opacity: Opacity) -> Draws {
        self.batches(instances, opacity, false, |instance| self.only_fronts_show(instance))
    }

    /// The opaque triangles that stop the rays from a light. Both sides of a surface do, whatever
    /// its material says, but of a solid the lit side is enough.
    pub fn casters(&self, instances: &[&Instance], light: DVec4) -> Draws {
        let (solid, open): (Vec<_>, Vec<_>) =
            instances.iter().partition(|it| self.is_solid_to(it, light));
        let draws =
            [(solid, true), (open, false)].into_iter().flat_map(|(instances, hide_back)| {
                let draws = self.batches(&instances, Opacity::Opaque, true, |_| false);
                draws
                    .meshes()
                    .iter()
                    .map(|draw| MeshDraw { hide_back, ..draw.clone() })
                    .collect::<Vec<_>>()
            });
        Draws::Meshes(draws.collect())
    }

    /// Whether every ray from a point or direction meets the instance's front before its back.
    pub fn is_solid_to(&self, instance: &Instance, source: DVec4) -> bool {
        let (body, mesh) = (&self.stage.scene[instance.body], &instance.mesh);
        (source.w == 0.0 || instance.bounds.distance_to(source.truncate()) > 0.0)
            && mesh.primitives.iter().all(|primitive| body.alpha(primitive) == Alpha::Opaque)
            && mesh.solids().outward
    }

    /// True only if `other` can neither hide any of an instance nor tie with it: the instance and the
    /// eye lie outside one side of its box. A solid may rest on that side.
    pub fn stays_behind(&self, other: &Instance, instance: &Instance) -> bool {
        let (bounds, mesh_from_world, eye) =
            (other.mesh.bounds(), other.world_from_mesh.inverse(), self.eye());
        let sides = DVec3::AXES
            .into_iter()
            .flat_map(|axis| [Plane::new(bounds.max, axis), Plane::new(bounds.min, -axis)]);
        sides.map(|side| side.pulled_back(&mesh_from_world)).filter(|side| self.faces(side)).any(
            |side| {
                let lowest = instance.heights(&side).0;
                lowest > 0.0 || (lowest == 0.0 && self.is_solid_to(instance, eye))
            },
        )
    }

    /// From the eye to the instance's middle.
    pub fn distance(&self, instance: &Instance) -> f64 {
        let center = self.eye_from_world.transform_point3(instance.bounds.center());
        if self.stage.viewpoint.perspective { center.length() } else { (-center.z).max(0.0) }
    }

    /// True of a solid that neither the near plane nor a mirror's plane cuts open.
    fn only_fronts_show(&self, instance: &Instance) -> bool {
        let (viewpoint, near) = (&self.stage.viewpoint, self.stage.mapping.near);
        let whole = match self.clip {
            Some(plane) => instance.heights(&plane).0 >= 0.0,
            None => {
                let pose = viewpoint.world_from_eye;
                let around =
                    instance.bounds.distance_to(pose.translation) * viewpoint.corner_cosine();
                Plane::new(pose.translation, -pose.z_axis).heights(&instance.bounds).0 > near
                    || (viewpoint.perspective && around > near)
            }
        };
        whole && self.is_solid_to(instance, DVec4::ZERO)
    }

    /// Gathers like instances into one draw: all of them if `reorder`, else only neighbours.
    fn batches(
        &self,
        instances: &[&Instance],
        opacity: Opacity,
        reorder: bool,
        fronts_only: impl Fn(&Instance) -> bool,
    ) -> Draws {
        let mut batches: Vec<(MeshDraw, Vec<Placement>)> = Vec::new();
        let mut batch_of = FxHashMap::default();
        for (rank, instance) in instances.iter().enumerate() {
            // Instancing jumbles the order, so it keeps within tiers that double in size.
            let tier = if reorder { (rank / 16 + 1).ilog2() } else { 0 };
            let (body, mesh) = (&self.stage.scene[instance.body], &instance.mesh);
            let placement = self.placement(instance);
            for (index, primitive) in mesh.primitives.iter().enumerate() {
                let Surface { look, color, cutoff } = match self.veil(body) {
                    Some(veil) => veil.over(self.stage.scene.background.linear()),
                    None => body.surface(mesh, primitive),
                };
                if primitive.triangles.is_empty() || !opacity.includes(look.translucent) {
                    continue;
                }
                let hide_back = !primitive.material.double_sided || fronts_only(instance);
                let flags =
                    [look.vertex_colors, look.lit, look.translucent, look.cutout, hide_back];
                let key =
                    (tier, Arc::as_ptr(mesh), index, look.texture.as_ref().map(Arc::as_ptr), flags);
                let batch = batch_of.entry(key).or_insert(batches.len());
                if *batch == batches.len() || !(reorder || *batch + 1 == batches.len()) {
                    *batch = batches.len();
                    let elements = Elements::Triangles(primitive.triangles.clone());
                    batches.push((
                        MeshDraw {
                            mesh: mesh.clone(),
                            elements,
                            look,
                            hide_back,
                            placements: Arc::default(),
                        },
                        Vec::new(),
                    ));
                }
                batches[*batch].1.push(Placement { color, cutoff, ..placement });
            }
        }
        Draws::Meshes(
            batches
                .into_iter()
                .map(|(draw, placements)| MeshDraw { placements: placements.into(), ..draw })
                .collect(),
        )
    }

    fn placement(&self, instance: &Instance) -> Placement {
        Placement {
            id: instance.id,
            ..Placement::new(&(self.eye_from_world * instance.world_from_mesh))
        }
    }

    /// Some elements of one instance, in one colour.
    pub fn single(
        &self,
        instance: &Instance,
        elements: Elements,
        look: Look,
        color: Vec4,
    ) -> MeshDraw {
        let placements = [Placement { color, ..self.placement(instance) }].into();
        MeshDraw { mesh: instance.mesh.clone(), elements, look, hide_back: false, placements }
    }

    /// A cap's fan and its cover.
    pub fn cap(&self, cap: &Cap) -> [Draws; 2] {
        let body = &self.stage.scene[cap.fan.body];
        let lit = !body.object.unlit && !body.is_blank();
        let look = Look {
            lit,
            translucent: cap.color.w < 1.0,
            hatched: cap.slant.is_some(),
            ..Look::default()
        };
        // On a drawing, a part's own colour is only a wash under the hatching.
        let washed = body.is_blank() && look.hatched;
        let color =
            if washed { cap.color.lerp(Vec4::ONE.with_w(cap.color.w), 0.55) } else { cap.color };
        [&cap.fan, &cap.cover].map(|instance| {
            let all = Elements::Triangles(0..instance.mesh.triangles.len());
            let draw = self.single(instance, all, look.clone(), color);
            let placements =
                [Placement { slant: cap.slant.unwrap_or(0.0), ..draw.placements[0] }].into();
            Draws::Meshes(vec![MeshDraw { placements, ..draw }])
        })
    }

    /// The edges that `wanted` picks, given whether each is a silhouette, as lines `width` pixels wide.
    pub fn edges(
        &self,
        instances: &[&Instance],
        width: f32,
        wanted: impl Fn(&Edge, bool) -> bool,
    ) -> Vec<Segment> {
        let of_instance = |instance: &&Instance| {
            let edges = instance.mesh.edges();
            let facing = edges.facing(instance.to_mesh(self.eye()));
            let chosen = edges.list.iter().filter(|edge| wanted(edge, edge.is_silhouette(&facing)));
            self.segments(instance, width, chosen.map(|edge| edge.ends))
        };
        let join = |mut all: Vec<_>, more| {
            all.extend(more);
            all
        };
        instances.iter().map(of_instance).reduce(join).unwrap_or_default()
    }

    /// Lines between an instance's vertices, clipped to the view and projected.
    pub fn segments(
        &self,
        instance: &Instance,
        width: f32,
        lines: impl Iterator<Item = [u32; 2]>,
    ) -> Vec<Segment> {
        let (mut frustum, distance) =
            (self.frustum(f64::from(width)), self.pixel_from_world().row(2));
        let ends = [
            distance - DVec4::W * self.stage.mapping.near,
            DVec4::W * self.stage.mapping.far - distance,
        ];
        frustum.0.extend(ends.map(Plane::from_equation));
        let mut frustum = frustum.pulled_back(&instance.world_from_mesh);
        frustum.0.retain(|plane| plane.heights(instance.mesh.bounds()).0 < 0.0);
        let pixel_from_mesh = self.pixel_from_world() * DMat4::from(instance.world_from_mesh);
        let project = |point: DVec3| {
            let p = pixel_from_mesh * point.extend(1.0);
            let pixel = p.xy() / p.w;
            Vec4::new(pixel.x as f32, pixel.y as f32, p.z as f32, p.w as f32)
        };
        let mut segments = Vec::with_capacity(lines.size_hint().0);
        for [from, to] in lines {
            let Some([a, b]) = frustum.clip([instance.mesh.point(from), instance.mesh.point(to)])
            else {
                continue;
            };
            let (a, b) = (project(a), project(b));
            // A line that is seen end-on has no direction to be widened across.
            if (a.x - b.x).abs() + (a.y - b.y).abs() > 1e-3 {
                segments.push([a, b]);
            }
        }
        segments
    }
}
