//! The CSV reader: its settings, and its part in a step.

use std::path::Path;
use std::sync::Arc;

use chunkwise_core::{ChunkContext, Error, Masker, Origin, Progress, Reader, Result, Schema, Type};
use chunkwise_row::Row;

use super::Framing;
use super::blank_lines::BlankLines;
use super::header::{Columns, Header};
use super::masker::CsvMasker;
use super::opened::{Opened, header_columns};
use super::records::{CsvPosition, Records};
use super::typing::Typing;
use crate::input::{Input, Passes};
use crate::{Encoding, Spelling};

/// Reads a CSV file as [`Row`]s. It guesses nothing.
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
/// - Lines end in LF, CR LF or CR, and the last one may have no end. In EBCDIC they may also end
///   in NL, which is LF inside a cell.
/// - A byte-order mark says the encoding, and a first line such as `sep=;` the delimiter.
/// - Blank lines are passed over, unless they are [kept](Self::keep_blank_lines). In a file of
///   several columns, a line of only spaces and tabs is blank too, unless it has all its cells.
///
/// # Bad records
///
/// A wrong number of cells, text after a closing quote, a byte that is not valid and a line of only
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
/// An export of rejects is in the file's encoding, and has its header but no title or footer.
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
    pub(super) input: Input,
    source: Arc<str>,
    pub(super) framing: Framing,
    pub(super) columns: Columns,
    pub(super) names: Option<Vec<String>>,
    pub(super) skip_empty_rows: Option<bool>,
    says_trim: bool,
    keep_blank_lines: Option<bool>,
    /// How often a first run reads the file.
    passes: Passes,
    opened: Option<Opened>,
}

chunkwise_core::opaque_debug!(CsvReader);

impl CsvReader {
    /// A reader of `input`, which it does not touch until its step starts.
    pub fn open(input: impl Into<Input>) -> Self {
        let input = input.into();
        Self {
            source: input.name(),
            framing: Framing { force_encoding: input.force_encoding, ..Framing::default() },
            input,
            columns: Columns::default(),
            names: None,
            skip_empty_rows: None,
            says_trim: false,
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
        self.columns
            .types
            .extend(types.into_iter().map(|(name, ty)| (name.into(), ty, Spelling::default())));
        self
    }

    /// As [`types`](Self::types), for one column that has a spelling of its own.
    pub fn column(mut self, name: impl Into<String>, ty: Type, spelling: Spelling) -> Self {
        self.columns.types.push((name.into(), ty, spelling));
        self
    }

    /// How the file spells numbers, instants and NULL.
    pub fn spelling(mut self, spelling: Spelling) -> Self {
        self.columns.spelling = spelling;
        self
    }

    /// Has each column of the header that differs from one of `names` just in case take that name, unless
    /// this is ambiguous. A name need not find a column.
    #[doc(hidden)]
    pub fn called(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns.called.extend(names.into_iter().map(Into::into));
        self
    }

    /// The encoding of a file that has no byte-order mark. UTF-8 unless it is set.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.framing.encoding = encoding;
        self
    }

