//! The xlsx reader: its settings, and its part in a step.

use std::path::Path;
use std::sync::Arc;

use chunkwise_core::{
    ChunkContext, Error, Masker, Origin, Progress, Reader, Result, Schema, Type, Value,
};
use chunkwise_row::Row;

use super::book::Book;
use super::cell::Cell;
use super::package::{Bounds, Package};
use super::rows::Rows;
use super::sheet::Cells;
use super::table::{Table, find_header};
use crate::csv::header::{Columns, Header};
use crate::trail::Trail;
use crate::{CsvFormat, CsvReader, Input, Spelling};

/// Reads one sheet of an Excel workbook as [`Row`]s. Its header is matched as
/// [`CsvReader`]'s is, and a line is a row of the sheet.
///
/// ```no_run
/// # use chunkwise_core::Type;
/// # use chunkwise_files::XlsxReader;
/// let reader = XlsxReader::open("prices.xlsx").sheet("2025").types([("price", Type::Decimal)]);
/// ```
///
/// A number has the 15 digits that Excel keeps, so `0.1 + 0.2` is 0.3, and a longer whole one is an
/// error. So is an error cell, and a formula with no stored result. Empty rows are passed over.
/// A date or a time is known by its format, in the epoch of 1900 or 1904. The table starts in the
/// header's first column, and a value outside of it is an error.
///
/// Rejects are exported and replayed as CSV. A restart is refused if the values of the committed rows have
/// changed, and the workbook may be saved again in between.
#[must_use]
pub struct XlsxReader {
    input: Input,
    source: Arc<str>,
    sheet: Option<String>,
    columns: Columns,
    names: Option<Vec<String>>,
    skip_lines: u64,
    skip_footer: u64,
    bounds: Bounds,
    /// In a replay, it stands for the sheet.
    export: Option<CsvReader>,
    table: Option<Table>,
    rows: Option<Rows>,
}

chunkwise_core::opaque_debug!(XlsxReader);

impl XlsxReader {
    /// A reader of `input`, which it does not touch until its step starts.
    pub fn open(input: impl Into<Input>) -> Self {
        let input = input.into();
        let (sheet, columns, names, skip_lines, skip_footer, bounds, export, table, rows) =
            Default::default();
        let source = input.name();
        Self {
            input,
            source,
            sheet,
            columns,
            names,
            skip_lines,
            skip_footer,
            bounds,
            export,
            table,
            rows,
        }
    }

    /// The sheet's name. Unless it is set, the first visible one is read, with a warning if there are more.
    pub fn sheet(self, name: impl Into<String>) -> Self {
        Self { sheet: Some(name.into()), ..self }
    }

    /// As [`CsvReader::types`].
    pub fn types(self, types: impl IntoIterator<Item = (impl Into<String>, Type)>) -> Self {
        let spelt = |reader: Self, (name, ty)| reader.column(name, ty, Spelling::default());
        types.into_iter().fold(self, spelt)
    }

    /// As [`CsvReader::column`].
    pub fn column(mut self, name: impl Into<String>, ty: Type, spelling: Spelling) -> Self {
        self.columns.types.push((name.into(), ty, spelling));
        self
    }

    /// How values are spelt in cells that hold text.
    pub fn spelling(mut self, spelling: Spelling) -> Self {
        self.columns.spelling = spelling;
        self
    }

    /// As [`CsvReader::called`].
    #[doc(hidden)]
    pub fn called(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns.called.extend(names.into_iter().map(Into::into));
        self
    }

    /// Names the columns, from column A on, of a sheet that has no header.
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Passes over so many rows at the top, empty ones included.
    pub fn skip_lines(self, skip_lines: u64) -> Self {
        Self { skip_lines, ..self }
    }

    /// Passes over so many rows, counted up from the last one that shows anything.
    /// The sheet is then read twice.
    pub fn skip_footer(self, skip_footer: u64) -> Self {
        Self { skip_footer, ..self }
    }

    /// The size of the longest row, as XML or as text. 16 MiB unless it is set.
    pub fn max_record_bytes(mut self, bytes: usize) -> Self {
        self.bounds.xml.record_bytes = bytes;
        self
    }

    /// The most columns that the sheet may have. 10,000 unless it is set.
    pub fn max_columns(mut self, columns: usize) -> Self {
        self.bounds.xml.columns = columns;
        self
    }

    /// The most memory for the workbook's shared strings, which are all its different texts. 64 MiB unless
    /// it is set.
    pub fn max_shared_bytes(mut self, bytes: usize) -> Self {
        self.bounds.shared_bytes = bytes;
        self
    }

    /// How many times its packed size a part of more than 16 MiB may have. 100 unless it is set.
    pub fn max_unpack_ratio(mut self, ratio: u64) -> Self {
        self.bounds.ratio = ratio;
        self
    }

