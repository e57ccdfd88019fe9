//! The `[[pass]]` tables that users write.

use ash::vk::{ColorComponentFlags, CompareOp, CullModeFlags, FrontFace, PolygonMode, StencilOp};
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::fault::{Fault, require};
use super::names::Names;
use super::{BodyId, LARGEST, Named, Rgba, Rows, Scene, is_sane};
use crate::state::{Bias, Blend, Stencil};

/// One pipeline state and its draws. Depth values are as the scene's own depth mode has them.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserPass {
    /// What `explain` and `--until` call it.
    pub name: String,
    /// What it is for, in a sentence that `explain` and the panel show.
    pub purpose: Option<String>,
    /// Before the draw, inside the scissor.
    pub clear: PassClear,
    /// The names of objects, in the order they are drawn.
    pub draw: Vec<String>,
    /// In place of `draw`: one triangle over the whole image, at this depth. Its default colour is the background.
    pub full_screen: Option<f32>,
    /// Shows them in another view.
    pub transform: Option<PassTransform>,
    /// In place of the transform's own clip plane.
    pub clip: Option<PassClip>,
    /// One unlit colour in place of their own.
    pub color: Option<Rgba>,
    /// The default replaces what is there.
    pub blend: Option<Blend>,
    /// Any of the letters `rgba`. The default is all.
    pub color_mask: Option<String>,
    /// x, y, width and height, from the top left. If the scene's camera has a `size`, they are scaled from that.
    pub scissor: Option<[u32; 4]>,
    /// The default is none.
    pub cull: Named<CullModeFlags>,
    /// The winding of a front face. The default is counter-clockwise, unless the transform mirrors.
    pub front_face: Option<Named<FrontFace>>,
    /// The default is fill.
    pub polygon_mode: Named<PolygonMode>,
    /// The depth test.
    pub depth: PassDepth,
    /// The stencil test.
    pub stencil: PassStencil,
    /// What differs for back faces.
    pub stencil_back: Option<PassStencil>,
}

/// Values to clear to.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct PassClear {
    pub color: Option<Rgba>,
    pub depth: Option<f32>,
    pub stencil: Option<u8>,
}

/// Another view for one pass. Those that name a flat object drop what is on the wrong side of its plane.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PassTransform {
    /// Reflects in it.
    Mirror(String),
    /// Flattens onto it, from the first light.
    Shadow(String),
    /// Looks through that portal.
    Portal(String),
    /// Multiplies each point of world space. It may be a projection, as a shadow's matrix is.
    Matrix(Rows),
}

/// A clip plane in world space, before any transform.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { point = [0, 0, 0], normal = [0, 1, 0] }"
)]
pub struct PassClip {
    /// On the plane.
    pub point: DVec3,
    /// Points to the side that is kept, as `gl_ClipDistance` keeps what is above zero.
    pub normal: DVec3,
}

/// The depth test of a pass.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct PassDepth {
    /// The default passes what is nearer.
    pub test: Option<Named<CompareOp>>,
    /// The default is true.
    pub write: Option<bool>,
    /// Added to depth before the test.
    pub bias: Bias,
    /// The viewport's depth range: `[0, 1]` by default.
    pub range: Option<[f32; 2]>,
    /// Clamps depth at the near and far planes in place of clipping there.
    pub clamp: bool,
}

/// The stencil test of a pass. By default it always passes and keeps, with reference 1 and all bits.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct PassStencil {
    pub test: Option<Named<CompareOp>>,
    #[serde(rename = "ref")]
    pub reference: Option<u8>,
    pub read_mask: Option<u8>,
    pub write_mask: Option<u8>,
    pub fail: Option<Named<StencilOp>>,
    pub depth_fail: Option<Named<StencilOp>>,
    pub pass: Option<Named<StencilOp>>,
}

impl PassStencil {
    fn over(&self, base: Stencil) -> Stencil {
        Stencil {
            compare_op: self.test.map_or(base.compare_op, |op| op.0),
            reference: self.reference.unwrap_or(base.reference),
            compare_mask: self.read_mask.unwrap_or(base.compare_mask),
            write_mask: self.write_mask.unwrap_or(base.write_mask),
            fail_op: self.fail.map_or(base.fail_op, |op| op.0),
            depth_fail_op: self.depth_fail.map_or(base.depth_fail_op, |op| op.0),
            pass_op: self.pass.map_or(base.pass_op, |op| op.0),
        }
    }
}

