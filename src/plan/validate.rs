//! Refuses a plan that no device could run safely.
//!
//! Vulkan does not check what it is given: an index past the end of a buffer, or a rectangle past the
//! edge of an image, reads or writes whatever lies there. Every field of a plan is public, so each plan
//! passes through here before any of it is recorded. `gpu/support.rs` adds what depends on the device.

use ash::vk::{CompareOp, StencilOp};

use super::{
    Attachment, Clear, CopyDepth, Cull, Dilation, Draws, Elements, MeshDraw, Pass, Plan,
    ShadowMapSpec, Step,
};
use crate::error::{Error, Result, ensure};
use crate::geometry::Rect;
use crate::state::{DepthFormat, MAX_LIGHTS, MAX_LINE_WIDTH};

/// The images that the steps so far have filled, and that a later step may therefore read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Saved {
    snapshot: bool,
    /// The part of the backup that the last copy filled.
    backup: Rect,
    row_distances: bool,
    shadow_map: bool,
}

/// What is wrong with a step, in words that follow its name.
type Check = Result<(), &'static str>;

fn require(holds: bool, problem: &'static str) -> Check {
    if holds { Ok(()) } else { Err(problem) }
}

impl Plan {
    /// Checks that every rectangle lies in the image, every index in its mesh and every enum in
    /// Vulkan's list, and that no step reads an image before another has written to it. A shader
    /// that reads the snapshot outside the last copy's rectangle gets undefined depths, which harms no memory.
    pub fn validate(&self) -> Result<()> {
        self.validate_after(Saved::default(), self.size.rect()).map(drop)
    }

    /// The same for a plan that goes on from another, and that may draw only in `render_area`.
    /// It returns what is saved afterwards.
    pub(crate) fn validate_after(&self, mut saved: Saved, render_area: Rect) -> Result<Saved> {
        ensure!(self.size.pixels() > 0, BadInput, "an image of {} has no pixels", self.size);
        ensure!(
            self.format != DepthFormat::Auto,
            BadInput,
            "a plan needs a real depth format; `Adapter::depth_format` finds one for `auto`"
        );
        let (near, far) = (self.mapping.near, self.mapping.far);
        ensure!(
            near < far && (far - near).is_finite(),
            BadInput,
            "a plan needs a finite far plane beyond its near plane, and has {near} and {far}"
        );
        ensure!(
            self.mapping.bits.is_none_or(|bits| (1..=24).contains(&bits)),
            BadInput,
            "a plan can imitate a depth buffer of 1 to 24 bits"
        );
        let ShadowMapSpec { side, format } = self.shadow_map;
        ensure!(
            (1..=ShadowMapSpec::LARGEST_SIDE).contains(&side)
                && matches!(format, DepthFormat::D32 | DepthFormat::D16),
            BadInput,
            "a plan needs a shadow map of d32 or d16, with a side from 1 to 4096"
        );
        for (number, step) in (1..).zip(self.flat_steps()) {
            self.check_step(step, &mut saved, render_area).map_err(|problem| {
                let subject = match step {
                    Step::Draw(pass) => format!("pass {:?}", pass.name),
                    _ => format!("step {number}"),
                };
                Error::BadInput(format!("{subject} of a plan for {} {problem}", self.size))
            })?;
        }
        Ok(saved)
    }

