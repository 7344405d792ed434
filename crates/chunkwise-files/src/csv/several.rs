//! Delimited files with several types of record. Behind their source, records are in UTF-8, and so are rejects.

use std::borrow::Cow;
use std::sync::Arc;

use chunkwise_core::{Column, Error, Masker, Progress, Result, Schema, Type, Value, class};

use super::header::check_width;
use super::masker::CsvMasker;
use super::records::Records;
use super::split::Splitter;
use super::typing::cell_value;
use super::{CsvReader, Dialect, Framing, likely_cause};
use crate::input::{Input, Passes};
use crate::records::source::{Codec, Format, Layout, Prepared, Source, Test};
use crate::records::{RecordReader, RecordType};
use crate::{Encoding, Spelling};

/// One cell of a type of record in a delimited file.
#[derive(Clone, Debug)]
#[must_use]
pub struct CsvField(Option<(Column, Spelling)>);

impl CsvField {
    /// A cell that is read as a column.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self(Some((Column::new(name, ty), Spelling::default())))
    }

    /// A cell that is not read, such as the one that tells the type.
    pub fn unread() -> Self {
        Self(None)
    }

    /// How it spells its value, where that differs from the file's way.
    pub fn spelling(self, spelling: Spelling) -> Self {
        Self(self.0.map(|(column, _)| (column, spelling)))
    }
}

impl RecordReader<CsvField> {
    /// A reader of the file of `reader`, with its dialect, spelling and limits. The file has no header, and
    /// a type that has fields has one for each cell. Further empty cells do no harm.
    ///
    /// Rejects are in UTF-8, with a byte-order mark if `reader` has another encoding.
    pub fn csv(reader: CsvReader) -> Self {
        let CsvReader { input, framing, columns, skip_empty_rows, .. } = reader;
        Self::new(input, Delimited { framing, spelling: columns.spelling, skip_empty_rows })
    }
}

#[derive(Clone)]
struct Delimited {
    framing: Framing,
    spelling: Spelling,
    skip_empty_rows: Option<bool>,
}

impl Delimited {
    fn dialect(&self) -> Result<Dialect> {
        Ok(Dialect { encoding: Encoding::UTF_8, ..self.framing.dialect()? })
    }

    fn layout(&self, cells: &[CsvField]) -> Result<Arc<dyn Layout>> {
        check_width(cells.len(), self.framing.max_columns)?;
        let read =
            || cells.iter().enumerate().filter_map(|(index, cell)| Some((index, cell.0.as_ref()?)));
        let field = |(index, (column, own)): (usize, &(Column, Spelling))| {
            let spelling = own.clone().or(&self.spelling);
            spelling
                .check(column.ty)
                .map(|()| (index, (spelling != Spelling::default()).then_some(spelling)))
        };
        Ok(Arc::new(Cells {
            dialect: self.dialect()?,
            count: cells.len(),
            schema: Schema::new(read().map(|(_, (column, _))| column.clone()))?,
            fields: read().map(field).collect::<Result<_>>()?,
        }))
    }
}

impl Format<CsvField> for Delimited {
    fn prepare(&self, types: &[RecordType<CsvField>]) -> Result<Prepared> {
        Ok(Prepared {
            codec: Box::new((self.clone(), self.dialect()?)),
            layouts: types
                .iter()
                .map(|each| each.layout(|cells| self.layout(cells)))
                .collect::<Result<_>>()?,
            max_item_bytes: self.framing.max_record_bytes,
            encoding: None,
            heading: if self.framing.encoding == Encoding::UTF_8 {
                &[]
            } else {
                "\u{feff}".as_bytes()
            },
        })
    }
}

/// The first `count` cells of a record.
fn cells_of(raw: &[u8], dialect: Dialect, count: usize) -> Splitter {
    let mut splitter = Splitter::new(dialect, count);
    if splitter.split(raw).is_none() {
        splitter.finish();
    }
    splitter.trim_ends(raw);
    splitter
}

impl Codec for (Delimited, Dialect) {
    fn source(&self, input: &Input, passes: Passes, is_replay: bool) -> Result<Box<dyn Source>> {
        let Delimited { mut framing, skip_empty_rows, .. } = self.0.clone();
        framing.delimiter = Some(self.1.delimiter);
        if is_replay {
            (framing.skip_lines, framing.skip_footer) = (0, 0);
        }
        let records = Records::open(input, passes, &framing)?;
        Ok(Box::new(Texts { records, name: input.name(), skip_empty_rows, text: Vec::new() }))
    }

