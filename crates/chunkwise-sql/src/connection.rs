//! What the shared code needs from each database.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use chunkwise_core::repository::{Durability, Leasing};
use chunkwise_core::{Error, FromValue, Result, Schema, TransactionSettings, Value};
use chunkwise_row::Row;

use crate::branch::TwoPhase;
use crate::query::Source;
use crate::table::TableName;
use crate::writing::Writable;

/// A kind of database.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// PostgreSQL.
    Postgres,
    /// SQLite.
    Sqlite,
    /// MySQL and MariaDB.
    Mysql,
}

impl Dialect {
    /// `name` as a quoted identifier.
    pub(crate) fn quoted(self, name: &str) -> String {
        if self == Self::Mysql { format!("`{}`", name.replace('`', "``")) } else { quoted(name) }
    }
}

/// One database, as its URL names it.
pub(crate) trait Driver: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// The URL without its password or options.
    fn name(&self) -> String;

    /// The same database, with relative paths taken from `folder`.
    fn relative_to(&self, folder: &Path) -> Arc<dyn Driver>;

    /// Whether it is known, without connecting, that there is no such database yet.
    fn is_absent(&self) -> bool {
        false
    }

    fn connect(&self) -> Result<Box<dyn Connection>>;

    /// A connection to the database as a writer would find it, which creates nothing.
    fn connect_to_check(&self) -> Result<Box<dyn Connection>> {
        self.connect()
    }

    /// A connection for queries, which creates and changes nothing.
    fn connect_to_read(&self) -> Result<Box<dyn Source>>;

    /// A connection for the repository, which holds no lock for longer than a `lease`.
    fn connect_repository(&self, lease: Duration) -> Result<Box<dyn Connection>>;

    /// Takes the lease `key`, recording it in `table` if the database needs that.
    fn lease(&self, table: &str, key: [u8; 16], duration: Duration) -> Result<Leasing>;
}

/// Statements mark their values with `?`, and write a plain question mark as `??`.
pub(crate) trait Connection: Any + Send {
    fn dialect(&self) -> Dialect;

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64>;

    fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>>;

    /// Runs `statements` in order, in one round trip if it can, and returns their row counts.
    fn execute_all(&mut self, statements: &[Statement]) -> Result<Vec<u64>> {
        statements.iter().map(|statement| self.execute(&statement.sql, &statement.values)).collect()
    }

    /// Itself, for queries in its transaction.
    fn source(&mut self) -> &mut dyn Source;

    /// Runs statements that take no values and give no rows.
    fn script(&mut self, sql: &str) -> Result<()>;

    /// As [`script`](Self::script), but it may wait to go out with the next statement, which then fails
    /// in its place. A rollback drops it.
    fn defer(&mut self, sql: &str) -> Result<()> {
        self.script(sql)
    }

    fn begin(&mut self, durability: Durability, settings: &TransactionSettings) -> Result<()>;

    /// Whether an error has rolled back the whole transaction, its savepoints included.
    fn has_lost_transaction(&self) -> bool;

    fn commit(&mut self) -> Result<()>;

    /// Runs an UPDATE, and commits only if that has found a row. If not, a rollback must follow.
    fn commit_if_found(&mut self, update: &Statement) -> Result<bool> {
        let is_found = self.execute(&update.sql, &update.values)? > 0;
        if is_found { self.commit().map(|()| true) } else { Ok(false) }
    }

    fn rollback(&mut self) -> Result<()>;

    /// Runs a statement that commits by itself, after committing the open transaction, and goes on in a new one.
    fn between_transactions(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        self.query(sql, values)
    }

    /// Runs a script of `CREATE ... IF NOT EXISTS` in a transaction of its own, one client at a time.
    fn create(&mut self, script: &str) -> Result<()>;

    /// The full name of the table that `name`, written as in SQL, refers to, if there is one.
    fn locate(&mut self, name: &str) -> Result<Option<String>>;

    /// Fails if our own table `name` is there, and a rollback would leave its rows standing.
    fn require_rollback(&mut self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// Runs the query that claims a checkpoint, after ending the connection of its last `owner`.
    /// It waits for a lock until its `patience` is up.
    fn seize(
        &mut self,
        owner: Option<&str>,
        claim: &Statement,
        patience: Duration,
    ) -> Result<Vec<Vec<Value>>>;

    /// What [`seize`](Connection::seize) needs to end this connection, where that can be done.
    fn identity(&mut self) -> Result<Option<String>>;

    /// The next number of one of Spring Batch's id sequences.
    fn next_id(&mut self, sequence: &str) -> Result<i64>;

    /// Its part that prepares, if it has one.
    fn two_phase(&mut self) -> Option<&mut dyn TwoPhase> {
        None
    }

    /// Its part that writers other than a [`Loader`] use.
    fn writable(&mut self) -> &mut dyn Writable;

    /// The fastest right way to insert rows of `schema` into `table`, if that exists.
    fn loader(&mut self, table: &TableName, schema: &Schema) -> Result<Option<Box<dyn Loader>>>;
}

/// Inserts rows into one table. It outlives a lost connection, so it holds nothing of one.
pub(crate) trait Loader: Send + Sync {
    fn insert(&self, connection: &mut dyn Connection, rows: &[Row]) -> Result<()>;
}

/// The connection that a [`Loader`] was made for.
pub(crate) fn native<C: Connection>(connection: &mut dyn Connection) -> Result<&mut C> {
    let connection: &mut dyn Any = connection;
    connection
        .downcast_mut()
        .ok_or_else(|| Error::internal("a loader met another kind of database"))
}

pub(crate) struct Statement {
    pub sql: String,
    pub values: Vec<Value>,
}

impl Statement {
    pub fn new(sql: String, values: impl Into<Vec<Value>>) -> Self {
        Self { sql, values: values.into() }
    }
}

/// Hands out the values of one result row, from left to right.
pub(crate) struct Fields(std::vec::IntoIter<Value>);

impl Fields {
    pub fn of(row: Vec<Value>) -> Self {
        Self(row.into_iter())
    }

    pub fn take<T: FromValue>(&mut self) -> Result<T> {
        self.0.next().unwrap_or_default().get()
    }

    pub fn count(&mut self) -> Result<u64> {
        Ok(self.take::<Option<i64>>()?.unwrap_or(0).unsigned_abs())
    }
}

/// The first value of the first row, if there is one and it is not NULL.
pub(crate) fn single<T: FromValue>(rows: Vec<Vec<Value>>) -> Result<Option<T>> {
    rows.into_iter().next().map_or(Ok(None), |row| Fields::of(row).take())
}

/// A counter as a value. None comes near 63 bits.
pub(crate) fn count(count: u64) -> Value {
    Value::Integer(count as i64)
}

/// `name` as a quoted identifier.
pub(crate) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Names this process for whoever finds its lease taken.
pub(crate) fn this_process() -> String {
    let system = rustix::system::uname();
    format!("process {} on {}", std::process::id(), system.nodename().to_string_lossy())
}

/// How long a launch waits for a lease whose owner may have been killed a moment ago.
pub(crate) const LEASE_PATIENCE: Duration = Duration::from_secs(1);
