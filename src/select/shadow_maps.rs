//! Fits shadow maps to what a view sees.
//!
//! A map covers only where a caster and a visible surface overlap, as the light sees them. Its texels come in a
//! few sizes, and lie on a grid that is fixed to the world, so that shadows do not shimmer as the camera moves.

mod receivers;

pub use receivers::Receivers;

use glam::{DAffine3, DMat3, DVec2, DVec3};

use super::{Seen, flat_normal};
use crate::geometry::{Bounds, Plane, Rect};
use crate::options::Mechanism;
use crate::scene::Instance;
use crate::technique::shadow_map::Cascade;

const MOST_CASCADES: usize = 4;
/// A view gets one more cascade each time its farthest surface is this many times as far as its nearest.
const DEPTH_RATIO: f64 = 5.0;
/// Only this many large flat casters are asked what they could shadow, since each looks at every receiver.
const MOST_SHEETS: usize = 16;
/// Texels that are smaller than this share of a pixel would show nothing more, and only take longer to draw.
const FINEST_TEXEL: f64 = 0.25;
/// Texels that are left free on each side of a map, for snapping and for the filter.
const MARGIN: f64 = 4.0;

/// The cascades of each light that asks for a shadow map.
pub fn shadow_maps<'a>(seen: &'a Seen<'a>) -> Vec<(Cascade, Vec<Receivers>)> {
    let mut all = Vec::new();
    for (number, light) in (1..).zip(&seen.scene.lights) {
        let Some(strength) = light.shadow_map else { continue };
        let sun = Sun::new(seen, light.homogeneous().truncate());
        let slices = if sun.visible.is_empty() { Vec::new() } else { sun.slices() };
        for (index, slice) in (1..).zip(&slices) {
            let cascade = if slices.len() == 1 { String::new() } else { format!(" {index}") };
            let name = format!("light {number} shadow map{cascade}");
            all.push((sun.cascade(name, strength, slice), sun.receivers(slice)));
        }
    }
    all
}

/// A view, and a directional light. In the light's space, z points to the light.
struct Sun<'a> {
    seen: &'a Seen<'a>,
    light_from_world: DAffine3,
    /// The surfaces in view, even under `--without culling`, which must not move the map.
    visible: Vec<&'a Instance>,
    /// Each with its box in the light's space.
    casters: Vec<(&'a Instance, Bounds)>,
    /// Where a shadow can fall on a visible surface, as the light sees it.
    shadowed: Bounds,
}

/// The part of the view within a range of distances, and the map that covers it.
struct Slice {
    distances: [f64; 2],
    /// The map's top left corner, in the light's space.
    corner: DVec2,
    /// The texels from there that it needs.
    used: Rect,
    texel: f64,
}

impl Slice {
    /// What its texels cover, in the light's space.
    fn bounds(&self) -> Bounds {
        // An image's y runs down.
        let far_corner =
            self.corner + self.used.size().extent() * DVec2::new(self.texel, -self.texel);
        Bounds::around([self.corner, far_corner].map(|it| it.extend(0.0)))
    }
}

impl<'a> Sun<'a> {
    fn new(seen: &'a Seen<'a>, toward_light: DVec3) -> Self {
        let x = toward_light.any_orthonormal_vector();
        let light_from_world = DAffine3::from_mat3(
            DMat3::from_cols(x, toward_light.cross(x), toward_light).transpose(),
        );
        let frustum = seen.view.frustum(1.0);
        let visible =
            seen.surfaces().iter().copied().filter(|it| frustum.touches(&it.bounds)).collect();
        let mut sun =
            Self { seen, light_from_world, visible, casters: Vec::new(), shadowed: Bounds::EMPTY };
        sun.find_casters();
        sun
    }

    /// Finds the casters whose shadows may fall on a visible surface, and where.
    fn find_casters(&mut self) {
        let outline =
            |instance: &&Instance| flattened(in_light_space(instance, &self.light_from_world));
        let receivers: Bounds = self.visible.iter().map(outline).collect();
        let mut sheets = 0;
        for caster in self.seen.scene.casters() {
            let bounds = in_light_space(caster, &self.light_from_world);
            let mut shadowed = flattened(bounds).intersection(&receivers);
            // A flat caster, such as the ground, cannot shadow itself, and mostly has nothing behind it.
            let is_large = shadowed.diagonal() > receivers.diagonal() / 4.0 && sheets < MOST_SHEETS;
            if is_large && let Some(plane) = self.lit_side(caster) {
                sheets += 1;
                let behind = self.visible.iter().filter(|it| it.heights(&plane).0 < 0.0);
                shadowed = shadowed.intersection(&behind.map(outline).collect());
            }
            // With no bias it does shadow itself, and that acne is what `--without` is to show.
            if !shadowed.is_empty() || !self.seen.options.uses(Mechanism::DepthBias) {
                self.casters.push((caster, bounds));
                self.shadowed = Bounds::from_iter([self.shadowed, shadowed]);
            }
        }
    }

    /// The plane of a flat instance, with its front to the light.
    fn lit_side(&self, instance: &Instance) -> Option<Plane> {
        let normal = flat_normal(instance);
        let toward_light = self.light_from_world.matrix3.row(2);
        let is_flat = instance.mesh.is_flat() && !instance.mesh.has_points();
        is_flat.then(|| {
            Plane::new(instance.bounds.center(), normal * normal.dot(toward_light).signum())
        })
    }

