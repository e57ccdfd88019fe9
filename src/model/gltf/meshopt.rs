//! Buffer views compressed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use anyhow::{Context, Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use gltf::json;
use serde::Deserialize;

use crate::model::source::{EXPORT_AGAIN, Source};

pub const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// Twice what the codec achieves on data that never changes.
const MAX_RATIO: usize = 2048;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compressed {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Compressed {
    /// How the view is compressed, if it is.
    pub fn of(view: &json::buffer::View, source: &Source) -> Result<Option<Self>> {
        let find = |name: &&str| view.extensions.as_ref()?.others.get(*name);
        let Some(extension) = EXTENSIONS.iter().find_map(find) else { return Ok(None) };
        let view = Self::deserialize(extension)?;
        // The decoder is C, and aborts where these do not hold.
        let (stride, count) = (view.byte_stride, view.count);
        let fits_mode = match view.mode {
            Mode::Attributes => stride % 4 == 0 && (4..=256).contains(&stride),
            Mode::Triangles => matches!(stride, 2 | 4) && count % 3 == 0,
            Mode::Indices => matches!(stride, 2 | 4),
        };
        let fits_filter = match view.filter {
            Filter::None | Filter::Exponential => true,
            Filter::Octahedral | Filter::Color => matches!(stride, 4 | 8),
            Filter::Quaternion => stride == 8,
        };
        ensure!(
            fits_mode
                && fits_filter
                && count.saturating_mul(stride) / MAX_RATIO <= view.byte_length,
            "its meshopt data cannot hold {count} elements of {stride} bytes; {EXPORT_AGAIN}"
        );
        source.budget.spend(count, stride)?;
        Ok(Some(view))
    }

    pub fn decode(&self, bytes: &[u8]) -> Result<Vec<u8>> {
        let count = self.count;
        let decoded = match (self.mode, self.byte_stride) {
            (Mode::Attributes, _) => self.attributes(bytes).map(to_bytes),
            (Mode::Triangles, 2) => meshopt::decode_index_buffer::<u16>(bytes, count).map(to_bytes),
            (Mode::Triangles, _) => meshopt::decode_index_buffer::<u32>(bytes, count).map(to_bytes),
            (Mode::Indices, 2) => meshopt::decode_index_sequence::<u16>(bytes, count).map(to_bytes),
            (Mode::Indices, _) => meshopt::decode_index_sequence::<u32>(bytes, count).map(to_bytes),
        };
        decoded.ok().with_context(|| format!("its meshopt data is damaged; {EXPORT_AGAIN}"))
    }

    fn attributes(&self, bytes: &[u8]) -> meshopt::Result<Vec<u32>> {
        // The crate's safe decoder takes the stride from a type, so each stride needs its own call.
        macro_rules! decoders {
            ($($words:literal)*) => { [$(decode_vertices::<$words>),*] };
        }
        let decoders = decoders!(
            1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
            33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61
            62 63 64
        );
        let mut words = decoders[self.byte_stride / 4 - 1](bytes, self.count)?;
        let data = &mut words[..];
        match (self.filter, self.byte_stride) {
            _ if data.is_empty() => {}
            (Filter::None, _) => {}
            (Filter::Octahedral, 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(data)),
            (Filter::Octahedral, _) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(data)),
            (Filter::Quaternion, _) => meshopt::decode_filter_quat(cast_slice_mut(data)),
            (Filter::Exponential, _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(data)),
            (Filter::Color, 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(data)),
            (Filter::Color, _) => meshopt::decode_filter_color::<u16>(cast_slice_mut(data)),
        }
        Ok(words)
    }
}

fn to_bytes<T: bytemuck::Pod>(values: Vec<T>) -> Vec<u8> {
    cast_slice(&values).to_vec()
}

fn decode_vertices<const WORDS: usize>(bytes: &[u8], count: usize) -> meshopt::Result<Vec<u32>> {
    /// Arrays longer than 32 have no `Default` of their own.
    #[derive(Clone)]
    struct Vertex<const WORDS: usize>([u32; WORDS]);

    impl<const WORDS: usize> Default for Vertex<WORDS> {
        fn default() -> Self {
            Self([0; WORDS])
        }
    }

    let vertices = meshopt::decode_vertex_buffer::<Vertex<WORDS>>(bytes, count)?;
    Ok(vertices.into_iter().map(|vertex| vertex.0).collect::<Vec<_>>().into_flattened())
}
