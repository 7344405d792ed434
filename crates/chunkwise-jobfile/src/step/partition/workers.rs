//! `partition.workers`: the system that hands partitions to other machines.

use std::time::Duration;

use chunkwise_core::partition::Dispatcher;

use super::New;
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::{Node, ReadType};
use crate::late::{Late, TimeLimit};

const TYPES: &[(&str, ReadType<Box<dyn DispatcherPlan>>)] = &[];

pub(super) type NewDispatcher = New<dyn Dispatcher>;

/// The settings of one `type`.
pub(super) trait DispatcherPlan: Send + Sync {
    /// Does no I/O.
    fn bind(&self, binder: &mut Binder<'_>, connections: &Connections) -> Option<NewDispatcher>;

    /// Checks what [`bind`](Self::bind) leaves to the running step.
    fn check(&self, _: &mut Binder<'_>, _: &Connections) {}

    /// How long its workers may take to come, unless the job says.
    fn patience(&self) -> Duration;
}

pub(super) struct WorkersPlan {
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

    pub fn bind(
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
