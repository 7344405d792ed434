//! One connection to MySQL or MariaDB, whose transactions end only when they are told to.

use std::time::Duration;

use chunkwise_core::repository::Durability;
use chunkwise_core::{Error, Isolation, Result, Schema, TransactionSettings, Value};
use mysql::prelude::Queryable;
use mysql::{Conn, Row, Value as Wire};

use super::errors::number;
use super::link::{FOREVER, Link, drain, rows_of};
use super::{Mysql, catalog, loader, values};
use crate::Dialect;
use crate::branch::TwoPhase;
use crate::connection::{Connection, Loader, Statement, single};
use crate::query::Source;
use crate::statement::{commits_implicitly, with_marks};
use crate::table::TableName;
use crate::writing::Writable;

/// Set as a transaction begins. It is gone if anything ended that, such as a procedure that commits.
const WITNESS: &str = "SAVEPOINT chunkwise_begun";
const NO_SUCH_CONNECTION: u16 = 1094;
const CANNOT_BE_PREPARED: u16 = 1295;
const NO_SUCH_SAVEPOINT: u16 = 1305;
/// What a packet holds besides its values, and each value besides its bytes, at most.
const PACKET_OVERHEAD: usize = 64;
const VALUE_OVERHEAD: usize = 12;

pub(super) struct MyConnection {
    server: Mysql,
    link: Link,
    /// The settings of the open transaction.
    transaction: Option<TransactionSettings>,
    /// How long a transaction may sit idle before the server hangs up.
    idle_limit: Option<Duration>,
    /// For what must not share the transaction: ids, which no rollback may give back, and new tables.
    aside: Option<Box<Self>>,
    /// Whether a table was created since the transaction began.
    has_created: bool,
}

impl MyConnection {
    pub fn open(server: &Mysql) -> Result<Self> {
        let link = Link::open(server)?;
        Ok(Self {
            server: server.clone(),
            link,
            transaction: None,
            idle_limit: None,
            aside: None,
            has_created: false,
        })
    }

    /// A connection whose locks end with the `lease`, should its process be paused.
    pub fn open_for_repository(server: &Mysql, lease: Duration) -> Result<Self> {
        let mut connection = Self { idle_limit: Some(lease), ..Self::open(server)? };
        connection.script(&format!(
            "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; SET innodb_lock_wait_timeout = {}",
            (2 * seconds(lease)).max(30)
        ))?;
        Ok(connection)
    }

    pub fn link(&self) -> &Link {
        &self.link
    }

    /// Where to read the information schema. MySQL shows a transaction no table that is newer than its snapshot.
    pub fn catalog(&mut self) -> Result<&mut Self> {
        if self.has_created && self.transaction.is_some() { self.aside() } else { Ok(self) }
    }

    fn aside(&mut self) -> Result<&mut Self> {
        Ok(match &mut self.aside {
            Some(aside) => aside,
            none => none.insert(Box::new(Self::open(&self.server)?)),
        })
    }

    /// Lends the driver's connection, unless the transaction is lost.
    pub fn call<T>(&mut self, work: impl FnOnce(&mut Conn) -> mysql::Result<T>) -> Result<T> {
        if self.has_lost_transaction() {
            return Err(Error::config("the transaction was rolled back after an earlier error"));
        }
        self.link.call(work)
    }

    /// Runs `sql`, which is in MySQL's own form, as a prepared statement, and returns its row count.
    pub fn execute_native(&mut self, sql: &str, values: Vec<Wire>) -> Result<u64> {
        self.require_room(sql, &values)?;
        self.call(|conn| {
            drain(conn.exec_iter(sql, values)?)?;
            Ok(conn.affected_rows())
        })
    }

    /// Ends the connection that had this [`identity`](Connection::identity), if it is still there.
    pub fn evict(&mut self, identity: &str) -> Result<()> {
        let holder =
            self.query("SELECT NULLIF(IS_USED_LOCK(?), CONNECTION_ID())", &[identity.into()])?;
        let Some(id) = single::<i64>(holder)? else { return Ok(()) };
        let killed = self.call(|conn| match conn.query_drop(format!("KILL CONNECTION {id}")) {
            Err(error) if number(&error) == Some(NO_SUCH_CONNECTION) => Ok(()),
            killed => killed,
        });
        killed.map_err(|error| error.about("cannot end the connection of an earlier run"))
    }

