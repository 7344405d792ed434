//! Hides columns in a record's raw text, also where the record is broken.

use chunkwise_core::{Error, MASK, Masker, Result, Schema};

use super::lines::Units;
use super::split::{Cell, Splitter};
use super::{Dialect, is_line_end};
use crate::Encoding;

/// A record with more cells too many is hidden as a whole, so that splitting it takes little memory.
const MAX_EXTRA_CELLS: usize = 1000;

pub(crate) struct CsvMasker {
    dialect: Dialect,
    columns: usize,
    /// The masked columns' indexes, in order.
    masked: Vec<usize>,
    /// [`MASK`] as a cell.
    mask: Vec<u8>,
}

impl CsvMasker {
    pub fn new(schema: &Schema, names: &[String], dialect: Dialect) -> Result<Self> {
        let index_of = |name: &String| {
            schema.index_of(name).ok_or_else(|| {
                Error::config(format!("the input has no column `{name}` to mask"))
                    .with_hint("spell it exactly as the input's column is spelt")
            })
        };
        let mut masked = names.iter().map(index_of).collect::<Result<Vec<_>>>()?;
        masked.sort_unstable();
        let quote = dialect.quote.filter(|_| MASK.as_bytes().contains(&dialect.delimiter));
        let mask = quote.into_iter().chain(MASK.bytes()).chain(quote).collect();
        Ok(Self { dialect, columns: schema.columns().len(), masked, mask })
    }

    /// The record's cells, unless its quotes leave it open where they begin and end.
    fn cells(&self, raw: &[u8]) -> Option<Vec<Cell>> {
        let mut splitter = Splitter::new(self.dialect, self.columns + MAX_EXTRA_CELLS);
        if splitter.split(raw).is_some() || splitter.in_quotes() || splitter.stray_text.is_some() {
            return None;
        }
        splitter.finish();
        // With a wrong count, these are the signs of a quoted cell that was cut in two or ran on.
        let has_loose_quote = |cell: &Cell| {
            !cell.is_quoted()
                && self.dialect.quote.is_some_and(|quote| raw[cell.span()].contains(&quote))
        };
        let is_doubtful = splitter.cell_count != self.columns
            && (splitter.line_breaks > 0 || splitter.cells.iter().any(has_loose_quote));
        (!is_doubtful && splitter.cell_count == splitter.cells.len()).then_some(splitter.cells)
    }

    /// Each cell too many may have pushed a value to the right, and each one too few to the left.
    fn may_be_masked(&self, cell: usize, cell_count: usize) -> bool {
        let first = cell.saturating_sub(cell_count.saturating_sub(self.columns));
        let last = cell + self.columns.saturating_sub(cell_count);
        let next = self.masked.partition_point(|column| *column < first);
        self.masked.get(next).is_some_and(|column| *column <= last)
    }

    /// A quote that only a later record closes takes the cells between them into its own.
    fn may_hold_other_cells(&self, text: &[u8]) -> bool {
        text.iter().any(|byte| is_line_end(*byte))
            && memchr::memchr_iter(self.dialect.delimiter, text).count() + 1 >= self.columns
    }

    fn conceal_utf8(&self, raw: &[u8]) -> (Vec<u8>, Vec<String>) {
        let Some(cells) = self.cells(raw) else {
            return (self.mask.clone(), vec![String::from_utf8_lossy(raw).into()]);
        };
        let (mut concealed, mut values) = (Vec::with_capacity(raw.len()), Vec::new());
        for (index, cell) in cells.iter().enumerate() {
            if index > 0 {
                concealed.push(self.dialect.delimiter);
            }
            let text = &raw[cell.span()];
            // A mask in any column counts, since mending a record moves the ones that it had.
            let is_hidden = self.may_be_masked(index, cells.len())
                || self.may_hold_other_cells(text)
                || text.trim_ascii() == self.mask;
            if is_hidden && !text.is_empty() {
                concealed.extend_from_slice(&self.mask);
                values.push(cell.lossy_text(raw));
            } else {
                concealed.extend_from_slice(text);
            }
        }
        (concealed, values)
    }
}

impl Masker for CsvMasker {
    fn conceal(&self, raw: &[u8]) -> (Vec<u8>, Vec<String>) {
        let encoding = self.dialect.encoding;
        if encoding == Encoding::UTF_8 {
            return self.conceal_utf8(raw);
        }
        let encoded = |text: &[u8]| {
            let mut bytes = Vec::new();
            encoding.encode(&String::from_utf8_lossy(text), &mut bytes).map(|()| bytes).ok()
        };
        let text = Units::of(encoding).with_usual_ends(encoding.lossy(raw));
        let (concealed, values) = self.conceal_utf8(text.as_bytes());
        // A bad byte may have swallowed a delimiter.
        let concealed = encoded(&concealed).filter(|_| encoding.decode(raw).is_ok());
        (concealed.or_else(|| encoded(&self.mask)).unwrap_or_default(), values)
    }
}
