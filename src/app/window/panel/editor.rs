//! All of a pass's state, under Vulkan's names, to be changed.

use ash::vk::{ColorComponentFlags, CullModeFlags};
use egui::{Button, DragValue, Ui};
use glam::Vec4;

use super::widgets::{byte, menu, row, section, switch, switched, word};
use crate::app::window::edits::State;
use crate::app::window::listing::Listed;
use crate::geometry::{Rect, Rgba};
use crate::plan::{Bias, Blend, Cull, Paint, Plan, Stencil};
use crate::scene::Vocabulary;

/// Gives `state` back as the user leaves it. What differs from the plan's `pass` is marked.
pub fn show(ui: &mut Ui, mut state: State, pass: &Listed, plan: &Plan) -> State {
    let planned = &pass.state;
    // The clear runs first. It stands first where there is one, and otherwise last, out of the way.
    let clears = planned.clear_color.is_some()
        || planned.clear_depth.is_some()
        || planned.clear_stencil.is_some();
    if clears {
        section(ui, "Clear first", |ui| clear(ui, &mut state, planned, plan));
    }
    section(ui, "Depth", |ui| depth(ui, &mut state, planned));
    section(ui, "Stencil", |ui| {
        stencil(ui, &mut state.stencil, &planned.stencil);
        let (help, front) =
            ("Whether back faces have a stencil state of their own.", state.stencil);
        row(ui, ["two-sided", help], &mut state.stencil_back, planned.stencil_back, |ui, back| {
            switched(ui, back, front, |_, _| ())
        });
    });
    if let Some(back) = &mut state.stencil_back {
        section(ui, "Stencil of back faces", |ui| {
            stencil(ui, back, &planned.stencil_back.unwrap_or(planned.stencil))
        });
    }
    section(ui, "Colour", |ui| color(ui, &mut state, planned));
    section(ui, "Rasterizer", |ui| rasterizer(ui, &mut state, pass));
    if !clears {
        section(ui, "Clear first", |ui| clear(ui, &mut state, planned, plan));
    }
    state
}

fn clear(ui: &mut Ui, state: &mut State, planned: &State, plan: &Plan) {
    let help = "vkCmdClearAttachments, inside the scissor. It ignores every test and every mask.";
    row(ui, ["colour", help], &mut state.clear_color, planned.clear_color, |ui, it| {
        switched(ui, it, plan.background, swatch)
    });
    row(ui, ["depth", help], &mut state.clear_depth, planned.clear_depth, |ui, it| {
        switched(ui, it, plan.mapping.far_depth(), fraction)
    });
    row(ui, ["stencil", help], &mut state.clear_stencil, planned.clear_stencil, |ui, it| {
        switched(ui, it, 0, byte)
    });
}

fn depth(ui: &mut Ui, state: &mut State, planned: &State) {
    let depth = &mut state.depth;
    let help = "The fragment's depth is on the left, and the stored depth on the right.";
    row(ui, ["compareOp", help], &mut depth.compare_op, planned.depth.compare_op, word);
    let help = "Whether a fragment that passes both tests stores its depth.";
    row(ui, ["writeEnable", help], &mut depth.write, planned.depth.write, switch);
    let help = "Added to the fragment's depth before the test. Drag a number, or click to type.";
    row(ui, ["bias", help], &mut depth.bias, planned.depth.bias, bias);
    let help = "The viewport's minDepth and maxDepth: the depths that 0 and 1 become.";
    row(ui, ["range", help], &mut depth.range, planned.depth.range, |ui, range| {
        range.iter_mut().for_each(|end| fraction(ui, end))
    });
}

fn bias(ui: &mut Ui, bias: &mut Bias) {
    let terms = [
        (&mut bias.constant, "constant ", 1.0),
        (&mut bias.slope, "slope ", 0.02),
        (&mut bias.clamp, "clamp ", 1e-4),
    ];
    ui.spacing_mut().item_spacing.x = 3.0;
    for (term, name, speed) in terms {
        let number = DragValue::new(term).prefix(name).speed(speed).range(-1e9..=1e9);
        ui.add(number.custom_formatter(|value, _| format!("{}", (value * 1e4).round() / 1e4)));
    }
}

