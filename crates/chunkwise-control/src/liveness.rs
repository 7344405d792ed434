//! Whether an execution's process lives, and whether its end was wanted.

use chunkwise_core::{BatchStatus, JobExecution, Launcher};

/// Whether a live process has its instance. SQLite cannot tell without taking the lease.
pub fn is_alive(launcher: &Launcher, execution: &JobExecution) -> Option<bool> {
    // Spring Batch takes no lease.
    if execution.details.by_spring {
        return None;
    }
    let keys = [lease_key(execution).to_owned()];
    launcher.repository().are_leased(&execution.instance.job, &keys).ok()?.pop()
}

/// The key of the lease under which it runs.
pub fn lease_key(execution: &JobExecution) -> &str {
    execution.details.replay_of.as_ref().unwrap_or(&execution.instance.key)
}

/// Whether nobody wanted `execution` to end where it did, or where its process may have died.
pub fn is_cut_short(execution: &JobExecution) -> bool {
    match execution.status {
        BatchStatus::Failed | BatchStatus::Stopped => {
            execution.is_interrupted() && !execution.details.ended_on_request
        }
        status => status.is_running(),
    }
}
