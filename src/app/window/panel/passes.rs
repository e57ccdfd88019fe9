//! The tab of passes: what the picture shows, the tree of passes, and the chosen one in full.

use egui::{Button, RichText, ScrollArea, Sides, Ui};

use super::tree::Tree;
use super::widgets::choices;
use super::{CHANGED, editor, scrolling};
use crate::app::window::edits::Edits;
use crate::app::window::viewer::Viewer;
use crate::geometry::Rgba;
use crate::inspect::Show;

const ROW_HEIGHT: f32 = 19.0;
/// The most of the tab that the tree takes: while a pass is chosen, and while none is.
const TREE_SHARE: [f32; 2] = [0.3, 0.75];

pub fn show(ui: &mut Ui, viewer: &mut Viewer, scrolled_to: &mut Option<usize>) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.weak("Show");
        choices(ui, &mut viewer.settings.show, |show| show);
    });
    ui.separator();
    let (chosen, listing) = (viewer.chosen(), &viewer.picture.listing);
    let room = ui.available_height() * TREE_SHARE[usize::from(chosen.is_none())];
    let height = room.min(ROW_HEIGHT * (listing.passes.len() + 1) as f32);
    let follows = std::mem::replace(scrolled_to, chosen) != chosen;
    let tree = Tree { passes: &listing.passes, edits: &viewer.settings.edits, chosen, follows };
    let area =
        ScrollArea::vertical().id_salt("passes").max_height(height).min_scrolled_height(height);
    let choice = area.auto_shrink(false).show(ui, |ui| tree.show(ui, &listing.tree)).inner;
    if choice != chosen {
        viewer.settings.chosen = choice.map(|index| listing.passes[index].key.clone());
    }
    ui.separator();
    scrolling(ui, "editor", |ui| {
        match viewer.chosen() {
            Some(index) => pass(ui, viewer, index),
            None => whole_frame(ui, viewer),
        }
        edits(ui, viewer);
    });
}

fn whole_frame(ui: &mut Ui, viewer: &Viewer) {
    if let Some(key) = &viewer.settings.chosen {
        ui.label(format!("{:?} is not in this frame, so all of it is shown.", key.name));
        return;
    }
    ui.label("Choose a pass, or step with the arrow keys, to see the picture as it stands after that pass and to change its state.");
    if let Some(drawn) = &viewer.picture.drawn {
        let (color, depth) =
            (Rgba::from_linear(drawn.plan.background), drawn.plan.mapping.far_depth());
        ui.weak(format!(
            "The frame starts with loadOp CLEAR: colour {color}, depth {depth} and stencil 0."
        ));
    }
}

fn pass(ui: &mut Ui, viewer: &mut Viewer, index: usize) {
    let (pass, edits) = (&viewer.picture.listing.passes[index], &mut viewer.settings.edits);
    let reset = |ui: &mut Ui| ui.add_enabled(edits.of(pass).is_some(), Button::new("Reset"));
    let title = Sides::new().shrink_left().truncate();
    if title.show(ui, |ui| ui.strong(&pass.key.name), reset).1.clicked() {
        edits.set(pass, pass.state);
    }
    ui.label(&*pass.purpose);
    measured(ui, viewer, index);
    let (pass, edits) = (&viewer.picture.listing.passes[index], &mut viewer.settings.edits);
    let Some(drawn) = &viewer.picture.drawn else { return };
    let before = edits.of(pass).unwrap_or(pass.state);
    let after = editor::show(ui, before, pass, &drawn.plan);
    if after != before {
        edits.set(pass, after);
    }
}

/// What the pass drew, and the buttons that copy it. It has two lines even before it is known, so that nothing jumps.
fn measured(ui: &mut Ui, viewer: &mut Viewer, index: usize) {
    let details =
        viewer.picture.details.as_ref().filter(|details| details.report.number == index + 1);
    let summary = details.map_or("Counting its samples…".to_owned(), |details| {
        let draws = details.report.draws.len();
        let samples = details
            .report
            .samples_passed
            .map_or(String::new(), |count| format!(", and {count} samples passed"));
        format!("{draws} draw{}{samples}", if draws == 1 { "" } else { "s" })
    });
    egui::CollapsingHeader::new(summary).id_salt("draws").show(ui, |ui| {
        for draw in details.iter().flat_map(|details| &details.report.draws) {
            ui.label(RichText::new(draw).monospace().size(11.0));
        }
    });
    ui.horizontal(|ui| {
        ui.weak("Copy as");
        let is_current = viewer.picture.details_are_current && !viewer.picture.is_busy();
        for (name, text) in details.iter().flat_map(|details| &details.forms) {
            if ui.add_enabled(is_current, Button::new(*name)).clicked() {
                ui.ctx().copy_text(text.clone());
                viewer.notice = Some(Ok(format!("Copied the pass as {name}.")));
            }
        }
    });
}

fn edits(ui: &mut Ui, viewer: &mut Viewer) {
    let settings = &mut viewer.settings;
    if settings.edits.is_empty() {
        return;
    }
    ui.add_space(4.0);
    if matches!(settings.show, Show::Overdraw | Show::ZFighting) {
        ui.colored_label(CHANGED, "This view shows the passes without your edits.");
    }
    if ui.button("Reset every pass").clicked() {
        settings.edits = Edits::default();
    }
}
