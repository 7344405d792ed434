//! The ways back: rollbacks, savepoints, a lost connection, and a commit whose outcome is unknown.

use super::{Committer, marks, moved, rewind};
use crate::protocol::participant::senders;
use crate::protocol::{Checkpoint, Participant, StoredCheckpoint};
use crate::{Error, Result, SavedState, Scope, class};

/// A moment within a transaction to which everything can go back.
pub(crate) struct Savepoint {
    /// `None` if the transaction had not begun.
    level: Option<u8>,
    scope: Scope,
    marks: Vec<SavedState>,
    /// How many messages each sender held.
    held: Vec<usize>,
}

impl Committer<'_> {
    /// Goes back to the last commit: the transaction, the contexts and the participants.
    pub fn rollback(&mut self, participants: &mut [Participant<'_>]) -> Result<()> {
        self.scope.job_context.clone_from(self.job_context);
        self.scope.step_context.clone_from(&self.committed.context);
        senders(participants).for_each(|sender| sender.keep(0));
        let rolled_back = self.ownership.transaction.rollback();
        self.is_cut_off = rolled_back.is_err();
        match rolled_back {
            // A server rolls back for a client that it has lost.
            Err(error) if !error.is(class::CONNECTION) => Err(error),
            _ => rewind(participants, self.committed.marks.as_deref().unwrap_or_default()),
        }
    }

    pub fn count_rollback(&mut self) {
        self.execution.counters.rollbacks += 1;
    }

    /// Counts a retry after `error`, and replaces a lost connection. False if a stop came first.
    pub fn prepare_retry(
        &mut self,
        error: &Error,
        participants: &mut [Participant<'_>],
    ) -> Result<bool> {
        if error.is(class::CONNECTION) || self.is_cut_off {
            match self.reconnect(participants) {
                Err(error) if self.run.has_stopped_waiting(&error) => {
                    return Ok(false);
                }
                reconnected => reconnected?,
            }
        }
        self.execution.counters.retries += 1;
        Ok(true)
    }

    pub fn reconnect(&mut self, participants: &mut [Participant<'_>]) -> Result<()> {
        let before = self.ownership.sequence;
        if self.ownership.reconnect(self.run, self.patience)?.sequence != before {
            return Err(moved());
        }
        senders(participants)
            .try_for_each(|sender| self.run.patiently(self.patience, || sender.reconnect()))
    }

    /// Sets the savepoint of this `level`, which ends the last one of that level and those within it.
    pub fn savepoint(
        &mut self,
        level: u8,
        participants: &mut [Participant<'_>],
    ) -> Result<Savepoint> {
        let level = self.ownership.transaction.is_open().then_some(level);
        level.map_or(Ok(()), |level| self.ownership.transaction.savepoint(level))?;
        let held = senders(participants).map(|sender| sender.held()).collect();
        Ok(Savepoint { level, scope: self.scope.clone(), marks: marks(participants)?, held })
    }

    /// False if the database has already ended the whole transaction.
    pub fn rollback_to(
        &mut self,
        savepoint: &Savepoint,
        participants: &mut [Participant<'_>],
    ) -> Result<bool> {
        self.count_rollback();
        self.scope.clone_from(&savepoint.scope);
        rewind(participants, &savepoint.marks)?;
        senders(participants).zip(&savepoint.held).for_each(|(sender, held)| sender.keep(*held));
        match savepoint.level {
            Some(level) => self.ownership.transaction.rollback_to(level),
            None => self.ownership.transaction.rollback().map(|()| true),
        }
    }

    pub fn savepoint_budget(&self) -> Option<usize> {
        self.ownership.transaction.savepoint_budget()
    }

    /// Calls `connect` for as long as a lost server is waited for.
    pub fn patiently(&mut self, mut connect: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.run.patiently(self.patience, || connect(self))
    }

    /// Finds out whether the commit that failed with `error` was made all the same.
    pub(super) fn resolve(&mut self, error: Error) -> Result<()> {
        if ["data", class::DEADLOCK, class::RAISED, class::FENCED]
            .iter()
            .any(|refusal| error.is(refusal))
        {
            return Err(error);
        }
        let before = self.ownership.sequence;
        self.in_doubt = true;
        let stored = match self.ownership.reconnect(self.run, self.patience) {
            Err(again) if !again.is(class::FENCED) => {
                let doubt = "whether the last chunk is committed is not known yet, and the next run finds out";
                return Err(error.about(doubt));
            }
            claimed => claimed?,
        };
        let is_made = self.is_next_commit(&stored, before)?;
        self.in_doubt = false;
        if is_made {
            tracing::warn!(
                "the reply to a commit was lost, and the checkpoint shows that it was made"
            );
        }
        if is_made { Ok(()) } else { Err(error) }
    }

    fn is_next_commit(&self, stored: &StoredCheckpoint, before: u64) -> Result<bool> {
        let writer = Checkpoint::decode(stored)?.map(|checkpoint| checkpoint.step_execution);
        match stored.sequence.checked_sub(before) {
            Some(0) => Ok(false),
            Some(1) if writer == Some(self.execution.id) => Ok(true),
            _ => Err(moved()),
        }
    }
}
