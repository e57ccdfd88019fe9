//! The user's changes to passes, kept from one plan to the next.

use std::collections::HashMap;

use ash::vk;
use glam::Vec4;

use super::listing::{Listed, PassKey};
use crate::geometry::Rect;
use crate::plan::{Clear, Color, Cull, Depth, Pass, Plan, Role, Stencil, Step};

/// All of a pass that can be edited, with the clear that comes before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State {
    pub clear_color: Option<Vec4>,
    pub clear_depth: Option<f32>,
    pub clear_stencil: Option<u8>,
    pub depth: Depth,
    pub depth_clamp: bool,
    pub stencil: Stencil,
    pub stencil_back: Option<Stencil>,
    pub color: Color,
    pub cull: Cull,
    pub front_face: vk::FrontFace,
    pub polygon_mode: vk::PolygonMode,
    /// `None` leaves it as it is planned, which changes with the camera.
    pub scissor: Option<Rect>,
}

impl State {
    pub fn of(pass: &Pass, clear: Option<&Clear>) -> Self {
        let Pass {
            depth,
            depth_clamp,
            stencil,
            stencil_back,
            color,
            cull,
            front_face,
            polygon_mode,
            ..
        } = *pass;
        Self {
            clear_color: clear.and_then(|clear| clear.color),
            clear_depth: clear.and_then(|clear| clear.depth),
            clear_stencil: clear.and_then(|clear| clear.stencil),
            depth,
            depth_clamp,
            stencil,
            stencil_back,
            color,
            cull,
            front_face,
            polygon_mode,
            scissor: None,
        }
    }

    /// A pass with this state, after its clear if it has one. `role` is that of the clear.
    fn steps(self, pass: Pass, role: Role, image: Rect) -> impl Iterator<Item = Step> {
        let Self {
            depth,
            depth_clamp,
            stencil,
            stencil_back,
            color,
            cull,
            front_face,
            polygon_mode,
            ..
        } = self;
        let scissor = self.scissor.map_or(pass.scissor, |scissor| scissor.intersection(image));
        let scissor_shows = pass.scissor_shows || self.scissor.is_some();
        let clear = Clear {
            name: pass.name.clone(),
            role,
            area: scissor,
            color: self.clear_color,
            depth: self.clear_depth,
            stencil: self.clear_stencil,
        };
        let clears = clear.color.is_some() || clear.depth.is_some() || clear.stencil.is_some();
        let pass = Pass {
            depth,
            depth_clamp,
            stencil,
            stencil_back,
            color,
            cull,
            front_face,
            polygon_mode,
            scissor,
            scissor_shows,
            ..pass
        };
        clears.then_some(Step::Clear(clear)).into_iter().chain([Step::Draw(pass)])
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edits(HashMap<PassKey, Edit>);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Edit {
    /// An edit holds only while the pass is planned like this. Otherwise it would hide a change to
    /// the scene file, or keep a `LESS` after depth has been reversed.
    from: State,
    to: State,
}

impl Edits {
    /// What the user has made of a pass, if they changed it.
    pub fn of(&self, pass: &Listed) -> Option<State> {
        self.0.get(&pass.key).filter(|edit| edit.from == pass.state).map(|edit| edit.to)
    }

    pub fn set(&mut self, pass: &Listed, to: State) {
        match to == pass.state {
            true => self.0.remove(&pass.key),
            false => self.0.insert(pass.key.clone(), Edit { from: pass.state, to }),
        };
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Changes the plan that `listed` was made from.
    pub fn apply(&self, plan: &mut Plan, listed: &[Listed]) {
        let mut edited = listed.iter().map(|pass| self.of(pass));
        // An edited plan loses its groups, and the facts about them that make it faster. So leave it alone if there is no edit.
        if edited.clone().flatten().next().is_none() {
            return;
        }
        let mut steps = Vec::new();
        for step in plan.flat_steps() {
            match step.pass().and_then(|pass| Some((pass, edited.next()??))) {
                Some((pass, state)) => {
                    let old_clear = steps.pop_if(|last| matches!(last, Step::Clear(_)));
                    let role = if let Some(Step::Clear(clear)) = old_clear {
                        clear.role
                    } else {
                        Role::Surface
                    };
                    steps.extend(state.steps(
                        pass.clone(),
                        role,
                        plan.attachments_of(pass).size.rect(),
                    ));
                }
                None => steps.push(step.clone()),
            }
        }
        plan.steps = steps;
    }
}

#[cfg(test)]
mod tests {
    use super::super::listing::Listing;
    use super::*;
    use crate::{Options, Scene, inspect};

    fn plan(passes: &str) -> Plan {
        let scene = Scene::from_toml(&format!(
            "object = [{{ name = 'a', shape = 'box' }}]\npass = [{passes}]"
        ))
        .unwrap();
        inspect::plan_without_device(&scene, scene.camera(), &Options::default(), 1).unwrap()
    }

    #[test]
    fn an_edit_holds_only_for_the_pass_as_it_was_planned() {
        let twins = Listing::of(&plan("{ name = 'walls' }, { name = 'walls' }")).passes;
        let changed = Listing::of(&plan("{ name = 'walls', depth.test = 'equal' }")).passes;
        let (mut edits, edited) = (Edits::default(), State { depth: Depth::OFF, ..twins[0].state });
        edits.set(&twins[0], edited);
        assert_eq!(
            [&twins[0], &twins[1], &changed[0]].map(|it| edits.of(it)),
            [Some(edited), None, None]
        );
    }

    #[test]
    fn an_edit_adds_changes_and_removes_a_clear() {
        let mut before = plan(
            "{ name = '1' }, { name = '2', clear.depth = 1 }, { name = '3', clear.stencil = 1 }",
        );
        let after = plan(
            "{ name = '1', clear.stencil = 7, cull = 'front' }, { name = '2', clear.depth = 0.5 }, { name = '3' }",
        );
        let (listed, mut edits) = (Listing::of(&before).passes, Edits::default());
        listed
            .iter()
            .zip(Listing::of(&after).passes)
            .for_each(|(pass, to)| edits.set(pass, to.state));
        edits.apply(&mut before, &listed);
        assert_eq!(format!("{:?}", before.steps), format!("{:?}", after.steps));
    }
}