    fn test(&self, position: Option<usize>, text: &str) -> Result<Test> {
        let (dialect, text) = (self.1, text.to_owned());
        Ok(Box::new(move |raw| match position {
            None => raw
                .strip_prefix(dialect.quote.as_slice())
                .unwrap_or(raw)
                .starts_with(text.as_bytes()),
            Some(position)
                if !dialect.trim && !dialect.quote.is_some_and(|quote| raw.contains(&quote)) =>
            {
                raw.split(|byte| *byte == dialect.delimiter).nth(position - 1)
                    == Some(text.as_bytes())
            }
            Some(position) => cells_of(raw, dialect, position)
                .cells
                .get(position - 1)
                .is_some_and(|cell| cell.lossy_text(raw) == text),
        }))
    }

    fn split<'a>(&self, mut reject: &'a [u8]) -> Vec<(&'a [u8], Cow<'a, [u8]>)> {
        let mut texts = Vec::new();
        while let Some(length) = Splitter::new(self.1, 0).split(reject) {
            texts.push(&reject[..length]);
            reject = &reject[length + 1..];
        }
        texts.into_iter().chain([reject]).map(|text| (text, text.into())).collect()
    }
}

struct Texts {
    records: Records,
    name: Arc<str>,
    skip_empty_rows: Option<bool>,
    text: Vec<u8>,
}

impl Source for Texts {
    fn advance(&mut self) -> Result<bool> {
        self.text.clear();
        loop {
            match self.records.next() {
                Ok(None) => return Ok(false),
                Ok(Some(record))
                    if record.is_blank(usize::MAX)
                        || self.skip_empty_rows == Some(true) && record.is_empty_row() => {}
                Ok(Some(record)) => {
                    self.text.extend_from_slice(record.text.as_bytes());
                    if !record.is_empty_row() || self.skip_empty_rows.is_some() {
                        return Ok(true);
                    }
                    let error = Error::new(class::PARSE, "the row is empty, with only delimiters");
                    return Err(self.blame(error.with_hint("set `skip-empty-rows = true`")));
                }
                Err(error) => {
                    self.text.extend_from_slice(self.records.raw().unwrap_or_default());
                    return Err(self.blame(error));
                }
            }
        }
    }

    fn raw(&self) -> &[u8] {
        &self.text
    }

    fn text(&self) -> &[u8] {
        &self.text
    }

    fn line(&self) -> u64 {
        self.records.record_line()
    }

    fn blame(&self, error: Error) -> Error {
        self.records.blame(error, &self.name)
    }

    fn progress(&self) -> Option<Progress> {
        self.records.progress()
    }
}

struct Cells {
    dialect: Dialect,
    count: usize,
    schema: Schema,
    /// For each column, its cell, and its spelling unless that is the default.
    fields: Vec<(usize, Option<Spelling>)>,
}

impl Layout for Cells {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn read(&self, raw: &[u8], slots: &[Option<usize>], row: &mut [Value]) -> Result<()> {
        let Splitter { cells, cell_count, .. } = cells_of(raw, self.dialect, self.count);
        let Some(end) =
            self.count.checked_sub(1).map(|last| cells.get(last).map(|cell| cell.span().end))
        else {
            return Ok(());
        };
        // A spreadsheet fills each line up with empty cells.
        let is_empty =
            |byte: &u8| *byte == self.dialect.delimiter || self.dialect.trim && *byte == b' ';
        let is_whole = end.is_some_and(|end| raw[end..].iter().all(is_empty));
        let Some(record) = str::from_utf8(raw).ok().filter(|_| is_whole) else {
            let error = Error::new(
                class::PARSE,
                format!("expected {} cells, found {cell_count}", self.count),
            )
            .quoting_no_value();
            return Err(likely_cause::delimiter_among(raw)
                .filter(|_| cell_count == 1)
                .into_iter()
                .fold(error, Error::with_hint));
        };
        let (mut scratch, mut misfit) = (String::new(), None);
        for (((index, spelling), column), slot) in
            self.fields.iter().zip(self.schema.columns()).zip(slots)
        {
            let (Some(slot), cell) = (slot, cells[*index]) else { continue };
            let refuse = |error: Error| {
                misfit.get_or_insert(error.about(format_args!("field `{}`", column.name)));
                Value::Null
            };
            row[*slot] = cell_value(
                cell.text(record, &mut scratch),
                cell.is_quoted(),
                column.ty,
                spelling.as_ref(),
                refuse,
            );
        }
        misfit.map_or(Ok(()), Err)
    }

    fn masker(&self, fields: &[String]) -> Result<Box<dyn Masker>> {
        let columns = self.fields.iter().zip(self.schema.columns());
        let masked: Vec<_> = columns
            .filter(|(_, column)| fields.contains(&column.name))
            .map(|((cell, _), _)| cell.to_string())
            .collect();
        let numbered =
            Schema::new((0..self.count).map(|cell| Column::new(cell.to_string(), Type::Text)))?;
        Ok(Box::new(CsvMasker::new(&numbered, &masked, self.dialect)?))
    }
}
