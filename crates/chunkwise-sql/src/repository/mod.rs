//! The repository in Spring Batch's tables, with a few of our own beside them.

mod notes;
mod read;
mod sharing;
mod tables;
pub(crate) mod views;
mod write;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chunkwise_core::protocol::{Decider, Session, StepKey};
use chunkwise_core::repository::{Durability, Leasing, Query, Repository, taken_over};
use chunkwise_core::{
    BatchStatus, Error, ExecutionContext, JobExecution, JobInstance, Reject, RejectGroup, Result,
    StepExecution, TransactionSettings, class,
};
use jiff::Timestamp;
use md5::{Digest, Md5};

pub use self::tables::RepositorySettings;
use self::tables::{SCHEMA_VERSION, Tables};
use crate::connection::{Connection, Fields, Statement};
use crate::rejects::RejectTable;
use crate::session::SqlSession;
use crate::{Database, Dialect};

/// Records executions in a SQL database.
pub struct SqlRepository {
    database: Database,
    settings: RepositorySettings,
    tables: Tables,
    id: String,
    connection: Mutex<Box<dyn Connection>>,
    /// On SQLite, idle connections for threads that find that one in use.
    spares: Mutex<Vec<Box<dyn Connection>>>,
    /// For each running step whose counters commit with its rows, what its connection calls the tables.
    shared: Mutex<HashMap<i64, Tables>>,
}

impl SqlRepository {
    /// Opens the repository in `database`, and creates its tables if they are missing.
    pub fn open(database: &Database, settings: RepositorySettings) -> Result<Self> {
        let connection = database.driver.connect_repository(settings.lease)?;
        let created = Self::on(connection, database, settings, true).map_err(|e| e.at(database))?;
        created.ok_or_else(|| Error::config("the repository's tables have vanished").at(database))
    }

    /// Opens the repository in `database` if there is one, and creates nothing.
    pub fn open_existing(
        database: &Database,
        settings: RepositorySettings,
    ) -> Result<Option<Self>> {
        if database.driver.is_absent() {
            return Ok(None);
        }
        let connection = database.driver.connect_repository(settings.lease)?;
        Self::on(connection, database, settings, false).map_err(|error| error.at(database))
    }

    /// Its database, which holds the checkpoints and the state of steps that write no other.
    pub fn database(&self) -> &Database {
        &self.database
    }

    fn on(
        mut connection: Box<dyn Connection>,
        database: &Database,
        mut settings: RepositorySettings,
        create: bool,
    ) -> Result<Option<Self>> {
        let dialect = database.dialect();
        let mut tables = Tables::new(&settings, dialect)?;
        let instances = tables.batch("JOB_INSTANCE");
        connection.require_rollback(&instances)?;
        let behind = views::behind(&mut *connection, &instances)?;
        let mut is_missing = connection.locate(&tables.own("REPOSITORY"))?.is_none();
        // Our own tables belong beside the real ones, where every user of those finds the same leases.
        if let Some(behind) = behind.as_ref().filter(|_| is_missing) {
            settings = settings.schema(&behind.schema);
            tables = Tables::new(&settings, dialect)?;
            let located = connection.locate(&tables.own("REPOSITORY")).map_err(|error| {
                error.about(format_args!("{instances} is a view")).with_hint(
                    "add a view for each CHUNKWISE_ table too, or grant the use of those tables",
                )
            })?;
            is_missing = located.is_none();
        }
        if create && is_missing {
            let mut ddl = tables.ddl();
            // Asking to create a schema takes a right that using one does not.
            if let Some((exists, create)) = settings.schema_statements(dialect)
                && connection.query(&exists.sql, &exists.values)?.is_empty()
            {
                ddl.insert_str(0, &create);
            }
            connection.create(&ddl).map_err(|error| {
                let hint = "`chunkwise schema sql` prints them for someone who may create them";
                error.about("cannot create the repository's tables").with_hint(hint)
            })?;
        }
        let Some(located) = connection.locate(&tables.own("REPOSITORY"))? else { return Ok(None) };
        tables.pin_own_schema(&located);
        tables.pin_batch_schema(&located);
        if behind.is_some() {
            tables.reach_through_views(&mut *connection, &instances)?;
        }
        tables.transactional().try_for_each(|table| connection.require_rollback(&table))?;
        let row =
            connection.query(&format!("SELECT ID, SCHEMA_VERSION FROM {located}"), &[])?.pop();
        let mut row = Fields::of(row.ok_or_else(|| Error::config(format!("{located} is empty")))?);
        let (id, version) = (row.take()?, row.count()?);
        if version > SCHEMA_VERSION {
            return Err(Error::config(format!(
                "the repository has schema version {version}, which is newer than this release's {SCHEMA_VERSION}"
            ))
            .with_hint("upgrade chunkwise"));
        }
        let database = Database { checkpoint_table: tables.own("CHECKPOINT"), ..database.clone() };
        let (connection, shared) = (Mutex::new(connection), Mutex::default());
        Ok(Some(Self {
            database,
            settings,
            tables,
            id,
            connection,
            spares: Mutex::default(),
            shared,
        }))
    }

