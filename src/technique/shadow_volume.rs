//! Shadow volumes, by depth-fail counting. Each caster's lit faces, swept away from the light,
//! close a volume. Behind a visible point, a ray from the eye leaves as many volumes as it enters,
//! unless the point lies in one. Counting behind the surface, where the depth test fails, stays
//! right when the eye itself is in shadow.
//!
//! It fails where the number of casters over a point is a multiple of the counter's range. It
//! knows geometry only, so a cutout texture casts the shadow of its whole triangle.

use std::sync::Arc;

use ash::vk::{CompareOp, StencilOp};
use glam::{DAffine3, DMat4, DVec3, DVec4, Vec4};

use crate::model::Alpha;
use crate::plan::{Bias, Color, Depth, Draws, Elements, Look, Pass, Stencil, Volume};
use crate::scene::Instance;
use crate::view::{View, Warp};

/// How many times its distance from a lamp a vertex is swept. Infinity would be neater, but an
/// orthographic camera cannot project it.
const SWEEP: f64 = 1e4;

pub fn shadows(view: &View, light: DVec4, strength: f32) -> Vec<Pass> {
    let counter = view.stage.bits.scratch();
    let on_depth_fail =
        |depth_fail_op| Stencil { depth_fail_op, write_mask: counter, ..view.guard };
    let count = Pass {
        // A volume's lid is the lit surface itself, and must lose to it every time.
        transform: view.transform(&Warp { setback: 1e-5, ..Warp::NONE }),
        depth: Depth { bias: Bias::ROUNDING, ..Depth::test(CompareOp::LESS) },
        // The far end must be counted, however far away it is.
        depth_clamp: true,
        stencil: on_depth_fail(StencilOp::DECREMENT_AND_WRAP),
        stencil_back: Some(on_depth_fail(StencilOp::INCREMENT_AND_WRAP)),
        ..Pass::helper(
            "count",
            "Counts the faces of the shadow volumes that lie behind the visible surface.",
            view,
            Draws::Volume(Arc::new(volumes(view, light))),
        )
    };
    // Where the light only grazes a face, the volume over it is thinner than depth can tell.
    let dark_sides = Pass {
        depth: Depth::VISIBLE,
        stencil: view.guard.setting(counter),
        ..Pass::helper(
            "dark sides",
            "Marks the visible faces of solids that are turned away from the light.",
            view,
            dark_sides(view, light),
        )
    };
    let darken = Pass {
        // The far plane is behind every surface, but not behind the background.
        depth: Depth::test(CompareOp::GREATER),
        stencil: Stencil::any_of(counter),
        ..Pass::effect(
            "darken",
            "Darkens the surfaces whose count is not zero.",
            view,
            Draws::FAR,
            Color::darken(strength),
        )
    };
    vec![count, dark_sides, darken, view.wipe(counter)]
}

fn casters<'a>(view: &View<'a>) -> impl Iterator<Item = &'a Instance> {
    let scene = view.stage.scene;
    scene.instances.iter().filter(|instance| scene[instance.body].casts_shadow())
}

fn dark_sides(view: &View, light: DVec4) -> Draws {
    let solids = view.cull(casters(view)).into_iter().filter(|it| view.is_solid_to(it, light));
    let draw = |instance: &Instance| {
        let away = instance.mesh.edges().facing(-instance.to_mesh(light));
        let faces = instance.mesh.triangles.iter().zip(away).filter(|(_, away)| *away);
        let faces = Elements::Chosen(Arc::new(faces.map(|(face, _)| *face).collect()));
        view.single(instance, faces, Look::default(), Vec4::ONE)
    };
    Draws::Meshes(solids.map(draw).collect())
}

fn volumes(view: &View, light: DVec4) -> Volume {
    let frustum = view.frustum(1.0);
    // A volume misses the view if its caster is outside one side, and is swept farther out.
    let reaches_view = |instance: &Instance| {
        frustum.0.iter().all(|side| {
            let highest = side.heights(&instance.bounds).1;
            highest >= 0.0 || side.equation().dot(light) < highest * light.w
        })
    };
    let mut volume = Volume::default();
    for instance in casters(view).filter(|instance| reaches_view(instance)) {
        sweep(&mut volume, view, instance, light, &weights(view, instance, light));
    }
    for cap in view.stage.scene.casting_caps().filter(|cap| reaches_view(&cap.fan)) {
        // A fan's triangles keep their signs, so that they cancel outside the cap.
        let side = if cap.plane.equation().dot(light) > 0.0 { 1 } else { -1 };
        sweep(&mut volume, view, &cap.fan, light, &vec![side; cap.fan.mesh.triangles.len()]);
    }
    clip_to_near_plane(&mut volume, view.stage.mapping.near as f32);
    volume
}

