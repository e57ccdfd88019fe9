use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde_json::json;
use zstencil::model::{Alpha, Filter, Wrap};

use super::glb::{Builder, CORNERS, F32, I16, U8, U16};
use super::*;

#[test]
fn every_way_to_store_a_triangle_gives_the_same_one() {
    let (file, folder) = (Builder::triangle(), Folder::new());
    let buffer = folder.write("❤ 100%.bin", &file.data);
    let escaped = folder.read("a.gltf", file.separate("%E2%9D%A4%20100%25.bin"));
    assert_eq!(escaped.files[1..], [buffer]);
    let models = [
        escaped,
        folder.read("a.gltf", file.separate("❤ 100%.bin")),
        read("a.gltf", file.embedded()),
        read("renamed.gltf", file.glb()),
        glb::meshopt().read(),
        glb::draco().read(),
    ];
    for model in models {
        assert_eq!(triangles(&model), [CORNERS.map(|corner| Vec3::from(corner).as_dvec3())]);
    }
}

#[test]
fn interleaved_quantised_positions_are_scaled_to_fractions() {
    let mut file = Builder::triangle();
    let view = file.view(&[[7i16, 0, 0, 0], [7, -32768, 0, 0], [7, 0, 32767, 0]]);
    file.json["bufferViews"][view]["byteStride"] = 8.into();
    file.json["accessors"][0] = json!({
        "bufferView": view, "byteOffset": 2, "componentType": I16, "normalized": true,
        "type": "VEC3", "count": 3,
    });
    assert_eq!(file.read().meshes[0].positions, [Vec3::ZERO, Vec3::NEG_X, Vec3::Y]);
}

#[test]
fn a_sparse_accessor_replaces_elements_of_its_view_or_of_zeros() {
    let mut file = glb::sparse();
    assert_eq!(file.read().meshes[0].positions, [Vec3::ZERO, Vec3::X, Vec3::Y * 4.0]);
    file.json["accessors"][0]["bufferView"] = json!(null);
    assert_eq!(file.read().meshes[0].positions, [Vec3::ZERO, Vec3::ZERO, Vec3::Y * 4.0]);
}

#[test]
fn each_mode_gives_its_triangles_or_lines() {
    let square = |mode: u32, indices: [u8; 4]| {
        let mut file = Builder::triangle();
        file.attribute("POSITION", &[CORNERS[0], CORNERS[1], [1.0, 1.0, 0.0], CORNERS[2]]);
        file.primitive()["indices"] = file.accessor(U8, &indices.map(|index| [index])).into();
        file.primitive()["mode"] = mode.into();
        file.read()
    };
    assert_eq!(areas(&square(4, [0, 1, 2, 3])), [0.5]);
    assert_eq!(areas(&square(5, [0, 1, 3, 2])), [0.5; 2]);
    assert_eq!(areas(&square(6, [0, 1, 2, 3])), [0.5; 2]);
    assert_eq!(square(0, [3, 1, 2, 0]).meshes[0].primitives[0].points, [3, 1, 2, 0]);
    let lines = |mode| square(mode, [0, 1, 2, 3]).meshes[0].primitives[0].lines.clone();
    assert_eq!(lines(1), [[0, 1], [2, 3]]);
    assert_eq!(lines(2), [[0, 1], [1, 2], [2, 3], [3, 0]]);
    assert_eq!(lines(3), [[0, 1], [1, 2], [2, 3]]);
}

#[test]
fn the_default_scene_is_placed_in_double_precision_with_its_mirroring() {
    let mut file = Builder::triangle();
    file.json["scene"] = 1.into();
    file.json["scenes"] = json!([{}, {"nodes": [1]}]);
    file.json["nodes"] = json!([
        {"mesh": 0, "name": "elsewhere"},
        {"translation": [8_000_000.001, 0, 0], "children": [2, 3, 4]},
        {"mesh": 0, "name": "mirrored", "scale": [-1, 1, 1]},
        {"mesh": 0, "name": "turned", "rotation": [0, 0, 0.7, 0.7]},
        {"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": false}}},
    ]);
    let model = file.read();
    assert_eq!((names(&model), model.meshes.len()), (vec!["mirrored", "turned"], 1));
    assert_near(triangles(&model)[0][1], [7_999_999.001, 0.0, 0.0]);
    assert_near(triangles(&model)[1][1], [8_000_000.001, 1.0, 0.0]);
}

#[test]
fn a_file_with_no_scene_or_no_nodes_still_shows_its_meshes() {
    let mut file = Builder::triangle();
    for key in ["scenes", "nodes"] {
        file.json[key] = json!([]);
        assert_eq!(areas(&file.read()), [0.5]);
    }
}

#[test]
fn a_chain_of_100_000_nodes_loads() {
    let mut file = Builder::triangle();
    file.json["nodes"] = (1..100_000).map(|next| json!({"mesh": 0, "children": [next]})).collect();
    file.push("nodes", json!({"mesh": 0}));
    assert_eq!(file.read().nodes.len(), 100_000);
}

#[test]
fn instances_apply_before_their_node() {
    let model = glb::instanced().read();
    assert_eq!((model.nodes.len(), model.meshes.len()), (3, 1));
    assert_near(triangles(&model)[2][1], [22.0, 0.0, 0.0]);
}

