//! The CSV writer.

use std::path::PathBuf;

use chunkwise_core::{Result, Schema, Scope, Type, Value};

use super::CsvFormat;
use crate::output::Layout;
use crate::writer::{FileWriter, Format};
use crate::{Encoding, Spelling};

/// Writes a CSV file.
///
/// ```no_run
/// # use chunkwise_files::CsvWriter;
/// let writer = CsvWriter::create("report.csv").delimiter(b';').overwrite(true);
/// ```
///
/// By default, the file is in UTF-8 and has a header, even if it has no rows. Lines end in LF, and only the cells that need
/// quotes have them. NULL is an empty cell, and empty text is `""`. So a row whose only column is
/// NULL is a blank line, which [`CsvReader`](crate::CsvReader) reads only with
/// [`keep_blank_lines`](crate::CsvReader::keep_blank_lines).
pub type CsvWriter = FileWriter<CsvFormat>;

impl CsvWriter {
    /// A writer of the file at `path`, which it does not touch until its step starts.
    pub fn create(path: impl Into<PathBuf>) -> Self {
        Self::of(CsvFormat::default(), path.into())
    }

    /// The ASCII character between cells. A comma unless it is set.
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        self.format.style.dialect.delimiter = delimiter;
        self
    }

    /// UTF-8 unless it is set. A character that it lacks is a `data.conversion` error.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.format.style.dialect.encoding = encoding;
        self
    }

    /// Whether it starts with a byte-order mark. Unless this is set, only UTF-16 and [`excel`](Self::excel) do.
    pub fn byte_order_mark(mut self, has_mark: bool) -> Self {
        self.format.style.byte_order_mark = Some(has_mark);
        self
    }

    /// The ASCII character around cells, which is `"` unless it is set. With `None`, a value that holds the
    /// delimiter or a line end is a `data.conversion` error, and empty text looks like NULL.
    pub fn quote(mut self, quote: Option<u8>) -> Self {
        self.format.style.dialect.quote = quote;
        self
    }

    /// Whether every cell but a NULL has quotes.
    pub fn quote_all(mut self, all: bool) -> Self {
        self.format.style.quote_all = all;
        self
    }

    /// Whether lines end in CR LF, or in LF.
    pub fn crlf(mut self, crlf: bool) -> Self {
        self.format.style.crlf = Some(crlf);
        self
    }

    /// Whether it has a line with the columns' names.
    pub fn column_names(mut self, has_names: bool) -> Self {
        self.format.style.omits_names = !has_names;
        self
    }

    /// Writes for a spreadsheet: with a byte-order mark and CR LF, and with `'` before each cell that could
    /// run as a formula. Negative numbers stay as they are.
    pub fn excel(mut self, excel: bool) -> Self {
        self.format.style.excel = excel;
        self
    }

    /// How the file spells numbers, instants and NULL.
    pub fn spelling(mut self, spelling: Spelling) -> Self {
        self.format.columns.spelling = spelling;
        self
    }

    /// Gives a column, which must be of `ty`, a spelling of its own.
    pub fn column(mut self, name: impl Into<String>, ty: Type, spelling: Spelling) -> Self {
        self.format.columns.types.push((name.into(), ty, spelling));
        self
    }
}

impl Format for CsvFormat {
    type State = ();

    fn open(&mut self, schema: &Schema, _: &Scope) -> Result<Layout> {
        self.prepare(schema)?;
        Ok(Layout::new([self.mark()?, self.names_line()?].concat(), self.settings().as_bytes()))
    }

    fn is_stateless(&self) -> bool {
        true
    }

    fn record(&mut self, (): &mut (), values: &[Value], out: &mut Vec<u8>) -> Result<()> {
        self.push_line(values, out)
    }
}
