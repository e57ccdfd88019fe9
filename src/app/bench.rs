//! `bench`: how long a frame takes, short of encoding it.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::args::BenchArgs;
use super::{expect_frames, json, open};
use crate::scene::Assets;
use crate::{Camera, DeviceOptions, Workers};

const WARM_UP_FRAMES: usize = 3;

pub fn run(args: &BenchArgs, device: &DeviceOptions) -> Result<String> {
    let (listed, options) = (args.cameras.listed()?, args.frame.options());
    let frames = args.cameras.frames(listed.as_deref())?;
    expect_frames(frames.len(), device);
    let (scene, mut renderer) = open(&args.scene, device, &mut Assets::default())?;
    let cameras = &args.cameras.all(listed, &scene, &args.frame)?[frames];
    let size = cameras[0].size.unwrap_or(options.size);

    // Every worker must be opened, and compile its pipelines, before the clock starts.
    let warm_up =
        renderer.workers_for(cameras.len()).map_or(WARM_UP_FRAMES, Workers::fewest_frames);
    let mut run =
        |cameras: &[Camera]| renderer.render_each(&scene, cameras, &options, |_, _| Ok(()));
    run(&vec![cameras[0].clone(); warm_up])?;
    let start = Instant::now();
    run(cameras)?;
    let (frames, device) = (cameras.len(), &renderer.adapter().name);
    let ms_per_frame = start.elapsed().as_secs_f64() * 1000.0 / frames as f64;
    if args.json {
        let (size, triangles) = (size.to_string(), scene.triangles());
        return json(&json!({
            "ms_per_frame": ms_per_frame, "frames": frames, "size": size, "msaa": options.msaa,
            "triangles": triangles, "device": device,
        }));
    }
    Ok(format!(
        "{ms_per_frame:.2} ms per frame: {frames} at {} and {}x MSAA, on {device}\n",
        size, options.msaa
    ))
}
