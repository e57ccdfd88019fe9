//! The words by which scene files name the values of Vulkan's enums.

use ash::vk::{CompareOp, CullModeFlags, FrontFace, PolygonMode, StencilOp};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A Vulkan enum whose values scene files name in lower case.
pub trait Vocabulary: Copy + PartialEq + 'static {
    /// Each value with its name.
    const WORDS: &[(&str, Self)];
    /// What OpenGL, Direct3D, Metal, WebGPU and XNA call some of them: in lower case, without prefix or underscore.
    const OTHER_NAMES: &[(&str, Self)] = &[];
    /// The names that mean one value in OpenGL, and another in Direct3D and XNA.
    const FALSE_FRIENDS: &[(&str, [Self; 2])] = &[];

    /// Its name.
    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, value)| *value == self).map_or("", |(word, _)| word)
    }
}

impl Vocabulary for CompareOp {
    const WORDS: &[(&str, Self)] = &[
        ("never", Self::NEVER),
        ("less", Self::LESS),
        ("equal", Self::EQUAL),
        ("less_or_equal", Self::LESS_OR_EQUAL),
        ("greater", Self::GREATER),
        ("not_equal", Self::NOT_EQUAL),
        ("greater_or_equal", Self::GREATER_OR_EQUAL),
        ("always", Self::ALWAYS),
    ];
    const OTHER_NAMES: &[(&str, Self)] = &[
        ("lequal", Self::LESS_OR_EQUAL),
        ("lessequal", Self::LESS_OR_EQUAL),
        ("gequal", Self::GREATER_OR_EQUAL),
        ("greaterequal", Self::GREATER_OR_EQUAL),
        ("nequal", Self::NOT_EQUAL),
    ];
}

impl Vocabulary for StencilOp {
    const WORDS: &[(&str, Self)] = &[
        ("keep", Self::KEEP),
        ("zero", Self::ZERO),
        ("replace", Self::REPLACE),
        ("increment_and_clamp", Self::INCREMENT_AND_CLAMP),
        ("decrement_and_clamp", Self::DECREMENT_AND_CLAMP),
        ("invert", Self::INVERT),
        ("increment_and_wrap", Self::INCREMENT_AND_WRAP),
        ("decrement_and_wrap", Self::DECREMENT_AND_WRAP),
    ];
    const OTHER_NAMES: &[(&str, Self)] = &[
        ("incrsat", Self::INCREMENT_AND_CLAMP),
        ("incrementclamp", Self::INCREMENT_AND_CLAMP),
        ("incrementsaturation", Self::INCREMENT_AND_CLAMP),
        ("decrsat", Self::DECREMENT_AND_CLAMP),
        ("decrementclamp", Self::DECREMENT_AND_CLAMP),
        ("decrementsaturation", Self::DECREMENT_AND_CLAMP),
        ("incrwrap", Self::INCREMENT_AND_WRAP),
        ("incrementwrap", Self::INCREMENT_AND_WRAP),
        ("decrwrap", Self::DECREMENT_AND_WRAP),
        ("decrementwrap", Self::DECREMENT_AND_WRAP),
    ];
    const FALSE_FRIENDS: &[(&str, [Self; 2])] = &[
        ("incr", [Self::INCREMENT_AND_CLAMP, Self::INCREMENT_AND_WRAP]),
        ("increment", [Self::INCREMENT_AND_CLAMP, Self::INCREMENT_AND_WRAP]),
        ("decr", [Self::DECREMENT_AND_CLAMP, Self::DECREMENT_AND_WRAP]),
        ("decrement", [Self::DECREMENT_AND_CLAMP, Self::DECREMENT_AND_WRAP]),
    ];
}

impl Vocabulary for CullModeFlags {
    const WORDS: &[(&str, Self)] = &[
        ("none", Self::NONE),
        ("front", Self::FRONT),
        ("back", Self::BACK),
        ("front_and_back", Self::FRONT_AND_BACK),
    ];
}

impl Vocabulary for FrontFace {
    const WORDS: &[(&str, Self)] =
        &[("counter_clockwise", Self::COUNTER_CLOCKWISE), ("clockwise", Self::CLOCKWISE)];
    const OTHER_NAMES: &[(&str, Self)] =
        &[("ccw", Self::COUNTER_CLOCKWISE), ("cw", Self::CLOCKWISE)];
}

