//! From executions to the values of their columns.

use chunkwise_core::{
    BatchStatus, Error, ExitStatus, JobExecution, Result, StepExecution, Times, Value,
};
use serde::Serialize;

use super::tables::Tables;
use crate::connection::count;

/// The width of Spring Batch's text columns.
const WIDTH: usize = 2500;

pub(super) type Columns = Vec<(&'static str, Value)>;

impl Tables {
    pub fn state(&self, status: BatchStatus, exit: &ExitStatus, times: &Times) -> Columns {
        vec![
            ("STATUS", status.name().into()),
            ("EXIT_CODE", exit.code.as_str().into()),
            // PostgreSQL stores no NUL, and a message may quote one.
            ("EXIT_MESSAGE", cut(&exit.description.replace('\0', "\\0"), WIDTH).into()),
            ("CREATE_TIME", self.time(Some(times.created))),
            ("START_TIME", self.time(times.started)),
            ("END_TIME", self.time(times.ended)),
            ("LAST_UPDATED", self.time(Some(times.updated))),
        ]
    }

    pub fn step_state(&self, step: &StepExecution) -> Columns {
        let counters = step.counters;
        let mut columns = self.state(step.status, &step.exit, &step.times);
        columns.extend([
            ("READ_COUNT", count(counters.read)),
            ("WRITE_COUNT", count(counters.written)),
            ("FILTER_COUNT", count(counters.filtered)),
            ("READ_SKIP_COUNT", count(counters.read_skips)),
            ("PROCESS_SKIP_COUNT", count(counters.process_skips)),
            ("WRITE_SKIP_COUNT", count(counters.write_skips)),
            ("COMMIT_COUNT", count(counters.commits)),
            ("ROLLBACK_COUNT", count(counters.rollbacks)),
        ]);
        columns
    }
}

/// Of an execution of Spring Batch's, only how and when it has ended is ours to change.
pub(super) fn changed(mut columns: Columns, by_spring: bool) -> Columns {
    let is_end = |name: &str| {
        name.starts_with("EXIT_") || ["STATUS", "END_TIME", "LAST_UPDATED"].contains(&name)
    };
    columns.retain(|(name, _)| !by_spring || is_end(name));
    columns
}

pub(super) fn job_details(execution: &JobExecution) -> Result<Columns> {
    Ok(vec![("DETAILS", json(&execution.details)?.into())])
}

pub(super) fn step_details(step: &StepExecution) -> Result<Columns> {
    Ok(vec![
        ("RETRY_COUNT", count(step.counters.retries)),
        ("DETAILS", json(&step.details)?.into()),
    ])
}

pub(super) fn context_columns(whole: String) -> Columns {
    let (short, long) = match cut(&whole, WIDTH).len() == whole.len() {
        true => (whole, None),
        false => (format!("{} ...", cut(&whole, WIDTH - 8)), Some(whole)),
    };
    vec![("SHORT_CONTEXT", short.into()), ("SERIALIZED_CONTEXT", long.into())]
}

/// As much of `text` as fits `width` of Java's UTF-16 units.
fn cut(text: &str, width: usize) -> &str {
    let mut units = 0;
    let beyond = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > width
    });
    &text[..beyond.map_or(text.len(), |(at, _)| at)]
}

pub(super) fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value)
        .map_err(|error| Error::config(format!("cannot store JSON: {error}")))
}
