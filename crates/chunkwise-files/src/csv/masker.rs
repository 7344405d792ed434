//! Hides columns in a record's raw text, also where the record is broken.

use chunkwise_core::{Error, MASK, Masker, Result, Schema};

use super::split::{Cell, Splitter};
use super::{QUOTE, is_line_end};

/// A record with more cells too many is hidden as a whole, so that splitting it takes little memory.
const MAX_EXTRA_CELLS: usize = 1000;

pub(super) struct CsvMasker {
    delimiter: u8,
    columns: usize,
    /// The masked columns' indexes, in order.
    masked: Vec<usize>,
    /// [`MASK`] as a cell.
    mask: Vec<u8>,
}

impl CsvMasker {
    pub fn new(schema: &Schema, names: &[String], delimiter: u8) -> Result<Self> {
        let index_of = |name: &String| {
            schema.index_of(name).ok_or_else(|| {
                Error::config(format!("the input has no column `{name}` to mask"))
                    .with_hint("spell it exactly as the input's column is spelt")
            })
        };
        let mut masked = names.iter().map(index_of).collect::<Result<Vec<_>>>()?;
        masked.sort_unstable();
        let mask = match MASK.as_bytes().contains(&delimiter) {
            true => format!("\"{MASK}\"").into(),
            false => MASK.into(),
        };
        Ok(Self { delimiter, columns: schema.columns().len(), masked, mask })
    }

    /// The record's cells, unless its quotes leave it open where they begin and end.
    fn cells(&self, raw: &[u8]) -> Option<Vec<Cell>> {
        let mut splitter = Splitter::new(self.delimiter, self.columns + MAX_EXTRA_CELLS);
        if splitter.split(raw).is_some() || splitter.in_quotes() || splitter.stray_text.is_some() {
            return None;
        }
        splitter.finish();
        // With a wrong count, these are the signs of a quoted cell that was cut in two or ran on.
        let has_loose_quote = |cell: &Cell| !cell.is_quoted() && raw[cell.span()].contains(&QUOTE);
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
            && memchr::memchr_iter(self.delimiter, text).count() + 1 >= self.columns
    }
}

impl Masker for CsvMasker {
    fn conceal(&self, raw: &[u8]) -> (Vec<u8>, Vec<String>) {
        let Some(cells) = self.cells(raw) else {
            return (self.mask.clone(), vec![String::from_utf8_lossy(raw).into()]);
        };
        let (mut concealed, mut values) = (Vec::with_capacity(raw.len()), Vec::new());
        for (index, cell) in cells.iter().enumerate() {
            if index > 0 {
                concealed.push(self.delimiter);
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
