//! Flattens the tree of nodes, in `f64`.

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, Quat, Vec3};

use super::File;
use super::accessor::Accessor;
use super::document::{self, Document, Instancing, get};
use crate::model::limits::{self, MAX_NODES};
use crate::model::source::EXPORT_AGAIN;

/// A node of the file, and where it stands.
pub struct Visit {
    pub node: usize,
    pub model_from_node: DAffine3,
}

/// The visible nodes of the default scene that have a mesh, parents first.
pub fn mesh_nodes(document: &Document) -> Result<Vec<Visit>> {
    let roots = if document.scenes.is_empty() {
        &roots(document)
    } else {
        &get(&document.scenes, document.scene.unwrap_or(0), "scene")?.nodes
    };
    let mut visits = Vec::new();
    walk(document, roots, |visit| {
        let node = &document.nodes[visit.node];
        if node.mesh.is_some() && !node.is_hidden() {
            visits.push(visit);
        }
        !node.is_hidden()
    })?;
    Ok(visits)
}

/// Where each node stands, in any scene or none: a skin's joints may lie outside the default one.
pub fn all_transforms(document: &Document) -> Result<Vec<DAffine3>> {
    let mut transforms = vec![DAffine3::IDENTITY; document.nodes.len()];
    walk(document, &roots(document), |visit| {
        transforms[visit.node] = visit.model_from_node;
        true
    })?;
    Ok(transforms)
}

/// The nodes that have no parent. If all have one there is a cycle, and walking them all finds it.
fn roots(document: &Document) -> Vec<usize> {
    let mut is_root = vec![true; document.nodes.len()];
    for &child in document.nodes.iter().flat_map(|node| &node.children) {
        if let Some(is_root) = is_root.get_mut(child) {
            *is_root = false;
        }
    }
    let none = !is_root.contains(&true);
    (0..is_root.len()).filter(|&node| is_root[node] || none).collect()
}

/// Depth first, into the children of each node for which `enter` is true.
/// It keeps its own stack, because a chain of nodes can be deeper than the thread's.
fn walk(document: &Document, roots: &[usize], mut enter: impl FnMut(Visit) -> bool) -> Result<()> {
    let mut is_ancestor = vec![false; document.nodes.len()];
    let mut stack = vec![(None, DAffine3::IDENTITY, roots.iter())];
    let mut visits = 0;
    while let Some((parent, model_from_parent, children)) = stack.last_mut() {
        let Some(&index) = children.next() else {
            parent.inspect(|&parent: &usize| is_ancestor[parent] = false);
            stack.pop();
            continue;
        };
        let node = get(&document.nodes, index, "node")?;
        ensure!(
            !is_ancestor[index],
            "node {index} is its own ancestor; break the cycle in \"children\", or {EXPORT_AGAIN}"
        );
        // A node with several parents is drawn under each, so thirty nodes can mean a billion.
        visits += 1;
        limits::check(visits, MAX_NODES, "nodes")?;
        let model_from_node = *model_from_parent * node.parent_from_node();
        if enter(Visit { node: index, model_from_node }) {
            is_ancestor[index] = true;
            stack.push((Some(index), model_from_node, node.children.iter()));
        }
    }
    Ok(())
}

/// The transforms of `EXT_mesh_gpu_instancing`, which apply before the node's own.
pub fn instances(file: &File, instancing: &Instancing, placed: usize) -> Result<Vec<DAffine3>> {
    let open = |name: &str, width| {
        let open = |&index| Accessor::open(file, index)?.at_least(width);
        instancing.attributes.get(name).map(open).transpose().context(format!("instance {name}"))
    };
    let attributes = [open("TRANSLATION", 3)?, open("ROTATION", 4)?, open("SCALE", 3)?];
    let mut counts = attributes.iter().flatten().map(|accessor| accessor.count);
    let count = counts.next().unwrap_or(1);
    ensure!(counts.all(|n| n == count), "its instance lists differ in length; {EXPORT_AGAIN}");
    limits::check(placed + count, MAX_NODES, "instances")?;

    let [translations, rotations, scales] = attributes;
    let translations = translations.map_or(vec![Vec3::ZERO; count], |a| a.vectors(None));
    let rotations = rotations.map_or(vec![Quat::IDENTITY; count], |a| a.vectors(None));
    let scales = scales.map_or(vec![Vec3::ONE; count], |a| a.vectors(None));
    let transform = |i: usize| {
        document::transform(
            translations[i].as_dvec3(),
            rotations[i].as_dquat(),
            scales[i].as_dvec3(),
        )
    };
    Ok((0..count).map(transform).collect())
}
