//! Warnings for a `[[pass]]` whose state cannot do what it seems to say.

use ash::vk::{CompareOp, CullModeFlags, StencilOp};

use super::{Scene, UserPass};
use crate::state::Stencil;

/// The warnings for all the passes of a scene, and for the technique keys that they leave idle.
pub fn hints(scene: &Scene) -> Vec<String> {
    let (mut warnings, mut written) = (Vec::new(), 0);
    for pass in scene.passes.iter().map(|pass| &pass.given) {
        written = pass.bits_written(written);
        warnings
            .extend(pass.hints(written).iter().map(|hint| format!("pass {:?}: {hint}", pass.name)));
    }
    if !scene.passes.is_empty() {
        warnings.extend(idle_keys(scene));
    }
    warnings
}

fn idle_keys(scene: &Scene) -> Vec<String> {
    let warning = |subject: String, keys: &[(&str, bool)]| {
        let idle: Vec<_> =
            keys.iter().filter(|(_, given)| *given).map(|(key, _)| format!("`{key}`")).collect();
        let reason = "a scene with [[pass]] tables runs only those; remove the key, or the passes";
        (!idle.is_empty())
            .then(|| format!("{} of {subject} does nothing, because {reason}", idle.join(" and ")))
    };
    let of_bodies = scene.bodies.iter().enumerate().filter_map(|(index, body)| {
        let object = &body.object;
        // A pass's `transform` can look through a portal.
        let is_looked_through =
            scene.passes.iter().any(|pass| pass.flat.is_some_and(|flat| flat.0 == index));
        let keys = [
            ("depth_only", object.depth_only),
            ("mask", object.mask.is_some()),
            ("decal", object.decal.is_some()),
            ("receives_shadow", object.receives_shadow.is_some()),
            ("mirror", object.mirror.is_some()),
            ("portal", object.portal.is_some() && !is_looked_through),
            ("xray", object.xray.is_some()),
            ("outline", object.outline.is_some()),
            ("lines", object.lines.is_some()),
        ];
        warning(format!("{:?}", body.name), &keys)
    });
    let of_lights = scene.lights.iter().zip(1..).filter_map(|(light, number)| {
        let keys = [
            ("volume_shadow", light.volume_shadow.is_some()),
            ("shadow_map", light.shadow_map.is_some()),
        ];
        warning(format!("light {number}"), &keys)
    });
    of_bodies.chain(of_lights).collect()
}

/// The bits that a stencil state may set.
fn bits_set(stencil: Stencil) -> u8 {
    let set_by = |operation| match operation {
        StencilOp::KEEP | StencilOp::ZERO => 0,
        StencilOp::REPLACE => stencil.reference,
        _ => u8::MAX,
    };
    stencil.write_mask
        & (set_by(stencil.fail_op) | set_by(stencil.depth_fail_op) | set_by(stencil.pass_op))
}

impl UserPass {
    /// The stencil bits that may be set somewhere after this pass, if those of `before` may be before it.
    fn bits_written(&self, before: u8) -> u8 {
        let cleared = match self.clear.stencil {
            Some(value) if self.scissor.is_none() => value,
            value => before | value.unwrap_or(0),
        };
        let (front, back) = self.stencils();
        cleared | bits_set(front) | back.map_or(0, bits_set)
    }

    /// What this state seems to say, and cannot do. Only the stencil bits of `written` can be set.
    fn hints(&self, written: u8) -> Vec<&'static str> {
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
            let is_a_test = (1..256).contains(&passing);
            let mut stored = (0..=255).filter(|stored| stored & !written == 0);
            hint(
                is_a_test && stored.all(|stored| stencil.passes(stored) == stencil.passes(0)),
                "its stencil test has the same outcome everywhere, because nothing so far has written the bits that it \
                 looks for; draw the pass that writes them first",
            );
            // All ones is a common way to say "whatever the mask has", and REPLACE may need bits that the test does not.
            let unused = stencil.reference & !stencil.compare_mask & !bits_set(stencil);
            hint(
                !matches!(stencil.compare_op, CompareOp::ALWAYS | CompareOp::NEVER)
                    && unused != 0
                    && stencil.reference != u8::MAX,
                "its stencil `ref` has bits outside its `read_mask`, which the test drops before it compares",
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
