//! Which scene is shown, and how it is rendered.

use clap::ValueEnum;
use egui::{Button, ComboBox, DragValue, Slider, Ui};

use super::CHANGED;
use super::widgets::{choices, heading, words};
use crate::Mechanism;
use crate::app::window::orbit::Move;
use crate::app::window::viewer::Viewer;
use crate::geometry::Bounds;
use crate::scene::{Axis, BUILT_IN, SectionAt, Side, StandardView, Styling};

pub fn show(ui: &mut Ui, viewer: &mut Viewer) {
    source(ui, viewer);
    // While another file loads, or has failed to, the styling belongs to that one.
    let loaded = viewer.loaded.as_ref().filter(|it| it.path == viewer.loader.source().path);
    if let Some(bounds) = loaded.and_then(|loaded| loaded.model_bounds) {
        ui.separator();
        let before = &viewer.loader.source().styling;
        let after = styling(ui, before.clone(), &bounds);
        if after != *before {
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
    heading(ui, "Section");
    for &axis in Axis::value_variants() {
        ui.horizontal(|ui| section(ui, &mut styling, axis, bounds));
    }
    styling
}

/// A switch for the cut across one axis, and while it is on, its place and its side.
fn section(ui: &mut Ui, styling: &mut Styling, axis: Axis, bounds: &Bounds) {
    let found = styling.section.iter().position(|cut| cut.axis == axis);
    if ui.checkbox(&mut found.is_some(), words(&axis).0).changed() {
        styling.section.retain(|cut| cut.axis != axis);
        styling.section.extend(found.is_none().then_some(SectionAt {
            axis,
            at: None,
            removes: None,
        }));
        if styling.section.is_empty() {
            styling.uncut.clear();
        }
    } else if let Some(index) = found {
        let (coordinate, removes_positive) =
            (axis as usize, styling.normal_of(&styling.section[index]).element_sum() > 0.0);
        let cut = &mut styling.section[index];
        if ui.button("Flip").clicked() {
            cut.removes = Some(if removes_positive { Side::Negative } else { Side::Positive });
        }
        let mut place = cut.at.unwrap_or(bounds.center()[coordinate]);
        let slider = Slider::new(&mut place, bounds.min[coordinate]..=bounds.max[coordinate]);
        ui.spacing_mut().slider_width = 170.0;
        if ui.add(slider.clamping(egui::SliderClamping::Edits)).changed() {
            cut.at = Some(place);
        }
    }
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
        ui.spacing_mut().item_spacing.x = 4.0;
        for side in StandardView::value_variants() {
            if ui.button(words(side).0).clicked() {
                viewer.move_camera(Move::To(*side));
            }
        }
    });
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