    fn check_step(&self, step: &Step, saved: &mut Saved, render_area: Rect) -> Check {
        match *step {
            Step::Draw(ref pass) => {
                let area = if pass.attachment == Attachment::Frame {
                    render_area
                } else {
                    self.shadow_map.size().rect()
                };
                require(area.contains(pass.scissor), "has a scissor outside the image")?;
                check_state(pass)?;
                check_projection(pass, saved)?;
                let has_snapshot = saved.snapshot || !pass.reads_snapshot();
                require(has_snapshot, "reads the snapshot before any step has copied to it")?;
                check_draws(pass, saved, self.size.rect())
            }
            Step::Clear(Clear { area, depth, .. }) => {
                require(render_area.contains(area), "clears pixels outside the image")?;
                require(depth.is_none_or(is_depth), "clears depth to a value outside 0 to 1")
            }
            Step::Copy(direction, area) => {
                require(
                    lies_in(area, self.size.rect()),
                    "copies no pixel, or one outside the image",
                )?;
                match direction {
                    CopyDepth::ToSnapshot => saved.snapshot = true,
                    CopyDepth::ToBackup => saved.backup = area,
                    CopyDepth::FromBackup => {
                        require(saved.backup.contains(area), "restores more than the backup holds")?
                    }
                }
                Ok(())
            }
            Step::ReadPixel([x, y]) => {
                require(self.samples == 1, "reads a pixel, which needs one sample in each")?;
                require(
                    lies_in(Rect::new(x, y, 1, 1), render_area),
                    "reads a pixel outside the image",
                )
            }
            Step::Group(_) => Ok(()),
        }
    }
}

/// ash's enums can hold any number, and Vulkan gives meaning only to these.
fn check_state(pass: &Pass) -> Check {
    let is_comparison = |op: CompareOp| (0..=7).contains(&op.as_raw());
    let is_operation = |op: StencilOp| (0..=7).contains(&op.as_raw());
    for stencil in pass.stencil_faces() {
        let operations = [stencil.fail_op, stencil.depth_fail_op, stencil.pass_op];
        require(is_comparison(stencil.compare_op), "has an unknown stencil comparison")?;
        require(operations.into_iter().all(is_operation), "has an unknown stencil operation")?;
    }
    let (depth, bias) = (pass.depth, pass.depth.bias);
    require(is_comparison(depth.compare_op), "has an unknown depth comparison")?;
    require(depth.range.into_iter().all(is_depth), "has a depth range outside 0 to 1")?;
    let bias_terms = [bias.constant, bias.slope, bias.clamp];
    require(bias_terms.into_iter().all(f32::is_finite), "has a depth bias that is not finite")?;
    if let Cull::Mode(mode) = pass.cull {
        require(mode.as_raw() <= 0b11, "has an unknown cull mode")?;
    }
    require((0..=1).contains(&pass.front_face.as_raw()), "has an unknown front face")?;
    require((0..=2).contains(&pass.polygon_mode.as_raw()), "has an unknown polygon mode")?;
    require(pass.color.write_mask.as_raw() <= 0b1111, "writes an unknown colour channel")?;
    require(pass.lighting.lights.len() <= MAX_LIGHTS, "has more lights than the shaders take")
}

/// A pass that draws to the shadow map, or that has a projector.
fn check_projection(pass: &Pass, saved: &mut Saved) -> Check {
    let is_plain = matches!(pass.draws, Draws::Meshes(_)) && !pass.peel;
    require(
        is_plain || pass.projector.is_none(),
        "may project only onto meshes, and not while it peels",
    )?;
    require(
        saved.shadow_map || !pass.reads_shadow_map(),
        "reads the shadow map before any pass has drawn it",
    )?;
    if pass.attachment == Attachment::ShadowMap {
        require(
            is_plain && pass.projector.is_none(),
            "may draw only plain meshes to the shadow map",
        )?;
        require(!pass.stencil_enabled(), "draws to the shadow map, which has no stencil")?;
        saved.shadow_map = true;
    }
    Ok(())
}

