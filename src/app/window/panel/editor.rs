//! A pass's depth and stencil state, under Vulkan's names, to be changed.

use egui::{Button, ComboBox, DragValue, Grid, RichText, Ui};

use super::{CHANGED, heading};
use crate::app::window::edits::Tests;
use crate::plan::{Depth, Stencil};
use crate::scene::Vocabulary;

const NAME_WIDTH: f32 = 92.0;

/// Gives `tests` back as the user leaves them. What differs from `planned` is marked.
pub fn show(ui: &mut Ui, mut tests: Tests, planned: &Tests) -> Tests {
    section(ui, "Depth", |ui| depth(ui, &mut tests.depth, &planned.depth));
    let title = if tests.stencil_back.is_some() { "Stencil of front faces" } else { "Stencil" };
    section(ui, title, |ui| stencil(ui, &mut tests.stencil, &planned.stencil));
    if let (Some(back), Some(planned)) = (&mut tests.stencil_back, &planned.stencil_back) {
        section(ui, "Stencil of back faces", |ui| stencil(ui, back, planned));
    }
    tests
}

fn section(ui: &mut Ui, title: &str, rows: impl FnOnce(&mut Ui)) {
    heading(ui, title);
    let grid = Grid::new("rows").num_columns(2).min_col_width(NAME_WIDTH).spacing([8.0, 3.0]);
    // Sections have rows of the same name, which egui must tell apart.
    ui.push_id(title, |ui| grid.show(ui, rows));
}

fn depth(ui: &mut Ui, depth: &mut Depth, planned: &Depth) {
    let help = "The fragment's depth is on the left, and the stored depth on the right.";
    row(ui, "compareOp", help, &mut depth.compare_op, planned.compare_op, word);
    let help = "Whether a fragment that passes both tests stores its depth.";
    row(ui, "writeEnable", help, &mut depth.write, planned.write, |ui, write| {
        ui.checkbox(write, "");
    });
    let help = "Added to the fragment's depth before the test. Drag a number, or click to type.";
    row(ui, "bias", help, &mut depth.bias, planned.bias, |ui, bias| {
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
    });
}

fn stencil(ui: &mut Ui, stencil: &mut Stencil, planned: &Stencil) {
    let help = "The reference is on the left, and the stored value on the right.";
    row(ui, "compareOp", help, &mut stencil.compare_op, planned.compare_op, word);
    let help = "What the test compares with, and what REPLACE writes.";
    row(ui, "reference", help, &mut stencil.reference, planned.reference, byte);
    let help = "The bits that the test looks at.";
    row(ui, "compareMask", help, &mut stencil.compare_mask, planned.compare_mask, byte);
    let help = "The bits that the operations may change. With none, they do nothing.";
    row(ui, "writeMask", help, &mut stencil.write_mask, planned.write_mask, byte);
    let help = "Where the stencil test fails.";
    row(ui, "failOp", help, &mut stencil.fail_op, planned.fail_op, word);
    let help = "Where the stencil test passes and the depth test fails.";
    row(ui, "depthFailOp", help, &mut stencil.depth_fail_op, planned.depth_fail_op, word);
    let help = "Where both tests pass.";
    row(ui, "passOp", help, &mut stencil.pass_op, planned.pass_op, word);
}

fn row<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    help: &str,
    value: &mut T,
    planned: T,
    widget: impl FnOnce(&mut Ui, &mut T),
) {
    let text = RichText::new(name);
    ui.label(if *value == planned { text } else { text.color(CHANGED) }).on_hover_text(help);
    ui.push_id(name, |ui| ui.horizontal(|ui| widget(ui, value)));
    ui.end_row();
}

fn word<T: Vocabulary>(ui: &mut Ui, value: &mut T) {
    let current = T::WORDS.iter().find(|(_, known)| known == value).map_or("", |(word, _)| word);
    let menu = ComboBox::from_id_salt("word").selected_text(current.to_uppercase());
    menu.width(190.0).height(f32::INFINITY).show_ui(ui, |ui| {
        for &(word, known) in T::WORDS {
            ui.selectable_value(value, known, word.to_uppercase());
        }
    });
}

/// Techniques share the stencil bit by bit, so each bit has a switch beside the number.
fn byte(ui: &mut Ui, value: &mut u8) {
    ui.add(DragValue::new(value).speed(0.2));
    ui.spacing_mut().item_spacing.x = 2.0;
    for bit in (0..8).rev().map(|place| 1 << place) {
        let set = *value & bit != 0;
        let digit = RichText::new(if set { "1" } else { "0" }).monospace();
        if ui.add(Button::new(digit).selected(set)).clicked() {
            *value ^= bit;
        }
    }
}
