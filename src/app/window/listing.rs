//! A plan's passes without their draws, as a list and as the tree of its groups.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use super::edits::State;
use crate::geometry::Rect;
use crate::plan::{Plan, Step};

/// Finds a pass again in another plan. Its number will not do: passes come and go as the camera moves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PassKey {
    pub name: String,
    /// How many earlier passes have the same name.
    pub namesakes: usize,
}

/// A pass as it was planned.
#[derive(Clone, Debug)]
pub struct Listed {
    pub key: PassKey,
    pub purpose: Cow<'static, str>,
    pub state: State,
    pub scissor: Rect,
}

#[derive(Default)]
pub struct Listing {
    /// In the order they run.
    pub passes: Vec<Listed>,
    pub tree: Vec<Node>,
}

pub enum Node {
    /// Its index in [`Listing::passes`].
    Pass(usize),
    Group {
        name: String,
        passes: Range<usize>,
        children: Vec<Node>,
    },
}

impl Listing {
    pub fn of(plan: &Plan) -> Self {
        let (mut passes, mut seen, mut clear) = (Vec::new(), HashMap::new(), None);
        for step in plan.flat_steps() {
            if let Step::Draw(pass) = step {
                let namesakes = *seen.entry(&pass.name).and_modify(|n| *n += 1).or_insert(0);
                let (key, purpose) =
                    (PassKey { name: pass.name.clone(), namesakes }, pass.purpose.clone());
                passes.push(Listed {
                    key,
                    purpose,
                    state: State::of(pass, clear),
                    scissor: pass.scissor,
                });
            }
            clear = if let Step::Clear(clear) = step { Some(clear) } else { None };
        }
        Self { passes, tree: nodes(&plan.steps, &mut 0) }
    }

    /// Where a pass is in `passes`, unless it is out of view.
    pub fn position(&self, key: Option<&PassKey>) -> Option<usize> {
        self.passes.iter().position(|pass| Some(&pass.key) == key)
    }
}

/// `next` is the index of the first pass among these steps. It is counted on past the last.
fn nodes(steps: &[Step], next: &mut usize) -> Vec<Node> {
    let mut all = Vec::new();
    for step in steps {
        match step {
            Step::Draw(_) => {
                all.push(Node::Pass(*next));
                *next += 1;
            }
            Step::Group(group) => {
                let (first, children) = (*next, nodes(&group.steps, next));
                match group.name.is_empty() || children.is_empty() {
                    true => all.extend(children),
                    false => all.push(Node::Group {
                        name: group.name.clone(),
                        passes: first..*next,
                        children,
                    }),
                }
            }
            _ => {}
        }
    }
    all
}
