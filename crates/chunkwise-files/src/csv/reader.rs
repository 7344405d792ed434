//! The CSV reader: its settings, and its part in a step.

use std::path::Path;
use std::sync::Arc;

use chunkwise_core::{ChunkContext, Error, Masker, Origin, Progress, Reader, Result, Schema, Type};
use chunkwise_row::Row;

use super::blank_lines::BlankLines;
use super::header::Header;
use super::masker::CsvMasker;
use super::records::{CsvPosition, Records, probably_utf16};
use super::split::Splitter;
use super::typing::Typing;
use super::{DEFAULT_DELIMITER, check_delimiter};
use crate::input::{Input, InputFile, Passes};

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
/// - Blank lines are passed over, unless they are [kept](Self::keep_blank_lines). In a file of
///   several columns, a line of only spaces and tabs is blank too, unless it has all its cells.
///
/// # Bad records
///
/// A wrong number of cells, text after a closing quote, invalid UTF-8 and a line of only
/// Ctrl-Z are `data.parse` errors, and a value that does not fit its column is `data.conversion`.
/// Reading can go on behind them.
///
/// A record past the size limit is a `config` error, and so is a quote that is never closed,
/// since skipping either would drop the records behind it. Only on the file's last line is an
/// unclosed quote `data.parse`. A quoted cell that spans lines and has text after its closing quote
/// counts as never closed.
///
/// # Rejects
///
/// An export of rejects starts with the file's byte-order mark and header, or with nothing if there
/// are [`names`](Self::names).
///
/// A masked column's cell becomes `***`, unless it is NULL. So does each cell that missing or extra
/// cells may have shifted it to, and a cell that spans lines and has enough delimiters to hold
/// another record. A record whose quotes are broken is hidden as a whole. A replay with masked
/// columns refuses a bare `***` in any column: outside the masked ones, quote a real one.
///
/// # Restarts
///
/// A restart hashes the committed part of the file without parsing it, and is refused if that has
/// changed. What stands behind it may change, and the file may move. A pipe can be read, but not
/// resumed.
pub struct CsvReader {
    input: Input,
    source: Arc<str>,
    types: Vec<(String, Type)>,
    names: Option<Vec<String>>,
    delimiter: Option<u8>,
    max_record_bytes: usize,
    max_columns: usize,
    keep_blank_lines: Option<bool>,
    /// How often a first run reads the file.
    passes: Passes,
    opened: Option<Opened>,
}

struct Opened {
    records: Records,
    typing: Typing,
    blank_lines: BlankLines,
    heading: Vec<u8>,
}

impl CsvReader {
    /// A reader of `input`, which it does not touch until its step starts.
    pub fn open(input: impl Into<Input>) -> Self {
        let input = input.into();
        Self {
            source: input.name(),
            input,
            types: Vec::new(),
            names: None,
            delimiter: None,
            max_record_bytes: 16 << 20,
            max_columns: 10_000,
            keep_blank_lines: None,
            passes: Passes::One,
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

    /// Whether each blank line below the header is a row of NULLs, or is passed over.
    ///
    /// [`CsvWriter`](crate::CsvWriter) writes a row whose only column is NULL as a blank line. So
    /// unless this is set, passing one over in a file of one column gives a warning, once.
    pub fn keep_blank_lines(mut self, keep: bool) -> Self {
        self.keep_blank_lines = Some(keep);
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
        Ok(Records::new(InputFile::open(&self.input, passes)?, splitter, self.max_record_bytes))
    }

    fn named_columns(&self, names: &[String]) -> Result<Schema> {
        Header::given(names, self.max_columns)?.schema(&self.types)
    }

    fn header_columns(&self, records: &mut Records) -> Result<Schema> {
        let mut schema = self.read_header(records);
        if records.raw().is_some_and(|header| header.contains(&0)) {
            schema = Err(probably_utf16());
        }
        schema.map_err(|error| at_record(error, &self.source, records))
    }

    fn read_header(&self, records: &mut Records) -> Result<Schema> {
        loop {
            let record = records.next()?;
            if record.as_ref().is_some_and(|record| record.is_blank(usize::MAX)) {
                continue;
            }
            let header = Header::read(record, self.max_columns)?;
            if self.delimiter.is_none() {
                header.check_default_delimiter()?;
            }
            return header.schema(&self.types);
        }
    }
}

impl Opened {
    fn next_row(&mut self) -> Result<Option<Row>> {
        self.typing.remains = None;
        while let Some(record) = self.records.next()? {
            let is_blank = record.is_blank(self.typing.schema().columns().len());
            let row = match is_blank {
                false => Some(self.typing.row(&record)),
                true => self.blank_lines.keep.then(|| Ok(self.typing.nulls())),
            };
            self.blank_lines.note(self.records.record_line(), is_blank);
            if row.is_some() {
                return row.transpose();
            }
        }
        Ok(None)
    }
}

impl Reader for CsvReader {
    type Item = Row;
    type Position = CsvPosition;

    const VERIFIES_INPUT: bool = true;

    fn open(&mut self, from: Option<CsvPosition>, _: &mut ChunkContext<'_>) -> Result<()> {
        let mut records = self.records(from.map_or(self.passes, |_| Passes::Several))?;
        records.skip_byte_order_mark().map_err(|error| error.at(&self.source))?;
        let schema = match &self.names {
            Some(names) => self.named_columns(names),
            None => self.header_columns(&mut records),
        };
        let heading = if self.names.is_none() { records.take_heading()? } else { Vec::new() };
        // If the file has changed, that is the cause of whatever is wrong with its header.
        if let Some(position) = from {
            records.resume(position)?;
        }
        let schema = schema?;
        let blank_lines =
            BlankLines::new(self.keep_blank_lines, schema.columns().len(), self.source.clone());
        self.opened = Some(Opened { records, typing: Typing::new(schema), blank_lines, heading });
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let Some(opened) = &mut self.opened else {
            return Err(Error::internal("a CSV reader was read before it was opened"));
        };
        opened.next_row().map_err(|error| at_record(error, &self.source, &opened.records))
    }

    fn position(&self) -> CsvPosition {
        self.opened.as_ref().map(|opened| opened.records.position()).unwrap_or_default()
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn schema(&self) -> Option<Schema> {
        self.opened.as_ref().map(|opened| opened.typing.schema().clone())
    }

    fn origin(&self) -> Option<Origin<'_>> {
        let Opened { records, typing, heading, .. } = self.opened.as_ref()?;
        let raw = records.raw()?;
        let origin = Origin::new(&self.source, records.record_line(), raw).under(heading);
        Some(origin.sized(raw.len() + typing.row_bytes()))
    }

    fn remains(&mut self) -> Option<Row> {
        self.opened.as_mut()?.typing.remains.take()
    }

    fn progress(&self) -> Option<Progress> {
        self.opened.as_ref()?.records.progress()
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        let Some(opened) = &self.opened else {
            return Err(Error::internal("a CSV reader was asked to mask before it was opened"));
        };
        let masker = CsvMasker::new(opened.typing.schema(), columns, self.checked_delimiter()?);
        Ok(Box::new(masker.map_err(|error| error.at(&self.source))?))
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        self.input = file.into();
        self.source = self.input.name();
        // A replay goes through its file once before it writes anything.
        (self.passes, self.opened) = (Passes::Several, None);
        Ok(())
    }
}

fn at_record(error: Error, source: &str, records: &Records) -> Error {
    error.at(format_args!("{source}:{}", records.record_line()))
}
