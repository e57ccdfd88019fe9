//! The outlines and the x-rays of a view.

use glam::Vec4;

use super::{OnObject, Seen, SeenBody, Surface};
use crate::geometry::Rect;
use crate::scene::{self, Instance};
use crate::technique::outline::Outline;

/// The bodies that have outlines, from far to near, so that the nearest band is painted last and is whole.
pub fn outlines(seen: &Seen) -> Vec<OnObject<Outline>> {
    let mut outlined: Vec<_> =
        seen.bodies().filter_map(|it| Some((it, it.body.object.outline?))).collect();
    let distance = |it: &SeenBody| seen.distance(it.instances[0]);
    outlined.sort_by(|(a, _), (b, _)| distance(b).total_cmp(&distance(a)));
    let ahead = seen.ahead();
    let farthest = |instance: &&Instance| instance.heights(&ahead).1;
    let input = |(object, band): (SeenBody, scene::Outline)| OnObject {
        name: format!("{} outline", object.body.name),
        rect: around(seen, object, band.pixels(seen.size())),
        key: seen.key(object.body),
        surfaces: seen.all_surfaces(object),
        input: Outline {
            width: band.pixels(seen.size()),
            color: band.color.linear(),
            farthest: object.instances.iter().map(farthest).fold(0.0, f64::max) as f32,
            id: object.instances[0].id,
        },
    };
    outlined.into_iter().map(input).filter(|outline| !outline.surfaces.is_empty()).collect()
}

/// The bodies that have an x-ray, each with its surfaces and its colour.
pub fn xrays(seen: &Seen) -> Vec<OnObject<(Vec<Surface>, Vec4)>> {
    let xray = |object: SeenBody| {
        let color = object.body.object.xray?.linear();
        Some(OnObject {
            name: format!("{} x-ray", object.body.name),
            rect: seen.rect(object.instances),
            key: seen.key(object.body),
            surfaces: Vec::new(),
            input: (seen.all_surfaces(object), color),
        })
    };
    seen.bodies().filter_map(xray).collect()
}

/// The pixels within `reach` of a body.
pub(super) fn around(seen: &Seen, object: SeenBody, reach: f32) -> Rect {
    seen.rect(object.instances).grown(reach as u32 + 1)
}
