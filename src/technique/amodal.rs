//! An amodal mask: the pixels where an object would show if nothing hid it. The object is drawn with no
//! depth test, and sets a stencil bit of its own. The write mask keeps each bit apart from the others, so one
//! stencil buffer holds the masks of eight objects, however they overlap.

use crate::plan::{Color, Depth, Pass, Role, Step};
use crate::view::restyled;

/// Sets `bit` wherever `surfaces` cover.
pub fn amodal(surfaces: &[Step], bit: u8) -> Vec<Step> {
    restyled(surfaces, |surface| Pass {
        role: Role::Helper,
        depth: Depth::OFF,
        stencil: surface.stencil.setting(bit),
        color: Color::OFF,
        ..surface.renamed("amodal", "Sets the object's own stencil bit, whatever hides it.")
    })
}
