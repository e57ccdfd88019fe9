//! A plan in Vulkan's own words.

use ash::vk::{self, AttachmentLoadOp as Load, AttachmentStoreOp as Store};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::brief::brief;
use super::state::{named, state};
use crate::error::Result;
use crate::geometry::Rgba;
use crate::gpu::{
    Aspects, AttachmentOps, Attachments, ColorTarget, Feature, ROW_DISTANCES, Submission,
};
use crate::plan::{CopyDepth, Draws, Elements, MeshDraw, OcclusionQuery, Plan, Step};
use crate::renderer::Renderer;
use crate::scene::Scene;

const MAP_BARRIER: &str = "vkCmdPipelineBarrier: the shadow map, from DEPTH_STENCIL_ATTACHMENT_OPTIMAL to SHADER_READ_ONLY_OPTIMAL";

/// What a frame does, and what each of its passes did.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// The device, size, depth format and depth range, in one line.
    pub summary: String,
    /// In order.
    pub render_passes: Vec<RenderPassReport>,
    /// In order.
    pub passes: Vec<PassReport>,
}

/// One `VkRenderPass`.
#[derive(Clone, Debug, Serialize)]
pub struct RenderPassReport {
    /// The copies that come before it, and the shadow map's barrier.
    pub before: Vec<String>,
    /// Each as a `VkAttachmentDescription`, with its name and clear value.
    pub attachments: Vec<Value>,
}

/// One pass.
#[derive(Clone, Debug, Serialize)]
pub struct PassReport {
    /// From 1.
    pub number: usize,
    /// Its path.
    pub name: String,
    /// What it is for.
    pub purpose: String,
    /// The number of its render pass, from 1.
    pub render_pass: usize,
    /// Its depth, stencil and colour state, each in a few words.
    #[serde(skip)]
    pub brief: [String; 3],
    /// The state that Vulkan is given, under its field and enum names. A pass that draws nothing has only its clear.
    pub state: Map<String, Value>,
    /// Its draw calls.
    pub draws: Vec<String>,
    /// How many samples passed both tests, if the device can count them.
    pub samples_passed: Option<u64>,
}

/// Runs a plan of this scene, with no rewrite, and with an occlusion query around each pass.
pub fn explain(renderer: &mut Renderer, scene: &Scene, plan: &Plan) -> Result<Explanation> {
    let mut counted = plan.clone();
    counted.edit_passes(|pass| pass.query = Some(OcclusionQuery::Samples));
    let counts = renderer
        .gpu
        .run(Submission { keep: Aspects::NONE, ..Submission::picture(counted) })?
        .counts;
    let given = renderer.gpu.given(&Submission::picture(plan.clone()))?;
    let (adapter, Plan { size, samples, mapping, .. }) = (renderer.adapter(), plan);
    let (mode, near, far, device) = (mapping.mode, mapping.near, mapping.far, &adapter.name);
    let summary =
        format!("{size}, {samples}x MSAA, {mode} depth from {near:.4} to {far:.4}, on {device}");

    let (mut render_passes, mut passes) = (Vec::new(), Vec::new());
    // A clear is reported with the pass that it prepares for.
    let mut clear = None;
    let mut follows_map = false;
    for render_pass in Submission::picture(plan.clone()).render_passes() {
        let is_map = render_pass.attachments == Attachments::ShadowMap;
        let barrier = std::mem::replace(&mut follows_map, is_map).then(|| MAP_BARRIER.to_owned());
        render_passes.push(RenderPassReport {
            before: barrier
                .into_iter()
                .chain(render_pass.before.iter().filter_map(|step| copy(step)))
                .collect(),
            attachments: match render_pass.attachments {
                Attachments::Frame(ops) => frame_attachments(plan, ops),
                Attachments::ShadowMap => {
                    vec![attachment(
                        "map",
                        plan.shadow_map.format.vk(),
                        1,
                        Load::CLEAR,
                        Store::STORE,
                        json!(1.0),
                    )]
                }
                Attachments::RowDistances => {
                    vec![attachment(
                        "rows",
                        ROW_DISTANCES,
                        1,
                        Load::DONT_CARE,
                        Store::STORE,
                        Value::Null,
                    )]
                }
            },
        });
        for step in render_pass.steps {
            match step {
                Step::Clear(values) => clear = Some(values),
                Step::Draw(pass) => passes.push(PassReport {
                    number: passes.len() + 1,
                    name: pass.name.clone(),
                    purpose: pass.purpose.to_string(),
                    render_pass: render_passes.len(),
                    brief: brief(pass, clear.take()),
                    state: state(pass, &given[passes.len()]),
                    draws: draws(scene, &pass.draws),
                    samples_passed: adapter
                        .has(Feature::OcclusionQueryPrecise)
                        .then_some(counts[passes.len()].1),
                }),
                _ => {}
            }
        }
    }
    Ok(Explanation { summary, render_passes, passes })
}

