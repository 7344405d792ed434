//! One step execution, from its first row in the repository to its last.

use super::Step;
use super::driver::Driver;
use crate::flow::Place;
use crate::launch::{History, Run};
use crate::protocol::{Checkpoint, Committer, Ownership};
use crate::repository::Durability;
use crate::{
    BatchStatus, Error, Event, ExecutionContext, JobExecution, Point, Result, StepExecution, class,
};

/// Runs `step`, and adds its execution to `job`. It fails only if that could not be recorded.
pub(crate) fn execute(
    run: &Run,
    step: &Step,
    place: Place,
    job: &mut JobExecution,
    history: &mut History,
) -> Result<StepExecution> {
    let mut execution = StepExecution::new(job.id, &step.name, run.clock.now());
    (execution.details.place, execution.details.has_branches) = (place, step.has_branches());
    if let Some(last) = history.last_step(job, &step.name) {
        execution.details.checkpoint = last.details.checkpoint.clone();
        if last.status == BatchStatus::Completed {
            execution.details.pass = last.details.pass + 1;
        } else {
            execution.context = last.context.clone();
            (execution.details.pass, execution.details.earlier) =
                (last.details.pass, last.totals());
        }
    }
    run.repository.create_step(&mut execution)?;
    let outcome = Error::catching(|| work(run, step, &mut execution, &mut job.context, history));
    let outcome = outcome.map_err(|error| run.explain(error));
    match &outcome {
        Err(error) if error.is(class::STOPPED) => {
            execution.end(BatchStatus::Stopped, BatchStatus::Stopped.into(), run.clock.now())
        }
        Err(error) => execution.fail(error.clone(), run.clock.now()),
        Ok(()) => {}
    }
    let saved = match outcome {
        Err(error) if error.is(class::FENCED) => Err(error),
        _ => run.repository.save_step(&execution, Some(&job.context), Durability::Durable),
    };
    run.emit(Event::StepEnded(&execution));
    job.steps.push(execution.clone());
    saved?;
    run.reached(Point::StepEnded)?;
    Ok(execution)
}

fn work(
    run: &Run,
    step: &Step,
    execution: &mut StepExecution,
    job_context: &mut ExecutionContext,
    history: &mut History,
) -> Result<()> {
    run.reached(Point::StepCreated)?;
    let mut ownership = connect(run, step, job_context)?;
    let claimed = ownership.take(run, execution.details.checkpoint.as_ref())?;
    if let Some(checkpoint) = &claimed {
        history.reconcile(run, &step.name, checkpoint, &ownership)?;
    }
    run.reached(Point::Claimed)?;
    let checkpoint = claimed.unwrap_or_else(Checkpoint::new).in_pass(execution.details.pass);
    let mut committer = Committer::new(run, execution, job_context, ownership, checkpoint)?;
    run.emit(Event::StepStarted(committer.execution()));
    Driver::new(step.define(committer.scope())?, &mut committer)?.run()
}

/// Waits for a decider that is down, if the step retries lost connections.
fn connect(run: &Run, step: &Step, job_context: &ExecutionContext) -> Result<Ownership> {
    match run.connect(step, job_context) {
        Err(error) if error.is(class::CONNECTION) => {
            let defined =
                step.define(&run.scope(&step.name, job_context, &ExecutionContext::new()));
            let retry = defined.ok().and_then(|definition| definition.settings.retry);
            let retry = retry.filter(|retry| retry.pause(&error, 1).is_some()).ok_or(error)?;
            run.patiently(retry.reconnect_patience(), || run.connect(step, job_context))
        }
        connected => connected,
    }
}