/// Depth clamping switches the near plane off too, and GPUs interpolate depth wildly across a
/// triangle that runs on behind the eye. Nothing that near is behind a surface, so it can go.
fn clip_to_near_plane(Volume { points, triangles }: &mut Volume, near: f32) {
    let heights: Vec<_> = points.iter().map(|point| -point.z - near * point.w).collect();
    let kept = |point: u32| heights[point as usize] >= 0.0;
    let crossing: Vec<_> =
        triangles.extract_if(.., |corners| !corners.iter().all(|&it| kept(it))).collect();
    for [a, b, c] in crossing {
        let mut polygon = Vec::new();
        for (from, to) in [(a, b), (b, c), (c, a)] {
            polygon.extend(kept(from).then_some(from));
            if kept(from) != kept(to) {
                // Measured from the kept end, the point is the same for both triangles of the edge.
                let [inner, outer] =
                    (if kept(from) { [from, to] } else { [to, from] }).map(|it| it as usize);
                let t = f64::from(heights[inner])
                    / (f64::from(heights[inner]) - f64::from(heights[outer]));
                polygon.push(points.len() as u32);
                points.push(points[inner].as_dvec4().lerp(points[outer].as_dvec4(), t).as_vec4());
            }
        }
        triangles.extend((2..polygon.len()).map(|i| [polygon[0], polygon[i - 1], polygon[i]]));
    }
}

/// For each triangle: 1 to sweep it as it is, -1 to sweep it turned over, or 0.
fn weights(view: &View, instance: &Instance, light: DVec4) -> Vec<i32> {
    let (mesh, body) = (&instance.mesh, &view.stage.scene[instance.body]);
    let lit = mesh.edges().facing(instance.to_mesh(light));
    // A solid's lit faces stop every ray. Of an open mesh the others count too, turned over.
    let unlit = if view.is_solid_to(instance, light) { 0 } else { -1 };
    let mut weights = vec![0; lit.len()];
    for primitive in
        mesh.primitives.iter().filter(|primitive| body.alpha(primitive) != Alpha::Blend)
    {
        primitive
            .triangles
            .clone()
            .for_each(|face| weights[face] = if lit[face] { 1 } else { unlit });
    }
    weights
}

/// The `f32` corners of a very large caster, such as the ground, misplace it by more than the pass's
/// bias covers. Its volume moves by that much, into a solid or behind a sheet.
fn sinking(view: &View, instance: &Instance, light: DVec4) -> DVec3 {
    let (center, size) = (instance.bounds.center(), instance.mesh.bounds().size());
    let from = |source: DVec4| (center * source.w - source.truncate()).normalize_or_zero();
    let way = if size.min_element() == 0.0 {
        let normal =
            instance.world_from_mesh.matrix3.inverse().row(size.min_position()).normalize_or_zero();
        normal * normal.dot(from(view.eye())).signum()
    } else {
        from(light) * f64::from(view.is_solid_to(instance, light))
    };
    way * 2.0 * f64::from(f32::EPSILON) * instance.bounds.diagonal()
}

fn sweep(volume: &mut Volume, view: &View, instance: &Instance, light: DVec4, weights: &[i32]) {
    let (mesh, welded) = (&instance.mesh, &instance.mesh.solids().welded);
    let sunk = DAffine3::from_translation(sinking(view, instance, light));
    let eye_from_mesh = view.eye_from_world * sunk * instance.world_from_mesh;
    let (light, reach) =
        (DMat4::from(view.eye_from_world) * light, 2.0 * view.stage.scene.bounds().diagonal());
    // Each vertex that is used becomes two points: itself, and next to it its swept twin.
    let mut indices = vec![None; welded.len()];
    let mut point = |vertex: u32| {
        *indices[welded[vertex as usize] as usize].get_or_insert_with(|| {
            let start = eye_from_mesh.transform_point3(mesh.point(vertex)).extend(1.0);
            let end = if light.w == 0.0 {
                start - light * reach
            } else {
                start - light * (1.0 - 1.0 / SWEEP)
            };
            volume.points.extend([start.as_vec4(), end.as_vec4()]);
            volume.points.len() as u32 - 2
        })
    };
    for (triangle, &weight) in
        mesh.triangles.iter().zip(weights).filter(|(_, weight)| **weight != 0)
    {
        let [a, b, c] = triangle.map(&mut point);
        let (b, c) = if weight > 0 { (b, c) } else { (c, b) };
        volume.triangles.extend([[a, b, c], [a + 1, c + 1, b + 1]]);
    }
    for edge in mesh.edges().rim(weights, |weight| weight) {
        let [a, b] = edge.map(&mut point);
        volume.triangles.extend([[b, a, a + 1], [b, a + 1, b + 1]]);
    }
}
