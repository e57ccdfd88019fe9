//! The projection matrix, from eye space to Vulkan's clip space.

use glam::{DMat4, DVec2, DVec3};

use crate::geometry::Size;
use crate::plan::{DepthMapping, Transform};

/// A camera's lens, and the range of its depth buffer.
pub struct Projection {
    pub size: Size,
    /// Takes a point to (column * w, row * w, distance, w).
    pub pixel_from_eye: DMat4,
    /// How wide a pixel is where w is 1.
    pub pixel_size: f32,
    pub mapping: DepthMapping,
    /// How far from the eye the farthest corner of the near plane is. Nothing farther away can be
    /// clipped by that plane where it shows. It is infinite for an orthographic camera.
    pub near_corner: f64,
}

/// Changes to the plain projection, which some techniques need for one pass.
#[derive(Clone, Copy)]
pub struct Warp {
    /// Applied first, in eye space.
    pub flattening: DMat4,
    /// Moves depth back by this share of the distance, and no pixel sideways.
    pub setback: f64,
    /// Gives everything one depth, so that the near and far planes clip nothing.
    pub depthless: bool,
}

impl Warp {
    pub const NONE: Self = Self { flattening: DMat4::IDENTITY, setback: 0.0, depthless: false };
}

impl Projection {
    /// The point of eye space that shows at a place in the image, at this distance along the view axis.
    pub fn unproject(&self, pixel: DVec2, distance: f64) -> DVec3 {
        let on_axis = self.pixel_from_eye * (DVec3::NEG_Z * distance).extend(1.0);
        let focal = DVec2::new(self.pixel_from_eye.x_axis.x, self.pixel_from_eye.y_axis.y);
        ((pixel * on_axis.w - DVec2::new(on_axis.x, on_axis.y)) / focal).extend(-distance)
    }

    /// Builds the matrix row by row. Vulkan's clip space has y downward, as the image has, and keeps
    /// x and y from -w to w, and z from 0 to w.
    pub fn transform(&self, warp: &Warp) -> Transform {
        let pixel = self.pixel_from_eye * warp.flattening;
        // `one` is the row that gives a point's own w, which only flattening moves away from 1.
        let (distance, w, one) = (pixel.row(2), pixel.row(3), warp.flattening.row(3));
        let [x, y] = [0, 1].map(|axis| pixel.row(axis) * 2.0 / self.size.extent()[axis] - w);
        let c = self.mapping.of_projection().coefficients();
        let z = if warp.depthless {
            w / 2.0
        } else if self.mapping.perspective {
            w * c.x + one * c.y / (1.0 + warp.setback)
        } else {
            (distance + one * warp.setback * self.mapping.far) * c.x + one * c.y
        };
        let clip_from_eye = DMat4::from_cols(x, y, z, w).transpose().as_mat4();
        Transform { clip_from_eye, pixel_size: self.pixel_size }
    }
}
