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
use super::sheet::{Cells, Sheet};
use crate::csv::header::{Columns, Header};
use crate::trail::Trail;
use crate::{CsvFormat, CsvReader, Input, Spelling};

/// How many rows below the header a hint may come from.
const HINT_ROWS: u64 = 30;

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

/// The rows of a sheet below its header and above its footer.
struct Table {
    sheet: Sheet,
    above: u64,
    last: u64,
    trail: Trail,
    has_record: bool,
}

impl Table {
    fn next(&mut self) -> Result<Option<Cells>> {
        self.has_record = false;
        let next = self.sheet.next_below(self.above)?.filter(|cells| cells.row <= self.last);
        if let Some(Cells { cells, .. }) = &next {
            let texts = cells.iter().map(|(column, cell)| format!("{column}\0{}\0", cell.text()));
            self.trail.add(texts.collect::<String>().as_bytes());
            self.has_record = true;
        }
        Ok(next)
    }
}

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
        if let Some(names) = &self.names {
            let columns = Header::given(names, self.bounds.xml.columns)?.columns(&self.columns)?;
            return Ok((Rows::new(columns, 0), self.skip_lines));
        }
        let mut sheet = Sheet::open(book, self.bounds.xml)?;
        let Cells { row, mut cells } = sheet.next_below(self.skip_lines)?.ok_or_else(|| {
            Error::config(format!("the sheet `{}` has not even a header", book.sheet_name))
                .with_hint("check `sheet` and `skip-lines`")
        })?;
        cells.retain(|(_, cell)| !cell.text().trim().is_empty());
        let (first, mut names) = (cells.first().map_or(0, |(column, _)| *column), Vec::new());
        for (column, cell) in cells {
            names.resize(column - first, String::new());
            names.push(cell.text());
        }
        let (mut following, mut line) = (String::new(), row);
        while let Ok(Some(below)) = sheet.next_below(0)
            && below.row <= row + HINT_ROWS
            && following.len() < 1 << 16
        {
            following +=
                &"\n".repeat((below.row - std::mem::replace(&mut line, below.row)) as usize);
            following += &below.cells.iter().map(|it| it.1.text()).collect::<Vec<_>>().join("\t");
        }
        let columns = Header::found(names, row, following).columns(&self.columns);
        let columns = columns.map_err(|error| error.at(format_args!("{}:{row}", self.source)))?;
        Ok((Rows::new(columns, first), row))
    }

    fn start(&self, from: Trail) -> Result<(Table, Rows)> {
        let book = self.book()?;
        if let Some(others) = &book.passed_over {
            let (source, name) = (&self.source, &book.sheet_name);
            tracing::warn!("{source}: the sheet `{name}` is read, and not {others}; set `sheet`");
        }
        let ((rows, above), mut last) = (self.header(&book)?, u64::MAX);
        if self.skip_footer > 0 {
            let mut sheet = Sheet::open(&book, self.bounds.xml)?;
            while let Some(cells) = sheet.next_below(0)? {
                last = cells.row.saturating_sub(self.skip_footer);
            }
        }
        let sheet = Sheet::open(&book, self.bounds.xml)?;
        let mut table = Table { sheet, above, last, trail: Trail::default(), has_record: false };
        from.retrace(|walked| {
            table.next().map(|cells| cells.inspect(|_| *walked = table.trail).is_some())
        })?;
        table.has_record = false;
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
