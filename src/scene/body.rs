//! The objects of a scene once it is built: bodies, the instances of their meshes, and their caps.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DMat4, DVec3, DVec4, Vec4};

use super::assets::ModelAsset;
use super::fault::{Fault, require};
use super::hatching::Hatching;
use super::parts::Fate;
use super::{LineStyle, Object, is_sane};
use crate::geometry::topology::Seam;
use crate::geometry::{Bounds, Mesh, Plane, Texture, largest_scale};

/// An object's place in its scene's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BodyId(pub usize);

/// An object with its names resolved and its meshes placed.
#[derive(Clone, Debug)]
pub struct Body {
    pub name: String,
    pub object: Arc<Object>,
    pub(super) model: Arc<ModelAsset>,
    /// One id for all of it, or one for each of its model's nodes.
    pub ids: Range<u32>,
    /// For each of its model's nodes. It is empty if the object names no part.
    pub(super) fates: Arc<[Fate]>,
    /// `object.color`, in linear light.
    pub color: Option<Vec4>,
    /// `object.texture`, unless it could not be read.
    pub texture: Option<Arc<Texture>>,
    /// A range of the scene's instances.
    pub instances: Range<usize>,
    /// Before any section.
    pub bounds: Bounds,
    /// Known if a technique needs it and the body is flat.
    pub plane: Option<Plane>,
    pub mask: Option<Keyed>,
    /// Where it leads, if it is a portal.
    pub exit: Option<BodyId>,
    /// The decals on it, invisible ones too, from the lowest layer up.
    pub decals: Vec<BodyId>,
    /// It is a decal in the plane of a flat base.
    pub flush: bool,
    pub caps: Vec<Cap>,
    /// For each instance, where another goes on from its borders. They are found on first use.
    pub(super) seams: Arc<OnceLock<Vec<Vec<Seam>>>>,
}

/// A resolved mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Keyed {
    pub key: BodyId,
    pub inside: bool,
}

/// One placed mesh. Its transform never mirrors.
#[derive(Clone, Debug)]
pub struct Instance {
    pub body: BodyId,
    pub id: u32,
    pub mesh: Arc<Mesh>,
    pub world_from_mesh: DAffine3,
    /// In world space. It holds the discs of its points too.
    pub bounds: Bounds,
    /// Its object's `section` leaves it whole.
    pub is_uncut: bool,
}

/// The face that a section leaves on one solid.
#[derive(Clone, Debug)]
pub struct Cap {
    /// A triangle from one point to each segment of the cut's rim.
    pub fan: Instance,
    /// A quad over every cut in this plane. Overlapping caps share it, so they cannot z-fight.
    pub cover: Instance,
    pub plane: Plane,
    pub color: Vec4,
    /// Which connected piece of its mesh it closes.
    pub piece: u32,
    /// It is one of its body's many caps, and touches none of the others. Such caps can share their passes.
    pub stands_apart: bool,
    pub hatching: Option<Hatching>,
    /// The segments around it, in world space.
    pub rim: Arc<[[DVec3; 2]]>,
    /// Those of them at which it meets the cap of a later plane. No edge of the mesh lies there.
    pub shared_edges: Arc<[[DVec3; 2]]>,
}

impl Instance {
    pub fn new(body: BodyId, id: u32, mesh: Arc<Mesh>, world_from_mesh: DAffine3) -> Self {
        let disc = f64::from(mesh.largest_radius) * largest_scale(&world_from_mesh);
        Self {
            body,
            id,
            bounds: mesh.bounds().transformed(&world_from_mesh).grown(disc),
            mesh,
            world_from_mesh,
            is_uncut: false,
        }
    }

    /// Its vertices, in world space.
    pub fn points(&self) -> impl Iterator<Item = DVec3> {
        self.mesh
            .positions
            .iter()
            .map(|point| self.world_from_mesh.transform_point3(point.as_dvec3()))
    }

    /// A point (w = 1) or a direction (w = 0) of world space, in the mesh's space.
    pub fn to_mesh(&self, vector: DVec4) -> DVec4 {
        DMat4::from(self.world_from_mesh.inverse()) * vector
    }

