//! Each lesson's claim, checked in the pixels of its built-in scene.

mod combined;
mod depth;
mod stencil;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;

use zstencil::glam::DVec3;
use zstencil::plan::{DepthFormat, DepthMode};
use zstencil::scene::{BUILT_IN, Description, Rgba};
use zstencil::{
    Camera, DeviceOptions, Frame, Mechanism, Options, Outputs, Scene, Size, Tuning, inspect,
};

type Color = [u8; 4];

const BACKGROUND: Color = Rgba::hex(0x202838).0;
const WHITE: Color = [255; 4];

struct Lesson {
    renderer: support::Validated,
    scene: Scene,
    options: Options,
}

impl Lesson {
    fn open(name: &str) -> Self {
        let options = Options { size: Size::new(480, 270), ..support::small() };
        Self { renderer: support::renderer(), scene: Scene::open(name).unwrap(), options }
    }

    /// For a test that compares a frame exactly with [`Self::passes`], which takes no short cut.
    fn open_untuned(name: &str) -> Self {
        let device = DeviceOptions { tuning: Tuning::Off, ..DeviceOptions::default() };
        Self { renderer: support::renderer_with(device), ..Self::open(name) }
    }

    fn render(&mut self, until: Option<&str>, without: &[Mechanism]) -> Frame {
        let (until, without) = (until.map(str::to_owned), without.to_vec());
        let options = Options { until, without, ..self.options.clone() };
        self.renderer.render(&self.scene, &options).unwrap()
    }

    fn whole(&mut self) -> Frame {
        self.render(None, &[])
    }

    fn until(&mut self, pass: &str) -> Frame {
        self.render(Some(pass), &[])
    }

    fn without(&mut self, mechanism: Mechanism) -> Frame {
        self.render(None, &[mechanism])
    }

    /// Only the passes with these names, in this order.
    fn passes(&mut self, names: &[&str]) -> Frame {
        let mut plan = self.renderer.plan(&self.scene, self.scene.camera(), &self.options).unwrap();
        // A pass's clear is a step of its own, under the same name.
        let steps_of = |name| plan.steps.iter().filter(move |step| step.name() == Some(name));
        plan.steps = names.iter().copied().flat_map(steps_of).cloned().collect();
        assert_eq!(plan.passes().len(), names.len());
        self.renderer.render_plan(&plan, Outputs::ALL).unwrap()
    }

    /// The eye, and the ray through a pixel's centre. The ray is 1 long along the view axis.
    fn ray(&self, at: usize) -> (DVec3, DVec3) {
        let Camera { eye: Some(eye), target: Some(target), fov: Some(fov), .. } =
            *self.scene.camera()
        else {
            panic!("the lesson states its camera");
        };
        let ahead = (target - eye).normalize();
        let right = ahead.cross(DVec3::Y).normalize();
        let (x, y) = ((at % 480) as f64 - 239.5, 134.5 - (at / 480) as f64);
        (eye, ahead + (right * x + right.cross(ahead) * y) * (fov / 2.0).to_radians().tan() / 135.0)
    }

    fn id(&self, name: &str) -> u32 {
        (1..).zip(self.scene.labels()).find(|(_, label)| label.name == name).unwrap().0
    }
}

/// A lesson's objects with its passes taken away, and these words replaced, to get a technique.
fn with_techniques(name: &str, replacements: &[(&str, &str)]) -> Scene {
    let (_, text) = BUILT_IN.iter().find(|(known, _)| *known == name).unwrap();
    let objects = text.split("\n[[pass]]").next().unwrap().to_owned();
    let text = replacements.iter().fold(objects, |text, (from, to)| text.replace(from, to));
    Scene::from_toml(&text).unwrap()
}

/// The indices of the pixels for which `holds` is true.
fn pixels(frame: &Frame, holds: impl Fn(usize) -> bool) -> BTreeSet<usize> {
    (0..frame.size.pixels()).filter(|&at| holds(at)).collect()
}

fn painted(frame: &Frame) -> BTreeSet<usize> {
    pixels(frame, |at| frame.color[at] != BACKGROUND)
}

fn changed(a: &Frame, b: &Frame) -> BTreeSet<usize> {
    pixels(a, |at| a.color[at] != b.color[at])
}

/// Allows for the rounding of a blend.
fn alike(a: Color, b: Color) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 2)
}

#[test]
fn every_lesson_loads_without_a_warning_and_says_what_it_and_its_passes_are_for() {
    let mut numbers = BTreeSet::new();
    for (name, text) in BUILT_IN {
        let Ok(number) = name[..2].parse::<u32>() else { continue };
        numbers.insert(number);
        assert_eq!(Scene::open(name).unwrap().warnings(), [""; 0], "{name}");
        let title = text.lines().next().unwrap();
        assert!(title.starts_with("# ") && title.len() <= 80, "{name}");
        let description: Description = toml::from_str(text).unwrap();
        assert!(description.passes.iter().all(|pass| pass.purpose.is_some()), "{name}");
    }
    assert_eq!(numbers, (1..=19).collect());
}
