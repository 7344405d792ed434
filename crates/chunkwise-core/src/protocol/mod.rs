//! The commit protocol: the roles that a step's resources take, for those who write a connector.
//!
//! One resource, the [`Decider`], commits a chunk's data and its checkpoint together. Every other
//! is brought into line with that commit:
//!
//! | Role | Joins through | Before the decision | After it |
//! | --- | --- | --- | --- |
//! | [`Rewindable`] | A writer's [`Participant`] | Made durable | |
//! | [`Preparer`] | [`Step::branch`](crate::Step::branch) | Prepared | Committed |
//! | [`Sender`] | A writer's [`Participant`] | Sent and confirmed | |
//! | [`Follower`] | [`Reader::follower`](crate::Reader::follower) | | Acknowledged |
//!
//! A decider joins through [`Step::connection`](crate::Step::connection). Test a resource of your
//! own with `decider`, `dedup`, `preparer` or `rewindable` of `chunkwise_testkit::conformance`.

mod branches;
mod checkpoint;
mod committer;
mod decider;
mod dedup;
mod lineage;
mod mirror;
mod ownership;
mod participant;
mod prepared;
pub(crate) mod saved_state;
mod transaction;

pub(crate) use self::checkpoint::Checkpoint;
pub(crate) use self::committer::{Advance, Committer, Savepoint};
pub use self::decider::{
    Claim, Decider, Decision, Rejects, Session, StepKey, StoredCheckpoint, Transaction,
};
pub use self::dedup::{Dedup, DedupKey};
pub(crate) use self::ownership::Ownership;
pub use self::participant::{Follower, Participant, Rewindable, Sender};
pub use self::prepared::{Branch, BranchId, Fence, InDoubt, Preparer, Standing};
pub(crate) use self::transaction::LazyTransaction;
