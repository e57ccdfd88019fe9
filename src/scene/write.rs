//! Scenes and their tables as TOML that a person would write: with only the keys that differ from their defaults.

use serde::Serialize;
use toml::{Table, Value};

use super::{Description, Light, Object, UserPass};
use crate::error::{Error, Result};

impl Description {
    /// The text of a scene file. It cannot hold an object's `geometry`.
    pub fn to_toml(&self) -> Result<String> {
        let settings =
            Self { lights: Vec::new(), objects: Vec::new(), passes: Vec::new(), ..self.clone() };
        let mut text = stated_keys(&settings, &Self::default())?;
        for light in &self.lights {
            text += &format!("\n[[light]]\n{}", stated_keys(light, &Light::default())?);
        }
        for object in &self.objects {
            text += &format!("\n[[object]]\n{}", stated_keys(object, &Object::default())?);
        }
        for pass in &self.passes {
            text += &format!("\n[[pass]]\n{}", stated_keys(pass, &UserPass::default())?);
        }
        Ok(text)
    }
}

/// A line for each key of `value` that is not as in `defaults`.
pub fn stated_keys<T: Serialize>(value: &T, defaults: &T) -> Result<String> {
    // By way of text, since only there is an `f32` such as 0.3 written with no more digits than it has.
    let table = |value: &T| anyhow::Ok(toml::to_string(value)?.parse::<Table>()?);
    let [value, defaults] = [value, defaults].map(|it| table(it).map_err(Error::bad_input));
    Ok(without(value?, &defaults?)
        .iter()
        .map(|(key, value)| format!("{key} = {value}\n"))
        .collect())
}

/// A table less the keys that have their default, and less the tables within it that this leaves empty.
fn without(table: Table, defaults: &Table) -> Table {
    let stated = |(key, value): (String, Value)| match (value, defaults.get(&key)) {
        (Value::Table(inner), Some(Value::Table(defaults))) => {
            let inner = without(inner, defaults);
            (!inner.is_empty()).then_some((key, Value::Table(inner)))
        }
        (value, default) => (default != Some(&value)).then_some((key, value)),
    };
    table.into_iter().filter_map(stated).collect()
}
