//! Keeps Spring Batch from resuming a step that is unfinished here.
//!
//! It knows nothing of the checkpoint, and would read from an old position or from the start. Its stock
//! readers fail when they find a text where their position belongs, and their error quotes that text.

use chunkwise_core::{BatchStatus, ExecutionContext, StepExecution, Value};

const NOTICE: &str = "finish this step with chunkwise";
const READ_COUNT: &str = ".read.count";
const RESOURCE_INDEX: &str = ".resourceIndex";
const FILE_OFFSET: &str = ".current.count";
const GRID_SIZE: &str = "SimpleStepExecutionSplitter.GRID_SIZE";
const UNNAMED_READERS: [&str; 4] = [
    "FlatFileItemReader.read.count",
    "JdbcCursorItemReader.read.count",
    "JdbcPagingItemReader.read.count",
    "MultiResourceItemReader.resourceIndex",
];

/// The context of `step` as Spring Batch is to find it.
pub(super) fn guarded(step: &StepExecution) -> ExecutionContext {
    let mut context = step.context.clone();
    let Some(checkpoint) =
        step.details.checkpoint.as_ref().filter(|_| step.status != BatchStatus::Completed)
    else {
        return context;
    };
    let names = step.details.spring_names.iter();
    let mut keys: Vec<_> = names
        .flat_map(|name| [READ_COUNT, RESOURCE_INDEX].map(|end| format!("{name}{end}")))
        .collect();
    if step.planned_partitions().is_some() {
        keys.push(GRID_SIZE.to_owned());
    } else if checkpoint.position.is_some() {
        keys.extend(UNNAMED_READERS.map(String::from));
    }
    let is_position =
        |key: &&str| [READ_COUNT, RESOURCE_INDEX, FILE_OFFSET].iter().any(|end| key.ends_with(end));
    let stale = step.context.iter().map(|(key, _)| key).filter(is_position);
    keys.into_iter().chain(stale.map(String::from)).for_each(|key| context.put(key, NOTICE));
    context
}

pub(super) fn is_guarded(context: &ExecutionContext) -> bool {
    context.iter().any(|(_, value)| *value == Value::from(NOTICE))
}

/// A stored context without what [`guarded`] has put in.
pub(super) fn unguarded(mut context: ExecutionContext) -> ExecutionContext {
    let notice = Value::from(NOTICE);
    let keys: Vec<_> = context
        .iter()
        .filter(|(_, value)| **value == notice)
        .map(|(key, _)| key.to_owned())
        .collect();
    keys.into_iter().for_each(|key| context.put(key, Value::Null));
    context
}
