//! The data that is new in each frame, laid out in one host-visible buffer.

use std::sync::LazyLock;

use bytemuck::{Pod, bytes_of, cast_slice};
use glam::DAffine3;
use rustc_hash::FxHashMap;

use super::interface::PassBlock;
use super::memory::Buffer;
use crate::plan::{Draws, Elements, Placement, Plan, Segment};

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

/// Where each part of a plan's data goes. Data that passes share is known by its address.
pub struct Stream<'a> {
    plan: &'a Plan,
    parts: FxHashMap<(usize, usize), (usize, &'a [u8])>,
    end: usize,
}

impl<'a> Stream<'a> {
    /// The offset of a placement that moves nothing, for geometry that is already in eye space.
    pub const IDENTITY: u64 = 0;
    /// What the segments' binding sees at once.
    pub const SEGMENT_RANGE: usize = SEGMENTS_PER_DRAW * size_of::<Segment>();

    pub fn new(plan: &'a Plan) -> Self {
        let end = Self::block_offset(plan.passes.len()) as usize;
        let mut stream = Self { plan, parts: FxHashMap::default(), end };
        for pass in &plan.passes {
            match &pass.draws {
                Draws::Meshes(draws) => draws.iter().for_each(|draw| {
                    stream.add(&draw.placements, 16);
                    if let Elements::Chosen(triangles) = &draw.elements {
                        stream.add(triangles, 4);
                    }
                }),
                Draws::Ribbons(ribbons) => {
                    stream.add(&ribbons.segments, DYNAMIC_ALIGNMENT);
                    stream.add(&RIBBON_INDICES, 4);
                }
                Draws::Volume(volume) => {
                    stream.add(&volume.points, 16);
                    stream.add(&volume.triangles, 4);
                }
                Draws::Backdrop(_) => {}
            }
        }
        stream
    }

    fn add<T: Pod>(&mut self, data: &'a [T], alignment: usize) {
        self.parts.entry(key(data)).or_insert_with(|| {
            let start = self.end.next_multiple_of(alignment);
            self.end = start + size_of_val(data);
            (start, cast_slice(data))
        });
    }

    /// The segments' binding's range must fit behind the last offset, however little is read there.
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
        buffer.write(Self::IDENTITY as usize, bytes_of(&Placement::new(&DAffine3::IDENTITY)));
        for (index, pass) in self.plan.passes.iter().enumerate() {
            buffer.write(
                Self::block_offset(index) as usize,
                bytes_of(&PassBlock::new(self.plan, pass)),
            );
        }
        self.parts.values().for_each(|&(offset, bytes)| buffer.write(offset, bytes));
    }
}

fn key<T>(data: &[T]) -> (usize, usize) {
    (data.as_ptr().addr(), size_of_val(data))
}
