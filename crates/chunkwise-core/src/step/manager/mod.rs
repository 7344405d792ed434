//! The step that plans partitions, waits for them, and gathers their results.

mod audit;
mod crew;
mod orphans;
mod remote;
mod threads;

use std::sync::Arc;

pub(crate) use self::crew::Crew;
use super::driver::{Attempts, Body, Fault};
use super::{Definition, Factory, Settings, Step, Work};
use crate::job::check_name;
use crate::launch::{History, Run};
use crate::listener::StepListener;
use crate::partition::{Partitioning, Plan, PlanId, Roster, Seat, Standing, name_of};
use crate::protocol::{Advance, Committer, Participant};
use crate::{
    BatchStatus, ChunkContext, Counters, Error, ExitStatus, Result, SavedState, Scope,
    StepExecution, class,
};

/// The manager's failures name so many partitions. The others' are with their own executions.
const MAX_NAMED: usize = 10;

impl Step {
    /// Runs the step once for each partition, as `NAME:partition0` and so on, each with a context, a
    /// checkpoint and a skip limit of its own. A restart runs those that are unfinished.
    ///
    /// ```
    /// # use chunkwise_core::partition::{Partition, Partitioning};
    /// # use chunkwise_core::{Scope, Step, adapter};
    /// let regions = |_: &Scope| Ok(["north", "south"].map(|name| Partition::new().with("region", name)).into());
    /// let step = Step::chunk("bill", 1000)
    ///     .reader(|scope| Ok(adapter::iter(scope.step_context().get::<String>("region")?)))
    ///     .writer(adapter::writer(|regions: &[String], _| Ok(println!("{regions:?}"))))
    ///     .partitioned(move |_| Ok(Partitioning::new(regions)));
    /// ```
    ///
    /// Listeners and policies that were added before are each partition's. Those that are added
    /// afterwards, and the start rules, are the manager's.
    ///
    /// A failed partition lets the others finish, and then fails the manager. At its end the manager has
    /// the counters of all partitions over all their attempts, and their most severe exit code. Their
    /// changes to the job context take effect then, in their order.
    pub fn partitioned(
        self,
        partitioning: impl Fn(&Scope) -> Result<Partitioning> + Send + Sync + 'static,
    ) -> Self {
        let work =
            Arc::new(ManagerWork { each: self.definition, partitioning: Arc::new(partitioning) });
        let definition =
            move |_: &Scope| Ok(Definition { work: work.clone(), settings: Settings::default() });
        Self { definition: Arc::new(definition), ..self }
    }
}

struct ManagerWork {
    each: Factory<Definition>,
    partitioning: Factory<Partitioning>,
}

impl Work for ManagerWork {
    fn check(&self, settings: &Settings) -> Result<()> {
        settings
            .check_without_records()
            .map_err(|error| error.with_hint("say so before `partitioned`"))
    }

    fn of_partitions(&self) -> Option<&Factory<Definition>> {
        Some(&self.each)
    }

    fn build(
        &self,
        step: &Step,
        _: &Settings,
        committer: &mut Committer<'_>,
    ) -> Result<Box<dyn Body>> {
        if committer.would_repeat_spring() {
            return Err(crate::spring::handover::partitioned(step.name()));
        }
        committer.expect_partitions();
        let partitioning = (self.partitioning)(committer.scope())?;
        if partitioning.workers.is_some() {
            committer.run.repository.are_leased(&committer.run.instance.job, &[])?;
        }
        let plan = committer.position().map(SavedState::restore).transpose()?;
        let mut manager =
            Manager { step: step.clone(), partitioning, plan, roster: Roster::default() };
        manager.load_roster(committer)?;
        if let Some(plan) = &manager.plan {
            introduce(&mut manager.partitioning, plan, committer.scope())?;
        }
        let totals = committer.execution().totals();
        committer.restate(
            Counters::default(),
            if committer.is_complete() { totals } else { Counters::default() },
        );
        Ok(Box::new(manager))
    }

