//! How the techniques share the stencil buffer.

/// How the eight stencil bits are shared. With two mirror bounces:
///
/// ```text
///   7 6     5      4     3 2 1 0
///  level   mask   mark   counter
/// ```
///
/// The level lasts as long as a reflection. The rest is scratch: a technique finds it zero and
/// leaves it zero, so no object needs a value of its own. A scene without mirrors has no level,
/// and counts with two more bits.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    /// How many reflections deep a pixel is.
    pub level: u8,
    /// Set where a mask's key covers the pixel.
    pub mask: u8,
    /// Set where the object in hand is.
    pub mark: u8,
    /// Counts crossings, and wraps.
    pub counter: u8,
}

impl Bits {
    /// For a frame whose reflections may be this many levels deep.
    pub fn for_levels(deepest_level: u32) -> Self {
        let scratch = u8::MAX >> (u32::BITS - deepest_level.leading_zeros());
        let mask = scratch ^ scratch >> 1;
        Self { level: !scratch, mask, mark: mask >> 1, counter: scratch >> 2 }
    }

    /// All but the level.
    pub fn scratch(self) -> u8 {
        !self.level
    }

    /// What the level bits hold at this level.
    pub fn of_level(self, level: u32) -> u8 {
        (level << self.level.trailing_zeros()) as u8
    }
}
