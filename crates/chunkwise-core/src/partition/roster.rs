//! What the repository says of each partition of a plan.

use super::{Membership, Plan, PlanId, name_of};
use crate::launch::History;
use crate::{BatchStatus, Counters, Error, StepExecution};

/// A partition that ends each process which runs it must not be handed on for ever.
const MAX_DEATHS: usize = 10;

/// A seat for each partition, in order.
#[derive(Default)]
pub(crate) struct Roster(pub Vec<Seat>);

pub(crate) struct Seat {
    pub plan: PlanId,
    pub index: usize,
    pub name: String,
    /// Its executions under any plan, oldest first.
    pub attempts: Vec<StepExecution>,
    /// What its checkpoint said, if that was looked at.
    pub audited: Option<Committed>,
}

/// How much of a partition's work is committed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Committed {
    pub is_any: bool,
    pub is_all: bool,
}

pub(crate) enum Standing {
    /// Complete, or given up by an operator.
    Done,
    /// Only a restart runs it again.
    Failed(Error),
    /// It is to run, or is running.
    Open,
}

impl Roster {
    pub fn of(history: &History, manager: &str, plan: &Plan) -> Self {
        let indexes = 0..plan.partitions.len();
        let mut seats: Vec<_> = indexes.map(|index| Seat::new(manager, plan.id, index)).collect();
        for step in history.executions.iter().rev().flat_map(|execution| &execution.steps) {
            let seat = step.partition().and_then(|index| seats.get_mut(index));
            seat.into_iter().for_each(|seat| seat.consider(step));
        }
        Self(seats)
    }

    /// What was committed before the execution with the id `since`, and what from then on.
    pub fn totals_around(&self, since: i64) -> (Counters, Counters) {
        let (mut before, mut after) = (Counters::default(), Counters::default());
        for seat in &self.0 {
            let Some(last) = seat.last() else { continue };
            let is_of_plan = |step: &&StepExecution| {
                step.details.partition.as_ref().is_some_and(|member| member.plan == seat.plan)
            };
            let attempts = || seat.attempts.iter().filter(is_of_plan);
            match attempts().find(|step| step.id > since) {
                Some(_) if attempts().all(|step| step.id > since) => after += last.totals(),
                Some(first) => {
                    before += first.details.earlier;
                    after = attempts()
                        .filter(|step| step.id > since)
                        .fold(after, |sum, step| sum + step.counters);
                }
                None => before += last.totals(),
            }
        }
        (before, after)
    }

    pub fn last_executions(&self) -> impl Iterator<Item = &StepExecution> {
        self.0.iter().filter_map(Seat::last)
    }
}

impl Seat {
    pub fn new(manager: &str, plan: PlanId, index: usize) -> Self {
        Self { plan, index, name: name_of(manager, index), attempts: Vec::new(), audited: None }
    }

    pub fn consider(&mut self, step: &StepExecution) {
        self.attempts.extend((step.name == self.name).then(|| step.clone()));
    }

    pub fn membership(&self, worker: Option<&str>) -> Membership {
        Membership { plan: self.plan, index: self.index, worker: worker.map(str::to_owned) }
    }

    /// Its last execution under this plan.
    pub fn last(&self) -> Option<&StepExecution> {
        let is_ours = |member: &Membership| member.plan == self.plan;
        self.attempts.iter().rfind(|last| last.details.partition.as_ref().is_some_and(is_ours))
    }

    pub fn totals(&self) -> Counters {
        self.last().map(StepExecution::totals).unwrap_or_default()
    }

    pub fn is_done(&self) -> bool {
        self.last().is_some_and(|last| last.status.is_final())
    }

    /// All of it may be, although a kill came before its end.
    pub fn committed(&self) -> Committed {
        self.audited.unwrap_or_else(|| {
            let mirror = self.last().and_then(|last| last.details.checkpoint.as_ref());
            Committed {
                is_any: self.totals().commits > 0,
                is_all: mirror.is_some_and(|mirror| mirror.is_complete),
            }
        })
    }

    /// As the manager's execution with the id `manager` sees it.
    pub fn standing(&self, manager: i64) -> Standing {
        let Some(last) = self.last().filter(|last| last.id > manager || last.status.is_final())
        else {
            return Standing::Open;
        };
        let is_in_vain = |one: &&StepExecution| {
            one.id > manager && one.details.killed && one.counters.commits == 0
        };
        let error = match last.status {
            status if status.is_final() => return Standing::Done,
            BatchStatus::Failed if !last.details.killed => last
                .details
                .failures
                .first()
                .cloned()
                .unwrap_or_else(|| Error::internal("it failed")),
            _ if self.attempts.iter().rev().skip(1).take_while(is_in_vain).count()
                >= MAX_DEATHS
                && last.counters.commits == 0 =>
            {
                Error::new(
                    "killed",
                    format!("{MAX_DEATHS} workers in a row died before they could commit"),
                )
                .with_hint("see why they ended, as for lack of memory")
            }
            _ => return Standing::Open,
        };
        let worker = last.worker().map(|worker| format!(" on {worker}")).unwrap_or_default();
        Standing::Failed(error.about(format_args!("`{}`{worker}", self.name)))
    }
}