    fn shared(&self) -> MutexGuard<'_, HashMap<i64, Tables>> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work`, and once more on a new connection if the old one turns out to be lost.
    /// It must therefore be safe to repeat.
    fn with<T>(&self, mut work: impl FnMut(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let place = |error: Error| error.at(format_args!("the repository in {}", self.database));
        let mut connection = match self.connection.try_lock().ok() {
            Some(connection) => connection,
            // Its user may be waiting for the file's write lock, which this thread may have.
            None if self.database.dialect() == Dialect::Sqlite => {
                return self.on_a_spare(work).map_err(place);
            }
            None => self.connection.lock().unwrap_or_else(PoisonError::into_inner),
        };
        let outcome = match work(&mut **connection) {
            Err(error) if error.is(class::CONNECTION) => {
                self.database.driver.connect_repository(self.settings.lease).and_then(|fresh| {
                    *connection = fresh;
                    work(&mut **connection)
                })
            }
            outcome => outcome,
        };
        outcome.map_err(place)
    }

    fn on_a_spare<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let spares = || self.spares.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = spares().pop();
        let connect = || self.database.driver.connect_repository(self.settings.lease);
        let mut connection = idle.map_or_else(connect, Ok)?;
        let outcome = work(&mut *connection);
        spares().push(connection);
        outcome
    }

    fn lease_key(&self, job: &str, key: &str) -> [u8; 16] {
        Md5::digest([&self.id, job, key].join("\0")).into()
    }

    fn reject_table(&self) -> RejectTable {
        RejectTable::beside(&self.database.checkpoint_table)
    }

    /// Commits the statements that `plan` gives, each of which must change a row.
    fn transact(
        &self,
        durability: Durability,
        mut plan: impl FnMut(&mut dyn Connection) -> Result<Vec<Statement>>,
    ) -> Result<()> {
        self.with(|connection| {
            let outcome =
                connection.begin(durability, &TransactionSettings::default()).and_then(|()| {
                    let statements = plan(connection)?;
                    match connection.execute_all(&statements)?.contains(&0) {
                        true => Err(taken_over()),
                        false => connection.commit(),
                    }
                });
            if outcome.is_err()
                && let Err(also) = connection.rollback()
            {
                tracing::debug!("the repository's rollback failed too: {also}");
            }
            outcome
        })
    }
}

impl Repository for SqlRepository {
    fn id(&self) -> &str {
        &self.id
    }

    fn decider(&self) -> Arc<dyn Decider> {
        Arc::new(self.database.clone())
    }

    fn lease(&self, job: &str, key: &str) -> Result<Leasing> {
        self.database.driver.lease(
            &self.tables.own("LEASE"),
            self.lease_key(job, key),
            self.settings.lease,
        )
    }

    fn are_leased(&self, job: &str, keys: &[String]) -> Result<Vec<bool>> {
        let live = self.with(|connection| self.tables.live_leases(connection))?;
        Ok(keys.iter().map(|key| live.contains(&hex::encode(self.lease_key(job, key)))).collect())
    }

    fn instance(&self, job: &str, key: &str) -> Result<Option<JobInstance>> {
        self.with(|connection| self.tables.instance(connection, job, key))
    }

    fn identities(&self, job: &str) -> Result<Vec<Vec<String>>> {
        self.with(|connection| self.tables.identities(connection, job))
    }

    fn job_names(&self) -> Result<Vec<String>> {
        self.with(|connection| self.tables.job_names(connection))
    }

    fn instances(&self, job: &str, before: Option<i64>, limit: usize) -> Result<Vec<JobInstance>> {
        self.with(|connection| self.tables.instances(connection, job, before, limit))
    }

    fn newest_in_series(&self, job: &str, series: &str, _: &str) -> Result<Option<i64>> {
        self.with(|connection| self.tables.newest_in_series(connection, job, series))
    }

    fn executions(&self, query: &Query) -> Result<Vec<JobExecution>> {
        self.with(|connection| self.tables.executions(connection, query))
    }

