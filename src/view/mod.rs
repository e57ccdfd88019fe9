//! A view is a camera with its clip plane, winding, scissor and stencil level: the real camera,
//! or its image in a mirror. Passes start from a view, so a technique works in either.

mod bits;
mod draws;
mod fit;
mod footprint;
mod framing;
mod frustum;
mod veil;
mod viewpoint;

use std::sync::Arc;

use ash::vk::{self, StencilOp};
use glam::{DAffine3, DMat4, DVec3, DVec4, Vec4};

pub use bits::Bits;
pub use draws::Opacity;
pub use fit::depth_range;
pub use footprint::Footprint;
#[cfg(feature = "window")]
pub use framing::framed_bounds;
pub use frustum::{Frustum, project};
pub use viewpoint::{Viewpoint, Warp};

use crate::geometry::{Plane, Rect};
use crate::options::Mechanism;
use crate::plan::{
    Clear, Color, Cull, Depth, DepthMapping, Draws, Lighting, Pass, Role, Stencil, Transform,
};
use crate::scene::{Body, Instance, Scene};

/// What all the views of a frame share.
pub struct Stage<'a> {
    pub scene: &'a Scene,
    pub viewpoint: Viewpoint,
    pub mapping: DepthMapping,
    pub bits: Bits,
    pub without: &'a [Mechanism],
    /// The device is a CPU, so it pays to spare it triangles by work on the host.
    pub slow_triangles: bool,
    /// A shader that writes `gl_FragCoord.z` is known to store the very depth that the rasterizer would.
    pub repeats_depth: bool,
}

impl Stage<'_> {
    pub fn uses(&self, mechanism: Mechanism) -> bool {
        !self.without.contains(&mechanism)
    }

    /// Whoever switches a mechanism off wants to see the textbook's passes fail, and no short cut.
    pub fn is_studied(&self) -> bool {
        self.without.iter().any(|&it| it != Mechanism::Culling)
    }

    /// The scene's lights, or else the camera's.
    pub fn shadow_lights(&self) -> Vec<DVec4> {
        let own = self.scene.lights.iter().filter(|light| light.volume_shadow.is_none());
        match self.scene.lights.is_empty() {
            true => vec![DMat4::from(self.viewpoint.world_from_eye) * self.eye()],
            false => own.map(|light| light.homogeneous()).collect(),
        }
    }

    /// In eye space: the eye's position, or for an orthographic camera the way to it.
    fn eye(&self) -> DVec4 {
        if self.viewpoint.perspective { DVec4::W } else { DVec4::Z }
    }

    fn lighting(&self, eye_from_world: &DAffine3) -> Arc<Lighting> {
        let world = |eye_direction: DVec3| {
            (self.viewpoint.world_from_eye.matrix3 * eye_direction.normalize()).extend(0.0)
        };
        let lights: Vec<_> = match &self.scene.lights[..] {
            // A light exactly at the camera shows little shape, so this one sits over its shoulder.
            [] => vec![
                (world(DVec3::new(-0.45, 0.6, 0.7)), 0.72),
                (world(DVec3::new(0.8, -0.1, 0.5)), 0.2),
            ],
            own => own
                .iter()
                .map(|light| (light.homogeneous(), 0.8 / (own.len() as f32).sqrt()))
                .collect(),
        };
        let to_eye = |(light, share): (DVec4, f32)| {
            ((DMat4::from(*eye_from_world) * light).as_vec4(), share)
        };
        let up = eye_from_world.transform_vector3(self.viewpoint.up).as_vec3();
        Arc::new(Lighting { lights: lights.into_iter().map(to_eye).collect(), up })
    }
}

#[derive(Clone)]
pub struct View<'a> {
    pub stage: &'a Stage<'a>,
    /// It includes every reflection so far.
    pub eye_from_world: DAffine3,
    /// The last mirror's plane, in world space. Only what is in front of it is drawn.
    pub clip: Option<Plane>,
    pub scissor: Rect,
    /// How many reflections deep it is.
    pub level: u32,
    /// The stencil test that keeps a pass to this view's pixels.
    pub guard: Stencil,
    /// The start of its passes' names.
    path: String,
    lighting: Arc<Lighting>,
    veil: Vec4,
}

impl<'a> View<'a> {
    /// The real camera's view.
    pub fn new(stage: &'a Stage<'a>) -> Self {
        let eye_from_world = stage.viewpoint.world_from_eye.inverse();
        Self {
            stage,
            eye_from_world,
            clip: None,
            scissor: stage.viewpoint.size.rect(),
            level: 0,
            guard: Stencil::OFF,
            path: String::new(),
            lighting: stage.lighting(&eye_from_world),
            veil: Vec4::ZERO,
        }
    }

