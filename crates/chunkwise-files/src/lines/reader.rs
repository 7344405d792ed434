//! The reader of lines: its settings, and its part in a step.

use std::path::Path;
use std::sync::Arc;

use chunkwise_core::{
    ChunkContext, Error, Masker, Origin, Progress, Reader, Result, Schema, Value,
};
use chunkwise_row::Row;

use super::layouts::Layouts;
use super::masker::LinesMasker;
use super::records::{Framing, LinesPosition, Records};
use super::{RecordEnd, Tokenizer};
use crate::input::{Input, InputFile, Passes};
use crate::{Divisible, Encoding};

/// Reads lines of text as Spring Batch's `FlatFileItemReader` does.
///
/// ```no_run
/// # use chunkwise_files::{LinesReader, Tokenizer};
/// let customers = Tokenizer::delimited("||", '"', None)?.names(["kind", "id", "name"]);
/// let trades = Tokenizer::ranges(vec![(1, Some(4)), (5, None)])?.names(["kind", "isin"]);
/// let reader = LinesReader::open("day.txt").layout("CUST*", customers).layout("TRAD*", trades);
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// Its columns are the names of all layouts. They are text, and NULL where a record's layout lacks them. A blank
/// line is a record like any other. A bad record is a `data.parse` error, and reading can go on behind it.
///
/// A mask hides the whole of a record that has several lines or does not fit its layout.
///
/// A restart is refused if the committed part of the file has changed.
#[must_use]
pub struct LinesReader {
    input: Input,
    source: Arc<str>,
    framing: Framing,
    tokenizers: Vec<(String, Tokenizer)>,
    packs: bool,
    max_columns: usize,
    heading: u64,
    skipped: u64,
    end_after: u64,
    may_be_missing: bool,
    is_export: bool,
    layouts: Option<Arc<Layouts>>,
    records: Option<Records>,
    has_record: bool,
}

chunkwise_core::opaque_debug!(LinesReader);

impl LinesReader {
    /// A reader of `input`, which it does not touch until its step starts. With no layout, each record is the
    /// column `line`.
    pub fn open(input: impl Into<Input>) -> Self {
        let (input, (encoding, comments, end)) = (input.into(), Default::default());
        Self {
            source: input.name(),
            input,
            framing: Framing { encoding, comments, end, max_bytes: 16 << 20 },
            tokenizers: Vec::new(),
            packs: false,
            max_columns: 10_000,
            heading: 0,
            skipped: 0,
            end_after: u64::MAX,
            may_be_missing: false,
            is_export: false,
            layouts: None,
            records: None,
            has_record: false,
        }
    }

    /// Cuts the records that match `pattern`, and no earlier layout's. `*` stands for any text, and `?` for a
    /// character.
    pub fn layout(mut self, pattern: impl Into<String>, tokenizer: Tokenizer) -> Self {
        self.tokenizers.push((pattern.into(), tokenizer));
        self
    }

    /// Whether a row is the one JSON column `fields`: an object, or an array where a layout has no names. With
    /// such a layout it always is.
    pub fn packed(self, packs: bool) -> Self {
        Self { packs, ..self }
    }

