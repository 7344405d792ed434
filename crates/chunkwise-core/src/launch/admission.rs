//! The rules that accept or refuse a launch, and the takeover of a dead run.

use super::{Checkpoints, History, LaunchError, Launcher, Run, identity};
use crate::protocol::Checkpoint;
use crate::repository::{Durability, Lease, Leasing};
use crate::{
    BatchStatus, Error, Event, ExecutionContext, ExitStatus, Job, JobExecution, Point, Result,
    Step, class,
};

pub(super) fn lease(
    launcher: &Launcher,
    job: &str,
    key: &str,
) -> Result<Box<dyn Lease>, LaunchError> {
    match launcher.repository.lease(job, key)? {
        Leasing::Granted(lease) => Ok(lease),
        Leasing::Held(owner) => Err(LaunchError::AlreadyRunning(owner)),
    }
}

/// Applies the rules and records a new execution. A new instance begins with `first_context`.
pub(super) fn admit(
    mut run: Run,
    job: &Job,
    first_context: ExecutionContext,
) -> Result<(Run, JobExecution, History), LaunchError> {
    let mut history = History::load(run.repository(), &run.instance)?;
    refuse_by_rule(job, &history)?;
    run.reached(Point::Leased)?;
    run.release_replays(job)?;
    let context = history.executions.first().map_or(first_context, |last| last.context.clone());
    let mut refusal = None;
    for step in job.steps() {
        if history
            .earlier_steps()
            .find(|last| last.name == step.name())
            .is_none_or(|last| !last.status.is_final())
        {
            // What cannot be inspected now fails its step later, where the failure is recorded.
            let found = Error::catching(|| inspect(&run, step, &context, &mut history));
            refusal =
                refusal.or(found.or_else(|e| if e.is(class::FENCED) { Err(e) } else { Ok(None) })?);
        }
    }
    take_over(&run, &mut history)?;
    if let Some(refusal) = refusal {
        return Err(refusal.into());
    }

    let stored = run.base.parameters().only(|_, parameter| !parameter.secret);
    let mut execution = JobExecution::new(run.instance.clone(), stored, run.clock.now());
    execution.context = context;
    execution.details.source.clone_from(&job.settings.source);
    execution.details.earlier_steps =
        history.executions.first().map(JobExecution::steps_so_far).unwrap_or_default();
    execution.details.series =
        run.replay.is_none().then(|| identity::series(job, &execution.parameters));
    execution.details.replay_of = run.replay.as_ref().map(|replay| replay.of.key.clone());
    run.lease.confirm()?;
    run.repository.create_execution(&mut execution)?;
    run.begin(&execution);
    Ok((run, execution, history))
}

fn refuse_by_rule(job: &Job, history: &History) -> Result<(), LaunchError> {
    let another = "run the job with other identifying parameters, or with `--next`";
    for execution in &history.executions {
        let (id, status) = (execution.id, execution.status);
        match status {
            BatchStatus::Completed => {
                return Err(LaunchError::AlreadyComplete(Box::new(execution.clone())));
            }
            BatchStatus::Abandoned | BatchStatus::Unknown => {
                let message =
                    format!("execution {id} of this instance is {status}, so it cannot resume");
                return Err(Error::config(message).with_hint(another).into());
            }
            _ => {}
        }
    }
    let Some(last) = history.executions.first() else { return Ok(()) };
    if !job.settings.is_restartable && !last.is_safe_to_take_over() {
        let message =
            format!("the job is not restartable, and execution {} has run this instance", last.id);
        return Err(Error::config(message).with_hint(another).into());
    }
    let unknown = last.steps.iter().find(|step| step.status == BatchStatus::Unknown);
    unknown.map_or(Ok(()), |step| Err(step.unknown().into()))
}

