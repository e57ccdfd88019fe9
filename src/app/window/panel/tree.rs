//! The passes of a frame, as a tree whose groups fold.

use egui::{Button, CollapsingHeader, RichText, Ui};

use super::CHANGED;
use crate::app::window::edits::Edits;
use crate::app::window::listing::{Listed, Node};

/// In a frame with no more passes than this, groups start open.
const FEW_PASSES: usize = 20;

pub struct Tree<'a> {
    pub passes: &'a [Listed],
    pub edits: &'a Edits,
    /// The index of the chosen pass. `None` is the whole frame.
    pub chosen: Option<usize>,
    /// Whether the choice has just changed, so that its groups must open and the list must scroll to it.
    pub follows: bool,
}

impl Tree<'_> {
    /// Gives the choice as the user leaves it.
    pub fn show(&self, ui: &mut Ui, nodes: &[Node]) -> Option<usize> {
        let mut choice = self.chosen;
        ui.spacing_mut().item_spacing.y = 1.0;
        self.row(ui, None, RichText::new("The whole frame"), &mut choice);
        self.nodes(ui, nodes, "", &mut choice);
        choice
    }

    /// `path` is what the names of all these passes start with.
    fn nodes(&self, ui: &mut Ui, nodes: &[Node], path: &str, choice: &mut Option<usize>) {
        for node in nodes {
            match node {
                &Node::Pass(index) => {
                    let name = &self.passes[index].key.name;
                    let label =
                        format!("{}  {}", index + 1, name.strip_prefix(path).unwrap_or(name));
                    self.row(ui, Some(index), self.styled(label, index..index + 1), choice);
                }
                Node::Group { name, passes, children } => {
                    let label = format!("{}–{}  {name}", passes.start + 1, passes.end);
                    let holds_choice = self.chosen.is_some_and(|chosen| passes.contains(&chosen));
                    // A group stays open while the camera moves, since the name of its first pass stays the same.
                    CollapsingHeader::new(self.styled(label, passes.clone()))
                        .id_salt(&self.passes[passes.start].key)
                        .default_open(self.passes.len() <= FEW_PASSES)
                        .open((self.follows && holds_choice).then_some(true))
                        .show(ui, |ui| {
                            self.nodes(ui, children, &format!("{path}{name} / "), choice)
                        });
                }
            }
        }
    }

    fn styled(&self, label: String, passes: std::ops::Range<usize>) -> RichText {
        if self.passes[passes.clone()].iter().any(|pass| self.edits.of(pass).is_some()) {
            RichText::new(label + " (edited)").color(CHANGED)
        } else if self.chosen.is_some_and(|chosen| passes.start > chosen) {
            // These have not run yet in the picture.
            RichText::new(label).weak()
        } else {
            RichText::new(label)
        }
    }

    fn row(&self, ui: &mut Ui, index: Option<usize>, text: RichText, choice: &mut Option<usize>) {
        let button = Button::selectable(index == self.chosen, text).truncate();
        let button = ui
            .with_layout(egui::Layout::top_down_justified(egui::Align::LEFT), |ui| ui.add(button))
            .inner;
        if self.follows && index == self.chosen {
            button.scroll_to_me(None);
        }
        if button.clicked() {
            *choice = index;
        }
    }
}
