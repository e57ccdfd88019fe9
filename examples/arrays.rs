//! Builds a scene in code, renders it with no display, and reads the arrays.

use zstencil::glam::DVec3;
use zstencil::scene::{Description, Light, Object, Rgba, Scale, Shape};
use zstencil::{Camera, Options, Outputs, Renderer, Scene};

fn main() -> anyhow::Result<()> {
    let floor = Object {
        name: Some("floor".into()),
        shape: Some(Shape::Quad),
        scale: Scale::Uniform(6.0),
        mirror: Some(0.3),
        receives_shadow: Some(0.5),
        ..Object::default()
    };
    let ball = Object {
        name: Some("ball".into()),
        shape: Some(Shape::Sphere),
        position: DVec3::new(0.0, 0.5, 0.0),
        color: Some(Rgba::hex(0xe0533d)),
        ..Object::default()
    };
    let scene = Scene::new(Description {
        camera: Camera::looking_at([3.0, 2.0, 5.0], [0.0, 0.5, 0.0]),
        lights: vec![Light { direction: Some(DVec3::new(-1.0, -2.0, -1.0)), ..Light::default() }],
        objects: vec![floor, ball],
        ..Description::default()
    })?;

    let frame = Renderer::new()?
        .render(&scene, &Options { outputs: Outputs::ALL, ..Options::default() })?;
    let middle = frame.index(640, 360);
    let name = scene.name_of(frame.ids[middle]).unwrap_or("nothing");
    println!(
        "The middle pixel shows the {name}, {:.3} away, in {:?}.",
        frame.depth[middle], frame.color[middle]
    );
    Ok(())
}
