//! The CSV reader: its settings, and its part in a step.

use std::path::PathBuf;
use std::sync::Arc;

use chunkwise_core::{ChunkContext, Error, Origin, Progress, Reader, Result, Schema, Type};
use chunkwise_row::Row;

use super::header::Header;
use super::records::{CsvPosition, Records};
use super::split::Splitter;
use super::typing::Typing;
use super::{DEFAULT_DELIMITER, check_delimiter};
use crate::input::{InputFile, Passes};

/// Reads a CSV file in UTF-8 as [`Row`]s. It guesses nothing.
///
/// ```no_run
/// # use chunkwise_core::Type;
/// # use chunkwise_files::CsvReader;
/// let reader = CsvReader::open("orders.csv")
///     .delimiter(b';')
///     .types([("id", Type::Integer), ("price", Type::Decimal)]);
/// ```
///
/// # The format
///
/// - An empty unquoted cell is NULL. `""` is empty text in a text column, and NULL in any other.
/// - A quote inside an unquoted cell is text.
/// - Lines end in LF, CR LF or CR, and the last one may have no end. A byte-order mark is dropped.
/// - Blank lines are passed over. In a file of one column that includes the rows which are NULL,
///   as [`CsvWriter`](crate::CsvWriter) writes those as blank lines.
///
/// # Bad records
///
/// A wrong number of cells, text after a closing quote and invalid UTF-8 are `data.parse` errors,
/// and a value that does not fit its column is `data.conversion`. Reading can go on behind them.
///
/// A record past the size limit is a `config` error, and so is a quote that is never closed,
/// since skipping either would drop the records behind it. Only on the file's last line is an
/// unclosed quote `data.parse`.
///
/// # Restarts
///
/// A restart hashes the committed part of the file without parsing it, and is refused if that has
/// changed. What stands behind it may change, and the file may move. A pipe can be read, but not
/// resumed.
pub struct CsvReader {
    path: PathBuf,
    source: Arc<str>,
    types: Vec<(String, Type)>,
    names: Option<Vec<String>>,
    delimiter: Option<u8>,
    max_record_bytes: usize,
    max_columns: usize,
    opened: Option<(Records, Typing)>,
}

impl CsvReader {
    /// A reader of the file at `path`, which it does not touch until its step starts.
    pub fn open(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self {
            source: path.to_string_lossy().into(),
            path,
            types: Vec::new(),
            names: None,
            delimiter: None,
            max_record_bytes: 16 << 20,
            max_columns: 10_000,
            opened: None,
        }
    }

    /// Gives columns their types. The rest are text.
    ///
    /// A key means the column of exactly that name, or else the only one that differs from it just
    /// in case, which then takes the key's spelling. A key that finds no column is an error.
    pub fn types(mut self, types: impl IntoIterator<Item = (impl Into<String>, Type)>) -> Self {
        self.types.extend(types.into_iter().map(|(name, ty)| (name.into(), ty)));
        self
    }

    /// Names the columns of a file that has no header. Otherwise the first record names them,
    /// without the spaces around each name.
    pub fn names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.names = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// The ASCII character between cells. Unless it is set it is a comma, and a header of one
    /// column that holds a `;`, a tab or a `|` is an error.
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// The size of the longest record, without its line end. 16 MiB unless it is set.
    pub fn max_record_bytes(mut self, bytes: usize) -> Self {
        self.max_record_bytes = bytes;
        self
    }

    /// The most columns that the file may have. 10,000 unless it is set.
    pub fn max_columns(mut self, columns: usize) -> Self {
        self.max_columns = columns;
        self
    }

    /// The columns that its rows will have.
    ///
    /// This reads just the header, or nothing if there are [`names`](Self::names). It refuses to
    /// read a pipe, whose header would then be gone.
    pub fn columns(&self) -> Result<Schema> {
        if let Some(names) = &self.names {
            self.checked_delimiter()?;
            return self.named_columns(names);
        }
        let mut records = self.records(Passes::Several)?;
        records.skip_byte_order_mark().map_err(|error| error.at(&self.source))?;
        self.header_columns(&mut records)
    }

    fn checked_delimiter(&self) -> Result<u8> {
        let delimiter = self.delimiter.unwrap_or(DEFAULT_DELIMITER);
        check_delimiter(delimiter).map(|()| delimiter)
    }

    fn records(&self, passes: Passes) -> Result<Records> {
        let splitter = Splitter::new(self.checked_delimiter()?, self.max_columns);
        Ok(Records::new(InputFile::open(&self.path, passes)?, splitter, self.max_record_bytes))
    }

    fn named_columns(&self, names: &[String]) -> Result<Schema> {
        Header::given(names, self.max_columns)?.schema(&self.types)
    }

    fn header_columns(&self, records: &mut Records) -> Result<Schema> {
        let schema = records.next().and_then(|record| {
            let header = Header::read(record, self.max_columns)?;
            if self.delimiter.is_none() {
                header.check_default_delimiter()?;
            }
            header.schema(&self.types)
        });
        schema.map_err(|error| at_record(error, &self.source, records))
    }
}

impl Reader for CsvReader {
    type Item = Row;
    type Position = CsvPosition;

    const VERIFIES_INPUT: bool = true;

    fn open(&mut self, from: Option<CsvPosition>, _: &mut ChunkContext<'_>) -> Result<()> {
        let mut records = self.records(from.map_or(Passes::One, |_| Passes::Several))?;
        let text_start = records.skip_byte_order_mark().map_err(|error| error.at(&self.source))?;
        let schema = match &self.names {
            Some(names) => self.named_columns(names),
            None => self.header_columns(&mut records),
        };
        // If the file has changed, that is the cause of whatever is wrong with its header.
        if let Some(position) = from {
            records.resume(position, text_start)?;
        }
        self.opened = Some((records, Typing::new(schema?)));
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let Some((records, typing)) = &mut self.opened else {
            return Err(Error::internal("a CSV reader was read before it was opened"));
        };
        let row = records.next().and_then(|found| found.map(|r| typing.row(&r)).transpose());
        row.map_err(|error| at_record(error, &self.source, records))
    }

    fn position(&self) -> CsvPosition {
        self.opened.as_ref().map(|(records, _)| records.position()).unwrap_or_default()
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn schema(&self) -> Option<Schema> {
        self.opened.as_ref().map(|(_, typing)| typing.schema().clone())
    }

    fn origin(&self) -> Option<Origin<'_>> {
        let (records, typing) = self.opened.as_ref()?;
        let raw = Some(records.raw()).filter(|raw| !raw.is_empty())?;
        let origin = Origin::new(&self.source, records.record_line(), raw);
        Some(origin.sized(raw.len() + typing.row_bytes()))
    }

    fn progress(&self) -> Option<Progress> {
        self.opened.as_ref()?.0.progress()
    }
}

fn at_record(error: Error, source: &str, records: &Records) -> Error {
    error.at(format_args!("{source}:{}", records.record_line()))
}
