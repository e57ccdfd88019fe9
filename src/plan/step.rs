//! The kinds of step, and the walks over a tree of them.

use glam::Vec4;

use super::{Attachment, Pass, Role};
use crate::geometry::Rect;

/// One thing that the device does.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every step is a pass")]
pub enum Step {
    /// `vkCmdDraw` or `vkCmdDrawIndexed`, under one pipeline state.
    Draw(Pass),
    /// `vkCmdClearAttachments`.
    Clear(Clear),
    /// `vkCmdCopyImage` of a rectangle of depth and stencil. A copy cannot run inside a render pass,
    /// so it ends one, and the next step begins another.
    Copy(CopyDepth, Rect),
    /// `vkCmdCopyImageToBuffer` of the colour, depth and stencil at this column and row. Pixel
    /// history is made of these.
    ReadPixel([u32; 2]),
    /// Steps that belong together, such as all those of one mirror.
    Group(Group),
}

/// Sets every sample in a rectangle to one value. It ignores the stencil test and the write masks.
#[derive(Clone, Debug, PartialEq)]
pub struct Clear {
    /// The name of the pass that it prepares for.
    pub name: String,
    /// [`Role::Surface`] if it removes surfaces from the picture, and [`Role::Helper`] if a
    /// technique has only borrowed the attachment.
    pub role: Role,
    /// The pixels that it sets.
    pub area: Rect,
    /// Linear, and multiplied by its alpha.
    pub color: Option<Vec4>,
    /// From 0 to 1.
    pub depth: Option<f32>,
    /// All eight bits.
    pub stencil: Option<u8>,
}

impl Clear {
    /// Whether it clears ids and normals too, which belong to the surface whose depth is stored.
    pub(crate) fn removes_surfaces(&self) -> bool {
        self.depth.is_some() && self.role == Role::Surface
    }
}

/// Where a copy of the depth and stencil attachment goes, or comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyDepth {
    /// To the snapshot: the image that shaders read, since none may read the attachment that it draws to.
    ToSnapshot,
    /// To the backup: the image that keeps the scene's depth while a technique borrows the attachment.
    ToBackup,
    /// From the backup to the attachment. Stencil returns to what it was too.
    FromBackup,
}

/// A named run of steps.
#[derive(Clone, Debug)]
pub struct Group {
    /// Such as `teapot outline`. The name of each pass in it has this as one part of its path. A group
    /// that is only there to state a fact has an empty name.
    pub name: String,
    /// What the technique that wrote the steps promises about them. Whoever changes a step must
    /// set this to `None`.
    pub fact: Option<Fact>,
    /// In the order they run.
    pub steps: Vec<Step>,
}

/// What a technique knows about its own steps, and nobody could tell from their state alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fact {
    /// The steps are a mirror's. The first `opening` of them raise the stencil level in the glass,
    /// and the next one paints the background there. The last one blends the glass over what the
    /// steps in between have drawn, and lowers the level again.
    Mirror {
        /// How many steps open the mirror.
        opening: usize,
    },
    /// The steps peel layers from the back. Each snapshot is nowhere farther than the one before,
    /// and a pass that paints draws only the fragments that were found since the last snapshot.
    Layers,
    /// The one step is a pass that paints each sample at most once, in one colour, and zeroes stencil
    /// bits there. So it matters only which samples its triangles cover.
    Coverage {
        /// Stencil bits that are zero, and that nothing else is using.
        counter: u8,
    },
}

impl Step {
    /// Gathers steps into a group, and puts `name` in front of the name of each.
    pub(crate) fn group(name: &str, mut steps: Vec<Self>) -> Self {
        let prefix = if name.is_empty() { String::new() } else { format!("{name} / ") };
        for_each_step(&mut steps, &mut |step| {
            if let Self::Draw(Pass { name, .. }) | Self::Clear(Clear { name, .. }) = step {
                name.insert_str(0, &prefix);
            }
        });
        Self::Group(Group { name: name.to_owned(), fact: None, steps })
    }

    /// A [`group`](Self::group) about which a fact is known.
    pub(crate) fn group_with(fact: Fact, name: &str, steps: Vec<Self>) -> Self {
        match Self::group(name, steps) {
            Self::Group(group) => Self::Group(Group { fact: Some(fact), ..group }),
            other => other,
        }
    }

    /// The name of a pass, a clear or a group. A copy has none.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Draw(Pass { name, .. })
            | Self::Clear(Clear { name, .. })
            | Self::Group(Group { name, .. }) => Some(name),
            Self::Copy(..) | Self::ReadPixel(_) => None,
        }
    }

    /// The pass, if this step is one.
    pub fn pass(&self) -> Option<&Pass> {
        if let Self::Draw(pass) = self { Some(pass) } else { None }
    }

    /// Restates it for a depth buffer that runs the other way. A group's contents are not changed.
    pub(crate) fn reverse_depth(&mut self) {
        match self {
            Self::Draw(pass) => pass.reverse_depth(),
            Self::Clear(clear) => clear.depth = clear.depth.map(|depth| 1.0 - depth),
            _ => {}
        }
    }

    /// Whether it tests, writes or clears stencil.
    pub(crate) fn needs_stencil(&self) -> bool {
        match self {
            Self::Draw(pass) => pass.stencil_enabled() || pass.draws.reads_stencil(),
            Self::Clear(clear) => clear.stencil.is_some(),
            Self::Group(group) => group.steps.iter().any(Self::needs_stencil),
            Self::Copy(..) | Self::ReadPixel(_) => false,
        }
    }
}

impl From<Pass> for Step {
    fn from(pass: Pass) -> Self {
        Self::Draw(pass)
    }
}

/// Visits every step in the order they run, and each group before its contents.
pub fn for_each_step(steps: &mut [Step], visit: &mut impl FnMut(&mut Step)) {
    for step in steps {
        visit(step);
        if let Step::Group(group) = step {
            for_each_step(&mut group.steps, visit);
        }
    }
}

/// Visits every pass among some steps and in their groups, in the order they run.
pub fn for_each_pass(steps: &mut [Step], mut visit: impl FnMut(&mut Pass)) {
    for_each_step(steps, &mut |step| {
        if let Step::Draw(pass) = step {
            visit(pass);
        }
    });
}

/// Narrows the scissor of every pass that draws to the frame.
pub fn keep_within(steps: &mut [Step], area: Rect) {
    for_each_pass(steps, |pass| {
        if pass.attachment == Attachment::Frame {
            pass.scissor = pass.scissor.intersection(area);
        }
    });
}

/// The passes among some steps and in their groups, in the order they run.
pub fn passes_in(steps: &[Step]) -> Vec<&Pass> {
    flatten(steps).into_iter().filter_map(Step::pass).collect()
}

/// Every step but the groups, whose contents stand in their place.
pub fn flatten(steps: &[Step]) -> Vec<&Step> {
    let mut flat = Vec::with_capacity(steps.len());
    for step in steps {
        match step {
            Step::Group(group) => flat.extend(flatten(&group.steps)),
            _ => flat.push(step),
        }
    }
    flat
}

/// Keeps the steps up to the last of `passes_left` passes, and counts that number down.
pub(super) fn truncate(steps: &mut Vec<Step>, passes_left: &mut usize) {
    steps.retain_mut(|step| {
        if *passes_left == 0 {
            return false;
        }
        match step {
            Step::Draw(_) => *passes_left -= 1,
            Step::Group(group) => {
                truncate(&mut group.steps, passes_left);
                if *passes_left == 0 {
                    // The group may have lost its end, which a fact about it would count on.
                    group.fact = None;
                }
            }
            _ => {}
        }
        true
    });
}
