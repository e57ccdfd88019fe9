//! Warnings for a `[[pass]]` whose state cannot do what it seems to say.

use ash::vk::{CompareOp, CullModeFlags, StencilOp};

use super::UserPass;

impl UserPass {
    /// What this state seems to say, and cannot do.
    pub(super) fn hints(&self) -> Vec<&'static str> {
        let mut hints = Vec::new();
        let mut hint =
            |applies: bool, text| hints.extend((applies && !hints.contains(&text)).then_some(text));
        let (front, back) = self.stencils();
        let depth_test = self.depth.test.map(|test| test.0);
        for stencil in [front].into_iter().chain(back) {
            let passing = (0..=255).filter(|&stored| stencil.passes(stored)).count();
            hint(
                stencil.has_operations() && stencil.write_mask == 0,
                "its stencil operations change nothing, because `write_mask` is 0",
            );
            hint(
                passing == 0 && stencil.fail_op == StencilOp::KEEP,
                "nothing can pass its stencil test, which compares `ref & read_mask` on the left with the stored value",
            );
            hint(
                passing == 256 && stencil.fail_op != StencilOp::KEEP,
                "its `fail` operation never runs, because nothing can fail its stencil test",
            );
            hint(
                depth_test == Some(CompareOp::ALWAYS) && stencil.depth_fail_op != StencilOp::KEEP,
                "its `depth_fail` operation never runs, because its depth test is `always`",
            );
        }
        hint(
            depth_test == Some(CompareOp::NEVER) && !front.has_operations() && back.is_none(),
            "nothing can pass its depth test, which is `never`",
        );
        hint(
            back.is_some() && self.cull.0.contains(CullModeFlags::BACK),
            "its `stencil_back` is never used, because back faces are culled",
        );
        hint(self.cull.0 == CullModeFlags::FRONT_AND_BACK, "it culls every triangle");
        hint(
            self.scissor.is_some_and(|[_, _, width, height]| width == 0 || height == 0),
            "its scissor is empty",
        );
        hint(
            self.blend.is_none() && self.color.is_some_and(|color| !color.is_opaque()),
            "its `color` has alpha, which does not blend without `blend = \"over\"`",
        );
        hint(
            self.blend.is_some() && self.channels().is_empty(),
            "it blends nothing, because its `color_mask` is empty",
        );
        hints
    }
}