    /// `sql` in MySQL's own form, and `values` for its marks.
    pub fn bound(&self, sql: &str, values: &[Value]) -> Result<(String, Vec<Wire>)> {
        if self.transaction.is_some() && commits_implicitly(sql, Dialect::Mysql) {
            return Err(Error::config("MySQL would commit the step's work before this statement, and without its checkpoint")
                .with_hint("run it in a `sql` tasklet, as a step of its own"));
        }
        let mut marks = values.iter().map(values::mark).collect::<Result<Vec<_>>>()?.into_iter();
        let sql =
            with_marks(sql, Dialect::Mysql, || marks.next().unwrap_or_else(|| "?".to_owned()));
        let values = values.iter().map(values::sent).collect::<Result<Vec<_>>>()?;
        self.require_room(&sql, &values)?;
        Ok((sql, values))
    }

    /// How many bytes of a packet [`weight`]s may add up to.
    pub fn room(&self) -> usize {
        self.link.max_packet.saturating_sub(PACKET_OVERHEAD)
    }

    /// A statement that is too long would cost the connection, and so would each retry.
    fn require_room(&self, sql: &str, values: &[Wire]) -> Result<()> {
        let bytes = values.iter().map(weight).sum::<usize>().max(sql.len());
        if bytes <= self.room() {
            return Ok(());
        }
        let limit = self.link.max_packet;
        Err(Error::conversion(format!(
            "it takes {bytes} bytes, and the server's max_allowed_packet is {limit}"
        ))
        .with_hint("raise that setting of the server"))
    }

    fn run(&mut self, sql: &str, values: &[Value], wants_rows: bool) -> Result<(Vec<Row>, u64)> {
        // The driver would take a label in a procedure's body for a named value.
        let is_definition = values.is_empty() && commits_implicitly(sql, Dialect::Mysql);
        let (sql, values) = self.bound(sql, values)?;
        self.call(|conn| {
            let prepared = match (!is_definition).then(|| conn.prep(&sql)) {
                Some(Err(error))
                    if values.is_empty() && number(&error) == Some(CANNOT_BE_PREPARED) =>
                {
                    None
                }
                prepared => prepared.transpose()?,
            };
            let rows = match prepared {
                None => rows_of(conn.query_iter(&sql)?)?,
                Some(statement) if wants_rows => rows_of(conn.exec_iter(statement, values)?)?,
                Some(statement) => {
                    drain(conn.exec_iter(statement, values)?).map(|()| Vec::new())?
                }
            };
            Ok((rows, conn.affected_rows()))
        })
    }

    /// Applies `settings`, and begins a transaction with the statements of `opening`.
    pub fn start(
        &mut self,
        autocommit: &str,
        opening: &str,
        settings: &TransactionSettings,
    ) -> Result<()> {
        let mut sql = format!(
            "SET {autocommit}, wait_timeout = {}",
            self.idle_limit.map_or(FOREVER, seconds)
        );
        sql.extend(self.limits(settings).iter().map(|(name, value)| format!(", {name} = {value}")));
        if let Some(isolation) = settings.isolation {
            sql += "; SET TRANSACTION ISOLATION LEVEL ";
            sql += match isolation {
                Isolation::ReadUncommitted => "READ UNCOMMITTED",
                Isolation::ReadCommitted => "READ COMMITTED",
                Isolation::RepeatableRead => "REPEATABLE READ",
                Isolation::Serializable => "SERIALIZABLE",
            };
        }
        self.link.script(&format!("{sql}; {opening}"))?;
        (self.transaction, self.link.rolled_back, self.has_created) =
            (Some(*settings), false, false);
        Ok(())
    }

    /// Takes the transaction for ended, and returns its [epilogue](Self::epilogue).
    pub fn leave_transaction(&mut self) -> String {
        let epilogue = self.epilogue();
        self.transaction = None;
        epilogue
    }

    /// What undoes the settings of the open transaction.
    fn epilogue(&self) -> String {
        let mut sql = format!("SET autocommit = 1, wait_timeout = {FOREVER}");
        let limits = self.transaction.iter().flat_map(|settings| self.limits(settings));
        sql.extend(limits.map(|(name, _)| format!(", {name} = DEFAULT")));
        sql
    }

    fn limits(&self, settings: &TransactionSettings) -> Vec<(&'static str, String)> {
        let waits = ["innodb_lock_wait_timeout", "lock_wait_timeout"];
        let Some(timeout) = settings.timeout else {
            let at_most = |wait| {
                waits.map(|name| {
                    (name, format!("CAST(LEAST(@@{name}, {}) AS UNSIGNED)", seconds(wait)))
                })
            };
            return settings.lock_wait.into_iter().flat_map(at_most).collect();
        };
        let millis = timeout.as_millis().clamp(1, u128::from(FOREVER) * 1000);
        let statement = match self.link.is_mariadb {
            true => ("max_statement_time", format!("{}.{:03}", millis / 1000, millis % 1000)),
            false => ("max_execution_time", millis.to_string()),
        };
        waits
            .into_iter()
            .map(|name| (name, seconds(timeout).to_string()))
            .chain([statement])
            .collect()
    }
}

