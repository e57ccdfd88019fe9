//! What to tell a user whose frames are as they were asked for, but probably not as they were meant.

use crate::frame::FrameMut;
use crate::options::Options;
use crate::scene::{Camera, Scene};

/// A warning lists this many things, and counts the rest.
const MOST_LISTED: usize = 10;

/// Names the objects that the wanted depth, ids or normals leave out, because they are translucent.
pub fn left_out(scene: &Scene, options: &Options) -> Option<String> {
    let has_surfaces = options.outputs.depth || options.outputs.ids || options.outputs.normals;
    let names =
        if has_surfaces { scene.wholly_translucent(options.alpha_cutoff) } else { Vec::new() };
    let names = listed(&names)?;
    Some(format!(
        "depth, ids and normals leave out what is translucent: {names}; a lower alpha cutoff brings it in"
    ))
}

/// Whether a frame of this scene has arrays that could show an object, and none of them does.
pub fn shows_nothing(frame: &FrameMut, scene: &Scene, options: &Options) -> bool {
    let (outputs, background) = (options.outputs, scene.background.0);
    // A wholly clear background has no colour.
    let is_background = |pixel: &[u8; 4]| {
        pixel[3] == background[3]
            && (pixel[3] == 0 || (0..3).all(|at| pixel[at].abs_diff(background[at]) <= 1))
    };
    (outputs.color || outputs.depth || outputs.ids || outputs.normals || outputs.amodal)
        && options.until.is_none()
        && frame.depth.iter().all(|&depth| depth == 0.0)
        && frame.ids.iter().all(|&id| id == 0)
        && frame.normals.iter().all(|&normal| normal == [0.0; 3])
        && frame.color.iter().all(is_background)
        && !frame.amodal.contains(&true)
}

/// Says that these `frames` of a batch of `count` show nothing, and what the likeliest cause is.
/// `camera_of` a frame is the camera as its user wrote it.
pub fn empty_frames<'a>(
    frames: &[usize],
    count: usize,
    camera_of: impl Fn(usize) -> &'a Camera,
) -> Option<String> {
    let (numbers, camera) = (listed(frames)?, camera_of(frames[0]));
    let advice = match camera {
        Camera { extrinsics: Some(_), .. } => {
            "`extrinsics` is OpenCV's convention: world to camera, looking along +z with y down. For OpenGL's or \
             nerfstudio's, which is camera to world and looks along -z, use the camera's `pose`"
        }
        Camera { pose: Some(_), .. } => {
            "`pose` is OpenGL's convention: camera to world, looking along -z with y up. For OpenCV's or COLMAP's, \
             which is world to camera and looks along +z, use `extrinsics`"
        }
        _ => "check where the camera looks, its `near` and `far`, and that some object is visible",
    };
    let place = match frames.len() {
        _ if count == 1 => "the frame".to_owned(),
        1 => format!("frame {numbers}"),
        _ => format!("frames {numbers}"),
    };
    Some(format!("nothing shows in {place}; {advice}"))
}

/// `None` if there are no items.
fn listed(items: &[impl std::fmt::Debug]) -> Option<String> {
    let first: Vec<_> = items.iter().take(MOST_LISTED).map(|item| format!("{item:?}")).collect();
    match items.len() - first.len() {
        _ if items.is_empty() => None,
        0 => Some(first.join(", ")),
        more => Some(format!("{} and {more} more", first.join(", "))),
    }
}
