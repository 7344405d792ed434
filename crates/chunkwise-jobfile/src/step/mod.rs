//! `[[step]]`, and the traits behind each `type` of component.
//!
//! To add a type, implement its trait and name its reading function in the list of its role.
//! Then describe its keys in `schema`.

mod called;
mod child;
mod chunk;
mod classes;
mod columns;
mod command;
mod consumers;
mod file;
mod files;
mod group;
mod list;
mod lookup;
mod outbox;
mod partition;
mod pipeline;
mod plan;
mod processor;
mod query;
mod queue;
mod registered;
mod retry;
mod roles;
mod routing;
mod share;
mod skip;
mod sql;
mod sql_values;
mod start;
mod state;
mod threads;
mod transaction;
mod turns;

use std::sync::{Mutex, PoisonError};

use chunkwise_core::{Result, Schema, Scope, Step, Writer};
use chunkwise_row::{Aggregate, Group, GroupBy, Row};
use chunkwise_sql::{Mark, Reach, Sql};

use self::columns::Declared;
pub(crate) use self::command::Program;
pub(crate) use self::consumers::refuse_shared_consumers;
use self::partition::{Cut, NewGather, NewPartitioner};
pub(crate) use self::pipeline::Downstream;
pub(crate) use self::plan::StepPlan;
pub(crate) use self::processor::VERBS;
pub(crate) use self::roles::{Roles, Use};
use self::state::StatePlan;
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Place, ReadType};
use crate::late::Late;
use crate::report::Delivery;

pub(crate) const READERS: &[(&str, ReadType<Box<dyn ReaderPlan>>)] = &[
    ("csv", files::csv::reader),
    ("fixed-width", files::fixed::reader),
    ("jsonl", files::trees::jsonl_reader),
    ("json", files::trees::json_reader),
    ("xml", files::trees::xml_reader),
    ("xlsx", files::xlsx::reader),
    ("lines", files::lines::reader),
    ("list", list::reader),
    ("query", query::reader),
    ("queue", queue::reader),
];

pub(crate) const WRITERS: &[(&str, ReadType<Box<dyn WriterPlan>>)] = &[
    ("csv", files::csv::writer),
    ("fixed-width", files::fixed::writer),
    ("jsonl", files::trees::jsonl_writer),
    ("json", files::trees::json_writer),
    ("xml", files::trees::xml_writer),
    ("lines", files::lines::writer),
    ("discard", list::discard),
    ("table", sql::table_writer),
    ("sql", sql::sql_writer),
    ("queue", queue::writer),
    ("outbox", outbox::writer),
];

pub(crate) const TASKLETS: &[(&str, ReadType<Box<dyn Work>>)] = &[
    ("sql", sql::tasklet),
    ("command", command::tasklet),
    ("file", file::tasklet),
    ("sequence", state::tasklet),
    ("relay", outbox::relay),
];

/// What a step changes.
pub(crate) trait Target: Send + Sync {
    /// The database that it changes, or the first of them.
    fn connection(&self) -> Option<&Connection>;

    /// Each connection that must agree with the checkpoint.
    fn uses(&self) -> Vec<(&Connection, Use)> {
        self.connection().map(|own| (own, Use::Changes)).into_iter().collect()
    }

