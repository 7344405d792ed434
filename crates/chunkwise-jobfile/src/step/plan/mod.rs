//! What every step has, whatever its work: a retry, a transaction, listeners and rules for starting.

mod check;
mod dry_run;
mod kept;

use std::sync::Arc;

use chunkwise_core::listener::{StepListener, after_step};
use chunkwise_core::{BatchStatus, Error, ExitStatus, Step};

use super::chunk::{self, ChunkPlan};
use super::partition::{PartitionPlan, Usage, WorkersPlan};
use super::retry::RetryPlan;
use super::start::StartPlan;
use super::transaction::TransactionPlan;
use super::{Roles, TASKLETS, Use, Work, child};
use crate::Guarantee;
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::{Place, Table};
use crate::late::{Late, with};
use crate::listener::{self, Hearing, Listening};
use crate::parameters::Parameters;

const GUARANTEES: &[(&str, Guarantee)] =
    &[("exactly-once", Guarantee::ExactlyOnce), ("at-least-once", Guarantee::AtLeastOnce)];

/// A step whose settings are not filled in yet.
pub(crate) struct StepPlan {
    name: String,
    place: Place,
    work: Arc<dyn Work>,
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
        let reading = table.node.reading;
        let ((work, listeners), mut of_work) = reading.with_step_values(|| {
            let work = read_work(table, declared);
            let listeners = table.optional("listeners", |node| {
                Listening::read_all(node, listener::OF_STEPS, &reading.components.step_listeners)
            });
            (work, listeners.unwrap_or_default())
        });
        // Spring lets its partitions do the same work.
        of_work.is_open |= reading.is_spring();
        let usage = Usage {
            of_work,
            of_manager: listeners.iter().flat_map(Listening::values_of_manager).cloned().collect(),
            totals: work.iter().flat_map(|work| work.totals()).map(|(key, _)| key).collect(),
            competes: work
                .iter()
                .flat_map(|work| work.uses())
                .any(|(_, usage)| usage == Use::Takes),
            skips: table.node.entry("skip").is_some(),
        };
        let retry = table.optional("retry", RetryPlan::read);
        let transaction = table.optional("transaction", TransactionPlan::read).unwrap_or_default();
        Some(Self {
            start: StartPlan::read(table),
            partition: table.optional("partition", |node| PartitionPlan::read(node, usage)),
            guarantee: table.optional("guarantee", |node| {
                Some((node.choice("guarantee", GUARANTEES)?, node.place()))
            }),
            // Spring routes a failed step by whatever exit code it was given.
            has_transitions: table.node.entry("on").is_some() && !reading.is_spring(),
            name: name?.to_owned(),
            place: table.node.place(),
            work: work?.into(),
            retry,
            transaction,
            listeners,
        })
    }

    pub fn resumes_midway(&self) -> bool {
        self.work.resumes_midway() || self.partition.is_some()
    }

    pub fn workers(&self) -> Option<&WorkersPlan> {
        self.partition.as_ref()?.workers()
    }

    pub fn child(
        &self,
        binder: &mut Binder<'_>,
    ) -> Option<(&crate::JobFile, chunkwise_core::JobParameters)> {
        self.work.child(binder)
    }

    /// As [`Work::files`].
    pub fn files(&self) -> Vec<(&Late<String>, bool)> {
        self.work.files()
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
}

fn read_work(table: &mut Table<'_>, declared: &Parameters) -> Option<Box<dyn Work>> {
    let components = table.node.reading.components;
    let (tasklet, chunk, job) = (table.get("tasklet"), chunk::Keys::of(table), table.get("job"));
    match (tasklet, job) {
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
