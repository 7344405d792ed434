//! The role of a resource that commits in two phases, around the decider's commit.

use super::{StepKey, Transaction};
use crate::{Result, TransactionSettings};

/// A resource that can promise to commit, and keep that promise through a crash.
/// See [`Step::branch`](crate::Step::branch).
pub trait Preparer: Send + Sync + 'static {
    /// Its name for people, with no password in it.
    fn name(&self) -> String;

    /// Opens a connection of its own for one step. Fails if the resource cannot prepare.
    fn join(&self) -> Result<Box<dyn Branch>>;
}

/// Names one of a step's transactions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BranchId {
    /// The epoch of the claim under which it began.
    pub epoch: u64,
    /// The checkpoint's sequence number once it is decided.
    pub sequence: u64,
}

/// What came of a try to [fence](Branch::fence) a step's earlier owners off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fence {
    /// They can prepare nothing more.
    Raised {
        /// That of the last branch that was committed here, or 0.
        sequence: u64,
    },
    /// A branch of one of them is in the way.
    Blocked,
    /// The fence already stands at this epoch, which is not lower.
    Ahead(u64),
}

/// A step's fence as it is committed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// Names the checkpoint whose claim raised it, and which alone can say what was decided.
    pub lineage: String,
    /// The epoch of that claim.
    pub epoch: u64,
    /// That of the last branch that was committed here, or 0.
    pub sequence: u64,
}

impl Standing {
    /// A branch makes these of what it has read.
    pub fn new(lineage: String, epoch: u64, sequence: u64) -> Self {
        Self { lineage, epoch, sequence }
    }
}

/// One step's connection to a [`Preparer`].
///
/// For each step the resource keeps a [fence](Standing). Each branch changes its
/// sequence number first, and so holds the fence until it is committed or rolled back.
pub trait Branch: Transaction {
    /// The step's branches that are prepared and not finished, and no other program's.
    fn in_doubt(&mut self, key: &StepKey) -> Result<Vec<BranchId>>;

    /// The step's fence, if it has one. It changes nothing, and waits for no branch.
    fn standing(&mut self, key: &StepKey) -> Result<Option<Standing>>;

    /// What the resource's own tools call a branch.
    fn label(&self, key: &StepKey, id: BranchId) -> String;

    /// Commits or rolls back a branch that another connection prepared. One that is gone, or
    /// cannot be reached yet, is no error: the fence tells.
    fn settle(&mut self, key: &StepKey, id: BranchId, commit: bool) -> Result<()>;

    /// Ends the connection of an owner with a lower epoch, and raises the fence to `epoch` of `lineage`.
    /// It waits about a second for a branch that holds it.
    fn fence(&mut self, key: &StepKey, lineage: &str, epoch: u64) -> Result<Fence>;

    /// Begins a branch that sets the fence's sequence number, or fails with
    /// [`class::FENCED`](crate::class::FENCED) if the fence has another epoch.
    fn begin(&mut self, key: &StepKey, id: BranchId, settings: &TransactionSettings) -> Result<()>;

    /// As [`Session::savepoint`](super::Session::savepoint).
    fn savepoint(&mut self, level: u8) -> Result<()>;

    /// As [`Session::rollback_to`](super::Session::rollback_to).
    fn rollback_to(&mut self, level: u8) -> Result<bool>;

    /// As [`Session::savepoint_budget`](super::Session::savepoint_budget).
    fn savepoint_budget(&self) -> Option<usize> {
        None
    }

    /// Makes the branch durable, such that only a command can still roll it back.
    fn prepare(&mut self) -> Result<()>;

    /// Commits the prepared branch.
    fn commit(&mut self) -> Result<()>;

    /// Rolls back whatever is left of the branch, prepared or not. Dropping the connection must
    /// leave a prepared one standing.
    fn rollback(&mut self) -> Result<()>;
}

/// A branch that is prepared, and holds its locks until somebody finishes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InDoubt {
    /// The step's name.
    pub step: String,
    /// The resource's name.
    pub resource: String,
    /// What the resource's own tools call it.
    pub label: String,
    /// Whether the decider has committed, so that it is to be committed too.
    pub is_decided: bool,
}
