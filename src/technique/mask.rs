//! A stencil mask: draw the key into one bit, then draw where that bit is set, or where it is not.
//!
//! The mask is a set of pixels and has no depth, so it does not change what casts shadows.

use crate::geometry::Rect;
use crate::plan::{Draws, Pass};
use crate::view::View;

/// Runs `content` inside or outside the pixels that `key` covers, all of which lie in `key_rect`.
pub fn masked(
    view: &View,
    key: Draws,
    key_rect: Rect,
    inside: bool,
    content: impl FnOnce(&View) -> Vec<Pass>,
) -> Vec<Pass> {
    let (bit, key_view) = (view.stage.bits.mask, view.within(key_rect));
    let open = Pass {
        stencil: view.guard.setting(bit),
        ..Pass::helper(
            "key",
            "Sets the mask bit wherever the key covers, whatever hides it.",
            &key_view,
            key,
        )
    };
    let content = match inside {
        true => content(&key_view.guarded(view.guard.and(bit, bit))),
        false => content(&view.guarded(view.guard.and(bit, 0))),
    };
    if content.is_empty() {
        return content;
    }
    [vec![open], content, vec![key_view.wipe(bit)]].concat()
}
