//! A frame cut into the steps that measure one pixel: each object of each pass by itself, and only around that pixel.

use std::sync::Arc;

use glam::{DMat4, DVec4};

use crate::geometry::{Rect, project};
use crate::plan::{Attachment, Clear, Color, Depth, Draws, InstanceData, MeshDraw, OcclusionQuery};
use crate::plan::{Pass, Plan, Ribbons, Segment, Stencil, Step};

/// What may change the pixel. `number` is that of the plan's pass, from 1.
pub enum Suspect {
    /// A clear that covers the pixel. It has one reading of the pixel, afterwards.
    Clear { number: usize, name: String },
    /// One object of one pass, which `pass` draws at the pixel. It has two queries (whether it covers the pixel,
    /// and whether it passes) and two readings of the pixel (before and after).
    Object { number: usize, id: u32, pass: Box<Pass> },
}

/// The steps that measure the pixel, and what each measurement is of.
pub fn dissect(plan: &Plan, [x, y]: [u32; 2]) -> (Vec<Step>, Vec<Suspect>) {
    // Lines and outlines read the depth and stencil of the pixels nearby, so those must be drawn too.
    let reach = plan.passes().into_iter().map(|pass| match &pass.draws {
        Draws::Ribbons(ribbons) => ribbons.width as u32 + 4,
        Draws::Dilated(dilation) => dilation.radius as u32 + 1,
        _ => 0,
    });
    let pixel = Rect::new(x, y, 1, 1);
    let around = pixel.grown(reach.max().unwrap_or(0)).intersection(plan.size.rect());
    let row = Rect { left: around.left, right: around.right, ..pixel };
    let ring = [
        Rect { bottom: y, ..around },
        Rect { top: y + 1, ..around },
        Rect { right: x, ..row },
        Rect { left: x + 1, ..row },
    ];

    let (mut steps, mut suspects, mut number) = (Vec::new(), Vec::new(), 0);
    for step in plan.flat_steps() {
        let whole = match step {
            Step::Draw(pass) => pass,
            Step::Clear(clear) => {
                steps.push(Step::Clear(Clear {
                    area: clear.area.intersection(around),
                    ..clear.clone()
                }));
                if clear.area.contains(pixel) {
                    steps.push(Step::ReadPixel([x, y]));
                    suspects.push(Suspect::Clear { number: number + 1, name: clear.name.clone() });
                }
                continue;
            }
            &Step::Copy(direction, _) => {
                steps.push(Step::Copy(direction, around));
                continue;
            }
            _ => continue,
        };
        number += 1;
        if whole.attachment == Attachment::ShadowMap {
            // Any texel of the map may decide the pixel, but the map itself does nothing to it.
            steps.push(Pass { query: None, ..whole.clone() }.into());
            continue;
        }
        let near =
            Pass { scissor: whole.scissor.intersection(around), query: None, ..whole.clone() };
        if let Draws::RowDistances(_) = near.draws {
            // It draws to an image of its own, and so does nothing to the pixel.
            steps.push(near.into());
            continue;
        }
        let objects = by_object(plan, &near);
        let near = Pass { draws: Draws::NONE, ..near };
        for (id, draws) in objects.into_iter().filter(|(_, draws)| !draws.is_empty()) {
            let part = |rect| Pass {
                draws: draws.clone(),
                scissor: near.scissor.intersection(rect),
                ..near.clone()
            };
            let center = Pass { query: Some(OcclusionQuery::Samples), ..part(pixel) };
            let covers = Pass {
                depth: Depth::OFF,
                peel: false,
                stencil: Stencil::OFF,
                stencil_back: None,
                color: Color::OFF,
                ..center.clone()
            };
            let read = || Step::ReadPixel([x, y]);
            steps.extend([read(), covers.into(), center.clone().into(), read()]);
            steps.extend(ring.map(part).map(Step::Draw));
            suspects.push(Suspect::Object { number, id, pass: Box::new(center) });
        }
    }
    (steps, suspects)
}

/// A pass's draws that may reach its scissor, gathered by id in the order they first appear.
fn by_object(plan: &Plan, pass: &Pass) -> Vec<(u32, Draws)> {
    let area = pass.scissor;
    let meshes = match &pass.draws {
        _ if area.is_empty() => return Vec::new(),
        Draws::Meshes(meshes) => meshes,
        Draws::Ribbons(ribbons) => {
            let near = |[a, b]: &&Segment| {
                let (min, max) =
                    (a.pixel.min(b.pixel) - ribbons.width, a.pixel.max(b.pixel) + ribbons.width);
                !Rect::covering(min.as_dvec2(), max.as_dvec2()).intersection(area).is_empty()
            };
            let segments = Arc::new(ribbons.segments.iter().filter(near).copied().collect());
            return vec![(ribbons.id, Draws::Ribbons(Ribbons { segments, ..ribbons.clone() }))];
        }
        Draws::Dilated(dilation) => return vec![(dilation.id, pass.draws.clone())],
        _ => return vec![(0, pass.draws.clone())],
    };
    let half = plan.size.extent() / 2.0;
    let pixel_from_clip = DMat4::from_cols(
        DVec4::X * half.x,
        DVec4::Y * half.y,
        DVec4::Z,
        DVec4::new(half.x, half.y, 0.0, 1.0),
    );
    let pixel_from_eye = pixel_from_clip * pass.transform.clip_from_eye.as_dmat4();

    let mut objects: Vec<(u32, Vec<MeshDraw>)> = Vec::new();
    for draw in meshes {
        let reaches = |instance: &&InstanceData| {
            let rect =
                project(draw.mesh.bounds(), &(pixel_from_eye * instance.matrix().as_dmat4()));
            !rect.grown(1).intersection(area).is_empty()
        };
        for &instance in draw.instances.iter().filter(|it| draw.mesh.has_points() || reaches(it)) {
            let single = MeshDraw { instances: [instance].into(), ..draw.clone() };
            match objects.iter_mut().find(|(id, _)| *id == instance.id) {
                Some((_, draws)) => draws.push(single),
                None => objects.push((instance.id, vec![single])),
            }
        }
    }
    objects.into_iter().map(|(id, draws)| (id, Draws::Meshes(draws))).collect()
}
