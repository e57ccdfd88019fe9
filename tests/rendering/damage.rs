//! Every field of a plan is public. Whatever a program does to them, it gets a frame or an error: never
//! a panic, and never a call that the validation layer objects to.

use std::sync::Arc;

use ash::vk;
use zstencil::geometry::Rect;
use zstencil::plan::{
    Clear, CopyDepth, Cull, DepthFormat, Draws, Elements, Lighting, Pass, Plan, Role, Step, Volume,
};
use zstencil::{Error, Options, Outputs, Size, inspect};

use crate::kit::{build, lit};
use crate::random::{Dice, anything};
use crate::support::{renderer, small};

const SIZE: Size = Size::new(48, 36);
/// Its last column is one past the image's.
const OUTSIDE: Rect = Rect { left: 40, top: 30, right: 49, bottom: 36 };

fn clear(area: Rect, depth: f32) -> Step {
    Step::Clear(Clear {
        name: "own".into(),
        role: Role::Surface,
        area,
        color: None,
        depth: Some(depth),
        stencil: None,
    })
}

/// Each of these makes any plan of `SIZE` invalid.
const TO_PLANS: [fn(&mut Plan); 13] = [
    |plan| plan.size.width -= 1,
    |plan| plan.size.height = 0,
    |plan| plan.format = DepthFormat::Auto,
    |plan| plan.mapping.bits = Some(40),
    |plan| plan.mapping.far = f64::NAN,
    |plan| plan.steps.push(clear(OUTSIDE, 0.5)),
    |plan| plan.steps.push(clear(SIZE.rect(), 1.5)),
    |plan| plan.steps.push(Step::Copy(CopyDepth::ToSnapshot, OUTSIDE)),
    |plan| plan.steps.push(Step::Copy(CopyDepth::ToBackup, Rect::default())),
    |plan| plan.steps.insert(0, Step::Copy(CopyDepth::FromBackup, SIZE.rect())),
    |plan| plan.steps.push(Step::ReadPixel([48, 0])),
    |plan| plan.steps.push(Step::ReadPixel([u32::MAX, u32::MAX])),
    |plan| plan.steps.insert(0, Pass { peel: true, ..plan.passes()[0].clone() }.into()),
];

/// Each of these makes any pass that draws a mesh without a texture invalid.
const TO_PASSES: [fn(&mut Pass); 18] = [
    |pass| pass.scissor = OUTSIDE,
    |pass| pass.scissor.bottom = u32::MAX,
    |pass| pass.depth.range[1] = 1.01,
    |pass| pass.depth.bias.slope = f32::INFINITY,
    |pass| pass.depth.compare_op = vk::CompareOp::from_raw(8),
    |pass| pass.stencil.depth_fail_op = vk::StencilOp::from_raw(-1),
    |pass| pass.cull = Cull::Mode(vk::CullModeFlags::from_raw(4)),
    |pass| pass.front_face = vk::FrontFace::from_raw(2),
    |pass| pass.polygon_mode = vk::PolygonMode::FILL_RECTANGLE_NV,
    |pass| pass.color.write_mask = vk::ColorComponentFlags::from_raw(16),
    |pass| {
        pass.lighting =
            Arc::new(Lighting { lights: vec![Default::default(); 9], ..Default::default() })
    },
    |pass| first_draw(pass).elements = Elements::Triangles(0..1 << 20),
    |pass| first_draw(pass).elements = Elements::Lines(0..1),
    |pass| first_draw(pass).elements = Elements::Points(0..1),
    |pass| first_draw(pass).elements = Elements::Chosen(Arc::new(vec![[0, 1, 1 << 20]])),
    |pass| first_draw(pass).material.vertex_colors = true,
    |pass| {
        pass.draws = Draws::Volume(Arc::new(Volume { points: Vec::new(), triangles: vec![[0; 3]] }))
    },
    |pass| pass.draws = Draws::FullScreenTriangle(f32::NAN),
];

fn first_draw(pass: &mut Pass) -> &mut zstencil::plan::MeshDraw {
    let Draws::Meshes(draws) = &mut pass.draws else { unreachable!() };
    &mut draws[0]
}