impl Vocabulary for PolygonMode {
    const WORDS: &[(&str, Self)] =
        &[("fill", Self::FILL), ("line", Self::LINE), ("point", Self::POINT)];
    const OTHER_NAMES: &[(&str, Self)] =
        &[("solid", Self::FILL), ("wireframe", Self::LINE), ("lines", Self::LINE)];
}

/// A value that is read and written by its name in a [`Vocabulary`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Named<T>(pub T);

impl<T: Vocabulary> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.word())
    }
}

impl<'de, T: Vocabulary> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?;
        if let Some(&(_, value)) =
            T::WORDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&word))
        {
            return Ok(Self(value));
        }
        let names: Vec<_> = T::WORDS.iter().map(|(name, _)| format!("`{name}`")).collect();
        Err(de::Error::custom(match translation::<T>(&word) {
            Some(meant) => format!("`{word}` is not a value here; did you mean {meant}?"),
            None => format!("unknown value `{word}`, expected one of {}", names.join(", ")),
        }))
    }
}

/// Our name for a value that is spelled as in another API, or in Vulkan's C. The nearest spelling would mislead:
/// `lequal` is nearest to `equal`.
fn translation<T: Vocabulary>(typed: &str) -> Option<String> {
    let typed = typed.to_lowercase();
    let parts: Vec<_> = typed
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|part| *part != "bit")
        .collect();
    let is_opengl = parts.first() == Some(&"gl");
    let is_direct3d = typed.starts_with("d3d") || typed.starts_with("stenciloperation");
    // A prefix such as `D3D11_COMPARISON_` is dropped a part at a time, until what is left is known.
    let has_prefix =
        is_opengl || is_direct3d || typed.starts_with("vk") || typed.contains(['.', ':']);
    let mut endings =
        (0..if has_prefix { parts.len() } else { 1 }).map(|first| parts[first..].concat());
    endings.find_map(|ending| {
        let is_it = |name: &str| name.replace('_', "") == ending;
        if let Some((_, value)) =
            T::WORDS.iter().chain(T::OTHER_NAMES).find(|(name, _)| is_it(name))
        {
            return Some(format!("{:?}", value.word()));
        }
        let [opengl, direct3d] =
            T::FALSE_FRIENDS.iter().find(|(name, _)| is_it(name))?.1.map(T::word);
        Some(match (is_opengl, is_direct3d) {
            (true, _) => format!("{opengl:?}"),
            (_, true) => format!("{direct3d:?}"),
            _ => format!("{opengl:?}, as OpenGL does, or {direct3d:?}, as Direct3D does"),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_of_other_apis_are_answered_with_the_value_that_means_the_same() {
        for (typed, meant) in [
            ("lequal", "less_or_equal"),
            ("GL_EQUAL", "equal"),
            ("GL_GEQUAL", "greater_or_equal"),
            ("GL_NOTEQUAL", "not_equal"),
            ("D3D11_COMPARISON_LESS_EQUAL", "less_or_equal"),
            ("D3D12_COMPARISON_FUNC_NOT_EQUAL", "not_equal"),
            ("CompareFunction.GreaterEqual", "greater_or_equal"),
            ("VK_COMPARE_OP_LESS_OR_EQUAL", "less_or_equal"),
            ("less-equal", "less_or_equal"),
        ] {
            assert_eq!(translation::<CompareOp>(typed), Some(format!("{meant:?}")), "{typed}");
        }
        for (typed, meant) in [
            ("incr_sat", "increment_and_clamp"),
            ("GL_DECR", "decrement_and_clamp"),
            ("GL_INCR_WRAP", "increment_and_wrap"),
            ("D3D11_STENCIL_OP_INCR", "increment_and_wrap"),
            ("StencilOperation.Decrement", "decrement_and_wrap"),
        ] {
            assert_eq!(translation::<StencilOp>(typed), Some(format!("{meant:?}")), "{typed}");
        }
        assert!(translation::<StencilOp>("incr").unwrap().contains("as Direct3D does"));
        assert_eq!(translation::<CompareOp>("les_or_equal"), None);
    }
}
