//! The files that `render` writes, also when a write fails or a signal comes.

use super::*;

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
    use std::time::{Duration, Instant};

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
        std::thread::sleep(std::time::Duration::from_millis(1));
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
fn normals_and_amodal_masks_have_their_documented_shapes() {
    let folder = Folder::new();
    folder.write(
        "two.toml",
        format!("{WALL}[[object]]\nshape = 'box'\nscale = [99, 99, 1]\nposition = [0, 0, -3]"),
    );
    folder.run("render two.toml --size 4x2 --normals n.npy --amodal a.npy");
    let (shape, normals) = folder.array::<f32>("n.npy");
    assert!(shape == [2, 4, 3] && normals.chunks(3).all(|normal| normal[2] > 0.9999));
    let (wall, behind) = ([true, true, false, false].repeat(2), vec![true; 8]);
    assert_eq!(folder.array::<bool>("a.npy"), (vec![2, 2, 4], [wall, behind].concat()));
    folder.refuses("render two.toml --normals n.png", 2, "--normals takes .npy");
}

#[test]
fn the_alpha_cutoff_decides_what_the_warning_names() {
    let folder = Folder::new();
    folder.write("glass.toml", WALL.replace("#ff8000", "#ff800099"));
    let render = |cutoff| {
        folder
            .warnings(&format!("render glass.toml --size 4x2 --ids i.npy --alpha-cutoff {cutoff}"))
    };
    assert!(render(0.7).contains("translucent: \"wall\""));
    assert_eq!((render(0.5), folder.array::<u32>("i.npy").1[0]), (String::new(), 1));
    folder.refuses("render glass.toml --ids i.npy --alpha-cutoff 2", 2, "from 0 to 1");
}