fn change_one(plan: &mut Plan, chosen: usize, change: impl FnOnce(&mut Pass)) {
    let (mut index, mut change) = (0.., Some(change));
    plan.edit_passes(|pass| {
        if index.next() == Some(chosen) {
            change.take().unwrap()(pass);
        }
    });
}

#[test]
fn a_damaged_plan_is_refused_as_bad_input_and_the_renderer_lives_on() {
    let (mut renderer, options) = (renderer(), Options { size: SIZE, ..small() });
    for seed in 0..6 {
        let (scene, dice) = (build(&anything(seed, true)), &mut Dice::new(seed));
        let whole = renderer.plan(&scene, scene.camera(), &options).unwrap();
        let expected = renderer.render_plan(&whole, Outputs::ALL).unwrap();
        let passes = whole.passes().into_iter().enumerate();
        let with_meshes: Vec<_> =
            passes.filter(|(_, it)| !it.draws.meshes().is_empty()).map(|(at, _)| at).collect();
        for kind in 0..TO_PLANS.len() + TO_PASSES.len() {
            let mut plan = whole.clone();
            // So that a smaller image is sure to cut something.
            plan.steps.push(clear(SIZE.rect(), 0.5));
            match TO_PLANS.get(kind) {
                Some(damage) => damage(&mut plan),
                None => {
                    change_one(&mut plan, dice.pick(&with_meshes), TO_PASSES[kind - TO_PLANS.len()])
                }
            }
            let results = [
                renderer.render_plan(&plan, Outputs::ALL).map(drop),
                inspect::explain(&mut renderer, &scene, &plan).map(drop),
                inspect::history(&mut renderer, &scene, &plan, [5, 5]).map(drop),
            ];
            for result in results {
                assert!(
                    matches!(result, Err(Error::BadInput(_))),
                    "seed {seed}, kind {kind}: {result:?}"
                );
            }
        }
        assert!(renderer.render_plan(&whole, Outputs::ALL).unwrap() == expected);
    }
}

/// Takes one field of a pass from another pass of the same plan.
fn cross(pass: &mut Pass, other: &Pass, dice: &mut Dice) {
    match dice.0.u8(..9) {
        0 | 1 => pass.draws = other.draws.clone(),
        2 => pass.depth = other.depth,
        3 => (pass.stencil, pass.stencil_back) = (other.stencil, other.stencil_back),
        4 => pass.color = other.color,
        5 => pass.scissor = other.scissor,
        6 => (pass.peel, pass.clip_plane) = (!pass.peel, other.clip_plane),
        7 => pass.polygon_mode = vk::PolygonMode::from_raw(dice.0.i32(0..3)),
        _ => pass.query = Some(zstencil::plan::OcclusionQuery::Samples),
    }
}

#[test]
fn a_shuffled_plan_gives_a_frame_or_an_error() {
    let (mut renderer, mut outcomes) = (renderer(), [0; 2]);
    for seed in 0..60 {
        let (scene, dice) = (build(&lit(anything(seed % 12, true))), &mut Dice::new(seed));
        let options = Options { size: SIZE, msaa: dice.pick(&[1, 1, 4]), ..small() };
        let mut plan = inspect::plan_without_device(&scene, scene.camera(), &options, 2).unwrap();
        plan.format = renderer.adapter().formats[0];
        let all: Vec<_> = plan.flat_steps().into_iter().cloned().collect();
        plan.steps =
            (0..dice.0.usize(1..12)).map(|_| all[dice.0.usize(..all.len())].clone()).collect();
        if dice.0.bool() {
            plan.steps.insert(0, Step::Copy(CopyDepth::ToSnapshot, SIZE.rect()));
        }
        let passes: Vec<_> = all.iter().filter_map(Step::pass).collect();
        plan.edit_passes(|pass| {
            if dice.one_in(3) {
                cross(pass, dice.pick(&passes), dice);
            }
        });
        let result = renderer.render_plan(&plan, Outputs::ALL);
        assert!(
            matches!(result, Ok(_) | Err(Error::BadInput(_))),
            "seed {seed}: {:?}",
            result.err()
        );
        outcomes[usize::from(result.is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count >= 10), "{outcomes:?}");
}
