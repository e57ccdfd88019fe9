//! What a material's alpha, emission and sampler do to a picture.

use std::sync::Arc;

use glam::{Vec3, Vec4};
use image::RgbaImage;
use serde_json::{Value, json};
use zstencil::model::{Alpha, Filter, Material, Sampler, Texture};
use zstencil::scene::{Description, Shape};
use zstencil::{Options, Size};

use crate::kit::{self, BLUE, RED, alike, build, count, describe, draw, lit};
use crate::models;
use crate::support::{renderer, small};

/// A card that just fills a square image.
fn card(material: Material) -> Description {
    let mut scene = describe(
        json!({ "background": "#000000", "camera": { "eye": [0, 3, 0], "target": [0, 0, 0], "height": 1 }, "object": [{}] }),
    );
    scene.objects[0].geometry = Some(models::with_material(Shape::Quad, material));
    scene
}

fn square(side: u32) -> Options {
    Options { size: Size::new(side, side), ..small() }
}

fn textured(texture: Texture, alpha: Alpha) -> Material {
    Material { color: Vec4::ONE, texture: Some(Arc::new(texture)), alpha, ..Material::default() }
}

#[test]
fn a_blended_material_whose_alpha_is_all_but_1_is_solid_in_every_technique() {
    let mut renderer = renderer();
    let section = json!({ "point": [0, 0.7, 0], "normal": [0.3, 1, 0.4] });
    for keys in [
        json!({ "outline": {} }),
        json!({ "lines": { "style": "hidden" } }),
        json!({ "section": section }),
    ] {
        let mut frame = |alpha: Alpha, opacity: f32| {
            let mut cube: Value = keys.clone();
            cube["position"] = json!([0, 0.6, 0]);
            let floor =
                json!({ "shape": "quad", "scale": 5, "mirror": 0.4, "receives_shadow": 0.6 });
            let mut scene = lit(describe(
                json!({ "light": [{ "direction": [-1, -2, 0] }], "object": [cube, floor] }),
            ));
            let material =
                Material { color: Vec4::new(0.8, 0.2, 0.1, opacity), alpha, ..Material::default() };
            scene.objects[0].geometry = Some(models::with_material(Shape::Box, material));
            draw(&mut renderer, &scene, &small())
        };
        let expected = frame(Alpha::Opaque, 1.0);
        assert!(expected.ids.contains(&1));
        for (alpha, opacity) in [(Alpha::Blend, 1.0), (Alpha::Blend, 0.992), (Alpha::Opaque, 0.3)] {
            assert!(frame(alpha, opacity) == expected, "{keys}, {alpha:?} {opacity}");
        }
    }
}

#[test]
fn each_texel_of_a_blended_texture_is_solid_or_translucent_by_its_own_alpha() {
    let image = RgbaImage::from_fn(4, 1, |x, _| [255, 0, 0, [255, 253, 128, 0][x as usize]].into());
    let sampler = Sampler { magnify: Filter::Nearest, ..Sampler::default() };
    let scene = card(textured(Texture::with_sampler(image, sampler), Alpha::Blend));
    assert_eq!(build(&scene).wholly_translucent(0.99), [""; 0]);
    let frame = draw(&mut renderer(), &scene, &square(16));
    let quarters = [2, 6, 10, 14].map(|x| frame.index(x, 8));
    assert_eq!(
        quarters.map(|at| (frame.ids[at], frame.depth[at].round())),
        [(1, 3.0), (1, 3.0), (0, 0.0), (0, 0.0)]
    );
    let expected = [RED, RED, [188, 0, 0, 255], kit::BLACK];
    assert!(quarters.into_iter().zip(expected).all(|(at, color)| alike(frame.color[at], color)));
}

#[test]
fn a_translucent_copy_of_a_mesh_shows_all_over_the_original() {
    let scene = describe(
        json!({ "object": [{ "shape": "sphere", "color": "#ff0000" }, { "shape": "sphere", "color": "#0000ff80" }] }),
    );
    assert_eq!(build(&scene).wholly_translucent(0.99), ["object 2"]);
    let mut renderer = renderer();
    for options in kit::settings(&renderer) {
        let frame = draw(&mut renderer, &scene, &options);
        assert!(count(&frame.ids, 1) > 1000);
        assert_eq!(count(&frame.color, RED), 0, "{}", kit::label(&options));
    }
}

#[test]
fn a_cutout_keeps_its_coverage_however_small_it_is_drawn() {
    let is_wire = |x: u32, y: u32| x % 16 < 3 || y % 16 < 3;
    let image = RgbaImage::from_fn(1024, 1024, |x, y| {
        [255, 255, 255, 255 * u8::from(is_wire(x, y))].into()
    });
    let (scene, mut renderer) = (card(textured(Texture::new(image), Alpha::Mask(0.5))), renderer());
    for side in [300, 150, 100, 47] {
        let ids = draw(&mut renderer, &scene, &square(side)).ids;
        let share = count(&ids, 1) as f64 / ids.len() as f64;
        assert!((share - 0.34).abs() < 0.06, "{share} at {side}");
    }
}

#[test]
fn a_nearest_sampler_shows_only_the_colours_of_its_texels_at_any_size() {
    let image = RgbaImage::from_fn(32, 32, |x, y| [RED, BLUE][(x + y) as usize % 2].into());
    let sampler =
        Sampler { magnify: Filter::Nearest, minify: Filter::Nearest, ..Sampler::default() };
    let (scene, mut renderer) =
        (card(textured(Texture::with_sampler(image, sampler), Alpha::Opaque)), renderer());
    for side in [100, 13] {
        let colors = draw(&mut renderer, &scene, &square(side)).color;
        assert!(
            colors.contains(&RED) && count(&colors, RED) + count(&colors, BLUE) == colors.len()
        );
    }
}

#[test]
fn emission_shows_whatever_the_light_and_is_multiplied_by_its_texture() {
    let orange = [230, 120, 30, 255];
    let black = Material { color: Vec4::W, ..Material::default() };
    let texture = Some(Arc::new(Texture::new(RgbaImage::from_pixel(2, 2, orange.into()))));
    let materials = [
        Material { emission: kit::decode(orange).truncate(), ..black.clone() },
        Material { emission: Vec3::ONE, emission_texture: texture, ..black },
    ];
    let mut renderer = renderer();
    for material in materials {
        let colors = draw(&mut renderer, &lit(card(material)), &square(8)).color;
        assert!(colors.iter().all(|&color| alike(color, orange)), "{:?}", colors[0]);
    }
}
