//! Warnings for the techniques that cannot do all that an object's meshes would need.

use super::{Body, Scene, Solidity};
use crate::geometry::Primitive;

pub fn shortfalls(scene: &Scene) -> Vec<String> {
    let has_volumes = scene.lights.iter().any(|light| light.volume_shadow.is_some());
    let mut warnings = Vec::new();
    for body in scene.bodies.iter().filter(|_| scene.passes.is_empty()) {
        let instances = &scene.instances[body.instances.clone()];
        let has = |test: fn(&Body, &Primitive) -> bool| {
            instances.iter().flat_map(|it| &it.mesh.primitives).any(|it| test(body, it))
        };
        let name = &body.name;
        let has_points = || has(|_, primitive| !primitive.points.is_empty());
        if body.object.lines.is_some() && has_points() {
            warnings.push(format!("{name:?} has points, which have no edges for `lines` to draw"));
        }
        if !(has_volumes && body.casts_shadow()) {
            continue;
        }
        let way_out =
            "a `shadow_map`, or a flat object with `receives_shadow`, gives the true shadow";
        if has_points() {
            warnings.push(format!("the points of {name:?} cast no `volume_shadow`; {way_out}"));
        }
        if has(|body, it| matches!(body.solidity(it), Solidity::Cutout(_) | Solidity::Mixed)) {
            warnings.push(format!(
                "{name:?} has holes in its texture, but casts the `volume_shadow` of its whole triangles; {way_out}"
            ));
        }
    }
    warnings
}
