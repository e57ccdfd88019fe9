//! Times every technique, reader, output format and interface on generated scenes.
//! `cargo bench -- WORD` runs the cases whose names hold WORD.

use std::f32::consts::TAU;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use zstencil::glam::{DAffine3, DMat4, DVec3, Vec3};
use zstencil::model::{MeshData, Model, Node, PrimitiveData};
use zstencil::scene::{Description, Shape};
use zstencil::{Camera, Options, Outputs, Renderer, Scene, Size};

const FRAMES: usize = 6;
const SECTION: &str = "section = { point = [0, 0, 0], normal = [1, 1, 1] }";
const FLOOR: &str = "[[object]]\nname = 'floor'\nshape = 'quad'\nscale = 5\nposition = [0, -0.6, 0]\nframed = false\n";
const SUN: &str = "[[light]]\ndirection = [-1, -2, -1]\n";

const STAMP: &str = "[[object]]\nshape = 'box'\nposition = [1, 0, 0]\ntexture = 'ring'\ndecal = { on = 'ring', project = true }";
const WALL: &str = "[[object]]\nshape = 'box'\nscale = [0.1, 1, 3]";
/// The model is seen again through a portal in the floor.
const PORTALS: &str = "[[object]]\nshape = 'quad'\nscale = 3\nposition = [0, -0.6, 0]\nportal.to = 'exit'\n\
                       [[object]]\nname = 'exit'\nshape = 'quad'\nposition = [0, 0.6, 0]\nrotation = [180, 0, 0]\nvisible = false";

/// A bumpy ring of `4 * side * side` triangles.
fn ring(side: u32) -> MeshData {
    let (along, around) = (2 * side, side);
    let point = |index: u32| {
        let (u, v) = (
            TAU * (index / around) as f32 / along as f32,
            TAU * (index % around) as f32 / around as f32,
        );
        let tube = 0.35 + 0.02 * (9.0 * u + 4.0 * v).sin();
        let reach = 1.0 + tube * v.cos();
        Vec3::new(reach * u.cos(), tube * v.sin() + 0.2 * (3.0 * u).sin(), reach * u.sin())
    };
    let at = |row: u32, column: u32| row % along * around + column % around;
    let quad = |index: u32| {
        let (r, c) = (index / around, index % around);
        [[at(r, c), at(r, c + 1), at(r + 1, c + 1)], [at(r, c), at(r + 1, c + 1), at(r + 1, c)]]
    };
    MeshData {
        positions: (0..along * around).map(point).collect(),
        primitives: vec![PrimitiveData {
            triangles: (0..along * around).flat_map(quad).collect(),
            ..Default::default()
        }],
        ..MeshData::default()
    }
}

/// `4 * side * side` points on the ring.
fn cloud(side: u32) -> MeshData {
    let positions = ring((f64::from(side) * 2.0_f64.sqrt()) as u32).positions;
    let points = (0..positions.len() as u32).collect();
    MeshData {
        positions,
        primitives: vec![PrimitiveData { points, ..Default::default() }],
        ..MeshData::default()
    }
}

/// A camera that stands still, and gives the object `ring` another pose in each frame.
fn turning_ring(frame: usize) -> Camera {
    let pose = DMat4::from_rotation_x(0.3 * frame as f64).transpose().to_cols_array_2d();
    Camera {
        poses: [("ring".to_owned(), pose)].into(),
        ..Camera::looking_at(DVec3::new(2.0, 2.0, 3.0), DVec3::ZERO)
    }
}

/// `side * side` pillars of 256 triangles each.
fn forest(side: usize) -> Model {
    let pillar = |index: usize| {
        let place = DVec3::new((index % side) as f64, 0.0, (index / side) as f64)
            - DVec3::new(0.5, 0.0, 0.5) * (side - 1) as f64;
        let scale = DAffine3::from_scale(DVec3::new(0.6, 3.0 + (index * 7 % 5) as f64, 0.6));
        Node {
            name: String::new(),
            mesh: 0,
            model_from_mesh: DAffine3::from_translation(place) * scale,
        }
    };
    Model { nodes: (0..side * side).map(pillar).collect(), ..Model::from(Shape::Cylinder.mesh()) }
}

