//! What every step has, whatever its work: a retry, a transaction, listeners and rules for starting.

use std::collections::HashSet;
use std::sync::Arc;

use chunkwise_core::listener::{StepListener, after_step};
use chunkwise_core::{BatchStatus, Error, ExitStatus, Propagation, Result, Scope, Step};
use chunkwise_sql::{Database, State};

use super::chunk::{self, ChunkPlan};
use super::retry::RetryPlan;
use super::start::StartPlan;
use super::state::StatePlan;
use super::transaction::TransactionPlan;
use super::{TASKLETS, Work, child};
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Place, Table};
use crate::late::with;
use crate::listener::{self, Listening};
use crate::parameters::Parameters;
use crate::rehearsal::{Rehearsal, Samples};
use crate::{Guarantee, Preview, StepReport};

/// A step whose settings are not filled in yet.
pub(crate) struct StepPlan {
    name: String,
    place: Place,
    work: Box<dyn Work>,
    retry: Option<RetryPlan>,
    transaction: TransactionPlan,
    listeners: Vec<Listening<Step>>,
    start: StartPlan,
    has_transitions: bool,
}

impl StepPlan {
    /// Reads the keys that say what the step does. `name` is `None` if it is faulty.
    pub fn read(table: &mut Table<'_>, name: Option<&str>, declared: &Parameters) -> Option<Self> {
        let components = table.node.reading.components;
        let (tasklet, chunk, job) =
            (table.get("tasklet"), chunk::Keys::of(table), table.get("job"));
        let work = match (tasklet, job) {
            (Some(_), Some(job)) => {
                job.refuse(Error::config("a step has a `tasklet` or a `job`, not both"))
            }
            (Some(tasklet), None) => {
                chunk.refuse_beside("tasklet");
                tasklet.table("a tasklet", |table| {
                    components.tasklets.by_type(table, TASKLETS, |own| Box::new(own))
                })
            }
            (None, Some(job)) => {
                chunk.refuse_beside("job");
                child::read(job, declared)
            }
            (None, None) => ChunkPlan::read(chunk, table, declared).map(|plan| Box::new(plan) as _),
        };
        let retry = table.optional("retry", RetryPlan::read);
        let transaction = table.optional("transaction", TransactionPlan::read).unwrap_or_default();
        let listeners = table.optional("listeners", |node| {
            Listening::read_all(node, listener::OF_STEPS, &components.step_listeners)
        });
        Some(Self {
            start: StartPlan::read(table),
            has_transitions: table.node.entry("on").is_some(),
            name: name?.to_owned(),
            place: table.node.place(),
            work: work?,
            retry,
            transaction,
            listeners: listeners.unwrap_or_default(),
        })
    }

    pub fn resumes_midway(&self) -> bool {
        self.work.resumes_midway()
    }

    pub fn may_start_if_complete(&self, binder: &mut Binder<'_>) -> bool {
        self.start.may_start_if_complete(binder)
    }

    /// The step, which fills in its settings each time that it starts.
    pub fn late(self: &Arc<Self>, connections: &Connections) -> Step {
        let (plan, named) = (self.clone(), connections.clone());
        let step = Step::late(&self.name, move |scope| {
            Binder::for_use(scope, |binder| plan.bind(binder, &named))
        });
        let plan = self.clone();
        let step = step.start_rules_with(move |scope| {
            Binder::for_use(scope, |binder| plan.start.bind(binder))
        });
        if self.decider().is_none() {
            return step;
        }
        let (plan, named) = (self.clone(), connections.clone());
        step.connection_with(move |scope| {
            Binder::for_use(scope, |binder| plan.decider()?.bind(binder, &named))
        })
    }

    pub fn check(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        is_first_step: bool,
    ) -> StepReport {
        // Building a step does no I/O, and meets every setting as a run would.
        drop(self.bind(binder, connections));
        self.start.bind(binder);
        // What a listener or a tasklet makes may be what the step's own work needs.
        binder.define(self.listeners.iter().filter_map(Listening::reach).collect());
        self.work.check(binder, connections, is_first_step);
        let reaches = self.work.reaches(binder);
        binder.define(reaches);
        if self.decider().is_none() && self.work.keeps_state() {
            binder.note(
                "its mark, sequence or intake is kept in the repository, so a run must name one"
                    .to_owned(),
            );
        }
        self.listeners.iter().for_each(|plan| plan.check(binder, connections, self.decider()));
        let (guarantee, reason) = self.delivery(binder, connections);
        let (mut notes, mut seen) = (std::mem::take(&mut binder.notes), HashSet::new());
        notes.retain(|note| seen.insert(note.clone()));
        StepReport { name: self.name.clone(), guarantee, reason, notes }
    }

