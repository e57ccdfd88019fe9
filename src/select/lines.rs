//! The lines of a view: loose ones, wireframes, and the edges of drawings.

use glam::{DAffine3, DMat4, DVec3, DVec4, Vec4, Vec4Swizzles};

use super::edges::around;
use super::{OnObject, Opacity, Seen, SeenBody, Surface};
use crate::geometry::topology::Features;
use crate::geometry::{
    Bounds, CREASE_ANGLE, Frustum, Mesh, Plane, Primitive, Rect, Rgba, largest_scale,
};
use crate::options::Mechanism;
use crate::plan::{Blend, Color, LineEnd, MaterialFlags, Paint, Ribbons, Segment, chains};
use crate::scene::{self, Body, Instance, LineStyle, Solidity};
use crate::technique::lines::{HALO, Lines, Visibility, Wires};

/// A scrap of line on a rough surface is left out of a drawing if it is shorter than this many line widths.
const LONGEST_SPECK: f64 = 12.0;

/// A mesh with more triangles than this has its wireframe painted on its faces.
const DENSE: usize = 8192;

/// Which of a body's edges share a pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    ByBody,
    /// Each id has passes of its own, so that a vector file can name the parts of a model.
    ById,
}

#[derive(Default)]
pub struct AllLines {
    /// The hidden lines of dashed bodies. They come first, so that visible lines lie over them.
    pub hidden: Vec<OnObject<Vec<Lines>>>,
    /// The surfaces that hidden lines show through, which are those of every drawing, and the pixels where that may be.
    pub see_through: (Vec<Surface>, Rect),
    pub visible: Vec<OnObject<Vec<Lines>>>,
}

/// Each body's loose lines, such as a grid's, and then the edges that its `lines` key asks for.
pub fn lines(seen: &Seen, grouping: Grouping) -> AllLines {
    let mut all = AllLines::default();
    for object in seen.bodies() {
        let on_object = |reach: f32, surfaces: Vec<Surface>, input: Vec<Lines>| OnObject {
            name: format!("{} lines", object.body.name),
            rect: around(seen, object, reach),
            key: seen.key(object.body),
            surfaces,
            input,
        };
        let width = object.body.object.lines.unwrap_or_default().pixels(seen.size());
        if object.instances.iter().any(|instance| !instance.mesh.lines.is_empty()) {
            all.visible.push(on_object(width, Vec::new(), loose_lines(seen, object, width)));
        }
        let Some(lines) = &object.body.object.lines else { continue };
        let (reach, ink) = (width / 2.0 + HALO * seen.size().drawing_scale(), ink(seen, lines));
        let parts = object.instances.chunk_by(|a, b| grouping == Grouping::ByBody || a.id == b.id);
        let (mut ribbons, mut dashes) = (Vec::new(), Vec::new());
        // A vector file needs every line as a ribbon, and `--without depth-bias` is there to show ribbons z-fight.
        // A shader that computes depth runs for each sample, and `wire.frag` expects to run at a pixel's centre.
        let may_paint_faces = lines.style == LineStyle::Wireframe
            && grouping == Grouping::ByBody
            && !seen.view.frame.projection.mapping.needs_shader()
            && seen.options.uses(Mechanism::DepthBias);
        let is_painted = |it: &Instance| may_paint_faces && has_dense_faces(object.body, &it.mesh);
        let painted = Vec::from_iter(object.instances.iter().copied().filter(|it| is_painted(it)));
        let wires =
            (!painted.is_empty()).then(|| Wires { faces: seen.barycentric(&painted), width });
        for instances in parts {
            let (part, id) = (SeenBody { instances, ..object }, instances[0].id);
            if lines.style == LineStyle::Wireframe {
                ribbons.push(Ribbons::new(
                    wireframe(seen, part, reach, is_painted),
                    width,
                    id,
                    seen.is_perspective(),
                ));
                continue;
            }
            let (thin, dash) =
                (hidden_width(width), 6.0 * seen.size().drawing_scale() + 2.0 * width);
            for (segments, outline_caps) in
                drawing(seen, part, lines, reach).iter().zip([false, true])
            {
                let chains = chains(segments);
                let strokes = |width, dash| {
                    (!chains.is_empty())
                        .then(|| Ribbons::strokes(&chains, width, dash, outline_caps, id))
                };
                ribbons.extend(strokes(width, 0.0));
                dashes.extend(
                    (lines.style == LineStyle::Dashed).then(|| strokes(thin, dash)).flatten(),
                );
            }
        }
        if !dashes.is_empty() {
            all.hidden.push(on_object(
                reach,
                Vec::new(),
                vec![Lines { ribbons: dashes, wires: None, ink, shown: Visibility::Hidden }],
            ));
        }
        let (shown, marked) = match lines.style {
            LineStyle::Haloed => {
                (Visibility::Haloed, seen.shell(object.instances, Opacity::Opaque))
            }
            _ => (Visibility::Visible, Vec::new()),
        };
        all.visible.push(on_object(reach, marked, vec![Lines { ribbons, wires, ink, shown }]));
    }
    if !all.hidden.is_empty() {
        let is_drawing = |it: &SeenBody| it.body.is_drawing();
        let drawn: Vec<_> =
            seen.bodies().filter(is_drawing).flat_map(|it| it.instances).copied().collect();
        // Caps are not among them, because a section view shows no hidden lines on its cut.
        all.see_through =
            (seen.shell(&drawn, Opacity::Opaque), all.hidden.iter().map(|it| it.rect).collect());
    }
    all
}

