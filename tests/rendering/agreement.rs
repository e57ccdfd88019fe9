//! The device and the software z-buffer, given the same plan.

use std::collections::HashSet;
use std::fmt::Debug;

use ash::vk::{CompareOp, StencilOp};
use serde_json::{Value, json};
use zstencil::inspect::{self, Outcome};
use zstencil::plan::{DepthMode, Stencil};
use zstencil::scene::{Description, Rgba};
use zstencil::{Options, Outputs, Renderer, Size};

use crate::kit::{self, alike, build, describe, label, position};
use crate::random::{self, Dice};
use crate::support::{renderer, small};
use crate::zbuffer::ZBuffer;

/// Both formats and both directions.
fn settings(renderer: &Renderer) -> Vec<Options> {
    (kit::settings(renderer).into_iter())
        .filter(|options| options.depth_mode != Some(DepthMode::Linear))
        .map(|options| Options { size: Size::new(96, 72), ..options })
        .collect()
}

fn assert_agreement(renderer: &mut Renderer, case: &str, description: &Description) {
    let scene = build(description);
    for options in settings(renderer) {
        let case = format!("{case}, {}", label(&options));
        let plan = renderer.plan(&scene, scene.camera(), &options).unwrap();
        let software = ZBuffer::run(&plan);
        let planned = renderer.render_plan(&plan, Outputs::ALL).unwrap();
        software.assert_matches(&format!("{case}, render_plan"), &planned);
        software.assert_matches(&case, &renderer.render(&scene, &options).unwrap());
    }
}

