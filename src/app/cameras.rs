//! The cameras and the frames that `--cameras`, `--orbit` and `--frame-range` stand for.

use std::ops::Range;

use anyhow::{Context, Result, anyhow};

use super::Usage;
use super::args::{CameraArgs, FrameArgs};
use crate::{Camera, Scene};

impl CameraArgs {
    pub fn listed(&self) -> Result<Option<Vec<Camera>>> {
        Ok(self.cameras.as_deref().map(Camera::read_list).transpose()?)
    }

    pub fn count(&self, listed: Option<&[Camera]>) -> usize {
        listed.map_or(self.orbit.unwrap_or(1) as usize, <[_]>::len)
    }

    /// A range may run past the end, so that a scheduler can cut a batch into equal jobs.
    pub fn frames(&self, listed: Option<&[Camera]>) -> Result<Range<usize>> {
        let (count, wanted) =
            (self.count(listed), self.frame_range.clone().unwrap_or(0..usize::MAX));
        let outside = || {
            Usage(format!(
                "--frame-range starts at {}, but the frames are 0..{count}",
                wanted.start
            ))
        };
        if wanted.start < count {
            Ok(wanted.start..wanted.end.min(count))
        } else {
            Err(anyhow!(outside()))
        }
    }

    /// The camera of every frame, checked against the scene.
    pub fn all(
        &self,
        listed: Option<Vec<Camera>>,
        scene: &Scene,
        frame: &FrameArgs,
    ) -> Result<Vec<Camera>> {
        if let Some((path, listed)) = self.cameras.as_ref().zip(listed) {
            scene.check_cameras(&listed).with_context(|| path.display().to_string())?;
            return Ok(listed.iter().map(|camera| frame.camera(camera)).collect());
        }
        let own = frame.camera(scene.camera());
        match self.orbit {
            Some(frames) => Ok(own.orbit(scene, frame.options().size, frames as usize)?),
            None => Ok(vec![own]),
        }
    }
}
