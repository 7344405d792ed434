//! Watching a run from outside: progress for people, and the points at which a test can kill it.

use crate::{JobExecution, Progress, Result, StepExecution};

/// Is told what a run does, on the run's own threads. It has no part in any transaction.
pub trait Observer: Send + Sync + 'static {
    /// Something happened that a person may want to see.
    fn notice(&self, event: Event<'_>) {
        let _ = event;
    }

    /// The run stands at `point`. An error of [`class::FENCED`](crate::class::FENCED) ends it there
    /// with nothing more written, as a kill would.
    fn reached(&self, point: Point) -> Result<()> {
        let _ = point;
        Ok(())
    }
}

/// Something that a run did.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// This execution's process was found dead, and it is now recorded as FAILED.
    TookOver(&'a JobExecution),
    /// The execution is recorded, and its first step is next.
    JobStarted(&'a JobExecution),
    /// A step that this earlier execution completed is not run again.
    StepPassedOver(&'a StepExecution),
    /// A step has claimed its checkpoint.
    StepStarted(&'a StepExecution),
    /// A step has committed.
    #[non_exhaustive]
    Committed {
        /// The step, with its new counters.
        step: &'a StepExecution,
        /// How far its reader is.
        progress: Option<Progress>,
    },
    /// A step has ended.
    StepEnded(&'a StepExecution),
}

/// A moment between two durable acts of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Point {
    /// The lease is taken, and nothing is recorded.
    Leased,
    /// The job execution is recorded.
    Launched,
    /// A step execution is recorded.
    StepCreated,
    /// The checkpoint is claimed.
    Claimed,
    /// The components are open and the output files held.
    Acquired,
    /// The step's opening is committed, and its files are not cut back yet.
    Opened,
    /// A chunk is written.
    Written,
    /// Its files are durable.
    Synced,
    /// A sender's messages are confirmed.
    Sent,
    /// A branch is prepared.
    Prepared,
    /// It is committed.
    Decided,
    /// A branch is committed too.
    Finished,
    /// Its queue has been told.
    Acknowledged,
    /// The repository knows of it.
    Mirrored,
    /// The step's last commit is made.
    Complete,
    /// Its files have their names.
    Published,
    /// The step's end is recorded.
    StepEnded,
    /// The job's end is recorded.
    JobEnded,
}

impl Point {
    /// The points that only a step with a sender, a branch or a follower reaches.
    pub const OF_ROLES: &[Point] =
        &[Self::Sent, Self::Prepared, Self::Finished, Self::Acknowledged];

    /// The points of every run, in the order in which it first reaches them.
    pub const ALL: &[Point] = &[
        Self::Leased,
        Self::Launched,
        Self::StepCreated,
        Self::Claimed,
        Self::Acquired,
        Self::Opened,
        Self::Written,
        Self::Synced,
        Self::Decided,
        Self::Mirrored,
        Self::Complete,
        Self::Published,
        Self::StepEnded,
        Self::JobEnded,
    ];
}
