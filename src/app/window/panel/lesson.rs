//! A lesson's text below its picture, with a button for each picture of the guide, and the way to the next lesson.

use egui::text::LayoutJob;
use egui::{Align, Button, Color32, FontId, Layout, RichText, TextFormat, Ui, Vec2};

use super::scrolling;
use crate::app::window::lessons::{LESSONS, Span};
use crate::app::window::viewer::Viewer;

/// The least height of the text, in a window that has twice as much.
const LEAST_HEIGHT: f32 = 215.0;
const CODE: Color32 = Color32::from_rgb(0x9c, 0xd2, 0xff);

/// How much of an area the text takes. Lessons are composed for a picture of 16 by 9, and the text has the rest.
pub fn height(area: Vec2) -> f32 {
    (area.y - area.x * 9.0 / 16.0).max(LEAST_HEIGHT.min(area.y / 2.0)).round()
}

pub fn show(ui: &mut Ui, viewer: &mut Viewer, index: usize) {
    let lesson = &LESSONS[index];
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        ui.label(RichText::new(&lesson.title).strong().size(17.0));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            for (name, by) in [("Next", 1), ("Previous", -1)] {
                let other = index.checked_add_signed(by).and_then(|other| LESSONS.get(other));
                let button = ui.add_enabled(other.is_some(), Button::new(name));
                if other.is_some_and(|other| button.on_hover_text(&other.title).clicked()) {
                    viewer.turn_lesson(by);
                }
            }
            ui.weak(format!("{} of {}", index + 1, LESSONS.len()));
        });
    });
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.weak("Compare");
        for exhibit in &lesson.exhibits {
            if ui.add(Button::new(&exhibit.caption).selected(viewer.shows(exhibit))).clicked() {
                viewer.exhibit(exhibit);
            }
        }
    });
    ui.add_space(2.0);
    scrolling(ui, &lesson.title, |ui| {
        ui.spacing_mut().item_spacing.y = 7.0;
        for paragraph in &lesson.paragraphs {
            ui.label(layout(paragraph, ui.visuals().text_color()));
        }
    });
}

fn layout(paragraph: &[Span], color: Color32) -> LayoutJob {
    let mut job = LayoutJob::default();
    for span in paragraph {
        let (text, font_id, color) = match span {
            Span::Text(text) => (text, FontId::proportional(14.0), color),
            Span::Code(code) => (code, FontId::monospace(12.5), CODE),
        };
        job.append(
            text,
            0.0,
            TextFormat { font_id, color, valign: Align::Center, ..TextFormat::default() },
        );
    }
    job
}
