//! The user's changes to passes, kept from one plan to the next.

use std::collections::HashMap;

use crate::plan::{Depth, Pass, Plan, Stencil};

/// Finds a pass again in another plan. Its number will not do: passes come and go as the camera moves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PassKey {
    pub name: String,
    /// How many earlier passes have the same name.
    pub namesakes: usize,
}

/// The part of a pass that can be edited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tests {
    pub depth: Depth,
    pub stencil: Stencil,
    pub stencil_back: Option<Stencil>,
}

/// A pass as it was planned, without its draws.
#[derive(Clone, Debug)]
pub struct Listed {
    pub key: PassKey,
    pub purpose: &'static str,
    pub tests: Tests,
}

impl Listed {
    pub fn all(plan: &Plan) -> Vec<Self> {
        let mut seen = HashMap::new();
        let list = |pass: &Pass| {
            let Pass { depth, stencil, stencil_back, purpose, .. } = *pass;
            let namesakes = *seen.entry(pass.name.clone()).and_modify(|n| *n += 1).or_insert(0);
            let key = PassKey { name: pass.name.clone(), namesakes };
            Self { key, purpose, tests: Tests { depth, stencil, stencil_back } }
        };
        plan.passes().into_iter().map(list).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edits(HashMap<PassKey, Edit>);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Edit {
    /// An edit holds only while the pass is planned like this. Otherwise it would hide a change to
    /// the scene file, or keep a `LESS` after depth has been reversed.
    from: Tests,
    to: Tests,
}

impl Edits {
    /// What the user has made of a pass, if they changed it.
    pub fn of(&self, pass: &Listed) -> Option<Tests> {
        self.0.get(&pass.key).filter(|edit| edit.from == pass.tests).map(|edit| edit.to)
    }

    pub fn set(&mut self, pass: &Listed, to: Tests) {
        match to == pass.tests {
            true => self.0.remove(&pass.key),
            false => self.0.insert(pass.key.clone(), Edit { from: pass.tests, to }),
        };
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Changes the plan that `listed` was made from.
    pub fn apply(&self, plan: &mut Plan, listed: &[Listed]) {
        let mut edited = listed.iter().map(|pass| self.of(pass));
        // Editing drops the plan's facts, which makes it slower. So leave it alone if there is no edit.
        if edited.clone().flatten().next().is_some() {
            plan.edit_passes(|pass| {
                if let Some(Tests { depth, stencil, stencil_back }) = edited.next().flatten() {
                    (pass.depth, pass.stencil, pass.stencil_back) = (depth, stencil, stencil_back);
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pass(namesakes: usize, depth: Depth) -> Listed {
        let tests = Tests { depth, stencil: Stencil::OFF, stencil_back: None };
        Listed { key: PassKey { name: "walls".into(), namesakes }, purpose: "", tests }
    }

    #[test]
    fn an_edit_holds_only_for_the_pass_as_it_was_planned() {
        let (mut edits, edited) = (Edits::default(), pass(0, Depth::OFF).tests);
        edits.set(&pass(0, Depth::NEAREST), edited);
        assert_eq!(edits.of(&pass(0, Depth::NEAREST)), Some(edited));
        assert_eq!(edits.of(&pass(1, Depth::NEAREST)), None);
        assert_eq!(edits.of(&pass(0, Depth::VISIBLE)), None);
    }
}
