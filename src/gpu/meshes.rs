//! Meshes in device memory. Each is uploaded when a plan first draws it, and freed once the last
//! scene and plan that hold it are gone.

use std::sync::{Arc, Weak};

use ash::vk::{self, BufferUsageFlags as Usage};
use bytemuck::cast_slice;
use gpu_allocator::MemoryLocation;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ShortCut;
use super::commands::Commands;
use super::memory::Buffer;
use crate::error::Result;
use crate::geometry::{Mesh, MeshId};
use crate::plan::Plan;

/// Small meshes share a buffer of about this size, so that there are never very many.
const BATCH_BYTES: usize = 64 << 20;

pub struct DeviceMesh {
    pub buffer: Arc<Buffer>,
    /// Where the positions, normals, texture coordinates, colours and radii start.
    pub attributes: [u64; 5],
    pub triangles: u64,
    pub lines: u64,
    /// Tells when nobody holds the mesh any more.
    source: Weak<Mesh>,
}

#[derive(Default)]
pub struct Meshes(FxHashMap<MeshId, DeviceMesh>);

impl Meshes {
    pub fn get(&self, mesh: &Mesh) -> &DeviceMesh {
        &self.0[&mesh.id()]
    }

    pub fn upload_new(&mut self, plan: &Plan, commands: &mut Commands) -> Result<()> {
        let mut listed = FxHashSet::default();
        let is_new =
            |mesh: &&Arc<Mesh>| !self.0.contains_key(&mesh.id()) && listed.insert(mesh.id());
        let new: Vec<_> = plan.mesh_draws().map(|draw| &draw.mesh).filter(is_new).collect();
        if !new.is_empty() {
            // A frame in flight holds its plan, so no mesh that it draws is freed here.
            self.0.retain(|_, mesh| mesh.source.strong_count() > 0);
        }
        let (mut first, mut bytes) = (0, 0);
        for (index, mesh) in new.iter().enumerate() {
            bytes += streams(mesh).iter().map(|stream| stream.len()).sum::<usize>();
            if bytes >= BATCH_BYTES || index + 1 == new.len() {
                self.upload(&new[first..=index], bytes, commands)?;
                (first, bytes) = (index + 1, 0);
            }
        }
        Ok(())
    }

    fn upload(
        &mut self,
        meshes: &[&Arc<Mesh>],
        size: usize,
        commands: &mut Commands,
    ) -> Result<()> {
        let device = commands.device().clone();
        let usage = Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::TRANSFER_SRC;
        let mut staging =
            Buffer::new(&device, "mesh staging", size, usage, MemoryLocation::CpuToGpu)?;
        let mut end = 0;
        let mut append = |bytes: &[u8]| {
            staging.write(end, bytes);
            end += bytes.len();
            // An empty stream is bound too, and must start inside the buffer.
            if bytes.is_empty() { 0 } else { (end - bytes.len()) as u64 }
        };
        let offsets: Vec<_> = meshes.iter().map(|mesh| streams(mesh).map(&mut append)).collect();

        let draws_from_staging = device.profile.takes(ShortCut::NoStaging);
        let buffer = Arc::new(if draws_from_staging {
            staging
        } else {
            copy_to_device(&staging, commands)?
        });

        for (mesh, [positions, normals, uvs, colors, radii, triangles, lines]) in
            meshes.iter().zip(offsets)
        {
            let attributes = [positions, normals, uvs, colors, radii];
            let uploaded = DeviceMesh {
                buffer: buffer.clone(),
                attributes,
                triangles,
                lines,
                source: Arc::downgrade(mesh),
            };
            self.0.insert(mesh.id(), uploaded);
        }
        Ok(())
    }
}

/// The host can write only to a staging buffer. The device copies that to its own memory, which a GPU reads far faster.
fn copy_to_device(staging: &Buffer, commands: &mut Commands) -> Result<Buffer> {
    let (device, size) = (commands.device().clone(), staging.size);
    let usage = Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::TRANSFER_DST;
    let buffer = Buffer::new(&device, "meshes", size, usage, MemoryLocation::GpuOnly)?;
    let whole = vk::BufferCopy::default().size(size as u64);
    commands.begin()?;
    // SAFETY: both buffers have this size, and outlive the wait below.
    unsafe { device.raw.cmd_copy_buffer(commands.raw, *staging.raw, *buffer.raw, &[whole]) };
    let fetch = vk::AccessFlags::VERTEX_ATTRIBUTE_READ | vk::AccessFlags::INDEX_READ;
    commands.after_copies(vk::PipelineStageFlags::VERTEX_INPUT, fetch);
    commands.submit(Default::default())?;
    commands.wait()?;
    Ok(buffer)
}

fn streams(mesh: &Mesh) -> [&[u8]; 7] {
    [
        cast_slice(&mesh.positions),
        cast_slice(&mesh.normals),
        cast_slice(&mesh.uvs),
        cast_slice(&mesh.colors),
        cast_slice(&mesh.radii),
        cast_slice(&mesh.triangles),
        cast_slice(&mesh.lines),
    ]
}
