use std::sync::Arc;

use glam::{Vec2, Vec3};
use zstencil::model::{Alpha, Wrap};

use super::*;

pub const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n";

/// A square in the material that `statements` describe.
fn with_material(folder: &Folder, statements: &str) -> Model {
    folder.write("a.mtl", format!("newmtl m\n{statements}\n"));
    folder.read("a.obj", format!("mtllib a.mtl\nusemtl m\n{SQUARE}"))
}

#[test]
fn a_concave_polygon_keeps_its_area_and_winding_from_any_first_corner() {
    // An L, with one corner in line and one repeated.
    let points = "v 0 0 0\nv 1 0 0\nv 2 0 0\nv 2 1 0\nv 1 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\n";
    let mut ring = ["1", "2", "3", "4", "5", "6", "7", "8"];
    for sign in [1.0, -1.0] {
        for _ in 0..ring.len() {
            let areas = areas(&read("a.obj", format!("{points}f {}", ring.join(" "))));
            assert_eq!((areas.len(), areas.iter().sum::<f64>()), (6, 3.0 * sign));
            assert!(areas.iter().all(|area| area * sign >= 0.0), "{areas:?}");
            ring.rotate_left(1);
        }
        ring.reverse();
    }
}

#[test]
fn a_polygon_that_crosses_itself_keeps_all_its_edges() {
    let text = "v 0 0 0\nv 5 0 0\nv 4 -1 1\nv 4 4 0\nv 0 4 0\nf 1 2 3 4 5";
    assert_eq!(areas(&read("a.obj", text)).len(), 3);
}

#[test]
fn indices_count_back_or_ahead_across_continued_lines() {
    let text = "f 1 2 3\n# C:\\\nv 0 0 0\nv 1 0 0 # east\nv 0 1 0\nf -3 \\\r\n-2 -1\nv 9 9 9\n";
    assert_eq!(areas(&read("a.obj", text)), [0.5, 0.5]);
}

#[test]
fn a_long_line_is_not_a_polygon() {
    let model = read("a.obj", SQUARE.replace("f ", "l "));
    assert_eq!(model.meshes[0].primitives[0].lines, [[0, 1], [1, 2], [2, 3]]);
    assert!(triangles(&model).is_empty());
}

#[test]
fn attributes_that_only_some_faces_have_stay_with_their_vertices() {
    let model = read("a.obj", format!("{SQUARE}vt 0.5 0.25\nvn 0 0 2\nf 1/1/1 2/1/1 3/1/1\n"));
    let mesh = &model.meshes[0];
    assert_eq!(mesh.normals, [&[Vec3::ZERO; 4][..], &[Vec3::Z; 3]].concat());
    assert_eq!(mesh.uvs[4], Vec2::new(0.5, 0.75));
}

#[test]
fn each_object_is_one_mesh_however_many_materials_it_has() {
    let faces = "usemtl a\nf 1 2 3\nusemtl b\nf 1 2 3\nusemtl a\nf 1 2 3\n";
    let text = format!("o left arm\n{SQUARE}g empty\ng 手\n{faces}g foot\nl 1 2\ng 手\nf 1 2 3\n");
    let model = read("a.obj", text);
    assert_eq!(names(&model), ["left arm", "手", "foot"]);
    let counts: Vec<_> = model.meshes[1].primitives.iter().map(|p| p.triangles.len()).collect();
    assert_eq!((counts, model.meshes[1].positions.len()), (vec![3, 1], 3));
}

#[test]
fn vertex_colours_become_linear_in_either_range() {
    for color in ["1 0.5 0", "255 127.5 0"] {
        let model = read("a.obj", SQUARE.replace(" 0\n", &format!(" 0 {color}\n")));
        assert!(model.meshes[0].colors[0].abs_diff_eq(RED.with_y(MID_GREY), 1e-5));
        assert_eq!((material(&model).color, material(&model).alpha), (Vec4::ONE, Alpha::Opaque));
    }
}

