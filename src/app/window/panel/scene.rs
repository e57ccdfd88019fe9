//! Which scene is shown, and how it is rendered.

use clap::ValueEnum;
use egui::{Button, ComboBox, DragValue, Slider, Ui};

use super::CHANGED;
use super::widgets::{choices, heading, words};
use crate::Mechanism;
use crate::app::window::orbit::Move;
use crate::app::window::viewer::Viewer;
use crate::geometry::Bounds;
use crate::scene::{Axis, BUILT_IN, SectionAt, Styling};

pub fn show(ui: &mut Ui, viewer: &mut Viewer) {
    source(ui, viewer);
    // While another file loads, or has failed to, the styling belongs to that one.
    let loaded = viewer.loaded.as_ref().filter(|it| it.path == viewer.loader.source().path);
    if let Some(bounds) = loaded.and_then(|loaded| loaded.model_bounds) {
        ui.separator();
        let before = viewer.loader.source().styling;
        let after = styling(ui, before, &bounds);
        if after != before {
            viewer.restyle(after);
        }
    }
    ui.separator();
    planes(ui, viewer);
    rendering(ui, viewer);
    ui.separator();
    actions(ui, viewer);
    // They come last, so that one that appears moves no control from under the pointer.
    for warning in viewer.loaded.iter().flat_map(|loaded| loaded.scene.warnings()) {
        ui.separator();
        ui.colored_label(CHANGED, warning);
    }
}

fn source(ui: &mut Ui, viewer: &mut Viewer) {
    let current = viewer.name();
    let menu = ComboBox::from_id_salt("scene").selected_text(&current).truncate();
    menu.width(ui.available_width()).height(400.0).show_ui(ui, |ui| {
        for &(name, _) in BUILT_IN {
            if ui.selectable_label(name == current, name).clicked() {
                viewer.open(name.into());
            }
        }
    });
    ui.weak("Choose a built-in scene, or drop a scene or model file on the window.");
    if let Some(loaded) = &viewer.loaded {
        ui.label(format!("{} triangles", loaded.scene.triangles()));
    }
}

fn styling(ui: &mut Ui, mut styling: Styling, bounds: &Bounds) -> Styling {
    heading(ui, "Model");
    ui.horizontal(|ui| {
        ui.checkbox(&mut styling.floor, "Floor");
        ui.checkbox(&mut styling.outline, "Outline");
        ui.add_space(16.0);
        ui.label("Up");
        let before = styling.up.unwrap_or(Axis::Y);
        let mut up = before;
        choices(ui, &mut up, |axis| axis);
        if up != before {
            styling.up = Some(up);
        }
    });
    optional(ui, "Lines", "none", &mut styling.lines);
    let mut axis = styling.section.map(|section| section.axis);
    optional(ui, "Section", "none", &mut axis);
    styling.section = axis.map(|axis| {
        let at = styling.section.filter(|section| section.axis == axis).and_then(|it| it.at);
        let index = axis as usize;
        let mut place = at.unwrap_or(bounds.center()[index]);
        let slider = Slider::new(&mut place, bounds.min[index]..=bounds.max[index]);
        ui.spacing_mut().slider_width = 240.0;
        let moved = ui.add(slider.clamping(egui::SliderClamping::Edits)).changed();
        SectionAt { axis, at: if moved { Some(place) } else { at } }
    });
    styling
}

/// Each plane keeps a little way from the other, since a camera whose planes meet is an error.
fn planes(ui: &mut Ui, viewer: &mut Viewer) {
    let Some(mapping) = viewer.picture.drawn.as_ref().map(|drawn| drawn.plan.mapping) else {
        return;
    };
    let orbit = &mut viewer.orbit;
    let (near, far) = (orbit.near.unwrap_or(mapping.near), orbit.far.unwrap_or(mapping.far));
    heading(ui, "Near and far planes");
    ui.horizontal(|ui| {
        for (name, plane, mut distance, range) in [
            ("near ", &mut orbit.near, near, 1e-9 * far..=0.999 * far),
            ("far ", &mut orbit.far, far, 1.001 * near..=1e12),
        ] {
            // A drag changes the distance by a share of itself, since it is the ratio of the two that decides precision.
            let speed = 0.02 * distance.max(1e-4 * far);
            let number = DragValue::new(&mut distance).prefix(name).speed(speed).range(range);
            if ui
                .add(number.clamp_existing_to_range(false))
                .on_hover_text("Drag it, or click to type.")
                .changed()
            {
                *plane = Some(distance);
            }
        }
        if ui.add_enabled(orbit.near.or(orbit.far).is_some(), Button::new("Reset")).clicked() {
            (orbit.near, orbit.far) = (None, None);
        }
    });
}

fn rendering(ui: &mut Ui, viewer: &mut Viewer) {
    let options = &mut viewer.settings.options;
    optional(ui, "Depth format", "the scene's", &mut options.depth_format);
    optional(ui, "Depth mode", "the scene's", &mut options.depth_mode);
    if let Some(plan) = viewer.picture.drawn.as_ref().map(|drawn| &drawn.plan) {
        ui.weak(format!("{:?}, {}", plan.format.vk(), plan.mapping.mode));
    }
    heading(ui, "Samples in each pixel");
    ui.horizontal(|ui| {
        for count in viewer.picture.adapter.sample_counts() {
            ui.selectable_value(&mut options.msaa, count, count.to_string());
        }
    });
    heading(ui, "Switch off, to see what it is for");
    ui.horizontal_wrapped(|ui| {
        for mechanism in Mechanism::value_variants() {
            let ((name, help), mut off) = (words(mechanism), options.without.contains(mechanism));
            if ui.checkbox(&mut off, name).on_hover_text(help.unwrap_or_default()).changed() {
                options.without.retain(|other| other != mechanism);
                options.without.extend(off.then_some(mechanism));
            }
        }
    });
}

fn actions(ui: &mut Ui, viewer: &mut Viewer) {
    heading(ui, "Camera");
    ui.horizontal_wrapped(|ui| {
        if ui.button("Fit").clicked() {
            viewer.move_camera(Move::Fit);
        }
        if ui.button("The scene's own").clicked() {
            viewer.reset_camera();
        }
        if ui.button("Copy as TOML").clicked() {
            viewer.copy_camera(ui.ctx());
        }
    });
    ui.add_space(4.0);
    if ui.button("Save a screenshot").clicked() {
        viewer.save_screenshot();
    }
}

/// A choice that may be left unmade, which is then called `unset`.
fn optional<T: ValueEnum + PartialEq>(
    ui: &mut Ui,
    title: &str,
    unset: &str,
    value: &mut Option<T>,
) {
    heading(ui, title);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.selectable_value(value, None, unset);
        choices(ui, value, Some);
    });
}
