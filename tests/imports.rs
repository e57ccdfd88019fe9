//! The source keeps to the layers that `docs/architecture.md` describes.

use std::fs;
use std::path::{Path, PathBuf};

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The modules in the order that `lib.rs` declares them.
fn modules() -> Vec<String> {
    let text = fs::read_to_string(source_folder().join("lib.rs")).unwrap();
    let name =
        |line: &str| Some(line.trim_start_matches("pub ").strip_prefix("mod ")?.replace(';', ""));
    text.lines().filter_map(name).collect()
}

/// The code of a file or of a whole folder, without its comments and its unit tests.
fn code(path: &Path) -> String {
    if let Ok(entries) = fs::read_dir(path) {
        let paths = entries.map(|entry| entry.unwrap().path());
        return paths.filter(|path| !path.ends_with("tests.rs")).map(|path| code(&path)).collect();
    }
    let text = fs::read_to_string(path).unwrap_or_default();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .map(|line| format!("{line}\n"))
        .collect()
}

fn code_of(module: &str) -> String {
    let path = source_folder().join(module);
    let code = code(&path) + &code(&path.with_extension("rs"));
    assert!(!code.is_empty(), "there is no module {module}");
    code
}

/// The first name of each path that starts at `crate`.
fn imports(module: &str) -> Vec<String> {
    let name =
        |rest: &str| rest.chars().take_while(|it| it.is_alphanumeric() || *it == '_').collect();
    code_of(module).split("crate::").skip(1).map(name).collect()
}

#[test]
fn each_module_uses_only_those_that_are_declared_before_it() {
    let modules = modules();
    assert!(modules.len() > 10);
    // The program comes last, and uses the library's public names as any other program does.
    for (index, module) in modules.iter().enumerate().filter(|(_, module)| *module != "app") {
        for import in imports(module) {
            assert!(modules[..=index].contains(&import), "{module} uses crate::{import}");
        }
    }
}

#[test]
fn techniques_views_plans_and_the_device_know_nothing_of_scenes() {
    for module in ["technique", "view", "plan", "gpu", "tuning"] {
        let imports = imports(module);
        for forbidden in ["scene", "model", "shot", "select", "compose"] {
            assert!(!imports.iter().any(|it| it == forbidden), "{module} uses {forbidden}");
        }
    }
}

#[test]
fn no_technique_uses_another() {
    let code = code_of("technique");
    assert!(!code.contains("super::") && !code.contains("crate::technique"));
}

#[test]
fn only_the_profile_asks_whether_the_device_is_a_cpu() {
    let asks = |module: &str| code_of(module).matches(".is_cpu()").count();
    let in_library: usize = modules().iter().filter(|it| *it != "app").map(|it| asks(it)).sum();
    assert_eq!(in_library, asks("gpu/profile"));
}
