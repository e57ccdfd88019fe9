//! Asks the device which lines and which caps are visible, and where.
//!
//! The frame's own passes are run on a magnified image, with their own depth and stencil tests. Only their colours
//! change. Red and green hold the number of the line that a pixel lies on, and blue and alpha that of the cap that it shows.

use std::sync::Arc;

use ash::vk::ColorComponentFlags as Channel;
use glam::{Vec2, Vec4};

use super::cap_of;
use crate::error::{Result, ensure};
use crate::geometry::{Rect, Rgba, Size};
use crate::gpu::{Aspects, ColorTarget, Submission};
use crate::options::Options;
use crate::plan::{
    Attachment, Chain, Clear, Color, Draws, LineEnd, MeshDraw, Paint, Pass, Plan, RibbonForm,
};
use crate::plan::{Ribbons, Role, Step, chains, for_each_step};
use crate::renderer::Renderer;
use crate::state::MAX_LINE_WIDTH;

/// The image is magnified to about this many pixels: three times each way for 1280x720.
const PIXELS: f64 = 9e6;
const MOST_MAGNIFIED: u32 = 4;
/// Every device can draw an image this wide.
const LONGEST_SIDE: u32 = 4096;
/// A line of this width covers the centre of each pixel that it passes through.
const LINE_WIDTH: f32 = 1.5;
/// A line's colour passes through 8-bit sRGB, which keeps this many levels of a channel apart. So lines share numbers, but
/// seldom those that cross.
const LEVELS: u32 = 32;

pub struct Probe {
    /// Of the frame.
    pub size: Size,
    /// The probe's pixels to one of the frame's, each way.
    pub scale: u32,
    /// The part of the probe that has anything in it.
    pub area: Rect,
    pixels: Vec<[u8; 4]>,
    pub lines: Vec<ProbedLines>,
    /// Cap number 1 comes first.
    pub caps: Vec<MeshDraw>,
}

/// The lines of one pass.
pub struct ProbedLines {
    /// As the picture has them.
    pub ribbons: Ribbons,
    pub paint: Paint,
    /// Each with the number that it was drawn with.
    pub chains: Vec<(Chain, u32)>,
}

impl Probe {
    pub fn run(renderer: &mut Renderer, mut plan: Plan, options: &Options) -> Result<Self> {
        let size = plan.size;
        let most = MOST_MAGNIFIED.min(LONGEST_SIDE / size.width.max(size.height)).max(1);
        let scale = ((PIXELS / size.pixels() as f64).sqrt() as u32).clamp(1, most);
        let mut probe = Self {
            size,
            scale,
            area: Rect::default(),
            pixels: Vec::new(),
            lines: Vec::new(),
            caps: Vec::new(),
        };

        probe.recolor(&mut plan.steps, true);
        ensure!(
            probe.caps.len() < 1 << 16,
            BadInput,
            "a vector drawing can have at most 65,535 caps; write a .png"
        );
        magnify(&mut plan, scale);

        let submission = Submission::new(plan, Some(ColorTarget::Bytes), Aspects::COLOR);
        let submission = renderer.tune(submission, options)?;
        let readback = renderer.gpu.run(submission)?;
        (probe.area, probe.pixels) = (readback.submission.read_area, readback.color().to_vec());
        Ok(probe)
    }

    /// The number of the line at a point of the frame, or 0. Hidden lines have odd numbers, and lie under the others.
    pub fn line_at(&self, point: Vec2) -> u32 {
        let [x, y] = (point * self.scale as f32).floor().as_ivec2().to_array();
        let [low, high, ..] =
            self.pixel(x, y).map(|byte| (u32::from(byte) * (LEVELS - 1) + 127) / 255);
        low + LEVELS * high
    }

    /// The number of the cap at a pixel of the probe, or 0.
    pub fn cap_at(&self, x: i32, y: i32) -> usize {
        let [_, _, low, high] = self.pixel(x, y);
        u16::from_le_bytes([low, high]).into()
    }

    fn pixel(&self, x: i32, y: i32) -> [u8; 4] {
        let (column, row, size) =
            (x - self.area.left as i32, y - self.area.top as i32, self.area.size());
        let is_inside = (column as u32) < size.width && (row as u32) < size.height;
        if is_inside {
            self.pixels[row as usize * size.width as usize + column as usize]
        } else {
            [0; 4]
        }
    }