/// The model with the keys that `toml` starts with, and the tables that follow them.
fn scene(model: &Arc<Model>, toml: &str) -> Result<Scene> {
    let mut description: Description = toml::from_str(&format!("[[object]]\n{toml}"))?;
    description.objects[0].geometry = Some(model.clone());
    Ok(Scene::new(description)?)
}

struct Bench {
    renderer: Renderer,
    filter: String,
}

impl Bench {
    /// Prints the median of three runs, after one to warm up, for each of the `count` things in a run.
    fn time<T>(
        &mut self,
        name: &str,
        count: usize,
        prepare: impl FnOnce() -> Result<T>,
        run: impl Fn(&mut Renderer, &T) -> Result<()>,
    ) -> Result<()> {
        if !name.contains(&self.filter) {
            return Ok(());
        }
        let (input, mut times) = (prepare()?, [0.0; 4]);
        for time in &mut times {
            let start = Instant::now();
            run(&mut self.renderer, &input)?;
            *time = start.elapsed().as_secs_f64() * 1000.0 / count as f64;
        }
        times[1..].sort_by(f64::total_cmp);
        println!("{name:44}{:9.1} ms", times[2]);
        Ok(())
    }

    fn frames(
        &mut self,
        name: &str,
        options: &Options,
        scene: impl FnOnce() -> Result<Scene>,
    ) -> Result<()> {
        let prepare = || {
            let scene = scene()?;
            Ok((scene.camera().orbit(&scene, options.size, FRAMES)?, scene))
        };
        self.time(name, FRAMES, prepare, |renderer, (cameras, scene): &(Vec<Camera>, Scene)| {
            Ok(renderer.lend_each(scene, cameras, options, |_, _| Ok(()))?)
        })
    }

    /// Like [`Self::frames`], in a process of its own, which adds its time to load and its peak memory.
    fn alone(
        &mut self,
        name: &str,
        options: &Options,
        scene: impl FnOnce() -> Result<Scene>,
    ) -> Result<()> {
        if self.filter == name {
            let (start, scene) = (Instant::now(), scene()?);
            self.renderer.render(&scene, options)?;
            let first = start.elapsed().as_millis();
            self.frames(name, options, || Ok(scene))?;
            let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
            let peak =
                status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
            println!("    {first} ms to the first frame; peak memory {}", peak.trim());
        } else if name.contains(&self.filter) {
            ensure!(
                Command::new(std::env::current_exe()?).args(["--bench", name]).status()?.success()
            );
        }
        Ok(())
    }

    fn program(&mut self, name: &str, count: usize, folder: &Path, words: &str) -> Result<()> {
        self.time(
            name,
            count,
            || Ok(()),
            |_, ()| {
                let output = Command::new(env!("CARGO_BIN_EXE_zstencil"))
                    .args(words.split(' '))
                    .current_dir(folder)
                    .output()?;
                ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
                Ok(())
            },
        )
    }
}

