//! Compiles `shaders/` to SPIR-V, so that a typo in a shader fails the build, and lists `scenes/`.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

// Naming the crate links the libraries that Debian's shaderc needs.
use zstencil_link_glslang as _;

/// The variants of every vertex shader for meshes: see `shaders/mesh_vertex.glsl`.
const MESH_VERTEX: &[&str] = &["", "CLIPPED", "G_BUFFER", "CLIPPED G_BUFFER"];
/// The variants of every fragment shader for meshes: see `shaders/mesh_fragment.glsl`.
const MESH_FRAGMENT: &[&str] = &[
    "",
    "WRITES_DEPTH",
    "PEEL",
    "PEEL MULTISAMPLED",
    "COLLECT",
    "G_BUFFER",
    "WRITES_DEPTH G_BUFFER",
];

/// Each shader, and for each of its variants the macros to define. A variant is only for what a
/// specialization constant cannot change: an output, a capability or the type of a sampler.
/// `src/gpu/shaders.rs` chooses among them by these names.
const SHADERS: [(&str, &[&str]); 28] = [
    ("flat.vert", MESH_VERTEX),
    ("flat.frag", MESH_FRAGMENT),
    ("gouraud.vert", MESH_VERTEX),
    ("gouraud.frag", MESH_FRAGMENT),
    ("material.vert", MESH_VERTEX),
    ("material.frag", MESH_FRAGMENT),
    ("disc.vert", MESH_VERTEX),
    ("disc.frag", MESH_FRAGMENT),
    ("projector.vert", &["", "CLIPPED"]),
    ("projected_decal.frag", &["", "WRITES_DEPTH"]),
    ("shadow_map.frag", &["", "WRITES_DEPTH"]),
    ("wire.vert", &["", "CLIPPED"]),
    ("wire.frag", &["", "WRITES_DEPTH"]),
    ("wired_surface.frag", &["", "WRITES_DEPTH"]),
    ("ribbon.vert", &["", "SHORT", "SHORT MULTISAMPLED"]),
    ("ribbon.frag", &["", "MULTISAMPLED", "SHORT"]),
    ("stroke.vert", &[""]),
    ("stroke.frag", &["", "MULTISAMPLED"]),
    ("dot.vert", &[""]),
    ("dot.frag", &[""]),
    ("full_screen.vert", &["", "G_BUFFER"]),
    ("rectangles.vert", &[""]),
    ("row_distances.frag", &["", "MULTISAMPLED"]),
    ("dilate.frag", &["", "MULTISAMPLED"]),
    ("distances.comp", &[""]),
    ("farthest_sample.comp", &[""]),
    ("marked_samples.comp", &[""]),
    ("resolve_pixels.comp", &[""]),
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    println!("cargo::rerun-if-changed=scenes");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("shaders.rs"), shaders()?)?;
    Ok(fs::write(out.join("scenes.rs"), scenes()?)?)
}

fn scenes() -> Result<String, Box<dyn Error>> {
    let mut scenes = BTreeMap::new();
    for entry in fs::read_dir("scenes")? {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".toml")) {
            scenes.insert(name.to_owned(), fs::read_to_string(&path)?);
        }
    }
    Ok(format!("&{:?}", Vec::from_iter(scenes)))
}

fn shaders() -> Result<String, Box<dyn Error>> {
    let compiler = shaderc::Compiler::new()?;
    let mut rust = String::new();
    for (file, variants) in SHADERS {
        for macros in variants {
            // A panic prints the compiler's message as it is, where an error would escape its lines.
            let words = compile(&compiler, file, macros).unwrap_or_else(|error| panic!("{error}"));
            writeln!(rust, "({file:?}, {macros:?}, &{words:?}),")?;
        }
    }
    Ok(format!("&[{rust}]"))
}

fn compile(
    compiler: &shaderc::Compiler,
    file: &str,
    macros: &str,
) -> Result<Vec<u32>, Box<dyn Error>> {
    let read = |name: &str| fs::read_to_string(Path::new("shaders").join(name));
    let mut options = shaderc::CompileOptions::new()?;
    options.set_warnings_as_errors();
    options.set_include_callback(move |name, _, _, _| {
        let content = read(name).map_err(|error| error.to_string())?;
        Ok(shaderc::ResolvedInclude { resolved_name: name.to_owned(), content })
    });
    macros.split_whitespace().for_each(|name| options.add_macro_definition(name, None));
    let kind = match &file[file.len() - 4..] {
        "vert" => shaderc::ShaderKind::Vertex,
        "frag" => shaderc::ShaderKind::Fragment,
        _ => shaderc::ShaderKind::Compute,
    };
    let spirv = compiler.compile_into_spirv(&read(file)?, kind, file, "main", Some(&options))?;
    Ok(spirv.as_binary().to_vec())
}