/// A pass with its names looked up.
#[derive(Clone, Debug)]
pub struct ResolvedPass {
    pub given: UserPass,
    pub bodies: Vec<BodyId>,
    /// The flat body that its transform names.
    pub flat: Option<BodyId>,
}

impl UserPass {
    /// The stencil state of front faces, and of back faces if they differ.
    pub(crate) fn stencils(&self) -> (Stencil, Option<Stencil>) {
        let front = self.stencil.over(Stencil {
            reference: 1,
            compare_mask: 255,
            write_mask: 255,
            ..Stencil::OFF
        });
        (front, self.stencil_back.map(|back| back.over(front)))
    }

    pub(crate) fn channels(&self) -> ColorComponentFlags {
        let letters = self.color_mask.as_deref().unwrap_or("rgba").to_lowercase();
        let bits = letters.chars().filter_map(|letter| "rgba".find(letter));
        ColorComponentFlags::from_raw(bits.fold(0, |mask, bit| mask | 1 << bit))
    }

    pub(super) fn resolve(self, scene: &mut Scene, names: &Names) -> Result<ResolvedPass, Fault> {
        require!(!self.name.is_empty(), "", "needs a `name`");
        require!(
            self.color_mask
                .iter()
                .flat_map(|mask| mask.chars())
                .all(|letter| "rgbaRGBA".contains(letter)),
            "color_mask",
            "may have only the letters r, g, b and a in its `color_mask`"
        );
        let is_depth = |depth: &f32| (0.0..=1.0).contains(depth);
        require!(
            self.clear.depth.iter().all(is_depth),
            "clear",
            "must clear depth to a value from 0 to 1"
        );
        require!(
            self.depth.range.iter().flatten().all(is_depth),
            "depth.range",
            "needs a depth `range` within 0 to 1"
        );
        require!(
            self.full_screen.iter().all(is_depth),
            "full_screen",
            "needs a `full_screen` depth from 0 to 1"
        );
        let has_geometry = !self.draw.is_empty() || self.transform.is_some() || self.clip.is_some();
        require!(
            self.full_screen.is_none()
                || !(has_geometry || self.polygon_mode.0 != PolygonMode::FILL),
            "full_screen",
            "draws over the whole image, so it takes no `draw`, `transform`, `clip` or `polygon_mode`"
        );
        require!(
            self.clip.is_none_or(|it| is_sane(it.point)
                && is_sane(it.normal)
                && it.normal.length() > 0.0),
            "clip",
            "needs finite numbers in `clip`, and a `normal` that is not zero"
        );
        let Bias { constant, slope, clamp } = self.depth.bias;
        require!(
            [constant, slope, clamp].iter().all(|term| term.is_finite()),
            "depth.bias",
            "needs a finite `bias`"
        );

        let bodies = self
            .draw
            .iter()
            .map(|name| names.find(name, "draw", "draws"))
            .collect::<Result<_, _>>()?;
        let flat = self.transform.as_ref().map_or(Ok(None), |it| it.resolve(scene, names))?;
        Ok(ResolvedPass { given: self, bodies, flat })
    }
}

impl PassTransform {
    /// The flat body that it names, if any.
    fn resolve(&self, scene: &mut Scene, names: &Names) -> Result<Option<BodyId>, Fault> {
        let name = match self {
            Self::Mirror(name) | Self::Shadow(name) | Self::Portal(name) => name,
            Self::Matrix(rows) => {
                let is_finite = rows.as_flattened().iter().all(|number| number.abs() < LARGEST);
                require!(is_finite, "transform", "needs finite numbers below 1e15 in its `matrix`");
                return Ok(None);
            }
        };
        let body = names.find(name, "transform", "takes its plane from")?;
        scene.bodies[body.0].plane = scene.plane_of(body);
        require!(
            scene[body].plane.is_some(),
            "transform",
            "takes its plane from {name:?}, which is not flat; use a quad"
        );
        require!(
            !matches!(self, Self::Shadow(_)) || !scene.lights.is_empty(),
            "transform",
            "casts a shadow, but the scene has no [[light]]; add one"
        );
        require!(
            !matches!(self, Self::Portal(_)) || scene[body].exit.is_some(),
            "transform",
            "looks through {name:?}, which leads nowhere; give that object `portal = {{ to = \"exit\" }}`"
        );
        Ok(Some(body))
    }
}
