//! One connection to a SQLite file.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chunkwise_core::repository::Durability;
use chunkwise_core::{Error, Result, Schema, TransactionSettings, Value, class};
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, OpenFlags};

use super::errors::classify;
use super::loader::Inserts;
use super::patience::Patience;
use super::turns::{BUSY_LIMIT, BUSY_PAUSE, Turn, Turns};
use crate::Dialect;
use crate::connection::{Connection, Loader, Statement, single};
use crate::query::Source;
use crate::statement::numbered;
use crate::table::TableName;
use crate::writing::Writable;

const STEPS_BETWEEN_LOOKS: i32 = 100_000;

pub(super) struct SqliteConnection {
    inner: rusqlite::Connection,
    wal: bool,
    durability: Durability,
    in_transaction: bool,
    patience: Arc<Patience>,
    /// Whether it is one for writers, and not for queries, which change only temporary tables.
    takes_turns: bool,
    /// The open transaction's. It is dropped after `inner`, which holds the lock.
    turn: Option<Turn>,
}

impl SqliteConnection {
    pub fn open(path: &Path) -> Result<Self> {
        let mut connection = Self::with_flags(path, OpenFlags::default())?;
        connection.script("PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA")?;
        connection.wal = connection.journal_mode()? == "wal";
        if !connection.wal {
            // For this connection only. It saves creating and removing the journal for each chunk.
            connection.script("PRAGMA journal_mode = PERSIST")?;
        }
        connection.takes_turns = true;
        Ok(connection)
    }

    /// For reading. It is not read-only, or it could not undo what a killed writer left half done.
    pub fn open_existing(path: &Path) -> Result<Self> {
        Self::with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)
    }

    fn with_flags(path: &Path, flags: OpenFlags) -> Result<Self> {
        // Without the URI flag, so that every path is a plain path.
        let flags = flags - OpenFlags::SQLITE_OPEN_URI;
        let mut inner = rusqlite::Connection::open_with_flags(path, flags).map_err(classify)?;
        let patience = Patience::new(Turns::of(inner.path().map_or(path, Path::new)));
        let (while_busy, while_working) = (Arc::clone(&patience), Arc::clone(&patience));
        inner.busy_handler(Some(move |tries| while_busy.waits(tries))).map_err(classify)?;
        let interrupt = move || while_working.interrupts();
        inner.progress_handler(STEPS_BETWEEN_LOOKS, Some(interrupt)).map_err(classify)?;
        inner.set_prepared_statement_cache_capacity(64);
        Ok(Self {
            inner,
            wal: false,
            durability: Durability::Durable,
            in_transaction: false,
            patience,
            takes_turns: false,
            turn: None,
        })
    }

    pub fn driver(&self) -> &rusqlite::Connection {
        &self.inner
    }

    /// A new file gets a write-ahead log, so that readers never wait. Any other keeps its mode.
    fn journal_mode(&mut self) -> Result<String> {
        let deadline = Instant::now() + BUSY_LIMIT;
        loop {
            let is_new = single(self.query("PRAGMA page_count", &[])?)? == Some(0_i64);
            match self.query(
                if is_new { "PRAGMA journal_mode = WAL" } else { "PRAGMA journal_mode" },
                &[],
            ) {
                // Two that change the mode at once would deadlock, so SQLite refuses one at once.
                Err(error) if error.is(class::TIMEOUT) && Instant::now() < deadline => {
                    std::thread::sleep(BUSY_PAUSE);
                }
                mode => return Ok(single(mode?)?.unwrap_or_default()),
            }
        }
    }

    /// Some errors end the whole transaction. What followed would then commit without a checkpoint.
    fn check_transaction(&self) -> Result<()> {
        match self.has_lost_transaction() {
            true => {
                Err(Error::config("SQLite has rolled the transaction back after an earlier error"))
            }
            false => Ok(()),
        }
    }

    /// `sql` is in SQLite's own form.
    pub fn prepare(&self, sql: &str) -> Result<CachedStatement<'_>> {
        self.check_transaction()?;
        if self.in_transaction {
            self.patience.turns.note_work();
        }
        self.inner.prepare_cached(sql).map_err(classify)
    }

    /// Calls `run` with the bound statement, in a turn of its own if it writes outside a transaction.
    fn in_turn<T>(
        &self,
        sql: &str,
        values: &[Value],
        run: impl FnOnce(&mut CachedStatement<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut statement = self.bound(sql, values)?;
        if !self.takes_turns || self.in_transaction || statement.readonly() {
            return run(&mut statement);
        }
        let _turn = self.patience.turns.take(None)?;
        self.patience.begin_writing(None);
        let outcome = run(&mut statement);
        self.patience.end_writing();
        outcome
    }

    fn end_transaction(&mut self) {
        self.patience.end_writing();
        (self.in_transaction, self.turn) = (false, None);
    }

    pub fn total_changes(&self) -> u64 {
        self.inner.total_changes()
    }

    pub fn bound(&self, sql: &str, values: &[Value]) -> Result<CachedStatement<'_>> {
        let mut statement = self.prepare(&numbered(sql, Dialect::Sqlite))?;
        let (wanted, given) = (statement.parameter_count(), values.len());
        if wanted != given {
            return Err(Error::config(format!(
                "the statement takes {wanted} values, and got {given}"
            )));
        }
        let mut scratch = Vec::new();
        for (index, value) in values.iter().enumerate() {
            statement
                .raw_bind_parameter(index + 1, stored(value, &mut scratch)?)
                .map_err(classify)?;
        }
        Ok(statement)
    }
}

