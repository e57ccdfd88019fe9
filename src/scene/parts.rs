//! The parts of a model that an object hides, or spares from its section.

use std::collections::HashSet;
use std::sync::Arc;

use super::fault::{Fault, require};
use super::{Label, Object};
use crate::spelling::suggestion;

/// What becomes of one placed mesh of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Cut,
    Uncut,
    Hidden,
}

/// One for each of `parts`, or none if the object names no part. Parts that share a name share their fate.
pub fn fates(object: &Object, parts: impl FnOnce() -> Vec<Label>) -> Result<Arc<[Fate]>, Fault> {
    if object.hide.is_empty() && object.uncut.is_empty() {
        return Ok(Arc::default());
    }
    let parts = parts();
    let known: HashSet<_> = parts.iter().map(|part| part.name.as_str()).collect();
    for (key, names) in [("hide", &object.hide), ("uncut", &object.uncut)] {
        if let Some(name) = names.iter().find(|name| !known.contains(name.as_str())) {
            let nearest = suggestion(name, parts.iter().map(|part| part.name.as_str()));
            return Err(Fault::new(
                key,
                format!(
                    "has no part {name:?} among those that `zstencil info` lists for its model{nearest}"
                ),
            ));
        }
    }
    require!(
        object.uncut.is_empty() || !object.section.is_empty(),
        "uncut",
        "has `uncut` parts, but no `section` to spare them from"
    );
    let [hidden, uncut] = [&object.hide, &object.uncut].map(HashSet::<&String>::from_iter);
    let fate = |part: &Label| match &part.name {
        name if hidden.contains(name) => Fate::Hidden,
        name if uncut.contains(name) => Fate::Uncut,
        _ => Fate::Cut,
    };
    Ok(parts.iter().map(fate).collect())
}
