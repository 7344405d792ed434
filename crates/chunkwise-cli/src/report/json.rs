//! Executions as JSON. Scripts depend on these keys.

use chunkwise::files::Encoding;
use chunkwise::jobfile::{Preview, Sample};
use chunkwise::protocol::InDoubt;
use chunkwise::{Counters, ExecutionContext, JobExecution, Reject, StepExecution, Value};
use serde_json::{Map, json};

pub fn execution_json(execution: &JobExecution) -> serde_json::Value {
    let parameters = execution.parameters.iter().map(|(name, parameter)| (name, &parameter.value));
    json!({
        "job": execution.instance.job,
        "instance": execution.instance.id,
        "execution": execution.id,
        "status": execution.status.name(),
        "exit_code": execution.exit.code,
        "exit_message": execution.exit.description,
        "started": execution.times.started,
        "ended": execution.times.ended,
        "file": execution.details.source,
        "parameters": object(parameters),
        "context": context(&execution.context),
        "steps": execution.steps.iter().map(step_json).collect::<Vec<_>>(),
        "errors": execution.failures().collect::<Vec<_>>(),
    })
}

pub fn step_json(step: &StepExecution) -> serde_json::Value {
    let Counters { read, written, filtered, commits, rollbacks, .. } = step.counters;
    let Counters { read_skips, process_skips, write_skips, retries, .. } = step.counters;
    json!({
        "name": step.name,
        "status": step.status.name(),
        "exit_code": step.exit.code,
        "exit_message": step.exit.description,
        "read": read,
        "written": written,
        "filtered": filtered,
        "read_skips": read_skips,
        "process_skips": process_skips,
        "write_skips": write_skips,
        "commits": commits,
        "rollbacks": rollbacks,
    "retries": retries,
        "totals": step.totals(),
        "partition": step.partition(),
        "worker": step.worker(),
        "started": step.times.started,
        "ended": step.times.ended,
        "context": context(&step.context),
        "checkpoint": step.details.checkpoint.as_ref().map(|checkpoint| {
            json!({ "decider": checkpoint.decider, "sequence": checkpoint.sequence })
        }),
    })
}

pub fn branch_json(
    InDoubt { step, resource, label, is_decided, .. }: &InDoubt,
) -> serde_json::Value {
    json!({ "step": step, "resource": resource, "id": label, "decided": is_decided })
}

pub fn reject_json(step: &str, reject: &Reject) -> serde_json::Value {
    let shown = |text| Encoding::of_reject(reject).lossy(text);
    json!({
        "step": step,
        "phase": reject.phase.to_string(),
        "class": reject.class,
        "message": reject.message,
        "source": reject.source,
        "line": reject.line,
        "raw": reject.raw.as_deref().map(shown),
        "number": reject.number,
        "mended": reject.mended.as_deref().map(shown),
        "resolved": reject.resolved,
    })
}

fn context(context: &ExecutionContext) -> serde_json::Value {
    object(context.iter())
}

fn object<'a>(entries: impl Iterator<Item = (&'a str, &'a Value)>) -> serde_json::Value {
    entries.map(|(key, value)| (key.to_owned(), value_json(value))).collect::<Map<_, _>>().into()
}

/// What JSON has no exact form for is its text, decimals included.
pub fn value_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Null => serde_json::Value::Null,
        Value::Integer(number) => json!(number),
        Value::Boolean(truth) => json!(truth),
        Value::Float(number) if number.is_finite() => json!(number),
        other => json!(other.to_string()),
    }
}

pub fn preview_json(preview: &Preview) -> serde_json::Value {
    let writers = preview.samples.iter().map(|Sample { writer, columns, rows, .. }| {
        let rows: Vec<Vec<_>> =
            rows.iter().map(|row| row.0.iter().map(value_json).collect()).collect();
        json!({ "writer": writer, "columns": columns, "rows": rows })
    });
    json!({
    "name": preview.step,
    "first_partition": preview.is_of_first_partition,
    "writers": writers.collect::<Vec<_>>(),
    "rejects": preview.rejects.iter().map(|reject| reject_json(&preview.step, reject)).collect::<Vec<_>>(),
    "errors": preview.failure.as_slice(),
    })
}
