//! A repository whose tables Spring Batch has created, and may still use.

mod instances;
mod rows;

use std::sync::{Arc, OnceLock};

use chunkwise_core::spring::{Installation, Release};
use chunkwise_core::{Error, Result, Value};
use jiff::tz::TimeZone;

use super::context::Form;
use super::tables::Tables;
use super::views;
use crate::Dialect;
use crate::connection::{Connection, Fields};

/// What such a repository does differently.
#[derive(Clone)]
pub(super) struct Spring {
    pub installation: Installation,
    /// Whether its sequences are MariaDB's own, and not tables.
    has_native_sequences: bool,
    /// Known once it has an execution.
    habits: Arc<OnceLock<Habits>>,
}

/// What depends on the settings of Spring Batch and its driver.
#[derive(Clone, Copy, Default)]
struct Habits {
    form: Form,
    /// SQLite's driver stores times as milliseconds since 1970, unless it is told otherwise.
    has_text_times: bool,
}

impl Spring {
    fn habits(&self) -> Habits {
        self.habits.get().copied().unwrap_or_default()
    }
}

impl Tables {
    /// Whether `instances`, which has none of our tables beside it, is Spring Batch's.
    pub fn is_springs(&self, connection: &mut dyn Connection, instances: &str) -> Result<bool> {
        // MySQL commits each table by itself, so these may be the first of our own.
        let ours = format!("SHOW INDEX FROM {instances} WHERE Key_name = 'CHUNKWISE_INSTANCES'");
        Ok(self.dialect != Dialect::Mysql || connection.query(&ours, &[])?.is_empty())
    }

    /// Finds out which Spring Batch has the tables. That is never remembered, since it may be upgraded.
    pub fn meet_spring(&mut self, connection: &mut dyn Connection, zone: TimeZone) -> Result<()> {
        self.require_recent_schema(connection)?;
        let (old, new) = (self.batch("JOB_SEQ"), self.batch("JOB_INSTANCE_SEQ"));
        let of_five = match views::behind(connection, &self.batch("JOB_INSTANCE"))? {
            Some(real) if connection.locate(&old)?.is_none() => {
                views::job_sequence_of(connection, real)?
            }
            _ => connection.locate(&old)?,
        };
        let is_six = self.sequence("JOB_INSTANCE") != new || connection.locate(&new)?.is_some();
        let release = match (of_five, is_six) {
            (None, true) => Release::Six,
            (Some(sequence), false) => {
                self.far_sequences.push(("JOB_INSTANCE", sequence));
                Release::Five
            }
            (_, has_both) => {
                let (count, and) = if has_both { ("both", "and") } else { ("neither", "nor") };
                return Err(Error::config(format!(
                    "there is {count} {old} {and} {new}, so it is not known whether Spring Batch 5 or 6 has these tables"
                ))
                .with_hint("release 5 has only the first of those, and release 6 only the second"));
            }
        };
        // A table that serves as a sequence has two columns.
        let state = format!("SELECT * FROM {}", self.sequence("JOB_EXECUTION"));
        let has_native_sequences = self.dialect == Dialect::Mysql
            && connection.query(&state, &[])?.iter().any(|row| row.len() > 2);
        let installation = Installation::new(release, zone);
        self.spring = Some(Spring { installation, has_native_sequences, habits: Arc::default() });
        self.learn_habits(connection)
    }

    fn require_recent_schema(&self, connection: &mut dyn Connection) -> Result<()> {
        let table = self.batch("JOB_EXECUTION_PARAMS");
        let mut look =
            |column| connection.query(&format!("SELECT {column} FROM {table} WHERE 1 = 0"), &[]);
        let Err(error) = look("PARAMETER_NAME") else { return Ok(()) };
        if look("KEY_NAME").is_err() {
            return Err(error.about("cannot read Spring Batch's tables"));
        }
        let product = match self.dialect {
            Dialect::Postgres => "postgresql",
            Dialect::Mysql => "mysql",
            Dialect::Sqlite => "sqlite",
        };
        Err(Error::config("these tables are those of Spring Batch 4 or older, and only those of 5 and 6 can be used")
            .with_hint(format!(
                "upgrade them with org/springframework/batch/core/migration/5.0/migration-{product}.sql from \
                 spring-batch-core.jar, after finishing the jobs that have failed; or use another table prefix"
            )))
    }

    /// Goes by the newest execution, since older ones may stem from other settings.
    pub fn learn_habits(&self, connection: &mut dyn Connection) -> Result<()> {
        let Some(spring) = self.spring.as_ref().filter(|it| it.habits.get().is_none()) else {
            return Ok(());
        };
        let sql = format!(
            "SELECT c.SHORT_CONTEXT, e.CREATE_TIME FROM {} c JOIN {} e ON e.JOB_EXECUTION_ID = c.JOB_EXECUTION_ID
             ORDER BY c.JOB_EXECUTION_ID DESC LIMIT 1",
            self.batch("JOB_EXECUTION_CONTEXT"),
            self.batch("JOB_EXECUTION"),
        );
        if let Some(mut row) = connection.query(&sql, &[])?.pop().map(Fields::of) {
            let form = Form::of(&row.take::<String>()?);
            let has_text_times = !matches!(row.take()?, Value::Integer(_));
            spring.habits.get_or_init(|| Habits { form, has_text_times });
        }
        Ok(())
    }

    /// The next id for one of Spring Batch's tables.
    pub fn next_id(&self, connection: &mut dyn Connection, table: &str) -> Result<i64> {
        let sequence = self.sequence(table);
        if !self.spring.as_ref().is_some_and(|spring| spring.has_native_sequences) {
            return connection.next_id(&sequence);
        }
        let row = connection.query(&format!("SELECT NEXTVAL({sequence})"), &[])?.pop();
        Fields::of(row.unwrap_or_default()).take()
    }
}
