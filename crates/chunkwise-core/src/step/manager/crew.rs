//! One execution of a partition, in the manager's process or a worker's.

use std::sync::Arc;

use crate::launch::Run;
use crate::partition::{Plan, Seat};
use crate::step::execute::Attempt;
use crate::{Counters, Event, ExecutionContext, Progress, Result, Step, StepExecution};

/// Each partition's share of the manager's progress.
pub(super) const SHARE: u64 = 1000;

/// What all partitions of one manager's execution begin from.
#[derive(Clone, Copy)]
pub(crate) struct Crew<'a> {
    pub run: &'a Run,
    pub step: &'a Step,
    pub plan: &'a Plan,
    pub manager: &'a StepExecution,
    pub job_context: &'a ExecutionContext,
    pub worker: Option<&'a str>,
}

impl Crew<'_> {
    /// Runs the partition, and adds its execution to `seat`. It fails only if that could not be recorded.
    pub fn work(&self, seat: &mut Seat) -> Result<StepExecution> {
        let assignment = self.plan.assign(seat.index, &self.manager.context)?;
        let mut execution =
            StepExecution::new(self.manager.job_execution, &seat.name, self.run.clock.now());
        (execution.details.partition, execution.details.pass) =
            (Some(seat.membership(self.worker)), self.plan.pass);
        match seat.last() {
            Some(last) => execution.resume(last),
            None => execution.context = assignment.context.clone(),
        }
        let mut run = self.run.clone();
        run.base.partition = Some(Arc::new(assignment));
        let (step, job_context) =
            (&self.step.clone().renamed(&seat.name), &mut self.job_context.clone());
        let attempt =
            Attempt { run: &run, step, job_context, earlier: seat.attempts.iter_mut().collect() };
        let recorded = attempt.run(&mut execution);
        seat.attempts.extend((execution.id != 0).then(|| execution.clone()));
        recorded.map(|()| execution)
    }

    /// Shows the sum of the partitions as the manager's own progress. Each is so many thousandths done.
    pub(super) fn report(&self, partitions: impl Iterator<Item = (Counters, u64)>) {
        let (mut step, mut progress) = (self.manager.clone(), Progress { done: 0, total: 0 });
        for (counters, done) in partitions {
            step.counters += counters;
            progress = Progress { done: progress.done + done, total: progress.total + SHARE };
        }
        self.run.emit(Event::Committed { step: &step, progress: Some(progress) });
    }
}

/// As much of a partition's progress as the repository knows.
pub(super) fn recorded_progress(seat: &Seat) -> (Counters, u64) {
    (seat.totals(), if seat.is_done() { SHARE } else { 0 })
}
