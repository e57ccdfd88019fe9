//! What the program says of wrong flags, wrong scenes, and a machine that lacks something.

use super::*;

#[test]
fn bad_usage_is_refused_before_any_work() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--size 8x4", "required"),
        ("-o a.png --depth ./a.png", "two outputs"),
        ("-o a%d.png --depth a1%d.png --orbit 11", "two outputs"),
        ("-o a.png --orbit 2", "%04d"),
        ("-o a.jpg", "takes .png"),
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
            "s.toml:12: `lequal` is not a value here; did you mean \"less_or_equal\"?",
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
