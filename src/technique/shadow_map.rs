//! Shadow mapping. A depth-only pass draws the casters as the light sees them, into an image of its own. Then the
//! visible surfaces are drawn again, and `shaders/shadow_map.frag` darkens each point that is farther from the
//! light than what that image holds there.
//!
//! A texel holds one depth for a whole patch of a sloping surface, so half of the patch would lie in its own
//! shadow: that is *shadow acne*. A large depth bias cures it, but parts a shadow from its caster's foot, which is
//! called *peter-panning*. So the bias here is small, and each point is lifted along its normal instead.
//!
//! Detail that is finer than a texel is lost. A deep view gets several maps, called *cascades*, finest near the eye.

use ash::vk::FrontFace;
use glam::{DAffine3, DMat4, DVec3, Vec4};

use crate::geometry::Rect;
use crate::plan::{
    Attachment, Bias, Blend, Color, Cull, Depth, DepthFormat, Draws, MaterialFlags, Pass,
};
use crate::plan::{Projected, Projector, Stencil, Step, Transform};
use crate::view::{View, surface_passes};

/// The shadows of one light, on the surfaces within one range of distances from the eye.
pub struct Cascade {
    pub name: String,
    /// From 0 for none to 1 for black.
    pub strength: f32,
    /// Takes what the map covers to the cube from 0 to 1: x and y across the map, and z away from the light.
    pub cube_from_world: DAffine3,
    /// The texels that a visible surface may look up. The rest of the map stays empty.
    pub used: Rect,
    /// The width of a texel, in world space.
    pub texel: f32,
    /// Along the view axis.
    pub distances: [f32; 2],
    pub casters: Draws,
    /// The casters that have no thickness, and whose lit side the eye does not see.
    pub sheets_from_behind: Draws,
}

/// Visible surfaces to darken.
pub struct Receiver {
    /// The steps that draw them.
    pub surfaces: Vec<Step>,
    /// Whether they cast shadows too, and so darken their own far side.
    pub casts: bool,
}

pub fn shadow_map(view: &View, cascade: Cascade, receivers: &[Receiver]) -> Step {
    let (map, cube_from_eye) =
        (view.frame.shadow_map, cascade.cube_from_world * view.eye_from_world.inverse());
    // Clip space runs from -1 to 1 across the image, and from 0 to 1 in depth.
    let clip_from_cube = DAffine3::from_translation(DVec3::new(-1.0, -1.0, 0.0))
        * DAffine3::from_scale(DVec3::new(2.0, 2.0, 1.0));
    let clip_from_eye = DMat4::from(clip_from_cube * cube_from_eye).as_mat4();
    // The constant is in steps of the format, and must outweigh the rounding of `f32` positions.
    let constant = if map.format == DepthFormat::D16 { 2.0 } else { 256.0 };
    let purpose = "Draws the casters from the light, into the depth of the shadow map alone.";
    let draw_map = Pass {
        attachment: Attachment::ShadowMap,
        transform: Transform { clip_from_eye, pixel_size: cascade.texel },
        // The light's view is never mirrored, and what a mirror clips still casts.
        clip_plane: None,
        front_face: FrontFace::COUNTER_CLOCKWISE,
        cull: Cull::Unseen,
        scissor: cascade.used,
        depth: Depth { bias: Bias { constant, slope: 0.25, clamp: 0.0 }, ..Depth::NEAREST },
        stencil: Stencil::OFF,
        ..view.helper("map", purpose, cascade.casters)
    };

    // Just behind a sheet, the ground is as near to the light as the sheet is, and would be lit. A side that nobody
    // sees can have no acne, so there the bias runs the other way, which closes the gap.
    let purpose = "Draws the sheets that are seen from their dark side, biased toward the light.";
    let draw_sheets = Pass {
        draws: cascade.sheets_from_behind,
        depth: Depth { bias: Bias { constant: 0.0, slope: -2.0, clamp: 0.0 }, ..Depth::NEAREST },
        ..draw_map.renamed("sheets", purpose)
    };

    let (darkened, dark) = (1, Color::darken(cascade.strength).blended(Blend::Over));
    let darken = |surface: &Pass, shades_itself: bool| {
        // The filter reads texels up to one away each way, which is up to 1.42 along a slope.
        let image = Projected::ShadowMap {
            normal_offset: 1.5 * cascade.texel,
            distances: cascade.distances,
            shades_itself,
        };
        let toward = -cube_from_eye.matrix3.row(2).normalize().as_vec3();
        let purpose = "Draws the visible surfaces again, and darkens what lies behind the shadow map's depth.";
        Step::Draw(Pass {
            draws: surface.draws.in_material(&MaterialFlags::default(), Vec4::ONE),
            projector: Some(Projector {
                cube_from_eye: DMat4::from(cube_from_eye).as_mat4(),
                toward,
                image,
            }),
            ..view.repainting(surface.renamed("darken", purpose), darkened, dark)
        })
    };
    let mut steps = vec![draw_map.into()];
    steps.extend((!draw_sheets.draws.is_empty()).then(|| draw_sheets.into()));
    for Receiver { surfaces, casts } in receivers {
        steps.extend(surface_passes(surfaces).map(|surface| darken(surface, *casts)));
    }
    steps.push(view.wipe(darkened));
    Step::group(&cascade.name, steps)
}