/// Hidden lines are thinner than visible ones, but never too thin to see.
fn hidden_width(visible: f32) -> f32 {
    (0.6 * visible).max(1.0)
}

fn ink(seen: &Seen, lines: &scene::Lines) -> Color {
    // Black shows on a lit surface, on a light background, and on the paper that a clear one will be printed on.
    let background = seen.view.frame.background;
    let is_dark = background.dot(Vec4::new(0.21, 0.72, 0.07, 0.0)) < 0.18 && background.w >= 0.5;
    let usual = if is_dark && lines.style.is_blank() { Vec4::ONE } else { Vec4::W };
    let color = lines.color.map_or(usual, |color| color.linear());
    match lines.style {
        LineStyle::Wireframe => Color::ink(color),
        _ => Color::paint(Paint::Flat(color)).blended(Blend::Over),
    }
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
            let segments =
                LineProjection::of(seen, instance, width).segments(mesh, lines, color_at);
            all.push(Lines {
                ribbons: vec![Ribbons::new(segments, width, instance.id, seen.is_perspective())],
                wires: None,
                ink: if material.translucent {
                    Color::OWN.blended(Blend::Over)
                } else {
                    Color::OWN
                },
                shown: Visibility::Visible,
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

/// Whether a mesh is dense, and all its triangles leave their depth in the buffer.
fn has_dense_faces(body: &Body, mesh: &Mesh) -> bool {
    let is_solid = |it: &Primitive| body.solidity(it) == Solidity::Solid;
    mesh.triangles.len() > DENSE && !mesh.has_points() && mesh.primitives.iter().all(is_solid)
}

/// The segments of every edge; but of an instance whose wireframe `is_painted` on its faces, only of the silhouette.
fn wireframe(
    seen: &Seen,
    part: SeenBody,
    reach: f32,
    is_painted: impl Fn(&Instance) -> bool,
) -> Vec<Segment> {
    let of_instance = |it: &&Instance| {
        let (projection, edges) = (LineProjection::of(seen, it, reach), it.mesh.edges());
        if !is_painted(it) {
            return projection.segments(&it.mesh, edges.all(), |_, _| [0; 4]);
        }
        let facing = edges.facing(it.to_mesh(seen.view.eye()));
        let mut rim = edges.rim(&facing, |faces| if faces { 1 } else { -1 });
        rim.dedup_by_key(|it| it.0);
        projection.segments(&it.mesh, rim.into_iter().map(|it| it.0), |_, _| [0; 4])
    };
    // Most bodies have one instance, whose segments then need no copy.
    part.instances
        .iter()
        .map(of_instance)
        .reduce(|mut all, more| {
            all.extend(more);
            all
        })
        .unwrap_or_default()
}

/// The segments of a drawing: those of the meshes' own edges, and those that outline the caps of a section.
fn drawing(seen: &Seen, part: SeenBody, lines: &scene::Lines, reach: f32) -> [Vec<Segment>; 2] {
    let features = match lines.style {
        LineStyle::Silhouette => Features::Silhouettes,
        _ => Features::SilhouettesAndCreases(lines.crease.map_or(CREASE_ANGLE, f32::to_radians)),
    };
    let (mut edges, mut outlines) = (Vec::new(), Vec::new());
    for instance in part.instances {
        let w = if seen.is_perspective() { seen.distance(instance) } else { 1.0 };
        let line_width =
            w * f64::from(lines.pixels(seen.size()) * seen.view.frame.projection.pixel_size);
        let longest_speck = LONGEST_SPECK * line_width / largest_scale(&instance.world_from_mesh);
        let (mesh, eye) = (&instance.mesh, instance.to_mesh(seen.view.eye()));
        let drawn =
            mesh.edges().drawing(mesh, eye, features, seen.scene.seams_of(instance), longest_speck);
        let projection = LineProjection::of(seen, instance, reach);
        let (on_cut, others): (Vec<_>, Vec<_>) =
            drawn.into_iter().partition(|&ends| lies_on_cut(part.body, instance, ends));
        edges.extend(projection.segments(mesh, others.into_iter(), |_, _| [0; 4]));
        outlines.extend(projection.segments(mesh, on_cut.into_iter(), |_, _| [0; 4]));
    }
    let ids = part.instances[0].id..=part.instances[part.instances.len() - 1].id;
    let caps = part
        .body
        .caps
        .iter()
        .filter(|cap| ids.contains(&cap.fan.id) && lines.style != LineStyle::Silhouette);
    let projection = LineProjection::new(seen, &DAffine3::IDENTITY, &part.body.bounds, reach);
    outlines.extend(
        caps.flat_map(|cap| cap.shared_edges.iter())
            .filter_map(|&ends| projection.segment(ends, |_| [0; 4])),
    );
    [edges, outlines]
}

/// Whether an edge lies where its body's section has cut: in one of the planes, and behind none.
fn lies_on_cut(body: &Body, instance: &Instance, ends: [u32; 2]) -> bool {
    let tolerance = 1e-5 * body.bounds.diagonal();
    let heights = body.object.section.iter().map(|section| {
        let plane = Plane::new(section.point, section.normal);
        ends.map(|end| {
            plane.height(instance.world_from_mesh.transform_point3(instance.mesh.point(end)))
        })
    });
    !instance.is_uncut
        && heights.clone().any(|ends| ends.iter().all(|height| height.abs() < tolerance))
        && heights.flatten().all(|height| height > -tolerance)
}

/// Clips lines to what a view sees, and projects them to pixels.
struct LineProjection {
    /// Only the planes that the lines may cross.
    frustum: Frustum,
    pixel_from_space: DMat4,
}

impl LineProjection {
    /// For lines within `bounds` of some space. It keeps `margin` pixels around the view.
    fn new(seen: &Seen, world_from_space: &DAffine3, bounds: &Bounds, margin: f32) -> Self {
        let view = seen.view;
        let (mapping, distance) = (view.frame.projection.mapping, seen.ahead().equation());
        let near_and_far = [distance - DVec4::W * mapping.near, DVec4::W * mapping.far - distance];
        let mut frustum = view.frustum(f64::from(margin));
        frustum.0.extend(near_and_far.map(Plane::from_equation));
        let mut frustum = frustum.pulled_back(world_from_space);
        // Most meshes cross few of the planes, or none.
        frustum.0.retain(|plane| plane.heights(bounds).0 < 0.0);
        Self { frustum, pixel_from_space: view.pixel_from_world() * DMat4::from(*world_from_space) }
    }

    fn of(seen: &Seen, instance: &Instance, margin: f32) -> Self {
        Self::new(seen, &instance.world_from_mesh, instance.mesh.bounds(), margin)
    }

    /// `color_at` gives the colour at a point of the line.
    #[inline]
    fn segment(&self, ends: [DVec3; 2], color_at: impl Fn(DVec3) -> [u8; 4]) -> Option<Segment> {
        let project = |point: DVec3| {
            let projected = self.pixel_from_space * point.extend(1.0);
            LineEnd {
                pixel: (projected.xy() / projected.w).as_vec2(),
                distance: projected.z as f32,
                color_or_joint: color_at(point),
            }
        };
        let [a, b] = self.frustum.clip(ends)?;
        let (a, b) = (project(a), project(b));
        // A line that is seen end-on has no direction to be widened across.
        ((a.pixel - b.pixel).abs().element_sum() > 1e-3).then_some([a, b])
    }

    /// Of lines between a mesh's vertices.
    fn segments(
        &self,
        mesh: &Mesh,
        lines: impl Iterator<Item = [u32; 2]>,
        color_at: impl Fn([u32; 2], DVec3) -> [u8; 4],
    ) -> Vec<Segment> {
        let mut segments = Vec::with_capacity(lines.size_hint().0);
        for line @ [from, to] in lines {
            segments.extend(
                self.segment([mesh.point(from), mesh.point(to)], |point| color_at(line, point)),
            );
        }
        segments
    }
}
