//! Errors in a scene, and how they find their line in its file.

use std::fmt;

use toml::de::{DeTable, DeValue};

use crate::error::Error;

/// What is wrong with one key of a description.
#[derive(Debug)]
pub struct Fault {
    /// The way to the key, such as `object.2.decal.on`.
    pub key: String,
    pub message: String,
}

/// Returns a [`Fault`] at a key unless the condition holds.
macro_rules! require {
    ($condition:expr, $key:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::scene::fault::Fault::new($key, format!($($message)+)));
        }
    };
}
pub(super) use require;

impl Fault {
    pub fn new(key: &str, message: impl Into<String>) -> Self {
        Self { key: key.to_owned(), message: message.into() }
    }

    /// The same fault, as seen from the table that holds this one.
    pub fn within(self, table: &str, subject: &str) -> Self {
        Self {
            key: format!("{table}.{}", self.key),
            message: format!("{subject} {}", self.message),
        }
    }

    /// `file:line: message`, with the line of the innermost key that the text has.
    pub fn located(&self, file: &str, text: &str) -> String {
        let Ok(root) = DeTable::parse(text) else { return format!("{file}: {self}") };
        let root = DeValue::Table(root.into_inner());
        let (mut value, mut offset) = (&root, 0);
        for step in self.key.split('.') {
            let Some(inner) =
                step.parse::<usize>().map_or(value.get(step), |index| value.get(index))
            else {
                break;
            };
            (value, offset) = (inner.get_ref(), inner.span().start);
        }
        format!("{file}:{}: {self}", line_at(text, offset))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::BadInput(fault.message)
    }
}

pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
