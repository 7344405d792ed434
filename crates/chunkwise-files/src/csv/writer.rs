//! The CSV writer.

use std::path::PathBuf;

use chunkwise_core::{Result, Schema, Scope, Value};

use super::{CsvFormat, check_delimiter};
use crate::output::Layout;
use crate::writer::{FileWriter, Format};

/// Writes a CSV file in UTF-8.
///
/// ```no_run
/// # use chunkwise_files::CsvWriter;
/// let writer = CsvWriter::create("report.csv").delimiter(b';').overwrite(true);
/// ```
///
/// The file has a header, even if it has no rows. Lines end in LF, and only the cells that need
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
        self.format.delimiter = delimiter;
        self
    }
}

impl Format for CsvFormat {
    type State = ();

    fn open(&mut self, schema: &Schema, _: &Scope) -> Result<Layout> {
        check_delimiter(self.delimiter)?;
        let names: Vec<_> =
            schema.columns().iter().map(|column| Value::from(&*column.name)).collect();
        let mut header = Vec::new();
        self.record(&mut (), &names, &mut header)?;
        // The header of a single column does not show the delimiter.
        Ok(Layout::new(header, &[self.delimiter]))
    }

    fn record(&mut self, (): &mut (), values: &[Value], out: &mut Vec<u8>) -> Result<()> {
        self.push_record(values, out);
        out.push(b'\n');
        Ok(())
    }
}