    /// Names the columns of a file that has no header. Otherwise the first record names them,
    /// without the spaces around each name.
    pub fn names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.names = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// The ASCII character between cells. Unless it is set it is a comma, and a header of one
    /// column that holds a `;`, a tab or a `|` is an error. So are first lines that one of those fits as well.
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        self.framing.delimiter = Some(delimiter);
        self
    }

    /// The ASCII character around cells, which is `"` unless it is set. With `None`, every quote is text.
    pub fn quote(mut self, quote: Option<u8>) -> Self {
        self.framing.quote = quote;
        self
    }

    /// Whether to drop the spaces around an unquoted cell, and before a quoted one. Unless this is
    /// set, a first record with a space after each delimiter gives a warning.
    pub fn trim(mut self, trim: bool) -> Self {
        (self.framing.trim, self.says_trim) = (trim, true);
        self
    }

    /// Leaves out so many lines at the top, blank ones too.
    pub fn skip_lines(mut self, lines: u64) -> Self {
        self.framing.skip_lines = lines;
        self
    }

    /// Leaves out so many lines at the end, blank ones too, without looking at them. They may take
    /// 16 MiB more than the longest record.
    pub fn skip_footer(mut self, lines: u64) -> Self {
        self.framing.skip_footer = lines;
        self
    }

    /// Whether a line of only delimiters is passed over, or is a row of NULLs. Unless this is set it is a
    /// row, and the first gives a warning.
    pub fn skip_empty_rows(mut self, skip: bool) -> Self {
        self.skip_empty_rows = Some(skip);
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
        self.framing.max_record_bytes = bytes;
        self
    }

    /// The most columns that the file may have. 10,000 unless it is set.
    pub fn max_columns(mut self, columns: usize) -> Self {
        self.framing.max_columns = columns;
        self
    }

    /// The columns that its rows will have.
    ///
    /// This reads just the header, or nothing if there are [`names`](Self::names). It refuses to
    /// read a pipe, whose header would then be gone.
    pub fn columns(&self) -> Result<Schema> {
        self.framing.dialect()?;
        let columns = match &self.names {
            Some(names) => self.named_columns(names),
            None => self.header_columns(&mut Records::open(
                &self.input,
                Passes::Several,
                &self.framing,
            )?),
        };
        Ok(columns?.0)
    }

    fn named_columns(&self, names: &[String]) -> Result<(Schema, Vec<Spelling>)> {
        Header::given(names, self.framing.max_columns)?.columns(&self.columns)
    }

    pub(super) fn header_columns(&self, records: &mut Records) -> Result<(Schema, Vec<Spelling>)> {
        header_columns(records, &self.framing, &self.columns)
            .map_err(|error| records.blame(error, &self.source))
    }
}

impl Reader for CsvReader {
    type Item = Row;
    type Position = CsvPosition;

    const VERIFIES_INPUT: bool = true;

    fn open(&mut self, from: Option<CsvPosition>, _: &mut ChunkContext<'_>) -> Result<()> {
        let passes = from.map_or(self.passes, |_| Passes::Several);
        let mut records = Records::open(&self.input, passes, &self.framing)?;
        let columns = match &self.names {
            Some(names) => self.named_columns(names),
            None => self.header_columns(&mut records),
        };
        let heading = records.take_heading(&self.framing)?;
        // If the file has changed, that is the cause of whatever is wrong with its header.
        self.input.range.into_iter().try_for_each(|range| records.confine(range))?;
        if let Some(position) = from {
            records.resume(position)?;
        }
        let (mut typing, source) = (Typing::new(columns?), self.source.clone());
        typing.is_at_top = from.is_none() && self.input.range.is_none_or(|range| range.is_first());
        let blank_lines =
            BlankLines::new(self.keep_blank_lines, typing.schema().columns().len(), source.clone());
        let (skip_empty_rows, may_be_spaced) = (self.skip_empty_rows, !self.says_trim);
        self.opened = Some(Opened {
            records,
            typing,
            blank_lines,
            skip_empty_rows,
            may_be_spaced,
            source,
            heading,
        });
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let Some(opened) = &mut self.opened else {
            return Err(Error::internal("a CSV reader was read before it was opened"));
        };
        opened.next_row().map_err(|error| opened.records.blame(error, &self.source))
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
        Some(records.encoded(origin).sized(raw.len() + typing.row_bytes()))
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
        let masker = CsvMasker::new(opened.typing.schema(), columns, opened.records.dialect());
        Ok(Box::new(masker.map_err(|error| error.at(&self.source))?))
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        self.input = file.into();
        self.source = self.input.name();
        (self.framing.skip_lines, self.framing.skip_footer) = (0, 0);
        // A replay goes through its file once before it writes anything.
        (self.passes, self.opened) = (Passes::Several, None);
        Ok(())
    }
}
