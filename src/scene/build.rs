//! From a description to a scene: load the assets, place their meshes, and resolve the names.

use std::path::Path;
use std::sync::Arc;

use super::assets::{Loaded, ModelAsset};
use super::fault::{Fault, require};
use super::hints::hints;
use super::names::Names;
use super::parts::fates;
use super::shortfalls::shortfalls;
use super::{Assets, Body, BodyId, Description, Label, Numbering, Object, Scene};
use super::{check, section};
use crate::error::Error;
use crate::geometry::Bounds;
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
            let resolved = pass.resolve(&mut scene, &names);
            scene
                .passes
                .push(resolved.map_err(|fault| fault.within(&format!("pass.{index}"), &subject))?);
        }
        scene.bounds = scene.bodies.iter().map(|body| body.bounds).collect();
        section::cut_bodies(&mut scene, |_| true);
        scene.check_camera(&scene.camera).map_err(|fault| fault.within("camera", "the camera"))?;
        scene.warnings.extend(hints(&scene));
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
            fates: fates(object, || labels(&name, model, Numbering::Meshes))?,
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
            exit: None,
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
