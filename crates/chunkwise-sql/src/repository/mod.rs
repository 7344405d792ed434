//! The repository in Spring Batch's tables, with a few of our own beside them.

mod columns;
mod context;
mod guard;
mod load;
mod notes;
mod open;
mod read;
mod sharing;
mod spring;
mod tables;
pub(crate) mod views;
mod write;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chunkwise_core::protocol::{Decider, Session, StepKey};
use chunkwise_core::repository::{Durability, Leasing, Query, Repository, taken_over};
use chunkwise_core::spring::Installation;
use chunkwise_core::{
    BatchStatus, Error, ExecutionContext, JobExecution, JobInstance, Reject, RejectGroup, Result,
    StepExecution, TransactionSettings, class,
};
use jiff::Timestamp;
use md5::{Digest, Md5};

pub use self::tables::RepositorySettings;
use self::tables::Tables;
use crate::connection::{Connection, Statement};
use crate::rejects::RejectTable;
use crate::session::SqlSession;
use crate::{Database, Dialect};

/// Records executions in a SQL database.
pub struct SqlRepository {
    database: Database,
    settings: RepositorySettings,
    tables: Tables,
    connection: Mutex<Box<dyn Connection>>,
    /// On SQLite, idle connections for threads that find that one in use.
    spares: Mutex<Vec<Box<dyn Connection>>>,
    /// For each running step whose counters commit with its rows, what its connection calls the tables.
    shared: Mutex<HashMap<i64, Tables>>,
}

chunkwise_core::opaque_debug!(SqlRepository);

impl SqlRepository {
    /// Opens the repository in `database`, and creates its tables if they are missing. If Spring Batch 5
    /// or 6 has its tables there, they are used as they are, and only our own are added.
    pub fn open(database: &Database, settings: RepositorySettings) -> Result<Self> {
        let connection = database.driver.connect_repository(settings.lease)?;
        let created = Self::on(connection, database, settings, true).map_err(|e| e.at(database))?;
        created.ok_or_else(|| Error::config("the repository's tables have vanished").at(database))
    }

    /// Opens the repository in `database` if there is one, and creates nothing. To Spring Batch's
    /// tables, the first change adds our own.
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

    /// As [`with`](Self::with), for a query of our own tables, which may not be there yet.
    fn with_own<T: Default>(
        &self,
        work: impl FnMut(&mut dyn Connection) -> Result<T>,
    ) -> Result<T> {
        if self.tables.has_own() { self.with(work) } else { Ok(T::default()) }
    }

    fn require_own(&self) -> Result<()> {
        match self.tables.has_own() {
            true => Ok(()),
            false => self.with(|connection| self.tables.require_own(connection, &self.settings)),
        }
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
        Md5::digest([self.id(), job, key].join("\0")).into()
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
        self.require_own()?;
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
        self.tables.id.get().map_or("", String::as_str)
    }

    fn spring(&self) -> Option<&Installation> {
        self.tables.spring.as_ref().map(|spring| &spring.installation)
    }

    fn decider(&self) -> Arc<dyn Decider> {
        Arc::new(self.database.clone())
    }

    fn lease(&self, job: &str, key: &str) -> Result<Leasing> {
        self.require_own()?;
        self.database.driver.lease(
            &self.tables.own("LEASE"),
            self.lease_key(job, key),
            self.settings.lease,
        )
    }

    fn are_leased(&self, job: &str, keys: &[String]) -> Result<Vec<bool>> {
        let live = self.with_own(|connection| self.tables.live_leases(connection))?;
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

    fn newest_in_series(&self, job: &str, series: &str, counted: &str) -> Result<Option<i64>> {
        let ours =
            self.with_own(|connection| self.tables.newest_in_series(connection, job, series))?;
        if self.tables.spring.is_none() {
            return Ok(ours);
        }
        let floor = ours.unwrap_or(0);
        let newer = self.with(|connection| {
            self.tables.newest_of_all_in_series(connection, job, series, counted, floor)
        })?;
        Ok(newer.or(ours))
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
        self.transact(Durability::Durable, |connection| {
            self.tables.update_running_execution(connection, execution)
        })
    }

    fn correct_execution(&self, execution: &JobExecution) -> Result<()> {
        self.transact(Durability::Durable, |connection| {
            self.tables.update_execution(connection, execution)
        })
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
        self.transact(durability, |connection| {
            let keeps_context = self.tables.keeps_context(connection, step)?;
            let mut statements = self.tables.update_running_step(step, keeps_context)?;
            if let Some(context) = job_context {
                let context = self.tables.job_context(connection, step.job_execution, context)?;
                statements.push(self.tables.update_context("JOB", step.job_execution, context));
            }
            Ok(statements)
        })
    }

    fn correct_step(&self, step: &StepExecution) -> Result<()> {
        self.transact(Durability::Durable, |connection| {
            self.tables.update_step(step, self.tables.keeps_context(connection, step)?)
        })
    }

    fn lives_in(&self, session: &mut dyn Session, step: &StepExecution) -> Result<bool> {
        let Some(SqlSession { connection, .. }) = SqlSession::within(session) else {
            return Ok(false);
        };
        if connection.dialect() != self.database.dialect() {
            return Ok(false);
        }
        let shared = self.tables.shared_with(&mut **connection, step, self.id())?;
        Ok(shared.map(|tables| self.shared().insert(step.id, tables)).is_some())
    }

    fn save_step_in(&self, session: &mut dyn Session, step: &StepExecution) -> Result<()> {
        let session =
            SqlSession::within(session).ok_or_else(|| Error::internal("not a SQL session"))?;
        let shared = self.shared();
        let tables = shared.get(&step.id).unwrap_or(&self.tables);
        session.with_checkpoint = tables.update_running_step(step, false)?;
        Ok(())
    }

    fn rejects(&self, key: &StepKey, after: u64, limit: usize) -> Result<Vec<Reject>> {
        self.with_own(|connection| self.reject_table().page(connection, key, after, limit))
    }

    fn open_rejects(
        &self,
        key: &StepKey,
        cause: Option<&str>,
        after: u64,
        limit: usize,
    ) -> Result<Vec<Reject>> {
        self.with_own(|connection| self.reject_table().open(connection, key, cause, after, limit))
    }

    fn reject_groups(&self, key: &StepKey, limit: usize, enough: u64) -> Result<Vec<RejectGroup>> {
        self.with_own(|connection| self.reject_table().groups(connection, key, limit, enough))
    }

    fn notes(&self, topic: &str) -> Result<BTreeMap<String, String>> {
        self.with_own(|connection| self.tables.notes(connection, topic))
    }

    fn set_note(&self, topic: &str, name: &str, text: Option<&str>) -> Result<()> {
        self.transact(Durability::Durable, |connection| {
            connection.execute_all(&[self.tables.set_note(topic, name, text)]).map(|_| Vec::new())
        })
    }

    fn last_reject(&self, key: &StepKey) -> Result<u64> {
        self.with_own(|connection| self.reject_table().last(connection, key))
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
