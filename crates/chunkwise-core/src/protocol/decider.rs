use std::any::Any;
use std::sync::Arc;

use jiff::Timestamp;
use md5::{Digest, Md5};

use super::DedupKey;
use crate::{Error, JobInstance, Reject, Result, TransactionSettings, Value};

/// A database or broker whose commit decides a chunk, because it holds the checkpoint beside the data.
pub trait Decider: Send + Sync + 'static {
    /// Its name for people, with no password in it.
    fn name(&self) -> String;

    /// Opens a connection of its own for one step.
    fn connect(&self) -> Result<Box<dyn Session>>;
}

impl Decider for Arc<dyn Decider> {
    fn name(&self) -> String {
        (**self).name()
    }

    fn connect(&self) -> Result<Box<dyn Session>> {
        (**self).connect()
    }
}

/// The open transaction of a chunk.
///
/// Each `?` in a statement takes the next value, on every database. `??` is a plain question mark.
pub trait Transaction: Any + Send {
    /// Runs a statement, and returns how many rows it changed.
    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64>;

    /// Runs a query, and returns all of its rows.
    fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>>;
}

/// One step's connection to its [`Decider`].
pub trait Session: Transaction {
    /// The step's checkpoint as it stands. Changes nothing, and may miss a commit that is under way.
    fn peek(&mut self, key: &StepKey) -> Result<Option<StoredCheckpoint>>;

    /// Raises the checkpoint's epoch if it is still `claim.epoch`, and returns the checkpoint as that
    /// left it. The last owner's connection is ended first, and a commit under way is waited for.
    fn claim(&mut self, claim: &Claim<'_>) -> Result<Option<StoredCheckpoint>>;

    /// Begins a transaction with the isolation and the timeout of `settings`.
    fn begin(&mut self, settings: &TransactionSettings) -> Result<()>;

    /// Sets the savepoint of this `level`, after releasing any of that level or a higher one.
    fn savepoint(&mut self, level: u8) -> Result<()>;

    /// Goes back to the savepoint of this `level`, which stays. False if the database has already
    /// rolled the whole transaction back.
    fn rollback_to(&mut self, level: u8) -> Result<bool>;

    /// How many savepoints a transaction may keep before it slows the server down, if any number does.
    fn savepoint_budget(&self) -> Option<usize> {
        None
    }

    /// Stores the checkpoint and commits the transaction, or fails with
    /// [`class::FENCED`](crate::class::FENCED) if the epoch or the sequence number has moved.
    fn commit(&mut self, decision: &Decision<'_>) -> Result<()>;

    /// Rolls back whatever is left of the transaction.
    fn rollback(&mut self) -> Result<()>;

    /// At most `limit` of a step's rejects whose numbers are above `after`, in order.
    fn rejects(&mut self, key: &StepKey, after: u64, limit: usize) -> Result<Vec<Reject>>;

    /// Records the distinct `keys` of `scope` in the open transaction, and returns those that are
    /// new. It waits for another transaction that is recording one of them.
    fn remember(
        &mut self,
        scope: DedupKey,
        keys: &[DedupKey],
        now: Timestamp,
    ) -> Result<Vec<DedupKey>> {
        let _ = (scope, keys, now);
        Err(Error::config("`dedup` needs a step whose checkpoint is in a SQL database"))
    }

    /// Drops the keys of `scope` that were recorded before `limit`, in the open transaction.
    fn expire(&mut self, scope: DedupKey, limit: Timestamp) -> Result<()> {
        self.remember(scope, &[], limit).map(drop)
    }
}

/// Names a step of a job instance by meaning, so that it is the same in every repository.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepKey {
    /// 32 hexadecimal digits that stand for the job, its identifying parameters and the step.
    pub hash: String,
    /// The job's name.
    pub job: String,
    /// The step's name.
    pub step: String,
}

impl StepKey {
    /// The key of `step` in `instance`.
    pub fn new(instance: &JobInstance, step: &str) -> Self {
        let hash = Md5::digest([&instance.job, &instance.key, step].join("\0"));
        Self { hash: hex::encode(hash), job: instance.job.clone(), step: step.to_owned() }
    }
}

/// A checkpoint as its decider holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredCheckpoint {
    /// The id of the repository whose run committed it.
    pub repository: String,
    /// How often it was claimed. Only the latest claim can commit.
    pub epoch: u64,
    /// How often it was committed.
    pub sequence: u64,
    /// The engine's JSON, or nothing before the first commit.
    pub state: Option<String>,
}

impl StoredCheckpoint {
    /// A decider makes these of what it has read.
    pub fn new(repository: String, epoch: u64, sequence: u64, state: Option<String>) -> Self {
        Self { repository, epoch, sequence, state }
    }
}

/// A request to own a step's checkpoint.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Claim<'a> {
    /// The step.
    pub key: &'a StepKey,
    /// The epoch that the claimant saw, or 0 if it saw no checkpoint.
    pub epoch: u64,
    /// What a new checkpoint records as its repository. Later claims leave that as it is.
    pub repository: &'a str,
}

impl<'a> Claim<'a> {
    /// The engine makes these. A test of a decider may too.
    pub fn new(key: &'a StepKey, epoch: u64, repository: &'a str) -> Self {
        Self { key, epoch, repository }
    }
}

/// The checkpoint that a transaction commits.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Decision<'a> {
    /// The step.
    pub key: &'a StepKey,
    /// The epoch of the committer's claim.
    pub epoch: u64,
    /// The sequence number before this commit.
    pub sequence: u64,
    /// The committer's repository.
    pub repository: &'a str,
    /// The engine's JSON.
    pub state: &'a str,
    /// What the same transaction does to rejects.
    pub rejects: Rejects<'a>,
}

impl<'a> Decision<'a> {
    /// The engine makes these. A test of a decider may too.
    pub fn new(
        key: &'a StepKey,
        epoch: u64,
        sequence: u64,
        repository: &'a str,
        state: &'a str,
        rejects: Rejects<'a>,
    ) -> Self {
        Self { key, epoch, sequence, repository, state, rejects }
    }
}

/// A change to the rejects that a decider holds.
#[derive(Clone, Copy, Debug)]
pub enum Rejects<'a> {
    /// Stores these for the committing step.
    Add(&'a [Reject]),
    /// [Updates](Reject::update) those of a step that is being replayed. Each must be open, and of
    /// an earlier round, or the commit fails as fenced.
    Update(&'a StepKey, &'a [Reject]),
    /// Drops all of the committing step's, since it starts over.
    Forget,
}
