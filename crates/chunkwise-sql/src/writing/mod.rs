//! Writers that run statements for each row, and what they need from each database.

pub(crate) mod check;
mod compile;
pub(crate) mod keyed;
mod order;
mod program;
mod sql_writer;

use std::borrow::Cow;
use std::sync::Arc;

use chunkwise_core::{Error, Result, Type, Value};
use chunkwise_row::Row;

use self::keyed::Keyed;
pub use self::sql_writer::{RowSql, SqlWriter};
use crate::Dialect;
use crate::connection::Connection;
use crate::table::TableName;

/// The part of a [`Connection`] that these writers and their checks use.
pub(crate) trait Writable {
    fn describe(&mut self, table: &TableName) -> Result<Option<Table>>;

    /// Fails if the role may not create `table`.
    fn require_create(&mut self, table: &TableName) -> Result<()>;

    /// Has the database look at `sql`, and runs nothing. For each `?`, `types` has the type that
    /// its value brings along, if the place where it stands should not choose one. To
    /// [run](Purpose::Run) with any `types`, a transaction must be open.
    fn prepare_for_rows(
        &mut self,
        sql: &str,
        types: &[Option<Type>],
        purpose: Purpose,
    ) -> Result<Prepared>;

    /// Runs `calls` in order, in as few round trips as it can. Up to the first that fails, each
    /// adds to `done`.
    fn run_calls(&mut self, calls: &[Call<'_>], done: &mut Vec<Outcome>) -> Result<(), Refusal>;

    /// A way to upsert many rows at once, if there is one with the result of one by one.
    fn bulk_upsert(&mut self, _keyed: &Keyed<'_>) -> Result<Option<Box<dyn Bulk>>> {
        Ok(None)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Perhaps in a transaction, which a refusal may end.
    Run,
    /// In no transaction. The role's rights are checked too.
    Check,
}

pub(crate) struct Table {
    pub dialect: Dialect,
    /// As it is written in SQL.
    pub name: String,
    pub columns: Vec<TableColumn>,
    pub primary_key: Vec<String>,
    /// The columns of each unique index that covers all rows, the primary key's included.
    pub unique_keys: Vec<Vec<String>>,
    /// The table that each foreign key refers to, and its own columns.
    pub references: Vec<(String, Vec<String>)>,
    /// Whether writing it is known to run no trigger, rule or policy.
    pub is_plain: bool,
    /// Why its rows would not commit and last with the checkpoint.
    pub fragility: Option<Error>,
}

pub(crate) struct TableColumn {
    pub name: String,
    pub when_omitted: Omitted,
    pub is_generated: bool,
    /// The type that a value must be given, so that the database adds it to the column exactly.
    pub adds: Option<Type>,
    pub fit: Arc<dyn Fit>,
}

/// What an insert that leaves a column out comes to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Omitted {
    Filled,
    Refused,
    /// Its default comes from a sequence that the role may not use.
    #[cfg(feature = "postgres")]
    Denied,
}

impl Table {
    /// The column of that name, or else one that differs from it just in case.
    pub fn column(&self, name: &str) -> Option<&TableColumn> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)))
    }
}

/// Gathers a catalogue's rows, which are sorted by their first part, into lists.
pub(crate) fn gathered<K: PartialEq>(rows: Vec<(K, String)>) -> Vec<(K, Vec<String>)> {
    let mut lists: Vec<(K, Vec<String>)> = Vec::new();
    for (key, name) in rows {
        match lists.last_mut() {
            Some((last, names)) if *last == key => names.push(name),
            _ => lists.push((key, vec![name])),
        }
    }
    lists
}

/// Makes a value one that its place holds exactly, or fails with a `data` error.
pub(crate) trait Fit: Send + Sync {
    fn fit_value<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>>;
}

/// A statement that a database has accepted. It holds nothing of a connection.
pub(crate) struct Prepared {
    /// In the database's own form.
    pub sql: String,
    /// For each value, what the database will take it as, where it says so.
    pub fits: Vec<Option<Arc<dyn Fit>>>,
    pub returns: Vec<(String, Option<Type>)>,
}

pub(crate) struct Call<'a> {
    pub statement: &'a Prepared,
    pub values: Vec<Cow<'a, Value>>,
    /// Which of the returned columns are needed.
    pub wanted: &'a [usize],
}

#[derive(Default)]
pub(crate) struct Outcome {
    /// How many rows it returned, or else found.
    pub count: u64,
    /// The wanted columns of the first row.
    pub values: Vec<Value>,
}

pub(crate) struct Refusal {
    pub error: Error,
    /// Which of the call's values is at fault, if the database says so.
    pub value: Option<usize>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, value: None }
    }
}

pub(crate) trait Bulk: Send + Sync {
    /// Writes all of `rows`, or else none and returns false. They then go one by one, which also
    /// finds the one at fault.
    fn try_write(&self, connection: &mut dyn Connection, rows: &[Row]) -> Result<bool>;
}
