//! `partition`: what a step is cut by, and where its partitions run.

mod files;
#[cfg(feature = "kubernetes")]
mod kubernetes;
mod list;
mod own;
mod query;
mod rabbitmq;
mod source;
mod usage;
mod workers;

use std::num::NonZeroUsize;
use std::sync::Arc;

use chunkwise_core::partition::{Gather, MAX_PARTITIONS, Partition, Partitioner, Partitioning};
use chunkwise_core::{Error, Result, Scope, Step};
use chunkwise_queue::BrokerKind;
use chunkwise_row::GrandTotals;

use self::source::Source;
pub(super) use self::usage::Usage;
pub(crate) use self::workers::WorkersPlan;
use super::{Use, Work};
use crate::binder::Binder;
use crate::connections::Connections;
use crate::document::{Node, Place};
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

    /// For input that could be cut in the middle of a group.
    pub fn refuse_for_groups(&self, hint: &str, binder: &mut Binder<'_>) -> Option<NewPartitioner> {
        let error =
            Error::config("a partition could end in the middle of one of the step's groups");
        binder.accept(&self.place, Err(error.with_hint(hint)))
    }
}

pub(super) struct PartitionPlan {
    source: Source,
    usage: Usage,
    threads: Option<Late<NonZeroUsize>>,
    max_partitions: Option<Late<NonZeroUsize>>,
    workers: Option<WorkersPlan>,
    is_springs: bool,
}

impl PartitionPlan {
    pub fn read(node: Node<'_>, usage: Usage) -> Option<Self> {
        node.table("`partition`", |table| {
            let (threads, workers) = (table.get("threads"), table.get("workers"));
            if let Some(threads) = workers.and(threads) {
                threads.refuse::<()>(Error::config(
                    "partitions run on `threads` or on `workers`, not on both",
                ));
            }
            Some(Self {
                threads: threads.and_then(Late::read),
                workers: workers.and_then(WorkersPlan::read),
                max_partitions: table.optional("max-partitions", Late::read),
                source: Source::read(table)?,
                usage,
                is_springs: node.reading.is_spring(),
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
        let limit = self.limit(binder);
        let partitioner = self.source.bind((work, &self.usage), limit, binder, connections);
        let partitioner = refuse_a_topic(work, binder, connections).and(partitioner);
        let mark = work.shared_mark(binder, connections);
        let manager = match binder.rehearsal {
            Some(_) => partitioner.clone().map(|partitioner| of_the_first(each, partitioner)),
            None => self.of_all(each, partitioner.clone(), work, binder, connections),
        };
        let marked = || {
            let partitioner = partitioner?;
            let across = move |scope: &Scope| partitioner(scope)?.partition(scope);
            Some(with(manager?, mark?.map(|mark| mark.across(across)), Step::listener))
        };
        work.around_manager(marked(), binder, connections)
    }

    fn of_all(
        &self,
        each: Step,
        partitioner: Option<NewPartitioner>,
        work: &dyn Work,
        binder: &mut Binder<'_>,
        connections: &Connections,
    ) -> Option<Step> {
        let (threads, limit) = (binder.optional(&self.threads), self.limit(binder));
        let workers =
            binder.if_any(&self.workers, |workers, binder| workers.bind(binder, connections));
        let gatherers = work.gatherers(binder);
        let totals = work.totals().into_iter();
        let totals = totals.fold(GrandTotals::new(), |all, (key, total)| all.with(key, total));
        let (partitioner, threads, workers, gatherers) =
            (partitioner?, threads?, workers?, gatherers?);
        let is_springs = self.is_springs;
        Some(each.partitioned(move |scope| {
            let all = Partitioning::new(partitioner(scope)?)
                .max_partitions(limit)
                .count_per_attempt(is_springs);
            let mut all = with(all, threads, Partitioning::threads).gather(totals.clone());
            if let Some((dispatcher, patience)) = &workers {
                all = all.workers(dispatcher(scope)?, *patience);
            }
            gatherers.iter().try_fold(all, |all, gather| Ok(all.gather(gather(scope)?)))
        }))
    }

    /// There is none while the setting is not known.
    fn limit(&self, binder: &mut Binder<'_>) -> usize {
        let limit = binder.optional(&self.max_partitions);
        limit.map_or(usize::MAX, |limit| limit.map_or(MAX_PARTITIONS, NonZeroUsize::get))
    }

    /// Notes how the step is partitioned, and gives as much of its first partition as a check can know.
    pub fn review(&self, binder: &mut Binder<'_>, connections: &Connections) -> Partition {
        let what = self.source.describe(&self.usage, binder);
        let place = match (&self.workers, binder.optional(&self.threads).flatten()) {
            (Some(_), _) => "on workers".to_owned(),
            (None, Some(threads)) => format!("{threads} at a time"),
            (None, None) => "as many at a time as there are cores".to_owned(),
        };
        let skips = if self.usage.skips { "; each has a skip limit of its own" } else { "" };
        binder.note(format!("it runs as {what}, {place}{skips}"));
        self.source.first(&self.usage, self.limit(binder), binder, connections)
    }

    pub fn workers(&self) -> Option<&WorkersPlan> {
        self.workers.as_ref()
    }

    pub fn check(&self, binder: &mut Binder<'_>, connections: &Connections) {
        self.workers.iter().for_each(|workers| workers.check(binder, connections));
    }
}

/// A dry run's manager, which runs only the first partition, in this process, and gathers nothing.
fn of_the_first(each: Step, partitioner: NewPartitioner) -> Step {
    let first = move |scope: &Scope| -> Result<Vec<Partition>> {
        Ok(partitioner(scope)?.partition(scope)?.into_iter().take(1).collect())
    };
    each.partitioned(move |_| Ok(Partitioning::new(first.clone())))
}

fn refuse_a_topic(
    work: &dyn Work,
    binder: &mut Binder<'_>,
    connections: &Connections,
) -> Option<()> {
    for (source, _) in work.uses().into_iter().filter(|(_, usage)| *usage == Use::Takes) {
        if source
            .endpoint(binder, connections)
            .is_some_and(|source| source.kind() == BrokerKind::Kafka)
        {
            let error = Error::config(
                "a step that reads Kafka cannot be partitioned, since its offsets are the whole step's",
            );
            return binder.accept(
                source.place(),
                Err(error.with_hint("give the step `threads`, or each topic a step of its own")),
            );
        }
    }
    Some(())
}
