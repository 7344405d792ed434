//! Results as JSON. Scripts depend on these keys.

use chunkwise::jobfile::{Preview, Sample};
use chunkwise::protocol::InDoubt;
use chunkwise::{JobExecution, Reject, StepExecution};
pub use chunkwise_control::json::value as value_json;
use chunkwise_control::json::{self as shared};
use serde_json::json;

pub fn execution_json(execution: &JobExecution) -> serde_json::Value {
    json!(shared::Execution::from(execution))
}

pub fn step_json(step: &StepExecution) -> serde_json::Value {
    json!(shared::Step::from(step))
}

pub fn branch_json(branch: &InDoubt) -> serde_json::Value {
    json!(shared::Branch::from(branch))
}

pub fn reject_json(step: &str, reject: &Reject) -> serde_json::Value {
    json!(shared::Reject::new(step, reject))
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
