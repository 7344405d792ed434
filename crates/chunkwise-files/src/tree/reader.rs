//! The reader of JSON and XML: its settings, and its part in a step.

use std::path::Path;
use std::sync::Arc;

use chunkwise_core::{ChunkContext, Error, Masker, Origin, Progress, Reader, Result, Schema, Type};
use chunkwise_row::Row;
use serde::{Deserialize, Serialize};

use super::columns::{Declarations, TreeField};
use super::masker::TreeMasker;
use super::records::Records;
use super::survey::Survey;
use super::typing::Typing;
use super::{Limits, Syntax, Text};
use crate::csv::lines::Units;
use crate::input::{Input, InputFile, Passes};
use crate::partition::{Divisible, Share, Walk};
use crate::trail::Trail;
use crate::{Encoding, Spelling};

/// Reads records that are trees as [`Row`]s. Each format has an alias, such as
/// [`JsonReader`](crate::JsonReader).
///
/// # Columns
///
/// Either [`fields`](Self::fields) lists them, and the rest of a record is passed over. Or they are what
/// the first 1,000 records have, up to the one that completes 1 MiB, and those in [`types`](Self::types).
/// Then a record with anything else is a `data.parse` error. What a record lacks is NULL, and what it has
/// twice is an error.
///
/// # Rejects
///
/// An export is in UTF-8, and has the records with nothing around them. Without `fields`, its first line
/// lists the columns. A masked value becomes `***`, and so does a whole record that cannot be taken apart.
/// A key or element that differs from a masked one only in case, spaces, `_` or `-` is hidden too.
///
/// # Restarts
///
/// A restart passes over the committed records, and is refused if they have changed. It keeps the columns
/// that the first run found. A pipe can be read, but not resumed.
#[must_use]
pub struct TreeReader<S: Syntax> {
    pub(crate) syntax: S,
    input: Input,
    source: Arc<str>,
    declarations: Declarations,
    encoding: Option<Encoding>,
    limits: Limits,
    /// That of another file, which stands for this one's.
    adopted: Option<Survey>,
    is_export: bool,
    opened: Option<Opened<S>>,
}

chunkwise_core::opaque_debug!(TreeReader<S: Syntax>);

struct Opened<S: Syntax> {
    records: Records,
    typing: Typing<S>,
    survey: Option<Survey>,
    heading: Vec<u8>,
    /// Whether it does not see all of the file.
    is_partial: bool,
}

/// The records that are behind a [`TreeReader`], and the columns that it found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreePosition {
    #[serde(flatten)]
    trail: Trail,
    columns: Option<Survey>,
}

impl<S: Syntax> TreeReader<S> {
    pub(crate) fn of(syntax: S, input: Input) -> Self {
        let (declarations, encoding, limits, adopted, is_export, opened) = Default::default();
        let source = input.name();
        Self { syntax, input, source, declarations, encoding, limits, adopted, is_export, opened }
    }

    /// Gives columns their types. One that the first records lack is added at the end.
    pub fn types(self, types: impl IntoIterator<Item = (impl Into<String>, Type)>) -> Self {
        let spelt = |reader: Self, (name, ty)| reader.column(name, ty, Spelling::default());
        types.into_iter().fold(self, spelt)
    }

    /// As [`types`](Self::types), for one column with a spelling of its own.
    pub fn column(mut self, name: impl Into<String>, ty: Type, spelling: Spelling) -> Self {
        self.declarations.types.push(TreeField::new(name, ty).spelling(spelling));
        self
    }

    /// Lists all the columns, in the place of [`types`](Self::types).
    pub fn fields(mut self, fields: impl IntoIterator<Item = TreeField>) -> Self {
        self.declarations.fields = Some(fields.into_iter().collect());
        self
    }

    /// How values are spelt where they are text. It has no say about JSON's own numbers.
    pub fn spelling(mut self, spelling: Spelling) -> Self {
        self.declarations.spelling = spelling;
        self
    }

