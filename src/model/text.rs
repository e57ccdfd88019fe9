//! Lines, words and numbers, for the formats that are text.

use std::borrow::Cow;

use anyhow::{Context, Result};
use glam::DVec3;

/// Obeys a byte order mark. Bytes that are not UTF-8 become U+FFFD, which spoils no number.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Each line without its outer spaces, numbered from 1. Lines end in LF, CRLF or CR.
pub fn lines(mut text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).map_while(move |number| {
        if text.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        let (line, rest) = text.split_at(end);
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
        Some((number, line.trim_ascii()))
    })
}

/// The first word, and all that follows the spaces after it.
pub fn first_word(line: &str) -> (&str, &str) {
    let end = line.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(line.len());
    let (word, rest) = line.split_at(end);
    (word, rest.trim_ascii_start())
}

/// A finite number.
pub fn number(word: &str) -> Result<f64> {
    word.parse().ok().filter(|number: &f64| number.is_finite()).with_context(|| {
        format!("{} is not a finite number; write one like -1.5 or 2e-3", quote(word))
    })
}

/// A number that belongs to a vertex, and so may be NaN or infinite without spoiling the file. Microsoft's C
/// library spells those `-nan(ind)`, `1.#QNAN` or `1.#INF`.
pub fn vertex_number(word: &str) -> Result<f64> {
    word.parse().or_else(|_| match word.trim_start_matches(['-', '+']) {
        odd if odd.starts_with("nan(") || odd.starts_with("1.#") => Ok(f64::NAN),
        _ => number(word),
    })
}

/// The next three words as a point, which may not be finite.
pub fn point<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<DVec3> {
    let mut next =
        || vertex_number(words.next().context("a vertex needs three numbers: x, y and z")?);
    Ok(DVec3::new(next()?, next()?, next()?))
}

/// Text from a file as a message shows it: short, and with no control characters.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(100) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
