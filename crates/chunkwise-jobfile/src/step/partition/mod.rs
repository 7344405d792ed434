//! `partition`: what a step is cut by, and where its partitions run.

mod list;
mod workers;

use std::num::NonZeroUsize;
use std::sync::Arc;

use chunkwise_core::partition::{Gather, Partitioner, Partitioning};
use chunkwise_core::{Error, Result, Scope, Step};

use self::list::ListPlan;
use self::workers::WorkersPlan;
use super::Work;
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::{Node, Place, Table};
use crate::late::{Late, with};

/// Makes a part of a manager anew for each of its executions.
pub(crate) type New<T> = Arc<dyn Fn(&Scope) -> Result<Box<T>> + Send + Sync>;
pub(crate) type NewPartitioner = New<dyn Partitioner>;
pub(crate) type NewGather = New<dyn Gather>;

const BY: &[(&str, By)] = &[("file", By::File), ("range", By::Range), ("key", By::Key)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum By {
    File,
    Range,
    Key,
}

/// A wish that the reader share out its own input.
pub(crate) struct Cut {
    /// `None` leaves it to the reader.
    pub by: Option<By>,
    pub count: Option<Late<NonZeroUsize>>,
    pub place: Place,
}

impl Cut {
    /// For work that has no input to share out.
    pub fn refuse(&self, binder: &mut Binder<'_>) -> Option<NewPartitioner> {
        let error = Error::config("only the input of a file or a query can be cut into partitions");
        binder.accept(
            &self.place,
            Err(error.with_hint("give each partition its values with a `list` or a `query`")),
        )
    }
}

enum Source {
    Input(Cut),
    List(ListPlan),
}

pub(super) struct PartitionPlan {
    source: Source,
    threads: Option<Late<NonZeroUsize>>,
    max_partitions: Option<Late<NonZeroUsize>>,
    workers: Option<WorkersPlan>,
}

impl Source {
    fn read(table: &mut Table<'_>) -> Option<Self> {
        let (by, count, list) = (table.get("by"), table.get("count"), table.get("list"));
        match (by.or(count), list) {
            (Some(_), Some(list)) => {
                list.refuse(Error::config("a `list` takes the place of `by` and `count`"))
            }
            (None, Some(list)) => ListPlan::read(list).map(Self::List),
            (None, None) => table.needs_one_of(&["count", "by", "list"]),
            (Some(_), None) => Some(Self::Input(Cut {
                by: by.and_then(|by| by.choice("way to partition", BY)),
                count: count.and_then(Late::read),
                place: table.node.place(),
            })),
        }
    }
}

impl PartitionPlan {
    pub fn read(node: Node<'_>) -> Option<Self> {
        node.table("`partition`", |table| {
            let (source, threads, workers) =
                (Source::read(table), table.get("threads"), table.get("workers"));
            if let Some(threads) = workers.and(threads) {
                threads.refuse::<()>(Error::config(
                    "partitions run on `threads` or on `workers`, not on both",
                ));
            }
            Some(Self {
                threads: threads.and_then(Late::read),
                workers: workers.and_then(WorkersPlan::read),
                max_partitions: table.optional("max-partitions", Late::read),
                source: source?,
            })
        })
    }

    /// The manager of partitions that each run `each`, which does `work`.
    pub fn bind(
        &self,
        each: Step,
        work: &dyn Work,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Step> {
        let partitioner = match &self.source {
            Source::Input(cut) => work.partitioner(cut, binder, connections),
            Source::List(list) => list.bind(binder),
        };
        let (threads, max_partitions) =
            (binder.optional(&self.threads), binder.optional(&self.max_partitions));
        let workers =
            binder.if_any(&self.workers, |workers, binder| workers.bind(binder, connections));
        let gatherers = work.gatherers(binder);
        let manager = || {
            let (partitioner, threads, max_partitions, workers, gatherers) =
                (partitioner?, threads?, max_partitions?, workers?, gatherers?);
            Some(each.partitioned(move |scope| {
                let mut all =
                    with(Partitioning::new(partitioner(scope)?), threads, Partitioning::threads);
                all = with(all, max_partitions, |all, max| all.max_partitions(max.get()));
                if let Some((dispatcher, patience)) = &workers {
                    all = all.workers(dispatcher(scope)?, *patience);
                }
                gatherers.iter().try_fold(all, |all, gather| Ok(all.gather(gather(scope)?)))
            }))
        };
        work.around_manager(manager(), binder, connections)
    }

    pub fn check(&self, binder: &mut Binder<'_>, connections: &Connections) {
        self.workers.iter().for_each(|workers| workers.check(binder, connections));
    }
}
