//! Finding an object by its name.

use std::collections::HashMap;

use super::fault::Fault;
use super::{BodyId, Object};
use crate::spelling::suggestion;

/// Objects by name. A name that several share maps to `None`.
#[derive(Clone, Debug)]
pub struct Names(HashMap<String, Option<BodyId>>);

impl Names {
    pub fn new(objects: &[Object]) -> Self {
        let mut names = HashMap::new();
        for (index, object) in objects.iter().enumerate() {
            if let Some(name) = &object.name {
                names
                    .entry(name.clone())
                    .and_modify(|id| *id = None)
                    .or_insert(Some(BodyId(index)));
            }
        }
        Self(names)
    }

    /// Gives an object one more name.
    pub fn add(&mut self, name: &str, id: BodyId) {
        self.0.insert(name.to_owned(), Some(id));
    }

    /// `verb` says in an error what the name was wanted for.
    pub fn find(&self, name: &str, key: &str, verb: &str) -> Result<BodyId, Fault> {
        let problem = match self.0.get(name) {
            Some(Some(id)) => return Ok(*id),
            Some(None) => "which is the name of several objects; rename all but one".to_owned(),
            None => format!(
                "which is not an object{}",
                suggestion(name, self.0.keys().map(String::as_str))
            ),
        };
        Err(Fault::new(key, format!("{verb} {name:?}, {problem}")))
    }
}
