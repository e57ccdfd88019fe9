//! The program, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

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
fn every_output_format_holds_the_same_frame() {
    let folder = Folder::new();
    folder.run("render wall.toml --size 8x4 -o c.PNG --depth d.npy --ids i.npy --stencil s.npy");
    folder.run("render wall.toml --size 8x4 --depth d.png --ids i.png --stencil s.png");
    folder.run("render wall.toml --size 8x4 --depth d.exr");
    let wall: Vec<u32> = (0..32).map(|pixel| u32::from(pixel % 8 < 4)).collect();

    assert_eq!(folder.array::<u32>("i.npy"), (vec![4, 8], wall.clone()));
    assert_eq!(folder.array::<u8>("s.npy").1, [0; 32]);
    let depth = folder.array::<f32>("d.npy").1;
    assert!(depth.iter().zip(&wall).all(|(depth, &wall)| (depth - 2.0 * wall as f32).abs() < 1e-5));
    let exr = exr::prelude::read_first_flat_layer_from_file(folder.0.path().join("d.exr")).unwrap();
    assert!(exr.layer_data.channel_data.list[0].sample_data.values_as_f32().eq(depth));
    for (name, unit) in [("d.png", 2000), ("i.png", 1)] {
        assert!(
            folder
                .image(name)
                .as_luma16()
                .unwrap()
                .iter()
                .map(|&v| u32::from(v))
                .eq(wall.iter().map(|v| v * unit))
        );
    }
    assert_eq!(folder.image("s.png").as_luma8().unwrap().as_raw(), &[0; 32]);
    assert_eq!(folder.image("c.PNG").as_rgb8().unwrap().get_pixel(1, 1).0, [255, 128, 0]);
}

#[test]
fn a_value_that_does_not_fit_its_file_is_an_error_and_earlier_files_stay() {
    let folder = Folder::new();
    folder.write("c.png", "earlier");
    folder.refuses(
        "render wall.toml --size 8x4 -o c.png --depth d.png --depth-scale 40000",
        1,
        "lower --depth-scale",
    );
    folder.refuses(
        "render wall.toml --size 8x4 --depth d.png --depth-scale 0.1",
        1,
        "raise --depth-scale",
    );
    assert_eq!((folder.read("c.png"), folder.names().len()), (b"earlier".to_vec(), 2));
}

#[test]
fn a_write_that_fails_leaves_earlier_files_whole() {
    let folder = Folder::new();
    folder.write("c.png", "earlier");
    // Nobody can make a file in /proc. By then the picture is written, and not yet moved in.
    folder.refuses(
        "render wall.toml --size 8x4 -o c.png --depth /proc/d.npy",
        1,
        "d.npy: cannot be written",
    );
    assert_eq!((folder.read("c.png"), folder.names().len()), (b"earlier".to_vec(), 2));
}

#[test]
#[cfg(unix)]
fn an_interrupted_batch_leaves_only_whole_frames() {
    let folder = Folder::new();
    let mut child = folder
        .command("render wall.toml --size 640x480 --msaa 1 --orbit 20000 -o f%05d.png")
        .spawn()
        .unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    while folder.names().len() < 6 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
    for name in folder.names().iter().filter(|name| *name != "wall.toml") {
        assert!(name.starts_with('f') && folder.image(name).width() == 640, "{name}");
    }
}

#[test]
#[cfg(unix)]
fn nohup_protects_a_batch() {
    let folder = Folder::new();
    let mut nohup = Command::new("nohup");
    nohup.arg(env!("CARGO_BIN_EXE_zstencil")).current_dir(folder.0.path()).stdout(Stdio::null());
    let mut child = nohup
        .args("render wall.toml --size 64x64 --orbit 300 -o f%03d.png".split(' '))
        .spawn()
        .unwrap();
    while folder.names().len() < 3 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    Command::new("sh").args(["-c", &format!("kill -HUP {}", child.id())]).status().unwrap();
    assert_eq!((child.wait().unwrap().code(), folder.names().len()), (Some(0), 301));
}

#[test]
#[cfg(unix)]
fn an_output_keeps_its_permissions_and_cameras_go_only_to_json() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let path = folder.0.path().join("a.png");
    folder.write("a.png", "");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    folder.run("render wall.toml --size 8x8 -o a.png");
    assert_eq!(
        (path.metadata().unwrap().permissions().mode() & 0o777, folder.image("a.png").width()),
        (0o600, 8)
    );

    folder.write("work.stl", "a week of work");
    folder.refuses("render wall.toml --size 8x8 -o a.png --save-cameras work.stl", 2, ".json");
    assert_eq!(folder.read("work.stl"), b"a week of work");
}