    fn verify(
        &self,
        run: &Run,
        step: &Step,
        scope: &mut Scope,
        position: &SavedState,
        history: &History,
    ) -> Result<()> {
        let mut plan: Plan = position.restore()?;
        let roster = Roster::of(history, step.name(), &plan);
        let held = orphans::held(run, &roster)?;
        revise(&mut (self.partitioning)(scope)?, &mut plan, &roster, &held, scope)?;
        for seat in roster.0.iter().filter(|seat| !seat.is_done() && !seat.committed().is_all) {
            let Some(last) = seat.last() else { continue };
            let Some(position) =
                last.details.checkpoint.as_ref().and_then(|mirror| mirror.position.as_ref())
            else {
                continue;
            };
            let mut own = scope.clone();
            own.partition = Some(Arc::new(plan.assign(seat.index, scope.step_context())?));
            (own.step, own.step_context) = (seat.name.as_str().into(), last.context.clone());
            // Any other fault is that partition's alone.
            let verified = step.verify(run, &mut own, position, history);
            verified.or_else(
                |error| if error.is(class::CHANGED_INPUT) { Err(error) } else { Ok(()) },
            )?;
        }
        Ok(())
    }
}

/// The `held` partitions must keep their shares, since their workers would not hear of others.
fn revise(
    partitioning: &mut Partitioning,
    plan: &mut Plan,
    roster: &Roster,
    held: &[usize],
    scope: &Scope,
) -> Result<()> {
    let is_complete: Vec<_> =
        roster.0.iter().map(|seat| seat.committed().is_all || seat.is_done()).collect();
    for (partition, seat) in plan.partitions.iter_mut().zip(&roster.0) {
        partition.has_commits = seat.committed().is_any;
    }
    let before: Vec<_> = held.iter().map(|&at| (at, plan.partitions[at].share.clone())).collect();
    partitioning.partitioner.revise(&mut plan.partitions, &is_complete, scope)?;
    let moved = before.iter().find(|(index, share)| plan.partitions[*index].share != *share);
    moved.map_or(Ok(()), |&(index, _)| {
        let name = name_of(scope.step_name(), index);
        let message = format!("the input has changed while a worker still runs `{name}`");
        Err(Error::new(class::CHANGED_IN_USE, message)
            .with_hint("end that worker, and run the job again"))
    })
}

/// Shows each partition to the gatherers.
fn introduce(partitioning: &mut Partitioning, plan: &Plan, manager: &Scope) -> Result<()> {
    if partitioning.gatherers.is_empty() {
        return Ok(());
    }
    let mut own = manager.clone();
    (0..plan.partitions.len()).try_for_each(|index| {
        let assignment = plan.assign(index, manager.step_context())?;
        own.step = name_of(manager.step_name(), index).into();
        own.step_context = assignment.context.clone();
        own.partition = Some(Arc::new(assignment));
        partitioning.gatherers.iter_mut().try_for_each(|gather| gather.expect(&own))
    })
}

struct Manager {
    step: Step,
    partitioning: Partitioning,
    plan: Option<Plan>,
    roster: Roster,
}

impl Manager {
    fn load_roster(&mut self, committer: &Committer<'_>) -> Result<()> {
        if let Some(plan) = &self.plan {
            let history = History::load(committer.run.repository(), &committer.run.instance)?;
            self.roster = Roster::of(&history, self.step.name(), plan);
        }
        Ok(())
    }

    fn new_plan(&mut self, committer: &mut Committer<'_>) -> Result<Plan> {
        if self.partitioning.partitioner.reads_committed_work() {
            committer.commit_beginning()?;
        }
        let partitions = self.partitioning.partitioner.partition(committer.scope())?;
        let (count, limit) = (partitions.len(), self.partitioning.max_partitions);
        if count > limit {
            return Err(Error::config(format!(
                "the plan has {count} partitions, and the limit is {limit}"
            ))
            .with_hint("make them larger, or raise `max-partitions`"));
        }
        check_name("a partition's name", &name_of(self.step.name(), count.saturating_sub(1)))?;
        let id = PlanId { epoch: committer.epoch(), random: fastrand::u32(..) };
        Ok(Plan { id, pass: committer.pass(), checkpoints: committer.run.checkpoints, partitions })
    }

    /// Fails with the failures of the partitions, if there are any.
    fn require_none_failed(&self, committer: &mut Committer<'_>) -> Result<()> {
        let failure = |seat: &Seat| match seat.standing(committer.execution().id) {
            Standing::Failed(error) => Some(error),
            Standing::Done | Standing::Open => None,
        };
        let mut failures: Vec<_> = self.roster.0.iter().filter_map(failure).collect();
        if let Some(more @ 1..) = failures.len().checked_sub(MAX_NAMED) {
            failures.truncate(MAX_NAMED);
            let error =
                Error::new("partition", format!("{more} more of the partitions have failed"));
            failures.push(error.with_hint("`chunkwise show` has their causes"));
        }
        let last = failures.pop();
        failures.into_iter().for_each(|error| committer.note_failure(error));
        last.map_or(Ok(()), Err)
    }
}

