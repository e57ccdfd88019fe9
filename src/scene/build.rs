//! From a description to a scene: load the assets, place their meshes, and resolve the names.

use std::path::Path;
use std::sync::Arc;

use super::assets::{Loaded, ModelAsset};
use super::fault::{Fault, require};
use super::names::Names;
use super::shortfalls::shortfalls;
use super::{
    Assets, Body, BodyId, Description, Instance, Keyed, Label, Mask, Numbering, Object, Scene,
};
use super::{check, section};
use crate::error::Error;
use crate::geometry::{Bounds, Plane, SOLID_ALPHA};
use crate::model::Node;

/// The most placed meshes in a scene.
const MAX_INSTANCES: usize = 4_000_000;

impl Scene {
    /// Builds a scene that a program describes. Its paths are relative to the current folder.
    pub fn new(description: Description) -> Result<Self, Error> {
        Self::with_assets(description, &mut Assets::default())
    }

    /// Like [`new`](Self::new), but what `assets` already holds is not read, prepared or uploaded
    /// again. Only the cut of a `section` is made anew.
    pub fn with_assets(description: Description, assets: &mut Assets) -> Result<Self, Error> {
        Ok(Self::build(description, Path::new(""), assets)?)
    }

    pub(super) fn build(
        description: Description,
        folder: &Path,
        assets: &mut Assets,
    ) -> Result<Self, Fault> {
        check::description(&description)?;
        let load = |(index, object)| {
            let unreadable = |error| Fault::new("model", format!("cannot be loaded: {error}"));
            assets
                .load(object, folder)
                .map_err(|error| check::of_object(unreadable(error), index, object))
        };
        let loaded =
            description.objects.iter().enumerate().map(load).collect::<Result<Vec<_>, _>>()?;
        Self::place(description, &loaded)
    }

    /// Puts each object's assets where the description says. It reads no file.
    fn place(description: Description, loaded: &[Loaded]) -> Result<Self, Fault> {
        let Description { background, mirror_bounces, ids, camera, depth, lights, objects, passes } =
            description;
        let mut scene = Self {
            background,
            mirror_bounces,
            camera,
            depth,
            lights,
            bodies: Vec::new(),
            instances: Vec::new(),
            passes: Vec::new(),
            labels: Arc::default(),
            names: Arc::new(Names::new(&objects)),
            bounds: Bounds::EMPTY,
            warnings: Vec::new(),
        };
        let names = scene.names.clone();
        for (index, object) in objects.iter().enumerate() {
            scene
                .add(object, &loaded[index], ids)
                .map_err(|fault| check::of_object(fault, index, object))?;
        }
        for (index, object) in objects.iter().enumerate() {
            scene
                .link(BodyId(index), object, &names)
                .map_err(|fault| check::of_object(fault, index, object))?;
        }
        for body in &mut scene.bodies {
            body.decals
                .sort_by_key(|decal| objects[decal.0].decal.as_ref().map(|decal| decal.layer));
        }
        for (index, pass) in passes.into_iter().enumerate() {
            let subject = format!("pass {:?}", pass.name);
            scene.warnings.extend(pass.hints().iter().map(|hint| format!("{subject}: {hint}")));
            let resolved = pass.resolve(&mut scene, &names);
            scene
                .passes
                .push(resolved.map_err(|fault| fault.within(&format!("pass.{index}"), &subject))?);
        }
        scene.bounds = scene.bodies.iter().map(|body| body.bounds).collect();
        section::cut_bodies(&mut scene, |_| true);
        scene.check_camera(&scene.camera).map_err(|fault| fault.within("camera", "the camera"))?;
        scene.warnings.extend(shortfalls(&scene));
        Ok(scene)
    }

    fn add(&mut self, object: &Object, loaded: &Loaded, ids: Numbering) -> Result<(), Fault> {
        let model = &loaded.model;
        require!(
            self.instances.len() + model.nodes.len() <= MAX_INSTANCES,
            "model",
            "takes the scene past the limit of {MAX_INSTANCES} placed meshes"
        );
        for warning in &model.warnings {
            if !self.warnings.contains(warning) {
                self.warnings.push(warning.clone());
            }
        }

        let id = BodyId(self.bodies.len());
        let name = object.name.clone().unwrap_or_else(|| format!("object {}", id.0 + 1));
        let first_id = self.labels.len() as u32 + 1;
        Arc::make_mut(&mut self.labels).extend(labels(&name, model, ids));
        let mut body = Body {
            name,
            object: Arc::new(object.clone()),
            model: model.clone(),
            ids: first_id..self.labels.len() as u32 + 1,
            color: object.color.map(|color| color.linear()),
            texture: loaded.texture.iter().flatten().next().cloned(),
            instances: 0..0,
            bounds: Bounds::EMPTY,
            plane: None,
            mask: None,
            decals: Vec::new(),
            flush: false,
            caps: Vec::new(),
            seams: Default::default(),
        };
        body.place(id, &mut self.instances)?;
        let instances = &self.instances[body.instances.clone()];
        require!(
            object.texture.is_none()
                || instances.iter().any(|instance| !instance.mesh.uvs.is_empty()),
            "texture",
            "has no texture coordinates, so it cannot take a `texture`"
        );
        if let Some(Err(error)) = &loaded.texture {
            self.warnings.push(format!("{error}; drawing without it"));
        }
        self.bodies.push(body);
        Ok(())
    }

    /// Ties an object to those that it names, and refuses techniques that it cannot have.
    fn link(&mut self, id: BodyId, object: &Object, names: &Names) -> Result<(), Fault> {
        for (key, asked) in [("mirror", object.mirror), ("receives_shadow", object.receives_shadow)]
        {
            if asked.is_some() {
                let plane = self.plane_of(id).ok_or_else(|| {
                    let way_out = match key {
                        "mirror" => "lay a quad on it",
                        _ => "lay a quad on it, or give the light a `volume_shadow`",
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
        let Some(decal) = &object.decal else { return Ok(()) };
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
        if !flush && self.plane_of(id).is_some_and(apart) {
            let name = &self[id].name;
            self.warnings.push(format!(
                "decal {name:?} does not touch {on:?}, so it will not show; a decal needs no lift"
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

/// What the ids of one object stand for.
fn labels(name: &str, model: &ModelAsset, ids: Numbering) -> Vec<Label> {
    if ids == Numbering::Objects {
        let triangles = model.nodes.iter().map(|node| model.triangles(node)).sum();
        return vec![Label { name: name.to_owned(), triangles }];
    }
    let label = |(node, number): (&Node, usize)| {
        let name = match node.name.as_str() {
            "" if model.nodes.len() == 1 => name.to_owned(),
            "" => format!("{name} {number}"),
            own => own.to_owned(),
        };
        Label { name, triangles: model.triangles(node) }
    };
    model.nodes.iter().zip(1..).map(label).collect()
}
