//! One blocking connection to PostgreSQL.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use chunkwise_core::repository::Durability;
use chunkwise_core::{Error, Isolation, Result, Schema, TransactionSettings, Value};
use futures_util::future::{join_all, try_join};
use futures_util::{TryFutureExt, TryStreamExt};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, CopyInSink};

use super::errors::{classify, lost};
use super::values::Sent;
use super::{Postgres, loader};
use crate::Dialect;
use crate::branch::TwoPhase;
use crate::connection::{Connection, Loader, Statement, single};
use crate::query::Source;
use crate::statement::numbered;
use crate::table::TableName;
use crate::writing::Writable;

/// Tells a backend from a later one with the same process id.
const BACKEND: &str = "pid || '/' || extract(epoch FROM backend_start)";
/// The advisory lock under which tables are created: "chunkwis" in ASCII.
const DDL_LOCK: i64 = 0x6368_756e_6b77_6973;

/// Acknowledgements, renames and other databases' commits follow a commit, so no crash may undo it.
const SYNCHRONOUS: &str = "; SELECT set_config('synchronous_commit', 'local', true)
    WHERE current_setting('synchronous_commit') = 'off'";

pub(super) struct PgConnection {
    /// Before the runtime, so that it is dropped first and the runtime can still say goodbye.
    client: Client,
    prepared: HashMap<(String, Vec<Type>), tokio_postgres::Statement>,
    /// Statements that wait for the next one. They stay until they have run, so that nothing commits
    /// by itself behind a BEGIN that has failed.
    deferred: Mutex<String>,
    runtime: Private,
}

/// A runtime that runs on the calling thread, so that a statement costs no switch of threads.
struct Private(Option<Runtime>);

