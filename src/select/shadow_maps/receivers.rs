//! Which surfaces a cascade of a shadow map darkens, and in which pixels.

use glam::DMat4;

use super::{MARGIN, MOST_SHEETS, Slice, Sun};
use crate::geometry::{Rect, project};
use crate::scene::Instance;
use crate::select::{Opacity, Surface};

/// Visible surfaces that a cascade darkens.
pub struct Receivers {
    pub surfaces: Vec<Surface>,
    /// The pixels where a shadow may fall on them.
    pub rect: Rect,
    /// Whether they cast shadows too, and so darken their own far side.
    pub cast: bool,
}

impl Sun<'_> {
    /// The visible opaque surfaces that reach into a slice. A large sheet, such as the ground, mostly lies outside the
    /// map, so it stands alone and has a rectangle of its own.
    pub(super) fn receivers(&self, slice: &Slice) -> Vec<Receivers> {
        let (seen, [start, end], ahead) = (self.seen, slice.distances, self.seen.ahead());
        let (mut groups, mut sheets) = ([Vec::new(), Vec::new()], Vec::new());
        for &instance in seen.surfaces() {
            let (nearest, farthest) = ahead.heights(&instance.bounds);
            if nearest > end || farthest < start {
                continue;
            }
            match self.map_on_sheet(instance, slice) {
                Some(rect) if seen.view.within(rect).scissor.is_empty() => {}
                Some(rect) if sheets.len() < MOST_SHEETS => sheets.push((vec![instance], rect)),
                _ => groups[usize::from(!seen.scene[instance.body].casts_shadow())].push(instance),
            }
        }
        let receivers = |(instances, rect): (Vec<&Instance>, Rect)| {
            let cast = seen.scene[instances.first()?.body].casts_shadow();
            let mut surfaces = seen.shell(&instances, Opacity::Opaque);
            surfaces.extend(
                seen.by_body(&instances).flat_map(|it| seen.caps(it.body, Opacity::Opaque)),
            );
            Some(Receivers { surfaces, rect, cast })
        };
        let groups = groups.into_iter().map(|it| (it, seen.view.scissor));
        groups.chain(sheets).filter_map(receivers).collect()
    }

    /// The pixels where a slice's map falls on the plane of an instance. `None` unless that is a sheet which is wider than
    /// the map and is seen from its lit side, so that nothing else of it can be dark.
    fn map_on_sheet(&self, instance: &Instance, slice: &Slice) -> Option<Rect> {
        let (map, light) =
            (slice.bounds().grown(MARGIN * slice.texel), self.light_from_world.matrix3.row(2));
        let is_large = instance.bounds.diagonal() > map.diagonal();
        let plane = is_large.then(|| self.lit_side(instance)).flatten()?;
        // Normals that lean away from the sheet's own could turn a part of it from the light.
        let axis = instance.mesh.thin_axis();
        let is_even = instance.mesh.normals.iter().all(|it| it[axis].abs() >= it.length());
        let is_lit = self.seen.view.faces(&plane) && plane.normal.dot(light) > 0.01 && is_even;
        let onto_sheet =
            plane.flattening(light.extend(0.0)) * DMat4::from(self.light_from_world.inverse());
        is_lit.then(|| project(&map, &(self.seen.view.pixel_from_world() * onto_sheet)).grown(1))
    }
}
