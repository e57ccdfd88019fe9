//! Seams: edges that look like borders, although the surface goes on. At a T-junction one face has a long
//! edge where its neighbours have several short ones. A CAD program meshes each face by itself, so that they
//! miss each other by a hair, and often writes each as a mesh of its own.
//!
//! No two such edges share both ends, so a border's neighbour is found by position, in an R-tree.

use glam::{DAffine3, DVec3, Vec4};
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Line};

use super::WIDEST_CRACK;
use super::edges::Edge;
use crate::geometry::{Bounds, Mesh, Plane};

/// Where along a border its neighbours are looked for. It is a seam if there is one at each place.
const PROBES: [f64; 3] = [0.47, 0.1, 0.9];
/// Two borders run alike if the cosine between them is above this. The two sides of a crack may divide
/// one curve differently.
const PARALLEL: f64 = 0.95;
/// The most borders that are looked at in one place, so that a crowd of them takes no quadratic time.
const MOST_CANDIDATES: usize = 32;
/// Meshes that have more borders than this between them are foliage or the like, and are not joined.
const MOST_BORDERS: usize = 2_000_000;

/// A border past which the surface goes on.
#[derive(Clone, Copy, Debug)]
pub struct Seam {
    /// Its index among its mesh's edges.
    pub(super) edge: usize,
    /// The plane of the face beyond it, in the mesh's space, with its front on the same side of the surface.
    pub(super) beyond: Vec4,
    /// That of the angle by which the surface turns from one face to the other.
    pub(super) cosine: f32,
}

/// Where a face ends, in the space in which borders are compared.
pub(super) struct Border {
    edge: usize,
    /// In the direction that its face runs.
    ends: [DVec3; 2],
    along: DVec3,
    /// Across the border, into its face.
    inward: DVec3,
    /// How far its face reaches that way.
    height: f64,
}

impl Border {
    pub fn new(index: usize, edge: &Edge, mesh: &Mesh, space_from_mesh: &DAffine3) -> Self {
        let place = |vertex: u32| space_from_mesh.transform_point3(mesh.point(vertex));
        let ends = edge.ends.map(place);
        let along = (ends[1] - ends[0]).normalize_or_zero();
        // Two of the face's corners lie on the border, so the sum leads to the third.
        let corners = mesh.triangles[edge.face as usize].map(|corner| place(corner) - ends[0]);
        let (inward, height) =
            corners.iter().sum::<DVec3>().reject_from_normalized(along).normalize_and_length();
        Self { edge: index, ends, along, inward, height }
    }
}

/// For each of an object's placed meshes, the seams at which another of them goes on, in the order of its edges.
pub fn seams_between(parts: &[(&Mesh, DAffine3)]) -> Vec<Vec<Seam>> {
    let mut seams = vec![Vec::new(); parts.len()];
    let count: usize = parts.iter().map(|(mesh, _)| mesh.edges().borders().count()).sum();
    if parts.len() < 2 || count > MOST_BORDERS {
        return seams;
    }
    let (mut borders, mut owners) = (Vec::new(), Vec::new());
    for (owner, (mesh, place)) in parts.iter().enumerate() {
        borders.extend(mesh.edges().borders().map(|(at, edge)| Border::new(at, edge, mesh, place)));
        owners.resize(borders.len(), owner);
    }
    let bounds: Bounds =
        parts.iter().map(|(mesh, place)| mesh.bounds().transformed(place)).collect();
    for (owner, seam) in find(&borders, bounds.diagonal(), |index| parts[owners[index]].1) {
        seams[owners[owner]].push(seam);
    }
    seams
}

/// The seams among the borders of an object of this `diagonal`, each with the index of its border.
pub(super) fn find(
    borders: &[Border],
    diagonal: f64,
    space_from_mesh: impl Fn(usize) -> DAffine3 + Sync,
) -> Vec<(usize, Seam)> {
    let line = |(index, it): (usize, &Border)| {
        GeomWithData::new(Line::new(it.ends[0].to_array(), it.ends[1].to_array()), index)
    };
    let has_face = |(_, border): &(usize, &Border)| border.height > 0.0;
    let tree = RTree::bulk_load(borders.iter().enumerate().filter(has_face).map(line).collect());
    let seam = |(index, own): (usize, &Border)| {
        // The far side of a thin strip is no neighbour. Rounding alone is allowed for in any case.
        let reach = (own.height / 4.0).clamp(1e-6 * diagonal, WIDEST_CRACK * diagonal);
        let bend = |other: &Border| other.inward.dot(own.inward);
        let neighbour_at = |share: f64| {
            let probe = own.ends[0].lerp(own.ends[1], share).to_array();
            let near = tree.locate_within_distance(probe, reach * reach).take(MOST_CANDIDATES);
            // A face that lies the same way, as this one itself does, is another layer and no neighbour.
            near.map(|found| &borders[found.data])
                .filter(|other| {
                    other.along.dot(own.along).abs() > PARALLEL && bend(other) < PARALLEL
                })
                .min_by(|a, b| bend(a).total_cmp(&bend(b)))
        };
        let neighbours = PROBES.into_iter().map(neighbour_at).collect::<Option<Vec<_>>>()?;
        let cosine = neighbours.iter().map(|other| -bend(other)).fold(1.0, f64::min) as f32;
        // The neighbour may be wound either way. Wound as this face is, it would run backward here.
        let backward = neighbours[0].along * -neighbours[0].along.dot(own.along).signum();
        let plane = Plane::new(own.ends[0], backward.cross(neighbours[0].inward));
        let in_mesh = plane.pulled_back(&space_from_mesh(index));
        let beyond = (in_mesh.equation() / in_mesh.normal.length()).as_vec4();
        Some((index, Seam { edge: own.edge, beyond, cosine }))
    };
    borders.par_iter().enumerate().with_min_len(1024).filter(has_face).filter_map(seam).collect()
}