#[test]
fn morphs_and_skins_take_their_default_pose() {
    let mut file = glb::posed();
    let [_, second, third] = triangles(&file.read())[0];
    assert_near(second, [8_000_001.0, 0.0, 1.0]);
    assert_near(third, [8_000_000.0, 4.0, 1.0]);
    file.json["nodes"][0]["weights"] = json!([1]);
    assert_near(triangles(&file.read())[0][0], [8_000_000.0, 0.0, 2.0]);
}

#[test]
fn primitives_share_vertices_and_fill_in_what_they_lack() {
    let mut file = Builder::triangle();
    let (normals, colors) =
        (file.accessor(F32, &[[0f32, 0.0, 1.0]; 3]), file.accessor(F32, &[[1f32, 0.0, 0.0]; 3]));
    let plain = json!({"attributes": {"POSITION": 0}});
    let rich = json!({"attributes": {"POSITION": 0, "NORMAL": normals, "COLOR_0": colors}});
    file.json["meshes"][0]["primitives"] = json!([plain, rich, plain]);
    let mesh = &file.read().meshes[0];
    let lists: Vec<_> = mesh.primitives.iter().map(|primitive| primitive.triangles[0]).collect();
    assert_eq!(lists, [[0, 1, 2], [3, 4, 5], [0, 1, 2]]);
    assert_eq!(mesh.normals, [[Vec3::ZERO; 3], [Vec3::Z; 3]].concat());
    assert_eq!(mesh.colors, [[Vec4::ONE; 3], [RED; 3]].concat());
    assert_eq!(mesh.primitives[0].material.color, Material::default().color);
    assert_eq!(mesh.primitives[1].material.color, Vec4::ONE);
}

#[test]
fn a_mesh_takes_only_its_own_vertices_from_a_large_accessor() {
    let mut file = Builder::triangle();
    file.attribute("POSITION", &CORNERS.repeat(100));
    file.primitive()["indices"] = file.accessor(U16, &[[297u16], [1], [152]]).into();
    let model = file.read();
    assert_eq!((model.meshes[0].positions.len(), areas(&model)), (3, vec![0.5]));
}

#[test]
fn a_material_keeps_its_settings_and_bakes_its_uvs() {
    let model = glb::textured().read();
    let Material { color, texture, alpha, double_sided, unlit, .. } = material(&model).clone();
    assert_eq!((color, alpha, double_sided, unlit), (RED, Alpha::Mask(0.5), false, true));
    assert_eq!(texture.unwrap().sampler.wrap, [Wrap::Clamp, Wrap::Mirror]);
    // A quarter turn about the bottom left corner selects the bottom left quarter of the image.
    let expected = [Vec2::new(0.0, 1.0), Vec2::new(0.0, 0.5), Vec2::new(0.5, 1.0)];
    assert!(model.meshes[0].uvs.iter().zip(expected).all(|(uv, to)| uv.abs_diff_eq(to, 1e-6)));
}

#[test]
fn only_base_colour_images_are_read_and_materials_share_them() {
    let mut file = glb::textured();
    let webp = glb::data_uri(&image(image::ImageFormat::WebP));
    file.json["images"] = json!([{"uri": webp}, {"uri": "never opened.png"}]);
    file.json["textures"] =
        json!([{"extensions": {"EXT_texture_webp": {"source": 0}}}, {"source": 1}]);
    let glossy = json!({"diffuseFactor": [0, 0, 1, 1], "diffuseTexture": {"index": 0}});
    let extensions = json!({"KHR_materials_pbrSpecularGlossiness": glossy});
    file.push("materials", json!({"normalTexture": {"index": 1}, "extensions": extensions}));
    let first = file.primitive().clone();
    file.primitive()["material"] = 1.into();
    file.json["meshes"][0]["primitives"] = json!([file.primitive().clone(), first]);
    let model = file.read();
    let [a, b] = [0, 1].map(|i| model.meshes[0].primitives[i].material.texture.clone().unwrap());
    assert!(Arc::ptr_eq(&a, &b) && model.warnings.is_empty());
    assert_eq!(material(&model).color, BLUE);
}

#[test]
fn emission_filters_and_transmission_are_read() {
    let mut file = glb::textured();
    file.json["samplers"][0] = json!({"magFilter": 9728, "minFilter": 9987});
    file.json["materials"][0] = json!({
        "emissiveFactor": [1, 0.5, 0],
        "emissiveTexture": {"index": 0},
        "pbrMetallicRoughness": {"metallicFactor": 0},
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 2}, "KHR_materials_transmission": {"transmissionFactor": 1}},
    });
    file.attribute("TEXCOORD_0", &[[0.0; 2]; 3]);
    let model = file.read();
    let Material { emission, emission_texture, color, alpha, .. } = material(&model).clone();
    assert_eq!((emission.to_array(), color.w, alpha), ([2.0, 1.0, 0.0], 0.25, Alpha::Blend));
    let sampler = emission_texture.unwrap().sampler;
    assert_eq!([sampler.magnify, sampler.minify], [Filter::Nearest, Filter::Linear]);
}