    pub fn exact_bounds(&self) -> Bounds {
        let m = self.world_from_mesh.matrix3;
        let keeps_axes = [m.x_axis, m.y_axis, m.z_axis]
            .iter()
            .all(|axis| axis.abs().element_sum() == axis.abs().max_element());
        if keeps_axes {
            self.mesh.bounds().transformed(&self.world_from_mesh)
        } else {
            Bounds::around(self.points())
        }
    }

    /// The heights of its lowest and highest corners. One that lies in the plane has 0 for both.
    pub fn heights(&self, plane: &Plane) -> (f64, f64) {
        let (low, high) = plane.pulled_back(&self.world_from_mesh).heights(self.mesh.bounds());
        let snap =
            |height: f64| if height.abs() < 1e-6 * self.bounds.diagonal() { 0.0 } else { height };
        (snap(low), snap(high))
    }
}

impl Body {
    /// Appends its model's meshes to a scene's `instances`, whole, where its object stands.
    pub(super) fn place(&mut self, id: BodyId, instances: &mut Vec<Instance>) -> Result<(), Fault> {
        let (first, world_from_model) = (instances.len(), self.object.world_from_model());
        let fates = self.fates.iter().copied().chain(std::iter::repeat(Fate::Cut));
        for ((node, node_id), fate) in
            self.model.nodes.iter().zip(self.ids.clone().cycle()).zip(fates)
        {
            let (mesh, world_from_mesh) = self.model.place(node, &world_from_model);
            if !mesh.bounds().is_empty() && fate != Fate::Hidden {
                instances.push(Instance {
                    is_uncut: fate == Fate::Uncut,
                    ..Instance::new(id, node_id, mesh, world_from_mesh)
                });
            }
        }
        let boxes = instances[first..].iter().map(|instance| instance.bounds);
        require!(
            boxes.clone().all(|bounds| is_sane(bounds.min) && is_sane(bounds.max)),
            "",
            "reaches past 1e15 units from the origin; scale it down"
        );
        (self.instances, self.bounds) = (first..instances.len(), boxes.collect());
        Ok(())
    }

    /// Whether it is drawn in its own right, unlike a decal or an invisible key.
    pub fn is_surface(&self) -> bool {
        self.object.visible && self.object.decal.is_none()
    }

    /// Whether it is a decal that a box projects.
    pub fn is_projected(&self) -> bool {
        self.object.decal.as_ref().is_some_and(|decal| decal.project)
    }

    /// Whether it shows another view of the scene: it is a mirror or a portal.
    pub fn is_opening(&self) -> bool {
        self.object.mirror.is_some() || self.exit.is_some()
    }

    /// The axes of a flat body that faces its own +y, with no scale or shear even if its pose has some.
    pub fn rigid_pose(&self) -> Option<DAffine3> {
        let (pose, front) = (self.object.world_from_scaled(), self.plane?.normal);
        let across = pose.x_axis.reject_from_normalized(front).try_normalize()?;
        Some(DAffine3::from_cols(across, front, across.cross(front), pose.translation))
    }

    /// A body with a translucent colour casts none, even from a solid cap.
    pub fn casts_shadow(&self) -> bool {
        let is_solid = self.is_blank() || self.color.is_none_or(|it| it.w == 1.0);
        self.is_surface() && self.object.casts_shadow && is_solid
    }

    /// Whether its `lines` show creases and silhouettes, and not every edge.
    pub fn is_drawing(&self) -> bool {
        self.object.lines.is_some_and(|lines| lines.style != LineStyle::Wireframe)
    }

    /// Whether it is drawn into depth alone.
    pub fn is_blank(&self) -> bool {
        self.object.depth_only || self.object.lines.is_some_and(|lines| lines.style.is_blank())
    }

    /// How far apart two surfaces may be and still coincide on this body.
    pub fn tolerance(&self) -> f64 {
        2e-4 * self.bounds.diagonal()
    }
}