    /// From near to far. A nearer slice gets a map of its own only if that is finer, and if it would show.
    fn slices(&self) -> Vec<Slice> {
        let projection = &self.seen.view.frame.projection;
        let visible: Bounds = self.visible.iter().map(|it| it.bounds).collect();
        let (nearest, farthest) = self.seen.ahead().heights(&visible);
        let farthest = farthest.clamp(projection.mapping.near, projection.mapping.far);
        let nearest = nearest
            .max(projection.mapping.near)
            .max(farthest / DEPTH_RATIO.powi(MOST_CASCADES as i32));
        let ratio = if projection.mapping.perspective { farthest / nearest } else { 1.0 };
        let pixel = f64::from(projection.pixel_size)
            * if projection.mapping.perspective { nearest } else { 1.0 };
        let slice = |end| self.slice(end, FINEST_TEXEL * pixel);
        let count = (ratio.log(DEPTH_RATIO).ceil() as usize).clamp(1, MOST_CASCADES);

        let mut slices = vec![Slice { distances: [f64::MIN, f64::MAX], ..slice(farthest) }];
        for index in (1..count).rev() {
            let end = round_up(nearest * ratio.powf(index as f64 / count as f64));
            let (finer, coarser) = (slice(end), &mut slices[0]);
            if coarser.texel > pixel && finer.texel < 0.6 * coarser.texel {
                coarser.distances[0] = end;
                slices.insert(0, finer);
            }
        }
        slices
    }

    /// A map for all that is shadowed in the view, up to a distance.
    fn slice(&self, end: f64, finest_texel: f64) -> Slice {
        let (view, scissor) = (self.seen.view, self.seen.view.scissor);
        let light_from_eye = self.light_from_world * view.eye_from_world.inverse();
        let corner = |x: u32, y: u32| DVec3::new(x.into(), y.into(), 0.0);
        let image = Bounds {
            min: corner(scissor.left, scissor.top),
            max: corner(scissor.right, scissor.bottom).with_z(end),
        };
        let frustum = image.corners().map(|it| {
            light_from_eye.transform_point3(view.frame.projection.unproject(it.truncate(), it.z))
        });
        let in_view = flattened(Bounds::around(frustum));
        let covered = Some(in_view.intersection(&self.shadowed))
            .filter(|it| it.diagonal() > 0.0)
            .unwrap_or(in_view);
        let map = view.frame.shadow_map.size();
        let texel = round_up(
            finest_texel.max(covered.size().max_element() / (f64::from(map.width) - 2.0 * MARGIN)),
        );
        let top_left = (DVec2::new(covered.min.x, covered.max.y) / texel).round()
            + DVec2::new(-MARGIN, MARGIN);
        let used = Rect::covering(DVec2::ZERO, covered.size().truncate() / texel + 2.0 * MARGIN);
        Slice {
            distances: [f64::MIN, end],
            corner: top_left * texel,
            used: used.intersection(map.rect()),
            texel,
        }
    }

    fn cascade(&self, name: String, strength: f32, slice: &Slice) -> Cascade {
        let width = slice.texel * f64::from(self.seen.view.frame.shadow_map.side);
        let map = slice.bounds();
        let in_map = self
            .casters
            .iter()
            .filter(|(_, bounds)| !flattened(*bounds).intersection(&map).is_empty());
        let (casters, boxes): (Vec<_>, Vec<_>) = in_map.copied().unzip();
        let around = if boxes.is_empty() { map } else { Bounds::from_iter(boxes) };
        let around = around.grown(0.01 * around.size().z + MARGIN * slice.texel);
        let origin = slice.corner.extend(around.max.z);
        let cube_from_light =
            DAffine3::from_scale(DVec3::new(width, -width, -around.size().z).recip())
                * DAffine3::from_translation(-origin);
        let is_seen_from_behind =
            |it: &&Instance| self.lit_side(it).is_some_and(|plane| !self.seen.view.faces(&plane));
        let (sheets, casters): (Vec<_>, Vec<_>) =
            casters.into_iter().partition(is_seen_from_behind);
        let light = self.light_from_world.matrix3.row(2).extend(0.0);
        Cascade {
            name,
            strength,
            cube_from_world: cube_from_light * self.light_from_world,
            used: slice.used,
            texel: slice.texel as f32,
            distances: slice.distances.map(|it| it.clamp(f32::MIN.into(), f32::MAX.into()) as f32),
            casters: self.seen.casters(&casters, light),
            sheets_from_behind: self.seen.casters(&sheets, light),
        }
    }
}

fn in_light_space(instance: &Instance, light_from_world: &DAffine3) -> Bounds {
    match instance.mesh.has_points() {
        true => instance.bounds.transformed(light_from_world),
        false => instance.mesh.bounds().transformed(&(light_from_world * instance.world_from_mesh)),
    }
}

/// A box as the light sees it, with no depth.
fn flattened(bounds: Bounds) -> Bounds {
    Bounds { min: bounds.min.with_z(0.0), max: bounds.max.with_z(0.0) }
}

/// The next power of the square root of 2.
fn round_up(length: f64) -> f64 {
    ((2.0 * length.max(1e-30).log2()).ceil() / 2.0).exp2()
}
