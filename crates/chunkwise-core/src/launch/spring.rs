//! Keeping out of an instance that Spring Batch runs, which takes no lease.

use super::{History, LaunchError, Run};
use crate::repository::Query;
use crate::{JobExecution, class};

/// Fails if Spring Batch may be running `execution`.
pub(crate) fn refuse_if_running(execution: &JobExecution) -> Result<(), LaunchError> {
    let id = execution.id;
    match execution.is_running_in_spring() {
        true => Err(LaunchError::AlreadyRunning {
            owner: format!(
                "Spring Batch (execution {id}); if that process is dead, `chunkwise recover {id}` records its end"
            ),
        }),
        false => Ok(()),
    }
}

/// Records `execution`, unless Spring Batch has launched the instance since `history` was loaded.
pub(super) fn create_execution(
    run: &Run,
    execution: &mut JobExecution,
    history: &History,
) -> Result<(), LaunchError> {
    let created = run.repository.create_execution(execution);
    if run.repository.spring().is_none() {
        return Ok(created?);
    }
    let overtaken = || LaunchError::AlreadyRunning {
        owner: "Spring Batch, which has just launched it".to_owned(),
    };
    created.map_err(|error| if error.is(class::UNIQUE) { overtaken() } else { error.into() })?;
    let (instance, step) = (Some(execution.instance.id), Some(String::new()));
    let stored = run.repository.executions(&Query { instance, step, ..Query::default() })?;
    let is_known = |id| id == execution.id || history.executions.iter().any(|known| known.id == id);
    if stored.iter().all(|stored| is_known(stored.id)) {
        return Ok(());
    }
    run.repository.delete_executions(&[execution.id])?;
    Err(overtaken())
}
