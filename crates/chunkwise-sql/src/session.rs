//! A step's connection to a SQL decider, and its row in the checkpoint table.

use std::any::Any;

use chunkwise_core::protocol::{Claim, Decision, Session, StepKey, StoredCheckpoint, Transaction};
use chunkwise_core::repository::{Durability, taken_over};
use chunkwise_core::{ChunkContext, Error, Result, Value};

use crate::Database;
use crate::connection::{Connection, Fields, Statement, count, single};
use crate::statement::refuse_transaction_control;

pub(crate) fn checkpoint_ddl(table: &str) -> String {
    format!(
        "CREATE TABLE IF NOT EXISTS {table} (
    step_key VARCHAR(32) NOT NULL PRIMARY KEY,
    job_name TEXT NOT NULL,
    step_name TEXT NOT NULL,
    repository TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    owner TEXT,
    state TEXT
);
"
    )
}

pub(crate) struct SqlSession {
    database: Database,
    pub connection: Box<dyn Connection>,
    /// The checkpoint table's full name, so that no statement of the user's can redirect it.
    table: Option<String>,
    /// The repository's updates, which go out with the checkpoint. Each must find its row.
    pub with_checkpoint: Vec<Statement>,
}

impl SqlSession {
    pub fn open(database: &Database) -> Result<Self> {
        let connection = database.driver.connect()?;
        Ok(Self {
            database: database.clone(),
            connection,
            table: None,
            with_checkpoint: Vec::new(),
        })
    }

    pub fn within(transaction: &mut dyn Transaction) -> Option<&mut Self> {
        (transaction as &mut dyn Any).downcast_mut()
    }

    /// The chunk's transaction, which must be on `database`.
    pub fn of<'a>(cx: &'a mut ChunkContext<'_>, database: &Database) -> Result<&'a mut Self> {
        let session = Self::within(cx.transaction()?);
        session.filter(|session| session.database.to_string() == database.to_string()).ok_or_else(
            || {
                Error::config(format!(
                    "the step changes {database}, and has its checkpoint elsewhere"
                ))
                .with_hint("name that database as the step's `connection`")
            },
        )
    }

    fn existing_table(&mut self) -> Result<Option<String>> {
        if self.table.is_none() {
            self.table = self.connection.locate(&self.database.checkpoint_table)?;
        }
        Ok(self.table.clone())
    }

    fn table(&mut self) -> Result<String> {
        if self.existing_table()?.is_none() {
            let name = &self.database.checkpoint_table;
            self.connection.create(&checkpoint_ddl(name)).map_err(|error| {
                error
                    .about(format_args!("cannot create {name}"))
                    .at(&self.database)
                    .with_hint("`chunkwise schema sql --target` prints it for someone who may")
            })?;
        }
        self.existing_table()?.ok_or_else(|| Error::config("the checkpoint table has vanished"))
    }
}

fn stored(rows: Vec<Vec<Value>>) -> Result<Option<StoredCheckpoint>> {
    let Some(mut row) = rows.into_iter().next().map(Fields::of) else { return Ok(None) };
    let (repository, epoch, sequence, state) =
        (row.take()?, row.count()?, row.count()?, row.take()?);
    Ok(Some(StoredCheckpoint { repository, epoch, sequence, state }))
}

impl Transaction for SqlSession {
    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        refuse_transaction_control(sql, self.connection.dialect())?;
        self.connection.execute(sql, values)
    }

    fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        refuse_transaction_control(sql, self.connection.dialect())?;
        self.connection.query(sql, values)
    }
}

impl Session for SqlSession {
    fn peek(&mut self, key: &StepKey) -> Result<Option<StoredCheckpoint>> {
        let Some(table) = self.existing_table()? else { return Ok(None) };
        let sql = format!("SELECT repository, epoch, seq, state FROM {table} WHERE step_key = ?");
        stored(self.connection.query(&sql, &[key.hash.as_str().into()])?)
    }

    fn claim(&mut self, claim: &Claim<'_>) -> Result<Option<StoredCheckpoint>> {
        let table = self.table()?;
        let StepKey { hash, job, step, .. } = claim.key;
        let sql = format!("SELECT owner FROM {table} WHERE step_key = ? AND epoch = ?");
        let owner = self.connection.query(&sql, &[hash.as_str().into(), count(claim.epoch)])?;
        // One statement, so that a claimant that is paused holds no lock. It is an upsert, which
        // also waits for a row that is still being inserted.
        let sql = format!(
            "INSERT INTO {table} AS c (step_key, job_name, step_name, repository, epoch, seq, owner)
             VALUES (?, ?, ?, ?, ?, 0, ?)
             ON CONFLICT (step_key) DO UPDATE SET epoch = excluded.epoch, owner = excluded.owner
             WHERE c.epoch + 1 = excluded.epoch
             RETURNING repository, epoch, seq, state"
        );
        let mut values: Vec<Value> = [hash, job, step, claim.repository].map(Value::from).into();
        values.extend([count(claim.epoch + 1), self.connection.identity()?.into()]);
        let owner: Option<String> = single(owner)?;
        stored(self.connection.seize(owner.as_deref(), &Statement::new(sql, values))?)
    }

    fn begin(&mut self) -> Result<()> {
        self.connection.begin(Durability::Durable)
    }

    fn commit(&mut self, decision: &Decision<'_>) -> Result<()> {
        let sql = format!(
            "UPDATE {} SET seq = seq + 1, repository = ?, state = ?
             WHERE step_key = ? AND epoch = ? AND seq = ?",
            self.table()?
        );
        let mut values: Vec<Value> =
            [decision.repository, decision.state, &decision.key.hash].map(Value::from).into();
        values.extend([count(decision.epoch), count(decision.sequence)]);
        let mut statements = std::mem::take(&mut self.with_checkpoint);
        statements.push(Statement::new(sql, values));
        // Awaited before COMMIT, because PostgreSQL answers that with success in a failed transaction.
        if self.connection.execute_all(&statements)?.contains(&0) {
            return Err(taken_over());
        }
        self.connection.commit()
    }

    fn rollback(&mut self) -> Result<()> {
        self.with_checkpoint.clear();
        self.connection.rollback()
    }
}
