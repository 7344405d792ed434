//! Warns of the restart that can lose records: one step starts over, and a later one does not.

use std::collections::HashSet;

use chunkwise_core::Job;

use super::FlowPlan;
use crate::StepReport;
use crate::binder::Binder;

const MAX_NAMED: usize = 5;

/// Adds to `reports`, which are those of `flow`. `job` is what was built from it.
pub(crate) fn note_repeats(
    flow: &FlowPlan,
    job: &Job,
    binder: &mut Binder<'_>,
    reports: &mut [StepReport],
) {
    if !job.is_restartable() {
        return;
    }
    let steps = flow.steps();
    let resumed = steps.iter().filter(|(_, step)| step.resumes_midway());
    let resumed: HashSet<_> = resumed.map(|(name, _)| name.as_str()).collect();
    for ((name, step), report) in steps.iter().zip(reports) {
        if resumed.is_empty() || !step.may_start_if_complete(binder) {
            continue;
        }
        let later = job.steps_after(name).into_iter().filter(|later| resumed.contains(later));
        let mut later: Vec<_> =
            later.take(MAX_NAMED + 1).map(|later| format!("`{later}`")).collect();
        if let Some(beyond) = later.get_mut(MAX_NAMED) {
            "another".clone_into(beyond);
        }
        if !later.is_empty() {
            report.notes.push(format!(
                "a restart after a failure or a stop runs this step again, and then resumes {} in \
                 the middle; if it clears what was committed there, those records are lost, so \
                 clear in a `before-step` listener of that step instead",
                later.join(" or ")
            ));
        }
    }
}