impl Drop for SqliteConnection {
    fn drop(&mut self) {
        self.takes_turns = false;
        // This removes the journal. One that stays is marked as empty, and does no harm.
        if self.query("PRAGMA journal_mode", &[]).is_ok_and(|mode| mode == [["persist".into()]])
            && let Err(error) = self.script("PRAGMA journal_mode = DELETE")
        {
            tracing::debug!("the journal stays: {error}");
        }
    }
}

/// `value` as SQLite stores it. What has no storage class of its own is text, decimals included.
#[inline]
pub(super) fn stored<'a>(value: &'a Value, scratch: &'a mut Vec<u8>) -> Result<ValueRef<'a>> {
    Ok(match value {
        Value::Null => ValueRef::Null,
        Value::Text(text) => ValueRef::Text(text.as_bytes()),
        Value::Integer(number) => ValueRef::Integer(*number),
        Value::Boolean(truth) => ValueRef::Integer(i64::from(*truth)),
        Value::Float(number) if number.is_nan() => {
            return Err(Error::conversion("SQLite would store NaN as NULL"));
        }
        Value::Float(number) => ValueRef::Real(*number),
        Value::Bytes(bytes) => ValueRef::Blob(bytes),
        _ => {
            scratch.clear();
            value.write_text(scratch);
            if let Value::Timestamptz(_) = value {
                // SQLite's date functions need the offset's minutes.
                scratch.extend_from_slice(b":00");
            }
            ValueRef::Text(scratch)
        }
    })
}

pub(super) fn loaded(value: ValueRef<'_>) -> Result<Value> {
    Ok(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Blob(bytes) => bytes.to_vec().into(),
        ValueRef::Text(bytes) => {
            str::from_utf8(bytes).map_err(|_| Error::conversion("stored text is not UTF-8"))?.into()
        }
    })
}

impl Connection for SqliteConnection {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        self.in_turn(sql, values, |statement| {
            let mut rows = statement.raw_query();
            let before = self.inner.total_changes();
            while rows.next().map_err(classify)?.is_some() {}
            // A statement that changes no rows leaves the last one's count standing.
            Ok(if self.inner.total_changes() == before { 0 } else { self.inner.changes() })
        })
    }

    fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        self.in_turn(sql, values, |statement| {
            let (mut rows, mut result) = (statement.raw_query(), Vec::new());
            while let Some(row) = rows.next().map_err(classify)? {
                let columns = 0..row.as_ref().column_count();
                result.push(
                    columns
                        .map(|at| loaded(row.get_ref(at).map_err(classify)?))
                        .collect::<Result<_>>()?,
                );
            }
            Ok(result)
        })
    }

    fn source(&mut self) -> &mut dyn Source {
        self
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.check_transaction()?;
        self.inner.execute_batch(sql).map_err(classify)
    }

    fn has_lost_transaction(&self) -> bool {
        self.in_transaction && self.inner.is_autocommit()
    }

    fn begin(&mut self, durability: Durability, settings: &TransactionSettings) -> Result<()> {
        // Only a write-ahead log stays whole through a power cut without its syncs.
        if self.wal && durability != self.durability {
            let lazy = durability == Durability::Lazy;
            self.script(if lazy {
                "PRAGMA synchronous = NORMAL"
            } else {
                "PRAGMA synchronous = EXTRA"
            })?;
            self.durability = durability;
        }
        let asked = Instant::now();
        self.turn = self.patience.turns.take(settings.timeout)?.or(self.turn.take());
        self.patience
            .begin_writing(settings.timeout.map(|limit| limit.saturating_sub(asked.elapsed())));
        // A deferred transaction fails, without waiting, if it reads and another then writes.
        self.script("BEGIN IMMEDIATE").inspect_err(|_| self.end_transaction())?;
        self.in_transaction = true;
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.script("COMMIT")?;
        self.end_transaction();
        Ok(())
    }

    fn rollback(&mut self) -> Result<()> {
        let _turn = self.turn.take();
        self.end_transaction();
        if self.inner.is_autocommit() { Ok(()) } else { self.script("ROLLBACK") }
    }

    fn create(&mut self, script: &str) -> Result<()> {
        self.begin(Durability::Durable, &TransactionSettings::default())?;
        let created = self.script(script).and_then(|()| self.commit());
        created.or_else(|error| self.rollback().and(Err(error)))
    }

    fn locate(&mut self, name: &str) -> Result<Option<String>> {
        single(self.query(
            "SELECT name FROM sqlite_master WHERE name = ? COLLATE NOCASE",
            &[name.into()],
        )?)
    }

    fn seize(
        &mut self,
        _: Option<&str>,
        claim: &Statement,
        _: Duration,
    ) -> Result<Vec<Vec<Value>>> {
        self.query(&claim.sql, &claim.values)
    }

    fn identity(&mut self) -> Result<Option<String>> {
        Ok(None)
    }

    fn next_id(&mut self, sequence: &str) -> Result<i64> {
        self.execute(&format!("INSERT INTO {sequence} VALUES (NULL)"), &[])?;
        let id = self.inner.last_insert_rowid();
        self.execute(&format!("DELETE FROM {sequence} WHERE ID < ?"), &[id.into()])?;
        Ok(id)
    }

    fn writable(&mut self) -> &mut dyn Writable {
        self
    }

    fn loader(&mut self, table: &TableName, schema: &Schema) -> Result<Option<Box<dyn Loader>>> {
        Ok(Inserts::plan(self, table, schema)?.map(|inserts| Box::new(inserts) as _))
    }
}
