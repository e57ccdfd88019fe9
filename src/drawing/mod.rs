//! A frame's lines and hatching as paths, for a vector file.
//!
//! The device decides what is visible, with the very passes that draw the picture. It draws them larger and thinner, each
//! line and each cap in a colour that tells which it is (`probe`). The host then follows each line through that image
//! (`strokes`), and traces and hatches each cap (`hatch`).

mod hatch;
mod paths;
mod probe;
mod strokes;

use glam::Vec2;

use crate::compose::Scope;
use crate::error::{Result, ensure};
use crate::frame::Frame;
use crate::geometry::{Rgba, Size};
use crate::options::{Options, Outputs};
use crate::plan::{Color, Draws, MeshDraw, Paint, Pass, Plan, Step};
use crate::renderer::Renderer;
use crate::scene::{Camera, Scene};
use crate::shot::Shot;
use probe::Probe;

/// A frame as vectors. Coordinates are in pixels, from the top left corner.
#[derive(Clone, Debug)]
pub struct Drawing {
    /// Of the frame.
    pub size: Size,
    /// The scene's.
    pub background: Rgba,
    /// All that is no path, such as shaded surfaces, over the background. `None` if there is nothing of that kind.
    pub picture: Option<Frame>,
    /// From the bottom up.
    pub layers: Vec<Layer>,
}

/// The paths of one kind and one part.
#[derive(Clone, Debug)]
pub struct Layer {
    /// What they are.
    pub kind: Kind,
    /// The part's id.
    pub id: u32,
    /// Of the strokes, or of the fill.
    pub color: Rgba,
    /// Of the strokes.
    pub width: f32,
    /// The lengths of a dash and of its gap.
    pub dashes: Option<[f32; 2]>,
    /// There is at least one.
    pub paths: Vec<Path>,
}

/// What the paths of a [`Layer`] are, in the order they are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Kind {
    /// Loops to fill by the even-odd rule. Where there is a picture, the caps are in that instead.
    Caps,
    Hatching,
    HiddenLines,
    VisibleLines,
    CapOutlines,
}

/// Straight lines from point to point.
#[derive(Clone, Debug)]
pub struct Path {
    /// A closed path ends with its first point again.
    pub points: Vec<Vec2>,
    /// How far along its dashes it starts.
    pub dash_offset: f32,
}

impl Renderer {
    /// Draws a scene's lines and hatching as paths. `options.outputs` plays no part.
    pub fn drawing(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        options: &Options,
    ) -> Result<Drawing> {
        ensure!(
            options.until.is_none(),
            BadInput,
            "a vector drawing is of a whole frame; leave `until` out"
        );
        let shot = Shot::new(scene, camera, options)?;
        self.adapter().check_size(shot.size)?;
        let probe = Probe::run(self, self.compose(&shot, Scope::Drawing)?, options)?;
        let picture = self.picture_under_paths(&shot)?;
        let mut layers =
            [strokes::layers(&probe), hatch::layers(&probe, picture.is_none())].concat();
        layers.retain(|layer| !layer.paths.is_empty());
        layers.sort_by_key(|layer| layer.kind);
        Ok(Drawing { size: shot.size, background: scene.background, picture, layers })
    }

    /// The frame less its paths, unless that would be only the background and some caps.
    fn picture_under_paths(&mut self, shot: &Shot) -> Result<Option<Frame>> {
        let mut plan = self.plan_of(shot)?;
        for_each_outer_pass(&mut plan.steps, &mut |pass| match &mut pass.draws {
            Draws::Ribbons(_) => pass.color = Color::OFF,
            Draws::Meshes(draws) if pass.color.blend.is_none() => {
                draws.iter_mut().for_each(|draw| draw.material.hatched = false)
            }
            _ => {}
        });
        let is_flat_cap = |pass: &Pass| {
            cap_of(pass).is_some_and(|cap| !cap.material.lit && !cap.material.translucent)
        };
        let needs_pixels = |plan: &Plan| {
            plan.passes().iter().any(|pass| pass.paints() && !pass.is_empty() && !is_flat_cap(pass))
        };
        let color = Options { outputs: Outputs::COLOR, ..shot.options.clone() };
        needs_pixels(&plan).then(|| self.render_tuned(&plan, &color)).transpose()
    }
}

/// Visits the passes that are in no mirror, no portal and no layer of translucency. What those draw is blended with other
/// things, so it stays in the picture.
fn for_each_outer_pass(steps: &mut [Step], visit: &mut impl FnMut(&mut Pass)) {
    for step in steps {
        match step {
            Step::Draw(pass) => visit(pass),
            Step::Group(group) if group.fact.is_none() => {
                for_each_outer_pass(&mut group.steps, visit)
            }
            _ => {}
        }
    }
}

/// The draw of a pass that paints a cap in the cap's own colour.
fn cap_of(pass: &Pass) -> Option<&MeshDraw> {
    let is_painted = pass.paints() && pass.color.paint == Paint::Own && pass.color.blend.is_none();
    pass.draws.meshes().first().filter(|draw| is_painted && draw.material.cap)
}
