//! One step execution, from its first row in the repository to its last.

use super::Step;
use super::driver::Driver;
use crate::flow::{Lane, Place};
use crate::launch::{History, Run};
use crate::partition::{Assignment, Plan, manager_of};
use crate::protocol::{Checkpoint, Committer, Ownership, StepKey};
use crate::repository::Durability;
use crate::spring::handover::Handover;
use crate::{
    BatchStatus, Checkpoints, Error, Event, ExecutionContext, JobExecution, Point, Result,
    StepExecution, class,
};

/// Runs `step`, and adds its execution to `job`. It fails only if that could not be recorded.
pub(crate) fn execute(
    run: &Run,
    step: &Step,
    place: Place,
    lane: Option<&Lane<'_>>,
    job: &mut JobExecution,
    history: &mut History,
) -> Result<StepExecution> {
    let mut execution = StepExecution::new(job.id, &step.name, run.clock.now());
    execution.details.place = place;
    execution.details.lane = lane.map(|lane| lane.record(&job.context));
    match history.last_step(job, &step.name) {
        Some(last) if last.status == BatchStatus::Completed => {
            execution.details.checkpoint = last.details.checkpoint.clone();
            execution.details.pass = last.details.pass + 1;
        }
        last => last.into_iter().for_each(|last| execution.resume(last)),
    }
    let is_first_here = job.steps.iter().all(|earlier| earlier.name != step.name);
    if is_first_here
        && history.last_step(job, &step.name).is_some_and(|last| last.details.by_spring)
    {
        execution.details.pass = history.pass_of(&step.name);
    }
    let handover = Handover::of(history, &step.name).filter(|_| is_first_here);
    let attempt =
        Attempt { run, step, job_context: &mut job.context, earlier: history.attempts(&step.name) };
    let recorded = attempt.run_in(lane, handover, &mut execution);
    job.steps.extend((execution.id != 0).then(|| execution.clone()));
    recorded?;
    job.steps.extend(partitions_of(run, &execution)?);
    Ok(execution)
}

/// The executions of partitions that began under `manager`, wherever they ran.
fn partitions_of(run: &Run, manager: &StepExecution) -> Result<Vec<StepExecution>> {
    let stored =
        manager.details.is_managing.then(|| run.repository.execution(manager.job_execution));
    let mut steps = stored.transpose()?.flatten().map(|job| job.steps).unwrap_or_default();
    steps.retain(|step| step.id > manager.id && step.manager() == Some(&manager.name));
    Ok(steps)
}

pub(super) struct Attempt<'a> {
    pub run: &'a Run,
    pub step: &'a Step,
    pub job_context: &'a mut ExecutionContext,
    /// The step's earlier executions, which a claim may correct.
    pub earlier: Vec<&'a mut StepExecution>,
}

