//! A step's connection to a SQL decider, and its row in the checkpoint table.

use std::any::Any;
use std::ops::Range;
use std::time::Duration;

use chunkwise_core::protocol::{
    Claim, Decision, DedupKey, Rejects, Session, StepKey, StoredCheckpoint, Transaction,
};
use chunkwise_core::repository::{Durability, taken_over};
use chunkwise_core::{ChunkContext, Error, Reject, Result, TransactionSettings, Value, class};
use jiff::Timestamp;

use crate::branch::SqlBranch;
use crate::connection::{Connection, Fields, Statement, count, single};
use crate::dedup::DedupTable;
use crate::rejects::RejectTable;
use crate::state::{state_ddl, state_table};
use crate::statement::refuse_transaction_control;
use crate::{Database, Dialect};

/// PostgreSQL caches 64 subtransactions of each backend, and all snapshots slow down beyond that.
const POSTGRES_SAVEPOINTS: usize = 60;
const UNSEEN_WAITS: &str = "a lock may be held by a killed run's branch in doubt, which `chunkwise show` \
    lists and `chunkwise recover` settles; by a job that takes the same databases in another order; or by \
    this step, if two of its connections reach one database. The transaction's `timeout` sets the limit";
const CLAIM_PATIENCE: Duration = Duration::from_secs(30);

/// What follows the columns of each of our tables on MySQL: rows that roll back, and text that is
/// compared byte for byte, which MySQL and MariaDB each have their own name for.
pub(crate) const MYSQL_OPTIONS: &str = " ENGINE = InnoDB CHARACTER SET utf8mb4
  /*!80017 COLLATE utf8mb4_0900_bin */ /*M!100202 COLLATE utf8mb4_nopad_bin */";

/// The type of text of any length, and what follows a table's columns.
pub(crate) fn text_and_options(dialect: Dialect) -> (&'static str, &'static str) {
    if dialect == Dialect::Mysql { ("LONGTEXT", MYSQL_OPTIONS) } else { ("TEXT", "") }
}

/// The table that goes with a checkpoint table, and has `noun` in the place of "checkpoint".
pub(crate) fn beside(checkpoints: &str, noun: &str) -> String {
    let name = checkpoints.trim_end_matches('`');
    let stem = &name[..name.len().saturating_sub("checkpoint".len())];
    format!("{stem}{noun}{}", &checkpoints[name.len()..])
}

/// Creates the checkpoint `table`, and those of rejects, state and dedup keys. The checkpoint's comes last,
/// since it is the one that is looked for, and MySQL commits each by itself.
pub(crate) fn checkpoint_ddl(table: &str, dialect: Dialect) -> String {
    let (rejects, state) = (RejectTable::beside(table).ddl(dialect), state_ddl(table, dialect));
    let dedup = DedupTable::beside(table).ddl(dialect);
    let (text, options) = text_and_options(dialect);
    format!(
        "{rejects}
{state}
{dedup}
CREATE TABLE IF NOT EXISTS {table} (
    step_key VARCHAR(32) NOT NULL PRIMARY KEY,
    job_name TEXT NOT NULL,
    step_name TEXT NOT NULL,
    repository TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    owner TEXT,
    state {text}
){options};
"
    )
}

