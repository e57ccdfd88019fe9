//! How a model's faces hang together. A file lists only triangles, and the same solid may come welded or
//! as a soup, in one mesh or in many, with T-junctions, hairline cracks or every face in both windings.
//!
//! `adjacency` finds the faces at each edge, and everything else here starts from that:
//!
//! | Module | What it finds | Who needs that |
//! | --- | --- | --- |
//! | `solids` | Connected pieces, and whether they are closed and face outward | Culling, sections, shadows |
//! | `edges` | Creases, borders and silhouettes | Lines, shadow volumes |
//! | `seams` | Borders that only a crack, a T-junction or a change of mesh makes | Lines |
//! | `specks` | Scraps of line that are only the roughness of a surface | Lines |
//! | `twins` | Faces that are there in both windings | Materials |
//! | `stitch` | Closed loops from the cut through a flawed solid | Sections |

mod adjacency;
mod edges;
mod seams;
mod solids;
mod specks;
mod stitch;
mod twins;

pub use adjacency::weld;
pub use edges::{Edges, Features};
pub use seams::{Seam, seams_between};
pub use solids::Solids;
pub use stitch::stitch;
pub use twins::twins;

/// The widest gap between two faces that still counts as closed, as a share of their object's diagonal.
pub const WIDEST_CRACK: f64 = 1e-3;
