//! The reader of a query: its settings, and its part in a step.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkwise_core::{
    ChunkContext, Error, Masker, Origin, Reader, Result, Schema, Scope, Type, Value,
};
use chunkwise_files::{CsvFormat, CsvReader};
use chunkwise_row::Row;

use super::handover::SpringReader;
use super::keyset::{Filter, Keyset, Marker};
use super::position::QueryPosition;
use super::ranges::{KeyRange, KeyRanges};
use super::scan::Scan;
use super::shape::{Misfit, Shape};
use super::{Query, SPARE_COLUMNS, Source, bytes_of};
use crate::{Database, Sql};

/// Reads the rows of a query in the order of a key, on a connection of its own.
/// See [`Database::query`].
///
/// ```no_run
/// # use chunkwise_core::Type;
/// # use chunkwise_sql::{Database, Sql};
/// let shop = Database::parse("sqlite:shop.db")?;
/// let reader = shop
///     .query(Sql::parse("SELECT * FROM orders WHERE day = :params.day")?)
///     .key(["id"])
///     .types([("total", Type::Decimal)]);
/// # Ok::<(), chunkwise_core::Error>(())
/// ```
///
/// A restart goes on behind the last committed key, up to the highest that there was at the first
/// start. So the job may update or delete the rows that it selects, but must leave their keys alone.
/// A query with no key keeps its own order, and must say how to [`resume`](Self::resume).
///
/// A value that does not fit its column's type is a `data.conversion` error, behind which reading
/// goes on. Rejects are CSV records, and their line is the row's number. Masks, exports and replays
/// work as for a CSV file, and a replay asks the database only for the columns' types.
///
/// A clone has the same settings, and has yet to be opened.
#[must_use]
pub struct QueryReader {
    pub(super) query: Query,
    pub(super) key: Vec<String>,
    pub(super) descending: Vec<String>,
    resume: Resume,
    end_after: u64,
    spring: Option<SpringReader>,
    within: Option<Within>,
    /// An export of rejects, to read instead.
    rejects: Option<PathBuf>,
    input: Input,
}

chunkwise_core::opaque_debug!(QueryReader);

/// Where a restart of a [`QueryReader`] goes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resume {
    /// Behind the last committed key.
    #[default]
    Key,
    /// For a query with no key: behind as many rows as are committed. If it no longer begins with
    /// those, that is a `config.changed-input` error.
    Count,
    /// At the first row, for a job that takes each row out of the query as it writes it.
    Top,
}

#[derive(Clone)]
struct Within {
    column: String,
    above: String,
    up_to: String,
}

enum Input {
    Closed,
    Rows(Box<Rows>),
    Rejects(Box<CsvReader>),
}

struct Rows {
    scan: Scan,
    source: Arc<str>,
    heading: Vec<u8>,
    /// How many rows the partitions before this one have.
    rows_before: u64,
    /// The last row's text, if the step keeps records.
    raw: Vec<u8>,
    /// The last row's memory, or `None` if the last read gave no row.
    size: Option<usize>,
    remains: Option<Row>,
}

impl QueryReader {
    pub(crate) fn new(database: Database, sql: Sql) -> Self {
        Self {
            query: Query::new(database, sql),
            key: Vec::new(),
            descending: Vec::new(),
            resume: Resume::Key,
            end_after: u64::MAX,
            spring: None,
            within: None,
            rejects: None,
            input: Input::Closed,
        }
    }