/// When raising a row's epoch also sets its `repository`.
#[derive(Clone, Copy)]
pub(crate) enum Label<'a> {
    IfNew(&'a str),
    Always(&'a str),
}

pub(crate) struct SqlSession {
    database: Database,
    pub connection: Box<dyn Connection>,
    /// The checkpoint table's full name, so that no statement of the user's can redirect it.
    table: Option<String>,
    /// The repository's updates, which go out with the checkpoint. Each must find its row.
    pub with_checkpoint: Vec<Statement>,
    /// The levels of the open transaction's savepoints, or `None` outside a transaction.
    savepoints: Option<Vec<u8>>,
    /// Whether the open transaction has work that must not commit before its checkpoint.
    pub holds_work: bool,
    /// Whether its transactions span several databases.
    has_branches: bool,
}

impl SqlSession {
    pub fn open(database: &Database) -> Result<Self> {
        let connection = database.driver.connect()?;
        Ok(Self {
            database: database.clone(),
            connection,
            table: None,
            with_checkpoint: Vec::new(),
            savepoints: None,
            holds_work: false,
            has_branches: false,
        })
    }

    pub fn within(transaction: &mut dyn Transaction) -> Option<&mut Self> {
        let transaction: &mut dyn Any = transaction;
        match transaction.is::<Self>() {
            true => transaction.downcast_mut(),
            false => transaction.downcast_mut::<SqlBranch>().map(|branch| &mut branch.session),
        }
    }

    pub fn is_on(&self, database: &Database) -> bool {
        self.database.to_string() == database.to_string()
    }

    /// The chunk's transaction, or its branch, on `database`.
    pub fn of<'a>(cx: &'a mut ChunkContext<'_>, database: &Database) -> Result<&'a mut Self> {
        let session = Self::within(cx.transaction_on(&database.to_string())?);
        session.filter(|session| session.is_on(database)).ok_or_else(|| {
            Error::config(format!("the step changes {database}, and has its checkpoint elsewhere"))
                .with_hint("name that database as the step's `connection`, or as a `branch`")
        })
    }

    /// Runs `work` on the connection, in a transaction of its own if the step has none. In the
    /// step's, it sets no savepoint: the step undoes failed work, and sets one only if it may skip.
    pub fn atomically(
        &mut self,
        work: impl FnOnce(&mut dyn Connection) -> Result<()>,
    ) -> Result<()> {
        self.holds_work = self.savepoints.is_some();
        let done = match self.savepoints {
            Some(_) => work(&mut *self.connection),
            None => (self.connection.begin(Durability::Durable, &TransactionSettings::default()))
                .and_then(|()| work(&mut *self.connection))
                .and_then(|()| self.connection.commit())
                .inspect_err(|_| {
                    if let Err(also) = self.connection.rollback() {
                        tracing::debug!("the rollback failed too: {also}");
                    }
                }),
        };
        self.placed(done)
    }

    /// Names the database in an error that is about it, and not about a record.
    pub fn placed<T>(&self, result: Result<T>) -> Result<T> {
        let is_outage = |error: &Error| error.is(class::CONNECTION) || error.is(class::IO);
        result.map_err(|error| match error {
            _ if is_outage(&error) => error.at(&self.database),
            _ if self.has_branches && error.is(class::TIMEOUT) => {
                error.at(&self.database).with_hint(UNSEEN_WAITS)
            }
            _ => error,
        })
    }

    /// Stores the decision, and commits.
    fn decide(&mut self, decision: &Decision<'_>) -> Result<()> {
        let table = self.table()?;
        let rejects = RejectTable::beside(&table);
        let mut statements = std::mem::take(&mut self.with_checkpoint);
        match decision.rejects {
            Rejects::Add(new) => {
                statements.extend(rejects.upserts(self.connection.dialect(), decision.key, new))
            }
            Rejects::Update(key, replayed) => {
                statements.extend(replayed.iter().map(|one| rejects.update(key, one)))
            }
            Rejects::Forget => rejects.forget(&mut *self.connection, decision.key, 0)?,
        }
        if !statements.is_empty() && self.connection.execute_all(&statements)?.contains(&0) {
            return Err(taken_over());
        }
        let sql = format!(
            "UPDATE {table} SET seq = seq + 1, repository = ?, state = ?
             WHERE step_key = ? AND epoch = ? AND seq = ?"
        );
        let mut values: Vec<Value> =
            [decision.repository, decision.state, &decision.key.hash].map(Value::from).into();
        values.extend([count(decision.epoch), count(decision.sequence)]);
        let committed = self.connection.commit_if_found(&Statement::new(sql, values));
        committed.map_err(explain_deferred)?.then_some(()).ok_or_else(taken_over)
    }

    /// Makes this connection the owner of a row, and moves that from the start of `epochs` to their end.
    pub fn raise(
        &mut self,
        key: &StepKey,
        epochs: Range<u64>,
        label: Label<'_>,
        patience: Duration,
    ) -> Result<Option<StoredCheckpoint>> {
        let table = self.table()?;
        let StepKey { hash, job, step, .. } = key;
        let sql = format!("SELECT owner FROM {table} WHERE step_key = ? AND epoch = ?");
        let owner = self.connection.query(&sql, &[hash.as_str().into(), count(epochs.start)])?;
        // One statement, so that a claimant that is paused holds no lock. It is an upsert, which
        // also waits for a row that is still being inserted.
        let columns = "(step_key, job_name, step_name, repository, epoch, seq, owner) VALUES (?, ?, ?, ?, ?, 0, ?)";
        let seen = epochs.start;
        let is_mysql = self.connection.dialect() == Dialect::Mysql;
        let (repository, relabel) = match label {
            Label::IfNew(text) => (text, String::new()),
            Label::Always(text) if is_mysql => {
                (text, format!("repository = IF(epoch = {seen}, VALUES(repository), repository), "))
            }
            Label::Always(text) => (text, "repository = excluded.repository, ".to_owned()),
        };
        let sql = match is_mysql {
            false => format!(
                "INSERT INTO {table} AS c {columns}
                 ON CONFLICT (step_key) DO UPDATE SET {relabel}epoch = excluded.epoch, owner = excluded.owner
                 WHERE c.epoch = {seen}
                 RETURNING repository, epoch, seq, state"
            ),
            true => format!(
                "INSERT INTO {table} {columns} ON DUPLICATE KEY UPDATE
                 {relabel}owner = IF(epoch = {seen}, VALUES(owner), owner),
                 epoch = IF(epoch = {seen}, VALUES(epoch), epoch)"
            ),
        };
        let identity = Value::from(self.connection.identity()?);
        let mut values: Vec<Value> = [hash, job, step, repository].map(Value::from).into();
        values.extend([count(epochs.end), identity.clone()]);
        let owner: Option<String> = single(owner)?;
        let claimed =
            self.connection.seize(owner.as_deref(), &Statement::new(sql, values), patience)?;
        if !is_mysql {
            return stored(claimed);
        }
        // MySQL has no RETURNING. Nobody else changes the row for as long as it names this owner.
        let sql = format!(
            "SELECT repository, epoch, seq, state FROM {table} WHERE step_key = ? AND owner = ?"
        );
        stored(self.connection.query(&sql, &[hash.as_str().into(), identity])?)
    }

    pub fn is_in_transaction(&self) -> bool {
        self.savepoints.is_some()
    }

    pub fn note_begun(&mut self, settings: &TransactionSettings) {
        self.has_branches = settings.lock_wait.is_some();
        (self.savepoints, self.holds_work) = (Some(Vec::new()), false);
    }

    pub fn note_ended(&mut self) {
        (self.savepoints, self.holds_work) = (None, false);
    }

    pub fn existing_table(&mut self) -> Result<Option<String>> {
        if self.table.is_none() {
            let name = &self.database.checkpoint_table;
            self.connection.require_rollback(name)?;
            self.connection.require_rollback(&RejectTable::beside(name).0)?;
            self.connection.require_rollback(&state_table(name))?;
            self.connection.require_rollback(&DedupTable::beside(name).0)?;
            self.table = self.connection.locate(name)?;
        }
        Ok(self.table.clone())
    }

    pub fn table(&mut self) -> Result<String> {
        if self.existing_table()?.is_none() {
            let name = &self.database.checkpoint_table;
            self.connection.create(&checkpoint_ddl(name, self.database.dialect())).map_err(
                |error| {
                    error
                        .about(format_args!("cannot create {name}"))
                        .at(&self.database)
                        .with_hint("`chunkwise schema sql --target` prints it for someone who may")
                },
            )?;
        }
        self.existing_table()?.ok_or_else(|| Error::config("the checkpoint table has vanished"))
    }
}

/// Rows that a deferred constraint checks may be valid only together, so none is tried alone.
pub(crate) fn explain_deferred(error: Error) -> Error {
    if !error.is(class::CONSTRAINT) {
        return error;
    }
    error.with_hint(
        "a deferred constraint refuses the whole chunk: mend the record, \
         or make the constraint immediate so that the record can be skipped",
    )
}

fn stored(rows: Vec<Vec<Value>>) -> Result<Option<StoredCheckpoint>> {
    let Some(mut row) = rows.into_iter().next().map(Fields::of) else { return Ok(None) };
    let (repository, epoch, sequence, state) =
        (row.take()?, row.count()?, row.count()?, row.take()?);
    Ok(Some(StoredCheckpoint::new(repository, epoch, sequence, state)))
}

impl Transaction for SqlSession {
    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        refuse_transaction_control(sql, self.connection.dialect())?;
        self.holds_work = self.savepoints.is_some();
        let changed = self.connection.execute(sql, values);
        self.placed(changed)
    }

    fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        refuse_transaction_control(sql, self.connection.dialect())?;
        let rows = self.connection.query(sql, values);
        self.placed(rows)
    }
}

