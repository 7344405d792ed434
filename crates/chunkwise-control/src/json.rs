//! Executions as JSON. Scripts depend on these keys, and their comments are the API's documentation.

use std::collections::BTreeMap;

use chunkwise_core as domain;
use chunkwise_core::protocol::InDoubt;
use chunkwise_core::{Error, JobExecution, StepExecution, Value};
use chunkwise_files::Encoding;
use chunkwise_jobfile::Problem;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

/// Values by name. What JSON has no exact form for is its text, decimals included.
pub type Values = BTreeMap<String, serde_json::Value>;

/// One attempt to complete a job instance.
#[derive(Serialize, ToSchema)]
pub struct Execution {
    job: String,
    instance: i64,
    execution: i64,
    /// STARTING, STARTED, STOPPING, COMPLETED, STOPPED, FAILED, ABANDONED or UNKNOWN.
    status: &'static str,
    exit_code: String,
    exit_message: String,
    #[schema(value_type = Option<String>, format = DateTime)]
    started: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    ended: Option<Timestamp>,
    /// The job file that it ran.
    file: Option<String>,
    #[schema(value_type = Object)]
    parameters: Values,
    #[schema(value_type = Object)]
    context: Values,
    /// In the order in which they started.
    steps: Vec<Step>,
    errors: Vec<Cause>,
}

impl From<&JobExecution> for Execution {
    fn from(execution: &JobExecution) -> Self {
        let parameters = execution.parameters.iter();
        Self {
            job: execution.instance.job.clone(),
            instance: execution.instance.id,
            execution: execution.id,
            status: execution.status.name(),
            exit_code: execution.exit.code.clone(),
            exit_message: execution.exit.description.clone(),
            started: execution.times.started,
            ended: execution.times.ended,
            file: execution.details.source.clone(),
            parameters: values(parameters.map(|(name, parameter)| (name, &parameter.value))),
            context: values(execution.context.iter()),
            steps: execution.steps.iter().map(Step::from).collect(),
            errors: execution.failures().map(Cause::from).collect(),
        }
    }
}

/// One attempt at a step or a partition.
#[derive(Serialize, ToSchema)]
pub struct Step {
    name: String,
    status: &'static str,
    exit_code: String,
    exit_message: String,
    #[serde(flatten)]
    counters: Counters,
    /// With those of the attempts that it resumes.
    totals: Counters,
    /// The share of its input that is committed, from 0 to 1, if its reader knows.
    progress: Option<f64>,
    partition: Option<usize>,
    worker: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    started: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    ended: Option<Timestamp>,
    #[schema(value_type = Object)]
    context: Values,
    checkpoint: Option<Checkpoint>,
    failed_record: Option<FailedRecord>,
}

impl From<&StepExecution> for Step {
    fn from(step: &StepExecution) -> Self {
        Self {
            name: step.name.clone(),
            status: step.status.name(),
            exit_code: step.exit.code.clone(),
            exit_message: step.exit.description.clone(),
            counters: step.counters.into(),
            totals: step.totals().into(),
            progress: progress(step),
            partition: step.partition(),
            worker: step.worker().map(str::to_owned),
            started: step.times.started,
            ended: step.times.ended,
            context: values(step.context.iter()),
            checkpoint: step.details.checkpoint.as_ref().map(|checkpoint| Checkpoint {
                decider: checkpoint.decider.clone(),
                sequence: checkpoint.sequence,
            }),
            failed_record: step.details.failed_record.as_ref().map(FailedRecord::from),
        }
    }
}

/// The share of its input that `step` has committed, if that is known.
pub fn progress(step: &StepExecution) -> Option<f64> {
    if step.status == domain::BatchStatus::Completed {
        return Some(1.0);
    }
    let progress = step.details.progress.filter(|progress| progress.total > 0)?;
    Some((progress.done as f64 / progress.total as f64).min(1.0))
}

/// Committed work, in input records.
#[derive(Serialize, ToSchema)]
struct Counters {
    read: u64,
    written: u64,
    filtered: u64,
    read_skips: u64,
    process_skips: u64,
    write_skips: u64,
    commits: u64,
    rollbacks: u64,
    retries: u64,
}

impl From<domain::Counters> for Counters {
    fn from(counters: domain::Counters) -> Self {
        let domain::Counters { read, written, filtered, commits, rollbacks, .. } = counters;
        let domain::Counters { read_skips, process_skips, write_skips, retries, .. } = counters;
        Self {
            read,
            written,
            filtered,
            read_skips,
            process_skips,
            write_skips,
            commits,
            rollbacks,
            retries,
        }
    }
}