    /// Gives the passes their colours. Only `outer` ones have lines or caps of the drawing: see `for_each_outer_pass`.
    fn recolor(&mut self, steps: &mut Vec<Step>, outer: bool) {
        // An outline changes colour alone, and would need a wider dilation.
        steps.retain(|step| {
            !step.pass().is_some_and(|pass| {
                matches!(pass.draws, Draws::RowDistances(_) | Draws::Dilated(_))
            })
        });
        for step in steps {
            match step {
                Step::Group(group) => {
                    // A fact is about the colours that the technique gave.
                    let had_fact = group.fact.take().is_some();
                    self.recolor(&mut group.steps, outer && !had_fact);
                }
                Step::Draw(pass) if pass.paints() => pass.color = self.color_for(pass, outer),
                Step::Clear(clear) => clear.color = clear.color.map(|_| Vec4::ZERO),
                _ => {}
            }
        }
    }

    fn color_for(&mut self, pass: &mut Pass, outer: bool) -> Color {
        let cap = cap_of(pass).filter(|_| outer).cloned();
        match &mut pass.draws {
            Draws::Ribbons(ribbons) if outer => {
                *ribbons = self.numbered(ribbons, pass.color.paint);
                Color { write_mask: Channel::R | Channel::G, ..Color::OWN }
            }
            // Any other surface takes the place of a cap that it hides.
            _ if matches!(pass.role, Role::Surface | Role::Glass) => {
                let number = if cap.is_some() { self.caps.len() + 1 } else { 0 };
                self.caps.extend(cap);
                let [low, high] = (number as u16).to_le_bytes().map(|byte| f32::from(byte) / 255.0);
                Color {
                    write_mask: Channel::B | Channel::A,
                    ..Color::paint(Paint::Flat(Vec4::new(0.0, 0.0, low, high)))
                }
            }
            _ => Color::OFF,
        }
    }

    /// The same lines, thin and solid, each chain in the colour of its number.
    fn numbered(&mut self, ribbons: &Ribbons, paint: Paint) -> Ribbons {
        let first = self
            .lines
            .last()
            .and_then(|lines| lines.chains.last())
            .map_or(0, |(_, number)| number / 2);
        let numbers = (first..).map(|count| {
            2 * (count % (LEVELS * LEVELS / 2 - 1) + 1) + u32::from(ribbons.dash() > 0.0)
        });
        let chains: Vec<_> = chains(&ribbons.segments).into_iter().zip(numbers).collect();
        let mut segments = Vec::with_capacity(ribbons.segments.len());
        for (chain, number) in &chains {
            let levels =
                Vec2::new((number % LEVELS) as f32, (number / LEVELS) as f32) / (LEVELS - 1) as f32;
            let color_or_joint = Rgba::from_linear(levels.extend(0.0).extend(1.0)).0;
            segments.extend(
                chain.0.iter().map(|ends| ends.map(|end| LineEnd { color_or_joint, ..end })),
            );
        }
        self.lines.push(ProbedLines { ribbons: ribbons.clone(), paint, chains });
        Ribbons {
            segments: Arc::new(segments),
            width: LINE_WIDTH / self.scale as f32,
            form: RibbonForm::Loose,
            ..*ribbons
        }
    }
}

/// Makes everything `scale` times as large that a plan states in pixels.
fn magnify(plan: &mut Plan, scale: u32) {
    let (factor, size) =
        (scale as f32, Size::new(plan.size.width * scale, plan.size.height * scale));
    let sizes = [std::mem::replace(&mut plan.size, size), size];
    let larger = |area: &mut Rect| *area = area.rescaled(sizes, scale.into());
    (plan.samples, plan.background) = (1, Vec4::ZERO);
    for_each_step(&mut plan.steps, &mut |step| match step {
        Step::Draw(pass) if pass.attachment == Attachment::Frame => {
            larger(&mut pass.scissor);
            pass.transform.pixel_size /= factor;
            if let Draws::Ribbons(ribbons) = &mut pass.draws {
                Arc::make_mut(&mut ribbons.segments)
                    .as_flattened_mut()
                    .iter_mut()
                    .for_each(|end| end.pixel *= factor);
                ribbons.width = (ribbons.width * factor).min(2.0 * MAX_LINE_WIDTH);
                ribbons.setback = ribbons.setback.map(|pixels| pixels * factor);
            }
        }
        Step::Clear(Clear { area, .. }) | Step::Copy(_, area) => larger(area),
        _ => {}
    });
}
