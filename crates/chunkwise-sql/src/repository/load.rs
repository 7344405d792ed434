//! From rows to executions.

use chunkwise_core::{
    BatchStatus, Error, ExitStatus, JobExecution, JobInstance, JobParameters, Result,
    StepExecution, Times,
};
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::tables::Tables;
use crate::connection::Fields;

impl Tables {
    /// What jobs and steps have in common, in the order in which it is read.
    pub fn state_columns(&self) -> String {
        format!(
            "e.STATUS, e.EXIT_CODE, e.EXIT_MESSAGE, e.CREATE_TIME, e.START_TIME, e.END_TIME, e.LAST_UPDATED, {}, d.DETAILS",
            self.context_column()
        )
    }

    pub fn job_execution(&self, row: &mut Fields) -> Result<JobExecution> {
        let id = row.take()?;
        let about = |error: Error| error.about(format_args!("execution {id}"));
        let instance = instance(row.take()?, row.take()?, row.take()?);
        let mut execution =
            JobExecution::new(instance, JobParameters::new(), Timestamp::UNIX_EPOCH);
        execution.id = id;
        (execution.status, execution.exit) =
            self.read_state(row, &mut execution.times).map_err(about)?;
        let context = row.take().map_err(about)?;
        match row.take::<Option<String>>()? {
            Some(details) => execution.details = json(&details).map_err(about)?,
            None => execution.details.by_spring = true,
        }
        execution.context =
            self.read_context(context, execution.details.by_spring).map_err(about)?;
        Ok(execution)
    }

    pub fn step_execution(&self, row: &mut Fields) -> Result<StepExecution> {
        let (job, name): (i64, String) = (row.take()?, row.take()?);
        let about = |error: Error| error.about(format_args!("execution {job}, step `{name}`"));
        let mut step = StepExecution::new(job, &name, Timestamp::UNIX_EPOCH);
        step.id = row.take()?;
        (step.status, step.exit) = self.read_state(row, &mut step.times).map_err(about)?;
        let context = row.take().map_err(about)?;
        match row.take::<Option<String>>()? {
            Some(details) => step.details = json(&details).map_err(about)?,
            None => {
                step.details.by_spring = true;
                // The rest of its exit message is a stack trace.
                let cause = step
                    .exit
                    .description
                    .lines()
                    .next()
                    .filter(|_| step.status == BatchStatus::Failed);
                step.details.failures.extend(cause.map(|cause| Error::new("spring", cause)));
            }
        }
        step.context = self.read_context(context, step.details.by_spring).map_err(about)?;
        let counters = &mut step.counters;
        (counters.read, counters.written, counters.filtered) =
            (row.count()?, row.count()?, row.count()?);
        (counters.read_skips, counters.process_skips) = (row.count()?, row.count()?);
        (counters.write_skips, counters.commits, counters.rollbacks) =
            (row.count()?, row.count()?, row.count()?);
        counters.retries = row.count()?;
        Ok(step)
    }

    fn read_state(&self, row: &mut Fields, times: &mut Times) -> Result<(BatchStatus, ExitStatus)> {
        let status = text(row)?.parse()?;
        let exit = ExitStatus::new(text(row)?).described(text(row)?);
        let mut time = || self.read_time(&row.take()?);
        times.created = time()?.unwrap_or_default();
        (times.started, times.ended) = (time()?, time()?);
        times.updated = time()?.unwrap_or(times.created);
        Ok((status, exit))
    }
}

pub(super) fn text(row: &mut Fields) -> Result<String> {
    Ok(row.take::<Option<String>>()?.unwrap_or_default())
}

pub(super) fn json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text)
        .map_err(|error| Error::config(format!("stored JSON is damaged: {error}")))
}

pub(super) fn instance(id: i64, job: String, key: String) -> JobInstance {
    let mut instance = JobInstance::new(job, key);
    instance.id = id;
    instance
}