    /// The plane and the reflectance of a body, if this view sees a reflection in it.
    pub fn mirror(&self, body: &Body) -> Option<(Plane, f32)> {
        let (reflectance, plane) = (body.object.mirror?, body.plane?);
        let scene = self.stage.scene;
        let composed = body.is_surface() && scene.passes.is_empty();
        (composed && self.level < scene.mirror_bounces && self.faces(&plane))
            .then_some((plane, reflectance))
    }

    /// The view in a mirror, one stencil level deeper.
    pub fn reflected(&self, plane: &Plane) -> Self {
        let (eye_from_world, level, bits) =
            (self.eye_from_world * plane.reflection(), self.level + 1, self.stage.bits);
        Self {
            eye_from_world,
            clip: Some(*plane),
            level,
            guard: Stencil::OFF.and(bits.level, bits.of_level(level)),
            lighting: self.stage.lighting(&eye_from_world),
            ..self.clone()
        }
    }

    /// The same view, with one more step in the names of its passes.
    pub fn named(&self, step: &str) -> Self {
        Self { path: format!("{}{step} / ", self.path), ..self.clone() }
    }

    /// The same view, scissored to `rect`.
    pub fn within(&self, rect: Rect) -> Self {
        // Without the stencil test, a scissor would hide most of what that test is for.
        let scissor = if self.stage.uses(Mechanism::StencilTest) {
            self.scissor.intersection(rect)
        } else {
            self.scissor
        };
        Self { scissor, ..self.clone() }
    }

    /// The same view, with another stencil test.
    pub fn guarded(&self, guard: Stencil) -> Self {
        Self { guard, ..self.clone() }
    }

    /// The part of the view where the mark bit is set.
    pub fn marked(&self) -> Self {
        let mark = self.stage.bits.mark;
        self.guarded(self.guard.and(mark, mark))
    }

    pub fn pixel_from_world(&self) -> DMat4 {
        self.stage.viewpoint.pixel_from_eye() * DMat4::from(self.eye_from_world)
    }

    /// In world space: the eye's position (w = 1), or the way to an orthographic eye (w = 0).
    pub fn eye(&self) -> DVec4 {
        DMat4::from(self.eye_from_world.inverse()) * self.stage.eye()
    }

    /// Whether the eye is in front of a plane.
    pub fn faces(&self, plane: &Plane) -> bool {
        plane.equation().dot(self.eye()) > 0.0
    }

    /// A plane of world space as an equation in eye space.
    pub fn plane_in_eye(&self, plane: &Plane) -> Plane {
        plane.pulled_back(&self.eye_from_world.inverse())
    }

    pub fn transform(&self, warp: &Warp) -> Transform {
        self.stage.viewpoint.transform(&self.stage.mapping, warp)
    }

    /// The projection that lays everything on a plane, as its shadow from a light.
    pub fn flattening(&self, plane: &Plane, light: DVec4) -> Warp {
        let flattening =
            self.plane_in_eye(plane).flattening(DMat4::from(self.eye_from_world) * light);
        Warp { flattening, ..Warp::NONE }
    }

    /// Each reflection turns every triangle over.
    pub fn front_face(&self, turned_over: bool) -> vk::FrontFace {
        match self.level.is_multiple_of(2) != turned_over {
            true => vk::FrontFace::COUNTER_CLOCKWISE,
            false => vk::FrontFace::CLOCKWISE,
        }
    }

    /// What it can see, in world space, up to `margin` pixels outside its scissor.
    pub fn frustum(&self, margin: f64) -> Frustum {
        let mut frustum = Frustum::new(&self.pixel_from_world(), self.scissor, margin);
        frustum.0.extend(self.clip);
        frustum
    }