    /// The columns that it sorts and restarts by. They must be unique together, and never NULL.
    pub fn key(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { key: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// The columns of the [`key`](Self::key) that sort from the highest value down.
    pub fn descending(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { descending: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Where a restart goes on. Behind the key, unless it is set.
    pub fn resume(self, resume: Resume) -> Self {
        Self { resume, ..self }
    }

    /// Ends after this many rows, bad ones included.
    pub fn end_after(self, end_after: u64) -> Self {
        Self { end_after, ..self }
    }

    /// Binds each `:NAME` in the SQL to its value.
    pub fn values(mut self, values: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Self {
        self.query.constants.extend(values.into_iter().map(|(name, value)| (name.into(), value)));
        self
    }

    /// Names the rows' columns as Java's properties: `customer_id` becomes `customerId`, or the one of
    /// the `wanted` names that differs from it only in case and punctuation. Other settings keep the
    /// database's names.
    #[doc(hidden)]
    pub fn property_names(mut self, wanted: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.query.properties = Some(wanted.into_iter().map(Into::into).collect());
        self
    }

    /// Lets it finish a step that failed under Spring Batch, where it had one of these `names`: as a
    /// paging reader with this `page_size`, or else as a cursor.
    #[doc(hidden)]
    pub fn spring_names(
        self,
        names: impl IntoIterator<Item = impl Into<String>>,
        page_size: Option<NonZeroUsize>,
    ) -> Self {
        let names = names.into_iter().map(Into::into).collect();
        Self { spring: Some(SpringReader { names, page_size }), ..self }
    }

    /// Fails if its settings contradict each other. It does not connect.
    pub fn validate(&self) -> Result<()> {
        let is_paged = self.spring.as_ref().is_some_and(|spring| spring.page_size.is_some());
        let needs_key = is_paged || self.within.is_some() || !self.descending.is_empty();
        let (message, hint) = match (self.key.is_empty(), self.resume) {
            (true, Resume::Key) => (
                "a query needs a `key`",
                "name its unique columns, or keep its own order with `resume = \"count\"`",
            ),
            (true, _) if needs_key => {
                ("a mark, `descending` and a page size need a `key`", "name its unique columns")
            }
            (false, Resume::Count) => ("a query with a `key` resumes by it", "leave `resume` out"),
            _ => return Ok(()),
        };
        Err(Error::config(message).with_hint(hint))
    }

    /// Gives columns other types than the database does. The order of the rows stays the database's.
    pub fn types(mut self, types: impl IntoIterator<Item = (impl Into<String>, Type)>) -> Self {
        self.query.types.extend(types.into_iter().map(|(name, ty)| (name.into(), ty)));
        self
    }

    /// Reads only the rows whose `column` is greater than the step context's value under the key
    /// `above`, and at most that under `up_to`. Without the first there is no lower limit, and without
    /// the second there are no rows.
    #[doc(hidden)]
    pub fn within(
        self,
        column: impl Into<String>,
        above: impl Into<String>,
        up_to: impl Into<String>,
    ) -> Self {
        let within = Within { column: column.into(), above: above.into(), up_to: up_to.into() };
        Self { within: Some(within), ..self }
    }

    /// A partitioner that cuts its rows into `count` ranges of their key, for a step that reads with it.
    pub fn ranges(&self, count: NonZeroUsize) -> KeyRanges {
        KeyRanges::new(self.clone(), count)
    }

    /// The columns that its rows will have. This also checks the key's columns, and changes nothing.
    /// A variable that has no value yet counts as NULL.
    pub fn columns(&self, scope: &Scope) -> Result<Schema> {
        self.validate()?;
        let names = self.query.statement()?.names;
        let values =
            names.iter().map(|name| self.query.value(scope, name).cloned().unwrap_or_default());
        let values: Vec<_> = values.collect();
        let mut source = self.query.connect()?;
        let shape = Shape::of(&self.query, &mut *source, &values, Vec::new())?;
        shape.require_rights(&mut *source, values.len())?;
        if !self.key.is_empty() {
            Keyset::of(&shape, &self.key, &self.descending)?;
        }
        self.within.iter().try_for_each(|within| Marker::of(&shape, &within.column).map(drop))?;
        Ok(shape.schema)
    }

    /// The greatest value of `column` in the whole query, whatever [`within`](Self::within) says, or
    /// NULL if there is none.
    #[doc(hidden)]
    pub fn highest(&self, column: &str, scope: &Scope) -> Result<Value> {
        let (values, mut source) = (self.query.values(scope)?, self.query.connect()?);
        let shape = Shape::of(&self.query, &mut *source, &values, Vec::new())?;
        let highest =
            Marker::of(&shape, column)?.highest(&shape, Filter::none(values), &mut *source);
        highest.map_err(|error| error.at(&self.query.database))
    }

    pub(super) fn require_ranges(&self) -> Result<()> {
        if self.resume == Resume::Key && self.end_after == u64::MAX {
            return Ok(());
        }
        Err(Error::config(
            "a query is cut into ranges only if it resumes by its `key`, and has no `end-after`",
        ))
    }

    /// Whether `scope` has a value for each variable of its SQL.
    pub(crate) fn is_bound_in(&self, scope: &Scope) -> bool {
        self.query.values(scope).is_ok()
    }

    /// A connection, the query's shape, and the filter for the rows that the step as a whole takes.
    pub(super) fn select(
        &self,
        guessed: Vec<(String, Type)>,
        scope: &Scope,
    ) -> Result<(Box<dyn Source>, Shape, Filter)> {
        let (values, mut source) = (self.query.values(scope)?, self.query.connect()?);
        let shape = Shape::of(&self.query, &mut *source, &values, guessed)?;
        let mut filter = Filter::none(values);
        if let Some(within) = &self.within {
            filter = within.narrow(filter, &shape, scope)?;
        }
        Ok((source, shape, filter))
    }

    fn rows(&self, from: Option<QueryPosition>, cx: &mut ChunkContext<'_>) -> Result<Rows> {
        self.validate()?;
        let range = cx.share::<KeyRange>()?;
        let planned = range.as_ref().map(|range| range.start.clone());
        let mut position = QueryPosition::resume(from, planned, self)?;
        let (source, shape, mut filter) = self.select(position.guessed()?, cx)?;
        self.take_over(&shape, &mut position, cx)?;
        if let Some(range) = &range {
            filter = range.narrow(filter, &shape)?;
        }
        let names: Vec<_> =
            shape.schema.columns().iter().map(|column| column.name.as_str().into()).collect();
        let mut heading = Vec::new();
        CsvFormat::default().push_record(&names, &mut heading);
        heading.push(b'\n');
        let scan = Scan::new(self.query.clone(), source, shape, filter, position, self.end_after)?;
        Ok(Rows {
            scan,
            rows_before: range.map_or(0, |range| range.rows_before),
            source: "query".into(),
            heading,
            raw: Vec::new(),
            size: None,
            remains: None,
        })
    }

    fn take_over(
        &self,
        shape: &Shape,
        position: &mut QueryPosition,
        cx: &mut ChunkContext<'_>,
    ) -> Result<()> {
        self.spring.iter().flat_map(|it| &it.names).for_each(|name| cx.note_spring_name(name));
        let (Some(spring), Some(saved)) = (&self.spring, cx.handover()) else { return Ok(()) };
        if self.resume != Resume::Top
            && !position.is_begun()
            && !spring.take_over(saved, shape, position)?
        {
            return Ok(());
        }
        if position.ahead > 0 {
            tracing::warn!(
                "{}: passing over {} rows of the query, which Spring Batch has only counted",
                self.query.database,
                position.ahead
            );
        }
        cx.accept_handover();
        Ok(())
    }

    fn rejects(&self, file: &Path, cx: &mut ChunkContext<'_>) -> Result<CsvReader> {
        let schema = self.columns(cx)?;
        let types = schema.columns().iter().map(|column| (&column.name, column.ty));
        let mut reader =
            CsvReader::open(file).delimiter(b',').types(types).max_record_bytes(usize::MAX / 4);
        reader.redirect(file)?;
        reader.open(None, cx).map(|()| reader)
    }
}

impl Clone for QueryReader {
    fn clone(&self) -> Self {
        Self {
            query: self.query.clone(),
            key: self.key.clone(),
            descending: self.descending.clone(),
            spring: self.spring.clone(),
            within: self.within.clone(),
            rejects: self.rejects.clone(),
            input: Input::Closed,
            ..*self
        }
    }
}

impl Within {
    fn narrow(&self, mut filter: Filter, shape: &Shape, scope: &Scope) -> Result<Filter> {
        let (marker, context) = (Marker::of(shape, &self.column)?, scope.step_context());
        let Some(up_to) = context.value(&self.up_to) else {
            return Ok(filter.and_nothing());
        };
        if let Some(above) = context.value(&self.above) {
            filter = marker.limit(shape, filter, ">", above)?;
        }
        marker.limit(shape, filter, "<=", up_to)
    }
}

impl Rows {
    fn read(&mut self, keeps_records: bool) -> Result<Option<Row>> {
        (self.size, self.remains) = (None, None);
        let Some(mut values) = self.scan.next()? else { return Ok(None) };
        let misfit = self.scan.shape.fit_row(&mut values);
        self.size = Some(bytes_of(&values) + SPARE_COLUMNS * size_of::<Value>());
        if keeps_records {
            self.raw.clear();
            CsvFormat::default().push_record(&values, &mut self.raw);
        }
        let Some(Misfit { error, columns }) = misfit else { return Ok(Some(Row(values))) };
        columns.into_iter().for_each(|at| values[at] = Value::Null);
        self.remains = Some(Row(values));
        Err(match &self.scan.position {
            QueryPosition { key, rows, .. } if key.is_empty() => {
                error.about(format_args!("row {rows}"))
            }
            QueryPosition { last, .. } => error.about(format_args!("the row with the key {last}")),
        })
    }
}

impl Reader for QueryReader {
    type Item = Row;
    type Position = QueryPosition;

    fn open(&mut self, from: Option<QueryPosition>, cx: &mut ChunkContext<'_>) -> Result<()> {
        // Only a new execution starts over.
        let from =
            from.filter(|_| self.resume != Resume::Top || matches!(self.input, Input::Rows(_)));
        self.input = Input::Closed;
        self.input = match &self.rejects {
            Some(file) => Input::Rejects(Box::new(self.rejects(file, cx)?)),
            None => Input::Rows(Box::new(self.rows(from, cx)?)),
        };
        Ok(())
    }

    fn read(&mut self, cx: &mut ChunkContext<'_>) -> Result<Option<Row>> {
        match &mut self.input {
            Input::Rows(rows) => rows.read(cx.keeps_records()),
            Input::Rejects(reader) => reader.read(cx),
            Input::Closed => Err(not_open()),
        }
    }

    fn position(&self) -> QueryPosition {
        match &self.input {
            Input::Rows(rows) => rows.scan.position.clone(),
            Input::Rejects(_) | Input::Closed => QueryPosition::default(),
        }
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn schema(&self) -> Option<Schema> {
        match &self.input {
            Input::Rows(rows) => Some(rows.scan.shape.schema.clone()),
            Input::Rejects(reader) => reader.schema(),
            Input::Closed => None,
        }
    }

    fn origin(&self) -> Option<Origin<'_>> {
        match &self.input {
            Input::Rows(rows) => {
                let number = rows.rows_before + rows.scan.position.rows;
                let origin = Origin::new(&rows.source, number, &rows.raw);
                Some(origin.under(&rows.heading).sized(rows.size?))
            }
            Input::Rejects(reader) => reader.origin(),
            Input::Closed => None,
        }
    }

    fn remains(&mut self) -> Option<Row> {
        match &mut self.input {
            Input::Rows(rows) => rows.remains.take(),
            Input::Rejects(reader) => reader.remains(),
            Input::Closed => None,
        }
    }

    fn masker(&self, columns: &[String]) -> Result<Box<dyn Masker>> {
        CsvFormat::default().masker(&self.schema().ok_or_else(not_open)?, columns)
    }

    fn redirect(&mut self, file: &Path) -> Result<()> {
        (self.rejects, self.input) = (Some(file.to_owned()), Input::Closed);
        Ok(())
    }
}

fn not_open() -> Error {
    Error::internal("a query reader was used before it was opened")
}