#[test]
fn opacity_comes_from_d_then_tr_and_only_d_can_make_it_zero() {
    let cases =
        [("d 0.25\nTr 0.5", 0.25), ("Tr 0.25", 0.75), ("Tr 1", 1.0), ("d 1", 1.0), ("d 0", 0.0)];
    for (statements, alpha) in cases {
        let model = with_material(&Folder::new(), &format!("Kd 0.5\n{statements}"));
        assert!(material(&model).color.abs_diff_eq(Vec4::splat(MID_GREY).with_w(alpha), 1e-5));
        assert_eq!(material(&model).alpha == Alpha::Blend, alpha < 1.0);
    }
}

#[test]
fn a_texture_is_found_under_the_name_another_machine_gave_it() {
    let folder = Folder::new();
    folder.write("Maps/old wood.png", png());
    folder.write("beside.png", png());
    for name in
        ["maps\\Old Wood.PNG", "-s 1 1 -bm 2 Maps/old wood.png", "C:\\Users\\me\\beside.png"]
    {
        let model = with_material(&folder, &format!("Kd 0 0 0\nmap_Kd -clamp on {name}"));
        assert_eq!(material(&model).texture.as_ref().unwrap().sampler.wrap, [Wrap::Clamp; 2]);
        assert_eq!((material(&model).color, model.files.len()), (Vec4::ONE, 3));
        assert_eq!(model.warnings, [""; 0]);
    }
}

#[test]
fn materials_of_several_libraries_share_a_texture() {
    let folder = Folder::new();
    folder.write("a.png", png());
    folder.write("one of two.mtl", "newmtl Material #1\nmap_Kd a.png");
    folder.write("two.mtl", "newmtl Material #2\nmap_Kd a.png");
    let faces = format!("usemtl Material #1\n{SQUARE}usemtl Material #2\nf 1 2 3");
    let model = folder.read("a.obj", format!("mtllib one of two.mtl two.mtl # both\n{faces}"));
    let [a, b] = [0, 1].map(|i| model.meshes[0].primitives[i].material.texture.clone().unwrap());
    assert!(Arc::ptr_eq(&a, &b));
}

#[test]
fn what_is_missing_or_not_drawn_is_a_warning() {
    let folder = Folder::new();
    assert_warns(&with_material(&folder, "map_Kd gone.png"), "gone.png");
    assert_warns(&with_material(&folder, "Kd red"), "line 2");
    for (statement, part) in
        [("mtllib x.mtl", "x.mtl"), ("usemtl oak", "oak"), ("surf 1", "free-form")]
    {
        assert_warns(&read("a.obj", format!("{statement}\n{SQUARE}")), part);
    }
}

#[test]
fn a_fault_is_reported_with_its_line() {
    let huge = format!("f{}", " 1 2".repeat(20_000));
    let faults = [
        ("f 1 2 9", "vertex 9"),
        ("f 1 2 -9", "\"-9\""),
        ("f 0 1 2", "from 1"),
        ("f 1", "too few"),
        ("v 1,5 0 0", "\"1,5\""),
        ("v 1 2", "three numbers"),
        (&huge, "limit"),
    ];
    for (statement, part) in faults {
        assert_refused("a.obj", format!("{SQUARE}{statement}\n"), &["line 6", part]);
    }
    assert_refused("a.obj", "v 0 0 0\nv 1 1 1\nvt 0 0\n", &["no faces"]);
}

#[test]
fn a_number_that_is_not_finite_costs_only_its_face_or_its_attribute() {
    for bad in ["nan", "-nan(ind)", "1.#QNAN", "-inf", "1e300"] {
        let model =
            read("a.obj", format!("{SQUARE}v {bad} 0 0\nvt {bad} 0\nf 1 2 5\nf 1/1 2/1 3/1\n"));
        assert_eq!(areas(&model), [0.5; 3], "{bad}");
        assert_warns(&model, "position");
        assert_warns(&model, "texture coordinate");
    }
}

