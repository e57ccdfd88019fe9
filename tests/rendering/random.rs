//! Seeded scenes that combine the techniques.

use fastrand::Rng;
use serde_json::{Value, json};
use zstencil::scene::{Description, Light};

use crate::kit::describe;

pub struct Dice(pub Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.f64()
    }

    pub fn one_in(&mut self, cases: u32) -> bool {
        self.0.u32(..cases) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    pub fn triple(&mut self, low: f64, high: f64) -> [f64; 3] {
        [(); 3].map(|()| self.between(low, high))
    }

    pub fn color(&mut self) -> String {
        format!("#{:06x}", self.0.u32(..1 << 24) | 0x20_2020)
    }

    /// A solid of few faces, somewhere above the floor or partly through it.
    pub fn solid(&mut self) -> Value {
        let [x, y, z] = self.triple(-1.0, 1.0);
        let mut scale = self.triple(0.7, 1.5);
        scale[0] *= self.pick(&[1.0, 1.0, -1.0]);
        json!({
            "model": self.pick(&["cube soup", "tube", "wedge", "two cubes"]),
            "position": [1.6 * x, 0.8 + 0.6 * y, 1.5 * z], "rotation": self.triple(0.0, 360.0),
            "scale": scale, "color": self.color(),
        })
    }

    fn camera(&mut self) -> Value {
        let eye = [self.between(-3.0, 3.0), self.between(1.5, 4.0), self.between(5.0, 6.0)];
        let (lens, value) = self.pick(&[("fov", 45), ("fov", 45), ("fov", 70), ("height", 5)]);
        json!({ "eye": eye, "target": [0, 0.6, 0], lens: value })
    }
}

/// Solids on a floor before a wall. With `edges`, some have lines or outlines.
pub fn room(seed: u64, edges: bool) -> Description {
    let dice = &mut Dice::new(seed);
    let mut objects = vec![
        json!({ "name": "floor", "shape": "quad", "scale": 6, "color": dice.color() }),
        json!({ "name": "wall", "shape": "quad", "scale": [5, 1, 3], "color": dice.color(),
            "position": [0, 1.6, -2], "rotation": [dice.between(85.0, 100.0), dice.between(-20.0, 20.0), 0] }),
        json!({ "name": "key", "shape": "box", "visible": false, "scale": 1.7,
            "position": [0, 1, 0], "rotation": dice.triple(0.0, 90.0) }),
    ];
    let volumes = dice.one_in(2);
    for flat in &mut objects[..2] {
        if !dice.one_in(3) {
            flat["mirror"] = json!(dice.between(0.3, 0.9));
        }
        if !volumes {
            flat["receives_shadow"] = json!(dice.between(0.3, 0.7));
        }
    }
    for _ in 0..2 {
        objects.push(json!({
            "shape": "quad", "scale": 2, "rotation": [0, dice.between(0.0, 90.0), 0],
            "position": [dice.between(-2.5, 2.5), 0, dice.between(0.0, 2.5)], "color": dice.color(),
            "decal": { "on": "floor", "layer": dice.0.u8(..3), "blend": dice.pick(&["over", "multiply", "add"]) },
        }));
    }
    for _ in 0..4 {
        let mut solid = dice.solid();
        match dice.0.u8(..6) {
            0 | 1 => solid["color"] = json!(dice.color() + "90"),
            2 => solid["depth_only"] = json!(true),
            _ => solid["casts_shadow"] = json!(!dice.one_in(5)),
        }
        if dice.one_in(3) {
            let (point, normal) = (&solid["position"], dice.triple(-1.0, 1.0));
            solid["section"] = json!({ "point": point, "normal": normal, "cap": dice.color() });
        }
        if edges && dice.one_in(3) {
            solid["outline"] = json!({ "color": dice.color(), "width": dice.0.u8(1..4) });
        }
        if edges && dice.one_in(3) {
            let style = dice.pick(&["wireframe", "hidden", "dashed", "haloed", "silhouette"]);
            solid["lines"] = json!({ "style": style, "color": dice.color() });
        }
        objects.push(solid);
    }
    for object in objects.iter_mut().filter(|object| object["name"] != "key") {
        if dice.one_in(5) {
            object["mask"] = json!({ dice.pick(&["inside", "outside"]): "key" });
        }
    }
    let lights: Vec<_> = (0..dice.0.u8(1..3))
        .map(|_| {
            let [x, y, z] = dice.triple(-1.0, 1.0);
            let mut light = match dice.one_in(2) {
                true => json!({ "direction": [x, -1, z] }),
                false => json!({ "position": [3.0 * x, 3.0 + 2.0 * y, 1.5 + 2.0 * z] }),
            };
            light["volume_shadow"] = json!(volumes.then_some(0.5));
            light
        })
        .collect();
    let (camera, bounces) = (dice.camera(), dice.0.u8(1..4));
    describe(
        json!({ "camera": camera, "mirror_bounces": bounces, "light": lights, "object": objects }),
    )
}

/// A [`room`] with a portal, x-rays and projected decals too. The portal's exit looks back into the room.
pub fn room_with_more(seed: u64, edges: bool) -> Description {
    let (mut scene, dice) = (room(seed, edges), &mut Dice::new(seed ^ 0x5eed));
    let mut door = |name: &str, x: f64, turn: f64| {
        json!({ "name": name, "shape": "quad", "scale": [1.8, 1, 2], "color": dice.color(),
            "position": [x, 1.1, dice.between(-1.0, 1.0)], "rotation": [90, turn + dice.between(-20.0, 20.0), 0] })
    };
    let (mut entrance, mut exit) = (door("door", -2.2, 25.0), door("exit", 2.6, -80.0));
    entrance["portal"] = json!({ "to": "exit" });
    match dice.one_in(2) {
        true => exit["portal"] = json!({ "to": "door" }),
        false => exit["visible"] = json!(false),
    }
    let mut more = vec![entrance, exit];
    for (index, solid) in scene.objects.iter_mut().enumerate().skip(5) {
        solid.xray = dice.one_in(2).then(|| (dice.color() + "80").parse().unwrap());
        if solid.color.is_some_and(|color| color.is_opaque()) {
            let name = solid.name.insert(format!("solid {index}"));
            more.push(json!({
                "shape": "box", "position": solid.position, "rotation": dice.triple(0.0, 80.0), "scale": dice.triple(0.5, 1.5),
                "color": dice.color() + dice.pick(&["", "a0"]),
                "decal": { "on": name, "project": true, "blend": dice.pick(&["over", "multiply", "add"]) },
            }));
        }
    }
    scene.objects.extend(describe(json!({ "object": more })).objects);
    scene.mirror_bounces = scene.mirror_bounces.min(2);
    scene
}

/// The same scene under one sun, whose shadows are those of a shadow map.
pub fn under_shadow_map(mut scene: Description, seed: u64) -> Description {
    let [x, _, z] = Dice::new(seed).triple(-1.0, 1.0);
    scene.lights = vec![Light {
        direction: Some([x, -1.0, z].into()),
        shadow_map: Some(0.5),
        ..Light::default()
    }];
    scene
}

/// Every technique, with a shadow map for every other seed.
pub fn anything(seed: u64, edges: bool) -> Description {
    let scene = room_with_more(seed, edges);
    if seed.is_multiple_of(2) { under_shadow_map(scene, seed) } else { scene }
}
