//! Compiles `shaders/` to SPIR-V, so that a typo in a shader fails the build, and lists `scenes/`.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

// Naming the crate links the libraries that Debian's shaderc needs.
use zstencil_link_glslang as _;

/// Each shader, with the macros that choose its variants. Bit n of a variant's index defines macro n.
/// A macro is for what a specialization constant cannot remove: a varying, an output, a type or a capability.
const SHADERS: [(&str, &[&str]); 7] = [
    ("surface.vert", &["CLIPPED", "POINTS", "FRONT", "BACK", "DETAILS"]),
    (
        "surface.frag",
        &["NO_COLOR", "MULTISAMPLED", "WRITES_DEPTH", "PEEL", "FRONT", "BACK", "DETAILS"],
    ),
    ("farthest.comp", &[]),
    ("backdrop.vert", &[]),
    ("backdrop.frag", &[]),
    ("ribbon.vert", &["MULTISAMPLED", "SHORT"]),
    ("ribbon.frag", &["NO_COLOR", "MULTISAMPLED", "SHORT"]),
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
    for (file, macros) in SHADERS {
        let variants = (0..1 << macros.len())
            .map(|index| {
                let defined = macros.iter().enumerate().filter(|(bit, _)| index >> bit & 1 == 1);
                compile(&compiler, file, defined.map(|(_, name)| *name))
            })
            .collect::<Result<Vec<_>, _>>()
            .unwrap_or_else(|error| panic!("{error}"));
        let name = file.replace('.', "_").to_uppercase();
        writeln!(rust, "pub static {name}: [&[u32]; {}] = [", variants.len())?;
        for words in variants {
            writeln!(rust, "    &{words:?},")?;
        }
        writeln!(rust, "];")?;
    }
    Ok(rust)
}

fn compile<'a>(
    compiler: &shaderc::Compiler,
    file: &str,
    macros: impl Iterator<Item = &'a str>,
) -> Result<Vec<u32>, Box<dyn Error>> {
    let read = |name: &str| fs::read_to_string(Path::new("shaders").join(name));
    let mut options = shaderc::CompileOptions::new()?;
    options.set_warnings_as_errors();
    options.set_include_callback(move |name, _, _, _| {
        let content = read(name).map_err(|error| error.to_string())?;
        Ok(shaderc::ResolvedInclude { resolved_name: name.to_owned(), content })
    });
    macros.for_each(|name| options.add_macro_definition(name, None));
    let kind = match &file[file.len() - 4..] {
        "vert" => shaderc::ShaderKind::Vertex,
        "frag" => shaderc::ShaderKind::Fragment,
        _ => shaderc::ShaderKind::Compute,
    };
    let spirv = compiler.compile_into_spirv(&read(file)?, kind, file, "main", Some(&options))?;
    Ok(spirv.as_binary().to_vec())
}