fn stencil(ui: &mut Ui, stencil: &mut Stencil, planned: &Stencil) {
    let help = "The reference is on the left, and the stored value on the right.";
    row(ui, ["compareOp", help], &mut stencil.compare_op, planned.compare_op, word);
    let help = "What the test compares with, and what REPLACE writes.";
    row(ui, ["reference", help], &mut stencil.reference, planned.reference, byte);
    let help = "The bits that the test looks at.";
    row(ui, ["compareMask", help], &mut stencil.compare_mask, planned.compare_mask, byte);
    let help = "The bits that the operations may change. With none, they do nothing.";
    row(ui, ["writeMask", help], &mut stencil.write_mask, planned.write_mask, byte);
    let help = "Where the stencil test fails.";
    row(ui, ["failOp", help], &mut stencil.fail_op, planned.fail_op, word);
    let help = "Where the stencil test passes and the depth test fails.";
    row(ui, ["depthFailOp", help], &mut stencil.depth_fail_op, planned.depth_fail_op, word);
    let help = "Where both tests pass.";
    row(ui, ["passOp", help], &mut stencil.pass_op, planned.pass_op, word);
}

fn color(ui: &mut Ui, state: &mut State, planned: &State) {
    let (color, planned) = (&mut state.color, planned.color);
    let help = "The channels that are written. With none, the pass only changes depth and stencil.";
    row(ui, ["colorWriteMask", help], &mut color.write_mask, planned.write_mask, |ui, mask| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for channel in (0..4).map(|bit| ColorComponentFlags::from_raw(1 << bit)) {
            if ui
                .add(Button::new(format!("{channel:?}")).selected(mask.contains(channel)))
                .clicked()
            {
                *mask ^= channel;
            }
        }
    });
    let help = "How the fragment's colour combines with the one that is there.";
    let blends = [
        ("off", None),
        ("over", Some(Blend::Over)),
        ("multiply", Some(Blend::Multiply)),
        ("add", Some(Blend::Add)),
    ];
    row(ui, ["blend", help], &mut color.blend, planned.blend, |ui, blend| menu(ui, blend, &blends));
    let help = "One unlit colour in place of the objects' own.";
    row(ui, ["one colour", help], &mut color.paint, planned.paint, |ui, paint| {
        let mut flat = if let Paint::Flat(color) = *paint { Some(color) } else { None };
        switched(ui, &mut flat, Vec4::ONE, swatch);
        *paint = flat.map_or(Paint::Own, Paint::Flat);
    });
}

fn rasterizer(ui: &mut Ui, state: &mut State, pass: &Listed) {
    let planned = &pass.state;
    let help = "The faces that are dropped. BACK OF SOLIDS is BACK for closed or one-sided meshes, and NONE for the rest.";
    let modes = CullModeFlags::WORDS.iter().map(|&(word, mode)| (word, Cull::Mode(mode)));
    let modes: Vec<_> = modes.chain([("back of solids", Cull::Unseen)]).collect();
    row(ui, ["cullMode", help], &mut state.cull, planned.cull, |ui, cull| menu(ui, cull, &modes));
    let help = "The winding of a front face. A mirror reverses it.";
    row(ui, ["frontFace", help], &mut state.front_face, planned.front_face, word);
    let help = "Whether triangles are filled, or drawn as their edges or their corners.";
    row(ui, ["polygonMode", help], &mut state.polygon_mode, planned.polygon_mode, word);
    let help = "Clamps depth at the near and far planes, in place of clipping there.";
    row(ui, ["depthClamp", help], &mut state.depth_clamp, planned.depth_clamp, switch);
    let help = "The only pixels that the pass touches: x, y, width and height.";
    row(ui, ["scissor", help], &mut state.scissor, None, |ui, scissor| {
        let rect = scissor.unwrap_or(pass.scissor);
        let mut numbers = [rect.left, rect.top, rect.size().width, rect.size().height];
        ui.spacing_mut().item_spacing.x = 3.0;
        let mut changed = false;
        for number in &mut numbers {
            changed |= ui.add(DragValue::new(number).range(0..=16384)).changed();
        }
        if changed {
            *scissor = Some(Rect::new(numbers[0], numbers[1], numbers[2], numbers[3]));
        }
    });
}

fn fraction(ui: &mut Ui, value: &mut f32) {
    ui.add(DragValue::new(value).range(0.0..=1.0).speed(0.002));
}

/// A button that opens a colour picker. The colour is linear.
fn swatch(ui: &mut Ui, color: &mut Vec4) {
    let mut srgb = Rgba::from_linear(*color).0;
    if ui.color_edit_button_srgba_unmultiplied(&mut srgb).changed() {
        *color = Rgba(srgb).linear();
    }
}
