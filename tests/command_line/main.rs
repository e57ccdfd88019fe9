//! The program, as a user runs it.

mod cameras;
mod figures;
mod mistakes;
mod outputs;
mod reference;

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A wall 2 away that fills the left half of the image.
const WALL: &str = r##"camera = { eye = [0, 0, 2], target = [0, 0, 0] }
[[object]]
name = "wall"
shape = "quad"
rotation = [90, 0, 0]
position = [-5, 0, 0]
scale = 10
color = "#ff8000"
unlit = true
"##;

/// A folder that holds `wall.toml`, in which the program runs with no display.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("wall.toml", WALL);
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let name = |entry: std::io::Result<fs::DirEntry>| {
            entry.unwrap().file_name().into_string().unwrap()
        };
        let mut names: Vec<_> = fs::read_dir(self.0.path()).unwrap().map(name).collect();
        names.sort();
        names
    }

    fn image(&self, name: &str) -> image::DynamicImage {
        image::load_from_memory(&self.read(name)).unwrap()
    }

    fn array<T: npyz::Deserialize>(&self, name: &str) -> (Vec<u64>, Vec<T>) {
        let bytes = self.read(name);
        let file = npyz::NpyFile::new(&bytes[..]).unwrap();
        (file.shape().to_vec(), file.into_vec().unwrap())
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zstencil"));
        command.args(words.split(' ')).current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("XDG_RUNTIME_DIR");
        command
    }

    #[track_caller]
    fn run(&self, words: &str) -> String {
        let output = self.command(words).arg("--validate").output().unwrap();
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// What a run that succeeds says on standard error.
    #[track_caller]
    fn warnings(&self, words: &str) -> String {
        let output = self.command(words).arg("--validate").output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{words}: {said}");
        said
    }

    #[track_caller]
    fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{words} --json"))).unwrap()
    }

    #[track_caller]
    fn refuses(&self, words: &str, code: i32, cause: &str) {
        assert_refused(self.command(words).output().unwrap(), code, cause);
    }
}

#[track_caller]
fn assert_refused(output: Output, code: i32, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        message.contains(cause) && !message.contains("panicked"),
        "wanted {cause:?} in: {message}"
    );
    assert_eq!(output.status.code(), Some(code), "{message}");
}

#[test]
fn reports_have_their_documented_keys() {
    let folder = Folder::new();
    let info = folder.json("info wall.toml");
    assert_eq!(
        (&info["triangles"], &info["min"][0], &info["objects"][0]["id"]),
        (&2.into(), &(-10.0).into(), &1.into())
    );
    assert!(
        folder.json("info")["devices"]
            .as_array()
            .unwrap()
            .iter()
            .any(|device| device["chosen"] == true)
    );
    for outputs in ["", " --outputs depth", " --outputs ids,normals,amodal"] {
        let timed = folder.json(&format!("bench wall.toml --size 8x4 --orbit 2{outputs}"));
        let [host, all] = ["host_ms", "ms_per_frame"].map(|key| timed[key].as_f64().unwrap());
        assert!(0.0 < host && host < all, "{timed}");
    }

    let pass = &folder.json("explain wall.toml --size 8x4 --msaa 1")["passes"][0];
    assert_eq!((&pass["name"], &pass["samples_passed"]), (&"opaque".into(), &16.into()));
    assert_eq!(pass["state"]["depthCompareOp"], "VK_COMPARE_OP_GREATER");
    assert!(folder.run("explain wall.toml --size 8x4 --pass 1").contains("depthWriteEnable"));
    let event = &folder.json("explain wall.toml --size 8x4 --pixel 1,1")["history"][0];
    assert_eq!(
        [&event["object"], &event["outcome"], &event["color"]],
        ["wall", "passed", "#ff8000"]
    );

    let row = &folder.json("precision --near 1 --far 100 -o p.png")["rows"][0];
    assert!(
        row["distance"] == 1.0 && row["mode"] == "reversed" && row["gap"].as_f64().unwrap() < 1e-5
    );
    assert_eq!(folder.image("p.png").width(), 1280);
    assert!(folder.run("completions bash").contains("--depth-format"));
}

#[test]
fn a_bare_model_takes_every_technique_flag_and_every_view() {
    let folder = Folder::new();
    folder
        .write("t.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
    let flags = [
        "--msaa 4",
        "--floor",
        "--outline",
        "--lines dashed",
        "--section x=0.3",
        "--up z",
        "--show depth",
        "--show ids",
        "--show overdraw",
    ];
    let pictures = flags.map(|flags| {
        folder.run(&format!("render t.obj --size 96x96 -o t.png {flags}"));
        folder.read("t.png")
    });
    assert_eq!(std::collections::HashSet::from(pictures).len(), flags.len());
}

#[test]
fn every_scene_in_the_docs_and_every_built_in_one_loads_without_a_warning() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root.join("README.md")]);
    let pages: Vec<_> =
        pages.filter(|page| page.is_file()).map(|page| fs::read_to_string(page).unwrap()).collect();
    let examples: Vec<_> = pages
        .iter()
        .flat_map(|page| page.split("```toml\n").skip(1))
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    assert!(examples.len() > 10);
    for text in examples.into_iter().chain(zstencil::scene::BUILT_IN.iter().map(|(_, text)| *text))
    {
        let folder = Folder::new();
        folder.write("s.toml", text);
        let output = folder
            .command("render s.toml --size 32x18 --msaa 1 --validate -o s.png")
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !said.contains("warning: "), "{said}\n{text}");
    }
}

#[test]
fn the_docs_name_every_flag() {
    let folder = Folder::new();
    let docs =
        concat!(include_str!("../../docs/commands.md"), include_str!("../../docs/figures.md"));
    for command in ["view", "render", "explain", "precision", "bench", "info"] {
        let help =
            String::from_utf8(folder.command(&format!("{command} -h")).output().unwrap().stdout)
                .unwrap();
        let flags: Vec<_> = help.split_whitespace().filter(|word| word.starts_with("--")).collect();
        assert!(flags.len() > 3);
        flags.iter().for_each(|flag| assert!(docs.contains(flag), "{command} {flag}"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_batch_shows_its_progress_on_a_terminal_and_nowhere_else() {
    let (folder, words) = (Folder::new(), "render wall.toml --size 16x16 --orbit 10 -o %d.png");
    assert_eq!(folder.command(words).output().unwrap().stderr, b"");
    // `script` runs it on a terminal of its own.
    let line = format!("'{}' {words}", env!("CARGO_BIN_EXE_zstencil"));
    let mut script = Command::new("script");
    script.args(["-qec", &line, "/dev/null"]).env("TERM", "xterm").current_dir(folder.0.path());
    let shown = String::from_utf8(script.output().unwrap().stdout).unwrap();
    assert!(shown.contains("/10"), "{shown:?}");
}
