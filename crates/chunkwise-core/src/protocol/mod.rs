//! The commit protocol: the roles that a step's resources take, for those who write a connector.
//!
//! One resource, the [`Decider`], commits a chunk's data and its checkpoint together. Every other
//! is a [`Participant`] that is brought into line with that commit, before it or after a restart.

mod checkpoint;
mod committer;
mod decider;
mod mirror;
mod ownership;
mod participant;
mod saved_state;
mod transaction;

pub(crate) use self::checkpoint::Checkpoint;
pub(crate) use self::committer::{Advance, Committer, Savepoint};
pub use self::decider::{
    Claim, Decider, Decision, Rejects, Session, StepKey, StoredCheckpoint, Transaction,
};
pub(crate) use self::ownership::Ownership;
pub use self::participant::{Participant, Rewindable};
pub use self::saved_state::SavedState;
pub(crate) use self::transaction::LazyTransaction;