fn check_draws(pass: &Pass, saved: &mut Saved, image: Rect) -> Check {
    let has_vertices = matches!(pass.draws, Draws::Meshes(_) | Draws::Volume(_));
    let filled = pass.polygon_mode == ash::vk::PolygonMode::FILL;
    require(has_vertices || (filled && !pass.peel), "may peel or leave unfilled only meshes")?;
    let is_plain = matches!(pass.draws, Draws::Meshes(_)) && !pass.peel && pass.projector.is_none();
    require(is_plain || !pass.collects, "may collect only the fragments of plain meshes")?;
    if let Some(width) = pass.wire {
        let is_loose =
            |it: &MeshDraw| matches!(it.elements, Elements::Points(_) | Elements::Lines(_));
        let has_faces = is_plain && filled && !pass.draws.meshes().iter().any(is_loose);
        require(has_faces && !pass.collects, "may paint wires only on plain, filled triangles")?;
        let has_coordinates = pass.draws.meshes().iter().all(|it| !it.mesh.uvs.is_empty());
        require(has_coordinates, "paints wires on a mesh with no barycentric coordinates")?;
        require(is_width(width), "has wires too wide to draw")?;
    }
    let check_dilation = |dilation: &Dilation| {
        require(is_width(dilation.radius), "has a radius outside 0 to 256 pixels")?;
        require(lies_in(dilation.area, image), "dilates no pixel, or one outside the image")
    };
    match &pass.draws {
        Draws::Meshes(draws) => draws.iter().try_for_each(|draw| check_mesh_draw(pass, draw)),
        Draws::FullScreenTriangle(depth) => require(is_depth(*depth), "draws outside depth 0 to 1"),
        // A halo is a little wider than the widest line.
        Draws::Ribbons(ribbons) => {
            require(is_width(ribbons.width / 2.0), "has lines too wide to draw")
        }
        Draws::Volume(volume) => check_indices(&volume.triangles, volume.points.len()),
        // A dot outside the image is clipped.
        Draws::Dots(_) => Ok(()),
        Draws::RowDistances(dilation) => {
            check_dilation(dilation)?;
            require(dilation.area.contains(pass.scissor), "has a scissor outside its dilation")?;
            let has_tests = pass.depth.enabled() || pass.stencil_enabled();
            require(!has_tests, "draws to an image that has no depth or stencil to test")?;
            require(pass.color.blend.is_none(), "draws to an image that cannot be blended")?;
            saved.row_distances = true;
            Ok(())
        }
        Draws::Dilated(dilation) => {
            check_dilation(dilation)?;
            require(saved.row_distances, "reads row distances before any pass has drawn them")
        }
    }
}

fn check_mesh_draw(pass: &Pass, draw: &MeshDraw) -> Check {
    let (mesh, material) = (&draw.mesh, &draw.material);
    let has_uvs =
        material.textures().next().is_none() || !mesh.uvs.is_empty() || pass.projector.is_some();
    require(has_uvs, "has a texture on a mesh with no texture coordinates")?;
    let has_colors = !material.vertex_colors || !mesh.colors.is_empty();
    require(has_colors, "asks for vertex colours that its mesh does not have")?;
    let in_mesh = match &draw.elements {
        Elements::Triangles(range) => mesh.triangles.get(range.clone()).is_some(),
        Elements::Lines(range) => mesh.lines.get(range.clone()).is_some(),
        Elements::Points(range) => mesh.has_points() && mesh.radii.get(range.clone()).is_some(),
        Elements::Chosen(triangles) => return check_indices(triangles, mesh.positions.len()),
    };
    require(in_mesh, "draws a range that its mesh does not have")
}

fn check_indices(triangles: &[[u32; 3]], vertices: usize) -> Check {
    let highest = triangles.as_flattened().iter().copied().reduce(u32::max);
    require(
        highest.is_none_or(|index| (index as usize) < vertices),
        "has an index past its vertices",
    )
}

fn is_depth(depth: f32) -> bool {
    (0.0..=1.0).contains(&depth)
}

fn is_width(pixels: f32) -> bool {
    (0.0..=MAX_LINE_WIDTH).contains(&pixels)
}

/// Vulkan allows no copy and no render area to be empty.
fn lies_in(area: Rect, bounds: Rect) -> bool {
    !area.is_empty() && bounds.contains(area)
}