fn copy(step: &Step) -> Option<String> {
    Some(match step {
        Step::Copy(CopyDepth::ToSnapshot, _) => {
            "vkCmdCopyImage: depth and stencil to the snapshot".into()
        }
        Step::Copy(CopyDepth::ToBackup, _) => {
            "vkCmdCopyImage: depth and stencil to the backup".into()
        }
        Step::Copy(CopyDepth::FromBackup, _) => {
            "vkCmdCopyImage: the backup to depth and stencil".into()
        }
        Step::ReadPixel([x, y]) => format!("vkCmdCopyImageToBuffer: pixel {x},{y}"),
        _ => return None,
    })
}

fn attachment(
    name: &str,
    format: vk::Format,
    samples: u32,
    load: Load,
    store: Store,
    clear: Value,
) -> Value {
    json!({
        "name": name,
        "format": named("FORMAT", format),
        "samples": samples,
        "loadOp": named("ATTACHMENT_LOAD_OP", load),
        "storeOp": named("ATTACHMENT_STORE_OP", store),
        "clearValue": if load == Load::CLEAR { clear } else { Value::Null },
    })
}

fn frame_attachments(plan: &Plan, ops: AttachmentOps) -> Vec<Value> {
    let (format, samples, far) = (plan.format.vk(), plan.samples, json!(plan.mapping.far_depth()));
    let mut all = vec![attachment("depth", format, samples, ops.load, ops.depth_store, far)];
    if plan.format.has_stencil() {
        all.push(attachment("stencil", format, samples, ops.load, ops.stencil_store, json!(0)));
    }
    let (format, background) =
        (ColorTarget::Picture.format(), Rgba::from_linear(plan.background).to_string());
    all.push(attachment("color", format, samples, ops.load, ops.color_store, json!(background)));
    if ops.resolve {
        all.push(attachment("resolve", format, 1, Load::DONT_CARE, Store::STORE, Value::Null));
    }
    all
}

/// A line for each draw call.
fn draws(scene: &Scene, draws: &Draws) -> Vec<String> {
    let name = |id| scene.name_of(id).unwrap_or_default();
    vec![match draws {
        Draws::Meshes(meshes) => return meshes.iter().map(|draw| mesh_draw(scene, draw)).collect(),
        Draws::Ribbons(it) => {
            format!("{}: {} lines, {} px wide", name(it.id), it.segments.len(), it.width)
        }
        Draws::FullScreenTriangle(depth) => {
            format!("one triangle over the image, at depth {depth}")
        }
        Draws::Volume(volume) => format!("shadow volumes: {} triangles", volume.triangles.len()),
        Draws::Dots(dots) => format!("{} dots", dots.len()),
        Draws::RowDistances(it) | Draws::Dilated(it) => {
            format!(
                "{}: a rectangle, each pixel of which looks {} px around",
                name(it.id),
                it.radius
            )
        }
    }]
}

/// Such as `teapot, cup: 2 x 6320 triangles`.
fn mesh_draw(scene: &Scene, draw: &MeshDraw) -> String {
    const MOST_NAMES: usize = 4;
    let mut ids: Vec<_> = draw.instances.iter().map(|instance| instance.id).collect();
    ids.dedup();
    let names = ids.iter().take(MOST_NAMES).map(|&id| scene.name_of(id).unwrap_or_default());
    let names: Vec<_> = names.chain((ids.len() > MOST_NAMES).then_some("...")).collect();
    let kind = match draw.elements {
        Elements::Lines(_) => "lines",
        Elements::Points(_) => "points",
        Elements::Triangles(_) | Elements::Chosen(_) => "triangles",
    };
    let instances = draw.instances.len();
    format!("{}: {instances} x {} {kind}", names.join(", "), draw.primitives() / instances.max(1))
}
