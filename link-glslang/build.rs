//! shaderc is a front end to glslang and SPIRV-Tools. The Vulkan SDK's `libshaderc_combined.a` holds
//! all three, and so does a build from source. Debian's and Ubuntu's holds shaderc alone, and Debian 12's
//! shared library leaves glslang's symbols undefined too. So where the system's archive is used, this
//! links the archives that lie beside it.

use std::env;
use std::path::PathBuf;

/// Each comes before those that it calls. glslang's parts differ by version, so some may be missing.
const LIBRARIES: [&str; 8] = [
    "SPIRV",
    "glslang",
    "MachineIndependent",
    "GenericCodeGen",
    "OGLCompiler",
    "OSDependent",
    "SPIRV-Tools-opt",
    "SPIRV-Tools",
];

/// The `shaderc` crate takes its library from either of these before it looks at the system's.
const OTHER_SOURCES: [&str; 2] = ["SHADERC_LIB_DIR", "VULKAN_SDK"];

fn main() -> Result<(), env::VarError> {
    for variable in OTHER_SOURCES {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let folder =
        PathBuf::from(format!("/usr/lib/{}-linux-gnu", env::var("CARGO_CFG_TARGET_ARCH")?));
    let has = |library: &str| folder.join(format!("lib{library}.a")).exists();
    let from_elsewhere = OTHER_SOURCES.iter().any(|variable| env::var_os(variable).is_some());
    if has("shaderc_combined") && !from_elsewhere {
        println!("cargo::rustc-link-search=native={}", folder.display());
        for library in LIBRARIES.into_iter().filter(|library| has(library)) {
            // `-bundle` puts the archive at the end of the linker's command, after shaderc.
            println!("cargo::rustc-link-lib=static:-bundle={library}");
        }
    }
    Ok(())
}
