use glam::Vec2;
use zstencil::model::Alpha;

use super::*;

pub const TEXT: &str = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\n\
    property float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\n\
    end_header\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n4 0 1 2 3\n";
pub const RGB: &str = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
pub const POINTS: &str = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n";

/// A text file, with more header lines after those of its vertices and of its faces.
pub fn text(vertices: usize, per_vertex: &str, faces: usize, per_face: &str, body: &str) -> String {
    format!(
        "ply\nformat ascii 1.0\nelement vertex {vertices}\nproperty float x\nproperty float y\n\
         property float z\n{per_vertex}element face {faces}\n\
         property list uchar int vertex_indices\n{per_face}end_header\n{body}"
    )
}

/// The square of [`TEXT`], in odd types. Its first byte of data is a line feed.
pub fn binary(big_endian: bool) -> Vec<u8> {
    let order = if big_endian { "big" } else { "little" };
    let mut bytes = format!(
        "ply\r\nformat binary_{order}_endian 1.0\r\ncomment not yet end_header\r\n\
         element vertex 4\r\nproperty char gap_(a)\r\nproperty double x\r\n\
         property char gap_(a)\r\nproperty short y\r\nproperty float32 z\r\nelement face 1\r\n\
         property list uint16 uint8 vertex_index\r\nend_header\r\n"
    )
    .into_bytes();
    let mut push = |little: &[u8]| match big_endian {
        true => bytes.extend(little.iter().rev()),
        false => bytes.extend(little),
    };
    for (x, y) in [(0f64, 0i16), (1.0, 0), (1.0, 1), (0.0, 1)] {
        let row = [&b"\n"[..], &x.to_le_bytes(), &[7], &y.to_le_bytes(), &[0; 4]];
        row.into_iter().for_each(&mut push);
    }
    push(&4u16.to_le_bytes());
    [bytes, vec![0, 1, 2, 3]].concat()
}

#[test]
fn the_three_encodings_agree() {
    for big_endian in [false, true] {
        assert_eq!(triangles(&read("a.ply", binary(big_endian))), triangles(&read("a.ply", TEXT)));
    }
}

#[test]
fn vertex_alpha_blends_only_when_it_is_plausible() {
    for (written, alpha, mode) in
        [(0, 1.0, Alpha::Opaque), (255, 1.0, Alpha::Opaque), (51, 0.2, Alpha::Blend)]
    {
        let body = format!("0 0 0 255 0 0 {written}\n{}3 0 1 2", "1 0 0 0 0 0 255\n".repeat(3));
        let model = read("a.ply", text(4, &format!("{RGB}property uchar alpha\n"), 1, "", &body));
        assert_eq!(model.meshes[0].colors[0], RED.with_w(alpha));
        assert_eq!((material(&model).color, material(&model).alpha), (Vec4::ONE, mode));
    }
}

#[test]
fn face_colours_do_not_bleed_into_neighbours() {
    let body = format!("{POINTS}3 0 1 2 255 0 0\n3 0 2 3 0 0 255\n");
    let mesh = &read("a.ply", text(4, "", 2, RGB, &body)).meshes[0];
    let faces = mesh.primitives[0].triangles.iter().map(|t| t.map(|i| mesh.colors[i as usize]));
    assert_eq!(faces.collect::<Vec<_>>(), [[RED; 3], [BLUE; 3]]);
}

#[test]
fn each_face_takes_the_texture_it_numbers() {
    let folder = Folder::new();
    folder.write("Old Wood.png", png());
    let header = "property list uchar float texcoord\nproperty int texnumber\n\
        comment TextureFile gone.png\ncomment TextureFile Old Wood.png\n";
    let body = format!("{POINTS}3 0 1 2 0 0\n3 0 2 3 6 0.5 0.25 1 1 0 1 1\n");
    let model = folder.read("a.ply", text(4, "", 2, header, &body));
    assert_warns(&model, "gone.png");
    let (mesh, textured) = (&model.meshes[0], &model.meshes[0].primitives[1]);
    assert!(material(&model).texture.is_none() && textured.material.texture.is_some());
    assert_eq!(mesh.uvs[textured.triangles[0][0] as usize], Vec2::new(0.5, 0.75));
}

#[test]
fn strips_keep_their_winding_and_edges_are_lines() {
    let header = "element tristrips 1\nproperty list int int vertex_indices\n\
        element edge 1\nproperty int vertex1\nproperty int vertex2\n";
    let model = read("a.ply", text(4, "", 0, header, &format!("{POINTS}8 0 1 3 2 -1 0 1 2\n0 2")));
    assert_eq!(areas(&model), [0.5; 3]);
    assert_eq!(model.meshes[0].primitives[0].lines, [[0, 2]]);
}

#[test]
fn a_damaged_file_is_refused_with_the_place() {
    let faults: [(_, _, &[&str]); 6] = [
        ("vertex 4", "vertex 4000000000", &["4000000000 rows"]),
        ("float y", "real y", &["line 5", "\"real\""]),
        ("1 1 0", "1 one 0", &["line 12", "\"one\""]),
        ("1 1 0", "1 nan 0", &["vertex 2", "not finite"]),
        ("2 3\n", "2 4\n", &["face 0", "index 4"]),
        ("2 3\n", "2\n", &["\"face\" 0", "ends"]),
    ];
    for (good, bad, parts) in faults {
        assert_refused("a.ply", TEXT.replace(good, bad), parts);
    }
}

#[test]
fn values_past_the_end_of_a_row_are_left_out_and_wrapped_rows_still_read() {
    let longer = read("a.ply", TEXT.replace("1 0 0", "1 0 0 7 7").replace("2 3\n", "2 3 0.5\n"));
    assert_warns(&longer, "more values");
    for model in [longer, read("a.ply", TEXT.replace("1 1 0", "1\n1 0"))] {
        assert_eq!(triangles(&model), triangles(&read("a.ply", TEXT)));
    }
}

#[test]
fn vertices_with_no_faces_are_points() {
    let cloud = read("a.ply", text(4, "", 0, "", POINTS));
    assert_eq!(cloud.meshes[0].primitives[0].points, [0, 1, 2, 3]);
    assert_eq!(read("a.ply", TEXT).meshes[0].primitives[0].points, [0; 0]);
}
