//! Bends a mesh into the pose in which the file leaves its joints.

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DMat4, Mat3, Mat4, Vec4};

use super::File;
use super::accessor::Accessor;
use super::document::get;
use crate::model::MeshData;
use crate::model::source::EXPORT_AGAIN;

pub struct Skin {
    /// Takes the place of the node's transform, which glTF ignores for a skinned mesh.
    pub model_from_skin: DAffine3,
    /// Measured from the first joint, so that they stay small however far off the skin stands.
    joints: Vec<Mat4>,
}

/// Four joints for each vertex, and how strongly each pulls.
pub struct Influences {
    pub joints: Vec<Vec4>,
    pub weights: Vec<Vec4>,
}

impl Skin {
    /// `transforms` says where each node stands.
    pub fn read(file: &File, index: usize, transforms: &[DAffine3]) -> Result<Self> {
        let json = get(&file.document.skins, index, "skin")?;
        let count = json.joints.len();
        let mut joint_from_mesh = vec![Mat4::IDENTITY; count];
        if let Some(matrices) = json.inverse_bind_matrices {
            let matrices = Accessor::open(file, matrices.value())?.at_least(16)?;
            ensure!(matrices.count >= count, "a joint has no inverse bind matrix; {EXPORT_AGAIN}");
            joint_from_mesh = matrices.vectors(Some(&Vec::from_iter(0..count as u32)));
        }
        let mut joints = Vec::new();
        for (node, joint_from_mesh) in json.joints.iter().zip(joint_from_mesh) {
            let model_from_joint = *get(transforms, node.value(), "node")?;
            joints.push(model_from_joint * DAffine3::from_mat4(joint_from_mesh.as_dmat4()));
        }
        let first = joints.first().copied().filter(|first| first.inverse().is_finite());
        let model_from_skin = first.unwrap_or(DAffine3::IDENTITY);
        let skin_from_model = model_from_skin.inverse();
        let relative = |joint: DAffine3| DMat4::from(skin_from_model * joint).as_mat4();
        Ok(Self { model_from_skin, joints: joints.into_iter().map(relative).collect() })
    }

    pub fn bend(&self, mesh: &mut MeshData, influences: &[Influences]) -> Result<()> {
        for (vertex, position) in mesh.positions.iter_mut().enumerate() {
            let (mut sum, mut total) = (Mat4::ZERO, 0.0);
            for set in influences {
                let pulls =
                    set.joints[vertex].to_array().into_iter().zip(set.weights[vertex].to_array());
                for (joint, weight) in pulls.filter(|&(_, weight)| weight != 0.0) {
                    let joint = get(&self.joints, joint as usize, "joint");
                    sum += *joint.with_context(|| format!("vertex {vertex}"))? * weight;
                    total += weight;
                }
            }
            // Rounded weights do not quite add up to 1, and a vertex may have none.
            if total != 0.0 {
                let blend = sum / total;
                *position = (blend * position.extend(1.0)).truncate();
                if let Some(normal) = mesh.normals.get_mut(vertex) {
                    let turned = Mat3::from_mat4(blend).inverse().transpose() * *normal;
                    *normal = turned.normalize_or_zero();
                }
            }
        }
        Ok(())
    }
}
