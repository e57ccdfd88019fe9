//! The controls that the panel's tabs are made of.

use clap::ValueEnum;
use egui::{Button, ComboBox, DragValue, Grid, RichText, Ui};

use super::CHANGED;
use crate::scene::Vocabulary;

const NAME_WIDTH: f32 = 92.0;
const MENU_WIDTH: f32 = 190.0;

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(4.0);
    ui.strong(text);
}

/// A heading over some [`row`]s.
pub fn section(ui: &mut Ui, title: &str, rows: impl FnOnce(&mut Ui)) {
    heading(ui, title);
    let grid = Grid::new("rows").num_columns(2).min_col_width(NAME_WIDTH).spacing([8.0, 3.0]);
    // Sections have rows of the same name, which egui must tell apart.
    ui.push_id(title, |ui| grid.show(ui, rows));
}

/// A name, which is marked if its value is not the one that was `planned`, and the control for that value.
pub fn row<T: PartialEq>(
    ui: &mut Ui,
    [name, help]: [&str; 2],
    value: &mut T,
    planned: T,
    widget: impl FnOnce(&mut Ui, &mut T),
) {
    let text = RichText::new(name);
    ui.label(if *value == planned { text } else { text.color(CHANGED) }).on_hover_text(help);
    ui.push_id(name, |ui| ui.horizontal(|ui| widget(ui, value)));
    ui.end_row();
}

pub fn switch(ui: &mut Ui, on: &mut bool) {
    ui.checkbox(on, "");
}

/// A switch, and while it is on the `widget` for the value. Switching it on gives `first`.
pub fn switched<T>(
    ui: &mut Ui,
    value: &mut Option<T>,
    first: T,
    widget: impl FnOnce(&mut Ui, &mut T),
) {
    let mut on = value.is_some();
    if ui.checkbox(&mut on, "").changed() {
        *value = on.then_some(first);
    }
    if let Some(value) = value {
        widget(ui, value);
    }
}

pub fn menu<T: Copy + PartialEq>(ui: &mut Ui, value: &mut T, entries: &[(&str, T)]) {
    let current = entries.iter().find(|(_, known)| known == value).map_or("", |(word, _)| word);
    let menu = ComboBox::from_id_salt("menu").selected_text(current.to_uppercase());
    menu.width(MENU_WIDTH).height(f32::INFINITY).show_ui(ui, |ui| {
        for &(word, known) in entries {
            ui.selectable_value(value, known, word.to_uppercase());
        }
    });
}

/// A menu of one of Vulkan's enums.
pub fn word<T: Vocabulary>(ui: &mut Ui, value: &mut T) {
    menu(ui, value, T::WORDS);
}

/// Techniques share the stencil bit by bit, so each bit has a switch beside the number.
pub fn byte(ui: &mut Ui, value: &mut u8) {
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

/// A value's name on the command line, and its line of `--help`.
pub fn words(value: &impl ValueEnum) -> (String, Option<String>) {
    let Some(value) = value.to_possible_value() else { return Default::default() };
    (value.get_name().to_owned(), value.get_help().map(ToString::to_string))
}

/// A button for each value of a command-line choice. `wrap` turns it into what `current` holds.
pub fn choices<T: ValueEnum, V: PartialEq>(ui: &mut Ui, current: &mut V, wrap: impl Fn(T) -> V) {
    for value in T::value_variants() {
        let (name, help) = words(value);
        let button = ui.selectable_value(current, wrap(value.clone()), name);
        if let Some(help) = help {
            button.on_hover_text(help);
        }
    }
}
