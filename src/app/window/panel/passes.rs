//! The list of passes, with the chosen one's purpose and state below it.

use egui::{Button, RichText, ScrollArea, Sides, Ui};

use super::{CHANGED, choices, editor, scrolling};
use crate::app::window::edits::{Edits, Listed};
use crate::app::window::viewer::Viewer;
use crate::inspect::Show;

/// The height that the list leaves for the editor, if the window has it to spare.
const EDITOR_HEIGHT: f32 = 350.0;
const SHORTEST_LIST: f32 = 90.0;

pub fn show(ui: &mut Ui, viewer: &mut Viewer, scrolled_to: &mut Option<usize>) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.weak("Show");
        choices(ui, &mut viewer.settings.show, |show| show);
    });
    ui.separator();
    let height = (ui.available_height() - EDITOR_HEIGHT).max(SHORTEST_LIST);
    let area = ScrollArea::vertical().id_salt("passes").max_height(height).auto_shrink(false);
    area.show(ui, |ui| list(ui, viewer, scrolled_to));
    ui.separator();
    scrolling(ui, "editor", |ui| chosen(ui, viewer));
}

fn list(ui: &mut Ui, viewer: &mut Viewer, scrolled_to: &mut Option<usize>) {
    let chosen = viewer.chosen();
    let follow = std::mem::replace(scrolled_to, chosen) != chosen;
    ui.spacing_mut().item_spacing.y = 1.0;
    let row = |ui: &mut Ui, index: Option<usize>, text: RichText| {
        let button = ui.add(Button::selectable(index == chosen, text).truncate());
        if follow && index == chosen {
            button.scroll_to_me(None);
        }
        button.clicked()
    };
    ui.with_layout(egui::Layout::top_down_justified(egui::Align::LEFT), |ui| {
        if row(ui, None, RichText::new("The whole frame")) {
            viewer.settings.chosen = None;
        }
        for (index, pass) in viewer.picture.passes.iter().enumerate() {
            let label = format!("{}  {}", index + 1, pass.key.name);
            let text = match viewer.settings.edits.of(pass) {
                Some(_) => RichText::new(label + " (edited)").color(CHANGED),
                // These have not run yet in the picture.
                None if chosen.is_some_and(|chosen| index > chosen) => RichText::new(label).weak(),
                None => RichText::new(label),
            };
            if row(ui, Some(index), text) {
                viewer.settings.chosen = Some(pass.key.clone());
            }
        }
    });
}

fn chosen(ui: &mut Ui, viewer: &mut Viewer) {
    let (index, settings) = (viewer.chosen(), &mut viewer.settings);
    match (index, &settings.chosen) {
        (Some(index), _) => edit(ui, &viewer.picture.passes[index], &mut settings.edits),
        (None, Some(key)) => {
            ui.label(format!("{:?} is not in this frame, so all of it is shown.", key.name));
        }
        (None, None) => {
            ui.label(
                "Choose a pass, or step with the arrow keys, to see the picture as it stands \
                 after that pass and to change its depth and stencil tests.",
            );
        }
    }
    if !settings.edits.is_empty() {
        ui.add_space(4.0);
        if matches!(settings.show, Show::Overdraw | Show::ZFighting) {
            ui.colored_label(CHANGED, "This view shows the passes without your edits.");
        }
        if ui.button("Reset every pass").clicked() {
            settings.edits = Edits::default();
        }
    }
}

fn edit(ui: &mut Ui, pass: &Listed, edits: &mut Edits) {
    let reset = |ui: &mut Ui| ui.add_enabled(edits.of(pass).is_some(), Button::new("Reset"));
    let title = Sides::new().shrink_left().truncate();
    if title.show(ui, |ui| ui.strong(&pass.key.name), reset).1.clicked() {
        edits.set(pass, pass.tests);
    }
    ui.label(pass.purpose);
    let before = edits.of(pass).unwrap_or(pass.tests);
    let after = editor::show(ui, before, &pass.tests);
    if after != before {
        edits.set(pass, after);
    }
}
