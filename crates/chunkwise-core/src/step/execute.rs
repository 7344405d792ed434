//! One step execution, from its first row in the repository to its last.

use super::Step;
use crate::launch::{History, Run};
use crate::protocol::{Advance, Checkpoint, Committer, Participant};
use crate::repository::Durability;
use crate::{
    BatchStatus, ChunkContext, Error, Event, ExecutionContext, ExitStatus, JobExecution, Point,
    Result, StepExecution, Writer, class,
};

/// Runs `step`, and adds its execution to `job`. It fails only if that could not be recorded.
pub(crate) fn execute(
    run: &Run,
    step: &Step,
    job: &mut JobExecution,
    history: &mut History,
) -> Result<BatchStatus> {
    let mut execution = StepExecution::new(job.id, &step.name, run.clock.now());
    if let Some(last) = history.last_step(&step.name) {
        execution.context = last.context.clone();
        execution.details.pass = last.details.pass;
        execution.details.earlier = last.totals();
        execution.details.checkpoint = last.details.checkpoint.clone();
    }
    run.repository.create_step(&mut execution)?;
    let outcome = Error::catching(|| work(run, step, &mut execution, &mut job.context, history));
    let (status, exit, fenced) = match outcome {
        Ok(status) => (status, status.into(), false),
        Err(error) => {
            let error = run.explain(error);
            let exit = ExitStatus::from(BatchStatus::Failed).described(error.to_string());
            let fenced = error.is(class::FENCED);
            execution.details.failures.push(error);
            (BatchStatus::Failed, exit, fenced)
        }
    };
    execution.end(status, exit, run.clock.now());
    let saved = match execution.details.failures.last() {
        Some(error) if fenced => Err(error.clone()),
        _ => run.repository.save_step(&execution, Some(&job.context), Durability::Durable),
    };
    run.emit(Event::StepEnded(&execution));
    job.steps.push(execution);
    saved?;
    run.reached(Point::StepEnded)?;
    Ok(status)
}

fn work(
    run: &Run,
    step: &Step,
    execution: &mut StepExecution,
    job_context: &mut ExecutionContext,
    history: &mut History,
) -> Result<BatchStatus> {
    run.reached(Point::StepCreated)?;
    let mut ownership = run.connect(step, job_context)?;
    let claimed = ownership.take(run, execution.details.checkpoint.as_ref())?;
    if let Some(checkpoint) = &claimed {
        history.reconcile(run, &step.name, checkpoint, &ownership)?;
    }
    run.reached(Point::Claimed)?;
    let pass = execution.details.pass;
    let checkpoint = claimed.filter(|checkpoint| checkpoint.pass >= pass);
    let checkpoint = checkpoint.unwrap_or_else(|| Checkpoint::start_of(pass));
    let mut committer = Committer::new(run, execution, job_context, ownership, checkpoint)?;
    committer.announce();
    (step.work)(committer.scope())?.run(&mut committer)
}

/// What holds a transaction's participants.
pub(super) trait Participants {
    fn list(&mut self) -> Vec<Participant<'_>>;
}

impl Participants for () {
    fn list(&mut self) -> Vec<Participant<'_>> {
        Vec::new()
    }
}

impl<T: 'static> Participants for Box<dyn Writer<T>> {
    fn list(&mut self) -> Vec<Participant<'_>> {
        self.participants()
    }
}

/// Runs `body` in a transaction and commits it, or rolls all of it back.
pub(super) fn transact<P: Participants>(
    committer: &mut Committer<'_>,
    participants: &mut P,
    mut body: impl FnMut(&mut P, &mut ChunkContext<'_>) -> Result<Advance>,
) -> Result<()> {
    let outcome = Error::catching(|| body(participants, &mut committer.cx()))
        .and_then(|advance| committer.commit(&mut participants.list(), &advance));
    let Err(error) = outcome else { return Ok(()) };
    if !error.is(class::FENCED)
        && let Err(also) = committer.rollback(&mut participants.list())
    {
        tracing::warn!("the next run will finish the rollback, which failed: {also}");
    }
    Err(error)
}
