//! What floats over the picture: the legend of a view, and the history of a pixel.

use egui::{Align2, Color32, Frame, Rect, RichText, ScrollArea, Sense, Stroke, Ui, vec2};

use super::{BAD, CHANGED, GOOD};
use crate::app::window::painter::Drawn;
use crate::app::window::viewer::Viewer;
use crate::inspect::{Event, Outcome, Show};

const MARGIN: f32 = 8.0;
/// A city has thousands of ids, and a legend of them all would tell nothing.
const LONGEST_LEGEND: usize = 16;
const HISTORY_WIDTH: f32 = 430.0;

/// A box in a corner of the picture.
pub fn card(ui: &Ui, name: &str, picture: Rect, corner: Align2, contents: impl FnOnce(&mut Ui)) {
    let place = corner.pos_in_rect(&picture.shrink(MARGIN));
    let area = egui::Area::new(egui::Id::new(name)).pivot(corner).fixed_pos(place);
    area.show(ui.ctx(), |ui| {
        let frame = Frame::NONE.fill(ui.visuals().panel_fill).stroke(ui.visuals().window_stroke);
        frame.inner_margin(MARGIN).corner_radius(4).show(ui, contents);
    });
}

pub fn legend(ui: &Ui, picture: Rect, viewer: &Viewer) {
    let Some(Drawn { shown, show, .. }) =
        viewer.picture.drawn.as_ref().filter(|it| it.show != Show::Color)
    else {
        return;
    };
    let is_all_zero = *show == Show::Stencil
        && matches!(&shown.legend[..], [(_, only)] if only.trim().starts_with("0 ="));
    let advice = match viewer.chosen() {
        None if is_all_zero => Some(
            "The frame ends with its stencil all zero.\nChoose a pass to see what it holds then.",
        ),
        Some(_) if is_all_zero => {
            Some("The stencil is all zero after this pass.\nChoose a pass that writes to it.")
        }
        None if *show == Show::Tests => {
            Some("This is the frame's last pass.\nChoose a pass to see its own.")
        }
        _ => None,
    };
    card(ui, "legend", picture, Align2::RIGHT_TOP, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.strong(shown.title);
        for (color, meaning) in shown.legend.iter().take(LONGEST_LEGEND) {
            let [r, g, b, _] = color.0;
            ui.horizontal(|ui| {
                swatch(ui, Color32::from_rgb(r, g, b));
                ui.monospace(meaning);
            });
        }
        if shown.legend.len() > LONGEST_LEGEND {
            ui.weak(format!("and {} more", shown.legend.len() - LONGEST_LEGEND));
        }
        if let Some(advice) = advice {
            ui.add_space(4.0);
            ui.colored_label(CHANGED, advice);
        }
    });
}

pub fn history(ui: &Ui, picture: Rect, viewer: &mut Viewer) {
    let Some([x, y]) = viewer.clicked else { return };
    let center = egui::pos2(x as f32 + 0.5, y as f32 + 0.5) / ui.pixels_per_point();
    // Two rings, so that one shows on any colour.
    for (width, color) in [(3.5, Color32::BLACK), (1.5, Color32::WHITE)] {
        ui.painter_at(picture).circle_stroke(center, 7.0, Stroke::new(width, color));
    }
    let Some(history) = viewer.picture.history.as_ref().filter(|it| it.pixel == [x, y]) else {
        return;
    };
    // It keeps to the half of the picture that the pixel is not in.
    let corner = if center.y > picture.center().y { Align2::LEFT_TOP } else { Align2::LEFT_BOTTOM };
    let height = (picture.height() / 2.0 - 70.0).max(40.0);
    card(ui, "history", picture, corner, |ui| {
        ui.set_width(HISTORY_WIDTH.min(picture.width() - 4.0 * MARGIN).max(100.0));
        ui.horizontal(|ui| {
            ui.strong(format!("History of pixel {x},{y}"));
            if ui.small_button("Close").clicked() {
                viewer.clicked = None;
            }
        });
        if history.events.is_empty() {
            ui.label("Nothing covers this pixel, so it keeps the clear values.");
        }
        let list = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
        list.show(ui, |ui| history.events.iter().for_each(|it| event(ui, it)));
    });
}

fn event(ui: &mut Ui, event: &Event) {
    let (verdict, color) = match event.outcome {
        Outcome::Cleared => ("ignores every test", Color32::GRAY),
        Outcome::Passed => ("passed", GOOD),
        Outcome::StencilFailed => ("failed the stencil test", CHANGED),
        Outcome::DepthFailed => ("failed the depth test", BAD),
    };
    ui.spacing_mut().item_spacing = vec2(5.0, 1.0);
    ui.spacing_mut().interact_size.y = 14.0;
    ui.separator();
    ui.horizontal_wrapped(|ui| {
        ui.strong(format!("{}  {}:", event.number, event.pass));
        ui.label(&event.object);
        ui.colored_label(color, verdict);
    });
    for (name, test) in [("stencil", &event.stencil_test), ("depth", &event.depth_test)] {
        if let Some(test) = test {
            ui.label(RichText::new(format!("{name:7} {test}")).monospace().size(11.0));
        }
    }
    ui.horizontal(|ui| {
        let Event { stencil, depth, color, .. } = event;
        let after = format!("leaves  stencil {stencil}, depth {depth}, {color}");
        ui.label(RichText::new(after).monospace().size(11.0));
        swatch(ui, Color32::from_hex(color).unwrap_or_default());
    });
}

fn swatch(ui: &mut Ui, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(12.0, 12.0), Sense::hover());
    ui.painter().rect(rect, 2, color, Stroke::new(1.0, Color32::GRAY), egui::StrokeKind::Inside);
}
