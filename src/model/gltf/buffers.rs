//! The bytes behind a glTF file: in its GLB chunk, in data URIs or in other files.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD_INDIFFERENT;
use rayon::prelude::*;

use super::document::{Document, get};
use super::meshopt::Compressed;
use crate::model::source::{self, EXPORT_AGAIN, Source};
use crate::model::text::quote;

/// Every buffer of a file, read as it is stored.
pub struct Buffers<'a> {
    chunk: Option<&'a [u8]>,
    /// `None` where a buffer has no URI.
    named: Vec<Option<Arc<Vec<u8>>>>,
    /// By buffer view, the bytes of those that were compressed.
    decompressed: Vec<Option<Vec<u8>>>,
}

impl<'a> Buffers<'a> {
    pub fn read(document: &Document, chunk: Option<&'a [u8]>, source: &Source) -> Result<Self> {
        let mut named = Vec::new();
        for (index, buffer) in document.buffers.iter().enumerate() {
            // This is a second copy of the data, for readers that cannot decompress the first.
            let mut extensions = buffer.extensions.iter().flat_map(|all| all.others.values());
            let is_fallback = extensions.any(|extension| extension["fallback"] == true);
            let uri = buffer.uri.as_deref().filter(|_| !is_fallback);
            let read = |uri| {
                read_uri(uri, source).with_context(|| format!("buffer {index} at {}", label(uri)))
            };
            named.push(uri.map(read).transpose()?);
        }
        let stored = Self { chunk, named, decompressed: Vec::new() };

        let place = |index: usize| format!("buffer view {index}");
        let mut compressed = Vec::new();
        for (index, view) in document.buffer_views.iter().enumerate() {
            compressed.push(Compressed::of(view, source).with_context(|| place(index))?);
        }
        if compressed.iter().all(Option::is_none) {
            return Ok(stored);
        }
        let decompress = |view: &Compressed| {
            view.decode(stored.range(view.buffer, view.byte_offset, view.byte_length)?)
        };
        let decompressed = compressed.par_iter().enumerate().map(|(index, view)| {
            view.as_ref().map(decompress).transpose().with_context(|| place(index))
        });
        Ok(Self { decompressed: decompressed.collect::<Result<_>>()?, ..stored })
    }

    pub fn view(&self, document: &Document, index: usize) -> Result<&[u8]> {
        let view = get(&document.buffer_views, index, "buffer view")?;
        if let Some(Some(bytes)) = self.decompressed.get(index) {
            return Ok(bytes);
        }
        let offset = view.byte_offset.map_or(0, |offset| offset.0 as usize);
        self.range(view.buffer.value(), offset, view.byte_length.0 as usize)
            .with_context(|| format!("buffer view {index}"))
    }

    fn range(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let bytes = match (get(&self.named, buffer, "buffer")?, self.chunk) {
            (Some(bytes), _) => bytes,
            (None, Some(chunk)) if buffer == 0 => chunk,
            _ => bail!("buffer {buffer} has no data; {EXPORT_AGAIN}"),
        };
        bytes.get(offset..offset.saturating_add(length)).with_context(|| {
            format!(
                "{length} bytes from {offset} run past the end of buffer {buffer}, \
                 which has {}; {EXPORT_AGAIN}",
                bytes.len()
            )
        })
    }
}

/// A URI as a message shows it.
pub fn label(uri: &str) -> String {
    if uri.starts_with("data:") { "a data URI".into() } else { quote(uri) }
}

pub fn read_uri(uri: &str, source: &Source) -> Result<Arc<Vec<u8>>> {
    let Some(data) = uri.strip_prefix("data:") else {
        return source.read(&locate(uri, source)?);
    };
    let (kind, data) = data.split_once(',').context("it has no comma before its data")?;
    let data = urlencoding::decode_binary(data.as_bytes());
    let base64 = kind.ends_with(";base64");
    Ok(Arc::new(if base64 { STANDARD_NO_PAD_INDIFFERENT.decode(data)? } else { data.into_owned() }))
}

/// Names should be escaped, but some exporters write "100%25.png" and mean just that.
pub fn locate(uri: &str, source: &Source) -> Result<PathBuf> {
    let unescaped = urlencoding::decode(uri).unwrap_or(Cow::Borrowed(uri));
    let path = source::locate(source.folder(), &unescaped)?;
    if path.exists() { Ok(path) } else { source::locate(source.folder(), uri) }
}
