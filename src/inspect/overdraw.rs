//! How often each pixel is shaded.

use anyhow::Result;
use ash::vk::StencilOp;

use super::Shown;
use crate::compose::Scope;
use crate::plan::{Pass, Role, Stencil};
use crate::renderer::Shot;
use crate::scene::Rgba;
use crate::view::Bits;
use crate::{Outputs, Renderer};

impl Renderer {
    /// Every fragment that passes its tests and is shaded adds one to the stencil.
    pub(super) fn overdraw(&mut self, shot: Shot) -> Result<Shown> {
        let mut plan = self.surfaces(shot, Scope::Overdraw)?;
        // Masks need their bit. A scene's own passes may use all eight, so theirs give way.
        let masks = shot.scene.passes.is_empty() && plan.passes.iter().any(Pass::stencil_enabled);
        let counter = if masks { Bits::of(shot.scene).counter } else { u8::MAX };
        for pass in plan.passes.iter_mut().filter(|pass| pass.role != Role::Helper) {
            let (test, shades) = (
                if masks { pass.stencil } else { Stencil::OFF },
                !pass.color.write_mask.is_empty(),
            );
            pass.stencil =
                test.then(StencilOp::INCREMENT_AND_CLAMP, if shades { counter } else { 0 });
            // A pass that clears colour starts the picture again, and the count with it.
            (pass.stencil_back, pass.clear.stencil) = (None, pass.clear.color.map(|_| 0));
        }
        let frame = self.render_plan(&plan, Outputs { stencil: true, ..Outputs::NONE })?;
        let heat = [0x000000, 0x1f4e9c, 0x2aa876, 0xe8d44d, 0xf28e2b, 0xe03131, 0xd63fa8, 0xffffff]
            .map(Rgba::hex);
        let label = |count: u8| if count == 7 { "7 or more".to_owned() } else { count.to_string() };
        let counts = frame.stencil.iter().map(|&count| count.min(7));
        Ok(Shown::classes(
            frame.size,
            "times shaded",
            counts,
            |count| heat[usize::from(count)],
            label,
        ))
    }
}
