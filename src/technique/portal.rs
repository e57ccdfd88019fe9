//! A portal is a mirror with another matrix. The stencil opens, the scene is drawn from another view, and the
//! opening is sealed, just as in `mirror.rs`. A mirror's matrix reflects the scene in its plane. A portal's
//! carries the place in front of its exit to just behind its entrance.
//!
//! Light does not pass through: each side has the shadows and the shading of its own place.

use glam::{DAffine3, DVec3};

use crate::geometry::Plane;
use crate::view::View;

/// The two ends of a portal. Each is a pose with no scale, whose +y is its front.
#[derive(Clone, Copy)]
pub struct Portal {
    pub entrance: DAffine3,
    pub exit: DAffine3,
}

/// The view through a portal. `plane` is that of its entrance.
pub fn beyond<'a>(outer: &View<'a>, portal: &Portal, plane: &Plane) -> View<'a> {
    // What goes into the entrance's front comes out of the exit's front, so the two are half a turn apart.
    let half_turn = DAffine3::from_scale(DVec3::new(-1.0, -1.0, 1.0));
    let here_from_there = portal.entrance * half_turn * portal.exit.inverse();
    // What stands behind the exit would come between the eye and the entrance, so it is clipped.
    let before_exit = (-*plane).pulled_back(&here_from_there);
    outer.nested(&here_from_there, &before_exit)
}