impl Attempt<'_> {
    /// Records `execution`, and runs it to its end. It fails only if either could not be recorded.
    pub fn run(self, execution: &mut StepExecution) -> Result<()> {
        self.run_in(None, None, execution)
    }

    fn run_in(
        mut self,
        lane: Option<&Lane<'_>>,
        handover: Option<Handover>,
        execution: &mut StepExecution,
    ) -> Result<()> {
        let run = self.run;
        execution.details.has_branches = self.step.has_branches();
        run.repository.create_step(execution).inspect_err(|_| execution.id = 0)?;

        let outcome =
            Error::catching(|| self.work(handover, execution)).map_err(|error| run.explain(error));
        match &outcome {
            Err(error) if error.is(class::STOPPED) || run.has_stopped_waiting(error) => {
                execution.end(BatchStatus::Stopped, BatchStatus::Stopped.into(), run.clock.now())
            }
            Err(error) => execution.fail(error.clone(), run.clock.now()),
            Ok(()) => {}
        }
        execution.details.suspended =
            execution.status == BatchStatus::Stopped && run.is_suspending();
        // A partition's changes reach the job context through its manager.
        let job_context = execution.partition().is_none().then_some(&*self.job_context);
        let saved = match (outcome, lane) {
            (Err(error), _) if error.is(class::FENCED) => Err(error),
            (_, Some(lane)) => lane.save(run, execution, self.job_context),
            _ => run.repository.save_step(execution, job_context, Durability::Durable),
        };
        run.emit(Event::StepEnded(execution));
        saved.and_then(|()| run.reached(Point::StepEnded))
    }

    fn work(&mut self, handover: Option<Handover>, execution: &mut StepExecution) -> Result<()> {
        let (run, step, pass) = (self.run, self.step, execution.details.pass);
        run.reached(Point::StepCreated)?;
        let mut ownership = self.connect()?;
        if let Some(assignment) =
            run.base.partition.as_ref().filter(|_| execution.worker().is_some())
        {
            self.require_plan(&mut ownership, assignment)?;
        }
        let claimed = ownership.take(run, execution.details.checkpoint.as_ref())?;
        run.succeed(&mut self.earlier, claimed.as_ref(), &ownership)?;
        run.reached(Point::Claimed)?;

        let mut checkpoint = claimed.unwrap_or_else(Checkpoint::new);
        checkpoint = match &run.base.partition {
            Some(assignment) => under_plan(run, &mut ownership, checkpoint, assignment, pass)?,
            None => checkpoint.in_pass(pass),
        };
        if let Some(handover) = handover {
            checkpoint = handover.apply(checkpoint, run.checkpoints)?;
        }
        let mut committer =
            Committer::new(run, execution, self.job_context, ownership, checkpoint)?;
        run.emit(Event::StepStarted(committer.execution()));
        Driver::new(step, &mut committer)?.run()
    }

    /// Waits for a decider that is down, if the step retries lost connections.
    fn connect(&self) -> Result<Ownership> {
        let Self { run, step, job_context, .. } = self;
        match run.connect(step, job_context) {
            Err(error) if error.is(class::CONNECTION) => {
                let context =
                    run.base.partition.as_ref().map(|own| own.context.clone()).unwrap_or_default();
                let defined = step.define(&run.scope(&step.name, job_context, &context));
                let retry = defined.ok().and_then(|definition| definition.settings.retry);
                let retry = retry.filter(|retry| retry.pause(&error, 1).is_some()).ok_or(error)?;
                run.patiently(retry.reconnect_patience(), || run.connect(step, job_context))
            }
            connected => connected,
        }
    }

    /// A worker's environment may lead it to another database than the manager's.
    fn require_plan(&self, ownership: &mut Ownership, assignment: &Assignment) -> Result<()> {
        let manager = manager_of(&self.step.name).map_or("", |(manager, _)| manager);
        let checkpoint = ownership.peek_at(&StepKey::new(&self.run.instance, manager))?;
        let position = checkpoint.and_then(|found| found.position);
        if position
            .is_some_and(|plan| plan.restore::<Plan>().is_ok_and(|plan| plan.id == assignment.plan))
        {
            return Ok(());
        }
        Err(Error::config(format!(
            "{} is not the database that holds the manager's checkpoint",
            ownership.decider_name()
        ))
        .with_hint("give the worker the manager's connections, to servers that both can reach"))
    }
}

/// The checkpoint that a partition goes on from: `claimed` if it is of this plan, and else its start.
fn under_plan(
    run: &Run,
    ownership: &mut Ownership,
    claimed: Checkpoint,
    assignment: &Assignment,
    pass: u32,
) -> Result<Checkpoint> {
    let start = match claimed.plan {
        Some(plan) if plan == assignment.plan => return Ok(claimed),
        Some(plan)
            if plan.epoch > assignment.plan.epoch && run.checkpoints != Checkpoints::Discard =>
        {
            return Err(Error::config("its checkpoint belongs to a later plan than the manager's")
                .with_hint("add `--checkpoints discard` to start the partition over, and write its records again"));
        }
        // The manager's checkpoint was discarded.
        Some(_) if claimed.pass >= pass => ownership.restart_from(run, None)?,
        _ => claimed,
    };
    Ok(Checkpoint {
        plan: Some(assignment.plan),
        context: assignment.context.clone(),
        ..start.in_pass(pass)
    })
}
