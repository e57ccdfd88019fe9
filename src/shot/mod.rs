//! A shot is all that decides one frame: a scene, a camera and the options. This module settles what
//! the camera leaves open: where it stands, and where its near and far planes lie.

mod depth_range;
mod framing;
mod viewpoint;

use std::borrow::Cow;

use glam::{DVec3, DVec4};

#[cfg(feature = "window")]
pub use framing::framed_bounds;
pub use viewpoint::Viewpoint;

use crate::error::{Result, ensure};
use crate::geometry::Size;
use crate::options::{Mechanism, Options};
use crate::plan::{DepthFormat, DepthMapping, ShadowMapSpec};
use crate::scene::{Body, Camera, Scene};
use crate::view::{Bits, FrameContext, Projection};
use depth_range::depth_range;

pub struct Shot<'a> {
    /// With the camera's poses written in.
    pub scene: Cow<'a, Scene>,
    pub camera: &'a Camera,
    pub options: &'a Options,
    /// The camera's, or else that of the options.
    pub size: Size,
}

impl<'a> Shot<'a> {
    pub fn new(scene: &'a Scene, camera: &'a Camera, options: &'a Options) -> Result<Self> {
        let (size, cutoff) = (camera.size.unwrap_or(options.size), options.alpha_cutoff);
        ensure!(size.pixels() > 0, BadInput, "an image of {size} has no pixels");
        ensure!(
            (0.0..=1.0).contains(&cutoff),
            BadInput,
            "`alpha_cutoff` must be from 0 to 1, and is {cutoff}"
        );
        Ok(Self { scene: scene.posed(camera)?, camera, options, size })
    }

    /// The options' depth format, or else the scene's. It may be `Auto`.
    pub fn depth_format(&self) -> DepthFormat {
        self.options.depth_format.unwrap_or(self.scene.depth.format)
    }

    /// What all the views of this frame share, on a device that snaps vertices to `subpixel` pixels, and
    /// has this format for a shadow map.
    pub fn context(&self, subpixel: f32, map_format: DepthFormat) -> Result<FrameContext> {
        let Self { ref scene, camera, options, size } = *self;
        let viewpoint = Viewpoint::new(camera, scene, size)?;
        let mode = options.depth_mode.unwrap_or(scene.depth_mode());
        let (near, far) = depth_range(scene, &viewpoint, mode);
        let (perspective, bits) = (viewpoint.perspective, scene.depth.bits);
        let has_mirrors = scene.bodies.iter().any(Body::is_opening);
        Ok(FrameContext {
            world_from_eye: viewpoint.world_from_eye,
            projection: Projection {
                size,
                pixel_from_eye: viewpoint.pixel_from_eye(),
                pixel_size: (1.0 / viewpoint.focal.min_element()) as f32,
                mapping: DepthMapping { mode, near, far, perspective, bits },
                near_corner: if perspective {
                    near / viewpoint.corner_cosine()
                } else {
                    f64::INFINITY
                },
            },
            bits: Bits::for_levels(if has_mirrors { scene.mirror_bounces } else { 0 }),
            shadow_map: ShadowMapSpec::for_frame(size, map_format),
            subpixel,
            background: scene.background.linear(),
            lights: lights(scene, &viewpoint),
            up: viewpoint.up,
            tight_scissors: options.uses(Mechanism::StencilTest),
        })
    }
}

/// The scene's lights with their shares, or else two that move with the camera.
fn lights(scene: &Scene, viewpoint: &Viewpoint) -> Vec<(DVec4, f32)> {
    if scene.lights.is_empty() {
        // A light exactly at the camera shows little shape, so the main one sits over its shoulder.
        let in_eye_space = [(DVec3::new(-0.45, 0.6, 0.7), 0.72), (DVec3::new(0.8, -0.1, 0.5), 0.2)];
        let to_world =
            |way: DVec3| (viewpoint.world_from_eye.matrix3 * way.normalize()).extend(0.0);
        return in_eye_space.map(|(way, share)| (to_world(way), share)).to_vec();
    }
    let share = 0.8 / (scene.lights.len() as f32).sqrt();
    scene.lights.iter().map(|light| (light.homogeneous(), share)).collect()
}