impl Session for SqlSession {
    fn peek(&mut self, key: &StepKey) -> Result<Option<StoredCheckpoint>> {
        let Some(table) = self.existing_table()? else { return Ok(None) };
        let sql = format!("SELECT repository, epoch, seq, state FROM {table} WHERE step_key = ?");
        stored(self.connection.query(&sql, &[key.hash.as_str().into()])?)
    }

    fn claim(&mut self, claim: &Claim<'_>) -> Result<Option<StoredCheckpoint>> {
        self.raise(
            claim.key,
            claim.epoch..claim.epoch + 1,
            Label::IfNew(claim.repository),
            CLAIM_PATIENCE,
        )
    }

    fn begin(&mut self, settings: &TransactionSettings) -> Result<()> {
        let begun = self.connection.begin(Durability::Durable, settings);
        self.placed(begun).map(|()| self.note_begun(settings))
    }

    fn savepoint(&mut self, level: u8) -> Result<()> {
        let levels = self.savepoints.get_or_insert_default();
        let ended = levels.split_off(levels.partition_point(|lower| *lower < level));
        levels.push(level);
        self.holds_work = true;
        let release = ended
            .first()
            .map(|first| format!("RELEASE SAVEPOINT chunkwise_{first}; "))
            .unwrap_or_default();
        let set = self.connection.defer(&format!("{release}SAVEPOINT chunkwise_{level}"));
        self.placed(set)
    }