/// Where a step's checkpoint is, and how many commits it has seen.
#[derive(Serialize, ToSchema)]
struct Checkpoint {
    decider: String,
    sequence: u64,
}

/// The record that failed a step, with masked columns hidden.
#[derive(Serialize, ToSchema)]
pub struct FailedRecord {
    /// The name of the input.
    pub source: String,
    /// Where it starts, counted from 1.
    pub line: u64,
    /// What stands before the records, such as a header line.
    pub heading: String,
    /// Its first 2,048 bytes.
    pub raw: String,
}

impl From<&domain::FailedRecord> for FailedRecord {
    fn from(record: &domain::FailedRecord) -> Self {
        let encoding = record.encoding.as_ref().and_then(|name| name.parse::<Encoding>().ok());
        let shown = |text| encoding.unwrap_or_default().lossy(text).into_owned();
        let (heading, raw) = (shown(&record.heading), shown(&record.raw));
        Self { source: record.source.clone(), line: record.line, heading, raw }
    }
}

/// What went wrong, where, and what to do about it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Cause {
    /// A dotted name, such as `data.parse`.
    pub class: String,
    /// What went wrong.
    pub message: String,
    /// A database's further words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Such as `orders.csv:17`.
    pub place: Option<String>,
    /// The job file, if that is what is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line of that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// What to do next.
    pub hint: Option<String>,
}

impl From<&Error> for Cause {
    fn from(error: &Error) -> Self {
        Self {
            class: error.class().to_owned(),
            message: error.message().to_owned(),
            detail: error.detail().map(str::to_owned),
            place: error.place().map(str::to_owned),
            file: None,
            line: None,
            hint: error.hint().map(str::to_owned),
        }
    }
}

impl From<&Problem> for Cause {
    fn from(problem: &Problem) -> Self {
        let (file, line) = (problem.file().display().to_string(), problem.line());
        Self {
            class: domain::class::CONFIG.to_owned(),
            message: problem.message().to_owned(),
            detail: None,
            place: Some(line.map_or(file.clone(), |line| format!("{file}:{line}"))),
            file: Some(file),
            line,
            hint: problem.hint().map(str::to_owned),
        }
    }
}

/// A transaction that a step has prepared in a further database, and nobody has finished.
#[derive(Serialize, ToSchema)]
pub struct Branch {
    step: String,
    resource: String,
    id: String,
    /// Whether it will be committed, and not rolled back.
    decided: bool,
}

impl From<&InDoubt> for Branch {
    fn from(InDoubt { step, resource, label, is_decided, .. }: &InDoubt) -> Self {
        let (step, resource, id) = (step.clone(), resource.clone(), label.clone());
        Self { step, resource, id, decided: *is_decided }
    }
}

/// A skipped record.
#[derive(Serialize, ToSchema)]
pub struct Reject {
    /// The step or partition that skipped it.
    pub step: String,
    /// `read`, `process` or `write`.
    pub phase: String,
    /// The class of its error.
    pub class: String,
    /// Why it was skipped.
    pub message: String,
    /// The name of the input.
    pub source: Option<String>,
    /// Where it starts, counted from 1.
    pub line: Option<u64>,
    /// As it stood in the input.
    pub raw: Option<String>,
    /// Its place among its step's rejects, counted from 1.
    pub number: u64,
    /// As the last replay got it.
    pub mended: Option<String>,
    /// Whether a replay has written or filtered it.
    pub resolved: bool,
    /// The same for rejects whose messages differ only in values.
    pub cause: String,
}

impl Reject {
    /// `reject`, which `step` has skipped.
    pub fn new(step: &str, reject: &domain::Reject) -> Self {
        let shown = |text| Encoding::of_reject(reject).lossy(text).into_owned();
        Self {
            step: step.to_owned(),
            phase: reject.phase.to_string(),
            class: reject.class.clone(),
            message: reject.message.clone(),
            source: reject.source.clone(),
            line: reject.line,
            raw: reject.raw.as_deref().map(shown),
            number: reject.number,
            mended: reject.mended.as_deref().map(shown),
            resolved: reject.resolved,
            cause: reject.cause(),
        }
    }
}

/// Parameters, or a context.
pub fn values<'a>(entries: impl Iterator<Item = (&'a str, &'a Value)>) -> Values {
    entries.map(|(key, known)| (key.to_owned(), value(known))).collect()
}

/// What JSON has no exact form for is its text, decimals included.
pub fn value(value: &Value) -> serde_json::Value {
    match value {
        Value::Null => serde_json::Value::Null,
        Value::Integer(number) => json!(number),
        Value::Boolean(truth) => json!(truth),
        Value::Float(number) if number.is_finite() => json!(number),
        other => json!(other.to_string()),
    }
}
