//! The caps of sections that a view shows. A cap takes three passes, so thousands of small ones share theirs.

use glam::Vec4;
use rustc_hash::FxHashMap;

use super::{Opacity, Seen, Surface, single};
use crate::plan::{Color, Draws, Elements, InstanceData, MaterialFlags};
use crate::scene::{self, Body, Instance};
use crate::technique::cap::Cap;

/// A cap's own passes cost about as much as filling and wiping this many pixels.
const PIXELS_PER_CAP: usize = 4096;

/// The caps that look alike: those with one plane, id, colour and hatching, as bits.
type Look = ([u64; 4], u32, [u32; 4], Option<u32>);

/// Caps that share their passes, and may still take more.
struct Batch {
    /// Its place among the body's caps.
    index: usize,
    /// The pixels that filling them one by one would cost.
    budget: usize,
}

fn look_of(cap: &scene::Cap) -> Look {
    let plane = cap.plane.equation().to_array().map(f64::to_bits);
    (
        plane,
        cap.fan.id,
        cap.color.to_array().map(f32::to_bits),
        cap.hatching.map(|it| it.period.to_bits()),
    )
}

impl Seen<'_> {
    /// A body's caps. Those that look alike and stand apart are counted in one pass and filled in one, since no count
    /// can cancel another there. But the fill covers the rectangle around them all, so they must lie near enough together.
    pub(super) fn caps(&self, body: &Body, opacity: Opacity) -> Vec<Surface> {
        let (mut all, mut batches) = (Vec::<Cap>::new(), FxHashMap::<Look, Batch>::default());
        for source in &body.caps {
            let Some(cap) = self.cap(body, source, opacity) else { continue };
            if source.stands_apart {
                let (look, cost) = (look_of(source), PIXELS_PER_CAP + cap.rect.size().pixels());
                if let Some(batch) = batches.get_mut(&look)
                    && let Cap { rect, fan: Draws::Meshes(fans), .. } = &mut all[batch.index]
                    && rect.union(cap.rect).size().pixels() <= batch.budget + cost
                {
                    (*rect, batch.budget) = (rect.union(cap.rect), batch.budget + cost);
                    fans.extend_from_slice(cap.fan.meshes());
                    continue;
                }
                batches.insert(look, Batch { index: all.len(), budget: cost });
            }
            all.push(cap);
        }
        all.into_iter().map(Surface::Cap).collect()
    }

    /// `None` if the cap is out of view, or has another opacity.
    pub(super) fn cap(&self, body: &Body, cap: &scene::Cap, opacity: Opacity) -> Option<Cap> {
        let rect = self.rect(&self.cull([&cap.fan]));
        if self.view.within(rect).scissor.is_empty()
            || !opacity.includes(cap.color.w < self.solid_alpha)
        {
            return None;
        }
        Some(Cap {
            name: format!("{} cap", body.name),
            rect,
            fan: self.cap_draws(cap, &cap.fan),
            cover: self.cap_draws(cap, &cap.cover),
            color: Color::paint(self.paint(body)),
            faces_eye: self.view.faces(&cap.plane),
        })
    }

    /// A cap's fan or its cover, in the cap's material.
    pub(super) fn cap_draws(&self, cap: &scene::Cap, instance: &Instance) -> Draws {
        let body = &self.scene[instance.body];
        let material = MaterialFlags {
            lit: !(body.object.unlit || body.is_blank() || body.is_drawing()),
            translucent: cap.color.w < self.solid_alpha,
            cap: true,
            hatched: cap.hatching.is_some(),
            ..MaterialFlags::default()
        };
        // On a line drawing, a part's own colour is only a wash under the hatching.
        let washed = (body.is_blank() || body.is_drawing()) && material.hatched;
        let color =
            if washed { cap.color.lerp(Vec4::ONE.with_w(cap.color.w), 0.55) } else { cap.color };
        let hatch_period = cap.hatching.map_or(0.0, |it| it.period * self.size().drawing_scale());
        let data = InstanceData { color, hatch_period, ..self.instance_data(instance) };
        let all = Elements::Triangles(0..instance.mesh.triangles.len());
        Draws::Meshes(vec![single(instance, all, (material, data))])
    }
}
