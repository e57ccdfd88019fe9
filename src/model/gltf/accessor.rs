//! Typed arrays inside buffer views: packed, interleaved, quantised or sparse.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::{Pod, pod_read_unaligned};
use gltf::json::accessor::{ComponentType, sparse::Sparse};
use rayon::prelude::*;

use super::File;
use super::document::{get, known};
use crate::model::limits::{self, MAX_UNBACKED_ELEMENTS};
use crate::model::source::EXPORT_AGAIN;

/// Elements that are known to lie inside their bytes.
pub struct Accessor<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    pub count: usize,
    format: Format,
}

#[derive(Clone, Copy)]
struct Format {
    component: ComponentType,
    /// Components in an element.
    width: usize,
    /// Integers stand for fractions of their largest value.
    normalized: bool,
}

impl<'a> Accessor<'a> {
    pub fn open(file: &'a File, index: usize) -> Result<Self> {
        let json = get(&file.document.accessors, index, "accessor")?;
        let open = || {
            let (format, count) = (Format::of(json)?, json.count.0 as usize);
            let mut accessor = match json.buffer_view {
                Some(view) => {
                    let offset = json.byte_offset.map_or(0, |offset| offset.0);
                    Self::in_view(file, view.value(), offset, count, format)?
                }
                None => {
                    limits::check(count, MAX_UNBACKED_ELEMENTS, "elements with no buffer view")?;
                    // A stride of 0 makes one element of zeros serve for all.
                    Self { bytes: vec![0; format.size()].into(), stride: 0, count, format }
                }
            };
            if let Some(sparse) = &json.sparse {
                accessor.overwrite(file, sparse)?;
            }
            anyhow::Ok(accessor)
        };
        open().with_context(|| format!("accessor {index}"))
    }

    /// The accessor `index`, with the numbers that `values` gives for elements of its width.
    pub fn decoded(
        file: &File,
        index: usize,
        is_integer: bool,
        values: impl FnOnce(usize) -> Vec<f32>,
    ) -> Result<Self> {
        let declared = Format::of(get(&file.document.accessors, index, "accessor")?)?;
        let mut values = values(declared.width);
        if is_integer {
            values.iter_mut().for_each(|value| *value = declared.normalize(*value));
        }
        let format = Format { component: ComponentType::F32, normalized: false, ..declared };
        let bytes = bytemuck::cast_slice(&values).to_vec().into();
        Ok(Self { bytes, stride: format.size(), count: values.len() / format.width, format })
    }

    fn in_view(
        file: &'a File,
        view: usize,
        offset: u64,
        count: usize,
        format: Format,
    ) -> Result<Self> {
        let bytes = file.view(view)?;
        let size = format.size();
        let declared = file.document.buffer_views[view].byte_stride.map(|stride| stride.0);
        let stride = declared.filter(|&stride| stride > 0).unwrap_or(size);
        ensure!(stride >= size, "its elements are wider than its view's stride; {EXPORT_AGAIN}");
        // The last element needs no padding after it.
        let end_of = |last: usize| last.saturating_mul(stride).saturating_add(size);
        let length = count.checked_sub(1).map_or(0, end_of);
        let bytes = bytes.get(offset as usize..).and_then(|rest| rest.get(..length));
        let bytes = bytes.with_context(|| {
            format!("its {count} elements run past the end of buffer view {view}; {EXPORT_AGAIN}")
        })?;
        Ok(Self { bytes: bytes.into(), stride, count, format })
    }

    /// Makes a packed copy, and replaces the elements that a sparse accessor lists.
    fn overwrite(&mut self, file: &File, sparse: &Sparse) -> Result<()> {
        let Sparse { indices, values, .. } = sparse;
        let (count, size) = (sparse.count.0 as usize, self.format.size());
        let component = known(indices.component_type, "componentType")?.0;
        let format = Format { component, width: 1, normalized: false };
        let open =
            |view: usize, offset, format| Accessor::in_view(file, view, offset, count, format);
        let indices =
            open(indices.buffer_view.value(), indices.byte_offset.0, format)?.indices()?;
        let values = open(values.buffer_view.value(), values.byte_offset.0, self.format)?;

        file.source.budget.spend(self.count, size)?;
        let mut bytes = Vec::with_capacity(self.count * size);
        (0..self.count).for_each(|index| bytes.extend_from_slice(self.element(index)));
        for (value, index) in indices.into_iter().enumerate() {
            let slot = bytes.chunks_exact_mut(size).nth(index as usize);
            slot.with_context(|| format!("sparse index {index} is out of range; {EXPORT_AGAIN}"))?
                .copy_from_slice(values.element(value));
        }
        (self.bytes, self.stride) = (bytes.into(), size);
        Ok(())
    }

