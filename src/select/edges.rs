//! The lines and the outlines of a view.

use glam::{DMat4, DVec3, DVec4, Vec4, Vec4Swizzles};

use super::{OnObject, Opacity, Seen, SeenBody, Surface};
use crate::geometry::{Edge, Plane, Rect};
use crate::plan::{Ribbons, Segment};
use crate::scene::{self, Instance, LineStyle};
use crate::technique::lines::{HALO, Hidden, Lines};
use crate::technique::outline::Outline;

/// The bodies that have outlines, from far to near, so that the nearest band is painted last and is whole.
pub fn outlines(seen: &Seen) -> Vec<OnObject<Outline>> {
    let mut outlined: Vec<_> =
        seen.bodies().filter_map(|it| Some((it, it.body.object.outline?))).collect();
    let distance = |it: &SeenBody| seen.distance(it.instances[0]);
    outlined.sort_by(|(a, _), (b, _)| distance(b).total_cmp(&distance(a)));
    let ahead = Plane::from_equation(seen.view.pixel_from_world().row(2));
    let farthest = |instance: &&Instance| instance.heights(&ahead).1;
    let input = |(object, band): (SeenBody, scene::Outline)| {
        let both = [Opacity::Opaque, Opacity::Translucent];
        let surfaces = both.into_iter().flat_map(|opacity| seen.shell_and_caps(object, opacity));
        OnObject {
            name: format!("{} outline", object.body.name),
            rect: around(seen, object, band.width),
            key: seen.key(object.body),
            surfaces: surfaces.collect(),
            input: Outline {
                width: band.width,
                color: band.color.linear(),
                farthest: object.instances.iter().map(farthest).fold(0.0, f64::max) as f32,
                id: object.instances[0].id,
            },
        }
    };
    outlined.into_iter().map(input).filter(|outline| !outline.surfaces.is_empty()).collect()
}

/// Each body's loose lines, such as a grid's, and then the edges that its `lines` key asks for.
pub fn lines(seen: &Seen) -> Vec<OnObject<Vec<Lines>>> {
    let mut all = Vec::new();
    for object in seen.bodies() {
        let on_object = |reach: f32, surfaces: Vec<Surface>, input: Vec<Lines>| OnObject {
            name: format!("{} lines", object.body.name),
            rect: around(seen, object, reach),
            key: seen.key(object.body),
            surfaces,
            input,
        };
        if object.instances.iter().any(|instance| !instance.mesh.lines.is_empty()) {
            let width = object.body.object.lines.unwrap_or_default().pixels();
            all.push(on_object(width, Vec::new(), loose_lines(seen, object, width)));
        }
        if let Some(style) = &object.body.object.lines {
            let reach = style.pixels() / 2.0 + HALO;
            let edges = edges(seen, object, style, reach);
            // Caps are not marked, because a section view shows no hidden lines on its cut.
            let surfaces = match edges.hidden {
                Hidden::Removed => Vec::new(),
                _ => seen.shell(object.instances, Opacity::Opaque),
            };
            all.push(on_object(reach, surfaces, vec![edges]));
        }
    }
    all
}

/// The pixels within `reach` of a body.
fn around(seen: &Seen, object: SeenBody, reach: f32) -> Rect {
    seen.rect(object.instances).grown(reach as u32 + 1)
}

fn loose_lines(seen: &Seen, object: SeenBody, width: f32) -> Vec<Lines> {
    let mut all = Vec::new();
    for instance in object.instances {
        for primitive in instance.mesh.primitives.iter().filter(|it| !it.lines.is_empty()) {
            let lines = instance.mesh.lines[primitive.lines.clone()].iter().copied();
            let ribbons = Ribbons::new(segments(seen, instance, width, lines), width, instance.id);
            let color =
                seen.material(instance, primitive, Opacity::Any, Default::default()).1.color;
            all.push(Lines { ribbons, color, hidden: Hidden::Removed });
        }
    }
    all
}

fn edges(seen: &Seen, object: SeenBody, lines: &scene::Lines, reach: f32) -> Lines {
    let mut all = Vec::new();
    for instance in object.instances {
        let edges = instance.mesh.edges();
        let facing = edges.facing(instance.to_mesh(seen.view.eye()));
        let is_drawn = |edge: &&Edge| match lines.style {
            LineStyle::Wireframe => true,
            LineStyle::Silhouette => edge.is_silhouette(&facing),
            _ => edge.sharp || edge.is_silhouette(&facing),
        };
        let drawn =
            segments(seen, instance, reach, edges.list.iter().filter(is_drawn).map(|it| it.ends));
        // Most bodies have one instance, whose segments then need no copy.
        if all.is_empty() {
            all = drawn;
        } else {
            all.extend(drawn);
        }
    }
    // A wireframe lies on a lit surface, where black shows. A drawing lies on the background.
    let dark_background = seen.view.frame.background.dot(Vec4::new(0.21, 0.72, 0.07, 0.0)) < 0.18;
    let is_white = dark_background && lines.style != LineStyle::Wireframe;
    let default_color = if is_white { Vec4::ONE } else { Vec4::W };
    Lines {
        ribbons: Ribbons::new(all, lines.pixels(), object.instances[0].id),
        color: lines.color.map_or(default_color, |color| color.linear()),
        hidden: match lines.style {
            LineStyle::Dashed => Hidden::Dashed,
            LineStyle::Haloed => Hidden::Haloed,
            _ => Hidden::Removed,
        },
    }
}

/// Lines between an instance's vertices, clipped to `margin` pixels around the view, and projected.
fn segments(
    seen: &Seen,
    instance: &Instance,
    margin: f32,
    lines: impl Iterator<Item = [u32; 2]>,
) -> Vec<Segment> {
    let (view, mesh) = (seen.view, &instance.mesh);
    let (mapping, distance) = (view.frame.projection.mapping, view.pixel_from_world().row(2));
    let near_and_far = [distance - DVec4::W * mapping.near, DVec4::W * mapping.far - distance];
    let mut frustum = view.frustum(f64::from(margin));
    frustum.0.extend(near_and_far.map(Plane::from_equation));
    let mut frustum = frustum.pulled_back(&instance.world_from_mesh);
    // Most meshes cross few of the planes, or none.
    frustum.0.retain(|plane| plane.heights(mesh.bounds()).0 < 0.0);

    let pixel_from_mesh = view.pixel_from_world() * DMat4::from(instance.world_from_mesh);
    let project = |point: DVec3| {
        let projected = pixel_from_mesh * point.extend(1.0);
        (projected.xy() / projected.w).extend(projected.z).extend(projected.w).as_vec4()
    };
    let mut segments = Vec::with_capacity(lines.size_hint().0);
    for [from, to] in lines {
        let Some([a, b]) = frustum.clip([mesh.point(from), mesh.point(to)]) else { continue };
        let (a, b) = (project(a), project(b));
        // A line that is seen end-on has no direction to be widened across.
        if (a.x - b.x).abs() + (a.y - b.y).abs() > 1e-3 {
            segments.push([a, b]);
        }
    }
    segments
}
