//! Builds small glTF files.

use base64::Engine;
use bytemuck::Pod;
use serde_json::{Value, json};

pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const F32: u32 = 5126;
pub const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

#[derive(Clone)]
pub struct Builder {
    pub json: Value,
    pub data: Vec<u8>,
}

impl Builder {
    /// One node, whose mesh has [`CORNERS`] in accessor 0.
    pub fn triangle() -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {}}]}],
            "accessors": [],
            "bufferViews": [],
        });
        let mut file = Self { json, data: Vec::new() };
        file.attribute("POSITION", &CORNERS);
        file
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view<T: Pod>(&mut self, values: &[T]) -> usize {
        let (offset, length) = (self.data.len(), size_of_val(values));
        self.data.extend(bytemuck::cast_slice::<_, u8>(values));
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        self.push("bufferViews", json!({"buffer": 0, "byteOffset": offset, "byteLength": length}))
    }

    pub fn accessor<T: Pod, const N: usize>(&mut self, component: u32, values: &[[T; N]]) -> usize {
        let view = self.view(values.as_flattened());
        let kind = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let count = values.len();
        let json =
            json!({"bufferView": view, "componentType": component, "type": kind, "count": count});
        self.push("accessors", json)
    }

    /// Gives the first primitive an attribute of floats.
    pub fn attribute<const N: usize>(&mut self, name: &str, values: &[[f32; N]]) {
        self.primitive()["attributes"][name] = self.accessor(F32, values).into();
    }

    /// JSON whose buffer is at `uri`.
    pub fn separate(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"uri": uri, "byteLength": self.data.len()}]);
        serde_json::to_string_pretty(&json).unwrap()
    }

    pub fn embedded(&self) -> String {
        self.separate(&data_uri(&self.data))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.data.len()}, {"byteLength": 1024}]);
        let glb = ::gltf::Glb {
            header: ::gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 },
            json: json.to_string().into_bytes().into(),
            bin: Some(self.data.clone().into()),
        };
        glb.to_vec().unwrap()
    }

    pub fn read(&self) -> zstencil::model::Model {
        super::read("a.glb", self.glb())
    }
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!("data:;base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes))
}

/// The triangle, with its third corner moved to (0, 4, 0) by a sparse accessor.
pub fn sparse() -> Builder {
    let mut file = Builder::triangle();
    let (indices, values) = (file.view(&[2u16]), file.view(&[0f32, 4.0, 0.0]));
    file.json["accessors"][0]["sparse"] = json!({
        "count": 1,
        "indices": {"bufferView": indices, "componentType": U16},
        "values": {"bufferView": values},
    });
    file
}

/// The triangle, with compressed indices and filtered, compressed positions.
pub fn meshopt() -> Builder {
    let mut file = Builder::triangle();
    file.primitive()["indices"] = file.accessor(U16, &[[0u16]; 3]).into();
    // The exponential filter keeps a mantissa in the low 24 bits, so these are whole numbers.
    let positions = meshopt::encode_vertex_buffer(&[[0u32, 0, 0], [1, 0, 0], [0, 1, 0]]).unwrap();
    let indices = meshopt::encode_index_buffer(&[0, 1, 2], 3).unwrap();
    let streams = [(positions, 12, "ATTRIBUTES", "EXPONENTIAL"), (indices, 2, "TRIANGLES", "NONE")];
    for (view, (bytes, stride, mode, filter)) in streams.into_iter().enumerate() {
        let offset = file.data.len();
        file.view(&bytes);
        file.json["bufferViews"][view]["buffer"] = 1.into();
        file.json["bufferViews"][view]["extensions"]["EXT_meshopt_compression"] = json!({
            "buffer": 0, "byteOffset": offset, "byteLength": bytes.len(),
            "byteStride": stride, "count": 3, "mode": mode, "filter": filter,
        });
    }
    file
}

/// The triangle as a Draco 2.2 stream of the plainest kind, with nothing predicted or quantised.
pub fn draco() -> Builder {
    let header = b"DRACO\x02\x02\x01\x00\x00\x00";
    let (faces_and_points, raw_indices) = ([1, 3], [1, 0, 1, 2]);
    // One decoder of one attribute: a position of three floats with id 5, stored as it is.
    let attribute = [1, 1, 0, 9, 3, 0, 5, 0];
    let corners = bytemuck::cast_slice(&CORNERS);
    let mut file = Builder::triangle();
    let view =
        file.view(&[&header[..], &faces_and_points, &raw_indices, &attribute, corners].concat());
    file.json["accessors"][0]["bufferView"] = Value::Null;
    file.primitive()["extensions"]["KHR_draco_mesh_compression"] =
        json!({"bufferView": view, "attributes": {"POSITION": 5}});
    file
}

/// The triangle, with a morph that adds z = 2 at half weight, and two joints outside the scene.
/// The first stands at x = 8,000,000. The second, which holds the last corner, is 3 above it.
pub fn posed() -> Builder {
    let mut file = Builder::triangle();
    file.attribute("NORMAL", &[[0.0, 0.0, 1.0]; 3]);
    file.attribute("WEIGHTS_0", &[[1.0, 0.0, 0.0, 0.0]; 3]);
    let joints = file.accessor(U8, &[[0u8; 4], [0; 4], [1, 0, 0, 0]]);
    let offsets = file.accessor(F32, &[[0f32, 0.0, 2.0]; 3]);
    let matrices = file.accessor(F32, &[glam::Mat4::IDENTITY.to_cols_array(); 2]);
    file.primitive()["attributes"]["JOINTS_0"] = joints.into();
    file.primitive()["targets"] = json!([{"POSITION": offsets}]);
    file.json["meshes"][0]["weights"] = json!([0.5]);
    file.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": matrices}]);
    file.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [9, 9, 9]},
        {"translation": [8e6, 0, 0], "children": [2]},
        {"translation": [0, 3, 0]},
    ]);
    file
}

/// The triangle three times: moved along x by 0, 5 and 10, inside a node that doubles it.
pub fn instanced() -> Builder {
    let mut file = Builder::triangle();
    let moves = file.accessor(F32, &[0f32, 5.0, 10.0].map(|x| [x, 0.0, 0.0]));
    file.json["nodes"][0]["scale"] = json!([2, 2, 2]);
    file.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"] =
        json!({"attributes": {"TRANSLATION": moves}});
    file
}

/// The triangle, with a masked, unlit material whose texture reads moved uvs of set 1.
pub fn textured() -> Builder {
    let mut file = Builder::triangle();
    file.attribute("TEXCOORD_0", &[[9.0, 9.0]; 3]);
    file.attribute("TEXCOORD_1", &[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
    file.primitive()["material"] = 0.into();
    file.json["images"] = json!([{"bufferView": file.view(&super::png())}]);
    file.json["samplers"] = json!([{"wrapS": 33071, "wrapT": 33648}]);
    file.json["textures"] = json!([{"source": 0, "sampler": 0}]);
    let moved =
        json!({"offset": [0, 1], "rotation": std::f64::consts::FRAC_PI_2, "scale": [0.5, 0.5]});
    let texture =
        json!({"index": 0, "texCoord": 1, "extensions": {"KHR_texture_transform": moved}});
    file.json["materials"] = json!([{
        "pbrMetallicRoughness": {
            "baseColorFactor": [1, 0, 0, 1],
            "baseColorTexture": texture,
        },
        "alphaMode": "MASK",
        "extensions": {"KHR_materials_unlit": {}},
        "extras": "anything",
    }]);
    file
}
