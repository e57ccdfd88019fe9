//! glTF 2.0, as JSON or GLB: the default scene, in its default pose.

mod accessor;
mod buffers;
mod document;
mod draco;
mod material;
mod mesh;
mod meshopt;
mod scene;
mod skin;
mod vertices;

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::DAffine3;
use gltf::Glb;
use rayon::prelude::*;

use super::source::{EXPORT_AGAIN, Source};
use super::text::{self, quote};
use super::{Model, Node};
use buffers::Buffers;
use document::{Document, get};
use mesh::Layout;
use scene::Visit;
use skin::Skin;
use vertices::Pose;

const EXTENSIONS: [&str; 12] = [
    draco::EXTENSION,
    material::WEBP,
    material::EMISSIVE_STRENGTH,
    material::TRANSMISSION,
    meshopt::EXTENSIONS[0],
    meshopt::EXTENSIONS[1],
    "EXT_mesh_gpu_instancing",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// An open glTF file.
struct File<'a> {
    document: &'a Document,
    buffers: Buffers<'a>,
    source: &'a Source,
}

impl File<'_> {
    fn view(&self, index: usize) -> Result<&[u8]> {
        self.buffers.view(self.document, index)
    }
}

pub fn read(bytes: &[u8], source: &Source) -> Result<Model> {
    let (json, chunk) = split(bytes)?;
    let mut document = Document::parse(&text::decode(&json))?;
    if document.nodes.is_empty() {
        document.place_each_mesh();
    }
    // Extensions of materials, textures and lights change only the look, so the shape is right without them.
    let is_cosmetic = |name: &str| {
        ["_materials_", "_texture", "_lights_", "_techniques_"].iter().any(|it| name.contains(it))
    };
    let is_missed = |name: &&String| !EXTENSIONS.contains(&name.as_str()) && !is_cosmetic(name);
    if let Some(name) = document.extensions_required.iter().find(is_missed) {
        bail!(
            "it requires the extension {}, which cannot be read; export it without that",
            quote(name)
        );
    }
    let named = document.extensions_used.iter().chain(&document.extensions_required);
    for name in named.filter(|name| !EXTENSIONS.contains(&name.as_str())) {
        source.warn(format!("the extension {} is ignored", quote(name)));
    }
    let buffers = Buffers::read(&document, chunk.as_deref(), source)?;
    let file = File { document: &document, buffers, source };
    let visits = scene::mesh_nodes(&document)?;
    let skins = read_skins(&file, &visits)?;
    let (shapes, nodes) = lay_out(&file, &visits, &skins)?;

    let materials = material::read(&file, shapes.iter().flat_map(|shape| shape.layout.materials()));
    let meshes: Vec<_> = shapes
        .par_iter()
        .map(|shape| {
            let mesh = shape.layout.read(&file, shape.pose, &materials);
            mesh.with_context(|| format!("mesh {}", shape.mesh))
        })
        .collect();
    // Errors are picked out afterwards, so that it is always the first that is reported.
    let (meshes, origins): (Vec<_>, Vec<_>) = meshes.into_iter().collect::<Result<_>>()?;
    let mut model = Model { meshes, nodes, ..Model::default() };
    for node in &mut model.nodes {
        node.model_from_mesh *= DAffine3::from_translation(origins[node.mesh]);
    }
    Ok(model)
}

type Bytes<'a> = Cow<'a, [u8]>;

/// The JSON, and a GLB's binary chunk. The content decides, since files get renamed.
fn split(bytes: &[u8]) -> Result<(Bytes<'_>, Option<Bytes<'_>>)> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes.into(), None));
    }
    let word = |at: usize| bytes.get(at..at + 4).map_or(0, bytemuck::pod_read_unaligned::<u32>);
    let (version, claimed, length) = (word(4), word(8) as usize, bytes.len());
    ensure!(version != 1, "this is glTF 1.0; convert it to glTF 2.0");
    // The crate subtracts its 12 bytes of header from the length without looking.
    ensure!(
        (12..=length).contains(&claimed),
        "the header claims {claimed} bytes but the file has {length}; {EXPORT_AGAIN}"
    );
    let glb = Glb::from_slice(&bytes[..claimed]);
    let glb = glb.map_err(|error| anyhow!("in the GLB's chunks: {error}; {EXPORT_AGAIN}"))?;
    Ok((glb.json, glb.bin))
}

/// The skins that `visits` use, by index.
fn read_skins(file: &File, visits: &[Visit]) -> Result<HashMap<usize, Skin>> {
    let used: BTreeSet<_> =
        visits.iter().filter_map(|v| file.document.nodes[v.node].skin).collect();
    if used.is_empty() {
        return Ok(HashMap::new());
    }
    let transforms = scene::all_transforms(file.document)?;
    let read =
        |index| Skin::read(file, index, &transforms).with_context(|| format!("skin {index}"));
    used.into_iter().map(|index| Ok((index, read(index)?))).collect()
}

/// A mesh of the file in one pose. It becomes one mesh of the model.
struct Shape<'a> {
    mesh: usize,
    pose: Pose<'a>,
    layout: Layout,
}

/// The distinct shapes that have something to draw, and the nodes that place them.
fn lay_out<'a>(
    file: &File<'a>,
    visits: &[Visit],
    skins: &'a HashMap<usize, Skin>,
) -> Result<(Vec<Shape<'a>>, Vec<Node>)> {
    let (mut shapes, mut nodes) = (Vec::new(), Vec::with_capacity(visits.len()));
    let mut known = HashMap::new();
    for visit in visits {
        let node = &file.document.nodes[visit.node];
        let place = || format!("node {}", visit.node);
        let Some(mesh) = node.mesh else { continue };
        let json = get(&file.document.meshes, mesh, "mesh").with_context(place)?;
        let skin = node.skin.filter(|_| json.primitives.iter().any(vertices::has_joints));
        let weights = node.weights.as_deref().or(json.weights.as_deref()).unwrap_or_default();
        let pose = Pose { skin: skin.map(|skin| &skins[&skin]), weights };

        let own_weights: Vec<_> = node.weights.iter().flatten().map(|w| w.to_bits()).collect();
        let shape = match known.entry((mesh, skin, own_weights)) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                let layout =
                    Layout::new(file, mesh, pose).with_context(|| format!("mesh {mesh}"))?;
                let shape = (!layout.is_empty()).then_some(shapes.len());
                shapes.extend(shape.map(|_| Shape { mesh, pose, layout }));
                *entry.insert(shape)
            }
        };
        let Some(mesh) = shape else { continue };

        let name = node.name.as_deref().or(json.name.as_deref()).unwrap_or_default();
        let model_from_node = pose.skin.map_or(visit.model_from_node, |skin| skin.model_from_skin);
        let instances = match &node.extensions.instancing {
            Some(all) => &scene::instances(file, all, nodes.len()).with_context(place)?[..],
            None => &[DAffine3::IDENTITY],
        };
        let size = size_of::<Node>() + name.len();
        file.source.budget.spend(instances.len(), size).with_context(place)?;
        nodes.extend(instances.iter().map(|&node_from_mesh| Node {
            name: name.into(),
            mesh,
            model_from_mesh: model_from_node * node_from_mesh,
        }));
    }
    Ok((shapes, nodes))
}
