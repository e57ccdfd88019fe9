//! The panel beside the picture, and the cards that float over it.

mod cards;
mod editor;
mod lesson;
mod passes;
mod scene;
mod tree;
mod widgets;

use egui::{Color32, Context, Grid, RichText, ScrollArea, Sense, Ui};

use super::input;
use super::viewer::Viewer;
use crate::Size;

/// In points, as all lengths here are.
const WIDTH: f32 = 360.0;
/// In a window that would leave the picture narrower than this, the panel gives way.
const NARROWEST_PICTURE: f32 = 120.0;

const GOOD: Color32 = Color32::from_rgb(0x7f, 0xd6, 0x8f);
const CHANGED: Color32 = Color32::from_rgb(0xff, 0xc8, 0x57);
const BAD: Color32 = Color32::from_rgb(0xff, 0x8a, 0x80);

#[derive(Default)]
pub struct Panel {
    hidden: bool,
    tab: Tab,
    /// The pass that the list last scrolled to.
    scrolled_to: Option<usize>,
    footer_height: f32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Passes,
    Scene,
    Keys,
}

/// egui, set up for a window whose frames may be slow.
pub fn context() -> Context {
    let context = Context::default();
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.animation_time = 0.0;
        style.scroll_animation = egui::style::ScrollAnimation::none();
        style.spacing.scroll = egui::style::ScrollStyle::solid();
        style.spacing.item_spacing.y = 4.0;
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(200);
        style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(215);
    });
    // A press and its release may be a long frame apart, and are a click all the same.
    context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
    context
}

impl Panel {
    /// Lays out one frame. What the panel leaves of the window becomes the picture's size.
    pub fn show(&mut self, ui: &mut Ui, viewer: &mut Viewer) {
        input::keys(ui.ctx(), viewer, &mut self.hidden);
        let mut area = ui.max_rect();
        let visible = !self.hidden && area.width() >= WIDTH + NARROWEST_PICTURE;
        if visible {
            area.max.x -= WIDTH;
        }
        let lesson = viewer.lesson().filter(|_| visible);
        let text_height = lesson.map_or(0.0, |_| lesson::height(area.size()));
        area.max.y -= text_height;
        let pixels = (area.size() * ui.pixels_per_point()).round();
        viewer.settings.options.size =
            Size::new(pixels.x.max(1.0) as u32, pixels.y.max(1.0) as u32);
        // It takes no keyboard focus, which would silence the keys.
        let picture = ui.interact(area, ui.id().with("picture"), Sense::CLICK | Sense::DRAG);
        input::pointer(&picture, viewer);

        if visible {
            // The window is cleared to the panel's colour, since on lavapipe a clear is far cheaper than a painted rectangle.
            let unfilled = egui::Frame::side_top_panel(ui.style()).fill(Color32::TRANSPARENT);
            let panel =
                egui::Panel::right("panel").exact_size(WIDTH).resizable(false).frame(unfilled);
            panel.show(ui, |ui| self.contents(ui, viewer));
            if let Some(index) = lesson {
                let panel = egui::Panel::bottom("lesson")
                    .exact_size(text_height)
                    .resizable(false)
                    .frame(unfilled);
                panel.show(ui, |ui| lesson::show(ui, viewer, index));
            }
            cards::legend(ui, area, viewer);
        } else if viewer.errors().next().is_some() {
            cards::card(ui, "errors", area, egui::Align2::CENTER_TOP, |ui| errors(ui, viewer));
        }
        cards::history(ui, area, viewer);
    }

    fn contents(&mut self, ui: &mut Ui, viewer: &mut Viewer) {
        let footer = egui::Panel::bottom("status").frame(egui::Frame::NONE);
        let height = footer.show(ui, |ui| status(ui, viewer)).response.rect.height();
        // egui places a panel by its height in the last frame, so a new error shows whole only in the next.
        if std::mem::replace(&mut self.footer_height, height) != height {
            ui.ctx().request_repaint();
        }
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            for (tab, name) in [(Tab::Passes, "Passes"), (Tab::Scene, "Scene"), (Tab::Keys, "Keys")]
            {
                ui.selectable_value(&mut self.tab, tab, RichText::new(name).size(15.0));
            }
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                if viewer.lesson().is_none() && ui.button("Start the lessons").clicked() {
                    viewer.turn_lesson(1);
                }
            });
        });
        ui.separator();
        match self.tab {
            Tab::Passes => passes::show(ui, viewer, &mut self.scrolled_to),
            Tab::Scene => scrolling(ui, "scene", |ui| scene::show(ui, viewer)),
            Tab::Keys => scrolling(ui, "keys", keys),
        }
    }
}

fn keys(ui: &mut Ui) {
    Grid::new("keys").striped(true).spacing([16.0, 6.0]).show(ui, |ui| {
        for (key, action) in input::HELP {
            ui.strong(*key);
            ui.label(*action);
            ui.end_row();
        }
    });
}

fn status(ui: &mut Ui, viewer: &Viewer) {
    ui.add_space(6.0);
    errors(ui, viewer);
    if viewer.loading {
        ui.colored_label(CHANGED, format!("Loading {}…", viewer.loader.source().path.display()));
    } else if let Some(Ok(notice)) = &viewer.notice {
        ui.colored_label(GOOD, notice);
    }
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
    hovered_pixel(ui, viewer);
    let time = viewer.picture.frame_time.as_secs_f64() * 1e3;
    let (size, device) = (viewer.settings.options.size, &viewer.picture.adapter.name);
    let what = if viewer.picture.frames_done > 1 { "a frame" } else { "to start" };
    ui.weak(format!("{time:.1} ms {what}, {size}, {device}"));
    ui.add_space(4.0);
}

/// Always two lines, so that the panel does not jump as the pointer comes and goes.
fn hovered_pixel(ui: &mut Ui, viewer: &Viewer) {
    let found = viewer.hovered.zip(viewer.picture.drawn.as_ref()).and_then(|(pixel, drawn)| {
        Some((pixel, viewer.picture.sample(pixel)?, drawn.plan.mapping))
    });
    let Some(([x, y], sample, mapping)) = found else {
        ui.label("Point at a pixel for its depth, stencil and object.");
        ui.label("Click it for its history.");
        return;
    };
    ui.strong(format!("Pixel {x},{y}: {}", sample.object.unwrap_or("nothing")));
    let depth = match sample.distance {
        0.0 => format!("depth {} (far)", mapping.far_depth()),
        distance => format!("depth {:.5}, {distance:.3} away", mapping.depth(distance.into())),
    };
    ui.label(match sample.stencil {
        Some(stencil) => format!("{depth}, stencil {stencil} = {stencil:08b}"),
        None => format!("{depth}, no stencil"),
    });
}

fn errors(ui: &mut Ui, viewer: &Viewer) {
    for error in viewer.errors() {
        let frame = egui::Frame::NONE.fill(Color32::from_rgb(0x50, 0x18, 0x18));
        frame.inner_margin(6).corner_radius(3).show(ui, |ui| {
            ui.set_width(ui.available_width().min(WIDTH));
            ui.colored_label(Color32::WHITE, format!("{error:#}"));
        });
    }
}

fn scrolling(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical().id_salt(name).auto_shrink(false).show(ui, contents);
}
