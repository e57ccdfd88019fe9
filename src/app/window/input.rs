//! What the keys do, and what the pointer does over the picture.

use clap::ValueEnum;
use egui::{Context, Event, Key, PointerButton, Pos2, Response};
use glam::DVec2;

use super::edits::Edits;
use super::orbit::Move;
use super::viewer::Viewer;
use crate::inspect::Show;
use crate::scene::StandardView;

/// The list that the panel shows.
pub const HELP: &[(&str, &str)] = &[
    ("Drag", "Orbit"),
    ("Right drag, Shift drag", "Pan"),
    ("Wheel, pinch", "Zoom"),
    ("Click", "Show a pixel's history"),
    ("Drop a file", "Open it"),
    ("Down, Right", "Next pass"),
    ("Up, Left", "Previous pass"),
    ("Esc", "Whole frame, no history"),
    ("N, P", "Next lesson, previous lesson"),
    ("1 to 8", "What the picture shows"),
    ("R", "Reset every edit"),
    ("F", "Fit the scene in view"),
    ("F1 to F7", "Front, back, left, right, top, bottom, iso"),
    ("Home", "The scene's own camera"),
    ("C", "Copy the camera as TOML"),
    ("S", "Save a screenshot"),
    ("H", "Hide or show the panel"),
    ("Q", "Quit"),
];

/// The keys of the views, in the order of [`Show`].
const VIEWS: [Key; 8] =
    [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8];

/// The keys of the standard views, in the order of [`StandardView`].
const SIDES: [Key; 7] = [Key::F1, Key::F2, Key::F3, Key::F4, Key::F5, Key::F6, Key::F7];

/// How far the wheel scrolls, in points, to magnify by e.
const SCROLL_PER_ZOOM: f32 = 300.0;

/// Acts on every key of this frame in turn: a slow frame may have gathered several.
pub fn keys(context: &Context, viewer: &mut Viewer, panel_hidden: &mut bool) {
    // egui runs the panel twice when its layout has not settled. The keys count once.
    if context.current_pass_index() > 0 {
        return;
    }
    let dropped = context.input(|input| Some(input.raw.dropped_files.last()?.path().to_owned()));
    if let Some(path) = dropped {
        viewer.open(path);
    }
    if context.egui_wants_keyboard_input() {
        return;
    }
    for event in context.input(|input| input.events.clone()) {
        let Event::Key { key, pressed: true, repeat, modifiers, .. } = event else { continue };
        match key {
            // Ctrl with a digit, plus or minus is egui's, and scales the panel.
            _ if modifiers.command || modifiers.alt => {}
            Key::ArrowDown | Key::ArrowRight => viewer.step(1),
            Key::ArrowUp | Key::ArrowLeft => viewer.step(-1),
            _ if repeat => {}
            Key::Escape => {
                (viewer.settings.chosen, viewer.clicked, viewer.notice) = (None, None, None)
            }
            Key::N | Key::PageDown => viewer.turn_lesson(1),
            Key::P | Key::PageUp => viewer.turn_lesson(-1),
            Key::R => viewer.settings.edits = Edits::default(),
            Key::F => viewer.move_camera(Move::Fit),
            Key::Home => viewer.reset_camera(),
            Key::C => viewer.copy_camera(context),
            Key::S => viewer.save_screenshot(),
            Key::H => *panel_hidden = !*panel_hidden,
            Key::Q => viewer.quit = true,
            _ if let Some(index) = SIDES.iter().position(|side| *side == key) => {
                viewer.move_camera(Move::To(StandardView::value_variants()[index]))
            }
            _ => {
                let view = VIEWS.iter().zip(Show::value_variants()).find(|view| *view.0 == key);
                viewer.settings.show = view.map_or(viewer.settings.show, |view| *view.1);
            }
        }
    }
}

/// `picture` covers the picture, which starts at the window's top left corner.
pub fn pointer(picture: &Response, viewer: &mut Viewer) {
    let scale = picture.ctx.pixels_per_point();
    let (shift, scroll, pinch) = picture
        .ctx
        .input(|input| (input.modifiers.shift, input.smooth_scroll_delta.y, input.zoom_delta()));
    let drag = picture.drag_delta() * scale;
    let drag = DVec2::new(drag.x.into(), drag.y.into());
    if drag != DVec2::ZERO {
        let turns = picture.dragged_by(PointerButton::Primary) && !shift;
        viewer.move_camera(if turns { Move::Turn(drag) } else { Move::Pan(drag) });
    }
    let zoom = pinch * (scroll / SCROLL_PER_ZOOM).exp();
    if picture.hovered() && zoom != 1.0 {
        viewer.move_camera(Move::Zoom(zoom.into()));
    }
    let pixel = |position| pixel_at(position, scale);
    viewer.hovered = picture.hover_pos().filter(|_| !picture.dragged()).map(pixel);
    if picture.clicked() {
        viewer.clicked = picture.interact_pointer_pos().map(pixel);
    }
}

/// egui divided the pointer's place by the scale. Multiplying may fall just short of it again.
fn pixel_at(position: Pos2, pixels_per_point: f32) -> [u32; 2] {
    [position.x, position.y].map(|points| (points * pixels_per_point + 0.01) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_click_finds_its_pixel_at_any_scale() {
        for scale in [1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 3.0] {
            for pixel in 0..8192 {
                let points = pixel as f32 / scale;
                assert_eq!(pixel_at(Pos2::new(points, points), scale), [pixel; 2]);
            }
        }
    }
}
