//! A scene as one frame has it: with the objects that its camera moves or hides.
//!
//! The meshes are shared with the scene at rest, so no file is read and nothing is uploaded again. Only a
//! body that moves through its own section has to be cut anew.

use std::borrow::Cow;
use std::sync::Arc;

use super::fault::Fault;
use super::{Body, BodyId, Camera, Rows, Scene, section};
use crate::error::Error;
use crate::geometry::Plane;

impl Scene {
    /// The scene with a camera's [`poses`](Camera::poses) written in, and the objects that it
    /// [hides](Camera::hide) invisible. A [`Renderer`](crate::Renderer) does this by itself for each frame.
    pub fn posed(&self, camera: &Camera) -> Result<Cow<'_, Self>, Error> {
        Ok(self.try_posed(camera).map_err(|fault| fault.within("camera", "the camera"))?)
    }

    /// Finds what is wrong with any of the cameras before the first of them is drawn.
    pub fn check_cameras(&self, cameras: &[Camera]) -> Result<(), Error> {
        for (index, camera) in cameras.iter().enumerate() {
            let subject = || format!("the camera of frame {index}");
            self.check_camera(camera).map_err(|fault| fault.within("", &subject()))?;
        }
        Ok(())
    }

    pub(super) fn check_camera(&self, camera: &Camera) -> Result<(), Fault> {
        camera.check()?;
        camera
            .poses
            .keys()
            .try_for_each(|name| self.names.find(name, "poses", "moves").map(drop))?;
        camera.hide.iter().try_for_each(|name| self.names.find(name, "hide", "hides").map(drop))
    }

    fn try_posed(&self, camera: &Camera) -> Result<Cow<'_, Self>, Fault> {
        if camera.poses.is_empty() && camera.hide.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        camera.check()?;
        let (mut scene, mut has_moved) = (self.clone(), vec![false; self.bodies.len()]);
        for name in &camera.hide {
            let id = self.names.find(name, "hide", "hides")?;
            Arc::make_mut(&mut scene.bodies[id.0].object).visible = false;
        }
        for (name, pose) in &camera.poses {
            let id = self.names.find(name, "poses", "moves")?;
            scene.bodies[id.0].set_pose(pose);
            has_moved[id.0] = true;
        }
        scene.place_again(|id| has_moved[id.0])?;
        Ok(Cow::Owned(scene))
    }

    /// Works out all that depends on where the bodies stand.
    fn place_again(&mut self, has_moved: impl Fn(BodyId) -> bool) -> Result<(), Fault> {
        let mut earlier = std::mem::take(&mut self.instances).into_iter();
        for (index, body) in self.bodies.iter_mut().enumerate() {
            let (first, own) = (self.instances.len(), earlier.by_ref().take(body.instances.len()));
            if has_moved(BodyId(index)) {
                own.for_each(drop);
                body.place(BodyId(index), &mut self.instances).map_err(|fault| {
                    Fault::new("poses", format!("moves {:?}, which then {fault}", body.name))
                })?;
            } else {
                self.instances.extend(own);
                body.instances = first..self.instances.len();
            }
        }
        for base in (0..self.bodies.len()).map(BodyId) {
            for decal in self[base].decals.clone() {
                if has_moved(base) || has_moved(decal) {
                    self.bodies[decal.0].flush = self.is_flush(decal, base);
                }
            }
        }
        self.bounds = self.bodies.iter().map(|body| body.bounds).collect();
        section::cut_bodies(self, has_moved);
        Ok(())
    }
}

impl Body {
    fn set_pose(&mut self, pose: &Rows) {
        let before = self.object.world_from_scaled();
        Arc::make_mut(&mut self.object).pose = Some(*pose);
        let before_from_after = before * self.object.world_from_scaled().inverse();
        // A flat body stays flat, so its vertices need not be looked at again.
        self.plane = self.plane.map(|plane| {
            let moved = plane.pulled_back(&before_from_after);
            Plane::from_equation(moved.equation() / moved.normal.length())
        });
        // Seams name the vertices of meshes, and a pose that mirrors takes other meshes.
        if before_from_after.matrix3.determinant() < 0.0 {
            self.seams = Arc::default();
        }
    }
}
