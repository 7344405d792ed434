//! One admitted launch: what its steps share, and the order in which they run.

use std::ops::Deref;
use std::sync::atomic::Ordering;

use super::{History, Launcher};
use crate::protocol::{Ownership, StepKey};
use crate::repository::Lease;
use crate::{
    BatchStatus, Error, Event, ExecutionContext, ExitStatus, Job, JobExecution, JobInstance, Point,
    Result, Scope, Step, class, step,
};

pub(crate) struct Run {
    pub launcher: Launcher,
    pub instance: JobInstance,
    /// The parameters, secrets included, with empty contexts.
    pub parameters: Scope,
    pub lease: Box<dyn Lease>,
}

impl Deref for Run {
    type Target = Launcher;

    fn deref(&self) -> &Launcher {
        &self.launcher
    }
}

impl Run {
    pub fn execute(
        self,
        job: &Job,
        mut execution: JobExecution,
        mut history: History,
    ) -> JobExecution {
        self.emit(Event::JobStarted(&execution));
        let recorded = self.steps(job, &mut execution, &mut history).and_then(|(status, exit)| {
            execution.end(status, exit, self.clock.now());
            self.repository.save_execution(&execution)?;
            self.reached(Point::JobEnded)
        });
        // The repository still says that it runs, so the next launch takes it over as after a kill.
        if let Err(error) = recorded {
            let error = self.explain(error);
            let exit = ExitStatus::from(BatchStatus::Failed).described(error.to_string());
            execution.end(BatchStatus::Failed, exit, self.clock.now());
            if execution.failures().all(|known| *known != error) {
                execution.details.failures.push(error);
            }
        }
        execution
    }

    fn steps(
        &self,
        job: &Job,
        execution: &mut JobExecution,
        history: &mut History,
    ) -> Result<(BatchStatus, ExitStatus)> {
        self.reached(Point::Launched)?;
        for step in &job.0.steps {
            if let Some(completed) = history.completed(step.name()) {
                self.emit(Event::StepPassedOver(completed));
                continue;
            }
            if self.stop_requested() {
                return Ok((BatchStatus::Stopped, BatchStatus::Stopped.into()));
            }
            let status = step::execute(self, step, execution, history)?;
            if let Some(ended) = execution.steps.last().filter(|_| status != BatchStatus::Completed)
            {
                return Ok((status, ended.exit.clone()));
            }
        }
        Ok((BatchStatus::Completed, BatchStatus::Completed.into()))
    }

    pub fn scope(&self, job_context: &ExecutionContext, step_context: &ExecutionContext) -> Scope {
        let mut scope = self.parameters.clone();
        scope.job_context = job_context.clone();
        scope.step_context = step_context.clone();
        scope
    }

    /// Connects to the decider of `step`.
    pub fn connect(&self, step: &Step, job_context: &ExecutionContext) -> Result<Ownership> {
        let decider = step.decider(&self.scope(job_context, &ExecutionContext::new()))?;
        let decider = decider.unwrap_or_else(|| self.repository.decider());
        Ownership::connect(decider, StepKey::new(&self.instance, step.name()))
    }

    /// `error` as it may be shown and stored. A takeover ends the old owner's connections, so
    /// whatever that owner then trips over, the takeover is the cause to name.
    pub fn explain(&self, error: Error) -> Error {
        match self.lease.confirm() {
            Err(lost) if lost.is(class::FENCED) => lost,
            _ => self.parameters.parameters().hide_secrets(error),
        }
    }

    pub fn stop_requested(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub fn emit(&self, event: Event<'_>) {
        self.observers.iter().for_each(|observer| observer.notice(event));
    }

    pub fn reached(&self, point: Point) -> Result<()> {
        self.observers.iter().try_for_each(|observer| observer.reached(point))
    }
}