    /// Its marks and sequences, each with its database unless that is the repository.
    pub fn states(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Vec<(State, Option<Database>)> {
        let bind = |plan: &StatePlan| {
            plan.bind(binder).zip(
                binder.if_any(&self.decider(), |decider, binder| decider.bind(binder, connections)),
            )
        };
        self.work.states().into_iter().filter_map(bind).collect()
    }

    pub fn keeps_state_in_the_repository(&self) -> bool {
        (self.decider().is_none() && self.work.keeps_state())
            || self.work.keeps_state_in_the_repository()
    }

    /// A dry run of it, with no listener. It is `None` for a step that reads no rows.
    pub fn rehearse(
        &self,
        scope: &Scope,
        connections: &Connections,
        repository: Option<&Database>,
        rows: usize,
    ) -> Result<Option<Preview>> {
        let settings = |binder: &mut Binder<'_>| {
            let Some(masked) = self.work.masked(binder) else { return Some(None) };
            let decider = self
                .states(binder, connections)
                .pop()
                .and_then(|(_, own)| own.or(repository.cloned()));
            Some(Some(Rehearsal { rows, decider, masked, samples: Samples::default() }))
        };
        let Some(rehearsal) = Binder::for_use(scope, settings)? else { return Ok(None) };
        let step = Binder::for_use(scope, |binder| {
            binder.rehearsal = Some(&rehearsal);
            self.work.bind(&self.name, binder, connections)
        });
        rehearsal.run(step?, scope.parameters()).map(Some)
    }

    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<Step> {
        let step = self.work.bind(&self.name, binder, connections);
        let step = self.transaction.apply(step, binder);
        let retry = binder.if_any(&self.retry, RetryPlan::bind);
        self.check_decider(binder, connections)?;
        let mut step = with(step?, retry?, Step::retry);
        if self.has_transitions {
            // The first listener has the last word.
            step = step.listener(failure_stays_failed());
        }
        for plan in &self.listeners {
            let is_on_decider = match plan.connection().zip(self.decider()) {
                Some((own, decider)) => own.is_same(decider, binder, connections)?,
                None => false,
            };
            step = plan.add_to(step, connections, is_on_decider);
        }
        binder.accept(&self.place, step.check().map(|()| step))
    }

    /// The database that holds the checkpoint, if that is not the repository.
    fn decider(&self) -> Option<&Connection> {
        let listened = || self.listeners.iter().find_map(|listener| listener.connection());
        self.transaction.connection.as_ref().or(self.work.connection()).or_else(listened)
    }

    fn check_decider(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<()> {
        let Some(named) = &self.transaction.connection else { return Some(()) };
        named.bind(binder, connections)?;
        let Some(changed) = self.work.connection() else { return Some(()) };
        if changed.is_same(named, binder, connections)? {
            return Some(());
        }
        let error = Error::config(format!(
            "the step changes {}, so its transaction cannot be on another database",
            changed.describe()
        ));
        binder.accept(named.place(), Err(error.with_hint("leave this `connection` out")))
    }

    pub fn delivery(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> (Guarantee, String) {
        let decider = self.decider().map_or("the repository".to_owned(), Connection::describe);
        let statements = self.work.statements();
        if let Some(reason) = self
            .work
            .connection()
            .and_then(|own| own.commits_around(statements, binder, connections))
        {
            return (Guarantee::AtLeastOnce, format!("{reason}, so a kill can repeat its SQL"));
        }
        let is = match self.transaction.propagation(binder) {
            Some(Propagation::NotSupported) if self.work.connection().is_some() => "is",
            None if self.work.connection().is_some() => "may be",
            _ => return self.work.delivery(&decider),
        };
        let reason = format!(
            "its propagation {is} `not-supported`, so its work on {decider} commits before the \
             checkpoint does"
        );
        (Guarantee::AtLeastOnce, reason)
    }
}

/// A child job or a user's listener can give a failed step any exit code, which a bare `*` would then
/// take for a success.
fn failure_stays_failed() -> impl StepListener + Clone {
    after_step(|step, _| {
        let failed = || ExitStatus::from(step.status).described(&step.exit.description);
        Ok((step.status == BatchStatus::Failed).then(failed))
    })
}
