//! The data that is new in each frame, laid out in one host-visible buffer.

use std::sync::LazyLock;

use bytemuck::{Pod, bytes_of, cast_slice};
use glam::DAffine3;
use rustc_hash::FxHashMap;

use super::interface::PassBlock;
use super::memory::Buffer;
use crate::plan::{Draws, Elements, InstanceData, Plan, Segment};

/// No device asks for more alignment of a dynamic offset than this.
const DYNAMIC_ALIGNMENT: usize = 256;
/// Ribbons are drawn this many at a time, which fills the least `maxUniformBufferRange`. lavapipe
/// reads a uniform buffer far faster than a storage buffer.
pub const SEGMENTS_PER_DRAW: usize = 512;
/// The two triangles of each of those segments.
pub static RIBBON_INDICES: LazyLock<Vec<[u16; 6]>> = LazyLock::new(|| {
    (0..SEGMENTS_PER_DRAW as u16)
        .map(|segment| [0, 1, 2, 1, 2, 3].map(|at| 4 * segment + at))
        .collect()
});

/// Where each part of a plan's data goes: first an instance with the identity matrix, then one uniform
/// block for each pass, and then the rest.
/// Data that several passes share is known by its address, and is written once.
pub struct UploadLayout<'a> {
    plan: &'a Plan,
    parts: FxHashMap<(usize, usize), (usize, &'a [u8])>,
    end: usize,
}

impl<'a> UploadLayout<'a> {
    /// The offset of an instance that moves nothing, for geometry that is already in eye space.
    pub const IDENTITY: u64 = 0;
    /// What the segments' binding sees at once.
    pub const SEGMENT_RANGE: usize = SEGMENTS_PER_DRAW * size_of::<Segment>();

    pub fn new(plan: &'a Plan) -> Self {
        let end = Self::block_offset(plan.passes().len()) as usize;
        let mut layout = Self { plan, parts: FxHashMap::default(), end };
        for pass in plan.passes() {
            match &pass.draws {
                Draws::Meshes(draws) => draws.iter().for_each(|draw| {
                    layout.add(&draw.instances, 16);
                    if let Elements::Chosen(triangles) = &draw.elements {
                        layout.add(triangles, 4);
                    }
                }),
                Draws::Ribbons(ribbons) => {
                    layout.add(&ribbons.segments, DYNAMIC_ALIGNMENT);
                    layout.add(&RIBBON_INDICES, 4);
                }
                Draws::Volume(volume) => {
                    layout.add(&volume.points, 16);
                    layout.add(&volume.triangles, 4);
                }
                Draws::RowDistances(it) | Draws::Dilated(it) => layout.add(&it.cover, 16),
                Draws::Dots(dots) => layout.add(dots, 16),
                Draws::FullScreenTriangle(_) => {}
            }
        }
        layout
    }

    fn add<T: Pod>(&mut self, data: &'a [T], alignment: usize) {
        self.parts.entry(key(data)).or_insert_with(|| {
            let start = self.end.next_multiple_of(alignment);
            self.end = start + size_of_val(data);
            (start, cast_slice(data))
        });
    }

    /// Vulkan demands that a binding's whole range lie in the buffer, even if little of it is read. So
    /// there is room for one more range of segments at the end.
    pub fn size(&self) -> usize {
        self.end + Self::SEGMENT_RANGE
    }

    pub fn block_offset(pass: usize) -> u32 {
        (DYNAMIC_ALIGNMENT + pass * size_of::<PassBlock>().next_multiple_of(DYNAMIC_ALIGNMENT))
            as u32
    }

    pub fn offset<T>(&self, data: &[T]) -> u64 {
        self.parts[&key(data)].0 as u64
    }

    pub fn write(&self, buffer: &mut Buffer) {
        buffer.write(Self::IDENTITY as usize, bytes_of(&InstanceData::new(&DAffine3::IDENTITY)));
        for (index, pass) in self.plan.passes().into_iter().enumerate() {
            buffer.write(
                Self::block_offset(index) as usize,
                bytes_of(&PassBlock::new(&self.plan.attachments_of(pass), pass)),
            );
        }
        self.parts.values().for_each(|&(offset, bytes)| buffer.write(offset, bytes));
    }
}

fn key<T>(data: &[T]) -> (usize, usize) {
    (data.as_ptr().addr(), size_of_val(data))
}
