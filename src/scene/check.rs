//! What can be refused from the description alone, before any file is read.

use glam::DVec3;

use super::fault::{Fault, require};
use super::matrix::check_invertible;
use super::{Description, LARGEST, Light, Object, Shape, is_sane};
use crate::state::{MAX_LIGHTS, MAX_LINE_WIDTH};

/// The mirror level takes three stencil bits at most, which leaves five for the techniques.
const MAX_BOUNCES: u32 = 7;

/// Of one section. Three make an eighth cut, and six take out a box.
const MAX_PLANES: usize = 8;

pub fn description(description: &Description) -> Result<(), Fault> {
    require!(
        description.mirror_bounces <= MAX_BOUNCES,
        "mirror_bounces",
        "`mirror_bounces` may be at most {MAX_BOUNCES}"
    );
    require!(
        description.depth.bits.is_none_or(|bits| (8..=24).contains(&bits)),
        "depth.bits",
        "`bits` must be from 8 to 24; for 32, leave it out and set `format = \"d32s8\"`"
    );
    require!(
        description.lights.len() <= MAX_LIGHTS,
        &format!("light.{MAX_LIGHTS}"),
        "a scene may have at most {MAX_LIGHTS} lights"
    );
    description.camera.check().map_err(|fault| fault.within("camera", "the camera"))?;
    for (index, given) in description.lights.iter().enumerate() {
        light(given).map_err(|fault| {
            fault.within(&format!("light.{index}"), &format!("light {}", index + 1))
        })?;
    }
    for (index, given) in description.objects.iter().enumerate() {
        object(given).map_err(|fault| of_object(fault, index, given))?;
    }
    Ok(())
}

/// Places a fault in an `[[object]]` table.
pub fn of_object(fault: Fault, index: usize, object: &Object) -> Fault {
    let subject =
        object.name.as_ref().map_or(format!("object {}", index + 1), |name| format!("{name:?}"));
    fault.within(&format!("object.{index}"), &subject)
}

fn light(light: &Light) -> Result<(), Fault> {
    match (light.direction, light.position) {
        (Some(way), None) => direction("direction", way)?,
        (None, Some(position)) => finite("position", position)?,
        _ => return Err(Fault::new("", "needs either a `direction` or a `position`")),
    }
    require!(
        light.shadow_map.is_none() || light.position.is_none(),
        "shadow_map",
        "is a lamp, and one `shadow_map` cannot look every way; give it a `volume_shadow`, or a `direction`"
    );
    require!(
        light.shadow_map.is_none() || light.volume_shadow.is_none(),
        "shadow_map",
        "takes either a `shadow_map` or a `volume_shadow`"
    );
    fraction("shadow_map", light.shadow_map)?;
    fraction("volume_shadow", light.volume_shadow)
}

fn object(object: &Object) -> Result<(), Fault> {
    finite("position", object.position)?;
    finite("rotation", object.rotation)?;
    if let Some(pose) = &object.pose {
        require!(
            object.position == DVec3::ZERO && object.rotation == DVec3::ZERO,
            "pose",
            "takes either `pose`, or `rotation` and `position`"
        );
        check_invertible("pose", pose)?;
    }
    finite("scale", object.scale.factors())?;
    require!(
        object.scale.factors().to_array().iter().filter(|&&factor| factor == 0.0).count() < 2,
        "scale",
        "is scaled to nothing; to hide it, set `visible = false`"
    );
    require!(
        object.point_size.is_none_or(|size| (0.0..LARGEST).contains(&size.into())),
        "point_size",
        "needs a finite `point_size` of 0 or more, in the model's units"
    );
    fraction("mirror", object.mirror)?;
    fraction("receives_shadow", object.receives_shadow)?;
    let widths = [
        ("outline", object.outline.and_then(|o| o.width)),
        ("lines", object.lines.and_then(|l| l.width)),
    ];
    for (key, width) in widths {
        require!(
            width.is_none_or(|width| width > 0.0 && width <= MAX_LINE_WIDTH),
            key,
            "needs a `width` above 0 and at most {MAX_LINE_WIDTH} pixels"
        );
    }
    require!(
        object
            .lines
            .and_then(|lines| lines.crease)
            .is_none_or(|angle| (0.0..=180.0).contains(&angle)),
        "lines",
        "needs a `crease` from 0 to 180 degrees"
    );
    require!(
        object.section.len() <= MAX_PLANES,
        "section",
        "may have at most {MAX_PLANES} planes in its `section`"
    );
    for section in &object.section {
        finite("section.point", section.point)?;
        direction("section.normal", section.normal)?;
    }
    require!(
        object.mirror.is_none() || object.portal.is_none(),
        "portal",
        "is either a `mirror` or a `portal`"
    );
    if object.decal.as_ref().is_some_and(|decal| decal.project) {
        require!(
            object.shape == Some(Shape::Box) && object.section.is_empty(),
            "decal",
            "is projected, so it must be a whole `shape = \"box\"`, which says what part of its base it paints"
        );
    }
    let surface_keys = [
        ("portal", object.portal.is_some()),
        ("xray", object.xray.is_some()),
        ("mirror", object.mirror.is_some()),
        ("receives_shadow", object.receives_shadow.is_some()),
        ("depth_only", object.depth_only),
    ];
    for (key, given) in surface_keys {
        require!(
            !(given && object.decal.is_some()),
            key,
            "is a decal, which has no surface of its own; move `{key}` to its base"
        );
    }
    Ok(())
}

fn finite(key: &str, vector: DVec3) -> Result<(), Fault> {
    require!(is_sane(vector), key, "needs finite numbers below 1e15 in `{key}`");
    Ok(())
}

fn direction(key: &str, vector: DVec3) -> Result<(), Fault> {
    require!(vector.length() != 0.0, key, "needs a `{key}` that is not zero");
    finite(key, vector)
}

fn fraction(key: &str, value: Option<f32>) -> Result<(), Fault> {
    require!(
        value.is_none_or(|value| (0.0..=1.0).contains(&value)),
        key,
        "needs a `{key}` from 0 to 1"
    );
    Ok(())
}
