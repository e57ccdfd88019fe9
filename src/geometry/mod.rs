//! Meshes and what can be known of them without a camera.

mod bounds;
mod cluster;
mod cut;
mod edges;
mod loops;
mod mesh;
mod order;
mod plane;
mod rect;
mod solids;

pub use bounds::Bounds;
pub use cluster::Cluster;
pub(crate) use cut::{Contour, cut};
pub use edges::{Edge, Edges};
pub(crate) use loops::Loops;
pub use mesh::{Mesh, Primitive};
pub use plane::Plane;
pub use rect::{Rect, Size};
pub use solids::Solids;