fn techniques(bench: &mut Bench, plain: &Options) -> Result<()> {
    let key = "[[object]]\nname = 'key'\nshape = 'sphere'\nscale = 2\nvisible = false";
    let cases = [
        ("plain", String::new()),
        ("mask", format!("mask.inside = 'key'\n{key}")),
        ("planar shadow", format!("{FLOOR}receives_shadow = 0.5\n{SUN}")),
        ("mirror", format!("{FLOOR}mirror = 0.4")),
        ("outline", "outline = {}".to_owned()),
        ("wireframe", "lines = {}".to_owned()),
        ("dashed lines", "lines.style = 'dashed'".to_owned()),
        ("haloed lines", "lines.style = 'haloed'".to_owned()),
        ("section", SECTION.to_owned()),
        ("translucency", "color = '#ffffff80'".to_owned()),
        ("shadow volumes", format!("{FLOOR}{SUN}volume_shadow = 0.5")),
        ("shadow map", format!("{FLOOR}{SUN}shadow_map = 0.5")),
        ("projected decal", format!("name = 'ring'\n{STAMP}")),
        ("portal", PORTALS.to_owned()),
        ("x-ray", format!("xray = '#ff800080'\n{WALL}")),
    ];
    for (size, side) in [("10k", 50), ("1M", 500)] {
        let model = Arc::new(Model::from(ring(side)));
        for (name, toml) in &cases {
            bench.frames(&format!("frame: {name}, {size} triangles"), plain, || {
                scene(&model, toml)
            })?;
        }
        for (name, options) in [
            ("4x MSAA", Options::default()),
            (
                "amodal masks",
                Options { outputs: Outputs { amodal: true, ..plain.outputs }, ..plain.clone() },
            ),
            ("4K", Options { size: Size::new(3840, 2160), ..plain.clone() }),
        ] {
            bench.frames(&format!("frame: {name}, {size} triangles"), &options, || {
                scene(&model, "")
            })?;
        }
        bench.frames(&format!("frame: {size} points"), plain, || {
            scene(&Arc::new(cloud(side).into()), "")
        })?;
        for (name, keys) in [("moving", ""), ("moving through a section", SECTION)] {
            let prepare = || scene(&model, &format!("name = 'ring'\n{keys}"));
            bench.time(
                &format!("frame: {name}, {size} triangles"),
                FRAMES,
                prepare,
                |renderer, scene| {
                    let cameras = Vec::from_iter((0..FRAMES).map(turning_ring));
                    Ok(renderer.lend_each(scene, &cameras, plain, |_, _| Ok(()))?)
                },
            )?;
        }
    }
    Ok(())
}

fn scale(bench: &mut Bench, plain: &Options) -> Result<()> {
    let large = Options { size: Size::new(3840, 2160), ..plain.clone() };
    for (name, side, options) in [
        ("1.1M triangles", 525, plain),
        ("11M triangles", 1660, plain),
        ("4K, 1.1M triangles", 525, &large),
    ] {
        bench.alone(&format!("scale: {name}"), options, || {
            scene(&Arc::new(ring(side).into()), "")
        })?;
    }
    for side in [100, 317] {
        let inside =
            || scene(&Arc::new(forest(side)), "[camera]\neye = [0.1, 1, 8]\ntarget = [0, 1, 0]");
        bench.alone(&format!("scale: {} nodes", side * side), plain, inside)?;
    }
    for side in [30, 100] {
        let glass = || scene(&Arc::new(forest(side)), "color = '#80c0ff40'");
        bench.alone(&format!("scale: {} glass pillars", side * side), plain, glass)?;
    }
    for (count, base, height) in
        [(300, "quad", 0.0), (3000, "quad", 0.0), (300, "box", 0.5), (3000, "box", 0.5)]
    {
        let mut toml = format!("[[object]]\nname = 'base'\nshape = '{base}'\n");
        for index in 0..count {
            let [x, z] = [0.618, 0.377].map(|step| (f64::from(index) * step).fract() - 0.5);
            writeln!(
                toml,
                "[[object]]\nshape = 'quad'\nscale = 0.03\nposition = [{x}, {height}, {z}]\ndecal.on = 'base'"
            )?;
        }
        bench.alone(&format!("scale: {count} decals on a {base}"), plain, || {
            Ok(Scene::from_toml(&toml)?)
        })?;
    }
    Ok(())
}