#[test]
fn a_clear_background_gives_alpha_also_to_a_frame_that_is_filled_and_glass_is_named() {
    let folder = Folder::new();
    let glass = "[[object]]\nname = 'pane'\nshape = 'box'\ncolor = '#ffffff80'";
    folder.write("s.toml", format!("background = '#00000000'\n{}{glass}", WALL.replace("-5", "0")));
    let output =
        folder.command("render s.toml --size 8x8 -o a.png --depth a.npy").output().unwrap();
    assert!(folder.image("a.png").as_rgba8().unwrap().pixels().all(|pixel| pixel[3] == 255));
    assert!(String::from_utf8(output.stderr).unwrap().contains("translucent: \"pane\";"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder.command("scenes showcase").stdout(Stdio::from(writer)).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn saved_cameras_and_frame_ranges_give_the_same_frames_again() {
    let folder = Folder::new();
    folder.write("ring.toml", "[[object]]\nshape = 'torus'\nscale = [1, 2, 3]");
    folder.run("render ring.toml --size 48x32 --orbit 5 -o a%d.png --depth a%02d.npy --save-cameras c.json");
    folder.run("render ring.toml --size 48x32 --cameras c.json --frame-range 3..9 -o b%d.png --depth b%02d.npy");
    assert_eq!(folder.names().iter().filter(|name| name.starts_with('b')).count(), 4);
    assert_eq!(
        (folder.read("a3.png"), folder.read("a04.npy")),
        (folder.read("b3.png"), folder.read("b04.npy"))
    );
    assert_ne!(folder.read("a3.png"), folder.read("a4.png"));
}

#[test]
fn bad_usage_is_refused_before_any_work() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--size 8x4", "required"),
        ("-o a.png --depth ./a.png", "two outputs"),
        ("-o a%d.png --depth a1%d.png --orbit 11", "two outputs"),
        ("-o a.png --orbit 2", "%04d"),
        ("-o a.jpg", "writes .png"),
        ("-o a%d.png --orbit 2 --frame-range 2..4", "0..2"),
        ("-o a.png --size 0x4", "above 0"),
        ("-o a.png --msaa 3", "choose 1, 2, 4"),
    ] {
        // The scene is missing, which would be the error if any work had begun.
        folder.refuses(&format!("render missing.toml {flags}"), 2, cause);
    }
    folder.refuses("--size 8x4 render wall.toml -o a.png", 2, "put --size after `render`");
    folder.refuses("rendr wall.toml", 2, "did you mean \"render\"?");
    assert_eq!(folder.names(), ["wall.toml"]);
}

#[test]
fn a_mistake_in_a_scene_is_named_with_its_line() {
    let folder = Folder::new();
    let second = |keys: &str| format!("{WALL}[[object]]\nshape = 'box'\n{keys}");
    for (scene, cause) in [
        (WALL.replace("color", "colour"), "s.toml:8: unknown key `colour`"),
        (WALL.replace("color", "colour"), "did you mean \"color\"?"),
        (WALL.replace("quad", "qaud"), "did you mean \"quad\"?"),
        (WALL.replace("#ff8000", "orange"), "s.toml:8: \"orange\" is not a colour"),
        (WALL.replace("scale = 10", "scale = nan"), "s.toml:7: \"wall\" needs finite numbers"),
        (WALL.replace("0, 0, 2", "0, 0, 0"), "s.toml:1: the camera has its eye on its target"),
        (WALL.replace(" }", ", near = 0 }"), "s.toml:1: the camera needs a finite `near` above 0"),
        (
            second("decal = { on = 'wal' }"),
            "s.toml:12: object 2 is a decal on \"wal\", which is not an object; did you mean \"wall\"?",
        ),
        (second("name = 'b'\ndecal = { on = 'b' }"), "s.toml:13: \"b\" is a decal on itself"),
        (second("mirror = 0.5"), "s.toml:12: object 2 is not flat"),
        (second("model = 'a.obj'"), "either a `shape` or a `model`"),
        (
            format!("{WALL}[[object]]\nmodel = 'gone.stl'"),
            "s.toml:11: object 2 cannot be loaded: gone.stl",
        ),
        (
            format!("{WALL}[[pass]]\nname = 'p'\ndepth.test = 'lequal'"),
            "s.toml:12: unknown value `lequal`",
        ),
        (
            format!("{WALL}[[pass]]\nname = 'p'\ndraw = ['wll']"),
            "s.toml:12: pass \"p\" draws \"wll\"",
        ),
        (WALL.replace("[[object]]", "[object]"), "double the brackets"),
        (second("outline = true"), "a table such as { width = 3 }"),
        (String::new(), "nothing to draw"),
    ] {
        folder.write("s.toml", scene);
        folder.refuses("info s.toml", 1, cause);
    }
    folder.refuses("info showcas", 1, "did you mean \"showcase\"?");
    folder.write("c.json", "[{\"eye\": [1, 2, 3]},\n {\"fow\": 30}]");
    folder.refuses("render wall.toml --cameras c.json -o a%d.png", 1, "c.json:2:");
    folder.refuses(
        "render wall.toml --size 99999x4 -o a.png",
        1,
        "cannot draw an image of 99999x4",
    );
    folder.refuses("render wall.toml --until opaqe -o a.png", 1, "did you mean \"opaque\"?");
    folder.refuses("render wall.toml -o no/a.png", 1, "there is no folder no");
}

#[test]
fn a_state_that_cannot_do_what_it_says_gets_a_hint() {
    let folder = Folder::new();
    for (stencil, hint) in [
        ("pass = 'replace', write_mask = 0", "`write_mask` is 0"),
        ("test = 'greater', ref = 0", "nothing can pass"),
    ] {
        folder.write("s.toml", format!("{WALL}[[pass]]\nname = 'p'\nstencil = {{ {stencil} }}"));
        assert_refused(folder.command("info s.toml").output().unwrap(), 0, hint);
    }
}

#[test]
fn a_scene_as_people_save_it_gives_the_same_picture() {
    let folder = Folder::new();
    let typed =
        WALL.replace('\n', "\r\n").replace("wall", "стена 壁").replace("#ff8000", "#FF8000FF");
    folder.write("bom.TOML", format!("\u{feff}{typed}"));
    folder.write(
        "wide.toml",
        format!("\u{feff}{typed}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    for name in ["wall.toml", "bom.TOML", "wide.toml"] {
        folder.run(&format!("render {name} --size 8x4 -o {name}.png"));
        assert_eq!(folder.read(&format!("{name}.png")), folder.read("wall.toml.png"));
    }
    folder.write("latin.toml", [WALL.as_bytes(), b"# caf\xe9"].concat());
    folder.refuses("info latin.toml", 1, "latin.toml:10: the text is not UTF-8");
}

#[test]
fn a_machine_that_lacks_something_is_told_the_fix() {
    let folder = Folder::new();
    let render = |variables: &[(&str, &str)]| {
        folder
            .command("render wall.toml --size 8x4 --validate -o a.png")
            .envs(variables.iter().copied())
            .output()
            .unwrap()
    };
    assert_refused(
        render(&[("VK_DRIVER_FILES", "none.json"), ("VK_ICD_FILENAMES", "none.json")]),
        1,
        "mesa-vulkan-drivers",
    );
    assert_refused(render(&[("VK_LAYER_PATH", ".")]), 1, "vulkan-validationlayers");
    folder.write("libvulkan.so.1", "not a library");
    assert_refused(
        render(&[("LD_LIBRARY_PATH", folder.0.path().to_str().unwrap())]),
        1,
        "libvulkan1",
    );
    folder.refuses("view wall.toml", 1, "zstencil render");
    folder.refuses("info --device voodoo", 1, "choose from 0: ");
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
    assert!(
        folder.json("bench wall.toml --size 8x4 --orbit 3")["ms_per_frame"].as_f64().unwrap() > 0.0
    );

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
    let (folder, docs) = (Folder::new(), include_str!("../docs/commands.md"));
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
    let (folder, words) = (Folder::new(), "render wall.toml --size 16x16 --orbit 12 -o %d.png");
    assert_eq!(folder.command(words).output().unwrap().stderr, b"");
    // `script` runs it on a terminal of its own.
    let line = format!("'{}' {words}", env!("CARGO_BIN_EXE_zstencil"));
    let mut script = Command::new("script");
    script.args(["-qec", &line, "/dev/null"]).env("TERM", "xterm").current_dir(folder.0.path());
    let shown = String::from_utf8(script.output().unwrap().stdout).unwrap();
    assert!(shown.contains("/12"), "{shown:?}");
}
