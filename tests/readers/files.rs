//! What all formats share: files as people save them, and models built in memory.

use glam::{DAffine3, Vec2, Vec3};
use zstencil::model::{MeshData, Node, PrimitiveData, Texture};

use super::*;

const TEXT_FILES: [(&str, &str); 3] =
    [("obj", obj::SQUARE), ("stl", stl::TEXT), ("ply", ply::TEXT)];

#[test]
fn how_a_text_file_was_saved_changes_nothing() {
    let json = glb::Builder::triangle().embedded();
    for (extension, text) in TEXT_FILES.into_iter().chain([("gltf", json.as_str())]) {
        let expected = triangles(&read(&format!("a.{extension}"), text));
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let edited = [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \n\n  "),
            text.replace(' ', "\t"),
            text.trim_end().into(),
        ];
        for bytes in edited.map(String::into_bytes).into_iter().chain([utf16]) {
            let model = read(&format!("A.{}", extension.to_uppercase()), bytes);
            assert_eq!(triangles(&model), expected);
            assert_eq!(model.warnings, [""; 0]);
        }
    }
}

#[test]
fn a_comment_need_not_be_utf_8() {
    read("a.obj", [b"# caf\xe9\n", obj::SQUARE.as_bytes()].concat());
    read("a.ply", [b"ply\ncomment caf\xe9", &ply::TEXT.as_bytes()[3..]].concat());
    read("a.stl", [b"solid caf\xe9", &stl::TEXT.as_bytes()[5..]].concat());
}

#[test]
fn plates_a_millimetre_apart_survive_at_survey_coordinates() {
    let plates = ["8000000.001", "8000000.002"];
    let corners = plates.map(|z| ["0 0", "1 0", "0 1"].map(|xy| format!("{xy} {z}\n")));
    let list =
        |prefix: &str, rows: &[String]| rows.iter().fold(String::new(), |s, r| s + prefix + r);
    let all = corners.as_flattened();
    let facets = corners.each_ref().map(|c| format!("facet\n{}endfacet\n", list("vertex ", c)));
    let files = [
        ("a.obj", list("v ", all) + "f 1 2 3\nf 4 5 6\n"),
        ("a.stl", format!("solid\n{}endsolid\n", facets.concat())),
        ("a.ply", ply::text(6, "", 2, "", &(list("", all) + "3 0 1 2\n3 3 4 5\n"))),
    ];
    for (name, text) in files {
        let placed = triangles(&read(name, text));
        assert_near(placed[0][1], [1.0, 0.0, 8_000_000.001]);
        assert_near(placed[1][1], [1.0, 0.0, 8_000_000.002]);
    }
}

#[test]
fn a_file_that_is_no_model_says_what_it_is() {
    assert_refused("a.fbx", "x", &["convert it"]);
    assert_refused("a.obj", "", &["empty"]);
    assert_refused("a.glb", "version https://git-lfs.github.com/spec/v1\n", &["git lfs pull"]);
    assert!(
        Model::is_model_file("absent.GLB".as_ref()) && !Model::is_model_file("a.toml".as_ref())
    );
}

#[cfg(unix)]
#[test]
fn a_fifo_is_refused_without_waiting() {
    let folder = Folder::new();
    let fifo = folder.0.path().join("pipe.obj");
    assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    assert!(Model::read(&fifo).unwrap_err().to_string().contains("not a regular file"));
    let model = folder.read("a.obj", format!("mtllib pipe.obj\n{}", obj::SQUARE));
    assert_warns(&model, "not a regular file");
}

#[test]
fn an_image_is_read_by_its_content_and_within_the_limit() {
    let folder = Folder::new();
    let tga = image(image::ImageFormat::Tga);
    for path in [folder.write("really a png.jpg", png()), folder.write("a.TGA", &tga)] {
        assert_eq!(Texture::read(&path).unwrap().image[(1, 1)].0, [255, 0, 0, 255]);
    }
    let huge = [&tga[..12], &[255; 4], &tga[16..]].concat();
    let error = Texture::read(&folder.write("huge.tga", huge)).unwrap_err().to_string();
    assert!(error.contains("huge.tga") && error.contains("65535 x 65535"), "{error}");
}

#[test]
fn validate_finds_each_fault_of_a_model_built_in_memory() {
    let primitives = vec![PrimitiveData { triangles: vec![[0, 1, 2]], ..PrimitiveData::default() }];
    let good = Model {
        meshes: vec![MeshData { positions: Vec3::AXES.into(), primitives, ..MeshData::default() }],
        nodes: vec![Node { name: "part".into(), mesh: 0, model_from_mesh: DAffine3::IDENTITY }],
        ..Model::default()
    };
    good.validate().unwrap();
    let finds = |part: &str, spoil: fn(&mut Model)| {
        let mut model = good.clone();
        spoil(&mut model);
        let error = format!("{:#}", model.validate().unwrap_err());
        assert!(error.contains(part) && error.contains("\"part\""), "{error}");
    };
    finds("index 3", |model| model.meshes[0].primitives[0].lines.push([0, 3]));
    finds("vertex 1", |model| model.meshes[0].positions[1].x = f32::NAN);
    finds("for 3 vertices", |model| model.meshes[0].uvs.push(Vec2::ZERO));
    finds("colour", |model| model.meshes[0].primitives[0].material.color = Vec4::NAN);
    finds("mesh 1", |model| model.nodes[0].mesh = 1);
    finds("transform", |model| model.nodes[0].model_from_mesh = DAffine3::NAN);
}
