//! `[[step]]`: what every step has, and the traits behind each `type` of component.
//!
//! To add a type, implement its trait and name its reading function in the list of its role.

mod called;
mod child;
mod chunk;
mod classes;
mod columns;
mod command;

mod file;
mod files;
mod group;
mod lookup;
mod pipeline;
mod processor;
mod query;
mod registered;
mod retry;
mod routing;
mod share;
mod skip;
mod sql;
mod start;
mod state;
mod transaction;
mod turns;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use chunkwise_core::listener::{StepListener, after_step};
use chunkwise_core::{
    BatchStatus, Error, ExitStatus, Propagation, Result, Schema, Scope, Step, Writer,
};
use chunkwise_row::{Group, Row};
use chunkwise_sql::{Database, Reach, Sql, State};

use self::chunk::ChunkPlan;

use self::columns::Declared;
pub(crate) use self::command::Program;
pub(crate) use self::pipeline::Downstream;
pub(crate) use self::processor::VERBS;
use self::retry::RetryPlan;
use self::start::StartPlan;
use self::state::StatePlan;
use self::transaction::TransactionPlan;
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Place, ReadType, Table};
use crate::late::with;
use crate::listener::{self, Listening};
use crate::parameters::Parameters;
use crate::rehearsal::{Rehearsal, Samples};
use crate::{Guarantee, Preview, StepReport};

pub(crate) const READERS: &[(&str, ReadType<Box<dyn ReaderPlan>>)] = &[
    ("csv", files::csv::reader),
    ("fixed-width", files::fixed::reader),
    ("jsonl", files::trees::jsonl_reader),
    ("json", files::trees::json_reader),
    ("xml", files::trees::xml_reader),
    ("xlsx", files::xlsx::reader),
    ("query", query::reader),
];

pub(crate) const WRITERS: &[(&str, ReadType<Box<dyn WriterPlan>>)] = &[
    ("csv", files::csv::writer),
    ("fixed-width", files::fixed::writer),
    ("jsonl", files::trees::jsonl_writer),
    ("json", files::trees::json_writer),
    ("xml", files::trees::xml_writer),
    ("table", sql::table_writer),
    ("sql", sql::sql_writer),
];

pub(crate) const TASKLETS: &[(&str, ReadType<Box<dyn Work>>)] = &[
    ("sql", sql::tasklet),
    ("command", command::tasklet),
    ("file", file::tasklet),
    ("sequence", state::tasklet),
];

/// What a step changes.
pub(crate) trait Target: Send + Sync {
    /// The database that it changes, which then holds the checkpoint.
    fn connection(&self) -> Option<&Connection>;

    /// What it promises, and why. `decider` names the database that holds the checkpoint.
    fn delivery(&self, decider: &str) -> (Guarantee, String);
}

/// What a step does: a tasklet, a job, or reading, processing and writing.
pub(crate) trait Work: Target {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, connections: &Connections) -> Option<Step>;

    /// Checks what [`bind`](Work::bind) leaves to the running step.
    fn check(&self, _: &mut Binder<'_>, _: &Connections, _is_first_step: bool) {}

    /// What it does to the tables of its connection.
    fn reaches(&self, _: &mut Binder<'_>) -> Vec<Reach> {
        Vec::new()
    }

    /// Its marks and sequences.
    fn states(&self) -> Vec<&StatePlan> {
        Vec::new()
    }

    /// Whether it keeps anything beside its checkpoint that outlives the instance.
    fn keeps_state(&self) -> bool {
        !self.states().is_empty()
    }

    /// Whether it runs a job that keeps such state in the repository.
    fn keeps_state_in_the_repository(&self) -> bool {
        false
    }

    /// If a dry run can show its rows: the columns to hide in them.
    fn masked(&self, _: &mut Binder<'_>) -> Option<Vec<String>> {
        None
    }

    /// The SQL that it runs on its connection, and not for each row.
    fn statements(&self) -> &[Sql] {
        &[]
    }

    /// Whether a restart may find a part of it committed, and go on behind that.
    fn resumes_midway(&self) -> bool {
        false
    }
}

pub(crate) trait ReaderPlan: Send + Sync {
    /// Completes the step, since only the reader knows its own type. Its settings are bound also
    /// when there is no `downstream`.
    fn bind(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
        downstream: Option<Downstream>,
    ) -> Option<Step>;

    /// Adds what happens before and after the finished `step`.
    fn around(&self, step: Option<Step>, _: &mut Binder<'_>) -> Option<Step> {
        step
    }

    /// Whether it remembers, beside the checkpoint, what it has read.
    fn keeps_state(&self) -> bool {
        false
    }

    /// What the job file says about the columns.
    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared>;

    /// What the input says about them, if that is safe to look at now, and where it is named.
    fn header(&self, binder: &mut Binder<'_>) -> Option<(Result<Schema>, &Place)>;

    /// What its database says about them, if that may be asked.
    fn inquire(&self, _: &mut Binder<'_>, _: &Connections) -> Option<Schema> {
        None
    }

    /// The database that it reads, and the tables there.
    fn query(&self) -> Option<(&Connection, Reach)> {
        None
    }

    /// The columns by which it pages, and by which its rows are sorted.
    fn key(&self, _: &mut Binder<'_>) -> Vec<String> {
        Vec::new()
    }

    fn mark(&self) -> Option<&StatePlan> {
        None
    }
}

pub(crate) type NewWriter<T = Row> =
    Box<dyn Fn(&Scope) -> Result<Box<dyn Writer<T>>> + Send + Sync>;

pub(crate) trait WriterPlan: Target {
    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<NewWriter>;

    /// Whether it writes a group together with its members, and is [bound](Self::bind_for_groups) for that.
    fn takes_members(&self) -> bool {
        false
    }

    fn bind_for_groups(&self, _: &mut Binder<'_>, _: &Connections) -> Option<NewWriter<Group>> {
        None
    }

    /// Whether it names the columns that it wants, so that further ones do no harm.
    fn picks_its_columns(&self) -> bool {
        false
    }

    /// The columns that its settings name.
    fn called(&self, _: &mut Binder<'_>) -> Vec<String> {
        Vec::new()
    }

    /// What it does to the tables of its connection, with rows of which the `computed` columns are new.
    fn reach(&self, _computed: &[String], _: &mut Binder<'_>) -> Option<Reach> {
        None
    }

    /// Asks its database, if that may be done, whether it can take rows of these columns.
    fn inquire(&self, _: Option<&Schema>, _: &Place, _: &mut Binder<'_>, _: &Connections) {}
}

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

/// Gives each step execution its own copy of a component that threads cannot share.
fn copies<T: Clone + Send>(prototype: T) -> impl Fn(&Scope) -> Result<T> + Send + Sync {
    let prototype = Mutex::new(prototype);
    move |_| Ok(prototype.lock().unwrap_or_else(PoisonError::into_inner).clone())
}

/// A child job or a user's listener can give a failed step any exit code, which a bare `*` would then
/// take for a success.
fn failure_stays_failed() -> impl StepListener + Clone {
    after_step(|step, _| {
        let failed = || ExitStatus::from(step.status).described(&step.exit.description);
        Ok((step.status == BatchStatus::Failed).then(failed))
    })
}