    fn rollback_to(&mut self, level: u8) -> Result<bool> {
        if self.connection.has_lost_transaction() {
            return Ok(false);
        }
        self.savepoints.iter_mut().for_each(|levels| levels.retain(|kept| *kept <= level));
        // Never deferred: on a lost connection, each further record would seem to be refused.
        let done = self.connection.script(&format!("ROLLBACK TO chunkwise_{level}"));
        self.placed(done).map(|()| true)
    }

    fn savepoint_budget(&self) -> Option<usize> {
        (self.connection.dialect() == Dialect::Postgres).then_some(POSTGRES_SAVEPOINTS)
    }

    fn commit(&mut self, decision: &Decision<'_>) -> Result<()> {
        let committed = self.decide(decision);
        self.placed(committed).map(|()| self.note_ended())
    }

    fn rollback(&mut self) -> Result<()> {
        self.with_checkpoint.clear();
        self.note_ended();
        self.connection.rollback()
    }

    fn remember(
        &mut self,
        scope: DedupKey,
        keys: &[DedupKey],
        now: Timestamp,
    ) -> Result<Vec<DedupKey>> {
        self.holds_work = true;
        let new =
            DedupTable::beside(&self.table()?).remember(&mut *self.connection, scope, keys, now);
        self.placed(new)
    }

    fn expire(&mut self, scope: DedupKey, limit: Timestamp) -> Result<()> {
        let expired =
            DedupTable::beside(&self.table()?).expire(&mut *self.connection, scope, limit);
        self.placed(expired)
    }

    fn rejects(&mut self, key: &StepKey, after: u64, limit: usize) -> Result<Vec<Reject>> {
        RejectTable::beside(&self.table()?).page(&mut *self.connection, key, after, limit)
    }
}