    fn create_execution(&self, execution: &mut JobExecution) -> Result<()> {
        self.transact(Durability::Durable, |connection| {
            self.tables.insert_execution(connection, execution)
        })
    }

    fn save_execution(&self, execution: &JobExecution) -> Result<()> {
        self.transact(Durability::Durable, |_| self.tables.update_running_execution(execution))
    }

    fn correct_execution(&self, execution: &JobExecution) -> Result<()> {
        self.transact(Durability::Durable, |_| self.tables.update_execution(execution))
    }

    fn status(&self, id: i64) -> Result<Option<BatchStatus>> {
        self.with(|connection| self.tables.status(connection, id))
    }

    fn request_stop(&self, id: i64, now: Timestamp) -> Result<bool> {
        let Statement { sql, values } = self.tables.request_stop(id, now);
        self.with(|connection| Ok(connection.execute(&sql, &values)? == 1))
    }

    fn delete_executions(&self, ids: &[i64]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        self.transact(Durability::Durable, |connection| {
            connection.execute_all(&self.tables.delete_executions(ids)).map(|_| Vec::new())
        })
    }

    fn create_step(&self, step: &mut StepExecution) -> Result<()> {
        self.transact(Durability::Durable, |connection| self.tables.insert_step(connection, step))
    }

    fn save_step(
        &self,
        step: &StepExecution,
        job_context: Option<&ExecutionContext>,
        durability: Durability,
    ) -> Result<()> {
        if !step.status.is_running() {
            self.shared().remove(&step.id);
        }
        self.transact(durability, |_| {
            let mut statements = self.tables.update_running_step(step)?;
            if let Some(context) = job_context {
                statements.push(self.tables.update_context("JOB", step.job_execution, context)?);
            }
            Ok(statements)
        })
    }

    fn correct_step(&self, step: &StepExecution) -> Result<()> {
        self.transact(Durability::Durable, |_| self.tables.update_step(step))
    }

    fn lives_in(&self, session: &mut dyn Session, step: &StepExecution) -> Result<bool> {
        let Some(SqlSession { connection, .. }) = SqlSession::within(session) else {
            return Ok(false);
        };
        if connection.dialect() != self.database.dialect() {
            return Ok(false);
        }
        let shared = self.tables.shared_with(&mut **connection, step, &self.id)?;
        Ok(shared.map(|tables| self.shared().insert(step.id, tables)).is_some())
    }

    fn save_step_in(&self, session: &mut dyn Session, step: &StepExecution) -> Result<()> {
        let session =
            SqlSession::within(session).ok_or_else(|| Error::internal("not a SQL session"))?;
        let shared = self.shared();
        let tables = shared.get(&step.id).unwrap_or(&self.tables);
        session.with_checkpoint = tables.update_running_step(step)?;
        Ok(())
    }

    fn rejects(&self, key: &StepKey, after: u64, limit: usize) -> Result<Vec<Reject>> {
        self.with(|connection| self.reject_table().page(connection, key, after, limit))
    }

    fn open_rejects(
        &self,
        key: &StepKey,
        cause: Option<&str>,
        after: u64,
        limit: usize,
    ) -> Result<Vec<Reject>> {
        self.with(|connection| self.reject_table().open(connection, key, cause, after, limit))
    }

    fn reject_groups(&self, key: &StepKey, limit: usize, enough: u64) -> Result<Vec<RejectGroup>> {
        self.with(|connection| self.reject_table().groups(connection, key, limit, enough))
    }

    fn notes(&self, topic: &str) -> Result<BTreeMap<String, String>> {
        self.with(|connection| self.tables.notes(connection, topic))
    }

    fn set_note(&self, topic: &str, name: &str, text: Option<&str>) -> Result<()> {
        self.transact(Durability::Durable, |connection| {
            connection.execute_all(&[self.tables.set_note(topic, name, text)]).map(|_| Vec::new())
        })
    }

    fn last_reject(&self, key: &StepKey) -> Result<u64> {
        self.with(|connection| self.reject_table().last(connection, key))
    }

    fn save_rejects(&self, key: &StepKey, rejects: &[Reject]) -> Result<()> {
        // The save that ends their step makes them durable.
        self.transact(Durability::Lazy, |connection| {
            connection
                .execute_all(&self.reject_table().upserts(self.tables.dialect, key, rejects))
                .map(|_| Vec::new())
        })
    }

    fn forget_rejects(&self, key: &StepKey, after: u64) -> Result<()> {
        self.transact(Durability::Durable, |connection| {
            self.reject_table().forget(connection, key, after).map(|()| Vec::new())
        })
    }
}
