//! A user's query: read in the order of a key, asked for each row, or made into partitions.

mod cache;
mod handover;
mod keyset;
mod lookup;
mod partitioner;
mod position;
mod ranges;
mod reader;
mod scan;
mod shape;
mod tally;

use std::collections::VecDeque;

use chunkwise_core::{Error, Result, Scope, Type, Value};

pub use self::lookup::{Lookup, Missing};
pub use self::partitioner::QueryPartitioner;
pub use self::ranges::KeyRanges;
pub use self::reader::{QueryReader, Resume};
#[cfg(feature = "mysql")]
pub(crate) use self::shape::select;
use crate::statement::Marked;
use crate::{Database, Sql};

/// About how much memory one [fetch](Cursor::fetch) takes.
pub(crate) const FETCH_BYTES: usize = 256 << 10;

/// Room for computed columns, so that adding a few does not move the row.
pub(crate) const SPARE_COLUMNS: usize = 2;

/// The longest text in a key on MySQL, which sorts by the start of a text only.
pub(crate) const MYSQL_KEY_BYTES: usize = 3072;

/// What queries need from each database.
///
/// Values come as they are stored. One that no [`Value`] of its column's type holds comes as its
/// text, and text that is not UTF-8 as its bytes.
pub(crate) trait Source: Send {
    /// The columns of `sql`, which does not run. Only the types of `values` matter.
    fn describe(&mut self, sql: &str, values: &[Value]) -> Result<Vec<ResultColumn>>;

    /// The few rows of `sql`, which stays prepared.
    fn find(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>>;

    /// The rows of `sql` as they are now, whatever is written while they are read.
    fn stream(self: Box<Self>, sql: &str, values: &[Value]) -> Result<Box<dyn Cursor>>;
}

pub(crate) trait Cursor: Send {
    /// Appends some rows, and says whether there may be more.
    fn fetch(&mut self, rows: &mut VecDeque<Vec<Value>>) -> Result<bool>;
}

/// A column of a result, as its database describes it.
pub(crate) struct ResultColumn {
    pub name: String,
    /// `None` if only its values can tell, as for what SQLite computes.
    pub ty: Option<Type>,
    /// The type in which the server must send it, if we cannot decode its own.
    pub cast: Option<&'static str>,
    /// The declared digits behind the point, where the stored number has lost its zeros.
    pub scale: i16,
    /// Whether the database compares it with a value in the order in which it sorts it.
    pub sorts_as_compared: bool,
}

impl ResultColumn {
    pub fn new(name: impl Into<String>, ty: Option<Type>) -> Self {
        Self { name: name.into(), ty, cast: None, scale: 0, sorts_as_compared: true }
    }
}

/// Roughly the memory that `values` take.
pub(crate) fn bytes_of(values: &[Value]) -> usize {
    let behind = |value: &Value| match value {
        Value::Text(text) if text.is_heap_allocated() => text.len(),
        Value::Json(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Decimal(number) if number.units().is_none() => number.to_string().len(),
        _ => 0,
    };
    size_of::<Vec<Value>>() + size_of_val(values) + values.iter().map(behind).sum::<usize>()
}

/// What all that runs a query is told.
#[derive(Clone, Debug)]
struct Query {
    database: Database,
    sql: Sql,
    types: Vec<(String, Type)>,
    /// What `:NAME` stands for.
    constants: Vec<(String, Value)>,
    /// If columns are named as properties: the spellings that are wanted.
    properties: Option<Vec<String>>,
}

impl Query {
    fn new(database: Database, sql: Sql) -> Self {
        Self { database, sql, types: Vec::new(), constants: Vec::new(), properties: None }
    }

    fn statement(&self) -> Result<Marked> {
        let statements = <[_; 1]>::try_from(self.sql.statements(self.database.dialect()));
        statements.map(|[only]| only).map_err(|all| {
            Error::config(format!("a query is one statement, and this is {}", all.len()))
        })
    }

    /// The values of its variables.
    fn values(&self, scope: &Scope) -> Result<Vec<Value>> {
        self.statement()?.names.iter().map(|name| self.value(scope, name).cloned()).collect()
    }

    fn value<'a>(&'a self, scope: &'a Scope, name: &str) -> Result<&'a Value> {
        let constant = self.constants.iter().find(|(known, _)| known == name);
        constant.map_or_else(|| variable(scope, name), |(_, value)| Ok(value))
    }

    fn connect(&self) -> Result<Box<dyn Source>> {
        self.database.driver.connect_to_read().map_err(|error| error.at(&self.database))
    }
}

/// The value of `:params.NAME`, `:job.NAME` or `:step.NAME`.
fn variable<'a>(scope: &'a Scope, name: &str) -> Result<&'a Value> {
    let value = name.split_once('.').and_then(|(namespace, key)| scope.variable(namespace, key));
    value.ok_or_else(|| Error::config(format!("the SQL needs `:{name}`, which has no value")))
}
