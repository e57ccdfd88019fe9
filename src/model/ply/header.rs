//! The text at the start of a PLY file, which declares the tables that follow.

use anyhow::{Context, Result, bail, ensure};

use crate::model::source::EXPORT_AGAIN;
use crate::model::text::{self, quote};

#[derive(Default)]
pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// From `comment TextureFile` lines.
    pub textures: Vec<String>,
    /// How many lines it has, so that errors in a text body can give their own.
    pub lines: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Encoding {
    #[default]
    Ascii,
    LittleEndian,
    BigEndian,
}

/// A table: `count` rows, with one value or list for each property.
pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub struct Property {
    pub name: String,
    pub scalar: Scalar,
    /// For a list, the type of the length that comes first.
    pub length: Option<Scalar>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "int64" => Self::I64,
            "uint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => bail!("{} is not a type; use one such as uchar, int or float", quote(name)),
        })
    }
}

impl Header {
    /// The header, and the bytes after it.
    pub fn split(bytes: &[u8]) -> Result<(Self, &[u8])> {
        const END: &[u8] = b"end_header";
        let magic = bytes.trim_ascii_start().get(..3).unwrap_or_default();
        ensure!(
            magic.eq_ignore_ascii_case(b"ply"),
            "it does not start with \"ply\"; {EXPORT_AGAIN}"
        );
        // A comment may hold the word too, so it must start its line.
        let starts_line = |&at: &usize| {
            matches!(bytes[..at].iter().rfind(|b| !b" \t".contains(b)), Some(b'\n' | b'\r'))
        };
        let end = memchr::memmem::find_iter(bytes, END)
            .find(starts_line)
            .with_context(|| format!("the file ends before \"end_header\"; {EXPORT_AGAIN}"))?;

        let mut header = Self::default();
        for (number, line) in text::lines(&text::decode(&bytes[..end])) {
            header.read_line(line).with_context(|| format!("line {number}"))?;
            header.lines = number;
        }
        // Binary data may start with bytes that look like spaces, so skip just one line ending.
        let mut body = &bytes[end + END.len()..];
        while let [b' ' | b'\t', rest @ ..] = body {
            body = rest;
        }
        let body = body.strip_prefix(b"\r\n").or(body.get(1..)).unwrap_or_default();
        Ok((header, body))
    }

    fn read_line(&mut self, line: &str) -> Result<()> {
        let lower = line.to_ascii_lowercase();
        let words: Vec<_> = lower.split_ascii_whitespace().collect();
        match words[..] {
            ["format", "ascii", ..] => self.encoding = Encoding::Ascii,
            ["format", "binary_little_endian", ..] => self.encoding = Encoding::LittleEndian,
            ["format", "binary_big_endian", ..] => self.encoding = Encoding::BigEndian,
            ["element", name, count] => {
                let count = count.parse().ok().with_context(|| {
                    format!("{} is not a number of rows; {EXPORT_AGAIN}", quote(count))
                })?;
                self.elements.push(Element { name: name.into(), count, properties: Vec::new() });
            }
            ["property", "list", length, scalar, name, ..] => {
                self.add_property(name, scalar, Some(Scalar::named(length)?))?;
            }
            ["property", scalar, name, ..] => self.add_property(name, scalar, None)?,
            ["comment", "texturefile", _, ..] => {
                self.textures.push(text::first_word(text::first_word(line).1).1.into());
            }
            ["format" | "element" | "property", ..] => {
                bail!("{} is not a valid declaration; {EXPORT_AGAIN}", quote(line));
            }
            // Comments, which some exporters do not mark as such.
            _ => {}
        }
        Ok(())
    }

    fn add_property(&mut self, name: &str, scalar: &str, length: Option<Scalar>) -> Result<()> {
        let element = self.elements.last_mut();
        let element = element.context("a property comes before any element; move it below one")?;
        element.properties.push(Property {
            name: name.into(),
            scalar: Scalar::named(scalar)?,
            length,
        });
        Ok(())
    }
}
