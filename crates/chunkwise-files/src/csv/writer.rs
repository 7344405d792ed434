//! The CSV writer.

use std::path::PathBuf;

use chunkwise_core::protocol::Participant;
use chunkwise_core::{ChunkContext, Error, Result, Schema, Value, Writer};
use chunkwise_row::Row;

use super::{CsvFormat, DEFAULT_DELIMITER, check_delimiter};
use crate::output::{Layout, OutputFile};

/// Text goes to the file in pieces of about this size, so that no chunk is held twice.
const FLUSH_BYTES: usize = 256 << 10;

/// Writes [`Row`]s to a CSV file in UTF-8, each exactly once.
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
///
/// Until its step completes, the file is called `NAME.part`. A restart goes on with the file that
/// the step began, even if the path is now another, and is refused if the columns' names or the
/// delimiter have changed.
///
/// A replay of rejects writes `out.replay-1.csv` in the place of `out.csv`. The number counts the
/// instance's replays, and passes over names that are taken: a replay overwrites nothing.
pub struct CsvWriter {
    output: OutputFile,
    delimiter: u8,
    columns: usize,
    text: Vec<u8>,
}

impl CsvWriter {
    /// A writer of the file at `path`, which it does not touch until its step starts.
    pub fn create(path: impl Into<PathBuf>) -> Self {
        let output = OutputFile::new(path.into());
        Self { output, delimiter: DEFAULT_DELIMITER, columns: 0, text: Vec::new() }
    }

    /// The ASCII character between cells. A comma unless it is set.
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        self.delimiter = delimiter;
        self
    }

    /// Whether to replace a file of that name, or a part file that nobody is writing. Unless this
    /// is set, either is an error. The old file stays until the new one is complete.
    pub fn overwrite(mut self, overwrite: bool) -> Self {
        self.output.set_overwrite(overwrite);
        self
    }

    fn push_record(&mut self, values: &[Value]) {
        CsvFormat { delimiter: self.delimiter }.push_record(values, &mut self.text);
        self.text.push(b'\n');
    }
}

impl Writer<Row> for CsvWriter {
    fn open(&mut self, schema: Option<&Schema>, cx: &mut ChunkContext<'_>) -> Result<()> {
        check_delimiter(self.delimiter)?;
        let columns = schema.map(Schema::columns).unwrap_or_default();
        if columns.is_empty() {
            return Err(Error::config("a CSV writer needs the names of its rows' columns")
                .with_hint("make the reader, or the last processor, state its schema"));
        }
        self.columns = columns.len();
        let names: Vec<_> = columns.iter().map(|column| Value::from(&*column.name)).collect();
        self.text.clear();
        self.push_record(&names);
        // The header of a single column does not show the delimiter.
        self.output.prepare(Layout::new(self.text.clone(), &[self.delimiter]), cx)
    }

    fn write(&mut self, rows: &[Row], _: &mut ChunkContext<'_>) -> Result<()> {
        self.text.clear();
        for (index, Row(values)) in rows.iter().enumerate() {
            if values.len() != self.columns {
                let message =
                    format!("a row has {} values for {} columns", values.len(), self.columns);
                return Err(Error::internal(message).for_item(index));
            }
            self.push_record(values);
            if self.text.len() >= FLUSH_BYTES {
                self.output.append(&self.text)?;
                self.text.clear();
            }
        }
        self.output.append(&self.text)
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        vec![Participant::Rewindable(&mut self.output)]
    }
}
