//! The cameras and the frames that `--cameras`, `--orbit` and `--frame-range` stand for.

use std::ops::Range;

use anyhow::{Result, anyhow};

use super::Usage;
use super::args::CameraArgs;
use crate::{Camera, Scene, Size};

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

    pub fn all(
        &self,
        listed: Option<Vec<Camera>>,
        scene: &Scene,
        size: Size,
    ) -> Result<Vec<Camera>> {
        match (listed, self.orbit) {
            (Some(listed), _) => Ok(listed),
            (None, Some(frames)) => Ok(scene.camera().orbit(scene, size, frames as usize)?),
            (None, None) => Ok(vec![*scene.camera()]),
        }
    }
}
