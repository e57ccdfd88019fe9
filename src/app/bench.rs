//! `bench`: how long a frame takes, short of encoding it.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::args::BenchArgs;
use super::{expect_frames, json, open};
use crate::scene::Assets;
use crate::{Camera, DeviceOptions, Options, Renderer, Workers};

const WARM_UP_FRAMES: usize = 3;

pub fn run(args: &BenchArgs, device: &DeviceOptions) -> Result<String> {
    let listed = args.cameras.listed()?;
    let options =
        Options { outputs: args.outputs.iter().copied().collect(), ..args.frame.options() };
    let frames = args.cameras.frames(listed.as_deref())?;
    expect_frames(frames.len(), device);
    let (scene, mut renderer) = open(&args.scene, device, &mut Assets::default())?;
    let cameras = &args.cameras.all(listed, &scene, &args.frame)?[frames];
    let size = cameras[0].size.unwrap_or(options.size);

    // Every worker must be opened, and compile its pipelines, before the clock starts.
    let warm_up =
        renderer.workers_for(cameras.len()).map_or(WARM_UP_FRAMES, Workers::fewest_frames);
    let run = |renderer: &mut Renderer, cameras: &[Camera]| {
        renderer.lend_each(&scene, cameras, &options, |_, _| Ok(()))
    };
    run(&mut renderer, &vec![cameras[0].clone(); warm_up])?;
    let (start, host_before) = (Instant::now(), renderer.host_time());
    run(&mut renderer, cameras)?;
    let (frames, device) = (cameras.len(), &renderer.adapter().name);
    let [ms_per_frame, host_ms] = [start.elapsed(), renderer.host_time() - host_before]
        .map(|total| total.as_secs_f64() * 1000.0 / frames as f64);
    if args.json {
        let (size, triangles) = (size.to_string(), scene.triangles());
        return json(&json!({
            "ms_per_frame": ms_per_frame, "host_ms": host_ms, "frames": frames, "size": size,
            "msaa": options.msaa, "triangles": triangles, "device": device,
        }));
    }
    Ok(format!(
        "{ms_per_frame:.2} ms per frame: {frames} at {} and {}x MSAA, on {device}\n",
        size, options.msaa
    ))
}
