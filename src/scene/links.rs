//! Ties each object to those that it names, and refuses the techniques that it cannot have.

use super::fault::{Fault, require};
use super::names::Names;
use super::{BodyId, Decal, Instance, Keyed, Mask, Object, Scene};
use crate::geometry::{Plane, SOLID_ALPHA};

impl Scene {
    pub(super) fn link(&mut self, id: BodyId, object: &Object, names: &Names) -> Result<(), Fault> {
        let flat_keys = [
            ("mirror", object.mirror.is_some()),
            ("portal", object.portal.is_some()),
            ("receives_shadow", object.receives_shadow.is_some()),
        ];
        for (key, is_asked) in flat_keys {
            if is_asked {
                let plane = self.plane_of(id).ok_or_else(|| {
                    let way_out = match key {
"receives_shadow" => "lay a quad on it, or give the light a `shadow_map` or a `volume_shadow`",
_ => "lay a quad on it",
                    };
                    Fault::new(key, format!("is not flat, which `{key}` needs; {way_out}"))
                })?;
                require!(
                    self.has_opaque(id),
                    key,
                    "is translucent, but `{key}` needs an opaque surface"
                );
                self.bodies[id.0].plane = Some(plane);
            }
        }
        if let Some(mask @ (Mask::Inside(name) | Mask::Outside(name))) = &object.mask {
            let key = names.find(name, "mask", "is masked by")?;
            require!(key != id, "mask", "is masked by itself; name another object");
            self.bodies[id.0].mask = Some(Keyed { key, inside: matches!(mask, Mask::Inside(_)) });
        }
        if let Some(portal) = &object.portal {
            self.link_portal(id, names.find(&portal.to, "portal", "is a portal to")?)?;
        }
        object.decal.as_ref().map_or(Ok(()), |decal| self.link_decal(id, decal, names))
    }

    fn link_portal(&mut self, id: BodyId, exit: BodyId) -> Result<(), Fault> {
        self.bodies[exit.0].plane = self.plane_of(exit);
        for (end, subject) in [
            (id, "is a portal, but".to_owned()),
            (exit, format!("leads to {:?}, which", self[exit].name)),
        ] {
            let own_y = self[end].object.world_from_scaled().matrix3.inverse().row(1).normalize();
            require!(
                self[end].plane.is_some_and(|plane| plane.normal.dot(own_y) > 0.9999),
                "portal",
                "{subject} is not a flat object that faces its own +y; use a quad, and turn it with `rotation`"
            );
        }
        self.bodies[id.0].exit = Some(exit);
        Ok(())
    }

    fn link_decal(&mut self, id: BodyId, decal: &Decal, names: &Names) -> Result<(), Fault> {
        let (base, on) = (names.find(&decal.on, "decal", "is a decal on")?, &decal.on);
        require!(base != id, "decal", "is a decal on itself; name the object that it lies on");
        require!(
            self[base].object.decal.is_none(),
            "decal",
            "is a decal on the decal {on:?}; put both on one base, and give this a higher `layer`"
        );
        require!(
            self.has_opaque(base),
            "decal",
            "is a decal on {on:?}, which has no opaque surface to take it"
        );
        if self[base].plane.is_none() {
            self.bodies[base.0].plane = self.plane_of(base);
        }
        let flush = self.is_flush(id, base);
        let apart = |plane: Plane| {
            let heights = self.instances_of(base).iter().map(|instance| instance.heights(&plane));
            heights.map(|(low, high)| low.max(-high)).all(|gap| gap > self[id].tolerance())
        };
        let name = &self[id].name;
        if decal.project && self[id].bounds.intersection(&self[base].bounds).is_empty() {
            self.warnings.push(format!(
                "no part of {on:?} lies in the box of decal {name:?}, so it will not show"
            ));
        } else if !decal.project && !flush && self.plane_of(id).is_some_and(apart) {
            self.warnings.push(format!(
                "decal {name:?} does not touch {on:?}, so it will not show; a decal needs no lift, and on a curved \
                 base it needs to be a box with `project = true`"
            ));
        }
        self.bodies[id.0].flush = flush;
        self.bodies[base.0].decals.push(id);
        Ok(())
    }

    /// Whether a decal lies in the plane of its base.
    pub(super) fn is_flush(&self, decal: BodyId, base: BodyId) -> bool {
        self[base].plane.is_some_and(|plane| self.lies_in(decal, &plane))
    }

    fn has_opaque(&self, body: BodyId) -> bool {
        self.instances_of(body)
            .iter()
            .any(|instance| self[body].has_solid(SOLID_ALPHA, &instance.mesh))
    }

    /// The plane of a flat body. Its front is that of the largest triangle.
    pub(super) fn plane_of(&self, body: BodyId) -> Option<Plane> {
        let triangles = self.instances_of(body).iter().flat_map(|instance| {
            instance.mesh.triangles.iter().map(|triangle| {
                let [a, b, c] = triangle
                    .map(|v| instance.world_from_mesh.transform_point3(instance.mesh.point(v)));
                (a, (b - a).cross(c - a))
            })
        });
        let (point, normal) =
            triangles.max_by(|a, b| a.1.length_squared().total_cmp(&b.1.length_squared()))?;
        Some(Plane::new(point, normal.try_normalize()?)).filter(|plane| self.lies_in(body, plane))
    }

    fn lies_in(&self, body: BodyId, plane: &Plane) -> bool {
        let tolerance = self[body].tolerance();
        self.instances_of(body)
            .iter()
            .flat_map(Instance::points)
            .all(|point| plane.height(point).abs() <= tolerance)
    }
}
