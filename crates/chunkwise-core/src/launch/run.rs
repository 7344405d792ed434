//! One admitted launch: what its steps share, and its listeners.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::stop::StopWatch;
use super::{History, Launcher, Replay};
use crate::flow::Walk;
use crate::listener::JobListener;
use crate::protocol::Ownership;
use crate::repository::Lease;
use crate::{
    BatchStatus, ChunkContext, Error, Event, ExecutionContext, ExitStatus, Job, JobExecution,
    JobInstance, Point, Result, Scope, Step, StepExecution, class,
};

/// How soon a pause notices a stop.
const PAUSE_SLICE: Duration = Duration::from_millis(20);

/// How soon a run notices a stop that another process asks for.
const STOP_POLL: Duration = Duration::from_millis(100);
/// The same for a worker, of which there may be a thousand.
const WORKER_STOP_POLL: Duration = Duration::from_millis(500);
const RECONNECT_PAUSE: Duration = Duration::from_millis(100);
const WITH_SKIPS: &str = "COMPLETED WITH SKIPS";

#[derive(Clone)]
pub(crate) struct Run {
    pub launcher: Launcher,
    pub instance: JobInstance,
    /// The job's name, execution and parameters, secrets included.
    pub base: Scope,
    pub lease: Arc<dyn Lease>,
    pub replay: Option<Replay>,
    pub(super) watch: Option<Arc<StopWatch>>,
    /// Whether a child job has stopped for a reason of its own.
    pub has_stopped_child: Arc<AtomicBool>,
    /// Whether it had been asked to stop when a suspension was first noticed.
    pub(super) was_asked_to_stop: Arc<OnceLock<bool>>,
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
        let ended = self.leave_queue(&mut execution).and_then(|has_begun| match has_begun {
            true => self.between_listeners(job, &mut execution, &mut history),
            false => Ok(()),
        });
        let recorded = ended.and_then(|()| {
            self.repository.save_execution(&execution)?;
            self.reached(Point::JobEnded)
        });
        // The repository still says that it runs, so the next launch takes it over as after a kill.
        if let Err(error) = recorded {
            execution.fail(self.explain(error), self.clock.now());
        }
        execution
    }

    /// False if it was asked to stop while it waited, and has now ended.
    fn leave_queue(&self, execution: &mut JobExecution) -> Result<bool> {
        if execution.status != BatchStatus::Starting {
            return Ok(true);
        }
        self.lease.confirm()?;
        let now = self.clock.now();
        if self.is_asked_to_stop() {
            execution.end(BatchStatus::Stopped, BatchStatus::Stopped.into(), now);
            return Ok(false);
        }
        execution.status = BatchStatus::Started;
        (execution.times.started, execution.times.updated) = (Some(now), now);
        self.repository.save_execution(execution).map(|()| true)
    }

    pub fn is_only_suspended(&self) -> bool {
        self.is_suspending()
            && !self.has_stopped_child.load(Ordering::Relaxed)
            && !self.was_asked_to_stop.get_or_init(|| self.is_asked_to_stop())
    }

    fn is_asked_to_stop(&self) -> bool {
        self.watch.iter().any(|watch| watch.has_seen_stop(Duration::ZERO))
    }

    fn between_listeners(
        &self,
        job: &Job,
        execution: &mut JobExecution,
        history: &mut History,
    ) -> Result<()> {
        self.emit(Event::JobStarted(execution));
        self.reached(Point::Launched)?;
        let (mut listeners, stored_context) = (Vec::new(), execution.context.clone());
        let began = self.outside_steps(execution, |execution, cx| {
            listeners = job
                .settings
                .listeners
                .iter()
                .map(|build| build(cx))
                .collect::<Result<Vec<Box<dyn JobListener>>>>()?;
            listeners.iter_mut().try_for_each(|listener| listener.before_job(execution, cx))
        });
        if began {
            // A takeover needs it once a step is recorded.
            if execution.context != stored_context {
                self.repository.save_execution(execution)?;
            }
            Walk::new(self, &job.graph, execution, history).finish()?;
            // A job step tells of its child's skips by its exit code.
            let has_skips =
                |step: &StepExecution| step.totals().skips() > 0 || step.exit.code == WITH_SKIPS;
            if job.settings.tells_of_skips
                && execution.status == BatchStatus::Completed
                && ["COMPLETED", "NOOP"].contains(&execution.exit.code.as_str())
                && history.steps(execution).any(has_skips)
            {
                execution.exit = ExitStatus::new(WITH_SKIPS);
            }
        }
        self.outside_steps(execution, |execution, cx| {
            listeners.iter_mut().rev().try_for_each(|listener| {
                execution.exit =
                    listener.after_job(execution, cx)?.unwrap_or(execution.exit.clone());
                Ok(())
            })
        });
        Ok(())
    }

    /// Runs listeners, and keeps their changes to the job context. False if they have failed the job.
    fn outside_steps(
        &self,
        execution: &mut JobExecution,
        calls: impl FnOnce(&mut JobExecution, &mut ChunkContext<'_>) -> Result<()>,
    ) -> bool {
        let mut scope = self.scope("", &execution.context, &ExecutionContext::new());
        let outcome = Error::catching(|| calls(execution, &mut ChunkContext::detached(&mut scope)));
        match &outcome {
            Ok(()) => execution.context = scope.job_context,
            Err(error) => execution.fail(self.explain(error.clone()), self.clock.now()),
        }
        outcome.is_ok()
    }

    /// The execution is recorded.
    pub(super) fn begin(&mut self, execution: &JobExecution) {
        (self.instance.id, self.base.execution) = (execution.instance.id, execution.id);
        // What was built to inspect the checkpoints has not seen the job's listeners.
        self.base.job_scoped = Default::default();
        let watch = Arc::new(StopWatch::new(self, execution.id));
        self.watch = Some(Arc::clone(&watch));
        self.base.stop = self.base.stop.clone().or(move || watch.has_seen_stop(STOP_POLL));
    }

    /// For a worker, which outlives the execution that it begins in.
    pub fn follow(&mut self, execution: &JobExecution) {
        self.base.execution = execution.id;
        let watch = StopWatch::new(self, execution.id).following(execution.instance.id);
        self.base.stop = self.base.stop.clone().or(move || watch.has_seen_stop(WORKER_STOP_POLL));
    }

    /// A launcher whose jobs stop with this one.
    pub fn for_child(&self) -> Launcher {
        Launcher { stop: self.base.stop.clone(), ..self.launcher.clone() }
    }

    pub fn scope(
        &self,
        step: &str,
        job_context: &ExecutionContext,
        step_context: &ExecutionContext,
    ) -> Scope {
        let mut scope = self.base.clone();
        scope.step = step.into();
        scope.job_context = job_context.clone();
        scope.step_context = step_context.clone();
        scope
    }

    /// Connects to the decider of `step`.
    pub fn connect(&self, step: &Step, job_context: &ExecutionContext) -> Result<Ownership> {
        let mut scope = self.scope(step.name(), job_context, &ExecutionContext::new());
        // A manager finds its partitions' checkpoints beside its own.
        scope.partition = None;
        step.connect(self, &self.instance, &scope)
    }

    /// `error` as it may be shown and stored. A takeover ends the old owner's connections, so
    /// whatever that owner then trips over, the takeover is the cause to name.
    pub fn explain(&self, error: Error) -> Error {
        match self.lease.confirm() {
            Err(lost) if lost.is(class::FENCED) => lost,
            _ => self.base.parameters().hide_secrets(error),
        }
    }

    pub fn stop_requested(&self) -> bool {
        self.base.is_stopping()
    }

    pub fn stop_requested_now(&self) -> bool {
        self.is_asked_to_stop() || self.stop_requested()
    }

    /// Waits for `duration`. False if a stop came first.
    pub fn pause(&self, mut duration: Duration) -> bool {
        while !duration.is_zero() && !self.stop_requested() {
            let slice = duration.min(PAUSE_SLICE);
            self.clock.sleep(slice);
            duration -= slice;
        }
        !self.stop_requested()
    }

    /// Calls `connect` until its server is back, `patience` is up, or a stop comes.
    pub fn patiently<T>(
        &self,
        patience: Duration,
        mut connect: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let began = self.clock.now();
        let is_patient = || self.clock.now().duration_since(began).unsigned_abs() < patience;
        loop {
            match connect() {
                Err(error)
                    if error.is(class::CONNECTION)
                        && is_patient()
                        && self.pause(RECONNECT_PAUSE) => {}
                outcome => return outcome,
            }
        }
    }

    /// Whether `error` is what a stop makes of [waiting](Self::patiently) for a server.
    pub fn has_stopped_waiting(&self, error: &Error) -> bool {
        error.is(class::CONNECTION) && self.stop_requested()
    }

    pub fn emit(&self, event: Event<'_>) {
        self.observers.iter().for_each(|observer| observer.notice(event));
    }

    pub fn reached(&self, point: Point) -> Result<()> {
        self.observers.iter().try_for_each(|observer| observer.reached(point))
    }
}
