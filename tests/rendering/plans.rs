//! Plans, with no device: nothing in this file loads Vulkan.

use ash::vk::{CompareOp, FrontFace, StencilOp};
use serde_json::{Value, json};
use zstencil::inspect::plan_without_device;
use zstencil::plan::{Blend, CopyDepth, DepthMode, Draws, Plan, Step};
use zstencil::scene::{Assets, BUILT_IN, Description};
use zstencil::{Options, Scene, Size};

use crate::kit::{build, describe};
use crate::random::room;
use crate::support::small;
use crate::zbuffer::ZBuffer;

fn plan(scene: &Scene, options: &Options) -> Plan {
    plan_without_device(scene, scene.camera(), options, 3).unwrap()
}

fn standard() -> Options {
    Options { depth_mode: Some(DepthMode::Standard), ..small() }
}

fn over_floor(floor: Value, object: Value) -> Description {
    let mut scene = json!({ "camera": { "eye": [2, 2, 4], "target": [0, 0, 0] },
        "light": [{ "direction": [0.3, -1, 0] }], "object": [
        { "name": "floor", "shape": "quad", "scale": 5 },
        { "name": "ring", "model": "dense ring", "position": [0, 0.7, 0] },
    ] });
    for (index, keys) in [floor, object].into_iter().enumerate() {
        scene["object"][index].as_object_mut().unwrap().extend(keys.as_object().cloned().unwrap());
    }
    describe(scene)
}

fn names(plan: &Plan) -> Vec<&str> {
    plan.passes().into_iter().map(|pass| &*pass.name).collect()
}

#[test]
fn a_mirror_opens_empties_reflects_and_seals() {
    let plan = plan(&build(&over_floor(json!({ "mirror": 0.25 }), json!({}))), &standard());
    assert_eq!(
        names(&plan),
        ["opaque", "floor / open", "floor / empty", "floor / opaque", "floor / seal"]
    );
    let [real, open, empty, reflected, seal] = plan.passes()[..] else { unreachable!() };
    let level = open.stencil.write_mask;
    assert_eq!((open.stencil.reference, open.stencil.pass_op), (0, StencilOp::INVERT));
    assert_eq!((open.depth.write, empty.depth.write), (false, true));
    assert!(matches!(empty.draws, Draws::FullScreenTriangle(1.0)));
    for inside in [empty, reflected, seal] {
        assert_eq!(
            (inside.stencil.compare_op, inside.stencil.reference),
            (CompareOp::EQUAL, level)
        );
    }
    assert_eq!(
        [real.front_face, reflected.front_face],
        [FrontFace::COUNTER_CLOCKWISE, FrontFace::CLOCKWISE]
    );
    assert!(real.clip_plane.is_none() && reflected.clip_plane.is_some());
    assert_eq!((seal.color.blend, seal.color.opacity), (Some(Blend::Over), 0.75));
}

#[test]
fn a_dense_mesh_gets_the_same_shadow_and_outline_steps_as_a_box() {
    let mut scene = over_floor(json!({ "receives_shadow": 0.5 }), json!({ "outline": {} }));
    let dense = plan(&build(&scene), &small());
    scene.objects[1].geometry = Some(crate::models::named("cube soup"));
    assert_eq!(names(&dense), names(&plan(&build(&scene), &small())));
    let shadow = ["mark", "darken", "wipe"].map(|step| format!("floor shadow 1 / {step}"));
    let outline = ["mark", "rows", "band", "wipe"].map(|step| format!("ring outline / {step}"));
    assert_eq!(names(&dense)[1..], [&shadow[..], &outline].concat());
}

#[test]
fn peeling_is_copies_clears_and_draws_and_no_pass_is_empty() {
    let plan = plan(&build(&over_floor(json!({}), json!({ "color": "#ff000080" }))), &standard());
    let [Step::Draw(_), Step::Group(group)] = &plan.steps[..] else { panic!("{:?}", names(&plan)) };
    let kinds = group.steps.iter().map(|step| match step {
        Step::Copy(CopyDepth::ToBackup, _) => 'B',
        Step::Copy(CopyDepth::ToSnapshot, _) => 'S',
        Step::Copy(CopyDepth::FromBackup, _) => 'R',
        Step::Clear(_) => 'c',
        Step::Draw(pass) if pass.peel && !pass.draws.is_empty() => 'd',
        _ => '?',
    });
    assert_eq!((&*group.name, &*String::from_iter(kinds)), ("translucent", "BScddScddScddR"));
}

#[test]
fn reversed_depth_turns_every_comparison_and_clear_around() {
    let scene = build(&room(3, true));
    let [forward, reversed] = [standard(), small()].map(|options| plan(&scene, &options));
    assert_eq!(forward.flat_steps().len(), reversed.flat_steps().len());
    for (forward, reversed) in forward.flat_steps().into_iter().zip(reversed.flat_steps()) {
        match (forward, reversed) {
            (Step::Draw(a), Step::Draw(b)) => {
                // Bits 0 and 2 of a comparison's number mean "less" and "greater".
                let [a, b] = [a, b].map(|pass| pass.depth.compare_op.as_raw());
                assert_eq!((a & 1) << 2 | a & 2 | a >> 2, b);
            }
            (Step::Clear(a), Step::Clear(b)) => assert_eq!(a.depth.map(|it| 1.0 - it), b.depth),
            (a, b) => assert!(matches!((a, b), (Step::Copy(..), Step::Copy(..)))),
        }
    }
}

#[test]
fn every_plan_is_valid_wherever_it_stops() {
    let built_in = BUILT_IN.iter().map(|(name, _)| Scene::open(name).unwrap());
    for scene in built_in.chain((0..20).map(|seed| build(&room(seed, true)))) {
        let whole = plan(&scene, &small());
        whole.validate().unwrap();
        for last in (0..whole.passes().len()).step_by(7) {
            let mut start = whole.clone();
            start.stop_after(last);
            start.validate().unwrap();
            assert_eq!(names(&start), names(&whole)[..=last]);
        }
    }
}

#[test]
fn each_technique_leaves_the_stencil_as_it_found_it() {
    for seed in 100..112 {
        let whole =
            plan(&build(&room(seed, false)), &Options { size: Size::new(48, 36), ..small() });
        assert!(whole.steps.iter().any(|step| matches!(step, Step::Group(_))));
        for count in 1..=whole.steps.len() {
            let start = Plan { steps: whole.steps[..count].to_vec(), ..whole.clone() };
            let pixels = ZBuffer::run(&start).pixels;
            let left = pixels.iter().filter(|it| it.now.stencil != 0 && !it.doubtful).count();
            assert_eq!(left, 0, "seed {seed}, after {:?}", start.steps[count - 1].name());
        }
    }
}

#[test]
fn a_moved_object_keeps_its_mesh() {
    let (mut description, mut assets) = (over_floor(json!({}), json!({})), Assets::default());
    let mut ring = |description: &Description| {
        let plan = plan(&Scene::with_assets(description.clone(), &mut assets).unwrap(), &small());
        let draw =
            plan.passes()[0].draws.meshes().iter().find(|it| it.instances[0].id == 2).unwrap();
        (draw.mesh.id(), draw.instances[0].matrix())
    };
    let before = ring(&description);
    description.objects[1].position.x += 0.5;
    let after = ring(&description);
    assert!(before.0 == after.0 && before.1 != after.1);
}