/// The mesh as each format holds it.
fn model_files(mesh: &MeshData) -> Result<[(&'static str, Vec<u8>); 4]> {
    let (points, triangles) = (&mesh.positions, &mesh.primitives[0].triangles);
    let (vertices, indices): (&[u8], &[u8]) =
        (bytemuck::cast_slice(points), bytemuck::cast_slice(triangles));
    let mut obj = String::new();
    points.iter().try_for_each(|p| writeln!(obj, "v {} {} {}", p.x, p.y, p.z))?;
    triangles.iter().try_for_each(|[a, b, c]| writeln!(obj, "f {} {} {}", a + 1, b + 1, c + 1))?;

    let mut stl = [&[0; 80][..], &(triangles.len() as u32).to_le_bytes()].concat();
    let mut ply = format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
         element face {}\nproperty list uchar uint vertex_indices\nend_header\n",
        points.len(),
        triangles.len()
    )
    .into_bytes();
    ply.extend(vertices);
    for triangle in triangles {
        stl.extend(
            [
                &[0; 12],
                bytemuck::cast_slice(&triangle.map(|corner| points[corner as usize])),
                &[0; 2][..],
            ]
            .concat(),
        );
        ply.extend([&[3], bytemuck::cast_slice::<u32, u8>(triangle)].concat());
    }

    let (split, length) = (vertices.len(), vertices.len() + indices.len());
    let mut json = serde_json::json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": points.len(), "min": [-2, -2, -2], "max": [2, 2, 2] },
            { "bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": 3 * triangles.len() },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": split }, { "buffer": 0, "byteOffset": split, "byteLength": indices.len() }],
        "buffers": [{ "byteLength": length }],
    })
    .to_string()
    .into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + json.len() + length), word(json.len()), *b"JSON"];
    let glb = [header.as_flattened(), &json, &word(length), b"BIN\0", vertices, indices].concat();
    Ok([("glb", glb), ("obj", obj.into_bytes()), ("stl", stl), ("ply", ply)])
}

fn program(bench: &mut Bench) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    if bench.filter.starts_with("scale") {
        return Ok(());
    }
    for (size, side) in [("10k", 50), ("1M", 500)] {
        for (format, bytes) in model_files(&ring(side))? {
            std::fs::write(folder.join(format!("{size}.{format}")), bytes)?;
            bench.program(
                &format!("process: {format} to PNG, {size} triangles"),
                1,
                folder,
                &format!("render {size}.{format} --msaa 1 -o a.png"),
            )?;
        }
        let words = format!("render {size}.glb --lines dashed --section x,y -o a.svg");
        bench.program(&format!("process: glb to SVG, {size} triangles"), 1, folder, &words)?;
    }
    for outputs in [
        "-o %d.png",
        "--depth %d.npy",
        "--depth %d.exr",
        "--depth %d.png",
        "--ids %d.png",
        "-o %d.png --depth %d.npy",
    ] {
        bench.program(
            &format!("batch frame: {outputs}"),
            300,
            folder,
            &format!("render 10k.glb --msaa 1 --orbit 300 {outputs}"),
        )?;
    }
    bench.program("batch frame: no files", 300, folder, "bench 10k.glb --msaa 1 --orbit 300")?;
    for words in [
        "render showcase -o a.png",
        "explain showcase",
        "explain showcase --pixel 640,500",
        "precision",
    ] {
        bench.program(&format!("process: {words}"), 1, folder, words)?;
    }
    if std::env::var_os("DISPLAY").or(std::env::var_os("WAYLAND_DISPLAY")).is_some() {
        for scene in ["10k.glb", "1M.glb", "showcase"] {
            bench.program(
                &format!("window frame: {scene}"),
                60,
                folder,
                &format!("view {scene} --frames 60"),
            )?;
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|word| word == "--bench") {
        return Ok(());
    }
    zstencil::keep_freed_memory();
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let (mut bench, plain) =
        (Bench { renderer: Renderer::new()?, filter }, Options { msaa: 1, ..Options::default() });
    if !bench.filter.starts_with("scale: ") {
        println!("{}", bench.renderer.adapter().name);
    }
    techniques(&mut bench, &plain)?;
    scale(&mut bench, &plain)?;
    program(&mut bench)
}
