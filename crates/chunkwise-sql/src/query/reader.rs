//! The reader of a query: its settings, and its part in a step.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkwise_core::{
    ChunkContext, Error, Masker, Origin, Reader, Result, Schema, Scope, Type, Value,
};
use chunkwise_files::{CsvFormat, CsvReader};
use chunkwise_row::Row;

use super::keyset::{Filter, Keyset, Marker};
use super::ranges::{KeyRange, KeyRanges};
use super::scan::{QueryPosition, Scan};
use super::shape::{Misfit, Shape};
use super::{Query, SPARE_COLUMNS, Source, bytes_of, variable};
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
///
/// A value that does not fit its column's type is a `data.conversion` error, behind which reading
/// goes on. Rejects are CSV records, and their line is the row's number.
///
/// A clone has the same settings, and has yet to be opened.
#[must_use]
pub struct QueryReader {
    pub(super) query: Query,
    pub(super) key: Vec<String>,
    within: Option<Within>,
    /// An export of rejects, to read instead.
    rejects: Option<PathBuf>,
    input: Input,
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
        let query = Query::new(database, sql);
        Self { query, key: Vec::new(), within: None, rejects: None, input: Input::Closed }
    }

    /// The columns that it sorts and restarts by. They must be unique together, and never NULL.
    pub fn key(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { key: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Gives columns other types than the database does. The order of the rows stays the database's.
    pub fn types(mut self, types: impl IntoIterator<Item = (impl Into<String>, Type)>) -> Self {
        self.query.types.extend(types.into_iter().map(|(name, ty)| (name.into(), ty)));
        self
    }

    /// Reads only the rows whose `column` is greater than the step context's value under the key
    /// `above`, and at most that under `up_to`. Without the first there is no lower limit, and without
    /// the second there are no rows.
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
        let names = self.query.statement()?.names;
        let values = names.iter().map(|name| variable(scope, name).cloned().unwrap_or_default());
        let values: Vec<_> = values.collect();
        let mut source = self.query.connect()?;
        let shape = Shape::of(&self.query, &mut *source, &values, Vec::new())?;
        shape.require_rights(&mut *source, values.len())?;
        Keyset::of(&shape, &self.key)?;
        self.within.iter().try_for_each(|within| Marker::of(&shape, &within.column).map(drop))?;
        Ok(shape.schema)
    }

    /// The greatest value of `column` in the whole query, whatever [`within`](Self::within) says, or
    /// NULL if there is none.
    pub fn highest(&self, column: &str, scope: &Scope) -> Result<Value> {
        let (values, mut source) = (self.query.values(scope)?, self.query.connect()?);
        let shape = Shape::of(&self.query, &mut *source, &values, Vec::new())?;
        let highest =
            Marker::of(&shape, column)?.highest(&shape, Filter::none(values), &mut *source);
        highest.map_err(|error| error.at(&self.query.database))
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

    fn rows(&self, from: Option<QueryPosition>, scope: &Scope) -> Result<Rows> {
        let range = scope.share::<KeyRange>()?;
        let planned = range.as_ref().map(|range| range.start.clone());
        let position = QueryPosition::resume(from, planned, &self.key)?;
        let (source, shape, mut filter) = self.select(position.guessed()?, scope)?;
        if let Some(range) = &range {
            filter = range.narrow(filter, &shape)?;
        }
        let names: Vec<_> =
            shape.columns.iter().map(|column| column.name.as_str().into()).collect();
        let mut heading = Vec::new();
        CsvFormat::default().push_record(&names, &mut heading);
        heading.push(b'\n');
        let scan = Scan::new(self.query.clone(), source, shape, filter, position)?;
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
        let (query, key, within) = (self.query.clone(), self.key.clone(), self.within.clone());
        Self { query, key, within, rejects: self.rejects.clone(), input: Input::Closed }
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
        Err(error.about(format_args!("the row with the key {}", self.scan.position.last)))
    }
}

impl Reader for QueryReader {
    type Item = Row;
    type Position = QueryPosition;

    fn open(&mut self, from: Option<QueryPosition>, cx: &mut ChunkContext<'_>) -> Result<()> {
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
