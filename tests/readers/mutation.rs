//! Damaged files give a model or an error, never a panic or a long wait.
//!
//! `MUTATIONS=200000 cargo test --test readers mutation` turns these into a longer fuzzing run.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use super::*;

const NUMBERS: [u64; 12] = [0, 1, 2, 3, 4, 6, 255, 5121, 5125, 65_536, u32::MAX as u64, u64::MAX];
const WORDS: [&str; 12] =
    ["-1", "nan", "1e38", "1e308", "0.5", "\n", " ", "/", "\\\n", "#", "é", "2147483647"];

/// Reads `model` again and again, with `damaged` written anew from each seed.
fn survives(folder: &Folder, model: &str, damaged: &str, make: impl Fn(&mut Rng) -> Vec<u8>) {
    let rounds = std::env::var("MUTATIONS").map_or(1000, |rounds| rounds.parse().unwrap());
    let model = folder.0.path().join(model);
    for seed in 0..rounds {
        let bytes = make(&mut Rng::with_seed(seed));
        folder.write(damaged, &bytes);
        let start = Instant::now();
        let finished = std::panic::catch_unwind(|| Model::read(&model)).is_ok();
        let quick = start.elapsed() < Duration::from_secs(10);
        assert!(finished && quick, "seed {seed} of {damaged}: {}", bytes.escape_ascii());
    }
}

fn damage(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = (start + rng.usize(..8)).min(bytes.len());
        let (replaced, new) = match rng.u8(..16) {
            0 => (start..bytes.len(), Vec::new()),
            1 | 2 => (start..end, Vec::new()),
            3 | 4 => (start..start, bytes[rng.usize(..=start)..start].to_vec()),
            5..8 => (start..end, rng.choice(WORDS).unwrap().into()),
            8..10 => (start..end, rng.choice(NUMBERS).unwrap().to_string().into()),
            10..13 => (start..end.min(start + 1), vec![rng.u8(b'0'..=b'9')]),
            _ => (start..end, (start..end).map(|_| rng.u8(..)).collect()),
        };
        bytes.splice(replaced, new);
    }
    bytes
}

/// Changes one value, so that the JSON still parses and the reader gets further.
fn damage_json(value: &mut Value, rng: &mut Rng) {
    let children: Vec<_> = match value {
        Value::Array(items) if !items.is_empty() && rng.u8(..16) == 0 => return drop(items.pop()),
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) if rng.u8(..16) == 0 => {
            return members.retain(|_, _| rng.u8(..4) > 0);
        }
        Value::Object(members) => members.values_mut().collect(),
        Value::String(_) => {
            return *value = json!(rng.choice(["SCALAR", "VEC2", "MAT4", "INDICES", "COLOR"]));
        }
        _ => return *value = json!(rng.choice(NUMBERS)),
    };
    if let Some(child) = rng.choice(children) {
        damage_json(child, rng);
    }
}

fn survives_any_of(name: &str, files: &[Vec<u8>]) {
    files.iter().for_each(|file| drop(read(name, file)));
    survives(&Folder::new(), name, name, |rng| damage(&files[rng.usize(..files.len())], rng));
}

#[test]
fn obj_survives_damage() {
    let more = "o a\nv 0.2 0.5 0 1 0 0\nvt 0 1\nvn 0 0 1\ng b\nusemtl m\n\
        f 1/1/1 2/1/1 3//1 -1/-1 4 \\\n 5 2\nl 1 2 3\n";
    survives_any_of("a.obj", &[format!("mtllib a.mtl\n{}{more}", obj::SQUARE).into()]);
}

#[test]
fn mtl_and_images_survive_damage() {
    let folder = Folder::new();
    let mtl = "newmtl m\nKd 1 0.5 0\nd 0.5\nTr 0\nmap_Kd -s 2 2 -clamp on a.png\nmap_d a.png\n";
    folder.write("a.obj", format!("mtllib a.mtl\nusemtl m\n{}", obj::SQUARE));
    folder.write("a.mtl", mtl);
    survives(&folder, "a.obj", "a.png", |rng| damage(&png(), rng));
    survives(&folder, "a.obj", "a.mtl", |rng| damage(mtl.as_bytes(), rng));
}

#[test]
fn polygons_that_cross_themselves_survive() {
    survives(&Folder::new(), "a.obj", "a.obj", |rng| {
        let points: String = (0..9)
            .map(|_| format!("v {} {} {}\n", rng.u8(..4), rng.u8(..4), rng.u8(..2)))
            .collect();
        let corners: String =
            (0..rng.usize(3..120)).map(|_| format!(" {}", rng.u8(1..10))).collect();
        format!("{points}f{corners}").into()
    });
}

#[test]
fn stl_survives_damage() {
    survives_any_of("a.stl", &[stl::TEXT.repeat(2).into(), stl::binary(b"solid COLOR=abcd", 1, 5)]);
}

#[test]
fn ply_survives_damage() {
    let header = format!(
        "{}property list uchar float texcoord\nproperty int texnumber\ncomment TextureFile a\n\
         element tristrips 1\nproperty list int int vertex_indices\n\
         element edge 1\nproperty int vertex1\nproperty int vertex2\n",
        ply::RGB
    );
    let points = ply::POINTS.replace('\n', " 1 2 3\n");
    let body = points + "4 0 1 2 3 9 9 9 2 0 1 0\n3 0 1 2 1 1 1 0 0\n5 0 1 2 -1 3\n0 1\n";
    let text = ply::text(4, ply::RGB, 2, &header, &body);
    survives_any_of("a.ply", &[text.into(), ply::binary(false), ply::binary(true)]);
}

#[test]
fn gltf_survives_damage_to_its_bytes_its_json_and_its_data() {
    let files = [glb::sparse, glb::meshopt, glb::draco, glb::posed, glb::instanced, glb::textured];
    let files = files.map(|make| make());
    survives_any_of("a.glb", &files.each_ref().map(glb::Builder::glb));
    survives(&Folder::new(), "a.glb", "a.glb", |rng| {
        let mut file = rng.choice(&files).unwrap().clone();
        for _ in 0..rng.usize(1..4) {
            if rng.bool() {
                damage_json(&mut file.json, rng);
            } else {
                let at = rng.usize(..file.data.len());
                file.data[at] = rng.u8(..);
            }
        }
        file.glb()
    });
}
