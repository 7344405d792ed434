//! `partition.workers`: the system that hands partitions to other machines.

use std::time::Duration;

use chunkwise_core::Error;
use chunkwise_core::partition::Dispatcher;
use chunkwise_queue::TicketQueue;
use chunkwise_sql::Dialect;

use super::New;
#[cfg(feature = "kubernetes")]
use super::kubernetes::read as kubernetes;
use crate::binder::Binder;
use crate::connections::{Connection, Connections};
use crate::document::{Node, ReadType};
use crate::late::{Late, TimeLimit};

const TYPES: &[(&str, ReadType<Box<dyn DispatcherPlan>>)] =
    &[("rabbitmq", super::rabbitmq::read), ("kubernetes", kubernetes)];

pub(super) type NewDispatcher = New<dyn Dispatcher>;

/// The settings of one `type`.
pub(super) trait DispatcherPlan: Send + Sync {
    /// Does no I/O.
    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<NewDispatcher>;

    /// Checks what [`bind`](Self::bind) leaves to the running step.
    fn check(&self, _: &mut Binder<'_>, _: &Connections) {}

    /// Where its workers wait, if they live long.
    fn queue(&self, _: &mut Binder<'_>, _: &Connections) -> Option<TicketQueue> {
        None
    }

    /// How long its workers may take to come, unless the job says.
    fn patience(&self) -> Duration;
}

pub(crate) struct WorkersPlan {
    dispatcher: Box<dyn DispatcherPlan>,
    patience: Option<Late<TimeLimit>>,
}

impl WorkersPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        node.table("`workers`", |table| {
            let patience = table.optional("start-timeout", Late::read);
            Some(Self { dispatcher: table.by_type("workers", TYPES)?, patience })
        })
    }

    pub fn queue(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<TicketQueue> {
        self.dispatcher.queue(binder, connections)
    }

    /// Refuses those of the step's `databases` that no other machine can reach.
    pub fn check_databases(
        &self,
        databases: &[&Connection],
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) {
        for connection in databases {
            if connection
                .bind(binder, connections)
                .is_some_and(|found| found.dialect() == Dialect::Sqlite)
            {
                let error = Error::config(format!(
                    "{} is SQLite, which workers cannot share",
                    connection.describe()
                ));
                let hint =
                    "write to PostgreSQL, MySQL or MariaDB, or run the partitions on `threads`";
                binder.report(connection.place(), error.with_hint(hint));
            }
        }
    }

    pub(super) fn bind(
        &self,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<(NewDispatcher, Duration)> {
        let (dispatcher, patience) =
            (self.dispatcher.bind(binder, connections), binder.optional(&self.patience));
        Some((dispatcher?, patience?.map_or(self.dispatcher.patience(), |limit| limit.0)))
    }

    pub fn check(&self, binder: &mut Binder<'_>, connections: &Connections) {
        self.dispatcher.check(binder, connections);
    }
}

#[cfg(not(feature = "kubernetes"))]
fn kubernetes(table: &mut crate::document::Table<'_>) -> Option<Box<dyn DispatcherPlan>> {
    table.knows(&["template", "parallelism", "namespace"]);
    let error = Error::config("this build leaves Kubernetes out");
    table.node.refuse(error.with_hint("build it with `--features kubernetes`"))
}
