//! A step as many step executions, each with a part of the input and a checkpoint of its own.
//!
//! The step itself becomes their *manager*. It commits a plan once, has each unfinished partition
//! run, on its own threads or by [`Worker`]s, and ends as they do. See
//! [`Step::partitioned`](crate::Step::partitioned).

mod dispatch;
mod plan;
mod roster;
mod worker;

use std::num::NonZeroUsize;
use std::time::Duration;

pub(crate) use self::dispatch::lease_key;
pub use self::dispatch::{Demand, Dispatcher, Ticket};
pub(crate) use self::plan::{Assignment, Membership, Plan, PlanId, name_of};
pub use self::plan::{Partition, Partitioner, manager_of};
pub(crate) use self::roster::{Committed, Roster, Seat, Standing};
pub use self::worker::{Worked, Worker};
use crate::protocol::Participant;
use crate::{ChunkContext, Result, Scope, StepExecution};

/// The most partitions of a plan, unless [`Partitioning::max_partitions`] says otherwise.
pub const MAX_PARTITIONS: usize = 10_000;

/// How a step is cut into partitions, and where they run.
#[must_use]
pub struct Partitioning {
    pub(crate) partitioner: Box<dyn Partitioner>,
    pub(crate) max_partitions: usize,
    pub(crate) threads: usize,
    pub(crate) workers: Option<(Box<dyn Dispatcher>, Duration)>,
    pub(crate) counts_per_attempt: bool,
    pub(crate) gatherers: Vec<Box<dyn Gather>>,
}

crate::opaque_debug!(Partitioning);

impl Partitioning {
    /// Runs the partitions of `partitioner` in this process, as many at once as it has cores.
    pub fn new(partitioner: impl Partitioner) -> Self {
        Self {
            partitioner: Box::new(partitioner),
            max_partitions: MAX_PARTITIONS,
            threads: std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
            workers: None,
            counts_per_attempt: false,
            gatherers: Vec::new(),
        }
    }

    /// Runs so many at once.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: threads.get(), ..self }
    }

    /// Leaves them to the workers that `dispatcher` reaches. The step fails if partitions have waited
    /// for `patience` while none was running.
    pub fn workers(self, dispatcher: impl Dispatcher, patience: Duration) -> Self {
        Self { workers: Some((Box::new(dispatcher), patience)), ..self }
    }

    /// The most partitions that a plan may have, since one checkpoint holds it.
    pub fn max_partitions(self, max_partitions: usize) -> Self {
        Self { max_partitions, ..self }
    }

    /// Whether the manager's counters hold only what its partitions did in its own attempt, as in
    /// Spring Batch. Its [totals](crate::StepExecution::totals) hold all attempts either way.
    pub fn count_per_attempt(self, counts_per_attempt: bool) -> Self {
        Self { counts_per_attempt, ..self }
    }

    /// Calls `gather` once all partitions are complete.
    pub fn gather(mut self, gather: impl Gather) -> Self {
        self.gatherers.push(Box::new(gather));
        self
    }
}

/// Makes one result of the partitions', such as a sum or a joined file.
pub trait Gather: Send + 'static {
    /// Learns the scope with which each partition begins, in order, before anything else is called.
    fn expect(&mut self, partition: &Scope) -> Result<()> {
        let _ = partition;
        Ok(())
    }

    /// Prepares, before any partition runs, in the transaction that commits the plan or resumes it.
    fn open(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        let _ = cx;
        Ok(())
    }

    /// Runs in the manager's last transaction, and again if that rolls back. It gets the last execution
    /// of each partition, in the plan's order. One that an operator has given up is ABANDONED.
    fn gather(&mut self, partitions: &[StepExecution], cx: &mut ChunkContext<'_>) -> Result<()>;

    /// Runs in the place of [`gather`](Self::gather) when the manager fails or stops, before its
    /// after-step listeners. It gets only the partitions that have started.
    fn interim(&mut self, partitions: &[StepExecution], cx: &mut ChunkContext<'_>) -> Result<()> {
        let _ = (partitions, cx);
        Ok(())
    }

    /// As [`Writer::participants`](crate::Writer::participants).
    fn participants(&mut self) -> Vec<Participant<'_>> {
        Vec::new()
    }
}

impl<F> Gather for F
where
    F: FnMut(&[StepExecution], &mut ChunkContext<'_>) -> Result<()> + Send + 'static,
{
    fn gather(&mut self, partitions: &[StepExecution], cx: &mut ChunkContext<'_>) -> Result<()> {
        self(partitions, cx)
    }
}

impl Gather for Box<dyn Gather> {
    fn expect(&mut self, partition: &Scope) -> Result<()> {
        (**self).expect(partition)
    }

    fn open(&mut self, cx: &mut ChunkContext<'_>) -> Result<()> {
        (**self).open(cx)
    }

    fn gather(&mut self, partitions: &[StepExecution], cx: &mut ChunkContext<'_>) -> Result<()> {
        (**self).gather(partitions, cx)
    }

    fn interim(&mut self, partitions: &[StepExecution], cx: &mut ChunkContext<'_>) -> Result<()> {
        (**self).interim(partitions, cx)
    }

    fn participants(&mut self) -> Vec<Participant<'_>> {
        (**self).participants()
    }
}
