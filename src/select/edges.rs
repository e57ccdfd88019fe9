//! The lines, the outlines and the x-rays of a view.

use glam::{DMat4, DVec3, DVec4, Vec4, Vec4Swizzles};

use super::{OnObject, Opacity, Seen, SeenBody, Surface};
use crate::geometry::topology::Features;
use crate::geometry::{Mesh, Plane, Rect, Rgba, largest_scale};
use crate::plan::{Blend, Color, LineEnd, MaterialFlags, Ribbons, Segment};
use crate::scene::{self, Instance, LineStyle};
use crate::technique::lines::{HALO, Hidden, Lines};
use crate::technique::outline::Outline;

/// A scrap of line on a rough surface is left out of a drawing if it is shorter than this many line widths.
const LONGEST_SPECK: f64 = 12.0;

/// The bodies that have outlines, from far to near, so that the nearest band is painted last and is whole.
pub fn outlines(seen: &Seen) -> Vec<OnObject<Outline>> {
    let mut outlined: Vec<_> =
        seen.bodies().filter_map(|it| Some((it, it.body.object.outline?))).collect();
    let distance = |it: &SeenBody| seen.distance(it.instances[0]);
    outlined.sort_by(|(a, _), (b, _)| distance(b).total_cmp(&distance(a)));
    let ahead = Plane::from_equation(seen.view.pixel_from_world().row(2));
    let farthest = |instance: &&Instance| instance.heights(&ahead).1;
    let input = |(object, band): (SeenBody, scene::Outline)| OnObject {
        name: format!("{} outline", object.body.name),
        rect: around(seen, object, band.width),
        key: seen.key(object.body),
        surfaces: seen.all_surfaces(object),
        input: Outline {
            width: band.width,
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
        let mesh = &instance.mesh;
        for primitive in mesh.primitives.iter().filter(|it| !it.lines.is_empty()) {
            let (material, data) =
                seen.material(instance, primitive, Opacity::Any, Default::default());
            let color_at = |line: [u32; 2], point: DVec3| {
                let [a, b] = line.map(|end| mesh.point(end));
                let [at_a, at_b] = line.map(|end| vertex_color(mesh, end, &material));
                let share = (point.distance(a) / a.distance(b)) as f32;
                Rgba::from_linear(data.color * at_a.lerp(at_b, share) + data.emission).0
            };
            let lines = mesh.lines[primitive.lines.clone()].iter().copied();
            let segments = segments(seen, instance, width, lines, color_at);
            all.push(Lines {
                ribbons: Ribbons::new(segments, width, instance.id, seen.is_perspective()),
                ink: if material.translucent {
                    Color::OWN.blended(Blend::Over)
                } else {
                    Color::OWN
                },
                hidden: Hidden::Removed,
            });
        }
    }
    all
}

/// What multiplies the material's colour at one vertex.
fn vertex_color(mesh: &Mesh, vertex: u32, material: &MaterialFlags) -> Vec4 {
    let own = if material.vertex_colors { mesh.colors[vertex as usize] } else { Vec4::ONE };
    own * material.texture.as_ref().map_or(Vec4::ONE, |it| it.texel_at(mesh.uvs[vertex as usize]))
}

/// The edges of an instance that a drawing shows.
fn drawing(seen: &Seen, instance: &Instance, lines: &scene::Lines) -> Vec<[u32; 2]> {
    let features = match lines.style {
        LineStyle::Silhouette => Features::Silhouettes,
        _ => Features::SilhouettesAndCreases,
    };
    let w = if seen.is_perspective() { seen.distance(instance) } else { 1.0 };
    let line_width = w * f64::from(lines.pixels() * seen.view.frame.projection.pixel_size);
    let longest_speck = LONGEST_SPECK * line_width / largest_scale(&instance.world_from_mesh);
    let (mesh, eye) = (&instance.mesh, instance.to_mesh(seen.view.eye()));
    mesh.edges().drawing(mesh, eye, features, seen.scene.seams_of(instance), longest_speck)
}

fn edges(seen: &Seen, object: SeenBody, lines: &scene::Lines, reach: f32) -> Lines {
    let (mut all, no_color) = (Vec::new(), |_, _| [0; 4]);
    for instance in object.instances {
        let drawn = match lines.style {
            LineStyle::Wireframe => {
                segments(seen, instance, reach, instance.mesh.edges().all(), no_color)
            }
            _ => segments(
                seen,
                instance,
                reach,
                drawing(seen, instance, lines).into_iter(),
                no_color,
            ),
        };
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
        ribbons: Ribbons::new(all, lines.pixels(), object.instances[0].id, seen.is_perspective()),
        ink: Color::ink(lines.color.map_or(default_color, |color| color.linear())),
        hidden: match lines.style {
            LineStyle::Dashed => Hidden::Dashed,
            LineStyle::Haloed => Hidden::Haloed,
            _ => Hidden::Removed,
        },
    }
}

/// Lines between an instance's vertices, clipped to `margin` pixels around the view, and projected.
/// `color_at` gives the colour at a point of one of them.
fn segments(
    seen: &Seen,
    instance: &Instance,
    margin: f32,
    lines: impl Iterator<Item = [u32; 2]>,
    color_at: impl Fn([u32; 2], DVec3) -> [u8; 4],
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
    let project = |line: [u32; 2], point: DVec3| {
        let projected = pixel_from_mesh * point.extend(1.0);
        let pixel = (projected.xy() / projected.w).as_vec2();
        LineEnd { pixel, distance: projected.z as f32, color: color_at(line, point) }
    };
    let mut segments = Vec::with_capacity(lines.size_hint().0);
    for line @ [from, to] in lines {
        let Some([a, b]) = frustum.clip([mesh.point(from), mesh.point(to)]) else { continue };
        let (a, b) = (project(line, a), project(line, b));
        // A line that is seen end-on has no direction to be widened across.
        if (a.pixel - b.pixel).abs().element_sum() > 1e-3 {
            segments.push([a, b]);
        }
    }
    segments
}