/// How much of a packet `value` takes, at most.
pub(super) fn weight(value: &Wire) -> usize {
    VALUE_OVERHEAD + if let Wire::Bytes(bytes) = value { bytes.len() } else { 0 }
}

fn seconds(duration: Duration) -> u64 {
    (duration.as_secs_f64().ceil() as u64).clamp(1, FOREVER)
}

impl Connection for MyConnection {
    fn dialect(&self) -> Dialect {
        Dialect::Mysql
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        Ok(self.run(sql, values, false)?.1)
    }

    fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        let row = |row: Row| {
            let columns = row.columns();
            let values = row.unwrap_raw().into_iter().flatten().zip(columns.iter());
            values.map(|(value, column)| values::received(value, column)).collect()
        };
        self.run(sql, values, true)?.0.into_iter().map(row).collect()
    }

    fn source(&mut self) -> &mut dyn Source {
        self
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.call(|conn| drain(conn.query_iter(sql)?))
    }

    fn begin(&mut self, _: Durability, settings: &TransactionSettings) -> Result<()> {
        // With autocommit on, what followed a rollback by the server would commit on its own.
        self.start("autocommit = 0", &format!("START TRANSACTION; {WITNESS}"), settings)
    }

    fn has_lost_transaction(&self) -> bool {
        self.transaction.is_some() && self.link.rolled_back
    }

    fn commit(&mut self) -> Result<()> {
        let sql = format!("RELEASE {WITNESS}; COMMIT; {}", self.epilogue());
        let was_whole = self.call(|conn| match conn.query_iter(sql).and_then(drain) {
            Err(error) if number(&error) == Some(NO_SUCH_SAVEPOINT) => Ok(false),
            committed => committed.map(|()| true),
        })?;
        if !was_whole {
            return Err(Error::config("the step's own SQL has ended its transaction, and may have committed work that no checkpoint counts")
                .with_hint("call no procedure that commits, rolls back or runs DDL"));
        }
        self.transaction = None;
        Ok(())
    }

    fn rollback(&mut self) -> Result<()> {
        let sql = format!("ROLLBACK; {}", self.leave_transaction());
        self.link.script(&sql)
    }

    fn between_transactions(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        let Some(settings) = self.transaction else { return self.query(sql, values) };
        self.commit()?;
        let rows = self.query(sql, values);
        let begun = self.begin(Durability::Durable, &settings);
        rows.and_then(|rows| begun.map(|()| rows))
    }

    fn create(&mut self, script: &str) -> Result<()> {
        self.has_created = true;
        // On a connection of its own, since DDL commits. The lock ends with that.
        Link::open(&self.server)?
            .script(&format!("DO GET_LOCK('chunkwise_ddl', 30);\n{}", script.trim_end()))
    }

    fn locate(&mut self, name: &str) -> Result<Option<String>> {
        Ok(catalog::find(self, name)?.map(|table| table.to_string()))
    }

    fn require_rollback(&mut self, name: &str) -> Result<()> {
        catalog::find(self, name)?.map_or(Ok(()), |table| table.require_rollback(self))
    }

    fn seize(
        &mut self,
        owner: Option<&str>,
        claim: &Statement,
        patience: Duration,
    ) -> Result<Vec<Vec<Value>>> {
        owner.map_or(Ok(()), |owner| self.evict(owner))?;
        self.script(&format!("SET innodb_lock_wait_timeout = {}", seconds(patience)))?;
        let claimed = self.query(&claim.sql, &claim.values)?;
        self.script("SET innodb_lock_wait_timeout = DEFAULT").map(|()| claimed)
    }

    fn identity(&mut self) -> Result<Option<String>> {
        // A connection's id is used again after a restart, and the name of this lock is not.
        let name = format!("chunkwise_{:032x}", fastrand::u128(..));
        self.script(&format!("DO GET_LOCK('{name}', 0)"))?;
        Ok(Some(name))
    }

    fn next_id(&mut self, sequence: &str) -> Result<i64> {
        let aside = self.aside()?;
        if aside.execute(&format!("UPDATE {sequence} SET ID = LAST_INSERT_ID(ID + 1)"), &[])? != 1 {
            return Err(Error::config(format!("{sequence} must have exactly one row")));
        }
        aside.call(|conn| Ok(conn.last_insert_id() as i64))
    }

    fn two_phase(&mut self) -> Option<&mut dyn TwoPhase> {
        Some(self)
    }

    fn writable(&mut self) -> &mut dyn Writable {
        self
    }

    fn loader(&mut self, table: &TableName, schema: &Schema) -> Result<Option<Box<dyn Loader>>> {
        loader::plan(self, table, schema)
    }
}