    fn element(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.format.size()]
    }

    /// The elements as vectors of `f32`: all, or only those at `picks`, which are in range.
    /// Components that the file lacks are 1, as the alpha of an RGB colour is.
    pub fn vectors<T: Pod>(&self, picks: Option<&[u32]>) -> Vec<T> {
        let Format { component, width, .. } = self.format;
        let is_exact = component == ComponentType::F32 && width * 4 == size_of::<T>();
        if is_exact && self.stride == size_of::<T>() && picks.is_none() {
            return copy(&self.bytes);
        }
        let convert = |index: usize| {
            let element = self.element(index);
            if is_exact {
                return pod_read_unaligned(&element[..size_of::<T>()]);
            }
            let mut vector = T::zeroed();
            let mut components = element.chunks_exact(component.size());
            for slot in bytemuck::cast_slice_mut(std::slice::from_mut(&mut vector)) {
                *slot = components.next().map_or(1.0f32, |bytes| self.format.number(bytes));
            }
            vector
        };
        match picks {
            Some(picks) => picks.iter().map(|&index| convert(index as usize)).collect(),
            None => (0..self.count).map(convert).collect(),
        }
    }

    pub fn indices(&self) -> Result<Vec<u32>> {
        let elements = (0..self.count).map(|index| self.element(index));
        Ok(match (self.format.component, self.format.width) {
            (ComponentType::U32, 1) if self.stride == 4 => copy(&self.bytes),
            (ComponentType::U32, 1) => elements.map(pod_read_unaligned).collect(),
            (ComponentType::U16, 1) => {
                elements.map(|e| pod_read_unaligned::<u16>(e).into()).collect()
            }
            (ComponentType::U8, 1) => elements.map(|element| element[0].into()).collect(),
            _ => bail!("indices must be single unsigned integers; {EXPORT_AGAIN}"),
        })
    }

    /// Itself, if its elements have at least `width` components.
    pub fn at_least(self, width: usize) -> Result<Self> {
        let actual = self.format.width;
        ensure!(actual >= width, "it has {actual} components and needs {width}; {EXPORT_AGAIN}");
        Ok(self)
    }
}

/// The common case: block copies, wherever the bytes happen to start. Threads share a large one.
fn copy<T: Pod>(bytes: &[u8]) -> Vec<T> {
    const PIECE: usize = 1 << 20;
    let mut values = bytemuck::zeroed_vec(bytes.len() / size_of::<T>());
    let pieces = bytemuck::cast_slice_mut::<T, u8>(&mut values).par_chunks_mut(PIECE);
    pieces.zip(bytes.par_chunks(PIECE)).for_each(|(to, from)| to.copy_from_slice(from));
    values
}

impl Format {
    fn of(json: &gltf::json::Accessor) -> Result<Self> {
        Ok(Self {
            component: known(json.component_type, "componentType")?.0,
            width: known(json.type_, "type")?.multiplicity(),
            normalized: json.normalized,
        })
    }

    fn size(self) -> usize {
        self.component.size() * self.width
    }

    fn number(self, bytes: &[u8]) -> f32 {
        self.normalize(match self.component {
            ComponentType::I8 => pod_read_unaligned::<i8>(bytes).into(),
            ComponentType::U8 => pod_read_unaligned::<u8>(bytes).into(),
            ComponentType::I16 => pod_read_unaligned::<i16>(bytes).into(),
            ComponentType::U16 => pod_read_unaligned::<u16>(bytes).into(),
            ComponentType::U32 => pod_read_unaligned::<u32>(bytes) as f32,
            ComponentType::F32 => pod_read_unaligned(bytes),
        })
    }

    fn normalize(self, value: f32) -> f32 {
        match (self.component, self.normalized) {
            (ComponentType::I8, true) => (value / 127.0).max(-1.0),
            (ComponentType::U8, true) => value / 255.0,
            (ComponentType::I16, true) => (value / 32767.0).max(-1.0),
            (ComponentType::U16, true) => value / 65535.0,
            _ => value,
        }
    }
}
