//! Near and far planes that clip nothing and waste little.

use glam::DMat4;

use super::Viewpoint;
use crate::geometry::{Bounds, Frustum, Plane};
use crate::plan::DepthMode;
use crate::scene::{Instance, PassTransform, Scene, general};

/// The camera's own near and far, with the missing ones fitted.
pub fn depth_range(scene: &Scene, viewpoint: &Viewpoint, mode: DepthMode) -> (f64, f64) {
    if let (Some(near), Some(far)) = (viewpoint.near, viewpoint.far) {
        return (near, far);
    }
    let pose = viewpoint.world_from_eye;
    let ahead = Plane::new(pose.translation, -pose.z_axis);
    let pixel_from_world = viewpoint.pixel_from_eye() * DMat4::from(pose.inverse());
    let frustum = Frustum::new(&pixel_from_world, viewpoint.size.rect(), 1.0);
    // A pass's transform can bring into view what stands outside it.
    let transforms = scene.passes.iter().any(|pass| pass.given.transform.is_some());
    let caps = scene.bodies.iter().flat_map(|body| &body.caps).map(|cap| &cap.fan);
    let seen: Vec<_> = scene
        .instances
        .iter()
        .chain(caps)
        .filter(|it| transforms || frustum.touches(&it.bounds))
        .collect();

    // Each mirror or portal adds at most one crossing of the scene to the way that the light takes.
    let mirrors = seen.iter().any(|instance| scene[instance.body].is_opening());
    let crossings = if transforms {
        2
    } else if mirrors {
        scene.mirror_bounces
    } else {
        0
    };
    let farthest =
        seen.iter().map(|instance| ahead.heights(&instance.bounds).1).fold(0.0, f64::max)
            + f64::from(crossings) * scene.bounds().diagonal();
    // A pass's own matrix may put things anywhere at all.
    let moved = moved_by_matrices(scene);
    let (least_moved, most_moved) =
        if moved.is_empty() { (f64::INFINITY, 0.0) } else { ahead.heights(&moved) };
    let farthest = farthest.max(most_moved);
    let farthest = if farthest > 0.0 { farthest } else { 1.0 };

    let (near, far) = if viewpoint.perspective {
        let search = Search { ahead, frustum, viewpoint, enough: 1e-3 * farthest };
        let nearest = seen.iter().map(|instance| search.nearest(instance)).fold(farthest, f64::min);
        let nearest = nearest.min(least_moved.max(search.enough));
        // With the eye on a surface, something must be clipped. A standard buffer has the same
        // trouble sooner: past this ratio, far surfaces would round to "empty".
        let touching = nearest <= 1e-13 * farthest;
        let floor = if touching || mode == DepthMode::Standard { 1e-6 * farthest } else { 0.0 };
        // Room beyond the last surface costs a perspective buffer next to nothing.
        ((0.9 * nearest).max(floor), farthest * if mode == DepthMode::Linear { 1.1 } else { 2.0 })
    } else {
        let nearest =
            seen.iter().map(|instance| ahead.heights(&instance.bounds).0).fold(farthest, f64::min);
        (if transforms { 0.0 } else { (nearest - 0.01 * farthest).max(0.0) }, 1.01 * farthest)
    };
    match (viewpoint.near, viewpoint.far) {
        (Some(near), _) => (near, far.max(2.0 * near)),
        (_, Some(far)) => (near.min(far / 2.0), far),
        _ => (near, far),
    }
}

/// A box around where the matrices of a scene's own passes put what they draw.
fn moved_by_matrices(scene: &Scene) -> Bounds {
    let mut corners = Vec::new();
    for pass in &scene.passes {
        if let Some(PassTransform::Matrix(rows)) = &pass.given.transform {
            let drawn = pass.bodies.iter().flat_map(|&body| scene[body].bounds.corners());
            corners.extend(drawn.map(|corner| general(rows).project_point3(corner)));
        }
    }
    Bounds::around(corners.into_iter().filter(|corner| corner.is_finite()))
}

/// Finds how near an instance can come, looking closer only where a box says too little.
struct Search<'a> {
    ahead: Plane,
    frustum: Frustum,
    viewpoint: &'a Viewpoint,
    /// A near plane this far out leaves depth precise enough.
    enough: f64,
}

impl Search<'_> {
    fn of_box(&self, bounds: &Bounds) -> f64 {
        let around = bounds.distance_to(self.viewpoint.world_from_eye.translation);
        self.ahead.heights(bounds).0.max(around * self.viewpoint.corner_cosine())
    }

    fn nearest(&self, instance: &Instance) -> f64 {
        let (mesh, coarse) = (&instance.mesh, self.of_box(&instance.bounds));
        if coarse >= self.enough {
            return coarse;
        }
        let place = |vertex: u32| instance.world_from_mesh.transform_point3(mesh.point(vertex));
        let of_triangle = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(place);
            let to_plane = (b - a)
                .cross(c - a)
                .normalize_or_zero()
                .dot(self.viewpoint.world_from_eye.translation - a);
            self.of_box(&Bounds::around([a, b, c]))
                .max(to_plane.abs() * self.viewpoint.corner_cosine())
        };
        let clusters = mesh.clusters.iter().filter_map(|cluster| {
            let bounds = cluster.bounds().transformed(&instance.world_from_mesh);
            self.frustum.touches(&bounds).then(|| match self.of_box(&bounds) {
                coarse if coarse >= self.enough => coarse,
                _ => mesh.triangles[cluster.triangles.clone()]
                    .iter()
                    .map(of_triangle)
                    .fold(f64::INFINITY, f64::min),
            })
        });
        let lines = mesh.lines.iter().map(|line| self.of_box(&Bounds::around(line.map(place))));
        let points = mesh.points().map(|point| self.of_box(&Bounds::around([place(point)])));
        clusters.chain(lines).chain(points).fold(f64::INFINITY, f64::min)
    }
}