#[test]
fn smoothing_groups_decide_which_faces_share_a_normal() {
    // A roof with a right angle at its ridge.
    let normals = |first: &str, second: &str| {
        let text =
            format!("v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\n{first}\nf 1 2 3\n{second}\nf 2 1 4\n");
        read("a.obj", text).meshes.remove(0).normals
    };
    let slope = Vec3::new(1.0, 1.0, 0.0).normalize();
    assert!(normals("s 1", "")[0].abs_diff_eq(Vec3::Y, 1e-6));
    assert!(normals("s 1", "s 2")[0].abs_diff_eq(slope, 1e-6));
    assert!(normals("s off", "")[0].abs_diff_eq(slope, 1e-6));
    assert_eq!(normals("", ""), []);
}

#[test]
fn a_lone_material_needs_no_usemtl_and_its_texture_options_move_the_uvs() {
    let folder = Folder::new();
    folder.write("a.png", png());
    folder.write("a.mtl", "newmtl only\nmap_Kd -s 4 2 1 -o 0.5 0.25 a.png");
    let model =
        folder.read("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 1 1\nf 1/1 2/1 3/1");
    assert!(material(&model).texture.is_some() && model.warnings.is_empty());
    // The file counts v from the bottom.
    assert_eq!(model.meshes[0].uvs[0], Vec2::new(4.5, 1.0 - 2.25));
}

#[test]
fn a_separate_alpha_map_cuts_holes_at_the_larger_of_the_two_sizes() {
    let folder = Folder::new();
    folder.write("red.png", png());
    let holes = image::GrayImage::from_fn(4, 4, |x, _| [if x < 2 { 0 } else { 255 }].into());
    holes.save(folder.0.path().join("holes.png")).unwrap();
    let model = with_material(&folder, "map_Kd red.png\nmap_d holes.png");
    let image = &material(&model).texture.as_ref().unwrap().image;
    assert_eq!([image[(1, 3)].0, image[(2, 3)].0], [[255, 0, 0, 0], [255, 0, 0, 255]]);
    assert_eq!((material(&model).alpha, model.warnings.len()), (Alpha::Mask(0.5), 0));
}

#[test]
fn faces_in_both_windings_become_single_sided_and_lone_ones_do_not() {
    for between in ["", "g other side\n"] {
        let lone = "v 2 0 0\nf 2 5 3\n";
        let model =
            read("a.obj", format!("usemtl front\n{SQUARE}{lone}{between}usemtl back\nf 4 3 2 1\n"));
        let primitives = model.meshes.iter().flat_map(|mesh| &mesh.primitives);
        let sides: Vec<_> =
            primitives.map(|it| (it.triangles.len(), it.material.double_sided)).collect();
        assert_eq!(sides, [(1, true), (2, false), (2, false)]);
    }
}

#[test]
fn a_polygon_in_both_windings_is_single_sided_right_to_its_middle() {
    let corner = |at: u8| (f32::from(at) * 0.6).sin_cos();
    let corners: String = (0..10).map(corner).map(|(x, y)| format!("v {x} {y} 0\n")).collect();
    let faces = "usemtl front\nf 1 2 3 4 5 6 7 8 9 10\nusemtl back\nf 6 5 4 3 2 1 10 9 8 7\n";
    let model = read("a.obj", corners + faces);
    let sides =
        model.meshes[0].primitives.iter().map(|it| (it.triangles.len(), it.material.double_sided));
    assert_eq!(Vec::from_iter(sides), [(8, false); 2]);
}

#[test]
fn points_are_those_of_p_or_else_all_the_vertices_of_a_file_with_no_shapes() {
    assert_eq!(read("a.obj", format!("{SQUARE}p 1 3")).meshes[0].primitives[0].points, [0, 2]);
    let cloud = read("a.obj", "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nvn 0 0 1\nvn 0 1 0\n");
    assert_warns(&cloud, "2 vertices are drawn as points");
    let mesh = &cloud.meshes[0];
    assert_eq!(
        (&mesh.primitives[0].points[..], mesh.colors[1].y, mesh.normals[1].y),
        (&[0, 1][..], 1.0, 1.0)
    );
}
