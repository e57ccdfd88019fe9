//! Which hatching each cut part gets. Parts that touch must differ, or a section would read as one solid.
//! That is graph colouring, done greedily.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::{Body, Cap};
use crate::geometry::Bounds;

/// Two parts touch if their rims come about this near each other, as a share of the diagonal of all the caps.
const NEAR: f64 = 0.005;

/// Diagonal stripes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hatching {
    /// The distance between two along a row, in pixels of a 1280x720 picture. They rise to the right if it is positive.
    pub period: f32,
}

impl Hatching {
    pub const FIRST: Self = Self::ALL[0];
    /// The most distinct come first.
    const ALL: [Self; 6] = [
        Self::of(10.0),
        Self::of(-10.0),
        Self::of(6.0),
        Self::of(-6.0),
        Self::of(16.0),
        Self::of(-16.0),
    ];

    const fn of(period: f32) -> Self {
        Self { period }
    }
}

/// Gives each hatched cap its pattern. A part has one spacing in all its caps, and leans the other way in every second plane.
pub(super) fn choose_hatching(bodies: &mut [Body]) {
    let part_of = |cap: &Cap| {
        (
            cap.fan.body,
            cap.fan.id,
            cap.piece,
            cap.fan.world_from_mesh.translation.to_array().map(f64::to_bits),
        )
    };
    let caps = bodies.iter().flat_map(|body| &body.caps).filter(|cap| cap.hatching.is_some());
    let (mut number_of, mut parts) = (BTreeMap::new(), Vec::<Vec<&Cap>>::new());
    for cap in caps {
        let number = *number_of.entry(part_of(cap)).or_insert(parts.len());
        parts.resize_with(parts.len().max(number + 1), Vec::new);
        parts[number].push(cap);
    }
    let patterns = patterns(&contacts(&parts));
    for body in bodies {
        for cap in body.caps.iter_mut().filter(|cap| cap.hatching.is_some()) {
            let plane =
                body.object.section.iter().position(|it| it.normal.normalize() == cap.plane.normal);
            let lean = if plane.unwrap_or(0).is_multiple_of(2) { 1.0 } else { -1.0 };
            cap.hatching =
                Some(Hatching::of(lean * Hatching::ALL[patterns[number_of[&part_of(cap)]]].period));
        }
    }
}

/// For each part, the others that it touches, and in how many cells of a grid.
fn contacts(parts: &[Vec<&Cap>]) -> Vec<FxHashMap<usize, u32>> {
    let mut contacts = vec![FxHashMap::default(); parts.len()];
    if parts.len() < 2 {
        return contacts;
    }
    let bounds: Bounds = parts.iter().flatten().map(|cap| cap.fan.bounds).collect();
    let (cell, mut parts_in) =
        (NEAR * bounds.diagonal(), FxHashMap::<IVec3, Vec<usize>>::default());
    for (part, cap) in
        parts.iter().enumerate().flat_map(|(part, caps)| caps.iter().map(move |cap| (part, cap)))
    {
        for &[a, b] in cap.rim.iter() {
            let steps = (a.distance(b) / cell).ceil().max(1.0);
            for point in (0..=steps as u32)
                .map(|step| (a.lerp(b, f64::from(step) / steps) - bounds.min) / cell)
            {
                // A point goes into the eight cells nearest to it, so that two on either side of a cell's wall still meet.
                for corner in (0..8).map(|bits| IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2)) {
                    let listed =
                        parts_in.entry((point - 0.5).floor().as_ivec3() + corner).or_default();
                    // A crowd of tiny parts in one cell must not take quadratic time.
                    listed.extend(
                        (listed.last() != Some(&part) && listed.len() < 16).then_some(part),
                    );
                }
            }
        }
    }
    for listed in parts_in.values() {
        for (&a, &b) in
            listed.iter().flat_map(|a| listed.iter().map(move |b| (a, b))).filter(|(a, b)| a != b)
        {
            *contacts[a].entry(b).or_default() += 1;
        }
    }
    contacts
}

/// Each part's index in [`Hatching::ALL`]: the first that none of its neighbours has, or else the one that it touches least.
fn patterns(contacts: &[FxHashMap<usize, u32>]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..contacts.len());
    order.sort_by_key(|&part| Reverse(contacts[part].values().sum::<u32>()));
    let mut patterns = vec![usize::MAX; contacts.len()];
    for part in order {
        let touching = |pattern: &usize| -> u32 {
            contacts[part]
                .iter()
                .filter(|(other, _)| patterns[**other] == *pattern)
                .map(|(_, cells)| cells)
                .sum()
        };
        patterns[part] = (0..Hatching::ALL.len()).min_by_key(touching).unwrap_or(0);
    }
    patterns
}
