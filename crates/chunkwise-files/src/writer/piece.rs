//! What a partition writes for its manager to join: a line that says what follows, and then its records.
//!
//! Where a record's bytes depend on those before it, as with counters, totals or a split, the piece holds rows.
//! They have been through the format once, so that one which cannot be written is refused in its own chunk.

use std::io::{self, BufRead, Read};

use chunkwise_core::{ChunkContext, Column, Error, Result, Schema, Type, Value};
use chunkwise_row::Row;
use serde::{Deserialize, Serialize};

use super::{FLUSH_BYTES, FileWriter, Format, split};
use crate::output::Layout;

const NULL: u8 = u8::MAX;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Heading {
    columns: Vec<(String, String)>,
    /// The fingerprint of the output's own layout.
    pub layout: u32,
    /// Whether the records are the output's own bytes, or rows.
    pub has_bytes: bool,
}

impl Heading {
    pub fn new(schema: &Schema, layout: u32, has_bytes: bool) -> Self {
        let columns =
            schema.columns().iter().map(|column| (column.name.clone(), column.ty.to_string()));
        Self { columns: columns.collect(), layout, has_bytes }
    }

    /// That of a piece which begins with this.
    pub fn layout(&self) -> Result<Layout> {
        Ok(Layout::new(format!("{}\n", json(self)?).into(), &[]))
    }

    pub fn read(piece: &mut impl BufRead) -> Result<Self> {
        let mut line = String::new();
        piece.read_line(&mut line)?;
        serde_json::from_str(&line).map_err(damaged)
    }

    pub fn schema(&self) -> Result<Schema> {
        let columns = self.columns.iter().map(|(name, ty)| Ok(Column::new(name, ty.parse()?)));
        Schema::new(columns.collect::<Result<Vec<_>>>()?)
    }
}

fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::internal(error.to_string()))
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::config(format!("a partition's piece of the output cannot be read: {cause}"))
}

/// Each value is its type, and unless it is NULL the length of its text, and that.
fn push_row(values: &[Value], out: &mut Vec<u8>) -> Result<()> {
    for value in values {
        out.push(value.ty().map_or(NULL, |ty| ty as u8));
        if !value.is_null() {
            let start = out.len() + size_of::<u32>();
            out.resize(start, 0);
            value.write_text(out);
            let length = u32::try_from(out.len() - start)
                .map_err(|_| Error::conversion("a value has more than 4 GiB"))?;
            out[start - size_of::<u32>()..start].copy_from_slice(&length.to_le_bytes());
        }
    }
    Ok(())
}

/// The next rows of `piece`, or none at its end.
pub(super) fn next_rows(piece: &mut impl BufRead, columns: usize) -> Result<Vec<Row>> {
    let (mut rows, mut bytes, mut text) = (Vec::new(), 0, Vec::new());
    while bytes < FLUSH_BYTES && !piece.fill_buf()?.is_empty() {
        let value = |_| {
            let [tag] = next_bytes(piece)?;
            bytes += size_of::<Value>();
            let Some(&ty) = Type::ALL.iter().find(|ty| **ty as u8 == tag) else {
                return Ok(Value::Null);
            };
            text.resize(u32::from_le_bytes(next_bytes(piece)?) as usize, 0);
            piece.read_exact(&mut text)?;
            bytes += text.len();
            match (ty, str::from_utf8(&text).map_err(damaged)?) {
                (Type::Json, json) => Ok(Value::Json(json.into())),
                (ty, text) => Value::parse(text, ty),
            }
        };
        rows.push((0..columns).map(value).collect::<Result<_>>()?);
    }
    Ok(rows)
}

fn next_bytes<const N: usize>(piece: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    piece.read_exact(&mut bytes).map(|()| bytes)
}

impl<F: Format> FileWriter<F> {
    pub(super) fn joins_bytes(&self) -> bool {
        self.format.is_stateless() && !self.outputs.book.split.is_on()
    }

    /// The step context tells the manager how much of the piece is committed.
    pub(super) fn add_to_piece(&mut self, rows: &[Row], cx: &mut ChunkContext<'_>) -> Result<()> {
        if self.joins_bytes() { self.append_directly(rows) } else { self.append_rows(rows) }?;
        if let Some((partition, key)) = &self.piece {
            cx.step_context_mut().put(key, json(&self.outputs.file.as_piece(*partition)?)?);
        }
        Ok(())
    }

    fn append_rows(&mut self, rows: &[Row]) -> Result<()> {
        let state = &mut self.outputs.book.shards.entry(String::new()).or_default().state;
        let (mut out, mut trial) = (Vec::new(), Vec::new());
        for (index, Row(values)) in rows.iter().enumerate() {
            trial.clear();
            (self
                .split_column
                .iter()
                .try_for_each(|column| split::label(&values[*column]).map(drop)))
            .and_then(|()| self.format.record(state, values, &mut trial))
            .and_then(|()| push_row(values, &mut out))
            .map_err(|error| error.for_item(index))?;
            if out.len() >= FLUSH_BYTES {
                self.outputs.file.append(&out)?;
                out.clear();
            }
        }
        self.outputs.file.append(&out)
    }
}
