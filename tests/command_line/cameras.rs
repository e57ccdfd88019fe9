//! Camera files: ours, with poses and sizes, and nerfstudio's.

use serde_json::json;

use super::*;

/// In OpenGL's convention, the pose of the wall's own camera.
fn before_the_wall() -> Value {
    json!([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 2], [0, 0, 0, 1]])
}

/// How many columns of the first row show the wall, and the image's shape.
fn wall_columns(folder: &Folder, name: &str) -> (usize, Vec<u64>) {
    let (shape, ids) = folder.array::<u32>(name);
    (ids[..shape[1] as usize].iter().filter(|&&id| id == 1).count(), shape)
}

#[test]
fn each_camera_has_its_own_size_poses_and_hidden_objects_and_saves_them() {
    let folder = Folder::new();
    let far_right = json!([[1, 0, 0, 1], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]);
    let cameras = json!([
        { "pose": before_the_wall(), "size": [8, 4] },
        { "pose": before_the_wall(), "size": [6, 2], "poses": { "wall": far_right } },
        { "pose": before_the_wall(), "size": [4, 4], "hide": ["wall"] }]);
    folder.write("c.json", cameras.to_string());
    folder.run("render wall.toml --cameras c.json --ids a%d.npy --save-cameras saved.json");
    folder.run("render wall.toml --cameras saved.json --ids b%d.npy");
    for run in ["a", "b"] {
        let found = [0, 1, 2].map(|frame| wall_columns(&folder, &format!("{run}{frame}.npy")));
        assert_eq!(found, [(4, vec![4, 8]), (6, vec![2, 6]), (0, vec![4, 4])]);
    }
    folder.run("render wall.toml --cameras saved.json --size 16x8 --ids c%d.npy");
    assert_eq!(wall_columns(&folder, "c0.npy"), (8, vec![8, 16]));
}

#[test]
fn a_name_that_is_wrong_in_the_last_camera_is_refused_before_the_first_frame() {
    let folder = Folder::new();
    folder.write("c.json", json!([{}, {}, { "hide": ["wal"] }]).to_string());
    let cause = r#"c.json: the camera of frame 2 hides "wal", which is not an object; did you mean "wall"?"#;
    folder.refuses("render wall.toml --cameras c.json --size 4x4 -o %d.png", 1, cause);
    assert_eq!(folder.names(), ["c.json", "wall.toml"]);
}

#[test]
fn a_bare_model_is_moved_by_the_name_model() {
    let folder = Folder::new();
    folder.write("t.obj", "v -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3\n");
    let identity = json!([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]);
    folder.write(
        "c.json",
        json!([{ "extrinsics": identity, "poses": { "model": before_the_wall() } }]).to_string(),
    );
    folder.run("render t.obj --cameras c.json --size 2x2 --depth d.npy");
    assert!(folder.array::<f32>("d.npy").1.iter().all(|depth| (depth - 2.0).abs() < 1e-5));
}

#[test]
fn a_frame_that_shows_nothing_suggests_the_other_convention() {
    let folder = Folder::new();
    let away = json!([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -2], [0, 0, 0, 1]]);
    for (key, other) in [("pose", "use `extrinsics`"), ("extrinsics", "use the camera's `pose`")] {
        folder.write(
            "c.json",
            json!([{ key: before_the_wall() }, { key: away }, { key: away }]).to_string(),
        );
        for output in ["-o %d.png", "--depth %d.npy"] {
            let said =
                folder.warnings(&format!("render wall.toml --cameras c.json --size 8x4 {output}"));
            assert!(
                said.contains("nothing shows in frames 1, 2;") && said.contains(other),
                "{said}"
            );
        }
    }
}

#[test]
fn nerfstudios_pixel_centres_are_at_a_half_and_a_frame_may_have_its_own_lens() {
    let folder = Folder::new();
    // The wall ends on the view axis. At 2.75 that passes the centre of the third pixel, and at 2.25 it does not.
    let frames = json!([
        { "file_path": "a.png", "transform_matrix": before_the_wall() },
        { "transform_matrix": before_the_wall(), "cx": 2.25, "w": 6.0 }]);
    let file = json!({ "camera_model": "OPENCV", "fl_x": 9, "fl_y": 9, "cx": 2.75, "cy": 2, "w": 8, "h": 4,
        "k1": 0.0, "aabb_scale": 16, "frames": frames });
    folder.write("transforms.json", format!("\u{feff}\n{file:#}"));
    folder.run("render wall.toml --cameras transforms.json --ids %d.npy");
    assert_eq!(
        ["0.npy", "1.npy"].map(|name| wall_columns(&folder, name)),
        [(3, vec![4, 8]), (2, vec![4, 6])]
    );
}

#[test]
fn nerfs_blender_scenes_take_their_size_from_their_images() {
    let folder = Folder::new();
    let frames = json!([{ "file_path": "./r_0", "transform_matrix": before_the_wall() }]);
    folder.write("t.json", json!({ "camera_angle_x": 0.69, "frames": frames }).to_string());
    folder.refuses("render wall.toml --cameras t.json --ids i.npy", 1, "no `w` and `h`");
    folder.run("render wall.toml --size 10x6 -o r_0.png");
    folder.run("render wall.toml --cameras t.json --ids i.npy");
    assert_eq!(wall_columns(&folder, "i.npy"), (5, vec![6, 10]));
}

#[test]
fn distortion_is_refused_by_name() {
    let folder = Folder::new();
    for (key, value) in
        [("k1", json!(0.1)), ("p2", json!(-1e-3)), ("camera_model", json!("OPENCV_FISHEYE"))]
    {
        let frames = json!([{ "transform_matrix": before_the_wall() }]);
        folder.write(
            "t.json",
            json!({ "fl_x": 9, "w": 8, "h": 4, key: value, "frames": frames }).to_string(),
        );
        folder.refuses(
            "render wall.toml --cameras t.json --ids i.npy",
            1,
            &format!("frame 0: `{key}`"),
        );
    }
}
