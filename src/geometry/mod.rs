//! Meshes, materials, and what can be known of them without a scene.

mod barycentric;
mod bounds;
mod box_tree;
mod cluster;
mod color;
mod contour;
mod cut;
mod discs;
mod frustum;
mod material;
mod mesh;
mod mesh_data;
mod morton;
mod notch;
mod order;
mod plane;
mod rect;
mod smoothness;
pub(crate) mod topology;
mod volume;

pub use bounds::Bounds;
pub use color::Rgba;
pub use material::{Alpha, Filter, Material, Sampler, Texture, Wrap};
pub use mesh::{Mesh, MeshId};
pub use mesh_data::{MeshData, PrimitiveData};
pub use rect::{Rect, Size};
pub use volume::Volume;

pub(crate) use bounds::largest_scale;
pub(crate) use box_tree::BoxTree;
pub(crate) use cluster::Cluster;
pub(crate) use color::decode_srgb;
pub(crate) use contour::{Contour, join_cavities};
pub(crate) use cut::Knife;
pub(crate) use frustum::{Frustum, project};
pub(crate) use material::{AlphaRange, SOLID_ALPHA, VISIBLE_ALPHA};
pub(crate) use mesh::CREASE_ANGLE;
pub(crate) use mesh::Primitive;
pub(crate) use plane::Plane;
pub(crate) use smoothness::{ClusterShading, Smoothness, squared_gradient};
pub(crate) use volume::{Sweep, SweptFaces, sweep_mesh};