    /// The columns that its rows will have.
    pub fn columns(&self) -> Result<Schema> {
        let header = self.book().and_then(|book| self.header(&book));
        Ok(header.map_err(|error| error.at(&self.source))?.0.schema)
    }

    fn book(&self) -> Result<Arc<Book>> {
        Book::open(Package::open(&self.input, self.bounds)?, self.sheet.as_deref()).map(Arc::new)
    }

    /// The columns, and the last row above the records.
    fn header(&self, book: &Arc<Book>) -> Result<(Rows, u64)> {
        self.columns_in(book)
            .map_err(|error| book.doubtful_choice().into_iter().fold(error, Error::about))
    }

    fn columns_in(&self, book: &Arc<Book>) -> Result<(Rows, u64)> {
        if let Some(names) = &self.names {
            let columns = Header::given(names, self.bounds.xml.columns)?.columns(&self.columns)?;
            return Ok((Rows::new(columns, 0), self.skip_lines));
        }
        let (header, row, first) = find_header(book, self.bounds.xml, self.skip_lines)?;
        let columns = header.columns(&self.columns);
        let columns = columns.map_err(|error| error.at(format_args!("{}:{row}", self.source)))?;
        Ok((Rows::new(columns, first), row))
    }

    fn start(&self, from: Trail) -> Result<(Table, Rows)> {
        let book = self.book()?;
        let (rows, above) = self.header(&book)?;
        if let Some(choice) = book.doubtful_choice() {
            tracing::warn!("{}: {choice}", self.source);
        }
        let mut table =
            Table::open(&book, self.bounds.xml, &rows.heading, above, self.skip_footer)?;
        table.resume(from)?;
        Ok((table, rows))
    }

    fn next_row(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let rows = self.rows.as_mut().ok_or_else(not_open)?;
        rows.remains = None;
        let cells = match &mut self.export {
            None => self.table.as_mut().ok_or_else(not_open)?.next()?,
            Some(export) => export.read(cx)?.map(|Row(texts)| Cells {
                row: export.origin().map_or(0, |origin| origin.line),
                cells: (texts.iter().map(Value::to_string).enumerate())
                    .filter_map(|(at, text)| (!text.is_empty()).then(|| (at, Cell::exported(text))))
                    .collect(),
            }),
        };
        cells.map(|cells| rows.row(&cells)).transpose()
    }
}

impl Reader for XlsxReader {
    type Item = Row;
    type Position = Trail;

    const VERIFIES_INPUT: bool = true;

    fn open(&mut self, from: Option<Trail>, cx: &mut ChunkContext<'_>) -> Result<()> {
        let Some(export) = &mut self.export else {
            let started = self.start(from.unwrap_or_default());
            let (table, rows) = started.map_err(|error| error.at(&self.source))?;
            (self.table, self.rows) = (Some(table), Some(rows));
            return Ok(());
        };
        Reader::open(export, None, cx)?;
        let schema = export.schema().ok_or_else(not_open)?;
        let names = schema.columns().iter().map(|column| column.name.clone()).collect();
        let columns = Header::found(names, 1, String::new()).columns(&self.columns);
        self.rows = Some(Rows::new(columns.map_err(|error| error.at(&self.source))?, 0));
        Ok(())
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        self.next_row(cx).map_err(|error| {
            let row = self.table.as_ref().map(|table| table.sheet.row);
            let line = row.or(self.origin().map(|origin| origin.line)).unwrap_or(1);
            error.at(format_args!("{}:{line}", self.source))
        })
    }

    fn position(&self) -> Trail {
        self.table.as_ref().map(|table| table.trail).unwrap_or_default()
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn schema(&self) -> Option<Schema> {
        self.rows.as_ref().map(|rows| rows.schema.clone())
    }

    fn origin(&self) -> Option<Origin<'_>> {
        if let Some(export) = &self.export {
            return export.origin();
        }
        let (table, rows) = (self.table.as_ref().filter(|it| it.has_record)?, self.rows.as_ref()?);
        let size = rows.raw.len() + rows.schema.columns().len() * size_of::<Value>();
        Some(Origin::new(&self.source, table.sheet.row, &rows.raw).under(&rows.heading).sized(size))
    }

    fn remains(&mut self) -> Option<Row> {
        self.rows.as_mut()?.remains.take()
    }

    fn progress(&self) -> Option<Progress> {
        self.table.as_ref().map(|table| table.sheet.progress())
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        CsvFormat::default().masker(&self.rows.as_ref().ok_or_else(not_open)?.schema, columns)
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        self.source = Input::from(file).name();
        (self.table, self.rows) = (None, None);
        self.export.insert(CsvReader::open(file).delimiter(b',')).redirect(file)
    }
}

fn not_open() -> Error {
    Error::internal("an xlsx reader was used before it was opened")
}

impl crate::Divisible for XlsxReader {
    fn obstacle(&self) -> Option<&'static str> {
        Some("a workbook is packed")
    }
}
