//! Times and contexts as the repository's columns hold them.

use chunkwise_core::{Error, ExecutionContext, JobExecution, Result, StepExecution, Value};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::Dialect;
use crate::connection::{Connection, single};
use crate::repository::columns::json;
use crate::repository::context::{self, MAX_SIZE};
use crate::repository::guard;
use crate::repository::tables::Tables;

impl Tables {
    fn zone(&self) -> TimeZone {
        self.spring.as_ref().map_or(TimeZone::UTC, |spring| spring.installation.zone.clone())
    }

    /// The text is in the form that PostgreSQL, SQLite's date functions and its JDBC driver all read.
    pub fn time(&self, instant: Option<Timestamp>) -> Value {
        let is_number = self.dialect == Dialect::Sqlite
            && self.spring.as_ref().is_some_and(|spring| !spring.habits().has_text_times);
        instant.map_or(Value::Null, |instant| match is_number {
            true => instant.as_millisecond().into(),
            false => self
                .zone()
                .to_datetime(instant)
                .strftime("%Y-%m-%d %H:%M:%S%.3f")
                .to_string()
                .into(),
        })
    }

    pub fn read_time(&self, stored: &Value) -> Result<Option<Timestamp>> {
        let instant = match stored {
            Value::Null => return Ok(None),
            Value::Integer(millis) => Timestamp::from_millisecond(*millis),
            local => self.zone().to_timestamp(local.get::<DateTime>()?),
        };
        instant
            .map(Some)
            .map_err(|error| Error::config(format!("a stored time is damaged: {error}")))
    }

    /// What gives the whole context of the row `c`, or just enough of a huge one to refuse it.
    pub fn context_column(&self) -> String {
        let whole = "COALESCE(c.SERIALIZED_CONTEXT, c.SHORT_CONTEXT)";
        match self.spring {
            Some(_) => format!("SUBSTR({whole}, 1, {})", MAX_SIZE + 1),
            None => whole.to_owned(),
        }
    }

    pub fn read_context(
        &self,
        stored: Option<String>,
        by_spring: bool,
    ) -> Result<ExecutionContext> {
        let Some(text) = stored else { return Ok(ExecutionContext::new()) };
        if by_spring || self.spring.is_some() {
            return context::read(&text, &self.zone()).map(guard::unguarded);
        }
        serde_json::from_str(&text)
            .map_err(|error| Error::config(format!("stored JSON is damaged: {error}")))
    }

    /// The text for the context of `execution`, which is not stored yet.
    pub fn first_job_context(
        &self,
        connection: &mut dyn Connection,
        execution: &JobExecution,
    ) -> Result<String> {
        self.job_context_after(
            connection,
            &execution.instance.id.to_string(),
            execution.id,
            &execution.context,
        )
    }

    /// The text for the context of the job execution `id`.
    pub fn job_context(
        &self,
        connection: &mut dyn Connection,
        id: i64,
        context: &ExecutionContext,
    ) -> Result<String> {
        self.job_context_after(connection, &self.instance_of(id), id, context)
    }

    /// A restart by Spring Batch inherits this context, and needs all that its own last run has put there.
    fn job_context_after(
        &self,
        connection: &mut dyn Connection,
        instance: &str,
        id: i64,
        context: &ExecutionContext,
    ) -> Result<String> {
        let Some(spring) = &self.spring else { return json(context) };
        let sql = format!(
            "SELECT {} FROM {} c WHERE c.JOB_EXECUTION_ID =
             (SELECT MAX(JOB_EXECUTION_ID + 0) FROM {} WHERE JOB_INSTANCE_ID = {instance} AND JOB_EXECUTION_ID < {id})",
            self.context_column(),
            self.batch("JOB_EXECUTION_CONTEXT"),
            self.batch("JOB_EXECUTION"),
        );
        let inherited: Option<String> = single(connection.query(&sql, &[])?)?;
        spring.habits().form.write(context, inherited.as_deref(), &self.zone())
    }

    /// The text for the context of `step`, which is not stored yet. Until something is committed here,
    /// Spring Batch can still go on from the context that it has left, so that is copied as it is.
    pub fn first_step_context(
        &self,
        connection: &mut dyn Connection,
        step: &StepExecution,
    ) -> Result<String> {
        if self.spring.is_none() || step.details.checkpoint.is_some() || step.partition().is_some()
        {
            return self.step_context(step);
        }
        let sql = format!(
            "SELECT CASE WHEN s.STATUS <> 'COMPLETED' THEN {} END FROM {} s
             JOIN {} e ON e.JOB_EXECUTION_ID = s.JOB_EXECUTION_ID
             JOIN {} c ON c.STEP_EXECUTION_ID = s.STEP_EXECUTION_ID
             WHERE e.JOB_INSTANCE_ID = {} AND s.STEP_NAME = ? ORDER BY s.STEP_EXECUTION_ID + 0 DESC LIMIT 1",
            self.context_column(),
            self.batch("STEP_EXECUTION"),
            self.batch("JOB_EXECUTION"),
            self.batch("STEP_EXECUTION_CONTEXT"),
            self.instance_of(step.job_execution),
        );
        single(connection.query(&sql, &[step.name.as_str().into()])?)?
            .map_or_else(|| self.step_context(step), Ok)
    }

    pub fn step_context(&self, step: &StepExecution) -> Result<String> {
        match &self.spring {
            Some(spring) => spring.habits().form.write(&guard::guarded(step), None, &self.zone()),
            None => json(&step.context),
        }
    }

    /// Whether the stored context of `step` is Spring Batch's own or a copy of it, and must stay as it is.
    pub fn keeps_context(
        &self,
        connection: &mut dyn Connection,
        step: &StepExecution,
    ) -> Result<bool> {
        if step.details.by_spring || self.spring.is_none() || step.details.checkpoint.is_some() {
            return Ok(step.details.by_spring);
        }
        let (column, table) = (self.context_column(), self.batch("STEP_EXECUTION_CONTEXT"));
        let sql = format!("SELECT {column} FROM {table} c WHERE STEP_EXECUTION_ID = ?");
        let Some(text) = single::<String>(connection.query(&sql, &[step.id.into()])?)? else {
            return Ok(false);
        };
        let stored = context::read(&text, &self.zone())?;
        Ok(stored == step.context || guard::is_guarded(&stored))
    }

    fn instance_of(&self, execution: i64) -> String {
        let table = self.batch("JOB_EXECUTION");
        format!("(SELECT JOB_INSTANCE_ID FROM {table} WHERE JOB_EXECUTION_ID = {execution})")
    }
}
