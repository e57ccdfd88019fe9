//! A view is a camera with its clip plane, winding, scissor and stencil level: the real camera, or
//! its image in a mirror or beyond a portal. Every pass starts from a view, so a technique works unchanged in all.

mod bits;
mod passes;
mod projection;

use std::sync::Arc;

use ash::vk;
use glam::{DAffine3, DMat4, DVec3, DVec4, Vec4};

pub use bits::Bits;
pub use passes::{restyled, surface_passes};
pub use projection::{Projection, Warp};

use crate::geometry::{Frustum, Plane, Rect};
use crate::plan::{Lighting, ShadowMapSpec, Stencil, Transform};

/// What all the views of a frame share.
pub struct FrameContext {
    /// The real camera's pose.
    pub world_from_eye: DAffine3,
    pub projection: Projection,
    pub bits: Bits,
    pub shadow_map: ShadowMapSpec,
    /// The fraction of a pixel to which the device snaps vertices. Depth biases must outweigh that.
    pub subpixel: f32,
    /// Linear, and not multiplied by its alpha.
    pub background: Vec4,
    /// In world space: a position with w = 1, or the way to the light with w = 0. Each has its share
    /// of the light.
    pub lights: Vec<(DVec4, f32)>,
    /// The way to the sky, in world space.
    pub up: DVec3,
    /// False leaves every scissor at the whole image. `--without stencil-test` needs that, because
    /// a tight scissor would hide most of what the missing test lets through.
    pub tight_scissors: bool,
}

#[derive(Clone)]
pub struct View<'a> {
    pub frame: &'a FrameContext,
    /// It includes every mirror and portal so far.
    pub eye_from_world: DAffine3,
    /// The plane of the last mirror, or of the last portal's exit, in world space. Only what is in front of it is drawn.
    pub clip: Option<Plane>,
    pub scissor: Rect,
    /// How many mirrors and portals deep it is.
    pub level: u32,
    /// Keeps a pass to this view's pixels.
    pub stencil_test: Stencil,
    lighting: Arc<Lighting>,
}

impl<'a> View<'a> {
    /// The real camera's view.
    pub fn new(frame: &'a FrameContext) -> Self {
        let eye_from_world = frame.world_from_eye.inverse();
        Self {
            frame,
            eye_from_world,
            clip: None,
            scissor: frame.projection.size.rect(),
            level: 0,
            stencil_test: Stencil::OFF,
            lighting: lighting(frame, &eye_from_world),
        }
    }

    /// The view in a mirror, one stencil level deeper.
    pub fn reflected(&self, plane: &Plane) -> Self {
        self.nested(&plane.reflection(), plane)
    }

    /// A view one stencil level deeper. It shows what lies in front of `clip`, moved by `here_from_there`.
    pub fn nested(&self, here_from_there: &DAffine3, clip: &Plane) -> Self {
        let eye_from_world = self.eye_from_world * here_from_there;
        let (level, bits) = (self.level + 1, self.frame.bits);
        Self {
            eye_from_world,
            clip: Some(*clip),
            level,
            stencil_test: Stencil::OFF.and(bits.level, bits.of_level(level)),
            lighting: lighting(self.frame, &eye_from_world),
            ..self.clone()
        }
    }

    /// The same view, scissored to `rect`.
    pub fn within(&self, rect: Rect) -> Self {
        let mut view = self.clone();
        if self.frame.tight_scissors {
            view.scissor = self.scissor.intersection(rect);
        }
        view
    }

    /// The part of the view where these stencil bits hold what they hold in `value`.
    pub fn where_stencil(&self, bits: u8, value: u8) -> Self {
        Self { stencil_test: self.stencil_test.and(bits, value), ..self.clone() }
    }

    /// The part of the view where the mark bit is set.
    pub fn marked(&self) -> Self {
        self.where_stencil(self.frame.bits.mark, u8::MAX)
    }

    /// Its scissor and one pixel more. A copy of this much undoes its passes, even on a driver whose
    /// scissor lets a few samples through under MSAA.
    pub fn scissor_with_margin(&self) -> Rect {
        self.scissor.grown(1).intersection(self.frame.projection.size.rect())
    }

    /// Takes a point to (column * w, row * w, distance, w).
    pub fn pixel_from_world(&self) -> DMat4 {
        self.frame.projection.pixel_from_eye * DMat4::from(self.eye_from_world)
    }

    /// In world space: the eye's position (w = 1), or the way to an orthographic eye (w = 0).
    pub fn eye(&self) -> DVec4 {
        let eye = if self.frame.projection.mapping.perspective { DVec4::W } else { DVec4::Z };
        DMat4::from(self.eye_from_world.inverse()) * eye
    }

    /// Whether the eye is in front of a plane.
    pub fn faces(&self, plane: &Plane) -> bool {
        plane.equation().dot(self.eye()) > 0.0
    }

    /// A plane of world space, as the equation that `gl_ClipDistance` evaluates in eye space.
    pub fn clip_plane(&self, plane: &Plane) -> Vec4 {
        self.plane_in_eye(plane).equation().as_vec4()
    }

    fn plane_in_eye(&self, plane: &Plane) -> Plane {
        plane.pulled_back(&self.eye_from_world.inverse())
    }

    pub fn transform(&self, warp: &Warp) -> Transform {
        self.frame.projection.transform(warp)
    }

    /// The change to the projection that lays everything on a plane, as its shadow from a light.
    pub fn flattening(&self, plane: &Plane, light: DVec4) -> Warp {
        let light_in_eye = DMat4::from(self.eye_from_world) * light;
        Warp { flattening: self.plane_in_eye(plane).flattening(light_in_eye), ..Warp::NONE }
    }

    /// Each reflection turns every triangle over, and so swaps the winding of its front.
    pub fn front_face(&self) -> vk::FrontFace {
        match self.eye_from_world.matrix3.determinant() > 0.0 {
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
}

/// Shaders light in eye space, so each view has the frame's lights in its own.
fn lighting(frame: &FrameContext, eye_from_world: &DAffine3) -> Arc<Lighting> {
    let matrix = DMat4::from(*eye_from_world);
    let lights = frame.lights.iter().map(|&(light, share)| ((matrix * light).as_vec4(), share));
    let up = eye_from_world.transform_vector3(frame.up).as_vec3();
    Arc::new(Lighting { lights: lights.collect(), up })
}