    /// The encoding of a file that is not in UTF-16 and has no byte-order mark, whatever it declares.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding: Some(encoding), ..self }
    }

    /// The size of the longest record. 16 MiB unless it is set.
    pub fn max_record_bytes(mut self, bytes: usize) -> Self {
        self.limits.record_bytes = bytes;
        self
    }

    /// The most columns. 10,000 unless it is set.
    pub fn max_columns(mut self, columns: usize) -> Self {
        self.limits.columns = columns;
        self
    }

    /// The deepest nesting, counted from the top of the file. 128 unless it is set.
    pub fn max_nesting(mut self, levels: usize) -> Self {
        self.limits.nesting = levels;
        self
    }

    /// Takes the columns that `other`, which is open, has found, and does not look for its own. See
    /// [`Files::following`](crate::Files::following).
    #[doc(hidden)]
    pub fn following(self, other: &Self) -> Self {
        Self { adopted: other.opened.as_ref().and_then(|other| other.survey.clone()), ..self }
    }

    /// Whether its file can be read ahead and has no record. See
    /// [`Files::led_by_filled`](crate::Files::led_by_filled).
    #[doc(hidden)]
    pub fn is_empty(&self) -> bool {
        self.framed(Passes::Several)
            .is_ok_and(|(mut records, _)| matches!(records.next(), Ok(false)))
    }

    /// The columns that its rows will have. Without [`fields`](Self::fields), this reads the first records.
    pub fn columns(&self) -> Result<Schema> {
        let columns = match self.declarations.fields {
            Some(_) => self.declarations.columns(&self.syntax, &Survey::default(), self.limits)?,
            None => self.start(None, Passes::Several)?.typing.columns,
        };
        Ok(columns.schema)
    }

    fn start(&self, from: Option<TreePosition>, passes: Passes) -> Result<Opened<S>> {
        let at_file = |error: Error| error.at(&self.source);
        let (mut records, exported) = self.framed(passes).map_err(at_file)?;
        // With nothing committed, this may be a new file.
        let from = from.filter(|from| from.trail != Trail::default());
        let is_partial = from.is_some() || self.input.range.is_some();
        from.iter().try_for_each(|from| records.resume(from.trail)).map_err(at_file)?;
        let known = from.and_then(|from| from.columns).or(exported).or(self.adopted.clone());
        let survey = match known {
            _ if self.declarations.fields.is_some() => None,
            None => Some(
                Survey::of(&self.syntax, &mut records, self.limits)
                    .map_err(|(line, error)| self.at_line(error, line))?,
            ),
            known => known,
        };
        let heading = survey.as_ref().map(Survey::heading::<S>).transpose()?.unwrap_or_default();
        let columns = self
            .declarations
            .columns(&self.syntax, &survey.clone().unwrap_or_default(), self.limits)
            .map_err(at_file)?;
        Ok(Opened { records, typing: Typing::new(columns), survey, heading, is_partial })
    }

    /// The file's records, and the columns that it lists if it is an export.
    fn framed(&self, passes: Passes) -> Result<(Records, Option<Survey>)> {
        let mut text = self.text(passes)?;
        self.input.range.into_iter().try_for_each(|range| text.confine(range))?;
        let exported = self.is_export.then(|| Survey::take_heading::<S>(&mut text, self.limits));
        let exported = exported.transpose()?.flatten();
        Ok((Records::new(self.syntax.framing(text, self.limits, self.is_export)?), exported))
    }

    fn text(&self, passes: Passes) -> Result<Text> {
        Text::new(InputFile::open(&self.input, passes)?, |start| {
            match self.encoding.filter(|_| !self.is_export) {
                None => S::declared_encoding(start),
                given => Ok(given),
            }
        })
    }

    fn at_line(&self, error: Error, line: u64) -> Error {
        error.at(format_args!("{}:{line}", self.source))
    }
}

impl<S: Syntax> Opened<S> {
    fn next_row(&mut self, syntax: &S, source: &str) -> Result<Option<Row>> {
        self.typing.remains = None;
        if !self.records.next()? && !self.is_partial {
            for name in self.typing.take_unseen() {
                tracing::warn!("{source}: no record has the column `{name}`, so it is all NULL");
            }
        }
        self.records.raw().map(|raw| self.typing.row(syntax, raw)).transpose()
    }
}

impl<S: Syntax> Reader for TreeReader<S> {
    type Item = Row;
    type Position = TreePosition;

    const VERIFIES_INPUT: bool = true;

    fn open(&mut self, from: Option<TreePosition>, _: &mut ChunkContext<'_>) -> Result<()> {
        // A replay goes through its file once before it writes anything.
        let passes = if from.is_some() || self.is_export { Passes::Several } else { Passes::One };
        self.opened = Some(self.start(from, passes)?);
        Ok(())
    }

    fn read(&mut self, _: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        let opened = self.opened.as_mut().ok_or_else(not_open)?;
        let (row, line) = (opened.next_row(&self.syntax, &self.source), opened.records.line);
        row.map_err(|error| self.at_line(error, line))
    }

    fn position(&self) -> TreePosition {
        self.opened.as_ref().map_or_else(TreePosition::default, |opened| TreePosition {
            trail: opened.records.trail,
            columns: opened.survey.clone(),
        })
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn schema(&self) -> Option<Schema> {
        self.opened.as_ref().map(|opened| opened.typing.columns.schema.clone())
    }

    fn origin(&self) -> Option<Origin<'_>> {
        let Opened { records, typing, heading, .. } = self.opened.as_ref()?;
        let raw = records.raw()?;
        let origin = Origin::new(&self.source, records.line, raw).under(heading);
        Some(origin.sized(raw.len() + typing.row_bytes()))
    }

    fn remains(&mut self) -> Option<Row> {
        self.opened.as_mut()?.typing.remains.take()
    }

    fn progress(&self) -> Option<Progress> {
        self.opened.as_ref()?.records.progress()
    }

    fn masker(&self, names: &[String]) -> Result<Box<dyn Masker>> {
        let columns = self.opened.as_ref().ok_or_else(not_open)?.typing.columns.clone();
        let masker = TreeMasker::new(self.syntax.clone(), columns, names);
        Ok(Box::new(masker.map_err(|error| error.at(&self.source))?))
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        self.input = file.into();
        (self.source, self.is_export, self.opened) = (self.input.name(), true, None);
        Ok(())
    }
}

impl<S: Syntax> Divisible for TreeReader<S> {
    fn obstacle(&self) -> Option<&'static str> {
        match self.encoding.map(Units::of) {
            _ if !self.syntax.is_lines() => Some("its records stand within one document"),
            Some(Units::Ebcdic) => Some("it is JSON in EBCDIC"),
            _ => self.input.obstacle(),
        }
    }

    fn walk(&self) -> Result<Box<dyn Walk>> {
        // The first line tells whether this is JSON Lines at all.
        let (mut records, _) =
            self.framed(Passes::Several).map_err(|error| error.at(&self.source))?;
        records.next().map_err(|error| self.at_line(error, records.line))?;
        Ok(Box::new(self.text(Passes::Several)?.into_lines()))
    }

    fn tell(&self, share: &mut Share) {
        share.columns = self.opened.as_ref().and_then(|opened| opened.survey.clone());
    }

    fn take(&mut self, share: &Share) {
        (self.input.range, self.adopted) = (share.range, share.columns.clone());
    }
}

fn not_open() -> Error {
    Error::internal("a reader was used before it was opened")
}
