//! A CSV file that is being read: its header, and which of its records become rows.

use std::sync::Arc;

use chunkwise_core::{Error, Result, Schema};
use chunkwise_row::Row;

use super::blank_lines::BlankLines;
use super::header::{Columns, Header, check_width};
use super::lines::Units;
use super::preamble::probably_utf16;
use super::records::{Record, Records};
use super::typing::Typing;
use super::{Framing, likely_cause};
use crate::Spelling;

/// A last record is followed by no more than some line ends.
const LAST_RECORD_BYTES: usize = 16;

pub(super) struct Opened {
    pub records: Records,
    pub typing: Typing,
    pub blank_lines: BlankLines,
    /// Until the job says, they are kept with one warning.
    pub skip_empty_rows: Option<bool>,
    /// Whether the next record is the first, in a job that says nothing about trimming.
    pub may_be_spaced: bool,
    pub source: Arc<str>,
    pub heading: Vec<u8>,
}

impl Opened {
    pub fn next_row(&mut self) -> Result<Option<Row>> {
        self.typing.remains = None;
        while let Some(record) = self.records.next()? {
            let is_blank = record.is_blank(self.typing.schema().columns().len());
            let row = match is_blank {
                false if record.is_empty_row() && self.skip_empty_rows == Some(true) => None,
                false => Some(self.typing.row(&record)),
                true => self.blank_lines.keep.then(|| Ok(self.typing.nulls())),
            };
            if record.is_empty_row() && self.skip_empty_rows.is_none() {
                self.skip_empty_rows = Some(false);
                tracing::warn!(
                    "{}:{}: an empty row, with only delimiters, is read as a row of NULLs: \
                     set `skip-empty-rows` to true to pass such rows over, or to false",
                    self.source,
                    record.line
                );
            }
            if std::mem::take(&mut self.may_be_spaced) && is_spaced(&record) {
                tracing::warn!(
                    "{}:{}: the space after each delimiter is read as text: set `trim` to true to drop it, or to false",
                    self.source,
                    record.line
                );
            }
            if record.lines.input.pending().len() <= LAST_RECORD_BYTES && matches!(row, Some(Ok(_)))
            {
                warn_of_total(&record, &self.source);
            }
            self.blank_lines.note(record.line, is_blank);
            if row.is_some() {
                return row.transpose();
            }
        }
        Ok(None)
    }
}

fn is_spaced(Record { cells, text, .. }: &Record<'_>) -> bool {
    cells.len() > 1 && cells[1..].iter().all(|cell| text[cell.span()].starts_with(' '))
}

/// Under a column of text, a total row fits as well as any other.
#[cold]
fn warn_of_total(record: &Record<'_>, source: &str) {
    if likely_cause::is_total(record)
        && record.lines.glance().trim().is_empty()
        && let Some(hint) = likely_cause::of_footer(record)
    {
        tracing::warn!("{source}:{}: the last line is read as a record: {hint}", record.line);
    }
}

/// The columns that the next record names.
pub(super) fn header_columns(
    records: &mut Records,
    framing: &Framing,
    columns: &Columns,
) -> Result<(Schema, Vec<Spelling>)> {
    let header = read_header(records, framing, columns);
    let is_narrow = Units::of(records.dialect().encoding) == Units::Ascii;
    match records.raw().filter(|header| is_narrow && header.contains(&0)) {
        Some(header) => Err(probably_utf16(header)),
        None => header?.columns(columns),
    }
}

fn read_header(records: &mut Records, framing: &Framing, columns: &Columns) -> Result<Header> {
    let (has_delimiter, delimiter) =
        (records.has_delimiter(), char::from(records.dialect().delimiter));
    let quote = records.dialect().quote;
    while let Some(record) = records.next()? {
        if record.is_blank(usize::MAX) || record.is_empty_row() {
            continue;
        }
        check_width(record.cell_count, framing.max_columns)?;
        let scratch = &mut String::new();
        let cells = record.cells.iter().map(|cell| cell.text(record.text, scratch).into());
        let header = Header::found(cells.collect(), record.line, record.lines.glance());
        if !has_delimiter {
            header.check_delimiter(&[';', '\t', '|'], "set `delimiter = \",\"`")?;
            if let Some(hint) =
                likely_cause::rival_of_comma(record.text, &record.lines.glance(), quote)
            {
                return Err(Error::config("the first lines fit another delimiter than the comma")
                    .with_hint(format!("{hint}; if it is the comma, set `delimiter = \",\"`")));
            }
        } else if delimiter != ','
            && columns.types.is_empty()
            && !record.cells.iter().any(|cell| cell.is_quoted())
        {
            header.check_delimiter(&[',', ';', '\t', '|'], "quote its name")?;
        }
        return Ok(header);
    }
    Err(match framing.skip_lines.max(framing.skip_footer) {
        0 => Error::config("the file is empty: it has not even a header")
            .with_hint("check that it is complete; for a file with no header, set `names`"),
        _ => Error::config("`skip-lines` and `skip-footer` leave not even a header")
            .with_hint("check those, and that the file is complete"),
    })
}