    /// What it promises, and why.
    fn delivery(&self, roles: &Roles<'_>) -> Delivery;
}

/// What a step does: a tasklet, a job, or reading, processing and writing.
pub(crate) trait Work: Target {
    fn bind(&self, name: &str, binder: &mut Binder<'_>, connections: &Connections) -> Option<Step>;

    /// Checks what [`bind`](Work::bind) leaves to the running step.
    fn check(&self, _: &mut Binder<'_>, _: &Connections, _is_first_step: bool) {}

    /// Refuses what its step's decider cannot do for it.
    fn check_roles(&self, _: &Roles<'_>, _: &mut Binder<'_>) {}

    /// What shares out its input as `cut` says.
    fn partitioner(
        &self,
        cut: &Cut,
        binder: &mut Binder<'_>,
        _: &Connections,
    ) -> Option<NewPartitioner> {
        cut.refuse(binder)
    }

    /// Its totals and those of its writers.
    fn totals(&self) -> Vec<(String, Aggregate)> {
        Vec::new()
    }

    /// The mark that its manager keeps for all partitions, if it has one.
    fn shared_mark(&self, _: &mut Binder<'_>, _: &Connections) -> Option<Option<Mark>> {
        Some(None)
    }

    /// What makes one result of its partitions'.
    fn gatherers(&self, _: &mut Binder<'_>) -> Option<Vec<NewGather>> {
        Some(Vec::new())
    }

    /// Adds what happens once around all of its partitions.
    fn around_manager(
        &self,
        manager: Option<Step>,
        _: &mut Binder<'_>,
        _: &Connections,
    ) -> Option<Step> {
        manager
    }

    /// What it does to the tables of its connection.
    fn reaches(&self, _: &mut Binder<'_>) -> Vec<Reach> {
        Vec::new()
    }

    /// The paths of the files that it reads or writes, each with whether it writes.
    fn files(&self) -> Vec<(&Late<String>, bool)> {
        Vec::new()
    }

    /// Its marks and sequences.
    fn states(&self) -> Vec<&StatePlan> {
        Vec::new()
    }

    /// The consumer's name if it has one, and the queue that it reads, with its connection.
    fn subscription(&self, _: &mut Binder<'_>) -> Option<(Option<String>, String, &Connection)> {
        None
    }

    /// Whether it keeps the offsets or the dedup keys of that queue.
    fn remembers_messages(&self, _: &Roles<'_>) -> bool {
        false
    }

    /// Whether it keeps anything beside its checkpoint that outlives the instance.
    fn keeps_state(&self, _: &Roles<'_>) -> bool {
        !self.states().is_empty()
    }

    /// The job that it runs, with those of its parameters that are known by now.
    fn child(
        &self,
        _: &mut Binder<'_>,
    ) -> Option<(&crate::JobFile, chunkwise_core::JobParameters)> {
        None
    }

    /// Whether it runs a job that keeps such state in the repository.
    fn keeps_state_in_the_repository(&self, _: &mut Binder<'_>) -> bool {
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

    /// As [`Work::partitioner`].
    fn partitioner(
        &self,
        cut: &Cut,
        binder: &mut Binder<'_>,
        _: &Connections,
    ) -> Option<NewPartitioner> {
        cut.refuse(binder)
    }

    /// As [`partitioner`](Self::partitioner), for a step whose groups must stay whole.
    fn partitioner_of_groups(
        &self,
        _: &GroupBy,
        cut: &Cut,
        binder: &mut Binder<'_>,
        _: &Connections,
    ) -> Option<NewPartitioner> {
        cut.refuse(binder)
    }

    /// As [`Work::shared_mark`].
    fn shared_mark(&self, _: &mut Binder<'_>, _: &Connections) -> Option<Option<Mark>> {
        Some(None)
    }

    /// As [`Work::around_manager`].
    fn around_manager(
        &self,
        manager: Option<Step>,
        _: &mut Binder<'_>,
        _: &Connections,
    ) -> Option<Step> {
        manager
    }

    /// Whether it remembers, beside the checkpoint, what it has read.
    fn keeps_state(&self, _: &Roles<'_>) -> bool {
        false
    }

    /// As [`Work::subscription`].
    fn subscription(&self, _: &mut Binder<'_>) -> Option<(Option<String>, String, &Connection)> {
        None
    }

    /// The connection whose messages it takes.
    fn queue(&self) -> Option<&Connection> {
        None
    }

    /// What it promises, if a record could come twice. `is_absorbed` says that all writers are idempotent.
    fn delivery(&self, _: &Roles<'_>, _is_absorbed: bool) -> Option<Delivery> {
        None
    }

    /// Refuses what its step's decider cannot do for it.
    fn check_roles(&self, _: &Roles<'_>, _: &mut Binder<'_>) {}

    /// What the job file says about the columns.
    fn declared(&self, binder: &mut Binder<'_>) -> Option<Declared>;

    /// What the input says about them, if that is safe to look at now, and where it is named.
    fn header(&self, binder: &mut Binder<'_>) -> Option<(Result<Schema>, &Place)>;

    /// What its database says about them, if that may be asked.
    fn inquire(&self, _: &mut Binder<'_>, _: &Connections) -> Option<Schema> {
        None
    }

    /// The file that it reads.
    fn path(&self) -> Option<&Late<String>> {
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

    /// What makes one result of the partitions', if that takes anything.
    fn gatherer(&self, _: &mut Binder<'_>) -> Option<Option<NewGather>> {
        Some(None)
    }

    /// Whether it writes a group together with its members, and is [bound](Self::bind_for_groups) for that.
    fn takes_members(&self) -> bool {
        false
    }

    fn bind_for_groups(&self, _: &mut Binder<'_>, _: &Connections) -> Option<NewWriter<Group>> {
        None
    }

    /// The file that it writes.
    fn path(&self) -> Option<&Late<String>> {
        None
    }

    /// Whether a row that comes twice is sure to land twice.
    fn only_adds(&self, _: &mut Binder<'_>) -> bool {
        false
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

/// Gives each step execution its own copy of a component that threads cannot share.
fn copies<T: Clone + Send>(prototype: T) -> impl Fn(&Scope) -> Result<T> + Send + Sync {
    let prototype = Mutex::new(prototype);
    move |_| Ok(prototype.lock().unwrap_or_else(PoisonError::into_inner).clone())
}