    /// The instances that it may show, in the order given.
    pub fn cull<'i>(&self, instances: impl IntoIterator<Item = &'i Instance>) -> Vec<&'i Instance> {
        let (frustum, culling) = (self.frustum(1.0), self.stage.uses(Mechanism::Culling));
        // What lies in a mirror's plane is not in front of it. The clip plane cannot tell.
        let in_front =
            |instance: &Instance| self.clip.is_none_or(|plane| instance.heights(&plane).1 > 0.0);
        instances
            .into_iter()
            .filter(|it| (!culling || frustum.touches(&it.bounds)) && in_front(it))
            .collect()
    }

    /// The pixels of the image that these instances may cover.
    pub fn rect(&self, instances: &[&Instance]) -> Rect {
        self.rect_by(&self.pixel_from_world(), instances)
    }

    /// The same under another projection.
    pub fn rect_by(&self, pixel_from_world: &DMat4, instances: &[&Instance]) -> Rect {
        let rect = |it: &&Instance| {
            let pixel_from_mesh = pixel_from_world * DMat4::from(it.world_from_mesh);
            let boxes = it.mesh.boxes(instances.len() == 1).iter();
            boxes.map(|bounds| project(bounds, &pixel_from_mesh).0).collect::<Rect>()
        };
        instances.iter().map(rect).collect::<Rect>().intersection(self.stage.viewpoint.size.rect())
    }

    /// Whether no buffer rounds any point of these instances to the near plane's depth.
    pub fn are_past_near_plane(&self, instances: &[&Instance]) -> bool {
        let (mapping, pixel_from_world) = (&self.stage.mapping, self.pixel_from_world());
        let step = 0.5_f64.powi(mapping.bits.unwrap_or(16).min(16) as i32 - 1);
        instances.iter().all(|it| {
            let nearest =
                project(it.mesh.bounds(), &(pixel_from_world * DMat4::from(it.world_from_mesh))).1;
            nearest > mapping.near
                && (mapping.depth(nearest) - mapping.depth(mapping.near)).abs() > step
        })
    }

    /// What to copy in order to undo its passes: see [`Pass::strict_scissor`] for the margin.
    pub fn touched(&self) -> Rect {
        self.scissor.grown(1).intersection(self.stage.viewpoint.size.rect())
    }

    /// Sets scratch bits back to zero. A clear would ignore the write mask, so this draws.
    pub fn wipe(&self, bits: u8) -> Pass {
        Pass {
            stencil: Stencil::OFF.then(StencilOp::ZERO, bits),
            ..Pass::helper(
                "wipe",
                "Sets the scratch bits that were just used back to zero.",
                self,
                Draws::FAR,
            )
        }
    }
}

impl Pass {
    /// Draws opaque surfaces in a view. A technique changes only what is special to it.
    pub(crate) fn new(name: &str, purpose: &'static str, view: &View, draws: Draws) -> Self {
        Self {
            name: format!("{}{name}", view.path),
            purpose,
            role: Role::Surface,
            before: Vec::new(),
            clear: Clear::default(),
            transform: view.transform(&Warp::NONE),
            clip_plane: view
                .clip
                .filter(|_| matches!(draws, Draws::Meshes(_)))
                .map(|plane| view.plane_in_eye(&plane).equation().as_vec4()),
            lighting: view.lighting.clone(),
            scissor: view.scissor,
            strict_scissor: false,
            cull: Cull::Unseen,
            front_face: view.front_face(false),
            polygon_mode: vk::PolygonMode::FILL,
            depth_clamp: false,
            peel: false,
            depth: Depth::NEAREST,
            stencil: view.guard,
            stencil_back: None,
            color: Color::OWN,
            veil: view.veil,
            tally: None,
            draws,
        }
    }

    /// Touches neither colour nor depth, and draws both sides.
    pub(crate) fn helper(name: &str, purpose: &'static str, view: &View, draws: Draws) -> Self {
        Self {
            role: Role::Helper,
            depth: Depth::OFF,
            color: Color::OFF,
            cull: Cull::NONE,
            ..Self::new(name, purpose, view, draws)
        }
    }

    /// Paints, with no depth test.
    pub(crate) fn effect(
        name: &str,
        purpose: &'static str,
        view: &View,
        draws: Draws,
        color: Color,
    ) -> Self {
        Self { role: Role::Effect, color, ..Self::helper(name, purpose, view, draws) }
    }

    /// The same pass under another last step of its name, and for another purpose.
    pub(crate) fn retitled(&self, name: &str, purpose: &'static str) -> Self {
        let path = self.name.rfind(" / ").map_or("", |end| &self.name[..end + 3]);
        Self { name: format!("{path}{name}"), purpose, ..self.clone() }
    }
}

/// Changes the passes that draw surfaces, and keeps the mask and cap passes that prepare for them.
pub fn restyled(passes: &[Pass], style: impl Fn(&Pass) -> Pass) -> Vec<Pass> {
    passes
        .iter()
        .map(|pass| if pass.role == Role::Surface { style(pass) } else { pass.clone() })
        .collect()
}
