//! What every step has, whatever its work: a retry, a transaction, listeners and rules for starting.

use std::collections::HashSet;
use std::sync::Arc;

use chunkwise_core::listener::{StepListener, after_step};
use chunkwise_core::protocol::Preparer;
use chunkwise_core::{BatchStatus, Error, ExitStatus, Propagation, Repeat, Result, Scope, Step};
use chunkwise_queue::BrokerKind;
use chunkwise_sql::{Database, Dialect, Reach, State};

use super::chunk::{self, ChunkPlan};
use super::consumers::Consumer;
use super::partition::PartitionPlan;
use super::retry::RetryPlan;
use super::start::StartPlan;
use super::state::StatePlan;
use super::transaction::TransactionPlan;
use super::{Roles, TASKLETS, Use, Work, child};
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::{Place, Table};
use crate::late::with;
use crate::listener::{self, Hearing, Listening};
use crate::parameters::Parameters;
use crate::rehearsal::{Rehearsal, Samples};
use crate::report::Delivery;
use crate::{Guarantee, Preview, StepReport};

const GUARANTEES: &[(&str, Guarantee)] =
    &[("exactly-once", Guarantee::ExactlyOnce), ("at-least-once", Guarantee::AtLeastOnce)];

/// A step whose settings are not filled in yet.
pub(crate) struct StepPlan {
    name: String,
    place: Place,
    work: Box<dyn Work>,
    partition: Option<PartitionPlan>,
    retry: Option<RetryPlan>,
    transaction: TransactionPlan,
    listeners: Vec<Listening<Step>>,
    start: StartPlan,
    /// The least that it must promise.
    guarantee: Option<(Guarantee, Place)>,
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
            partition: table.optional("partition", PartitionPlan::read),
            guarantee: table.optional("guarantee", |node| {
                Some((node.choice("guarantee", GUARANTEES)?, node.place()))
            }),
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
        self.work.resumes_midway() || self.partition.is_some()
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
        let (plan, named) = (self.clone(), connections.clone());
        let step = match self.partition {
            None => step,
            // The manager's settings are none of a partition's business, nor the other way round.
            Some(_) => Step::late(&self.name, move |scope| {
                match scope.partition().is_some() || scope.is_replay() {
                    true => Ok(step.clone()),
                    false => Binder::for_use(scope, |binder| {
                        plan.bind_manager(step.clone(), binder, &named)
                    }),
                }
            }),
        };
        let plan = self.clone();
        let step = step.start_rules_with(move |scope| {
            Binder::for_use(scope, |binder| plan.start.bind(binder))
        });
        let (plan, named) = (self.clone(), connections.clone());
        let step = step.connection_if(move |scope| {
            Binder::for_use(scope, |binder| plan.roles(binder, &named).bind_decider(binder))
        });
        if self.transaction.coordination.is_none() {
            return step;
        }
        let (plan, named) = (self.clone(), connections.clone());
        step.branches_with(move |scope| {
            Binder::for_use(scope, |binder| {
                plan.roles(binder, &named).bind_branches(binder, &named)
            })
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
        if let Some(partition) = &self.partition {
            let each = Step::from_fn(&self.name, |_| Ok(Repeat::Finished));
            drop(self.bind_manager(each, binder, connections));
            partition.check(binder, connections);
        }
        self.start.bind(binder);
        // What a listener or a tasklet makes may be what the step's own work needs.
        binder.define(self.listeners.iter().filter_map(Listening::reach).collect());
        self.work.check(binder, connections, is_first_step);
        let reaches = self.work.reaches(binder);
        binder.define(reaches);
        let roles = self.roles(binder, connections);
        if !roles.has_decider() && self.work.keeps_state(&roles) {
            binder.note("what it remembers between instances is kept in the repository, so a run must name one".to_owned());
        }
        self.check_branches(&roles, binder, connections);
        self.listeners.iter().for_each(|plan| plan.check(binder, connections, &roles.databases()));
        let delivery = self.delivery(binder, connections);
        let (mut notes, mut seen) = (std::mem::take(&mut binder.notes), HashSet::new());
        notes.retain(|note| seen.insert(note.clone()));
        let (guarantee, Delivery { reason, remedy }) = (delivery.guarantee(), delivery);
        StepReport { name: self.name.clone(), guarantee, reason, remedy, notes }
    }

    /// Its marks and sequences, each with its database unless that is the repository.
    pub fn states(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Vec<(State, Option<Database>)> {
        let bind = |plan: &StatePlan| {
            plan.bind(binder)
                .zip(self.roles(binder, connections).bind_database(binder, connections))
        };
        self.work.states().into_iter().filter_map(bind).collect()
    }

    /// The offsets of the topic that it reads, and their database, unless a broker keeps them.
    pub fn offsets(
        &self,
        job: &str,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<(State, Option<Database>)> {
        let (consumer, topic, connection) = self.work.subscription(binder)?;
        let roles = self.roles(binder, connections);
        if roles.kind(connection) != Some(BrokerKind::Kafka) || roles.is_decided_by_a_broker() {
            return None;
        }
        let state = State::offsets(consumer.as_deref().unwrap_or(job), &topic);
        Some((state, roles.bind_database(binder, connections)?))
    }

    /// Whose offsets or dedup keys it keeps, if it keeps any.
    pub(super) fn consumer(
        &self,
        job: &str,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Consumer<'_>> {
        let (name, queue, source) = self.work.subscription(binder)?;
        let roles = self.roles(binder, connections);
        self.work.remembers_messages(&roles).then(|| Consumer {
            name: name.unwrap_or_else(|| job.to_owned()),
            queue,
            source,
            has_offsets: roles.kind(source) == Some(BrokerKind::Kafka),
            decider: roles.deciding_connection(),
        })
    }

    pub fn keeps_state_in_the_repository(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> bool {
        let roles = self.roles(binder, connections);
        (!roles.has_decider() && self.work.keeps_state(&roles))
            || self.work.keeps_state_in_the_repository(binder)
    }

    /// A dry run of it, with no listener. It is `None` for a step that reads no rows, or reads a queue.
    pub fn rehearse(
        &self,
        scope: &Scope,
        connections: &Connections,
        repository: Option<&Database>,
        rows: usize,
    ) -> Result<Option<Preview>> {
        let settings = |binder: &mut Binder<'_>| {
            // Looking at a message is taking it.
            let takes = self.work.uses().iter().any(|(_, usage)| *usage == Use::Takes);
            let Some(masked) = self.work.masked(binder).filter(|_| !takes) else {
                return Some(None);
            };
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
        let roles = self.roles(binder, connections);
        self.work.check_roles(&roles, binder);
        roles.check(binder).and(self.check_guarantee(&roles, binder, connections))?;
        let hearing =
            if self.partition.is_some() { Hearing::Partition } else { Hearing::Everything };
        self.with_listeners(with(step?, retry?, Step::retry), hearing, binder, connections)
    }

    fn bind_manager(
        &self,
        each: Step,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Step> {
        let manager = self.partition.as_ref()?.bind(each, &*self.work, binder, connections);
        let retry = binder.if_any(&self.retry, RetryPlan::bind);
        self.with_listeners(
            with(manager?, retry?, Step::retry),
            Hearing::Manager,
            binder,
            connections,
        )
    }

    fn with_listeners(
        &self,
        mut step: Step,
        hearing: Hearing,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Step> {
        let roles = self.roles(binder, connections);
        if self.has_transitions {
            // The first listener has the last word.
            step = step.listener(failure_stays_failed());
        }
        for plan in &self.listeners {
            let is_in_transaction = plan
                .connection()
                .map_or(Some(false), |own| own.is_among(&roles.databases(), binder, connections))?;
            step = plan.add_to(step, connections, is_in_transaction, hearing);
        }
        binder.accept(&self.place, step.check().map(|()| step))
    }

    fn roles(&self, binder: &mut Binder<'_>, connections: &Connections) -> Roles<'_> {
        let listened = self.listeners.iter().find_map(|listener| listener.connection());
        Roles::new(&self.transaction, self.work.uses(), listened, binder, connections)
    }

    /// A run finds a server that cannot prepare when it joins it, before the first row.
    fn check_branches(
        &self,
        roles: &Roles<'_>,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) {
        for branch in roles.branches().filter(|_| self.transaction.coordination.is_some()) {
            let Some(database) = branch.bind(binder, connections) else { continue };
            if database.dialect() == Dialect::Sqlite {
                let error =
                    Error::config(format!("{} is SQLite, which cannot prepare", branch.describe()));
                binder.report(branch.place(), error.with_hint("one SQLite database can decide: name it as the `connection` of the step's `transaction`"));
            } else {
                binder.inquire(branch.place(), &Reach::of(&[]), |_| {
                    database.join().map_err(|error| vec![error])
                });
            }
        }
    }

    fn check_guarantee(
        &self,
        roles: &Roles<'_>,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<()> {
        let Some((Guarantee::ExactlyOnce, place)) = &self.guarantee else { return Some(()) };
        let Delivery { reason, remedy: Some(remedy) } = self.delivery(binder, connections) else {
            return Some(());
        };
        if !roles.are_known() || self.transaction.propagation(binder).is_none() {
            binder.note("its `guarantee` is checked once its settings are known".to_owned());
            return Some(());
        }
        let error = Error::config(format!("the step delivers only at least once: {reason}"));
        binder.accept(place, Err(error.with_hint(remedy)))
    }

    pub fn delivery(&self, binder: &mut Binder<'_>, connections: &Connections) -> Delivery {
        let roles = self.roles(binder, connections);
        let statements = self.work.statements();
        if let Some(reason) = self
            .work
            .connection()
            .and_then(|own| own.commits_around(statements, binder, connections))
        {
            return Delivery::at_least_once(
                format!("{reason}, so a kill can repeat its SQL"),
                "move the DDL to a step of its own, and write it with IF NOT EXISTS",
            );
        }
        let is_covered = !self.work.uses().is_empty();
        let is = match self.transaction.propagation(binder) {
            Some(Propagation::NotSupported) if is_covered => "is",
            None if is_covered => "may be",
            _ => return self.work.delivery(&roles),
        };
        let reason = format!(
            "its propagation {is} `not-supported`, so its work on {} commits before the checkpoint does",
            roles.decider()
        );
        Delivery::at_least_once(reason, "leave `propagation` out")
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