impl Private {
    fn run<T: Send>(&self, work: impl Future<Output = Result<T>> + Send) -> Result<T> {
        let runtime = self.0.as_ref().ok_or_else(|| lost("the connection is closed".to_owned()))?;
        if Handle::try_current().is_err() {
            return runtime.block_on(work);
        }
        // tokio forbids blocking on one runtime from inside another.
        let ended = std::thread::scope(|threads| threads.spawn(|| runtime.block_on(work)).join());
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        // One turn lets the driver send its goodbye, without which the server logs an error.
        let _ = self.run(async {
            tokio::task::yield_now().await;
            Ok(())
        });
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl PgConnection {
    pub fn open(server: &Postgres) -> Result<Self> {
        let runtime = Private(Some(Builder::new_current_thread().enable_all().build()?));
        let config = &server.config;
        // The driver's own limit covers only the socket, not a server that then stays silent.
        let patience = config.get_connect_timeout().copied().unwrap_or_default();
        let patience = patience.saturating_mul(config.get_hosts().len().max(1) as u32);
        let client = runtime.run(async {
            let connected =
                tokio::time::timeout(patience, config.connect(server.tls.connector()?)).await;
            let connected = connected.map_err(|_| lost("the server does not answer".to_owned()))?;
            let (client, connection) = connected.map_err(classify)?;
            tokio::spawn(connection);
            Ok(client)
        });
        let client = client.map_err(|error| error.at(&server.name))?;
        Ok(Self { client, prepared: HashMap::new(), deferred: Mutex::default(), runtime })
    }

    /// A connection whose locks end with the `lease`, should its process be paused.
    pub fn open_for_repository(server: &Postgres, lease: Duration) -> Result<Self> {
        let mut connection = Self::open(server)?;
        let millis = lease.as_millis().min(i32::MAX as u128 / 2);
        connection.script(&format!(
            "SET idle_in_transaction_session_timeout = {millis}; SET lock_timeout = {};
             SET default_transaction_isolation = 'read committed'",
            (2 * millis).max(30_000)
        ))?;
        Ok(connection)
    }

    /// Hangs up, which rolls back. Whatever is tried afterwards finds the connection lost.
    pub fn close(&mut self) {
        self.runtime = Private(None);
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// `sql` is in PostgreSQL's own form, and stays prepared for as long as the connection lasts.
    pub fn prepared(&mut self, sql: &str) -> Result<tokio_postgres::Statement> {
        self.prepared_for(sql, &[])
    }

    /// As [`prepared`](Self::prepared), for values of these `types`.
    pub fn prepared_for(&mut self, sql: &str, types: &[Type]) -> Result<tokio_postgres::Statement> {
        let key = (sql.to_owned(), types.to_vec());
        if let Some(statement) = self.prepared.get(&key) {
            return Ok(statement.clone());
        }
        let statement =
            self.run(async { self.client.prepare_typed(sql, types).await.map_err(classify) })?;
        self.prepared.insert(key, statement.clone());
        Ok(statement)
    }

    pub fn run<T: Send>(&self, work: impl Future<Output = Result<T>> + Send) -> Result<T> {
        self.runtime.run(async {
            self.catch_up().await?;
            work.await
        })
    }

    /// Begins a COPY in one round trip with what is deferred. That is safe, since it has no row yet.
    pub fn start_copy(&mut self, sql: &str) -> Result<CopyInSink<Bytes>> {
        let statement = self.prepared(sql)?;
        let copy = async { self.client.copy_in(&statement).await.map_err(classify) };
        let begun = self.runtime.run(try_join(self.catch_up(), copy));
        // The driver also cancels a COPY that never began, and is then out of step with the replies.
        begun.map(|((), sink)| sink).inspect_err(|_| self.close())
    }

    fn deferred(&self) -> MutexGuard<'_, String> {
        self.deferred.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn catch_up(&self) -> Result<()> {
        let script = self.deferred().clone();
        if !script.is_empty() {
            self.client.batch_execute(&script).await.map_err(classify)?;
            self.deferred().clear();
        }
        Ok(())
    }

    /// Ends the backend that had this [`identity`](Connection::identity), if it is still there.
    pub fn evict(&mut self, backend: &str) -> Result<()> {
        let sql = format!(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
             WHERE {BACKEND} = ? AND pid <> pg_backend_pid()"
        );
        self.query(&sql, &[backend.into()]).map(drop)
    }

    /// Sends a statement in one round trip, hands each row to `each`, and returns the row count.
    async fn send(
        &self,
        sql: &str,
        values: &[Value],
        mut each: impl FnMut(tokio_postgres::Row) -> Result<()>,
    ) -> Result<u64> {
        let values: Vec<_> = values.iter().map(|value| (Sent(value), Sent(value).ty())).collect();
        let sql = numbered(sql, Dialect::Postgres);
        let mut rows =
            std::pin::pin!(self.client.query_typed_raw(&sql, values).await.map_err(classify)?);
        while let Some(row) = rows.try_next().await.map_err(classify)? {
            each(row)?;
        }
        Ok(rows.rows_affected().unwrap_or(0))
    }
}

impl Connection for PgConnection {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        self.run(self.send(sql, values, |_| Ok(())))
    }

    fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>> {
        let mut rows = Vec::new();
        self.run(self.send(sql, values, |row| {
            rows.push(row);
            Ok(())
        }))?;
        rows.iter().map(|row| self.values_of(row)).collect()
    }

    fn execute_all(&mut self, statements: &[Statement]) -> Result<Vec<u64>> {
        let sent = statements
            .iter()
            .map(|statement| self.send(&statement.sql, &statement.values, |_| Ok(())));
        let sent = join_all(sent);
        self.run(async { sent.await.into_iter().collect() })
    }

    fn source(&mut self) -> &mut dyn Source {
        self
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.run(async { self.client.batch_execute(sql).await.map_err(classify) })
    }

    fn defer(&mut self, sql: &str) -> Result<()> {
        self.deferred().extend([sql, ";"]);
        Ok(())
    }

    fn begin(&mut self, durability: Durability, settings: &TransactionSettings) -> Result<()> {
        let mut sql = match settings.isolation {
            None => "BEGIN",
            Some(Isolation::ReadUncommitted) => "BEGIN ISOLATION LEVEL READ UNCOMMITTED",
            Some(Isolation::ReadCommitted) => "BEGIN ISOLATION LEVEL READ COMMITTED",
            Some(Isolation::RepeatableRead) => "BEGIN ISOLATION LEVEL REPEATABLE READ",
            Some(Isolation::Serializable) => "BEGIN ISOLATION LEVEL SERIALIZABLE",
        }
        .to_owned();
        sql += match durability {
            Durability::Lazy => "; SET LOCAL synchronous_commit = off",
            _ => SYNCHRONOUS,
        };
        if let Some(timeout) = settings.timeout {
            sql += &format!(
                "; SET LOCAL statement_timeout = {}",
                timeout.as_millis().clamp(1, i32::MAX as u128)
            );
        } else if let Some(wait) = settings.lock_wait {
            sql += &format!(
                "; SELECT set_config('lock_timeout', '{}', true) WHERE current_setting('lock_timeout') = '0'",
                wait.as_millis()
            );
        }
        self.defer(&sql)
    }

    fn has_lost_transaction(&self) -> bool {
        false
    }

    fn commit(&mut self) -> Result<()> {
        self.script("COMMIT")
    }

    /// COMMIT goes out unasked, so the UPDATE must fail where it finds no row: a failed transaction
    /// answers COMMIT by rolling back, and with success.
    fn commit_if_found(&mut self, update: &Statement) -> Result<bool> {
        let sql = numbered(&update.sql, Dialect::Postgres);
        let sql = format!("WITH found AS ({sql} RETURNING 1) SELECT 1 / count(*) FROM found");
        let values: Vec<_> = update.values.iter().map(|it| (Sent(it), Sent(it).ty())).collect();
        // It is not prepared, since the step's own SQL may deallocate all that is.
        let found =
            self.client.query_typed_raw(&sql, values).and_then(TryStreamExt::try_collect::<Vec<_>>);
        // If the driver cannot even send the UPDATE, this ends before COMMIT is sent.
        let both = try_join(
            found.map_err(|error| {
                (error.code() != Some(&SqlState::DIVISION_BY_ZERO)).then(|| classify(error))
            }),
            self.client.batch_execute("COMMIT").map_err(|error| Some(classify(error))),
        );
        self.run(async { both.await.map(|_| true).or_else(|error| error.map_or(Ok(false), Err)) })
    }

    fn rollback(&mut self) -> Result<()> {
        self.deferred().clear();
        self.script("ROLLBACK")
    }

    fn create(&mut self, script: &str) -> Result<()> {
        // One message is one transaction. Without the lock, two IF NOT EXISTS can both go ahead.
        self.script(&format!("SELECT pg_advisory_xact_lock({DDL_LOCK});\n{script}"))
    }

    fn locate(&mut self, name: &str) -> Result<Option<String>> {
        let sql = "SELECT format('%s.%I', relnamespace::regnamespace, relname)
                   FROM pg_class WHERE oid = to_regclass(?)";
        single(self.query(sql, &[name.into()])?)
    }

    fn seize(
        &mut self,
        owner: Option<&str>,
        claim: &Statement,
        patience: Duration,
    ) -> Result<Vec<Vec<Value>>> {
        // A paused owner holds the locks of its chunk's rows, and inside COPY no timeout frees them.
        owner.map_or(Ok(()), |owner| self.evict(owner))?;
        self.script(&format!(
            "SET lock_timeout = {}; SET default_transaction_isolation = 'read committed'",
            patience.as_millis()
        ))?;
        let claimed = self.query(&claim.sql, &claim.values)?;
        self.script("RESET lock_timeout; RESET default_transaction_isolation")?;
        Ok(claimed)
    }

    fn identity(&mut self) -> Result<Option<String>> {
        single(
            self.query(
                &format!("SELECT {BACKEND} FROM pg_stat_get_activity(pg_backend_pid())"),
                &[],
            )?,
        )
    }

    fn next_id(&mut self, sequence: &str) -> Result<i64> {
        let id = single(self.query("SELECT nextval(?)", &[sequence.into()])?)?;
        id.ok_or_else(|| Error::internal("a sequence gave no number"))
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