    /// UTF-8 unless it is set, or the file starts with the byte-order mark of UTF-16.
    /// Any byte-order mark is dropped.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.framing.encoding = encoding;
        self
    }

    /// Passes over each line that starts with one of these, and is not within a record.
    pub fn comments(mut self, starts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.framing.comments = starts.into_iter().map(Into::into).collect();
        self
    }

    /// Lets records go on over several lines.
    pub fn record_end(mut self, end: RecordEnd) -> Self {
        self.framing.end = end;
        self
    }

    /// Passes over a heading of so many records. Comments do not count.
    pub fn skip_lines(self, heading: u64) -> Self {
        Self { heading, ..self }
    }

    /// Passes over so many records behind the heading.
    pub fn skip_records(self, skipped: u64) -> Self {
        Self { skipped, ..self }
    }

    /// Ends so many records behind the heading. Bad and skipped ones count.
    pub fn end_after(self, end_after: u64) -> Self {
        Self { end_after, ..self }
    }

    /// Whether a file that does not exist is read as an empty one, with a warning.
    pub fn missing_is_empty(self, may_be_missing: bool) -> Self {
        Self { may_be_missing, ..self }
    }

    /// The size of the longest record. 16 MiB unless it is set.
    pub fn max_record_bytes(mut self, bytes: usize) -> Self {
        self.framing.max_bytes = bytes;
        self
    }

    /// The most columns, and the most fields of a record that has no names. 10,000 unless it is set.
    pub fn max_columns(self, max_columns: usize) -> Self {
        Self { max_columns, ..self }
    }

    /// The columns that its rows will have, or what is wrong with its settings. It reads nothing.
    pub fn columns(&self) -> Result<Schema> {
        Ok(self.layouts()?.schema.clone())
    }

    fn layouts(&self) -> Result<Arc<Layouts>> {
        if let Some(layouts) = &self.layouts {
            return Ok(Arc::clone(layouts));
        }
        let whole = [("*".to_owned(), Tokenizer::whole())];
        let tokenizers = if self.tokenizers.is_empty() { &whole[..] } else { &self.tokenizers };
        Layouts::new(tokenizers, self.packs, self.max_columns).map(Arc::new)
    }

    fn start(&self, from: Option<LinesPosition>) -> Result<Option<Records>> {
        // A replay goes through its file once before it writes anything.
        let passes = if from.is_some() || self.is_export { Passes::Several } else { Passes::One };
        // With nothing committed, this may be a new file.
        let from = from.filter(|from| from.records > 0);
        if self.may_be_missing
            && from.is_none()
            && matches!(self.input.path.try_exists(), Ok(false))
        {
            tracing::warn!("{} does not exist, and is read as empty", self.source);
            return Ok(None);
        }
        let mut records =
            Records::new(InputFile::open(&self.input, passes)?, self.framing.clone())?;
        if let Some(from) = from {
            return records.resume(from).map(|()| Some(records));
        }
        self.pass(&mut records, self.heading)?;
        records.count = 0;
        self.pass(&mut records, self.skipped).map(|()| Some(records))
    }

    fn pass(&self, records: &mut Records, count: u64) -> Result<()> {
        for _ in 0..count {
            match records.next().map_err(|error| at_record(error, &self.source, records))? {
                None => break,
                // It has taken in all that follows it.
                Some(Err(fault)) if records.is_cut_off => {
                    return Err(at_record(Error::config(fault.message()), &self.source, records));
                }
                Some(_) => {}
            }
        }
        Ok(())
    }
}

fn at_record(error: Error, source: &str, records: &Records) -> Error {
    error.at(format_args!("{source}:{}", records.line))
}

impl Reader for LinesReader {
    type Item = Row;
    type Position = LinesPosition;
    const VERIFIES_INPUT: bool = true;

    fn open(&mut self, from: Option<LinesPosition>, _: &mut ChunkContext<'_>) -> Result<()> {
        (self.layouts, self.records, self.has_record) =
            (Some(self.layouts()?), self.start(from)?, false);
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        self.has_record = false;
        let closed = || Error::internal("a reader of lines was used before it was opened");
        let layouts = self.layouts.as_ref().ok_or_else(closed)?;
        let Some(records) = self.records.as_mut().filter(|it| it.count < self.end_after) else {
            return Ok(None);
        };
        let row = records.next().and_then(|record| {
            self.has_record = record.is_some();
            record.map(|fault| fault.and_then(|()| layouts.row(&records.joined.text))).transpose()
        });
        row.map_err(|error| at_record(error, &self.source, records))
    }

    fn position(&self) -> LinesPosition {
        self.records.as_ref().map(Records::position).unwrap_or_default()
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn schema(&self) -> Option<Schema> {
        self.columns().ok()
    }

    fn origin(&self) -> Option<Origin<'_>> {
        let Records { lines, line, raw, mark, line_end, .. } =
            self.records.as_ref().filter(|_| self.has_record)?;
        let values = self.layouts.as_ref()?.schema.columns().len() * size_of::<Value>();
        let origin = Origin::new(&self.source, *line, raw).under(mark).sized(raw.len() + values);
        Some(match lines.encoding {
            encoding if encoding == Encoding::UTF_8 => origin,
            encoding => origin.encoded(encoding.name(), line_end),
        })
    }

    fn progress(&self) -> Option<Progress> {
        self.records.as_ref()?.lines.input.progress()
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        let layouts = self.layouts()?;
        if let Some(name) = columns.iter().find(|name| layouts.schema.index_of(name).is_none()) {
            return Err(Error::config(format!("the input has no column `{name}` to mask")));
        }
        let encoding = self.records.as_ref().map_or(self.framing.encoding, |it| it.lines.encoding);
        let (columns, end) = (columns.to_vec(), self.framing.end.clone());
        Ok(Box::new(LinesMasker { layouts, columns, encoding, end }))
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        self.input = Input::from(file).force_encoding(true);
        (self.source, self.is_export, self.may_be_missing) = (self.input.name(), true, false);
        (self.heading, self.skipped, self.end_after) = (0, 0, u64::MAX);
        Ok(())
    }
}

impl Divisible for LinesReader {}
