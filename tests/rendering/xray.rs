//! X-rays, against what ids and amodal masks say is hidden.

use serde_json::json;
use zstencil::{Options, Outputs};

use crate::kit::{alike, decode, describe, draw, encode, judge, lit, refusal};
use crate::support::{renderer, small};

#[test]
fn an_xray_blends_one_colour_once_just_where_another_object_hides_it() {
    let plain = lit(describe(
        json!({ "camera": { "eye": [1, 1.5, 4], "target": [0, 0, 0] }, "object": [
        { "shape": "torus", "scale": 3, "rotation": [10, 0, 20], "color": "#ff0000",
            "section": { "point": [0.8, 0, 0], "normal": [1, 0, 1] } },
        { "shape": "box", "scale": [1.5, 3, 0.1], "position": [0.9, 0, 1.8], "color": "#404040" }] }),
    ));
    let (mut scene, ink) = (plain.clone(), [0, 255, 0, 128]);
    scene.objects[0].xray = Some(zstencil::scene::Rgba(ink));
    let (mut renderer, options) =
        (renderer(), Options { outputs: Outputs { amodal: true, ..Outputs::ALL }, ..small() });
    let (before, after) =
        (draw(&mut renderer, &plain, &options), draw(&mut renderer, &scene, &options));
    let is_hidden = |at: usize| before.amodal[at] && before.ids[at] != 1;
    let tinted =
        |at: usize| encode(decode(before.color[at]).lerp(decode(ink), decode(ink).w).truncate());
    let expected: Vec<_> = (0..before.ids.len())
        .map(|at| if is_hidden(at) { tinted(at) } else { before.color[at] })
        .collect();
    judge("x-ray", &expected, &after, |at| {
        (!alike(after.color[at], expected[at])).then(|| format!("{:?}", after.color[at]))
    });
    assert!((0..expected.len()).filter(|&at| is_hidden(at)).count() > 500);
    assert!(after.depth == before.depth && after.ids == before.ids);
}

#[test]
fn a_decal_cannot_have_an_xray() {
    let objects = json!([{ "name": "wall", "shape": "quad" }, { "shape": "quad", "decal": { "on": "wall" }, "xray": "#fff8" }]);
    assert!(refusal(json!({ "object": objects })).contains("move `xray` to its base"));
}
