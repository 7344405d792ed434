//! Ending a dead execution and settling its branches, without running anything.

use super::admission::take_over;
use super::{History, Run};
use crate::{Error, ExecutionContext, Job, Result, Step};

impl Run {
    /// Records the end of the instance's dead execution, with its true counters if `job` leads to them.
    pub fn recover(&self, job: Option<&Job>) -> Result<()> {
        let mut history = History::load(self.repository(), &self.instance)?;
        let context =
            history.executions.first().map(|last| last.context.clone()).unwrap_or_default();
        let dead = history
            .earlier_steps()
            .filter(|step| step.status.is_running() && !step.details.by_spring);
        for name in dead.map(|step| step.name.clone()).collect::<Vec<_>>() {
            let context = history.context_of(&name, &context);
            let attempts = &mut history.attempts(&name);
            if let Err(error) =
                Error::catching(|| self.supplant(&Step::named(job, &name)?, &context, attempts))
            {
                tracing::warn!(
                    "the counters of step `{name}` may be behind: {}",
                    self.explain(error)
                );
            }
        }
        self.lease.confirm()?;
        let steps = history.executions.iter_mut().flat_map(|execution| &mut execution.steps);
        steps
            .filter(|step| step.status.is_running())
            .try_for_each(|step| self.record_death(step))?;
        take_over(self, &mut history, true)?;
        self.settle_branches(job, &mut history, &context)?;
        self.release_branches(job, &history)
    }

    /// Settles what any execution of the instance can be seen to have left prepared.
    pub(super) fn release_branches(&self, job: Option<&Job>, history: &History) -> Result<()> {
        let Some(newest) = history.executions.first() else { return Ok(()) };
        for last in history.steps_that_had_branches() {
            let about = |error| {
                self.explain(error)
                    .about(format_args!("cannot settle the branches of step `{}`", last.name))
            };
            let found = Step::named(job, &last.name).and_then(|step| {
                let mut ownership =
                    self.connect(&step, &history.context_of(&last.name, &newest.context))?;
                Ok((!ownership.in_doubt()?.is_empty()).then_some(ownership))
            });
            match found {
                Ok(Some(mut ownership)) => {
                    ownership.release(self, last.details.checkpoint.as_ref()).map_err(about)?
                }
                Ok(None) => {}
                // Most likely a later execution has settled them, in databases that may be gone.
                Err(error) => tracing::warn!("{}", about(error)),
            }
        }
        Ok(())
    }

    /// Nobody may come back for a step that is given up, and its branches would hold their locks.
    fn settle_branches(
        &self,
        job: Option<&Job>,
        history: &mut History,
        context: &ExecutionContext,
    ) -> Result<()> {
        for last in history.steps_with_branches() {
            let about = |error| {
                self.explain(error)
                    .about(format_args!("cannot settle the branches of step `{}`", last.name))
            };
            let step = Step::named(job, &last.name).map_err(about)?;
            let context = &history.context_of(&last.name, context);
            self.supplant(&step, context, &mut history.attempts(&last.name)).map_err(about)?;
        }
        Ok(())
    }
}
