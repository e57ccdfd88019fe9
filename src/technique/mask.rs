//! A stencil mask: draw the key into one bit, then draw where that bit is set, or where it is not.
//!
//! The mask is a set of pixels and has no depth, so it does not change what casts shadows.

use crate::geometry::Rect;
use crate::plan::{Draws, Pass, Step};
use crate::view::View;

/// The object whose pixels make a mask.
pub struct Key {
    pub name: String,
    pub draws: Draws,
    /// The pixels that it may cover.
    pub rect: Rect,
    /// True keeps what lies inside its pixels, and false what lies outside.
    pub inside: bool,
}

/// Runs `content` inside or outside the pixels that the key covers. With no key it runs everywhere.
pub fn masked(
    view: &View,
    key: Option<Key>,
    content: impl FnOnce(&View) -> Vec<Step>,
) -> Vec<Step> {
    let Some(key) = key else { return content(view) };
    let (bit, key_view) = (view.frame.bits.mask, view.within(key.rect));
    let content = match key.inside {
        true => content(&key_view.where_stencil(bit, bit)),
        false => content(&view.where_stencil(bit, 0)),
    };
    if content.is_empty() {
        return content;
    }
    let purpose = "Sets the mask bit wherever the key covers, whatever hides it.";
    let draw_key = Pass {
        stencil: view.stencil_test.setting(bit),
        ..key_view.helper("key", purpose, key.draws)
    };
    vec![Step::group(
        &key.name,
        [vec![draw_key.into()], content, vec![key_view.wipe(bit)]].concat(),
    )]
}
