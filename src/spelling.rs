//! Finding what a mistyped name was meant to be.

/// `; did you mean "floor"?`, or nothing if no name comes close.
pub fn suggestion<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let likeness = |name: &str| strsim::jaro_winkler(&wrong.to_lowercase(), &name.to_lowercase());
    (names.into_iter().map(|name| (likeness(name), name)))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(String::new(), |(_, name)| format!("; did you mean {name:?}?"))
}

/// Adds the nearest name to serde's "unknown field `a`, expected one of `b`, `c`".
pub fn with_suggestion(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    match names.next() {
        Some(wrong) if message.starts_with("unknown") => {
            message.replacen("unknown field", "unknown key", 1) + &suggestion(wrong, names)
        }
        _ => message.to_owned(),
    }
}
