//! The passes that techniques start from. Each takes its camera, scissor, clip plane, winding and
//! stencil test from the view, so a technique states only what is special to it.

use ash::vk::{self, StencilOp};

use super::{View, Warp};
use crate::plan::{
    Attachment, Color, Cull, Depth, Draws, Pass, Role, Stencil, Step, for_each_pass, passes_in,
};

impl View<'_> {
    /// Draws opaque surfaces: it tests and writes depth, and paints their own colours.
    pub fn surface(&self, name: &str, purpose: &'static str, draws: Draws) -> Pass {
        // Only meshes are in the scene's space. Lines and volumes are clipped when they are made.
        let clip = if matches!(draws, Draws::Meshes(_)) { self.clip } else { None };
        Pass {
            name: name.to_owned(),
            purpose: purpose.into(),
            role: Role::Surface,
            draws,
            attachment: Attachment::Frame,
            projector: None,
            transform: self.transform(&Warp::NONE),
            clip_plane: clip.map(|plane| self.clip_plane(&plane)),
            lighting: self.lighting.clone(),
            scissor: self.scissor,
            scissor_shows: false,
            cull: Cull::Unseen,
            front_face: self.front_face(),
            polygon_mode: vk::PolygonMode::FILL,
            wire: None,
            depth_clamp: false,
            peel: false,
            peel_keeps_ties: false,
            collects: false,
            depth: Depth::NEAREST,
            stencil: self.stencil_test,
            stencil_back: None,
            color: Color::OWN,
            query: None,
        }
    }

    /// Touches neither colour nor depth, and draws both sides of each triangle.
    pub fn helper(&self, name: &str, purpose: &'static str, draws: Draws) -> Pass {
        Pass {
            role: Role::Helper,
            depth: Depth::OFF,
            color: Color::OFF,
            cull: Cull::NONE,
            ..self.surface(name, purpose, draws)
        }
    }

    /// Paints, with no depth test.
    pub fn effect(&self, name: &str, purpose: &'static str, draws: Draws, color: Color) -> Pass {
        Pass { role: Role::Effect, color, ..self.helper(name, purpose, draws) }
    }

    /// Draws a surface again, to paint where it is visible. Where two faces tie in depth both pass `EQUAL`, so the
    /// first sets the scratch bit `done`, which keeps out the second. The caller must [`wipe`](Self::wipe) that bit.
    pub fn repainting(&self, surface: Pass, done: u8, color: Color) -> Pass {
        Pass {
            role: Role::Effect,
            depth: Depth { bias: surface.depth.bias, ..Depth::VISIBLE },
            stencil: self.stencil_test.and(done, 0).then(StencilOp::INVERT, done),
            color,
            ..surface
        }
    }

    /// Sets scratch bits back to zero. It draws a triangle, because a clear would ignore the write
    /// mask and take the other bits too.
    pub fn wipe(&self, bits: u8) -> Step {
        let purpose = "Sets the scratch bits that were just used back to zero.";
        Step::Draw(Pass {
            stencil: Stencil::OFF.then(StencilOp::ZERO, bits),
            ..self.helper("wipe", purpose, Draws::FAR)
        })
    }
}

/// A copy of some steps in which each pass that draws a surface is replaced by `style` of it. The
/// passes of masks and caps around it stay, so a technique gets those without knowing of them.
pub fn restyled(steps: &[Step], style: impl Fn(&Pass) -> Pass) -> Vec<Step> {
    let mut steps = steps.to_vec();
    for_each_pass(&mut steps, |pass| {
        if pass.role == Role::Surface {
            *pass = style(pass);
        }
    });
    steps
}

/// The passes among some steps that draw a surface, without those of the masks and caps around them. That is
/// enough to draw the surfaces again with the test `EQUAL`, since depth already tells where they are.
pub fn surface_passes(steps: &[Step]) -> impl Iterator<Item = &Pass> {
    passes_in(steps).into_iter().filter(|pass| pass.role == Role::Surface)
}