impl Run {
    /// Records the end of the instance's dead execution, with its true counters if `job` leads to them.
    pub fn recover(&self, job: Option<&Job>) -> Result<()> {
        let mut history = History::load(self.repository(), &self.instance)?;
        let context =
            history.executions.first().map(|last| last.context.clone()).unwrap_or_default();
        let dead = history.earlier_steps().filter(|step| step.status.is_running());
        for name in dead.map(|step| step.name.clone()).collect::<Vec<_>>() {
            let step = Step::named(job, &name);
            if let Err(error) = Error::catching(|| inspect(self, step?, &context, &mut history)) {
                tracing::warn!(
                    "the counters of step `{name}` may be behind: {}",
                    self.explain(error)
                );
            }
        }
        self.lease.confirm()?;
        take_over(self, &mut history)?;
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
                let mut ownership = self.connect(step, &newest.context)?;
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
            let mut ownership = Step::named(job, &last.name)
                .and_then(|step| self.connect(step, context))
                .map_err(about)?;
            if let Some(checkpoint) =
                ownership.take(self, last.details.checkpoint.as_ref()).map_err(about)?
            {
                history.reconcile(self, &last.name, &checkpoint, &ownership)?;
            }
        }
        Ok(())
    }
}

/// Looks at the checkpoint of a step that is still to run, and says why the launch must be refused,
/// if it must.
fn inspect(
    run: &Run,
    step: &Step,
    job_context: &ExecutionContext,
    history: &mut History,
) -> Result<Option<Error>> {
    let last = history.earlier_steps().find(|last| last.name == step.name());
    let mirror = last.and_then(|last| last.details.checkpoint.clone());
    let was_running = last.is_some_and(|last| last.status.is_running());
    let mut ownership = run.connect(step, job_context)?;
    let stored = ownership.peek()?;
    let doubt =
        ownership.doubt(run, stored.as_ref(), mirror.as_ref()).or(ownership.estrangement()?);
    let checkpoint = match (doubt, &stored) {
        (Some(doubt), _) if run.checkpoints == Checkpoints::Refuse => return Ok(Some(doubt)),
        (None, None) => None,
        (None, Some(stored)) if !was_running => Checkpoint::decode(stored)?,
        _ => {
            let claimed = ownership.take(run, mirror.as_ref())?;
            if let Some(checkpoint) = &claimed {
                history.reconcile(run, step.name(), checkpoint, &ownership)?;
            }
            claimed
        }
    };
    let Some(Checkpoint {
        position: Some(position), complete: false, context, job_changes, ..
    }) = checkpoint
    else {
        return Ok(None);
    };
    let mut scope = run.scope(step.name(), job_context, &context);
    job_changes.apply(&mut scope.job_context);
    let verified = if run.replay.is_some() { Ok(()) } else { step.verify(&mut scope, &position) };
    let changed = verified.err().filter(|error| error.is(class::CHANGED_INPUT));
    if changed.is_none() || run.checkpoints != Checkpoints::Discard {
        return Ok(changed);
    }
    ownership.take(run, mirror.as_ref())?;
    ownership.restart_from(run, None)?;
    Ok(None)
}

/// Records the end of executions whose process is gone, as holding the lease proves.
fn take_over(run: &Run, history: &mut History) -> Result<()> {
    let died =
        Error::new("killed", "the process died or fell silent before it could record its end");
    let exit = ExitStatus::from(BatchStatus::Failed).described(died.message());
    for dead in history.executions.iter_mut().filter(|execution| execution.status.is_running()) {
        let now = run.clock.now();
        for step in dead.steps.iter_mut().filter(|step| step.status.is_running()) {
            step.end(BatchStatus::Failed, exit.clone(), now);
            step.details.killed = true;
            run.repository.save_step(step, None, Durability::Durable)?;
        }
        dead.end(BatchStatus::Failed, exit.clone(), now);
        dead.details.killed = true;
        dead.details.failures.push(died.clone());
        run.repository.save_execution(dead)?;
        run.emit(Event::TookOver(dead));
    }
    Ok(())
}