/// Vulkan's enum name in lower case.
fn word(value: impl Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn table(state: Stencil) -> Value {
    json!({
        "test": word(state.compare_op), "ref": state.reference,
        "read_mask": state.compare_mask, "write_mask": state.write_mask,
        "fail": word(state.fail_op), "depth_fail": word(state.depth_fail_op), "pass": word(state.pass_op),
    })
}

fn comparison(dice: &mut Dice) -> CompareOp {
    CompareOp::from_raw(dice.0.i32(0..8))
}

fn stencil(dice: &mut Dice) -> Stencil {
    let [fail_op, depth_fail_op, pass_op] = [(); 3].map(|()| StencilOp::from_raw(dice.0.i32(0..8)));
    Stencil {
        compare_op: comparison(dice),
        reference: dice.pick(&[0, 1, 2, 0x5a, 254, 255]),
        compare_mask: dice.pick(&[255, 255, 1, 0x0f, 0xf0]),
        write_mask: dice.pick(&[255, 255, 255, 3, 0xcc, 0]),
        fail_op,
        depth_fail_op,
        pass_op,
    }
}

fn pass(dice: &mut Dice, number: u32) -> Value {
    let mut names = ["a", "b", "c", "d"];
    dice.0.shuffle(&mut names);
    let options = [
        ("stencil_back", table(stencil(dice))),
        (
            "scissor",
            json!([dice.0.u8(..40), dice.0.u8(..30), dice.0.u8(20..90), dice.0.u8(20..70)]),
        ),
        ("cull", json!(dice.pick(&["front", "back", "back", "none", "front_and_back"]))),
        ("color", json!(dice.color() + "a0")),
        ("blend", json!(dice.pick(&["over", "multiply", "add"]))),
        ("color_mask", json!(dice.pick(&["", "r", "gb", "rba"]))),
        ("transform", json!({ dice.pick(&["mirror", "shadow"]): "floor" })),
        (
            "clear",
            json!({
                "color": dice.0.bool().then(|| dice.color()),
                "depth": dice.0.bool().then(|| dice.pick(&[0.0, 0.5, 0.8, 1.0])),
                "stencil": dice.0.bool().then(|| dice.pick(&[0, 1, 254, 255])),
            }),
        ),
    ];
    let mut pass = json!({
        "name": format!("pass {number}"), "draw": names[..dice.0.usize(1..4)],
        "depth": { "test": word(comparison(dice)), "write": !dice.one_in(3) },
        "stencil": table(stencil(dice)),
    });
    for (key, value) in options.into_iter().filter(|_| dice.one_in(3)) {
        pass[key] = value;
    }
    if pass["transform"]["shadow"].is_string() {
        // Flattened faces all lie in one plane, where rounding alone would decide a depth test.
        pass["depth"] = json!({ "test": "always", "write": false });
    } else if dice.one_in(4) {
        pass["depth"]["range"] = json!(dice.pick(&[[0.0, 0.5], [0.25, 1.0], [1.0, 0.0]]));
    } else if dice.one_in(3) {
        let sign = dice.pick(&[-1.0, 1.0]);
        let clamp = sign * dice.pick(&[0.0, 0.002]);
        pass["depth"]["bias"] =
            json!({ "constant": sign * 16.0, "slope": sign * 2.0, "clamp": clamp });
    }
    pass
}

/// Four crossing solids, some of them cut by the near and far planes.
fn stage(dice: &mut Dice, passes: Vec<Value>) -> Description {
    let mut objects = vec![json!({ "name": "floor", "shape": "quad", "scale": 6 })];
    for name in ["a", "b", "c", "d"] {
        objects.push(dice.solid());
        objects.last_mut().unwrap()["name"] = json!(name);
    }
    describe(json!({
        "camera": { "eye": [0.7, 2, 4], "target": [0, 0.4, 0], "near": 2.5, "far": 6 },
        "light": [{ "direction": [0.3, -1, 0.2] }], "object": objects, "pass": passes,
    }))
}

fn random_passes(seed: u64) -> Description {
    let dice = &mut Dice::new(seed);
    let first = json!({ "name": "first", "draw": ["floor", "a", "b"], "stencil": { "pass": "increment_and_wrap" } });
    let passes = [first].into_iter().chain((2..7).map(|number| pass(dice, number))).collect();
    stage(dice, passes)
}

#[test]
fn the_device_agrees_with_the_z_buffer_on_combined_techniques() {
    let mut renderer = renderer();
    for seed in 0..8 {
        assert_agreement(&mut renderer, &format!("seed {seed}"), &random::room(seed, false));
    }
}

#[test]
fn the_device_agrees_with_the_z_buffer_on_random_passes() {
    let mut renderer = renderer();
    for seed in 0..24 {
        assert_agreement(&mut renderer, &format!("seed {seed}"), &random_passes(seed));
    }
}

#[test]
fn every_stencil_operation_runs_on_each_of_the_three_outcomes() {
    let (mut renderer, mut seen) = (renderer(), HashSet::new());
    for turn in 0..8 {
        let ops = [0, 3, 6].map(|offset| StencilOp::from_raw((turn + offset) % 8));
        let stripe = |x: usize| json!({ "name": "stripe", "scissor": [x, 0, 1, 72], "clear": { "stencil": ([0, 1, 254, 255][x % 4]) } });
        let mut passes: Vec<_> = (0..96).map(stripe).collect();
        passes.push(json!({ "name": "depth", "draw": ["floor"], "depth": { "range": [0, 0.7] } }));
        passes.push(json!({ "name": "trial", "draw": ["a", "b", "c", "d"], "stencil": {
            "test": if turn % 2 == 0 { "equal" } else { "not_equal" }, "ref": 0x55, "read_mask": 1,
            "fail": word(ops[0]), "depth_fail": word(ops[1]), "pass": word(ops[2]),
        } }));
        let description = stage(&mut Dice::new(1), passes);
        assert_agreement(&mut renderer, &format!("{ops:?}"), &description);

        let (scene, options) =
            (build(&description), Options { size: Size::new(96, 72), ..small() });
        let plan = renderer.plan(&scene, scene.camera(), &options).unwrap();
        let steps = ZBuffer::run(&plan).pixels.into_iter().flat_map(|pixel| pixel.history);
        seen.extend(steps.filter(|step| step.pass == 97).map(|step| match step.outcome {
            Outcome::StencilFailed => (0, ops[0]),
            Outcome::DepthFailed => (1, ops[1]),
            Outcome::Passed => (2, ops[2]),
            Outcome::Cleared => unreachable!("the reference lists only fragments"),
        }));
    }
    assert_eq!(seen.len(), 3 * 8);
}

#[test]
fn a_pass_has_the_state_that_its_table_spells() {
    let (mut renderer, dice) = (renderer(), &mut Dice::new(0));
    let states: Vec<_> =
        (0..100).map(|_| (comparison(dice), stencil(dice), stencil(dice))).collect();
    let spelled = states.iter().map(|&(depth, front, back)| {
        json!({ "name": "pass", "draw": ["a"], "depth": { "test": word(depth) },
            "stencil": table(front), "stencil_back": table(back) })
    });
    let scene = build(&stage(dice, spelled.collect()));
    let plan = renderer.plan(&scene, scene.camera(), &small()).unwrap();
    let found = plan
        .passes()
        .into_iter()
        .map(|it| (it.depth.compare_op, it.stencil, it.stencil_back.unwrap()));
    assert_eq!(found.collect::<Vec<_>>(), states);
}

#[test]
fn pixel_histories_agree_with_the_z_buffer_on_random_passes() {
    let mut renderer = renderer();
    let (settings, mut outcomes) = (settings(&renderer), HashSet::new());
    for (seed, options) in (0..16).zip(settings.iter().cycle()) {
        let (scene, dice) = (build(&random_passes(seed)), &mut Dice::new(seed));
        let plan = renderer.plan(&scene, scene.camera(), options).unwrap();
        let pixels = ZBuffer::run(&plan).pixels;
        let busy = |&at: &usize| !pixels[at].doubtful && pixels[at].history.len() > 2;
        let busy: Vec<_> = (0..pixels.len()).filter(busy).collect();
        for at in (0..4).map(|_| dice.pick(&busy)) {
            let (pixel, steps) = (position(plan.size, at), &pixels[at].history);
            let mut events = inspect::history(&mut renderer, &scene, &plan, pixel).unwrap();
            events.retain(|event| event.outcome != inspect::Outcome::Cleared);
            let case = format!("seed {seed}, pixel {pixel:?}: {events:?}, not {steps:?}");
            assert_eq!(events.len(), steps.len(), "{case}");
            for (event, step) in events.iter().zip(steps) {
                assert_eq!(event.pass, plan.passes()[step.pass].name, "{case}");
                assert_eq!(Some(&*event.object), scene.name_of(step.id), "{case}");
                assert_eq!(
                    (event.outcome, event.stencil),
                    (step.outcome, step.after.stencil),
                    "{case}"
                );
                assert!(step.after.depth.allows(event.depth.into()), "{case}");
                assert!(alike(event.color.parse::<Rgba>().unwrap().0, step.after.color), "{case}");
                outcomes.insert(event.outcome as u8);
            }
        }
    }
    assert_eq!(outcomes.len(), 3);
}
