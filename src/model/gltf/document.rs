//! The JSON of a glTF file.
//!
//! Most of it is in the `gltf` crate's types. The root and the nodes are declared here, because
//! the crate rounds transforms to `f32`, and refuses files that require an extension it lacks.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail};
use glam::{DAffine3, DMat4, DQuat, DVec3};
use gltf::json::validation::Checked;
use gltf::json::{self, Value};
use serde::Deserialize;

use crate::model::source::EXPORT_AGAIN;
use crate::model::text::quote;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    pub extensions_used: Vec<String>,
    pub extensions_required: Vec<String>,
    pub scene: Option<usize>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<json::Mesh>,
    pub skins: Vec<json::Skin>,
    pub accessors: Vec<json::Accessor>,
    pub buffer_views: Vec<json::buffer::View>,
    pub buffers: Vec<json::Buffer>,
    pub materials: Vec<json::Material>,
    pub textures: Vec<json::Texture>,
    pub samplers: Vec<json::texture::Sampler>,
    pub images: Vec<json::Image>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Option<String>,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub weights: Option<Vec<f32>>,
    pub extensions: NodeExtensions,
    matrix: Option<[f64; 16]>,
    translation: [f64; 3],
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
}

#[derive(Default, Deserialize)]
pub struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
    #[serde(rename = "KHR_node_visibility")]
    visibility: Option<Visibility>,
}

#[derive(Deserialize)]
pub struct Instancing {
    pub attributes: HashMap<String, usize>,
}

#[derive(Deserialize)]
struct Visibility {
    visible: Option<bool>,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self> {
        // Some exporters pad the JSON chunk with zeros instead of spaces.
        let text = text.trim_end_matches('\0');
        serde_json::from_str(text).map_err(|error| {
            let anything: Value = serde_json::from_str(text).unwrap_or_default();
            match anything["asset"]["version"].as_str() {
                Some(version) if !version.starts_with('2') => {
                    anyhow!("this is glTF {}; convert it to glTF 2.0", quote(version))
                }
                _ => anyhow!("in the JSON: {error}; correct it, or {EXPORT_AGAIN}"),
            }
        })
    }

    /// Gives a file that is only a library of meshes something to show.
    pub fn place_each_mesh(&mut self) {
        let node = |mesh| Node { mesh: Some(mesh), ..Node::default() };
        self.nodes = (0..self.meshes.len()).map(node).collect();
        self.scenes.clear();
    }
}

impl Node {
    pub fn parent_from_node(&self) -> DAffine3 {
        match &self.matrix {
            Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(matrix)),
            None => transform(
                self.translation.into(),
                self.rotation.map_or(DQuat::IDENTITY, DQuat::from_array),
                self.scale.map_or(DVec3::ONE, DVec3::from),
            ),
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.extensions.visibility.as_ref().is_some_and(|v| v.visible == Some(false))
    }
}

/// A rotation that was rounded for the file is no longer of unit length, and would also scale.
pub fn transform(translation: DVec3, rotation: DQuat, scale: DVec3) -> DAffine3 {
    let rotation = if rotation.length() == 0.0 { DQuat::IDENTITY } else { rotation.normalize() };
    DAffine3::from_scale_rotation_translation(scale, rotation, translation)
}

/// Follows a reference. Nothing has checked them, so that a fault in an unused part is harmless.
pub fn get<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).with_context(|| {
        let count = list.len();
        format!("{what} {index} is out of range, as the file has {count}; {EXPORT_AGAIN}")
    })
}

/// The value of a key that must be one of glTF's constants.
pub fn known<T: Copy>(value: Checked<T>, key: &str) -> Result<T> {
    let Checked::Valid(value) = value else {
        bail!("\"{key}\" has a value that glTF does not define; {EXPORT_AGAIN}");
    };
    Ok(value)
}
