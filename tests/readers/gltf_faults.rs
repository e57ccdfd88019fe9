use std::net::TcpListener;

use serde_json::{Value, json};

use super::glb::{Builder, U16};
use super::*;

#[track_caller]
fn assert_refused_with(mut file: Builder, pointer: &str, value: Value, parts: &[&str]) {
    *file.json.pointer_mut(pointer).unwrap() = value;
    assert_refused("a.glb", file.glb(), parts);
}

#[test]
fn what_is_missing_or_not_drawn_is_a_warning() {
    let mut file = glb::textured();
    file.json["images"][0] = json!({"uri": "gone.png"});
    file.json["extensionsUsed"] = json!(["ACME_sparkle"]);
    let placeless = json!({"attributes": {}});
    file.json["meshes"][0]["primitives"] = json!([file.primitive().clone(), placeless]);
    let model = file.read();
    assert_eq!(areas(&model), [0.5]);
    for part in ["gone.png", "ACME_sparkle", "no positions"] {
        assert_warns(&model, part);
    }
    assert_refused_with(
        file,
        "/meshes/0/primitives",
        json!([placeless]),
        &["nothing to draw", "no positions"],
    );
}

#[test]
fn a_network_address_is_never_opened() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let uri = format!("http://{}/a", server.local_addr().unwrap());
    let mut file = glb::textured();
    assert_refused("a.gltf", file.separate(&uri), &["buffer 0", "network addresses"]);
    file.json["images"][0] = json!({"uri": uri});
    assert_warns(&file.read(), "network addresses");
    assert!(server.accept().is_err());
}

#[test]
fn a_truncated_or_old_file_says_so() {
    let (file, folder) = (Builder::triangle(), Folder::new());
    assert_refused("a.glb", &file.glb()[..100], &["has 100"]);
    assert_refused("a.gltf", &file.embedded()[..100], &["JSON", "line"]);
    assert_refused("a.gltf", file.separate("gone.bin"), &["gone.bin"]);
    let short = folder.write("a.bin", &file.data[..20]);
    assert_refused("a.gltf", file.separate(short.to_str().unwrap()), &["end of buffer 0"]);
    assert_refused("a.gltf", r#"{"asset": {"version": "1.0"}, "nodes": {}}"#, &["convert it"]);
}

#[test]
fn a_count_that_claims_gigabytes_is_refused() {
    for (count, part) in [(90_000_000, "past the end"), (u64::MAX, "limit")] {
        let parts = ["mesh 0", part];
        assert_refused_with(Builder::triangle(), "/accessors/0/count", count.into(), &parts);
    }
    let count = "/bufferViews/0/extensions/EXT_meshopt_compression/count";
    assert_refused_with(glb::meshopt(), count, 100_000_000.into(), &["buffer view 0"]);
    let zeros = json!({"componentType": glb::F32, "type": "VEC3", "count": 10_000_000});
    assert_refused_with(glb::instanced(), "/accessors/1", zeros, &["node 0", "instances"]);
}

#[test]
fn an_index_out_of_range_is_refused() {
    let mut file = Builder::triangle();
    file.primitive()["indices"] = file.accessor(U16, &[[0u16], [1], [3]]).into();
    assert_refused("a.glb", file.glb(), &["mesh 0: primitive 0", "index 3"]);
    assert_refused_with(Builder::triangle(), "/nodes/0/mesh", 7.into(), &["node 0", "mesh 7"]);
    assert_refused_with(glb::posed(), "/skins/0/joints", json!([1]), &["vertex 2", "joint 1"]);
}

#[test]
fn nan_costs_its_face_in_a_position_and_is_computed_anew_in_a_normal() {
    let mut file = Builder::triangle();
    file.attribute("NORMAL", &[[f32::NAN; 3]; 3]);
    assert_eq!(file.read().meshes[0].normals, [glam::Vec3::ZERO; 3]);
    file.attribute("POSITION", &[[0.0; 3], [f32::NAN; 3], [1.0; 3]]);
    assert_refused("a.glb", file.glb(), &["nothing to draw", "vertex 1", "not finite"]);
}

#[test]
fn a_required_extension_is_refused_unless_it_changes_only_the_look() {
    let mut file = Builder::triangle();
    file.json["extensionsRequired"] = json!(["KHR_materials_sheen"]);
    assert_warns(&file.read(), "KHR_materials_sheen");
    file.json["extensionsRequired"] = json!(["ACME_packed_meshes"]);
    assert_refused("a.glb", file.glb(), &["requires", "ACME_packed_meshes"]);
}

#[test]
fn nodes_that_loop_or_multiply_are_refused() {
    let cycle = json!([{"children": [1]}, {"mesh": 0, "children": [0]}]);
    assert_refused_with(Builder::triangle(), "/nodes", cycle, &["node 0", "cycle"]);
    let doubling =
        (1..40).map(|next| json!({"children": [next, next]})).chain([json!({"mesh": 0})]);
    assert_refused_with(Builder::triangle(), "/nodes", doubling.collect(), &["limit", "nodes"]);
}
