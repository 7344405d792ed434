//! The rules that accept or refuse a launch, and the takeover of a dead run.

use super::succession::death;
use super::{Checkpoints, History, LaunchError, Launcher, QueuedJob, Run, identity, spring};
use crate::protocol::Checkpoint;
use crate::repository::{Lease, Leasing};
use crate::spring::handover::Handover;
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
        Leasing::Held(owner) => Err(LaunchError::AlreadyRunning { owner }),
    }
}

/// Applies the rules and records a new execution. A new instance begins with `first_context`.
pub(super) fn admit(
    mut run: Run,
    job: &Job,
    first_context: ExecutionContext,
    status: BatchStatus,
) -> Result<QueuedJob, LaunchError> {
    let mut history = History::load(run.repository(), &run.instance)?;
    history.executions.iter().try_for_each(spring::refuse_if_running)?;
    let stored = run.base.parameters().only(|_, parameter| !parameter.secret);
    let unbegun = history.take_unbegun(&stored);
    refuse_by_rule(job, &history)?;
    run.reached(Point::Leased)?;
    run.release_replays(job)?;
    let context = history.executions.first().map_or(first_context, |last| last.context.clone());
    supplant_partitions(&run, job, &context, &mut history)?;
    let mut refusal = None;
    for step in job.steps() {
        if history
            .earlier_steps()
            .find(|last| last.name == step.name())
            .is_none_or(|last| !last.status.is_final())
        {
            let context = history.context_of(step.name(), &context);
            // What cannot be inspected now fails its step later, where the failure is recorded.
            let found = Error::catching(|| inspect(&run, step, &context, &mut history));
            refusal =
                refusal.or(found.or_else(|e| if e.is(class::FENCED) { Err(e) } else { Ok(None) })?);
        }
    }
    take_over(&run, &mut history, false)?;
    if let Some(refusal) = refusal {
        return Err(refusal.into());
    }

    let mut execution = JobExecution::new(run.instance.clone(), stored, run.clock.now());
    execution.status = status;
    execution.times.started.take_if(|_| status == BatchStatus::Starting);
    execution.context = context;
    execution.details.source.clone_from(&job.settings.source);
    execution.details.folder.clone_from(&job.settings.folder);
    execution.details.definition = Some(job.fingerprint().to_owned());
    execution.details.earlier_steps =
        history.executions.first().map(JobExecution::steps_so_far).unwrap_or_default();
    execution.details.series =
        run.replay.is_none().then(|| identity::series(job, &execution.parameters));
    execution.details.replay_of = run.replay.as_ref().map(|replay| replay.of.key.clone());
    run.lease.confirm()?;
    match unbegun {
        Some(unbegun) => {
            (execution.id, execution.times.created) = (unbegun.id, unbegun.times.created);
            run.repository.save_execution(&execution)?;
        }
        None => spring::create_execution(&run, &mut execution, &history)?,
    }
    run.begin(&execution);
    Ok(QueuedJob { job: job.clone(), run, execution, history })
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

/// Takes over the partitions that died with their manager. What fails here fails them later.
fn supplant_partitions(
    run: &Run,
    job: &Job,
    context: &ExecutionContext,
    history: &mut History,
) -> Result<()> {
    let dead =
        history.earlier_steps().filter(|step| step.status.is_running() && step.worker().is_none());
    for name in dead
        .filter(|step| step.partition().is_some())
        .map(|step| step.name.clone())
        .collect::<Vec<_>>()
    {
        let context = &history.context_of(&name, context);
        let attempts = &mut history.attempts(&name);
        let supplanted =
            Error::catching(|| run.supplant(&Step::named(Some(job), &name)?, context, attempts));
        supplanted.or_else(|error| if error.is(class::FENCED) { Err(error) } else { Ok(()) })?;
    }
    Ok(())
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
    let pass = history.pass_of(step.name());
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
            run.succeed(&mut history.attempts(step.name()), claimed.as_ref(), &ownership)?;
            claimed
        }
    };
    let ours = checkpoint.as_ref().filter(|ours| ours.pass >= pass);
    if let Some(refusal) =
        Handover::of(history, step.name()).and_then(|it| it.refusal(ours, run.checkpoints))
    {
        return Ok(Some(refusal));
    }
    let Some(Checkpoint {
        position: Some(position), complete: false, context, job_changes, ..
    }) = checkpoint
    else {
        return Ok(None);
    };
    let mut scope = run.scope(step.name(), job_context, &context);
    job_changes.apply(&mut scope.job_context);
    let verified = if run.replay.is_some() {
        Ok(())
    } else {
        step.verify(run, &mut scope, &position, history)
    };
    let changed = verified.err().filter(|error| error.is(class::CHANGED_INPUT));
    let is_lasting = changed.as_ref().is_some_and(|error| !error.is(class::CHANGED_IN_USE));
    if !is_lasting || run.checkpoints != Checkpoints::Discard {
        return Ok(changed);
    }
    ownership.take(run, mirror.as_ref())?;
    ownership.restart_from(run, None)?;
    Ok(None)
}

/// Records the end of executions whose process is gone, as holding the lease proves. Their workers go on.
pub(super) fn take_over(run: &Run, history: &mut History, is_requested: bool) -> Result<()> {
    for dead in history.executions.iter_mut().filter(|execution| execution.status.is_running()) {
        let steps = dead
            .steps
            .iter_mut()
            .filter(|step| step.status.is_running() && step.worker().is_none());
        steps.into_iter().try_for_each(|step| run.record_death(step))?;
        let exit = ExitStatus::from(BatchStatus::Failed).described(death().message());
        dead.details.ended_on_request = is_requested || dead.status == BatchStatus::Stopping;
        dead.end(BatchStatus::Failed, exit, run.clock.now());
        // Spring Batch saves no place in the flow to go on from, so its death is a plain failure.
        dead.details.killed = !dead.details.by_spring;
        dead.details.failures.push(death());
        run.repository.save_execution(dead)?;
        run.emit(Event::TookOver(dead));
    }
    Ok(())
}
