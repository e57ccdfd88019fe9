//! The tables of a PLY file, in any encoding, as columns of `f64`.

use anyhow::{Context, Result, bail, ensure};

use super::header::{Element, Encoding, Header, Scalar};
use crate::model::source::{EXPORT_AGAIN, Source};
use crate::model::text::{self, quote};

pub struct Table<'a> {
    pub element: &'a Element,
    /// One for each property. Those that nobody wants stay empty.
    columns: Vec<Column>,
}

pub struct Column {
    pub scalar: Scalar,
    pub values: Vec<f64>,
    /// For lists, where each row ends in `values`.
    ends: Vec<u32>,
    wanted: bool,
}

impl Table<'_> {
    /// The column of single values that has one of `names`.
    pub fn scalars(&self, names: &[&str]) -> Option<&Column> {
        self.find(names, false)
    }

    /// The column of lists that has one of `names`.
    pub fn lists(&self, names: &[&str]) -> Option<&Column> {
        self.find(names, true)
    }

    fn find(&self, names: &[&str], list: bool) -> Option<&Column> {
        let mut columns = self.element.properties.iter().zip(&self.columns);
        let found = columns.find(|(property, column)| {
            column.wanted && property.length.is_some() == list && names.contains(&&*property.name)
        });
        found.map(|(_, column)| column)
    }
}

impl Column {
    pub fn list(&self, row: usize) -> &[f64] {
        let start = row.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.values[start as usize..self.ends[row] as usize]
    }
}

/// Reads every table, and keeps the properties named in `wanted`.
pub fn read<'a>(
    header: &'a Header,
    body: &[u8],
    wanted: &[&[&str]],
    source: &Source,
) -> Result<Vec<Table<'a>>> {
    if header.encoding != Encoding::Ascii {
        let big_endian = header.encoding == Encoding::BigEndian;
        return read_tables(header, &mut Binary { rest: body, big_endian }, wanted, source);
    }
    let text = text::decode(body);
    // Some files wrap their rows, or join them. Others have a line for each, with values that no header lists.
    let rows = header
        .elements
        .iter()
        .filter(|it| !it.properties.is_empty())
        .fold(0, |sum: usize, it| sum.saturating_add(it.count));
    let line_for_each_row = text::lines(&text).filter(|(_, line)| !line.is_empty()).count() == rows;
    let mut words = Words { rest: &text, line_for_each_row };
    read_tables(header, &mut words, wanted, source).with_context(|| {
        let lines = text::lines(&text[..text.len() - words.rest.len()]).count();
        format!("line {}", header.lines + 1 + lines)
    })
}

fn read_tables<'a>(
    header: &'a Header,
    values: &mut impl Values,
    wanted: &[&[&str]],
    source: &Source,
) -> Result<Vec<Table<'a>>> {
    let mut tables = Vec::new();
    for element in header.elements.iter().filter(|element| !element.properties.is_empty()) {
        let (name, count) = (quote(&element.name), element.count);
        // Every value takes at least a byte.
        ensure!(
            count.saturating_mul(element.properties.len()) <= values.rest().len(),
            "the header claims {count} rows of {name} but the file ends sooner; {EXPORT_AGAIN}"
        );
        let mut columns = Vec::new();
        for property in &element.properties {
            let wanted = wanted.iter().any(|names| names.contains(&&*property.name));
            let rows = if wanted { count } else { 0 };
            source.budget.spend(rows, size_of::<f64>())?;
            let (values, ends) = (Vec::with_capacity(rows), Vec::new());
            columns.push(Column { scalar: property.scalar, values, ends, wanted });
        }
        for row in 0..count {
            read_row(element, &mut columns, values, source)
                .with_context(|| format!("{name} {row} of {count}"))?;
            values.end_row(source);
        }
        tables.push(Table { element, columns });
    }
    if !values.rest().trim_ascii().is_empty() {
        source.warn("the file holds more than its header declares; the rest is left out".into());
    }
    Ok(tables)
}

fn read_row(
    element: &Element,
    columns: &mut [Column],
    values: &mut impl Values,
    source: &Source,
) -> Result<()> {
    for (property, column) in element.properties.iter().zip(columns) {
        let mut length = 1;
        if let Some(scalar) = property.length {
            let claimed = values.next(scalar)?;
            length = claimed as usize;
            ensure!(
                length as f64 == claimed && length <= values.rest().len(),
                "a list of {claimed} values does not fit the file; {EXPORT_AGAIN}"
            );
            if column.wanted {
                source.budget.spend(length, size_of::<f64>())?;
                column.ends.push((column.values.len() + length) as u32);
            }
        }
        for _ in 0..length {
            let value = values.next(property.scalar)?;
            if column.wanted {
                column.values.push(value);
            }
        }
    }
    Ok(())
}

/// What the encodings have in common.
trait Values {
    fn next(&mut self, scalar: Scalar) -> Result<f64>;
    fn end_row(&mut self, _: &Source) {}
    fn rest(&self) -> &[u8];
}

struct Words<'a> {
    rest: &'a str,
    line_for_each_row: bool,
}

impl Values for Words<'_> {
    /// The declared type is ignored, so that a `float` keeps all the digits it was written with.
    fn next(&mut self, _: Scalar) -> Result<f64> {
        let start = self.rest.trim_ascii_start();
        let word = text::first_word(start).0;
        self.rest = &start[word.len()..];
        ensure!(!word.is_empty(), "the file ends here; {EXPORT_AGAIN}");
        text::vertex_number(word)
    }

    fn end_row(&mut self, source: &Source) {
        if self.line_for_each_row {
            let end = memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest.len());
            let (extra, rest) = self.rest.split_at(end);
            if !extra.trim_ascii().is_empty() {
                source
                    .warn("rows have more values than the header lists; those are left out".into());
            }
            self.rest = rest;
        }
    }

    fn rest(&self) -> &[u8] {
        self.rest.as_bytes()
    }
}

struct Binary<'a> {
    rest: &'a [u8],
    big_endian: bool,
}

impl Binary<'_> {
    /// The next bytes, least significant first.
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some((&(mut bytes), rest)) = self.rest.split_first_chunk() else {
            bail!("the file ends here; {EXPORT_AGAIN}");
        };
        self.rest = rest;
        if self.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

impl Values for Binary<'_> {
    fn next(&mut self, scalar: Scalar) -> Result<f64> {
        Ok(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.take()?).into(),
            Scalar::U8 => u8::from_le_bytes(self.take()?).into(),
            Scalar::I16 => i16::from_le_bytes(self.take()?).into(),
            Scalar::U16 => u16::from_le_bytes(self.take()?).into(),
            Scalar::I32 => i32::from_le_bytes(self.take()?).into(),
            Scalar::U32 => u32::from_le_bytes(self.take()?).into(),
            Scalar::I64 => i64::from_le_bytes(self.take()?) as f64,
            Scalar::U64 => u64::from_le_bytes(self.take()?) as f64,
            Scalar::F32 => f32::from_le_bytes(self.take()?).into(),
            Scalar::F64 => f64::from_le_bytes(self.take()?),
        })
    }

    fn rest(&self) -> &[u8] {
        self.rest
    }
}