impl Body for Manager {
    fn listeners(&mut self) -> Vec<&mut dyn StepListener> {
        vec![self]
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        self.partitioning.gatherers.iter_mut().flat_map(|gather| gather.participants()).collect()
    }

    fn counts_rollbacks(&self) -> bool {
        false
    }

    fn open(&mut self, committer: &mut Committer<'_>, _: bool) -> Result<()> {
        // First, so that the audit sees the last commit of every other partition.
        let job_context = committer.scope().job_context();
        let held = orphans::fence(committer.run, &self.step, job_context, &mut self.roster)?;
        audit::audit(&mut self.roster, committer)?;
        let is_new = self.plan.is_none();
        let mut plan = self.plan.take().map_or_else(|| self.new_plan(committer), Ok)?;
        match is_new {
            true => introduce(&mut self.partitioning, &plan, committer.scope())?,
            false => {
                revise(&mut self.partitioning, &mut plan, &self.roster, &held, committer.scope())?
            }
        }
        plan.checkpoints = committer.run.checkpoints;
        self.partitioning
            .gatherers
            .iter_mut()
            .try_for_each(|gather| gather.open(&mut committer.cx()))?;
        committer
            .open_as_manager(SavedState::of(self.plan.insert(plan))?, &mut self.participants())?;
        if is_new { self.load_roster(committer) } else { Ok(()) }
    }

    fn await_others(&mut self, committer: &mut Committer<'_>) -> Result<bool> {
        let plan = self.plan.as_ref().ok_or_else(|| Error::internal("a manager has no plan"))?;
        let (manager, job_context) = (committer.execution(), committer.scope().job_context());
        let crew =
            Crew { run: committer.run, step: &self.step, plan, manager, job_context, worker: None };
        let outcome = match &mut self.partitioning.workers {
            Some((dispatcher, patience)) => {
                remote::run(&crew, &mut self.roster, &mut **dispatcher, *patience)
            }
            None => threads::run(&crew, &mut self.roster, self.partitioning.threads),
        };
        let since =
            if self.partitioning.counts_per_attempt { committer.execution().id } else { i64::MIN };
        let (earlier, counters) = self.roster.totals_around(since);
        committer.restate(earlier, counters);
        if outcome.as_ref().is_err_and(|error| error.is(class::FENCED)) {
            return outcome.map(|()| false);
        }
        // Its connection has been idle all that time.
        let reconnected = committer.reconnect(&mut self.participants());
        outcome.and_then(|()| self.require_none_failed(committer)).and(reconnected)?;
        Ok(self.roster.0.iter().all(Seat::is_done))
    }

    fn attempt(&mut self, committer: &mut Committer<'_>, _: &Attempts) -> Result<Advance, Fault> {
        let partitions: Vec<_> = self.roster.last_executions().cloned().collect();
        let cx = &mut committer.cx();
        partitions
            .iter()
            .for_each(|partition| partition.details.job_changes.apply(cx.job_context_mut()));
        self.partitioning
            .gatherers
            .iter_mut()
            .try_for_each(|gather| gather.gather(&partitions, cx))?;
        Ok(Advance {
            position: committer.position().cloned(),
            complete: true,
            ..Advance::default()
        })
    }
}

impl StepListener for Manager {
    fn after_step(
        &mut self,
        step: &StepExecution,
        cx: &mut ChunkContext<'_>,
    ) -> Result<Option<ExitStatus>> {
        if step.status != BatchStatus::Completed {
            let partitions: Vec<_> = self.roster.last_executions().cloned().collect();
            let mut gatherers = self.partitioning.gatherers.iter_mut();
            return gatherers.try_for_each(|gather| gather.interim(&partitions, cx)).map(|()| None);
        }
        let completed =
            self.roster.last_executions().filter(|last| last.status == BatchStatus::Completed);
        let exit = completed
            .map(|last| ExitStatus::new(&last.exit.code))
            .fold(step.exit.clone(), ExitStatus::and);
        Ok(Some(exit))
    }
}
